/* Reading a call's option `param`. */
#ifndef VC_OPS_APPLY_PARAMS_H
#define VC_OPS_APPLY_PARAMS_H

#include "call/options.h"

#include <vicinal/rule.h>

/* Sets the options' `params` and `arrays`, in memory that lasts as long as the call. A parameter is
 * a number, or an array in one of these forms:
 * - a text whose values are parted by commas, and its rows by semicolons;
 * - a list of numbers, for one axis;
 * - a dense array of float64, which has one axis if it is one row with a row stride of 0. */
vicinal_status vc_rule_take_params(vc_call *call, vicinal_apply_options *options);

#endif
