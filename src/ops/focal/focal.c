/* The entry point of the focal statistics. */
#include "base/float_mode.h"
#include "base/number.h"
#include "base/os.h"
#include "base/spelling.h"
#include "engine/text.h"
#include "ops/focal/families.h"
#include "ops/focal/rounding/rounding.h"
#include "ops/focal/volume/paths.h"

#include <stdio.h>

static const char *const stat_names[] = {
    NULL,       "sum",     "mean",     "count",   "var",         "std",
    "min",      "max",     "range",    "median",  NULL,          "majority",
    "minority", "variety", "fraction", "shannon", "edge_density"};

static const vicinal_focal_options defaults = {.size = sizeof defaults,
                                               .border = VICINAL_FOCAL_USUAL_BORDER,
                                               .min_valid = {1, 0},
                                               .percentile = 50,
                                               .interpolate = 1};

void vicinal_focal_defaults(vicinal_focal_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

vicinal_status vicinal_parse_stat(vicinal_context *context, const char *text, vicinal_stat *stat) {
    return vc_parse_name(context, "stat", stat_names, VC_COUNT(stat_names), text, (int *)stat);
}

vicinal_status vicinal_parse_statistic(vicinal_context *context, const char *text,
                                       vicinal_stat *stat, double *percentile) {
    VC_USE_DEFAULT_FLOAT_MODE;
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

bool vicinal_stat_takes_classes(vicinal_stat stat) {
    return stat == VICINAL_STAT_FRACTION || stat == VICINAL_STAT_EDGE_DENSITY;
}

static bool is_quantile(vicinal_stat stat) {
    return stat == VICINAL_STAT_MEDIAN || stat == VICINAL_STAT_PERCENTILE;
}

static bool is_count(vicinal_stat stat) {
    return stat == VICINAL_STAT_COUNT || stat == VICINAL_STAT_VARIETY;
}

vicinal_likeness vc_focal_likeness(vicinal_stat stat, const vicinal_focal_options *options) {
    if (vicinal_stat_is_cell(stat) || (is_quantile(stat) && !options->interpolate)) {
        return VICINAL_KEEPS_VALUES;
    }
    const bool has_units =
        stat == VICINAL_STAT_SUM || stat == VICINAL_STAT_STD || stat == VICINAL_STAT_RANGE;
    return is_quantile(stat) || stat == VICINAL_STAT_MEAN ? VICINAL_KEEPS_RANGE
           : has_units                                    ? VICINAL_KEEPS_UNITS
                                                          : VICINAL_KEEPS_NOTHING;
}

bool vc_focal_rounds(vicinal_stat stat, const vicinal_focal_options *options, vicinal_type input,
                     vicinal_type output) {
    const bool is_own = vc_focal_likeness(stat, options) == VICINAL_KEEPS_VALUES && output == input;
    return !vc_type_is_float(output) && !is_own && !(is_count(stat) && vc_type_size(output) >= 4);
}

vicinal_type vicinal_focal_type(vicinal_stat stat, vicinal_type input) {
    if (vicinal_stat_is_cell(stat)) {
        return input;
    }
    if (is_count(stat)) {
        return VICINAL_UINT32;
    }
    const bool is_share = stat == VICINAL_STAT_FRACTION || stat == VICINAL_STAT_SHANNON ||
                          stat == VICINAL_STAT_EDGE_DENSITY;
    return is_share || input == VICINAL_FLOAT32 ? VICINAL_FLOAT32 : VICINAL_FLOAT64;
}

static const char *name_of(vicinal_stat stat) {
    return stat_names[stat] ? stat_names[stat] : "percentile";
}

static vicinal_status check_stat(vicinal_context *context, vicinal_stat stat,
                                 const vicinal_focal_options *options, vicinal_type input) {
    if (stat < 1 || stat >= VC_COUNT(stat_names)) {
        return VC_BAD_ARGUMENT(context, "stat has the unknown value %d", stat);
    }
    if (!(options->percentile >= 0 && options->percentile <= 100)) {
        return VC_BAD_ARGUMENT(context, "percentile must be from 0 to 100, not %g",
                               options->percentile);
    }
    if (!options->classes && !options->class_count) {
        return stat == VICINAL_STAT_FRACTION
                   ? VC_BAD_ARGUMENT(context,
                                     "a fraction needs classes: the values whose share it is")
                   : VICINAL_OK;
    }
    return vicinal_stat_takes_classes(stat)
               ? vicinal_check_classes(context, options->classes, options->class_count, input,
                                       options->nodata)
               : VC_BAD_ARGUMENT(context,
                                 "classes applies only to fraction and edge_density, not to %s",
                                 name_of(stat));
}

static vicinal_status check_weights(vicinal_context *context, vicinal_stat stat,
                                    const vc_window *window) {
    if (window->is_weighted && stat > VICINAL_STAT_COUNT && stat != VICINAL_STAT_FRACTION) {
        return VC_BAD_ARGUMENT(context,
                               "a window with weights serves sum, mean, count and fraction, not %s",
                               name_of(stat));
    }
    if (window->has_negative_weights && stat == VICINAL_STAT_FRACTION) {
        return VC_BAD_ARGUMENT(context, "window has negative weights, so there is no fraction");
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

/* Whether a cell with a result always has itself, a valid cell, in its window. */
static vicinal_status holds_valid_center(vicinal_context *context, const vicinal_window *given,
                                         const vicinal_focal_options *options, bool *answer) {
    vc_window window;
    VC_TRY(vc_window_check(context, given, &window));
    *answer = !options->fill && (window.is_geodesic ? window.shape.shape != VICINAL_WINDOW_ANNULUS
                                                    : vc_window_holds(&window, 0, 0));
    return VICINAL_OK;
}

static vicinal_status choose_nodata(vicinal_context *context, vicinal_type type, vicinal_stat stat,
                                    const vicinal_window *window,
                                    const vicinal_focal_options *options, vicinal_number *nodata) {
    const vicinal_number given = options->result_nodata;
    const bool is_nan = given.kind == VICINAL_NUMBER_REAL && isnan(given.as.real);
    uint64_t bits = 0;
    if (vc_type_is_float(type)) {
        *nodata = vicinal_real(NAN);
        return !given.kind || is_nan
                   ? VICINAL_OK
                   : VC_BAD_ARGUMENT(context, "result_nodata is for integers: floats hold NaN");
    }
    if (is_nan) {
        *nodata = (vicinal_number){VICINAL_NUMBER_NONE, {0}};
        return VICINAL_OK;
    }
    if (given.kind) {
        *nodata = given;
        return vc_number_bits(given, type, &bits)
                   ? VICINAL_OK
                   : VC_BAD_ARGUMENT(context, "result_nodata must be a value that %s can hold",
                                     vicinal_type_name(type));
    }
    bool is_centered = false;
    if (is_count(stat)) {
        const bool may_be_empty = stat == VICINAL_STAT_COUNT && options->min_valid.value == 0;
        VC_TRY(may_be_empty ? holds_valid_center(context, window, options, &is_centered)
                            : VICINAL_OK);
        *nodata = vicinal_unsigned(may_be_empty && !is_centered ? vc_type_max(type) : 0);
        return VICINAL_OK;
    }
    uint64_t beyond = 0;
    bool serves = vc_focal_likeness(stat, options) >= VICINAL_KEEPS_RANGE &&
                  vc_number_bits(options->nodata, type, &bits);
    if (serves && options->border == VICINAL_BORDER_CONSTANT &&
        (!options->cval.kind || vc_number_bits(options->cval, type, &beyond)) && bits == beyond) {
        /* Only a maximum that includes a positive center is sure not to be the border's 0. */
        VC_TRY(holds_valid_center(context, window, options, &is_centered));
        serves = is_centered && stat == VICINAL_STAT_MAX && !vc_type_is_signed(type) && bits == 0;
    }
    *nodata = serves ? options->nodata : (vicinal_number){VICINAL_NUMBER_NONE, {0}};
    return VICINAL_OK;
}

vicinal_status vicinal_focal_nodata(vicinal_context *context, vicinal_type output,
                                    vicinal_stat stat, const vicinal_window *window,
                                    const vicinal_focal_options *options, vicinal_number *nodata) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_focal_options taken = defaults;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    if (output < VICINAL_BOOL || output > VICINAL_FLOAT64) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "dtype must be a real type");
    }
    return nodata ? choose_nodata(context, output, stat, window, &taken, nodata)
                  : VC_BAD_ARGUMENT(context, "nodata is NULL");
}

/* Weights that cancel, such as a Laplacian's, give nonsense once some of them are left out. */
static vicinal_status set_border(vicinal_context *context, vicinal_border border, vc_grid *grid,
                                 vc_focal_plan *plan) {
    const bool needs_all =
        plan->window.has_negative_weights && plan->spec.stat != VICINAL_STAT_COUNT;
    const vicinal_border usual = needs_all ? VICINAL_BORDER_MIRROR : VICINAL_BORDER_SHRINK;
    if (needs_all && (plan->min_valid.is_percent ||
                      plan->min_valid.value < (double)vc_window_cells(&plan->window, 0))) {
        plan->min_valid = vicinal_percent(100);
    }
    return vc_grid_set_border(context, grid, border == VICINAL_FOCAL_USUAL_BORDER ? usual : border);
}

static vicinal_status take_cval(vicinal_context *context, const vicinal_focal_options *options,
                                const vc_grid *grid, bool needs_input_type, vc_focal_plan *plan) {
    uint64_t bits = 0;
    if (!options->cval.kind || vc_number_value(options->cval) == 0) {
        return VICINAL_OK;
    }
    if (options->border != VICINAL_BORDER_CONSTANT) {
        return VC_BAD_ARGUMENT(context, "--cval needs --border=constant");
    }
    plan->cval = options->cval;
    return !needs_input_type || vc_number_bits(options->cval, grid->source.type, &bits)
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context, "--cval must be a value that %s can hold, not %g",
                                 vicinal_type_name(grid->source.type),
                                 vc_number_value(options->cval));
}

