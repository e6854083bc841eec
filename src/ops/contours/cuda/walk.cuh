/* Walks along contours on the GPU, where computing each turn is cheaper than looking it up. */
#pragma once

#include "ops/contours/walk.h"

/* Sets the sheet's cells and their margins. */
vicinal_status vc_pack_sheet(struct vc_gpu *gpu, const vc_grid *grid, const vc_sheet *sheet);

VC_INLINE int64_t vc_pass_corner(const vc_sheet *s, vc_walker *w) {
    return vc_take_turn(s, w, vc_turn_at(s, w->at, w->heading, w->heading + 1));
}

VC_INLINE vc_stretch_ahead vc_walk_to_node(const vc_sheet *s, vc_walker w) {
    for (unsigned points = 0, kept = 0;;) {
        const int64_t crack = vc_pass_corner(s, &w);
        points += (unsigned)(s->emits >> w.turns) & 1;
        kept += (unsigned)(s->keeps >> w.turns) & 1;
        if (w.heading & 1 ? vc_bit_at(s->marks, crack) : (crack & 63) == 63) {
            return {vc_node_at(s, crack, w.heading & 1), (uint16_t)points, (uint16_t)kept};
        }
    }
}

__device__ __forceinline__ void vc_write_points(const vc_sheet *s, const vicinal_contours *to,
                                                vc_writer w) {
    while (w.at < w.end) {
        const vc_pixel shift = vc_point_from_corner(w.walker.heading, s->joins != NULL);
        vc_pass_corner(s, &w.walker);
        if (s->keeps >> w.walker.turns & 1) {
            vc_write_traced(to, w.at++, w.corner.x + shift.x, w.corner.y + shift.y, w.index);
        }
        const vc_pixel step = vc_step_of(w.walker.heading);
        w.index += (int32_t)(s->emits >> w.walker.turns) & 1;
        w.corner = {w.corner.x + step.x, w.corner.y + step.y};
    }
}
