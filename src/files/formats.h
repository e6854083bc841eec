/* Finding the format of a grid's file: an input's by its content, and an output's by its name. */
#ifndef VC_FILES_FORMATS_H
#define VC_FILES_FORMATS_H

#include "files/format.h"

#include <vicinal/io.h>

/* The start of a file. */
typedef struct io_head {
    char bytes[IO_HEAD_BYTES + 1];
    char text[IO_HEAD_BYTES +
              1]; /* the same, but after a byte order mark without it and any zeros */
    bool is_marked;
} io_head;

typedef struct io_format {
    const char *name; /* in the list of formats, or NULL */
    const char *extensions;
    unsigned traits;
    bool (*recognizes)(const io_head *head);
    /* If it gives NULL and sets no error, the file is GDAL's. */
    io_reader *(*open)(io_input *input, io_error *error);
    bool (*start)(io_writer *writer, io_error *error);
    const char *library; /* without which a build has neither function */
} io_format;

/* NULL for a file that is GDAL's, a table, or in no format at all. */
const io_format *io_recognize(const io_head *head);

/* Sets a writer's state and functions. */
bool io_start_format(io_writer *writer, io_error *error);

/* Records that `path` cannot be read without a library, and returns false. */
bool io_lacks_library(const char *path, const char *library, io_error *error);

/* Those that need no GDAL. */
#define IO_FORMATS_SIZE 160
void io_list_own_formats(char text[IO_FORMATS_SIZE]);

#endif
