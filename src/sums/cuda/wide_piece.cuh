/* What the two methods of wide.cuh share. */
#pragma once

#include "engine/cuda/tile.cuh"
#include "sums/cuda/gpu.h"

constexpr double VC_WIDE_CELL_COST =
    VC_GLOBAL_COST + 250; /* to read a cell of any type as a word */

/* The size of a piece of results, and the bytes that the method needs beside their sums. */
struct VcWideLayout {
    int64_t rows, cols, bytes;
    int64_t width, strip; /* of a table */
};

template <class Planes> struct VcWidePiece {
    vc_focal_job job;
    Planes planes;
    vc_box box;    /* one layer deep */
    int64_t *sums; /* one plane after another */
    int plane;

    __host__ __device__ int64_t cells() const { return box.rows * box.cols; }

    __device__ __forceinline__ int64_t word(uint64_t bits, vicinal_type type, bool valid) const {
        return valid ? (int64_t)planes.word(job.spec, plane, bits, type) : 0;
    }
};

/* Launches a kernel that has a thread for each result of a piece. `cost` is that of one. */
constexpr int VC_WIDE_THREADS = 256;

template <class Piece>
vicinal_status vc_finish_piece(vc_gpu *gpu, void (*kernel)(Piece, int64_t), const Piece &p,
                               double cost) {
    const vc_launch launch = {(const void *)kernel, vc_box_pieces(&p.box, 1, 1, VC_WIDE_THREADS),
                              VC_WIDE_THREADS, 0, VC_WIDE_THREADS * cost};
    return vc_gpu_launch(gpu, &launch, &p);
}
