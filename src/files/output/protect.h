/* Telling whether a file is one that the inputs are read from. */
#ifndef VC_FILES_OUTPUT_PROTECT_H
#define VC_FILES_OUTPUT_PROTECT_H

#include "files/format.h"

/* Whether `path` is read as an input: by any name or link, or through an archive, the name of a
 * subdataset or a VRT. */
bool io_is_input(const io_write_options *options, const char *path);

#endif
