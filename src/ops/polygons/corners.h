/* Polygons, whose sites are the corners of labeled cells. Corner (x, y) is the upper left one of
 * cell (x, y). Two cells of one part that meet only at a corner are joined there, so that no ring
 * touches itself: a hole touches the outer ring instead, which is valid. */
#ifndef VC_OPS_POLYGONS_CORNERS_H
#define VC_OPS_POLYGONS_CORNERS_H
#include "ops/polygons/outlines.h"

/* A corner's code has two bits for each heading, with the turn of the ring that arrives so, and
 * then a bit for each heading with which a strand starts. Every ring has a point wherever any of
 * them turns. */
#define VC_TURN_BITS 8

/* `newest` is the greatest label in the stretch above. A ring starts where the part within it does,
 * if there is one, and that part's label is greater than all before. */
VC_INLINE uint32_t vc_corner_code(const uint32_t *label, int64_t pitch, uint32_t line, int32_t x,
                                  uint32_t newest) {
    const bool may_be_first = *label - 1 >= newest;
    const uint32_t around[VC_HEADINGS] = {label[-pitch - 1], label[-pitch], label[0], label[-1]};
    uint32_t code = 0;
    VC_UNROLL for (unsigned heading = 0; heading < VC_HEADINGS; heading++) {
        const vc_arrival at = {line, x, heading};
        const uint32_t own = around[heading];
        const unsigned turn =
            vc_turn_for(around[(heading + 1) & 3] == own, around[(heading + 2) & 3] == own);
        const uint32_t bits =
            turn << 2 * heading | (uint32_t)vc_starts_strand(at, turn, may_be_first)
                                      << (VC_TURN_BITS + heading);
        code |= ((own != around[(heading + 3) & 3]) & (own != 0)) ? bits : 0;
    }
    return code;
}

/* An arrival, with its corner's code at hand. */
typedef struct vc_corner_walk {
    vc_arrival at;
    const uint16_t *corner;
    unsigned code;
} vc_corner_walk;

VC_INLINE vc_corner_walk vc_begin_corners(const vc_outlines *o, uint32_t strand) {
    const vc_arrival at = vc_arrival_of(o->keys[strand]);
    const uint16_t *corner = o->corners + at.line * o->parts.pitch + at.x;
    const vc_corner_walk walk = {at, corner, *corner};
    return walk;
}

VC_INLINE void vc_pass_corner(vc_corner_walk *w, int64_t pitch) {
    w->at = vc_go_on(w->at, w->code >> 2 * w->at.heading);
    const int64_t step = 1 + ((pitch - 1) & -(int64_t)(w->at.heading & 1));
    const int64_t back = -(int64_t)(w->at.heading >> 1);
    w->corner += (step ^ back) - back;
    w->code = *w->corner;
}

VC_INLINE vc_strand vc_measure_corners(const vc_outlines *o, uint32_t strand) {
    vc_corner_walk w = vc_begin_corners(o, strand);
    vc_strand found = {strand, 0};
    do {
        found.points += (uint8_t)w.code != 0;
        vc_pass_corner(&w, o->parts.pitch);
    } while (!(w.code >> w.at.heading & 1 << VC_TURN_BITS));
    found.next = vc_strand_at(o, strand, w.at);
    return found;
}

/* Each corner is written, and then overwritten unless it is a point. */
VC_INLINE void vc_write_corners(const vc_outlines *o, uint32_t strand, int64_t first, int64_t end) {
    vc_corner_walk w = vc_begin_corners(o, strand);
    const uint32_t top = w.at.line / o->parts.layer_lines * o->parts.layer_lines;
    const int64_t pitch = o->parts.pitch;
    const bool are_paired = !o->to.y && (uintptr_t)o->to.x % 8 == 0;
    for (int64_t at = first; at < end; vc_pass_corner(&w, pitch)) {
        const int32_t point[2] = {w.at.x, (int32_t)(w.at.line - top)};
        uint64_t pair = 0;
        memcpy(&pair, point, sizeof pair);
        if (are_paired) {
            vc_write_bits((char *)o->to.x + 8 * at, 8, pair);
        } else {
            vc_copy_point(o->to.x, o->to.y, at, point, NULL, 0, 4);
        }
        at += (uint8_t)w.code != 0;
    }
}

/* An outer ring starts by heading west, at the first cell of its part. A hole starts by heading
 * north, with a cell of its part on its left. */
VC_INLINE bool vc_starts_outer_ring(vc_arrival start) { return start.heading == VC_TO_WEST; }

VC_INLINE int32_t vc_own_column(vc_arrival start) { return start.x - !vc_starts_outer_ring(start); }

VC_INLINE uint32_t vc_region_within(const vc_regions *regions, vc_arrival start) {
    return vc_region_at(regions, start.line, vc_own_column(start));
}

/* `outer` is the number of the ring around a hole. All cells of a region give the same bits as its
 * value, though they may be 0 and −0, or any bytes that are true. */
VC_INLINE void vc_describe_ring(const vc_outlines *o, vc_contour c, vc_arrival start, int64_t outer,
                                uint32_t feature) {
    const uint32_t layer = start.line / o->parts.layer_lines;
    const vicinal_type type = o->source.type;
    vc_describe_contour(&o->to, c, vc_starts_outer_ring(start) ? -1 : outer, layer, feature, true);
    if (o->to.value) {
        uint64_t bits = 0;
        vc_source_read(&o->source, type, layer, start.line - layer * o->parts.layer_lines,
                       vc_own_column(start), &bits);
        vc_write_bits((char *)o->to.value + c.number * vc_type_size(type), vc_type_size(type),
                      type == VICINAL_BOOL                                  ? bits != 0
                      : vc_type_is_float(type) && bits == vc_sign_bit(type) ? 0
                                                                            : bits);
    }
}

#endif
