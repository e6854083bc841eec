/* What the entry points of this folder do with a call's arrays. */
#ifndef VC_CALL_PARTS_H
#define VC_CALL_PARTS_H

#include "call/operation.h"

/* Has the caller supply the outputs if it does that, and checks them against the plan. */
vicinal_status vc_take_outputs(vc_call *call);

/* Whether the arrays, as they lie in memory, take more than one part. */
bool vc_has_several_parts(const vc_call *call);

/* Each hands the operation all the parts in turn. */
vicinal_status vc_run_parts(vc_call *call);
vicinal_status vc_survey_parts(vc_call *call);

/* Runs the operation on the one part of a slab, with no outputs. */
vicinal_status vc_run_slab(vc_call *call);

/* The same on empty regions of the whole inputs. */
vicinal_status vc_join_slabs(vc_call *call);

/* Runs the operation on a part with no cells, which meets all the checks of its options. */
vicinal_status vc_run_empty_part(vc_call *call);

#define VC_NOT_SUPPLIED "the outputs were not supplied"

/* The request's own, or else that of its first output; or 0. */
static inline vicinal_type vc_output_type(const vicinal_request *r) {
    const bool has_grid = r->output_count && r->outputs && r->outputs->grid;
    return r->output_type || !has_grid ? r->output_type : r->outputs->grid->type;
}

#endif
