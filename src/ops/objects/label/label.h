/* The operations that begin by labeling, for their descriptors. */
#ifndef VC_OPS_OBJECTS_LABEL_LABEL_H
#define VC_OPS_OBJECTS_LABEL_LABEL_H
#include "ops/objects/job.h"

typedef enum vc_labeling_kind { VC_LABEL, VC_FILL_HOLES, VC_SIEVE } vc_labeling_kind;

/* As the public functions. With slabs, `out` is NULL in each step before the results. */
vicinal_status vc_run_labeling(vicinal_context *context, vc_labeling_kind kind,
                               const vicinal_view *input, const vicinal_view *out,
                               const vicinal_object_options *options,
                               const vc_object_setting *setting, uint32_t *count);

VC_INLINE int vc_labeling_steps(vc_labeling_kind kind) { return kind == VC_SIEVE ? 4 : 2; }

#endif
