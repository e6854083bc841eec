/* Extremes on the CPU, on the tiles of sums/cpu/cpu.h. */
#ifndef VC_OPS_FOCAL_EXTREMES_CPU_H
#define VC_OPS_FOCAL_EXTREMES_CPU_H

#include "ops/focal/extremes/cover.h"
#include "sums/cpu/cpu.h"

/* The state of a tile's work. */
typedef struct vc_extremes_setup {
    vc_window_cover cover;
    int64_t pitch;      /* of the table, in words */
    int64_t batch_rows; /* the results that one table serves */
} vc_extremes_setup;

/* Leaves the highest key of each window in a plane, if the tile is of bytes with two values and its
 * window is large enough to gain by that. Else it returns false. */
typedef bool vc_mask_method(vc_tile_work *work, bool flips, char *plane, bool *has_holes);
vc_mask_method VC_EVERY_LEVEL(vc_mask_extremes);

vc_tile_method VC_EVERY_LEVEL(vc_extremes_tile);
vc_tile_kernel VC_EVERY_LEVEL(vc_square_extremes);

#endif
