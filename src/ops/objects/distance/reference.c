/* The definition of a distance: each cell looks at all targets in ever larger boxes around it. */
#include "ops/objects/distance/arithmetic.h"

#include <stdlib.h>

#define TASK_CELLS 64

typedef struct flat_search {
    int32_t at[3];
    int64_t rank;
    vc_nearest best;
} flat_search;

static void offer(const vc_distances *d, flat_search *s, int32_t z, int32_t y, int32_t x) {
    const int32_t offsets[3] = {z - s->at[VC_Z], y - s->at[VC_Y], x - s->at[VC_X]};
    int64_t rank = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (!vc_is_offset(offsets[axis])) {
            return;
        }
        rank += d->weights[axis] * offsets[axis] * offsets[axis];
    }
    if (rank < s->rank || (rank == s->rank && vc_comes_first(z, y, x, &s->best))) {
        s->rank = rank;
        s->best = (vc_nearest){
            vc_limited_root(d, vc_flat_square(d, offsets[0], offsets[1], offsets[2])), z, y, x};
    }
}

static void search_row(const vc_distances *d, flat_search *s, int32_t z, int32_t y, int32_t x,
                       int32_t end) {
    for (; x < end; x++) {
        if (vc_is_member(&d->field, z, y, x)) {
            offer(d, s, z, y, x);
        }
        for (int side = 0; d->beyond && side < 2; side++) {
            const int32_t along = d->beyond[side * d->lines + vc_line_of(d, y, x)];
            offer(d, s, d->axis == VC_Z ? along : z, d->axis == VC_Y ? along : y, x);
        }
    }
}

static vc_nearest search_flat(const vc_distances *d, int32_t z, int32_t y, int32_t x,
                              vc_worker *worker) {
    flat_search s = {{z, y, x}, INT64_MAX, {.distance = INFINITY}};
    for (double limit = (double)d->weights[VC_X];; limit *= 4) {
        int32_t firsts[3];
        int32_t ends[3];
        bool is_all = true;
        for (int axis = 0; axis < 3; axis++) {
            const int64_t reach = (int64_t)sqrt(limit / (double)d->weights[axis]) + 1;
            firsts[axis] = (int32_t)vc_max(s.at[axis] - reach, 0);
            ends[axis] = (int32_t)vc_min(s.at[axis] + reach + 1, d->field.sides[axis]);
            is_all &= ends[axis] - firsts[axis] == d->field.sides[axis];
        }
        for (int32_t layer = firsts[VC_Z]; layer < ends[VC_Z]; layer++) {
            for (int32_t row = firsts[VC_Y]; row < ends[VC_Y] && !vc_worker_cancelled(worker);
                 row++) {
                search_row(d, &s, layer, row, firsts[VC_X], ends[VC_X]);
            }
        }
        if (is_all || (double)s.rank <= limit) {
            return s.best;
        }
    }
}

/* A row whose chord along the meridian is too long has no shorter geodesic. */
static vc_nearest search_globe(const vc_distances *d, int32_t y, int32_t x, vc_worker *worker) {
    const vc_field *f = &d->field;
    vc_nearest best = {.distance = INFINITY};
    for (int64_t dy = 0; llabs(dy) < f->sides[VC_Y] && !vc_worker_cancelled(worker);
         dy = vc_next_row_outward(dy)) {
        const int32_t row = y + (int32_t)dy;
        if (row < 0 || row >= f->sides[VC_Y] ||
            d->body.semi_major_axis * sqrt(vc_meridian_square(d, d->parallels[y].circle, row)) >
                1.001 * best.distance) {
            continue;
        }
        int32_t col =
            d->beyond ? vc_nearer_column(d, x, d->beyond[row], d->beyond[d->lines + row]) : VC_FAR;
        for (int32_t other = 0; other < f->sides[VC_X]; other++) {
            col = vc_is_member(f, 0, row, other) ? vc_nearer_column(d, x, col, other) : col;
        }
        if (vc_is_offset(col - x)) {
            vc_offer_on_globe(d, y, x, row, col, &best);
        }
    }
    return best;
}

static void compute_cells(const void *argument, int64_t index, vc_worker *worker) {
    const vc_distances *d = argument;
    const vc_box box = vc_box_piece(&d->targets->box, 1, 1, TASK_CELLS, index);
    const int32_t z = (int32_t)box.layer;
    const int32_t y = (int32_t)box.row;
    for (int32_t x = (int32_t)box.col; x < box.col + box.cols; x++) {
        const vc_nearest found = vc_is_missing(&d->field, z, y, x) ? (vc_nearest){.distance = NAN}
                                 : d->is_on_globe                  ? search_globe(d, y, x, worker)
                                                  : search_flat(d, z, y, x, worker);
        vc_store_nearest(d, z, y, x, &found);
    }
}

vicinal_status vc_distances_reference(const vc_object_job *job, const vc_distances *d) {
    const vc_box *box = &d->targets->box;
    const int threads = vc_threads_for(job->context, 1e3 * (double)vc_box_pieces(box, 1, 1, 1));
    return vc_parallel(job->context, threads, vc_box_pieces(box, 1, 1, TASK_CELLS), 0,
                       compute_cells, d);
}
