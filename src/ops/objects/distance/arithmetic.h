/* What a distance is, which fixes its bits on every path.
 *
 * On a plane or in a volume, targets are ranked by an integer: the sum over the axes of a weight
 * times the squared offset. The weights are the squared sides of a cell in a common unit, which is
 * exact for equal sides and for round numbers. The distance then comes from the winner's offsets.
 *
 * On a globe each row offers its target that is nearest in longitude, and those are ranked by the
 * lengths of their geodesics. */
#ifndef VC_OPS_OBJECTS_DISTANCE_ARITHMETIC_H
#define VC_OPS_OBJECTS_DISTANCE_ARITHMETIC_H
#include "ops/objects/job.h"
#include "window/vincenty.h"

/* A coordinate at or beyond ±VC_FAR stands for no target, and so does an offset from half of that
 * up. */
#define VC_FAR (2 * VC_MOST_OBJECT_SIDE)
#define VC_SHORT_CHORD 0.02 /* in semi-major axes; up to this a series gives the geodesic */

typedef struct vc_globe_parallel {
    vc_parallel_circle circle;
    vc_direction bends; /* the curvatures toward the east and the north */
} vc_globe_parallel;

typedef struct vc_distances {
    vc_field field;
    int axis;      /* that is searched first, and that slabs cut */
    int64_t lines; /* along it */

    /* For each line the nearest target before the field, and then for each the nearest after it; or
     * NULL. On a globe, a side that has none has the farthest target of the other. */
    const int32_t *beyond;
    const uint64_t *beyond_values; /* likewise, if `nearest` is wanted */

    int64_t weights[3];
    double squares[3], unit; /* a squared distance is unit · Σ square · offset² */
    double most;             /* of the squared distance */

    bool is_on_globe;
    vc_ellipsoid body;
    double step;    /* in degrees, from column to column */
    int32_t period; /* the columns of a whole turn, if there are so many; or 0 */
    const vc_globe_parallel *parallels; /* of the field's rows */
    const double *arounds; /* the squared chord of the unit circle, for each number of columns */

    vc_target targets[2]; /* the distances, and perhaps the nearest values */
    int target_count;
    uint64_t missing_bits;
} vc_distances;

VC_INLINE bool vc_is_offset(int32_t offset) {
    return offset > -VC_MOST_OBJECT_SIDE && offset < VC_MOST_OBJECT_SIDE;
}

VC_INLINE int64_t vc_line_of(const vc_distances *d, int32_t y, int32_t x) {
    return d->axis == VC_X ? y : d->axis == VC_Y ? x : (int64_t)y * d->field.sides[VC_X] + x;
}

VC_INLINE double vc_flat_square(const vc_distances *d, int32_t dz, int32_t dy, int32_t dx) {
    return ((double)dz * dz * d->squares[VC_Z] + (double)dy * dy * d->squares[VC_Y] +
            (double)dx * dx * d->squares[VC_X]) *
           d->unit;
}

VC_INLINE double vc_limited_root(const vc_distances *d, double square) {
    return sqrt(square <= d->most ? square : (double)INFINITY);
}

/* Of the angle between two columns, from 0 to 180. */
VC_INLINE double vc_degrees_apart(const vc_distances *d, int32_t columns) {
    const double degrees =
        d->step * (d->period && columns > d->period / 2 ? d->period - columns : columns);
    return fabs(degrees > 180 ? 360 - degrees : degrees);
}

VC_INLINE double vc_around(const vc_distances *d, int32_t from, int32_t to) {
    return d->arounds[from < to ? to - from : from - to];
}

/* The squared chord from one row to another along a meridian. */
VC_INLINE double vc_meridian_square(const vc_distances *d, vc_parallel_circle from, int32_t row) {
    const double outward = from.cos - d->parallels[row].circle.cos;
    const double upward = (1 - d->body.flattening) * (from.sin - d->parallels[row].circle.sin);
    return outward * outward + upward * upward;
}

