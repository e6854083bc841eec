/* A GPU has no hull tree and no partition tree. It gives up on the contours that would need one,
 * and the CPU selects their points afresh, with the same result. */
#ifndef VC_OPS_CONTOURS_CPU_HANDOVER_H
#define VC_OPS_CONTOURS_CPU_HANDOVER_H

#include "ops/contours/stages.h"

/* The byte of a contour's first point, if the GPU has given up on it. */
#define VC_UNFINISHED 0xff

/* Sets the bytes of those contours, in `stays`, which lies on the GPU as the work's batch does. */
VC_EXTERN vicinal_status vc_finish_on_cpu(const vc_work *work, vc_stage stage, uint8_t *stays);

#endif
