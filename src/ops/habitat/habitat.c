/* The entry point of the habitat model. */
#include "ops/habitat/habitat.h"
#include "base/float_mode.h"
#include "base/number.h"
#include "ops/habitat/family.h"

static const vicinal_habitat_options defaults = {.size = sizeof defaults};

void vicinal_habitat_defaults(vicinal_habitat_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

vicinal_status vicinal_habitat(vicinal_context *context, const vicinal_view *input,
                               const vicinal_view *output, const vicinal_window *window,
                               vicinal_amount threshold, const vicinal_habitat_options *options) {
    return vc_habitat(context, input, output, window, threshold, options, (vc_layer_region){0});
}

vicinal_status vc_habitat(vicinal_context *context, const vicinal_view *input,
                          const vicinal_view *output, const vicinal_window *window,
                          vicinal_amount threshold, const vicinal_habitat_options *options,
                          vc_layer_region layers) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_habitat_options taken = defaults;
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    VC_TRY(vc_open_focal_grid(context, input, taken.mask, output, window, layers, &grid));
    VC_TRY(vc_grid_check_type(context, &grid, VICINAL_UINT8));
    if (isnan(threshold.value) ||
        (threshold.is_percent && (threshold.value < 0 || isinf(threshold.value)))) {
        return VC_BAD_ARGUMENT(context, "threshold cannot be %g%s", threshold.value,
                               threshold.is_percent ? "%" : "");
    }
    if (taken.classes || taken.class_count) {
        VC_TRY(vicinal_check_classes(context, taken.classes, taken.class_count, input->type,
                                     taken.nodata));
    }
    if ((taken.classes || input->type == VICINAL_BOOL) && !threshold.is_percent &&
        threshold.value > 0 && threshold.value < 1) {
        return VC_BAD_ARGUMENT(context,
                               "with %s, threshold counts cells, so %g is less than one cell: for "
                               "a share of the window, write %g%%",
                               taken.classes ? "classes" : "bool cells", threshold.value,
                               100 * threshold.value);
    }
    vc_source_set_nodata(&grid.source, taken.nodata);

    vc_focal_plan plan = {
        .family = &vc_habitat_family,
        .spec = {.is_habitat = true, .stat = VICINAL_STAT_SUM, .threshold = threshold},
        .wrap_x = taken.wrap_x != 0,
        .weighs_areas = threshold.is_percent && !taken.weighs_cells_alike};
    VC_TRY(vc_window_check(context, window, &plan.window));
    if (plan.window.is_weighted) {
        return VC_BAD_ARGUMENT(context, "habitat takes no window with weights");
    }
    if (taken.classes) {
        return vc_focal_run_classes(context, &grid, &plan, taken.classes, taken.class_count);
    }
    if (input->type == VICINAL_BOOL) {
        const vicinal_number truth = vicinal_integer(1);
        return vc_focal_run_classes(context, &grid, &plan, &truth, 1);
    }
    return vc_focal_run(context, &grid, &plan);
}
