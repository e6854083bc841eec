/* Streaming a raster or an image through an operation whose results are grids. */
#ifndef VC_FILES_OPS_RASTERS_H
#define VC_FILES_OPS_RASTERS_H

#include "files/job/files.h"
#include "files/stream/stream.h"

extern const vicinal_option_info io_raster_options[], io_channel_options[];

/* The groups of options that all drivers of rasters end with. */
#define IO_RASTER_GROUPS io_raster_options, io_input_options, io_table_options, io_output_options

typedef struct io_rasters io_rasters;
struct io_rasters {
    io_stream stream; /* its `review` and `user` are the driver's to set */

    /* io_open_rasters sets these. */
    io_reader *reader;
    int64_t first_band, bands; /* of the input, to work on */
    bool is_image;             /* the reader gives gray levels, not what is stored */

    /* The driver may set these. */
    const char *other_input; /* another file that was read */
    /* Gives the output's layout its colors, once the library has checked the options. */
    bool (*begin)(io_rasters *rasters, io_layout *layout);
    void (*summarize)(io_rasters *rasters);

    const char **band_names;
};

typedef enum io_reading {
    IO_AS_STORED,
    IO_AS_IMAGE,       /* gray */
    IO_AS_MAP_OR_IMAGE /* the same, but a map with a color table keeps its classes */
} io_reading;

/* Opens the input. Whatever it returns, end with io_close_rasters. */
bool io_open_rasters(io_job *job, io_rasters *rasters, io_reading reading);

/* Writes the output, and tells the summary. */
bool io_run_rasters(io_rasters *rasters);

void io_close_rasters(io_rasters *rasters);

int64_t io_count_bytes(const void *bytes, int64_t count, uint8_t value);

/* habitat.c */
bool io_is_habitat_palette(const io_palette *palette);

#endif
