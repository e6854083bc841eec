/* One tile of power sums. Where a row of the input has no invalid cell, its weights are the same in
 * each column, and are summed only once. */
#include "base/simd.h"
#include "sums/cpu/value_rows.h"
#include "sums/powers/cpu.h"

#define LANES (VC_VECTOR / 8)
#define TERMS VC_SERIES_TERMS

typedef struct power_work {
    const vc_grid *grid;
    const vc_power_tables *tables;
    const vc_power_layout *layout;
    vc_box tile;
    int64_t first; /* the tile's first row in the tables */
    uint8_t *valid, *centers;
    double *cells, *powers, *totals;
    vc_power_stop *stops;
    int64_t stop_count;
    vc_value_reader reader;
} power_work;

/* A row has the weighted and the plain totals of the values, and then those of the validity. */
VC_INLINE double *totals_of(const power_work *w, int64_t row) {
    return w->totals + row % w->layout->open_rows * 4 * w->layout->cols;
}

VC_INLINE uint8_t *centers_of(const power_work *w, int64_t row) {
    return w->centers + row % w->layout->open_rows * w->layout->cols;
}

/* Lists the tile's windows that hold a row of the input, with the powers that they need. It gives
 * the last step. */
static int64_t list_stops(power_work *w, int64_t input_row) {
    const vc_power_tables *t = w->tables;
    int64_t last = -1;
    w->stop_count = 0;
    for (const uint64_t *stop = vc_stops_of(t, input_row); *stop != VC_NO_MORE_STOPS; stop++) {
        const int64_t row = (uint32_t)*stop - w->first;
        if (row >= 0 && row < w->tile.rows) {
            last = (int64_t)(*stop >> 32);
            w->stops[w->stop_count++] =
                (vc_power_stop){last, vc_terms_of(t, w->first + row, input_row), totals_of(w, row)};
        }
    }
    for (int64_t step = 0; step <= last; step++) {
        const double u = t->haversines[step] * t->scales[input_row];
        double power = 1;
        VC_UNROLL for (int m = 0; m < TERMS; m++) {
            w->powers[step * TERMS + m] = power;
            power *= u;
        }
    }
    return last;
}

VC_INLINE vc_f64s times(double factor, vc_f64s v, vc_f64s sum) {
    return (vc_f64s)vc_fused((vc_vector)(factor - (vc_f64s){0}), (vc_vector)v, (vc_vector)sum, 8);
}

VC_INLINE void add_to(double *totals, vc_f64s v) {
    vc_store(totals, (vc_vector)((vc_f64s)vc_load(totals) + v));
}

/* Sweeps outward from a vector of cells, and adds to `count` columns of the totals from `at` on. */
VC_INLINE void sweep(const power_work *w, const double *center, int64_t at, int64_t count) {
    const vc_power_tables tables = *w->tables;
    const vc_power_stop *end = w->stops + w->stop_count;
    const int64_t cols = w->layout->cols;
    const double *powers = w->powers;
    vc_f64s sums[TERMS];
    VC_UNROLL for (int m = 0; m < TERMS; m++) { sums[m] = (vc_f64s){0}; }
    int64_t step = 0;
    for (const vc_power_stop *stop = w->stops; stop < end; stop++) {
        for (const int64_t last = stop->last; step <= last; step++, powers += TERMS) {
            const vc_f64s east = (vc_f64s)vc_load(center + step);
            const vc_f64s cells =
                vc_is_one_cell(&tables, step) ? east : east + (vc_f64s)vc_load(center - step);
            VC_UNROLL for (int m = 0; m < TERMS; m++) {
                sums[m] = times(powers[m], cells, sums[m]);
            }
        }
        vc_f64s chains[VC_POWER_CHAINS] = {{0}};
        VC_UNROLL for (int m = 0; m < TERMS; m++) {
            chains[m % VC_POWER_CHAINS] =
                times(stop->terms[m], sums[m], chains[m % VC_POWER_CHAINS]);
        }
        const vc_f64s weighted = (chains[0] + chains[1]) + (chains[2] + chains[3]);
        double *totals = stop->totals + at;
        for (int64_t x = 0; x < count; x += LANES) {
            add_to(totals + x, weighted);
            add_to(totals + cols + x, sums[0]);
        }
    }
}

