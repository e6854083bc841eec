/* The GPU kernel for a plain rule (see gpu_kernel.c). Such a rule is safe on any data, so every
 * cell of a tile in shared memory is computed, needed or not. A thread holds VC_DOWN × VC_ACROSS
 * results in registers, and the compiler shares their reads. For a further step the results go back
 * into the tile, whose correct part shrinks by the radius. Only that part is stored, so the results
 * are the reference's. With one step, a tile may be several strips high, which then share the cost
 * of setting it up; a strip is the rows that the block's threads compute at once.
 *
 * The fast code (vc_step) looks for no missing cells, and only notes that a value is refused. In a
 * tile that has missing cells, and after such a value, a thread takes its cells one at a time
 * instead. */
struct vc_tile_window {
    const vc_rule_launch *job;
    vc_rule_place place;
    int y, x;   /* of the thread's first cell in the tile */
    int dy, dx; /* from there */

    /* Narrow cells are read as the words that hold them. */
    template <int n, class stored> __device__ __forceinline__ stored load(int down, int on) const {
        const stored *line = vc_tile_of<n, stored>().at(y + dy + down, x);
        on += dx;
        if (VC_ACROSS > 1 && VC_ACROSS * sizeof(stored) == 4) {
            const int within = on & (VC_ACROSS - 1);
            const uint32_t word = *(const uint32_t *)(line + (on - within));
            if (sizeof(stored) == 1 && (within == 1 || within == 2)) { /* one instruction for two */
                const uint32_t byte = __byte_perm(word, 0, 0x4440 + within);
                __builtin_assume(byte < 256);
                return (stored)byte;
            }
            return (stored)(word >> (8 * sizeof(stored) * within));
        }
        return line[on];
    }
};

struct alignas(VC_ACROSS * sizeof(vc_result) < 16 ? VC_ACROSS * sizeof(vc_result) : 16) vc_pack {
    vc_result cells[VC_ACROSS];
};

#if VC_FUSES
/* Gives the cells within the radius beyond the grid's edges the border's new values. */
VC_DEVICE void vc_renew_border(const vc_rule_launch &job, const vc_corner &corner) {
    constexpr int in_rows = 2 * VC_RADIUS_ROWS * VC_TILE_COLS;
    const bool wraps_x = job.col_border == VICINAL_BORDER_WRAP;
    const int in_cols = wraps_x ? 0 : 2 * VC_RADIUS_COLS * VC_TILE_ROWS;
    vc_shared_tile<vc_state> &tile = vc_tile_of<0, vc_state>();
    const vc_axis rows = {0, job.values.whole_rows, job.values.whole_rows, job.border};
    const vc_axis cols = {0, job.values.whole_cols, job.values.whole_cols, job.border};
#pragma unroll 1
    for (int i = threadIdx.x; i < in_rows + in_cols; i += VC_THREADS) {
        const bool is_row = i < in_rows;
        const int ring = is_row ? i / VC_TILE_COLS - VC_RADIUS_ROWS
                                : (i - in_rows) / VC_TILE_ROWS - VC_RADIUS_COLS;
        const int64_t beyond = ring < 0 ? ring : ring + (is_row ? rows.whole : cols.whole);
        const int64_t y = is_row ? beyond - corner.row : (i - in_rows) % VC_TILE_ROWS;
        const int64_t x = is_row ? i % VC_TILE_COLS : beyond - corner.col;
        if ((uint64_t)y >= VC_TILE_ROWS || (uint64_t)x >= VC_TILE_COLS ||
            (!is_row && (uint64_t)(corner.row + y) >= (uint64_t)rows.whole)) {
            continue;
        }
        const int64_t row = vc_locate(&rows, corner.row + y),
                      col = wraps_x ? corner.col + x : vc_locate(&cols, corner.col + x);
        const bool is_held = row != VC_OUTSIDE && (uint64_t)(row - corner.row) < VC_TILE_ROWS &&
                             (wraps_x || col != VC_OUTSIDE) &&
                             (uint64_t)(col - corner.col) < VC_TILE_COLS;
        *tile.at((int)y, (int)x) =
            is_held ? *tile.at((int)(row - corner.row), (int)(col - corner.col)) : 0;
    }
    __syncthreads();
}
#endif

/* Writes a thread's rows from `begin` up to `end`, and of each the cells up to `cols`. */
VC_DEVICE void vc_store(const vc_cells &target, char *first, int begin, int end, int cols,
                        const vc_pack (&results)[VC_DOWN]) {
    const bool is_packed =
        VC_ACROSS == 1 || (cols == VC_ACROSS && target.col_stride == sizeof(vc_result) &&
                           ((uint64_t)first | target.row_stride) % alignof(vc_pack) == 0);
    if (is_packed) {
        VC_UNROLL
        for (int dy = 0; dy < VC_DOWN; dy++, first += target.row_stride) {
            if (dy >= begin && dy < end) {
                *(vc_pack *)first = results[dy];
            }
        }
        return;
    }
    VC_UNROLL
    for (int dy = 0; dy < VC_DOWN; dy++, first += target.row_stride) {
        VC_UNROLL
        for (int dx = 0; dx < VC_ACROSS; dx++) {
            if (dy >= begin && dy < end && dx < cols) {
                *(vc_result *)(first + dx * target.col_stride) = results[dy].cells[dx];
            }
        }
    }
}

