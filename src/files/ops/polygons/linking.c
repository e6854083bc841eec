/* Linking the edges of a feature's pieces into the rings that vicinal_polygonize gives in one call.
 */
#include "files/ops/polygons/pieces.h"

#include <stdlib.h>

typedef struct placed_ring {
    io_corner part, first; /* the first points of its part, and its own */
    const io_ring_words *words;
    int64_t at;
} placed_ring;

typedef struct linker {
    io_job *job;
    io_ring_edge *edges; /* of the part at hand, in raster order of their starts */
    uint8_t *is_linked;
    int64_t edge_count;
    io_ring_words linked;
    placed_ring *rings;
    int64_t ring_count, ring_room;
} linker;

io_region_piece *io_root_of(io_region_piece *piece, int set) {
    while (piece->parents[set]) {
        io_region_piece *parent = piece->parents[set];
        piece = piece->parents[set] = parent->parents[set] ? parent->parents[set] : parent;
    }
    return piece;
}

static int compare_edges(const void *a, const void *b) {
    return io_compare_corners(((const io_ring_edge *)a)->from, ((const io_ring_edge *)b)->from);
}

/* Gives the next edge. Where a part meets itself at a corner, a ring turns right. */
static int64_t edge_after(const linker *l, io_ring_edge edge, bool *has_point) {
    int64_t at = -1;
    int64_t found = -1;
    for (int64_t left = l->edge_count + 1; left > 1; left -= left / 2) {
        at += io_compare_corners(l->edges[at + left / 2].from, edge.to) < 0 ? left / 2 : 0;
    }
    *has_point = true;
    while (++at < l->edge_count && io_compare_corners(l->edges[at].from, edge.to) == 0) {
        const io_corner to = l->edges[at].to;
        const bool has_length = io_compare_corners(to, edge.to) != 0;
        const bool turns_right = (int64_t)(edge.to.x - edge.from.x) * (to.y - edge.to.y) >
                                 (int64_t)(edge.to.y - edge.from.y) * (to.x - edge.to.x);
        *has_point &= has_length;
        found = has_length && (found < 0 || turns_right) ? at : found;
    }
    return found;
}

static bool link_ring(linker *l, int64_t start) {
    const int64_t head = l->linked.count;
    bool ok = io_more_words(&l->linked, 1, &l->job->error);
    bool has_point = true;
    for (int64_t at = start; ok && !l->is_linked[at];
         at = edge_after(l, l->edges[at], &has_point)) {
        io_ring_word *word = io_more_words(&l->linked, has_point, &l->job->error);
        l->is_linked[at] = true;
        if ((ok = word) && has_point) {
            word->point = l->edges[at].from;
        }
    }
    if (ok) {
        l->linked.at[head] =
            (io_ring_word){.ring = {(int32_t)(l->linked.count - head - 1), start > 0}};
    }
    return ok;
}

/* Notes the rings from a word on, as those of the part at hand. */
static bool place_rings(linker *l, const io_ring_words *words, int64_t at) {
    for (; at < words->count; at += 1 + words->at[at].ring.points) {
        if (!io_grow(&l->rings, &l->ring_room, l->ring_count + 1, sizeof *l->rings,
                     &l->job->error)) {
            return false;
        }
        l->rings[l->ring_count++] =
            (placed_ring){l->edges->from, words->at[at + 1].point, words, at};
    }
    return true;
}

static bool link_part(linker *l, io_region_piece *const *pieces, int64_t count) {
    const int64_t first = l->linked.count;
    l->edge_count = 0;
    for (int64_t i = 0; i < count; i++) {
        l->edge_count += pieces[i]->edge_count;
    }
    l->edges = io_calloc(l->job, l->edge_count, sizeof *l->edges + 1);
    if (!l->edges) {
        return false;
    }
    l->is_linked = (uint8_t *)(l->edges + l->edge_count);
    for (int64_t i = 0, at = 0; i < count; at += pieces[i++]->edge_count) {
        memcpy(l->edges + at, pieces[i]->edges, (size_t)pieces[i]->edge_count * sizeof *l->edges);
        free(pieces[i]->edges);
        pieces[i]->edges = NULL;
    }
    qsort(l->edges, (size_t)l->edge_count, sizeof *l->edges, compare_edges);
    bool ok = true;
    for (int64_t i = 0; ok && i < l->edge_count; i++) {
        ok = l->is_linked[i] || io_compare_corners(l->edges[i].from, l->edges[i].to) == 0 ||
             link_ring(l, i);
    }
    ok = ok && place_rings(l, &l->linked, first);
    for (int64_t i = 0; ok && i < count; i++) {
        ok = place_rings(l, &pieces[i]->holes, 0);
    }
    free(l->edges);
    return ok;
}

static uintptr_t part_of(const void *piece) {
    return (uintptr_t)io_root_of(*(io_region_piece *const *)piece, IO_PART);
}

static int compare_parts(const void *a, const void *b) {
    return (part_of(a) > part_of(b)) - (part_of(a) < part_of(b));
}

static bool link_parts(linker *l, io_region_piece *root, bool *has_several) {
    int64_t count = 1;
    for (const io_region_piece *piece = root->next; piece != root; piece = piece->next) {
        count++;
    }
    io_region_piece **pieces = (io_region_piece **)io_calloc(l->job, count, sizeof(void *));
    if (!pieces) {
        return false;
    }
    for (int64_t i = 0; i < count; i++) {
        pieces[i] = i ? pieces[i - 1]->next : root;
    }
    qsort((void *)pieces, (size_t)count, sizeof(void *), compare_parts);
    bool ok = true;
    for (int64_t first = 0, end = 0; ok && first < count; first = end) {
        while (end < count && compare_parts(pieces + first, pieces + end) == 0) {
            end++;
        }
        *has_several |= first > 0;
        ok = link_part(l, pieces + first, end - first);
    }
    free((void *)pieces);
    return ok;
}

static int compare_rings(const void *first, const void *second) {
    const placed_ring *a = first;
    const placed_ring *b = second;
    const int order = io_compare_corners(a->part, b->part);
    return order ? order : io_compare_corners(a->first, b->first);
}

static bool add_rings(const linker *l, io_ring_word value, io_ring_words *finished) {
    int64_t count = IO_FEATURE_WORDS;
    qsort(l->rings, (size_t)l->ring_count, sizeof *l->rings, compare_rings);
    for (const placed_ring *r = l->rings; r < l->rings + l->ring_count; r++) {
        count += 1 + r->words->at[r->at].ring.points;
    }
    io_ring_word *to = io_more_words(finished, count, &l->job->error);
    if (!to) {
        return false;
    }
    *to++ = value;
    to++->count = count;
    for (const placed_ring *r = l->rings; r < l->rings + l->ring_count; r++) {
        const io_ring_word *ring = r->words->at + r->at;
        memcpy(to, ring, (1 + (size_t)ring->ring.points) * sizeof *to);
        to += 1 + ring->ring.points;
    }
    return true;
}

bool io_finish_feature(io_polygon_spool *spool, io_region_piece *piece) {
    linker l = {.job = spool->task->job};
    const bool ok = link_parts(&l, piece, &spool->has_several_parts) && l.rings &&
                    add_rings(&l, piece->value, &spool->finished);
    free(l.linked.at);
    free(l.rings);
    return ok;
}

void io_free_feature(io_region_piece *piece) {
    io_region_piece *next = piece->next;
    piece->next = NULL;
    while ((piece = next)) {
        next = piece->next;
        free(piece->edges);
        free(piece->holes.at);
        free(piece);
    }
}
