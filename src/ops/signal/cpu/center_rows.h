/* Finds the means of lines on the CPU, adding in the order that arithmetic.h prescribes. */
#include "ops/signal/cpu/runs.h"

/* Adds each value's difference from its origin to its own sum, if the difference is finite. */
VC_INLINE void add_differences(const real *restrict values, const real *restrict origins,
                               int64_t count, double *restrict sums, double *restrict counts) {
    for (int64_t i = 0; i < count; i++) {
        const real difference = values[i] - origins[i];
        sums[i] += is_finite(difference) ? difference : 0;
        counts[i] += is_finite(difference) ? (real)1 : (real)0;
    }
}

/* Finds the origins and means of up to 64 lines that lie side by side, or of one that lies along a
 * row. */
static void find_some_centers(const signal_tile *w, int64_t first, int64_t lines) {
    enum { MOST = 64, WAYS = VC_MEAN_WAYS };
    const vc_signal_spec *spec = w->spec;
    const int64_t run = spec->along_rows ? 1 : w->setup->run / WAYS * WAYS;
    real origins[MOST];
    double totals[MOST] = {0};
    double counts[MOST] = {0};
    double sums[WAYS * MOST];
    for (int64_t i = 0; i < (spec->along_rows ? lines : WAYS); i++) {
        origins[i] = i < lines ? origin_of(spec, w->source, w->layer, first + i) : origins[0];
    }
    for (int64_t block = 0; block < spec->length && !vc_worker_cancelled(w->worker);
         block += VC_MEAN_BLOCK) {
        const int64_t end = vc_min(block + VC_MEAN_BLOCK, spec->length);
        memset(sums, 0, (size_t)(WAYS * lines) * sizeof *sums);
        for (int64_t at = block; spec->along_rows && at < end; at++) {
            add_differences(load_run(w, at, first, lines, false, run_buffer(w, 0)), origins, lines,
                            sums + at % WAYS * lines, counts);
        }
        for (int64_t at = block; !spec->along_rows && at < end; at += run) {
            const int64_t count = vc_min(run, end - at);
            const real *values = load_run(w, first, at, count, false, run_buffer(w, 0));
            for (int64_t i = 0; i + WAYS <= count; i += WAYS) {
                add_differences(values + i, origins, WAYS, sums, counts);
            }
            add_differences(values + count / WAYS * WAYS, origins, count % WAYS, sums, counts);
        }
        for (int64_t i = 0; i < lines; i++) {
            for (int64_t way = 1; way < WAYS; way++) {
                sums[i] += sums[way * lines + i];
            }
            totals[i] += sums[i];
        }
    }
    for (int way = 1; !spec->along_rows && way < WAYS; way++) {
        counts[0] += counts[way];
    }
    for (int64_t i = 0; i < lines; i++) {
        center_of(w, first + i)[0] = origins[i];
        center_of(w, first + i)[1] = (real)(totals[i] / fmax(counts[i], 1));
    }
}

static void find_centers(const vc_grid *grid, const void *setup, const vc_box *tile,
                         vc_worker *worker) {
    const signal_tile w = begin_tile(grid, setup, tile, worker);
    const int64_t together = w.spec->along_rows ? w.lines.lines : 1;
    for (int64_t i = 0; i < w.lines.lines; i += together) {
        find_some_centers(&w, w.lines.first_line + i, together);
    }
}
