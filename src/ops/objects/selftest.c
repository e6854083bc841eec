/* Seeded grids and options for the operations on objects. */
#include "engine/selftest.h"

#include "engine/view.h"
#include "ops/objects/label/label.h"

#include <stdio.h>

#define MOST_CELLS 20000
#define DIGEST_ROWS 64
#define NODATA 3

static bool seeks(const vc_trial *trial, const char *method) {
    return strcmp(trial->sought, method) == 0;
}

/* Blobs of a few values, from noise to rare specks, some of which are missing. */
static void plant(vc_trial *trial, vc_random *random) {
    const vicinal_view *v = &trial->input;
    const vc_cells cells = vc_view_cells(v);
    const vc_box box = {0, 0, 0, v->layers, v->rows, v->cols};
    const int size = vc_type_size(v->type);
    const int run = 1 << vc_random_between(random, 0, 6);
    const int spacing = vc_random_one_in(random, 3) ? 1 << vc_random_between(random, 2, 10) : 2;
    const int64_t most =
        v->type == VICINAL_BOOL ? 1 : (int64_t[]){1, 2, 4, 30}[vc_random_between(random, 0, 3)];
    const bool by_nan = vc_type_is_float(v->type) && vc_random_one_in(random, 2);
    trial->nodata = vc_random_one_in(random, 2) ? vicinal_integer(NODATA) : (vicinal_number){0};
    for (int64_t i = 0; i < vc_box_pieces(&box, 1, 1, 1); i++) {
        const vc_box at = vc_box_piece(&box, 1, 1, 1, i);
        const int64_t way = vc_random_between(random, 0, 2);
        const vc_box like = {
            at.layer - (way == 0), at.row - (way == 1), at.col - (way == 2), 1, 1, 1};
        const int64_t value =
            vc_random_one_in(random, spacing) ? vc_random_between(random, 1, most) : 0;
        const uint64_t bits = vc_value_bits(value == NODATA && by_nan ? NAN
                                            : value == 0 && i % 2     ? -0.0
                                                                      : (double)value,
                                            v->type);
        const bool is_new = (like.layer | like.row | like.col) < 0 ? vc_random_one_in(random, 8)
                                                                   : vc_random_one_in(random, run);
        vc_write_bits(vc_cell_at(&cells, at.layer, at.row, at.col), size,
                      is_new || i == 0
                          ? (v->flags ? vc_swap_bytes(bits, size) : bits)
                          : vc_read_bits((like.layer | like.row | like.col) < 0
                                             ? vc_cell_at(&cells, 0, 0, 0)
                                             : vc_cell_at(&cells, like.layer, like.row, like.col),
                                         size));
    }
}

typedef struct drawn_options {
    vicinal_object_options options;
    vicinal_view mask;
    vicinal_number classes[12];
} drawn_options;

static void draw_spacing(const vc_trial *trial, vc_random *random, vicinal_object_options *o) {
    static const double sides[] = {1, 1, 2, 30, 0.7};
    vicinal_spacing *s = &o->spacing;
    if (!o->is_volume && o->boundary != VICINAL_BOUNDARY_PERIODIC &&
        (vc_random_one_in(random, 4) || seeks(trial, "distance_meridians"))) {
        const double span = vc_random_one_in(random, 2)   ? 1
                            : vc_random_one_in(random, 2) ? 0.9
                                                          : 1e-3;
        *s = (vicinal_spacing){.height = -180 * span / (double)trial->input.rows,
                               .width = 360 * span / (double)trial->input.cols,
                               .is_on_globe = true};
        s->latitude = 90 * span + (vc_random_one_in(random, 2) ? s->height / 2 : 0);
    } else if (vc_random_one_in(random, 2)) {
        *s = (vicinal_spacing){sides[vc_random_between(random, 0, 4)],
                               sides[vc_random_between(random, 0, 4)],
                               .width = sides[vc_random_between(random, 0, 4)]};
    }
}

