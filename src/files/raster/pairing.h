/* Pairing the cells of a further input with those of the first. */
#ifndef VC_FILES_RASTER_PAIRING_H
#define VC_FILES_RASTER_PAIRING_H
#include "files/raster.h"

/* Mirrors a raster whose rows or columns run the other way, and refuses one that does not cover the
 * same cells. One band may serve all of the first's. It owns `layer`, which may be NULL. `option`
 * named it, in messages. */
io_reader *io_pair(io_reader *layer, const io_reader *first, const char *option, io_error *error);

#endif
