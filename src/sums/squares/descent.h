/* Runs a statistic of small squares down a tile. The including file defines IS_MEAN and CONVERTS
 * (whether the results may have another type), and then the functions declared here. */
#ifndef VC_SUMS_SQUARES_DESCENT_H
#define VC_SUMS_SQUARES_DESCENT_H
#include "engine/channels.h"
#include "sums/key.h"
#include "sums/rounding.h"
#include "sums/squares/keys.h"

#define ROWS_AHEAD 3

/* Combines a vector of columns of the keys. */
VC_INLINE void combine_columns(vc_square_rows *rows, int64_t at, form f);

/* Gives a vector of results as keys. If the type is not kept, it stores them for convert_row. */
VC_INLINE vc_vector combine_window(const squares *s, int64_t at, vc_vector count, form f);
#if CONVERTS
static void convert_row(const squares *s, int64_t first, int64_t end, char *out);
#endif

VC_INLINE void count_columns(vc_square_rows *rows, int64_t first, int64_t end, form f) {
    for (int64_t at = first; at < end; at += VC_VECTOR) {
        vc_vector count = {0};
        VC_UNROLL for (int r = 0; r < f.side; r++) {
            count = vc_subtract(count, vc_load(rows->valid[r] + at), f.lane);
        }
        vc_store(rows->counts + at, count);
    }
}

/* Where a row of results goes, and the rows to prefetch meanwhile. */
typedef struct row_places {
    char *out;
    const char *centers, *next_input, *later_input, *later_results;
} row_places;

typedef struct row_faults {
    vc_vector lacks, collides;
} row_faults;

/* Writes a vector of results, or its first `bytes`. */
VC_INLINE void write_vector(const squares *s, row_places row, int64_t at, int64_t bytes,
                            bool streams, form f, row_faults *faults) {
    const vc_vector missing = vc_in_all_lanes(s->spec.missing_bits, f.lane);
    const vc_vector least = vc_in_all_lanes((uint64_t)vc_min(s->spec.min_valid, INT8_MAX), f.lane);
    const vc_vector fills = vc_in_all_lanes(-(uint64_t)s->spec.fill, f.lane);
    vc_vector count = {0};
    __builtin_prefetch(row.next_input + at, 0, 3);
    VC_UNROLL for (int64_t c = 0; c < f.side * f.is_holed; c++) {
        count = vc_add(count, vc_load(s->rows->counts + at + c * s->step), f.lane);
    }
    const vc_vector has_result =
        f.is_holed ? (vc_load(row.centers + at) | fills) & ~vc_exceeds(least, count, f.lane)
                   : ~(vc_vector){0};
    const vc_vector bits =
        combine_window(s, at, count, f) ^ vc_in_all_lanes(f.is_float ? 0 : s->flip, f.lane);
    const vc_vector results = vc_select(has_result, bits, missing);
    vc_vector wanted = ~(vc_vector){0};
    if (CONVERTS && !s->keeps_type) {
        vc_store(s->rows->has_result + at, has_result);
        return;
    }
    if (bytes < VC_VECTOR) {
        wanted = vc_store_part(row.out + at, results, bytes);
    } else if (streams) {
        vc_stream(row.out + at, results);
    } else {
        __builtin_prefetch(row.later_results + at, 0, 2);
        vc_store(row.out + at, results);
    }
    faults->lacks |= wanted & ~has_result;
    if (!f.is_float && s->spec.collides) {
        faults->collides |= wanted & has_result & vc_equals(bits, missing, f.lane);
    }
}

/* Writes the bytes from `first` to `end` of a row. The stores are aligned if the distance to the
 * next line is a number of whole pairs of cells. */
VC_INLINE void write_stretch(const squares *shared, row_places row, int64_t first, int64_t end,
                             form f) {
    const squares s = *shared;
    const int64_t gap = (int64_t)(-(uintptr_t)(row.out + first) % VC_VECTOR);
    const bool aligns = gap % (2 * f.lane) == 0 && end - first >= 4 * VC_VECTOR;
    const bool streams = s.streams && aligns;
    /* Whole vectors get a loop without tests, unless the statistic's own work dwarfs those. */
    const bool has_quick_loop = !CONVERTS || (f.side == 3 && s.keeps_type);
    row_faults faults = {{0}, {0}};
#pragma GCC unroll 2
    for (int64_t at = first; at < end + (f.side - 1) * s.step; at += VC_VECTOR) {
        __builtin_prefetch(row.later_input + at, 0, 2);
        combine_columns(s.rows, at, f);
    }
    if (f.is_holed) {
        count_columns(s.rows, first, end + (f.side - 1) * s.step, f);
    }
    for (int64_t at = first, bytes = aligns && gap ? gap : VC_VECTOR; at < end;) {
        for (; has_quick_loop && bytes == VC_VECTOR && at <= end - VC_VECTOR; at += VC_VECTOR) {
            write_vector(&s, row, at, VC_VECTOR, streams, f, &faults);
        }
        if (at < end) {
            write_vector(&s, row, at, vc_min(bytes, end - at), streams, f, &faults);
        }
        at += bytes;
        bytes = VC_VECTOR;
    }
    if (streams) {
        __builtin_prefetch(row.later_results + first, 0, 2);
        __builtin_prefetch(row.later_results + end - 1, 0, 2);
    }
    __builtin_prefetch(row.later_input + end + (f.side - 1) * s.step, 0, 2);
    vc_raise(s.spec.lacks_value, vc_has_bits(faults.lacks));
    vc_raise(s.spec.collides, vc_has_bits(faults.collides));
}

