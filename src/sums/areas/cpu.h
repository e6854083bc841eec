/* The CPU path: each thread takes a tile, makes the blocks of one input row at a time, and adds its
 * runs to all the results that they bear on. */
#ifndef VC_SUMS_AREAS_CPU_H
#define VC_SUMS_AREAS_CPU_H
#include "sums/areas/arithmetic.h"

#define VC_AREA_CHUNK 32 /* the results whose run is joined at once */

typedef struct vc_area_layout {
    int64_t rows, cols; /* of a full tile; the columns are whole chunks */
    int64_t pitch;      /* of a line of blocks */
    int levels, planes;
    size_t raw, codes, blocks, totals, centers, wholes, bytes; /* starts in a thread's scratch */
} vc_area_layout;

/* It takes a vc_area_layout as its setup. */
vc_tile_kernel VC_EVERY_LEVEL(vc_weigh_areas);

#endif
