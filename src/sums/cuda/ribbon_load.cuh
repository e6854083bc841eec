/* Loads a ribbon's input, a batch of rows at a time. Rows are copied to shared memory as they are
 * stored, while the batch before is worked on. Then each thread takes a stretch of one row as
 * floats, with NaN for an invalid cell. */
#pragma once

#include "sums/cuda/ribbon_shape.cuh"

template <class Shape> struct vc_ribbon_loader {
    static constexpr int CELLS = Shape::CELLS;
    static constexpr int WIDTH = Shape::WIDTH;
    static constexpr uint64_t ALL_CELLS = ~0ULL >> (64 - CELLS);

    const vc_focal_job &job;
    typename Shape::room &room;
    int size; /* of a cell */

    __device__ __forceinline__ int64_t left() const {
        return room.box.col - Shape::MARGIN - job.source.x.first;
    }

    /* Rows are copied asynchronously in aligned pieces of 16 bytes, so a row keeps its
     * misalignment. The pieces may overhang the ends of a row that lies between two others, unless
     * the border needs other cells there. */
    __device__ __forceinline__ bool may_overhang(const vc_cells &cells, int bytes) const {
        const vicinal_border border = job.source.x.border;
        const bool repeats = room.place.end - room.place.begin < WIDTH &&
                             border != VICINAL_BORDER_SHRINK && border != VICINAL_BORDER_SKIP &&
                             border != VICINAL_BORDER_CONSTANT;
        return cells.col_stride == bytes && !repeats &&
               (cells.row_stride >= 16 || cells.row_stride <= -16);
    }

    /* One thread calls this, once the box is set. */
    __device__ __forceinline__ void find_place() const {
        const vc_source &source = job.source;
        const int64_t top = room.box.row - source.y.first;
        vc_ribbon_place &place = room.place;
        place.begin = (int)vc_clamp(-left(), 0, WIDTH);
        place.end = (int)vc_clamp(source.x.length - left(), place.begin, WIDTH);
        place.origin = vc_cell_at(&source.cells, room.box.layer, top, left());
        place.inner_begin = (int)vc_clamp(1 - top, INT16_MIN, INT16_MAX);
        place.inner_end = !source.mask.data && may_overhang(source.cells, size)
                              ? (int)vc_clamp(source.y.length - 1 - top, INT16_MIN, INT16_MAX)
                              : INT16_MIN;
    }

    /* The whole block calls this after find_place. A barrier must follow. */
    __device__ __forceinline__ void locate_columns() const {
        const vc_axis &x = job.source.x;
        const int reach = job.footprint.reach_cols;
        for (int c = threadIdx.x; c < WIDTH; c += Shape::THREADS) {
            const bool is_needed =
                (unsigned)(c - Shape::MARGIN + reach) < room.box.cols + 2 * reach;
            room.columns[c] = is_needed || (uint64_t)(left() + c) < (uint64_t)x.length
                                  ? (int32_t)vc_locate(&x, x.first + left() + c)
                                  : VC_OUTSIDE;
        }
        __syncthreads();
        uint64_t outside = 0;
#pragma unroll 4
        for (int i = 0; threadIdx.x < Shape::PARTS && i < CELLS; i++) {
            outside |= (uint64_t)(room.columns[threadIdx.x * CELLS + i] == VC_OUTSIDE) << i;
        }
        if (threadIdx.x < Shape::PARTS) {
            room.outside[threadIdx.x] = outside;
        }
    }

    /* Where a row is stored in shared memory: a row of cells if `plane` is 0, and of the mask if it
     * is 1. */
    __device__ __forceinline__ char *stored(int plane, int row) const {
        const int pitch = Shape::stored_pitch(size);
        return (char *)(&room + 1) +
               (plane ? VC_BATCH * pitch + row * Shape::stored_pitch(1) : row * pitch);
    }

    /* Neighboring lanes copy neighboring pieces of one row. */
    __device__ __forceinline__ static int copied_row() { return threadIdx.x / Shape::PARTS; }
    __device__ __forceinline__ static int copied_part() { return threadIdx.x % Shape::PARTS; }

    /* Copies the bytes from `first` to `last` of a row that begins `shift` bytes after 16 aligned
     * ones. */
    __device__ __forceinline__ void copy_pieces(int plane, const char *from, int shift, int first,
                                                int last) const {
        constexpr int STEP = 16 * Shape::PARTS;
        constexpr int AT_ONCE = CELLS == 40 ? 5 : 3;
        char *to = stored(plane, copied_row());
        if (copied_part() == 0) {
            room.shifts[plane][copied_row()] = (uint8_t)shift;
        }
#pragma unroll 1
        for (int at = first + 16 * copied_part(); at < last; at += AT_ONCE * STEP) {
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++) {
                if (k * STEP < last - at) {
                    vc_start_copy(to + at + k * STEP, from + (at - shift) + k * STEP);
                }
            }
        }
    }

    __device__ __forceinline__ void fetch_row(int plane, int64_t row) const {
        const vc_source &source = job.source;
        const vc_cells cells = plane ? source.mask : source.cells;
        const int bytes = plane ? 1 : size;
        const char *line = vc_cell_at(&cells, room.box.layer, row, 0);
        const char *from = line + left() * bytes;
        const bool is_dense = cells.col_stride == bytes;
        const int shift = is_dense ? (int)(uintptr_t)from & 15 : 0;
        const bool overhangs = may_overhang(cells, bytes) && row > 0 && row + 1 < source.y.length;
        const int first = (shift + room.place.begin * bytes + (overhangs ? 0 : 15)) & ~15;
        const int last =
            is_dense ? (shift + room.place.end * bytes + (overhangs ? 15 : 0)) & ~15 : 0;
        char *to = stored(plane, copied_row());
        copy_pieces(plane, from, shift, first, last);
        if (overhangs) {
            return;
        }
#if __CUDA_ARCH__ >= 800
        if (!is_dense && bytes == 4) {
#pragma unroll 4
            for (int c = copied_part(); c < WIDTH; c += Shape::PARTS) {
                const int col = max(room.columns[c], 0); /* one that is outside is replaced later */
                asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(
                                 (uint32_t)__cvta_generic_to_shared(to + 4 * c)),
                             "l"(line + col * cells.col_stride)
                             : "memory");
            }
            return;
        }
