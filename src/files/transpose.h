/* Changing the order of an array's axes through a temporary file, within a bounded memory. */
#ifndef VC_FILES_TRANSPOSE_H
#define VC_FILES_TRANSPOSE_H
#include "files/format.h"

/* A box of an array of any number of axes. */
typedef struct io_box {
    int64_t first[IO_MAX_AXES], count[IO_MAX_AXES];
} io_box;

io_box io_window_box(const io_layout *layout, const io_window *window);

/* Reads or writes a box's dense cells in a file that holds a layout's cells in C's order. */
bool io_move_box(FILE *file, const io_layout *layout, const io_box *box, char *cells, bool writes);

/* Steps through the boxes that have the sides `most`, in raster order. Start with a box of zeros.
 */
bool io_next_box(const io_layout *layout, const int64_t *most, io_box *box);

/* Grows such sides, in whole multiples and from the last axis back, to about so many bytes. It
 * gives the bytes of a box. */
int64_t io_grow_box(const io_layout *layout, int64_t *most, int64_t bytes);

/* Reads or writes a window of the stored cells. They come in order. */
typedef bool io_window_mover(void *user, const io_window *window, char *cells, io_error *error);

typedef struct io_transposition {
    const io_layout *stored, *turned;
    const int8_t *sources; /* for each turned axis, the stored one */
    FILE *file;            /* of the turned cells */
    const char *path;      /* for messages */
    int64_t bytes;         /* of working memory */
    io_job *job;
    io_window_mover *move;
    void *user;
} io_transposition;

/* Fills the file from the stored cells, or else gives those from the file. */
bool io_transpose(const io_transposition *t, bool fills_file, io_error *error);

/* A temporary file for the cells of an input, or NULL. */
FILE *io_open_staging(const char *path, io_error *error);

/* Records that such a file has failed, and returns false. */
bool io_cannot_stage(const char *path, io_error *error);

#endif
