/* The kinds of cell for outline_tiles.cu (see outline_cells.cuh) of which a word holds several:
 * classes, which count as 0 or 1, and unsigned bytes. A cell's code is twice its value plus 1, or 0
 * if it is invalid. */
#pragma once

#include "sums/cuda/outline_table.cuh"

/* A window's sum of classes fits 16 bits, so a word holds two. If no span, and no change of the
 * window from one cell to the next, has more than 127 cells, then it holds four classes or two
 * bytes. Their sums may wrap. */
template <int WORD_LANES, bool ARE_CLASSES> struct VcPackedCells {
    static constexpr int LANES = WORD_LANES;
    static constexpr int LANE_BITS = 32 / LANES;
    static constexpr int WARPS = LANES == 4 ? 12 : VC_OUTLINE_WARPS;
    static constexpr bool HOLDS_CLASSES = ARE_CLASSES;
    static constexpr bool WRAPS = LANES == 4 || !ARE_CLASSES;
    static constexpr uint32_t ONES = LANES == 2 ? 0x10001 : 0x1010101;
    static constexpr uint32_t EVEN = LANES == 2 ? 0xffff : 0xff00ff; /* lanes */
    static constexpr uint32_t BIAS = EVEN & ~(EVEN >> 1);            /* the highest bit of each */
    static constexpr int GROUP = 4; /* the cells of a row that a thread reads at once */
    using Lane = std::conditional_t<LANES == 2, uint16_t, uint8_t>;
    static constexpr int passes = 1;

    /* The code of each byte, and then the same with 0 for the NoData. */
    __device__ __forceinline__ static Lane *codes() {
        __shared__ Lane of_bytes[2 * 256];
        return of_bytes;
    }

    __device__ __forceinline__ static uint32_t code_of(const vc_focal_spec &spec, uint64_t bits) {
        const uint32_t value =
            !ARE_CLASSES ? (uint32_t)bits
                         : !spec.has_classes || (spec.range_count &&
                                                 vc_in_ranges(spec.ranges, spec.range_count, bits));
        return 2 * value + 1;
    }

    __device__ __forceinline__ static void prepare(const vc_focal_job &job) {
        if (threadIdx.x < 256) {
            const uint32_t code = code_of(job.spec, threadIdx.x);
            codes()[threadIdx.x] = (Lane)code;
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

    /* The word of one column, from a group of each lane. */
    __device__ __forceinline__ static uint32_t word_of(const uint32_t (&groups)[LANES], int i) {
        uint32_t word = 0;
        VC_UNROLL for (int lane = 0; lane < LANES; lane++) {
            word += (uint32_t)codes()[256 + __byte_perm(groups[lane], 0, 0x4440 + i)]
                    << LANE_BITS * lane;
        }
        return word;
    }

    /* A warp takes eight groups in each of four rows, which spreads its words over all banks. A
     * group is cut from aligned words, unless those would pass an end of the region's row. A row
     * beyond the region reads the nearest one, and is not `present`. */
    __device__ __forceinline__ bool load_bytes(const VcOutlineTable &table,
                                               const vc_box &box) const {
        constexpr int ACROSS = 8;
        constexpr int DOWN = VC_WARP / ACROSS;
        constexpr int STEP = ACROSS * GROUP;
        constexpr int READS = 3;
        const vc_source &source = table.job.source;
        const vc_footprint &footprint = table.job.footprint;
        const vc_outline_tile &tile = table.outline.tile;
        const int own_col = vc_lane() % ACROSS * GROUP;
        const int64_t top = box.row - footprint.reach_rows - source.y.first;
        const int64_t left = box.col - footprint.reach_cols - source.x.first + own_col;
        const int rows = min((int)box.rows, tile.rows) + 2 * footprint.reach_rows;
        const int cols = (int)box.cols + 2 * footprint.reach_cols - own_col;
        const int first_row = (int)vc_clamp(-top, 0, LANES * tile.height);
        const int last_row = (int)vc_clamp(source.y.length - top, 0, LANES * tile.height) - 1;
        const int begin = (int)vc_clamp(-left, -GROUP, tile.width);
        const int end = (int)vc_clamp(source.x.length - left, begin, tile.width + 2 * GROUP);
        const int first_whole = begin + GROUP - 1;
        const unsigned wholes = max(min(end - 2 * GROUP, cols - 1) + 1 - first_whole, 0);
        const uint32_t beyond = source.x.border == VICINAL_BORDER_CONSTANT ? codes()[0] * ONES : 0;
        const char *origin = vc_cell_at(&source.cells, box.layer, top, left);
        uint32_t all = UINT32_MAX;
        uint32_t low[READS][LANES] = {}, high[READS][LANES] = {};
#pragma unroll 1
        for (int row = vc_warp() * DOWN + vc_lane() / ACROSS; row < rows;
             row += DOWN * vc_warps()) {
            const uint32_t *aligned[LANES];
            uint32_t shifts[LANES];
            uint32_t present = 0;
            VC_UNROLL for (int lane = 0; lane < LANES; lane++) {
                const int own = row + lane * tile.rows;
                const int nearest = min(max(own, first_row), last_row);
                const uintptr_t cell =
                    (uintptr_t)vc_offset(origin, nearest, (int32_t)source.cells.row_stride);
                aligned[lane] = (const uint32_t *)(cell & -(uintptr_t)GROUP);
                shifts[lane] = (uint32_t)cell % GROUP * 8;
                present |= own == nearest ? (uint32_t)(Lane)-1 << LANE_BITS * lane : 0;
            }
            uint32_t *words = table.words + (own_col + 1) * tile.pitch + row + 1;
#pragma unroll 1
            for (int first = 0; first < cols; first += READS * STEP) {
                VC_UNROLL for (int k = 0; k < READS; k++) {
                    const bool is_whole = (unsigned)(first + k * STEP - first_whole) < wholes;
                    VC_UNROLL for (int lane = 0; lane < LANES; lane++) {
                        if (is_whole) {
                            low[k][lane] = __ldg(aligned[lane] + k * ACROSS);
                        }
                        if (is_whole & (shifts[lane] != 0)) {
                            high[k][lane] = __ldg(aligned[lane] + k * ACROSS + 1);
                        }
                    }
                }
                VC_UNROLL for (int k = 0; k < READS; k++, words += STEP * tile.pitch) {
                    const int col = first + k * STEP;
                    uint32_t groups[LANES];
                    if ((unsigned)(col - first_whole) < wholes) {
                        VC_UNROLL for (int lane = 0; lane < LANES; lane++) {
                            groups[lane] =
                                __funnelshift_r(low[k][lane], high[k][lane], shifts[lane]);
                        }
                        VC_UNROLL for (int i = 0; i < GROUP; i++) {
                            const uint32_t word =
                                (word_of(groups, i) & present) | (beyond & ~present);
                            if (col + i < cols) {
                                all &= words[i * tile.pitch] = word;
                            }
                        }
                        continue;
                    }
#pragma unroll 1
                    for (int i = 0; i < min(cols - col, GROUP); i++) {
                        const bool is_inside = col + i >= begin && col + i < end;
                        VC_UNROLL for (int lane = 0; lane < LANES; lane++) {
                            const uint8_t *cells =
                                (const uint8_t *)aligned[lane] + shifts[lane] / 8;
                            groups[lane] = is_inside ? __ldg(cells + k * STEP + i) : 0;
                        }
                        const uint32_t kept = is_inside ? present : 0;
                        all &= words[i * tile.pitch] =
                            (word_of(groups, 0) & kept) | (beyond & ~kept);
                    }
                }
                VC_UNROLL for (const uint32_t *&word : aligned) { word += READS * ACROSS; }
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
            const auto load_sized = [&](auto size) {
                constexpr int SIZE = decltype(size)::value;
                table.template load<SIZE>(own, [&](uint32_t &word, uint64_t bits, bool valid) {
                    const int code = ARE_CLASSES && (SIZE == 1 || bits < 256)
                                         ? codes()[bits]
                                         : code_of(table.job.spec, bits);
                    const uint32_t kept = valid ? code : 0;
                    ((Lane *)&word)[lane] = (Lane)kept;
                    least_word = min(least_word, kept);
                });
            };
            vc_with_size(ARE_CLASSES ? vc_type_size(table.job.source.type) : 1, load_sized);
        }
        return least_word == 0;
    }

    /* A change of the sums is raised so that no lane is negative. Its even lanes, or its odd ones,
     * can then be taken apart and lowered again, with twice the room. */
    __device__ __forceinline__ static uint32_t raised(uint32_t change) {
        return change + BIAS + (BIAS << LANE_BITS);
    }

    __device__ __forceinline__ static int32_t lowered(uint32_t change, int is_odd) {
        return (int32_t)((change >> LANE_BITS * is_odd & EVEN) - BIAS);
    }

    __device__ __forceinline__ static uint32_t valid(uint32_t word) { return word & ONES; }

    __device__ __forceinline__ static uint32_t positive(uint32_t word) {
        return (ARE_CLASSES ? word >> 1 : (digit(word, 0) + 0xff * ONES) >> 8) & ONES;
    }

    __device__ __forceinline__ static uint32_t digit(uint32_t word, int) {
        return word >> 1 & (ARE_CLASSES ? 1 : 0xff) * ONES;
    }
};
