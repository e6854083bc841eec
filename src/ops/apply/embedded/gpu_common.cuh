/* What the GPU's kernels share. */
#define VC_DEVICE static __device__ __forceinline__
#define VC_LOAD(n, stored, window, dy, dx) (window)->template load<n, stored>(dy, dx)

/* The first thread to fail tells the host. */
VC_DEVICE void vc_report(const vc_rule_launch &job, const vc_fault &fault) {
    if (atomicExch(job.has_faulted, 1U) == 0) {
        *job.fault = fault;
    }
}

/* Reports a fault and ends the thread. That is safe because only the direct kernel, which has no
 * barriers, runs rules that may fault. */
template <class window>
VC_DEVICE void vc_fail(const window *near, int kind, int input, int line, int64_t dy, int64_t dx) {
    vc_report(*near->job, {kind, input, line, dy, dx, near->place, 0});
    asm volatile("exit;");
    __builtin_unreachable();
}

struct vc_corner {
    int64_t layer, row, col;
};

/* The first result of a block. */
VC_DEVICE vc_corner vc_block_corner(const vc_rule_launch &job, int64_t first_block) {
    const uint64_t block = (uint64_t)((first_block + blockIdx.x) * job.spread);
    const uint64_t line = block / (uint64_t)job.across;
    const uint64_t layer = line / (uint64_t)job.down;
    return {(int64_t)layer, job.target.box.row + (int64_t)(line - layer * job.down) * job.rows,
            job.target.box.col + (int64_t)(block - line * job.across) * job.cols};
}

/* Where the grid wraps, coordinates may lie beyond it. */
VC_DEVICE int64_t vc_wrapped(int64_t at, int64_t whole) {
    return (uint64_t)at < (uint64_t)whole ? at : vc_modulo(at, whole);
}

VC_DEVICE bool vc_window_fits(const vc_rule_launch &job, int64_t row, int64_t col) {
    return row >= VC_RADIUS_ROWS && row < job.values.whole_rows - VC_RADIUS_ROWS &&
           (job.col_border == VICINAL_BORDER_WRAP ||
            (col >= VC_RADIUS_COLS && col < job.values.whole_cols - VC_RADIUS_COLS));
}

VC_DEVICE vc_axis vc_rows_of(const vc_rule_launch &job, int n) {
    return {job.sources[n].first_row, job.sources[n].rows, job.values.whole_rows, job.border};
}

VC_DEVICE vc_axis vc_cols_of(const vc_rule_launch &job, int n) {
    return {job.sources[n].first_col, job.sources[n].cols, job.values.whole_cols, job.col_border};
}
