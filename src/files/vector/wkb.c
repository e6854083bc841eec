#include "files/vector/wkb.h"

typedef struct wkb_cursor {
    const unsigned char *at;
    io_shapes *shapes;
    const char *path;
    io_error *error;
    bool has_z, has_m;
} wkb_cursor;

static uint32_t take_count(wkb_cursor *c) {
    uint32_t count = 0;
    memcpy(&count, c->at, sizeof count);
    c->at += sizeof count;
    return count;
}

static double take_real(wkb_cursor *c) {
    double real = 0;
    memcpy(&real, c->at, sizeof real);
    c->at += sizeof real;
    return real;
}

/* An empty point is one of NaNs. */
static bool take_contour(wkb_cursor *c, io_contour contour, uint32_t count) {
    io_shapes *s = c->shapes;
    double heights[2] = {NAN, NAN};
    bool ok = io_add_contour(s, contour, c->error);
    for (uint32_t i = 0; ok && i < count; i++) {
        const double x = take_real(c);
        const double y = take_real(c);
        heights[0] = c->has_z ? take_real(c) : NAN;
        heights[1] = c->has_m ? take_real(c) : NAN;
        if (isfinite(x) && isfinite(y)) {
            ok = io_add_point(s, x, y, c->error) &&
                 io_add_heights(s, heights[0], heights[1], c->error);
        } else if (contour.type != IO_POINT) {
            ok = IO_FAIL(c->error, "%s: feature %lld has a coordinate that is not a finite number",
                         c->path, (long long)s->feature_count);
        }
    }
    const int64_t length = s->length;
    if (ok && contour.type == IO_POLYGON) {
        io_drop_closing_point(s);
    }
    if (!ok || !s->heights) {
        return ok;
    }
    const int64_t known = s->closing_room;
    if (!io_grow(&s->closings, &s->closing_room, s->count, sizeof *s->closings, c->error)) {
        return false;
    }
    for (int64_t i = known; i < s->closing_room; i++) {
        s->closings[i][0] = s->closings[i][1] = NAN;
    }
    const bool is_unclosed = s->length == length && io_point_count(s, s->count - 1);
    memcpy(s->closings[s->count - 1], is_unclosed ? s->heights[s->offsets[s->count - 1]] : heights,
           sizeof heights);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): GDAL limits the depth
static bool take_geometry(wkb_cursor *c, uint8_t multi, bool is_whole) {
    io_shapes *s = c->shapes;
    c->at++;
    const uint32_t code = take_count(c);
    const uint8_t type = (uint8_t)(code % IO_WKB_Z);
    c->has_z = code / IO_WKB_Z & 1;
    c->has_m = code >= IO_WKB_M;
    if (type > IO_COLLECTION) {
        return IO_MISUSE(
            c->error,
            "%s: feature %lld has curves or surfaces: make lines and polygons of them, "
            "as ogr2ogr -nlt CONVERT_TO_LINEAR does",
            c->path, (long long)s->feature_count);
    }
    if (is_whole) {
        io_feature *feature = &s->features[s->feature_count - 1];
        feature->type = type;
        s->has_z |= feature->has_z = c->has_z;
        s->has_m |= feature->has_m = c->has_m;
    }
    const uint32_t count = type == IO_POINT ? 1 : take_count(c);
    if (type <= IO_LINE || (type == IO_POLYGON && count == 0)) {
        return take_contour(c, (io_contour){.type = type, .multi = multi}, count);
    }
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++) {
        const io_contour ring = {.type = IO_POLYGON, .multi = multi, .is_hole = i > 0};
        const uint8_t member = type == IO_COLLECTION ? IO_STANDS_ALONE
                               : i == 0              ? IO_BEGINS_MULTI
                                                     : IO_CONTINUES_MULTI;
        ok = type == IO_POLYGON ? take_contour(c, ring, take_count(c))
                                : take_geometry(c, member, false);
    }
    return ok;
}

bool io_read_wkb(const unsigned char *bytes, io_shapes *shapes, const char *path, io_error *error) {
    wkb_cursor c = {bytes, shapes, path, .error = error};
    return take_geometry(&c, IO_STANDS_ALONE, true);
}

typedef struct wkb_pen {
    io_pen *pen;
    const io_feature *feature;
    io_winding winding;
    io_wkb *wkb;
} wkb_pen;

static void put(const wkb_pen *w, const void *bytes, size_t size) {
    memcpy(w->wkb->bytes + w->wkb->size, bytes, size);
    w->wkb->size += (int64_t)size;
}

static void put_count(const wkb_pen *w, int64_t count) {
    put(w, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
}

/* `heights` may be NULL. */
static void put_position(const wkb_pen *w, const double *point, const double *heights) {
    static const double none[2] = {NAN, NAN};
    heights = heights ? heights : none;
    put(w, point ? point : none, sizeof none);
    put(w, heights, w->feature->has_z ? sizeof *heights : 0);
    put(w, heights + 1, w->feature->has_m ? sizeof *heights : 0);
}

static void put_positions(const wkb_pen *w, int64_t contour) {
    const io_shapes *s = w->pen->shapes;
    const io_positions positions = io_positions_of(s, contour, w->winding);
    put_count(w, positions.total);
    for (int64_t i = 0; i < positions.total; i++) {
        const int64_t at = io_position(&positions, i);
        const bool closes = s->closings && i >= positions.count && io_is_ring(s, contour);
        put_position(w, s->points[at],
                     closes       ? s->closings[contour]
                     : s->heights ? s->heights[at]
                                  : NULL);
        io_advance(w->pen);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): from a collection to several parts, and from those to one
static void put_geometry(const wkb_pen *w, const io_geometry *g) {
    const io_shapes *s = w->pen->shapes;
    put(w, &(uint8_t){IO_WKB_ORDER}, 1);
    put_count(w, g->type + w->feature->has_z * IO_WKB_Z + w->feature->has_m * IO_WKB_M);
    if (g->type == IO_POINT) {
        const int64_t at = g->count && io_point_count(s, g->first) ? s->offsets[g->first] : -1;
        put_position(w, at < 0 ? NULL : s->points[at],
                     at < 0 || !s->heights ? NULL : s->heights[at]);
        io_advance(w->pen);
        return;
    }
    if (g->type == IO_LINE) {
        put_positions(w, g->first);
        return;
    }
    put_count(w, g->count);
    for (int64_t i = 0, at = g->first; i < g->count; i++) {
        if (g->type == IO_POLYGON) {
            put_positions(w, at);
            at = s->contours[at].next;
        } else {
            const io_geometry member = io_member_at(s, g, at);
            put_geometry(w, &member);
            at = member.end;
        }
    }
}

bool io_write_wkb(io_pen *pen, int64_t feature, io_winding winding, io_wkb *wkb) {
    const io_shapes *s = pen->shapes;
    const wkb_pen w = {pen, &s->features[feature], winding, wkb};
    int64_t positions = 2; /* with room for the headers, and for repeated points */
    for (int64_t i = w.feature->first; i >= 0; i = s->contours[i].next) {
        positions += io_point_count(s, i) + 4;
    }
    if (!io_grow(&wkb->bytes, &wkb->room, positions * 4 * (int64_t)sizeof(double), 1, pen->error)) {
        return false;
    }
    const io_geometry geometry = io_geometry_at(s, w.feature->type, w.feature->first);
    wkb->size = 0;
    put_geometry(&w, &geometry);
    return true;
}
