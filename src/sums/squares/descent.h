/* Runs a statistic of small squares down a tile. The including file defines IS_MEAN and CONVERTS
 * (whether the results may have another type), and then the functions declared here. */
#ifndef VC_SUMS_SQUARES_DESCENT_H
#define VC_SUMS_SQUARES_DESCENT_H
#include "base/rows.h"
#include "base/simd_lanes.h"
#include "sums/key.h"
#include "sums/rounding.h"
#include "sums/squares/squares.h"

#define ROWS_AHEAD 2

typedef struct squares {
    const vc_grid *grid;
    vc_focal_spec spec;
    vc_square_rows *rows;
    vc_box tile;
    bool keeps_type;
    uint64_t flip; /* turns a cell into its key */
} squares;

/* The constants of one variant of the loops. */
typedef struct form {
    int side, lane;
    bool is_float, is_holed;
} form;

/* Combines the columns of the keys, for the results from byte `first` to `end`. */
VC_INLINE void combine_columns(vc_square_rows *rows, int64_t first, int64_t end, form f);

/* Gives a vector of results as keys. If the type is not kept, it stores them for convert_row. */
VC_INLINE vc_vector combine_window(const squares *s, int64_t at, vc_vector count, form f);
#if CONVERTS
static void convert_row(const squares *s, int64_t first, int64_t end, char *out);
#endif

/* What a row of input holds. The magnitudes are the bits of valid floats, and `least` is less 1. */
typedef struct row_survey {
    vc_vector holes, largest, least;
} row_survey;

VC_INLINE void make_keys(const squares *s, const vc_source *source, vc_vector bits,
                         vc_vector invalid, int64_t slot, int64_t at, form f, row_survey *found) {
    if (source->nodata_mask) {
        invalid |= vc_equals(bits & vc_in_all_lanes(source->nodata_mask, f.lane),
                             vc_in_all_lanes(source->nodata_bits, f.lane), f.lane);
    }
    invalid |=
        f.is_float
            ? (vc_vector)((vc_i32s)((vc_u32s)bits & INT32_MAX) > (int32_t)vc_float_bits(INFINITY))
            : invalid;
    const uint64_t filler = IS_MEAN ? 0 : f.is_float ? vc_float_bits(INFINITY) : UINT64_MAX;
    const vc_vector keys =
        vc_select(invalid, vc_in_all_lanes(filler, f.lane),
                  f.is_float ? (vc_vector)((vc_f32s)(bits ^ vc_in_all_lanes(s->flip, 4)) + 0.0F)
                             : bits ^ vc_in_all_lanes(s->flip, f.lane));
    vc_store(s->rows->keys[slot] + at, keys);
    vc_store(s->rows->valid[slot] + at, ~invalid);
    found->holes |= invalid;
    if (IS_MEAN && f.is_float) {
        const vc_u32s sizes = (vc_u32s)keys & INT32_MAX;
        found->largest = vc_greatest(found->largest, (vc_vector)sizes, 4);
        found->least = vc_least(found->least, (vc_vector)(sizes - 1), 4);
    }
}

/* Loads a cell at a time, with the border and the mask. Cells beyond a side are no holes. */
VC_INLINE void load_cells(const squares *s, int64_t y, int64_t first, int64_t end, int64_t slot,
                          form f, row_survey *found) {
    const vc_source *source = &s->grid->source;
    const int64_t row = vc_locate(&source->y, y);
    for (int64_t i = first; i < end; i++) {
        const int64_t col = vc_locate(&source->x, s->tile.col - f.side / 2 + i);
        const bool is_outside = row == VC_OUTSIDE || col == VC_OUTSIDE;
        const vc_vector holes = found->holes;
        const uint64_t bits =
            is_outside ? 0
                       : vc_read_bits(vc_cell_at(&source->cells, s->tile.layer, row, col), f.lane);
        const bool is_invalid =
            is_outside ? !vc_outside_is_zero(source, row, col)
                       : source->mask.data && *vc_cell_at(&source->mask, s->tile.layer, row, col);
        make_keys(s,
                  &(vc_source){.nodata_mask = is_outside ? 0 : source->nodata_mask,
                               .nodata_bits = source->nodata_bits},
                  vc_in_all_lanes(source->swapped ? vc_swap_bytes(bits, f.lane) : bits, f.lane),
                  vc_in_all_lanes(-(uint64_t)is_invalid, f.lane), slot, i * f.lane, f, found);
        found->holes = row != VC_OUTSIDE && col == VC_OUTSIDE ? holes : found->holes;
    }
}

