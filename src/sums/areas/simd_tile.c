/* One tile of a statistic that is weighted by area. While all cells that a row of results has met
 * are valid, a mean's counts are the same in each column, and are kept only once. */
#include "base/simd.h"
#include "sums/areas/cpu.h"
#include "sums/cpu/value_rows.h"

#define CHUNK VC_AREA_CHUNK

enum { SUM, COUNT, SQUARES, ORIGIN };

/* The counts of a row of results, for as long as its columns share them. */
typedef struct shared_counts {
    double weighted, cells;
    bool differ;
} shared_counts;

typedef struct area_work {
    const vc_grid *grid;
    const vc_focal_spec *spec;
    const vc_area_layout *layout;
    vc_box tile;
    int64_t width; /* of a row of the input */
    uint8_t *codes, *centers;
    double *blocks, *totals;
    shared_counts *wholes;
    vc_value_reader reader;
} area_work;

VC_INLINE double *blocks_of(const area_work *w, int level, int plane) {
    return w->blocks + (level * w->layout->planes + plane) * w->layout->pitch;
}

/* The plane after the last holds the counts of valid cells. */
VC_INLINE double *totals_of(const area_work *w, int64_t row, int plane) {
    return w->totals + (plane * w->layout->rows + row) * w->layout->cols;
}

VC_INLINE vc_area_sums get(const double *first, int64_t pitch) {
    return (vc_area_sums){first[COUNT * pitch], first[0], first[SQUARES * pitch],
                          first[ORIGIN * pitch]};
}

VC_INLINE void put(double *first, int64_t pitch, vc_area_sums sums) {
    first[0] = sums.sum;
    first[COUNT * pitch] = sums.count;
    first[SQUARES * pitch] = sums.squares;
    first[ORIGIN * pitch] = sums.origin;
}

/* Makes the blocks of one cell, and tells whether any is invalid. */
static bool load_row(const area_work *w, int64_t y) {
    const vc_grid *grid = w->grid;
    const int64_t width = w->width;
    const vc_box read = {w->tile.layer, y, w->tile.col - grid->reach_cols, 1, 1, width};
    double *restrict values = blocks_of(w, 0, SUM);
    uint8_t *restrict valid = w->codes;
    const bool has_holes = vc_read_values(&w->reader, &read, values, valid);
    if (y >= w->tile.row && y < w->tile.row + w->tile.rows) {
        uint8_t *restrict centers = w->centers + (y - w->tile.row) * w->layout->cols;
        for (int64_t i = 0, first = grid->reach_cols, cols = w->tile.cols; i < cols; i++) {
            centers[i] = vc_center_code(valid[first + i], values[first + i] > 0);
        }
    }
    const bool is_habitat = w->spec->is_habitat;
    const int64_t pitch = w->layout->pitch;
    if (w->layout->planes == 4) {
        VC_INDEPENDENT for (int64_t i = 0; i < width; i++) {
            put(values + i, pitch, vc_area_leaf(valid[i], values[i], false, true));
        }
        return true;
    }
    for (int64_t i = 0; i < width; i++) {
        values[i] = vc_area_leaf(valid[i], values[i], is_habitat, false).sum;
    }
    for (int64_t i = 0; has_holes && i < width; i++) {
        values[pitch + i] = valid[i];
    }
    return has_holes;
}

static void make_blocks(const area_work *w, int levels, bool has_holes) {
    const int64_t pitch = w->layout->pitch;
    const int planes = w->layout->planes == 4 ? 0 : 1 + has_holes;
    for (int level = 1; level < levels; level++) {
        const int64_t half = 1LL << (level - 1);
        const int64_t count = w->width + 1 - 2 * half;
        const double *restrict from = blocks_of(w, level - 1, SUM);
        double *restrict to = blocks_of(w, level, SUM);
        for (int64_t first = 0; first < planes * pitch; first += pitch) {
            for (int64_t i = first; i < first + count; i++) {
                to[i] = from[i] + from[i + half];
            }
        }
        const int64_t joined = planes ? 0 : count;
        VC_INDEPENDENT for (int64_t i = 0; i < joined; i++) {
            put(to + i, pitch,
                vc_area_join(get(from + i, pitch), get(from + i + half, pitch), 1, true));
        }
    }
}

