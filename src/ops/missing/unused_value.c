/* Finding a NoData for integers that have none. */
#include "ops/missing/unused_value.h"

#include "engine/cuda/gpu.h"
#include "engine/view.h"

VC_INLINE void search_row(const vc_spare_search *search, vicinal_type type, int64_t layer,
                          int64_t row) {
    const vc_source source = search->source;
    uint8_t *restrict seen = search->seen;
    for (int64_t col = 0; col < source.x.length; col++) {
        uint64_t bits = 0;
        const bool is_valid = vc_source_read(&source, type, layer, row, col, &bits);
        const uint64_t number = vc_candidate_number(bits, type);
        if (is_valid && number < VICINAL_SPARE_CANDIDATES) {
            seen[number] = 1;
        }
    }
}

static void search_on_host(const vc_spare_search *search) {
    const int64_t rows = search->source.y.length;
    for (int64_t i = 0; i < search->layers * rows; i++) {
#define SEARCH(type) search_row(search, type, i / rows, i % rows)
        VC_WITH_TYPE(search->source.type, SEARCH)
#undef SEARCH
    }
}

static vicinal_number first_unseen(const uint8_t *seen, vicinal_type type) {
    const uint64_t greatest = vc_type_max(type);
    for (int i = 0; i < VICINAL_SPARE_CANDIDATES; i++) {
        const vicinal_number value = vc_type_is_signed(type)
                                         ? vicinal_integer(i - (int64_t)greatest - 1)
                                         : vicinal_unsigned(greatest - (uint64_t)i);
        if (!seen[i] && value.as.integer != 0) {
            return value;
        }
    }
    return (vicinal_number){VICINAL_NUMBER_NONE, {0}};
}

vicinal_status vicinal_find_spare_value(vicinal_context *context, const vicinal_view *input,
                                        const vicinal_view *mask, uint8_t *seen,
                                        vicinal_number *spare) {
    VC_TRY(vc_begin_call(context));
    if (!seen || !spare) {
        return VC_BAD_ARGUMENT(context, "seen and spare must not be NULL");
    }
    vc_grid grid;
    VC_TRY(vc_grid_open(context, &grid, input, mask, NULL, 0));
    if (input->type < VICINAL_UINT8 || input->type > VICINAL_INT64) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "only integers have a spare value, not %s",
                       vicinal_type_name(input->type));
    }
    const vc_spare_search search = {grid.source, input->layers, seen};
    if (input->place == VICINAL_HOST) {
        search_on_host(&search);
    } else if (!vc_view_is_empty(input)) {
        VC_TRY(vc_gpu_check_memory(context, input->place - 1, "input", input->data));
        VC_TRY(vc_gpu_run(context, input->place - 1, VC_IF_CUDA(vc_spare_cuda), &search));
    }
    *spare = first_unseen(seen, input->type);
    return VICINAL_OK;
}
