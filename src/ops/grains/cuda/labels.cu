/* The GPU's kernels that touch each cell once: they copy labels, place nuclei and draw. */
#include "ops/grains/color.h"
#include "ops/grains/cuda/front.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int AT_ONCE = 8;
constexpr int DRAWN_ROWS = 8;

/* Tallies the kinds of cells that a warp found, and the room in each lane's word. */
__device__ __forceinline__ void tally_cells(const vc_label_copy &c, uint32_t found, int room) {
    found = vc_warp_or(found);
    room = c.counts_room ? vc_warp_sums(room) : 0;
    if (vc_lane() == 31 && (found & ~vc_atomic_read(&c.tally->found))) {
        vc_atomic_or(&c.tally->found, found);
    }
    if (vc_lane() == 31 && room) {
        vc_atomic_add(&c.tally->room, (vc_counter)room);
    }
}

/* A warp takes 32 rows of 32 cells, and each lane keeps the bits of one row. */
template <vicinal_type TYPE, bool INSPECTS>
__device__ __forceinline__ void copy_tile(const vc_label_copy &c, const vc_box &box) {
    const int lane = threadIdx.x % 32;
    const int rows = (int)box.rows;
    const bool is_inside = threadIdx.x < box.cols;
    const int64_t x = box.col + threadIdx.x;
    const int32_t z = (int32_t)(c.first_layer + box.layer);
    const int64_t source_row = box.row - c.source.y.first;
    const int64_t source_col = x - c.source.x.first;
    const char *from = vc_cell_at(&c.source.cells, box.layer, source_row, source_col);
    char *to = vc_target_at(&c.target, box.layer, box.row, x);
    const bool moves = from != to;
    uint32_t masked = 0; /* a bit for each row */
    if (INSPECTS && is_inside && c.source.mask.data) {
#pragma unroll 8
        for (int r = 0; r < rows; r++) {
            masked |=
                (uint32_t)(*vc_cell_at(&c.source.mask, box.layer, source_row + r, source_col) != 0)
                << r;
        }
    }
    uint32_t filled_word = 0;
    uint32_t missing_word = 0;
    uint32_t largest = 0;
    uint32_t found = 0;
    for (int first = 0; first < rows; first += AT_ONCE) {
        uint64_t cells[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++, from += c.source.cells.row_stride) {
            cells[i] = is_inside && first + i < rows ? vc_read_bits(from, vc_type_size(TYPE)) : 0;
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++, to += c.target.cells.row_stride) {
            const bool exists = is_inside && first + i < rows;
            uint32_t label = 0;
            uint32_t kind = 0;
            if (!INSPECTS) {
                kind = vc_take_label(cells[i], TYPE, &label) ? 0 : VC_FOUND_NO_LABEL;
            } else if (exists) {
                kind = vc_read_label(&c.reading, &c.source, TYPE, cells[i],
                                     masked >> (first + i) & 1, &label);
                found |= kind;
            }
            if (kind == VC_FOUND_NO_LABEL) {
                const vc_counter row = vc_row_number(&c.lattice, z, (int32_t)box.row + first + i);
                vc_atomic_raise(&c.tally->refused, ~(row * c.lattice.sides[VC_X] + x));
            }
            if (exists && (moves || (INSPECTS && label != (uint32_t)cells[i]))) {
                *(uint32_t *)to = label;
            }
            if (INSPECTS && c.bits.missing) {
                const uint32_t missing = __ballot_sync(VC_ALL_LANES, kind == VC_FOUND_MISSING);
                missing_word = lane == first + i ? missing : missing_word;
                label = kind == VC_FOUND_MISSING ? 0 : label;
            }
            const uint32_t filled = __ballot_sync(VC_ALL_LANES, label);
            filled_word = lane == first + i ? filled : filled_word;
            largest = max(largest, label);
        }
    }
    int room = 0;
    if (c.bits.filled && lane < rows && threadIdx.x - lane < box.cols) {
        const vc_site start = {z, (int32_t)box.row + lane, (int32_t)x - lane};
        const int64_t word = vc_word_of(&c.lattice, z, start.y, start.x / VC_TILE);
        c.bits.filled[word] = filled_word;
        if (INSPECTS && c.bits.missing) {
            c.bits.missing[word] = missing_word;
            room = vc_room_in_word(&c.lattice, start, filled_word | missing_word);
        }
    }
    if (c.bits.filled && largest && largest > vc_atomic_read(&c.tally->largest[0])) {
        vc_atomic_raise(&c.tally->largest[0], largest);
    }
    if (INSPECTS) {
        tally_cells(c, found, room);
    }
}

