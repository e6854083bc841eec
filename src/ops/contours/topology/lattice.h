/* A bit for each whole point in a batch's bounding box, in tiles of 8×8, which tells whether it is
 * a site. Sites are numbered tile by tile, so a site's number takes no search. */
#ifndef VC_OPS_CONTOURS_TOPOLOGY_LATTICE_H
#define VC_OPS_CONTOURS_TOPOLOGY_LATTICE_H

#include "ops/contours/topology/topology.h"

typedef struct vc_lattice_tile {
    vc_counter bits; /* a byte for each row */
    uint32_t first;  /* site */
} vc_lattice_tile;

/* Below, x and y count from the lattice's origin. */

VC_INLINE vc_lattice_tile *vc_lattice_tile_at(const vc_site_lattice *lattice, uint32_t root,
                                              int64_t x, int64_t y) {
    return lattice->tiles + (root * lattice->rows + (y >> 3)) * lattice->cols + (x >> 3);
}

VC_INLINE int vc_lattice_bit(int64_t x, int64_t y) { return (int)((y & 7) << 3 | (x & 7)); }

VC_INLINE uint32_t vc_lattice_site(const vc_lattice_tile *tile, int bit) {
    return tile->first + (uint32_t)vc_count_bits(tile->bits & ((1ULL << bit) - 1));
}

/* The bits of a tile from a point of it up to another, which may lie beyond it. */
VC_INLINE uint64_t vc_lattice_mask(int64_t x, int64_t y, int64_t last_x, int64_t last_y) {
    const uint64_t row = (0xffU << (x & 7)) & (0xffU >> vc_max((x | 7) - last_x, 0));
    const int64_t spare_rows = vc_max((y | 7) - last_y, 0); /* up to 8, so they take two shifts */
    return row *
           (0x0101010101010101U << 8 * (y & 7) & UINT64_MAX >> 4 * spare_rows >> 4 * spare_rows);
}

/* Whether a site may lie between the ends of an edge. It looks only along a row or a column. */
VC_INLINE bool vc_lattice_may_touch(const vc_site_lattice *lattice, uint32_t root, vc_pixel a,
                                    vc_pixel b) {
    const bool is_level = a.y == b.y;
    if (!is_level && a.x != b.x) {
        return true;
    }
    int64_t x = vc_min(a.x, b.x) - lattice->origin.x + is_level;
    int64_t y = vc_min(a.y, b.y) - lattice->origin.y + !is_level;
    const int64_t last_x = vc_max(a.x, b.x) - lattice->origin.x - is_level;
    const int64_t last_y = vc_max(a.y, b.y) - lattice->origin.y - !is_level;
    do {
        if (vc_lattice_tile_at(lattice, root, x, y)->bits & vc_lattice_mask(x, y, last_x, last_y)) {
            return true;
        }
        x = is_level ? (x | 7) + 1 : x;
        y = is_level ? y : (y | 7) + 1;
    } while ((x <= last_x) & (y <= last_y));
    return false;
}

/* Sets the lattice's shape, and returns the number of bins that it needs: 0 unless the points are
 * whole numbers that lie densely. */
int64_t vc_plan_lattice(vc_topology *t, int64_t layers);

/* Finds the sites, and divides the roots into bins whose leaves are the tiles. */
vicinal_status vc_find_lattice_sites(vc_topology *t);

#endif
