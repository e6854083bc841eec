/* The CPU's entry: loops for the compiler to vectorize. A row whose window holds no missing cell
 * runs the rule without looking for any. */

/* Written out, since the loads must have constant places before loops are unrolled. */
#define VC_PRELOAD(n, stored, dy, dx)                                                              \
    if (VC_IS_NEAR(dy, VC_NEAR_ROWS) && VC_IS_NEAR(dx, VC_NEAR_COLS)) {                            \
        window.near_##n[(dy) + VC_NEAR_ROWS][(dx) + VC_NEAR_COLS] =                                \
            VC_FETCH(n, stored, &window, dy, dx);                                                  \
    }
#define VC_FIVE(each, ...)                                                                         \
    each(__VA_ARGS__, -2) each(__VA_ARGS__, -1) each(__VA_ARGS__, 0) each(__VA_ARGS__, 1)          \
        each(__VA_ARGS__, 2)
#define VC_PLACE_WINDOW(n, stored)                                                                 \
    window.pitch_##n = job->pitches[n];                                                            \
    window.cell_##n = job->cells[n] + y * job->pitches[n] + x * (int64_t)sizeof(stored);           \
    VC_FIVE(VC_PRELOAD, n, stored, -2)                                                             \
    VC_FIVE(VC_PRELOAD, n, stored, -1)                                                             \
    VC_FIVE(VC_PRELOAD, n, stored, 0)                                                              \
    VC_FIVE(VC_PRELOAD, n, stored, 1)                                                              \
    VC_FIVE(VC_PRELOAD, n, stored, 2)

VC_INLINE vc_rule_place vc_place_of(const vc_rule_rows *job, int64_t y, int64_t x) {
    return (vc_rule_place){job->place.layer, job->place.row + y, job->place.col + x,
                           job->place.step};
}

VC_INLINE vc_result vc_cell(const vc_rule_rows *job, int64_t y, int64_t x, vc_care care,
                            vc_notes *notes) {
    vc_window window;
    window.place = vc_place_of(job, y, x);
    VC_SOURCES(VC_PLACE_WINDOW)
    return vc_evaluate(&window, job->values, care, notes);
}

/* Each is nonzero if it holds for any cell of a row. */
typedef struct vc_tally {
    vc_flag is_refused, may_be_missing;
} vc_tally;

/* Subtracting a float from itself is the cheapest test for NaN, though infinities fail it too. */
VC_INLINE vc_result vc_tallied_cell(const vc_rule_rows *job, int64_t y, int64_t x, vc_care care,
                                    vc_tally *tally) {
    vc_notes notes;
    const vc_result result = vc_cell(job, y, x, care, &notes);
    const vc_result difference = result - result;
    VC_CONSTANT(vc_flag, bits, difference)
    tally->is_refused |= notes.is_refused;
    tally->may_be_missing |= bits | (VC_HAS_RESULT_NODATA & (result == notes.nodata));
    return result;
}

/* One cell at a time, so that it can name the one that is refused. */
VC_INLINE void vc_careful_row(const vc_rule_rows *job, int64_t y, vc_result *results) {
    for (int64_t x = 0; x < job->cols; x++) {
        vc_notes notes;
        results[x] = vc_cell(job, y, x, VC_LEAVE, &notes);
        if (notes.is_refused) {
            vc_give_up(vc_refusal(&notes, vc_place_of(job, y, x)));
        }
    }
}

#define VC_BLOCK ((int64_t)(64 / VC_LEAST_SIZE)) /* cells that fill whole vectors */

/* A long row is done in three stretches of whole blocks, of which the middle one is aligned. They
 * overlap, so that no cell is left to scalar code. */
VC_INLINE vc_tally vc_row(const vc_rule_rows *job, int64_t y, vc_result *restrict results,
                          vc_care care) {
    const int64_t cols = job->cols;
    const int64_t lead = (int64_t)(-(uintptr_t)results % 64 / sizeof *results);
    int64_t begin = 0;
    int64_t end = cols < VC_BLOCK                ? cols
                  : lead && cols >= 8 * VC_BLOCK ? VC_BLOCK
                                                 : cols - cols % VC_BLOCK;
    vc_tally tally = {0, 0};
    for (;;) {
#ifndef __clang__
#pragma omp simd /* or GCC gives up on a rule with more than four returns */
#endif
        for (int64_t x = begin; x < end; x++) {
            results[x] = vc_tallied_cell(job, y, x, care, &tally);
        }
        if (end == cols) {
            return tally;
        }
        begin = cols - end < VC_BLOCK ? cols - VC_BLOCK : lead;
        end = cols - (cols - begin) % VC_BLOCK;
    }
}

/* These two give false if the row needs more care. */

static __attribute__((noinline)) bool vc_plain_row(const vc_rule_rows *job, int64_t y,
                                                   vc_result *restrict results) {
    const vc_tally tally = vc_row(job, y, results, VC_IGNORE);
    if (VC_WATCHED && VC_GOES_ON && tally.may_be_missing) {
        *job->has_met_missing = true;
    }
    return !tally.is_refused;
}

static bool vc_watching_row(const vc_rule_rows *job, int64_t y, void *restrict results) {
    return !vc_row(job, y, results, VC_WATCH).is_refused;
}

/* A rule that goes on past a missing cell vectorizes, but may divide by zero for that reason alone,
 * so it is only attempted. One with arrays or endless loops could do worse. */
#define VC_MAY_WATCH (VC_CAN_MARK && !VC_REFUSES_MISSING && !VC_IS_FRAGILE)
VC_INLINE bool vc_try_watching(const vc_rule_rows *job, int64_t y, vc_result *results) {
    *job->has_met_missing = true;
    return VC_MAY_WATCH && vc_host.attempt(vc_watching_row, job, y, results);
}

/* One step of a small formula in floats is bound by memory, which hides the watching but not a
 * scan. */
#define VC_ALWAYS_WATCHES                                                                          \
    (VC_WATCHED && VC_MAY_WATCH && VC_IS_FLOAT_FORMULA && !VC_GOES_ON && !VC_HAS_NODATA &&         \
     VC_RADIUS_ROWS <= 1 && VC_RADIUS_COLS <= 1)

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
        vc_result *results = (vc_result *)(job->results + y * job->result_pitch);
        const bool is_suspect = !VC_ALWAYS_WATCHES && watches && y < first_plain;
        if (VC_ALWAYS_WATCHES || is_suspect ? !vc_try_watching(job, y, results)
                                            : !vc_plain_row(job, y, results)) {
            vc_careful_row(job, y, results);
            *job->slower_loops |= VC_LOOP_CAREFUL;
        } else if (is_suspect) {
            *job->slower_loops |= VC_LOOP_WATCHING;
        }
    }
}
