/* Distances on the GPU. Along a line, the position whose target is nearest never moves back from
 * one cell to the next. So it is found first for a few cells, and then level by level for eight
 * times as many, each between the positions of its two neighbors from the level before. */
#include "ops/objects/distance/meridian.h"
#include "ops/objects/members.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int EACH = 4;       /* cells for a thread, in a level */
constexpr int LEVEL_BITS = 3; /* from one level's spacing to the next */
constexpr int MERIDIAN_ROWS = 8;

/* Kernels with a thread for each line take it from the box that this gives. */
__host__ __device__ vc_box line_box(const vc_distances &d, int64_t count) {
    const int32_t *sides = d.field.sides;
    return {0, 0, 0, count, d.axis == VC_Z ? sides[VC_Y] : 1, sides[d.axis == VC_X ? VC_Y : VC_X]};
}

struct Banded {
    vc_distances d;
    vc_bands bands;
};

template <vicinal_type TYPE>
__device__ __forceinline__ uint32_t mark_band(const vc_field &f, const VcLine &line, int count) {
    VcCell<VC_SIZE_OF<TYPE>> cells[VC_CELL_GROUP];
    uint32_t word = 0;
#pragma unroll 1
    for (int first = 0; first < count; first += VC_CELL_GROUP) {
        word |= vc_mark_group<TYPE, VC_SIZE_OF<TYPE>>(f, line, first, count - first, cells)
                << first;
    }
    return word;
}

__global__ void __launch_bounds__(THREADS) mark_bands(const Banded p, int64_t first_block) {
    const vc_distances &d = p.d;
    const vc_box box = vc_block_piece(line_box(d, p.bands.count), 1, THREADS, first_block);
    if (threadIdx.x >= box.cols) {
        return;
    }
    const int32_t at = (int32_t)box.layer * VC_BAND;
    const int32_t own = (int32_t)box.col + threadIdx.x;
    const int32_t y = d.axis == VC_Z ? (int32_t)box.row : d.axis == VC_Y ? at : own;
    const int32_t x = d.axis == VC_X ? at : own;
    const VcLine line(d.field, d.axis == VC_Z ? at : 0, y, x, d.axis);
    uint32_t word = 0;
#define MARK(type) word = mark_band<type>(d.field, line, min(VC_BAND, d.field.sides[d.axis] - at))
    VC_WITH_UNSIGNED_TYPE(d.field.source.type, MARK)
    p.bands.words[box.layer * d.lines + vc_line_of(&d, y, x)] = word;
}

/* The first half of the threads go forward along their lines, and the others back. */
struct CarryBands {
    Banded p;

    __device__ void operator()(int64_t i) const {
        constexpr int AT_ONCE = 16;
        const vc_bands &b = p.bands;
        const int64_t lines = p.d.lines;
        const bool is_back = i >= lines;
        const int64_t line = i - is_back * lines;
        if (line >= lines) {
            return;
        }
        int32_t found = p.d.beyond ? p.d.beyond[i] : is_back ? VC_FAR : -VC_FAR;
        (is_back ? b.afters + b.count * lines : b.befores)[line] = found;
        for (int32_t first = 0; first < b.count; first += AT_ONCE) {
            uint32_t words[AT_ONCE];
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++) {
                const int32_t band = is_back ? b.count - 1 - first - k : first + k;
                words[k] = first + k < b.count ? b.words[band * lines + line] : 0;
            }
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++) {
                const int32_t band = is_back ? b.count - 1 - first - k : first + k;
                found = is_back ? vc_first_target(words[k], band, found)
                                : vc_last_target(words[k], band, found);
                if (first + k < b.count) {
                    (is_back ? b.afters : b.befores + lines)[band * lines + line] = found;
                }
            }
        }
    }
};

/* The lines of one axis. A cell's index is (outer · length + position) · inner_count + inner. */
struct Level {
    Banded p;
    vc_box box;          /* of the results */
    int32_t *offsets[2]; /* along the first axis and the second, for the results' rows; or NULL */
    int32_t *next[2];    /* the same after the search along y */
    int32_t *chosen;     /* for every eighth position; −1 on a line with no target */
    int axis, shift;
    bool is_top;
    int32_t length, inner_count, first, count; /* `count` positions from `first`, 2^shift apart */
    int64_t outer_count;
};

