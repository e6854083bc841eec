/* The gradient as the references define it. They compute in doubles and round each step to the type
 * of the arithmetic, which gives the same bits as working in that type. NaN stands for a missing
 * value. */
#ifndef VC_OPS_EDGES_DEFINITION_H
#define VC_OPS_EDGES_DEFINITION_H

#include "ops/edges/plan.h"

typedef struct vc_gradient {
    double x, y, magnitude;
} vc_gradient;

double vc_edge_round(const vc_grid *grid, double value);

/* Reads a pixel, with the border applied. */
double vc_edge_pixel(const vc_grid *grid, int64_t layer, int64_t y, int64_t x);

/* The gradient of the pixel at `center`, in an image whose rows are `pitch` apart. */
vc_gradient vc_edge_gradient(const vc_grid *grid, const double *center, int64_t pitch);

#endif
