/* The rounds of growth on the CPU, and the births between them. */
#include "base/atomic.h"

#include "ops/grains/cpu/cpu.h"
#include "ops/grains/plan.h"

#include <vicinal/system.h>

#define TASK_TILES 64

typedef struct tally {
    vc_counter live;   /* the steps up to the last in which a cell could fill */
    vc_counter filled; /* cells */
    vc_counter has_failed;
} tally;

typedef struct cpu_growth {
    vc_round round;
    vc_tile_visitor *visit;
    int64_t offsets[26];
    uint32_t *bitmaps[2];
    uint8_t *woken; /* for each tile */
    uint32_t *list;
    int64_t listed;
    uint32_t largest;
    /* The cells that could fill at the start. They are counted only if there are both births and
     * inert cells. */
    uint64_t room;
    tally *tally;
} cpu_growth;

static void wake_around(const cpu_growth *g, vc_site corner, vc_stirred stirred) {
    const vc_round round = g->round;
    VC_UNROLL for (int choice = 0; choice < 27; choice++) {
        uint32_t tile = 0;
        if (choice < vc_wake_choices(&round) &&
            vc_woken_tile(&round, corner, stirred, choice, &tile)) {
            __atomic_store_n(&g->woken[tile], 1, __ATOMIC_RELAXED);
        }
    }
}

static void visit_tiles(const void *argument, int64_t task, vc_worker *worker) {
    (void)worker;
    const cpu_growth *g = argument;
    tally sum = {0};
    for (int64_t i = task * TASK_TILES; i < vc_min((task + 1) * TASK_TILES, g->listed); i++) {
        if (sum.has_failed || vc_atomic_read(&g->tally->has_failed)) {
            break;
        }
        const vc_visit visit = g->visit(&g->round, g->offsets, g->list[i]);
        if (visit.live) {
            wake_around(g, vc_tile_corner(&g->round.lattice, g->list[i]), visit.stirred);
            sum.live = (vc_counter)vc_max((int64_t)sum.live, g->round.step + visit.live);
        }
        sum.filled += (vc_counter)visit.filled;
        sum.has_failed = visit.has_failed;
    }
    vc_atomic_raise(&g->tally->live, sum.live);
    vc_atomic_add(&g->tally->filled, sum.filled);
    vc_atomic_raise(&g->tally->has_failed, sum.has_failed);
}

static void list_tiles(cpu_growth *g, bool takes_all) {
    const size_t tiles = (size_t)vc_tile_count(&g->round.lattice);
    uint8_t *const end = g->woken + tiles;
    if (takes_all) {
        memset(g->woken, 1, tiles);
    }
    g->listed = 0;
    for (uint8_t *at = g->woken; (at = memchr(at, 1, (size_t)(end - at)));) {
        for (; at < end && *at; *at++ = 0) {
            g->list[g->listed++] = (uint32_t)(at - g->woken);
        }
    }
}

static vicinal_status give_births(vicinal_context *context, cpu_growth *g) {
    const vc_round *round = &g->round;
    const vc_lattice *l = &round->lattice;
    if (vc_has_room_without_front(round, g->tally->filled, g->room)) {
        g->tally->live = (vc_counter)round->step + 1;
    }
    for (int64_t block = 0; block < vc_birth_blocks(l); block++) {
        vc_births births = vc_births_in(l, round->births, block);
        for (vc_site s; vc_next_new_grain(round, &births, &s); g->tally->filled++) {
            if (g->largest == vc_last_label(l)) {
                return vc_refuse_births(context, l);
            }
            *vc_label_at(l, s.z, s.y, s.x) = ++g->largest;
            round->after[vc_word_of(l, s.z, s.y, s.x / VC_TILE)] |= 1U << s.x % VC_TILE;
            wake_around(g, vc_corner_of(s), vc_stirred_at(s));
        }
        VC_TRY(block % 1024 == 0 ? vc_poll(context, 0) : VICINAL_OK);
    }
    return VICINAL_OK;
}

