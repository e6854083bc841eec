/* The weights of a Gaussian or exponential geodesic window along one circle of latitude.
 *
 * Between two circles, the square of the distance is a smooth and almost linear function of
 * h = sin²(Δλ/2). So a long row needs the geodesics to only a few Chebyshev nodes, and a polynomial
 * in h gives the rest, as accurately as those are known. */
#ifndef VC_WINDOW_FALLOFF_H
#define VC_WINDOW_FALLOFF_H
#include "base/isa.h"
#include "window/globe.h"

#define VC_MOST_NODES 16
#define VC_SERIES_TERMS 20

typedef struct vc_falloff {
    int count;
    double nodes[VC_MOST_NODES];
    double terms[VC_MOST_NODES]; /* of Newton's form, in squares of the window's length */
    double area;                 /* by which each weight is multiplied */
    bool is_gaussian;
} vc_falloff;

/* Makes the globe's `haversines` hold h for each step up to `last`. */
vicinal_status vc_list_haversines(vicinal_context *context, vc_globe_row *globe, int64_t last);

/* The nodes that a row needs, or 0 if the window is too large. */
int vc_count_nodes(const vc_globe_row *globe);

/* Fits row `dy` of the current window, up to the step `last`, with the falloff's count of nodes. */
void vc_fit_falloff(const vc_globe_row *globe, int64_t dy, int64_t last, vc_falloff *falloff);

/* Gives a Gaussian's weights themselves as a polynomial in scale·h, from the constant term up. */
void vc_falloff_series(const vc_falloff *falloff, vc_isa isa, double scale,
                       double terms[VC_SERIES_TERMS]);

/* Turns values of h into weights. */
typedef void vc_falloff_kernel(const vc_falloff *falloff, const double *haversines, int64_t count,
                               double *weights);
vc_falloff_kernel VC_EVERY_LEVEL(vc_fall_off);

#endif
