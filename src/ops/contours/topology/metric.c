/* The Douglas–Peucker method with a metric, for contours that are taken each alone. */
#include "ops/contours/topology/chain.h"

static void simplify_contour(const vc_topology *t, int64_t number, void *user, vc_worker *worker) {
    (void)user;
    const vc_contour c = vc_contour_at(&t->batch, number);
    uint8_t *stays = t->stays + c.begin;
    if (c.count == 1 || vc_is_left_alone(&t->batch, number)) {
        memset(stays, 1, (size_t)c.count);
        return;
    }
    const bool has_ends = vc_has_ends(&t->batch, number);
    int64_t start = 0;
    for (int64_t i = 1; !has_ends && i < c.count; i++) {
        const vc_point least = vc_point_at(&t->batch, c.begin + start);
        start = vc_is_before(vc_point_at(&t->batch, c.begin + i), least) ? i : start;
    }
    vc_chain chain = {.t = t,
                      .points = (vc_point *)worker->scratch,
                      .last = c.count - has_ends,
                      .worker = worker};
    chain.marks = (uint8_t *)(chain.points + chain.last + 1);
    for (int64_t i = 0; i <= chain.last; i++) {
        chain.points[i] = vc_point_at(&t->batch, c.begin + (start + i) % c.count);
        chain.marks[i] = i == 0 || i == chain.last;
    }
    if (!has_ends && vc_find_farthest(&chain, 0, chain.last).deviation > 0) {
        vc_split_chord(&chain, 0, chain.last);
    } else {
        vc_meet_tolerance(&chain, 0, chain.last);
    }
    for (int64_t i = 0; i < c.count; i++) {
        stays[(start + i) % c.count] = chain.marks[i] != 0;
    }
}

vicinal_status vc_select_with_metric(vc_work *work) {
    vc_topology t;
    VC_TRY(vc_begin_passes(work, &t));
    VC_TRY(vc_each_line(&t, &t.batch, sizeof(vc_point) + 1, simplify_contour, NULL));
    vc_end_passes(&t, work);
    return VICINAL_OK;
}
