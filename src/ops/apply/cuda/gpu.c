/* A rule's passes on a GPU. The state stays on the device between steps, unless the grid is too
 * large for it. */
#include "ops/apply/cuda/gpu.h"

#define DIRECT_COLS 64
#define DIRECT_DOWN 4     /* cells for a thread, of a rule without loops */
#define CELL_COST 60      /* beside the rule's own instructions */
#define TIMED_MARGIN 2    /* for blocks that take longer than those timed */
#define WATCHING_FACTOR 2 /* for a tile that has missing cells */
#define MOST_LAYERS 256   /* of a block */
#define STARTING_ROUNDS 3 /* what it costs to start a block in a volume */
#define SIDES_FOR_A_ROUND 16
#define BLOCKS_FOR_A_MULTIPROCESSOR 12

typedef struct gpu_march {
    vc_gpu *gpu;
    vc_rule_kernel kernels[2]; /* for the first step, and for those that follow */
    bool may_fault;
    int64_t first_step, passes;
    double timed_cost; /* of a block */
    vc_gpu_table arrays[VC_RULE_ARRAYS];
    vc_rule_launch job;
} gpu_march;

/* A tile has fewer rows than the kernel has room for if multiprocessors would otherwise stay
 * idle. */
static int tile_rows(const vc_gpu *gpu, const vc_rule_kernel *kernel, const vc_box *box) {
    const int64_t strips = vc_box_pieces(box, 1, kernel->strip_rows, kernel->cols);
    const int wanted = vc_gpu_limits(gpu)->multiprocessors * BLOCKS_FOR_A_MULTIPROCESSOR;
    return (int)vc_clamp(strips / wanted * kernel->strip_rows, kernel->strip_rows, kernel->rows);
}

/* The depth of a block in a volume. Shallow blocks repeat more of the halo, and deep ones may leave
 * multiprocessors idle at the end. */
static int block_layers(const vc_gpu *gpu, const vc_rule_plan *plan, const vc_rule_kernel *kernel,
                        const vc_rule_launch *job) {
    const int64_t slots = (int64_t)vc_gpu_limits(gpu)->multiprocessors * kernel->resident;
    int64_t best = 1;
    int64_t least = INT64_MAX;
    for (int64_t layers = vc_min(job->box.layers, MOST_LAYERS); layers > 0; layers--) {
        const int64_t blocks = vc_ceil_div(job->box.layers, layers) * job->down * job->across;
        const int64_t rounds = (layers + plan->steps * plan->radius_layers + STARTING_ROUNDS) *
                               (2 * vc_ceil_div(blocks, slots) + 1);
        best = rounds < least ? layers : best;
        least = vc_min(least, rounds);
    }
    return (int)best;
}

static void cut_into_blocks(const vc_gpu *gpu, const vc_grid *grid, const vc_rule_kernel *kernel,
                            vc_rule_launch *job) {
    const vc_rule_plan *plan = grid->plan;
    const vc_box *box = &job->box;
    if (kernel->rows) {
        job->rows = tile_rows(gpu, kernel, box) - 2 * (int)((plan->steps - 1) * plan->radius_rows);
        job->cols = kernel->cols - 2 * vc_rule_margin(grid, plan->steps);
    } else {
        const int64_t wanted = vc_max(DIRECT_COLS, kernel->threads / box->rows);
        job->cols = 1 << vc_bit_length((uint64_t)vc_min(wanted, box->cols) - 1);
        job->rows = kernel->threads / job->cols * (kernel->summary.has_loops ? 1 : DIRECT_DOWN);
    }
    job->across = vc_ceil_div(box->cols, job->cols);
    job->down = vc_ceil_div(box->rows, job->rows);
    job->layers = kernel->shared ? block_layers(gpu, plan, kernel, job) : 1;
}

static void describe_pass(gpu_march *w, const vc_grid *grid) {
    const vc_rule_plan *plan = grid->plan;
    vc_rule_launch *job = &w->job;
    job->values = plan->values;
    for (int i = 0; i < plan->array_count; i++) {
        job->values.arrays[i] = w->arrays[i].device;
    }
    for (int f = 0; f < plan->field_count; f++) {
        job->targets[f] = plan->fields[f].target.cells;
    }
    job->box = grid->targets[0].box;
    job->z = grid->z;
    job->first_layer = grid->first_layer;
    job->step = plan->step;
    job->border = grid->source.y.border;
    job->col_border = grid->source.x.border;
    job->steps = (int32_t)plan->steps;
    job->spread = 1;
    for (int n = 0; n <= grid->other_count; n++) {
        const vc_source *s = vc_rule_source_at(grid, n);
        job->sources[n] =
            (vc_rule_source){s->cells, s->y.first, s->y.length, s->x.first, s->x.length};
    }
}

