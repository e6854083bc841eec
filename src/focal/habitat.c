/* The entry point of the habitat model. */
#include "core/number.h"
#include "focal/plan.h"

#include <stdlib.h>

#define MAX_CLASSES (1 << 24)

static const vicinal_habitat_options defaults = {.size = sizeof defaults};

void vicinal_habitat_defaults(vicinal_habitat_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

static int compare_ranges(const void *a, const void *b) {
    const uint64_t first = ((const vc_class_range *)a)->first;
    const uint64_t second = ((const vc_class_range *)b)->first;
    return (first > second) - (first < second);
}

/* Turns the classes into ascending ranges of stored bits. `ranges` has room for two for each. */
static int32_t list_ranges(const vicinal_number *classes, size_t class_count, vicinal_type type,
                           vc_class_range *ranges) {
    size_t count = 0;
    for (size_t i = 0; i < class_count; i++) {
        uint64_t bits = 0;
        if (vc_number_bits(classes[i], type, &bits)) {
            ranges[count++] = (vc_class_range){bits, type == VICINAL_BOOL && bits ? 254 : 0};
            if (vc_type_is_float(type) && bits == 0) {
                ranges[count++] = (vc_class_range){vc_value_bits(-0.0, type), 0};
            }
        }
    }
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    int32_t merged = 0;
    for (size_t i = 0; i < count; i++) {
        vc_class_range *last = merged ? &ranges[merged - 1] : NULL;
        if (last && ranges[i].first - last->first <= last->extra + 1) {
            last->extra = ranges[i].first + ranges[i].extra - last->first;
        } else {
            ranges[merged++] = ranges[i];
        }
    }
    return merged;
}

static vicinal_status run_with_classes(vicinal_context *context, vc_grid *grid, vc_focal_plan *plan,
                                       const vicinal_number *classes, size_t class_count) {
    if (class_count < 1 || class_count > MAX_CLASSES) {
        return VC_BAD_ARGUMENT(context, "classes must list from 1 to %d values, not %zu",
                               MAX_CLASSES, class_count);
    }
    vc_class_range *ranges = vc_allocate(context, 2 * class_count * sizeof *ranges);
    if (!ranges) {
        return VICINAL_ERROR_MEMORY;
    }
    plan->rule.has_classes = true;
    plan->rule.range_count = list_ranges(classes, class_count, grid->source.type, ranges);
    plan->rule.ranges = ranges;
    const vicinal_status status = vc_focal_run(context, grid, plan);
    vc_release(context, ranges);
    return status;
}

vicinal_status vicinal_habitat(vicinal_context *context, const vicinal_view *input,
                               const vicinal_view *output, const vicinal_window *window,
                               vicinal_amount threshold, const vicinal_habitat_options *options) {
    vicinal_habitat_options taken = defaults;
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    VC_TRY(vc_grid_open(context, &grid, input, taken.mask, &output, 1));
    if (output->type != VICINAL_UINT8) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "out must be uint8, not %s",
                       vicinal_type_name(output->type));
    }
    if (isnan(threshold.value) ||
        (threshold.is_percent && (threshold.value < 0 || isinf(threshold.value)))) {
        return VC_BAD_ARGUMENT(context, "threshold cannot be %g%s", threshold.value,
                               threshold.is_percent ? "%" : "");
    }
    if (!taken.classes && taken.class_count) {
        return VC_BAD_ARGUMENT(context, "classes is NULL, but class_count is not 0");
    }
    vc_source_set_nodata(&grid.source, taken.nodata);

    vc_focal_plan plan = {
        .rule = {.is_habitat = true, .stat = VICINAL_STAT_SUM, .threshold = threshold},
        .wrap_x = taken.wrap_x != 0};
    VC_TRY(vc_window_check(context, window, &plan.window));
    if (taken.classes) {
        return run_with_classes(context, &grid, &plan, taken.classes, taken.class_count);
    }
    if (input->type == VICINAL_BOOL) {
        const vicinal_number truth = vicinal_integer(1);
        return run_with_classes(context, &grid, &plan, &truth, 1);
    }
    return vc_focal_run(context, &grid, &plan);
}
