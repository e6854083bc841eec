/* The GPU kernel for a plain rule on planes. For a further step the results go back into the tile,
 * whose correct part shrinks by the radius. Only that part is stored, so the results are the
 * reference's. With one step, a tile may be several strips high, which then share the cost of
 * setting it up; a strip is the rows that the block's threads compute at once. */

/* Takes the thread's cells from (y, x) on through the launch's steps. `has_missing` says that the
 * tile has a missing cell. `found_in_kept` says that this thread copied one from an input that
 * stays the same over the steps. */
VC_DEVICE void vc_compute(const vc_rule_launch &job, const vc_corner &corner, bool is_at_edge,
                          bool has_missing, bool found_in_kept, int y, int x, vc_patch &results) {
    const vc_planes planes = {};
    const int64_t first_row = vc_wrapped(corner.row + y, job.values.whole_rows);
    const int64_t first_col = vc_wrapped(corner.col + x, job.values.whole_cols);
#pragma unroll 1
    for (int step = 0;; step++) {
        const vc_rule_place place = {job.first_layer + corner.layer, first_row, first_col,
                                     job.step + step};
        vc_take_step(job, planes, corner, place, is_at_edge, has_missing, y, x, step, results);
#if VC_FUSES
        if (step + 1 < job.steps) {
            __syncthreads();
            has_missing =
                vc_share_finding(found_in_kept | vc_keep_results(job, planes, y, x, results));
            if (is_at_edge) {
#pragma unroll 1
                for (int i = threadIdx.x; i < VC_BORDER_CELLS; i += VC_THREADS) {
                    vc_renew_cell(planes, vc_find_border_copy(job, corner, i));
                }
                __syncthreads();
            }
            continue;
        }
#endif
        break;
    }
}

#define VC_LOAD_TILE(n, stored) vc_load_tile<n, stored>(job, planes, corner, rows);
#define VC_FIND_TARGET(f, ...)                                                                     \
    char *first_##f = vc_result_at(job, f, corner.layer, corner.row + y, corner.col + x);
#define VC_STORE(f, ...)                                                                           \
    vc_store(job.targets[f], first_##f, top - y, end - y, cols, results.of_##f);
#define VC_NEXT_STRIP(f, ...) first_##f += strip_rows * job.targets[f].row_stride;

extern "C" __global__ void __launch_bounds__(VC_THREADS, VC_BLOCKS)
    vc_entry(const vc_rule_launch job, int64_t first_block) {
    constexpr int lanes = VC_TILE_COLS / VC_ACROSS, strip_rows = VC_THREADS / lanes * VC_DOWN;
    const vc_planes planes = {};
    const vc_box &box = job.box;
    const int top = vc_top(job), left = vc_left(job);
    vc_corner corner = vc_block_corner(job, first_block);
    const int end = top + (int)vc_min(job.rows, box.row + box.rows - corner.row);
    const int rows = VC_FUSES ? VC_TILE_ROWS : end;
    corner.row -= top;
    corner.col -= left;
    VC_SOURCES(VC_LOAD_TILE)
    const bool is_at_edge = vc_is_at_edge(job, corner, rows);
    const int x = threadIdx.x % lanes * VC_ACROSS;
    int y = threadIdx.x / lanes * VC_DOWN;
    const int cols = (int)vc_min(VC_ACROSS, box.col + box.cols - corner.col - x);
    VC_FIELDS(VC_FIND_TARGET)
    vc_await_copies();
    const bool found_in_kept = vc_copied_missing(job, planes, rows, ~VC_UPDATED);
    const bool has_missing =
        vc_share_finding(found_in_kept | vc_copied_missing(job, planes, rows, VC_UPDATED));

#pragma unroll 1
    do {
        vc_patch results;
        vc_compute(job, corner, is_at_edge, has_missing, found_in_kept, y, x, results);
        if (cols > 0 && (!VC_FUSES || (x >= left && x < left + job.cols))) {
            VC_FIELDS(VC_STORE)
        }
        y += strip_rows;
        VC_FIELDS(VC_NEXT_STRIP)
    } while (VC_TILE_ROWS > strip_rows && y < rows);
}