VC_INLINE vc_vector masked_lanes(const uint8_t *mask, int lane) {
    char lanes[VC_VECTOR];
    for (int64_t i = 0; i < VC_VECTOR / lane; i++) {
        vc_write_bits(lanes + i * lane, lane, -(uint64_t)(mask[i] != 0));
    }
    return vc_load(lanes);
}

VC_INLINE row_survey load_row(const squares *shared, int64_t y, int64_t slot, form f) {
    const squares s = *shared;
    const vc_source source = s.grid->source;
    const int64_t left = s.tile.col - f.side / 2;
    const int64_t width = s.tile.cols + f.side - 1;
    const int64_t begin = vc_clamp(source.x.first - left, 0, width);
    const int64_t inside = vc_clamp(source.x.first + source.x.length - left, begin, width) - begin;
    const int64_t last = inside * f.lane - VC_VECTOR;
    row_survey found = {{0}, {0}, ~(vc_vector){0}};
    const bool is_plain = last >= 0 && vc_locate(&source.y, y) != VC_OUTSIDE;
    load_cells(shared, y, 0, is_plain ? begin : width, slot, f, &found);
    if (!is_plain) {
        return found;
    }
    const vc_row row =
        vc_source_row(&s.grid->source, s.tile.layer, y, left + begin, inside, s.rows->raw);
    for (int64_t next = 0; row.mask && next < last + VC_VECTOR; next += VC_VECTOR) {
        const int64_t at = vc_min(next, last);
        make_keys(&s, &source, vc_load(row.cells + at),
                  masked_lanes(row.mask + at / f.lane, f.lane), slot, begin * f.lane + at, f,
                  &found);
    }
    const char *ahead = vc_prefetcher_for(&source, s.tile.layer, y + ROWS_AHEAD, left, 1, 1).row;
    for (int64_t next = 0; !row.mask && next < last + VC_VECTOR; next += VC_VECTOR) {
        const int64_t at = vc_min(next, last);
        __builtin_prefetch(ahead + at, 0, 2);
        make_keys(&s, &source, vc_load(row.cells + at), (vc_vector){0}, slot, begin * f.lane + at,
                  f, &found);
    }
    load_cells(shared, y, begin + inside, width, slot, f, &found);
    return found;
}

VC_INLINE void count_columns(vc_square_rows *rows, int64_t first, int64_t end, form f) {
    for (int64_t at = first; at < end + (f.side - 1) * f.lane; at += VC_VECTOR) {
        vc_vector count = {0};
        VC_UNROLL for (int r = 0; r < f.side; r++) {
            count = vc_subtract(count, vc_load(rows->valid[r] + at), f.lane);
        }
        vc_store(rows->counts + at, count);
    }
}

/* Writes the bytes from `first` to `end` of a row, and prefetches those of the row `ahead`. */
VC_INLINE void write_stretch(const squares *shared, const char *ahead, const char *centers,
                             int64_t first, int64_t end, form f, char *out) {
    const squares s = *shared;
    const vc_vector missing = vc_in_all_lanes(s.spec.missing_bits, f.lane);
    const vc_vector least = vc_in_all_lanes((uint64_t)vc_min(s.spec.min_valid, INT8_MAX), f.lane);
    const vc_vector fills = vc_in_all_lanes(-(uint64_t)s.spec.fill, f.lane);
    vc_vector lacks = {0};
    vc_vector collides = {0};
    combine_columns(s.rows, first, end, f);
    if (f.is_holed) {
        count_columns(s.rows, first, end, f);
    }
    for (int64_t at = first; at < end; at += VC_VECTOR) {
        __builtin_prefetch(ahead + at, 0, 2);
        vc_vector count = {0};
        VC_UNROLL for (int64_t c = 0; c < f.side * f.is_holed; c++) {
            count = vc_add(count, vc_load(s.rows->counts + at + c * f.lane), f.lane);
        }
        const vc_vector has_result =
            f.is_holed ? (vc_load(centers + at) | fills) & ~vc_exceeds(least, count, f.lane)
                       : ~(vc_vector){0};
        const vc_vector bits =
            combine_window(&s, at, count, f) ^ vc_in_all_lanes(f.is_float ? 0 : s.flip, f.lane);
        const vc_vector results = vc_select(has_result, bits, missing);
        vc_vector wanted = ~(vc_vector){0};
        if (CONVERTS && !s.keeps_type) {
            vc_store(s.rows->has_result + at, has_result);
            continue;
        }
        if (at + VC_VECTOR <= end) {
            vc_store(out + at, results);
        } else {
            wanted = vc_store_part(out + at, results, end - at);
        }
        lacks |= wanted & ~has_result;
        if (!f.is_float && s.spec.collides) {
            collides |= wanted & has_result & vc_equals(bits, missing, f.lane);
        }
    }
    vc_raise(s.spec.lacks_value, vc_has_bits(lacks));
    vc_raise(s.spec.collides, vc_has_bits(collides));
}

