/* Morphology, as one or two focal extremes. */
#include "ops/objects/morphology/morphology.h"
#include "base/float_mode.h"
#include "base/number.h"
#include "engine/view.h"
#include "ops/focal/families.h"
#include "ops/objects/morphology/marks.h"

enum { MIRRORED_STORE = VC_RANGE_STORE + 1, BETWEEN_STORE, UNMARKED_STORE };

typedef struct morphology {
    vicinal_context *context;
    vicinal_window windows[2]; /* as given, and mirrored */
    bool wraps_x, holds_center;
    int64_t whole_layers; /* of a volume; else 0 */
} morphology;

/* Cells with what marks the missing ones. */
typedef struct marked_cells {
    vicinal_view cells, mask; /* the mask's type is 0 if there is none */
    vicinal_number nodata;
    int64_t first_layer; /* in a volume */
} marked_cells;

static vicinal_status mirror(vicinal_context *context, vicinal_window *window) {
    const bool has_weights = window->shape == VICINAL_WINDOW_WEIGHTS;
    const int size = has_weights ? 8 : 1;
    const int64_t count = vc_max(window->layers, 1) * window->rows * window->cols;
    const char *from = has_weights ? (const char *)window->weights : (const char *)window->cells;
    char *to = NULL;
    window->start += 180;
    window->end += 180;
    if (has_weights || window->shape == VICINAL_WINDOW_FOOTPRINT) {
        VC_TRY(
            vc_store_reserve(context, VICINAL_HOST, MIRRORED_STORE, (size_t)(count * size), &to));
        for (int64_t i = 0; i < count; i++) {
            memcpy(to + i * size, from + (count - 1 - i) * size, (size_t)size);
        }
        window->weights = (const double *)to;
        window->cells = (const uint8_t *)to;
    }
    return VICINAL_OK;
}

/* Some layers of the cells, from the one with this number. */
static marked_cells take_layers(marked_cells in, int64_t first, int64_t count) {
    vicinal_view *const views[] = {&in.cells, &in.mask};
    for (int i = 0; i < 1 + (in.mask.type != 0); i++) {
        views[i]->data = (char *)views[i]->data + (first - in.first_layer) * views[i]->layer_stride;
        views[i]->layers = count;
    }
    in.first_layer = first;
    return in;
}

/* Dense cells in a store, for the same region as `like`. */
static vicinal_status reserve_like(vicinal_context *context, int store, vicinal_view *like) {
    const vicinal_view dense = vicinal_host_view(NULL, like->type, like->rows, like->cols);
    like->layer_stride = dense.layer_stride;
    like->row_stride = dense.row_stride;
    like->col_stride = dense.col_stride;
    like->flags = 0;
    return vc_store_reserve(context, like->place, store,
                            (size_t)(like->layers * dense.layer_stride), (char **)&like->data);
}

/* The value that changes no extreme, unless that marks missing cells. */
static vicinal_number neutral_value(vicinal_type type, bool dilates, vicinal_number mark) {
    uint64_t marked = 0;
    const uint64_t most = vc_type_max(type);
    const uint64_t bits = !dilates ? most : vc_type_is_signed(type) ? most + 1 : 0;
    const bool is_taken = vc_number_bits(mark, type, &marked) && marked == bits;
    return vc_type_is_float(type) ? vicinal_real(dilates ? -INFINITY : INFINITY)
           : dilates              ? vicinal_integer(vc_type_min(type) + is_taken)
                                  : vicinal_unsigned(most - is_taken);
}

/* Only a window without its center can be empty around a valid cell. Such cells then get the
 * neutral value together with the missing ones, which are marked afterwards. */
