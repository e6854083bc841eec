/* The entry points that take a batch of contours. */
#include "base/cell.h"
#include "base/float_mode.h"
#include "ops/contours/stages.h"

#define LEAST_POINTS 3

static const vicinal_simplify_options simplify_defaults = {.size = sizeof simplify_defaults,
                                                           .keep_topology = -1};
static const vicinal_evolve_options evolve_defaults = {
    .size = sizeof evolve_defaults, .points = -1, .relevance = INFINITY, .keep_topology = -1};

void vicinal_simplify_defaults(vicinal_simplify_options *options, size_t size) {
    vc_give_options(options, size, &simplify_defaults, sizeof simplify_defaults);
}

void vicinal_evolve_defaults(vicinal_evolve_options *options, size_t size) {
    vc_give_options(options, size, &evolve_defaults, sizeof evolve_defaults);
}

/* `cost` is rough nanoseconds for a point on one core. */
static vc_contour_call call_on(const vicinal_contours *input, const vc_thinning *plan,
                               double cost) {
    return (vc_contour_call){.input = input,
                             .place = input->place,
                             .cpu_cost = cost * (double)input->length,
                             .bytes = 4.0 * vc_type_size(input->type) * (double)input->length,
                             .needs_host = plan->keeps_topology || plan->metric,
                             .run = vc_run_thinning,
                             .plan = plan};
}

/* `keep_topology` is the option, which is negative to leave it to the input. */
static vicinal_status thin(vicinal_context *context, const vicinal_contours *contours,
                           vicinal_contours *result, vc_thinning plan, int32_t keep_topology,
                           double cost) {
    vicinal_contours input;
    VC_TRY(vc_take_contours(context, contours, &input));
    plan.keeps_topology = keep_topology < 0 ? input.are_polygons : keep_topology;
    plan.limit = plan.keeps_topology ? fmin(plan.limit, VC_MOST_COORDINATE) : plan.limit;
    const vc_contour_call call = call_on(&input, &plan, cost);
    return vc_run_contours(context, &call, result);
}

/* Gives the limit of coordinates, such that their lengths stay below VC_MOST_COORDINATE. */
static vicinal_status check_metric(vicinal_context *context, const vicinal_metric *metric,
                                   double *limit) {
    const double *t = metric->transform;
    const double axis = metric->semi_major_axis;
    const double scale = fabs(t[1]) + fabs(t[2]) + fabs(t[4]) + fabs(t[5]);
    if (!isfinite(scale + t[0] + t[3]) || t[1] * t[5] == t[2] * t[4]) {
        return VC_BAD_ARGUMENT(context, "the metric's transform must be finite and invertible");
    }
    if (axis != 0 &&
        !(axis > 0 && axis < INFINITY && metric->flattening >= 0 && metric->flattening < 1)) {
        return VC_BAD_ARGUMENT(context, "the metric's ellipsoid must have a positive axis, and a "
                                        "flattening from 0 to below 1");
    }
    const double unit = axis > 0 ? axis * (VC_PI / 180) / (1 - metric->flattening) : 1;
    *limit = VC_MOST_COORDINATE / fmax(scale * unit, 1);
    return VICINAL_OK;
}

vicinal_status vicinal_simplify(vicinal_context *context, const vicinal_contours *contours,
                                vicinal_contours *result, double tolerance,
                                const vicinal_simplify_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_simplify_options taken = simplify_defaults;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    if (!(tolerance >= 0)) {
        return VC_BAD_ARGUMENT(context, "tolerance must be 0 or more, not %g", tolerance);
    }
    if (taken.min_points < 0) {
        return VC_BAD_ARGUMENT(context, "min_points must be 0 or more, not %lld",
                               (long long)taken.min_points);
    }
    if ((unsigned)taken.spikes > VICINAL_SPIKES_DROP) {
        return VC_BAD_ARGUMENT(context, "spikes has the unknown value %d", taken.spikes);
    }
    double limit = VC_MOST_COORDINATE;
    VC_TRY(taken.metric ? check_metric(context, taken.metric, &limit) : VICINAL_OK);
    const vc_thinning plan = {.method = tolerance > 0 ? VC_SPLIT : VC_PRUNE,
                              .keeps_ends = taken.keep_ends,
                              .drops_spikes = taken.spikes == VICINAL_SPIKES_DROP,
                              .min_points = taken.min_points,
                              .tolerance = tolerance,
                              .metric = tolerance > 0 ? taken.metric : NULL,
                              .limit = tolerance > 0 ? limit : INFINITY};
    return thin(context, contours, result, plan, taken.keep_topology, tolerance > 0 ? 15 : 3);
}

vicinal_status vicinal_evolve(vicinal_context *context, const vicinal_contours *contours,
                              vicinal_contours *result, const vicinal_evolve_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_evolve_options taken = evolve_defaults;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    if (taken.points == evolve_defaults.points && taken.relevance == evolve_defaults.relevance) {
        return VC_BAD_ARGUMENT(context, "points or relevance must say when to stop");
    }
    if (taken.points != evolve_defaults.points && taken.points < LEAST_POINTS) {
        return VC_BAD_ARGUMENT(context, "points must be at least %d, not %lld", LEAST_POINTS,
                               (long long)taken.points);
    }
    if (!(taken.relevance >= 0)) {
        return VC_BAD_ARGUMENT(context, "relevance must be 0 or more, not %g", taken.relevance);
    }
    const vc_thinning plan = {.method = VC_EVOLVE,
                              .keeps_simple = taken.keep_simple,
                              .points = (int32_t)vc_clamp(taken.points, LEAST_POINTS, INT32_MAX),
                              .relevance = taken.relevance,
                              .limit = VC_MOST_COORDINATE};
    return thin(context, contours, result, plan, taken.keep_topology, taken.keep_simple ? 250 : 70);
}

vicinal_status vicinal_pack_contours(vicinal_context *context, const vicinal_contours *contours,
                                     vicinal_contours *result) {
    VC_USE_DEFAULT_FLOAT_MODE;
    static const vc_thinning plan = {.method = VC_KEEP_ALL, .limit = INFINITY};
    VC_TRY(vc_begin_call(context));
    return thin(context, contours, result, plan, false, 1);
}

_Static_assert(sizeof(vc_measures) == VICINAL_MEASURES * sizeof(double), "they are the same");

vicinal_status vicinal_measure_contours(vicinal_context *context, const vicinal_contours *contours,
                                        double *measures) {
    VC_USE_DEFAULT_FLOAT_MODE;
    static const vc_thinning plan = {.limit = VC_MOST_COORDINATE};
    vicinal_contours input;
    vicinal_contours result;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_contours(context, contours, &input));
    if (input.count && !measures) {
        return VC_BAD_ARGUMENT(context, "measures is NULL");
    }
    vicinal_contours_defaults(&result, sizeof result);
    result.place = input.place;
    result.x = measures;
    result.point_room = INT64_MAX;
    vc_contour_call call = call_on(&input, &plan, 3);
    call.run = vc_run_measuring;
    return vc_run_contours(context, &call, &result);
}
