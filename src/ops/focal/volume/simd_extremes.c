/* A tile of extremes in a volume. It walks through the layers with the last ones loaded. An invalid
 * cell is NaN, which loses every comparison. */
#include "ops/focal/volume/extremes.h"

typedef float real;
#include "sums/volume/real_rows.h"

#define LANES (VC_VECTOR / 4)
#define GROUP 4 /* vectors at once */
#define STEP ((int64_t)GROUP * LANES)

typedef float floats __attribute__((vector_size(VC_VECTOR)));
typedef float row[VC_SOLID_PITCH];

typedef struct group {
    floats parts[GROUP];
} group;

/* `best`, unless `cells` is more extreme. */
VC_INLINE floats extreme_of(floats cells, floats best, bool is_max) {
#if VC_VECTOR == 64
    return is_max ? _mm512_max_ps(cells, best) : _mm512_min_ps(cells, best);
#elif VC_VECTOR == 32
    return is_max ? _mm256_max_ps(cells, best) : _mm256_min_ps(cells, best);
#else
    const vc_vector wins = (vc_vector)(is_max ? cells > best : cells < best);
    return (floats)(((vc_vector)cells & wins) | ((vc_vector)best & ~wins));
#endif
}

VC_INLINE group losing_group(bool is_max) {
    group g;
    VC_UNROLL for (int i = 0; i < GROUP; i++) {
        g.parts[i] = (is_max ? -INFINITY : INFINITY) - (floats){0};
    }
    return g;
}

VC_INLINE void take_cells(group *best, const float *cells, bool is_max) {
    VC_UNROLL for (int64_t i = 0; i < GROUP; i++) {
        best->parts[i] = extreme_of((floats)vc_load(cells + i * LANES), best->parts[i], is_max);
    }
}

VC_INLINE void store_group(float *cells, const group *g) {
    VC_UNROLL for (int64_t i = 0; i < GROUP; i++) {
        vc_store(cells + i * LANES, (vc_vector)g->parts[i]);
    }
}

/* `layers` points at the middle one. */
VC_INLINE void reduce_depths(const vc_solid *solid, row *const *layers, int64_t y, int64_t reach,
                             int64_t cols, bool is_max, row *depths) {
    for (int64_t x = 0; x < cols; x += STEP) {
        group best = losing_group(is_max);
        for (int64_t depth = 0; depth <= reach; depth++) {
            take_cells(&best, layers[depth][y] + x, is_max);
            take_cells(&best, layers[-depth][y] + x, is_max);
            if (solid->has_depth[depth]) {
                store_group(depths[depth] + x, &best);
            }
        }
    }
}

VC_INLINE void reduce_slices(const vc_solid *solid, const float *const *runs, int64_t reach,
                             int64_t cols, bool is_max, row *slices) {
    for (int64_t x = 0; x < cols; x += STEP) {
        group best = losing_group(is_max);
        for (int64_t slice = 0, run = 0; slice <= reach; slice++) {
            for (const int64_t end = solid->ends[slice]; run < end; run++) {
                take_cells(&best, runs[run] + x, is_max);
            }
            store_group(slices[slice] + x, &best);
        }
    }
}

VC_INLINE void join_slices(row *slices, const float *centers, int64_t reach, int64_t cols,
                           bool is_max, float *restrict results) {
    for (int64_t x = 0; x < cols; x += STEP) {
        group best = losing_group(is_max);
        for (int64_t slice = 0; slice <= reach; slice++) {
            take_cells(&best, slices[slice] + x + slice, is_max);
            take_cells(&best, slices[slice] + x + 2 * reach - slice, is_max);
        }
        store_group(results + x, &best);
    }
    for (int64_t x = 0; x < cols; x++) {
        results[x] = centers[x] == centers[x] ? results[x] + 0.0F : NAN;
    }
}

VC_INLINE void finish_layer(const vc_grid *grid, const vc_solid *solid, const vc_box *box,
                            row *const *layers, row *scratch, bool is_max) {
    const int64_t side = 2 * grid->reach_rows + 1;
    const int64_t depths = grid->reach_layers + 1;
    const int64_t cols = box->cols + 2 * grid->reach_cols;
    vc_prefetcher ahead = vc_result_prefetcher(grid->targets, box);
    const float *runs[VC_COUNT(solid->runs)];
    row *window[VC_SOLID_SIDE] = {NULL};
    int64_t firsts[3];
    vc_solid_rows(grid, solid->rows, firsts);
    for (int64_t y = 0; y < box->rows + side - 1; y++) {
        memmove((void *)window, (const void *)(window + 1), (size_t)(side - 1) * sizeof(void *));
        window[side - 1] = scratch + firsts[0] + y % side * depths;
        vc_prefetch(&ahead, vc_ceil_div(ahead.bytes, VC_CACHE_LINE));
        reduce_depths(solid, layers, y, depths - 1, cols, is_max, window[side - 1]);
        if (y < side - 1) {
            continue;
        }
        for (int i = 0; i < solid->ends[grid->reach_cols]; i++) {
            runs[i] = window[solid->runs[i].row][solid->runs[i].depth];
        }
        reduce_slices(solid, runs, grid->reach_cols, cols, is_max, scratch + firsts[1]);
        join_slices(scratch + firsts[1], (*layers)[y - side / 2] + grid->reach_cols,
                    grid->reach_cols, box->cols, is_max, scratch[firsts[2]]);
        store_statistics(&((const vc_focal_plan *)grid->plan)->spec, grid->targets,
                         (const int64_t[]){box->layer, box->row + y + 1 - side, box->col},
                         scratch[firsts[2]], box->cols, (char *)scratch[firsts[2] + 1]);
    }
}

void VC_THIS_LEVEL(vc_solid_extremes)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                      vc_worker *worker) {
    const vc_solid *solid = setup;
    const int64_t reach = grid->reach_layers;
    const int64_t side = 2 * reach + 1;
    row *scratch = (row *)worker->scratch;
    row *layers[VC_SOLID_SIDE] = {NULL};
    int64_t firsts[3];
    vc_solid_rows(grid, solid->rows, firsts);
    for (int64_t n = 0; n < tile->layers + side - 1 && !vc_worker_cancelled(worker); n++) {
        const vc_box loaded = {
            tile->layer + n - reach,           tile->row - grid->reach_rows,
            tile->col - grid->reach_cols,      1,
            tile->rows + 2 * grid->reach_rows, tile->cols + 2 * grid->reach_cols};
        const vc_box box = {loaded.layer - reach, tile->row, tile->col, 1, tile->rows, tile->cols};
        memmove((void *)layers, (const void *)(layers + 1), (size_t)(side - 1) * sizeof(void *));
        layers[side - 1] = scratch + n % side * loaded.rows;
        load_plane(&solid->voxels, loaded, (row_form){NAN, false}, (char *)scratch[firsts[2] + 1],
                   VC_SOLID_PITCH, *layers[side - 1]);
        if (n < side - 1) {
            continue;
        }
        if (((const vc_focal_plan *)grid->plan)->spec.stat == VICINAL_STAT_MAX) {
            finish_layer(grid, solid, &box, layers + reach, scratch, true);
        } else {
            finish_layer(grid, solid, &box, layers + reach, scratch, false);
        }
    }
}
