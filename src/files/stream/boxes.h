/* Reading and writing boxes of a file's cells. The file is seen as layers, rows and columns: for a
 * raster those are its bands, rows and columns, and for a signal the axes before the samples, the
 * samples, and the axes after them. */
#ifndef VC_FILES_STREAM_BOXES_H
#define VC_FILES_STREAM_BOXES_H

#include "files/job/job.h"

/* Layer n of a grid is the layer first + n · (1 + gap) of its file. */
typedef struct io_layering {
    int64_t first, gap;
} io_layering;

static inline int64_t io_stored_layer(io_layering layering, int64_t layer) {
    return layering.first + layer * (1 + layering.gap);
}

typedef struct io_source {
    io_reader *reader;
    const char *name; /* by which a rule reads it, or NULL */
    vc_box stored;    /* all of the file, seen that way; or one of its volumes */
    int64_t column;   /* of the file, at which the grid's columns begin */
    io_layering layering;
} io_source;

/* A box that runs past an end of the file wraps around it. `mask` is NULL unless the reader has
 * one. Any thread may call these two. */
bool io_read_box(io_job *job, const io_source *source, const vc_box *box, char *cells,
                 uint8_t *mask, io_error *error);

/* `all` is the whole of the layout. The boxes must be the pieces of one cut, in order. */
bool io_write_box(io_job *job, io_output *output, const io_layout *layout, const vc_box *all,
                  const vc_box *box, const char *cells, io_error *error);

static inline int64_t io_box_cells(const vc_box *box) {
    return box->layers * box->rows * box->cols;
}

#endif
