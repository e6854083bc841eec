/* Streaming a raster or an image through an operation whose results are grids. */
#ifndef VC_FILES_OPS_RASTERS_H
#define VC_FILES_OPS_RASTERS_H

#include "files/job/files.h"
#include "files/stream/stream.h"

#include <stdio.h>

extern const vicinal_option_info io_raster_options[], io_channel_options[];

/* The groups of options that all drivers of rasters end with. */
#define IO_RASTER_GROUPS io_raster_options, io_input_options, io_table_options, io_output_options

/* For a picture whose missing cells are to be transparent. */
typedef struct io_transparency {
    bool is_wanted, has_missing;
    FILE *file; /* of the results, in a wider type that has a NoData to spare */
    io_layout wide;
    io_write_options options;
} io_transparency;

typedef struct io_rasters io_rasters;
struct io_rasters {
    io_stream stream; /* its `review` and `user` are the driver's to set */

    /* io_open_rasters sets these. */
    io_reader *reader;
    int64_t first_band, bands; /* of the input, to work on */
    bool is_image;             /* the reader gives gray levels, not what is stored */
    io_reader *with_alpha;     /* the reader within that one which has a band of opacity; or NULL */

    /* The driver may set these. */
    const char *other_input; /* another file that was read */
    /* Gives the output's layout its colors, once the library has checked the options. */
    bool (*begin)(io_rasters *rasters, io_layout *layout);
    void (*summarize)(io_rasters *rasters);

    const char **band_names;
    io_transparency transparency;
};

typedef enum io_reading {
    IO_AS_STORED,
    IO_AS_IMAGE,       /* gray */
    IO_AS_MAP_OR_IMAGE /* the same, but a map with a color table keeps its classes */
} io_reading;

/* Opens the input. Whatever it returns, end with io_close_rasters. */
bool io_open_rasters(io_job *job, io_rasters *rasters, io_reading reading);

/* Adds a further input to the stream, paired with the first. `option` named it, in messages. */
bool io_open_further(io_rasters *rasters, const char *option, const char *path,
                     io_read_options options);

/* Arranges an array by --channel-axis, as io_as_raster does. */
io_reader *io_arrange(io_job *job, io_reader *file);

/* Writes the output, and tells the summary. */
bool io_run_rasters(io_rasters *rasters);

void io_close_rasters(io_rasters *rasters);

int64_t io_count_bytes(const void *bytes, int64_t count, uint8_t value);

/* pictures.c */

/* Has focal statistics that stay within a picture's range give the same kind of picture, if the
 * output is one. */
bool io_plan_picture(io_rasters *rasters);

/* Tells the output's layout what it keeps of the input's look. */
void io_keep_look(const io_rasters *rasters, io_layout *layout);

/* Has the stream's results pass through `transparency`. */
bool io_begin_transparency(io_rasters *rasters, const io_write_options *options);

/* habitat.c */
bool io_is_habitat_palette(const io_palette *palette);

#endif
