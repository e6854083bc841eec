/* Choosing where a call's work runs. */
#ifndef VC_ENGINE_DISPATCH_H
#define VC_ENGINE_DISPATCH_H

#include "engine/context.h"

/* The seconds that a GPU would save on work that takes one core `nanoseconds`, if `bytes` must
 * cross the bus for it. */
double vc_seconds_saved(const vicinal_context *context, double nanoseconds, double bytes);

typedef struct vc_job {
    int place; /* of its arrays: a GPU, if any lies on one */

    /* The seconds that a GPU would save on host arrays: in this call, and in all the calls of a
     * caller that works region by region. */
    double saved, saved_in_all;
    bool is_in_place;

    /* Does the work on `side`, which is VICINAL_HOST or VICINAL_CUDA(n), wherever the arrays lie.
     */
    vicinal_status (*run)(vicinal_context *context, int side, const void *argument);
    const void *argument;
} vc_job;

/* Runs a job on the device that the context asks for, and names that device in the report. */
VC_EXTERN vicinal_status vc_dispatch(vicinal_context *context, const vc_job *job);

#endif
