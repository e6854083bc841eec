/* Quantiles in rectangles, for tiles with up to 256 values, in a time that does not depend on the
 * window's size. Each column of the input keeps a cumulative histogram of its cells in the window's
 * rows. The window's own is the sum of those, and the value of rank k is the number of its bins
 * that hold k or less. */
#include "base/simd_lanes.h"
#include "ops/focal/order/cpu.h"

#define BINS VC_MOST_BINS
#define BLOCK 64 /* bins */

typedef struct histogram {
    vc_i16s even[BINS / VC_VECTOR], odd[BINS / VC_VECTOR];
} histogram;

/* `steps` − id points to the histogram of one cell, which is empty for an invalid one. */
VC_INLINE const uint8_t *step_of(const uint8_t *steps, uint32_t id, uint32_t invalid) {
    return steps - (id == invalid ? BINS : id);
}

VC_INLINE void add_bytes(histogram *h, int i, vc_vector bytes) {
    h->even[i] += (vc_i16s)((vc_u16s)bytes << 8) >> 8;
    h->odd[i] += (vc_i16s)bytes >> 8;
}

VC_INLINE uint32_t value_of(const histogram *h, uint32_t rank, int bins) {
    const vc_i16s next = (vc_i16s){0} + (int16_t)(rank + 1);
    uint32_t below = 0;
    VC_UNROLL for (int block = 0; block < bins; block += BLOCK) {
        _Alignas(VC_VECTOR) uint8_t signs[BLOCK];
        VC_UNROLL for (int at = 0; at < BLOCK; at += VC_VECTOR) {
            const int i = (block + at) / VC_VECTOR;
            vc_store(signs + at, vc_sign_bytes(h->even[i] - next, h->odd[i] - next));
        }
        below += (uint32_t)vc_count_bits(vc_gather_bits(signs, 0));
    }
    return below;
}

/* Moves the columns' histograms down. `leaving` is NULL above the tile. */
VC_INLINE void move_columns(const vc_order_tile *t, const uint8_t *steps, const uint32_t *entering,
                            const uint32_t *leaving, int bins, uint8_t *columns) {
    const uint32_t invalid = t->count;
    for (int64_t x = 0, width = t->tile.cols + 2 * t->grid->reach_cols; x < width; x++) {
        const uint8_t *added = step_of(steps, entering[x], invalid);
        const uint8_t *taken = step_of(steps, leaving ? leaving[x] : invalid, invalid);
        VC_UNROLL for (int at = 0; at < bins; at += VC_VECTOR) {
            uint8_t *own = columns + x * bins + at;
            vc_store(own, vc_add(vc_load(own),
                                 vc_subtract(vc_load(added + at), vc_load(taken + at), 1), 1));
        }
    }
}

/* The last bin of a column has all its valid cells. */
VC_INLINE void cross_row(const vc_order_tile *t, const uint8_t *columns, int bins) {
    const vc_quantile quantile = t->spec->quantile;
    const vc_position usual = vc_position_of(quantile, t->spec->cells);
    const int64_t span = 2 * t->grid->reach_cols * bins;
    const bool has_holes = t->has_holes;
    uint32_t *restrict low = t->low;
    uint32_t *restrict high = t->high;
    uint32_t *restrict counts = t->counts;
    histogram h = {{{0}}, {{0}}};
    uint32_t count = 0;
    for (int64_t at = 0; at < span; at += bins) {
        VC_UNROLL for (int64_t i = 0; i < bins / VC_VECTOR; i++) {
            add_bytes(&h, (int)i, vc_load(columns + at + i * VC_VECTOR));
        }
        count += columns[at + bins - 1];
    }
    for (int64_t x = 0, cols = t->tile.cols; x < cols; x++, columns += bins) {
        VC_UNROLL for (int64_t i = 0; i < bins / VC_VECTOR; i++) {
            add_bytes(&h, (int)i,
                      vc_subtract(vc_load(columns + span + i * VC_VECTOR),
                                  vc_load(columns - bins + i * VC_VECTOR), 1));
        }
        counts[x] = count += columns[span + bins - 1] - columns[-1];
        const vc_position position = has_holes ? vc_position_of(quantile, count) : usual;
        const uint32_t found = low[x] = count ? value_of(&h, position.low, bins) : 0;
        high[x] = count && (has_holes || usual.share > 0)
                      ? value_of(&h, position.low + (position.share > 0), bins)
                      : found;
    }
}

/* An empty column lies before the first. */
VC_INLINE void descend(const vc_order_tile *t, int bins) {
    const int64_t pitch = t->setup->pitch;
    const int64_t height = 2 * t->grid->reach_rows + 1;
    uint8_t ramp[2 * BINS] = {0};
    uint8_t *columns = (uint8_t *)memset(t->table, 0, (size_t)((pitch + 1) * bins)) + bins;
    memset(ramp + BINS, 1, BINS);
    for (int64_t y = 0; y < t->tile.rows + height - 1; y++) {
        move_columns(t, ramp + BINS, t->ids + y * pitch,
                     y < height ? NULL : t->ids + (y - height) * pitch, bins, columns);
        if (y >= height - 1) {
            cross_row(t, columns, bins);
            VC_THIS_LEVEL(vc_write_order_row)(t, y - (height - 1));
        }
    }
}

void VC_THIS_LEVEL(vc_sum_histograms)(vc_order_tile *t) {
    switch (vc_ceil_div(t->count, BLOCK)) {
    case 2:
        descend(t, 2 * BLOCK);
        break;
    case 3:
        descend(t, 3 * BLOCK);
        break;
    case 4:
        descend(t, 4 * BLOCK);
        break;
    default:
        descend(t, BLOCK);
    }
}
