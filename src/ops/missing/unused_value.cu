/* The search for a spare value, on the GPU. */
#include "engine/cuda/each.cuh"
#include "ops/missing/unused_value.h"

namespace {

struct MarkCandidates {
    vc_source source;
    int64_t cells;
    uint8_t *seen;

    __device__ void operator()(int64_t i) const {
        const int64_t line = i / source.x.length;
        uint64_t bits = 0;
        if (i < cells && vc_source_read(&source, source.type, line / source.y.length,
                                        line % source.y.length, i % source.x.length, &bits)) {
            const uint64_t number = vc_candidate_number(bits, source.type);
            if (number < VICINAL_SPARE_CANDIDATES && !seen[number]) {
                seen[number] = 1;
            }
        }
    }
};

} // namespace

vicinal_status vc_spare_cuda(vc_gpu *gpu, const void *argument) {
    const vc_spare_search *search = (const vc_spare_search *)argument;
    const vc_source &source = search->source;
    MarkCandidates body = {source, search->layers * source.y.length * source.x.length, NULL};
    uint8_t found[VICINAL_SPARE_CANDIDATES];
    VC_TRY(vc_gpu_may_wait(gpu));
    VC_TRY(vc_gpu_scratch(gpu, sizeof found, (char **)&body.seen));
    VC_TRY(vc_clear(gpu, body.seen, sizeof found));
    VC_TRY(vc_for_each(gpu, body.cells, 3 * VC_GLOBAL_COST + 300, body));
    VC_TRY(vc_gpu_read(gpu, found, body.seen, sizeof found));
    for (int i = 0; i < VICINAL_SPARE_CANDIDATES; i++) {
        search->seen[i] |= found[i];
    }
    return VICINAL_OK;
}
