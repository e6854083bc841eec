/* The entry point of grain statistics, their CPU path, and the caller's table. */
#include "ops/grains/census.h"

#include "base/float_mode.h"

#include <stdlib.h>

#define TASK_CELLS (1 << 18)
#define FIRST_RECORD_BITS 13

vc_census vc_begin_census(const vc_lattice *l) {
    const int bits = (int)vc_min(vc_bit_length((uint64_t)vc_lattice_cells(l)), FIRST_RECORD_BITS);
    return (vc_census){.lattice = *l, .record_bits = bits, .pair_bits = bits + 2 + l->is_volume};
}

void vc_note_census_methods(vicinal_context *context, const vc_census_state *state) {
    vc_note_method(context, "grain_survey");
    if (state->in_doubt) {
        vc_note_method(context, "grain_exact_gaps");
    }
}

static int by_label(const void *a, const void *b) {
    const vc_counter first = ((const vc_record *)a)->label;
    const vc_counter second = ((const vc_record *)b)->label;
    return (first > second) - (first < second);
}

/* The caller's table and its arrays lie together in the context's buffer `planes`. */
static size_t table_bytes(int64_t count) {
    return sizeof(vicinal_grain_table) +
           (size_t)count * (2 * sizeof(int64_t) + 3 * sizeof(double) + sizeof(uint32_t));
}

vicinal_status vc_make_table(vicinal_context *context, const vc_grid *grid, vc_record *records,
                             int64_t count) {
    const vc_grains_plan *plan = grid->plan;
    int64_t used = 0;
    for (int64_t i = 0; i < count; i++) {
        if (records[i].label) {
            records[used] = records[i];
            records[used++].label =
                records[i].label == plan->reading.zero_as ? 0 : records[i].label;
        }
    }
    qsort(records, (size_t)used, sizeof *records, by_label);
    VC_TRY(vc_buffer_reserve(context, &context->planes, table_bytes(used)));
    vicinal_grain_table *table = (vicinal_grain_table *)context->planes.data;
    int64_t *sizes = (int64_t *)(table + 1);
    int64_t *neighbors = sizes + used;
    double *centroids = (double *)(neighbors + used);
    uint32_t *labels = (uint32_t *)(centroids + 3 * used);
    *table = (vicinal_grain_table){used, labels, sizes, centroids, neighbors};
    for (int64_t i = 0; i < used; i++) {
        const vc_record *record = &records[i];
        labels[i] = (uint32_t)record->label;
        sizes[i] = (int64_t)record->size;
        neighbors[i] = (int64_t)record->neighbors;
        for (int axis = 0; axis < 3; axis++) {
            const vc_counter around = record->size * (vc_counter)plan->lattice.sides[axis];
            centroids[3 * i + plan->given_axes[axis]] =
                (double)(record->sums[axis] % around) / (double)record->size;
        }
    }
    return VICINAL_OK;
}

static void count_cells(const void *argument, int64_t task, vc_worker *worker) {
    (void)worker;
    const vc_census *s = argument;
    const int64_t end = vc_min((task + 1) * TASK_CELLS, vc_lattice_cells(&s->lattice));
    for (int64_t cell = task * TASK_CELLS; cell < end;) {
        const vc_site first = vc_site_of(&s->lattice, cell);
        const int32_t count = (int32_t)vc_min(end - cell, s->lattice.sides[VC_X] - first.x);
        vc_add_to_census(s, first, first.x + count);
        cell += count;
    }
}

static vicinal_status run_pass(vicinal_context *context, const vc_grid *grid, vc_census s,
                               vc_census_pass pass) {
    const int64_t tasks = vc_ceil_div(vc_lattice_cells(&s.lattice), TASK_CELLS);
    s.pass = pass;
    return vc_parallel(context, vc_grid_threads(context, grid), tasks, 0, count_cells, &s);
}

/* Takes the census once. It sets *full to the hash tables that were too small, and if none was,
 * makes the caller's table. */
