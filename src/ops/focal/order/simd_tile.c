/* Loads a tile's keys, chooses the method for it, and writes its results. */
#include "base/rows.h"
#include "ops/focal/order/cpu.h"
#include "sums/rounding.h"

VC_INLINE void convert_keys(const char *restrict cells, const vc_source *source, int64_t count,
                            vicinal_type type, uint64_t *restrict keys, uint8_t *restrict valid) {
    const int size = vc_type_size(type);
    const uint64_t mask = source->nodata_mask;
    const uint64_t nodata = source->nodata_bits;
    for (int64_t i = 0; i < count; i++) {
        keys[i] = vc_key_of(vc_read_bits(cells + i * size, size), type);
    }
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = vc_read_bits(cells + i * size, size);
        valid[i] = !vc_bits_are_nan(bits, type) & !vc_bits_are_nodata(bits, size, mask, nodata);
    }
}

void VC_THIS_LEVEL(vc_load_keys)(vc_order_tile *t) {
    const vc_grid *grid = t->grid;
    const vc_source *source = &grid->source;
    const int64_t pitch = t->setup->pitch;
    const int64_t width = t->tile.cols + 2 * grid->reach_cols;
    const int64_t left = t->tile.col - grid->reach_cols;
    for (int64_t i = 0; i < t->cells / pitch; i++) {
        const int64_t y = t->tile.row - grid->reach_rows + i;
        vc_prefetcher ahead = vc_prefetcher_for(source, t->tile.layer, y + 4, left, 1, width);
        vc_prefetch(&ahead, width);
        const vc_row row = vc_source_row(source, t->tile.layer, y, left, width,
                                         t->worker->scratch + t->setup->raw);
        uint64_t *keys = t->keys + i * pitch;
        uint8_t *valid = t->valid + i * pitch;
#define CONVERT(type)                                                                              \
    convert_keys(row.cells, source, row.end - row.begin, type, keys + row.begin, valid + row.begin)
        VC_WITH_TYPE(source->type, CONVERT)
#undef CONVERT
        for (int64_t x = 0; row.mask && x < row.end - row.begin; x++) {
            valid[row.begin + x] &= !row.mask[x];
        }
        for (int64_t x = row.begin ? 0 : row.end; x < pitch;
             x = x + 1 == row.begin ? row.end : x + 1) {
            keys[x] = vc_key_of(0, source->type);
            valid[x] = row.outside_is_zero && x < width;
        }
        t->has_holes |= memchr(valid, 0, (size_t)width) != NULL;
    }
}

/* Applies min_valid, fill and skip to a row of results, which `out` holds. */
static void finish_row(const vc_order_tile *t, int64_t row, char *out) {
    const vc_grid *grid = t->grid;
    const vc_target *target = &grid->targets[0];
    const int size = vc_type_size(target->type);
    const int64_t y = t->tile.row + row;
    const uint8_t *centers =
        t->valid + (row + grid->reach_rows) * t->setup->pitch + grid->reach_cols;
    const vc_focal_spec spec = *t->spec;
    const bool is_inner = !vc_is_skipped(&spec, y, t->tile.col) &&
                          !vc_is_skipped(&spec, y, t->tile.col + t->tile.cols - 1);
    const uint32_t *counts = t->counts;
    uint32_t lacks = !is_inner;
    for (int64_t i = 0, cols = t->tile.cols; i < cols; i++) {
        lacks |= !(centers[i] | spec.fill) | (counts[i] < spec.min_valid);
    }
    for (int64_t i = 0; lacks && i < t->tile.cols; i++) {
        vc_write_bits(out + i * size, size,
                      vc_result_bits(&spec, y, t->tile.col + i, centers[i], counts[i],
                                     vc_read_bits(out + i * size, size)));
    }
    vc_target_commit(target, t->tile.layer, y, t->tile.col, out, t->tile.cols);
}

static char *begin_row(const vc_order_tile *t, int64_t row) {
    return vc_target_row(&t->grid->targets[0], t->tile.layer, t->tile.row + row, t->tile.col,
                         t->terms + t->setup->result_pitch);
}

