/* Windows on the ground: lengths in meters, and rasters that go around the world. */
#ifndef VC_FILES_JOB_GROUND_H
#define VC_FILES_JOB_GROUND_H

#include "files/stream/rasters.h"

extern const cli_flag cli_cell_flags[], cli_wrap_flags[];

/* Gives a window the radius, sigma or scale that a length such as "20" or "500m" means on a raster,
 * which may be NULL. `flag` is for messages. */
bool cli_take_radius(cli_run *run, const io_reader *raster, const char *flag, const char *length,
                     vicinal_window *window, bool *is_ground);

/* Refuses --wrap-x together with --no-wrap-x. */
bool cli_check_wrap_flags(cli_run *run);

/* Whether to join the east and west edges: as the flags say, or else if the input spans 360°. */
bool cli_wraps_x(const cli_strips *strips);

#endif
