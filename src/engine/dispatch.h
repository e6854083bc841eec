/* Choosing where a call's work runs. */
#ifndef VC_ENGINE_DISPATCH_H
#define VC_ENGINE_DISPATCH_H

#include "engine/context.h"

/* The seconds that a GPU would save on some nanoseconds of one core's work, if it must be sent some
 * bytes. */
double vc_seconds_saved(const vicinal_context *context, double nanoseconds, double bytes);

typedef struct vc_job {
    int place; /* of its arrays: a GPU, if any lies on one */

    /* The seconds that a GPU would save on host arrays: in this call, and in all the calls of a
     * caller that works region by region. */
    double saved, saved_in_all;
    bool is_in_place;

    /* Works on VICINAL_HOST or on VICINAL_CUDA(n), wherever the arrays lie. */
    vicinal_status (*run)(vicinal_context *context, int side, const void *argument);
    const void *argument;
} vc_job;

/* Runs it where the context's device says, and reports where. */
VC_EXTERN vicinal_status vc_dispatch(vicinal_context *context, const vc_job *job);

#endif
