/* Text files as people save them. */
#ifndef VC_IO_TEXT_H
#define VC_IO_TEXT_H

#include "io/format.h"

/* The whole file, ending in a zero byte, with no byte order mark and every line ending in "\n".
 * UTF-16 becomes single bytes. Minus signs and no-break spaces become their ASCII twins. The caller
 * frees it. */
char *io_read_text(io_input *input, io_error *error);

#endif
