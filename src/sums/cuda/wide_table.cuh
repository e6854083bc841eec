/* The sums of one plane of wide.cuh from a summed-area table in device memory. The table is built
 * in strips of rows, and each strip adds the corners that lie in it: neither memory nor the length
 * of a launch grows with the window's area. */
#pragma once

#include "sums/cuda/wide_piece.cuh"

constexpr int VC_GATHER_ROWS = 16;

template <class Planes> struct VcTabling : VcWidePiece<Planes> {
    void *above, *table; /* the row above the strip, and the strip */
    int64_t width;       /* of the table */
    int64_t first, last; /* the table rows of the strip */
    int64_t first_result;
};

/* A block makes the running sums along one row of the strip. */
template <class Word, class Planes>
__global__ void __launch_bounds__(VC_WIDE_THREADS)
    vc_sum_rows(const VcTabling<Planes> p, int64_t first_block) {
    __shared__ Word totals[2][VC_WIDE_THREADS / VC_WARP];
    const int64_t row = first_block + blockIdx.x;
    const int64_t y = p.box.row - p.job.footprint.reach_rows - 1 + p.first + row;
    const int64_t left = p.box.col - p.job.footprint.reach_cols - 1;
    constexpr int EACH = 4; /* neighboring cells of a thread, of which a row has a multiple */
    const vc_source &source = p.job.source;
    const int64_t located = vc_locate(&source.y, y);
    Word carry = 0;
    int turn = 0;
    for (int64_t c = threadIdx.x * EACH; c - threadIdx.x * EACH < p.width;
         c += VC_WIDE_THREADS * EACH, turn ^= 1) {
        uint64_t bits[EACH];
        bool valid[EACH];
        const auto read = [&](vicinal_type type) {
#pragma unroll
            for (int k = 0; k < EACH; k++) {
                valid[k] = vc_source_read(&source, type, p.box.layer, located,
                                          vc_locate(&source.x, left + c + k), bits + k);
            }
        };
        source.type == VICINAL_FLOAT32 ? read(VICINAL_FLOAT32) : read(source.type);
        struct alignas(16) {
            Word at[EACH];
        } sums;
        Word own = 0;
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            sums.at[k] = own += (Word)p.word(bits[k], source.type, valid[k]);
        }
        Word before = vc_warp_running_sum(own);
        if (vc_lane() == VC_WARP - 1) {
            totals[turn][vc_warp()] = before;
        }
        __syncthreads();
        before -= own;
#pragma unroll
        for (int warp = 0; warp < VC_WIDE_THREADS / VC_WARP; warp++) {
            before += warp == vc_warp() ? carry : 0;
            carry += totals[turn][warp];
        }
        for (Word &sum : sums.at) {
            sum += before;
        }
        if (c < p.width) {
            *(decltype(sums) *)((Word *)p.table + row * p.width + c) = sums;
        }
    }
}

/* A block runs down a warp's width of the strip's columns. Its warps take a few rows each in turn.
 */
template <class Word, class Planes>
__global__ void __launch_bounds__(VC_WIDE_THREADS, 2)
    vc_sum_columns(const VcTabling<Planes> p, int64_t first_block) {
    constexpr int WARPS = VC_WIDE_THREADS / VC_WARP;
    constexpr int BATCH = 16;
    const int64_t c = (first_block + blockIdx.x) * VC_WARP + vc_lane();
    const int rows = c < p.width ? (int)(p.last - p.first) : 0;
    __shared__ Word totals[WARPS][VC_WARP];
    Word carry = p.first && rows ? ((Word *)p.above)[c] : 0;
    for (int r = vc_warp() * BATCH; r - vc_warp() * BATCH < p.last - p.first; r += WARPS * BATCH) {
        Word *column = (Word *)p.table + r * p.width + c;
        Word sums[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            sums[k] = r + k < rows ? column[k * p.width] : 0;
        }
#pragma unroll
        for (int k = 1; k < BATCH; k++) {
            sums[k] += sums[k - 1];
        }
        totals[vc_warp()][vc_lane()] = sums[BATCH - 1];
        __syncthreads();
        Word before = 0;
#pragma unroll
        for (int warp = 0; warp < WARPS; warp++) {
            before = warp == vc_warp() ? carry : before;
            carry += totals[warp][vc_lane()];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            if (r + k < rows) {
                column[k * p.width] = before + sums[k];
            }
        }
    }
    if (rows && vc_warp() == 0) {
        ((Word *)p.above)[c] = carry;
    }
}

