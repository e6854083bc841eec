/* What the driver says before any GPU is opened. */
#ifndef VC_ENGINE_CUDA_DRIVER_H
#define VC_ENGINE_CUDA_DRIVER_H

#include <stdbool.h>

/* Whether there is no GPU or no driver at all, as opposed to one that cannot start. */
bool vc_gpu_is_absent(void);

/* The device of the calling thread's CUDA context, or 0 if it has none. This loads the driver's
 * library, but does not start it. */
int vc_current_device(void);

#endif
