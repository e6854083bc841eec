/* The order of the steps that keep a batch's topology. */
#include "ops/contours/topology/topology.h"

/* Pruning needs no arcs, since it moves nothing. */
static bool is_needed(const vc_topology *t, const uint32_t *vertices, int64_t count, int64_t i) {
    if (t->stamp[t->site[vertices[i]]]) {
        return true;
    }
    return t->plan->method == VC_PRUNE &&
           vc_course(vc_point_at(&t->batch, vertices[(i ? i : count) - 1]),
                     vc_point_at(&t->batch, vertices[i]),
                     vc_point_at(&t->batch, vertices[i + 1 < count ? i + 1 : 0])) <= 0;
}

static void select_points(const vc_topology *t, int64_t number, void *user, vc_worker *worker) {
    (void)user;
    const vc_contour c = vc_contour_at(&t->batch, number);
    if (vc_is_left_alone(&t->batch, number)) {
        memset(t->stays + c.begin, 1, (size_t)c.count);
        return;
    }
    uint32_t *vertices = (uint32_t *)worker->scratch;
    const int64_t count = vc_list_vertices(t, c, vertices);
    for (int64_t i = 0; i < count; i++) {
        t->stays[vertices[i]] = is_needed(t, vertices, count, i);
    }
    /* An end stays even if it is a repeat, and takes the place of the vertex before it. */
    if (vc_has_ends(&t->batch, number)) {
        const int64_t end = c.begin + c.count - 1;
        if (count > 1 && vc_are_same(&t->batch, t->batch.is_real, vertices[count - 1], end)) {
            t->stays[vertices[count - 1]] = 0;
        }
        t->stays[end] = 1;
    }
}

vicinal_status vc_select_with_topology(vc_work *work, const int64_t *layer) {
    const vc_stage method = work->plan->method;
    if (work->batch.length >= INT32_MAX || work->batch.count >= INT32_MAX) {
        return VC_BAD_ARGUMENT(work->engine->context,
                               "--keep-topology takes fewer than 2^31 points and contours");
    }
    vc_topology t;
    VC_TRY(vc_begin_passes(work, &t));
    VC_TRY(vc_find_vertices(&t));
    VC_TRY(vc_find_sites(&t, layer));
    VC_TRY(vc_find_nodes(&t));
    if (method != VC_PRUNE) {
        VC_TRY(vc_cut_arcs(&t));
        VC_TRY(method == VC_EVOLVE ? vc_evolve_arcs(&t) : VICINAL_OK);
        VC_TRY(vc_draw_chords(&t));
        VC_TRY(t.is_reference ? vc_mend_plainly(&t) : vc_mend_chords(&t));
    }
    VC_TRY(vc_each_line(&t, &t.batch, sizeof(uint32_t), select_points, NULL));
    vc_end_passes(&t, work);
    return VICINAL_OK;
}
