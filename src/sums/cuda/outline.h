/* The layout of the GPU's tiles of 32-bit sums, and the reads that sum a window from their table.
 *
 * The table is a summed-area table (see window/footprint.h), stored column after column. Most
 * corners of a round outline come in pairs that are one column or one row apart. Only the first of
 * each is read: the sum of the second ones is what the next column or row has read. */
#ifndef VC_SUMS_CUDA_OUTLINE_H
#define VC_SUMS_CUDA_OUTLINE_H
#include "sums/cuda/gpu.h"

#define VC_OUTLINE_RUN 8        /* the rows that a thread sums at once */
#define VC_OUTLINE_WARP_ROWS 32 /* the most that a warp goes down */
#define VC_OUTLINE_WARPS 16
#define VC_OUTLINE_TAPS 384

enum { VC_STEPS_ACROSS, VC_STEPS_DOWN, VC_LONE_CORNERS, VC_TAP_KINDS };

/* Two words of the table, as bytes from a result's own. */
typedef struct __attribute__((aligned(8))) vc_tap {
    uint32_t plus, minus;
} vc_tap;

/* A warp takes a strip of the tile's columns down a band of its rows. With several lanes, a word
 * holds as many cells, which lie `rows` apart. */
typedef struct vc_outline_tile {
    int threads, strip_cols, strips, band_rows, bands;
    int rows, cols;           /* of results */
    int height, width, pitch; /* of the table */
} vc_outline_tile;

typedef struct vc_outline {
    vc_outline_tile tile;
    int ends[VC_TAP_KINDS];
    vc_tap taps[VC_OUTLINE_TAPS]; /* of each kind in turn, and then the ends of each span */
} vc_outline;

/* A multiprocessor holds twice `most_warps`. False if the outline is too long, or if no tile that
 * pays fits shared memory. `outline` may then hold anything. */
VC_EXTERN bool vc_plan_outline(const vc_gpu *gpu, const vc_footprint *footprint, const vc_box *box,
                               int lanes, int most_warps, vc_outline *outline);

#endif
