/* Your own rule: the C for one cell, compiled at run time for the CPU or the GPU. A rule is native
 * code, and runs with all the rights of the process. */
#ifndef VICINAL_RULE_H
#define VICINAL_RULE_H

#include <vicinal/values.h>

#define VICINAL_RULE_MAX_INPUTS 16
#define VICINAL_RULE_MAX_PARAMS 64
#define VICINAL_RULE_MAX_ARRAYS 16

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

/* A parameter that the rule reads as name(i), or with two axes as name(i, j). */
typedef struct vicinal_rule_array {
    const char *name;
    const double *values; /* on the host, row by row */
    int64_t rows, cols;   /* `rows` is 0 for one axis, whose length is `cols` */
} vicinal_rule_array;

/* An input for which the rule assigns next_NAME. All outputs are the same region, in one place. */
typedef struct vicinal_rule_update {
    const char *name;
    const vicinal_view *output;
    vicinal_number result_nodata; /* default: that of the options */
} vicinal_rule_update;

/* What happens when a rule reads a cell that is NaN, NoData or masked. */
typedef enum vicinal_missing {
    /* A rule that vicinal_rule_handles_missing gets the cell as it is stored. Any other gives a
     * missing result, which with several steps is an error. */
    VICINAL_MISSING_AUTO = 0,
    VICINAL_MISSING_SPREAD = 1, /* the result is missing, at any step */
    VICINAL_MISSING_RAW = 2     /* the rule gets the cell as it is stored */
} vicinal_missing;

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
    vicinal_number result_nodata; /* default: see vicinal_apply_result_nodata */

    vicinal_missing missing;
    /* An integer or bool output of the first input's own type must hold each value exactly, unless
     * this is set. Any other output drops the fraction, and stops at its type's limits. */
    int32_t saturate;
    /* In place of a NoData, for one step: bools beside the output, which are set where the result
     * is missing. The output holds 0 there. Default: NULL. */
    const vicinal_view *result_mask;
    int32_t wrap_x; /* join the east and west edges, whatever the border */

    const char *helpers; /* C functions, constants and macros for the rule; or NULL */
    const vicinal_rule_array *arrays;
    size_t array_count;
    /* With these the rule returns nothing, and each step's results replace their inputs. */
    const vicinal_rule_update *updates;
    size_t update_count;

    /* The layers are a third axis: the rule reads at(dz, dy, dx), and sees `layer`. `first_layer`
     * then counts the volumes of a batch. */
    int32_t is_volume;
    int64_t
        radius_layers; /* if not −1, the default, it takes the place of `radius` across layers */
    /* For a region of a volume: where the first layers of the inputs and the outputs lie among
     * `whole_layers`. All are 0 for a whole volume. */
    int64_t input_layer, output_layer, whole_layers;
} vicinal_apply_options;

/* Pass sizeof(vicinal_apply_options) as `size`. */
VICINAL_API void vicinal_apply_defaults(vicinal_apply_options *options, size_t size);

/* What a rule that handles missing cells sees as NODATA: `result_nodata` if that is set; else
 * `nodata` if it is set and the type stays; else NaN for floats; else none. */
VICINAL_API vicinal_number vicinal_apply_nodata(vicinal_type input, vicinal_type output,
                                                vicinal_number nodata,
                                                vicinal_number result_nodata);

/* What the output holds where it is missing: the same, but NaN for floats unless `result_nodata` is
 * set. */
VICINAL_API vicinal_number vicinal_apply_result_nodata(vicinal_type input, vicinal_type output,
                                                       vicinal_number nodata,
                                                       vicinal_number result_nodata);

/* A `result_nodata` for an integer output that needs one: the greatest value of an unsigned type,
 * or the least of a signed one. None for other types. */
VICINAL_API vicinal_number vicinal_apply_spare_nodata(vicinal_type output);

/* Whether a rule has this word outside its comments. */
VICINAL_API bool vicinal_rule_names(const char *source, const char *word);

/* Whether it names valid, isnan, NODATA, or NAME_valid for one of these names, which may be NULL.
 */
VICINAL_API bool vicinal_rule_handles_missing(const char *source, const char *const *inputs,
                                              size_t count);

/* "auto", "spread", "raw" */
VICINAL_API vicinal_status vicinal_parse_missing(vicinal_context *context, const char *text,
                                                 vicinal_missing *missing);

/* `source` is the body of a C function that returns a cell's new value. It sees at(dy, dx),
 * valid(dy, dx), RADIUS, row, col, step, rand01(), NODATA, and each parameter as a double.
 *
 * With `updates` it assigns next_NAME for each of them instead, and `output` must be NULL.
 *
 * A mistake in the source, a read beyond the radius or an array, a crash, a value that the output
 * must hold exactly and cannot, and a valid result that equals the NoData give
 * VICINAL_ERROR_ARGUMENT. A missing result that the output has no way to mark gives
 * VICINAL_ERROR_ROOM. An input region must reach steps · radius beyond the output. `options` may be
 * NULL.
 *
 * The first rule to run on the CPU installs handlers for the signals of a crash. They pass on to
 * the earlier handlers any signal that does not come from a rule. */
VICINAL_API vicinal_status vicinal_apply(vicinal_context *context, const vicinal_view *input,
                                         const vicinal_view *output, const char *source,
                                         int64_t radius, const vicinal_apply_options *options);

#endif
