/* The entry point of the focal statistics. */
#include "core/number.h"
#include "core/text.h"
#include "focal/plan.h"

static const char *const stat_names[] = {NULL, "sum", "mean", "count"};

static const vicinal_focal_options defaults = {.size = sizeof defaults, .min_valid = {1, 0}};

void vicinal_focal_defaults(vicinal_focal_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

vicinal_status vicinal_parse_stat(vicinal_context *context, const char *text, vicinal_stat *stat) {
    int index = 0;
    VC_TRY(vc_parse_name(context, "stat", stat_names, VC_COUNT(stat_names), text, &index));
    *stat = (vicinal_stat)index;
    return VICINAL_OK;
}

vicinal_type vicinal_focal_type(vicinal_stat stat, vicinal_type input) {
    if (stat == VICINAL_STAT_COUNT) {
        return VICINAL_UINT32;
    }
    return input == VICINAL_FLOAT32 ? VICINAL_FLOAT32 : VICINAL_FLOAT64;
}

static vicinal_status take_min_valid(vicinal_context *context, vicinal_amount min_valid,
                                     const vc_grid *grid, vc_focal_plan *plan) {
    double cells = min_valid.value;
    if (min_valid.is_percent) {
        if (!(min_valid.value >= 0 && min_valid.value <= 100)) {
            return VC_BAD_ARGUMENT(context, "min_valid must be from 0%% to 100%%, not %g%%",
                                   min_valid.value);
        }
        const int64_t whole =
            vc_window_cells(&plan->window, plan->wrap_x ? grid->source.x.whole : 0);
        cells = ceil(min_valid.value * (double)whole / 100);
    } else if (!(cells >= 0) || cells != floor(cells)) {
        return VC_BAD_ARGUMENT(context,
                               "min_valid must be a whole number of cells or a percentage such as "
                               "50%%, not %g",
                               cells);
    }
    plan->rule.min_valid = (uint32_t)fmin(cells, UINT32_MAX);
    return VICINAL_OK;
}

static void set_skipped_frame(const vc_grid *grid, vc_focal_plan *plan) {
    const bool skip = grid->source.y.border == VICINAL_BORDER_SKIP;
    vc_focal_rule *rule = &plan->rule;
    rule->top = skip ? plan->window.reach_rows : 0;
    rule->left = skip && !plan->wrap_x ? plan->window.reach_cols : 0;
    rule->bottom = grid->source.y.whole - rule->top;
    rule->right = grid->source.x.whole - rule->left;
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
    if (stat < 1 || stat >= VC_COUNT(stat_names)) {
        return VC_BAD_ARGUMENT(context, "stat has the unknown value %d", stat);
    }
    if (stat != VICINAL_STAT_COUNT && !vc_type_is_float(output->type)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE,
                       "dtype of a %s must be float32 or float64, not %s", stat_names[stat],
                       vicinal_type_name(output->type));
    }
    vc_source_set_nodata(&grid.source, taken.nodata);

    vc_focal_plan plan = {.rule = {.stat = stat, .fill = taken.fill != 0},
                          .wrap_x = taken.wrap_x != 0};
    VC_TRY(vc_window_check(context, window, &plan.window));
    VC_TRY(take_min_valid(context, taken.min_valid, &grid, &plan));
    set_skipped_frame(&grid, &plan);
    return vc_focal_run(context, &grid, &plan);
}
