/* Packs an image's foreground into a bit plane. The image lies on the device, or streams through
 * it. */
#include "ops/contours/cuda/room.cuh"
#include "ops/contours/cuda/walk.cuh"

namespace {

constexpr int READS = 16; /* that a thread has in flight */
constexpr int RUN = READS * VC_WARP;

/* A warp takes a run of a row. Of dense bytes, a thread takes 16 side by side. */
struct Pack {
    vc_source source;
    vc_box box;
    vc_foreground foreground;
    vc_sheet sheet;
    int64_t first_layer, runs, warps;

    template <vicinal_type TYPE> __device__ __forceinline__ bool test(uint64_t bits) const {
        return vc_is_foreground(bits, TYPE, foreground) & !vc_bits_are_nan(bits, TYPE) &
               !vc_bits_are_nodata(bits, vc_type_size(TYPE), source.nodata_mask,
                                   source.nodata_bits);
    }

    template <vicinal_type TYPE>
    __device__ __forceinline__ void pack(const char *cells, const char *mask, int count,
                                         uint32_t *words) const {
        const int64_t stride = source.cells.col_stride;
        if (vc_type_size(TYPE) == 1 && stride == 1 && count == RUN && !mask &&
            (uintptr_t)cells % sizeof(uint4) == 0) {
            const uint4 read = __ldg((const uint4 *)cells + vc_lane());
            const uint32_t parts[4] = {read.x, read.y, read.z, read.w};
            uint32_t bits = 0;
#pragma unroll
            for (int k = 0; k < READS; k++) {
                bits |= (uint32_t)test<TYPE>(parts[k / 4] >> k % 4 * 8 & 255) << k;
            }
            ((uint16_t *)words)[vc_lane()] = (uint16_t)bits;
            return;
        }
        uint32_t own = 0;
#pragma unroll 1
        for (int first = 0; first < READS; first += READS / 2) {
            uint64_t bits[READS / 2];
#pragma unroll
            for (int k = 0; k < READS / 2; k++) {
                const int x = (first + k) * VC_WARP + vc_lane();
                bits[k] = x < count ? vc_read_bits(cells + x * stride, vc_type_size(TYPE)) : 0;
            }
#pragma unroll
            for (int k = 0; k < READS / 2; k++) {
                const int x = (first + k) * VC_WARP + vc_lane();
                const uint32_t word =
                    __ballot_sync(VC_ALL_LANES, x < count && test<TYPE>(bits[k]) &&
                                                    !(mask && mask[x * source.mask.col_stride]));
                own = vc_lane() == first + k ? word : own;
            }
        }
        if (vc_lane() * VC_WARP < count) {
            words[vc_lane()] = own;
        }
    }

    __device__ void operator()(int64_t thread) const {
        if (thread / VC_WARP >= warps) {
            return;
        }
        const int64_t line = thread / VC_WARP / runs;
        const int64_t layer = box.layers > 1 ? line / box.rows : 0;
        const int64_t y = box.row + line - layer * box.rows;
        const int64_t x = box.col + (thread / VC_WARP - line * runs) * RUN;
        const int64_t row = y - source.y.first;
        const int64_t col = x - source.x.first;
        const int count = (int)vc_min(RUN, box.col + box.cols - x);
        const char *cells = vc_cell_at(&source.cells, layer, row, col);
        const char *mask = source.mask.data ? vc_cell_at(&source.mask, layer, row, col) : NULL;
        uint32_t *words =
            (uint32_t *)(sheet.cells +
                         ((first_layer + layer) * sheet.layer_rows + y) * sheet.pitch) +
            x / 32;
#define PACK(type) pack<type>(cells, mask, count, words)
        VC_WITH_TYPE(source.type, PACK)
#undef PACK
    }
};

struct Packing {
    vc_foreground foreground;
    const vc_sheet *sheet;
};

vicinal_status pack_piece(vc_gpu *gpu, const vc_grid *piece) {
    const Packing *plan = (const Packing *)piece->plan;
    const vc_box &box = piece->targets[0].box;
    const int64_t runs = vc_ceil_div(box.cols, RUN);
    const int64_t warps = box.layers * box.rows * runs;
    return vc_for_each(
        gpu, warps * VC_WARP, READS * 2 * VC_GLOBAL_COST,
        Pack{piece->source, box, plan->foreground, *plan->sheet, piece->first_layer, runs, warps});
}

} // namespace

vicinal_status vc_pack_sheet(vc_gpu *gpu, const vc_grid *grid, const vc_sheet *sheet) {
    static const vc_grid_paths packing = {NULL, NULL, pack_piece, NULL, NULL};
    const Packing plan = {((const vc_tracing *)grid->plan)->foreground, sheet};
    const int64_t margin = vc_sheet_margin(sheet);
    vc_grid stage = *grid;
    stage.plan = &plan;
    stage.paths = &packing;
    stage.target_count = 1;
    stage.target_place = VC_NOT_COPIED;
    VC_TRY(vc_clear(gpu, sheet->cells - margin, sheet->words + 2 * margin));
    return sheet->words ? vc_gpu_stream(gpu, &stage) : VICINAL_OK;
}
