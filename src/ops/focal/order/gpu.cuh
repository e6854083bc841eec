/* What the CUDA kernels of the order statistics share. */
#pragma once

#include "engine/cuda/each.cuh"
#include "ops/focal/order/order.h"

struct VcOrderJob {
    vc_source source;
    vc_target target;
    vc_focal_spec spec;
    int32_t reach_rows, reach_cols;

    __device__ void store(int64_t layer, int64_t y, int64_t x, bool is_center_valid, uint32_t count,
                          uint64_t bits) const {
        vc_write_bits(vc_target_at(&target, layer, y, x), vc_type_size(target.type),
                      vc_result_bits(&spec, y, x, is_center_valid, count, bits));
    }

    __device__ uint64_t between(uint64_t low, uint64_t high, double share) const {
        return vc_quantile_bits(spec.quantile, low, high, share, source.type, target.type);
    }

    /* `found` is the mode's key, the variety, or the spread of vc_shannon. */
    __device__ uint64_t of_frequencies(uint64_t found, uint32_t count) const {
        return spec.stat == VICINAL_STAT_VARIETY ? vc_value_bits((uint32_t)found, target.type)
               : spec.stat == VICINAL_STAT_SHANNON
                   ? vc_value_bits(vc_shannon((int64_t)found, count, spec.cells), target.type)
                   : vc_key_result(found, source.type, target.type);
    }
};

inline VcOrderJob vc_order_job(const vc_grid *grid) {
    return {grid->source, grid->targets[0], ((const vc_focal_plan *)grid->plan)->spec,
            (int32_t)grid->reach_rows, (int32_t)grid->reach_cols};
}

/* Lists a window's moves in device memory. */
vicinal_status vc_place_moves(vc_gpu *gpu, const vc_grid *grid, int64_t rows, int64_t pitch,
                              vc_moves *moves);

/* Some tiles and their ranks. Each tile has 2^slot_bits slots in each array. */
struct VcRankedTiles {
    int64_t first, count; /* among the pieces of the target */
    int32_t rows, cols, pitch;
    int32_t slot_bits;
    uint32_t *ids;  /* UINT32_MAX where a cell is invalid */
    uint64_t *keys; /* of each id; or NULL where an id is its key */

    __device__ vc_box box_of(const VcOrderJob &job, int64_t tile) const {
        return vc_block_piece(job.target.box, rows, cols, first + tile - blockIdx.x);
    }
};

/* The scratch that ranking needs for each slot, beside the ids. */
inline int64_t vc_ranking_bytes(vicinal_type type) {
    return vc_type_size(type) == 1 ? 0 : 8 + 8 + 4 + 1;
}

/* Sets the ids and keys, and gives a number above all ids. That may wait for the device. */
vicinal_status vc_rank_tiles(vc_gpu *gpu, const VcOrderJob &job, VcRankedTiles *tiles,
                             char *scratch, uint32_t *bins);

bool vc_bins_fit(const vc_gpu *gpu, const vc_grid *grid);
vicinal_status vc_order_bins(vc_gpu *gpu, const vc_grid *grid);

bool vc_network_fits(const vc_gpu *gpu, const vc_grid *grid);
vicinal_status vc_order_network(vc_gpu *gpu, const vc_grid *grid);
