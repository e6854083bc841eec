/* Fits the weights of one row of a geodesic window. */
#include "window/falloff.h"

#include "base/elementary.h"
#include "window/budget.h"

#define FALLOFF_ERROR 1e-12 /* relative to the square of the radius */
#define SERIES_ERROR 1e-15  /* relative to the row's greatest weight */

static double haversine_of(const vc_globe_row *globe, int64_t step) {
    const double sine = vc_turn((double)step * fabs(globe->given->shape.longitude_step) / 720).im;
    return sine * sine;
}

vicinal_status vc_list_haversines(vicinal_context *context, vc_globe_row *globe, int64_t last) {
    const size_t bytes = (size_t)(last + 1) * sizeof(double);
    if (globe->haversines.size < bytes) {
        VC_TRY(vc_window_afford(context, bytes));
        VC_TRY(vc_buffer_reserve(context, &globe->haversines, bytes));
        for (int64_t step = 0; step <= last; step++) {
            ((double *)globe->haversines.data)[step] = haversine_of(globe, step);
        }
    }
    return VICINAL_OK;
}

/* The function is singular at the antipode, and each node divides the error by a factor that
 * follows from how far off that is. */
int vc_count_nodes(const vc_globe_row *globe) {
    const double turns = globe->given->outer / vc_least_radius(globe->body) / (4 * VC_PI);
    const vc_complex half = vc_turn(fmin(turns, 0.25));
    const double factor = (1 - half.re) / (1 + half.re) + globe->body.flattening * half.im;
    int count = 2;
    for (double error = factor; error > FALLOFF_ERROR && count <= VC_MOST_NODES; count++) {
        error *= factor;
    }
    return count <= VC_MOST_NODES ? count : 0;
}

/* The root of a node from 0 to 1. The first is 0, so that the smallest distances keep their digits.
 */
static double root_of_node(int n, int count) { return n ? vc_turn(0.25 * n / (count - 1)).im : 0; }

/* Turns the values at the nodes into the terms of Newton's form. */
static void divide_differences(const double *nodes, int count, double *terms) {
    for (int k = 0; k < count; k++) {
        for (int n = k + 1; n < count; n++) {
            terms[n] = (terms[n] - terms[k]) / (nodes[n] - nodes[k]);
        }
    }
}

void vc_fit_falloff(const vc_globe_row *globe, int64_t dy, int64_t last, vc_falloff *falloff) {
    const vc_window *given = globe->given;
    const double widest = sqrt(haversine_of(globe, last));
    vc_parallel_circle from;
    vc_parallel_circle to;
    vc_globe_circle(globe, globe->row, &from);
    vc_globe_circle(globe, globe->row + dy, &to);
    falloff->area = globe->weighs_areas ? vc_globe_area(&given->shape, globe->row + dy) : 1;
    falloff->is_gaussian = given->is_separable;
    for (int n = 0; n < falloff->count; n++) {
        const double sine = widest * root_of_node(n, falloff->count);
        const double degrees = vc_atan2(sine, sqrt(1 - sine * sine)) * (360 / VC_PI);
        const double lengths =
            vc_geodesic_between(globe->body, from, to, degrees).length / given->shape.radius;
        falloff->nodes[n] = sine * sine;
        falloff->terms[n] = lengths * lengths;
    }
    divide_differences(falloff->nodes, falloff->count, falloff->terms);
}

/* The terms that exp(−t·v) takes from v = 0 to 1. */
static int count_terms(double t) {
    int count = 1;
    for (double error = t; error > SERIES_ERROR && count < VC_SERIES_TERMS;
         error *= t / 4 / count) {
        count++;
    }
    return count;
}

/* It interpolates the weights at nodes, and multiplies Newton's form out. */
void vc_falloff_series(const vc_falloff *falloff, vc_isa isa, double scale,
                       double terms[VC_SERIES_TERMS]) {
    const double widest = falloff->nodes[falloff->count - 1];
    const int count = count_terms(falloff->count > 1 ? falloff->terms[1] * widest * 0.75 : 0);
    double nodes[VC_SERIES_TERMS];
    for (int n = 0; n < count; n++) {
        const double root = root_of_node(n, count);
        nodes[n] = widest * root * root;
    }
    memset(terms, 0, VC_SERIES_TERMS * sizeof *terms);
    VC_AT_LEVEL(vc_fall_off, isa)(falloff, nodes, count, terms);
    for (int n = 0; n < count; n++) {
        nodes[n] *= scale;
    }
    divide_differences(nodes, count, terms);
    for (int k = count - 2; k > 0; k--) {
        for (int n = k; n < count - 1; n++) {
            terms[n] -= nodes[k] * terms[n + 1];
        }
    }
}
