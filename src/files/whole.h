/* Memory for files that are read whole. */
#ifndef VC_FILES_WHOLE_H
#define VC_FILES_WHOLE_H

#include "files/format.h"

/* Records that reading `path` needs this much, and returns false. */
bool io_lacks_memory(const char *path, double bytes, io_error *error);

/* Zeroed memory, or NULL with that error. `beside` is what the reader holds besides, for the
 * message. */
void *io_hold(const char *path, int64_t bytes, int64_t beside, io_error *error);

#endif
