/* The weights of a Gaussian or exponential geodesic window along one circle of latitude.
 *
 * Between two circles, the square of the distance is a smooth and almost linear function of
 * h = sin²(Δλ/2). So a long row needs the geodesics to only a few Chebyshev nodes, and a polynomial
 * in h gives the rest, as accurately as those are known. */
#ifndef VC_WINDOW_FALLOFF_H
#define VC_WINDOW_FALLOFF_H
#include "base/isa.h"

#define VC_MOST_NODES 16

typedef struct vc_falloff {
    int count;
    double nodes[VC_MOST_NODES];
    double terms[VC_MOST_NODES]; /* of Newton's form, in squares of the window's length */
    double area;                 /* by which each weight is multiplied */
    bool is_gaussian;
} vc_falloff;

/* Turns values of h into weights. */
typedef void vc_falloff_kernel(const vc_falloff *falloff, const double *haversines, int64_t count,
                               double *weights);
vc_falloff_kernel VC_EVERY_LEVEL(vc_fall_off);

#endif
