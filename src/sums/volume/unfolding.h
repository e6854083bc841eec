/* Windows in a volume, by the methods for planes.
 *
 * A strip of the volume is copied with its halo, so that each layer lies below the one before. The
 * layers that a result reads are then one tall plane, and its window is one tall footprint: the
 * window's layers, with empty rows between them. The next layer of results reads a plane that
 * begins one layer further down the same copy, so a strip is a batch of planes that overlap.
 *
 * For edge density, a layer of the copy has four fields, each with a byte for each cell. Three tell
 * whether the cell differs from its next neighbor along an axis, and the density is the fraction of
 * those. The other is the window's center, and only tells whether the cell has a result. */
#ifndef VC_SUMS_VOLUME_UNFOLDING_H
#define VC_SUMS_VOLUME_UNFOLDING_H
#include "sums/key.h"
#include "sums/volume/voxels.h"

enum { VC_PAIRS_X, VC_PAIR_CENTERS, VC_PAIRS_Y, VC_PAIRS_Z, VC_PAIR_FIELDS };
#define VC_NO_PAIR 255

typedef struct vc_unfolding {
    vc_voxels voxels;
    vc_box box;            /* of the input, with the halo */
    vc_cells cells, mask;  /* of the copy; the mask's data is NULL if `hole` marks invalid cells */
    vicinal_type type;     /* of the values: the source's, or float64 for a border that needs it */
    uint64_t beyond, hole; /* bits of that type */

    bool are_pairs, fills;
    vc_target counts; /* floats that are NaN where a cell has no result; or its data is NULL */
} vc_unfolding;

/* Reads the bits of a cell in the type of the values. False if it is invalid. */
VC_INLINE bool vc_unfolded_bits(const vc_unfolding *u, int64_t z, int64_t y, int64_t x,
                                uint64_t *bits) {
    const vc_source *source = &u->voxels.source;
    const int64_t layer = vc_locate_layer(&u->voxels.z, z);
    const int64_t row = vc_locate(&source->y, y);
    const int64_t col = vc_locate(&source->x, x);
    const bool is_valid = vc_volume_read(source, &u->voxels.z, source->type, layer, row, col, bits);
    *bits = (layer | row | col) < 0   ? u->beyond
            : u->type == source->type ? *bits
                                      : vc_double_bits(vc_bits_value(*bits, source->type));
    return is_valid;
}

VC_INLINE bool vc_read_pair_key(const vc_unfolding *u, int64_t z, int64_t y, int64_t x,
                                uint64_t *key) {
    const vc_voxels *v = &u->voxels;
    const bool is_valid = vc_unfolded_bits(u, z, y, x, key);
    *key =
        v->has_classes ? vc_in_ranges(v->ranges, v->range_count, *key) : vc_key_of(*key, u->type);
    return is_valid;
}

VC_INLINE void vc_unfold_pairs(const vc_unfolding *u, int64_t z, int64_t y, int64_t x) {
    const vc_box *counted = &u->counts.box;
    char *cell = vc_cell_at(&u->cells, z - u->box.layer, y - u->box.row, x - u->box.col);
    uint64_t own = 0;
    const bool is_valid = vc_read_pair_key(u, z, y, x, &own);
    bool has_result = is_valid || u->fills;
    if (u->counts.cells.data && (uint64_t)(z - counted->layer) < (uint64_t)counted->layers &&
        (uint64_t)(y - counted->row) < (uint64_t)counted->rows &&
        (uint64_t)(x - counted->col) < (uint64_t)counted->cols) {
        has_result = *(const float *)vc_target_at(&u->counts, z, y, x) >= 0;
    }
    for (int field = 0; field < VC_PAIR_FIELDS; field++) {
        uint64_t other = own;
        const bool exists = field == VC_PAIR_CENTERS
                                ? has_result
                                : is_valid && vc_read_pair_key(u, z + (field == VC_PAIRS_Z),
                                                               y + (field == VC_PAIRS_Y),
                                                               x + (field == VC_PAIRS_X), &other);
        cell[field * u->box.rows * u->cells.row_stride] =
            (char)(exists ? other != own : VC_NO_PAIR);
    }
}

VC_INLINE void vc_unfold_cell(const vc_unfolding *u, int64_t z, int64_t y, int64_t x) {
    if (u->are_pairs) {
        vc_unfold_pairs(u, z, y, x);
        return;
    }
    uint64_t bits = 0;
    const bool is_valid = vc_unfolded_bits(u, z, y, x, &bits);
    z -= u->box.layer, y -= u->box.row, x -= u->box.col;
    vc_write_bits(vc_cell_at(&u->cells, z, y, x), vc_type_size(u->type), is_valid ? bits : u->hole);
    if (u->mask.data) {
        *vc_cell_at(&u->mask, z, y, x) = (char)!is_valid;
    }
}

/* Make the copy. */
vicinal_status vc_unfold_on_host(vicinal_context *context, const vc_unfolding *u);
VC_EXTERN vicinal_status vc_unfold_cuda(struct vc_gpu *gpu, vc_unfolding u);

/* Writes the missing value to a box of results. */
VC_EXTERN vicinal_status vc_skip_cuda(struct vc_gpu *gpu, const vc_grid *grid);

/* Makes the footprint or the weights of a plan's window in a plane whose layers have `rows` rows.
 * Release its `cells` or `weights`, which are one block. */
vicinal_status vc_stack_window(vicinal_context *context, const vc_focal_plan *plan, int64_t rows,
                               vc_window *stacked);

/* The bytes of scratch that the reference needs for a grid's window. */
size_t vc_stacked_scratch(const vc_focal_plan *plan);

VC_EXTERN void vc_unfolded_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                                     vc_worker *worker);
VC_EXTERN vicinal_status vc_unfolded_cpu(vicinal_context *context, const vc_grid *grid);
VC_EXTERN vicinal_status vc_unfolded_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
