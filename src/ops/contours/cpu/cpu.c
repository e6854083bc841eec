/* The stages of simplifying and evolving on the CPU. A selection is a byte for each point, and the
 * points that stay are then packed. */
#include "ops/contours/cpu/cpu.h"

#include "ops/contours/cpu/handover.h"
#include "ops/contours/spikes.h"

#define POLLED_SPIKES (1 << 16)

/* The selection's store holds this, and then its arrays. */
typedef struct selection {
    vc_selecting s;
    vc_contour_task *task;
    bool is_handed_over; /* only the contours that are marked VC_UNFINISHED are to be done */
    int64_t *offsets;    /* of the result */
    const vicinal_contours *to;
} selection;

static void drop_spikes(const vc_selecting *s, vc_contour c, vc_worker *worker) {
    vc_point_ring r = {c, (vc_links *)worker->scratch, s->stays + c.begin, c.count, c.count - 1};
    for (int32_t i = 0; i < c.count; i++) {
        r.links[i] = vc_first_links(c.count, i);
    }
    for (int32_t i = 0; i < c.count || vc_is_spike(&s->batch, &r, r.last); i += i < c.count) {
        int32_t spike = i == c.count ? r.last : vc_is_spike(&s->batch, &r, i) ? i : VC_NONE;
        while (spike != VC_NONE) {
            spike = vc_drop_spike(&s->batch, &r, spike);
        }
        if (i % POLLED_SPIKES == POLLED_SPIKES - 1 && vc_worker_cancelled(worker)) {
            return;
        }
    }
}

static void select_contours(const void *argument, int64_t index, vc_worker *worker) {
    const selection *all = argument;
    const vc_selecting *s = &all->s;
    const vc_block block = vc_block_at(&s->batch, index);
    for (int64_t number = block.first; number < block.last; number++) {
        const vc_contour c = vc_contour_at(&s->batch, number);
        if (all->is_handed_over && (c.count == 0 || s->stays[c.begin] != VC_UNFINISHED)) {
            continue;
        }
        memset(s->stays + c.begin, VC_STAYS, (size_t)c.count);
        if (all->task && c.count > 1 && !vc_is_left_alone(&s->batch, number)) {
            all->task(s, c, worker);
        }
    }
}

static void count_block(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_selecting *s = argument;
    const int64_t end = vc_min((index + 1) * VC_BLOCK_POINTS, s->batch.length);
    uint16_t kept = 0;
    for (int64_t at = index * VC_BLOCK_POINTS; at < end; at++) {
        kept += s->stays[at];
    }
    s->kept[index] = kept;
}

static vicinal_status run_contour_tasks(const vc_work *work, selection *all) {
    vicinal_context *context = work->engine->context;
    const int64_t longest = work->longest;
    const vc_stage stage = all->s.stage;
    const double length = (double)work->batch.length;
    all->task = stage == VC_EVOLVE   ? VC_AT_LEVEL(vc_evolve_contour, context->isa)
                : stage == VC_SPLIT  ? VC_AT_LEVEL(vc_split_contour, context->isa)
                : stage == VC_SPIKES ? drop_spikes
                                     : NULL;
    const int64_t scratch = stage == VC_EVOLVE  ? VC_EVOLVE_BYTES(longest, work->plan->keeps_simple)
                            : stage == VC_SPLIT ? VC_SPLIT_BYTES(longest)
                            : stage == VC_SPIKES ? longest * (int64_t)sizeof(vc_links)
                                                 : 0;
    /* More threads than this would wait for the longest contour, and each has room for it. */
    const int64_t useful = 1 + 2 * work->batch.length / (longest + 1);
    const int threads = vc_threads_for(context, length * (stage == VC_EVOLVE ? 70 : 10));
    return vc_parallel(context, (int)vc_min(threads, useful), vc_block_count(&work->batch),
                       (size_t)scratch, select_contours, all);
}

static vicinal_status select_by_contour(const vc_work *work, selection *all) {
    vicinal_context *context = work->engine->context;
    VC_TRY(run_contour_tasks(work, all));
    context->part = (vc_part){1, 0};
    return vc_parallel(context, vc_threads_for(context, (double)work->batch.length / 10),
                       vc_block_count(&work->batch), 0, count_block, all);
}