static vicinal_status refuse_unmarked(vicinal_context *context, vicinal_stat stat,
                                      const vc_grid *grid, bool rounds) {
    if (grid->source.nodata_mask && !rounds) {
        return VC_BAD_ARGUMENT(context,
                               "some cells have no %s, and the NoData cannot mark them, since the "
                               "constant border makes it a valid result: pass a float dtype, or "
                               "another border",
                               name_of(stat));
    }
    return VC_BAD_ARGUMENT(context,
                           "some cells have no %s, and %s has no value to mark them: pass %s, "
                           "or a float dtype",
                           name_of(stat), vicinal_type_name(grid->targets[0].type),
                           rounds ? VC_OPTION_MARK "result_nodata" : "nodata");
}

/* A statistic that lies between valid cells cannot reach their NoData if that is a limit of the
 * type. Rounding errors can still take it there from a wide integer. */
static bool may_collide(const vc_grid *grid, const vc_focal_plan *plan,
                        const vicinal_focal_options *options, vicinal_number nodata) {
    const vc_source *source = &grid->source;
    const uint64_t most = vc_type_max(source->type);
    uint64_t bits = 0;
    if (!vc_number_bits(nodata, grid->targets->type, &bits)) {
        return false;
    }
    const bool is_limit = bits == most || bits == (vc_type_is_signed(source->type) ? most + 1 : 0);
    return !(is_limit && source->type == grid->targets->type && source->type != VICINAL_BOOL &&
             vc_type_size(source->type) <
                 (plan->window.is_geodesic && plan->window.is_weighted ? 4 : 8) &&
             source->nodata_mask && source->nodata_bits == bits &&
             vc_focal_likeness(plan->spec.stat, options) >= VICINAL_KEEPS_RANGE &&
             !plan->window.has_negative_weights && options->border != VICINAL_BORDER_CONSTANT);
}

