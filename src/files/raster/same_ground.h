/* Whether two grids of one shape cover the same cells. */
#ifndef VC_FILES_RASTER_SAME_GROUND_H
#define VC_FILES_RASTER_SAME_GROUND_H

#include "files/raster.h"

/* How far apart their corners lie at most, in cells of `a`. It is 0 if either has no place on the
 * ground, and infinite if their reference systems cannot be related. */
double io_cells_apart(const io_layout *a, const io_layout *b);

#endif
