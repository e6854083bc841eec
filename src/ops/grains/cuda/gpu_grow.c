/* The rounds of growth on the GPU. They are launched in batches without waiting. A round with no
 * tile to visit, or after a leap that failed, does nothing, and the host finds out afterwards. */
#include "ops/grains/cuda/gpu.h"

#define LEAPS_IN_A_BATCH 12
#define STEPS_IN_A_BATCH 48
#define NO_ROUND INT64_MAX

typedef struct gpu_growth {
    vc_gpu_round next;
    uint32_t *bitmaps[2], *lists[2];
    int64_t step;
    int64_t next_leap; /* the step from which leaps are tried again */
    bool takes_all;
    int64_t first_rounds[2]; /* the numbers of the batch's first step and first leap, or NO_ROUND */
} gpu_growth;

static vicinal_status launch_batch(vc_gpu *gpu, const vc_grains_plan *plan, gpu_growth *g) {
    vc_gpu_round *r = &g->next;
    g->first_rounds[0] = g->first_rounds[1] = NO_ROUND;
    for (int load = 0; load < STEPS_IN_A_BATCH && g->step < plan->count; r->number++) {
        const int64_t left = plan->count - g->step;
        const bool leaps =
            g->step >= g->next_leap && vc_may_leap(&plan->lattice, &plan->growth, left);
        /* A step wakes only the tiles that the next step needs, so a leap after a step visits
         * all. */
        r->list = g->takes_all || (leaps && r->round.steps == 1) ? NULL : g->lists[r->number % 2];
        r->next_list = g->lists[1 - r->number % 2];
        r->turn = (int32_t)(r->number % 3);
        vc_begin_round(&r->round, g->bitmaps, r->number, g->step,
                       leaps ? vc_min(VC_LEAP, left) : 1);
        VC_TRY(leaps ? vc_launch_leap(gpu, r) : vc_launch_step(gpu, r));
        VC_TRY(plan->growth.nucleates ? vc_launch_births(gpu, r) : VICINAL_OK);
        g->takes_all = false;
        g->first_rounds[leaps] = vc_min(g->first_rounds[leaps], r->number);
        g->step += r->round.steps;
        load += leaps ? STEPS_IN_A_BATCH / LEAPS_IN_A_BATCH : 1;
    }
    return VICINAL_OK;
}

/* Goes back to the start of the leap that failed. */
static vicinal_status go_back(vc_gpu *gpu, gpu_growth *g, vc_grain_tally *tally) {
    g->next.number = (int64_t)tally->failed - 1;
    g->step = (int64_t)tally->failed_step;
    g->next_leap = g->step + VC_LEAP;
    g->takes_all = true;
    *tally = (vc_grain_tally){.live = tally->live, .filled = tally->filled};
    VC_TRY(vc_gpu_write(gpu, g->next.tally, tally, sizeof *tally));
    return vc_gpu_fill(gpu, g->next.stamps, 0, 4 * (size_t)vc_tile_count(&g->next.round.lattice));
}

/* Only the rounds before a leap that failed have done any work. */
static void note_methods(vicinal_context *context, const gpu_growth *g, int64_t failed_round) {
    for (int leaps = 0; leaps < 2; leaps++) {
        if (g->first_rounds[leaps] < failed_round) {
            vc_note_method(context, leaps ? "grow_leaps" : "grow_steps");
        }
    }
}

static vicinal_status run_rounds(vc_gpu *gpu, const vc_grains_plan *plan, gpu_growth *g) {
    vicinal_context *context = vc_gpu_context(gpu);
    const double cells = (double)vc_lattice_cells(&plan->lattice);
    vc_grain_tally tally = {0};
    while (g->step < plan->count && tally.live >= (vc_counter)g->step) {
        context->part = (vc_part){
            fmin(fmax((double)g->step / (double)plan->count, (double)tally.filled / cells), 1), 0};
        VC_TRY(launch_batch(gpu, plan, g));
        const bool has_leaped = g->first_rounds[1] != NO_ROUND;
        if (g->step < plan->count || has_leaped || plan->growth.nucleates || plan->taken) {
            VC_TRY(vc_gpu_read(gpu, &tally, g->next.tally, sizeof tally));
        }
        const vc_lattice *l = &g->next.round.lattice;
        if (tally.largest[0] > vc_last_label(l) || tally.largest[1] > vc_last_label(l)) {
            return vc_refuse_births(context, l);
        }
        note_methods(context, g, tally.failed ? (int64_t)tally.failed - 1 : NO_ROUND);
        VC_TRY(tally.failed ? go_back(gpu, g, &tally) : VICINAL_OK);
    }
    if (plan->taken) {
        *plan->taken = (int64_t)tally.live;
    }
    return VICINAL_OK;
}

vicinal_status vc_grow_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const vc_grains_plan *plan = grid->plan;
    const int64_t tiles = vc_round_up(vc_tile_count(&plan->lattice), VC_TILE);
    const int64_t groups = vc_ceil_div(vc_birth_blocks(&plan->lattice), VC_BIRTH_GROUP);
    vc_gpu_labels labels;
    /* Words for each tile: a stamp, two places in lists, and its bits in two or three bitmaps. */
    const int64_t tile_words = 3 + (2 + plan->keeps_missing) * VC_TILE;
    VC_TRY(vc_gpu_labels_open(gpu, grid, 4 * (size_t)(tile_words * tiles + groups),
                              4 * (size_t)tiles, &labels));
    uint32_t *words = (uint32_t *)labels.extra;
    gpu_growth g = {.next = {.round = {.growth = plan->growth},
                             .tally = labels.tally,
                             .stamps = words,
                             .births = words + tile_words * tiles},
                    .lists = {words + tiles, words + 2 * tiles},
                    .bitmaps = {words + 3 * tiles, words + (3 + VC_TILE) * tiles},
                    .takes_all = true};
    const vc_label_bits bits = {g.bitmaps[0],
                                plan->keeps_missing ? g.bitmaps[1] + VC_TILE * tiles : NULL};
    VC_TRY(vc_gpu_labels_load(gpu, grid, &labels, &bits));
    g.next.round.lattice = labels.lattice;
    g.next.round.inert = labels.lattice.has_inert ? bits.missing : NULL;
    VC_TRY(run_rounds(gpu, plan, &g));
    return vc_gpu_labels_store(gpu, grid, &labels);
}
