/* The GPU kernel for any rule: a thread evaluates one cell at a time, and reads its neighbors from
 * global memory through the cache. It computes only cells that are results, as the reference does.
 * A block is job.cols threads wide, and covers job.rows rows. */
template <bool is_inside> struct vc_direct_window {
    const vc_rule_launch *job;
    vc_rule_place place;
    vc_corner at;

    template <int n, class stored>
    __device__ __forceinline__ stored load(int dz, int dy, int dx) const {
        const vc_rule_source &source = job->sources[n];
        if (is_inside) {
            const vc_cells &cells = source.cells;
            const stored *center = (const stored *)vc_cell_at(
                                       &cells, VC_VOLUME ? at.layer + dz - job->z.first : at.layer,
                                       at.row - source.first_row, 0) +
                                   (at.col - source.first_col);
            const int64_t pitch = job->values.whole_rows == 1 ? 0 : cells.row_stride;
            return __ldg((const stored *)((const char *)center + dy * pitch) + dx);
        }
        const vc_axis rows = vc_rows_of(*job, n), cols = vc_cols_of(*job, n);
        const int64_t y = vc_locate(&rows, at.row + dy), x = vc_locate(&cols, at.col + dx);
        const int64_t z = VC_VOLUME ? vc_locate(&job->z, at.layer + dz) : at.layer;
        return (VC_VOLUME && z == VC_OUTSIDE) || y == VC_OUTSIDE || x == VC_OUTSIDE
                   ? 0
                   : __ldg((const stored *)vc_cell_at(&source.cells, z, y, x));
    }
};

/* Whether a source holds all the window, in dense rows. A single row is its own neighbor. */
VC_DEVICE bool vc_holds_window(const vc_rule_launch &job, int n, int size, const vc_corner &at) {
    const vc_rule_source &source = job.sources[n];
    const int reach =
        job.values.whole_rows == 1 && job.border != VICINAL_BORDER_CONSTANT ? 0 : VC_RADIUS_ROWS;
    const int64_t y = at.row - source.first_row, x = at.col - source.first_col;
    const int64_t z = at.layer - job.z.first;
    return (!VC_VOLUME || (z >= VC_RADIUS_LAYERS && z < job.z.length - VC_RADIUS_LAYERS)) &&
           source.cells.col_stride == size && y >= reach && y < source.rows - reach &&
           x >= VC_RADIUS_COLS && x < source.cols - VC_RADIUS_COLS;
}

#define VC_HOLDS_WINDOW(n, stored) &&vc_holds_window(job, n, sizeof(stored), at)
#define VC_STORE(f, n, type, ...)                                                                  \
    *(type *)vc_result_at(job, f, at.layer, at.row, at.col) = found.of_##f;

extern "C" __global__ void __launch_bounds__(VC_THREADS)
    vc_entry(const vc_rule_launch job, int64_t first_block) {
    const vc_box &box = job.box;
    const int shift = __ffs(job.cols) - 1;
    vc_corner at = vc_block_corner(job, first_block);
    const int64_t end = vc_min(at.row + job.rows, box.row + box.rows);
    at.col += threadIdx.x & (job.cols - 1);
    if (at.col >= box.col + box.cols || (job.has_faulted && *job.has_faulted)) {
        return;
    }
#pragma unroll 1
    for (at.row += threadIdx.x >> shift; at.row < end; at.row += VC_THREADS >> shift) {
        const vc_rule_place place = {vc_layer_of(job, at.layer),
                                     vc_wrapped(at.row, job.values.whole_rows),
                                     vc_wrapped(at.col, job.values.whole_cols), job.step};
        vc_results found = {};
        vc_notes notes = {};
        if (vc_skips_layer(job, at.layer) ||
            (job.border == VICINAL_BORDER_SKIP && !vc_window_fits(job, at.row, at.col))) {
        } else if (true VC_SOURCES(VC_HOLDS_WINDOW)) {
            const vc_direct_window<true> window = {&job, place, at};
            found = vc_evaluate(&window, &job.values, VC_WATCH, &notes);
        } else {
            const vc_direct_window<false> window = {&job, place, at};
            found = vc_evaluate(&window, &job.values, VC_WATCH, &notes);
        }
        if (notes.is_refused) {
            vc_report(job, vc_refusal(&notes, place));
            return;
        }
        VC_FIELDS(VC_STORE)
    }
}
