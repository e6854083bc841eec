/* The extremes of a tile, by the steps of cover.h, in lanes of the cell's own width. The table
 * grows in place as one long row: what crosses the end of a row is never read by a tap. */
#include "ops/focal/extremes/cpu.h"
#include "sums/cpu/lanes.h"
#include "sums/cpu/result_rows.h"

/* The width of a ribbon, in vectors of results that are in registers at once. The table under one
 * such ribbon stays in the L1 cache. */
#define RIBBON 8
#define GROWN_ROWS 2
#define TAPS_BETWEEN_POLLS 1024
#define TAPS_FOR_A_LINE 16 /* one cache line is prefetched for this many taps */

/* Rows of results. */
typedef struct extremes_batch {
    int64_t first, rows; /* within the tile */
    char *keys;
    int64_t keys_pitch, row_bytes, table_pitch; /* in bytes */
    vc_prefetcher *ahead; /* the results, and then the input of the tile to the right */
    bool *has_holes;
} extremes_batch;

/* Grows the table's runs by `shift`, and in the same pass by `second` unless that is 0. */
VC_INLINE void grow_table(char *table, int64_t bytes, int64_t shift, int64_t second, int lane) {
#pragma GCC unroll 4
    for (char *at = table; at < table + bytes - shift - second; at += VC_VECTOR) {
        vc_vector best = vc_larger_keys(vc_load(at), vc_load(at + shift), lane);
        if (second) {
            best = vc_larger_keys(best, vc_load(at + second), lane);
            best = vc_larger_keys(best, vc_load(at + second + shift), lane);
        }
        vc_store(at, best);
    }
}

VC_INLINE void read_ribbon(extremes_batch b, const char *table, const int64_t *taps,
                           const int64_t *end, int64_t at, int vectors, int lane) {
    for (int64_t y = 0; y < b.rows; y++) {
        char *keys = b.keys + y * b.keys_pitch + at;
        const char *origin = table + y * b.table_pitch + at;
        vc_prefetch(b.ahead + (b.ahead->rows == 0),
                    vc_min((end - taps) * vectors / TAPS_FOR_A_LINE, 2 * (int64_t)RIBBON));
        vc_vector best[RIBBON];
        for (int64_t v = 0; v < vectors; v++) {
            best[v] = vc_load(keys + v * VC_VECTOR);
        }
        const int64_t *tap = taps;
#pragma GCC unroll 1
        do {
            const char *words = origin + *tap * lane;
            __asm__("" : "+r"(words)); /* keeps the address plain, so that loads fuse */
            for (int64_t v = 0; v < vectors; v++) {
                best[v] = vc_larger_keys(best[v], vc_load(words + v * VC_VECTOR), lane);
                VC_HOLD_IN_ORDER(best[v]);
            }
        } while (++tap < end);
        for (int64_t v = 0; v < vectors; v++) {
            vc_store(keys + v * VC_VECTOR, best[v]);
        }
    }
}

VC_INLINE void read_taps(extremes_batch b, const char *table, const int64_t *taps,
                         const int64_t *end, int lane) {
    int64_t at = 0;
    for (; at + (int64_t)RIBBON * VC_VECTOR <= b.row_bytes; at += (int64_t)RIBBON * VC_VECTOR) {
        read_ribbon(b, table, taps, end, at, RIBBON, lane);
    }
    for (; at < b.row_bytes; at += VC_VECTOR) {
        read_ribbon(b, table, taps, end, at, 1, lane);
    }
}

VC_INLINE bool run_steps(vc_tile_work *work, extremes_batch b, vc_cover_strip strip, int lane) {
    const vc_window_cover *cover = &((const vc_extremes_setup *)work->state)->cover;
    for (int64_t s = strip.first_step; s < strip.end_step; s++) {
        const vc_cover_step step = cover->steps[s];
        for (int64_t tap = step.first_tap; tap < step.end_tap; tap += TAPS_BETWEEN_POLLS) {
            read_taps(b, work->table, cover->taps + tap,
                      cover->taps + vc_min(tap + TAPS_BETWEEN_POLLS, step.end_tap), lane);
            if (vc_worker_cancelled(work->worker)) {
                return false;
            }
        }
        if (step.shift) {
            const vc_cover_step next = cover->steps[s + 1];
            const int64_t second = next.first_tap == next.end_tap ? next.shift : 0;
            grow_table(work->table, (b.rows + strip.rows - 1) * b.table_pitch, step.shift * lane,
                       second * lane, lane);
            s += second != 0;
        }
    }
    return true;
}

