/* The steps that the CPU and the GPU take for one strand or one outline. `are_lines` tells isolines
 * from polygons. */
#ifndef VC_OPS_POLYGONS_STRANDS_H
#define VC_OPS_POLYGONS_STRANDS_H
#include "ops/polygons/corners.h"
#include "ops/polygons/squares.h"

VC_INLINE vc_arrival vc_start_of(const vc_outlines *o, uint32_t strand) {
    return vc_arrival_of(o->keys[strand]);
}

VC_INLINE void vc_group_by_object(const vc_outlines *o, int64_t number) {
    o->listed[number].group = vc_region_within(&o->objects, vc_start_of(o, o->listed[number].head));
}

/* With features of several parts, the rings' groups are no longer the parts. */
VC_INLINE uint32_t vc_part_of(const vc_outlines *o, vc_listed_outline ring) {
    return o->objects.labels ? vc_region_within(&o->parts, vc_start_of(o, ring.head)) : ring.group;
}

/* Gives an outline its number and its place among the points, once they are in order. The rings of
 * a part then follow one another, and the first is the outer one. */
VC_INLINE void vc_number_outline(const vc_outlines *o, uint32_t number, uint32_t begin) {
    const vc_listed_outline outline = o->listed[number];
    const uint32_t part = vc_part_of(o, outline);
    if (!o->heights && (number == 0 || part != vc_part_of(o, o->listed[number - 1]))) {
        o->outer_rings[part] = number;
    }
    o->listed[number].begin = begin;
    o->places[outline.head].before = number;
}

/* The number may be the count of outlines, for the last offset. */
VC_INLINE void vc_describe_outline(const vc_outlines *o, bool are_lines, int64_t number) {
    if (number == o->to.count) {
        vc_write_offset(&o->to, o->to.offsets, number, o->to.length);
        return;
    }
    const vc_listed_outline outline = o->listed[number];
    const vc_contour c = vc_listed_contour(outline, number);
    const vc_arrival start = vc_start_of(o, outline.head);
    if (are_lines) {
        vc_describe_isoline(o, c, start, outline.points & VC_IS_CLOSED);
    } else {
        vc_describe_ring(o, c, start, o->outer_rings[vc_part_of(o, outline)], outline.group);
    }
}

VC_INLINE bool vc_wants_point_facts(const vicinal_contours *to) {
    return to->index || to->left || to->right;
}

/* It writes the coordinates only if it `walks`. */
VC_INLINE void vc_write_strand(const vc_outlines *o, bool are_lines, bool walks, uint32_t strand) {
    const vc_strand_place place = o->places[strand];
    const uint32_t number = o->places[place.head].before;
    if (number == VC_NO_STRAND) {
        return;
    }
    const vc_listed_outline outline = o->listed[number];
    const int32_t before = place.head == strand ? 0 : (int32_t)place.before;
    const int32_t points = (int32_t)o->strands[strand].points;
    const int64_t first = (int64_t)outline.begin + before;
    if (walks && are_lines) {
        vc_walk_squares(o, strand, true, first);
    } else if (walks) {
        vc_write_corners(o, strand, first, first + points);
    }
    for (int32_t i = 0; vc_wants_point_facts(&o->to) && i < points; i++) {
        vc_describe_point(&o->to, vc_listed_contour(outline, number), outline.points & VC_IS_CLOSED,
                          before + i);
    }
}

#endif
