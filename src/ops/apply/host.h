/* What the reference and the CPU share: calling a compiled rule, which may give up. */
#ifndef VC_OPS_APPLY_HOST_H
#define VC_OPS_APPLY_HOST_H

#include "ops/apply/program.h"

#include <stdatomic.h>

typedef struct vc_host_rule {
    void (*entry)(const void *argument);
    atomic_bool has_faulted;
    vc_fault fault;
} vc_host_rule;

typedef vicinal_status vc_host_pass(vicinal_context *context, const vc_grid *grid,
                                    vc_host_rule *rule);

/* Takes all of a grid's steps, in passes of up to `most_steps`. */
vicinal_status vc_host_march(vicinal_context *context, const vc_grid *grid, vc_frame frame,
                             int64_t most_steps, vc_host_pass *pass);

/* False once the rule has given up, on any thread, or the work is cancelled. */
bool vc_host_call(vc_host_rule *rule, const void *argument, vc_worker *worker);

/* What a compiled rule calls. */
extern const vc_host_calls vc_host_services;

#endif
