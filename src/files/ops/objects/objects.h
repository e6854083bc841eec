/* What the drivers of the operations on objects share. */
#ifndef VC_FILES_OPS_OBJECTS_OBJECTS_H
#define VC_FILES_OPS_OBJECTS_OBJECTS_H
#include "files/ops/rasters.h"

extern const vicinal_option_info io_batch_options[];

/* As io_open_rasters. It also tells the operation whether the bands are a volume. */
bool io_open_objects(io_job *job, io_rasters *rasters);

/* Passes the spacing that an image or a stack states, unless the user has given one. */
bool io_pass_spacing(const io_rasters *rasters);

/* tables.c */

typedef struct io_object_table {
    io_output *output;
    int64_t rows;
    bool has_heading;
} io_object_table;

/* `option` is what named the path, in messages. */
bool io_create_table(const io_stream *stream, const char *option, const char *path,
                     io_object_table *table);

/* Measures the stream's inputs into the table, and commits that. */
bool io_measure_stream(io_stream *stream, io_object_table *table);

#endif
