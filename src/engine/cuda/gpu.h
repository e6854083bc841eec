/* What operations use to work on a GPU. All work goes to the context's stream, in order. No CUDA
 * types appear here, so that a file may include this header in a build without CUDA. */
#ifndef VC_ENGINE_CUDA_GPU_H
#define VC_ENGINE_CUDA_GPU_H

#include "engine/accelerator.h"

/* The limits of a GPU, by which kernels are sized. The context's GPU cap lowers them. */
typedef struct vc_gpu_capacity {
    int multiprocessors;
    size_t block_shared;          /* the most shared memory for one block */
    size_t multiprocessor_shared; /* and for all the blocks on a multiprocessor */
    double launch_budget;         /* the cost that one launch may have */
    double fp64_cost;             /* of one float64 operation */
    int architecture;             /* such as 90 */
} vc_gpu_capacity;

VC_EXTERN vicinal_context *vc_gpu_context(const vc_gpu *gpu);
VC_EXTERN int vc_gpu_place(const vc_gpu *gpu);
VC_EXTERN const vc_gpu_capacity *vc_gpu_limits(const vc_gpu *gpu);

/* While the stream is captured into a graph, nothing runs. Each step that would wait for it is then
 * refused by vc_gpu_may_wait, and what the graph's kernels depend on must never be freed. */
VC_EXTERN bool vc_gpu_is_capturing(const vc_gpu *gpu);
VC_EXTERN vicinal_status vc_gpu_may_wait(vc_gpu *gpu);

/* As vc_load_library, for one of NVIDIA's. A file without a folder is also looked for in pip's
 * wheels. What matches `companion` beside the file is loaded first; it may be NULL. */
VC_EXTERN bool vc_gpu_open_library(const char *const *files, const char *companion,
                                   const char *const *names, void **functions);

/* For libraries such as cuFFT: the call's stream, and a place for their plans, which all streams
 * share. */
VC_EXTERN void *vc_gpu_queue(const vc_gpu *gpu);
VC_EXTERN vc_kept *vc_gpu_transforms(vc_gpu *gpu);

/* For code that is compiled at run time: a place to keep it, and the loading of one kernel from a
 * cubin or from PTX. */
VC_EXTERN vc_kept *vc_gpu_rules(vc_gpu *gpu);
VC_EXTERN vicinal_status vc_gpu_load(vc_gpu *gpu, const void *image, const char *name,
                                     void **kernel);
VC_EXTERN void vc_gpu_unload(vc_gpu *gpu, void *kernel);

/* Calls the grid's `cuda` path on pieces of it whose arrays are on the device. engine/pieces.h says
 * how they are cut. */
#define VC_NOT_COPIED VICINAL_CUDA(0) /* the place of arrays that a stage does not use */
VC_EXTERN vicinal_status vc_gpu_stream(vc_gpu *gpu, const vc_grid *grid);

/* Whether an operation may hold this much scratch and still leave room for vc_gpu_stream's pieces.
 */
VC_EXTERN vicinal_status vc_gpu_can_hold(vc_gpu *gpu, size_t bytes, bool *answer);

/* The bytes of scratch that an operation should stay within. */
VC_EXTERN vicinal_status vc_gpu_scratch_budget(vc_gpu *gpu, size_t *bytes);

/* The bytes of device memory that this call may use. */
VC_EXTERN vicinal_status vc_gpu_budget(vc_gpu *gpu, size_t *bytes);

/* Device memory that is valid until the next request for scratch. */
VC_EXTERN vicinal_status vc_gpu_scratch(vc_gpu *gpu, size_t bytes, char **memory);

/* Eight bytes of device memory, set to 0, that are valid until the next such request. */
VC_EXTERN vicinal_status vc_gpu_word(vc_gpu *gpu, void **word);

/* Another such word, for the caller of a path that may take the first. */
VC_EXTERN vicinal_status vc_gpu_outer_word(vc_gpu *gpu, void **word);

/* A small host array for kernels to read. */
typedef struct vc_gpu_table {
    const void *host;
    size_t bytes;
    const void *device; /* set by vc_gpu_tables */
} vc_gpu_table;

/* Places all of a call's tables on the device, unless the last call left the same ones there. */
VC_EXTERN vicinal_status vc_gpu_tables(vc_gpu *gpu, vc_gpu_table *tables, int count);

/* Waits for all the work on the call's stream. */
VC_EXTERN vicinal_status vc_gpu_wait(vc_gpu *gpu);

/* These copy to device memory and from it. A read waits for the stream, and a write of more than
 * 256 kB may wait too. */
VC_EXTERN vicinal_status vc_gpu_write(vc_gpu *gpu, void *device, const void *host, size_t bytes);
VC_EXTERN vicinal_status vc_gpu_read(vc_gpu *gpu, void *host, const void *device, size_t bytes);

/* For a short answer that the host is waiting for: a kernel writes it straight into these bytes of
 * host memory, which the host reads after vc_gpu_wait. */
#define VC_MAILBOX_BYTES 256
VC_EXTERN vicinal_status vc_gpu_mailbox(vc_gpu *gpu, void **mailbox);

VC_EXTERN vicinal_status vc_gpu_fill(vc_gpu *gpu, void *device, int byte, size_t bytes);

/* Costs count simple instructions of single threads, in the worst case. A read from shared memory
 * counts 4 for each 32 bits, and one from device memory VC_GLOBAL_COST. */
#define VC_GLOBAL_COST 24

typedef struct vc_launch {
    const void *kernel; /* __global__ void kernel(Parameters parameters, int64_t first_block) */
    int64_t blocks;     /* numbered first_block + blockIdx.x */
    int threads;
    size_t shared;
    double block_cost;
    bool is_loaded;      /* the kernel comes from vc_gpu_load */
    int64_t most_blocks; /* in one launch, or 0 for any number */
    bool waits_itself;   /* the kernel begins with vc_wait_for_earlier_work */

    /* A launch can be repeated for other arrays of the same layout and alignment if it gives the
     * size of its parameters, and the fields of those that hold addresses: the input's, the
     * output's, and perhaps one more in the input. */
    size_t parameter_bytes;
    const void *addresses[3];
} vc_launch;

#define VC_KEPT_ALIGNMENT 16

typedef struct vc_kept_launch {
    vc_launch launch;
    size_t size; /* of the parameters, or 0 */
    char *input, *output;
    ptrdiff_t offsets[3]; /* of the addresses, or −1 */
    uint64_t parameters[256];
} vc_kept_launch;

/* Makes a kept launch again, on the arrays at these addresses. */
VC_EXTERN vicinal_status vc_gpu_relaunch(vc_gpu *gpu, vc_kept_launch *kept, char *input,
                                         char *output);

/* Runs the blocks in as many launches as it takes to keep each one short. When much work is queued
 * it waits, reports progress, and may be cancelled. */
VC_EXTERN vicinal_status vc_gpu_launch(vc_gpu *gpu, const vc_launch *launch,
                                       const void *parameters);

/* Runs the blocks in one launch, waits for it, and gives the cost of a block by the time it took.
 */
VC_EXTERN vicinal_status vc_gpu_time(vc_gpu *gpu, const vc_launch *launch, const void *parameters,
                                     double *block_cost);

#endif
