/* The scan of the sites on the GPU. */
#pragma once

#include "engine/cuda/each.cuh"
#include "ops/polygons/outlines.h"

/* Counts the strands of each stretch into `firsts`, which holds zeros; or lists them. */
vicinal_status vc_scan_sites(vc_gpu *gpu, const vc_outlines &o, bool lists);
