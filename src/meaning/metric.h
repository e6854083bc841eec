/* What the coordinates of contours are on the ground, by the grid that describes their place. */
#ifndef VC_MEANING_METRIC_H
#define VC_MEANING_METRIC_H

#include "meaning/axes.h"

#include <vicinal/contours.h>

/* Finds the metric for a ground distance, or refuses it, as vc_find_ground_cells does for cells. */
vicinal_status vc_find_metric(vicinal_context *context, const vicinal_grid *grid,
                              const char *distance, bool takes_map, vicinal_metric *metric);

#endif
