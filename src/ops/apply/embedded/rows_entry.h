/* The CPU's entry: loops over a row, for the compiler to vectorize. There are three, which all call
 * vc_evaluate and so agree:
 * - the plain loop looks for no missing cells, and serves rows whose windows hold none;
 * - the watching loop tests each read, and is vectorized too;
 * - the careful loop takes one cell at a time, and leaves the rule at a missing cell. It serves
 *   where watching is not safe, and finds the cell whose value is refused. */

/* The preloads are written out, since their offsets must be constant before loops are unrolled. */
#define VC_PRELOAD(n, stored, dz, dy, dx)                                                          \
    if (VC_IS_NEAR(dy, VC_NEAR_ROWS) && VC_IS_NEAR(dx, VC_NEAR_COLS)) {                            \
        VC_NEAR(n, &window, dz, dy, dx) = VC_FETCH(n, stored, &window, dz, dy, dx);                \
    }
#define VC_FIVE(each, ...)                                                                         \
    each(__VA_ARGS__, -2) each(__VA_ARGS__, -1) each(__VA_ARGS__, 0) each(__VA_ARGS__, 1)          \
        each(__VA_ARGS__, 2)
#define VC_PRELOAD_LAYER(n, stored, dz)                                                            \
    VC_FIVE(VC_PRELOAD, n, stored, dz, -2)                                                         \
    VC_FIVE(VC_PRELOAD, n, stored, dz, -1)                                                         \
    VC_FIVE(VC_PRELOAD, n, stored, dz, 0)                                                          \
    VC_FIVE(VC_PRELOAD, n, stored, dz, 1)                                                          \
    VC_FIVE(VC_PRELOAD, n, stored, dz, 2)
#if VC_RADIUS_LAYERS
#define VC_PRELOAD_AROUND(n, stored)                                                               \
    window.layers_##n = job->layers[n];                                                            \
    VC_PRELOAD_LAYER(n, stored, -1) VC_PRELOAD_LAYER(n, stored, 1)
#else
#define VC_PRELOAD_AROUND(n, stored)
#endif
#define VC_PLACE_WINDOW(n, stored)                                                                 \
    window.pitch_##n = job->pitches[n];                                                            \
    window.cell_##n = job->cells[n] + y * job->pitches[n] + x * (int64_t)sizeof(stored);           \
    VC_PRELOAD_LAYER(n, stored, 0) VC_PRELOAD_AROUND(n, stored)

/* Each field's row of results is an argument of its own, so that it can be `restrict`. */
#define VC_ROW_PARAMETER(f, n, type, ...) , type *restrict results_##f
#define VC_ROW_ARGUMENT(f, ...) , results_##f
#define VC_ROW_IN_JOB(f, n, type, ...) , (type *)(job->results[f] + y * job->result_pitches[f])
#define VC_ROWS_DECLARED VC_FIELDS(VC_ROW_PARAMETER)
#define VC_ROWS_PASSED VC_FIELDS(VC_ROW_ARGUMENT)
#define VC_ROWS_FOUND VC_FIELDS(VC_ROW_IN_JOB)
#define VC_STORE(f, ...) results_##f[x] = found.of_##f;

VC_INLINE vc_rule_place vc_place_of(const vc_rule_rows *job, int64_t y, int64_t x) {
    return (vc_rule_place){job->place.layer, job->place.row + y, job->place.col + x,
                           job->place.step};
}

VC_INLINE vc_results vc_cell(const vc_rule_rows *job, int64_t y, int64_t x, vc_care care,
                             vc_notes *notes) {
    vc_rule_window window;
    window.place = vc_place_of(job, y, x);
    VC_SOURCES(VC_PLACE_WINDOW)
    return vc_evaluate(&window, job->values, care, notes);
}

/* Each flag is nonzero if it holds for any cell of a row. */
typedef struct vc_row_flags {
    vc_flag is_refused, may_be_missing;
} vc_row_flags;

/* Subtracting a float from itself is the cheapest test for NaN, though infinities fail it too. */
#define VC_FLAG_MISSING(f, n, type, has_nodata, ...)                                               \
    {                                                                                              \
        const type result = found.of_##f, difference = result - result;                            \
        vc_flag bits = result != result;                                                           \
        if (sizeof bits == sizeof difference) {                                                    \
            memcpy(&bits, &difference, sizeof bits);                                               \
        }                                                                                          \
        VC_CONSTANT(type, nodata, job->values->result_nodata[f])                                   \
        flags->may_be_missing |= bits | ((has_nodata) & (result == nodata));                       \
    }

VC_INLINE void vc_flagged_cell(const vc_rule_rows *job, int64_t y, int64_t x, vc_care care,
                               vc_row_flags *flags VC_ROWS_DECLARED) {
    vc_notes notes;
    const vc_results found = vc_cell(job, y, x, care, &notes);
    flags->is_refused |= notes.is_refused;
    VC_FIELDS(VC_FLAG_MISSING)
    VC_FIELDS(VC_STORE)
}

