/* Your own rule: the C for one cell, compiled at run time for the CPU or the GPU. A rule is native
 * code, and runs with all the rights of the process. */
#ifndef VICINAL_RULE_H
#define VICINAL_RULE_H

#include <vicinal/values.h>

#define VICINAL_RULE_MAX_INPUTS 16
#define VICINAL_RULE_MAX_PARAMS 64

/* A further input, which the rule reads as name(dy, dx). It has the first input's shape and place,
 * and is the same region; its type may differ. */
typedef struct vicinal_rule_input {
    const char *name;
    const vicinal_view *cells;
    const vicinal_view *mask; /* or NULL */
    vicinal_number nodata;
} vicinal_rule_input;

typedef struct vicinal_rule_param {
    const char *name;
    double value;
} vicinal_rule_param;

typedef struct vicinal_apply_options {
    size_t size;
    vicinal_border border; /* default: nearest; any but shrink */
    int64_t radius_rows;   /* if not −1, the default, `radius` is only that along a row */
    int64_t steps;         /* default: 1. Each step's result is the next one's first input. */
    int64_t first_step;    /* to continue a run */
    int64_t first_layer;   /* where the input is part of a batch: for rand01() */
    uint64_t seed;

    const vicinal_rule_param *params;
    size_t param_count;

    const char *name;         /* another name for `at`, or NULL */
    const vicinal_view *mask; /* bytes beside the input, nonzero where valid() is false */
    vicinal_number nodata;    /* default: none */
    const vicinal_rule_input *more_inputs;
    size_t more_count;
    vicinal_number result_nodata; /* default: see vicinal_apply_nodata */
} vicinal_apply_options;

/* Pass sizeof(vicinal_apply_options) as `size`. */
VICINAL_API void vicinal_apply_defaults(vicinal_apply_options *options, size_t size);

/* What a rule sees as NODATA: `result_nodata` if that is set; else `nodata` if it is set and the
 * type stays; else NaN for floats; else none. */
VICINAL_API vicinal_number vicinal_apply_nodata(vicinal_type input, vicinal_type output,
                                                vicinal_number nodata,
                                                vicinal_number result_nodata);

/* `source` is the body of a C function that returns a cell's new value, which is converted to the
 * output's type with saturation. It sees at(dy, dx), valid(dy, dx), RADIUS, row, col, step,
 * rand01(), NODATA, and each parameter as a double.
 *
 * A mistake in the source, or a read beyond the radius, gives VICINAL_ERROR_ARGUMENT and names the
 * line. An input region must reach steps · radius beyond the output. `options` may be NULL. */
VICINAL_API vicinal_status vicinal_apply(vicinal_context *context, const vicinal_view *input,
                                         const vicinal_view *output, const char *source,
                                         int64_t radius, const vicinal_apply_options *options);

#endif
