/* Distances, for their descriptor. */
#ifndef VC_OPS_OBJECTS_DISTANCE_DISTANCE_H
#define VC_OPS_OBJECTS_DISTANCE_DISTANCE_H
#include "ops/objects/job.h"

#define VC_DISTANCE_STEPS 2

/* As the public function. With slabs, `out` is NULL in each step before the results. */
vicinal_status vc_run_distance(vicinal_context *context, const vicinal_view *input,
                               const vicinal_view *out, const vicinal_view *nearest,
                               const vicinal_object_options *options,
                               const vc_object_setting *setting);

/* How many cells along an axis of `whole` the options' `max_distance` reaches. */
int64_t vc_distance_reach(const vicinal_object_options *options, int axis, int64_t whole);

#endif
