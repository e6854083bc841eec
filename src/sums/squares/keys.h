/* Loads the rows of a tile of small squares into the ring of keys. The including file defines
 * IS_MEAN. */
#ifndef VC_SUMS_SQUARES_KEYS_H
#define VC_SUMS_SQUARES_KEYS_H
#include "base/rows.h"
#include "base/simd_lanes.h"
#include "sums/squares/tiles.h"

typedef struct squares {
    const vc_grid *grid;
    vc_focal_spec spec;
    vc_square_rows *rows;
    vc_box tile;  /* its layers are interleaved channels */
    int64_t step; /* the bytes of a pixel */
    bool keeps_type, streams;
    uint64_t flip; /* turns a cell into its key */
} squares;

/* The constants of one variant of the loops. */
typedef struct form {
    int side, lane;
    bool is_float, is_holed;
} form;

/* What a row of input holds. The magnitudes are the bits of valid floats, and `least` is less 1. */
typedef struct row_survey {
    vc_vector holes, largest, least;
} row_survey;

/* What turns the cells of a row into keys, and where those go. */
typedef struct key_maker {
    uint64_t nodata_mask, nodata_bits, flip;
    char *keys, *valid;
} key_maker;

VC_INLINE key_maker maker_for(const squares *s, int64_t slot, bool seeks_nodata, form f) {
    return (key_maker){seeks_nodata ? s->grid->source.nodata_mask : 0, s->grid->source.nodata_bits,
                       s->flip,
                       IS_MEAN && f.is_float ? s->rows->wide_keys[slot] : s->rows->keys[slot],
                       s->rows->valid[slot]};
}

VC_INLINE vc_vector are_nan(vc_vector bits) {
    return (vc_vector)((vc_i32s)((vc_u32s)bits & INT32_MAX) > (int32_t)vc_float_bits(INFINITY));
}

/* Unless the form is holed, the keys are right only if it finds no hole, and no NaN as the largest.
 * A mean drops the sign of a zero by itself. */
VC_INLINE void make_keys(key_maker k, vc_vector bits, vc_vector invalid, int64_t at, form f,
                         row_survey *found) {
    if (k.nodata_mask) {
        invalid |= vc_equals(bits & vc_in_all_lanes(k.nodata_mask, f.lane),
                             vc_in_all_lanes(k.nodata_bits, f.lane), f.lane);
    }
    invalid |= f.is_float && f.is_holed ? are_nan(bits) : invalid;
    const uint64_t filler = IS_MEAN ? 0 : f.is_float ? vc_float_bits(INFINITY) : UINT64_MAX;
    const vc_vector flipped = bits ^ vc_in_all_lanes(k.flip, f.lane);
    const vc_vector keys =
        vc_select(f.is_holed ? invalid : (vc_vector){0}, vc_in_all_lanes(filler, f.lane),
                  !f.is_float ? flipped
                  : IS_MEAN   ? bits
                              : (vc_vector)((vc_f32s)flipped + 0.0F));
    for (int64_t half = 0; IS_MEAN && f.is_float && half < 2; half++) {
        vc_store(k.keys + 2 * at + half * VC_VECTOR,
                 (vc_vector)vc_widen_floats((const char *)&keys + half * VC_VECTOR / 2));
    }
    if (!IS_MEAN || !f.is_float) {
        vc_store(k.keys + at, keys);
    }
    if (f.is_holed) {
        vc_store(k.valid + at, ~invalid);
    }
    found->holes |= invalid;
    if (f.is_float && (IS_MEAN || !f.is_holed)) {
        const vc_u32s sizes = (vc_u32s)keys & INT32_MAX;
        found->largest = vc_greatest(found->largest, (vc_vector)sizes, 4);
        found->least = IS_MEAN ? vc_least(found->least, (vc_vector)(sizes - 1), 4) : found->least;
    }
}

