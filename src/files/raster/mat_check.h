/* The lengths within a MATLAB file of format 5, which libmatio does not check. Other formats
 * pass. */
#ifndef VC_FILES_RASTER_MAT_CHECK_H
#define VC_FILES_RASTER_MAT_CHECK_H

#include "files/format.h"

/* Whether each variable's length leads to the next, and the last to the file's end. */
bool io_mat_is_whole(FILE *file, int64_t size);

/* False if a numeric array is found to hold fewer cells than `layout` has. */
bool io_mat_may_hold(FILE *file, const char *name, const io_layout *layout);

#endif