/* A warp adds the strip's corners to a stretch of one row of results. */
template <class Word, class Planes>
__global__ void __launch_bounds__(VC_GATHER_ROWS *VC_WARP)
    vc_add_corners(const VcTabling<Planes> p, int64_t first_block) {
    constexpr int ACROSS = VC_TILE_COLS / VC_WARP;
    const int64_t block = first_block + blockIdx.x;
    const int64_t across = vc_ceil_div(p.box.cols, VC_TILE_COLS);
    const int64_t y = p.first_result + block / across * VC_GATHER_ROWS + vc_warp();
    const int64_t x = block % across * VC_TILE_COLS + vc_lane();
    if (y >= p.box.rows) {
        return;
    }
    const Word *origin = (const Word *)p.table + (y - p.first) * p.width + x;
    const int end = vc_first_pair(&p.job.footprint, p.last - y);
    Word sums[ACROSS] = {};
#pragma unroll 2
    for (int i = vc_first_pair(&p.job.footprint, p.first - y); i < end; i++) {
        const vc_corner_pair pair = p.job.footprint.pairs[i];
        const Word *row = origin + pair.row * p.width;
#pragma unroll
        for (int k = 0; k < ACROSS; k++) {
            sums[k] += __ldg(row + pair.plus + k * VC_WARP) - __ldg(row + pair.minus + k * VC_WARP);
        }
    }
    int64_t *out = p.sums + (p.plane * p.box.rows + y) * p.box.cols + x;
#pragma unroll
    for (int k = 0; k < ACROSS; k++) {
        if (x + k * VC_WARP < p.box.cols) {
            const Word sum = sums[k] + (p.first ? (Word)out[k * VC_WARP] : 0);
            out[k * VC_WARP] = sizeof(Word) == 4 ? (int32_t)sum : (int64_t)sum;
        }
    }
}

/* Half of the room holds the planes of a piece, and half a strip of its table. */
inline VcWideLayout vc_lay_out_table(const vc_focal_job &job, int planes, int64_t bytes) {
    constexpr int64_t MOST_PIECE_COLS = 16384;
    constexpr int64_t MOST_STRIP_ROWS = 8192;
    constexpr int64_t MOST_STRIP_PAIRS = 16384;
    const vc_footprint &footprint = job.footprint;
    const vc_box &box = job.target.box;
    const int64_t words = bytes / 16;
    const int64_t cells = words / vc_max(planes, 1);
    const int64_t side = vc_round_up((int64_t)sqrt((double)cells) + 1, VC_TILE_COLS);
    const int64_t cols = vc_min(box.cols, vc_min(2 * side, MOST_PIECE_COLS));
    const int64_t halo = 2 * (int64_t)footprint.reach_rows + 1;
    const int64_t width =
        vc_round_up(cols, VC_TILE_COLS) + vc_round_up(2 * (int64_t)footprint.reach_cols + 1, 4);
    const int64_t most_strip =
        vc_min(MOST_STRIP_ROWS, MOST_STRIP_PAIRS * halo / vc_max(footprint.pair_count, 1));
    const int64_t room = vc_max(vc_min(words / width - 1, most_strip), 1);
    const int64_t rows =
        vc_clamp(cells / cols, 1, room > 4 * halo ? vc_min(box.rows, room - halo) : box.rows);
    const int64_t strip = vc_min(room, rows + halo);
    return {rows, cols, (strip + 1) * width * 8, width, strip};
}

template <class Word, class Planes>
vicinal_status vc_sum_strips(vc_gpu *gpu, VcTabling<Planes> p, int64_t strip) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part part = context->part;
    const vc_footprint &footprint = p.job.footprint;
    const int64_t halo = 2 * (int64_t)footprint.reach_rows + 1;
    const int64_t height = p.box.rows + halo;
    const double pairs = fmin(footprint.pair_count, 2.0 * strip * footprint.pair_count / halo + 8);
    const auto launch = [&](auto kernel, int64_t blocks, int threads, double cost) {
        const vc_launch description = {(const void *)kernel, blocks, threads, 0, cost};
        return vc_gpu_launch(gpu, &description, &p);
    };
    for (p.first = 0; p.first < height; p.first = p.last) {
        p.last = vc_min(p.first + strip, height);
        p.first_result = vc_max(p.first - halo, 0);
        const int64_t rows = p.last - p.first;
        const int64_t results =
            (p.first ? vc_min(p.last, p.box.rows) : p.box.rows) - p.first_result;
        const vc_part of_strip = vc_subpart(part, p.first / strip, vc_ceil_div(height, strip));
        context->part = {of_strip.start, 0};
        VC_TRY(launch(vc_sum_rows<Word, Planes>, rows, VC_WIDE_THREADS,
                      p.width * 2 * VC_WIDE_CELL_COST));
        VC_TRY(launch(vc_sum_columns<Word, Planes>, vc_ceil_div(p.width, VC_WARP), VC_WIDE_THREADS,
                      rows * VC_WARP * 8.0 * VC_GLOBAL_COST));
        context->part = of_strip;
        VC_TRY(launch(vc_add_corners<Word, Planes>,
                      vc_ceil_div(results, VC_GATHER_ROWS) * vc_ceil_div(p.box.cols, VC_TILE_COLS),
                      VC_GATHER_ROWS * VC_WARP,
                      VC_GATHER_ROWS * VC_TILE_COLS * (pairs + 4) * VC_GLOBAL_COST * sizeof(Word) /
                          2));
    }
    return VICINAL_OK;
}

template <class Planes>
vicinal_status vc_sum_from_table(vc_gpu *gpu, const VcWidePiece<Planes> &piece,
                                 const VcWideLayout &layout, char *memory) {
    const VcTabling<Planes> p = {piece, memory, memory + 8 * layout.width, layout.width};
    return piece.planes.sum_bits(piece.plane) <= 31
               ? vc_sum_strips<unsigned>(gpu, p, layout.strip)
               : vc_sum_strips<unsigned long long>(gpu, p, layout.strip);
}
