/* What polygons and isolines share: both are outlines that run through a lattice of sites. A site
 * is a corner of cells for polygons, and a square between four cell centers for isolines. Either
 * way it has four cells around it, which decide where an outline that arrives there turns.
 *
 * The tuned paths cut outlines into strands, by a rule that looks at one site alone. All strands
 * are then walked at once to count their points, joined into outlines, and walked again to write.
 */
#ifndef VC_OPS_POLYGONS_OUTLINES_H
#define VC_OPS_POLYGONS_OUTLINES_H
#include "ops/contours/batch.h"
#include "ops/contours/image.h"
#include "ops/contours/regions.h"

/* Clockwise as seen. The cells around a site are listed clockwise from the upper left, so that the
 * one behind an arriving outline and to its left has the number of its heading. */
enum { VC_TO_EAST, VC_TO_SOUTH, VC_TO_WEST, VC_TO_NORTH, VC_HEADINGS };
enum { VC_NO_TURN = 0, VC_RIGHT_TURN = 1, VC_LEFT_TURN = 3 };

/* An outline has its own cells on its left, and joins them across a site wherever it can. */
VC_INLINE unsigned vc_turn_for(bool owns_ahead_left, bool owns_ahead_right) {
    return owns_ahead_right ? VC_RIGHT_TURN : owns_ahead_left ? VC_NO_TURN : VC_LEFT_TURN;
}

VC_INLINE int32_t vc_step_across(unsigned heading) {
    return heading & 1 ? 0 : 1 - (int32_t)heading;
}
VC_INLINE int32_t vc_step_down(unsigned heading) { return heading & 1 ? 2 - (int32_t)heading : 0; }

/* An outline's arrival at a site. A line is a row of sites, counted through all planes. */
typedef struct vc_arrival {
    uint32_t line;
    int32_t x;
    unsigned heading;
} vc_arrival;

VC_INLINE vc_arrival vc_go_on(vc_arrival at, unsigned turn) {
    const unsigned heading = (at.heading + turn) & 3;
    const vc_arrival next = {at.line + (uint32_t)vc_step_down(heading),
                             at.x + vc_step_across(heading), heading};
    return next;
}

/* Keys are in raster order. An outline that is closed starts at its least. */
VC_INLINE uint64_t vc_key_of_arrival(vc_arrival at) {
    return (uint64_t)at.line << 33 | (uint64_t)at.x << 2 | at.heading;
}

VC_INLINE vc_arrival vc_arrival_of(uint64_t key) {
    const vc_arrival at = {(uint32_t)(key >> 33), (int32_t)(key >> 2 & INT32_MAX),
                           (unsigned)key & 3};
    return at;
}

/* A closed outline has an upper left bend at its first site, so a strand starts at each such bend
 * that `may_be_first`. Strands also start on a grid of this spacing, and so stay within its meshes.
 */
#define VC_STRAND_GRID 64
#define VC_MOST_STRAND_STEPS (2 * (VC_STRAND_GRID + 1) * (VC_STRAND_GRID + 1))

VC_INLINE bool vc_starts_strand(vc_arrival at, unsigned turn, bool may_be_first) {
    const bool bends = (at.heading == VC_TO_WEST && turn == VC_LEFT_TURN) |
                       (at.heading == VC_TO_NORTH && turn == VC_RIGHT_TURN);
    return (bends & may_be_first) |
           ((at.heading & 1 ? at.line : (uint32_t)at.x) % VC_STRAND_GRID == 0);
}

#define VC_NO_STRAND UINT32_MAX
#define VC_IS_CLOSED 0x80000000U         /* beside a count of points */
#define VC_MOST_OUTLINE_POINTS INT32_MAX /* in all outlines together, and as many strands */

typedef struct __attribute__((aligned(8))) vc_strand {
    uint32_t next, points;
} vc_strand;

/* Where a strand lies in its outline. The head is the outline's first strand. Its own `before`
 * holds all of the outline's points, with VC_IS_CLOSED; and later the outline's number, or
 * VC_NO_STRAND if that has too few points to be listed. */
typedef struct __attribute__((aligned(8))) vc_strand_place {
    uint32_t head, before;
} vc_strand_place;

typedef struct __attribute__((aligned(16))) vc_listed_outline {
    uint32_t head;
    uint32_t group;  /* by which polygons are sorted */
    uint32_t points; /* with VC_IS_CLOSED */
    uint32_t begin;
} vc_listed_outline;

/* A level, with its place in the caller's list. */
typedef struct vc_level {
    double height;
    int64_t number;
} vc_level;

#define VC_STRETCH 1024 /* the sites of a line whose strands are listed together */

/* All arrays lie where the work runs. */
typedef struct vc_outlines {
    vc_source source;
    int32_t rows, cols;
    uint32_t lines, stretches; /* in all planes; in a line */

    /* Of polygons. Parts are the regions that are joined 4 ways, and objects the features. */
    vc_regions parts, objects;
    uint16_t *corners;     /* laid out like the labels; see corners.h */
    uint32_t *outer_rings; /* the number of each part's */

    /* Of isolines, which have a plane for each layer and level. */
    uint32_t level_count;   /* 0 for polygons */
    const double *heights;  /* as the caller listed them */
    const vc_level *levels; /* ascending */

    uint32_t *busy_steps; /* on a GPU: for each stretch of a row, where any strands start */

    uint32_t *firsts; /* the first strand of each stretch, and then their count */
    uint64_t *keys;   /* of where the strands start, ascending */
    vc_strand *strands;
    vc_strand_place *places;
    vc_listed_outline *listed;
    vicinal_contours to;
} vc_outlines;

