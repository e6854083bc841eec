/* The survey for a value that no cell of an input holds, and that can so mark missing results. */
#ifndef VC_CALL_UNUSED_VALUE_H
#define VC_CALL_UNUSED_VALUE_H
#include "call/operation.h"

/* An operation's `survey`. */
vicinal_status vc_survey_values(vc_call *call, const vc_views *views);

/* After it. `unused` is none if there is no such value. */
vicinal_status vc_find_unused_value(const vc_call *call, vicinal_type type, vicinal_number *unused);
bool vc_has_masked_cells(const vc_call *call);

#endif
