/* The search along a meridian, among the targets that its rows offer. It walks outward from a
 * cell's row, and ranks targets by their chords, passing over groups of rows that cannot hold a
 * better one. A geodesic is needed only for the winner, unless a second chord is so near that the
 * flattening could reverse the two. */
#ifndef VC_OPS_OBJECTS_DISTANCE_MERIDIAN_H
#define VC_OPS_OBJECTS_DISTANCE_MERIDIAN_H
#include "ops/objects/distance/bands.h"

#define VC_ROW_GROUP 16 /* rows in a group, and groups in a group of groups */

/* Each array's entries lie `stride` apart. */
typedef struct vc_meridian {
    int32_t *cols; /* of each row's target */
    /* Each row's cosine times the target's squared chord around the axis, or infinity. Then come
     * the least of those in each group, and in each group of groups. */
    double *terms;
    int64_t stride;
} vc_meridian;

/* Where a level begins among the terms; level 3 is their end. */
VC_INLINE int64_t vc_term_level(int64_t rows, int level) {
    const int64_t groups = vc_ceil_div(rows, VC_ROW_GROUP);
    return (level > 0 ? rows : 0) + (level > 1 ? groups : 0) +
           (level > 2 ? vc_ceil_div(groups, VC_ROW_GROUP) : 0);
}

VC_INLINE void vc_offer_row(const vc_distances *d, const vc_bands *b, const vc_meridian *m,
                            int32_t row, int32_t x) {
    int32_t found[2];
    vc_targets_around(b, d->lines, row, x, found);
    found[0] = found[0] > -VC_FAR ? found[0] : b->befores[b->count * d->lines + row];
    found[1] = found[1] < VC_FAR ? found[1] : b->afters[row];
    const int32_t col = m->cols[row * m->stride] = vc_nearer_column(d, x, found[0], found[1]);
    m->terms[row * m->stride] = vc_is_offset(col - x)
                                    ? d->parallels[row].circle.cos * vc_around(d, x, col)
                                    : (double)INFINITY;
}

VC_INLINE void vc_sum_up_group(const vc_meridian *m, int64_t rows, int level, int64_t group) {
    const int64_t first = vc_term_level(rows, level - 1) + group * VC_ROW_GROUP;
    const int64_t own = vc_term_level(rows, level);
    double least = INFINITY;
    for (int64_t i = first; i < vc_min(first + VC_ROW_GROUP, own); i++) {
        least = m->terms[i * m->stride] < least ? m->terms[i * m->stride] : least;
    }
    m->terms[(own + group) * m->stride] = least;
}

/* No target whose squared chord is above this has a shorter geodesic than one with that chord. */
VC_INLINE double vc_rival_square(const vc_distances *d, double square) {
    return square * (1 + 1e-9 + 4 * d->body.flattening * square);
}

typedef struct vc_meridian_search {
    int32_t y, x, row; /* the cell, and the row of the least chord, or −1 */
    double least, second, limit;
    vc_nearest *exact; /* unless NULL, is offered each target within the limit */
} vc_meridian_search;

/* At a pole the cosine is 0, and its product with infinity is NaN, which is within no limit. */
VC_INLINE void vc_walk_meridian(const vc_distances *d, const vc_meridian *m,
                                vc_meridian_search *s) {
    const vc_parallel_circle from = d->parallels[s->y].circle;
    const int32_t rows = d->field.sides[VC_Y];
    for (int32_t way = -1; way <= 1; way += 2) {
        for (int32_t row = s->y + (way > 0), step = 0; row >= 0 && row < rows; row += way * step) {
            const double along = vc_meridian_square(d, from, row);
            const uint32_t edge = (uint32_t)row + (way < 0);
            if (along > s->limit) {
                break;
            }
            int level = edge % VC_ROW_GROUP ? 0 : edge % (VC_ROW_GROUP * VC_ROW_GROUP) ? 1 : 2;
            double square = 0;
            for (; level >= 0; level--) {
                step = 1 << 4 * level;
                square =
                    along +
                    from.cos *
                        m->terms[(vc_term_level(rows, level) + (row >> 4 * level)) * m->stride];
                if (!(square <= s->limit)) {
                    break;
                }
            }
            if (level < 0 && s->exact) {
                vc_offer_on_globe(d, s->y, s->x, row, m->cols[row * m->stride], s->exact);
            } else if (level < 0 && square < s->least) {
                s->second = s->least;
                s->least = square;
                s->row = row;
                s->limit = fmin(s->limit, vc_rival_square(d, square));
            } else if (level < 0) {
                s->second = square < s->second ? square : s->second;
            }
        }
    }
}

/* Writes the results of a column from row y up to `end`. Each starts from the winner before it. */
VC_INLINE void vc_search_meridian(const vc_distances *d, const vc_meridian *m, int32_t x, int32_t y,
                                  int32_t end) {
    const double axis = d->body.semi_major_axis;
    const double most = fmin(d->most / (axis * axis) * (1 + 1e-6), 5.0);
    for (int32_t hint = -1; y < end; y++) {
        const vc_parallel_circle from = d->parallels[y].circle;
        vc_meridian_search s = {y, x, -1, INFINITY, INFINITY, most, NULL};
        vc_nearest found = {NAN, 0, 0, 0};
        if (hint >= 0) {
            s.limit = fmin(most, vc_rival_square(d, vc_meridian_square(d, from, hint) +
                                                        from.cos * m->terms[hint * m->stride]));
        }
        for (bool is_open = !vc_is_missing(&d->field, 0, y, x); is_open; s.exact = &found) {
            found.distance = INFINITY;
            vc_walk_meridian(d, m, &s);
            is_open = !s.exact && s.second <= s.limit;
        }
        if (s.row >= 0 && !(s.second <= s.limit)) {
            vc_offer_on_globe(d, y, x, s.row, m->cols[s.row * m->stride], &found);
        }
        hint = s.row >= 0 ? s.row : hint;
        vc_store_nearest(d, 0, y, x, &found);
    }
}

#endif