/* Its box has the layers of the results, and a thread takes a band's rows. */
__global__ void __launch_bounds__(THREADS) find_offsets(const Level l, int64_t first_block) {
    const vc_distances &d = l.p.d;
    const vc_box box = vc_block_piece(l.box, VC_BAND, THREADS, first_block);
    const int32_t x = (int32_t)box.col + threadIdx.x;
    int32_t *to = l.offsets[0] +
                  ((box.layer - l.box.layer) * l.box.rows + box.row - l.box.row) * l.box.cols + x;
#pragma unroll 4
    for (int32_t y = (int32_t)box.row; threadIdx.x < box.cols && y < box.row + box.rows;
         y++, to += l.box.cols) {
        *to = vc_offset_along(&l.p.bands, d.lines, vc_line_of(&d, y, x),
                              d.axis == VC_Z ? (int32_t)box.layer : y);
    }
}

/* The first of the best positions from `low` to `high`, by a search outward from the cell. */
template <class Word, bool IS_THIRD>
__device__ __forceinline__ int32_t choose(const Level &l, int64_t base, int32_t at, int32_t low,
                                          int32_t high) {
    const vc_distances &d = l.p.d;
    const Word weight = (Word)d.weights[l.axis];
    const int32_t *first = l.offsets[0] + base;
    const int32_t *second = IS_THIRD ? l.offsets[1] + base : nullptr;
    Word best = ~(Word)0;
    int32_t found = -1;
    const auto cost = [&](int32_t position) {
        return weight * (Word)(position - at) * (Word)(position - at);
    };
    const auto offer = [&](int32_t position, bool wins_ties) {
        const int32_t a = __ldg(first + (int64_t)position * l.inner_count);
        const Word b = IS_THIRD ? (Word)__ldg(second + position) : 0;
        const Word rank = cost(position) + (Word)d.weights[d.axis] * (Word)a * (Word)a +
                          (Word)d.weights[VC_Y] * b * b;
        if (vc_is_offset(a) && rank < best + (wins_ties && found >= 0)) {
            best = rank;
            found = position;
        }
    };
    int32_t left = max(low, min(at, high));
    for (int32_t right = left + 1;; left--, right++) {
        const bool goes_left = left >= low && cost(left) <= best;
        const bool goes_right = right <= high && cost(right) < best;
        if (!goes_left && !goes_right) {
            return found;
        }
        if (goes_left) {
            offer(left, true);
        }
        if (goes_right) {
            offer(right, false);
        }
    }
}

template <bool IS_THIRD>
__device__ __forceinline__ void finish_cell(const Level &l, int64_t base, int32_t z, int32_t y,
                                            int32_t x, int32_t chosen) {
    const vc_distances &d = l.p.d;
    vc_nearest found = {INFINITY, z, y, chosen};
    if (chosen >= 0) {
        found.z += IS_THIRD ? l.offsets[0][base + chosen] : 0;
        found.y += l.offsets[IS_THIRD][base + chosen];
        found.distance =
            vc_limited_root(&d, vc_flat_square(&d, found.z - z, found.y - y, chosen - x));
    }
    found.distance = vc_is_missing(&d.field, z, y, x) ? NAN : found.distance;
    vc_store_nearest(&d, z, y, x, &found);
}

