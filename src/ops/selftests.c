/* The list of operations that have a selftest. */
#include "base/float_mode.h"
#include "engine/selftest.h"
#include "engine/text.h"

extern const vc_selftest vc_habitat_selftest, vc_focal_selftest, vc_extremes_selftest,
    vc_moments_selftest, vc_order_selftest, vc_shares_selftest, vc_weighted_selftest,
    vc_areas_selftest, vc_sobel_selftest, vc_canny_selftest, vc_gray_selftest, vc_signal_selftest,
    vc_scan_selftest, vc_nucleate_selftest, vc_grow_selftest, vc_coarsen_selftest,
    vc_stats_selftest, vc_color_selftest, vc_trace_selftest, vc_simplify_selftest,
    vc_evolve_selftest, vc_apply_selftest, vc_conversion_selftest, vc_label_selftest,
    vc_measure_selftest, vc_distance_selftest, vc_polygonize_selftest, vc_isolines_selftest,
    vc_topology_selftest, vc_volumes_selftest, vc_slopes_selftest;

vicinal_status vc_apply_check_compilers(vicinal_context *context);

static const vc_selftest *const tests[] = {
    &vc_habitat_selftest,  &vc_focal_selftest,      &vc_extremes_selftest, &vc_moments_selftest,
    &vc_order_selftest,    &vc_shares_selftest,     &vc_weighted_selftest, &vc_areas_selftest,
    &vc_volumes_selftest,  &vc_slopes_selftest,     &vc_sobel_selftest,    &vc_canny_selftest,
    &vc_gray_selftest,     &vc_signal_selftest,     &vc_scan_selftest,     &vc_nucleate_selftest,
    &vc_grow_selftest,     &vc_coarsen_selftest,    &vc_stats_selftest,    &vc_color_selftest,
    &vc_trace_selftest,    &vc_simplify_selftest,   &vc_evolve_selftest,   &vc_topology_selftest,
    &vc_label_selftest,    &vc_measure_selftest,    &vc_distance_selftest, &vc_polygonize_selftest,
    &vc_isolines_selftest, &vc_conversion_selftest, &vc_apply_selftest};

vicinal_status vicinal_selftest(vicinal_context *context, const char *operation, uint64_t seed,
                                int cases, vicinal_selftest_listener listener, void *user) {
    VC_USE_DEFAULT_FLOAT_MODE;
    VC_TRY(vc_begin_call(context));
    if (context->device == VC_DEVICE_REFERENCE) {
        return VC_BAD_ARGUMENT(context, "device must be auto, cpu or cuda: the reference is what "
                                        "they are compared with");
    }
    if (cases < 1) {
        return VC_BAD_ARGUMENT(context, "cases must be at least 1, not %d", cases);
    }
    const char *names[VC_COUNT(tests)];
    for (int i = 0; i < VC_COUNT(tests); i++) {
        names[i] = tests[i]->name;
    }
    int chosen = -1;
    if (operation) {
        VC_TRY(vc_parse_name(context, "operation", names, VC_COUNT(names), operation, &chosen));
    }
    if (context->device == VC_DEVICE_CUDA && vicinal_gpu_count(context) == 0) {
        return VICINAL_ERROR_DEVICE;
    }
    for (int i = 0; i < VC_COUNT(tests); i++) {
        if (chosen < 0 && tests[i] == &vc_apply_selftest &&
            vc_apply_check_compilers(context) != VICINAL_OK) {
            if (listener) {
                listener(user, names[i], context->error, 0);
            }
        } else if (chosen < 0 || chosen == i) {
            VC_TRY(vc_selftest_run(context, tests[i], seed, cases, listener, user));
        }
    }
    return VICINAL_OK;
}