/* A bit for each cell from `at` on along one axis, which is set if the cell's window lies within
 * the grid. */
VC_DEVICE uint32_t vc_fitting(int64_t at, int64_t whole, int radius) {
    return (uint32_t)vc_bit_range(radius - at, whole - radius - at);
}

/* The rows above a block's results in its tile, and the columns to their left. */
VC_DEVICE int vc_top(const vc_rule_launch &job) {
    return VC_FUSES ? (VC_TILE_ROWS - job.rows) / 2 : 0;
}

VC_DEVICE int vc_left(const vc_rule_launch &job) {
    return VC_FUSES ? (VC_TILE_COLS - job.cols) / 2 : 0;
}

/* The coordinate after `at`, which wraps. */
VC_DEVICE int64_t vc_next(int64_t at, int64_t whole) { return at + 1 == whole ? 0 : at + 1; }

/* Along one axis: whether a result of the block depends on the cell at `at`. The
 * block's results begin at `first` and end before `end`. */
VC_DEVICE bool vc_is_needed(vicinal_border border, int64_t at, int64_t first, int64_t end,
                            int64_t whole, int radius, int steps_left) {
    const int rim = border == VICINAL_BORDER_SKIP ? radius : 0;
    return at >= first - steps_left * radius && at < end + steps_left * radius &&
           (border == VICINAL_BORDER_WRAP || (at >= rim && at < whole - rim));
}

/* Whether a result of the block depends on this cell. The tile's other cells are computed from
 * stale or arbitrary values, so they must not report a refusal. */
VC_DEVICE bool vc_counts(const vc_rule_launch &job, const vc_corner &corner, int64_t row,
                         int64_t col, int step) {
    const vc_box &box = job.target.box;
    const int64_t top = corner.row + vc_top(job), left = corner.col + vc_left(job);
    return vc_is_needed(job.border, row, top, vc_min(top + job.rows, box.row + box.rows),
                        job.values.whole_rows, VC_RADIUS_ROWS, job.steps - 1 - step) &&
           vc_is_needed(job.col_border, col, left, vc_min(left + job.cols, box.col + box.cols),
                        job.values.whole_cols, VC_RADIUS_COLS, job.steps - 1 - step);
}

/* `place` is that of the thread's first cell. The loop is not unrolled, which keeps the time to
 * compile short, so its results pass through local memory. */
VC_DEVICE void vc_step_with_care(const vc_rule_launch &job, const vc_corner &corner,
                                 vc_rule_place place, int y, int x, int step,
                                 vc_pack (&results)[VC_DOWN]) {
    const int64_t first_col = place.col;
    vc_pack found[VC_DOWN];
#pragma unroll 1
    for (int dy = 0; dy < VC_DOWN; dy++, place.row = vc_next(place.row, job.values.whole_rows)) {
        place.col = first_col;
#pragma unroll 1
        for (int dx = 0; dx < VC_ACROSS;
             dx++, place.col = vc_next(place.col, job.values.whole_cols)) {
            const vc_tile_window window = {&job, place, y, x, dy, dx};
            vc_notes notes;
            found[dy].cells[dx] = vc_evaluate(&window, &job.values, VC_WATCH, &notes);
            if (notes.is_refused &&
                vc_counts(job, corner, corner.row + y + dy, corner.col + x + dx, step)) {
                vc_report(job, vc_refusal(&notes, place));
            }
        }
    }
    VC_UNROLL
    for (int dy = 0; dy < VC_DOWN; dy++) {
        results[dy] = found[dy];
    }
}

/* False if a value is refused. */
VC_DEVICE bool vc_step(const vc_rule_launch &job, vc_rule_place place, int y, int x,
                       vc_pack (&results)[VC_DOWN]) {
    const int64_t first_col = place.col;
    bool is_refused = false;
    VC_UNROLL
    for (int dy = 0; dy < VC_DOWN; dy++, place.row = vc_next(place.row, job.values.whole_rows)) {
        place.col = first_col;
        VC_UNROLL
        for (int dx = 0; dx < VC_ACROSS;
             dx++, place.col = vc_next(place.col, job.values.whole_cols)) {
            const vc_tile_window window = {&job, place, y, x, dy, dx};
            vc_notes notes;
            results[dy].cells[dx] = vc_evaluate(&window, &job.values, VC_IGNORE, &notes);
            is_refused |= notes.is_refused != 0;
        }
    }
    return !is_refused;
}