static double counted_cost(const gpu_march *w, const vc_grid *grid, const vc_rule_kernel *kernel) {
    const vc_ptx_summary *summary = &kernel->summary;
    const double cells = kernel->most_steps > 1 ? (double)kernel->rows * kernel->cols * w->job.steps
                                                : (double)w->job.rows * w->job.cols;
    const int care = vc_rule_watched(grid) ? WATCHING_FACTOR : 1;
    const int64_t halo = 2 * w->job.steps * ((const vc_rule_plan *)grid->plan)->radius_layers;
    return care * cells * (double)(kernel->shared ? w->job.layers + halo : 1) *
           (CELL_COST + summary->instructions * (kernel->rows ? 2 : VC_GLOBAL_COST) +
            summary->doubles * vc_gpu_limits(w->gpu)->fp64_cost);
}

/* The cost of a rule with loops shows only by running it: on one block for each multiprocessor,
 * from all over the grid. It may change with the state, so passes 0, 1, 2, 4 … are timed anew. */
static vicinal_status time_blocks(gpu_march *w, const vc_launch *all, bool *is_done) {
    vc_launch trial = *all;
    trial.blocks = vc_min(all->blocks, vc_gpu_limits(w->gpu)->multiprocessors);
    w->job.spread = all->blocks / trial.blocks;
    w->job.spread -=
        w->job.spread > 1 && w->job.spread % 2 == 0; /* an even one may hit only one column */
    VC_TRY(vc_gpu_time(w->gpu, &trial, &w->job, &w->timed_cost));
    w->job.spread = 1;
    *is_done = trial.blocks == all->blocks;
    return VICINAL_OK;
}

static const char *method_of(const vc_rule_kernel *kernel) {
    if (kernel->shared) {
        return kernel->most_steps > 1 ? "rule_wavefront" : "rule_layers";
    }
    return kernel->most_steps > 1 ? "rule_fused" : kernel->rows ? "rule_tiles" : "rule_direct";
}

static vicinal_status launch_pass(const vc_marcher *marcher, const vc_grid *grid) {
    gpu_march *w = marcher->state;
    const vc_rule_plan *plan = grid->plan;
    const vc_rule_kernel *kernel = &w->kernels[plan->step > w->first_step];
    describe_pass(w, grid);
    cut_into_blocks(w->gpu, grid, kernel, &w->job);
    vc_launch launch = {.kernel = kernel->entry,
                        .blocks = vc_ceil_div(w->job.box.layers, w->job.layers) * w->job.down *
                                  w->job.across,
                        .threads = kernel->threads,
                        .shared = kernel->shared,
                        .block_cost = counted_cost(w, grid, kernel),
                        .is_loaded = true};
    vc_note_method(marcher->context, method_of(kernel));
    w->passes = plan->step == w->first_step ? 0 : w->passes + 1;
    if (kernel->summary.has_loops) {
        bool is_done = false;
        VC_TRY(w->passes & (w->passes - 1) ? VICINAL_OK : time_blocks(w, &launch, &is_done));
        launch.block_cost = TIMED_MARGIN * w->timed_cost;
        launch.blocks = is_done ? 0 : launch.blocks;
    }
    return vc_gpu_launch(w->gpu, &launch, &w->job);
}

static vicinal_status reserve_on_device(const vc_marcher *marcher, size_t bytes, char **memory) {
    return vc_gpu_scratch(((gpu_march *)marcher->state)->gpu, bytes, memory);
}

static vicinal_status choose_kernel(gpu_march *w, const vc_grid *grid, bool goes_on,
                                    vc_rule_kernel *kernel) {
    const vc_rule_plan *plan = grid->plan;
    VC_TRY(vc_rule_choose_kernel(w->gpu, grid, goes_on, kernel));
    w->may_fault |=
        kernel->summary.may_fault || kernel->summary.may_refuse ||
        (vc_rule_watched(grid) && (plan->policy.refuses_missing || !vc_rule_can_mark(plan)));
    return VICINAL_OK;
}

static vicinal_status choose_kernels(const vc_grid *grid, gpu_march *w) {
    vc_rule_plan plan = *(const vc_rule_plan *)grid->plan;
    vc_grid later = *grid;
    const bool differs = vc_rule_advance(&later, &plan);
    VC_TRY(choose_kernel(w, grid, !differs && plan.steps > 1, &w->kernels[0]));
    w->kernels[1] = w->kernels[0];
    return differs && plan.steps > 1 ? choose_kernel(w, &later, plan.steps > 2, &w->kernels[1])
                                     : VICINAL_OK;
}

static vicinal_status send_arrays(gpu_march *w, const vc_rule_plan *plan) {
    for (int i = 0; i < plan->array_count; i++) {
        const vicinal_rule_array *array = &plan->arrays[i];
        w->arrays[i] = (vc_gpu_table){array->values,
                                      (size_t)vc_rule_array_length(array) * sizeof(double), NULL};
    }
    return plan->array_count ? vc_gpu_tables(w->gpu, w->arrays, plan->array_count) : VICINAL_OK;
}

/* The cells of a plane or a volume that the sources hold. */
static int64_t held_cells(const vc_grid *grid) {
    return (vc_grid_is_volume(grid) ? grid->z.length : 1) * grid->source.y.length *
           grid->source.x.length;
}

