/* Tracing in parallel, as the CPU and the GPU both do it.
 *
 * A crack is the edge between a foreground cell and a background cell. A contour runs along cracks,
 * with foreground on its left, and at each corner the four cells around it say which way it turns.
 * A contour of cells has a point at each corner. A contour of pixels has none at the corners where
 * it turns left, since it then stays on the same pixel.
 *
 * Some cracks are nodes: the upright (vertical) ones in every 32nd row, the level (horizontal) ones
 * that lead from one word of bits to the next, and those that could be a contour's first in raster
 * order. So every contour has a node, and the stretch from one node to the next lies within a tile
 * of 32 by 64. Nodes are numbered in raster order. All stretches are walked at once, first to count
 * their points. List ranking on the cycles of nodes then tells each node its contour, which starts
 * at its least node, and its place in that. A second walk writes the points.
 *
 * The nearest crack to the left of a contour's first belongs to its parent, or to a sibling if the
 * two contours run the same way round. */
#ifndef VC_OPS_CONTOURS_WALK_H
#define VC_OPS_CONTOURS_WALK_H

#include "ops/contours/batch.h"
#include "ops/contours/trace.h"

#define VC_NODE_ROWS 32
#define VC_NO_NODE UINT32_MAX

/* The image as bit planes. A cell, its upper left corner, and the cracks from there down and to the
 * right all have one position: row·64·pitch + column. Background surrounds each layer. */
typedef struct vc_sheet {
    uint64_t *cells;
    uint64_t *marks;  /* the upright cracks that are nodes */
    uint32_t *firsts; /* for each word: the number of its first node */
    /* For outlines of cells: the saddles at which the two diagonal cells are walked as joined. */
    uint64_t *joins;
    int64_t pitch, words;
    int64_t layer_rows; /* a layer's rows, and one of background below */
    /* A bit for each value of vc_walker.turns: whether the corner gives a point, and whether that
     * point is kept. */
    uint64_t emits, keeps;
    const struct vc_move *moves; /* on the CPU */
} vc_sheet;

enum { VC_EAST, VC_SOUTH, VC_WEST, VC_NORTH };
enum { VC_ON = 0, VC_RIGHT = 1, VC_LEFT = 3 }; /* added to a heading */

/* `cells` needs this many words of background before it, and as many after. */
VC_INLINE int64_t vc_sheet_margin(const vc_sheet *s) { return vc_round_up(s->pitch + 1, 8); }

VC_INLINE vc_sheet vc_plan_sheet(const vc_box *box, const vc_tracing *plan) {
    vc_sheet s = {NULL, NULL, NULL, NULL, box->cols / 64 + 1, 0, box->rows + 1, 0, 0, NULL};
    s.words = box->layers * s.layer_rows * s.pitch;
    for (int turns = 0; turns < 64; turns++) {
        const bool emits = plan->on_cells || turns % 4 != VC_LEFT;
        const bool repeats_step = plan->on_cells
                                      ? turns % 4 == VC_ON
                                      : turns % 16 == (VC_ON << 2 | VC_ON) ||
                                            turns == (VC_RIGHT << 4 | VC_LEFT << 2 | VC_RIGHT);
        s.emits |= (uint64_t)emits << turns;
        s.keeps |= (uint64_t)(emits && !(plan->is_simple && repeats_step)) << turns;
    }
    return s;
}

VC_INLINE uint64_t vc_upright_cracks(const uint64_t *word) {
    return word[0] ^ (word[0] << 1 | word[-1] >> 63);
}

/* Whether a level crack leaves a word to the right. If so, that is the word's last node. */
VC_INLINE uint32_t vc_leaves_word(const vc_sheet *s, int64_t word) {
    return (uint32_t)((s->cells[word] ^ s->cells[word - s->pitch]) >> 63);
}

/* A word's upright cracks that are nodes. With `marks_all` those are all of them, and otherwise the
 * ones that could be a contour's first: such a crack hangs from the left end of a run of level
 * cracks, with another hanging from its right end. */
VC_INLINE uint64_t vc_marks_of(const uint64_t *word, int64_t pitch, bool marks_all) {
    const uint64_t below = vc_upright_cracks(word);
    uint64_t passes = ~(below | vc_upright_cracks(word - pitch)) >> 1;
    uint64_t ends_down = below >> 1 | 1ULL << 63;
    VC_UNROLL for (int distance = 1; distance < 64; distance *= 2) {
        ends_down |= passes & ends_down >> distance;
        passes &= passes >> distance;
    }
    return below & (marks_all ? UINT64_MAX : (word[0] ^ word[-pitch]) & ends_down);
}

/* A word's saddles: the corners at which foreground meets only diagonally. */
VC_INLINE uint64_t vc_saddles_of(const vc_sheet *s, int64_t word) {
    const uint64_t *cells = s->cells + word;
    return vc_upright_cracks(cells) & vc_upright_cracks(cells - s->pitch) &
           (cells[0] ^ cells[-s->pitch]);
}

VC_INLINE unsigned vc_bit_at(const uint64_t *plane, int64_t at) {
    return (unsigned)(plane[at >> 6] >> (at & 63)) & 1;
}

