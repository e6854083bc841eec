/* The variance on the CPU, on the tiles and window sums of sums/cpu/cpu.h. */
#ifndef VC_OPS_FOCAL_MOMENTS_CPU_H
#define VC_OPS_FOCAL_MOMENTS_CPU_H

#include "ops/focal/moments/digits.h"
#include "sums/cpu/cpu.h"

/* Computes a tile from planes of digits, which lie one after another from sums[0]. False when
 * there would be too many; `cut` is set in any case. */
typedef bool vc_moment_method(vc_tile_work *work, vc_cutting *cut);

vc_moment_method VC_EVERY_LEVEL(vc_moment_planes);

#endif