vicinal_status vc_finish_on_cpu(const vc_work *work, vc_stage stage, uint8_t *stays) {
    enum { STAYS, POINTS, OFFSETS, CLOSED, ARRAYS };
    vicinal_context *context = work->engine->context;
    const int place = work->engine->place;
    vc_contour_batch batch = work->batch;
    const void *const arrays[ARRAYS] = {stays, batch.points, batch.offsets, batch.closed};
    const int64_t sizes[ARRAYS] = {batch.length, batch.length * (batch.is_real ? 16 : 8),
                                   (batch.count + 1) * 8, batch.closed ? batch.count : 0};
    size_t starts[ARRAYS];
    size_t bytes = 0;
    char *memory = NULL;
    for (int i = 0; i < ARRAYS; i++) {
        starts[i] = vc_take_room(&bytes, sizes[i]);
    }
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_SELECTION_STORE, bytes, &memory));
    for (int i = 0; i < ARRAYS; i++) {
        VC_TRY(vc_copy_bytes(context, VICINAL_HOST, memory + starts[i], place, arrays[i],
                             (size_t)sizes[i]));
    }
    batch.points = memory + starts[POINTS];
    batch.offsets = (int64_t *)(memory + starts[OFFSETS]);
    batch.closed = batch.closed ? (uint8_t *)memory + starts[CLOSED] : NULL;
    batch.min_points = 0; /* no marked contour is left alone */
    selection all = {.s = {batch, work->plan, stage, (uint8_t *)memory + starts[STAYS], NULL, NULL},
                     .is_handed_over = true};
    vc_note_method(context, "finish_on_cpu");
    VC_TRY(run_contour_tasks(work, &all));
    return vc_copy_bytes(context, place, stays, VICINAL_HOST, all.s.stays, (size_t)batch.length);
}

static vicinal_status select_points(vc_work *work, vc_stage stage) {
    vicinal_context *context = work->engine->context;
    const vc_contour_batch *batch = &work->batch;
    const int64_t blocks = vc_block_count(batch);
    size_t bytes = 0;
    char *memory = NULL;
    vc_take_room(&bytes, sizeof(selection));
    const size_t stays = vc_take_room(&bytes, batch->length);
    const size_t kept = vc_take_room(&bytes, (blocks + 1) * (int64_t)sizeof(int64_t));
    const size_t offsets = vc_take_room(&bytes, (batch->count + 1) * (int64_t)sizeof(int64_t));
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_SELECTION_STORE, bytes, &memory));
    selection *all = work->selection = memory;
    *all = (selection){.s = {*batch, work->plan, stage, (uint8_t *)memory + stays,
                             (int64_t *)(memory + kept), context},
                       .offsets = (int64_t *)(memory + offsets)};
    VC_TRY(stage == VC_MERGE || stage == VC_PRUNE
               ? vc_parallel(context, vc_threads_for(context, (double)batch->length), blocks, 0,
                             VC_AT_LEVEL(vc_prune_block, context->isa), all)
               : select_by_contour(work, all));
    work->kept = 0;
    work->repeats = false;
    for (int64_t i = 0; i < blocks; i++) {
        const int64_t first = work->kept;
        work->repeats |= all->s.kept[i] < 0;
        work->kept += all->s.kept[i];
        all->s.kept[i] = first;
    }
    return VICINAL_OK;
}

/* Packs a block without a branch: each point is written, and then overwritten unless it stays. The
 * loop ends with the last point that stays, so it never writes into the next block's place. */
VC_INLINE void pack_block(const selection *all, int64_t index, int size, bool is_usual) {
    const vc_contour_batch batch = all->s.batch;
    const vicinal_contours to = *all->to;
    const uint8_t *stays = all->s.stays;
    vc_block block = vc_block_at(&batch, index);
    int64_t kept = all->s.kept[index];
    while (block.end > block.begin && !stays[block.end - 1]) {
        block.end--;
    }
    for (int64_t number = vc_max(block.first - 1, 0); number < block.last; number++) {
        const vc_contour c = vc_contour_at(&batch, number);
        const vc_piece piece = vc_piece_of(&block, c);
        if (number >= block.first) {
            all->offsets[number] = kept;
        }
        for (int32_t i = piece.begin; i < piece.end; i++) {
            const int64_t at = c.begin + i;
            if (is_usual) {
                memcpy((char *)to.x + 2 * size * kept, (const char *)batch.points + 2 * size * at,
                       2 * (size_t)size);
            } else if (to.x) {
                vc_copy_point(to.x, to.y, kept, batch.points, NULL, at, size);
            }
            if (is_usual || to.index) {
                to.index[kept] = batch.index ? batch.index[at] : i;
            }
            kept += stays[at];
        }
    }
}

static void pack_any_block(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const selection *all = argument;
    const bool is_real = all->s.batch.is_real;
    if (!all->to->x || all->to->y || !all->to->index) {
        pack_block(all, index, is_real ? 8 : 4, false);
    } else if (is_real) {
        pack_block(all, index, 8, true);
    } else {
        pack_block(all, index, 4, true);
    }
}

static vicinal_status emit(vc_work *work, const vicinal_contours *to) {
    vicinal_context *context = work->engine->context;
    selection *all = work->selection;
    all->to = to;
    all->offsets[to->count] = to->length;
    VC_TRY(vc_parallel(context, vc_threads_for(context, (double)work->batch.length),
                       vc_block_count(&work->batch), 0, pack_any_block, all));
    const vicinal_contours marked = vc_closed_as(&work->batch, to);
    return vc_finish_on_host(context, all->offsets, &marked);
}

const vc_stages vc_cpu_stages = {vc_open_on_host, select_points, emit, vc_measure_on_host};
