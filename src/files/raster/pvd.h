/* Writing a ParaView collection: a .pvd that lists a .vti for each time. */
#ifndef VC_FILES_RASTER_PVD_H
#define VC_FILES_RASTER_PVD_H

#include "files/raster.h"

/* The frames of NAME.pvd are its sidecars NAME_TIME.vti, and appear only when it is committed. It
 * fails at once if an old file of such a name may not be replaced. */
io_output *io_create_collection(const char *path, const io_layout *layout, io_write_options options,
                                io_error *error);

/* Whether another output has a name that a frame could get. */
bool io_is_frame_of(io_output *collection, io_output *other);

/* Adds a frame, whose cells `write` gives to io_write. */
bool io_add_to_collection(io_output *collection, int64_t time,
                          bool (*write)(const void *user, io_output *frame), const void *user,
                          io_error *error);

#endif
