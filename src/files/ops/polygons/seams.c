/* Cutting a strip's polygons into pieces, and uniting them across the seam above it. */
#include "files/ops/polygons/pieces.h"

#include <stdlib.h>

enum { ABOVE, BELOW, ABOVE_NEXT, SIDES };

/* A strip's batch, with its first row and the rows of its seams. One that it lacks is −1. */
typedef struct cut_strip {
    const vicinal_contours *batch;
    int32_t top, upper, lower;
} cut_strip;

static io_error *error_of(const io_seams *s) { return &s->spool->task->job->error; }

static io_region_piece **side_of(const io_seams *s, int side) {
    return s->columns + side * ((int64_t)s->cols + 2) + 1;
}

static void unite(io_region_piece *a, io_region_piece *b, int set) {
    a = io_root_of(a, set);
    b = io_root_of(b, set);
    if (a != b && set == IO_FEATURE) {
        io_region_piece *next = a->next;
        a->next = b->next;
        b->next = next;
    }
    b->parents[set] = a != b ? a : NULL;
}

static bool add_edge(const io_seams *s, io_region_piece *piece, io_corner from, io_corner to) {
    if (piece && !io_grow(&piece->edges, &piece->edge_room, piece->edge_count + 1,
                          sizeof *piece->edges, error_of(s))) {
        return false;
    }
    if (piece) {
        piece->edges[piece->edge_count++] = (io_ring_edge){from, to};
    }
    return true;
}

static io_ring_word value_of(const vicinal_contours *batch, int64_t ring) {
    const size_t size = vicinal_type_size(batch->value_type);
    io_ring_word word = {0};
    memcpy(word.value, (const char *)batch->value + (size_t)ring * size, size);
    return word;
}

static bool reaches_seam(const cut_strip *strip, int64_t first, int64_t end) {
    const int64_t *offsets = strip->batch->offsets;
    const io_corner *points = strip->batch->x;
    bool reaches = false;
    for (int64_t i = offsets[first]; i < offsets[end]; i++) {
        const int32_t y = points[i].y + strip->top;
        reaches |= (y == strip->upper) | (y == strip->lower);
    }
    return reaches;
}

static io_region_piece *add_piece(io_seams *s, const cut_strip *strip, int64_t ring) {
    const int64_t *offsets = strip->batch->offsets;
    const io_corner *points = strip->batch->x;
    io_region_piece *piece =
        io_grow(&s->open, &s->open_room, s->open_count + 1, sizeof(void *), error_of(s))
            ? io_calloc(s->spool->task->job, 1, sizeof *piece)
            : NULL;
    if (!piece) {
        return NULL;
    }
    s->open[s->open_count++] = piece->next = piece;
    piece->value = value_of(strip->batch, ring);
    for (int64_t i = offsets[ring], before = offsets[ring + 1] - 1; i < offsets[ring + 1];
         before = i++) {
        const io_corner from = {points[before].x, points[before].y + strip->top};
        const io_corner to = {points[i].x, points[i].y + strip->top};
        if (from.y == to.y && (to.y == strip->upper || to.y == strip->lower)) {
            io_region_piece **columns = side_of(s, to.y == strip->upper ? BELOW : ABOVE_NEXT);
            for (int64_t x = vc_min(from.x, to.x); x < vc_max(from.x, to.x); x++) {
                columns[x] = piece;
            }
        } else if (!add_edge(s, piece, from, to)) {
            return NULL;
        }
    }
    return piece;
}

/* A feature that reaches no seam is finished as it is. */
static bool add_feature(io_seams *s, const cut_strip *strip, int64_t first, int64_t end) {
    const vicinal_contours *batch = strip->batch;
    io_ring_words *finished = &s->spool->finished;
    const int64_t start = finished->count;
    const bool is_cut = reaches_seam(strip, first, end);
    io_region_piece *piece = NULL;
    bool ok = is_cut || io_more_words(finished, IO_FEATURE_WORDS, error_of(s));
    for (int64_t ring = first; ok && ring < end; ring++) {
        io_region_piece *const before = piece;
        const bool is_outer = batch->parent[ring] < 0;
        s->spool->has_several_parts |= is_outer && ring > first && !is_cut;
        if (!is_cut || !is_outer) {
            ok = io_copy_ring(piece ? &piece->holes : finished, batch, ring, strip->top,
                              error_of(s));
        } else if ((ok = (piece = add_piece(s, strip, ring))) && before) {
            unite(before, piece, IO_FEATURE);
        }
    }
    if (ok && !is_cut) {
        finished->at[start] = value_of(batch, first);
        finished->at[start + 1].count = finished->count - start;
    }
    return ok;
}