VC_INLINE void interpolate(const vc_order_tile *t, vicinal_type type, char *restrict out) {
    const double *restrict low = (const double *)t->spare;
    const double *restrict high = low + t->setup->result_pitch;
    const uint32_t *restrict counts = t->counts;
    const vc_quantile quantile = t->spec->quantile;
    const int64_t cols = t->tile.cols;
    for (int64_t i = 0; i < cols; i++) {
        const double value = vc_between(low[i], high[i], vc_position_of(quantile, counts[i]).share);
        if (type == VICINAL_FLOAT32) {
            ((float *)out)[i] = (float)value;
        } else {
            ((double *)out)[i] = value;
        }
    }
}

VC_INLINE void write_picked(const vc_order_tile *t, int size, char *restrict out) {
    const uint64_t *restrict bits = t->spare;
    for (int64_t i = 0, cols = t->tile.cols; i < cols; i++) {
        vc_write_bits(out + i * size, size, bits[i]);
    }
}

static void write_rounded(const vc_order_tile *t, int64_t row, char *out) {
    const vc_focal_spec spec = *t->spec;
    const vc_box tile = t->tile;
    const uint8_t *restrict centers =
        t->valid + (row + t->grid->reach_rows) * t->setup->pitch + t->grid->reach_cols;
    const uint32_t *restrict counts = t->counts;
    double *restrict values = (double *)t->terms;
    interpolate(t, VICINAL_FLOAT64, (char *)values);
    for (int64_t i = 0; i < tile.cols; i++) {
        const bool has_result = (centers[i] | spec.fill) & (counts[i] >= spec.min_valid) &
                                !vc_is_skipped(&spec, tile.row + row, tile.col + i);
        values[i] = has_result ? values[i] : NAN;
    }
    VC_THIS_LEVEL(vc_round_row)
    (&spec, values, VICINAL_FLOAT64, tile.cols, t->grid->targets->type, out);
    vc_target_commit(t->grid->targets, tile.layer, tile.row + row, tile.col, out, tile.cols);
}

void VC_THIS_LEVEL(vc_write_between)(const vc_order_tile *t, int64_t row) {
    char *out = begin_row(t, row);
    if (t->spec->rounds && !t->picks_cells) {
        write_rounded(t, row, out);
        return;
    }
    if (t->picks_cells) {
#define WRITE(type) write_picked(t, vc_type_size(type), out)
        VC_WITH_TYPE(t->grid->targets[0].type, WRITE)
#undef WRITE
    } else if (t->grid->targets[0].type == VICINAL_FLOAT32) {
        interpolate(t, VICINAL_FLOAT32, out);
    } else {
        interpolate(t, VICINAL_FLOAT64, out);
    }
    finish_row(t, row, out);
}

VC_INLINE void write_frequencies(const vc_order_tile *tile, vicinal_type type, char *restrict out) {
    const vc_order_tile t = *tile;
    const int size = vc_type_size(type);
    const vicinal_stat stat = t.spec->stat;
    const int64_t *entropy = t.setup->moves.entropy;
    const uint32_t cells = t.spec->cells;
    const bool is_cell = vicinal_stat_is_cell(stat);
    for (int64_t i = 0; is_cell && i < t.tile.cols; i++) {
        vc_write_bits(out + i * size, size, t.keys[t.low[i]]);
    }
    for (int64_t i = 0; stat == VICINAL_STAT_VARIETY && i < t.tile.cols; i++) {
        vc_write_bits(out + i * size, size,
                      vc_type_is_float(type) ? vc_value_bits(t.low[i], type) : t.low[i]);
    }
    for (int64_t i = 0; vc_type_is_float(type) && stat == VICINAL_STAT_SHANNON && i < t.tile.cols;
         i++) {
        const double index = vc_shannon(entropy[t.counts[i]] - t.terms[i], t.counts[i], cells);
        vc_write_bits(out + i * size, size, vc_value_bits(index, type));
    }
}

