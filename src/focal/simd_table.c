/* Window sums from a summed-area table, as footprint.h describes. A table too large for the cache
 * is built in bands of rows, and each band adds the corners that lie in it, so memory does not grow
 * with the window's area. */
#include "core/simd.h"
#include "focal/cpu.h"

/* Vectors of results in registers at once. The rows of the table under one such strip stay in the
 * L1 cache while the strip moves down. */
#define STRIP 8

VC_INLINE void add_table_row(char *row, const char *above, const char *digits, int64_t bytes,
                             int lane) {
    vc_vector carry = {0};
    for (int64_t at = 0; at < bytes; at += VC_VECTOR) {
        const vc_vector sums = vc_running_sums(vc_load(digits + at), &carry, lane);
        vc_store(row + at, vc_add(sums, vc_load(above + at), lane));
    }
}

/* Adds to one strip the corners that lie in table rows `first` to `last`, which the band holds. */
VC_INLINE void gather_strip(const vc_tile_work *work, int64_t first, int64_t last, int64_t at,
                            int vectors, int lane, char *plane) {
    const vc_tile_layout *layout = work->layout;
    const vc_footprint *footprint = work->footprint;
    const char *table = work->table;
    const int64_t end = vc_min(work->tile.rows, first == 0 ? work->tile.rows : last);
    for (int64_t y = vc_max(first - 2 * (int64_t)footprint->reach_rows - 1, 0); y < end; y++) {
        char *out = plane + y * layout->sums_pitch * lane + at;
        const int64_t origin = (y - first) * layout->table_pitch * lane + at;
        vc_vector sums[STRIP];
        for (int64_t v = 0; v < vectors; v++) {
            sums[v] = first == 0 ? (vc_vector){0} : vc_load(out + v * VC_VECTOR);
        }
        const vc_pair_offsets *stop = layout->offsets + vc_first_pair(footprint, last - y);
        for (const vc_pair_offsets *pair = layout->offsets + vc_first_pair(footprint, first - y);
             pair < stop; pair++) {
            const char *plus = table + (origin + pair->plus * lane);
            const char *minus = table + (origin + pair->minus * lane);
            __asm__("" : "+r"(plus), "+r"(minus)); /* keeps the addresses plain, so loads fuse */
            for (int64_t v = 0; v < vectors; v++) {
                sums[v] = vc_add(sums[v], vc_load(plus + v * VC_VECTOR), lane);
                sums[v] = vc_subtract(sums[v], vc_load(minus + v * VC_VECTOR), lane);
            }
        }
        for (int64_t v = 0; v < vectors; v++) {
            vc_store(out + v * VC_VECTOR, sums[v]);
        }
    }
}

VC_INLINE bool sum_windows(vc_tile_work *work, int lane, vc_digit_source *source, void *state,
                           char *plane) {
    const int64_t pitch = work->layout->table_pitch * lane;
    const int64_t band = work->layout->table_bytes / pitch;
    const int64_t bytes = work->tile.cols * lane;
    const char *above = work->table;
    memset(work->table, 0, (size_t)pitch);
    for (int64_t first = 0; first <= work->height; first += band) {
        const int64_t last = vc_min(first + band, work->height + 1);
        for (int64_t s = vc_max(first, 1); s < last; s++) {
            char *row = work->table + (s - first) * pitch;
            source(work, work->top + s - 1, state);
            add_table_row(row, above, work->digits, work->width * lane, lane);
            above = row;
        }
        for (int64_t at = 0; at < bytes;) {
            if (bytes - at > (int64_t)(STRIP - 1) * VC_VECTOR) {
                gather_strip(work, first, last, at, STRIP, lane, plane);
                at += (int64_t)STRIP * VC_VECTOR;
            } else {
                gather_strip(work, first, last, at, 1, lane, plane);
                at += VC_VECTOR;
            }
        }
        if (vc_worker_cancelled(work->worker)) {
            return false;
        }
    }
    return true;
}

bool VC_THIS_LEVEL(vc_sum_windows)(vc_tile_work *work, int lane, vc_digit_source *source,
                                   void *state, void *plane) {
    if (lane == 2) {
        return sum_windows(work, 2, source, state, plane);
    }
    return lane == 4 ? sum_windows(work, 4, source, state, plane)
                     : sum_windows(work, 8, source, state, plane);
}

static void valid_digits(vc_tile_work *work, int64_t y, void *state) {
    (void)state;
    const int64_t count = work->width;
    const uint8_t *restrict codes = work->codes;
    uint32_t *restrict digits = work->digits;
    VC_THIS_LEVEL(vc_load_codes)(work, y, work->left, count);
    for (int64_t i = 0; i < count; i++) {
        digits[i] = codes[i] != VICINAL_HABITAT_NODATA;
    }
}

static bool has_invalid_cell(vc_tile_work *work) {
    const vc_source *source = work->source;
    if (!vc_source_has_holes(source) && work->top >= 0 && work->left + 1 >= 0 &&
        work->top + work->height <= source->y.whole &&
        work->left + work->width <= source->x.whole) {
        return false;
    }
    for (int64_t y = work->top; y < work->top + work->height; y++) {
        VC_THIS_LEVEL(vc_load_codes)(work, y, work->left + 1, work->width - 1);
        if (memchr(work->codes, VICINAL_HABITAT_NODATA, (size_t)work->width - 1)) {
            return true;
        }
    }
    return false;
}

bool VC_THIS_LEVEL(vc_count_valid)(vc_tile_work *work, const uint32_t **counts) {
    *counts = work->rule->needs_count && has_invalid_cell(work) ? work->counts : NULL;
    return !*counts || VC_THIS_LEVEL(vc_sum_windows)(work, 4, valid_digits, NULL, work->counts);
}