/* A barrier. If any inputs are watched, it tells whether any thread has found a missing cell. */
VC_DEVICE bool vc_share_finding(bool found) {
    if (VC_WATCHED) {
        return __syncthreads_or(found);
    }
    __syncthreads();
    return false;
}

/* Takes the thread's cells from (y, x) on through the launch's steps. `has_missing` says that the
 * tile has a missing cell. `found_in_others` says that this thread copied one from an input other
 * than the first, which stays the same over the steps. */
VC_DEVICE void vc_compute(const vc_rule_launch &job, const vc_corner &corner, bool is_at_edge,
                          bool has_missing, bool found_in_others, int y, int x,
                          vc_pack (&results)[VC_DOWN]) {
    const int64_t row = corner.row + y, col = corner.col + x;
    const int64_t first_row = vc_wrapped(row, job.values.whole_rows);
    const int64_t first_col = vc_wrapped(col, job.values.whole_cols);
#pragma unroll 1
    for (int step = 0;; step++) {
        const vc_rule_place place = {job.first_layer + corner.layer, first_row, first_col,
                                     job.step + step};
        if (__builtin_expect(has_missing || !vc_step(job, place, y, x, results), 0)) {
            vc_step_with_care(job, corner, place, y, x, step, results);
        }
        if (is_at_edge && job.border == VICINAL_BORDER_SKIP) {
            const uint32_t rows = vc_fitting(row, job.values.whole_rows, VC_RADIUS_ROWS);
            const uint32_t cols = job.col_border == VICINAL_BORDER_WRAP
                                      ? ~0U
                                      : vc_fitting(col, job.values.whole_cols, VC_RADIUS_COLS);
            VC_UNROLL
            for (int i = 0; i < VC_DOWN * VC_ACROSS; i++) {
                vc_result &cell = results[i / VC_ACROSS].cells[i % VC_ACROSS];
                cell = (rows >> i / VC_ACROSS) & (cols >> i % VC_ACROSS) & 1 ? cell : 0;
            }
        }
#if VC_FUSES
        if (step + 1 < job.steps) {
            __syncthreads();
            bool found = found_in_others;
            VC_UNROLL
            for (int dy = 0; dy < VC_DOWN; dy++) {
                *(vc_pack *)vc_tile_of<0, vc_state>().at(y + dy, x) = results[dy];
                VC_UNROLL
                for (int dx = 0; dx < VC_ACROSS; dx++) {
                    found |= (VC_WATCHED & 1) & vc_is_missing_0(&job.values, results[dy].cells[dx]);
                }
            }
            has_missing = vc_share_finding(found);
            if (is_at_edge) {
                vc_renew_border(job, corner);
            }
            continue;
        }
#endif
        break;
    }
}

#define VC_LOAD_TILE(n, stored) vc_load_tile<n, stored>(job, corner, rows);

extern "C" __global__ void __launch_bounds__(VC_THREADS, VC_BLOCKS)
    vc_entry(const vc_rule_launch job, int64_t first_block) {
    constexpr int lanes = VC_TILE_COLS / VC_ACROSS, strip_rows = VC_THREADS / lanes * VC_DOWN;
    const vc_box &box = job.target.box;
    const int top = vc_top(job), left = vc_left(job);
    vc_corner corner = vc_block_corner(job, first_block);
    const int end = top + (int)vc_min(job.rows, box.row + box.rows - corner.row);
    const int rows = VC_FUSES ? VC_TILE_ROWS : end;
    corner.row -= top;
    corner.col -= left;
    VC_SOURCES(VC_LOAD_TILE)
    const bool is_at_edge =
        job.border != VICINAL_BORDER_WRAP &&
        !(vc_window_fits(job, corner.row, corner.col) &&
          vc_window_fits(job, corner.row + rows - 1, corner.col + VC_TILE_COLS - 1));
    const int x = threadIdx.x % lanes * VC_ACROSS;
    int y = threadIdx.x / lanes * VC_DOWN;
    const int cols = (int)vc_min(VC_ACROSS, box.col + box.cols - corner.col - x);
    char *first = vc_target_at(&job.target, corner.layer, corner.row + y, corner.col + x);
    vc_await_copies();
    const bool found_in_others = vc_copied_missing(job, rows, 1, VC_RULE_SOURCES);
    const bool has_missing = vc_share_finding(found_in_others | vc_copied_missing(job, rows, 0, 1));

#pragma unroll 1
    do {
        vc_pack results[VC_DOWN];
        vc_compute(job, corner, is_at_edge, has_missing, found_in_others, y, x, results);
        if (cols > 0 && (!VC_FUSES || (x >= left && x < left + job.cols))) {
            vc_store(job.target.cells, first, top - y, end - y, cols, results);
        }
        y += strip_rows;
        first += strip_rows * job.target.cells.row_stride;
    } while (VC_TILE_ROWS > strip_rows && y < rows);
}
