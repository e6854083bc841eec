/* What the engine asks of a GPU. The folder cuda/ implements it, and in a build without CUDA,
 * cuda/absent.c refuses each request. `ordinal` is the N of "cuda:N". */
#ifndef VC_ENGINE_ACCELERATOR_H
#define VC_ENGINE_ACCELERATOR_H

#include "engine/grid.h"

/* A context's state on one GPU. Operations use it through cuda/gpu.h. */
typedef struct vc_gpu vc_gpu;

/* Whether there is no GPU or no driver at all, as opposed to one that cannot start. */
VC_EXTERN bool vc_gpu_is_absent(void);

/* The device of the calling thread's CUDA context, or 0 if it has none. This loads the driver's
 * library, but does not start it. */
VC_EXTERN int vc_current_device(void);

/* Runs a grid on a GPU, wherever its arrays lie. */
VC_EXTERN vicinal_status vc_gpu_run_grid(vicinal_context *context, int ordinal,
                                         const vc_grid *grid);

/* vc_grid_on_host for a grid with arrays on a GPU: `work` gets host copies of them. */
VC_EXTERN vicinal_status vc_gpu_through_host(vicinal_context *context, int ordinal,
                                             const vc_grid *grid, bool reads_targets,
                                             vc_host_work *work);

/* Runs work that is not a grid's on a GPU. */
typedef vicinal_status vc_gpu_job(vc_gpu *gpu, const void *argument);
VC_EXTERN vicinal_status vc_gpu_run(vicinal_context *context, int ordinal, vc_gpu_job *work,
                                    const void *argument);

/* A quicker way in for work that only launches, with no buffer and no wait. It gives NULL unless
 * the GPU's CUDA context is current and the stream is not being captured. */
VC_EXTERN vc_gpu *vc_gpu_if_current(vicinal_context *context, int ordinal);

/* The bytes to reserve for a store that holds `held`. The next frame may well need a little more.
 */
VC_EXTERN size_t vc_store_bytes(const vicinal_context *context, size_t held, size_t needed);

/* vc_store_reserve and vc_copy_bytes for memory on a GPU. */
VC_EXTERN vicinal_status vc_gpu_store(vicinal_context *context, int ordinal, int store,
                                      size_t bytes, char **memory);
VC_EXTERN vicinal_status vc_gpu_copy(vicinal_context *context, int ordinal, void *to,
                                     const void *from, size_t bytes);

/* Checks that memory which the caller says is on this GPU really is. An error blames `name`. */
VC_EXTERN vicinal_status vc_gpu_check_memory(vicinal_context *context, int ordinal,
                                             const char *name, const void *memory);

/* Frees all that the context holds on any GPU. */
VC_EXTERN void vc_gpu_close_all(vicinal_context *context);

#endif