/* The cells between the cuts have windows that pass a side, are whole, and pass the other. */
VC_INLINE void write_row(const squares *s, int64_t y, const char *valid, bool is_holed, form f) {
    const vc_source *source = &s->grid->source;
    const vc_target *target = s->grid->targets;
    const vc_box *tile = &s->tile;
    const int size = vc_type_size(target->type);
    const int64_t channels = tile->layers;
    const int64_t reach = source->x.border == VICINAL_BORDER_SHRINK ? f.side / 2 : 0;
    const int64_t below = y + f.side / 2;
    const row_places row = {
        channels > 1 ? vc_target_at(target, tile->layer, y, tile->col)
                     : vc_target_row(target, tile->layer, y, tile->col, s->rows->results),
        valid + f.side / 2 * s->step,
        vc_prefetcher_for(source, tile->layer, below + 1, tile->col - f.side / 2, 1, 1).row,
        vc_prefetcher_for(source, tile->layer, below + ROWS_AHEAD, tile->col - f.side / 2, 1, 1)
            .row,
        vc_target_at(target, tile->layer, vc_min(y + ROWS_AHEAD, tile->row + tile->rows - 1),
                     tile->col)};
    const int64_t length = channels * tile->cols;
    int64_t cuts[4] = {y < s->spec.top || y >= s->spec.bottom
                           ? length
                           : channels * vc_clamp(s->spec.left - tile->col, 0, tile->cols)};
    cuts[3] = vc_clamp(channels * (s->spec.right - tile->col), cuts[0], length);
    cuts[1] = is_holed ? cuts[3]
                       : vc_clamp(tile->col < reach ? vc_max(VC_VECTOR / f.lane, 2 * channels) : 0,
                                  cuts[0], cuts[3]);
    cuts[2] = vc_clamp(channels * (source->x.whole - reach - tile->col), cuts[1], cuts[3]);
    if (cuts[1] < cuts[2]) {
        write_stretch(s, row, cuts[1] * f.lane, cuts[2] * f.lane, f);
    }
    for (int part = 0; part < 3; part += 2) {
        if (cuts[part] < cuts[part + 1]) {
            write_stretch(s, row, cuts[part] * f.lane, cuts[part + 1] * f.lane,
                          (form){f.side, f.lane, f.is_float, true});
        }
    }
#if CONVERTS
    if (!s->keeps_type) {
        convert_row(s, cuts[0], cuts[3], row.out);
    }
#endif
    for (int64_t x = cuts[0] ? 0 : cuts[3]; x < length; x = x + 1 == cuts[0] ? cuts[3] : x + 1) {
        vc_write_bits(row.out + x * size, size, s->spec.missing_bits);
    }
    vc_target_commit(target, tile->layer, y, tile->col, row.out, tile->cols);
}

/* Whether the floats of these rows are finite, and have exact sums in doubles. */
VC_INLINE bool sums_are_exact(const row_survey *rows, int side) {
    row_survey all = rows[0];
    uint32_t largest = 0;
    VC_UNROLL for (int r = 1; r < side; r++) {
        all.largest = vc_greatest(all.largest, rows[r].largest, 4);
        all.least = vc_least(all.least, rows[r].least, 4);
    }
    for (int i = 0; i < VC_VECTOR / 4; i++) {
        largest = ((vc_u32s)all.largest)[i] > largest ? ((vc_u32s)all.largest)[i] : largest;
    }
    return largest < vc_float_bits(INFINITY) &&
           !vc_has_bits(
               vc_exceeds(vc_in_all_lanes(vc_least_exact_float(largest), 4), all.least, 4));
}

/* Gives the number of rows that it wrote. A mean stops at a row whose sums would be rounded. */
VC_INLINE int64_t descend(const squares *s, form f) {
    row_survey found[5];
    int64_t last_holed = -f.side;
    for (int64_t i = 0; i < s->tile.rows + f.side - 1; i++) {
        const int64_t done = i - (f.side - 1);
        found[i % f.side] = load_row(s, s->tile.row - f.side / 2 + i, i % f.side,
                                     i >= f.side && last_holed < i - f.side, f);
        last_holed = vc_has_bits(found[i % f.side].holes) ? i : last_holed;
        if (done >= 0 && IS_MEAN && f.is_float && !sums_are_exact(found, f.side)) {
            return done;
        }
        if (done >= 0) {
            write_row(s, s->tile.row + done, s->rows->valid[(done + f.side / 2) % f.side],
                      last_holed >= done || s->spec.min_valid > s->spec.cells, f);
        }
    }
    return s->tile.rows;
}

static int64_t run_squares(const vc_grid *grid, const vc_box *tile, void *rows) {
    const vicinal_type type = grid->source.type;
    const int lane = vc_type_size(type);
    const bool reverses = ((const vc_focal_plan *)grid->plan)->spec.stat == VICINAL_STAT_MAX;
    const uint64_t zero = vc_key_of(0, type);
    const uint64_t flip = type == VICINAL_FLOAT32 ? zero * reverses : reverses ? ~zero : zero;
    const squares s = {grid,
                       ((const vc_focal_plan *)grid->plan)->spec,
                       rows,
                       *tile,
                       tile->layers * lane,
                       type == grid->targets->type,
                       vc_is_worth_streaming(grid->targets) && type == grid->targets->type &&
                           grid->targets->cells.col_stride == tile->layers * lane,
                       flip};
#define DESCEND(lane, is_float)                                                                    \
    (grid->reach_rows == 1 ? descend(&s, (form){3, lane, is_float, false})                         \
                           : descend(&s, (form){5, lane, is_float, false}))
    const int64_t done = lane == 1                            ? DESCEND(1, false)
                         : lane == 2                          ? DESCEND(2, false)
                         : IS_MEAN || type == VICINAL_FLOAT32 ? DESCEND(4, true)
                                                              : DESCEND(4, false);
    vc_end_streaming();
    return done;
}

#endif