template <class Word, bool IS_THIRD>
__global__ void __launch_bounds__(THREADS) search_level(const Level l, int64_t first_block) {
    const vc_box all = {0, 0, 0, 1, l.outer_count, (int64_t)l.count * l.inner_count};
    const vc_box box = vc_block_piece(all, 1, EACH * THREADS, first_block);
    const int64_t anchors = vc_ceil_div(l.length, 1 << LEVEL_BITS);
    const int32_t y = (int32_t)l.box.row + (uint32_t)box.row % (uint32_t)l.box.rows;
    const int32_t z = (int32_t)l.box.layer + (uint32_t)box.row / (uint32_t)l.box.rows;
    const bool is_result =
        y >= l.p.d.targets->box.row && y < l.p.d.targets->box.row + l.p.d.targets->box.rows;
#pragma unroll 1
    for (int i = threadIdx.x; i < box.cols && (is_result || l.axis == VC_Y); i += THREADS) {
        const int64_t index = box.col + i;
        const int32_t step = (int32_t)(l.inner_count == 1 ? index : index / l.inner_count);
        const int32_t inner = (int32_t)(index - (int64_t)step * l.inner_count);
        const int32_t at = l.first + (step << l.shift);
        const int64_t base = box.row * l.length * l.inner_count + inner;
        int32_t *chosen = l.chosen + box.row * anchors * l.inner_count + inner;
        const int64_t before = at >> (l.shift + LEVEL_BITS) << l.shift;
        const int64_t after = before + (1 << l.shift);
        const int32_t low = l.is_top ? 0 : chosen[before * l.inner_count];
        const int32_t high =
            l.is_top || after >= anchors ? l.length - 1 : chosen[after * l.inner_count];
        const bool is_known = !l.is_top && (low < 0 || low == high || at == before << LEVEL_BITS);
        const int32_t found = is_known ? low : choose<Word, IS_THIRD>(l, base, at, low, high);
        if (l.shift && (l.is_top || at != before << LEVEL_BITS)) {
            chosen[(int64_t)(at >> LEVEL_BITS) * l.inner_count] = found;
        } else if (!l.shift && l.axis == VC_Y) {
            const int64_t own = base + (int64_t)at * l.inner_count;
            l.next[0][own] =
                found < 0 ? VC_FAR : l.offsets[0][base + (int64_t)found * l.inner_count];
            l.next[1][own] = found < 0 ? 0 : found - at;
        } else if (!l.shift) {
            finish_cell<IS_THIRD>(l, base, z, y, at, found);
        }
    }
}

/* Whether every ranking integer fits 31 bits. */
bool is_narrow(const vc_distances &d) {
    double most = 0;
    for (int axis = d.axis; axis < 3; axis++) {
        const double side = (double)vc_field_axis(&d.field, axis)->whole;
        most += (double)d.weights[axis] * side * side;
    }
    return most < 0x1p31;
}

vicinal_status search_axis(vc_gpu *gpu, Level l, int axis) {
    const vc_distances &d = l.p.d;
    const void *const kernels[2][2] = {
        {(const void *)search_level<uint64_t, false>, (const void *)search_level<uint64_t, true>},
        {(const void *)search_level<uint32_t, false>, (const void *)search_level<uint32_t, true>}};
    l.axis = axis;
    l.length = d.field.sides[axis];
    l.inner_count = axis == VC_Y ? d.field.sides[VC_X] : 1;
    l.outer_count = l.box.layers * (axis == VC_Y ? 1 : l.box.rows);
    const int top = vc_max(vc_bit_length(l.length - 1) - 1, 0) / LEVEL_BITS * LEVEL_BITS;
    for (l.shift = top; l.shift >= 0; l.shift -= LEVEL_BITS) {
        const bool is_last = !l.shift && axis == VC_X;
        l.is_top = l.shift == top;
        l.first = is_last ? (int32_t)d.targets->box.col : 0;
        l.count = (int32_t)(is_last ? d.targets->box.cols : vc_ceil_div(l.length, 1 << l.shift));
        const int64_t cells = (int64_t)l.count * l.inner_count;
        const double cost = ((8 << l.shift) + 8.0) * 3 * VC_GLOBAL_COST +
                            is_last * 40 * vc_gpu_limits(gpu)->fp64_cost;
        const vc_launch launch = {kernels[is_narrow(d)][axis == VC_X && d.axis == VC_Z],
                                  l.outer_count * vc_ceil_div(cells, EACH * THREADS), THREADS, 0,
                                  (double)vc_clamp(cells, VC_WARP, EACH * THREADS) * cost};
        VC_TRY(vc_gpu_launch(gpu, &launch, &l));
    }
    return VICINAL_OK;
}

