/* The layout of a ribbon in shared memory, and the parameters that all ribbon kernels share. */
#pragma once

#include "engine/cuda/groups.cuh"
#include "engine/cuda/tile.cuh"
#include "sums/cuda/gpu.h"

constexpr int VC_RIBBON_COLS = 256;
constexpr int VC_BATCH = 8; /* rows */
constexpr int VC_MOST_ROLLING_REACH = 63;
constexpr int VC_MOST_FIXED_CIRCLE = 30;

/* A window that is symmetric top to bottom, with one span in each row and column. */
struct vc_rolling_window {
    int circle; /* the radius, if the window is a circle whose spans are compiled in; else 0 */

    /* For each distance from the center row, the bytes from a result's column to the span's first
     * word and to the one after it. They are equal beyond the window. */
    int begin[VC_MOST_ROLLING_REACH + 1], end[VC_MOST_ROLLING_REACH + 1];
    /* For each distance in a circle: all ones while the span exceeds that of the whole radius by
     * more than 0, 1, 2… cells. */
    uint32_t is_wider[VC_MOST_FIXED_CIRCLE + 1][7];
    /* For each column from the left: how far it reaches up and down, or −1. */
    int8_t heights[2 * VC_MOST_ROLLING_REACH + 1];
};

struct vc_ribbons {
    vc_focal_job job;
    int rows;              /* of a ribbon */
    int size, result_size; /* of a cell */
    vc_rolling_window window;
};

/* What a block works out once. Rows and columns count from the ribbon's first. */
struct alignas(16) vc_ribbon_place {
    int begin, end;             /* the columns of the table that lie in the region */
    int inner_begin, inner_end; /* the rows that can be copied without checks */
    const char *origin;         /* of the table's first column in row 0 */
    char *out;
    int rows, cols;
    bool is_aligned; /* each thread's results in a row are a dense, aligned group */
};

constexpr uint8_t VC_NO_ROW = 0xf0; /* the shift of a row that lies beyond the grid */

/* For windows that reach up to REACH rows, and threads that each roll down COLUMNS columns. */
template <int REACH_ROWS, int OWN_COLUMNS> struct vc_ribbon_shape {
    static constexpr int REACH = REACH_ROWS;
    static constexpr int COLUMNS = OWN_COLUMNS;
    static constexpr int THREADS = VC_RIBBON_COLS / COLUMNS;
    static constexpr int MARGIN = REACH < 16 && COLUMNS == 4  ? 16
                                  : REACH < 32 && COLUMNS > 1 ? 32
                                                              : 64;
    static constexpr int WIDTH = VC_RIBBON_COLS + 2 * MARGIN;
    static constexpr int PITCH = WIDTH + 4;
    static constexpr int RING_ROWS = (REACH + 2 * VC_BATCH - 1) / VC_BATCH * VC_BATCH;

    /* While loading, a thread has one part of one row. Where parts lie an even number of 16 bytes
     * apart, neighboring lanes take different rows, and so different banks. */
    static constexpr int PARTS = THREADS / VC_BATCH;
    static constexpr int CELLS = WIDTH / PARTS;
    static constexpr int LANE_STEP = CELLS % 8 == 0 ? 2 : 1;
    static_assert(CELLS % 4 == 0 && PARTS * LANE_STEP <= VC_WARP);

    __device__ static int part() { return threadIdx.x / LANE_STEP % PARTS; }
    __device__ static int row() {
        return threadIdx.x / (LANE_STEP * PARTS) * LANE_STEP + threadIdx.x % LANE_STEP;
    }

    /* A block's shared memory. A batch's cells as they are stored follow this struct, and then
     * those of the mask. */
    struct alignas(16) room {
        uint32_t table[VC_BATCH][PITCH];
        uint32_t results[VC_BATCH][VC_RIBBON_COLS];
        uint8_t centers[RING_ROWS][PITCH]; /* a ring of rows of center codes */
        int32_t columns[WIDTH];            /* where each lies in the region, or VC_OUTSIDE */
        /* For each value of a byte, and then for a cell beyond the grid: its word, shifted up by 8
         * bits, and its center code. */
        uint32_t bytes[256 + 4];
        uint8_t shifts[2][VC_BATCH]; /* where each stored row begins, and each of the mask */
        uint64_t outside[PARTS];     /* a bit for each column that is not there */
        vc_ribbon_place place;
        vc_box box;
    };

    __host__ __device__ static constexpr int stored_pitch(int size) { return WIDTH * size + 16; }

    static size_t bytes(const vc_source &source) {
        return sizeof(room) + VC_BATCH * (stored_pitch(vc_type_size(source.type)) +
                                          (source.mask.data ? stored_pitch(1) : 0));
    }
};