static void draw_options(const vc_trial *trial, bool may_wrap, drawn_options *drawn) {
    static const int32_t ways[2][3] = {{4, 8, 0}, {6, 18, 26}};
    static const vicinal_boundary boundaries[] = {VICINAL_BOUNDARY_OPEN, VICINAL_BOUNDARY_WRAP_X,
                                                  VICINAL_BOUNDARY_PERIODIC};
    vicinal_object_options *o = &drawn->options;
    vc_random random = {trial->seed};
    vicinal_object_defaults(o, sizeof *o);
    o->nodata = trial->nodata;
    o->mask = vc_sample_mask(trial, &drawn->mask);
    o->is_volume = trial->input.layers > 1 && !vc_random_one_in(&random, 4);
    o->boundary = boundaries[may_wrap ? vc_random_between(&random, 0, 2) : 0];
    o->connectivity = ways[o->is_volume][vc_random_between(&random, 0, 2)];
    o->invert = vc_random_one_in(&random, 3);
    o->background = vc_random_one_in(&random, 3) ? (vicinal_number){0} : o->background;
    if (trial->input.type != VICINAL_BOOL && vc_random_one_in(&random, 3)) {
        o->classes = drawn->classes;
        o->class_count = (size_t)vc_random_between(&random, 1, VC_COUNT(drawn->classes));
    }
    for (int i = 0; i < VC_COUNT(drawn->classes); i++) {
        drawn->classes[i] = vicinal_integer(i ? 2 * i : 1);
    }
    draw_spacing(trial, &random, o);
    const vicinal_spacing *s = &o->spacing;
    const double side = s->is_on_globe ? 1e5 * s->width : s->width;
    o->sizes_are_areas = vc_random_one_in(&random, 2);
    o->min_size = (double)(vc_random_one_in(&random, 2) * vc_random_between(&random, 0, 40)) *
                  (o->sizes_are_areas ? side * side : 1);
    o->max_size = o->min_size > 0 ? o->min_size : INFINITY;
    o->max_distance =
        vc_random_one_in(&random, 3) ? side * (double)vc_random_between(&random, 0, 30) : INFINITY;
}

static void prepare(vc_trial *trial, bool may_wrap, vicinal_type type) {
    vc_random random = {~trial->seed};
    drawn_options drawn;
    if (trial->mask || !vc_random_one_in(&random, 4)) {
        vc_reshape_sample(&trial->input, &random, MOST_CELLS);
    } else {
        trial->input.rows = vc_min(trial->input.rows, vc_ceil_div(MOST_CELLS, trial->input.cols));
    }
    plant(trial, &random);
    draw_options(trial, may_wrap, &drawn);
    const vicinal_object_options *o = &drawn.options;
    trial->output_types[0] = type;
    trial->output_count = 1;
    snprintf(trial->options, sizeof trial->options,
             "volume %d, boundary %d, connectivity %d, %zu classes, size %g, cells of %g x %g, "
             "globe %d, within %g",
             o->is_volume, o->boundary, o->connectivity, o->class_count, o->min_size,
             o->spacing.height, o->spacing.width, o->spacing.is_on_globe, o->max_distance);
}

static vc_labeling_kind draw_kind(const vc_trial *trial) {
    return (vc_labeling_kind)(trial->seed % 7 % 4 % 3);
}

static void prepare_label(vc_trial *trial) {
    const vicinal_type types[] = {VICINAL_UINT32, VICINAL_UINT8, trial->input.type};
    prepare(trial, true, types[draw_kind(trial)]);
}

static vicinal_status run_label(vicinal_context *context, const vc_trial *trial,
                                const vicinal_view *outputs) {
    drawn_options drawn;
    draw_options(trial, true, &drawn);
    if (draw_kind(trial) == VC_FILL_HOLES && drawn.options.boundary == VICINAL_BOUNDARY_PERIODIC) {
        drawn.options.boundary = VICINAL_BOUNDARY_OPEN;
    }
    return vc_run_labeling(context, draw_kind(trial), &trial->input, outputs, &drawn.options, NULL,
                           NULL);
}