/* A crack is twice its position, plus 1 if it is level. */
typedef int64_t vc_crack;

/* Lists a word's nodes, which are numbered from `first`. */
VC_INLINE void vc_list_nodes(const vc_sheet *s, int64_t word, uint32_t first, vc_crack *cracks) {
    s->firsts[word] = first;
    for (uint64_t marks = s->marks[word]; marks; marks &= marks - 1) {
        cracks[first++] = 2 * (64 * word + vc_lowest_bit(marks));
    }
    if (vc_leaves_word(s, word)) {
        cracks[first] = 2 * (64 * word + 63) + 1;
    }
}

/* Whether the contour that has this as its first crack is a hole. */
VC_INLINE bool vc_starts_hole(const vc_sheet *s, vc_crack crack) {
    return !vc_bit_at(s->cells, crack >> 1);
}

/* Writes what a result says of the contour that starts with a crack. */
VC_INLINE void vc_describe_start(const vc_sheet *s, const vicinal_contours *to,
                                 const vc_regions *objects, int64_t number, vc_crack start) {
    const int64_t row = (start >> 7) / s->pitch;
    vc_describe_traced(to, objects, number, row / s->layer_rows, row % s->layer_rows,
                       (start >> 1) - 64 * row * s->pitch);
}

typedef struct vc_walker {
    int64_t at; /* the corner that it is coming to */
    unsigned heading;
    unsigned turns; /* the last three, the latest lowest */
} vc_walker;

VC_INLINE int64_t vc_stride(const vc_sheet *s, unsigned heading) {
    const int64_t forward = heading & 1 ? 64 * s->pitch : 1;
    return heading & 2 ? -forward : forward;
}

/* The cells around a corner: northwest, northeast, southwest and southeast, from the lowest bit. */
VC_INLINE unsigned vc_cells_around(const vc_sheet *s, int64_t at) {
#ifdef __CUDA_ARCH__
    const uint32_t *below = (const uint32_t *)s->cells + ((at - 1) >> 5);
    const uint32_t *above = below - 2 * s->pitch;
    const unsigned shift = (unsigned)at - 1;
    return (__funnelshift_r(__ldg(above), __ldg(above + 1), shift) & 3) |
           (__funnelshift_r(__ldg(below), __ldg(below + 1), shift) & 3) << 2;
#else
    const char *below = (const char *)s->cells + ((at - 1) >> 3);
    const unsigned shift = (unsigned)(at - 1) & 7;
    return (*(const vc_cell32 *)(below - 8 * s->pitch) >> shift & 3) |
           (*(const vc_cell32 *)below >> shift & 3) << 2;
#endif
}

VC_INLINE unsigned vc_is_joined(const vc_sheet *s, int64_t at) {
    return s->joins ? vc_bit_at(s->joins, at) : 1;
}

/* The turn at a corner, given which of its cells lie next on the left and on the right, each as a
 * number of quarters clockwise from the northeast. */
VC_INLINE unsigned vc_turn_by(unsigned cells, unsigned is_joined, unsigned left, unsigned right) {
    const unsigned bit_numbers = 0x02310231;
    const unsigned on_left = cells >> (bit_numbers >> 4 * left & 3) & 1;
    const unsigned on_right = cells >> (bit_numbers >> 4 * right & 3) & 1;
    return (on_left + (on_right & (on_left | is_joined)) * (2 - on_left) - 1) & 3;
}

VC_INLINE unsigned vc_turn_at(const vc_sheet *s, int64_t at, unsigned left, unsigned right) {
    return vc_turn_by(vc_cells_around(s, at), vc_is_joined(s, at), left, right);
}

VC_INLINE vc_walker vc_walk_from(const vc_sheet *s, vc_crack crack) {
    const unsigned is_level = (unsigned)crack & 1;
    const unsigned heading =
        vc_bit_at(s->cells, crack >> 1) ? VC_SOUTH + is_level : (VC_NORTH + is_level) & 3;
    const vc_walker w = {(crack >> 1) + (heading & 2 ? 0 : vc_stride(s, heading)), heading, 0};
    return w;
}

/* Starts a walk as vc_walk_from does, and also works out the two turns before the crack. */
VC_INLINE vc_walker vc_resume_at(const vc_sheet *s, vc_crack crack) {
    vc_walker w = vc_walk_from(s, crack);
    int64_t at = w.at;
    unsigned heading = w.heading;
    VC_UNROLL for (int back = 0; back < 2; back++) {
        at -= vc_stride(s, heading);
        const unsigned turn = vc_turn_at(s, at, heading + 3, heading + 2);
        w.turns |= turn << 2 * back;
        heading = (heading - turn) & 3;
    }
    return w;
}

/* Passes a corner, and gives the position of the crack that follows. */
VC_INLINE int64_t vc_take_turn(const vc_sheet *s, vc_walker *w, unsigned turn) {
    const int64_t from = w->at;
    w->turns = (w->turns << 2 | turn) & 63;
    w->heading = (w->heading + turn) & 3;
    w->at += vc_stride(s, w->heading);
    return vc_min(from, w->at);
}

