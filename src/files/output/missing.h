/* Missing cells on their way into a file. A command marks them with its layout's NoData. In the
 * file they are NaN among floats, that same value among integers, or the value that the user
 * chose. */
#ifndef VC_FILES_OUTPUT_MISSING_H
#define VC_FILES_OUTPUT_MISSING_H

#include "files/format.h"

typedef struct io_marks {
    vicinal_type type;     /* of the cells that the command passes */
    vicinal_number nodata; /* among those */
    vicinal_number chosen; /* the user's value, if it takes the place of `nodata` */
    io_palette palette;    /* as the command gave it */
    bool rewrites;
    bool has_missing; /* tracked only if the format cannot state its NoData */
    char *cells;      /* the rewritten ones */
    int64_t room;
} io_marks;

/* Before a format starts: gives the writer's layout the type and the NoData of the file. */
bool io_marks_begin(io_marks *marks, io_writer *writer, io_error *error);

/* After the format has started, and has said what it does with missing cells. */
bool io_marks_adapt(io_marks *marks, io_writer *writer, io_error *error);

/* The cells as the file holds them, until the next call. NULL if it cannot hold them. */
const void *io_mark_cells(io_marks *marks, const io_writer *writer, const void *cells,
                          int64_t count, io_error *error);

/* The warning for a file that holds the user's value in its missing cells, but does not state
 * it. */
void io_note_unstated(const io_writer *writer, io_note *note);

/* Records that the result has missing cells that its format cannot state, and returns false. */
bool io_cannot_state_missing(const io_writer *writer, io_error *error);

#endif