/* The careful loop. */
VC_INLINE void vc_careful_row(const vc_rule_rows *job, int64_t y VC_ROWS_DECLARED) {
    for (int64_t x = 0; x < job->cols; x++) {
        vc_notes notes;
        const vc_results found = vc_cell(job, y, x, VC_LEAVE, &notes);
        VC_FIELDS(VC_STORE)
        if (notes.is_refused) {
            vc_give_up(vc_refusal(&notes, vc_place_of(job, y, x)));
        }
    }
}

#define VC_BLOCK ((int64_t)(64 / VC_LEAST_SIZE)) /* cells that fill whole vectors */

/* A long row is done in three stretches of whole blocks, of which the middle one is aligned. The
 * stretches overlap, so that no cell is left to scalar code. */
VC_INLINE vc_row_flags vc_row(const vc_rule_rows *job, int64_t y, vc_care care VC_ROWS_DECLARED) {
    const int64_t cols = job->cols;
    const int64_t lead = (int64_t)(-(uintptr_t)results_0 % 64 / sizeof *results_0);
    int64_t begin = 0;
    int64_t end = cols < VC_BLOCK                ? cols
                  : lead && cols >= 8 * VC_BLOCK ? VC_BLOCK
                                                 : cols - cols % VC_BLOCK;
    vc_row_flags flags = {0, 0};
    for (;;) {
#ifndef __clang__
#pragma omp simd /* or GCC gives up on a rule with more than four returns */
#endif
        for (int64_t x = begin; x < end; x++) {
            vc_flagged_cell(job, y, x, care, &flags VC_ROWS_PASSED);
        }
        if (end == cols) {
            return flags;
        }
        begin = cols - end < VC_BLOCK ? cols - VC_BLOCK : lead;
        end = cols - (cols - begin) % VC_BLOCK;
    }
}

/* These two return false if the row needs the careful loop. */

static __attribute__((noinline)) VC_FLATTEN bool vc_plain_row(const vc_rule_rows *job,
                                                              int64_t y VC_ROWS_DECLARED) {
    const vc_row_flags flags = vc_row(job, y, VC_IGNORE VC_ROWS_PASSED);
    if (VC_WATCHED && VC_GOES_ON && flags.may_be_missing) {
        *job->has_met_missing = true;
    }
    return !flags.is_refused;
}

static __attribute__((noinline)) VC_FLATTEN bool vc_watching_row(const vc_rule_rows *job,
                                                                 int64_t y VC_ROWS_DECLARED) {
    return !vc_row(job, y, VC_WATCH VC_ROWS_PASSED).is_refused;
}

static bool vc_watch(const vc_rule_rows *job, int64_t y) {
    return vc_watching_row(job, y VC_ROWS_FOUND);
}

/* A rule that goes on past a missing cell vectorizes, but may divide by zero for that reason alone,
 * so the row is only attempted. A rule with arrays or unbounded loops could corrupt memory or hang,
 * so it is never run that way. */
#define VC_MAY_WATCH (VC_CAN_MARK && !VC_REFUSES_MISSING && !VC_IS_FRAGILE)
VC_INLINE bool vc_try_watching(const vc_rule_rows *job, int64_t y) {
    *job->has_met_missing = true;
    return VC_MAY_WATCH && vc_host.attempt(vc_watch, job, y);
}

/* One step of a small formula in floats is bound by memory. That hides the cost of watching, but
 * not the cost of a separate scan for missing cells. */
#define VC_ALWAYS_WATCHES                                                                          \
    (VC_WATCHED && VC_MAY_WATCH && VC_IS_FLOAT_FORMULA && !VC_GOES_ON && !VC_HAS_NODATA &&         \
     VC_RADIUS_LAYERS <= 1 && VC_RADIUS_ROWS <= 1 && VC_RADIUS_COLS <= 1)

VC_EXPORT void vc_entry(const vc_rule_rows *job) {
    const bool watches = VC_ALWAYS_WATCHES || (VC_WATCHED && job->may_have_missing);
    const bool scans = !VC_ALWAYS_WATCHES && watches && vc_scanning_pays(job);
    int64_t first_plain = watches && !scans ? job->rows : 0;
    for (int64_t y = scans ? -2 * VC_RADIUS_ROWS : 0; y < job->rows; y++) {
        if (scans && vc_has_missing(job, y + VC_RADIUS_ROWS)) {
            first_plain = y + 2 * VC_RADIUS_ROWS + 1;
        }
        if (y < 0) {
            continue;
        }
        const bool is_suspect = !VC_ALWAYS_WATCHES && watches && y < first_plain;
        if (VC_ALWAYS_WATCHES || is_suspect ? !vc_try_watching(job, y)
                                            : !vc_plain_row(job, y VC_ROWS_FOUND)) {
            vc_careful_row(job, y VC_ROWS_FOUND);
            *job->slower_loops |= VC_LOOP_CAREFUL;
        } else if (is_suspect) {
            *job->slower_loops |= VC_LOOP_WATCHING;
        }
    }
}
