/* Runs a plan on a list of classes, which it first turns into ranges of stored bits. */
#include "sums/classes.h"

#include "base/number.h"
#include "sums/plan.h"

#include <stdlib.h>

static int compare_ranges(const void *a, const void *b) {
    const uint64_t first = ((const vc_class_range *)a)->first;
    const uint64_t second = ((const vc_class_range *)b)->first;
    return (first > second) - (first < second);
}

int32_t vc_list_ranges(const vicinal_number *classes, size_t class_count, vicinal_type type,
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

vicinal_status vc_focal_run_classes(vicinal_context *context, vc_grid *grid, vc_focal_plan *plan,
                                    const vicinal_number *classes, size_t class_count) {
    vc_class_range *ranges = vc_allocate(context, 2 * class_count * sizeof *ranges);
    if (!ranges) {
        return VICINAL_ERROR_MEMORY;
    }
    plan->spec.has_classes = true;
    plan->spec.range_count = vc_list_ranges(classes, class_count, grid->source.type, ranges);
    plan->spec.ranges = ranges;
    const vicinal_status status = vc_focal_run(context, grid, plan);
    vc_release(context, ranges);
    return status;
}
