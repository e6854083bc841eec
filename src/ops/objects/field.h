/* The field: the box of one plane or volume that is worked on, and which of its cells are members,
 * that is, parts of objects or targets of distances. Coordinates count from the box's corner. */
#ifndef VC_OPS_OBJECTS_FIELD_H
#define VC_OPS_OBJECTS_FIELD_H
#include "ops/objects/labels.h"
#include "sums/arithmetic.h"
#include "sums/key.h"

#define VC_FEW_RANGES 6 /* that are tested one by one; more are searched */

typedef struct vc_members {
    const vc_class_range *ranges;
    int32_t range_count;
    bool are_listed;    /* they are the valid cells in the ranges, and else all other valid ones */
    bool takes_missing; /* and the missing cells too */
    bool by_value;      /* two of them join only if their values are equal */
} vc_members;

typedef struct vc_field {
    vc_source source;
    vc_axis z; /* of the source's layers */
    vc_members members;
    int32_t firsts[3], sides[3];
    bool wraps[3]; /* the box's opposite sides are joined */
    int32_t rank;  /* along how many axes at once two cells that join may differ */
} vc_field;

VC_INLINE const vc_axis *vc_field_axis(const vc_field *f, int axis) {
    return axis == VC_Z ? &f->z : axis == VC_Y ? &f->source.y : &f->source.x;
}

/* The index in the source of a coordinate, which may lie in a halo; or VC_OUTSIDE. */
VC_INLINE int64_t vc_field_index(const vc_field *f, int axis, int32_t at) {
    return vc_locate(vc_field_axis(f, axis), (int64_t)f->firsts[axis] + at);
}

/* Rows are counted through all layers. */
VC_INLINE int64_t vc_field_rows(const vc_field *f) {
    return (int64_t)f->sides[VC_Z] * f->sides[VC_Y];
}

VC_INLINE int64_t vc_field_cells(const vc_field *f) { return vc_field_rows(f) * f->sides[VC_X]; }

/* A coordinate on or next to the box as one on it; or VC_OUTSIDE. */
VC_INLINE int32_t vc_field_step(const vc_field *f, int axis, int32_t at) {
    const int32_t side = f->sides[axis];
    return at >= 0 && at < side ? at : !f->wraps[axis] ? VC_OUTSIDE : at < 0 ? side - 1 : 0;
}

/* Reads a cell of the source, or of another input that lies like it. False if it is missing. */
VC_INLINE bool vc_field_read(const vc_field *f, const vc_source *source, int32_t z, int32_t y,
                             int32_t x, uint64_t *bits) {
    const int64_t layer = vc_field_index(f, VC_Z, z);
    *bits = 0;
    return layer != VC_OUTSIDE &&
           vc_source_read(source, source->type, layer, vc_field_index(f, VC_Y, y),
                          vc_field_index(f, VC_X, x), bits);
}

VC_INLINE bool vc_may_miss(const vc_source *source) {
    return source->mask.data || source->nodata_mask || vc_type_is_float(source->type);
}

/* Equal values have equal keys. */
VC_INLINE uint64_t vc_field_key(const vc_field *f, int32_t z, int32_t y, int32_t x) {
    uint64_t bits = 0;
    vc_field_read(f, &f->source, z, y, x, &bits);
    return vc_key_of(bits, f->source.type);
}

VC_INLINE bool vc_is_member(const vc_field *f, int32_t z, int32_t y, int32_t x) {
    const vc_members *m = &f->members;
    uint64_t bits = 0;
    return vc_field_read(f, &f->source, z, y, x, &bits)
               ? vc_in_ranges(m->ranges, m->range_count, bits) == m->are_listed
               : m->takes_missing;
}

/* The same for 64 cells, from a bit for each that is valid and for each that is in the ranges. */
VC_INLINE uint64_t vc_member_bits(const vc_members *m, uint64_t valid, uint64_t listed) {
    return (valid & (m->are_listed ? listed : ~listed)) | (m->takes_missing ? ~valid : 0);
}

/* VC_WITH_TYPE for code that only compares cells for equality, and so need not know their sign. */
#define VC_WITH_UNSIGNED_TYPE(type, call)                                                          \
    switch (vc_type_is_signed(type) ? (vicinal_type)((type)-1) : (type)) {                         \
        VC_TYPE_CASE(VICINAL_BOOL, call)                                                           \
        VC_TYPE_CASE(VICINAL_UINT8, call)                                                          \
        VC_TYPE_CASE(VICINAL_UINT16, call)                                                         \
        VC_TYPE_CASE(VICINAL_UINT32, call)                                                         \
        VC_TYPE_CASE(VICINAL_UINT64, call)                                                         \
        VC_TYPE_CASE(VICINAL_FLOAT32, call)                                                        \
        VC_TYPE_CASE(VICINAL_FLOAT64, call)                                                        \
    default:                                                                                       \
        break;                                                                                     \
    }

#endif
