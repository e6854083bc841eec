/* Results as pictures of 8 bits. A result with a palette keeps its values. Any other is stretched
 * from its least to its greatest value, so its rows wait in a file until both are known. */
#ifndef VC_IO_PICTURE_H
#define VC_IO_PICTURE_H

#include "io/format.h"

/* Writes the whole picture to `file`, taking its rows from io_picture_row in order. */
typedef bool io_encoder(io_writer *writer, FILE *file, const io_palette *palette, io_error *error);

/* With `in_color`, a stretched picture runs through a ramp of colors on the levels 0 to 254, and
 * 255 is NoData. Without, it runs from 0 to 255, NoData is 0, and uint8 results stay as they are.
 */
bool io_picture_start(io_writer *writer, io_encoder *encode, bool in_color, io_error *error);

/* The next row of levels, or NULL. */
const uint8_t *io_picture_row(io_writer *writer, io_error *error);

#endif
