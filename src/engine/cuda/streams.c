/* The caller's streams: which buffers a call on one may use, and graph capture.
 *
 * Queued work goes on using its buffers after the call has returned. So each busy stream has a set
 * of its own, and no stream waits for another. A set passes to another stream once its work is
 * done. Streams are told apart by their IDs, because a new stream may get a destroyed one's handle.
 *
 * A call that is captured into a graph starts with an empty set and frees it at its end. The graph
 * records those allocations, and so depends on no buffer of the context. */
#include "engine/cuda/device.h"

#include <vicinal/system.h>

static bool is_idle(const vc_stream_buffers *set) {
    return cudaEventQuery(set->finished) == cudaSuccess;
}

/* The index of the set that the stream has used, or else of an idle one, or else set_count. */
static int find_set(const vc_gpu *gpu, unsigned long long stream_id) {
    for (int i = 0; i < gpu->set_count; i++) {
        if (gpu->sets[i].stream_id == stream_id) {
            return i;
        }
    }
    int found = 0;
    while (found < gpu->set_count && !is_idle(&gpu->sets[found])) {
        found++;
    }
    return found;
}

static vicinal_status choose_set(vc_gpu *gpu) {
    unsigned long long stream_id = 0;
    VC_CUDA(gpu, cudaStreamGetId(gpu->stream, &stream_id));
    int index = find_set(gpu, stream_id);
    if (index == VC_BUSY_STREAMS) {
        index = (int)(stream_id % VC_BUSY_STREAMS);
        VC_CUDA(gpu, cudaStreamWaitEvent(gpu->stream, gpu->sets[index].finished, 0));
    } else if (index == gpu->set_count) {
        VC_CUDA(gpu, cudaEventCreateWithFlags(&gpu->sets[index].finished, cudaEventDisableTiming));
        gpu->set_count++;
    }
    gpu->buffers = &gpu->sets[index];
    gpu->buffers->stream_id = stream_id;
    /* A store is reserved before the work that uses it begins. */
    gpu->holds_state = gpu->context->has_gpu_stores;
    return VICINAL_OK;
}

static vicinal_status ask_capture(vicinal_context *context, cudaStream_t stream, bool *answer) {
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    VC_TRY(vc_cuda_check(context, cudaStreamIsCapturing(stream, &status), "cudaStreamIsCapturing"));
    *answer = status != cudaStreamCaptureStatusNone;
    return VICINAL_OK;
}

vicinal_status vc_join_stream(vc_gpu *gpu) {
    gpu->stream = gpu->context->stream;
    VC_TRY(ask_capture(gpu->context, gpu->stream, &gpu->is_capturing));
    if (!gpu->is_capturing) {
        return choose_set(gpu);
    }
    gpu->buffers = &gpu->graph_set;
    return gpu->has_pool ? VICINAL_OK
                         : VC_FAIL(gpu->context, VICINAL_ERROR_DEVICE,
                                   "this call cannot be captured in a CUDA graph: cuda:%d has no "
                                   "stream-ordered allocator",
                                   gpu->ordinal);
}

static void release_set(vc_gpu *gpu, vc_stream_buffers *set) {
    vc_device_release(gpu, &set->word);
    vc_device_release(gpu, &set->scratch);
    vc_device_release(gpu, &set->tables);
    for (int i = 0; i < VC_STORES; i++) {
        vc_device_release(gpu, &set->stores[i]);
    }
    set->table_bytes = 0;
}

cudaError_t vc_leave_stream(vc_gpu *gpu, bool has_failed) {
    if (gpu->is_capturing) {
        release_set(gpu, &gpu->graph_set);
        gpu->is_capturing = false;
        return cudaSuccess;
    }
    const cudaError_t error =
        gpu->holds_state ? cudaEventRecord(gpu->buffers->finished, gpu->stream) : cudaSuccess;
    if (has_failed) {
        /* After a failure nothing may go on touching the caller's arrays. */
        cudaStreamSynchronize(gpu->up.stream);
        cudaStreamSynchronize(gpu->stream);
        cudaStreamSynchronize(gpu->down.stream);
    }
    return error;
}

void vc_wait_for_earlier_calls(vc_gpu *gpu) {
    for (int i = 0; i < gpu->set_count; i++) {
        cudaEventSynchronize(gpu->sets[i].finished);
    }
}

/* The caller's streams may be gone, so the memory is freed on one of our own. The pool returns it
 * to the system when that stream is waited for. */
void vc_release_stream_buffers(vc_gpu *gpu) {
    gpu->stream = gpu->up.stream;
    for (int i = 0; i < gpu->set_count; i++) {
        release_set(gpu, &gpu->sets[i]);
        cudaEventDestroy(gpu->sets[i].finished);
    }
    if (gpu->set_count > 0) {
        cudaStreamSynchronize(gpu->stream);
    }
}

bool vc_gpu_is_capturing(const vc_gpu *gpu) { return gpu->is_capturing; }

/* What the host does after a wait may depend on the cells, so such a call cannot be repeated. */
vicinal_status vc_gpu_may_wait(vc_gpu *gpu) {
    gpu->context->recording = NULL;
    return gpu->is_capturing ? VC_FAIL(gpu->context, VICINAL_ERROR_DEVICE,
                                       "this call waits for the GPU, so it cannot be captured in a "
                                       "CUDA graph: make it outside the capture")
                             : VICINAL_OK;
}

vicinal_status vc_gpu_wait(vc_gpu *gpu) {
    VC_TRY(vc_gpu_may_wait(gpu));
    VC_CUDA(gpu, cudaStreamSynchronize(gpu->stream));
    gpu->queued = 0;
    return VICINAL_OK;
}

static vicinal_status follow(vc_gpu *gpu, const void *argument) {
    cudaStream_t earlier = *(const cudaStream_t *)argument;
    bool is_capturing = false;
    VC_TRY(ask_capture(gpu->context, earlier, &is_capturing));
    if (is_capturing || gpu->is_capturing) {
        return VC_FAIL(gpu->context, VICINAL_ERROR_DEVICE,
                       "a call on arrays of two streams cannot be captured in a CUDA graph: make "
                       "one stream current in both libraries");
    }
    VC_CUDA(gpu, cudaEventRecord(gpu->handover, earlier));
    VC_CUDA(gpu, cudaStreamWaitEvent(gpu->stream, gpu->handover, 0));
    return VICINAL_OK;
}

vicinal_status vicinal_follow_stream(vicinal_context *context, int device, void *earlier) {
    cudaStream_t stream = earlier;
    return vc_gpu_run(context, device, follow, &stream);
}
