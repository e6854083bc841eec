/* The extremes of a tile whose bytes have only two values, as a mask's do. The table of cover.h
 * then needs one bit for each cell, set for the higher key, and a maximum is an OR. All of it is
 * one long string of bits, and so are the results. */
#include "base/simd_bits.h"
#include "ops/focal/extremes/cpu.h"

#define LEAST_STEPS 12                 /* and taps, from which packing the bits pays */
#define SLACK (2 * (int64_t)VC_VECTOR) /* after a string, for vectors that overshoot */

typedef struct mask_table {
    char *bits;
    int64_t words; /* in a row */
    int low, high; /* the keys so far; −1 at first */
} mask_table;

/* Where the grid ends, the keys beyond it are 0 but stand for no cell. */
static bool ends(const vc_axis *axis) {
    return axis->border == VICINAL_BORDER_SHRINK || axis->border == VICINAL_BORDER_SKIP;
}

/* The keys from `begin` to `end` are those of cells. False if they have a third value. */
static bool pack_row(mask_table *t, int64_t row, const char *keys, int64_t begin, int64_t end) {
    uint64_t *bits = (uint64_t *)t->bits + row * t->words;
    for (int64_t word = 0; word < t->words; word++) {
        const char *own = keys + 64 * word;
        const uint64_t cells = vc_bit_range(begin - 64 * word, end - 64 * word);
        bits[word] = vc_value_matches(own, (uint8_t)t->high, 1) & cells;
        const uint64_t others =
            t->high < 0 ? cells : cells & ~bits[word] & ~vc_value_matches(own, (uint8_t)t->low, 1);
        if (!others) {
            continue;
        }
        const int key = (uint8_t)own[vc_lowest_bit(others)];
        if (t->low != t->high) {
            return false;
        }
        if (key > t->high) {
            memset(t->bits, 0, 8 * (size_t)(row * t->words + word));
        }
        t->low = t->low < 0 || key < t->low ? key : t->low;
        t->high = key > t->high ? key : t->high;
        word--;
    }
    return true;
}

/* Each bit takes in that which lies `shift` after it in `from`, which may be the same string. */
static void add_shifted(char *to, const char *from, int64_t bytes, int64_t shift) {
    from += shift / 64 * 8;
    for (int64_t at = 0; at < bytes; at += VC_VECTOR) {
        const vc_vector moved = vc_load(from + at) >> shift % 64 | vc_load(from + at + 8)
                                                                       << 1 << (63 - shift % 64);
        vc_store(to + at, vc_load(to + at) | moved);
    }
}

static bool pack_tile(vc_tile_work *work, vc_cover_strip strip, bool flips, mask_table *t,
                      bool *has_holes) {
    const vc_source *source = work->source;
    const int64_t left = work->tile.col - work->footprint->reach_cols;
    const int64_t count = work->tile.cols + 2 * work->footprint->reach_cols;
    const int64_t begin = ends(&source->x) ? -left : 0;
    const int64_t end = ends(&source->x) ? vc_min(source->x.whole - left, count) : count;
    bool ok = true;
    for (int64_t r = 0; ok && r < work->tile.rows + strip.rows - 1; r++) {
        const int64_t y = work->tile.row + strip.top + r;
        vc_prefetcher ahead = vc_prefetcher_for(source, work->tile.layer, y + 3, left, 1, count);
        vc_prefetch(&ahead, count);
        *has_holes |= VC_THIS_LEVEL(vc_load_key_row)(work, y, left, count, flips, work->table);
        ok = pack_row(t, r, work->table, begin,
                      ends(&source->y) && (y < 0 || y >= source->y.whole) ? begin : end);
    }
    return ok;
}

bool VC_THIS_LEVEL(vc_mask_extremes)(vc_tile_work *work, bool flips, char *plane, bool *has_holes) {
    const vc_extremes_setup *setup = work->state;
    const vc_window_cover *cover = &setup->cover;
    if (vc_type_size(work->source->type) > 1 || cover->strip_count != 1 ||
        cover->step_count + cover->tap_count < LEAST_STEPS) {
        return false;
    }
    const int64_t row_bytes = setup->pitch / 8;
    const int64_t bytes = (work->tile.rows + cover->strips->rows - 1) * row_bytes;
    const int64_t result_bytes = work->tile.rows * row_bytes;
    mask_table t = {work->table + setup->pitch + SLACK, setup->pitch / 64, -1, -1};
    char *results = t.bits + bytes + row_bytes + SLACK;
    if (results + result_bytes + SLACK - work->table > work->layout->table_bytes ||
        !pack_tile(work, *cover->strips, flips, &t, has_holes)) {
        return false;
    }
    memset(t.bits + bytes, 0, (size_t)(row_bytes + 2 * SLACK + result_bytes));
    for (const vc_cover_step *step = cover->steps;
         step < cover->steps + cover->step_count && !vc_worker_cancelled(work->worker); step++) {
        for (int64_t tap = step->first_tap; tap < step->end_tap; tap++) {
            add_shifted(results, t.bits, result_bytes, cover->taps[tap]);
        }
        add_shifted(t.bits, t.bits, step->shift ? bytes - step->shift / 8 : 0, step->shift);
    }
    const vc_vector high = vc_in_all_lanes((uint8_t)t.high, 1);
    const vc_vector low = vc_in_all_lanes((uint8_t)t.low, 1);
    for (int64_t y = 0; y < work->tile.rows; y++) {
        for (int64_t x = 0; x < work->tile.cols; x += VC_VECTOR) {
            const uint64_t bits = vc_read_bits(results + y * row_bytes + x / 8, VC_VECTOR / 8);
            vc_store(plane + y * work->layout->sums_pitch + x,
                     vc_select(vc_spread_bits(bits), high, low));
        }
    }
    return true;
}
