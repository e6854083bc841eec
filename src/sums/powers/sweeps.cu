/* Power sums on the GPU. A thread takes one column of a few rows of results, in one plane, and
 * sweeps the rows of the input for them. The totals lie in device memory, so that a launch may end
 * after any row. */
#include "engine/cuda/each.cuh"
#include "sums/cuda/gpu.h"
#include "sums/powers/arithmetic.h"

namespace {

constexpr int SHARING_ROWS = 16; /* of results */

struct PowerJob {
    vc_source source;
    vc_target target;
    vc_focal_spec spec;
    vc_power_tables tables;
    int64_t first_listed;
    int planes;
    vc_box read;            /* the cells that the piece's windows reach */
    double *cells;          /* those, as vc_read_power_cell gives them */
    vc_power_total *totals; /* for each plane and result */

    __device__ double *cell_at(int64_t y, int64_t x) const {
        return cells + (y - read.row) * read.cols + x - read.col;
    }

    __device__ vc_power_total *total_at(int64_t plane, int64_t y, int64_t x) const {
        const vc_box &box = target.box;
        return totals + (plane * box.rows + y - box.row) * box.cols + x - box.col;
    }
};

struct ReadCells : PowerJob {
    __device__ void operator()(int64_t, int64_t y, int64_t x) const {
        *cell_at(y, x) = vc_read_power_cell(&spec, &source, 0, y, x);
    }
};

struct SweepRows : PowerJob {
    int64_t begin, end; /* the rows of the input, counted from a thread's first result */

    __device__ void operator()(int64_t layer, int64_t group, int64_t x) const {
        const vc_power_plane plane = (vc_power_plane)layer;
        const int64_t top = target.box.row + group * SHARING_ROWS;
        const int64_t bottom = vc_min(top + SHARING_ROWS, target.box.row + target.box.rows);
        for (int64_t y = top + begin; y < vc_min(top + end, read.row + read.rows); y++) {
            const int64_t input_row = y - first_listed + tables.reach;
            const double scale = tables.scales[input_row];
            const double *center = cell_at(y, x);
            double sums[VC_SERIES_TERMS] = {0};
            int step = 0;
            for (const uint64_t *stop = vc_stops_of(&tables, input_row); *stop != VC_NO_MORE_STOPS;
                 stop++) {
                const int64_t row = (uint32_t)*stop;
                if (row + first_listed < top || row + first_listed >= bottom) {
                    continue;
                }
                for (const int last = (int)(*stop >> 32); step <= last; step++) {
                    const double west =
                        vc_is_one_cell(&tables, step) ? 0 : vc_in_plane(center[-step], plane);
                    vc_add_powers(sums, tables.haversines[step] * scale,
                                  vc_in_plane(center[step], plane) + west);
                }
                vc_power_total *total = total_at(plane, row + first_listed, x);
                *total = vc_add_series(*total, vc_terms_of(&tables, row, input_row), sums);
            }
        }
    }
};

struct StoreResults : PowerJob {
    __device__ void operator()(int64_t, int64_t y, int64_t x) const {
        const vc_focal_spec own = vc_spec_of_row(&spec, &tables.limits[y - first_listed]);
        const vc_box cell = {0, y, x, 1, 1, 1};
        const vc_power_plane plane =
            isfinite(total_at(VC_VALUES, y, x)->weighted) ? VC_VALUES : VC_SCALED_VALUES;
        vc_store_powers(&own, &target, &cell, !isnan(*cell_at(y, x)), *total_at(plane, y, x), plane,
                        *total_at(VC_VALIDITY, y, x));
    }
};

vicinal_status run_piece(vc_gpu *gpu, const vc_grid *piece, char *memory, const void *state) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_gpu_capacity *capacity = vc_gpu_limits(gpu);
    const vc_part part = context->part;
    const vc_box &box = piece->targets->box;
    const int64_t totals = vc_box_pieces(&box, 1, 1, 1) * ((const PowerJob *)state)->planes;
    PowerJob job = *(const PowerJob *)state;
    job.source = piece->source;
    job.target = *piece->targets;
    job.read = vc_reached_box(piece);
    job.totals = (vc_power_total *)memory;
    job.cells = (double *)(job.totals + totals);
    context->part.share = 0;
    VC_TRY(vc_clear(gpu, job.totals, totals));
    VC_TRY(vc_for_each_cell(gpu, job.read, 600, ReadCells{job}));

    const vc_box threads = {0,       0, box.col, job.planes, vc_ceil_div(box.rows, SHARING_ROWS),
                            box.cols};
    const double row_cost = (double)(job.tables.widest + SHARING_ROWS) *
                                (3 * VC_GLOBAL_COST + 2 * VC_SERIES_TERMS * capacity->fp64_cost) +
                            (double)vc_stops_pitch(&job.tables) * VC_GLOBAL_COST;
    const int64_t rows = 2 * piece->reach_rows + SHARING_ROWS;
    const int64_t at_once = (int64_t)fmax(
        fmin(capacity->launch_budget / row_cost / (double)(vc_box_pieces(&threads, 1, 1, 1) + 256),
             (double)rows),
        1);
    for (int64_t i = 0; i * at_once < rows; i++) {
        const int64_t begin = i * at_once - piece->reach_rows;
        context->part = vc_subpart(part, i, vc_ceil_div(rows, at_once));
        VC_TRY(vc_for_each_cell(gpu, threads, row_cost * (double)at_once,
                                SweepRows{job, begin, begin + at_once}));
    }
    context->part = {part.start + part.share, 0};
    return vc_for_each_cell(gpu, box, 400 + 40 * capacity->fp64_cost, StoreResults{job});
}

} // namespace

vicinal_status vc_powers_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const vc_focal_plan *plan = (const vc_focal_plan *)grid->plan;
    const vc_power_tables &t = *plan->powers;
    const size_t input_rows = (size_t)(t.rows + 2 * t.reach);
    vc_gpu_table tables[] = {
        {t.haversines, (t.widest + 1) * sizeof(double), nullptr},
        {t.scales, input_rows * sizeof(double), nullptr},
        {t.terms, t.rows * (2 * t.reach + 1) * VC_SERIES_TERMS * sizeof(double), nullptr},
        {t.stops, input_rows * vc_stops_pitch(&t) * sizeof(uint64_t), nullptr},
        {t.limits, t.rows * sizeof(vc_row_limits), nullptr},
        {plan->spec.ranges, plan->spec.range_count * sizeof(vc_class_range), nullptr}};
    VC_TRY(vc_gpu_tables(gpu, tables, VC_COUNT(tables)));
    PowerJob job = {};
    job.spec = plan->spec;
    job.spec.ranges = (const vc_class_range *)tables[5].device;
    job.tables = {t.rows,
                  t.reach,
                  t.widest,
                  t.seam,
                  (const double *)tables[0].device,
                  (const double *)tables[1].device,
                  (const double *)tables[2].device,
                  (const uint64_t *)tables[3].device,
                  (const vc_row_limits *)tables[4].device};
    job.first_listed = plan->first_listed;
    job.planes = vc_type_is_float(grid->source.type)
                     ? VC_POWER_PLANES
                     : VC_SCALED_VALUES; /* integers never overflow */
    vc_note_method(vc_gpu_context(gpu), "focal_power_sums");
    return vc_run_pieces(gpu, grid, job.planes * (int)sizeof(vc_power_total), sizeof(double),
                         run_piece, &job);
}
