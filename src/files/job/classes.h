/* Checks on rasters whose values are the codes of classes. */
#ifndef VC_FILES_JOB_CLASSES_H
#define VC_FILES_JOB_CLASSES_H

#include "files/stream/rasters.h"

/* Refuses a class that no valid cell of the input can have. `classes` may be NULL. */
bool cli_check_classes(const cli_strips *strips, const vicinal_number *classes, size_t count);

/* Refuses an input that has a color table and values other than 0 and 1, unless --as-values is
 * given. A table of grays does not count. */
bool cli_check_amounts(const cli_strips *strips);

#endif