/* Takes the first steps that only grow runs along the rows, on some rows of the table. Gives the
 * next step. */
VC_INLINE int64_t grow_rows(const vc_extremes_setup *setup, int64_t s, char *rows, int64_t count,
                            int lane) {
    const vc_cover_step *steps = setup->cover.steps;
#define ONLY_GROWS(step)                                                                           \
    ((step).first_tap == (step).end_tap && (step).shift && (step).shift < setup->pitch)
    for (int64_t second = 0; ONLY_GROWS(steps[s]); s += 1 + (second != 0)) {
        second = ONLY_GROWS(steps[s + 1]) ? steps[s + 1].shift : 0;
        grow_table(rows, count * setup->pitch * lane, steps[s].shift * lane, second * lane, lane);
    }
    return s;
}

/* Rows grow a few at a time as they are loaded, while they are in the L1 cache. */
VC_INLINE bool run_strip_as(vc_tile_work *work, extremes_batch b, vc_cover_strip strip, bool flips,
                            int lane) {
    const int64_t reach = work->footprint->reach_cols;
    const int64_t top = work->tile.row + b.first + strip.top;
    const int64_t left = work->tile.col - reach;
    const int64_t count = work->tile.cols + 2 * reach;
    const int64_t height = b.rows + strip.rows - 1;
    int64_t next_step = strip.first_step;
    for (int64_t r = 0; r < height; r++) {
        vc_prefetcher ahead =
            vc_prefetcher_for(work->source, work->tile.layer, top + r + 3, left, 1, count);
        vc_prefetch(&ahead, count);
        *b.has_holes |= VC_THIS_LEVEL(vc_load_key_row)(work, top + r, left, count, flips,
                                                       work->table + r * b.table_pitch);
        if (r % GROWN_ROWS == GROWN_ROWS - 1 || r == height - 1) {
            next_step = grow_rows(work->state, strip.first_step,
                                  work->table + (r - r % GROWN_ROWS) * b.table_pitch,
                                  r % GROWN_ROWS + 1, lane);
        }
    }
    strip.first_step = next_step;
    return run_steps(work, b, strip, lane);
}

static bool run_strip(vc_tile_work *work, extremes_batch b, vc_cover_strip strip, bool flips) {
    const int lane = vc_type_size(work->source->type);
    return lane == 1   ? run_strip_as(work, b, strip, flips, 1)
           : lane == 2 ? run_strip_as(work, b, strip, flips, 2)
           : lane == 4 ? run_strip_as(work, b, strip, flips, 4)
                       : run_strip_as(work, b, strip, flips, 8);
}

/* Leaves the highest key of each window in a plane. False when the call was cancelled. */
static bool find_highest(vc_tile_work *work, bool flips, char *plane, bool *has_holes) {
    const vc_extremes_setup *setup = work->state;
    const int lane = vc_type_size(work->source->type);
    if (VC_THIS_LEVEL(vc_mask_extremes)(work, flips, plane, has_holes)) {
        vc_note_method(work->context, "mask_extremes");
        return true;
    }
    extremes_batch b = {.keys_pitch = work->layout->sums_pitch * lane,
                        .row_bytes = vc_round_up(work->tile.cols * lane, VC_VECTOR),
                        .table_pitch = setup->pitch * lane};
    const vc_box *tile = &work->tile;
    const bool streams = vc_streams_results(work->target, tile);
    vc_prefetcher ahead[] = {streams ? (vc_prefetcher){0}
                                     : vc_result_prefetcher(work->target, tile),
                             vc_prefetcher_for(work->source, tile->layer, work->top,
                                               work->left + work->width, work->height, tile->cols)};
    b.ahead = ahead;
    b.has_holes = has_holes;
    memset(plane, 0, (size_t)(work->tile.rows * b.keys_pitch));
    for (; b.first < work->tile.rows; b.first += b.rows) {
        b.rows = vc_min(setup->batch_rows, work->tile.rows - b.first);
        b.keys = plane + b.first * b.keys_pitch;
        for (int64_t i = 0; i < setup->cover.strip_count; i++) {
            if (!run_strip(work, b, setup->cover.strips[i], flips)) {
                return false;
            }
        }
    }
    return true;
}

