/* The lists of cells that a ribbon's bounds leave undecided. */
#pragma once

#include "sums/cuda/ribbon_shape.cuh"

constexpr int VC_MOST_RETRIES = 1023;

struct vc_retry_list {
    int count; /* of the undecided cells, which may be more than the list holds */
    struct {
        uint16_t row, col;
    } cells[VC_MOST_RETRIES];
};

/* Decides the listed cells from float64 sums, and flags as open each ribbon in which that does not
 * settle them all. */
vicinal_status vc_retry_cells(vc_gpu *gpu, const vc_ribbons &ribbons, const vc_retry_list *lists,
                              vc_open_tiles open);
