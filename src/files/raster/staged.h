/* A raster in a temporary file of raw cells, from which any window is quick to read. */
#ifndef VC_FILES_RASTER_STAGED_H
#define VC_FILES_RASTER_STAGED_H
#include "files/raster.h"

/* It has no cells yet, and states what `like` does, which must outlive it. */
io_reader *io_open_staged(const io_reader *like, io_error *error);

/* `mask` is NULL unless the reader has one. */
bool io_write_staged(io_reader *staged, const io_window *window, void *cells, uint8_t *mask,
                     io_error *error);

/* The same with all the cells of `like`. */
io_reader *io_stage(io_job *job, io_reader *like, io_error *error);

#endif
