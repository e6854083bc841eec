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
    /* For each channel, the planes of the ring, twice over so that a window needs no wrapping. */
    const real **planes;
    bool *is_usual; /* likewise, of each layer */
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
static real *plane_at(const bell_tile *t, int64_t channel, int64_t slot) {
    const int64_t cells = t->setup->rows * VC_BELL_COLS + VC_CACHE_LINE / (int)sizeof(real);
    return (real *)(t->scratch + t->setup->planes) +
           (channel * (t->setup->ring + 2) + slot) * cells;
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

/* Computes some layers of results, counted in the tile, whose windows have all been summed. */
static void finish_layers(bell_tile *t, int64_t first, int64_t count) {
    const vc_bell *b = &t->setup->bell;
    const vc_box *box = t->box;
    const int64_t ring = t->setup->ring;
    const int32_t taps = b->taps[0];
    int64_t starts[VC_BELL_BATCH];
    bool are_usual[VC_BELL_BATCH];
    bool has_totals[VC_BELL_BATCH];
    vc_prefetcher ahead[VC_BELL_BATCH];
    for (int64_t i = 0; i < count; i++) {
        const vc_box rest = {box->layer + first + i, box->row + 1, box->col, 1,
                             box->rows - 1,          box->cols};
        starts[i] = (first + i) % ring;
        are_usual[i] = !memchr(t->is_usual + starts[i], false, (size_t)taps);
        has_totals[i] = are_usual[i] && t->has_usual_totals;
        t->has_usual_totals |= are_usual[i];
        ahead[i] = vc_result_prefetcher(t->grid->targets, &rest);
    }
    for (int64_t y = 0; y < box->rows; y++) {
        for (int64_t i = 0; i < count; i++) {
            const real *sums[VC_BELL_CHANNELS] = {NULL};
            vc_prefetch(&ahead[i], vc_ceil_div(ahead[i].bytes, VC_CACHE_LINE));
            for (int64_t channel = 0; channel < b->channels; channel++) {
                real *sum = channel && are_usual[i]
                                ? plane_at(t, channel, ring + 1) + y * VC_BELL_COLS
                                : (real *)(t->scratch + t->setup->sums) + channel * VC_BELL_COLS;
                sums[channel] = sum;
                if (!channel || !has_totals[i]) {
                    weigh(t->planes + 2 * ring * channel + starts[i], NULL, y * VC_BELL_COLS,
                          vc_bell_factors(b, (int)channel, 0), taps, sum);
                }
            }
            finish_row(t, (const int64_t[]){box->layer + first + i, box->row + y, box->col}, sums,
                       !t->is_usual[starts[i] + taps / 2]);
        }
    }
}

static void run_tile(const vc_grid *grid, const vc_bell_tiles *setup, const vc_box *tile,
                     vc_worker *worker) {
    const int64_t taps = setup->bell.taps[0];
    const int64_t ring = setup->ring;
    bell_tile t = {.grid = grid,
                   setup,
                   tile,
                   worker->scratch,
                   (const real **)(worker->scratch + setup->slots)};
    t.is_usual = (bool *)(t.planes + 2 * ring * VC_BELL_CHANNELS);
    for (int64_t n = 0, done = 0; done < tile->layers && !vc_worker_cancelled(worker); n++) {
        const int64_t z = tile->layer - taps / 2 + n;
        const int64_t slot = n % ring;
        const bool is_usual =
            !sum_layer(&t, z, VC_BELL_VALUES, plane_at(&t, VC_BELL_VALUES, slot)) &&
            vc_locate_layer(&grid->z, z) != VC_OUTSIDE;
        for (int channel = 0; channel < setup->bell.channels; channel++) {
            real *plane = plane_at(&t, channel, channel && is_usual ? ring : slot);
            const real **entry = t.planes + 2 * ring * channel + slot;
            entry[0] = entry[ring] = plane;
            if (channel && !(is_usual && t.has_usual)) {
                sum_layer(&t, z, channel, plane);
            }
        }
        t.is_usual[slot] = t.is_usual[slot + ring] = is_usual;
        t.has_usual |= is_usual;
        const int64_t ready = n + 2 - taps;
        if (ready == vc_min(done + VC_BELL_BATCH, tile->layers)) {
            finish_layers(&t, done, ready - done);
            done = ready;
        }
    }
}