static uint64_t count_room(const vc_lattice *l, const vc_label_bits *bits) {
    uint64_t room = 0;
    for (int64_t tile = 0; tile < vc_tile_count(l); tile++) {
        vc_site first = vc_tile_corner(l, (uint32_t)tile);
        for (int64_t i = tile * VC_TILE; i < (tile + 1) * VC_TILE && first.y < l->sides[VC_Y];
             i++, first.y++) {
            room += (uint64_t)vc_room_in_word(l, first, bits->filled[i] | bits->missing[i]);
        }
    }
    return room;
}

static vicinal_status run_rounds(vicinal_context *context, const vc_grains_plan *plan,
                                 cpu_growth *g) {
    vc_round *round = &g->round;
    const double cells = (double)vc_lattice_cells(&round->lattice);
    int64_t next_leap = 0; /* the step from which leaps are tried again */
    bool takes_all = true;
    for (int64_t number = 0, step = 0; step < plan->count && g->tally->live >= (vc_counter)step;) {
        const bool leaps =
            step >= next_leap && vc_may_leap(&plan->lattice, &plan->growth, plan->count - step);
        /* A step wakes only the tiles that the next step needs, so a leap after a step visits
         * all. */
        list_tiles(g, takes_all || (leaps && round->steps == 1));
        vc_begin_round(round, g->bitmaps, number, step,
                       leaps ? vc_min(VC_LEAP, plan->count - step) : 1);
        g->visit = leaps ? VC_AT_LEVEL(vc_leap_tile, context->isa)
                         : VC_AT_LEVEL(vc_step_tile, context->isa);
        context->part = (vc_part){
            fmin(fmax((double)step / (double)plan->count, (double)g->tally->filled / cells), 1), 0};
        VC_TRY(vc_parallel(context, vicinal_threads(context), vc_ceil_div(g->listed, TASK_TILES), 0,
                           visit_tiles, g));
        takes_all = g->tally->has_failed;
        if (g->tally->has_failed) {
            g->tally->has_failed = 0;
            next_leap = step + VC_LEAP;
            continue;
        }
        VC_TRY(plan->growth.nucleates ? give_births(context, g) : VICINAL_OK);
        vc_note_method(context, leaps ? "grow_leaps" : "grow_steps");
        step += round->steps;
        number++;
    }
    if (plan->taken) {
        *plan->taken = (int64_t)g->tally->live;
    }
    return VICINAL_OK;
}

vicinal_status vc_grow_cpu(vicinal_context *context, const vc_grid *grid) {
    const vc_grains_plan *plan = grid->plan;
    const vc_lattice *l = &plan->lattice;
    const int64_t tiles = vc_tile_count(l);
    size_t bytes = 0;
    const size_t bitmaps = vc_take_room(&bytes, (2 + plan->keeps_missing) * tiles * VC_TILE * 4);
    const size_t list = vc_take_room(&bytes, tiles * 4);
    const size_t woken = vc_take_room(&bytes, tiles);
    VC_TRY(vc_buffer_reserve(context, &context->planes, bytes));
    char *memory = context->planes.data;
    tally total = {0};
    cpu_growth g = {.round.growth = plan->growth,
                    .bitmaps = {(uint32_t *)(memory + bitmaps),
                                (uint32_t *)(memory + bitmaps) + tiles * VC_TILE},
                    .woken = (uint8_t *)memory + woken,
                    .list = (uint32_t *)(memory + list),
                    .tally = &total};
    for (int d = 0; d < vc_directions(l->is_volume); d++) {
        for (int axis = 0; axis < 3; axis++) {
            g.offsets[d] = g.offsets[d] * l->sides[axis] + vc_step_along(l->is_volume, axis, d);
        }
    }
    vc_host_labels labels;
    const vc_label_bits bits = {g.bitmaps[0],
                                plan->keeps_missing ? g.bitmaps[1] + tiles * VC_TILE : NULL};
    vicinal_status status = vc_labels_open(context, grid, VC_START_FROM_INPUT, &bits, &labels);
    if (bits.missing && labels.lattice.has_inert) {
        g.round.inert = bits.missing;
        g.room = plan->growth.nucleates ? count_room(l, &bits) : 0;
    }
    g.round.lattice = labels.lattice;
    g.largest = labels.largest;
    status = status == VICINAL_OK ? run_rounds(context, plan, &g) : status;
    return vc_labels_close(context, grid, &labels, status);
}