static void sweep_columns(const power_work *w, int64_t last, int64_t at) {
    for (int64_t x = 0; x < w->tile.cols; x += LANES) {
        sweep(w, w->cells + last + x, at + x, LANES);
    }
}

static void add_row(power_work *w, int64_t y, vc_power_plane plane) {
    const int64_t last = list_stops(w, w->first + w->tables->reach + y);
    if (last < 0) {
        return;
    }
    const vc_box read = {w->tile.layer,          w->tile.row + y, w->tile.col - last, 1, 1,
                         w->tile.cols + 2 * last};
    const int64_t width = vc_round_up(w->tile.cols, LANES) + 2 * last;
    const double scale = plane == VC_VALUES ? 1 : VC_POWER_SCALE;
    double *restrict cells = w->cells;
    uint8_t *restrict valid = w->valid;
    const bool has_holes = vc_read_values(&w->reader, &read, cells, valid);
    for (int64_t i = read.cols; i < width; i++) {
        cells[i] = 0, valid[i] = 1;
    }
    if (y >= 0 && y < w->tile.rows) {
        memcpy(centers_of(w, y), valid + last, (size_t)w->tile.cols);
    }
    for (int64_t i = 0; i < width; i++) {
        cells[i] = (valid[i] ? cells[i] : 0) * scale;
    }
    sweep_columns(w, last, 0);
    for (int64_t i = 0; i < width; i++) {
        cells[i] = valid[i];
    }
    if (has_holes) {
        sweep_columns(w, last, 2 * w->layout->cols);
    } else {
        sweep(w, cells + last, 2 * w->layout->cols, w->tile.cols);
    }
}

/* Clears the row's totals too. False if it left a result to the scaled values. */
static bool finish_row(const power_work *w, int64_t row, vc_power_plane plane) {
    const vc_focal_spec spec = vc_spec_of_row(w->reader.spec, &w->tables->limits[w->first + row]);
    const vc_target target = *w->grid->targets;
    const int64_t cols = w->layout->cols;
    const uint8_t *centers = centers_of(w, row);
    double *totals = totals_of(w, row);
    bool is_whole = true;
    for (int64_t i = 0; i < w->tile.cols; i++) {
        const vc_box cell = {w->tile.layer, w->tile.row + row, w->tile.col + i, 1, 1, 1};
        if (plane == VC_VALUES && !isfinite(totals[i])) {
            is_whole = false;
            continue;
        }
        vc_store_powers(&spec, &target, &cell, centers[i],
                        (vc_power_total){totals[i], totals[cols + i]}, plane,
                        (vc_power_total){totals[2 * cols + i], totals[3 * cols + i]});
    }
    memset(totals, 0, (size_t)cols * 32);
    return is_whole;
}

static bool sum_tile(power_work *w, vc_power_plane plane, vc_worker *worker) {
    const int64_t reach = w->grid->reach_rows;
    bool is_whole = true;
    memset(w->totals, 0, (size_t)(w->layout->open_rows * w->layout->cols) * 32);
    for (int64_t y = -reach; y < w->tile.rows + reach && !vc_worker_cancelled(worker); y++) {
        add_row(w, y, plane);
        is_whole &= y < reach || finish_row(w, y - reach, plane);
    }
    return is_whole;
}

void VC_THIS_LEVEL(vc_sum_powers)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                  vc_worker *worker) {
    const vc_focal_plan *plan = grid->plan;
    const vc_power_layout *layout = setup;
    char *scratch = worker->scratch;
    power_work w = {.grid = grid,
                    .tables = plan->powers,
                    .layout = layout,
                    .tile = *tile,
                    .first = tile->row - plan->first_listed,
                    .valid = (uint8_t *)scratch + layout->valid,
                    .centers = (uint8_t *)scratch + layout->centers,
                    .cells = (double *)(scratch + layout->cells),
                    .powers = (double *)(scratch + layout->powers),
                    .totals = (double *)(scratch + layout->totals),
                    .stops = (vc_power_stop *)(scratch + layout->stops)};
    vc_open_values(&w.reader, grid, scratch + layout->raw);
    if (!sum_tile(&w, VC_VALUES, worker)) {
        /* The scaled values give all the results, and the plain ones then replace those that they
         * can. */
        sum_tile(&w, VC_SCALED_VALUES, worker);
        sum_tile(&w, VC_VALUES, worker);
    }
}
