/* Regions by union-find. A cell's parent never comes after it, so a root is its region's first. */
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

static uint32_t root_of(uint32_t *parents, uint32_t cell) {
    while (parents[cell] != cell) {
        cell = parents[cell] = parents[parents[cell]];
    }
    return cell;
}

static void join_earlier(const io_keyed_plane *plane, int64_t y, int64_t x, uint32_t *parents) {
    static const int steps[4][2] = {{0, -1}, {-1, 0}, {-1, -1}, {-1, 1}};
    const int64_t cell = y * plane->cols + x;
    for (int i = 0; plane->keys[cell] && i < (plane->joins_corners ? 4 : 2); i++) {
        const int64_t other = cell_at(plane, y + steps[i][0], x + steps[i][1]);
        if (other >= 0 && plane->keys[other] == plane->keys[cell]) {
            const uint32_t a = root_of(parents, (uint32_t)cell);
            const uint32_t b = root_of(parents, (uint32_t)other);
            parents[vc_max(a, b)] = (uint32_t)vc_min(a, b);
        }
    }
}

uint32_t io_number_regions(const io_keyed_plane *plane, uint32_t *numbers) {
    const int64_t cells = plane->rows * plane->cols;
    for (int64_t i = 0; i < cells; i++) {
        numbers[i] = (uint32_t)i;
    }
    for (int64_t y = 0; y < plane->rows; y++) {
        for (int64_t x = 0; x < plane->cols; x++) {
            join_earlier(plane, y, x, numbers);
        }
    }
    uint32_t count = 0;
    for (int64_t i = 0; i < cells; i++) {
        numbers[i] = !plane->keys[i] ? 0 : numbers[i] == i ? ++count : numbers[numbers[i]];
    }
    return count;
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
