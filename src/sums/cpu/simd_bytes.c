/* Window sums of uint8 cells, read as bytes. It rolls down the tile as simd_table.c does, but adds
 * each vector of bytes twice as 16-bit words: whole, and shifted down to its odd cells. The sum of
 * the even cells is then the sum of the whole words, less 256 times that of the odd cells. A table
 * of bytes has no room for running sums, so runs are read cell by cell. While every cell is below
 * 128, any two are added as bytes first. The windows start empty, above the tile. */
#include "base/simd.h"
#include "sums/cpu/cpu.h"

/* Two rows of a narrow ribbon are summed at once, so that the table under it stays in the L1
 * cache. */
#define RIBBON 2
#define ROWS 2
#define BATCH_ROWS 32

/* Gives the bitwise OR of the row's cells. */
static uint8_t build_table_row(vc_tile_work *work, int64_t y, uint8_t *restrict singles) {
    const int64_t count = work->width;
    const vc_row row = vc_work_row(work, y, work->left, count);
    const uint8_t *restrict cells = (const uint8_t *)row.cells;
    const uint8_t nodata = work->source->nodata_mask ? (uint8_t)work->source->nodata_bits : 0;
    uint8_t *restrict doubles = singles + work->layout->part_pitch;
    uint8_t *inside = singles + row.begin;
    uint8_t bits = 0;
    if (row.end - row.begin < count) {
        memset(singles, 0, (size_t)count);
    }
    for (int64_t i = 0; i < row.end - row.begin; i++) {
        inside[i] = cells[i] == nodata ? 0 : cells[i];
    }
    for (int64_t i = 0; row.mask && i < row.end - row.begin; i++) {
        inside[i] = row.mask[i] ? 0 : inside[i];
    }
    for (int64_t i = 0; i < count; i++) {
        doubles[i] = (uint8_t)(singles[i] + singles[i - 1]);
        bits |= singles[i];
    }
    return bits;
}

typedef struct rolling {
    const char *table;
    char *plane;
    vc_tap_set taps, odd_taps;
    bool has_odd_taps;
    int64_t tap_rows, table_pitch, plane_pitch;
    const uint8_t *centers;
    char *results;
    int64_t centers_pitch, results_pitch;
    vc_prefetcher ahead;
} rolling;

VC_INLINE void add_bytes(const rolling *r, const char *bytes, const char *more, bool has_more,
                         bool adds, int vectors, vc_u16s *whole, vc_u16s *odd) {
    for (int64_t v = 0; v < ROWS * vectors; v++) {
        const int64_t at = v / vectors * r->table_pitch + v % vectors * VC_VECTOR;
        const vc_vector first = vc_load(bytes + at);
        vc_u16s read = (vc_u16s)(has_more ? vc_add(first, vc_load(more + at), 1) : first);
        VC_KEEP_IN_REGISTER(read);
        whole[v] = adds ? whole[v] + read : whole[v] - read;
        odd[v] = adds ? odd[v] + (read >> 8) : odd[v] - (read >> 8);
    }
}

/* The table's first row holds zeros, and nothing lies above it. */
VC_INLINE void apply_taps(const rolling *r, const vc_taps *taps, bool adds, bool in_pairs,
                          int64_t y, int64_t at, int vectors, vc_u16s *whole, vc_u16s *odd) {
    const char *table = r->table + (y * r->table_pitch + at);
    const int64_t *tap = taps->offsets + (y > 0 ? 0 : taps->first[-y]);
    const int64_t *end = taps->offsets + taps->first[r->tap_rows];
    if ((end - tap) % 2) {
        add_bytes(r, table + *tap++, NULL, false, adds, vectors, whole, odd);
    }
#pragma GCC unroll 1
    for (; tap < end; tap += 2) {
        add_bytes(r, table + tap[0], in_pairs ? table + tap[1] : NULL, in_pairs, adds, vectors,
                  whole, odd);
        if (!in_pairs) {
            add_bytes(r, table + tap[1], NULL, false, adds, vectors, whole, odd);
        }
    }
}

