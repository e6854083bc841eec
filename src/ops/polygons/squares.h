/* Isolines, whose sites are squares. Square (x, y) has the center of cell (x, y) as its upper left
 * corner. A line's own cells are those that are not above its level. It has a point where it
 * enters each square, unless it leaves at the same one, as it may where a cell equals the level. */
#ifndef VC_OPS_POLYGONS_SQUARES_H
#define VC_OPS_POLYGONS_SQUARES_H
#include "ops/polygons/outlines.h"

/* A valid cell's value. No line can be placed beside an infinite one, which gives NaN. */
VC_INLINE double vc_height_of(uint64_t bits, vicinal_type type) {
    const double value = vc_bits_value(bits, type);
    return vc_type_is_float(type) && !(fabs(value) < INFINITY) ? NAN : value;
}

/* NaN for a cell that is invalid or outside. */
VC_INLINE double vc_height_at(const vc_source *source, int64_t layer, int32_t y, int32_t x) {
    uint64_t bits = 0;
    return (y | x) >= 0 && y < source->y.whole && x < source->x.whole &&
                   vc_source_read(source, source->type, layer, y, x, &bits)
               ? vc_height_of(bits, source->type)
               : NAN;
}

/* Where the cells around a site lie from the first. */
VC_INLINE int32_t vc_corner_across(unsigned corner) { return (int32_t)((corner + 1) >> 1 & 1); }
VC_INLINE int32_t vc_corner_down(unsigned corner) { return (int32_t)(corner >> 1 & 1); }

/* Gives a bit for each heading with which a strand starts in a square whose cells are valid.
 * `edges` has one for each heading with which a line would come from a square that is not. */
VC_INLINE unsigned vc_square_starts(const double around[VC_HEADINGS], double level, uint32_t line,
                                    int32_t x, unsigned edges) {
    unsigned starts = 0;
    VC_UNROLL for (unsigned heading = 0; heading < VC_HEADINGS; heading++) {
        const vc_arrival at = {line, x, heading};
        const bool arrives = (around[heading] <= level) & (around[(heading + 3) & 3] > level);
        const unsigned turn =
            vc_turn_for(around[(heading + 1) & 3] <= level, around[(heading + 2) & 3] <= level);
        starts |= (unsigned)(arrives & (vc_starts_strand(at, turn, true) | (edges >> heading & 1)))
                  << heading;
    }
    return starts;
}

/* The first of the ascending levels that is not below a height. */
VC_INLINE uint32_t vc_first_level(const vc_outlines *o, double height) {
    uint32_t found = 0;
    for (uint32_t left = o->level_count + 1; left > 1; left -= left / 2) {
        found += o->levels[found + left / 2 - 1].height < height ? left / 2 : 0;
    }
    return found;
}

/* The line of a row of squares, in the plane of one of the ascending levels. */
VC_INLINE uint32_t vc_line_of(const vc_outlines *o, int64_t layer, uint32_t level, int32_t y) {
    return (uint32_t)((layer * o->level_count + o->levels[level].number) * o->rows + y);
}

/* An arrival, with the two cells that it has come between. */
typedef struct vc_square_walk {
    vc_arrival at;
    uint32_t layer, top; /* the plane's first line */
    double level, low, high;
} vc_square_walk;

/* `corner` counts clockwise from the cell behind and to the left, and may be in the square `back`
 * steps before. */
VC_INLINE double vc_height_around(const vc_outlines *o, const vc_square_walk *w, unsigned corner,
                                  int32_t back) {
    const unsigned heading = w->at.heading;
    return vc_height_at(&o->source, w->layer,
                        (int32_t)(w->at.line - w->top) + vc_corner_down(heading + corner) -
                            back * vc_step_down(heading),
                        w->at.x + vc_corner_across(heading + corner) -
                            back * vc_step_across(heading));
}

VC_INLINE vc_square_walk vc_begin_squares(const vc_outlines *o, vc_arrival at) {
    const uint32_t plane = at.line / (uint32_t)o->rows;
    vc_square_walk w = {at,
                        plane / o->level_count,
                        plane * (uint32_t)o->rows,
                        o->heights[plane % o->level_count],
                        0,
                        0};
    w.low = vc_height_around(o, &w, 0, 0);
    w.high = vc_height_around(o, &w, 3, 0);
    return w;
}

