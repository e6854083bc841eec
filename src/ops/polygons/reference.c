/* Polygons and isolines from their definitions. A scan in raster order follows each outline whole
 * from the first arrival that no earlier one has passed. The outlines are then sorted, and followed
 * again to write them. */
#include "engine/reallocate.h"
#include "ops/polygons/corners.h"
#include "ops/polygons/squares.h"

#include <stdlib.h>

typedef struct found_outline {
    uint64_t groups; /* a ring's feature and part */
    uint64_t key;
    int64_t points;
    bool is_closed;
} found_outline;

typedef struct follower {
    vicinal_context *context;
    const vc_outlines *o;
    uint8_t *passed; /* a bit for each heading at each site of one plane */
    uint32_t plane_lines;
    found_outline *found;
    int64_t count, room;
} follower;

static uint8_t *marks_of(const follower *f, vc_arrival at) {
    return f->passed + (int64_t)(at.line % f->plane_lines) * (f->o->cols + 1) + at.x;
}

/* `corner` counts clockwise from the cell behind and to the left. */
static uint32_t label_around(const vc_regions *parts, vc_arrival at, unsigned corner) {
    const int64_t line = (int64_t)at.line - 1 + vc_corner_down(at.heading + corner);
    return parts->labels[line * parts->pitch + at.x - 1 + vc_corner_across(at.heading + corner)];
}

/* Gives a ring's points, and writes them from `first` on unless that is negative. */
static int64_t follow_ring(const follower *f, vc_arrival start, int64_t first) {
    const vc_regions *parts = &f->o->parts;
    const uint32_t own = label_around(parts, start, 0);
    int64_t points = 0;
    vc_arrival at = start;
    do {
        const unsigned turn =
            vc_turn_for(label_around(parts, at, 1) == own, label_around(parts, at, 2) == own);
        const int32_t point[2] = {at.x, (int32_t)(at.line % f->plane_lines)};
        if (turn != VC_NO_TURN || label_around(parts, at, 2) != label_around(parts, at, 3)) {
            if (first >= 0) {
                vc_copy_point(f->o->to.x, f->o->to.y, first + points, point, NULL, 0, 4);
            }
            points++;
        }
        *marks_of(f, at) |= 1 << at.heading;
        at = vc_go_on(at, turn);
    } while (vc_key_of_arrival(at) != vc_key_of_arrival(start));
    return points;
}

/* The same for a line. */
static int64_t follow_line(const follower *f, vc_arrival start, int64_t first) {
    vc_square_walk w = vc_begin_squares(f->o, start);
    int64_t points = 0;
    vc_square_ahead ahead;
    do {
        const vc_point point = vc_crossing(&w);
        ahead = vc_look_ahead(f->o, &w);
        if (ahead.is_valid) {
            *marks_of(f, w.at) |= 1 << w.at.heading;
            vc_pass_square(&w, ahead);
        }
        if (!ahead.is_valid || !vc_same_point(point, vc_crossing(&w))) {
            if (first >= 0) {
                vc_write_crossing(&f->o->to, first + points, point);
            }
            points++;
        }
    } while (ahead.is_valid && vc_key_of_arrival(w.at) != vc_key_of_arrival(start));
    return points;
}

static vicinal_status add(follower *f, found_outline outline) {
    if (f->count == f->room) {
        f->room = 2 * f->room + 256;
        void *grown = vc_reallocate(f->context, f->found, (size_t)f->count * sizeof outline,
                                    (size_t)f->room * sizeof outline);
        if (!grown) {
            return VICINAL_ERROR_MEMORY;
        }
        f->found = grown;
    }
    f->found[f->count] = outline;
    f->count += outline.points > 1;
    return VICINAL_OK;
}

