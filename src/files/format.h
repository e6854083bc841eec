/* What each format offers, and what formats share. */
#ifndef VC_FILES_FORMAT_H
#define VC_FILES_FORMAT_H

#include "base/os_files.h"
#include "files/raster.h"

#include <stdio.h>

/* Deflate cannot expand data by more than this factor, so a header that needs more is wrong. */
#define IO_MOST_INFLATION 1040

/* An open file whose content has been recognized. The reader may keep `file`, and sets it to NULL.
 */
typedef struct io_input {
    const char *path;
    FILE *file;
    int64_t size;
    const io_read_options *options;
    bool is_recoded; /* `file` is a copy of the text in UTF-8 */
} io_input;

io_reader *io_open_npy(io_input *input, io_error *error);
io_reader *io_open_pnm(io_input *input, io_error *error);
io_reader *io_open_png(io_input *input, io_error *error);
io_reader *io_open_csv(io_input *input, io_error *error);
io_reader *io_open_raw(io_input *input, io_error *error);
io_reader *io_open_metaimage(io_input *input, io_error *error);
io_reader *io_open_wav(io_input *input, io_error *error);
io_reader *io_open_mat(io_input *input, io_error *error);

io_reader *io_open_vti(io_input *input, io_error *error);
io_reader *io_open_npz(io_input *input, io_error *error);
io_reader *io_open_gif(io_input *input, io_error *error);

/* False for a WAV file with fewer samples than it states. */
bool io_riff_is_whole(const io_input *input);

/* Opens `path`, if it is a regular file. */
bool io_open_file(io_input *input, io_error *error);

/* Reads the first bytes, of which there must be some, and rewinds. */
#define IO_HEAD_BYTES 512
bool io_peek(const io_input *input, unsigned char head[IO_HEAD_BYTES], bool *is_text,
             io_error *error);

bool io_is_metaimage(const char *head);

/* An array's cells, one after another. */
typedef struct io_dense {
    char *cells; /* if NULL, they are in `file`, from `start` on */
    FILE *file;
    int64_t start;
    bool is_swapped, is_fortran;
    const char *other_path; /* of that file, if it is not the input itself; else NULL or "" */
} io_dense;

/* It owns the cells and the file, also when it fails. */
io_reader *io_dense_reader(const char *path, const io_layout *layout, const io_dense *dense,
                           io_error *error);
void io_dense_release(const io_dense *dense);

/* Reads a grid of uint16 whose cells are float16. It owns `stored`, which may be NULL. */
io_reader *io_widen_halves(io_reader *stored, io_error *error);

/* What a format does with the cells that have its layout's NoData. It need not heed NaN. */
typedef enum io_missing {
    IO_CANNOT_STATE_MISSING,
    IO_STATES_MISSING,
    IO_DRAWS_MISSING /* it holds levels, not values, and --result-nodata chooses a level */
} io_missing;

enum {
    IO_KEEPS_PLACE = 1, /* GDAL reads the file, and finds its georeferencing */
    IO_KEEPS_AXES = 2,
    IO_KEEPS_CLASS_NAMES = 4,
    IO_KEEPS_RESOLUTION = 8,
    IO_KEEPS_FIELDS = 16,
    IO_KEEPS_COLORS = 32,
    IO_KEEPS_PROFILE = 64,
    IO_KEEPS_SPACING = 128,
    IO_KEEPS_PAGE_AXES = 256
};

struct io_writer {
    const char *path;   /* where it writes */
    const char *shown;  /* the path for messages */
    const char *folder; /* for files of its own, which are removed afterwards */
    io_layout layout;
    io_write_options options;
    io_note note;
    io_missing missing; /* a format sets it when it starts */
    unsigned keeps;     /* the kinds of metadata below that it holds */
    void *state;
    int64_t header_bytes;
    uint32_t held;     /* for a format that encodes several bytes at once */
    int64_t held_rows; /* see io_held_rows */
    bool is_serial;    /* `write` takes the rows of all bands only in their order */

    bool (*write)(io_writer *writer, int64_t band, int64_t row, int64_t rows, const void *cells,
                  io_error *error);
    /* Or NULL. */
    bool (*write_window)(io_writer *writer, const io_window *window, const void *cells,
                         io_error *error);
    bool (*finish)(io_writer *writer, io_error *error);
    void (*close)(io_writer *writer); /* called whatever happened before */
};

/* The side of a cell to write for an axis, counted from the last back; or 0. A side that was stated
 * with a unit comes in `unit` meters, or if that is 0 in its own. */
double io_written_side(const io_layout *layout, int from_last, double unit);

io_writer *io_writer_of(io_output *output);

/* Each sets a writer's state and functions. */
bool io_start_npy(io_writer *writer, io_error *error);
bool io_start_csv(io_writer *writer, io_error *error);
bool io_start_pbm(io_writer *writer, io_error *error);
bool io_start_pgm(io_writer *writer, io_error *error);
bool io_start_ppm(io_writer *writer, io_error *error);
bool io_start_png(io_writer *writer, io_error *error);
bool io_start_raw(io_writer *writer, io_error *error);
bool io_start_metaimage(io_writer *writer, io_error *error);
bool io_start_wav(io_writer *writer, io_error *error);
bool io_start_vti(io_writer *writer, io_error *error);
bool io_start_gif(io_writer *writer, io_error *error);
bool io_start_animation(io_writer *writer, io_error *error);
bool io_start_mat(io_writer *writer, io_error *error);

/* Starts a format that is a header followed by the cells in C's order. */
bool io_dense_start(io_writer *writer, const char *header, int64_t bytes, io_error *error);

/* Reads or writes a window of the cells that lie in a file in C's order from `start` on. On a
 * failure errno says why, and is 0 if the file is too short. */
bool io_move_window(FILE *file, int64_t start, const io_layout *layout, const io_window *window,
                    void *cells, bool writes);

void io_reverse_rows(void *cells, int64_t rows, int64_t row_bytes);

/* Opens a spool: a temporary file of raw cells, in the writer's folder. */
FILE *io_open_spool(const io_writer *writer, io_error *error);

/* For formats that need the cells in another order: `finish` finds such a file in the state. */
bool io_spool_start(io_writer *writer, bool (*finish)(io_writer *, io_error *), io_error *error);

/* For libraries that take a whole array in Fortran's order: `finish` finds it in the state. */
bool io_fortran_start(io_writer *writer, bool (*finish)(io_writer *, io_error *), io_error *error);

/* For formats written through one FILE, which is the writer's state. */
bool io_stream_start(io_writer *writer, io_error *error);
bool io_stream_finish(io_writer *writer, io_error *error);

/* These record errno's cause, and return false. */
bool io_cannot_write(const io_writer *writer, io_error *error);
bool io_cannot_read(const char *path, io_error *error);

bool io_is_truncated(const char *path, io_error *error);
bool io_need_one_band(const io_writer *writer, io_error *error);

/* Zeroed memory, or NULL with the error set. */
void *io_allocate(size_t bytes, io_error *error);

/* Makes room for `count` items in an array from malloc, given the address of its pointer. */
bool io_grow(void *array, int64_t *room, int64_t count, size_t size, io_error *error);

/* The text after the last dot of the file's name, or "". */
const char *io_extension(const char *path);

#endif
