/* What a grid states of its x or y axis. Coordinates win over a transform, and an axis's own units
 * over those of the reference system. */
#ifndef VC_MEANING_STATED_AXIS_H
#define VC_MEANING_STATED_AXIS_H
#include "meaning/names.h"

typedef struct vc_stated_axis {
    const char *units;     /* or NULL */
    const double *centers; /* or NULL */
    int64_t length;
    double first, step; /* of its centers; the step is 0 if there is none, or none that is even */
    double meters;      /* in its unit; 0 if that is no known length */
    bool is_longitude;
    bool is_projected; /* CF's name says that it is a map's */
} vc_stated_axis;

vc_stated_axis vc_state_axis(const vicinal_grid *grid, vicinal_role role);

bool vc_is_geographic(const vicinal_grid *grid);

/* Of a geographic grid. */
double vc_degrees_in_unit(const vicinal_grid *grid);

VC_INLINE bool vc_is_rotated(const vicinal_grid *grid) {
    return grid->transform && (grid->transform[2] != 0 || grid->transform[4] != 0);
}

#endif
