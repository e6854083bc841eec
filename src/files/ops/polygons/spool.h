/* Polygons that wait to be written. Regions are finished in the order of their last rows, but a
 * file has them in that of their first cells. So each is filed under the strip in which it begins,
 * and the strips are then read back in turn. */
#ifndef VC_FILES_OPS_POLYGONS_SPOOL_H
#define VC_FILES_OPS_POLYGONS_SPOOL_H

#include "files/ops/contours/output.h"

typedef struct io_corner {
    int32_t x, y;
} io_corner;

/* Raster order. */
static inline int io_compare_corners(io_corner a, io_corner b) {
    return a.y != b.y ? (a.y > b.y) - (a.y < b.y) : (a.x > b.x) - (a.x < b.x);
}

/* Features and rings are kept as runs of these. A feature is its value, the count of all its words,
 * and its rings. A ring is its head and its points. */
typedef union io_ring_word {
    char value[8];
    int64_t count;
    struct {
        int32_t points, is_hole;
    } ring;
    io_corner point;
} io_ring_word;

#define IO_FEATURE_WORDS 2 /* before its rings */

typedef struct io_ring_words {
    io_ring_word *at;
    int64_t count, room;
} io_ring_words;

/* Gives that many more words at the end, or NULL. */
io_ring_word *io_more_words(io_ring_words *words, int64_t count, io_error *error);

/* Adds a ring of a strip's batch, whose first row is `top`. */
bool io_copy_ring(io_ring_words *words, const vicinal_contours *batch, int64_t ring, int32_t top,
                  io_error *error);

/* It starts as zeros, but for the task. */
typedef struct io_polygon_spool {
    io_shapes_task *task;
    vicinal_type value_type;
    bool has_several_parts; /* some feature has */
    io_ring_words finished; /* the features that are not yet filed */

    FILE *file; /* once there is a second strip */
    int64_t end;
    struct io_spooled_strip *strips;
    int64_t strip_count, strip_room;
} io_polygon_spool;

/* Files the finished features, and begins the next strip. */
bool io_spool_strip(io_polygon_spool *spool, int64_t layer, int32_t top);

/* Writes all features to the task's output, in batches that take about `bytes`. */
bool io_write_spooled(io_polygon_spool *spool, double bytes);

void io_close_spool(io_polygon_spool *spool);

#endif
