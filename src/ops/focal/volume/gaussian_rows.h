/* A tile of a Gaussian in a volume, in the type `real`. It walks through the layers, sums each of
 * them along its rows and columns, and keeps a ring of the last ones.
 *
 * Layers without invalid cells all have the same weights and counts, so those are summed once. */
#include "ops/focal/volume/gaussian.h"
#include "sums/volume/real_rows.h"

#define LANES (VC_VECTOR / (int)sizeof(real))
#define SUMS 8 /* vectors at once, which hides the latency of the products */

typedef real reals __attribute__((vector_size(VC_VECTOR)));

typedef struct bell_tile {
    const vc_grid *grid;
    const vc_bell_tiles *setup;
    const vc_box *box;
    char *scratch;
    vc_prefetcher ahead;
    bool has_usual, has_usual_totals;
} bell_tile;

/* Weighs rows that lie at `rows`, plus an offset; or if that is NULL, `step` apart from `first`. */
VC_INLINE void weigh(const real *const *rows, const real *first, int64_t step, const real *factors,
                     int32_t taps, real *out) {
    for (int64_t x = 0; x < VC_BELL_COLS; x += (int64_t)SUMS * LANES) {
        vc_vector sums[SUMS] = {{0}};
        for (int32_t tap = 0; tap < taps; tap++) {
            const real *row = (rows ? rows[tap] + step : first + tap * step) + x;
            const vc_vector factor = (vc_vector)(factors[tap] - (reals){0});
            VC_UNROLL for (int64_t i = 0; i < SUMS; i++) {
                sums[i] = vc_fused(factor, vc_load(row + i * LANES), sums[i], sizeof(real));
            }
        }
        VC_UNROLL for (int64_t i = 0; i < SUMS; i++) { vc_store(out + x + i * LANES, sums[i]); }
    }
}

/* After a channel's ring come its usual plane, and the totals of a ring of those. */
static real *plane_at(const bell_tile *t, int channel, int64_t slot) {
    const int64_t cells = t->setup->rows * VC_BELL_COLS + VC_CACHE_LINE / (int)sizeof(real);
    return (real *)(t->scratch + t->setup->planes) +
           (channel * (int64_t)(t->setup->bell.taps[0] + 2) + slot) * cells;
}

/* Sums one layer along its rows and columns, and tells whether it has invalid cells. */
static bool sum_layer(bell_tile *t, int64_t z, int channel, real *plane) {
    const vc_bell *b = &t->setup->bell;
    const vc_grid *grid = t->grid;
    const vc_box next = {
        z + 1, t->box->row - grid->reach_rows,      t->box->col - grid->reach_cols,
        1,     t->box->rows + 2 * grid->reach_rows, t->box->cols + 2 * grid->reach_cols};
    real *line = (real *)(t->scratch + t->setup->line);
    real *across = (real *)(t->scratch + t->setup->across);
    vc_prefetcher ahead = channel ? (vc_prefetcher){0} : voxels_ahead(&t->setup->voxels, &next);
    bool has_holes = false;
    fill_reals(line + next.cols, VC_BELL_COLS - t->box->cols, 0);
    for (int64_t y = 0; y < next.rows; y++) {
        vc_prefetch(&ahead, vc_ceil_div(ahead.bytes, VC_CACHE_LINE));
        has_holes |=
            load_row(&t->setup->voxels, (const int64_t[]){z, next.row + y, next.col}, next.cols,
                     (row_form){0, channel > 0}, t->scratch + t->setup->raw, line);
        weigh(NULL, line, 1, vc_bell_factors(b, channel, 2), b->taps[2], across + y * VC_BELL_COLS);
    }
    for (int64_t y = 0; y < t->box->rows; y++) {
        vc_prefetch(&t->ahead, vc_ceil_div(t->ahead.bytes, VC_CACHE_LINE));
        weigh(NULL, across + y * VC_BELL_COLS, VC_BELL_COLS, vc_bell_factors(b, channel, 1),
              b->taps[1], plane + y * VC_BELL_COLS);
    }
    return has_holes;
}

