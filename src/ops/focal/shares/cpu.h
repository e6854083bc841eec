/* Shares on the CPU, on the tiles of sums/cpu/cpu.h. */
#ifndef VC_OPS_FOCAL_SHARES_CPU_H
#define VC_OPS_FOCAL_SHARES_CPU_H

#include "ops/focal/shares/shares.h"
#include "sums/cpu/cpu.h"

/* The state of a tile's work on edge density. */
typedef struct vc_pair_windows {
    vc_footprint footprints[VC_PAIR_KINDS];
    vc_tile_layout layouts[VC_PAIR_KINDS]; /* copies of the tile's layout, each with its own taps */
} vc_pair_windows;

vc_tile_method VC_EVERY_LEVEL(vc_fraction_tile);
vc_tile_method VC_EVERY_LEVEL(vc_edge_density_tile);

#endif
