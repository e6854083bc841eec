/* Distances in slabs, which cut the first axis. Each slab notes the last and the first target of
 * each of its lines. The join carries those forward and back, so that a slab learns of each line's
 * nearest targets beyond it, and needs nothing else. */
#ifndef VC_OPS_OBJECTS_DISTANCE_CARRY_H
#define VC_OPS_OBJECTS_DISTANCE_CARRY_H
#include "ops/objects/distance/bands.h"

/* Step 0, on the host. */
vicinal_status vc_note_ends(const vc_object_job *job, const vc_distances *d);

/* Step 1. */
vicinal_status vc_carry_ends(vicinal_context *context, const vicinal_slabs *slabs, int64_t lines,
                             bool is_on_globe);

/* Sets what lies beyond, on the job's side. */
vicinal_status vc_read_ends(const vc_object_job *job, vc_distances *d);

#endif
