/* Which cells of an input are missing, and what the others are worth. A kernel tests a cell against
 * one NoData and one mask, so an input that has more is first converted. */
#ifndef VC_MEANING_MISSING_H
#define VC_MEANING_MISSING_H

#include "meaning/axes.h"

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
    vicinal_number replaced; /* a second NoData, whose cells get the first; or none */
    bool is_scaled;          /* then it is float64, with NaN in all missing cells */
} vc_settled_input;

/* Fills the rest of `input` from its grid. Where `zero_is_empty`, a NoData of 0 gives way to any
 * other. */
vicinal_status vc_settle_input(vicinal_context *context, vc_given_nodata given, bool zero_is_empty,
                               vc_settled_input *input);

VC_INLINE bool vc_needs_converting(const vc_settled_input *input) {
    return input->is_scaled || input->replaced.kind;
}

/* Whether an input has a mask, or a NoData that a cell can hold. */
bool vc_states_missing(const vc_settled_input *input);

/* Writes the stored `cells` of such an input as the operation is to see them. */
vicinal_status vc_convert_input(vicinal_context *context, const vc_settled_input *input,
                                const vicinal_view *cells, const vicinal_view *out);

/* Writes bools, which are set where a cell is NaN or NoData. */
vicinal_status vc_mask_missing(vicinal_context *context, const vicinal_view *cells,
                               vicinal_number nodata, const vicinal_view *mask);

/* Whether any cell on the host is. */
vicinal_status vc_find_missing(vicinal_context *context, const vicinal_view *cells,
                               vicinal_number nodata, bool *found);

#endif
