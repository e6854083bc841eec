/* One step on a tile in shared memory, for a plain rule (see gpu_kernel.c). Such a rule is safe on
 * any data, so every cell of the tile is computed, needed or not. A thread holds VC_DOWN ×
 * VC_ACROSS results of each field in registers, and the compiler shares their reads.
 *
 * The fast code (vc_step) looks for no missing cells, and only notes that a value is refused. In a
 * tile that has missing cells, and after such a value, a thread takes its cells one at a time
 * instead.
 *
 * A frame supplies the type vc_planes, which finds a source's tile in the layer at dz. */
template <class tiles> struct vc_tile_window {
    const vc_rule_launch *job;
    vc_rule_place place;
    const tiles &planes;
    int y, x;   /* of the thread's first cell in the tile */
    int dy, dx; /* from there */

    /* Narrow cells are read as the words that hold them. */
    template <int n, class stored>
    __device__ __forceinline__ stored load(int dz, int down, int on) const {
        if constexpr (tiles::carries && VC_IS_UPDATED(n)) {
            if (down == 0 && on == 0 && planes.has_carried(dz)) {
                return planes.template carried<n, stored>(dz, dy);
            }
        }
        const stored *line = planes.template of<n, stored>(dz).at(y + dy + down, x);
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

template <class type>
struct alignas(VC_ACROSS * sizeof(type) < 16 ? VC_ACROSS * sizeof(type) : 16) vc_pack {
    type cells[VC_ACROSS];
};

/* A thread's results. */
#define VC_PATCH_MEMBER(f, n, type, ...) vc_pack<type> of_##f[VC_DOWN];
struct vc_patch {
    VC_FIELDS(VC_PATCH_MEMBER)
};
#define VC_PUT_IN_PATCH(f, ...) results.of_##f[dy].cells[dx] = found.of_##f;

/* The cells within the radius beyond the grid's edges, which need the border's values anew after
 * each step. */
#define VC_BORDER_IN_ROWS (2 * VC_RADIUS_ROWS * VC_TILE_COLS)
#define VC_BORDER_CELLS (VC_BORDER_IN_ROWS + 2 * VC_RADIUS_COLS * VC_TILE_ROWS)

/* Both are row · VC_TILE_COLS + column in the tile. `to` is −1 for a cell that the tile lacks, and
 * `from` for a cell that becomes 0. */
struct vc_border_copy {
    int to, from;
};

VC_DEVICE vc_border_copy vc_find_border_copy(const vc_rule_launch &job, const vc_corner &corner,
                                             int i) {
    const bool wraps_x = job.col_border == VICINAL_BORDER_WRAP;
    const vc_axis rows = {0, job.values.whole_rows, job.values.whole_rows, job.border};
    const vc_axis cols = {0, job.values.whole_cols, job.values.whole_cols, job.border};
    const bool is_row = i < VC_BORDER_IN_ROWS;
    const int ring = is_row ? i / VC_TILE_COLS - VC_RADIUS_ROWS
                            : (i - VC_BORDER_IN_ROWS) / VC_TILE_ROWS - VC_RADIUS_COLS;
    const int64_t beyond = ring < 0 ? ring : ring + (is_row ? rows.whole : cols.whole);
    const int64_t y = is_row ? beyond - corner.row : (i - VC_BORDER_IN_ROWS) % VC_TILE_ROWS;
    const int64_t x = is_row ? i % VC_TILE_COLS : beyond - corner.col;
    if (i >= VC_BORDER_CELLS || (uint64_t)y >= VC_TILE_ROWS || (uint64_t)x >= VC_TILE_COLS ||
        (!is_row && (wraps_x || (uint64_t)(corner.row + y) >= (uint64_t)rows.whole))) {
        return {-1, -1};
    }
    const int64_t row = vc_locate(&rows, corner.row + y),
                  col = wraps_x ? corner.col + x : vc_locate(&cols, corner.col + x);
    const bool is_held = row != VC_OUTSIDE && (uint64_t)(row - corner.row) < VC_TILE_ROWS &&
                         (wraps_x || col != VC_OUTSIDE) &&
                         (uint64_t)(col - corner.col) < VC_TILE_COLS;
    return {(int)y * VC_TILE_COLS + (int)x,
            is_held ? (int)(row - corner.row) * VC_TILE_COLS + (int)(col - corner.col) : -1};
}

template <class stored>
VC_DEVICE void vc_copy_within(vc_shared_tile<stored> &tile, vc_border_copy copy) {
    const unsigned to = copy.to, from = copy.from;
    *tile.at(to / VC_TILE_COLS, to % VC_TILE_COLS) =
        copy.from < 0 ? 0 : *tile.at(from / VC_TILE_COLS, from % VC_TILE_COLS);
}

VC_DEVICE void vc_renew_cell(const vc_planes &planes, vc_border_copy copy) {
#define VC_RENEW_FIELD(f, n, type, has_nodata, held, stored, ...)                                  \
    vc_copy_within(planes.of<n, stored>(0), copy);
    if (copy.to >= 0) {
        VC_FIELDS(VC_RENEW_FIELD)
    }
}

/* Puts a thread's results into the tiles for the next step, and says whether a watched one is
 * missing. */
VC_DEVICE bool vc_keep_results(const vc_rule_launch &job, const vc_planes &planes, int y, int x,
                               const vc_patch &results) {
    bool found = false;
#define VC_KEEP_FIELD(f, n, type, has_nodata, held, stored, ...)                                   \
    *(vc_pack<type> *)planes.of<n, stored>(0).at(y + dy, x) = results.of_##f[dy];
#define VC_FIND_MISSING(f, n, ...)                                                                 \
    found |= (VC_WATCHED >> (n)&1) & vc_is_missing_##n(&job.values, results.of_##f[dy].cells[dx]);
    VC_UNROLL
    for (int dy = 0; dy < VC_DOWN; dy++) {
        VC_FIELDS(VC_KEEP_FIELD)
        VC_UNROLL
        for (int dx = 0; dx < VC_ACROSS; dx++) {
            VC_FIELDS(VC_FIND_MISSING)
        }
    }
    return found;
}

/* Writes a thread's rows from `begin` up to `end`, and of each the cells up to `cols`. */
template <class type>
VC_DEVICE void vc_store(const vc_cells &target, char *first, int begin, int end, int cols,
                        const vc_pack<type> (&results)[VC_DOWN]) {
    const bool is_packed =
        VC_ACROSS == 1 || (cols == VC_ACROSS && target.col_stride == sizeof(type) &&
                           ((uint64_t)first | target.row_stride) % alignof(vc_pack<type>) == 0);
    if (is_packed) {
        VC_UNROLL
        for (int dy = 0; dy < VC_DOWN; dy++, first += target.row_stride) {
            if (dy >= begin && dy < end) {
                *(vc_pack<type> *)first = results[dy];
            }
        }
        return;
    }
    VC_UNROLL
    for (int dy = 0; dy < VC_DOWN; dy++, first += target.row_stride) {
        VC_UNROLL
        for (int dx = 0; dx < VC_ACROSS; dx++) {
            if (dy >= begin && dy < end && dx < cols) {
                *(type *)(first + dx * target.col_stride) = results[dy].cells[dx];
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
    const vc_box &box = job.box;
    const int64_t top = corner.row + vc_top(job), left = corner.col + vc_left(job);
    return vc_is_needed(job.border, row, top, vc_min(top + job.rows, box.row + box.rows),
                        job.values.whole_rows, VC_RADIUS_ROWS, job.steps - 1 - step) &&
           vc_is_needed(job.col_border, col, left, vc_min(left + job.cols, box.col + box.cols),
                        job.values.whole_cols, VC_RADIUS_COLS, job.steps - 1 - step);
}

/* `place` is that of the thread's first cell. The loop is not unrolled, which keeps the time to
 * compile short, so its results pass through local memory. */
VC_DEVICE void vc_step_with_care(const vc_rule_launch &job, const vc_planes &planes,
                                 const vc_corner &corner, vc_rule_place place, int y, int x,
                                 int step, vc_patch &in_registers) {
    const int64_t first_col = place.col;
    vc_patch results;
#pragma unroll 1
    for (int dy = 0; dy < VC_DOWN; dy++, place.row = vc_next(place.row, job.values.whole_rows)) {
        place.col = first_col;
#pragma unroll 1
        for (int dx = 0; dx < VC_ACROSS;
             dx++, place.col = vc_next(place.col, job.values.whole_cols)) {
            const vc_tile_window<vc_planes> window = {&job, place, planes, y, x, dy, dx};
            vc_notes notes;
            const vc_results found = vc_evaluate(&window, &job.values, VC_WATCH, &notes);
            VC_FIELDS(VC_PUT_IN_PATCH)
            if (notes.is_refused &&
                vc_counts(job, corner, corner.row + y + dy, corner.col + x + dx, step)) {
                vc_report(job, vc_refusal(&notes, place));
            }
        }
    }
#define VC_TAKE_ROW(f, ...) in_registers.of_##f[dy] = results.of_##f[dy];
    VC_UNROLL
    for (int dy = 0; dy < VC_DOWN; dy++) {
        VC_FIELDS(VC_TAKE_ROW)
    }
}

/* False if a value is refused. */
template <class tiles>
VC_DEVICE bool vc_step(const vc_rule_launch &job, const tiles &planes, vc_rule_place place, int y,
                       int x, vc_patch &results) {
    const int64_t first_col = place.col;
    bool is_refused = false;
    VC_UNROLL
    for (int dy = 0; dy < VC_DOWN; dy++, place.row = vc_next(place.row, job.values.whole_rows)) {
        place.col = first_col;
        VC_UNROLL
        for (int dx = 0; dx < VC_ACROSS;
             dx++, place.col = vc_next(place.col, job.values.whole_cols)) {
            const vc_tile_window<tiles> window = {&job, place, planes, y, x, dy, dx};
            vc_notes notes;
            const vc_results found = vc_evaluate(&window, &job.values, VC_IGNORE, &notes);
            VC_FIELDS(VC_PUT_IN_PATCH)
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

/* Whether the border matters to a tile of so many rows. */
VC_DEVICE bool vc_is_at_edge(const vc_rule_launch &job, const vc_corner &corner, int rows) {
    return job.border != VICINAL_BORDER_WRAP &&
           !(vc_window_fits(job, corner.row, corner.col) &&
             vc_window_fits(job, corner.row + rows - 1, corner.col + VC_TILE_COLS - 1));
}

/* Sets the results that the skip border leaves out to 0. */
VC_DEVICE void vc_clear_rim(const vc_rule_launch &job, const vc_corner &corner, int y, int x,
                            vc_patch &results) {
    if (job.border == VICINAL_BORDER_SKIP) {
        const uint32_t rows = vc_fitting(corner.row + y, job.values.whole_rows, VC_RADIUS_ROWS);
        const uint32_t cols =
            job.col_border == VICINAL_BORDER_WRAP
                ? ~0U
                : vc_fitting(corner.col + x, job.values.whole_cols, VC_RADIUS_COLS);
#define VC_CLEAR_RIM(f, ...) results.of_##f[dy].cells[dx] = fits ? results.of_##f[dy].cells[dx] : 0;
        VC_UNROLL
        for (int i = 0; i < VC_DOWN * VC_ACROSS; i++) {
            const int dy = i / VC_ACROSS, dx = i % VC_ACROSS;
            const bool fits = (rows >> dy) & (cols >> dx) & 1;
            VC_FIELDS(VC_CLEAR_RIM)
        }
    }
}

/* Computes the thread's cells from (y, x) on, of which the first is at `place`. `step` counts
 * within the launch. */
VC_DEVICE void vc_take_step(const vc_rule_launch &job, const vc_planes &planes,
                            const vc_corner &corner, vc_rule_place place, bool is_at_edge,
                            bool has_missing, int y, int x, int step, vc_patch &results) {
    if (__builtin_expect(has_missing || !vc_step(job, planes, place, y, x, results), 0)) {
        vc_step_with_care(job, planes, corner, place, y, x, step, results);
    }
    if (is_at_edge) {
        vc_clear_rim(job, corner, y, x, results);
    }
}
