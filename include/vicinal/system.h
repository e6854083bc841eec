/* What this build and this machine can do, and a test of both. */
#ifndef VICINAL_SYSTEM_H
#define VICINAL_SYSTEM_H

#include <vicinal/context.h>

VICINAL_API const char *vicinal_version(void);

/* The SIMD level and the number of threads that the context would use. */
VICINAL_API const char *vicinal_isa(const vicinal_context *context);
VICINAL_API int vicinal_threads(const vicinal_context *context);

/* The CUDA release that the library was built with, such as 13000; 0 for a build without CUDA. */
VICINAL_API int vicinal_cuda_version(void);

/* The number of GPUs. When it is 0, vicinal_context_error() says why. */
VICINAL_API int vicinal_gpu_count(vicinal_context *context);

/* One line about a GPU: its name, architecture and memory. */
VICINAL_API vicinal_status vicinal_gpu_describe(vicinal_context *context, int device, char *text,
                                                size_t size);

/* Makes later work on the context's stream wait for all that has been queued on the cudaStream_t
 * `earlier`, of the same GPU. The host does not wait. */
VICINAL_API vicinal_status vicinal_follow_stream(vicinal_context *context, int device,
                                                 void *earlier);

/* Names a folder site-packages/nvidia, in which the whole process then looks for the NVRTC and
 * cuFFT of pip's wheels if the system has none. The folder that was named last comes first. */
VICINAL_API void vicinal_add_nvidia_folder(const char *path);

/* Told of each operation and path that passed, such as ("habitat", "avx2", 300). With 0 cases, the
 * operation could not be tested, and `path` says why. */
typedef void (*vicinal_selftest_listener)(void *user, const char *operation, const char *path,
                                          int cases);

/* Compares the tuned kernels with the reference on `cases` seeded inputs for each operation: every
 * SIMD level up to the cap when the context's device is "cpu", the GPU when it is "cuda", and both
 * for "auto". `operation` names one operation, or is NULL for all. On a difference, the error
 * describes the failing case. */
VICINAL_API vicinal_status vicinal_selftest(vicinal_context *context, const char *operation,
                                            uint64_t seed, int cases,
                                            vicinal_selftest_listener listener, void *user);

#endif