static vicinal_status take_extremes(const morphology *m, const marked_cells *in,
                                    const vicinal_view *out, int64_t first_layer,
                                    vicinal_number mark, bool dilates) {
    const bool is_float = vc_type_is_float(out->type);
    const vicinal_number neutral = neutral_value(out->type, dilates, mark);
    vicinal_focal_options options;
    vicinal_focal_defaults(&options, sizeof options);
    options.nodata = in->nodata;
    options.mask = in->mask.type ? &in->mask : NULL;
    options.wrap_x = m->wraps_x;
    options.zero_fills = true;
    options.result_nodata = is_float ? options.result_nodata : m->holds_center ? mark : neutral;
    vicinal_view unmarked = *out;
    const bool moves = !m->holds_center && out->place != in->cells.place;
    unmarked.place = moves ? in->cells.place : out->place;
    VC_TRY(moves ? reserve_like(m->context, UNMARKED_STORE, &unmarked) : VICINAL_OK);
    VC_TRY(vc_focal(m->context, &in->cells, &unmarked,
                    dilates ? VICINAL_STAT_MAX : VICINAL_STAT_MIN, &m->windows[dilates], &options,
                    (vc_layer_region){in->first_layer, first_layer, m->whole_layers}));
    if (m->holds_center) {
        return VICINAL_OK;
    }
    vc_marking marking = {.missing = is_float ? vc_value_bits(NAN, out->type) : 0,
                          .keeps_numbers = true};
    vc_number_bits(is_float ? options.result_nodata : mark, out->type, &marking.missing);
    vc_number_bits(neutral, out->type, &marking.other);
    const marked_cells own = take_layers(*in, first_layer, out->layers);
    VC_TRY(vc_mark_results(m->context, &own.cells, options.mask ? &own.mask : NULL, in->nodata,
                           &unmarked, marking));
    /* The extreme of one cell copies it. */
    vicinal_window cell;
    vicinal_window_rectangle(&cell, sizeof cell, 1, 1);
    return moves ? vicinal_focal(m->context, &unmarked, out, VICINAL_STAT_MAX, &cell, NULL)
                 : VICINAL_OK;
}

/* The part of the input that the second step reads. A row that wraps, or lies on a globe, is whole.
 */
static vicinal_status find_between(const morphology *m, const vc_window *window,
                                   const vc_grid *grid, const marked_cells *whole,
                                   marked_cells *between) {
    const vc_box *box = &grid->targets->box;
    int64_t rows = 0;
    int64_t cols = 0;
    VC_TRY(vicinal_window_measure(m->context, m->windows, &rows, &cols, NULL));
    vc_grid first = *grid;
    first.reach_layers = window->reach_layers;
    first.reach_rows = rows;
    first.reach_cols = m->wraps_x || window->is_geodesic ? grid->source.x.whole : cols;
    VC_TRY(vc_grid_check_cover(m->context, &first));
    const vc_axis y = vc_axis_needed(&grid->source.y, box->row, box->rows, 1, first.reach_rows);
    const vc_axis x = vc_axis_needed(&grid->source.x, box->col, box->cols, 1, first.reach_cols);
    const vc_axis z = m->whole_layers
                          ? vc_axis_needed(&grid->z, box->layer, box->layers, 1, first.reach_layers)
                          : (vc_axis){.length = box->layers};
    const marked_cells part = take_layers(*whole, z.first, z.length);
    const marked_cells *in = &part;
    const int64_t row = y.first - in->cells.first_row;
    const int64_t col = x.first - in->cells.first_col;
    uint64_t bits = 0;
    *between = (marked_cells){vicinal_view_region(&in->cells, row, col, y.length, x.length),
                              .nodata = in->nodata, .first_layer = z.first};
    if (vc_type_is_float(in->cells.type) || !vc_number_bits(in->nodata, in->cells.type, &bits)) {
        between->nodata.kind = VICINAL_NUMBER_NONE;
        between->mask =
            in->mask.type ? vicinal_view_region(&in->mask, row, col, y.length, x.length) : in->mask;
    }
    return reserve_like(m->context, BETWEEN_STORE, &between->cells);
}