static vc_quantile quantile_of(vicinal_stat stat, const vicinal_focal_options *options) {
    const double percent = stat == VICINAL_STAT_PERCENTILE ? options->percentile : 50;
    const bool picks_cell = is_quantile(stat) && !options->interpolate;
    return (vc_quantile){picks_cell ? percent : percent / 100, picks_cell};
}

vicinal_status vicinal_focal(vicinal_context *context, const vicinal_view *input,
                             const vicinal_view *output, vicinal_stat stat,
                             const vicinal_window *window, const vicinal_focal_options *options) {
    return vc_focal(context, input, output, stat, window, options, (vc_layer_region){0});
}

vicinal_status vc_focal(vicinal_context *context, const vicinal_view *input,
                        const vicinal_view *output, vicinal_stat stat, const vicinal_window *window,
                        const vicinal_focal_options *options, vc_layer_region layers) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_focal_options taken = defaults;
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    VC_TRY(vc_open_focal_grid(context, input, taken.mask, output, window, layers, &grid));
    VC_TRY(check_stat(context, stat, &taken, input->type));
    vc_source_set_nodata(&grid.source, taken.nodata);

    vc_focal_plan plan = {
        .spec = {.stat = stat, .fill = taken.fill != 0, .quantile = quantile_of(stat, &taken)},
        .min_valid = taken.min_valid,
        .wrap_x = taken.wrap_x != 0,
        .zero_fills = taken.zero_fills != 0,
        .weighs_areas = !taken.weighs_cells_alike &&
                        (stat == VICINAL_STAT_MEAN || stat == VICINAL_STAT_VAR ||
                         stat == VICINAL_STAT_STD || stat == VICINAL_STAT_FRACTION)};
    const bool rounds = vc_focal_rounds(stat, &taken, input->type, output->type);
    const bool gives_integer_cells = !rounds && !vc_type_is_float(output->type) && !is_count(stat);
    VC_TRY(vc_window_check(context, window, &plan.window));
    VC_TRY(check_weights(context, stat, &plan.window));
    VC_TRY(check_min_valid(context, taken.min_valid));
    VC_TRY(set_border(context, taken.border, &grid, &plan));
    VC_TRY(take_cval(context, &taken, &grid, gives_integer_cells || taken.classes, &plan));
    plan.family = vc_family_of(stat, &plan.window);

    vicinal_number nodata;
    uint32_t lacks_value = 0;
    VC_TRY(choose_nodata(context, output->type, stat, window, &taken, &nodata));
    if (vc_type_is_float(output->type)) {
        plan.spec.missing_bits = vc_value_bits(NAN, output->type);
    } else if (!vc_number_bits(nodata, output->type, &plan.spec.missing_bits) &&
               (!taken.zero_fills || taken.lacks_nodata)) {
        plan.spec.lacks_value = &lacks_value;
    }
    uint32_t collides = 0;
    if (rounds) {
        plan.paths = &vc_rounding_paths;
        plan.spec.rounds = true;
        plan.spec.collides = may_collide(&grid, &plan, &taken, nodata) ? &collides : NULL;
    }
    plan.volume_paths = plan.window.is_volume ? vc_choose_volume_paths(&grid, &plan) : NULL;
    VC_TRY(taken.classes
               ? vc_focal_run_classes(context, &grid, &plan, taken.classes, taken.class_count)
               : vc_focal_run(context, &grid, &plan));
    if ((lacks_value || collides) && taken.lacks_nodata) {
        *taken.lacks_nodata = 1;
    }
    if (collides) {
        return VC_BAD_ARGUMENT(context,
                               "a valid %s is %g, which is the result's NoData: pass another "
                               "--result-nodata, or a wider --dtype",
                               name_of(stat), vc_number_value(nodata));
    }
    return lacks_value && !taken.zero_fills ? refuse_unmarked(context, stat, &grid, rounds)
                                            : VICINAL_OK;
}
