/* Walks along contours on the CPU, where one look-up in a table gives all that follows from the
 * cells around a corner. */
#ifndef VC_OPS_CONTOURS_CPU_CPU_WALK_H
#define VC_OPS_CONTOURS_CPU_CPU_WALK_H

#include "ops/contours/walk.h"

/* One entry of that table. `step` and `to_point` each hold x + y·2^32, so that one addition moves
 * both. */
struct vc_move {
    int64_t stride;
    int64_t to_crack; /* from the corner to the position of the crack that follows */
    uint64_t upright; /* all ones if that is upright */
    uint64_t level;   /* if it is level, the bit of a word at which it is a node */
    int64_t step;     /* x and y to the next corner */
    int64_t to_point; /* and from this one to its point */
    uint32_t counts;  /* what it adds to the points, and above 16 bits to those that are kept */
    uint16_t emits, keeps;
    const struct vc_move *next; /* the moves of the next corner */
};

#define VC_CORNERS 32 /* by the cells around, and whether they are joined */
#define VC_MOVES (16 * VC_CORNERS)

/* The table's moves for a walker. Of its earlier turns only the last matters, and whether that was
 * a left turn after a right one. */
VC_INLINE const struct vc_move *vc_moves_for(const vc_sheet *s, vc_walker w) {
    const unsigned past = w.turns % 16 == (VC_RIGHT << 2 | VC_LEFT) ? 2 : w.turns % 4;
    return s->moves + (w.heading * 4 + past) * VC_CORNERS;
}

VC_INLINE void vc_plan_moves(vc_sheet *s, bool on_cells, struct vc_move *moves) {
    s->moves = moves;
    for (unsigned i = 0; i < VC_MOVES; i++) {
        const unsigned past = i / VC_CORNERS % 4;
        const unsigned before = i / VC_CORNERS / 4;
        vc_walker w = {0, before, past == 2 ? VC_RIGHT << 2 | VC_LEFT : past};
        const int64_t crack =
            vc_take_turn(s, &w, vc_turn_by(i % 16, i / 16 % 2, before, before + 1));
        const vc_pixel step = vc_step_of(w.heading);
        const vc_pixel point = vc_point_from_corner(before, on_cells);
        const uint16_t emits = s->emits >> w.turns & 1;
        const uint16_t keeps = s->keeps >> w.turns & 1;
        moves[i] = (struct vc_move){w.at,
                                    crack,
                                    w.heading & 1 ? UINT64_MAX : 0,
                                    w.heading & 1 ? 0 : 1ULL << 63,
                                    step.y * 0x100000000 + step.x,
                                    point.y * 0x100000000 + point.x,
                                    (uint32_t)keeps << 16 | emits,
                                    emits,
                                    keeps,
                                    vc_moves_for(s, w)};
    }
}

VC_INLINE const struct vc_move *vc_move_at(const vc_sheet *s, const struct vc_move *moves,
                                           int64_t at) {
    return moves + 16 * vc_is_joined(s, at) + vc_cells_around(s, at);
}

/* A walk that counts. */
typedef struct vc_counting {
    int64_t at;
    const struct vc_move *moves;
    /* from the lowest: 16 bits for the points, 16 for those kept, and 32 for the node */
    uint64_t counts;
} vc_counting;

VC_INLINE vc_counting vc_begin_counting(const vc_sheet *s, vc_walker from, uint32_t node) {
    return (vc_counting){from.at, vc_moves_for(s, from), (uint64_t)node << 32};
}

/* Passes a corner. True if the crack that follows is a node. */
VC_INLINE unsigned vc_count_step(const vc_sheet *s, vc_counting *w) {
    const struct vc_move *move = vc_move_at(s, w->moves, w->at);
    const int64_t crack = w->at + move->to_crack;
    *w = (vc_counting){w->at + move->stride, move->next, w->counts + move->counts};
    return ((s->marks[crack >> 6] & move->upright) | move->level) >> (crack & 63) & 1;
}

VC_INLINE vc_stretch_ahead vc_counted(const vc_sheet *s, const vc_counting *w) {
    const unsigned heading = (unsigned)(w->moves - s->moves) / (VC_MOVES / 4);
    return (vc_stretch_ahead){
        vc_node_at(s, vc_min(w->at, w->at - vc_stride(s, heading)), heading & 1),
        (uint16_t)w->counts, (uint16_t)(w->counts >> 16)};
}

VC_INLINE vc_stretch_ahead vc_walk_to_node(const vc_sheet *s, vc_walker from) {
    vc_counting w = vc_begin_counting(s, from, 0);
    while (!vc_count_step(s, &w)) {
    }
    return vc_counted(s, &w);
}

#endif
