#include "files/ops/grains/regions.h"

static int64_t cell_at(const io_keyed_plane *plane, int64_t y, int64_t x) {
    if (y >= 0 && y < plane->rows && x >= 0 && x < plane->cols) {
        return y * plane->cols + x;
    }
    return plane->wraps ? vc_modulo(y, plane->rows) * plane->cols + vc_modulo(x, plane->cols) : -1;
}

void io_cells_beside(const io_keyed_plane *plane, int64_t y, int64_t x, int64_t beside[4]) {
    beside[0] = cell_at(plane, y - 1, x);
    beside[1] = cell_at(plane, y, x - 1);
    beside[2] = cell_at(plane, y, x + 1);
    beside[3] = cell_at(plane, y + 1, x);
}

bool io_number_regions(io_job *job, const io_keyed_plane *plane, uint32_t *numbers,
                       uint32_t *count) {
    const vicinal_view keys =
        vicinal_host_view(plane->keys, VICINAL_UINT32, plane->rows, plane->cols);
    const vicinal_view out = vicinal_host_view(numbers, VICINAL_UINT32, plane->rows, plane->cols);
    vicinal_object_options options;
    vicinal_object_defaults(&options, sizeof options);
    options.connectivity = plane->joins_corners ? 8 : 4;
    options.boundary = plane->wraps ? VICINAL_BOUNDARY_PERIODIC : VICINAL_BOUNDARY_OPEN;
    return io_check(job, vicinal_label(job->context, &keys, &out, &options, count));
}

io_region *io_measure_regions(io_job *job, const io_keyed_plane *plane, const uint32_t *numbers,
                              uint32_t count) {
    io_region *regions = io_calloc(job, (int64_t)count + 1, sizeof *regions);
    for (int64_t y = 0, cell = 0; regions && y < plane->rows; y++) {
        for (int64_t x = 0; x < plane->cols; x++, cell++) {
            io_region *region = &regions[numbers[cell]];
            int64_t beside[4];
            io_cells_beside(plane, y, x, beside);
            region->key = plane->keys[cell];
            region->cells++;
            for (int i = 0; i < 4; i++) {
                const bool differs = beside[i] >= 0 && numbers[beside[i]] != numbers[cell];
                region->perimeter += differs;
                region->touches_other |= differs && numbers[beside[i]];
            }
        }
    }
    return regions;
}
