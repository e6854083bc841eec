/* A batch of contours as the stages of simplifying and evolving see it, on the host and on the
 * device: its points are (x, y) pairs, with no gaps between contours. Each stage selects some
 * points, and those make the next batch. */
#ifndef VC_OPS_CONTOURS_BATCH_H
#define VC_OPS_CONTOURS_BATCH_H

#include "ops/contours/arithmetic.h"
#include <vicinal/contours.h>

typedef struct vc_contour_batch {
    const void *points;
    const int64_t *offsets; /* the first need not be 0, nor the last `length` */
    const int32_t *index;   /* or NULL */
    int64_t count, length;
    bool is_real;

    /* These hold for all contours but those that `closed` marks, so read them through vc_is_open
     * and vc_has_ends. */
    bool is_open;
    bool has_ends;         /* the first and last point of each contour stay */
    bool keeps_ends;       /* those of the marked contours stay too */
    const uint8_t *closed; /* a byte for each contour; or NULL */

    /* A contour that had this many points or fewer, by the first batch's offsets, is left alone. */
    int64_t min_points;
    const int64_t *first_offsets;
} vc_contour_batch;

typedef enum vc_stage {
    VC_KEEP_ALL,
    VC_MERGE, /* drops repeated points, except one at the end of a contour */
    /* Drops that last repeat, and the points that lie exactly on the line between their neighbors.
     * Its result is invalid if there are other repeats. */
    VC_PRUNE,
    VC_SPIKES, /* drops the spikes of a batch that has been pruned */
    VC_SPLIT,  /* the Douglas–Peucker method */
    VC_EVOLVE
} vc_stage;

/* One of a batch's contours. */
typedef struct vc_contour {
    int64_t number, begin;
    int32_t count;
} vc_contour;

VC_INLINE vc_contour vc_contour_at(const vc_contour_batch *batch, int64_t number) {
    const int64_t begin = batch->offsets[number];
    const vc_contour contour = {number, begin, (int32_t)(batch->offsets[number + 1] - begin)};
    return contour;
}

VC_INLINE bool vc_is_open(const vc_contour_batch *batch, int64_t number) {
    return batch->is_open && !(batch->closed && batch->closed[number]);
}

VC_INLINE bool vc_has_ends(const vc_contour_batch *batch, int64_t number) {
    return batch->has_ends && !(batch->closed && !batch->keeps_ends && batch->closed[number]);
}

VC_INLINE bool vc_is_left_alone(const vc_contour_batch *batch, int64_t number) {
    return batch->min_points > 0 &&
           batch->first_offsets[number + 1] - batch->first_offsets[number] <= batch->min_points;
}

/* The last of the contours from `low` to `high` that begins at or before a point; else `low`. */
VC_INLINE int64_t vc_find_contour(const int64_t *offsets, int64_t low, int64_t high, int64_t at) {
    while (low < high) {
        const int64_t middle = (low + high + 1) / 2;
        const bool is_before = offsets[middle] <= at;
        low = is_before ? middle : low;
        high = is_before ? high : middle - 1;
    }
    return low;
}

VC_INLINE vc_point vc_point_at(const vc_contour_batch *batch, int64_t at) {
#ifdef __CUDA_ARCH__
    if (batch->is_real) {
        const double2 pair = __ldg((const double2 *)batch->points + at);
        return {pair.x, pair.y};
    }
    const int2 pair = __ldg((const int2 *)batch->points + at);
    return {(double)pair.x, (double)pair.y};
#else
    if (batch->is_real) {
        return ((const vc_point *)batch->points)[at];
    }
    const int32_t *pair = (const int32_t *)batch->points + 2 * at;
    const vc_point point = {(double)pair[0], (double)pair[1]};
    return point;
#endif
}

typedef struct vc_pixel {
    int32_t x, y;
} vc_pixel;

/* Whether vc_course is 1, computed in integers alone. The size of a step fits 32 unsigned bits, so
 * the products fit 64. */
