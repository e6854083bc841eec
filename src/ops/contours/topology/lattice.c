#include "ops/contours/topology/lattice.h"

#define TILE_POINTS 2 /* that a tile has on average, at least */
#define TILE_SIDE 8
#define GRID_SIDE 16

int64_t vc_plan_lattice(vc_topology *t, int64_t layers) {
    if (t->batch.is_real || t->is_reference || t->batch.length == 0) {
        return 0;
    }
    const vc_pixel *p = t->batch.points;
    vc_pixel least = *p;
    vc_pixel greatest = *p;
    for (int64_t at = 0; at < t->batch.length; at++) {
        least.x = p[at].x < least.x ? p[at].x : least.x;
        least.y = p[at].y < least.y ? p[at].y : least.y;
        greatest.x = p[at].x > greatest.x ? p[at].x : greatest.x;
        greatest.y = p[at].y > greatest.y ? p[at].y : greatest.y;
    }
    int64_t cols = ((int64_t)greatest.x - least.x) / TILE_SIDE + 1;
    int64_t rows = ((int64_t)greatest.y - least.y) / TILE_SIDE + 1;
    if (cols * rows > t->batch.length / TILE_POINTS / layers) {
        return 0;
    }
    t->lattice = (vc_site_lattice){least, cols, rows, NULL};
    int64_t bins = 1;
    while (cols * rows > 1) {
        bins += cols * rows;
        cols = vc_ceil_div(cols, GRID_SIDE);
        rows = vc_ceil_div(rows, GRID_SIDE);
    }
    return bins * layers;
}

static void lower_to(uint32_t *least, uint32_t value) { // NOLINT(readability-non-const-parameter)
    uint32_t seen = __atomic_load_n(least, __ATOMIC_RELAXED);
    while (value < seen && !__atomic_compare_exchange_n(least, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
}

/* Sets the bits of a contour's vertices; or once the sites are there, gives them their sites. */
static void place_vertices(const vc_topology *t, int64_t number, void *user, vc_worker *worker) {
    (void)user, (void)worker;
    const vc_contour c = vc_contour_at(&t->batch, number);
    const vc_site_lattice lattice = t->lattice;
    const vc_pixel *points = t->batch.points;
    const uint32_t root = t->root[number];
    for (int64_t at = c.begin; at < c.begin + c.count; at++) {
        const int64_t x = (int64_t)points[at].x - lattice.origin.x;
        const int64_t y = (int64_t)points[at].y - lattice.origin.y;
        const int bit = vc_lattice_bit(x, y);
        vc_lattice_tile *tile = vc_lattice_tile_at(&lattice, root, x, y);
        if (t->stays[at] && t->first_vertex) {
            t->site[at] = vc_lattice_site(tile, bit);
            lower_to(t->first_vertex + t->site[at], (uint32_t)at);
        } else if (t->stays[at] & ~(vc_atomic_read(&tile->bits) >> bit)) {
            vc_atomic_or(&tile->bits, 1ULL << bit);
        }
    }
}

/* Makes the bin of a square of tiles, as far as the lattice reaches. */
// NOLINTNEXTLINE(misc-no-recursion): its depth is a logarithm
static void make_bin(vc_topology *t, vc_bin *bin, uint32_t root, int64_t col, int64_t row,
                     int64_t side) {
    const vc_site_lattice *lattice = &t->lattice;
    const int64_t cols = vc_min(side, lattice->cols - col);
    const int64_t rows = vc_min(side, lattice->rows - row);
    const vc_point corner = {(double)(lattice->origin.x + col * TILE_SIDE),
                             (double)(lattice->origin.y + row * TILE_SIDE)};
    *bin = (vc_bin){.least = corner,
                    .greatest = {corner.x + (double)(cols * TILE_SIDE - 1),
                                 corner.y + (double)(rows * TILE_SIDE - 1)}};
    if (side == 1) {
        const vc_lattice_tile *tile =
            vc_lattice_tile_at(lattice, root, col * TILE_SIDE, row * TILE_SIDE);
        bin->first = tile->first;
        for (uint64_t bits = tile->bits; bits; bits &= bits - 1) {
            const int bit = vc_lowest_bit(bits);
            t->points[bin->first + bin->count++] =
                (vc_point){corner.x + (bit & 7), corner.y + (bit >> 3)};
        }
        return;
    }
    const int64_t step = side / GRID_SIDE;
    bin->scale.x = bin->scale.y = 1.0 / (double)(step * TILE_SIDE);
    bin->cols = (uint16_t)vc_ceil_div(cols, step);
    bin->rows = (uint16_t)vc_ceil_div(rows, step);
    bin->first = (uint32_t)t->bin_count;
    bin->count = (uint32_t)bin->cols * bin->rows;
    t->bin_count += bin->count;
    for (uint32_t i = 0; i < bin->count; i++) {
        make_bin(t, t->bins + bin->first + i, root, col + i % bin->cols * step,
                 row + i / bin->cols * step, step);
    }
}

vicinal_status vc_find_lattice_sites(vc_topology *t) {
    vc_site_lattice *lattice = &t->lattice;
    const int64_t layers = t->bin_count;
    const int64_t tiles = layers * lattice->rows * lattice->cols;
    const size_t bytes = (size_t)tiles * sizeof *lattice->tiles;
    char *memory = NULL;
    VC_TRY(vc_store_reserve(t->context, VICINAL_HOST, VC_PROGRESS_STORE, bytes, &memory));
    lattice->tiles = memset(memory, 0, bytes);
    VC_TRY(vc_each_line(t, &t->batch, 0, place_vertices, NULL));
    for (int64_t i = 0; i < tiles; i++) {
        lattice->tiles[i].first = (uint32_t)t->site_count;
        t->site_count += vc_count_bits(lattice->tiles[i].bits);
    }
    VC_TRY(vc_make_sites(t));
    int64_t side = 1;
    while (side < vc_max(lattice->cols, lattice->rows)) {
        side *= GRID_SIDE;
    }
    for (uint32_t root = 0; root < layers; root++) {
        make_bin(t, t->bins + root, root, 0, 0, side);
    }
    memset(t->first_vertex, 0xff, (size_t)t->site_count * sizeof *t->first_vertex);
    return vc_each_line(t, &t->batch, 0, place_vertices, NULL);
}
