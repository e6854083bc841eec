/* The habitat model on the CPU, on the tiles of sums/cpu/cpu.h. */
#ifndef VC_OPS_HABITAT_CPU_CPU_H
#define VC_OPS_HABITAT_CPU_CPU_H

#include "sums/cpu/cpu.h"

vc_tile_method VC_EVERY_LEVEL(vc_habitat_bounds);

#endif
