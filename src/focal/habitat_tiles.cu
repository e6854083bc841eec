/* The habitat model on tiles in shared memory: from bounds (see bounds.h), or for classes from
 * 16-bit counts, two tiles to a word. Where a percentage meets invalid cells, a block first counts
 * the valid ones, and then loads its tile again. */
#include "focal/bounds.h"
#include "focal/table.cuh"

namespace {

constexpr int WARP_ROWS = VC_HABITAT_TILE_ROWS / VC_TILE_WARPS;
constexpr uint32_t INVALID_WEIGHT = 0x80000000U; /* −0 adds nothing */
constexpr int MOST_RETRIES = 256;
constexpr int RETRY_PARTS = 4;

static_assert(WARP_ROWS * VC_ACROSS <= 32, "a thread keeps one bit for each of its results");

/* The center codes of a thread's results. */
struct centers {
    uint32_t valid = 0, positive = 0;

    __device__ void set(int at, bool is_valid, bool is_positive) {
        valid |= (uint32_t)is_valid << at;
        positive |= (uint32_t)is_positive << at;
    }
    __device__ uint8_t code(int at) const {
        return vc_center_code(valid >> at & 1, positive >> at & 1);
    }
};

/* Calls visit(at, row, across) for each of the thread's results in the first `rows` rows. */
template <class Visit> __device__ __forceinline__ void for_results(int rows, Visit visit) {
    for (int at = 0, row = vc_warp(); row < rows; row += VC_TILE_WARPS, at += VC_ACROSS) {
#pragma unroll
        for (int k = 0; k < VC_ACROSS; k++) {
            visit(at + k, row, k);
        }
    }
}

__device__ __forceinline__ void gather_counts(const vc_tile_parameters &p, const uint32_t *table,
                                              int rows, uint32_t (*counts)[VC_ACROSS]) {
#pragma unroll 1
    for (int i = 0, row = vc_warp(); row < rows; row += VC_TILE_WARPS, i++) {
        uint32_t sums[VC_ACROSS];
        vc_gather(p, table, row, sums);
        memcpy(counts[i], sums, sizeof sums);
    }
    __syncthreads();
}

__device__ __forceinline__ void store_row(const vc_target &target, const vc_box &box, int row,
                                          const uint8_t (&results)[VC_ACROSS]) {
    char *out = vc_target_at(&target, box.layer, box.row + row, box.col + vc_lane());
#pragma unroll
    for (int k = 0; k < VC_ACROSS; k++) {
        if (k * VC_WARP + vc_lane() < box.cols) {
            out[k * VC_WARP * target.cells.col_stride] = (char)results[k];
        }
    }
}

struct retry {
    uint8_t row, col;
    uint16_t count;
};

/* Sums some spans of a window in float64, with a whole warp. */
__device__ __forceinline__ double estimate(const vc_focal_job &job, const vc_box &box, retry cell,
                                           int part) {
    const vc_source &source = job.source;
    double sum = 0;
    for (int s = part; s < job.footprint.span_count; s += RETRY_PARTS) {
        const vc_span span = job.footprint.spans[s];
        const int64_t row = vc_locate(&source.y, box.row + cell.row + span.dy);
        for (int dx = span.first + vc_lane(); dx <= span.last; dx += VC_WARP) {
            uint64_t bits = 0;
            const bool valid = vc_source_read(&source, source.type, box.layer, row,
                                              vc_locate(&source.x, box.col + cell.col + dx), &bits);
            sum += valid ? fmax(vc_bits_value(bits, source.type), 0.0) : 0;
        }
    }
    return vc_warp_reduce(sum, [](double a, double b) { return a + b; });
}

/* True, in some thread, when a cell stays undecided. */
__device__ __forceinline__ bool settle(const vc_focal_job &job, const vc_box &box,
                                       const retry *retries, int count, double *parts) {
    for (int i = vc_warp(); i < count * RETRY_PARTS; i += VC_TILE_WARPS) {
        const double sum = estimate(job, box, retries[i / RETRY_PARTS], i % RETRY_PARTS);
        if (vc_lane() == 0) {
            parts[i] = sum;
        }
    }
    __syncthreads();
    if (threadIdx.x >= count) {
        return false;
    }
    const retry cell = retries[threadIdx.x];
    double sum = 0;
    for (int part = 0; part < RETRY_PARTS; part++) {
        sum += parts[threadIdx.x * RETRY_PARTS + part];
    }
    const int result =
        vc_decide_from_estimate(sum, job.rule.cells, vc_habitat_threshold(&job.rule, cell.count));
    *vc_target_at(&job.target, box.layer, box.row + cell.row, box.col + cell.col) = (char)result;
    return result == VC_UNDECIDED;
}

__global__ void __launch_bounds__(VC_TILE_THREADS, 2)
    habitat_bounds(const vc_tile_parameters p, int64_t first_block) {
    extern __shared__ __align__(8) uint32_t table[];
    __shared__ retry retries[MOST_RETRIES];
    __shared__ int retry_count;
    const vc_focal_rule &rule = p.job.rule;
    const int64_t index = first_block + blockIdx.x;
    const vc_box box = vc_box_piece(&p.job.target.box, 1, p.shape.rows, VC_TILE_COLS, index);
    const vc_tile tile = vc_input_tile(p.job.footprint, box);
    const int rows = (int)box.rows;
    if (threadIdx.x == 0) {
        retry_count = 0;
    }

    uint32_t counts[WARP_ROWS][VC_ACROSS];
    uint32_t rounded = 0;
    uint32_t largest = 0;
    bool is_counted = false;
    for (;; is_counted = true) {
        const float cap = vc_weight_cap(&rule);
        uint32_t any = 0;
        vc_load_tile(
            p.job.source, tile, [&](int r, int c, uint64_t bits, vicinal_type type, bool valid) {
                const uint32_t weight = vc_float_bits(vc_weight(bits, type, valid, cap, &rounded));
                const uint32_t word = valid ? weight : INVALID_WEIGHT;
                largest = max(largest, weight);
                any |= word;
                table[r * p.shape.pitch + c] = word;
            });
        if (is_counted || !rule.needs_count || !__syncthreads_or(any >= INVALID_WEIGHT)) {
            break;
        }
        vc_integrate(table, p.shape.pitch, tile.rows, tile.cols,
                     [](uint32_t word) { return (uint32_t)(word != INVALID_WEIGHT); });
        gather_counts(p, table, rows, counts);
    }
    const float scale = vc_weight_scale(vc_bits_float(vc_block_max(largest)), rule.cells);
    const float inverse = 1 / scale;
    centers center;
    for_results(rows, [&](int at, int row, int across) {
        const uint32_t word = table[vc_center_index(p, row, across)];
        center.set(at, word != INVALID_WEIGHT, (int32_t)word > 0);
    });
    vc_integrate(table, p.shape.pitch, tile.rows, tile.cols, [&](uint32_t word) {
        return vc_weight_digit(vc_bits_float(word), scale, inverse, &rounded);
    });

    const double slack = vc_bounds_slack(p.job.source.type, rule.cells, __syncthreads_or(rounded));
    const vc_limits full = vc_bounds_limits(vc_top_threshold(&rule), scale, slack);
#pragma unroll 1
    for (int i = 0, row = vc_warp(); row < rows; row += VC_TILE_WARPS, i++) {
        uint32_t sums[VC_ACROSS];
        uint8_t results[VC_ACROSS];
        vc_gather(p, table, row, sums);
#pragma unroll
        for (int k = 0; k < VC_ACROSS; k++) {
            uint32_t count = rule.cells;
            vc_limits limits = full;
            if (is_counted) {
                count = counts[i][k];
                limits = vc_bounds_limits(vc_habitat_threshold(&rule, count), scale, slack);
            }
            const uint8_t code = center.code(i * VC_ACROSS + k);
            const int col = k * VC_WARP + vc_lane();
            results[k] = code == 1 ? sums[k] >= limits.sure : code;
            if (code == 1 && sums[k] - limits.possible < limits.sure - limits.possible &&
                col < box.cols) {
                const int slot = atomicAdd(&retry_count, 1);
                if (slot < MOST_RETRIES) {
                    retries[slot] = {(uint8_t)row, (uint8_t)col, (uint16_t)count};
                }
            }
        }
        store_row(p.job.target, box, row, results);
    }
    if (!p.open.flags) {
        return;
    }
    __syncthreads();
    const int count = retry_count;
    bool is_open = count > MOST_RETRIES;
    if (count > 0 && !is_open) {
        is_open = __syncthreads_or(settle(p.job, box, retries, count, (double *)table));
    }
    if (threadIdx.x == 0) {
        p.open.flags[index] = is_open;
    }
}

/* A half word holds a center code until it is integrated. No window that fits in shared memory has
 * 2^16 cells, so once the corners are added up, neither half has carried into the other. */
__global__ void __launch_bounds__(VC_TILE_THREADS, 2)
    habitat_classes(const vc_tile_parameters p, int64_t first_block) {
    extern __shared__ __align__(8) uint32_t table[];
    __shared__ uint8_t byte_in_classes[256];
    constexpr uint32_t BOTH = 0x00010001U;
    const vc_focal_rule &rule = p.job.rule;
    const vc_box box = vc_box_piece(&p.job.target.box, 1, 2 * p.shape.rows, VC_TILE_COLS,
                                    first_block + blockIdx.x);
    const int rows = ((int)box.rows + 1) / 2;
    vc_tile tile = vc_input_tile(p.job.footprint, {box.layer, box.row, box.col, 1, rows, box.cols});
    if (threadIdx.x < 256) {
        byte_in_classes[threadIdx.x] = vc_in_classes(&rule, threadIdx.x);
    }
    __syncthreads();

    uint32_t counts[WARP_ROWS][VC_ACROSS];
    bool is_counted = false;
    for (;; is_counted = true) {
        uint32_t any = 0;
#pragma unroll 1
        for (int half = 0; half < 2; half++) {
            vc_tile part = tile;
            part.top += half * rows;
            uint16_t *halves = (uint16_t *)table + half;
            vc_load_tile(p.job.source, part,
                         [&](int r, int c, uint64_t bits, vicinal_type type, bool valid) {
                             const uint32_t listed = vc_type_size(type) == 1
                                                         ? byte_in_classes[bits]
                                                         : vc_in_classes(&rule, bits);
                             const uint32_t code = valid ? listed : 2;
                             any |= code;
                             halves[2 * (r * p.shape.pitch + c)] = (uint16_t)code;
                         });
        }
        if (!__syncthreads_or(any >= 2) || is_counted || !rule.needs_count) {
            break;
        }
        vc_integrate(table, p.shape.pitch, tile.rows, tile.cols,
                     [](uint32_t word) { return ~word >> 1 & BOTH; });
        gather_counts(p, table, rows, counts);
    }
    centers center[2];
    for_results(rows, [&](int at, int row, int across) {
        const uint32_t word = table[vc_center_index(p, row, across)];
        center[0].set(at, !(word & 2), word & 1);
        center[1].set(at, !(word >> 16 & 2), word >> 16 & 1);
    });
    vc_integrate(table, p.shape.pitch, tile.rows, tile.cols,
                 [](uint32_t word) { return word & BOTH; });

    const uint32_t full = vc_bounds_limits(vc_top_threshold(&rule), 1, 0).sure;
#pragma unroll 1
    for (int i = 0, row = vc_warp(); row < rows; row += VC_TILE_WARPS, i++) {
        uint32_t sums[VC_ACROSS];
        vc_gather(p, table, row, sums);
#pragma unroll
        for (int half = 0; half < 2; half++) {
            uint8_t results[VC_ACROSS];
#pragma unroll
            for (int k = 0; k < VC_ACROSS; k++) {
                uint32_t needed = full;
                if (is_counted) {
                    const uint16_t count = counts[i][k] >> 16 * half;
                    needed = vc_bounds_limits(vc_habitat_threshold(&rule, count), 1, 0).sure;
                }
                const uint8_t code = center[half].code(i * VC_ACROSS + k);
                results[k] = code == 1 ? (uint16_t)(sums[k] >> 16 * half) >= needed : code;
            }
            if (row + half * rows < box.rows) {
                store_row(p.job.target, box, row + half * rows, results);
            }
        }
    }
}

} // namespace

vicinal_status vc_habitat_tiles_cuda(vc_gpu *gpu, const vc_focal_job *job,
                                     const vc_tile_shape *shape, vc_open_tiles open) {
    const vc_focal_rule &rule = job->rule;
    const int tiles = rule.has_classes ? 2 : 1;
    const double fp64 = vc_gpu_limits(gpu)->fp64_cost;
    const double cells = tiles * shape->rows * VC_TILE_COLS;
    const double retries = open.flags ? MOST_RETRIES * (double)rule.cells * (80 + 3 * fp64) : 0;
    const vc_tile_parameters parameters = {*job, open, tiles, *shape};
    const vc_launch launch = {
        rule.has_classes ? (const void *)habitat_classes : (const void *)habitat_bounds,
        vc_box_pieces(&job->target.box, 1, tiles * shape->rows, VC_TILE_COLS), VC_TILE_THREADS,
        (size_t)shape->bytes,
        2 * tiles * vc_plane_cost(*job, *shape, 4) + cells * 30 * fp64 + retries};
    return vc_gpu_launch(gpu, &launch, &parameters);
}
