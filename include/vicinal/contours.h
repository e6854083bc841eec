/* Contours: tracing them in images, and simplifying, evolving and measuring whole batches. */
#ifndef VICINAL_CONTOURS_H
#define VICINAL_CONTOURS_H

#include <vicinal/values.h>

typedef struct vicinal_contours vicinal_contours;

/* Called once a result's `count` and `length` are known, if they exceed its room. It sets the
 * result's arrays and room, or returns false when it has no memory. */
typedef bool (*vicinal_reserve)(void *user, vicinal_contours *result);

/* A batch of contours, all of whose arrays lie in one place. It owns none of them.
 *
 * As an input it needs the fields down to `offsets`. Contour i has the points from offsets[i] up
 * to offsets[i + 1]. With `counts` it has counts[i] points from offsets[i] instead, so that
 * contours may leave gaps and come in any order. A contour has fewer than 2^31 points.
 *
 * As a result it needs `place`, `offset_type`, the arrays that are wanted, and their room. The call
 * sets `count`, `length`, `type` and `is_open`, and fills each array that is not NULL, without
 * gaps. If the room is too small it calls `reserve`, or without one returns VICINAL_ERROR_ROOM. No
 * result of simplifying or evolving is longer than its input, or may share memory with it. */
struct vicinal_contours {
    size_t size;
    int32_t place;            /* VICINAL_HOST (the default) or VICINAL_CUDA(n) */
    vicinal_type type;        /* of coordinates: int32 (the default) or float64 */
    vicinal_type offset_type; /* of `offsets` and `counts`: int64 (the default) or int32 */
    int32_t is_open;          /* else each contour's last point leads back to its first */
    int64_t count;            /* of contours */
    int64_t length;           /* of the arrays of points */
    void *x, *y;              /* if `y` is NULL, `x` holds pairs: x and then y */
    void *offsets;            /* count + 1 of them; an input with `counts` needs only `count` */
    void *counts;

    /* For each point: its position in the unsimplified contour that it came from. An input's are
     * passed on; without them, its points count from 0. */
    int32_t *index;

    /* For results only: each point's neighbors, within its contour; −1 at an open end. */
    int32_t *left, *right;

    /* For each contour. Tracing finds them, and an input's are passed on. */
    int64_t *parent; /* the contour around it; −1 if there is none, or the input does not say */
    int64_t *layer;  /* the image that it lies in; 0 if the input does not say */

    /* For results only. */
    int64_t contour_room; /* `offsets` must hold one more */
    int64_t point_room;
    vicinal_reserve reserve;
    void *user;

    /* For each contour again. A result gets those that the operation finds, or else its input's. */
    uint8_t *closed;  /* with `is_open`: nonzero for a contour that is closed all the same */
    int64_t *feature; /* the rings of one object share a number, from 0; by default their own */
    void *value;      /* of the cells within it, or the level of an isoline */

    /* A call sets these in its result, before `reserve`. */
    vicinal_type value_type; /* 0 if there are no values */
    int32_t are_polygons;    /* the contours are the rings of valid polygons */
};

/* An empty batch. Pass sizeof(vicinal_contours) as `size`. */
VICINAL_API void vicinal_contours_defaults(vicinal_contours *contours, size_t size);

typedef enum vicinal_contour_mode {
    VICINAL_MODE_TREE = 0,    /* all contours, with their nesting */
    VICINAL_MODE_LIST = 1,    /* all, each with the parent −1 */
    VICINAL_MODE_EXTERNAL = 2 /* those that no other surrounds */
} vicinal_contour_mode;

typedef enum vicinal_approx {
    VICINAL_APPROX_SIMPLE = 0, /* the points where the direction changes */
    VICINAL_APPROX_NONE = 1    /* a point for each step */
} vicinal_approx;

typedef enum vicinal_outline {
    /* Through the outermost pixels of the foreground, which joins 8 ways; as OpenCV's. */
    VICINAL_OUTLINE_PIXELS = 0,
    /* Along the edges of cells. (x, y) is the upper left corner of cell (x, y). No ring touches
     * itself, so polygons are valid, and their area is their cell count. */
    VICINAL_OUTLINE_CELLS = 1
} vicinal_outline;

typedef struct vicinal_trace_options {
    size_t size;
    vicinal_number nodata;    /* default: none */
    const vicinal_view *mask; /* bytes beside the image, nonzero where invalid; default: none */
    double threshold;         /* foreground is valid and above it; default: 0 */
    int32_t invert;           /* foreground is valid and not above it */
    vicinal_contour_mode mode;
    vicinal_approx approx;
    vicinal_outline outline;
    const vicinal_number *classes; /* the values of the foreground, in place of a threshold */
    size_t class_count;
    /* How cells join into the objects that `feature` then numbers: 8 ways, or for
     * VICINAL_OUTLINE_CELLS also 4. Default: 0, which numbers them only with `classes`. */
    int64_t connectivity;
} vicinal_trace_options;

/* Pass sizeof(vicinal_trace_options) as `size`. `options` may be NULL in the call below. */
VICINAL_API void vicinal_trace_defaults(vicinal_trace_options *options, size_t size);

/* Traces each layer of an image, which cannot be a region. The contours are int32 and closed, in
 * raster order of their unsimplified start points, so a parent comes before its children. An outer
 * contour runs down its left side, and that of a hole the other way. */
VICINAL_API vicinal_status vicinal_find_contours(vicinal_context *context,
                                                 const vicinal_view *image,
                                                 vicinal_contours *result,
                                                 const vicinal_trace_options *options);

