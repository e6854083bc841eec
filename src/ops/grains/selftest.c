/* Seeded grids and options for the operations on grains. */
#include "engine/selftest.h"

#include "engine/view.h"
#include "ops/grains/lattice.h"

#include <stdio.h>

#define MOST_CELLS 20000
#define TABLE_ROWS 64
#define NODATA 3
#define ENERGY_LABELS 128

/* Fills one cell in `spacing`, and lets it run on over up to `run` cells. In half of the trials it
 * then makes runs of cells missing, from a few to so many that they wall the others off. */
static void plant(vc_trial *trial, vc_random *random, int spacing, int run, int64_t largest) {
    const vicinal_view *v = &trial->input;
    const vc_cells cells = vc_view_cells(v);
    const vc_box box = {0, 0, 0, v->layers, v->rows, v->cols};
    const int size = vc_type_size(v->type);
    const int64_t room =
        vc_type_is_float(v->type) ? 1 << 24 : (int64_t)(vc_type_max(v->type) & 0xfff0ffff);
    const int64_t most = vc_min(room, vc_random_one_in(random, 2) ? 4 : largest);
    const bool has_holes = vc_random_one_in(random, 2);
    const int hole_spacing = 1 << vc_random_between(random, 1, 7);
    const int hole_run = 1 << vc_random_between(random, 0, 5);
    const bool by_nan = vc_type_is_float(v->type) && vc_random_one_in(random, 2);
    const double hole = by_nan ? NAN : NODATA;
    bool is_hole = false;
    int64_t label = 0;
    trial->nodata =
        has_holes && !by_nan ? vicinal_integer(NODATA) : (vicinal_number){VICINAL_NUMBER_NONE, {0}};
    for (int64_t i = 0; i < vc_box_pieces(&box, 1, 1, 1); i++) {
        const vc_box cell = vc_box_piece(&box, 1, 1, 1, i);
        if (vc_random_one_in(random, run)) {
            label = vc_random_one_in(random, spacing) ? vc_random_between(random, 1, most) : 0;
        }
        if (has_holes && vc_random_one_in(random, hole_run)) {
            is_hole = vc_random_one_in(random, hole_spacing);
        }
        const uint64_t bits = vc_value_bits(is_hole ? hole : (double)label, v->type);
        vc_write_bits(vc_cell_at(&cells, cell.layer, cell.row, cell.col), size,
                      v->flags ? vc_swap_bytes(bits, size) : bits);
    }
    trial->output_types[0] = VICINAL_UINT32;
    trial->output_count = 1;
}

static void plant_grains(vc_trial *trial, int64_t largest) {
    vc_random random = {~trial->seed};
    vc_reshape_sample(&trial->input, &random, MOST_CELLS);
    plant(trial, &random, (int)vc_random_between(&random, 1, 2),
          1 << vc_random_between(&random, 0, 12), largest);
}

static void prepare_grains(vc_trial *trial) { plant_grains(trial, INT64_MAX); }

static vicinal_boundary draw_boundary(const vc_trial *trial) {
    return (vicinal_boundary)(trial->seed % 7 % 4);
}

static vicinal_status run_nucleate(vicinal_context *context, const vc_trial *trial,
                                   const vicinal_view *outputs) {
    vc_random random = {trial->seed};
    const int64_t cells = outputs->layers * outputs->rows * outputs->cols;
    return vicinal_nucleate(context, outputs, vc_random_between(&random, 0, cells), trial->seed);
}

/* Leaps need a plane, growth without chance, and few grains. */
static bool seeks_leaps(const vc_trial *trial) { return strcmp(trial->sought, "grow_leaps") == 0; }

static int64_t draw_growth(const vc_trial *trial, vicinal_grow_options *options) {
    vc_random random = {trial->seed};
    vicinal_grow_defaults(options, sizeof *options);
    options->rule = (vicinal_growth_rule)vc_random_one_in(&random, 3);
    options->neighborhood = (vicinal_neighborhood)vc_max(vc_random_between(&random, -1, 2), 0);
    options->boundary = draw_boundary(trial);
    options->nucleation_rate =
        vc_random_one_in(&random, 5) ? ldexp(1, (int)vc_random_between(&random, -12, 0)) : 0;
    options->seed = trial->seed;
    /* Only a continued run accepts labels that have missing cells but no empty one. */
    options->first_step = vc_random_between(&random, 1, 3);
    options->missing_as = vc_random_one_in(&random, 8)
                              ? vicinal_integer(vc_random_between(&random, 0, 1))
                              : options->missing_as;
    if (seeks_leaps(trial)) {
        options->neighborhood = VICINAL_NEIGHBORHOOD_MOORE;
        options->nucleation_rate = 0;
    }
    /* A cell that is walled off waits for a birth of its own. */
    const bool may_be_long = options->nucleation_rate > 0 && options->nucleation_rate < 1.0 / 64;
    return vc_random_one_in(&random, 2) ? (may_be_long ? 300 : VICINAL_UNTIL_FULL)
                                        : vc_random_between(&random, 0, 40);
}

