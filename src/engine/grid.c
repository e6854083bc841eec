/* Making a grid from a caller's views, and taking parts of it. */
#include "engine/grid.h"

#include "base/number.h"
#include "engine/view.h"

static vc_axis view_axis(int64_t first, int64_t length, int64_t whole) {
    return (vc_axis){first, length, whole ? whole : length, VICINAL_BORDER_SHRINK};
}

static vicinal_status take_mask(vicinal_context *context, vc_grid *grid, const vicinal_view *input,
                                const vicinal_view *mask) {
    VC_TRY(vc_view_check(context, "mask", mask));
    if (vc_type_size(mask->type) != 1) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "mask must be bool or 8-bit, not %s",
                       vicinal_type_name(mask->type));
    }
    if (mask->layers != input->layers || mask->rows != input->rows || mask->cols != input->cols ||
        mask->place != input->place) {
        return VC_BAD_ARGUMENT(context, "mask must have the input's shape and lie where it lies");
    }
    grid->source.mask = vc_view_cells(mask);
    return VICINAL_OK;
}

static bool fits_axis(int64_t wanted, int64_t first, int64_t length, int64_t whole) {
    if (whole == 0) {
        return first == 0 && length == wanted;
    }
    return whole == wanted && first >= 0 && length <= whole - first;
}

/* `shape` is that of the whole output, and `layers` is the output's place on the layer axis. */
static vicinal_status take_output(vicinal_context *context, vc_grid *grid,
                                  const vicinal_view *input, const vicinal_view *mask,
                                  const vc_box *shape, const vc_layer_region *layers,
                                  const vicinal_view *out) {
    VC_TRY(vc_view_check_output(context, out));
    if (!fits_axis(shape->layers, layers->output_first, out->layers, layers->whole) ||
        !fits_axis(shape->rows, out->first_row, out->rows, out->whole_rows) ||
        !fits_axis(shape->cols, out->first_col, out->cols, out->whole_cols)) {
        return VC_BAD_ARGUMENT(context,
                               "out (%lld x %lld x %lld) must have the result's shape (%lld x %lld "
                               "x %lld) or be a region of it",
                               (long long)out->layers, (long long)out->rows, (long long)out->cols,
                               (long long)shape->layers, (long long)shape->rows,
                               (long long)shape->cols);
    }
    if (vc_views_may_overlap(input, out) || (mask && vc_views_may_overlap(mask, out))) {
        return VC_BAD_ARGUMENT(context, "out must not share memory with the input, whose cells "
                                        "are still needed as neighbors");
    }
    if (grid->target_count > 0 && !vc_view_is_empty(out) &&
        out->data == grid->targets[0].cells.data) {
        return VC_BAD_ARGUMENT(context, "the outputs must not be the same array");
    }
    const vc_box box = {layers->output_first, out->first_row, out->first_col,
                        out->layers,          out->rows,      out->cols};
    if (grid->target_count > 0 && (memcmp(&box, &grid->targets[0].box, sizeof box) != 0 ||
                                   out->place != grid->target_place)) {
        return VC_BAD_ARGUMENT(context, "all outputs must be the same region, in the same place");
    }
    grid->targets[grid->target_count++] = (vc_target){vc_view_cells(out), box, out->type};
    grid->target_place = out->place;
    return VICINAL_OK;
}

static vicinal_status take_input(vicinal_context *context, vc_grid *grid,
                                 const vicinal_view *input) {
    VC_TRY(vc_view_check(context, "input", input));
    *grid = (vc_grid){.source = {.cells = vc_view_cells(input),
                                 .y = view_axis(input->first_row, input->rows, input->whole_rows),
                                 .x = view_axis(input->first_col, input->cols, input->whole_cols),
                                 .type = input->type,
                                 .swapped = (input->flags & VICINAL_SWAPPED) != 0},
                      .source_place = input->place,
                      .step_rows = 1,
                      .step_cols = 1};
    vc_source_set_nodata(&grid->source, (vicinal_number){VICINAL_NUMBER_NONE, {0}});
    return VICINAL_OK;
}

static const vc_layer_region all_layers = {0, 0, 0};

