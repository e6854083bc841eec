/* The statistics that are weighted by area, on the GPU. One kernel makes the blocks of each input
 * row in device memory, and then a thread for each result joins its runs from them. */
#include "engine/cuda/each.cuh"
#include "sums/areas/arithmetic.h"
#include "sums/cuda/gpu.h"

namespace {

constexpr int THREADS = 256;

struct AreaJob {
    vc_source source;
    vc_target target;
    vc_focal_spec spec;
    const vc_span *spans;
    const float *areas; /* from the row `first_listed` on */
    int64_t first_listed;
    int32_t span_count, levels;
    vc_box read;     /* the cells that the piece's windows reach */
    double2 *blocks; /* a plane of those for each level, or two with squares */
};

template <bool HAS_SQUARES> struct Blocks {
    AreaJob job;

    __device__ double2 *at(int level, int64_t cell) const {
        return job.blocks + level * (1 + HAS_SQUARES) * job.read.rows * job.read.cols + cell;
    }

    __device__ vc_area_sums get(int level, int64_t cell) const {
        const double2 *first = at(level, cell);
        const double2 a = *first;
        const double2 b = HAS_SQUARES ? first[job.read.rows * job.read.cols] : a;
        return {a.x, a.y, b.x, b.y};
    }

    __device__ void put(int level, int64_t cell, vc_area_sums sums) const {
        *at(level, cell) = {sums.count, sums.sum};
        if (HAS_SQUARES) {
            at(level, cell)[job.read.rows * job.read.cols] = {sums.squares, sums.origin};
        }
    }

    /* Computes one result. */
    __device__ void operator()(int64_t layer, int64_t y, int64_t x) const {
        vc_area_sums total = {};
        double cells = 0;
        for (int32_t i = 0; i < job.span_count; i++) {
            const vc_span span = job.spans[i];
            const int64_t center = (y + span.dy - job.read.row) * job.read.cols + x - job.read.col;
            int level = vc_highest_block(span.last + 1 - span.first);
            vc_area_sums run = get(level, center + span.first);
            for (int32_t dx = span.first + (1 << level); dx <= span.last; dx += 1 << level) {
                level = vc_highest_block(span.last + 1 - dx);
                run = vc_area_join(run, get(level, center + dx), 1, HAS_SQUARES);
            }
            cells += run.count;
            total =
                vc_area_join(total, run, job.areas[y + span.dy - job.first_listed], HAS_SQUARES);
        }
        vc_write_bits(vc_target_at(&job.target, layer, y, x), vc_type_size(job.target.type),
                      vc_area_bits(&job.spec, job.target.type, y, x,
                                   vc_read_center(&job.spec, &job.source, layer, y, x), cells,
                                   vc_area_result(&job.spec, total)));
    }
};

/* A block of threads takes one row. */
template <bool HAS_SQUARES>
__global__ void __launch_bounds__(THREADS) make_blocks(const Blocks<HAS_SQUARES> b, int64_t first) {
    const vc_box &read = b.job.read;
    const int64_t row = first + blockIdx.x;
    const int64_t start = row * read.cols;
    for (int64_t x = threadIdx.x; x < read.cols; x += THREADS) {
        b.put(0, start + x,
              vc_read_area_leaf(&b.job.spec, &b.job.source, 0, read.row + row, read.col + x));
    }
    for (int level = 1; level < b.job.levels; level++) {
        const int64_t half = 1LL << (level - 1);
        __syncthreads();
        for (int64_t x = threadIdx.x; x + 2 * half <= read.cols; x += THREADS) {
            b.put(level, start + x,
                  vc_area_join(b.get(level - 1, start + x), b.get(level - 1, start + x + half), 1,
                               HAS_SQUARES));
        }
    }
}

template <bool HAS_SQUARES>
vicinal_status run_piece(vc_gpu *gpu, const vc_grid *piece, char *memory, const void *state) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part part = context->part;
    const vc_box &box = piece->targets[0].box;
    Blocks<HAS_SQUARES> b = {*(const AreaJob *)state};
    b.job.source = piece->source;
    b.job.target = piece->targets[0];
    b.job.read = vc_reached_box(piece);
    b.job.blocks = (double2 *)memory;
    const double join = (1 + HAS_SQUARES) * 4 * VC_GLOBAL_COST +
                        (2 + 8 * HAS_SQUARES) * vc_gpu_limits(gpu)->fp64_cost;
    const vc_launch launch = {(const void *)make_blocks<HAS_SQUARES>, b.job.read.rows, THREADS, 0,
                              (double)(b.job.read.cols + THREADS) *
                                  (600 + 3 * join * b.job.levels)};
    context->part.share = 0;
    VC_TRY(vc_gpu_launch(gpu, &launch, &b));
    context->part = part;
    return vc_for_each_cell(gpu, box, 1000 + join * b.job.span_count * (b.job.levels + 1), b);
}

} // namespace

vicinal_status vc_areas_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const vc_focal_plan *plan = (const vc_focal_plan *)grid->plan;
    const vc_footprint &footprint = plan->footprint;
    const vc_box &box = grid->targets[0].box;
    const bool has_squares = vc_needs_squares(&plan->spec);
    AreaJob job = {};
    job.spec = plan->spec;
    job.first_listed = box.row - grid->reach_rows;
    job.span_count = footprint.span_count;
    job.levels = vc_block_levels(&footprint);
    vc_gpu_table tables[] = {
        {footprint.spans, footprint.span_count * sizeof(vc_span), nullptr},
        {plan->areas + (job.first_listed - plan->first_listed),
         (box.rows + 2 * grid->reach_rows) * sizeof(float), nullptr},
        {job.spec.ranges, job.spec.range_count * sizeof(vc_class_range), nullptr}};
    VC_TRY(vc_gpu_tables(gpu, tables, VC_COUNT(tables)));
    job.spans = (const vc_span *)tables[0].device;
    job.areas = (const float *)tables[1].device;
    job.spec.ranges = (const vc_class_range *)tables[2].device;
    vc_note_method(vc_gpu_context(gpu), "focal_areas");
    return vc_run_pieces(gpu, grid, 0, job.levels * (1 + has_squares) * (int)sizeof(double2),
                         has_squares ? run_piece<true> : run_piece<false>, &job);
}
