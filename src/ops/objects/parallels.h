/* The rows of a grid of longitude and latitude, on its ellipsoid. */
#ifndef VC_OPS_OBJECTS_PARALLELS_H
#define VC_OPS_OBJECTS_PARALLELS_H
#include "window/geodesic.h"

#include <vicinal/grid.h>

/* Checks a plane's or a globe's spacing, and completes the ellipsoid. */
VC_EXTERN vicinal_status vc_check_spacing(vicinal_context *context, vicinal_spacing *spacing,
                                          bool is_volume, int64_t rows, int64_t cols);

/* Of a row's centers. */
VC_EXTERN double vc_row_latitude(const vicinal_spacing *spacing, int64_t row);

/* The radii of curvature along the meridian and across it, in semi-major axes. */
VC_EXTERN vc_direction vc_radii_at(const vicinal_spacing *spacing, double latitude);

/* A cell's area, and the lengths of its sides: along a meridian, toward the row before, and toward
 * the row after. A row ends halfway to the next, or at a pole. */
typedef struct vc_cell_sizes {
    double area, side, top, bottom;
} vc_cell_sizes;

VC_EXTERN vc_cell_sizes vc_sizes_in_row(const vicinal_spacing *spacing, int64_t rows, int64_t row);

/* The same as integers under 2^50, whose sums do not depend on their order. */
typedef struct vc_cell_weights {
    uint64_t area, side, top, bottom;
} vc_cell_weights;

typedef struct vc_weight_units {
    double area, length;
} vc_weight_units;

VC_EXTERN vc_weight_units vc_find_weight_units(const vicinal_spacing *spacing, int64_t rows);

struct vc_object_job;

/* Gives the weights of the rows of a job's field, on its side; or NULL on a plane. */
VC_EXTERN vicinal_status vc_weigh_rows(const struct vc_object_job *job,
                                       const vc_cell_weights **weights);

#endif