#endif
        constexpr int READS = 4;
        const int done_begin = (first - shift) / bytes;
        const int done = max(last - first, 0) / bytes;
#pragma unroll 1
        for (int start = copied_part(); start < WIDTH - done; start += READS * Shape::PARTS) {
            uint64_t bits[READS];
            int places[READS];
#pragma unroll
            for (int k = 0; k < READS; k++) {
                const int n = start + k * Shape::PARTS;
                places[k] = n < done_begin ? n : n + done;
                const int col = places[k] < WIDTH ? room.columns[places[k]] : VC_OUTSIDE;
                bits[k] =
                    col == VC_OUTSIDE ? 0 : vc_read_bits(line + col * cells.col_stride, bytes);
            }
#pragma unroll
            for (int k = 0; k < READS; k++) {
                if (places[k] < WIDTH) {
                    vc_write_bits(to + shift + places[k] * bytes, bytes, bits[k]);
                }
            }
        }
    }

    /* Starts to copy the batch that begins at row `first` of the ribbon. */
    __device__ __forceinline__ void fetch(int first) const {
        const vc_source &source = job.source;
        const vc_ribbon_place &place = room.place;
        const int r = first + copied_row();
        if (r >= place.inner_begin && r < place.inner_end) {
            const char *from = place.origin + r * source.cells.row_stride;
            const int shift = (int)(uintptr_t)from & 15;

            copy_pieces(0, from, shift, (shift + place.begin * size) & ~15,
                        shift + place.end * size);
            return;
        }
        const int64_t row = vc_locate(&source.y, room.box.row + r);
        if (row == VC_OUTSIDE && copied_part() == 0) {
            room.shifts[0][copied_row()] = VC_NO_ROW;
        }
#pragma unroll 1
        for (int plane = 0; row != VC_OUTSIDE && plane < (source.mask.data ? 2 : 1); plane++) {
            fetch_row(plane, row);
        }
    }

    /* The value of a cell beyond the grid: 0 under a constant border, and else NaN for invalid. */
    __device__ __forceinline__ float beyond() const {
        return job.source.y.border == VICINAL_BORDER_CONSTANT ? 0 : NAN;
    }

    template <class Method>
    __device__ __forceinline__ float cell_of(Method &method, uint64_t bits, vicinal_type type,
                                             bool is_masked) const {
        const vc_source &source = job.source;
        const bool valid =
            !is_masked &
            !vc_bits_are_nodata(bits, vc_type_size(type), source.nodata_mask, source.nodata_bits) &
            !vc_bits_are_nan(bits, type);
        const float cell = vc_type_fits_float(type) ? vc_bits_float_value(bits, type)
                                                    : method.narrow(bits, type, valid);
        return valid ? cell : NAN;
    }

    /* A warp turns its rows into floats in the table, a lane to a column. */
    template <int READS, class Method>
    __device__ __forceinline__ void widen_rows(Method &method, vicinal_type type) const {
        constexpr int ROWS = VC_WARP / Shape::PARTS;
        const int bytes = vc_type_size(type);
        const bool has_mask = job.source.mask.data;
#pragma unroll 1
        for (int r = 0; r < ROWS; r++) {
            const int row = vc_warp() * ROWS + r;
            const bool is_outside = room.shifts[0][row] == VC_NO_ROW;
            const char *cells = stored(0, row) + room.shifts[0][row];
            const char *mask = has_mask ? stored(1, row) + room.shifts[1][row] : NULL;
#pragma unroll 1
            for (int start = vc_lane(); !is_outside && start < WIDTH; start += READS * VC_WARP) {
                float values[READS];
#pragma unroll
                for (int k = 0; k < READS; k++) {
                    const int c = start + k * VC_WARP;
                    /* A column beyond the grid holds stray bytes, which `narrow` must not take for
                     * a value. */
                    const bool is_absent =
                        !vc_type_fits_float(type) && room.columns[c] == VC_OUTSIDE;
                    values[k] = cell_of(method, vc_read_bits(cells + c * bytes, bytes), type,
                                        is_absent | (has_mask && mask[c]));
                }
#pragma unroll
                for (int k = 0; k < READS; k++) {
                    room.table[row][start + k * VC_WARP] = vc_float_bits(values[k]);
                }
            }
        }
        __syncwarp();
    }

    /* Reads the thread's stretch of a row as floats. Aligned float32 needs no conversion. */
    template <class Method>
    __device__ __forceinline__ void read(Method &method, float (&cells)[CELLS]) const {
        const vc_source &source = job.source;
        const bool is_plain = source.type == VICINAL_FLOAT32 && !source.mask.data &&
                              __all_sync(VC_ALL_LANES, room.shifts[0][Shape::row()] % 16 == 0);
        constexpr int READS = WIDTH / VC_WARP / (WIDTH % 96 == 0 ? 3 : 2);
        if (!is_plain) {
#define WIDEN(type) widen_rows<READS>(method, type)
            VC_WITH_TYPE(source.type, WIDEN)
#undef WIDEN
        }
        using Four = vc_group<float, 4>;
        const Four *from =
            (const Four *)(is_plain ? stored(0, Shape::row()) : (char *)room.table[Shape::row()]) +
            Shape::part() * (CELLS / 4);
#pragma unroll
        for (int i = 0; i < CELLS; i += 4) {
            const Four four = from[i / 4];
            memcpy(cells + i, &four, sizeof four);
        }
        if (is_plain && source.nodata_mask) {
#pragma unroll
            for (int i = 0; i < CELLS; i++) {
                const bool is_nodata = vc_bits_are_nodata(vc_float_bits(cells[i]), 4,
                                                          source.nodata_mask, source.nodata_bits);
                cells[i] = is_nodata ? NAN : cells[i];
            }
        }
        replace_absent(cells, beyond());
    }

    /* Does what `read` does for cells of one byte with no mask, and gives their entries in the
     * table of bytes. */
    __device__ __forceinline__ void look_up(uint32_t (&entries)[CELLS]) const {
        const int shift = room.shifts[0][Shape::row()] % 16;
        const uint32_t *from =
            (const uint32_t *)stored(0, Shape::row()) + shift / 4 + Shape::part() * (CELLS / 4);
        uint32_t next = from[0];
#pragma unroll
        for (int i = 0; i < CELLS; i += 4) {
            const uint32_t last = next;
            next = from[i / 4 + 1];
            const uint32_t four = __funnelshift_r(last, next, 8 * shift);
#pragma unroll
            for (int k = 0; k < 4; k++) {
                entries[i + k] = room.bytes[__byte_perm(four, 0, 0x4440 + k)];
            }
        }
        replace_absent(entries, room.bytes[256]);
    }

    template <class Value>
    __device__ __forceinline__ void replace_absent(Value (&values)[CELLS], Value other) const {
        const uint64_t lacks =
            room.shifts[0][Shape::row()] == VC_NO_ROW ? ALL_CELLS : room.outside[Shape::part()];
        if (lacks) {

#pragma unroll
            for (int i = 0; i < CELLS; i++) {
                values[i] = lacks >> i & 1 ? other : values[i];
            }
        }
    }
};
