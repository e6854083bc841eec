/* The inside of the CUDA layer. */
#ifndef VC_ENGINE_CUDA_DEVICE_H
#define VC_ENGINE_CUDA_DEVICE_H

#include "engine/cuda/gpu.h"
#include "engine/pieces.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

#define VC_CHUNKS 3
#define VC_KNOWN_KERNELS 61
#define VC_KNOWN_ARRAYS 8
#define VC_BUSY_STREAMS                                                                            \
    32 /* that have buffers of their own; a further stream waits for one of them */

/* Device memory that is kept between calls, and only grows. */
typedef struct vc_device_buffer {
    char *data;
    size_t size;
    bool is_pooled; /* it is allocated and freed in stream order, so that nothing waits */
} vc_device_buffer;

/* The buffers that the work queued on one stream uses. */
typedef struct vc_stream_buffers {
    unsigned long long stream_id;
    cudaEvent_t finished; /* recorded after the last call that used these buffers */
    vc_device_buffer scratch, tables, word, stores[VC_STORES];
    vc_buffer table_copy; /* what `tables` holds */
    size_t table_bytes;
} vc_stream_buffers;

/* One direction of copies between pageable host memory and the device. */
typedef struct vc_channel {
    cudaStream_t stream;
    char *pinned; /* VC_CHUNKS chunks */
    size_t chunk_bytes;
    cudaEvent_t copied[VC_CHUNKS]; /* each chunk's last copy */
    int next;
} vc_channel;

/* The driver's own calls, which give a CUresult. */
typedef struct vc_driver {
    int (*get_context)(void **context);
    int (*set_context)(void *context);
    int (*get_device)(int *ordinal);
    int (*get_id)(void *context, unsigned long long *id);
    int (*load)(void **module, const void *image);
    int (*find)(void **function, void *module, const char *name);
    int (*unload)(void *module);
    int (*launch)(const void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                  cudaStream_t stream, void **arguments, void **extra);
    int (*launch_with)(const struct CUlaunchConfig_st *config, const void *function,
                       void **arguments, void **extra);
} vc_driver;

/* NULL when there is no driver for CUDA 12 or later. */
const vc_driver *vc_cuda_driver(void);

/* A period in which the calling thread works in one CUDA context. */
typedef struct vc_cuda_scope {
    void *context;
    unsigned long long id; /* no other context ever has it, whatever its handle */
    void *callers_context;
    enum cudaStreamCaptureMode callers_mode;
} vc_cuda_scope;

/* Works in the thread's current context if that is on this device, as the caller's arrays and
 * streams then belong to it, and else in the device's primary context. */
cudaError_t vc_scope_begin(vc_cuda_scope *scope, int ordinal);
bool vc_scope_is_current(const vc_cuda_scope *scope);
/* Returns to the context of an earlier scope. False if that has been destroyed since. */
bool vc_scope_resume(vc_cuda_scope *scope);
/* Leaves the thread as it was found. */
void vc_scope_end(vc_cuda_scope *scope);

/* A kernel that has been launched before, with the driver's handle for it. */
typedef struct vc_known_kernel {
    const void *kernel;
    cudaFunction_t function;
    bool can_wait; /* it was compiled for an architecture that lets launches overlap */
} vc_known_kernel;

struct vc_gpu {
    vicinal_context *context;
    int ordinal;
    long process;
    vc_gpu_capacity full, capacity;
    double cores, hertz;
    bool has_pool; /* the device has a stream-ordered allocator */

    /* These describe the call at hand, or the last one. */
    vc_cuda_scope scope;
    cudaStream_t stream;
    bool is_capturing;
    vc_stream_buffers *buffers;
    bool holds_state; /* its queued work uses buffers, plans or code that the context may free */
    int entries;      /* calls of vc_gpu_enter that have not been left */
    double queued;    /* the cost launched since the last wait */
    size_t staged;    /* the bytes that staging has taken from this call's budget */

    vc_stream_buffers sets[VC_BUSY_STREAMS], graph_set;
    int set_count;
    cudaEvent_t timers[2]; /* around a launch, under a cap */
    cudaEvent_t handover;  /* from one of the caller's streams to another */
    vc_kept transforms, rules;
    vc_known_kernel kernels[VC_KNOWN_KERNELS]; /* by their addresses */
    const void *placed[VC_KNOWN_ARRAYS];       /* addresses that were found to lie on this GPU */
    int placed_count;

    /* All streams share these, because a call that uses them waits for its work before it returns.
     */
    vc_device_buffer staging;
    void *mailbox;
    vc_channel up, down;
    cudaEvent_t uploaded, computed[2];
};

VC_EXTERN vicinal_status vc_cuda_check(vicinal_context *context, cudaError_t error,
                                       const char *call);

#define VC_CUDA(gpu, call) VC_TRY(vc_cuda_check((gpu)->context, call, #call))

/* A call's work on a GPU lies between these two, which may nest. vc_gpu_leave passes on the work's
 * status. */
vicinal_status vc_gpu_enter(vicinal_context *context, int ordinal, vc_gpu **gpu);
vicinal_status vc_gpu_leave(vc_gpu *gpu, vicinal_status status);

/* The steps of vc_gpu_enter and vc_gpu_leave that concern the caller's stream. vc_join_stream sets
 * `stream`, `is_capturing` and `buffers`. */
vicinal_status vc_join_stream(vc_gpu *gpu);
cudaError_t vc_leave_stream(vc_gpu *gpu, bool has_failed);

/* Waits for the work that earlier calls left queued, on any stream. */
void vc_wait_for_earlier_calls(vc_gpu *gpu);
/* Frees the device memory and the events of all sets. Their work must be done. */
void vc_release_stream_buffers(vc_gpu *gpu);

/* The driver's handle for a kernel that comes from vc_gpu_load and is about to be launched. */
const void *vc_loaded_function(vc_gpu *gpu, const void *kernel);

/* Check that the arrays said to lie on this GPU do. An error blames `name`. */
vicinal_status vc_gpu_check_place(vc_gpu *gpu, const char *name, const void *data);
vicinal_status vc_gpu_check_places(vc_gpu *gpu, const vc_grid *grid);

vicinal_status vc_device_reserve(vc_gpu *gpu, vc_device_buffer *buffer, size_t bytes);
void vc_device_release(vc_gpu *gpu, vc_device_buffer *buffer);

/* An upload is queued on gpu->up.stream. A download runs on gpu->down.stream, and is waited for. */
vicinal_status vc_upload(vc_gpu *gpu, const vc_transfer *transfer);
vicinal_status vc_download(vc_gpu *gpu, const vc_transfer *transfer);

#endif