typedef struct vicinal_polygon_options {
    size_t size;
    vicinal_number nodata;    /* default: none */
    const vicinal_view *mask; /* bytes beside the image, nonzero where invalid; default: none */

    /* These are for vicinal_polygonize alone. */
    int64_t connectivity;          /* 4 (the default) or 8 */
    vicinal_number background;     /* a value that gets no polygons; default: none */
    const vicinal_number *classes; /* the only values that get any; default: all */
    size_t class_count;
} vicinal_polygon_options;

/* Pass sizeof(vicinal_polygon_options) as `size`. `options` may be NULL in the two calls below. */
VICINAL_API void vicinal_polygon_defaults(vicinal_polygon_options *options, size_t size);

/* Outlines each region of equal valid value in each layer, along the edges of cells. A region is
 * one feature, and has a polygon for each part that is joined 4 ways. Features, and the polygons of
 * one, are in raster order of their first cells. A polygon is an outer ring, whose parent is −1,
 * and then its holes, whose parent is that ring. Rings run as those of vicinal_find_contours do,
 * and start at their first point in raster order. They have a point wherever they turn or meet
 * another region, so that neighbors share their vertices. Values have the image's type. */
VICINAL_API vicinal_status vicinal_polygonize(vicinal_context *context, const vicinal_view *image,
                                              vicinal_contours *result,
                                              const vicinal_polygon_options *options);

/* Marching squares, with linear interpolation between the centers of cells, which lie at whole
 * numbers. A cell that equals a level counts as below it, and at a saddle the low cells are joined.
 * Lines end at the grid's edge and at squares with an invalid corner, and `closed` tells the
 * others. They come layer by layer, and in each in the order of `levels`. Points and values are
 * float64. */
VICINAL_API vicinal_status vicinal_isolines(vicinal_context *context, const vicinal_view *image,
                                            const double *levels, size_t level_count,
                                            vicinal_contours *result,
                                            const vicinal_polygon_options *options);

/* How a batch's coordinates become the lengths that a tolerance is in. */
typedef struct vicinal_metric {
    /* A point lies at (t[0] + x·t[1] + y·t[2], t[3] + x·t[4] + y·t[5]). */
    double transform[6];
    /* Unless the axis is 0, those are degrees of longitude and latitude on this ellipsoid. */
    double semi_major_axis, flattening;
} vicinal_metric;

typedef enum vicinal_spikes {
    VICINAL_SPIKES_KEEP = 0,
    VICINAL_SPIKES_DROP = 1 /* points where the line turns straight back, down to 2 points */
} vicinal_spikes;

typedef struct vicinal_simplify_options {
    size_t size;
    int64_t min_points; /* a contour of this many points or fewer is left alone; default: 0 */
    int32_t keep_ends;  /* keep a closed contour's first and last point, like an open one's */
    vicinal_spikes spikes;
    /* No two contours of a layer come to cross or to change sides, and what they share stays
     * shared. Default: −1, for the input's `are_polygons`. */
    int32_t keep_topology;
    int32_t unused;
    const vicinal_metric *metric; /* default: NULL, for the coordinates' own units */
} vicinal_simplify_options;

VICINAL_API void vicinal_simplify_defaults(vicinal_simplify_options *options, size_t size);

/* A tolerance of 0 drops repeated points, and those that lie exactly between their neighbors. Any
 * other is that of Douglas and Peucker's method. `options` may be NULL. */
VICINAL_API vicinal_status vicinal_simplify(vicinal_context *context,
                                            const vicinal_contours *contours,
                                            vicinal_contours *result, double tolerance,
                                            const vicinal_simplify_options *options);

/* Set `points`, `relevance` or both. */
typedef struct vicinal_evolve_options {
    size_t size;
    int64_t points;      /* stop at this many, which is 3 at least; default: −1, for none */
    double relevance;    /* stop above this share of the perimeter; default: infinity */
    int32_t keep_simple; /* pass over a point whose triangle holds another point of the contour */
    int32_t unused;
    int32_t keep_topology; /* as for simplifying */
    int32_t also_unused;
} vicinal_evolve_options;

VICINAL_API void vicinal_evolve_defaults(vicinal_evolve_options *options, size_t size);

/* Discrete curve evolution: again and again, drops the point of least turn · l1·l2/(l1 + l2). */
VICINAL_API vicinal_status vicinal_evolve(vicinal_context *context,
                                          const vicinal_contours *contours,
                                          vicinal_contours *result,
                                          const vicinal_evolve_options *options);

/* Checks a batch and keeps all its points: a copy without gaps, in another layout or place. */
VICINAL_API vicinal_status vicinal_pack_contours(vicinal_context *context,
                                                 const vicinal_contours *contours,
                                                 vicinal_contours *result);

#define VICINAL_MEASURES 6

/* Writes six numbers for each contour, where the contours lie: its area as if closed (negative if
 * it runs like a hole's contour), its length, and its least x, least y, greatest x and greatest y.
 * A contour without points gets zeros. */
VICINAL_API vicinal_status vicinal_measure_contours(vicinal_context *context,
                                                    const vicinal_contours *contours,
                                                    double *measures);

/* "tree", "list", "external" */
VICINAL_API vicinal_status vicinal_parse_contour_mode(vicinal_context *context, const char *text,
                                                      vicinal_contour_mode *mode);
/* "simple", "none" */
VICINAL_API vicinal_status vicinal_parse_approx(vicinal_context *context, const char *text,
                                                vicinal_approx *approx);
/* "pixels", "cells" */
VICINAL_API vicinal_status vicinal_parse_outline(vicinal_context *context, const char *text,
                                                 vicinal_outline *outline);
/* "keep", "drop" */
VICINAL_API vicinal_status vicinal_parse_spikes(vicinal_context *context, const char *text,
                                                vicinal_spikes *spikes);

#endif
