/* Fits the tables of each band in parallel, and runs the band as a region. */
#include "sums/powers/bands.h"

#include <stdlib.h>

#define LEAST_REACH 12 /* in rows; a smaller window is quicker when it is drawn */
#define LEAST_TABLE_BYTES (16 << 20)
#define MOST_TABLE_BYTES (256 << 20)
#define ROW_NANOSECONDS 4000 /* to fit one row of a window */

bool vc_powers_suit(const vc_focal_plan *plan, const vc_globe_row *globe) {
    return plan->window.is_separable && plan->spec.stat != VICINAL_STAT_COUNT &&
           plan->window.reach_rows >= LEAST_REACH && !globe->has_far && vc_count_nodes(globe) > 0;
}

/* A band's tables while they are made. */
typedef struct band {
    const vc_grid *grid;
    const vc_focal_plan *plan;
    vc_globe_row *globe;
    vc_isa isa;
    vc_power_tables tables;
    int64_t most_step;
    double *scales, *terms;
    uint64_t *stops;
    vc_row_limits *limits;
} band;

/* The first row of results whose window can hold a row of the input. */
static int64_t first_result(const band *b, int64_t input_row) {
    return vc_max(input_row - 2 * b->tables.reach, 0);
}

/* The scale keeps u near 1 at the window's edge, so that its powers neither overflow nor underflow.
 */
static double scale_of(const vc_globe_row *globe, int64_t row) {
    vc_parallel_circle circle;
    vc_globe_circle(globe, row, &circle);
    const double ratio = 2 * vc_least_radius(globe->body) * circle.cos / globe->given->outer;
    return fmax(ratio * ratio, 1);
}

static void fit_limits(const band *b, const vc_globe_row *globe, vc_row_limits *limits) {
    vc_focal_plan plan = *b->plan;
    vc_box box = b->grid->targets->box;
    box.row = globe->row;
    box.rows = 1;
    vc_fit_spec(&b->grid->source, &box, &plan, vc_extent_on_globe(&plan, globe));
    const vc_focal_spec *spec = &plan.spec;
    *limits = (vc_row_limits){spec->top, b->grid->source.y.whole - spec->bottom, spec->left,
                              spec->min_valid};
}

static void fit_window(const void *argument, int64_t row, vc_worker *worker) {
    const band *b = argument;
    const vc_axis *y = &b->grid->source.y;
    const int64_t reach = b->tables.reach;
    const bool ends = y->border == VICINAL_BORDER_SHRINK || y->border == VICINAL_BORDER_SKIP;
    vc_globe_row globe = *b->globe;
    globe.row_steps = (vc_row_steps *)worker->scratch;
    memset(globe.row_steps, 0, (size_t)(2 * reach + 1) * sizeof *globe.row_steps);
    vc_globe_find(&globe, b->grid->targets->box.row + row);
    fit_limits(b, &globe, &b->limits[row]);
    const int nodes = vc_count_nodes(&globe);
    for (int64_t dy = -reach; dy <= reach; dy++) {
        const int64_t input_row = row + reach + dy;
        const int64_t last = vc_min(globe.row_steps[dy + reach].near.last, b->most_step);
        double *terms = b->terms + (vc_terms_of(&b->tables, row, input_row) - b->terms);
        if (last < 0 || (ends && (globe.row + dy < 0 || globe.row + dy >= y->whole))) {
            memset(terms, 0, VC_SERIES_TERMS * sizeof *terms);
            continue;
        }
        vc_falloff falloff = {.count = last ? nodes : 1};
        vc_fit_falloff(&globe, dy, last, &falloff);
        vc_falloff_series(&falloff, b->isa, b->scales[input_row], terms);
        b->stops[input_row * vc_stops_pitch(&b->tables) + row - first_result(b, input_row)] =
            (uint64_t)last << 32 | (uint64_t)row;
    }
}

