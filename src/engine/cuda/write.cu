/* Small copies to the device, as the parameters of a kernel. A copy from pageable memory can make
 * the host wait for the stream, and a graph would read that memory again at each replay. A kernel's
 * parameters are taken when it is launched or captured. */
#include "engine/cuda/device.h"

#define PARCEL_BYTES 4000 /* a kernel's parameters may take 4096 */
#define MOST_PARCELS 64
#define THREADS 256

struct Parcel {
    char *to;
    unsigned count;
    char bytes[PARCEL_BYTES];
};

static __global__ void __launch_bounds__(THREADS) deliver(const Parcel parcel) {
    const unsigned at = blockIdx.x * THREADS + threadIdx.x;
    if (at < parcel.count) {
        parcel.to[at] = parcel.bytes[at];
    }
}

vicinal_status vc_gpu_write(vc_gpu *gpu, void *device, const void *host, size_t bytes) {
    if (bytes > MOST_PARCELS * PARCEL_BYTES) {
        /* The copy has read the pageable memory by the time the call returns. */
        VC_TRY(vc_gpu_may_wait(gpu));
        VC_CUDA(gpu, cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, gpu->stream));
        return VICINAL_OK;
    }
    Parcel parcel = {};
    void *arguments[] = {&parcel};
    for (size_t at = 0; at < bytes; at += PARCEL_BYTES) {
        parcel.to = (char *)device + at;
        parcel.count = (unsigned)vc_min((int64_t)(bytes - at), PARCEL_BYTES);
        memcpy(parcel.bytes, (const char *)host + at, parcel.count);
        const dim3 blocks((unsigned)vc_ceil_div(parcel.count, THREADS));
        VC_CUDA(gpu, cudaLaunchKernel((const void *)deliver, blocks, dim3(THREADS), arguments, 0,
                                      gpu->stream));
    }
    return VICINAL_OK;
}
