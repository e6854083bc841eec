/* The entry point of the focal statistics. */
#include "core/number.h"
#include "core/platform.h"
#include "core/text.h"
#include "focal/plan.h"

#include <stdio.h>

static const char *const stat_names[] = {
    NULL,       "sum",     "mean",     "count",   "var",         "std",
    "min",      "max",     "range",    "median",  NULL,          "majority",
    "minority", "variety", "fraction", "shannon", "edge_density"};

static const vicinal_focal_options defaults = {
    .size = sizeof defaults, .min_valid = {1, 0}, .percentile = 50};

void vicinal_focal_defaults(vicinal_focal_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

vicinal_status vicinal_parse_stat(vicinal_context *context, const char *text, vicinal_stat *stat) {
    return VC_PARSE_ENUM(context, "stat", stat_names, text, stat);
}

vicinal_status vicinal_parse_statistic(vicinal_context *context, const char *text,
                                       vicinal_stat *stat, double *percentile) {
    const size_t digits = text && text[0] == 'p' ? strspn(text + 1, "0123456789.") : 0;
    if (digits == 0) {
        const vicinal_status status = vicinal_parse_stat(context, text, stat);
        const size_t used = strlen(context->error);
        if (status != VICINAL_OK) {
            snprintf(context->error + used, sizeof context->error - used,
                     "; a percentile is written as p90");
        }
        return status;
    }
    char *end = NULL;
    *stat = VICINAL_STAT_PERCENTILE;
    *percentile = vc_strtod(text + 1, &end);
    return end == text + 1 + digits && !*end && *percentile <= 100
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context, "stat must be a percentile from p0 to p100, not '%s'",
                                 text);
}

bool vicinal_stat_is_cell(vicinal_stat stat) {
    return stat == VICINAL_STAT_MIN || stat == VICINAL_STAT_MAX || stat == VICINAL_STAT_MAJORITY ||
           stat == VICINAL_STAT_MINORITY;
}

vicinal_type vicinal_focal_type(vicinal_stat stat, vicinal_type input) {
    if (vicinal_stat_is_cell(stat)) {
        return input;
    }
    if (stat == VICINAL_STAT_COUNT || stat == VICINAL_STAT_VARIETY) {
        return VICINAL_UINT32;
    }
    const bool is_share = stat == VICINAL_STAT_FRACTION || stat == VICINAL_STAT_SHANNON ||
                          stat == VICINAL_STAT_EDGE_DENSITY;
    return is_share || input == VICINAL_FLOAT32 ? VICINAL_FLOAT32 : VICINAL_FLOAT64;
}

static vicinal_status check_stat(vicinal_context *context, vicinal_stat stat,
                                 const vicinal_focal_options *options, vicinal_type input,
                                 vicinal_type output) {
    if (stat < 1 || stat >= VC_COUNT(stat_names)) {
        return VC_BAD_ARGUMENT(context, "stat has the unknown value %d", stat);
    }
    const bool is_cell = vicinal_stat_is_cell(stat);
    if (!vc_type_is_float(output) &&
        (is_cell ? output != input : vicinal_focal_type(stat, input) != VICINAL_UINT32)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE,
                       "dtype of a %s must be %sfloat32 or float64, not %s",
                       stat_names[stat] ? stat_names[stat] : "percentile",
                       is_cell ? "the input's, " : "", vicinal_type_name(output));
    }
    if (!(options->percentile >= 0 && options->percentile <= 100)) {
        return VC_BAD_ARGUMENT(context, "percentile must be from 0 to 100, not %g",
                               options->percentile);
    }
    return stat != VICINAL_STAT_FRACTION || options->classes
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context, "a fraction needs classes: the values whose share it is");
}

static vicinal_status check_weights(vicinal_context *context, vicinal_stat stat,
                                    const vc_window *window) {
    if (window->is_weighted && stat > VICINAL_STAT_COUNT) {
        return VC_BAD_ARGUMENT(context, "a window with weights serves sum, mean and count, not %s",
                               stat_names[stat] ? stat_names[stat] : "a percentile");
    }
    return window->sums_to_zero && stat == VICINAL_STAT_MEAN
               ? VC_BAD_ARGUMENT(context,
                                 "window has weights that sum to 0, so there is no mean: use sum")
               : VICINAL_OK;
}

static vicinal_status check_min_valid(vicinal_context *context, vicinal_amount min_valid) {
    const double value = min_valid.value;
    if (min_valid.is_percent && !(value >= 0 && value <= 100)) {
        return VC_BAD_ARGUMENT(context, "min_valid must be from 0%% to 100%%, not %g%%", value);
    }
    if (!min_valid.is_percent && (!(value >= 0) || value != floor(value))) {
        return VC_BAD_ARGUMENT(context,
                               "min_valid must be a whole number of cells or a percentage such as "
                               "50%%, not %g",
                               value);
    }
    return VICINAL_OK;
}

vicinal_status vicinal_focal(vicinal_context *context, const vicinal_view *input,
                             const vicinal_view *output, vicinal_stat stat,
                             const vicinal_window *window, const vicinal_focal_options *options) {
    vicinal_focal_options taken = defaults;
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    VC_TRY(vc_grid_open(context, &grid, input, taken.mask, &output, 1));
    VC_TRY(vc_grid_set_border(context, &grid, taken.border));
    VC_TRY(check_stat(context, stat, &taken, input->type, output->type));
    vc_source_set_nodata(&grid.source, taken.nodata);

    vc_focal_plan plan = {
        .rule = {.stat = stat,
                 .fill = taken.fill != 0,
                 .quantile = stat == VICINAL_STAT_PERCENTILE ? taken.percentile / 100 : 0.5,
                 .missing_bits =
                     vc_type_is_float(output->type) ? vc_value_bits(NAN, output->type) : 0},
        .min_valid = taken.min_valid,
        .wrap_x = taken.wrap_x != 0};
    uint32_t lacks_value = 0;
    uint64_t nodata = 0;
    if (vicinal_stat_is_cell(stat) && output->type == input->type &&
        vc_number_bits(taken.nodata, input->type, &nodata)) {
        plan.rule.missing_bits = nodata;
    } else if (vicinal_stat_is_cell(stat) && !vc_type_is_float(output->type) && !taken.zero_fills) {
        plan.rule.lacks_value = &lacks_value;
    }
    VC_TRY(vc_window_check(context, window, &plan.window));
    VC_TRY(check_weights(context, stat, &plan.window));
    VC_TRY(check_min_valid(context, taken.min_valid));
    VC_TRY(stat == VICINAL_STAT_FRACTION
               ? vc_focal_run_classes(context, &grid, &plan, taken.classes, taken.class_count)
               : vc_focal_run(context, &grid, &plan));
    return lacks_value ? VC_BAD_ARGUMENT(context,
                                         "some cells have no %s, and %s has no value to mark them: "
                                         "pass nodata, or a float dtype",
                                         stat_names[stat], vicinal_type_name(output->type))
                       : VICINAL_OK;
}
