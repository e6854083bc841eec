/* Lists of classes as ranges of stored bits. */
#ifndef VC_SUMS_CLASSES_H
#define VC_SUMS_CLASSES_H
#include "sums/arithmetic.h"

/* Gives the number of ranges, which ascend. `ranges` has room for two for each class. */
VC_EXTERN int32_t vc_list_ranges(const vicinal_number *classes, size_t class_count,
                                 vicinal_type type, vc_class_range *ranges);

#endif
