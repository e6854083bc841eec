/* What the CPU and the reference share: checking a batch, measuring it, and a result's links. */
#include "base/cell.h"
#include "ops/contours/cpu/cpu.h"

static vicinal_status gather(vc_work *work, const vicinal_contours *input, int64_t length) {
    const int size = vc_type_size(input->type);
    vicinal_contours room;
    char *memory = NULL;
    VC_TRY(vc_gathering_room(work, input, length, &room));
    VC_TRY(vc_store_reserve(work->engine->context, VICINAL_HOST, VC_GATHERED_OFFSETS_STORE,
                            (size_t)(input->count + 1) * sizeof(int64_t), &memory));
    int64_t *offsets = (int64_t *)memory;
    offsets[0] = 0;
    for (int64_t number = 0; number < input->count; number++) {
        const int64_t begin = vc_read_offset(input, input->offsets, number);
        int64_t count = 0;
        vc_check_offsets(input, number, &count);
        for (int64_t i = 0; i < count; i++) {
            vc_copy_point(room.x, NULL, offsets[number] + i, input->x, input->y, begin + i, size);
        }
        if (input->index) {
            memcpy(room.index + offsets[number], input->index + begin,
                   (size_t)count * sizeof *room.index);
        }
        offsets[number + 1] = offsets[number] + count;
    }
    work->batch.offsets = offsets;
    return VICINAL_OK;
}

static int64_t check_points(const vc_contour_batch *batch, double limit) {
    const vc_point *points = batch->points;
    for (int64_t at = 0; at < batch->length; at++) {
        if (vc_point_fault(points[at], limit, 0) != VC_NO_FAULT) {
            return vc_point_fault(points[at], limit,
                                  vc_find_contour(batch->offsets, 0, batch->count - 1, at));
        }
    }
    return VC_NO_FAULT;
}

/* On the host, a batch's offsets run from 0 to its length. */
vicinal_status vc_open_on_host(vc_work *work, const vicinal_contours *input, bool prunes_first) {
    (void)prunes_first;
    int64_t length = 0;
    for (int64_t number = 0; number < input->count; number++) {
        int64_t count = 0;
        work->fault = vc_check_offsets(input, number, &count);
        if (work->fault != VC_NO_FAULT) {
            return VICINAL_OK;
        }
        length += count;
        work->longest = vc_max(work->longest, count);
    }
    work->batch.length = length;
    if (vc_needs_gathering(input) || work->batch.offsets[0] != 0) {
        VC_TRY(gather(work, input, length));
    }
    work->fault = work->batch.is_real ? check_points(&work->batch, work->plan->limit) : VC_NO_FAULT;
    return VICINAL_OK;
}

vc_measures vc_measure_contour(const vc_contour_batch *batch, vc_contour c) {
    vc_measures sums = c.count ? vc_measure_run(batch, c, 0) : (vc_measures){0};
    for (int32_t run = 1; run < vc_ceil_div(c.count, VC_MEASURED_RUN); run++) {
        sums = vc_join_measures(sums, vc_measure_run(batch, c, run));
    }
    return sums;
}

typedef struct measuring {
    const vc_contour_batch *batch;
    vc_measures *measures;
} measuring;

static void measure_block(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const measuring *m = argument;
    const vc_block block = vc_block_at(m->batch, index);
    for (int64_t number = block.first; number < block.last; number++) {
        m->measures[number] = vc_measure_contour(m->batch, vc_contour_at(m->batch, number));
    }
}

vicinal_status vc_measure_on_host(vc_work *work, vc_measures *measures) {
    vicinal_context *context = work->engine->context;
    const measuring m = {&work->batch, measures};
    return vc_parallel(context, vc_threads_for(context, 3.0 * (double)work->batch.length),
                       vc_block_count(&work->batch), 0, measure_block, &m);
}

typedef struct linking {
    vc_contour_batch batch;
    const vicinal_contours *to;
} linking;

static void link_block(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const linking *l = argument;
    const vicinal_contours to = *l->to;
    const vc_block block = vc_block_at(&l->batch, index);
    for (int64_t number = vc_max(block.first - 1, 0); number < block.last; number++) {
        const vc_contour c = vc_contour_at(&l->batch, number);
        const vc_piece piece = vc_piece_of(&block, c);
        for (int32_t i = piece.begin; i < piece.end; i++) {
            vc_write_links(&to, c, i);
        }
    }
}

vicinal_status vc_finish_on_host(vicinal_context *context, const int64_t *offsets,
                                 const vicinal_contours *to) {
    const linking l = {{.offsets = offsets, .count = to->count, .length = to->length}, to};
    for (int64_t number = 0; number < to->count; number++) {
        vc_write_offset(to, to->offsets, number, offsets[number]);
        vc_write_offset(to, to->counts, number, offsets[number + 1] - offsets[number]);
    }
    vc_write_offset(to, to->offsets, to->count, to->length);
    return to->left || to->right ? vc_parallel(context, vc_threads_for(context, (double)to->length),
                                               vc_block_count(&l.batch), 0, link_block, &l)
                                 : VICINAL_OK;
}