void VC_THIS_LEVEL(vc_write_order_row)(const vc_order_tile *t, int64_t row) {
    if (vc_is_quantile(t->spec->stat)) {
        const int64_t cols = t->tile.cols;
        uint64_t *restrict low = t->spare;
        uint64_t *restrict high = low + t->setup->result_pitch;
        for (int64_t i = 0; i < cols; i++) {
            low[i] = t->keys[t->low[i]];
        }
        for (int64_t i = 0; !t->picks_cells && i < cols; i++) {
            high[i] = t->keys[t->high[i]];
        }
        VC_THIS_LEVEL(vc_write_between)(t, row);
        return;
    }
    char *out = begin_row(t, row);
#define WRITE(type) write_frequencies(t, type, out)
    VC_WITH_TYPE(t->grid->targets[0].type, WRITE)
#undef WRITE
    finish_row(t, row, out);
}

/* Whether each quantile of a loaded tile falls on a cell, and is written as that cell is. */
static bool falls_on_cells(const vc_order_tile *t) {
    const vicinal_type target = t->grid->targets->type;
    return vc_is_quantile(t->spec->stat) && !t->has_holes && !t->spec->collides &&
           vc_position_of(t->spec->quantile, t->spec->cells).share == 0 &&
           (vc_type_is_float(target) ||
            (target == t->grid->source.type && vc_type_size(target) < 8));
}

void VC_THIS_LEVEL(vc_order_tile_run)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                      vc_worker *worker) {
    const vc_order_setup *s = setup;
    char *scratch = worker->scratch;
    uint32_t *row = (uint32_t *)(scratch + s->row);
    vc_order_tile t = {.grid = grid,
                       .spec = &((const vc_focal_plan *)grid->plan)->spec,
                       .setup = s,
                       .worker = worker,
                       .tile = *tile,
                       .cells = (tile->rows + 2 * grid->reach_rows) * s->pitch,
                       .keys = (uint64_t *)(scratch + s->keys),
                       .spare = (uint64_t *)(scratch + s->spare),
                       .entries = (uint64_t *)(scratch + s->entries),
                       .valid = (uint8_t *)scratch + s->valid,
                       .ids = (uint32_t *)(scratch + s->ids),
                       .table = (uint32_t *)(scratch + s->table),
                       .results = scratch + s->results,
                       .low = row,
                       .high = row + s->result_pitch,
                       .counts = row + 2 * s->result_pitch,
                       .terms = (int64_t *)(row + 3 * s->result_pitch)};
    VC_THIS_LEVEL(vc_load_keys)(&t);
    t.picks_cells = t.spec->quantile.picks_cell;
    if (s->may_sort && (t.spec->cells <= VC_ALWAYS_SORTED || !VC_THIS_LEVEL(vc_has_few_keys)(&t))) {
        VC_THIS_LEVEL(vc_sort_windows)(&t);
        vc_note_method(s->context, "order_network");
        return;
    }
    vc_order_method *const by_planes = vc_has_wide_tallies(t.spec)
                                           ? VC_THIS_LEVEL(vc_count_wide_planes)
                                           : VC_THIS_LEVEL(vc_count_planes);
    t.picks_cells |= falls_on_cells(&t);
    VC_THIS_LEVEL(vc_rank_keys)(&t);
    if (vc_worker_cancelled(worker)) {
        return;
    }
    if (by_planes(&t)) {
        vc_note_method(s->context, "order_planes");
    } else if (s->has_histograms && t.count <= VC_MOST_BINS) {
        VC_THIS_LEVEL(vc_sum_histograms)(&t);
        vc_note_method(s->context, "order_histograms");
    } else if (s->has_pivots) {
        VC_THIS_LEVEL(vc_follow_pivots)(&t);
        vc_note_method(s->context, "order_pivots");
    } else {
        VC_THIS_LEVEL(vc_slide_window)(&t);
        vc_note_method(s->context, "order_ranks");
    }
}
