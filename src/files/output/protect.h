/* Telling whether a file is one that the inputs are read from. */
#ifndef VC_FILES_OUTPUT_PROTECT_H
#define VC_FILES_OUTPUT_PROTECT_H

#include "files/format.h"

/* Whether `path` is read as an input: by any name or link, or through an archive, the name of a
 * subdataset or a VRT. */
bool io_is_input(const io_write_options *options, const char *path);

/* Whether `test` holds for a source of the VRT that `name` names; false for anything else. It gets
 * the folder that the source is relative to: "", or one that ends in a slash. */
typedef bool io_source_test(const char *source, const char *folder, void *user);
bool io_any_source(const char *name, io_source_test *test, void *user);

#endif