/* The blocks of a run, each at the tile's first column. */
typedef struct run {
    const double *blocks[32];
    int count;
    double area;
} run;

/* `cells` gets the run without its area, unless it is NULL. */
VC_INLINE void add_plane(const run *r, int64_t plane, int64_t cols, double *restrict totals,
                         double *restrict cells) {
    enum { VECTORS = VC_VECTOR == 16 ? 8 : CHUNK * 8 / VC_VECTOR, LANES = VC_VECTOR / 8 };
    const vc_vector area = (vc_vector)((vc_f64s){0} + r->area);
    for (int64_t x = 0; x < cols; x += (int64_t)VECTORS * LANES) {
        vc_f64s sums[VECTORS];
        VC_UNROLL for (int64_t v = 0; v < VECTORS; v++) {
            sums[v] = (vc_f64s)vc_load(r->blocks[0] + plane + x + v * LANES);
        }
        for (int k = 1; k < r->count; k++) {
            VC_UNROLL for (int64_t v = 0; v < VECTORS; v++) {
                sums[v] += (vc_f64s)vc_load(r->blocks[k] + plane + x + v * LANES);
            }
        }
        VC_UNROLL for (int64_t v = 0; v < VECTORS; v++) {
            double *at = totals + x + v * LANES;
            vc_store(at, vc_fused(area, (vc_vector)sums[v], vc_load(at), 8));
            if (cells) {
                at = cells + x + v * LANES;
                vc_store(at, (vc_vector)((vc_f64s)vc_load(at) + sums[v]));
            }
        }
    }
}

static void add_moments(const area_work *w, const run *r, int64_t row) {
    const int64_t pitch = w->layout->pitch;
    const int64_t plane = w->layout->rows * w->layout->cols;
    const double area = r->area;
    for (int64_t x = 0; x < w->tile.cols; x += CHUNK) {
        double sums[4 * CHUNK];
        double *totals = totals_of(w, row, SUM) + x;
        for (int64_t k = 0; k < 4; k++) {
            memcpy(sums + k * CHUNK, r->blocks[0] + k * pitch + x, CHUNK * sizeof *sums);
        }
        for (int k = 1; k < r->count; k++) {
            const double *block = r->blocks[k] + x;
            VC_INDEPENDENT for (int64_t i = 0; i < CHUNK; i++) {
                put(sums + i, CHUNK,
                    vc_area_join(get(sums + i, CHUNK), get(block + i, pitch), 1, true));
            }
        }
        VC_INDEPENDENT for (int64_t i = 0; i < CHUNK; i++) {
            const vc_area_sums found = get(sums + i, CHUNK);
            totals[4 * plane + i] += found.count;
            put(totals + i, plane, vc_area_join(get(totals + i, plane), found, area, true));
        }
    }
}

static void spread_counts(const area_work *w, int64_t row) {
    shared_counts *whole = &w->wholes[row];
    double *restrict weighted = totals_of(w, row, COUNT);
    double *restrict cells = totals_of(w, row, 2);
    for (int64_t i = 0, cols = whole->differ ? 0 : w->layout->cols; i < cols; i++) {
        weighted[i] = whole->weighted;
        cells[i] = whole->cells;
    }
    whole->differ = true;
}

static void add_run(const area_work *w, vc_span span, int64_t row, double area, bool has_holes) {
    run r;
    r.count = 0;
    r.area = area;
    int32_t dx = span.first;
    do {
        const int level = (int)vc_max(vc_highest_block(span.last + 1 - dx), 0);
        r.blocks[r.count++] = blocks_of(w, level, SUM) + w->grid->reach_cols + dx;
        dx += 1 << level;
    } while (dx <= span.last);
    if (w->layout->planes == 4) {
        add_moments(w, &r, row);
        return;
    }
    const double length = span.last + 1 - span.first;
    const int64_t cols = w->tile.cols;
    shared_counts *whole = &w->wholes[row];
    double *restrict weighted = totals_of(w, row, COUNT);
    double *restrict cells = totals_of(w, row, 2);
    add_plane(&r, 0, cols, totals_of(w, row, SUM), NULL);
    if (has_holes) {
        spread_counts(w, row);
        add_plane(&r, w->layout->pitch, cols, weighted, cells);
    } else if (whole->differ) {
        for (int64_t i = 0; i < cols; i++) {
            weighted[i] = fma(area, length, weighted[i]);
            cells[i] += length;
        }
    } else {
        whole->weighted = fma(area, length, whole->weighted);
        whole->cells += length;
    }
}