/* Loads a cell at a time, with the border and the mask. Cells beyond a side are no holes. */
VC_INLINE void load_cells(const squares *s, int64_t y, int64_t first, int64_t end, int64_t slot,
                          form f, row_survey *found) {
    const vc_source *source = &s->grid->source;
    const int64_t row = vc_locate(&source->y, y);
    for (int64_t i = first * s->tile.layers, x = first, channel = 0; x < end; i++) {
        const int64_t col = vc_locate(&source->x, s->tile.col - f.side / 2 + x);
        const int64_t layer = s->tile.layer + channel;
        const bool is_outside = row == VC_OUTSIDE || col == VC_OUTSIDE;
        const vc_vector holes = found->holes;
        const uint64_t bits =
            is_outside ? 0 : vc_read_bits(vc_cell_at(&source->cells, layer, row, col), f.lane);
        const bool is_invalid =
            is_outside ? !vc_outside_is_zero(source, row, col)
                       : source->mask.data && *vc_cell_at(&source->mask, layer, row, col);
        channel = channel + 1 < s->tile.layers ? channel + 1 : 0;
        x += channel == 0;
        make_keys(maker_for(s, slot, !is_outside, f),
                  vc_in_all_lanes(source->swapped ? vc_swap_bytes(bits, f.lane) : bits, f.lane),
                  vc_in_all_lanes(-(uint64_t)is_invalid, f.lane), i * f.lane, f, found);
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

/* Loads all but the first and the last vector of a row. */
VC_INLINE void load_middle(key_maker k, const char *cells, int64_t start, int64_t last, form f,
                           row_survey *found) {
#pragma GCC unroll 2
    for (int64_t at = VC_VECTOR; at < last; at += VC_VECTOR) {
        make_keys(k, vc_load(cells + at), (vc_vector){0}, start + at, f, found);
    }
}

/* `was_whole` says that the slot's last row had no holes. Then this one is expected to have none
 * either, which spares marking its cells as valid. */
VC_INLINE row_survey load_row(const squares *s, int64_t y, int64_t slot, bool was_whole,
                              form plain) {
    const form f = {plain.side, plain.lane, plain.is_float, true};
    const vc_source *source = &s->grid->source;
    const key_maker k = maker_for(s, slot, true, f);
    const int64_t left = s->tile.col - f.side / 2;
    const int64_t width = s->tile.cols + f.side - 1;
    const int64_t begin = vc_clamp(source->x.first - left, 0, width);
    const int64_t inside =
        vc_clamp(source->x.first + source->x.length - left, begin, width) - begin;
    const int64_t start = begin * s->step;
    const int64_t last = inside * s->step - VC_VECTOR;
    const int64_t located = vc_locate(&source->y, y);
    row_survey found = {{0}, {0}, ~(vc_vector){0}};
    const bool is_plain = last >= 0 && located != VC_OUTSIDE;
    load_cells(s, y, 0, is_plain ? begin : width, slot, f, &found);
    if (!is_plain) {
        return found;
    }
    const vc_row row =
        s->tile.layers > 1
            ? (vc_row){.cells = vc_cell_at(&source->cells, s->tile.layer, located,
                                           left + begin - source->x.first)}
            : vc_source_row(source, s->tile.layer, y, left + begin, inside, s->rows->raw);
    for (int64_t next = 0; row.mask && next < last + VC_VECTOR; next += VC_VECTOR) {
        const int64_t at = vc_min(next, last);
        make_keys(k, vc_load(row.cells + at), masked_lanes(row.mask + at / f.lane, f.lane),
                  start + at, f, &found);
    }
    if (!row.mask) {
        row_survey middle = found;
        if (was_whole) {
            k.nodata_mask
                ? load_middle(k, row.cells, start, last, plain, &middle)
                : load_middle(maker_for(s, slot, false, f), row.cells, start, last, plain, &middle);
        }
        if (!was_whole || vc_has_bits(middle.holes | are_nan(middle.largest))) {
            middle = found;
            load_middle(k, row.cells, start, last, f, &middle);
        }
        found = middle;
        make_keys(k, vc_load(row.cells), (vc_vector){0}, start, f, &found);
        make_keys(k, vc_load(row.cells + last), (vc_vector){0}, start + last, f, &found);
    }
    load_cells(s, y, begin + inside, width, slot, f, &found);
    return found;
}

#endif
