/* The minimum of small squares. For the maximum, the order of the keys is reversed. */
#define IS_MEAN false
#define CONVERTS false
#include "ops/focal/extremes/cpu.h"
#include "sums/squares/descent.h"

VC_INLINE vc_vector least_key(const char *keys, int64_t step, form f) {
    vc_vector least = vc_load(keys);
    VC_UNROLL for (int64_t i = 1; i < f.side; i++) {
        const vc_vector key = vc_load(keys + i * step);
        least = f.is_float ? vc_least_floats(least, key) : vc_least(least, key, f.lane);
    }
    return least;
}

VC_INLINE void combine_columns(vc_square_rows *rows, int64_t at, form f) {
    vc_store(rows->columns[0] + at, least_key((const char *)rows->keys + at, VC_SQUARE_PITCH, f));
}

VC_INLINE vc_vector combine_window(const squares *s, int64_t at, vc_vector count, form f) {
    const vc_vector least = least_key(s->rows->columns[0] + at, s->step, f);
    (void)count;
    return f.is_float ? (vc_vector)((vc_f32s)(least ^ vc_in_all_lanes(s->flip, 4)) + 0.0F) : least;
}

void VC_THIS_LEVEL(vc_square_extremes)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                       vc_worker *worker) {
    (void)setup;
    run_squares(grid, tile, worker->scratch);
}