VC_INLINE void add_changes(char *to, const char *from, vc_u16s even, vc_u16s odd) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; i++) {
        const vc_vector changes = vc_interleave(even, odd, i >= 2);
        vc_store(to + i * VC_VECTOR,
                 vc_add(vc_load(from + i * VC_VECTOR), vc_widen(changes, i % 2 != 0, 2), 4));
    }
}

/* A surplus is a window's sum minus the sum that it needs. It is kept as a vector of low halves
 * (biased, so that they compare as signed) and one of high halves. Gives the high halves. */
VC_INLINE vc_i16s add_to_surplus(char *surplus, vc_u16s changes) {
    const vc_u16s before = (vc_u16s)vc_load(surplus);
    const vc_u16s after = before + changes;
    const vc_i16s high = (vc_i16s)vc_load(surplus + VC_VECTOR) + ((vc_i16s)changes >> 15) -
                         ((vc_i16s)before > (vc_i16s)after);
    vc_store(surplus, (vc_vector)after);
    vc_store(surplus + VC_VECTOR, (vc_vector)high);
    return high;
}

/* High halves lie within ±128, so the upper byte of each is all ones exactly where the surplus is
 * negative. */
VC_INLINE void decide(char *surplus, const uint8_t *codes, char *results, vc_u16s even,
                      vc_u16s odd) {
    const vc_u16s lacks = (vc_u16s)add_to_surplus(surplus, even) >> 8 |
                          ((vc_u16s)add_to_surplus(surplus + 2 * (int64_t)VC_VECTOR, odd) & 0xff00);
    if (results) {
        const vc_u8s code = (vc_u8s)vc_load(codes);
        vc_store(results, (vc_vector)(code & ~((vc_u8s)lacks & (vc_u8s)(code == 1))));
    }
}

VC_INLINE void roll_ribbon(rolling *shared, bool decides, int64_t begin, int64_t end, int64_t at,
                           int vectors) {
    rolling r = *shared;
    for (int64_t y = begin; y < end; y += ROWS) {
        vc_u16s whole[ROWS * RIBBON] = {{0}};
        vc_u16s odd[ROWS * RIBBON] = {{0}};
        /* Prefetch the next ribbon's results. */
        for (int64_t i = 0; decides && y >= 0 && i < ROWS; i++) {
            __builtin_prefetch(r.results + (y + i) * r.results_pitch + at + RIBBON * VC_VECTOR, 1);
        }
        vc_prefetch_bytes(&r.ahead, ROWS * (int64_t)vectors * VC_VECTOR);
        apply_taps(&r, &r.taps.added, true, false, y, at, vectors, whole, odd);
        apply_taps(&r, &r.taps.subtracted, false, false, y, at, vectors, whole, odd);
        if (r.has_odd_taps) {
            apply_taps(&r, &r.odd_taps.added, true, true, y, at, vectors, whole, odd);
            apply_taps(&r, &r.odd_taps.subtracted, false, true, y, at, vectors, whole, odd);
        }
#pragma GCC unroll 8
        for (int64_t v = 0; v < ROWS * vectors; v++) {
            const int64_t line = y + v / vectors;
            const int64_t row = vc_max(line, 0);
            const int64_t x = at + v % vectors * VC_VECTOR;
            const vc_u16s even = whole[v] - (odd[v] << 8);
            char *sums = r.plane + (decides ? 0 : row) * r.plane_pitch + 4 * x;
            if (line < end && decides) {
                decide(sums, r.centers + row * r.centers_pitch + x,
                       line >= 0 ? r.results + line * r.results_pitch + x : NULL, even, odd[v]);
            } else if (line < end) {
                add_changes(sums, sums - (line > 0 ? r.plane_pitch : 0), even, odd[v]);
            }
        }
    }
    shared->ahead = r.ahead;
}

