#include "meaning/classes.h"

#include "base/number.h"

typedef struct refusal {
    const char *label, *advice;
} refusal;

static vicinal_status seek_code(vicinal_context *context, const vc_grid *grid) {
    const refusal *words = grid->plan;
    const vc_source *source = &grid->source;
    const vc_box *box = &grid->targets[0].box;
    for (int64_t row = 0; row < box->layers * box->rows; row++) {
        for (int64_t col = 0; col < box->cols; col++) {
            uint64_t bits = 0;
            const bool is_valid =
                vc_source_read(source, source->type, row / box->rows, row % box->rows, col, &bits);
            const double value = vc_bits_value(bits, source->type);
            if (is_valid && value != 0 && value != 1) {
                return VC_BAD_ARGUMENT(context,
                                       "%s has class names or a color table, so its values, such "
                                       "as %g, are classes: %s, or pass --as-values=True to take "
                                       "them for amounts",
                                       words->label, value, words->advice);
            }
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_refuse_codes(vicinal_context *context, const vc_settled_input *input,
                               const vicinal_view *cells, const vicinal_view *mask,
                               const char *advice) {
    const refusal words = {vc_label(&input->grid), advice};
    vc_grid grid;
    VC_TRY(vc_grid_open(context, &grid, cells, mask, NULL, 0));
    vc_source_set_nodata(&grid.source, input->nodata);
    grid.targets[0].box =
        (vc_box){0, cells->first_row, cells->first_col, cells->layers, cells->rows, cells->cols};
    grid.plan = &words;
    return vc_grid_on_host(context, &grid, true, seek_code);
}
