/* Which cells of an input are missing, and what the others are worth. A kernel tests a cell against
 * one NoData and one mask, so an input that states more is first converted. */
#ifndef VC_MEANING_MISSING_H
#define VC_MEANING_MISSING_H

#include "meaning/axes.h"
#include "meaning/conversion.h"

/* The option `nodata`, which adds to what an input states, or clears that. */
typedef struct vc_given_nodata {
    vicinal_number added;
    bool clears;
} vc_given_nodata;

/* An input as an operation sees it. */
typedef struct vc_settled_input {
    vicinal_grid grid;
    vicinal_role roles[VICINAL_MAX_AXES]; /* those that are found from names */
    vicinal_type type;
    vicinal_number nodata;
    vicinal_number replaced; /* the option's NoData, if its cells get the stated one; or none */
    bool is_scaled;          /* then it is float64, with NaN in all missing cells */
    vc_holes holes;          /* the missing values other than the grid's NoData */
} vc_settled_input;

/* Fills the rest of `input` from its grid. Where `zero_is_empty`, a NoData of 0 gives way to any
 * other. */
vicinal_status vc_settle_input(vicinal_context *context, vc_given_nodata given, bool zero_is_empty,
                               vc_settled_input *input);

VC_INLINE bool vc_needs_converting(const vc_settled_input *input) {
    return input->is_scaled || input->holes.value_count || input->holes.range_count;
}

/* Whether an input has a mask, or a NoData that a cell can hold. */
bool vc_states_missing(const vc_settled_input *input);

#endif
