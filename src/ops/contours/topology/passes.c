/* Running passes over contours and arcs in threads. */
#include "ops/contours/cpu/cpu.h"
#include "ops/contours/topology/topology.h"

#define PASS_SHARE 0.125 /* of the progress that is left */
#define POINT_COST 20.0
#define SPARE_POINTS 64

vicinal_status vc_run_pass(vc_topology *t, double nanoseconds, int64_t tasks, int64_t point_bytes,
                           vc_task *task, const void *argument) {
    /* More threads than this would wait for the longest contour, and each has room for it. */
    const int64_t useful = point_bytes ? 1 + 2 * t->batch.length / (t->longest + 1) : INT32_MAX;
    const int threads = t->is_reference ? 1 : vc_threads_for(t->context, nanoseconds);
    const double share = t->part.share * PASS_SHARE;
    t->context->part = (vc_part){t->part.start, share};
    t->part = (vc_part){t->part.start + share, t->part.share - share};
    const vicinal_status status =
        tasks ? vc_parallel(t->context, (int)vc_min(threads, useful), tasks,
                            (size_t)(point_bytes * (t->longest + SPARE_POINTS)), task, argument)
              : VICINAL_OK;
    t->context->part = (vc_part){t->part.start, 0};
    return status;
}

typedef struct line_pass {
    const vc_topology *t;
    const vc_contour_batch *lines;
    vc_line_task *task;
    void *user;
} line_pass;

static void run_block(const void *argument, int64_t index, vc_worker *worker) {
    const line_pass pass = *(const line_pass *)argument;
    const vc_block block = vc_block_at(pass.lines, index);
    for (int64_t number = block.first; number < block.last; number++) {
        if (vc_contour_at(pass.lines, number).count > 0) {
            pass.task(pass.t, number, pass.user, worker);
        }
    }
}

vicinal_status vc_each_line(vc_topology *t, const vc_contour_batch *lines, int64_t point_bytes,
                            vc_line_task *task, void *user) {
    const line_pass pass = {t, lines, task, user};
    return vc_run_pass(t, POINT_COST * (double)lines->length, vc_block_count(lines), point_bytes,
                       run_block, &pass);
}

vicinal_status vc_begin_passes(const vc_work *work, vc_topology *t) {
    char *stays = NULL;
    *t = (vc_topology){.context = work->engine->context,
                       .plan = work->plan,
                       .is_reference = work->engine->is_reference,
                       .part = work->engine->context->part,
                       .batch = work->batch,
                       .longest = work->longest};
    VC_TRY(vc_store_reserve(t->context, VICINAL_HOST, VC_SELECTION_STORE, (size_t)t->batch.length,
                            &stays));
    t->stays = (uint8_t *)stays;
    return VICINAL_OK;
}

void vc_end_passes(const vc_topology *t, vc_work *work) {
    int64_t kept = 0;
    for (int64_t at = 0; at < t->batch.length; at++) {
        kept += t->stays[at];
    }
    work->kept = kept;
    work->selection = t->stays;
    work->has_plain_selection = true;
}