/* A short geodesic is an arc whose curvature is that of the surface in its direction. */
VC_OUTLINE double vc_globe_distance(const vc_distances *d, int32_t y, int32_t x, int32_t row,
                                    int32_t col) {
    const vc_globe_parallel from = d->parallels[y];
    const vc_globe_parallel to = d->parallels[row];
    const double north = vc_meridian_square(d, from.circle, row);
    const double east = from.circle.cos * (to.circle.cos * vc_around(d, x, col));
    const double square = north + east;
    if (square > VC_SHORT_CHORD * VC_SHORT_CHORD) {
        return vc_vincenty(d->body, from.circle, to.circle,
                           vc_degrees_apart(d, x < col ? col - x : x - col))
            .length;
    }
    const double bent =
        (north * (from.bends.north + to.bends.north) + east * (from.bends.east + to.bends.east)) /
        2;
    const double turn = square > 0 ? bent * bent / square : 0; /* (chord · curvature)² */
    return d->body.semi_major_axis * sqrt(square) * (1 + turn * (1.0 / 24 + turn * (3.0 / 640)));
}

/* The best target so far. */
typedef struct vc_nearest {
    double distance; /* infinity if there is none */
    int32_t z, y, x;
} vc_nearest;

VC_INLINE bool vc_comes_first(int32_t z, int32_t y, int32_t x, const vc_nearest *other) {
    return x != other->x ? x < other->x : y != other->y ? y < other->y : z < other->z;
}

VC_INLINE void vc_offer_on_globe(const vc_distances *d, int32_t y, int32_t x, int32_t row,
                                 int32_t col, vc_nearest *best) {
    const double distance = vc_globe_distance(d, y, x, row, col);
    if (distance * distance <= d->most &&
        (distance < best->distance ||
         (distance == best->distance && vc_comes_first(0, row, col, best)))) {
        const vc_nearest better = {distance, 0, row, col};
        *best = better;
    }
}

/* Of two columns, either of which may be none, that which is nearer in longitude. */
VC_INLINE int32_t vc_nearer_column(const vc_distances *d, int32_t x, int32_t a, int32_t b) {
    if (!vc_is_offset(a - x) || !vc_is_offset(b - x)) {
        return vc_is_offset(a - x) ? a : b;
    }
    const double first = vc_around(d, x, a);
    const double second = vc_around(d, x, b);
    return first < second || (first == second && a < b) ? a : b;
}

VC_INLINE uint64_t vc_nearest_bits(const vc_distances *d, const vc_nearest *found) {
    const vc_field *f = &d->field;
    const int32_t along = d->axis == VC_Z ? found->z : d->axis == VC_Y ? found->y : found->x;
    const int64_t line = vc_line_of(d, found->y, found->x);
    if (!(found->distance < INFINITY)) {
        return d->missing_bits;
    }
    const uint64_t key = along >= 0 && along < f->sides[d->axis]
                             ? vc_field_key(f, found->z, found->y, found->x)
                             : d->beyond_values[line + (d->beyond[line] == along ? 0 : d->lines)];
    return vc_key_result(key, f->source.type, d->targets[1].type);
}

/* A missing cell has the distance NaN. */
VC_INLINE void vc_store_nearest(const vc_distances *d, int32_t z, int32_t y, int32_t x,
                                const vc_nearest *found) {
    char *to = vc_target_at(d->targets, z, y, x);
    if (d->targets->type == VICINAL_FLOAT32) {
        vc_write_bits(to, 4, vc_float_bits((float)found->distance));
    } else {
        vc_write_bits(to, 8, vc_double_bits(found->distance));
    }
    if (d->target_count > 1) {
        vc_write_bits(vc_target_at(d->targets + 1, z, y, x), vc_type_size(d->targets[1].type),
                      vc_nearest_bits(d, found));
    }
}

VC_INLINE bool vc_is_missing(const vc_field *f, int32_t z, int32_t y, int32_t x) {
    uint64_t bits = 0;
    return vc_may_miss(&f->source) && !vc_field_read(f, &f->source, z, y, x, &bits);
}

typedef vicinal_status vc_distance_method(const vc_object_job *job, const vc_distances *d);
VC_EXTERN vc_distance_method vc_distances_cuda;
#ifndef __CUDACC__
vc_distance_method vc_distances_reference, vc_distances_cpu;
#endif

#endif