static void prepare_grow(vc_trial *trial) {
    vc_random random = {~trial->seed};
    vicinal_grow_options options;
    const int64_t steps = draw_growth(trial, &options);
    vc_reshape_sample(&trial->input, &random, MOST_CELLS);
    plant(trial, &random, 1 << vc_random_between(&random, seeks_leaps(trial) ? 10 : 1, 11),
          vc_random_one_in(&random, 4) ? 4 : 1, INT64_MAX);
    snprintf(trial->options, sizeof trial->options,
             "%lld steps, rule %d, neighborhood %d, boundary %d, rate %g", (long long)steps,
             options.rule, options.neighborhood, options.boundary, options.nucleation_rate);
}

/* The steps that were taken are compared too, by way of the first cell. */
static vicinal_status run_grow(vicinal_context *context, const vc_trial *trial,
                               const vicinal_view *outputs) {
    vicinal_grow_options options;
    const int64_t steps = draw_growth(trial, &options);
    int64_t taken = 0;
    vicinal_view mask;
    options.nodata = trial->nodata;
    options.mask = vc_sample_mask(trial, &mask);
    VC_TRY(vicinal_grow(context, &trial->input, outputs, steps, &options, &taken));
    vc_write_bits(outputs->data, 4, vc_read_bits(outputs->data, 4) + 1000000 * (uint64_t)taken);
    return VICINAL_OK;
}

static bool has_energies(const vc_trial *trial) {
    return *trial->sought ? strstr(trial->sought, "energy") != NULL : trial->seed % 11 < 6;
}

static void prepare_coarsen(vc_trial *trial) {
    plant_grains(trial, has_energies(trial) ? ENERGY_LABELS - 2 : INT64_MAX);
}

/* Orientations are random, or scatter about one, so that many boundaries have a low angle. The
 * entry for 0 is faulty where no grain needs it. */
static void draw_energies(vc_random *random, vicinal_coarsen_options *options,
                          double (*orientations)[4], double *stored) {
    const int64_t kind = vc_random_between(random, 0, 4);
    const double scatter = ldexp(1, (int)vc_random_between(random, -6, 0));
    const double most_stored = ldexp(1, (int)vc_random_between(random, -4, 4));
    for (int i = 0; i < ENERGY_LABELS; i++) {
        double degrees[3];
        for (int k = 0; k < 3; k++) {
            degrees[k] =
                90 * ((double)vc_random_between(random, 0, 1) + scatter * vc_random_unit(random));
        }
        vicinal_euler_orientation(degrees, orientations[i]);
        stored[i] = most_stored * (double)vc_random_between(random, -2, 5) / 5;
    }
    stored[0] = options->zero == VICINAL_ZERO_INERT ? NAN : 0;
    options->symmetry = (vicinal_symmetry)vc_random_between(random, 0, VICINAL_SYMMETRY_NONE);
    options->random_orientations = kind == 0;
    options->orientations = kind > 1 ? orientations[0] : NULL;
    options->orientation_count = kind > 1 ? ENERGY_LABELS : 0;
    options->stored_energy = kind % 2 ? stored : NULL;
    options->stored_energy_count = kind % 2 ? ENERGY_LABELS : 0;
}

static vicinal_status run_coarsen(vicinal_context *context, const vc_trial *trial,
                                  const vicinal_view *outputs) {
    static const double temperatures[] = {0, 0.5, 0.5, 1.5, 10, INFINITY};
    vc_random random = {trial->seed};
    vicinal_coarsen_options options;
    vicinal_view mask;
    vicinal_coarsen_defaults(&options, sizeof options);
    options.boundary = draw_boundary(trial);
    options.kT = temperatures[vc_random_between(&random, 0, VC_COUNT(temperatures) - 1)];
    options.seed = trial->seed;
    options.first_step = vc_random_between(&random, 0, 3);
    options.zero = vc_random_one_in(&random, 2) ? VICINAL_ZERO_GRAIN : VICINAL_ZERO_INERT;
    options.nodata = trial->nodata;
    options.mask = vc_sample_mask(trial, &mask);
    double orientations[ENERGY_LABELS][4];
    double stored[ENERGY_LABELS];
    if (has_energies(trial)) {
        draw_energies(&random, &options, orientations, stored);
    }
    return vicinal_coarsen(context, &trial->input, outputs, vc_random_between(&random, 0, 10),
                           &options);
}

