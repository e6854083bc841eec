/* What the GPU's kernels share. */
#define VC_DEVICE static __device__ __forceinline__
#define VC_LOAD(n, stored, window, dz, dy, dx) (window)->template load<n, stored>(dz, dy, dx)
#ifdef VC_PROBES
#define VC_LOAD_ELEMENT(window, values, array, index)                                              \
    ((const double *)(window)->cell)[(index)*VC_RULE_ARRAYS + (array)]
#else
#define VC_LOAD_ELEMENT(window, values, array, index) __ldg((values)->arrays[array] + (index))
#endif

/* The first thread to fail tells the host. */
VC_DEVICE void vc_report(const vc_rule_launch &job, const vc_fault &fault) {
    if (atomicExch(job.has_faulted, 1U) == 0) {
        *job.fault = fault;
    }
}

/* Reports a fault and ends the thread. That is safe because only the direct kernel, which has no
 * barriers, runs rules that may fault. */
template <class window>
VC_DEVICE void vc_fail(const window *near, int kind, int input, int line, int64_t dz, int64_t dy,
                       int64_t dx) {
    vc_report(*near->job, {kind, input, line, dz, dy, dx, near->place, 0});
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
    return {VC_VOLUME ? job.box.layer + (int64_t)layer * job.layers : (int64_t)layer,
            job.box.row + (int64_t)(line - layer * job.down) * job.rows,
            job.box.col + (int64_t)(block - line * job.across) * job.cols};
}

/* Where the grid wraps, coordinates may lie beyond it. */
VC_DEVICE int64_t vc_wrapped(int64_t at, int64_t whole) {
    return (uint64_t)at < (uint64_t)whole ? at : vc_modulo(at, whole);
}

/* The layer as the rule sees it. */
VC_DEVICE int64_t vc_layer_of(const vc_rule_launch &job, int64_t layer) {
    return VC_VOLUME ? vc_wrapped(layer, job.z.whole) : job.first_layer + layer;
}

/* Whether the skip border leaves a layer of a volume out. */
VC_DEVICE bool vc_skips_layer(const vc_rule_launch &job, int64_t layer) {
    return VC_VOLUME && job.border == VICINAL_BORDER_SKIP &&
           (layer < VC_RADIUS_LAYERS || layer >= job.z.whole - VC_RADIUS_LAYERS);
}

VC_DEVICE char *vc_result_at(const vc_rule_launch &job, int field, int64_t layer, int64_t row,
                             int64_t col) {
    return vc_cell_at(&job.targets[field], layer - job.box.layer, row - job.box.row,
                      col - job.box.col);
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
