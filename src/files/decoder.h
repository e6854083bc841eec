/* Applying what a file states of its values, by the library's rules, as its cells are read. */
#ifndef VC_FILES_DECODER_H
#define VC_FILES_DECODER_H
#include "files/format.h"

typedef struct io_decoder {
    vicinal_grid stated; /* the reader sets its type and the facts on its values */
    vicinal_grid settled;
    bool differs;
    vicinal_context *context; /* its own, because reading has a thread to itself */
} io_decoder;

/* Gives the reader its type, NoData and scale. With `as_doubles`, it is read as a scaled one. It
 * may be called again, for other facts. */
bool io_plan_decoding(io_decoder *decoder, const io_read_options *options, bool as_doubles,
                      io_reader *reader, io_error *error);

/* Where so many stored cells are to be put, within the room for the decoded ones. */
void *io_stored_place(const io_decoder *decoder, void *cells, int64_t count);

bool io_decode(const io_decoder *decoder, void *cells, int64_t count, io_error *error);

/* Sets the facts that one of CF's attributes on missing values gives. */
#define IO_MISSING_ATTRIBUTES "missing_value", "valid_min", "valid_max", "valid_range"
bool io_take_missing(io_decoder *decoder, const char *path, const char *attribute,
                     const vicinal_number *numbers, int64_t count, io_error *error);

#endif