static vicinal_status clear_fault(vc_gpu *gpu) {
    vc_fault *fault = NULL;
    VC_TRY(vc_gpu_mailbox(gpu, (void **)&fault));
    fault->kind = VC_FAULT_NONE;
    return VICINAL_OK;
}

static vicinal_status await_fault(vc_gpu *gpu, const vc_grid *grid) {
    vc_fault *fault = NULL;
    VC_TRY(vc_gpu_wait(gpu));
    VC_TRY(vc_gpu_mailbox(gpu, (void **)&fault));
    return fault->kind == VC_FAULT_NONE ? VICINAL_OK
                                        : vc_rule_report_fault(vc_gpu_context(gpu), grid, fault);
}

/* Takes all the steps on arrays that are on the device. With `is_alone`, the grid is not one of
 * several pieces, so this waits for a rule that may fault and reports the fault. */
static vicinal_status launch_passes(vc_gpu *gpu, const vc_grid *grid, bool is_alone) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_rule_plan *plan = grid->plan;
    gpu_march w = {.gpu = gpu, .first_step = plan->step};
    VC_TRY(choose_kernels(grid, &w));
    VC_TRY(send_arrays(&w, plan));
    const vc_rule_kernel *last = &w.kernels[1];
    if (w.may_fault) {
        VC_TRY(is_alone ? clear_fault(gpu) : VICINAL_OK);
        VC_TRY(vc_gpu_word(gpu, (void **)&w.job.has_faulted));
        VC_TRY(vc_gpu_mailbox(gpu, (void **)&w.job.fault));
    }
    vc_marcher marcher = {
        context, VC_NOT_COPIED, last->most_steps, 0, reserve_on_device, launch_pass, &w};
    vc_grid placed = *grid;
    placed.source_place = placed.target_place = marcher.place;
    if (plan->steps > 1) {
        const int64_t batch = plan->is_volume ? 1 : grid->targets[0].box.layers;
        const size_t bytes = (size_t)(batch * held_cells(grid) * vc_rule_field_bytes(plan));
        bool fits = false;
        VC_TRY(vc_gpu_can_hold(gpu, bytes, &fits));
        VC_TRY(fits ? VICINAL_OK : vc_gpu_scratch_budget(gpu, &marcher.budget));
    }
    VC_TRY(vc_rule_march(&marcher, &placed));
    return w.may_fault && is_alone ? await_fault(gpu, grid) : VICINAL_OK;
}

static vicinal_status launch_piece(vc_gpu *gpu, const vc_grid *grid) {
    return launch_passes(gpu, grid, false);
}

/* Host arrays go through in pieces whose copies overlap the work, so faults are looked for only at
 * the end. */
static vicinal_status stream(vc_gpu *gpu, const vc_grid *grid) {
    static const vc_grid_paths pieces = {.cuda = launch_piece};
    if (grid->source_place != VICINAL_HOST && grid->target_place != VICINAL_HOST) {
        return launch_passes(gpu, grid, true);
    }
    vc_grid staged = *grid;
    staged.paths = &pieces;
    VC_TRY(clear_fault(gpu));
    VC_TRY(vc_gpu_stream(gpu, &staged));
    return await_fault(gpu, grid);
}

static vicinal_status reserve_on_host(const vc_marcher *marcher, size_t bytes, char **memory) {
    return vc_store_reserve(marcher->context, VICINAL_HOST, 1, bytes, memory);
}

static vicinal_status stream_fields(const vc_marcher *marcher, const vc_grid *grid) {
    return stream(marcher->state, grid);
}

static vicinal_status stream_round(const vc_marcher *marcher, const vc_grid *grid) {
    return vc_rule_hand_over(marcher, grid, stream_fields);
}

/* A grid that the GPU cannot hold goes through it in rounds, each of so few steps that the halos
 * of its pieces stay cheap. */
vicinal_status vc_rule_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const vc_rule_plan *plan = grid->plan;
    if (grid->source_place != VICINAL_HOST || plan->steps == 1) {
        return stream(gpu, grid);
    }
    size_t budget = 0;
    VC_TRY(vc_gpu_scratch_budget(gpu, &budget));
    const int cell_bytes = 2 * vc_rule_field_bytes(plan) + vc_rule_source_bytes(grid);
    const double cells = (double)budget / 4 / cell_bytes;
    if ((double)held_cells(grid) <= cells) {
        return stream(gpu, grid);
    }
    const int64_t reach =
        (int64_t)(plan->radius_layers ? cbrt(cells) : sqrt(cells)) / SIDES_FOR_A_ROUND;
    const vc_marcher rounds = {.context = vc_gpu_context(gpu),
                               .place = VICINAL_HOST,
                               .most_steps = vc_max(reach / vc_max(vc_rule_radius(plan), 1), 1),
                               .reserve = reserve_on_host,
                               .pass = stream_round,
                               .state = gpu};
    return vc_rule_march(&rounds, grid);
}
