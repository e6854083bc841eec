/* Windows on the ground: radii in meters, and rasters that go around the world. */
#ifndef VC_CLI_GROUND_H
#define VC_CLI_GROUND_H

#include "cli/strips.h"

extern const cli_flag cli_ground_flags[];

/* The circle that a radius such as "20" or "500m" means on the input. */
bool cli_circle(const cli_strips *strips, const char *radius, vicinal_window *window);

/* Whether to join the east and west edges: as the flags say, or else if the input spans 360°. */
bool cli_wraps_x(const cli_strips *strips);

#endif
