/* The sieve's choice: each small object follows largest neighbors until one is not small. Sizes
 * never fall over two such steps, so the only circle is of two objects that choose each other.
 *
 * In slabs that takes two more steps. Each slab first tells where the largest neighbor that it sees
 * of each small node leads. The join takes the largest of those, and follows them among the nodes.
 */
#ifndef VC_OPS_OBJECTS_LABEL_SIEVE_H
#define VC_OPS_OBJECTS_LABEL_SIEVE_H
#include "ops/objects/label/seams.h"

/* Step 2, after the sweep for neighbors. */
vicinal_status vc_note_wishes(const vc_object_job *job, const vc_sweep *objects,
                              const vc_seams *seams);

/* Step 3. */
vicinal_status vc_join_wishes(vicinal_context *context, const vicinal_slabs *slabs);

/* Gives the objects their new values, after that sweep. Without slabs there are no nodes. */
vicinal_status vc_choose_values(const vc_object_job *job, const vc_sweep *objects,
                                const vc_seams *seams);

#endif