static int compare_stops(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Puts the stops in order, and gives the footprint, of which only the reach is known. */
static vc_footprint sort_stops(band *b) {
    vc_footprint footprint = {.cells = 1, .holds_center = true};
    for (int64_t input_row = 0; input_row < b->tables.rows + 2 * b->tables.reach; input_row++) {
        uint64_t *stop = b->stops + input_row * vc_stops_pitch(&b->tables);
        qsort(stop, (size_t)vc_stops_pitch(&b->tables), sizeof *stop, compare_stops);
        for (; *stop != VC_NO_MORE_STOPS; stop++) {
            const int64_t dy = input_row - b->tables.reach - (uint32_t)*stop;
            footprint.reach_rows = (int32_t)vc_max(footprint.reach_rows, llabs(dy));
            footprint.reach_cols = (int32_t)vc_max(footprint.reach_cols, (int64_t)(*stop >> 32));
        }
    }
    b->tables.widest = footprint.reach_cols;
    return footprint;
}

static vicinal_status run_tables(vicinal_context *context, band *b, double checked_share) {
    vc_focal_plan plan = *b->plan;
    plan.family = &vc_powers_family;
    plan.powers = &b->tables;
    plan.first_listed = b->grid->targets->box.row;
    plan.footprint = sort_stops(b);
    vc_fit_spec(&b->grid->source, &b->grid->targets->box, &plan, (vc_window_extent){0});
    for (int64_t row = 0; row < b->tables.rows; row++) {
        plan.spec.min_valid = (uint32_t)vc_max(plan.spec.min_valid, b->limits[row].min_valid);
    }
    VC_TRY(vc_list_haversines(context, b->globe, b->tables.widest));
    b->tables.haversines = (const double *)b->globe->haversines.data;
    return vc_focal_run_fitted(context, b->grid, &plan, checked_share);
}

static vicinal_status run_band(vicinal_context *context, band b, double checked_share) {
    vc_power_tables *t = &b.tables;
    const vc_part whole = context->part;
    t->rows = b.grid->targets->box.rows;
    const int64_t input_rows = t->rows + 2 * t->reach;
    const int64_t fits = t->rows * (2 * t->reach + 1);
    size_t bytes = 0;
    const size_t terms = vc_take_room(&bytes, fits * VC_SERIES_TERMS * 8);
    const size_t scales = vc_take_room(&bytes, input_rows * 8);
    const size_t limits = vc_take_room(&bytes, t->rows * (int64_t)sizeof *b.limits);
    const size_t stops = vc_take_room(&bytes, input_rows * vc_stops_pitch(t) * 8);
    VC_TRY(vc_window_afford(context, bytes));
    char *memory = vc_allocate(context, bytes);
    if (!memory) {
        return VICINAL_ERROR_MEMORY;
    }
    t->terms = b.terms = (double *)(memory + terms);
    t->scales = b.scales = (double *)(memory + scales);
    t->limits = b.limits = (vc_row_limits *)(memory + limits);
    t->stops = b.stops = (uint64_t *)(memory + stops);
    memset(b.stops, UINT8_MAX, bytes - stops);
    for (int64_t i = 0; i < input_rows; i++) {
        b.scales[i] = scale_of(b.globe, b.grid->targets->box.row - t->reach + i);
    }
    context->part = vc_subpart(whole, 0, 2);
    vicinal_status status =
        vc_parallel(context, vc_threads_for(context, (double)fits * ROW_NANOSECONDS), t->rows,
                    (size_t)(2 * t->reach + 1) * sizeof(vc_row_steps), fit_window, &b);
    context->part = vc_subpart(whole, 1, 2);
    status = status == VICINAL_OK ? run_tables(context, &b, checked_share) : status;
    vc_release(context, memory);
    return status;
}

/* Each band sweeps its halo again, so it should be at least as tall as a window. */
static int64_t band_rows(const vicinal_context *context, int64_t reach) {
    const int64_t row_bytes = (2 * reach + 1) * (VC_SERIES_TERMS + 2) * 8;
    int64_t bytes = vc_clamp(row_bytes * 4 * reach, LEAST_TABLE_BYTES, MOST_TABLE_BYTES);
    bytes = context->memory ? vc_min(bytes, (int64_t)context->memory / 4) : bytes;
    bytes = context->gpu_cap.memory ? vc_min(bytes, (int64_t)context->gpu_cap.memory / 8) : bytes;
    return vc_max(bytes / row_bytes, 1);
}

vicinal_status vc_run_power_bands(vicinal_context *context, const vc_grid *grid,
                                  const vc_focal_plan *plan, vc_globe_row *globe, bool verifies) {
    const vc_box *all = &grid->targets->box;
    const vc_part whole = context->part;
    const int64_t half = globe->period / 2;
    band b = {.plan = plan,
              .globe = globe,
              .isa = context->isa,
              .tables = {.reach = plan->window.reach_rows,
                         .seam = globe->closes && globe->period % 2 == 0 ? half : 0},
              .most_step = globe->closes ? vc_min(half, globe->most_cols) : globe->most_cols};
    const int64_t count = vc_ceil_div(all->rows, band_rows(context, b.tables.reach));
    const int64_t rows = vc_ceil_div(all->rows, count);
    for (int64_t i = 0; i * rows < all->rows; i++) {
        const vc_box box = vc_box_piece(all, all->layers, rows, all->cols, i);
        const vc_grid part = vc_grid_part(grid, &box);
        b.grid = &part;
        context->part = vc_subpart(whole, i, count);
        VC_TRY(run_band(context, b, verifies ? (double)box.rows / (double)all->rows : 0));
    }
    return VICINAL_OK;
}
