/* The GPU's kernels that find Canny's ridges in 8-bit pixels, and that draw the bit planes as an
 * image. The first works on pairs of pixels in exact integers (see byte_tile.cuh), and keeps three
 * rows in registers. */
#include "ops/edges/cuda/byte_tile.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int ROWS = 16;

/* The sectors of a pair of pixels. Each flag is the top bit of a half. */
struct Sectors {
    uint32_t is_across, is_down, is_rising;
};

/* A row's magnitudes, starting one pixel to the left: |gx| + |gy| in pairs, or for L2, gx² + gy² in
 * a word for each half. */
template <bool IS_L2> struct Row {
    uint32_t measures[1 + IS_L2][10];
    Sectors sectors[8];
};

/* The bound between two sectors, |gx|·tan 22.5°, is never a whole number unless gx is 0, so
 * comparing with its floor is exact. */
__device__ __forceinline__ Sectors sectors_of(uint32_t gx, uint32_t gy) {
    const uint32_t x = vc_pair_absolute(gx) - VC_TOPS;
    const uint32_t y = vc_pair_absolute(gy);
    const uint32_t rise =
        vc_permute((x & 0xffff) * (2 * VC_TAN_SECTOR), (x >> 16) * (2 * VC_TAN_SECTOR), 0x7632);
    return {rise - y + 2 * VC_TOPS, y - rise - VC_BOTH - 2 * x, gx ^ gy};
}

template <bool IS_L2>
__device__ __forceinline__ Row<IS_L2> measure_row(const uint32_t *above, const uint32_t *row,
                                                  const uint32_t *below, const uint32_t *masks,
                                                  uint32_t row_mask) {
    Row<IS_L2> found;
    uint32_t gx[10];
    uint32_t gy[10];
    vc_pair_slopes(above, row, below, 1, 2, VC_TOPS, gx, gy);
#pragma unroll
    for (int i = 0; i < 10; i++) {
        const uint32_t mask = masks[i] & row_mask;
        for (int half = 0; half <= IS_L2; half++) {
            found.measures[half][i] =
                IS_L2 ? vc_half_squares(gx[i], gy[i], half) & vc_permute(mask, 0, half ? 0x2222 : 0)
                      : (vc_pair_absolute(gx[i]) + vc_pair_absolute(gy[i]) - 2 * VC_TOPS) & mask;
        }
        if (i >= 1 && i <= 8) {
            found.sectors[i - 1] = sectors_of(gx[i], gy[i]);
        }
    }
    return found;
}

/* Whether pixel i is a ridge, in the top bit of each lane. ONE is 1 in each lane. */
template <uint32_t ONE>
__device__ __forceinline__ uint32_t is_ridge(const uint32_t *above, const uint32_t *row,
                                             const uint32_t *below, int i, Sectors s) {
    /* level − n has its top bit set if ≥ n */
    const uint32_t level = row[i] + (ONE == 1 ? 1U << 31 : VC_TOPS);
    const uint32_t over = level - ONE; /* over − n has it set if > n */
    const uint32_t across = (over - row[i - 1]) & (level - row[i + 1]);
    const uint32_t down = (over - above[i]) & (level - below[i]);
    const uint32_t falling = (over - above[i - 1]) & (over - below[i + 1]) & ~s.is_rising;
    const uint32_t rising = (over - above[i + 1]) & (over - below[i - 1]) & s.is_rising;
    const uint32_t steep = (s.is_down & down) | (~s.is_down & (falling | rising));
    return (s.is_across & across) | (~s.is_across & steep);
}

/* The row's weak pixels in the low half, and its strong ones in the high half. */
template <bool IS_L2>
__device__ __forceinline__ uint32_t classify(const Row<IS_L2> &above, const Row<IS_L2> &row,
                                             const Row<IS_L2> &below, int low, int high) {
    uint32_t weak = 0;
    uint32_t strong = 0;
#pragma unroll
    for (int i = 1; i <= 8; i++) {
        const Sectors s = row.sectors[i - 1];
        const uint32_t first = row.measures[0][i];
        const uint32_t second = row.measures[IS_L2][i];
        uint32_t is_weak;
        uint32_t is_strong;
        if (IS_L2) {
            const Sectors lower = {s.is_across << 16, s.is_down << 16, s.is_rising << 16};
            is_weak = vc_permute(
                is_ridge<1>(above.measures[0], row.measures[0], below.measures[0], i, lower) &
                    (low - first),
                is_ridge<1>(above.measures[IS_L2], row.measures[IS_L2], below.measures[IS_L2], i,
                            s) &
                    (low - second),
                0x7632);
            is_strong = vc_permute(high - first, high - second, 0x7632);
        } else {
            is_weak =
                is_ridge<VC_BOTH>(above.measures[0], row.measures[0], below.measures[0], i, s) &
                (first + (VC_TOPS - (low + 1) * VC_BOTH));
            is_strong = first + (VC_TOPS - (high + 1) * VC_BOTH);
        }
        weak = (weak >> 1) + (is_weak & VC_TOPS);
        strong = (strong >> 1) + (is_strong & VC_TOPS);
    }
    return vc_permute(weak, strong & weak, 0x7531);
}