VC_INLINE void write_row(const area_work *w, int64_t row, vicinal_type type, bool has_squares) {
    vc_focal_spec spec = *w->spec;
    const vc_target *target = w->grid->targets;
    const vc_box tile = w->tile;
    const int64_t plane = w->layout->rows * w->layout->cols;
    const double *restrict totals = totals_of(w, row, SUM);
    const double *restrict cells = totals_of(w, row, w->layout->planes);
    const uint8_t *restrict centers = w->centers + row * w->layout->cols;
    char *restrict out = vc_target_row(target, tile.layer, tile.row + row, tile.col, w->reader.raw);
    spec.is_habitat = type == VICINAL_UINT8;
    spec.stat = has_squares ? spec.stat : VICINAL_STAT_MEAN;
    spec.lacks_value = NULL;
    for (int64_t i = 0; i < tile.cols; i++) {
        const vc_area_sums sums = has_squares ? get(totals + i, plane)
                                              : (vc_area_sums){totals[plane + i], totals[i], 0, 0};
        vc_write_bits(out + i * vc_type_size(type), vc_type_size(type),
                      vc_area_bits(&spec, type, tile.row + row, tile.col + i, centers[i], cells[i],
                                   vc_area_result(&spec, sums)));
    }
    vc_target_commit(target, tile.layer, tile.row + row, tile.col, out, tile.cols);
}

static void finish_row(const area_work *w, int64_t row) {
    const vicinal_type type = w->grid->targets->type;
    if (w->layout->planes == 4) {
        write_row(w, row, type == VICINAL_FLOAT32 ? type : VICINAL_FLOAT64, true);
        return;
    }
    spread_counts(w, row);
    if (type == VICINAL_UINT8) {
        write_row(w, row, VICINAL_UINT8, false);
    } else if (type == VICINAL_FLOAT32) {
        write_row(w, row, VICINAL_FLOAT32, false);
    } else {
        write_row(w, row, VICINAL_FLOAT64, false);
    }
}

void VC_THIS_LEVEL(vc_weigh_areas)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                   vc_worker *worker) {
    const vc_focal_plan *plan = grid->plan;
    const vc_area_layout *layout = setup;
    char *scratch = worker->scratch;
    area_work w = {grid,
                   &plan->spec,
                   layout,
                   *tile,
                   vc_round_up(tile->cols, CHUNK) + 2 * grid->reach_cols,
                   (uint8_t *)scratch + layout->codes,
                   (uint8_t *)scratch + layout->centers,
                   (double *)(scratch + layout->blocks),
                   (double *)(scratch + layout->totals),
                   (shared_counts *)(scratch + layout->wholes),
                   {0}};
    vc_open_values(&w.reader, grid, scratch + layout->raw);
    memset(w.wholes, 0, (size_t)tile->rows * sizeof *w.wholes);
    memset(w.totals, 0, (size_t)(8 * layout->rows * layout->cols) * (layout->planes == 4 ? 5 : 1));
    const vc_span *first = plan->footprint.spans;
    const vc_span *all = first + plan->footprint.span_count;
    for (int64_t y = -grid->reach_rows; y < tile->rows + grid->reach_rows; y++) {
        if (grid->reach_rows > 50 && vc_worker_cancelled(worker)) {
            return;
        }
        while (first < all && y - first->dy >= tile->rows) {
            first++;
        }
        const vc_span *end = first;
        int32_t longest = 1;
        for (; end < all && end->dy <= y; end++) {
            longest = (int32_t)vc_max(longest, end->last + 1 - end->first);
        }
        const bool has_holes = load_row(&w, tile->row + y);
        make_blocks(&w, vc_highest_block(longest) + 1, has_holes);
        for (const vc_span *span = first; span < end; span++) {
            add_run(&w, *span, y - span->dy, plan->areas[tile->row + y - plan->first_listed],
                    has_holes);
        }
        if (y >= grid->reach_rows) {
            finish_row(&w, y - grid->reach_rows);
        }
    }
}
