/* Lists of classes: the cell values that an operation counts as one kind. */
#ifndef VICINAL_CLASSES_H
#define VICINAL_CLASSES_H

#include <vicinal/values.h>

/* Parses numbers and ranges of whole numbers, such as "41-43,81". Sets `count` to the number of
 * values, and writes the first `capacity` of them. Pass a capacity of 0 to learn the count. */
VICINAL_API vicinal_status vicinal_parse_classes(vicinal_context *context, const char *name,
                                                 const char *text, vicinal_number *classes,
                                                 size_t capacity, size_t *count);

/* Refuses an empty list, and a class that no valid cell can have: one that `type` cannot hold, NaN,
 * or `nodata`. The operations that take classes make this check themselves. */
VICINAL_API vicinal_status vicinal_check_classes(vicinal_context *context,
                                                 const vicinal_number *classes, size_t count,
                                                 vicinal_type type, vicinal_number nodata);

#endif
