/* Pixels with their bands side by side: in memory, or in a file if they would outgrow the cache. */
#ifndef VC_FILES_RASTER_PIXELS_H
#define VC_FILES_RASTER_PIXELS_H

#include "files/format.h"

typedef struct io_pixels {
    const char *path; /* of the input */
    io_layout layout;
    char *cells; /* all rows; with a file, room for one */
    FILE *file;
    int64_t start;
    bool has_key;
    char key[24]; /* the pixel in color that is transparent */
} io_pixels;

/* Given the path and the layout, makes room for a decoder's rows. */
bool io_pixels_start(io_pixels *pixels, const io_input *input, io_error *error);

/* The alternative to io_pixels_start for an input that holds raw pixels from its position on. It
 * takes over the input's file. */
bool io_pixels_in_place(io_pixels *pixels, io_input *input, io_error *error);

/* A decoder takes a row, fills it, and then calls io_pixels_keep. With `was_kept` the row comes
 * back as it was last kept, for interlacing. NULL is a failure. */
char *io_pixels_take(const io_pixels *pixels, int64_t row, bool was_kept, io_error *error);
bool io_pixels_keep(const io_pixels *pixels, int64_t row, io_error *error);

void io_pixels_release(const io_pixels *pixels);

/* The reader owns the pixels, also when this fails. Of 2 or 4 bands the last is opacity, and masks
 * the others. */
io_reader *io_pixels_reader(const io_pixels *pixels, io_error *error);

#endif
