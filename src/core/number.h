/* Numbers that callers give, as the bits of a cell. */
#ifndef VC_CORE_NUMBER_H
#define VC_CORE_NUMBER_H

#include "core/cell.h"

/* The bits with which `type` stores a number; false when no valid cell can equal it. */
VC_EXTERN bool vc_number_bits(vicinal_number number, vicinal_type type, uint64_t *bits);

/* Sets a source's test for NoData. Its type must be set. */
VC_EXTERN void vc_source_set_nodata(vc_source *source, vicinal_number nodata);

#endif