template <bool IS_L2>
__global__ void __launch_bounds__(THREADS) canny_bytes(const vc_byte_job job, int64_t first_block) {
    extern __shared__ uint4 shared[];
    const vc_byte_tile<ROWS, 2> tile(job, first_block, shared);
    if (!tile.load() || tile.lane * VC_RUN >= vc_round_up(tile.cols, 32)) {
        return;
    }
    const vc_edge_spec &spec = job.spec;
    const uint32_t columns = tile.framed_columns(1);
    uint32_t masks[10];
#pragma unroll
    for (int i = 0; i < 10; i++) {
        masks[i] = vc_permute(columns << (15 - i), columns << (23 - i), 0xff99);
    }
    const int first = (int)vc_clamp(spec.top - tile.y(), -1, ROWS + 1);
    const int last = (int)vc_clamp(spec.bottom - tile.y(), -1, ROWS + 1);
    const int64_t at =
        2 * vc_word_index(&job.planes, tile.layer, tile.y(), tile.x()) + tile.lane % 2;
    uint16_t *weak = (uint16_t *)job.planes.weak + at;
    uint16_t *strong = (uint16_t *)job.planes.strong + at;

    uint32_t pixels[3][12];
    Row<IS_L2> rows[3];
    tile.unpack(0, pixels[0]);
    tile.unpack(1, pixels[1]);
    /* The three rows in registers are back in their places after three steps. Step n measures row n
     * − 1, and classifies row n − 2. */
    static_assert((ROWS + 2) % 3 == 0);
#pragma unroll 1
    for (int round = 0; round < ROWS + 2; round += 3) {
#pragma unroll
        for (int k = 0; k < 3; k++) {
            const int n = round + k;
            tile.unpack(n + 2, pixels[(k + 2) % 3]);
            rows[k] = measure_row<IS_L2>(pixels[k], pixels[(k + 1) % 3], pixels[(k + 2) % 3], masks,
                                         n > first && n <= last ? ~0U : 0);
            if (n >= 2 && tile.group * ROWS + n - 2 < tile.rows) {
                const uint32_t bits = classify(rows[(k + 1) % 3], rows[(k + 2) % 3], rows[k],
                                               max(spec.whole_low, 0), spec.whole_high);
                *weak = (uint16_t)bits;
                *strong = (uint16_t)(bits >> 16);
                weak += 2 * job.planes.pitch;
                strong += 2 * job.planes.pitch;
            }
        }
    }
}

constexpr int DRAW_THREADS = 128;
constexpr int DRAW_ROWS = 8;

/* Four bits as the lowest bits of four bytes. */
__device__ __forceinline__ uint32_t spread(uint32_t bits) {
    return (bits & 15) * 0x00204081 & 0x01010101;
}

template <bool AS_CLASSES>
__global__ void __launch_bounds__(DRAW_THREADS) draw(const vc_byte_job job, int64_t first_block) {
    extern __shared__ uint4 shared[];
    const vc_byte_tile<DRAW_ROWS, 0> tile(job, first_block, shared);
    const int64_t at = vc_word_index(&job.planes, tile.layer, tile.y(), tile.x());
    vc_byte_writer<1> writer(tile, 0);
    uint32_t strong[DRAW_ROWS];
    uint32_t weak[DRAW_ROWS];
#pragma unroll
    for (int row = 0; row < DRAW_ROWS; row++) {
        const bool exists =
            tile.group * DRAW_ROWS + row < tile.rows && tile.lane * VC_RUN < tile.cols;
        strong[row] = exists ? job.planes.strong[at + row * job.planes.pitch] : 0;
        weak[row] = exists && AS_CLASSES ? job.planes.weak[at + row * job.planes.pitch] : 0;
    }
#pragma unroll
    for (int row = 0; row < DRAW_ROWS; row++) {
        uint32_t words[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const int shift = tile.lane % 2 * VC_RUN + 4 * i;
            words[i] =
                spread(strong[row] >> shift) * VC_STRONG | spread(weak[row] >> shift) * VC_WEAK;
        }
        writer.store(words);
    }
}

} // namespace

vicinal_status vc_ridges_of_bytes(vc_gpu *gpu, const vc_edge_job *job) {
    const auto kernel = job->spec.is_l2 ? canny_bytes<true> : canny_bytes<false>;
    vc_note_method(vc_gpu_context(gpu), "edge_bytes");
    return vc_launch_on_bytes(gpu, *job, {(const void *)kernel, THREADS, ROWS, 2, 0, 200});
}

vicinal_status vc_draw_ridges(vc_gpu *gpu, const vc_edge_job *job, bool as_classes) {
    const auto kernel = as_classes ? draw<true> : draw<false>;
    return vc_launch_on_bytes(gpu, *job, {(const void *)kernel, DRAW_THREADS, DRAW_ROWS, 0, 1, 50});
}