template <bool INSPECTS>
__global__ void __launch_bounds__(THREADS) copy_labels(const vc_label_copy c, int64_t first_block) {
    const vc_box box = vc_block_piece(c.target.box, VC_TILE, THREADS, first_block);
#define COPY(type) copy_tile<type, INSPECTS>(c, box)
    VC_WITH_TYPE(c.source.type, COPY)
#undef COPY
}

struct Nuclei {
    vc_lattice lattice;
    int64_t count;
    uint64_t seed;
};

__global__ void __launch_bounds__(THREADS) place_nuclei(const Nuclei n, int64_t first_block) {
    const int64_t i = (first_block + blockIdx.x) * THREADS + threadIdx.x;
    if (i < n.count) {
        n.lattice.labels[vc_nucleus_cell(n.seed, vc_lattice_cells(&n.lattice), i)] =
            (uint32_t)(i + 1);
    }
}

struct Drawing {
    vc_source source;
    vc_target target;
    vc_reading reading;
    bool has_lines;
};

__global__ void __launch_bounds__(THREADS) draw_grains(const Drawing d, int64_t first_block) {
    const vc_box box = vc_block_piece(d.target.box, DRAWN_ROWS, THREADS, first_block);
    for (int r = 0; r < box.rows && threadIdx.x < box.cols; r++) {
        vc_draw_cell(&d.source, &d.reading, &d.target, d.has_lines, box.layer, box.row + r,
                     box.col + threadIdx.x);
    }
}

} // namespace

vicinal_status vc_copy_labels(vc_gpu *gpu, const vc_label_copy *copy) {
    const double cell_cost =
        (3 + copy->inspects) * VC_GLOBAL_COST + 5 * vc_gpu_limits(gpu)->fp64_cost;
    const vc_launch launch = {copy->inspects ? (const void *)copy_labels<true>
                                             : (const void *)copy_labels<false>,
                              vc_box_pieces(&copy->target.box, 1, VC_TILE, THREADS), THREADS, 0,
                              VC_TILE * THREADS * cell_cost};
    return vc_gpu_launch(gpu, &launch, copy);
}

vicinal_status vc_place_nuclei(vc_gpu *gpu, const vc_lattice *l, int64_t count, uint64_t seed) {
    const Nuclei nuclei = {*l, count, seed};
    const vc_launch launch = {(const void *)place_nuclei, vc_ceil_div(count, THREADS), THREADS, 0,
                              THREADS * 5000.0};
    return vc_gpu_launch(gpu, &launch, &nuclei);
}

vicinal_status vc_color_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const Drawing drawing = {grid->source, grid->targets[0], *(const vc_reading *)grid->plan,
                             grid->reach_rows > 0};
    const double cell_cost = 12 * VC_GLOBAL_COST + 15 * vc_gpu_limits(gpu)->fp64_cost;
    const vc_launch launch = {(const void *)draw_grains,
                              vc_box_pieces(&drawing.target.box, 1, DRAWN_ROWS, THREADS), THREADS,
                              0, DRAWN_ROWS * THREADS * cell_cost};
    vc_note_method(vc_gpu_context(gpu), "grain_colors");
    return vc_gpu_launch(gpu, &launch, &drawing);
}
