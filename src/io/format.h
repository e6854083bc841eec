/* What each format offers, and what formats share. */
#ifndef VC_IO_FORMAT_H
#define VC_IO_FORMAT_H

#include "io/raster.h"

#include <stdio.h>

/* An open file whose content has been recognized. The reader may keep `file`, and sets it to NULL.
 */
typedef struct io_input {
    const char *path;
    FILE *file;
    int64_t size;
    const io_read_options *options;
} io_input;

io_reader *io_open_npy(io_input *input, io_error *error);
io_reader *io_open_pnm(io_input *input, io_error *error);
io_reader *io_open_png(io_input *input, io_error *error);
io_reader *io_open_csv(io_input *input, io_error *error);

/* Sets *is_known when GDAL recognizes the file, even if it then cannot open it. */
io_reader *io_open_gdal(const char *path, const io_read_options *options, bool *is_known,
                        io_error *error);

/* Reads the place that sidecar files give a picture. NULL, with no error, when there is none. */
io_reader *io_open_sidecars(const char *path, const io_read_options *options);

/* A reader of cells that are all in memory, at `strides` bytes for band, row and column. It owns
 * `cells`, also when it fails. Of 2 or 4 bands the last is opacity, and masks the others. */
io_reader *io_memory_reader(const io_input *input, const io_layout *layout, char *cells,
                            const int64_t strides[3], io_error *error);

typedef struct io_writer io_writer;

struct io_writer {
    const char *path;   /* where it writes */
    const char *shown;  /* the path for messages */
    const char *folder; /* for files of its own, which are removed afterwards */
    io_layout layout;
    io_write_options options;
    io_note note;
    void *state;

    bool (*write)(io_writer *writer, int64_t band, int64_t row, int64_t rows, const void *cells,
                  io_error *error);
    bool (*finish)(io_writer *writer, io_error *error);
    void (*close)(io_writer *writer); /* called whatever happened before */
};

/* Each sets a writer's state and functions. */
bool io_start_npy(io_writer *writer, io_error *error);
bool io_start_csv(io_writer *writer, io_error *error);
bool io_start_pbm(io_writer *writer, io_error *error);
bool io_start_pgm(io_writer *writer, io_error *error);
bool io_start_ppm(io_writer *writer, io_error *error);
bool io_start_png(io_writer *writer, io_error *error);
bool io_start_gdal(io_writer *writer, io_error *error);

/* Gives a finished picture its place, in a sidecar file. */
bool io_write_sidecar(const io_writer *writer, io_error *error);

/* For formats written through one FILE, which is the writer's state. */
bool io_stream_start(io_writer *writer, io_error *error);
bool io_stream_finish(io_writer *writer, io_error *error);

/* These record errno's cause, and return false. */
bool io_cannot_write(const io_writer *writer, io_error *error);
bool io_cannot_read(const char *path, io_error *error);

bool io_is_truncated(const char *path, io_error *error);
bool io_need_one_band(const io_writer *writer, io_error *error);

/* NaN for none. */
double io_number_value(vicinal_number number);

/* Zeroed memory, or NULL with the error set. */
void *io_allocate(size_t bytes, io_error *error);

/* The text after the last dot of the file's name, or "". */
const char *io_extension(const char *path);

#endif
