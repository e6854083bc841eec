/* The sums of one plane of wide.cuh by transforms. Tiles overlap by the window's size, and each is
 * convolved with the window modulo as many primes as the sums need. */
#pragma once

#include "engine/cuda/column.cuh"
#include "sums/cuda/transform.cuh"

template <class Planes> struct VcTransforming : VcWidePiece<Planes> { VcTransform t; };

/* A block takes four rows of one tile. What no window reads is set to 0. */
template <class Planes>
__global__ void __launch_bounds__(VC_TRANSFORM_THREADS, 3)
    vc_transform_rows(const VcTransforming<Planes> p, int64_t first_block) {
    __shared__ uint32_t of_bytes[256];
    const VcTransform &t = p.t;
    const vc_source &source = p.job.source;
    const vc_footprint &footprint = p.job.footprint;
    const VcLines lines(t.col_bits);
    const int64_t block = first_block + blockIdx.x;
    const uint32_t tile = (uint32_t)(block * VC_LINES >> t.row_bits);
    const int row = (int)(block * VC_LINES & ((1 << t.row_bits) - 1));
    const vc_box box = vc_block_piece(p.box, t.rows, t.cols, (int64_t)tile - blockIdx.x);
    const int cols =
        row < box.rows + 2 * footprint.reach_rows ? (int)box.cols + 2 * footprint.reach_cols : 0;
    const int size = vc_type_size(source.type);
    for (int i = threadIdx.x; size == 1 && i < 256; i += blockDim.x) {
        of_bytes[i] = t.residue_of(p.word(i, source.type, true));
    }
    __syncthreads();
    const auto load = [&](auto constant, vicinal_type type) {
        constexpr int SIZE = decltype(constant)::value;
#pragma unroll 1
        for (int i = threadIdx.x; i < cols; i += blockDim.x) {
            const VcColumn column(source, box.layer, box.row - footprint.reach_rows + row,
                                  box.col - footprint.reach_cols + i);
            column.read<VC_LINES, SIZE>(0, [&](int k, uint64_t bits, bool valid) {
                lines[i].at[k] = SIZE > 1 ? t.residue_of(p.word(bits, type, valid))
                                 : valid  ? of_bytes[bits]
                                          : 0;
            });
        }
    };
    if (source.type == VICINAL_FLOAT32) {
        load(std::integral_constant<int, 4>(), VICINAL_FLOAT32);
    } else {
        vc_with_size(size, [&](auto constant) { load(constant, source.type); });
    }
    for (int i = cols + threadIdx.x; i < 1 << lines.bits; i += blockDim.x) {
        lines[i] = {};
    }
    if (cols) {
        lines.transform<true>(t);
    } else {
        __syncthreads();
    }
    lines.exchange<true>(t, t.tiles + tile * (t.cells() / VC_LINES), row);
}

template <class Planes>
vicinal_status vc_transform_plane(vc_gpu *gpu, const VcWidePiece<Planes> &piece,
                                  const vc_transform_size &size, char *memory) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part part = context->part;
    const int primes = vc_primes_for(piece.planes.sum_bits(piece.plane));
    const int64_t tiles = vc_box_pieces(&piece.box, 1, size.rows, size.cols);
    for (int i = 0; i < primes; i++) {
        const VcTransforming<Planes> p = {piece, vc_transform_of(size, i, memory)};
        context->part = {vc_subpart(part, i, primes).start, 0};
        VC_TRY(vc_launch_lines(gpu, (const void *)vc_transform_rows<Planes>, &p,
                               tiles << size.row_bits, size.col_bits, VC_WIDE_CELL_COST));
        VC_TRY(vc_convolve_tiles(gpu, p.t, piece.box.rows, piece.box.cols,
                                 piece.sums + piece.plane * piece.cells()));
    }
    return VICINAL_OK;
}