/* Either may be none. */
static bool are_alike(const io_region_piece *a, const io_region_piece *b) {
    return a && b ? a->value.count == b->value.count : a == b;
}

/* Goes along the seam from one change of the pieces to the next. Where it has no border on either
 * side of a change, a border crosses it straight. */
static bool join_seam(const io_seams *s, int32_t y) {
    io_region_piece *const *above = side_of(s, ABOVE);
    io_region_piece *const *below = side_of(s, BELOW);
    bool ok = true;
    for (int32_t x = 0, start = 0; ok && x <= s->cols; x++) {
        io_region_piece *const upper = above[x - 1];
        io_region_piece *const lower = below[x - 1];
        const io_corner ends[2] = {{start, y}, {x, y}};
        if (above[x] == upper && below[x] == lower) {
            continue;
        }
        if (!are_alike(upper, lower)) {
            ok = add_edge(s, upper, ends[0], ends[1]) && add_edge(s, lower, ends[1], ends[0]);
        } else if (are_alike(above[x], below[x])) {
            ok = add_edge(s, upper, ends[1], ends[1]) && add_edge(s, above[x], ends[1], ends[1]);
        }
        io_region_piece *const pairs[3][2] = {{upper, lower}, {upper, below[x]}, {above[x], lower}};
        for (int i = 0; i < (s->joins_corners ? 3 : 1); i++) {
            for (int set = i ? IO_FEATURE : IO_PART;
                 set <= IO_FEATURE && pairs[i][0] && are_alike(pairs[i][0], pairs[i][1]); set++) {
                unite(pairs[i][0], pairs[i][1], set);
            }
        }
        start = x;
    }
    return ok;
}

/* Leaves the root of each feature in the list, and no other piece. */
static void keep_roots(io_seams *s) {
    const int64_t count = s->open_count;
    s->open_count = 0;
    for (int64_t i = 0; i < count; i++) {
        s->open[s->open_count] = s->open[i];
        s->open_count += !s->open[i]->parents[IO_FEATURE];
    }
}

static bool finish_ended(io_seams *s) {
    const int64_t strip = s->spool->strip_count;
    io_region_piece **next = side_of(s, ABOVE_NEXT);
    for (int32_t x = 0; x < s->cols; x++) {
        if (next[x] && next[x] != next[x - 1]) {
            io_root_of(next[x], IO_FEATURE)->last_strip = strip;
        }
    }
    keep_roots(s);
    bool ok = true;
    for (int64_t i = s->open_count - 1; ok && i >= 0; i--) {
        io_region_piece *root = s->open[i];
        if (root->last_strip != strip) {
            ok = io_finish_feature(s->spool, root) && io_progress(s->spool->task->job, 1);
            io_free_feature(root);
            s->open[i] = s->open[--s->open_count];
        }
    }
    const size_t bytes = (size_t)s->cols * sizeof(void *);
    memcpy((void *)side_of(s, ABOVE), (const void *)next, bytes);
    memset((void *)side_of(s, BELOW), 0, bytes);
    memset((void *)next, 0, bytes);
    return ok;
}

bool io_add_strip(io_seams *s, const vicinal_contours *batch, int32_t top, int32_t bottom,
                  bool is_last) {
    const cut_strip strip = {batch, top, top ? top : -1, is_last ? -1 : bottom};
    bool ok =
        s->columns || (s->columns = (io_region_piece **)io_calloc(
                           s->spool->task->job, SIDES * ((int64_t)s->cols + 2), sizeof(void *)));
    for (int64_t first = 0, end = 0; ok && first < batch->count; first = end) {
        while (end < batch->count && batch->feature[end] == batch->feature[first]) {
            end++;
        }
        ok = add_feature(s, &strip, first, end);
    }
    return ok && (!top || join_seam(s, top)) && finish_ended(s);
}

void io_close_seams(io_seams *s) {
    keep_roots(s);
    for (int64_t i = 0; i < s->open_count; i++) {
        io_free_feature(s->open[i]);
    }
    free((void *)s->open);
    free((void *)s->columns);
}