static vicinal_status run(morphology *m, const vicinal_view *input, const vicinal_view *out,
                          vicinal_morphology_kind kind, const vc_window *window,
                          const vc_object_plan *plan) {
    vicinal_context *context = m->context;
    const vicinal_object_options *o = &plan->options;
    const marked_cells in = {*input, o->mask ? *o->mask : (vicinal_view){0}, o->nodata,
                             plan->grid.z.first};
    const int64_t first_layer = plan->grid.targets->box.layer;
    uint64_t bits = 0;
    if (window->is_weighted) {
        return VC_BAD_ARGUMENT(context, "morphology needs a window without weights");
    }
    VC_TRY(vc_missing_bits(context, o, out->type, &bits));
    const vicinal_number mark = o->result_nodata.kind                         ? o->result_nodata
                                : vc_number_bits(o->nodata, out->type, &bits) ? o->nodata
                                                                              : o->result_nodata;
    m->holds_center = window->is_geodesic ? window->shape.shape != VICINAL_WINDOW_ANNULUS
                                          : vc_window_holds(window, 0, 0);
    m->windows[1] = m->windows[0];
    m->windows[0].size = m->windows[1].size = sizeof *m->windows;
    VC_TRY(mirror(context, &m->windows[1]));
    if (kind == VICINAL_ERODE || kind == VICINAL_DILATE || vc_view_is_empty(out)) {
        return take_extremes(m, &in, out, first_layer, mark, kind == VICINAL_DILATE);
    }
    const vc_part all = context->step;
    marked_cells between;
    VC_TRY(find_between(m, window, &plan->grid, &in, &between));
    context->step = vc_subpart(all, 0, 2);
    VC_TRY(take_extremes(m, &in, &between.cells, between.first_layer, between.nodata,
                         kind == VICINAL_CLOSING));
    context->step = vc_subpart(all, 1, 2);
    return take_extremes(m, &between, out, first_layer, mark, kind == VICINAL_OPENING);
}

vicinal_status vicinal_morphology(vicinal_context *context, const vicinal_view *input,
                                  const vicinal_view *out, vicinal_morphology_kind kind,
                                  const vicinal_window *window,
                                  const vicinal_object_options *options) {
    return vc_morphology(context, input, out, kind, window, options, (vc_layer_region){0});
}

vicinal_status vc_morphology(vicinal_context *context, const vicinal_view *input,
                             const vicinal_view *out, vicinal_morphology_kind kind,
                             const vicinal_window *window, const vicinal_object_options *options,
                             vc_layer_region layers) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_object_options taken;
    vc_object_plan plan;
    vc_window checked;
    vicinal_object_defaults(&taken, sizeof taken);
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    VC_TRY(vc_window_check(context, window, &checked));
    if (taken.is_volume && !checked.is_volume) {
        return VC_BAD_ARGUMENT(context,
                               "morphology in a volume needs a window in three dimensions");
    }
    taken.is_volume = checked.is_volume;
    VC_TRY(vc_open_objects(context, input, &out, 1, &taken, &(vc_object_setting){.layers = layers},
                           &plan));
    VC_TRY(vc_grid_check_type(context, &plan.grid, input->type));
    if (kind < VICINAL_ERODE || kind > VICINAL_CLOSING) {
        return VC_BAD_ARGUMENT(context, "kind has the unknown value %d", kind);
    }
    if (plan.options.boundary == VICINAL_BOUNDARY_PERIODIC) {
        return VC_BAD_ARGUMENT(context, "morphology joins only east and west");
    }
    /* Both steps add to one report. */
    const bool is_in_call = context->is_in_call;
    morphology m = {context,
                    {checked.is_volume ? *window : checked.shape},
                    .wraps_x = plan.wraps[VC_X],
                    .whole_layers = plan.grid.z.whole};
    plan.grid.source.x.border = VICINAL_BORDER_SHRINK;
    context->is_in_call = true;
    const vicinal_status status = run(&m, input, out, kind, &checked, &plan);
    context->is_in_call = is_in_call;
    return status;
}