static vicinal_status try_census(vicinal_context *context, const vc_grid *grid, vc_census s,
                                 char *memory, vc_counter *full) {
    vc_place_census(&s, memset(memory, 0, vc_census_bytes(&s)));
    VC_TRY(run_pass(context, grid, s, VC_MEASURE));
    if (!s.state->full && vc_needs_unwrapping(&s.lattice)) {
        memset(s.pairs, 0, sizeof *s.pairs << s.pair_bits);
        VC_TRY(run_pass(context, grid, s, VC_UNWRAP_BY_BINS));
    }
    *full = s.state->full;
    if (!*full && s.state->in_doubt && vc_find_cuts(&s)) {
        VC_TRY(run_pass(context, grid, s, VC_UNWRAP_BY_CUTS));
    }
    if (*full) {
        return VICINAL_OK;
    }
    vc_note_census_methods(context, s.state);
    return vc_make_table(context, grid, s.records, (int64_t)1 << s.record_bits);
}

static vicinal_status stats_on_cpu(vicinal_context *context, const vc_grid *grid) {
    vc_host_labels state;
    vicinal_status status = vc_labels_open(context, grid, VC_START_FROM_INPUT, NULL, &state);
    vc_census s = vc_begin_census(&state.lattice);
    for (vc_counter full = 1; full && status == VICINAL_OK; vc_enlarge_census(&s, full)) {
        char *memory = vc_allocate(context, vc_census_bytes(&s));
        status = memory ? try_census(context, grid, s, memory, &full) : VICINAL_ERROR_MEMORY;
        vc_release(context, memory);
    }
    return vc_labels_close(context, grid, &state, status);
}

static vicinal_status verify_table(vicinal_context *context, const vc_grid *grid) {
    const vc_buffer found = context->planes;
    const int64_t count = ((const vicinal_grain_table *)found.data)->count;
    const size_t head = table_bytes(0);
    context->planes = (vc_buffer){0};
    vicinal_status status = vc_stats_reference(context, grid);
    if (status == VICINAL_OK &&
        (((const vicinal_grain_table *)context->planes.data)->count != count ||
         memcmp(found.data + head, context->planes.data + head, table_bytes(count) - head) != 0)) {
        status = VC_FAIL(context, VICINAL_ERROR_MISMATCH,
                         "verify failed: the grain statistics on %s differ from the reference's",
                         context->report.device);
    }
    vc_release(context, context->planes.allocation);
    context->planes = found;
    context->report.verified = vc_lattice_cells(&((const vc_grains_plan *)grid->plan)->lattice);
    return status;
}

vicinal_status vicinal_grain_stats(vicinal_context *context, const vicinal_view *labels,
                                   vicinal_boundary boundary, const vicinal_grain_table **table) {
    return vicinal_grain_stats_with(context, labels, boundary, NULL, table);
}

vicinal_status vicinal_grain_stats_with(vicinal_context *context, const vicinal_view *labels,
                                        vicinal_boundary boundary,
                                        const vicinal_grain_options *options,
                                        const vicinal_grain_table **table) {
    VC_USE_DEFAULT_FLOAT_MODE;
    static const vicinal_grain_table none = {0};
    static const vc_grid_paths paths = {.cpu = stats_on_cpu,
                                        .cuda = VC_IF_CUDA(vc_stats_cuda),
                                        .whole_reference = vc_stats_reference,
                                        .whole_verify = verify_table};
    vicinal_grain_options chosen;
    vc_grains_plan plan = {0};
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    if (!table) {
        return VC_BAD_ARGUMENT(context, "table is NULL");
    }
    *table = &none;
    VC_TRY(vc_take_grain_options(context, &chosen, options));
    VC_TRY(vc_grains_open(context, &grid, &plan, labels, chosen.mask, NULL, boundary));
    VC_TRY(vc_begin_reading(context, &grid.source, chosen.nodata, chosen.zero, &plan.reading));
    /* The census takes 0 for no grain, so grain 0 goes by another label until the table is made. */
    plan.reading.zero_as = chosen.zero == VICINAL_ZERO_GRAIN ? plan.reading.marker : 0;
    const double longest = (double)vc_max(vc_max(labels->layers, labels->rows), labels->cols);
    if (longest * (double)labels->layers * (double)labels->rows * (double)labels->cols > 0x1p62) {
        return VC_BAD_ARGUMENT(
            context, "labels is too large: its cells times its longest side must be at most 2^62");
    }
    grid.cpu_cost = 1;
    grid.paths = &paths;
    VC_TRY(vc_grid_run(context, &grid));
    if (labels->layers && labels->rows && labels->cols) {
        *table = (const vicinal_grain_table *)context->planes.data;
    }
    return VICINAL_OK;
}
