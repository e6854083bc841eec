/* Files as volumes: whether they can be, and along which axis. */
#ifndef VC_FILES_OPS_VOLUMES_H
#define VC_FILES_OPS_VOLUMES_H
#include "files/ops/rasters.h"

/* Whether the options that are passed make a volume of the input. */
bool io_asks_for_volume(const io_job *job);

/* "frames" or "channels", if a stack says that all its pages are those; else NULL. */
const char *io_name_only_axis(const io_layout *layout);

/* Has the stream take the input's bands as the layers of one or more volumes, or refuses it. */
bool io_take_volumes(io_rasters *rasters);

/* If a window's length has a unit, passes the sides that an image states for its cells. */
bool io_pass_stated_cells(const io_rasters *rasters);

#endif