vicinal_status search_flat(const vc_object_job *job, const Banded &p) {
    const vc_distances &d = p.d;
    const bool is_deep = d.axis == VC_Z;
    const int32_t *sides = d.field.sides;
    Level l = {p, d.targets->box};
    l.box.row = is_deep ? 0 : l.box.row;
    l.box.rows = is_deep ? sides[VC_Y] : l.box.rows;
    l.box.col = 0;
    l.box.cols = sides[VC_X];
    const int64_t cells = vc_box_pieces(&l.box, 1, 1, 1);
    const int64_t anchors = vc_max(vc_box_pieces(&l.box, 1, 1, 1 << LEVEL_BITS),
                                   is_deep * vc_box_pieces(&l.box, 1, 1 << LEVEL_BITS, 1));
    VC_TRY(vc_store_reserve(job->context, job->place, VC_RUN_STORE,
                            4 * (size_t)(anchors + (is_deep ? 3 : 1) * cells),
                            (char **)&l.offsets[0]));
    l.chosen = l.offsets[0] + cells;
    const vc_launch launch = {(const void *)find_offsets,
                              vc_box_pieces(&l.box, 1, VC_BAND, THREADS), THREADS, 0,
                              THREADS * VC_BAND * 6.0 * VC_GLOBAL_COST};
    vc_note_method(job->context, "distance_levels");
    VC_TRY(vc_gpu_launch(job->gpu, &launch, &l));
    if (is_deep) {
        l.next[0] = l.chosen + anchors;
        l.next[1] = l.next[0] + cells;
        VC_TRY(search_axis(job->gpu, l, VC_Y));
        l.offsets[0] = l.next[0];
        l.offsets[1] = l.next[1];
    }
    return search_axis(job->gpu, l, VC_X);
}

/* Levels 0 to 2 fill the terms of the results' meridians, and level 3 searches them. */
struct Meridians {
    Banded p;
    vc_meridian first;
    int level;

    __device__ void operator()(int64_t, int64_t index, int64_t x) const {
        const vc_box &box = p.d.targets->box;
        const vc_meridian m = {first.cols + (x - box.col), first.terms + (x - box.col),
                               first.stride};
        const int64_t y = box.row + index * MERIDIAN_ROWS;
        if (level == 0) {
            vc_offer_row(&p.d, &p.bands, &m, (int32_t)index, (int32_t)x);
        } else if (level < 3) {
            vc_sum_up_group(&m, p.d.field.sides[VC_Y], level, index);
        } else {
            vc_search_meridian(&p.d, &m, (int32_t)x, (int32_t)y,
                               (int32_t)vc_min(y + MERIDIAN_ROWS, box.row + box.rows));
        }
    }
};

vicinal_status search_globe(const vc_object_job *job, const Banded &p) {
    const vc_box &box = p.d.targets->box;
    const int64_t rows = p.d.field.sides[VC_Y];
    const int64_t terms = vc_term_level(rows, 3) * box.cols;
    const double real = vc_gpu_limits(job->gpu)->fp64_cost;
    Meridians body = {p, {nullptr, nullptr, box.cols}};
    VC_TRY(vc_store_reserve(job->context, job->place, VC_RUN_STORE,
                            (size_t)(8 * terms + 4 * rows * box.cols), (char **)&body.first.terms));
    body.first.cols = (int32_t *)(body.first.terms + terms);
    vc_note_method(job->context, "distance_meridians");
    for (body.level = 0; body.level < 3; body.level++) {
        const int64_t count = vc_term_level(rows, body.level + 1) - vc_term_level(rows, body.level);
        VC_TRY(vc_for_each_cell(job->gpu, {0, 0, box.col, 1, count, box.cols},
                                20 * (VC_GLOBAL_COST + real), body));
    }
    const double cell = (double)vc_min(rows, 2000) * (3 * VC_GLOBAL_COST + 12 * real) + 3000 * real;
    return vc_for_each_cell(job->gpu,
                            {0, 0, box.col, 1, vc_ceil_div(box.rows, MERIDIAN_ROWS), box.cols},
                            MERIDIAN_ROWS * cell, body);
}

} // namespace

vicinal_status vc_distances_cuda(const vc_object_job *job, const vc_distances *d) {
    char *memory = nullptr;
    VC_TRY(vc_store_reserve(job->context, job->place, VC_BITMAP_STORE, vc_band_bytes(d), &memory));
    const Banded p = {*d, vc_place_bands(d, memory)};
    const vc_box lines = line_box(*d, p.bands.count);
    const double cell = 2 * VC_GLOBAL_COST * (1 + vc_bit_length(d->field.members.range_count));
    const vc_launch launch = {(const void *)mark_bands, vc_box_pieces(&lines, 1, 1, THREADS),
                              THREADS, 0, THREADS * VC_BAND * cell};
    VC_TRY(vc_gpu_launch(job->gpu, &launch, &p));
    VC_TRY(vc_for_each<64>(job->gpu, 2 * d->lines, 3.0 * VC_GLOBAL_COST * p.bands.count,
                           CarryBands{p}));
    return d->is_on_globe ? search_globe(job, p) : search_flat(job, p);
}