typedef struct vc_stretch_ahead {
    uint32_t next; /* node */
    uint16_t points, kept;
} vc_stretch_ahead;

/* Walks from any crack to the next node. The CPU and the GPU each define their own. */
VC_INLINE vc_stretch_ahead vc_walk_to_node(const vc_sheet *s, vc_walker w);

VC_INLINE uint32_t vc_node_at(const vc_sheet *s, int64_t at, bool is_upright) {
    const uint64_t before = is_upright ? (1ULL << (at & 63)) - 1 : UINT64_MAX;
    return s->firsts[at >> 6] + (uint32_t)vc_count_bits(s->marks[at >> 6] & before);
}

/* A node on the contour of the upright crack at a position. */
VC_INLINE uint32_t vc_node_after(const vc_sheet *s, int64_t at) {
    return vc_walk_to_node(s, vc_walk_from(s, 2 * at)).next;
}

/* A node on the contour that lies next to the left of an upright crack, or VC_NO_NODE. */
VC_INLINE uint32_t vc_node_to_left(const vc_sheet *s, vc_crack crack) {
    int64_t word = crack >> 7;
    const int64_t first = word - word % s->pitch;
    uint64_t cracks = vc_upright_cracks(s->cells + word) & ((1ULL << (crack >> 1 & 63)) - 1);
    while (!cracks && word > first) {
        cracks = vc_upright_cracks(s->cells + --word);
    }
    return cracks ? vc_node_after(s, 64 * word + vc_bit_length(cracks) - 1) : VC_NO_NODE;
}

/* Where a node lies in its contour. */
typedef struct vc_node_place {
    uint32_t start;        /* the contour's first node */
    uint32_t points, kept; /* before it; for the first node, in the whole contour */
} vc_node_place;

/* Decides a word's saddles, after a first ranking in which the cells were walked apart at every
 * saddle. The two ways through a saddle then lie on the same contour exactly when its two cells
 * belong to one component. Joining those cells instead leaves no ring touching itself. */
VC_INLINE uint64_t vc_joins_of(const vc_sheet *s, int64_t word, const vc_node_place *places) {
    uint64_t joins = 0;
    for (uint64_t saddles = vc_saddles_of(s, word); saddles; saddles &= saddles - 1) {
        const int64_t at = 64 * word + vc_lowest_bit(saddles);
        const bool is_one = places[vc_node_after(s, at)].start ==
                            places[vc_node_after(s, at - 64 * s->pitch)].start;
        joins |= is_one ? saddles & -saddles : 0;
    }
    return joins;
}

/* A lone pixel has only left turns, and yet one point. */
VC_INLINE uint32_t vc_contour_length(vc_node_place start) { return start.kept + (start.kept == 0); }

VC_INLINE vc_pixel vc_step_of(unsigned heading) {
    const vc_pixel step = {(0x1012 >> 4 * heading & 3) - 1, (0x0121 >> 4 * heading & 3) - 1};
    return step;
}

/* The shift from a corner to its point. For an outline of pixels, that is the pixel which the walk
 * has been going along. */
VC_INLINE vc_pixel vc_point_from_corner(unsigned heading, bool on_cells) {
    const vc_pixel shift = {on_cells ? 0 : -(0x9 >> heading & 1),
                            on_cells ? 0 : -(0x3 >> heading & 1)};
    return shift;
}

/* A walk that writes the points from `at` up to `end` of the result. */
typedef struct vc_writer {
    vc_walker walker;
    vc_pixel corner;
    int32_t index;
    int64_t at, end;
} vc_writer;

/* Starts the writing of a node's stretch, in a contour that begins at `begin` in the result. A lone
 * pixel is written here. So is the start point of an outer contour of cells, because the walk
 * passes it last, and all the other points move up by one. */
VC_INLINE vc_writer vc_begin_writing(const vc_sheet *s, const vicinal_contours *to,
                                     const vc_crack *cracks, uint32_t node,
                                     vc_stretch_ahead stretch, vc_node_place place, int64_t begin) {
    const bool is_start = place.start == node;
    const int32_t leads =
        s->joins ? !vc_starts_hole(s, cracks[place.start]) : is_start && place.kept == 0;
    const int64_t row = (cracks[node] >> 7) / s->pitch;
    const int32_t x = (int32_t)((cracks[node] >> 1) - 64 * row * s->pitch);
    const int32_t y = (int32_t)(row < s->layer_rows ? row : row % s->layer_rows);
    if (is_start && leads) {
        vc_write_traced(to, begin, x, y, 0);
    }
    const vc_walker walker = vc_resume_at(s, cracks[node]);
    const int64_t at = begin + (is_start ? 0 : place.kept) + leads;
    const vc_writer w = {walker,
                         {x + (walker.heading == VC_EAST), y + (walker.heading == VC_SOUTH)},
                         (is_start ? 0 : (int32_t)place.points) + leads,
                         at,
                         at + stretch.kept - (leads && stretch.next == place.start)};
    return w;
}

#endif