static void finish_row(const bell_tile *t, const int64_t at[3], const real *const sums[3],
                       bool has_holes) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)t->grid->plan)->spec;
    const vc_bell *b = &t->setup->bell;
    real *restrict results =
        (real *)(t->scratch + t->setup->sums) + (int64_t)VC_BELL_CHANNELS * VC_BELL_COLS;
    const real *restrict totals = sums[0];
    const real *restrict weights = sums[b->channels > 1];
    const real *restrict enough = sums[b->channels - 1];
    const real unscale = (real)b->unscale;
    const real least = b->channels == 3 ? (real)spec->min_valid - (real)0.5 : 0;
    char *raw = t->scratch + t->setup->raw;
    if (spec->stat == VICINAL_STAT_SUM) {
        const bool is_any_enough = b->channels == 1;
        for (int64_t x = 0; x < VC_BELL_COLS; x++) {
            results[x] =
                VC_BELL_RESULT(true, is_any_enough | (enough[x] > least), totals[x], 1, unscale);
        }
    } else {
        for (int64_t x = 0; x < VC_BELL_COLS; x++) {
            const real mean = VC_BELL_RESULT(false, true, totals[x], weights[x], 1);
            results[x] = enough[x] > least ? mean : (real)NAN;
        }
    }
    if (has_holes && !spec->fill) {
        real *restrict centers = (real *)(t->scratch + t->setup->line);
        load_row(&t->setup->voxels, at, t->box->cols, (row_form){0, true}, raw, centers);
        for (int64_t x = 0; x < t->box->cols; x++) {
            results[x] = centers[x] != 0 ? results[x] : (real)NAN;
        }
    }
    store_statistics(spec, t->grid->targets, at, results, t->box->cols, raw);
}

/* Computes the layer of results whose window ends with the n-th layer that was summed. */
static void finish_layer(bell_tile *t, int64_t n, const bool *is_usual) {
    const vc_bell *b = &t->setup->bell;
    const int32_t taps = b->taps[0];
    const real **rows = (const real **)(t->scratch + t->setup->slots);
    const bool are_usual = !memchr(is_usual, false, (size_t)taps);
    for (int64_t y = 0; y < t->box->rows; y++) {
        const real *sums[VC_BELL_CHANNELS] = {NULL};
        for (int channel = 0; channel < b->channels; channel++) {
            real *sum = channel && are_usual ? plane_at(t, channel, taps + 1) + y * VC_BELL_COLS
                                             : (real *)(t->scratch + t->setup->sums) +
                                                   (int64_t)channel * VC_BELL_COLS;
            sums[channel] = sum;
            if (channel && are_usual && t->has_usual_totals) {
                continue;
            }
            for (int64_t tap = 0, slot = (n + 1) % taps; tap < taps; tap++) {
                rows[tap] = plane_at(t, channel, channel && is_usual[slot] ? taps : slot);
                slot = slot + 1 < taps ? slot + 1 : 0;
            }
            weigh(rows, NULL, y * VC_BELL_COLS, vc_bell_factors(b, channel, 0), taps, sum);
        }
        finish_row(t, (const int64_t[]){t->box->layer + n + 1 - taps, t->box->row + y, t->box->col},
                   sums, !is_usual[(n - taps / 2) % taps]);
    }
    t->has_usual_totals |= are_usual;
}

static void run_tile(const vc_grid *grid, const vc_bell_tiles *setup, const vc_box *tile,
                     vc_worker *worker) {
    const int32_t taps = setup->bell.taps[0];
    bell_tile t = {.grid = grid, setup, tile, worker->scratch};
    bool *is_usual = (bool *)(worker->scratch + setup->slots + taps * sizeof(void *));
    for (int64_t n = 0; n < tile->layers + taps - 1 && !vc_worker_cancelled(worker); n++) {
        const int64_t z = tile->layer - taps / 2 + n;
        const int64_t slot = n % taps;
        const vc_box results = {z - taps / 2, tile->row, tile->col, 1, tile->rows, tile->cols};
        t.ahead =
            n + 1 >= taps ? vc_result_prefetcher(grid->targets, &results) : (vc_prefetcher){0};
        is_usual[slot] = !sum_layer(&t, z, VC_BELL_VALUES, plane_at(&t, VC_BELL_VALUES, slot)) &&
                         vc_locate_layer(&grid->z, z) != VC_OUTSIDE;
        for (int channel = 1; channel < setup->bell.channels && !(is_usual[slot] && t.has_usual);
             channel++) {
            sum_layer(&t, z, channel, plane_at(&t, channel, is_usual[slot] ? taps : slot));
        }
        t.has_usual |= is_usual[slot];
        if (n + 1 >= taps) {
            finish_layer(&t, n, is_usual);
        }
    }
}