VC_INLINE bool vc_goes_straight(vc_pixel a, vc_pixel b, vc_pixel c) {
    const bool is_alike = ((b.x > a.x) == (c.x > b.x)) & ((b.x < a.x) == (c.x < b.x)) &
                          ((b.y > a.y) == (c.y > b.y)) & ((b.y < a.y) == (c.y < b.y));
    const uint32_t flip_x = b.x < a.x ? UINT32_MAX : 0;
    const uint32_t flip_y = b.y < a.y ? UINT32_MAX : 0;
    const uint32_t in_x = ((uint32_t)b.x ^ flip_x) - ((uint32_t)a.x ^ flip_x);
    const uint32_t in_y = ((uint32_t)b.y ^ flip_y) - ((uint32_t)a.y ^ flip_y);
    const uint32_t out_x = ((uint32_t)c.x ^ flip_x) - ((uint32_t)b.x ^ flip_x);
    const uint32_t out_y = ((uint32_t)c.y ^ flip_y) - ((uint32_t)b.y ^ flip_y);
    return is_alike & ((in_x | in_y) != 0) & ((uint64_t)in_x * out_y == (uint64_t)in_y * out_x);
}

enum { VC_STAYS = 1, VC_REPEATS = 2 };

VC_INLINE int vc_merge_point(const vc_contour_batch *batch, vc_contour c, int32_t i) {
    return i == 0 || (i == c.count - 1 && vc_has_ends(batch, c.number)) ||
           vc_is_left_alone(batch, c.number) ||
           !vc_same_point(vc_point_at(batch, c.begin + i - 1), vc_point_at(batch, c.begin + i));
}

VC_INLINE bool vc_are_same(const vc_contour_batch *batch, bool is_real, int64_t a, int64_t b) {
    if (is_real) {
        return vc_same_point(vc_point_at(batch, a), vc_point_at(batch, b));
    }
    const vc_pixel *p = (const vc_pixel *)batch->points;
    return (p[a].x == p[b].x) & (p[a].y == p[b].y);
}

/* Tests one point for pruning. It returns VC_STAYS or 0, or VC_REPEATS if the batch must be merged
 * first. `is_real` is the batch's: pass a constant to get code for that type alone. */
VC_INLINE int vc_prune_point(const vc_contour_batch *batch, bool is_real, vc_contour c, int32_t i) {
    const vc_pixel *p = (const vc_pixel *)batch->points;
    const int32_t last = c.count - 1;
    const bool has_ends = vc_has_ends(batch, c.number);
    if (last == 0 || (has_ends && (i == 0 || i == last)) || vc_is_left_alone(batch, c.number)) {
        return VC_STAYS;
    }
    const int64_t own = c.begin + i;
    const int64_t next = i < last ? own + 1 : c.begin;
    int64_t before = i > 0 ? own - 1 : c.begin + last;
    if (vc_are_same(batch, is_real, before, own)) {
        if (i > 0) {
            return VC_REPEATS;
        }
        before--;
    }
    const bool is_between = is_real ? vc_course(vc_point_at(batch, before), vc_point_at(batch, own),
                                                vc_point_at(batch, next)) > 0
                                    : vc_goes_straight(p[before], p[own], p[next]);
    return !is_between & !((i + has_ends == last) & vc_are_same(batch, is_real, own, next));
}

/* Measures one run of VC_MEASURED_RUN points, in a contour that is not empty. */
VC_INLINE vc_measures vc_measure_run(const vc_contour_batch *batch, vc_contour c, int32_t run) {
    const int32_t first = run * VC_MEASURED_RUN;
    const vc_point origin = vc_point_at(batch, c.begin);
    vc_point a = vc_point_at(batch, c.begin + first);
    vc_measures sums = {0, 0, a, a};
    for (int32_t i = first; i < c.count && i - first < VC_MEASURED_RUN; i++) {
        const vc_point b = i + 1 < c.count               ? vc_point_at(batch, c.begin + i + 1)
                           : vc_is_open(batch, c.number) ? a
                                                         : origin;
        sums = vc_join_measures(sums, vc_measure_edge(origin, a, b));
        a = b;
    }
    return sums;
}

/* What can be wrong with a contour. A fault is the contour's number times VC_FAULTS, plus one of
 * these. Those of offsets are reported before any of coordinates. */