VC_INLINE int64_t vc_stretch_count(const vc_outlines *o) {
    return (int64_t)o->lines * o->stretches;
}

/* The number of the strand that starts with an arrival. */
VC_INLINE uint32_t vc_find_strand(const vc_outlines *o, vc_arrival at) {
    const uint32_t *firsts = o->firsts + (int64_t)at.line * o->stretches + at.x / VC_STRETCH;
    const uint64_t key = vc_key_of_arrival(at);
    uint32_t found = firsts[0];
    for (uint32_t left = firsts[1] - found; left > 1; left -= left / 2) {
        found += o->keys[found + left / 2] <= key ? left / 2 : 0;
    }
    return found;
}

/* The same at the end of a strand, which is often the start of that one again. */
VC_INLINE uint32_t vc_strand_at(const vc_outlines *o, uint32_t strand, vc_arrival at) {
    return vc_key_of_arrival(at) == o->keys[strand] ? strand : vc_find_strand(o, at);
}

/* Adds the keys of a site's strands, of which `starts` has a bit for each heading. */
VC_INLINE void vc_list_strands(uint64_t *keys, uint32_t line, int32_t x, unsigned starts) {
    for (; starts; starts &= starts - 1) {
        const vc_arrival at = {line, x, (unsigned)vc_lowest_bit(starts)};
        *keys++ = vc_key_of_arrival(at);
    }
}

/* Whether a strand is the head of an outline that is listed, once the strands are joined. */
VC_INLINE bool vc_heads_outline(const vc_outlines *o, uint32_t strand) {
    const vc_strand_place place = o->places[strand];
    return (place.head == strand) & ((place.before & ~VC_IS_CLOSED) > 1);
}

/* Writes all that a result says of a contour, but for its value. */
VC_INLINE void vc_describe_contour(const vicinal_contours *to, vc_contour c, int64_t parent,
                                   int64_t layer, int64_t feature, bool is_closed) {
    vc_write_offset(to, to->offsets, c.number, c.begin);
    vc_write_offset(to, to->counts, c.number, c.count);
    if (to->parent) {
        to->parent[c.number] = parent;
    }
    if (to->layer) {
        to->layer[c.number] = layer;
    }
    if (to->feature) {
        to->feature[c.number] = feature;
    }
    if (to->closed) {
        to->closed[c.number] = is_closed;
    }
}

/* Writes all that a result says of a contour's point i, but for its coordinates. */
VC_INLINE void vc_describe_point(const vicinal_contours *to, vc_contour c, bool is_closed,
                                 int32_t i) {
    if (to->index) {
        to->index[c.begin + i] = i;
    }
    if (to->left) {
        to->left[c.begin + i] = i > 0 || !is_closed ? i - 1 : c.count - 1;
    }
    if (to->right) {
        to->right[c.begin + i] = i + 1 < c.count ? i + 1 : is_closed ? 0 : -1;
    }
}

VC_INLINE vc_contour vc_listed_contour(vc_listed_outline outline, int64_t number) {
    const vc_contour c = {number, outline.begin, (int32_t)(outline.points & ~VC_IS_CLOSED)};
    return c;
}

/* The shape of the result, for vc_claim. */
VC_INLINE vicinal_contours vc_outline_shape(const vc_outlines *o, int64_t count, int64_t length) {
    vicinal_contours shape;
    memset(&shape, 0, sizeof shape);
    shape.type = o->heights ? VICINAL_FLOAT64 : VICINAL_INT32;
    shape.value_type = o->heights ? VICINAL_FLOAT64 : o->source.type;
    shape.is_open = o->heights != NULL;
    shape.are_polygons = !o->heights;
    shape.count = count;
    shape.length = length;
    return shape;
}

/* A path. It gets the outlines with their source and their regions or levels. */
typedef vicinal_status vc_outliner(const vc_engine *engine, vc_outlines *o, vc_result *result);
VC_EXTERN vc_outliner vc_outlines_cuda;
#ifndef __CUDACC__
vc_outliner vc_outlines_reference, vc_outlines_cpu;
#endif

VC_EXTERN vicinal_status vc_refuse_outlines(vicinal_context *context);

/* Widens `range` to the least and the greatest height of a box. */
VC_EXTERN vicinal_status vc_height_range_cuda(const vc_engine *engine, const vc_source *source,
                                              const vc_box *box, double range[2]);

/* vicinal_isolines. Without levels it takes the multiples of `interval` that the cells span. */
VC_EXTERN vicinal_status vc_run_isolines(vicinal_context *context, const vicinal_view *image,
                                         const double *levels, size_t level_count, double interval,
                                         vicinal_contours *result,
                                         const vicinal_polygon_options *options);

#define VC_MOST_LEVELS 10000

#endif
