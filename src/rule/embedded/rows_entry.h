/* The CPU's entry: a loop for the compiler to vectorize. */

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

VC_INLINE vc_result vc_cell(const vc_rule_rows *job, int64_t y, int64_t x) {
    vc_window window;
    window.place =
        (vc_rule_place){job->place.layer, job->place.row + y, job->place.col + x, job->place.step};
    VC_SOURCES(VC_PLACE_WINDOW)
    return vc_rule(&window, job->values, window.place);
}

#define VC_BLOCK ((int64_t)(64 / VC_LEAST_SIZE)) /* cells that fill whole vectors */

/* A long row is done in three stretches of whole blocks, of which the middle one is aligned. They
 * overlap, so that no cell is left to scalar code. */
static __attribute__((noinline)) void vc_row(const vc_rule_rows *job, int64_t y,
                                             vc_result *restrict results) {
    const int64_t cols = job->cols;
    const int64_t lead = (int64_t)(-(uintptr_t)results % 64 / sizeof *results);
    int64_t begin = 0;
    int64_t end = cols < VC_BLOCK                ? cols
                  : lead && cols >= 8 * VC_BLOCK ? VC_BLOCK
                                                 : cols - cols % VC_BLOCK;
    for (;;) {
#ifndef __clang__
#pragma omp simd /* or GCC gives up on a rule with more than four returns */
#endif
        for (int64_t x = begin; x < end; x++) {
            results[x] = vc_cell(job, y, x);
        }
        if (end == cols) {
            return;
        }
        begin = cols - end < VC_BLOCK ? cols - VC_BLOCK : lead;
        end = cols - (cols - begin) % VC_BLOCK;
    }
}

VC_EXPORT void vc_entry(const vc_rule_rows *job) {
    for (int64_t y = 0; y < job->rows; y++) {
        vc_row(job, y, (vc_result *)(job->results + y * job->result_pitch));
    }
}
