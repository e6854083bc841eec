/* Copying a box of cells between a host array of any layout and a dense buffer, in parallel. This
 * is the host's half of a copy to or from a GPU. */
#ifndef VC_ENGINE_PACKING_H
#define VC_ENGINE_PACKING_H

#include "base/cell.h"
#include "engine/context.h"

/* A box of a host array's cells, and the place of their dense copy on the device. */
typedef struct vc_transfer {
    vc_cells host;
    vc_axis z, y, x; /* the region that `host` holds */
    int size;
    bool swap;  /* the bytes of each cell, when packing */
    vc_box box; /* it may run past the edge of an axis that wraps */
    char *device;
} vc_transfer;

/* These copy `count` cells of the box, from cell `first` in raster order, into `buffer` or out of
 * it. */
VC_EXTERN vicinal_status vc_pack_box(vicinal_context *context, const vc_transfer *transfer,
                                     int64_t first, int64_t count, char *buffer);
VC_EXTERN vicinal_status vc_unpack_box(vicinal_context *context, const vc_transfer *transfer,
                                       int64_t first, int64_t count, const char *buffer);

#endif
