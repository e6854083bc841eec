/* The inside of the CUDA layer. */
#ifndef VC_CUDA_DEVICE_H
#define VC_CUDA_DEVICE_H

#include "cuda/gpu.h"

#include <cuda_runtime_api.h>

#define VC_CHUNKS 3

/* Device memory that is kept between calls, and only grows. */
typedef struct vc_device_buffer {
    char *data;
    size_t size;
} vc_device_buffer;

/* One direction of copies between pageable host memory and the device. */
typedef struct vc_channel {
    cudaStream_t stream;
    char *pinned; /* VC_CHUNKS chunks */
    size_t chunk_bytes;
    cudaEvent_t copied[VC_CHUNKS]; /* each chunk's last copy */
    int next;
} vc_channel;

/* The driver's own calls, which give a CUresult. They are looked up when a module is first loaded.
 */
typedef union vc_driver {
    struct {
        int (*load)(void **module, const void *image);
        int (*find)(void **function, void *module, const char *name);
        int (*unload)(void *module);
        int (*launch)(const void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                      cudaStream_t stream, void **arguments, void **extra);
    } call;
    void *functions[4];
} vc_driver;

struct vc_gpu {
    vicinal_context *context;
    int ordinal;
    long process;
    vc_gpu_capacity full, capacity;
    double cores, hertz;

    cudaStream_t stream;   /* of the call at hand, or the last one */
    cudaEvent_t finished;  /* the last call's work, which may still use the buffers */
    cudaEvent_t timers[2]; /* around a launch, under a cap */
    int callers_device;
    int entries;   /* calls of vc_gpu_enter that have not been left */
    double queued; /* the cost launched since the last wait */
    size_t staged; /* the bytes that staging has taken from this call's budget */

    vc_device_buffer scratch, tables, staging, word, stores[VC_STORES];
    void *mailbox;
    vc_kept transforms, rules;
    vc_driver driver;
    vc_buffer table_copy; /* what `tables` holds */
    size_t table_bytes;

    vc_channel up, down;
    cudaEvent_t uploaded, computed[2];
};

vicinal_status vc_cuda_check(vicinal_context *context, cudaError_t error, const char *call);

#define VC_CUDA(gpu, call) VC_TRY(vc_cuda_check((gpu)->context, call, #call))

/* A call's work on a GPU lies between these two, which may nest. vc_gpu_leave passes on the work's
 * status. */
vicinal_status vc_gpu_enter(vicinal_context *context, int ordinal, vc_gpu **gpu);
vicinal_status vc_gpu_leave(vc_gpu *gpu, vicinal_status status);

/* Checks that the arrays said to lie on this GPU do. */
vicinal_status vc_gpu_check_places(vc_gpu *gpu, const vc_grid *grid);

/* The bytes of device memory that this call may use. */
vicinal_status vc_gpu_budget(vc_gpu *gpu, size_t *bytes);

vicinal_status vc_device_reserve(vc_gpu *gpu, vc_device_buffer *buffer, size_t bytes);
void vc_device_release(vc_gpu *gpu, vc_device_buffer *buffer);

/* Cells of a host array, by the coordinates of the whole grid, and their dense device copy. */
typedef struct vc_transfer {
    vc_plane host;
    vc_axis y, x;
    int size;
    bool swap;
    vc_box box;
    char *device;
} vc_transfer;

/* An upload is queued on gpu->up.stream. A download runs on gpu->down.stream, and is waited for. */
vicinal_status vc_upload(vc_gpu *gpu, const vc_transfer *transfer);
vicinal_status vc_download(vc_gpu *gpu, const vc_transfer *transfer);

#endif
