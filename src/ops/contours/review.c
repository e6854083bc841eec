#include "ops/contours/review.h"

#include "base/number.h"
#include "call/options.h"

#include <vicinal/habitat.h>

#define REVIEWED_CELLS (1 << 18) /* at once, between looks at whether to go on */

/* What the valid cells have shown so far. */
typedef struct value_range {
    double least, greatest;
    bool has_one, has_255, has_other; /* than those and 0 */
} value_range;

static void add_value(value_range *s, double value) {
    s->least = value < s->least ? value : s->least;
    s->greatest = value > s->greatest ? value : s->greatest;
    s->has_one |= value == 1;
    s->has_255 |= value == VICINAL_HABITAT_NODATA;
    s->has_other |= (value != 0) & (value != 1) & (value != VICINAL_HABITAT_NODATA);
}

/* Masks are reviewed to their last cell, so their rows have a loop that vectorizes. */
static void add_bytes(value_range *s, const uint8_t *cells, int64_t count) {
    uint8_t least = UINT8_MAX;
    uint8_t greatest = 0;
    uint8_t has_one = 0;
    uint8_t has_other = 0;
    for (int64_t i = 0; i < count; i++) {
        least = cells[i] < least ? cells[i] : least;
        greatest = cells[i] > greatest ? cells[i] : greatest;
        has_one |= cells[i] == 1;
        has_other |= (uint8_t)(cells[i] + 1) > 2;
    }
    add_value(s, least);
    add_value(s, greatest);
    s->has_one |= has_one;
    s->has_other |= has_other;
}

VC_INLINE void add_cells(value_range *found, const vc_source *source, vicinal_type type,
                         const vc_box *box) {
    const bool are_plain_bytes = type == VICINAL_UINT8 && !source->mask.data &&
                                 !source->nodata_mask && source->cells.col_stride == 1;
    value_range s = *found;
    for (int64_t row = 0; row < box->rows; row++) {
        if (are_plain_bytes) {
            add_bytes(&s, (const uint8_t *)vc_cell_at(&source->cells, 0, row, 0), box->cols);
        }
        for (int64_t col = 0; !are_plain_bytes && col < box->cols; col++) {
            uint64_t bits = 0;
            if (vc_source_read(source, type, 0, row, col, &bits)) {
                add_value(&s, vc_bits_value(bits, type));
            }
        }
    }
    *found = s;
}

static vicinal_status add_grid(vicinal_context *context, const vc_grid *grid) {
    (void)context;
#define ADD(type) add_cells((value_range *)grid->plan, &grid->source, type, &grid->targets[0].box)
    VC_WITH_TYPE(grid->source.type, ADD)
    return VICINAL_OK;
}

static vicinal_view strip_of(const vicinal_view *view, const vc_box *box) {
    vicinal_view strip = *view;
    strip.data = (char *)view->data + box->layer * view->layer_stride + box->row * view->row_stride;
    strip.layers = 1;
    strip.rows = box->rows;
    strip.first_row = strip.first_col = strip.whole_rows = strip.whole_cols = 0;
    return strip;
}

/* It stops once cells lie on both sides of the threshold, unless it `seeks_other` values. */
static vicinal_status find_values(const vc_call *call, const vc_views *views, double threshold,
                                  bool seeks_other, value_range *s) {
    const vicinal_view *cells = views->inputs;
    const vc_box all = {0, 0, 0, cells->layers, cells->rows, cells->cols};
    const int64_t rows = REVIEWED_CELLS / vc_max(all.cols, 1) + 1;
    const int64_t strips = all.cols ? vc_box_pieces(&all, 1, rows, all.cols) : 0;
    for (int64_t i = 0; i < strips; i++) {
        const vc_box box = vc_box_piece(&all, 1, rows, all.cols, i);
        const vicinal_view strip = strip_of(cells, &box);
        const vicinal_view mask = views->masks[0] ? strip_of(views->masks[0], &box) : strip;
        vc_grid grid;
        VC_TRY(vc_grid_open(call->context, &grid, &strip, views->masks[0] ? &mask : NULL, NULL, 0));
        vc_source_set_nodata(&grid.source, call->inputs->nodata);
        grid.targets[0].box = (vc_box){0, 0, 0, 1, box.rows, box.cols};
        grid.plan = s;
        VC_TRY(vc_grid_on_host(call->context, &grid, true, add_grid));
        VC_TRY(vc_poll(call->context, 0));
        if ((s->has_other || !seeks_other) && s->least <= threshold && s->greatest > threshold) {
            break;
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_review_threshold(vc_call *call, const vc_views *views, double threshold,
                                   bool inverts) {
    const vicinal_grid *grid = &call->inputs->grid;
    const bool is_said = vc_is_given(call, "threshold");
    const bool may_be_habitat = !is_said && !vc_is_given(call, "nodata") && !grid->nodata.kind;
    const bool may_be_codes = !is_said && grid->holds_classes;
    value_range s = {.least = INFINITY, .greatest = -INFINITY};
    const double limit = views->inputs->type == VICINAL_FLOAT32 ? (float)threshold : threshold;
    VC_TRY(find_values(call, views, limit, may_be_habitat || may_be_codes, &s));
    if (may_be_habitat && s.has_one && s.has_255 && !s.has_other) {
        return VC_BAD_ARGUMENT(call->context,
                               "%s holds only 0, 1 and 255, as a habitat map does, and states no "
                               "NoData: pass --nodata=255 if those cells are missing, or else "
                               "--classes or --threshold=0",
                               vc_label(grid));
    }
    if (may_be_codes && s.has_other) {
        return VC_BAD_ARGUMENT(call->context,
                               "%s has class names or a color table, so its values are classes: "
                               "choose some with --classes, or pass --threshold=0 for all but 0",
                               vc_label(grid));
    }
    const bool is_any_above = s.greatest > limit;
    if (s.least > s.greatest) {
        vc_warn(call->context, "no cell is foreground: %s has no valid cell", vc_label(grid));
    } else if (!is_any_above || s.least > limit) {
        vc_warn(call->context,
                "%s foreground at a --threshold of %g: the values run from %.9g to %.9g",
                is_any_above == inverts ? "no cell is" : "every valid cell is", threshold, s.least,
                s.greatest);
    }
    return VICINAL_OK;
}
