/* The regions that go on across the seams between strips. A piece is a polygon of one strip. Its
 * holes are final, but its outer ring is taken apart into edges. Those on a seam give way to the
 * borders that the seam really has, and once a region has ended, all are linked into rings again.
 */
#ifndef VC_FILES_OPS_POLYGONS_PIECES_H
#define VC_FILES_OPS_POLYGONS_PIECES_H

#include "files/ops/polygons/spool.h"

/* An edge of no length says that the ring has no point there. */
typedef struct io_ring_edge {
    io_corner from, to;
} io_ring_edge;

/* Pieces are united twice: into parts, which are joined 4 ways, and into features. */
enum { IO_PART, IO_FEATURE };

typedef struct io_region_piece {
    struct io_region_piece *parents[2]; /* in each of those sets; NULL in the root */
    struct io_region_piece *next;       /* in a ring of the feature's pieces */
    int64_t last_strip; /* of a feature's root: the last whose last row it reaches */
    io_ring_word value;
    io_ring_edge *edges;
    int64_t edge_count, edge_room;
    io_ring_words holes;
} io_region_piece;

io_region_piece *io_root_of(io_region_piece *piece, int set);

/* Adds the feature of a piece to the finished ones. */
bool io_finish_feature(io_polygon_spool *spool, io_region_piece *piece);

/* Frees all pieces of a feature. */
void io_free_feature(io_region_piece *piece);

/* It starts as zeros, but for the first three. */
typedef struct io_seams {
    io_polygon_spool *spool;
    int32_t cols;
    bool joins_corners;

    io_region_piece **columns; /* the pieces above a seam, below it, and above the next */
    io_region_piece **open;    /* at least one of each feature that has not ended */
    int64_t open_count, open_room;
} io_seams;

/* Takes the polygons of the strip that the spool has begun, which has the rows from `top` to
 * `bottom`, and adds to the spool all features that have ended. */
bool io_add_strip(io_seams *seams, const vicinal_contours *batch, int32_t top, int32_t bottom,
                  bool is_last);

void io_close_seams(io_seams *seams);

#endif