static vicinal_status try_arrival(follower *f, vc_arrival at, bool closes) {
    const vc_outlines *o = f->o;
    found_outline outline = {0, vc_key_of_arrival(at), 0, closes};
    if (*marks_of(f, at) >> at.heading & 1) {
        return VICINAL_OK;
    }
    if (o->heights) {
        const vc_square_walk w = vc_begin_squares(o, at);
        if (w.low <= w.level && w.high > w.level && vc_look_ahead(o, &w).is_valid &&
            (closes || vc_opens_line(o, &w))) {
            outline.points = follow_line(f, at, -1);
        }
    } else if (label_around(&o->parts, at, 0) &&
               label_around(&o->parts, at, 0) != label_around(&o->parts, at, 3)) {
        outline.points = follow_ring(f, at, -1);
        outline.groups = (uint64_t)vc_region_within(o->objects.labels ? &o->objects : &o->parts, at)
                             << 32 |
                         vc_region_within(&o->parts, at);
    }
    return add(f, outline);
}

/* Open lines go first, so that all that is left is closed. */
static vicinal_status scan_plane(follower *f, uint32_t top) {
    const vc_outlines *o = f->o;
    memset(f->passed, 0, f->plane_lines * ((size_t)o->cols + 1));
    for (int closes = !o->heights; closes < 2; closes++) {
        for (uint32_t line = top; line < top + f->plane_lines; line++) {
            for (int64_t i = 0; i < VC_HEADINGS * ((int64_t)o->cols + 1); i++) {
                VC_TRY(try_arrival(
                    f, (vc_arrival){line, (int32_t)(i / VC_HEADINGS), i % VC_HEADINGS}, closes));
            }
            VC_TRY(vc_poll(f->context, closes ? (double)line / o->lines : (double)top / o->lines));
        }
    }
    return VICINAL_OK;
}

static int compare_outlines(const void *first, const void *second) {
    const found_outline *a = first;
    const found_outline *b = second;
    return a->groups != b->groups ? (a->groups > b->groups) - (a->groups < b->groups)
                                  : (a->key > b->key) - (a->key < b->key);
}

static vicinal_status write_outlines(const follower *f) {
    const vc_outlines *o = f->o;
    vc_contour c = {0, 0, 0};
    for (int64_t outer = 0; c.number < f->count; c.number++, c.begin += c.count) {
        const found_outline *outline = &f->found[c.number];
        const vc_arrival start = vc_arrival_of(outline->key);
        c.count = (int32_t)outline->points;
        if (o->heights) {
            vc_describe_isoline(o, c, start, outline->is_closed);
        } else {
            outer = outline->groups == f->found[outer].groups ? outer : c.number;
            vc_describe_ring(o, c, start, outer, (uint32_t)(outline->groups >> 32));
        }
        (o->heights ? follow_line : follow_ring)(f, start, o->to.x ? c.begin : -1);
        for (int32_t i = 0; i < c.count; i++) {
            vc_describe_point(&o->to, c, outline->is_closed, i);
        }
        VC_TRY(vc_poll(f->context, 1));
    }
    vc_write_offset(&o->to, o->to.offsets, c.number, c.begin);
    return VICINAL_OK;
}

static vicinal_status find_and_write(follower *f, vc_outlines *o, vc_result *result) {
    int64_t length = 0;
    for (uint32_t top = 0; top < o->lines; top += f->plane_lines) {
        VC_TRY(scan_plane(f, top));
    }
    for (int64_t i = 0; i < f->count; i++) {
        length += f->found[i].points;
    }
    VC_TRY(length <= VC_MOST_OUTLINE_POINTS ? VICINAL_OK : vc_refuse_outlines(f->context));
    if (f->count) {
        qsort(f->found, (size_t)f->count, sizeof *f->found, compare_outlines);
    }
    const vicinal_contours shape = vc_outline_shape(o, f->count, length);
    VC_TRY(vc_claim(result, &shape, &o->to));
    return write_outlines(f);
}

vicinal_status vc_outlines_reference(const vc_engine *engine, vc_outlines *o, vc_result *result) {
    follower f = {engine->context, o, .plane_lines = (uint32_t)o->rows + !o->heights};
    f.passed = vc_allocate(f.context, f.plane_lines * ((size_t)o->cols + 1));
    const vicinal_status status = f.passed ? find_and_write(&f, o, result) : VICINAL_ERROR_MEMORY;
    vc_release(f.context, f.passed);
    vc_release(f.context, f.found);
    return status;
}
