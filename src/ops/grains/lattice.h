/* A grid of labels with its boundary, as every path holds it: dense, and in uint32. */
#ifndef VC_OPS_GRAINS_LATTICE_H
#define VC_OPS_GRAINS_LATTICE_H

#include "ops/objects/labels.h"
#include <vicinal/grains.h>

/* A volume has no side of 1. A plane has one layer, and may have one row or one column. */
typedef struct vc_lattice {
    uint32_t *labels;
    int32_t sides[3];
    int32_t rims[3]; /* 1 along an axis whose first and last cells are frozen */
    bool wraps[3];
    bool is_volume;
    bool has_inert;
    uint32_t inert[2]; /* with `has_inert`, the labels of the inert cells; they may be the same */
} vc_lattice;

/* An inert cell never changes, and its label is never offered. */
VC_INLINE bool vc_is_inert(const vc_lattice *l, uint32_t label) {
    return l->has_inert && (label == l->inert[0] || label == l->inert[1]);
}

/* The largest label that a new grain may take. */
VC_INLINE uint32_t vc_last_label(const vc_lattice *l) { return UINT32_MAX - l->has_inert; }

VC_INLINE int64_t vc_lattice_rows(const vc_lattice *l) {
    return (int64_t)l->sides[VC_Z] * l->sides[VC_Y];
}

VC_INLINE int64_t vc_lattice_cells(const vc_lattice *l) {
    return vc_lattice_rows(l) * l->sides[VC_X];
}

/* Rows are counted through all layers. */
VC_INLINE uint32_t vc_row_number(const vc_lattice *l, int32_t z, int32_t y) {
    return (uint32_t)z * (uint32_t)l->sides[VC_Y] + (uint32_t)y;
}

VC_INLINE uint32_t *vc_label_at(const vc_lattice *l, int32_t z, int32_t y, int32_t x) {
    return l->labels + ((int64_t)vc_row_number(l, z, y) * l->sides[VC_X] + x);
}

typedef struct vc_site {
    int32_t z, y, x;
} vc_site;

/* The cell with this place in raster order. */
VC_INLINE vc_site vc_site_of(const vc_lattice *l, int64_t cell) {
    const uint32_t row = (uint32_t)(cell / l->sides[VC_X]);
    const uint32_t rows = (uint32_t)l->sides[VC_Y];
    const vc_site site = {(int32_t)(row / rows), (int32_t)(row % rows),
                          (int32_t)(cell - (int64_t)row * l->sides[VC_X])};
    return site;
}

/* The coordinate that one on or near the lattice stands for, or VC_OUTSIDE. */
VC_INLINE int32_t vc_wrap(const vc_lattice *l, int axis, int32_t at) {
    const int32_t side = l->sides[axis];
    if ((uint32_t)at < (uint32_t)side) {
        return at;
    }
    while (l->wraps[axis] && (uint32_t)at >= (uint32_t)side) {
        at += at < 0 ? side : -side;
    }
    return l->wraps[axis] ? at : VC_OUTSIDE;
}

VC_INLINE bool vc_may_change_along(const vc_lattice *l, int axis, int32_t at) {
    return at >= l->rims[axis] && at < l->sides[axis] - l->rims[axis];
}

VC_INLINE bool vc_may_change(const vc_lattice *l, vc_site s) {
    return vc_may_change_along(l, VC_Z, s.z) && vc_may_change_along(l, VC_Y, s.y) &&
           vc_may_change_along(l, VC_X, s.x);
}

/* Directions are numbered in the order in which the growth rules prefer them: clockwise from the
 * northwest in a plane, and in raster order in a volume. A set of directions is a bit mask. */
VC_INLINE int vc_directions(bool is_volume) { return is_volume ? 26 : 8; }

/* A direction's step along an axis: −1, 0 or 1. The tables have two bits for each direction. */
VC_INLINE int vc_step_along(bool is_volume, int axis, int direction) {
    const uint64_t plane = axis == VC_Z ? 0x5555 : axis == VC_Y ? 0x6a40 : 0x06a4;
    const uint64_t volume = axis == VC_Z   ? 0xaaaa955540000ULL
                            : axis == VC_Y ? 0xa9502a502a540ULL
                                           : 0x9249248924924ULL;
    return (int)(((is_volume ? volume : plane) >> 2 * direction) & 3) - 1;
}

/* The directions to the cells that share a face, and in a volume to those that share an edge. */
VC_INLINE uint32_t vc_faces(bool is_volume) { return is_volume ? 0x20b410 : 0xaa; }
#define VC_EDGES 0x1554aaa

/* A cell's neighbor in a direction, which must exist. */
VC_INLINE vc_site vc_next_site(const vc_lattice *l, bool is_volume, vc_site s, int direction) {
    int32_t at[3] = {s.z, s.y, s.x};
    VC_UNROLL for (int axis = !is_volume; axis < 3; axis++) {
        const int32_t next = at[axis] + vc_step_along(is_volume, axis, direction);
        at[axis] = next < 0 ? l->sides[axis] - 1 : next == l->sides[axis] ? 0 : next;
    }
    const vc_site site = {is_volume ? at[VC_Z] : 0, at[VC_Y], at[VC_X]};
    return site;
}

#endif
