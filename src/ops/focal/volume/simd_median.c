/* Medians of 3×3×3 cells on the CPU. A tile walks through its layers with the last three loaded. */
#include "ops/focal/volume/median.h"

typedef float real;
#include "sums/volume/real_rows.h"

static void find_medians(vc_cube_scratch *s, int64_t row, int64_t cols) {
    VC_INDEPENDENT for (int64_t x = 0; x < cols + 2; x++) {
        float wires[9];
        VC_UNROLL for (int i = 0; i < 9; i++) { wires[i] = s->values[i / 3][row + i % 3][x]; }
        vc_sort_slab(wires);
        VC_UNROLL for (int i = 0; i < 9; i++) { s->sorted[i][x] = wires[i]; }
    }
    VC_INDEPENDENT for (int64_t x = 0; x < cols; x++) {
        float wires[27];
        VC_UNROLL for (int i = 0; i < 27; i++) { wires[i] = s->sorted[i % 9][x + i / 9]; }
        s->medians[x] = vc_median_of_slabs(wires);
    }
}

/* Writes the results again whose windows have holes. `middle` is the slot of their layer. */
static void mend_row(const vc_grid *grid, vc_cube_scratch *s, const int64_t at[3], int64_t row,
                     int64_t cols, int middle) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    for (int64_t x = 0; x < cols; x++) {
        const uint32_t count = (uint32_t)(s->counts[x] + s->counts[x + 1] + s->counts[x + 2]);
        if (count == 27 && spec->min_valid <= 27) {
            continue;
        }
        float slabs[27];
        VC_UNROLL for (int i = 0; i < 27; i++) { slabs[i] = s->sorted[i % 9][x + i / 9]; }
        const bool has_result =
            count >= spec->min_valid && (spec->fill || s->valid[middle][row + 1][x + 1] != 0);
        vc_store_statistic(spec, vc_target_at(grid->targets, at[0], at[1], at[2] + x),
                           grid->targets->type,
                           has_result ? vc_median_with_holes(slabs, count, spec->quantile) : NAN);
    }
}

/* Counts the valid cells of each slab, and tells whether any lacks one. */
static bool count_cells(vc_cube_scratch *s, int64_t row, int64_t cols) {
    uint32_t has_holes = 0;
    VC_INDEPENDENT for (int64_t x = 0; x < cols + 2; x++) {
        float count = 0;
        VC_UNROLL for (int i = 0; i < 9; i++) { count += s->valid[i / 3][row + i % 3][x]; }
        s->counts[x] = count;
        has_holes |= count != 9;
    }
    return has_holes;
}

void VC_THIS_LEVEL(vc_cube_medians)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                    vc_worker *worker) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    const vc_voxels *voxels = setup;
    vc_cube_scratch *s = (vc_cube_scratch *)worker->scratch;
    bool is_usual[3] = {false}; /* a slot's `valid` is that of a layer without invalid cells */
    for (int64_t n = 0; n < tile->layers + 2 && !vc_worker_cancelled(worker); n++) {
        const vc_box box = {tile->layer + n - 1, tile->row - 1, tile->col - 1, 1,
                            tile->rows + 2,      tile->cols + 2};
        const int slot = (int)(n % 3);
        const bool is_whole = !load_plane(voxels, box, (row_form){INFINITY, false}, s->spare,
                                          VC_CUBE_PITCH, s->values[slot][0]) &&
                              vc_locate_layer(&grid->z, box.layer) != VC_OUTSIDE;
        if (!is_whole || !is_usual[slot]) {
            load_plane(voxels, box, (row_form){0, true}, s->spare, VC_CUBE_PITCH,
                       s->valid[slot][0]);
        }
        is_usual[slot] = is_whole;
        for (int64_t row = 0; n >= 2 && row < tile->rows; row++) {
            const int64_t at[3] = {box.layer - 1, tile->row + row, tile->col};
            find_medians(s, row, tile->cols);
            const bool has_holes = count_cells(s, row, tile->cols) || spec->min_valid > 27;
            store_statistics(spec, grid->targets, at, s->medians, tile->cols, s->spare);
            if (has_holes) {
                mend_row(grid, s, at, row, tile->cols, (slot + 2) % 3);
            }
        }
    }
}
