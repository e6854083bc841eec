/* The kernel that suits a rule on a GPU. */
#ifndef VC_OPS_APPLY_CUDA_GPU_H
#define VC_OPS_APPLY_CUDA_GPU_H

#include "engine/cuda/gpu.h"
#include "ops/apply/program.h"

typedef struct vc_rule_kernel {
    vc_survey survey;
    const void *entry;
    int threads;
    int rows, cols; /* of a tile; 0 for the direct kernel */
    int band;       /* the rows that its threads compute at once */
    int most_steps; /* of a launch */
} vc_rule_kernel;

/* `goes_on` says that results of the source's own type are to be stepped again. */
vicinal_status vc_rule_choose_kernel(vc_gpu *gpu, const vc_grid *grid, bool goes_on,
                                     vc_rule_kernel *kernel);

/* The columns on each side of a tile that so many steps spoil, in whole chunks of 16 bytes. */
int vc_rule_margin(const vc_grid *grid, int64_t steps);

#endif