/* The columns between the cuts have windows that pass a side, are whole, and pass the other. */
VC_INLINE void write_row(const squares *s, int64_t y, bool is_holed, form f) {
    const vc_source *source = &s->grid->source;
    const vc_target *target = s->grid->targets;
    const vc_box *tile = &s->tile;
    const int size = vc_type_size(target->type);
    const int64_t reach = source->x.border == VICINAL_BORDER_SHRINK ? f.side / 2 : 0;
    const char *centers =
        s->rows->valid[(y - tile->row + f.side / 2) % f.side] + (int64_t)f.side / 2 * f.lane;
    char *out = vc_target_row(target, tile->layer, y, tile->col, s->rows->results);
    const char *ahead = vc_target_at(target, tile->layer,
                                     vc_min(y + ROWS_AHEAD, tile->row + tile->rows - 1), tile->col);
    int64_t cuts[4] = {y < s->spec.top || y >= s->spec.bottom
                           ? tile->cols
                           : vc_clamp(s->spec.left - tile->col, 0, tile->cols)};
    cuts[3] = vc_clamp(s->spec.right - tile->col, cuts[0], tile->cols);
    cuts[1] =
        is_holed ? cuts[3] : vc_clamp(tile->col < reach ? VC_VECTOR / f.lane : 0, cuts[0], cuts[3]);
    cuts[2] = vc_clamp(source->x.whole - reach - tile->col, cuts[1], cuts[3]);
    cuts[2] -= cuts[2] < cuts[3] ? (cuts[2] - cuts[1]) % (VC_VECTOR / f.lane) : 0;
    if (cuts[1] < cuts[2]) {
        write_stretch(s, ahead, centers, cuts[1] * f.lane, cuts[2] * f.lane, f, out);
    }
    for (int part = 0; part < 3; part += 2) {
        if (cuts[part] < cuts[part + 1]) {
            write_stretch(s, ahead, centers, cuts[part] * f.lane, cuts[part + 1] * f.lane,
                          (form){f.side, f.lane, f.is_float, true}, out);
        }
    }
#if CONVERTS
    if (!s->keeps_type) {
        convert_row(s, cuts[0], cuts[3], out);
    }
#endif
    for (int64_t x = cuts[0] ? 0 : cuts[3]; x < tile->cols;
         x = x + 1 == cuts[0] ? cuts[3] : x + 1) {
        vc_write_bits(out + x * size, size, s->spec.missing_bits);
    }
    vc_target_commit(target, tile->layer, y, tile->col, out, tile->cols);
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
        found[i % f.side] = load_row(s, s->tile.row - f.side / 2 + i, i % f.side, f);
        last_holed = vc_has_bits(found[i % f.side].holes) ? i : last_holed;
        if (done >= 0 && IS_MEAN && f.is_float && !sums_are_exact(found, f.side)) {
            return done;
        }
        if (done >= 0) {
            write_row(s, s->tile.row + done,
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
    const squares s = {
        grid, ((const vc_focal_plan *)grid->plan)->spec, rows, *tile, type == grid->targets->type,
        flip};
#define DESCEND(lane, is_float)                                                                    \
    (grid->reach_rows == 1 ? descend(&s, (form){3, lane, is_float, false})                         \
                           : descend(&s, (form){5, lane, is_float, false}))
    return lane == 1                            ? DESCEND(1, false)
           : lane == 2                          ? DESCEND(2, false)
           : IS_MEAN || type == VICINAL_FLOAT32 ? DESCEND(4, true)
                                                : DESCEND(4, false);
}

#endif