VC_INLINE void restore_cells(const char *keys, int64_t count, bool flips, vicinal_type type,
                             char *cells) {
    const vc_vector flip = vc_in_all_lanes(-(uint64_t)flips, 8);
    for (int64_t at = 0; at < count * vc_type_size(type); at += VC_VECTOR) {
        vc_store(cells + at, vc_keys_bits(vc_load(keys + at) ^ flip, type));
    }
}

VC_INLINE double value_at(const char *cells, int64_t i, vicinal_type type) {
    return vc_bits_value(vc_read_bits(cells + i * vc_type_size(type), vc_type_size(type)), type);
}

VC_INLINE void subtract_cells(const char *restrict cells, const char *restrict less, int64_t count,
                              vicinal_type type, bool is_range, vicinal_type target,
                              char *restrict out) {
    const int size = vc_type_size(target);
    const bool is_long = is_range && (type == VICINAL_INT64 || type == VICINAL_UINT64);
    for (int64_t i = 0; i < count; i++) {
        const double value =
            is_long ? (double)(vc_read_bits(cells + 8 * i, 8) - vc_read_bits(less + 8 * i, 8))
                    : value_at(cells, i, type) - value_at(less, i, type);
        vc_write_bits(out + i * size, size, vc_value_bits(value, target));
    }
}

/* Gives the row's results, which may lie where its keys did. */
VC_INLINE char *make_results(const vc_tile_work *work, int64_t i, vicinal_type type) {
    const vc_box *tile = &work->tile;
    const vicinal_stat stat = work->spec->stat;
    const int64_t start = i * work->layout->sums_pitch * vc_type_size(type);
    char *cells = work->sums[0] + start;
    char *lowest = work->sums[1] + start;
    if (stat != VICINAL_STAT_RANGE && work->target->type == type) {
        char *out = tile->cols * vc_type_size(type) % VC_VECTOR
                        ? cells
                        : vc_result_row(work->target, tile, i, cells);
        restore_cells(cells, tile->cols, stat == VICINAL_STAT_MIN, type, out);
        return out;
    }
    restore_cells(cells, tile->cols, stat == VICINAL_STAT_MIN, type, cells);
    char *out = vc_result_row(work->target, tile, i, work->lines);
    if (stat == VICINAL_STAT_RANGE) {
        restore_cells(lowest, tile->cols, true, type, lowest);
    } else {
        memset(lowest, 0, (size_t)(tile->cols * vc_type_size(type)));
    }
    if (work->target->type == VICINAL_FLOAT32) {
        subtract_cells(cells, lowest, tile->cols, type, stat == VICINAL_STAT_RANGE, VICINAL_FLOAT32,
                       out);
    } else {
        subtract_cells(cells, lowest, tile->cols, type, stat == VICINAL_STAT_RANGE, VICINAL_FLOAT64,
                       out);
    }
    return out;
}

bool VC_THIS_LEVEL(vc_extremes_tile)(vc_tile_work *work) {
    const vicinal_stat stat = work->spec->stat;
    bool has_holes = work->spec->needs_count;
    if (!find_highest(work, stat == VICINAL_STAT_MIN, work->sums[0], &has_holes) ||
        (stat == VICINAL_STAT_RANGE && !find_highest(work, true, work->sums[1], &has_holes))) {
        return true;
    }
    /* Without holes every cell has a result, so the centers need not be read again. */
    if (has_holes && !VC_THIS_LEVEL(vc_count_valid)(work)) {
        return true;
    }
    for (int64_t i = 0; i < work->tile.rows; i++) {
        char *results = NULL;
#define MAKE(type) results = make_results(work, i, type)
        VC_WITH_TYPE(work->source->type, MAKE)
#undef MAKE
        if (has_holes) {
            VC_THIS_LEVEL(vc_finish_row)(work, i, results);
        } else {
            vc_mark_skipped(work, work->tile.row + i, results);
            vc_commit_results(work->target, &work->tile, i, results);
        }
    }
    return true;
}