static void prepare_distance(vc_trial *trial) {
    prepare(trial, false, trial->seed % 3 ? VICINAL_FLOAT32 : VICINAL_FLOAT64);
    trial->output_types[1] = trial->seed % 5 ? trial->input.type : VICINAL_FLOAT64;
    trial->output_count += trial->seed % 7 < 3;
    trial->reference_cost =
        (double)(trial->input.layers * trial->input.rows * trial->input.cols) / 4;
}

static vicinal_status run_distance(vicinal_context *context, const vc_trial *trial,
                                   const vicinal_view *outputs) {
    drawn_options drawn;
    draw_options(trial, false, &drawn);
    return vicinal_distance(context, &trial->input, outputs,
                            trial->output_count > 1 ? outputs + 1 : NULL, &drawn.options);
}

static void prepare_measure(vc_trial *trial) {
    prepare(trial, true, VICINAL_UINT64);
    trial->output_rows = DIGEST_ROWS;
    trial->output_cols = VICINAL_MAX_COLUMNS;
}

/* The values are the labels' own bytes from the far end, read as another type. The output gets a
 * digest of the table, in which row i is added to row i modulo DIGEST_ROWS. */
static vicinal_status run_measure(vicinal_context *context, const vc_trial *trial,
                                  const vicinal_view *outputs) {
    uint64_t digest[DIGEST_ROWS][VICINAL_MAX_COLUMNS] = {{0}};
    vicinal_view values = trial->input;
    vicinal_table table;
    drawn_options drawn;
    draw_options(trial, true, &drawn);
    values.data = (char *)values.data + (values.cols - 1) * values.col_stride;
    values.col_stride = -values.col_stride;
    values.flags ^= trial->seed % 2 ? VICINAL_SWAPPED : 0;
    drawn.options.values_mask = trial->seed % 5 ? NULL : drawn.options.mask;
    VC_TRY(vicinal_measure(context, &trial->input, trial->seed % 3 ? &values : NULL, &drawn.options,
                           &table));
    for (int64_t k = 0; k < table.column_count; k++) {
        const vicinal_column *c = &table.columns[k];
        const int size = vc_type_size(c->type);
        for (int64_t i = 0; i < table.rows * c->width; i++) {
            digest[i % DIGEST_ROWS][k] +=
                vc_mix(vc_read_bits((const char *)c->values + i * size, size));
        }
    }
    const vc_cells cells = vc_view_cells(outputs);
    const vc_box box = {0, 0, 0, outputs->layers, DIGEST_ROWS, VICINAL_MAX_COLUMNS};
    for (int64_t i = 0; i < vc_box_pieces(&box, 1, 1, 1); i++) {
        const vc_box at = vc_box_piece(&box, 1, 1, 1, i);
        vc_write_bits(vc_cell_at(&cells, at.layer, at.row, at.col), 8, digest[at.row][at.col]);
    }
    return VICINAL_OK;
}

const vc_selftest vc_label_selftest = {.name = "label",
                                       .usual_type = VICINAL_UINT8,
                                       .prepare = prepare_label,
                                       .run = run_label,
                                       .cpu_methods = "label_runs object_sweeps",
                                       .gpu_methods = "label_runs object_sweeps"};
const vc_selftest vc_distance_selftest = {
    .name = "distance",
    .usual_type = VICINAL_UINT8,
    .prepare = prepare_distance,
    .run = run_distance,
    .cpu_methods = "distance_search distance_envelope distance_meridians",
    .gpu_methods = "distance_levels distance_meridians"};
const vc_selftest vc_measure_selftest = {.name = "measure",
                                         .usual_type = VICINAL_UINT32,
                                         .prepare = prepare_measure,
                                         .run = run_measure,
                                         .cpu_methods = "object_census object_gaps",
                                         .gpu_methods = "object_census object_gaps"};
