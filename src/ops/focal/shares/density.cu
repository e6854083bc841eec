/* Shares on the GPU. A fraction is a window sum. For edge density, each kind of pair becomes a
 * plane of bytes (equal, different, or no pair), whose windows are tallied as for a fraction. */
#include "engine/cuda/tile.cuh"
#include "ops/focal/shares/shares.h"
#include "sums/cuda/gpu.h"

namespace {

constexpr int THREADS = 256;
constexpr int BLOCK_ROWS = 8;
constexpr uint8_t NO_PAIR = 255;

struct density_parameters {
    vc_source source;
    vc_target target;
    vc_focal_spec spec;
    vc_box input;
    uint8_t *marks[VC_PAIR_KINDS];
    uint64_t *pairs[VC_PAIR_KINDS], *cells; /* tallies; the last is NULL unless it matters */
};

__device__ __forceinline__ bool read_key(const density_parameters &p, int64_t row, int64_t col,
                                         uint64_t *key) {
    const bool valid = vc_source_read(&p.source, p.source.type, 0, row, col, key);
    *key = vc_pair_key(&p.spec, *key, p.source.type);
    return valid;
}

/* A thread goes down a few rows of a column. */
__global__ void __launch_bounds__(THREADS)
    mark_pairs(const density_parameters p, int64_t first_block) {
    const vc_box box = vc_block_piece(p.input, BLOCK_ROWS, THREADS, first_block);
    if (threadIdx.x >= box.cols) {
        return;
    }
    const int64_t x = box.col + threadIdx.x;
    const int64_t col = vc_locate(&p.source.x, x);
    const int64_t next_col = vc_locate(&p.source.x, x + 1);
    int64_t row = vc_locate(&p.source.y, box.row);
    uint64_t own = 0;
    bool is_valid = read_key(p, row, col, &own);
    for (int64_t y = box.row; y < box.row + box.rows; y++) {
        const int64_t at = (y - p.input.row) * p.input.cols + x - p.input.col;
        uint64_t right = 0;
        uint64_t below = 0;
        const bool has_right = read_key(p, row, next_col, &right);
        row = vc_locate(&p.source.y, y + 1);
        const bool has_below = read_key(p, row, col, &below);
        p.marks[VC_PAIRS_ACROSS][at] = is_valid && has_right ? own != right : NO_PAIR;
        p.marks[VC_PAIRS_DOWN][at] = is_valid && has_below ? own != below : NO_PAIR;
        own = below;
        is_valid = has_below;
    }
}

__global__ void __launch_bounds__(THREADS) divide(const density_parameters p, int64_t first_block) {
    const vc_box &whole = p.target.box;
    const vc_box box = vc_block_piece(whole, BLOCK_ROWS, THREADS, first_block);
    const int64_t x = box.col + threadIdx.x;
    for (int64_t y = box.row; threadIdx.x < box.cols && y < box.row + box.rows; y++) {
        const int64_t at = (y - whole.row) * whole.cols + x - whole.col;
        const uint64_t pairs = p.pairs[VC_PAIRS_ACROSS][at] + p.pairs[VC_PAIRS_DOWN][at];
        const uint32_t cells = p.cells ? (uint32_t)(p.cells[at] >> 32) : 1;
        uint64_t center = 0;
        const bool is_valid = vc_source_read(&p.source, p.source.type, 0, vc_locate(&p.source.y, y),
                                             vc_locate(&p.source.x, x), &center);
        vc_write_bits(
            vc_target_at(&p.target, 0, y, x), vc_type_size(p.target.type),
            vc_result_bits(&p.spec, y, x, is_valid, cells,
                           vc_share_bits((uint32_t)pairs, (uint32_t)(pairs >> 32), p.target.type)));
    }
}

vicinal_status launch(vc_gpu *gpu, void (*kernel)(density_parameters, int64_t), const vc_box &box,
                      const density_parameters &p) {
    const int reads = 5 + 4 * vc_bit_length((uint64_t)p.spec.range_count);
    const double cost = reads * VC_GLOBAL_COST + 200 + 10 * vc_gpu_limits(gpu)->fp64_cost;
    const vc_launch description = {(const void *)kernel,
                                   vc_box_pieces(&box, 1, BLOCK_ROWS, THREADS), THREADS, 0,
                                   BLOCK_ROWS * THREADS * cost};
    return vc_gpu_launch(gpu, &description, &p);
}

/* A window with no valid cell has no pair either, so only a larger min_valid needs their count. */
int tally_count(const vc_grid *grid) {
    return VC_PAIR_KINDS + (((const vc_focal_plan *)grid->plan)->spec.min_valid > 1);
}

vicinal_status run_piece(vc_gpu *gpu, const vc_grid *piece, char *memory, const void *state) {
    const vc_focal_plan *plan = (const vc_focal_plan *)piece->plan;
    const vc_footprint *footprints = (const vc_footprint *)state;
    const vc_box &box = piece->targets[0].box;
    const vc_box input = {0, box.row - piece->reach_rows,      box.col - piece->reach_cols,
                          1, box.rows + 2 * piece->reach_rows, box.cols + 2 * piece->reach_cols};
    const int64_t results = box.rows * box.cols;
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part part = context->part;
    density_parameters p = {piece->source, piece->targets[0], plan->spec, input, {}, {}, NULL};
    for (int kind = 0; kind < VC_PAIR_KINDS; kind++) {
        p.pairs[kind] = (uint64_t *)memory + kind * results;
        p.marks[kind] =
            (uint8_t *)memory + 8 * tally_count(piece) * results + kind * input.rows * input.cols;
    }
    /* The tallies replace the device's tables, so each piece places these again. */
    if (p.spec.has_classes) {
        vc_gpu_table ranges = {p.spec.ranges, p.spec.range_count * sizeof *p.spec.ranges, NULL};
        VC_TRY(vc_gpu_tables(gpu, &ranges, 1));
        p.spec.ranges = (const vc_class_range *)ranges.device;
    }
    context->part.share = 0;
    VC_TRY(launch(gpu, mark_pairs, input, p));
    for (int kind = 0; kind < VC_PAIR_KINDS; kind++) {
        const vc_class_range differs = {1, 0};
        const vc_box inner = {0, piece->reach_rows, piece->reach_cols, 1, box.rows, box.cols};
        const vc_source marks = {{(char *)p.marks[kind], 0, input.cols, 1},
                                 {},
                                 {0, input.rows, input.rows, VICINAL_BORDER_SHRINK},
                                 {0, input.cols, input.cols, VICINAL_BORDER_SHRINK},
                                 UINT8_MAX,
                                 NO_PAIR,
                                 VICINAL_UINT8,
                                 false};
        context->part = vc_subpart(part, kind, tally_count(piece));
        VC_TRY(vc_tally_windows(gpu, &marks, &inner, &footprints[kind], &differs, p.pairs[kind]));
    }
    if (tally_count(piece) > VC_PAIR_KINDS) {
        p.cells = (uint64_t *)memory + VC_PAIR_KINDS * results;
        context->part = vc_subpart(part, VC_PAIR_KINDS, tally_count(piece));
        VC_TRY(vc_tally_windows(gpu, &p.source, &box, &plan->footprint, NULL, p.cells));
    }
    context->part = {part.start + part.share, 0};
    return launch(gpu, divide, box, p);
}

} // namespace

vicinal_status vc_shares_cuda(vc_gpu *gpu, const vc_grid *grid) {
    if (((const vc_focal_plan *)grid->plan)->spec.stat == VICINAL_STAT_FRACTION) {
        return vc_focal_cuda(gpu, grid);
    }
    vicinal_context *context = vc_gpu_context(gpu);
    vc_footprint footprints[VC_PAIR_KINDS] = {};
    vicinal_status status = vc_pair_footprints(context, grid, footprints);
    if (status == VICINAL_OK) {
        status =
            vc_run_pieces(gpu, grid, 8 * tally_count(grid), VC_PAIR_KINDS, run_piece, footprints);
    }
    for (vc_footprint &footprint : footprints) {
        vc_footprint_release(context, &footprint);
    }
    return status;
}