/* Whether the square before is not valid, so that an open line starts here. */
VC_INLINE bool vc_opens_line(const vc_outlines *o, const vc_square_walk *w) {
    return isnan(vc_height_around(o, w, 0, 1)) || isnan(vc_height_around(o, w, 3, 1));
}

/* The point of an arrival. It is measured from the upper or the left cell, as scikit-image does. */
VC_INLINE vc_point vc_crossing(const vc_square_walk *w) {
    const unsigned heading = w->at.heading;
    const bool is_low_first = heading == VC_TO_EAST || heading == VC_TO_NORTH;
    const double scale = w->high - w->low < INFINITY ? 1 : 0.5;
    const double first = (is_low_first ? w->low : w->high) * scale;
    const double second = (is_low_first ? w->high : w->low) * scale;
    const double share = (w->level * scale - first) / (second - first);
    const double x = w->at.x + (heading == VC_TO_WEST);
    const double y = (int32_t)(w->at.line - w->top) + (heading == VC_TO_NORTH);
    const vc_point point = {heading & 1 ? x + share : x, heading & 1 ? y : y + share};
    return point;
}

/* The two cells ahead of an arrival. */
typedef struct vc_square_ahead {
    double left, right;
    bool is_valid;
    unsigned turn;
} vc_square_ahead;

VC_INLINE vc_square_ahead vc_look_ahead(const vc_outlines *o, const vc_square_walk *w) {
    const double left = vc_height_around(o, w, 1, 0);
    const double right = vc_height_around(o, w, 2, 0);
    const vc_square_ahead ahead = {left, right, !isnan(left) && !isnan(right),
                                   vc_turn_for(left <= w->level, right <= w->level)};
    return ahead;
}

VC_INLINE void vc_pass_square(vc_square_walk *w, vc_square_ahead ahead) {
    const unsigned turn = ahead.turn;
    w->low = turn == VC_RIGHT_TURN ? ahead.right : turn == VC_NO_TURN ? ahead.left : w->low;
    w->high = turn == VC_LEFT_TURN ? ahead.left : turn == VC_NO_TURN ? ahead.right : w->high;
    w->at = vc_go_on(w->at, turn);
}

VC_INLINE void vc_write_crossing(const vicinal_contours *to, int64_t at, vc_point point) {
    *((double *)to->x + (to->y ? at : 2 * at)) = point.x;
    *(to->y ? (double *)to->y + at : (double *)to->x + 2 * at + 1) = point.y;
}

/* Counts a strand's points and finds the next strand, or else writes them from `first` on. */
VC_INLINE vc_strand vc_walk_squares(const vc_outlines *o, uint32_t strand, bool writes,
                                    int64_t first) {
    vc_square_walk w = vc_begin_squares(o, vc_arrival_of(o->keys[strand]));
    vc_strand found = {VC_NO_STRAND, 0};
    vc_point point = vc_crossing(&w);
    for (bool has_begun = false;; has_begun = true) {
        const vc_square_ahead ahead = vc_look_ahead(o, &w);
        if (ahead.is_valid && has_begun && vc_starts_strand(w.at, ahead.turn, true)) {
            found.next = writes ? strand : vc_find_strand(o, w.at);
            return found;
        }
        vc_pass_square(&w, ahead);
        const vc_point next = vc_crossing(&w);
        if (!ahead.is_valid || !vc_same_point(point, next)) {
            if (writes) {
                vc_write_crossing(&o->to, first + found.points, point);
            }
            found.points++;
        }
        if (!ahead.is_valid) {
            return found;
        }
        point = next;
    }
}

VC_INLINE void vc_describe_isoline(const vc_outlines *o, vc_contour c, vc_arrival start,
                                   bool is_closed) {
    const uint32_t plane = start.line / (uint32_t)o->rows;
    vc_describe_contour(&o->to, c, -1, plane / o->level_count, c.number, is_closed);
    if (o->to.value) {
        ((double *)o->to.value)[c.number] = o->heights[plane % o->level_count];
    }
}

#endif
