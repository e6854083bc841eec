/* Files as volumes: whether they can be one, and the sides that they state for their voxels. */
#ifndef VC_FILES_OPS_VOLUMES_H
#define VC_FILES_OPS_VOLUMES_H
#include "files/ops/rasters.h"

/* Whether the options that are passed make a volume of the input. */
bool io_asks_for_volume(const io_job *job);

/* The axes before the rows and columns that are longer than 1. */
int io_count_long_axes(const io_layout *layout);

/* Refuses an input whose bands are not the layers of one volume. */
bool io_check_volume(const io_rasters *rasters);

/* If a window's length has a unit, passes the sides that an image states for its cells. */
bool io_pass_stated_cells(const io_rasters *rasters);

#endif