static vicinal_grain_options draw_reading(const vc_trial *trial, const vicinal_view *mask) {
    vicinal_grain_options options;
    vicinal_grain_defaults(&options, sizeof options);
    options.nodata = trial->nodata;
    options.mask = mask;
    options.zero = trial->seed % 5 ? VICINAL_ZERO_EMPTY : VICINAL_ZERO_GRAIN;
    return options;
}

static void prepare_stats(vc_trial *trial) {
    prepare_grains(trial);
    trial->output_types[0] = VICINAL_UINT64;
    trial->output_rows = TABLE_ROWS;
    trial->output_cols = 6;
}

/* The output gets a digest of the table: row i is added to row i modulo TABLE_ROWS. */
static vicinal_status run_stats(vicinal_context *context, const vc_trial *trial,
                                const vicinal_view *outputs) {
    const vc_cells cells = vc_view_cells(outputs);
    const vicinal_grain_table *table = NULL;
    uint64_t sums[TABLE_ROWS][6] = {{0}};
    vicinal_view mask;
    const vicinal_grain_options options = draw_reading(trial, vc_sample_mask(trial, &mask));
    VC_TRY(
        vicinal_grain_stats_with(context, &trial->input, draw_boundary(trial), &options, &table));
    for (int64_t i = 0; i < table->count; i++) {
        uint64_t *sum = sums[i % TABLE_ROWS];
        sum[0] += table->labels[i];
        sum[1] += (uint64_t)table->sizes[i];
        sum[2] += (uint64_t)table->neighbors[i];
        for (int axis = 0; axis < 3; axis++) {
            sum[3 + axis] += vc_double_bits(table->centroids[3 * i + axis]);
        }
    }
    for (int64_t i = 0; i < outputs->layers * TABLE_ROWS * 6; i++) {
        vc_write_bits(vc_cell_at(&cells, i / 6 / TABLE_ROWS, i / 6 % TABLE_ROWS, i % 6), 8,
                      sums[i / 6 % TABLE_ROWS][i % 6]);
    }
    return VICINAL_OK;
}

static void prepare_color(vc_trial *trial) {
    trial->output_types[0] = trial->seed % 2 ? VICINAL_UINT8 : VICINAL_UINT32;
    trial->output_count = 1;
    trial->reference_cost = 20;
}

static vicinal_status run_color(vicinal_context *context, const vc_trial *trial,
                                const vicinal_view *outputs) {
    const vicinal_grain_options options = draw_reading(trial, trial->mask);
    return vicinal_color_grains_with(context, &trial->input, outputs, trial->seed % 3, &options);
}

const vc_selftest vc_nucleate_selftest = {.name = "nucleate",
                                          .usual_type = VICINAL_UINT32,
                                          .prepare = prepare_grains,
                                          .run = run_nucleate,
                                          .cpu_methods = "nucleate",
                                          .gpu_methods = "nucleate"};
const vc_selftest vc_grow_selftest = {.name = "grow",
                                      .usual_type = VICINAL_UINT32,
                                      .prepare = prepare_grow,
                                      .run = run_grow,
                                      .cpu_methods = "grow_leaps grow_steps",
                                      .gpu_methods = "grow_leaps grow_steps"};
const vc_selftest vc_coarsen_selftest = {
    .name = "coarsen",
    .usual_type = VICINAL_UINT32,
    .prepare = prepare_coarsen,
    .run = run_coarsen,
    .cpu_methods = "potts_rows potts_vectors potts_energy_rows potts_energy_vectors",
    .gpu_methods = "potts_restless potts_energy_restless"};
const vc_selftest vc_stats_selftest = {.name = "stats",
                                       .usual_type = VICINAL_UINT32,
                                       .prepare = prepare_stats,
                                       .run = run_stats,
                                       .cpu_methods = "object_census object_gaps",
                                       .gpu_methods = "object_census object_gaps"};
const vc_selftest vc_color_selftest = {.name = "color",
                                       .usual_type = VICINAL_UINT32,
                                       .prepare = prepare_color,
                                       .run = run_color,
                                       .cpu_methods = "grain_colors",
                                       .gpu_methods = "grain_colors"};
