#include "ops/contours/topology/swath.h"

#include "ops/contours/topology/lattice.h"

#define LATTICE_EXTENT                                                                             \
    32 /* the width plus the height, up to which a box is searched by its bits                     \
        */

VC_INLINE bool overlaps(const vc_swath *s, vc_point least, vc_point greatest) {
    return (least.x <= s->greatest.x) & (greatest.x >= s->least.x) & (least.y <= s->greatest.y) &
           (greatest.y >= s->least.y);
}

VC_INLINE bool may_hold_sites(const vc_swath *s, const vc_bin *bin) {
    if (!overlaps(s, bin->least, bin->greatest) ||
        (s->dropped < 0 && vc_read_stamp(&bin->stamp) < s->since)) {
        return false;
    }
    const double x[2] = {bin->least.x, bin->greatest.x};
    const double y[2] = {bin->least.y, bin->greatest.y};
    const bool rises_with_x = s->direction.y > 0;
    const bool rises_with_y = s->direction.x < 0;
    return (vc_across(s, x[rises_with_x], y[rises_with_y]) >= s->low) &
           (vc_across(s, x[!rises_with_x], y[!rises_with_y]) <= s->high);
}

VC_INLINE bool lies_within_lines(const vc_swath *s, vc_point p) {
    const double across = vc_across(s, p.x, p.y);
    return (across >= s->low) & (across <= s->high);
}

VC_INLINE bool visit(vc_swath *s, uint32_t site) {
    const uint32_t stamp = vc_read_stamp(&s->t->stamp[site]);
    s->dropped -= stamp == 0;
    return (stamp >= s->since) & (site != s->ends[0]) & (site != s->ends[1]) && s->visit(s, site);
}

VC_INLINE bool search_leaf(vc_swath *s, const vc_bin *bin) {
    const vc_point *points = s->t->points;
    for (uint32_t site = bin->first, end = site + bin->count; site < end; site++) {
        const vc_point p = points[site];
        if (overlaps(s, p, p) & (site != s->ends[0]) & (site != s->ends[1]) &&
            lies_within_lines(s, p) && visit(s, site)) {
            return true;
        }
    }
    return false;
}

static bool search_lattice(vc_swath *s, uint32_t root) {
    const vc_site_lattice lattice = s->t->lattice;
    const int64_t first_x = (int64_t)s->least.x - lattice.origin.x;
    const int64_t last_x = (int64_t)s->greatest.x - lattice.origin.x;
    const int64_t last_y = (int64_t)s->greatest.y - lattice.origin.y;
    for (int64_t y = (int64_t)s->least.y - lattice.origin.y; y <= last_y; y = (y | 7) + 1) {
        for (int64_t x = first_x; x <= last_x; x = (x | 7) + 1) {
            const vc_lattice_tile *tile = vc_lattice_tile_at(&lattice, root, x, y);
            const vc_point corner = {(double)(lattice.origin.x + (x & ~7)),
                                     (double)(lattice.origin.y + (y & ~7))};
            for (uint64_t bits = tile->bits & vc_lattice_mask(x, y, last_x, last_y); bits;
                 bits &= bits - 1) {
                const int bit = vc_lowest_bit(bits);
                if (lies_within_lines(s, (vc_point){corner.x + (bit & 7), corner.y + (bit >> 3)}) &&
                    visit(s, vc_lattice_site(tile, bit))) {
                    return true;
                }
            }
        }
    }
    return false;
}

// NOLINTNEXTLINE(misc-no-recursion): the index has a bounded depth
static bool search_bin(vc_swath *swath, const vc_bin *bin) {
    int first = 0;
    int last = 0;
    for (; bin->cols; bin = swath->t->bins + bin->first + first) {
        first = vc_bin_within(bin, swath->least);
        last = vc_bin_within(bin, swath->greatest);
        if (first != last) {
            break;
        }
    }
    if (!bin->cols) {
        return search_leaf(swath, bin);
    }
    const int width = vc_bin_along(swath->greatest.x, bin->least.x, bin->scale.x, bin->cols) -
                      vc_bin_along(swath->least.x, bin->least.x, bin->scale.x, bin->cols);
    const vc_bin *grid = swath->t->bins + bin->first;
    for (int row = first; row <= last; row += bin->cols) {
        for (const vc_bin *part = grid + row; part <= grid + row + width; part++) {
            if (may_hold_sites(swath, part) && search_bin(swath, part)) {
                return true;
            }
        }
    }
    return false;
}

bool vc_search_swath(vc_swath *swath, uint32_t root) {
    const double extent = swath->greatest.x - swath->least.x + (swath->greatest.y - swath->least.y);
    return swath->t->lattice.tiles && extent <= LATTICE_EXTENT
               ? search_lattice(swath, root)
               : search_bin(swath, swath->t->bins + root);
}
