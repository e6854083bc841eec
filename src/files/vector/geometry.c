/* The geometries that the contours of a feature make. */
#include "files/format.h"
#include "files/vector/shapes.h"

#include <stdlib.h>

typedef struct keyed_shell {
    int64_t key, contour;
} keyed_shell;

static int compare_shells(const void *one, const void *other) {
    const keyed_shell *a = one;
    const keyed_shell *b = other;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->contour > b->contour) - (a->contour < b->contour);
}

/* Chains the polygons that share a key. A part that follows another is left with `multi` set. */
static bool chain_parts(io_shapes *s, const int64_t *keys, io_error *error) {
    keyed_shell *list = io_allocate((size_t)s->count * sizeof *list, error);
    int64_t count = 0;
    bool is_sorted = true;
    for (int64_t i = 0; list && i < s->count; i++) {
        if (!s->contours[i].is_hole) {
            is_sorted &= count == 0 || list[count - 1].key <= keys[i];
            list[count++] = (keyed_shell){keys[i], i};
        }
    }
    if (!is_sorted) {
        qsort(list, (size_t)count, sizeof *list, compare_shells);
    }
    for (int64_t i = 1; i < count; i++) {
        int64_t last = list[i - 1].contour;
        if (list[i - 1].key == list[i].key &&
            s->contours[last].layer == s->contours[list[i].contour].layer) {
            while (s->contours[last].next >= 0) {
                last = s->contours[last].next;
            }
            s->contours[last].next = list[i].contour;
            s->contours[list[i].contour].multi = IO_CONTINUES_MULTI;
        }
    }
    const bool ok = list;
    free(list);
    return ok;
}

bool io_join_contours(io_shapes *s, const int64_t *shells, const int64_t *keys, io_error *error) {
    for (int64_t i = s->count - 1; i >= 0; i--) {
        if ((s->contours[i].is_hole = shells[i] != i)) {
            s->contours[i].next = s->contours[shells[i]].next;
            s->contours[shells[i]].next = i;
        }
    }
    if (keys && !chain_parts(s, keys, error)) {
        return false;
    }
    for (int64_t first = 0; first < s->count; first++) {
        const io_contour *contour = &s->contours[first];
        if (contour->is_hole || contour->multi) {
            continue;
        }
        const io_feature feature = {
            .number = first, .label = contour->label, .has_z = s->has_z, .has_m = s->has_m};
        if (!io_add_feature(s, feature, error)) {
            return false;
        }
        s->features[s->feature_count - 1].first = first;
        for (int64_t i = first; i >= 0; i = s->contours[i].next) {
            s->contours[i].feature = s->feature_count - 1;
        }
    }
    return true;
}

static bool has_holes(const io_shapes *s, int64_t contour) {
    return s->contours[contour].next >= 0 && s->contours[s->contours[contour].next].is_hole;
}

int64_t io_settle_types(io_shapes *s) {
    int64_t changed = 0;
    for (io_feature *f = s->features; f < s->features + s->feature_count; f++) {
        int64_t parts = 0;
        bool is_mixed = false;
        for (int64_t i = f->first; i >= 0; i = s->contours[i].next) {
            io_contour *c = &s->contours[i];
            const int64_t count = io_point_count(s, i);
            const uint8_t type = count == 1 ? IO_POINT : count == 2 ? IO_LINE : c->type;
            if (!c->is_hole && !has_holes(s, i)) {
                changed += type != c->type;
                c->type = type;
            }
            parts += !c->is_hole;
            is_mixed |= c->type != s->contours[f->first].type;
        }
        for (int64_t i = f->first; i >= 0; i = s->contours[i].next) {
            s->contours[i].multi = is_mixed || parts == 1 ? IO_STANDS_ALONE
                                   : i == f->first        ? IO_BEGINS_MULTI
                                                          : IO_CONTINUES_MULTI;
        }
        f->type = is_mixed ? IO_COLLECTION
                           : (uint8_t)(s->contours[f->first].type + (parts > 1) * IO_TO_MULTI);
    }
    return changed;
}

// NOLINTBEGIN(misc-no-recursion): from a collection to several parts, and from those to one
io_geometry io_member_at(const io_shapes *s, const io_geometry *whole, int64_t first) {
    const io_contour *c = &s->contours[first];
    const bool is_multi = whole->type == IO_COLLECTION && c->multi;
    return io_geometry_at(s, (io_geometry_type)(c->type + is_multi * IO_TO_MULTI), first);
}

io_geometry io_geometry_at(const io_shapes *s, io_geometry_type type, int64_t first) {
    io_geometry g = {type, first, first, 0};
    for (; g.end >= 0; g.count++) {
        const io_contour *c = &s->contours[g.end];
        const bool belongs = type == IO_COLLECTION || (type <= IO_POLYGON && c->is_hole) ||
                             (type > IO_POLYGON && c->multi == IO_CONTINUES_MULTI);
        if (g.count && !belongs) {
            break;
        }
        g.end = type <= IO_POLYGON ? c->next : io_member_at(s, &g, g.end).end;
    }
    /* An empty polygon among others is an outer ring without points. */
    g.count = type == IO_POLYGON && g.count == 1 && !io_point_count(s, first) ? 0 : g.count;
    return g;
}
// NOLINTEND(misc-no-recursion)

/* With y up, the library's area is positive for a clockwise ring. */
io_positions io_positions_of(const io_shapes *s, int64_t contour, io_winding winding) {
    const int64_t count = contour < 0 ? 0 : io_point_count(s, contour);
    if (count == 0) {
        return (io_positions){0};
    }
    const bool is_ring = io_is_ring(s, contour);
    const double area = is_ring && winding ? s->measures[contour][0] : 0;
    const bool runs_clockwise = s->contours[contour].is_hole != (winding == IO_CLOCKWISE);
    return (io_positions){s->offsets[contour], count,
                          is_ring ? vc_max(count + 1, 4) : vc_max(count, 2),
                          runs_clockwise ? area < 0 : area > 0};
}
