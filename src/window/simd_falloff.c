/* Evaluates a row of weights, in loops that the compiler vectorizes. */
#include "base/elementary.h"
#include "window/falloff.h"

void VC_THIS_LEVEL(vc_fall_off)(const vc_falloff *falloff, const double *restrict haversines,
                                int64_t count, double *restrict weights) {
    const double area = falloff->area;
    for (int64_t i = 0; i < count; i++) {
        weights[i] = 0;
    }
    for (int n = falloff->count - 1; n >= 0; n--) {
        const double node = falloff->nodes[n];
        const double term = falloff->terms[n];
        for (int64_t i = 0; i < count; i++) {
            weights[i] = weights[i] * (haversines[i] - node) + term;
        }
    }
    for (int64_t i = 0; !falloff->is_gaussian && i < count; i++) {
        weights[i] = 2 * sqrt(fabs(weights[i]));
    }
    for (int64_t i = 0; i < count; i++) {
        weights[i] = area * vc_moderate_exp(-0.5 * weights[i]);
    }
}
