/* The connected regions of a plane. */
#ifndef VC_FILES_OPS_GRAINS_REGIONS_H
#define VC_FILES_OPS_GRAINS_REGIONS_H

#include "files/job/job.h"

/* It has fewer than 2^32 cells. A region is a connected set of cells with one key other than 0. */
typedef struct io_keyed_plane {
    const uint32_t *keys;
    int64_t rows, cols;
    bool wraps, joins_corners;
} io_keyed_plane;

/* Gives each cell its region's number, from 1 in raster order, or 0, and counts the regions. */
bool io_number_regions(io_job *job, const io_keyed_plane *plane, uint32_t *numbers,
                       uint32_t *count);

/* The cells that share a side with a cell, or −1 beyond an edge. */
void io_cells_beside(const io_keyed_plane *plane, int64_t y, int64_t x, int64_t beside[4]);

typedef struct io_region {
    int64_t cells, perimeter;
    uint32_t key;
    bool touches_other; /* region */
} io_region;

/* Gives an entry for each number from 0 to `count`, which the caller frees; or NULL. */
io_region *io_measure_regions(io_job *job, const io_keyed_plane *plane, const uint32_t *numbers,
                              uint32_t count);

/* Whether it has the outline of a line over 32 times as long as it is wide. */
static inline bool io_is_line(const io_region *region) {
    return (double)region->perimeter * (double)region->perimeter > 128 * (double)region->cells;
}

#endif
