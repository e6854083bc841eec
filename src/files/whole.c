/* Memory for files that are read whole. */
#include "files/whole.h"

#include <math.h>
#include <stdlib.h>

bool io_lacks_memory(const char *path, double bytes, io_error *error) {
    return IO_FAIL(error, "out of memory: %s is read whole, which needs at least %.0fM", path,
                   ceil(bytes / 0x1p20));
}

void *io_hold(const char *path, int64_t bytes, int64_t beside, io_error *error) {
    void *memory = calloc((size_t)bytes + 1, 1);
    if (!memory) {
        io_lacks_memory(path, (double)bytes + (double)beside, error);
    }
    return memory;
}