static vicinal_status take_views(vicinal_context *context, vc_grid *grid, const vicinal_view *input,
                                 const vicinal_view *mask, const vicinal_view *const *outputs,
                                 int output_count, const vc_layer_region *layers) {
    VC_TRY(take_input(context, grid, input));
    if (mask) {
        VC_TRY(take_mask(context, grid, input, mask));
    }
    const vc_box shape = {.layers = layers->whole ? layers->whole : input->layers,
                          .rows = grid->source.y.whole,
                          .cols = grid->source.x.whole};
    for (int i = 0; i < output_count; i++) {
        VC_TRY(take_output(context, grid, input, mask, &shape, layers, outputs[i]));
        if (vc_type_is_complex(input->type) || vc_type_is_complex(outputs[i]->type)) {
            return VC_FAIL(context, VICINAL_ERROR_TYPE, "%s must be real, not complex",
                           vc_type_is_complex(input->type) ? "the input" : "out");
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_grid_open(vicinal_context *context, vc_grid *grid, const vicinal_view *input,
                            const vicinal_view *mask, const vicinal_view *const *outputs,
                            int output_count) {
    return take_views(context, grid, input, mask, outputs, output_count, &all_layers);
}

vicinal_status vc_grid_open_volume(vicinal_context *context, vc_grid *grid,
                                   const vicinal_view *input, const vicinal_view *mask,
                                   const vicinal_view *const *outputs, int output_count,
                                   vc_layer_region layers) {
    if (layers.whole < 0 ||
        (double)layers.whole + fabs((double)layers.input_first) > VC_MAX_EXTENT) {
        return VC_BAD_ARGUMENT(
            context, "the region of layers has a negative size, or is larger than any memory");
    }
    if (layers.whole == 0 && (layers.input_first != 0 || layers.output_first != 0)) {
        return VC_BAD_ARGUMENT(
            context, "a region of a volume's layers needs the number of layers in the whole");
    }
    VC_TRY(take_views(context, grid, input, mask, outputs, output_count, &layers));
    grid->z = view_axis(layers.input_first, input->layers, layers.whole);
    return VICINAL_OK;
}

vicinal_status vc_grid_open_shaped(vicinal_context *context, vc_grid *grid,
                                   const vicinal_view *input, const vicinal_view *output,
                                   int64_t rows, int64_t cols) {
    VC_TRY(take_input(context, grid, input));
    const vc_box shape = {.layers = input->layers, .rows = rows, .cols = cols};
    return take_output(context, grid, input, NULL, &shape, &all_layers, output);
}

vicinal_status vc_grid_check_type(vicinal_context *context, const vc_grid *grid,
                                  vicinal_type type) {
    for (int i = 0; i < grid->target_count; i++) {
        if (grid->targets[i].type != type) {
            return VC_FAIL(context, VICINAL_ERROR_TYPE, "out must be %s, not %s",
                           vicinal_type_name(type), vicinal_type_name(grid->targets[i].type));
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_grid_set_border(vicinal_context *context, vc_grid *grid, vicinal_border border) {
    if ((unsigned)border > VICINAL_BORDER_SKIP) {
        return VC_BAD_ARGUMENT(context, "border has the unknown value %d", border);
    }
    grid->z.border = border;
    grid->source.y.border = border;
    grid->source.x.border = border;
    return VICINAL_OK;
}

vc_grid vc_grid_layers(const vc_grid *grid, int64_t first, int64_t count) {
    vc_grid part = *grid;
    if (vc_grid_is_volume(grid)) {
        for (vc_target *to = part.targets; to < part.targets + part.target_count; to++) {
            to->cells.data = vc_target_at(to, first, to->box.row, to->box.col);
            to->box.layer = first;
            to->box.layers = count;
        }
        return part;
    }
    part.first_layer += first;
    part.source.cells.data = vc_cell_at(&grid->source.cells, first, 0, 0);
    if (grid->source.mask.data) {
        part.source.mask.data = vc_cell_at(&grid->source.mask, first, 0, 0);
    }
    for (int i = 0; i < grid->other_count; i++) {
        part.others[i].cells.data = vc_cell_at(&grid->others[i].cells, first, 0, 0);
    }
    for (int i = 0; i < grid->target_count; i++) {
        part.targets[i].cells.data = vc_cell_at(&grid->targets[i].cells, first, 0, 0);
        part.targets[i].box.layers = count;
    }
    return part;
}

vc_grid vc_grid_part(const vc_grid *grid, const vc_box *box) {
    vc_grid part = vc_grid_layers(grid, box->layer, box->layers);
    for (vc_target *to = part.targets; to < part.targets + part.target_count; to++) {
        to->cells.data = vc_target_at(to, to->box.layer, box->row, box->col);
        to->box = (vc_box){to->box.layer, box->row, box->col, box->layers, box->rows, box->cols};
    }
    return part;
}

/* A reflected coordinate is never farther from the result than the coordinate itself, so cutting
 * the reach off at the edges serves every border but wrap. */
vc_axis vc_axis_needed(const vc_axis *axis, int64_t first, int64_t length, int64_t step,
                       int64_t reach) {
    int64_t begin = first * step - reach;
    int64_t end = (first + length - 1) * step + 1 + reach;
    if (axis->border != VICINAL_BORDER_WRAP) {
        begin = vc_max(begin, 0);
        end = vc_min(end, axis->whole);
    } else if (end - begin >= axis->whole) {
        begin = 0;
        end = axis->whole;
    }
    return (vc_axis){begin, end - begin, axis->whole, axis->border};
}