enum { VC_BACKWARD, VC_PAST_END, VC_TOO_LONG, VC_NOT_FINITE, VC_TOO_FAR, VC_FAULTS };
#define VC_NO_FAULT INT64_MAX

/* The fault of a point in contour `number`, if a coordinate is not finite or not below `limit` in
 * size. */
VC_INLINE int64_t vc_point_fault(vc_point p, double limit, int64_t number) {
    return fabs(p.x) < limit && fabs(p.y) < limit         ? VC_NO_FAULT
           : fabs(p.x) < INFINITY && fabs(p.y) < INFINITY ? number * VC_FAULTS + VC_TOO_FAR
                                                          : number * VC_FAULTS + VC_NOT_FINITE;
}

/* Below, batches are the caller's, in any layout. */

VC_INLINE int64_t vc_read_offset(const vicinal_contours *c, const void *array, int64_t at) {
    return c->offset_type == VICINAL_INT32 ? ((const int32_t *)array)[at]
                                           : ((const int64_t *)array)[at];
}

VC_INLINE void vc_write_offset(const vicinal_contours *c, void *array, int64_t at, int64_t value) {
    if (array && c->offset_type == VICINAL_INT32) {
        ((int32_t *)array)[at] = (int32_t)value;
    } else if (array) {
        ((int64_t *)array)[at] = value;
    }
}

/* Gives a contour's fault, and without one sets `count`. */
VC_INLINE int64_t vc_check_offsets(const vicinal_contours *c, int64_t number, int64_t *count) {
    const int64_t begin = vc_read_offset(c, c->offsets, number);
    const int64_t next = c->counts ? vc_read_offset(c, c->counts, number)
                                   : vc_read_offset(c, c->offsets, number + 1);
    const int64_t from = c->counts ? 0 : begin;
    const int fault = begin < 0 || next < from                               ? VC_BACKWARD
                      : begin > c->length || next - from > c->length - begin ? VC_PAST_END
                      : next - from > INT32_MAX                              ? VC_TOO_LONG
                                                                             : VC_FAULTS;
    *count = fault == VC_FAULTS ? next - from : 0;
    return fault == VC_FAULTS ? VC_NO_FAULT : number * VC_FAULTS + fault;
}

/* Copies a point, whose coordinates have `size` bytes, between arrays of which `y` may be NULL. */
VC_INLINE void vc_copy_point(void *to_x, void *to_y, int64_t to, const void *x, const void *y,
                             int64_t from, int size) {
    const char *const parts[2] = {(const char *)x + (y ? from : 2 * from) * size,
                                  y ? (const char *)y + from * size
                                    : (const char *)x + (2 * from + 1) * size};
    char *const places[2] = {(char *)to_x + (to_y ? to : 2 * to) * size,
                             to_y ? (char *)to_y + to * size : (char *)to_x + (2 * to + 1) * size};
    VC_UNROLL for (int i = 0; i < 2; i++) {
        if (size == 4) {
            *(int32_t *)places[i] = *(const int32_t *)parts[i];
        } else {
            *(double *)places[i] = *(const double *)parts[i];
        }
    }
}

/* A result whose `closed` is the batch's, for vc_write_links to read. */
VC_INLINE vicinal_contours vc_closed_as(const vc_contour_batch *batch, const vicinal_contours *to) {
    vicinal_contours marked = *to;
    marked.closed = (uint8_t *)batch->closed;
    return marked;
}

VC_INLINE bool vc_is_open_result(const vicinal_contours *to, int64_t number) {
    return to->is_open && !(to->closed && to->closed[number]);
}

/* Writes the links of point i of a result's contour to its two neighbors. */
VC_INLINE void vc_write_links(const vicinal_contours *to, vc_contour c, int32_t i) {
    if (to->left) {
        to->left[c.begin + i] = i > 0 || vc_is_open_result(to, c.number) ? i - 1 : c.count - 1;
    }
    if (to->right) {
        to->right[c.begin + i] = i + 1 < c.count ? i + 1 : vc_is_open_result(to, c.number) ? -1 : 0;
    }
}

#endif
