/* Writes rows of results to the target. If the target is too large for the cache, each row is made
 * in a buffer and then written with non-temporal stores. */
#ifndef VC_SUMS_CPU_RESULT_ROWS_H
#define VC_SUMS_CPU_RESULT_ROWS_H

#include "base/rows.h"
#include "base/simd.h"
#include "engine/channels.h"
#include "sums/rounding.h"

VC_INLINE bool vc_streams_results(const vc_target *target, const vc_box *tile) {
    const int size = vc_type_size(target->type);
    return VC_VECTOR > 16 && target->cells.col_stride == size &&
           tile->cols * size >= (int64_t)4 * VC_CACHE_LINE && vc_is_worth_streaming(target);
}

/* As vc_target_row, for row i of the tile. */
VC_INLINE void *vc_result_row(const vc_target *target, const vc_box *tile, int64_t i,
                              void *buffer) {
    return vc_streams_results(target, tile)
               ? buffer
               : vc_target_row(target, tile->layer, tile->row + i, tile->col, buffer);
}

/* As vc_target_commit. The tile's last row must come last. */
VC_INLINE void vc_commit_results(const vc_target *target, const vc_box *tile, int64_t i,
                                 const void *results) {
    if (!vc_streams_results(target, tile)) {
        vc_target_commit(target, tile->layer, tile->row + i, tile->col, results, tile->cols);
        vc_prefetcher ahead = vc_result_prefetcher(
            target, &(vc_box){tile->layer, tile->row + i + 3, tile->col, 1, 1, tile->cols});
        vc_prefetch(&ahead, tile->cols);
        return;
    }
    vc_stream_bytes(vc_target_at(target, tile->layer, tile->row + i, tile->col), results,
                    tile->cols * vc_type_size(target->type));
    if (i == tile->rows - 1) {
        vc_end_streaming();
    }
}

#endif
