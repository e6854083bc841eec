/* Classes as a kind of cell for outline_tiles.cu (see outline_cells.cuh). */
#pragma once

#include "sums/cuda/outline_table.cuh"

/* Cells that count as 0 or 1. A window's sum fits 16 bits, so a word holds two. It holds four if no
 * span's sum, and no change of the window's from row to row, exceeds 127. */
template <int WORD_LANES> struct VcClassCells {
    static constexpr int LANES = WORD_LANES;
    static constexpr int WARPS = LANES == 4 ? 12 : VC_OUTLINE_WARPS;
    static constexpr uint32_t ONES = LANES == 2 ? 0x10001 : 0x1010101;
    using Lane = std::conditional_t<LANES == 2, uint16_t, uint8_t>;
    static constexpr uint8_t VALID = 2;
    static constexpr int passes = 1;

    /* The code of each byte, and then the same with 0 for the NoData. */
    __device__ __forceinline__ static uint8_t *codes() {
        __shared__ uint8_t of_bytes[2 * 256];
        return of_bytes;
    }

    __device__ __forceinline__ static uint32_t code_of(const vc_focal_spec &spec, uint64_t bits) {
        return VALID + (!spec.has_classes ||
                        (spec.range_count && vc_in_ranges(spec.ranges, spec.range_count, bits)));
    }

    __device__ __forceinline__ static void prepare(const vc_focal_job &job) {
        if (threadIdx.x < 256) {
            const uint32_t code = code_of(job.spec, threadIdx.x);
            codes()[threadIdx.x] = (uint8_t)code;
            codes()[256 + threadIdx.x] =
                vc_bits_are_nodata(threadIdx.x, 1, job.source.nodata_mask, job.source.nodata_bits)
                    ? 0
                    : code;
        }
    }

    /* Whether load_bytes takes a tile. */
    __device__ __forceinline__ static bool has_plain_bytes(const vc_focal_job &job) {
        const vc_source &source = job.source;
        return vc_type_size(source.type) == 1 && source.cells.col_stride == 1 &&
               !source.mask.data && source.cells.row_stride == (int32_t)source.cells.row_stride &&
               source.x.border == source.y.border && !vc_border_continues(source.x.border);
    }

    /* A warp takes a row of words, so that a thread's reads differ only in constant offsets. */
    __device__ __forceinline__ bool load_bytes(const VcOutlineTable &table,
                                               const vc_box &box) const {
        constexpr int READS = 6;
        const vc_source &source = table.job.source;
        const vc_footprint &footprint = table.job.footprint;
        const vc_outline_tile &tile = table.outline.tile;
        const int64_t top = box.row - footprint.reach_rows - source.y.first;
        const int64_t left = box.col - footprint.reach_cols - source.x.first;
        const int rows = min((int)box.rows, tile.rows) + 2 * footprint.reach_rows;
        const int cols = (int)box.cols + 2 * footprint.reach_cols;
        const int first_row = (int)vc_clamp(-top, 0, LANES * tile.height);
        const int last_row = (int)vc_clamp(source.y.length - top, 0, LANES * tile.height) - 1;
        const int first_col = (int)vc_clamp(-left, 0, cols);
        const unsigned inside =
            (unsigned)(vc_clamp(source.x.length - left, first_col, cols) - first_col);
        const uint32_t beyond = source.x.border == VICINAL_BORDER_CONSTANT ? codes()[0] * ONES : 0;
        const uint8_t *origin =
            (const uint8_t *)vc_cell_at(&source.cells, box.layer, top, left + vc_lane());
        uint32_t all = UINT32_MAX;
        uint32_t bytes[READS][LANES] = {};
#pragma unroll 1
        for (int row = vc_warp(); row < rows; row += vc_warps()) {
            const uint8_t *cells[LANES];
            uint32_t present = 0;
            VC_UNROLL for (int lane = 0; lane < LANES; lane++) {
                const int own = row + lane * tile.rows;
                const int nearest = min(max(own, first_row), last_row);
                cells[lane] = vc_offset(origin, nearest, (int32_t)source.cells.row_stride);
                present |= own == nearest ? 0xffU << 32 / LANES * lane : 0;
            }
            uint32_t *words = table.words + (vc_lane() + 1) * tile.pitch + row + 1;
#pragma unroll 1
            for (int col = vc_lane(); col < cols; col += READS * VC_WARP) {
                VC_UNROLL for (int k = 0; k < READS; k++) {
                    VC_UNROLL for (int lane = 0; lane < LANES; lane++) {
                        if ((unsigned)(col + k * VC_WARP - first_col) < inside) {
                            bytes[k][lane] = __ldg(cells[lane] + k * VC_WARP);
                        }
                    }
                }
                VC_UNROLL for (int k = 0; k < READS; k++, words += VC_WARP * tile.pitch) {
                    const uint32_t kept =
                        (unsigned)(col + k * VC_WARP - first_col) < inside ? present : 0;
                    uint32_t word = 0;
                    VC_UNROLL for (int lane = 0; lane < LANES; lane++) {
                        word += (uint32_t)codes()[256 + bytes[k][lane]] << 32 / LANES * lane;
                    }
                    word = (word & kept) | (beyond & ~kept);
                    if (col + k * VC_WARP < cols) {
                        *words = word;
                        all &= word;
                    }
                }
                VC_UNROLL for (const uint8_t *&cell : cells) { cell += READS * VC_WARP; }
            }
        }
        return valid(all) != ONES;
    }

    __device__ __forceinline__ bool load(const VcOutlineTable &table, const vc_box &box,
                                         bool) const {
        if (has_plain_bytes(table.job)) {
            return load_bytes(table, box);
        }
        uint32_t least_word = UINT32_MAX;
#pragma unroll 1
        for (int lane = 0; lane * table.outline.tile.rows < box.rows; lane++) {
            vc_box own = box;
            own.row += lane * table.outline.tile.rows;
            own.rows = min((int)box.rows - lane * table.outline.tile.rows, table.outline.tile.rows);
            vc_with_size(vc_type_size(table.job.source.type), [&](auto size) {
                constexpr int SIZE = decltype(size)::value;
                table.template load<SIZE>(own, [&](uint32_t &word, uint64_t bits, bool valid) {
                    const int code =
                        SIZE == 1 || bits < 256 ? codes()[bits] : code_of(table.job.spec, bits);
                    const uint32_t kept = valid ? code : 0;
                    ((Lane *)&word)[lane] = (Lane)kept;
                    least_word = min(least_word, kept);
                });
            });
        }
        return least_word == 0;
    }

    __device__ __forceinline__ static uint32_t valid(uint32_t word) { return word / VALID & ONES; }
    __device__ __forceinline__ static uint32_t positive(uint32_t word) { return word & ONES; }
    __device__ __forceinline__ uint32_t digit(uint32_t word, int) const { return word & ONES; }
};