VC_INLINE void roll_batch(rolling *r, bool decides, int64_t begin, int64_t end, int64_t cols) {
    int64_t at = 0;
    for (; at + (int64_t)RIBBON * VC_VECTOR <= cols; at += (int64_t)RIBBON * VC_VECTOR) {
        roll_ribbon(r, decides, begin, end, at, RIBBON);
    }
    for (; at < cols; at += VC_VECTOR) {
        roll_ribbon(r, decides, begin, end, at, 1);
    }
}

/* No window of bytes that this method takes sums to 2^23. */
static void start_surplus(const rolling *r, uint32_t needed) {
    const uint32_t surplus = 0 - (uint32_t)vc_min(needed, 1 << 23);
    for (int64_t at = 0; at < r->plane_pitch; at += 2 * (int64_t)VC_VECTOR) {
        vc_store(r->plane + at, (vc_vector)((vc_u16s){0} + (uint16_t)(surplus ^ 0x8000)));
        vc_store(r->plane + at + VC_VECTOR, (vc_vector)((vc_u16s){0} + (uint16_t)(surplus >> 16)));
    }
}

bool VC_THIS_LEVEL(vc_sum_bytes)(vc_tile_work *work, const uint32_t *needed) {
    const vc_tile_layout *layout = work->layout;
    const int64_t cols = work->tile.cols;
    rolling r = {.table = work->table,
                 .plane = work->sums[0],
                 .odd_taps = layout->taps[VC_ODD_TAPS],
                 .tap_rows = 2 * (int64_t)work->footprint->reach_rows + 2,
                 .table_pitch = 2 * layout->part_pitch,
                 .plane_pitch = 4 * layout->sums_pitch,
                 .centers = work->centers,
                 .centers_pitch = layout->sums_pitch};
    /* Results go straight to the target where whole vectors fit there, else over their codes. */
    const vc_box *tile = &work->tile;
    const bool is_direct = work->target->cells.col_stride == 1 && cols % VC_VECTOR == 0;
    r.results = is_direct ? vc_target_at(work->target, tile->layer, tile->row, tile->col)
                          : (char *)work->centers;
    r.results_pitch = is_direct ? work->target->cells.row_stride : r.centers_pitch;
    uint8_t bits = 0;
    memset(work->table, 0, (size_t)r.table_pitch);
    if (needed) {
        start_surplus(&r, *needed);
    } else {
        memset(r.plane, 0, (size_t)r.plane_pitch);
    }
    for (int64_t first = 1; first <= work->height; first += BATCH_ROWS) {
        const int64_t last = vc_min(first + BATCH_ROWS, work->height + 1);
        for (int64_t row = first; row < last; row++) {
            bits |= build_table_row(work, work->top + row - 1,
                                    (uint8_t *)work->table + row * r.table_pitch);
            VC_THIS_LEVEL(vc_note_row)(work, work->top + row - 1, false);
        }
        r.has_odd_taps = bits <= INT8_MAX;
        r.taps = layout->taps[r.has_odd_taps ? VC_DOUBLE_TAPS : VC_CELL_TAPS];
        r.ahead =
            vc_prefetcher_for(work->source, work->tile.layer, work->top + last - 1, work->left,
                              vc_min(BATCH_ROWS, work->height + 1 - last), work->width);
        const int64_t begin = first + 1 - r.tap_rows;
        const int64_t end = last + 1 - r.tap_rows;
        if (needed) {
            roll_batch(&r, true, begin, end, cols);
        } else {
            roll_batch(&r, false, begin, end, cols);
        }
        for (int64_t y = vc_max(begin, 0); needed && y < end; y++) {
            vc_target_commit(work->target, tile->layer, tile->row + y, tile->col,
                             r.results + y * r.results_pitch, cols);
        }
    }
    work->has_centers = true;
    return !vc_worker_cancelled(work->worker);
}
