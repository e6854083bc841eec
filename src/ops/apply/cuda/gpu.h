/* The kernel that suits a rule on a GPU. */
#ifndef VC_OPS_APPLY_CUDA_GPU_H
#define VC_OPS_APPLY_CUDA_GPU_H

#include "engine/cuda/gpu.h"
#include "ops/apply/program.h"

typedef struct vc_rule_kernel {
    vc_ptx_summary summary;
    const void *entry;
    int threads;
    int rows, cols; /* of a tile; 0 for the direct kernel */
    int strip_rows; /* the rows that its threads compute at once */
    int most_steps; /* of a launch */
    size_t shared;  /* the bytes of a volume's rings */
    int resident;   /* blocks on a multiprocessor */
} vc_rule_kernel;

/* `goes_on` says that the results have their sources' own types and are the inputs of further
 * steps. */
vicinal_status vc_rule_choose_kernel(vc_gpu *gpu, const vc_grid *grid, bool goes_on,
                                     vc_rule_kernel *kernel);

/* Lets a kernel have more shared memory than the default of 48 kB. */
vicinal_status vc_rule_allow_shared(vc_gpu *gpu, const vc_rule_kernel *kernel);

/* The columns on each side of a tile whose values are wrong after `steps` fused steps, on a plane
 * rounded up to whole chunks of 16 bytes. */
int vc_rule_margin(const vc_grid *grid, int64_t steps);

#endif
