/* The entry points of nucleation and growth. */
#include "base/float_mode.h"
#include "engine/view.h"
#include "ops/grains/front.h"
#include "ops/grains/plan.h"

#define TASK_NUCLEI 65536

static void place_nuclei(const void *argument, int64_t task, vc_worker *worker) {
    (void)worker;
    const vc_grains_plan *plan = argument;
    const int64_t cells = vc_lattice_cells(&plan->lattice);
    for (int64_t i = task * TASK_NUCLEI; i < vc_min((task + 1) * TASK_NUCLEI, plan->count); i++) {
        plan->lattice.labels[vc_nucleus_cell(plan->growth.seed, cells, i)] = (uint32_t)(i + 1);
    }
}

/* The reference is as quick as any other method, so the CPU path uses it too. */
static vicinal_status nucleate_on_host(vicinal_context *context, const vc_grid *grid) {
    vc_grains_plan plan = *(const vc_grains_plan *)grid->plan;
    vc_host_labels labels;
    vicinal_status status = vc_labels_open(context, grid, VC_START_EMPTY, NULL, &labels);
    plan.lattice = labels.lattice;
    if (status == VICINAL_OK) {
        status = vc_parallel(context, vc_grid_threads(context, grid),
                             vc_ceil_div(plan.count, TASK_NUCLEI), 0, place_nuclei, &plan);
    }
    return vc_labels_close(context, grid, &labels, status);
}

static vicinal_status nucleate_on_cpu(vicinal_context *context, const vc_grid *grid) {
    vc_note_method(context, "nucleate");
    return nucleate_on_host(context, grid);
}

vicinal_status vicinal_nucleate(vicinal_context *context, const vicinal_view *out, int64_t count,
                                uint64_t seed) {
    VC_USE_DEFAULT_FLOAT_MODE;
    static const vc_grid_paths paths = {.cpu = nucleate_on_cpu,
                                        .cuda = VC_IF_CUDA(vc_nucleate_cuda),
                                        .whole_reference = nucleate_on_host,
                                        .whole_verify = vc_grains_verify};
    vc_grains_plan plan = {.count = count, .growth.seed = seed};
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_view_check(context, "out", out));
    VC_TRY(vc_grains_open(context, &grid, &plan, out, NULL, out, VICINAL_BOUNDARY_OPEN));
    const int64_t most = vc_min(out->layers * out->rows * out->cols, UINT32_MAX);
    if (count < 0 || count > most) {
        return VC_BAD_ARGUMENT(context,
                               "the count of nuclei must be from 0 to %lld on this grid, not %lld",
                               (long long)most, (long long)count);
    }
    grid.cpu_cost = 1;
    grid.paths = &paths;
    return vc_grains_run(context, &grid);
}

static const vicinal_grow_options defaults = {.size = sizeof defaults};

void vicinal_grow_defaults(vicinal_grow_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

static vicinal_status take_growth(vicinal_context *context, const vicinal_grow_options *options,
                                  vc_growth *growth) {
    const double rate = options->nucleation_rate;
    if ((unsigned)options->rule > VICINAL_RULE_FIRST ||
        (unsigned)options->neighborhood > VICINAL_NEIGHBORHOOD_ROUND) {
        return VC_BAD_ARGUMENT(context, "rule or neighborhood has an unknown value");
    }
    if (!(rate >= 0 && rate <= 1)) {
        return VC_BAD_ARGUMENT(
            context, "nucleation_rate is a chance, and must be from 0 to 1, not %g", rate);
    }
    *growth = (vc_growth){options->seed,
                          (uint64_t)options->first_step,
                          options->neighborhood,
                          options->rule == VICINAL_RULE_MAJORITY,
                          rate > 0,
                          {rate}};
    for (int i = 0; i < VC_BLOCK_BITS; i++) {
        growth->chances[i + 1] = growth->chances[i] * (2 - growth->chances[i]);
    }
    return VICINAL_OK;
}

static vicinal_status take_missing(vicinal_context *context, const vicinal_grow_options *options,
                                   vc_source *source, vc_grains_plan *plan) {
    const vicinal_number none = {VICINAL_NUMBER_NONE, {0}};
    const bool is_replaced = options->missing_as.kind != VICINAL_NUMBER_NONE;
    uint32_t label = 0;
    const bool is_empty = !is_replaced && vc_number_label(options->nodata, &label) && label == 0;
    VC_TRY(vc_begin_reading(context, source, is_empty ? none : options->nodata, VICINAL_ZERO_EMPTY,
                            &plan->reading));
    if (options->result_nodata) {
        *options->result_nodata = none;
    }
    if (is_replaced) {
        return vc_number_label(options->missing_as, &plan->reading.missing_as)
                   ? VICINAL_OK
                   : VC_BAD_ARGUMENT(context,
                                     "missing_as must be a label: a whole number from 0 to %u",
                                     UINT32_MAX);
    }
    /* New grains could take any label but the largest, so with births no other can mark the missing
     * cells. */
    const bool may_be_taken = plan->growth.nucleates && label != UINT32_MAX;
    vc_keep_missing(plan, source, may_be_taken ? none : options->nodata, options->result_nodata);
    plan->needs_empty = options->first_step == 0;
    return VICINAL_OK;
}

vicinal_status vicinal_grow(vicinal_context *context, const vicinal_view *labels,
                            const vicinal_view *out, int64_t steps,
                            const vicinal_grow_options *options, int64_t *taken) {
    VC_USE_DEFAULT_FLOAT_MODE;
    static const vc_grid_paths paths = {.cpu = vc_grow_cpu,
                                        .cuda = VC_IF_CUDA(vc_grow_cuda),
                                        .whole_reference = vc_grow_reference,
                                        .whole_verify = vc_grains_verify};
    vicinal_grow_options chosen = defaults;
    vc_grains_plan plan = {.count = steps, .taken = taken};
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &chosen, sizeof chosen, options));
    VC_TRY(vc_view_check(context, "out", out));
    VC_TRY(vc_grains_open(context, &grid, &plan, labels, chosen.mask, out, chosen.boundary));
    VC_TRY(take_growth(context, &chosen, &plan.growth));
    VC_TRY(vc_check_steps(context, "steps", steps, chosen.first_step));
    VC_TRY(take_missing(context, &chosen, &grid.source, &plan));
    if (taken) {
        *taken = 0;
    }
    const bool leaps = vc_may_leap(&plan.lattice, &plan.growth, steps);
    grid.cpu_cost = 2 + (leaps ? 5 : 50) * fmin((double)steps / 30, 1);
    grid.paths = &paths;
    return vc_grains_run(context, &grid);
}
