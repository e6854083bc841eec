/* Rounding the rows of a tile, in loops that the compiler vectorizes for each type. */
#include "base/rows.h"
#include "base/simd.h"
#include "ops/focal/rounding/rounding.h"

VC_INLINE uint32_t round_row(const vc_rounding r, vicinal_type type, const double *restrict in,
                             char *restrict out, int64_t count) {
    uint32_t faults = 0;
    for (int64_t i = 0; i < count; i++) {
        faults |= vc_round_cell(&r, type, in[i], out + i * vc_type_size(type));
    }
    return faults;
}

void VC_THIS_LEVEL(vc_round_tile)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                  vc_worker *worker) {
    const vc_rounding *r = setup;
    const vc_source *source = &grid->source;
    uint32_t faults = 0;
    for (int64_t y = tile->row; y < tile->row + tile->rows; y++) {
        const double *in = (const double *)vc_cell_at(
            &source->cells, tile->layer, y - source->y.first, tile->col - source->x.first);
        char *out = vc_target_row(grid->targets, tile->layer, y, tile->col, worker->scratch);
#define ROUND(type) faults |= vc_type_is_float(type) ? 0 : round_row(*r, type, in, out, tile->cols)
        VC_WITH_TYPE(grid->targets->type, ROUND)
        vc_target_commit(grid->targets, tile->layer, y, tile->col, out, tile->cols);
    }
    if (faults && r->faults) {
        __atomic_fetch_or(r->faults, faults, __ATOMIC_RELAXED);
    }
}
