/* The window sums of a tile. The first row comes span by span from running sums. Each later row is
 * the one above plus the runs that enter the window, minus those that leave (see footprint.h): 52
 * reads at r = 20. That change is small, so for small digits it is added up in words of half the
 * width of the sums; under 64-bit sums, in a few groups of the window's rows.
 *
 * The table is a ring buffer of rows. One that outgrows its memory is built in strips instead, and
 * each strip adds the runs that lie in it. So memory does not grow with the window's area. */
#include "sums/cpu/cpu.h"
#include "sums/cpu/lanes.h"

/* The width of a ribbon, in vectors of results that are in registers at once. The rows of the table
 * under one such ribbon stay in the L1 cache while the ribbon moves down a batch of rows, and a
 * batch's rows stay in the L2 cache. */
#define RIBBON 8
#define BATCH_ROWS 32
#define STRIP_ROWS 64

/* A group is some rows of the window whose change fits 32 signed bits once the group's bias is
 * taken off. As many cells enter a window as leave it, so the biases of all groups cancel. */
#define MOST_GROUPS 6

typedef struct grouping {
    int count;
    int32_t middle; /* of the digits */

    int64_t starts[MOST_GROUPS + 1];
    uint32_t biases[MOST_GROUPS];
} grouping;

static const grouping ungrouped = {0};

/* What the loops need. It is kept apart from the memory that they write, so that it stays in
 * registers. */
typedef struct table_summing {
    char *table, *plane;
    vc_taps added, subtracted;
    int64_t tap_rows, ring_rows;
    int64_t part_pitch, table_pitch, plane_pitch, row_bytes; /* in bytes */
    int lane;
    bool widens;
    const grouping *groups; /* where 32-bit words are widened */

} table_summing;

VC_INLINE void build_table_row(const table_summing *s, char *row, const char *digits,
                               int64_t count) {
    vc_vector carry = {0};
    for (int64_t at = 0; at < count * s->lane; at += VC_VECTOR) {
        const vc_vector singles = vc_load(digits + at);
        vc_store(row + at, singles);
        vc_store(row + VC_DOUBLES * s->part_pitch + at,
                 vc_add(singles, vc_load(digits + at - s->lane), s->lane));
        vc_store(row + VC_RUNNING_SUMS * s->part_pitch + at,
                 vc_running_sums(singles, &carry, s->lane));
    }
}

/* Stores the sums at `from` plus a vector of changes. `at` counts the changes' bytes. */
VC_INLINE void add_change(const table_summing *s, char *to, const char *from, int64_t at,
                          vc_vector change) {
    for (int half = 0; s->widens && half < 2; half++) {
        const int64_t wide = 2 * at + (int64_t)half * VC_VECTOR;
        vc_store(to + wide, vc_add(vc_load(from + wide),
                                   s->lane == 4 ? vc_widen_words(change, half)
                                                : vc_widen(change, half, s->lane),
                                   2 * s->lane));
    }
    if (!s->widens) {
        vc_store(to + at, vc_add(vc_load(from + at), change, s->lane));
    }
}

VC_INLINE bool is_grouped(const table_summing *s) { return s->widens && s->lane == 4; }

VC_INLINE void add_span(const table_summing *s, const char *row, vc_corner_pair ends) {
    const uint32_t bias =
        is_grouped(s) ? (uint32_t)(ends.plus - ends.minus) * (uint32_t)s->groups->middle : 0;
    const char *plus = row + VC_RUNNING_SUMS * s->part_pitch + (int64_t)ends.plus * s->lane;
    const char *minus = row + VC_RUNNING_SUMS * s->part_pitch + (int64_t)ends.minus * s->lane;
    for (int64_t at = 0; at < s->row_bytes; at += VC_VECTOR) {
        const vc_vector sums = vc_subtract(vc_load(plus + at), vc_load(minus + at), s->lane);
        add_change(s, s->plane, s->plane, at, (vc_vector)((vc_u32s)sums - bias));
    }
}

/* The taps in rows `first` to `last` of the window, counted from the table's byte `origin`. */
VC_INLINE void apply_list(const table_summing *s, const vc_taps *taps, bool adds, int64_t first,
                          int64_t last, int64_t origin, int vectors, vc_vector *changes) {
    const int64_t *end = taps->offsets + taps->first[vc_clamp(last, 0, s->tap_rows)];
    for (const int64_t *tap = taps->offsets + taps->first[vc_clamp(first, 0, s->tap_rows)];
         tap < end; tap++) {
        const char *words = s->table + (origin + *tap * s->lane);
        __asm__("" : "+r"(words)); /* keeps the address plain, so that loads fuse */
        for (int64_t v = 0; v < vectors; v++) {
            const vc_vector read = vc_load(words + v * VC_VECTOR);
            changes[v] =
                adds ? vc_add(changes[v], read, s->lane) : vc_subtract(changes[v], read, s->lane);
        }
    }
}

VC_INLINE void apply_taps(const table_summing *s, int64_t first, int64_t last, int64_t origin,
                          int vectors, vc_vector *changes) {
    apply_list(s, &s->added, true, first, last, origin, vectors, changes);
    apply_list(s, &s->subtracted, false, first, last, origin, vectors, changes);
}

/* Rows of results, and the table rows `first` to `last` that are at hand for them. */
typedef struct sum_batch {
    int64_t begin, end, first, last;
    int64_t drained;     /* the rows that have left the plane */
    bool is_strip;       /* the plane collects changes, which are summed down it at the end */
    vc_prefetcher ahead; /* the input of the next batch */
} sum_batch;

VC_INLINE void run_ribbon(const table_summing *s, sum_batch *whole, int64_t at, int vectors) {
    sum_batch b = *whole;
    const int64_t lines = vc_ceil_div(b.ahead.bytes * vectors * VC_VECTOR, s->row_bytes * 64);
    int64_t row = b.is_strip ? b.begin - b.first : b.begin % s->ring_rows;
    for (int64_t y = b.begin; y < b.end; y++) {
        const int64_t origin = row * s->table_pitch + at;
        char *out = s->plane + (y - b.drained) * s->plane_pitch;
        vc_prefetch(&b.ahead, lines);
        for (int g = 0; g < (is_grouped(s) ? s->groups->count : 1); g++) {
            const int64_t first = is_grouped(s) ? s->groups->starts[g] : b.first - y;
            const int64_t end = is_grouped(s) ? s->groups->starts[g + 1] : s->tap_rows;
            vc_vector changes[RIBBON];
            for (int64_t v = 0; v < vectors; v++) {
                changes[v] = (vc_vector)((vc_u32s){0} - (is_grouped(s) ? s->groups->biases[g] : 0));
            }
            /* The window's rows up to the end of the ring, and then those that have wrapped. */
            const int64_t last = b.is_strip ? b.last - y : s->ring_rows - row;
            apply_taps(s, first, vc_min(last, end), origin, vectors, changes);
            if (!b.is_strip && last < end) {
                apply_taps(s, vc_max(last, first), end, origin - s->ring_rows * s->table_pitch,
                           vectors, changes);
            }
            for (int64_t v = 0; v < vectors; v++) {
                add_change(s, out, b.is_strip || g > 0 ? out : out - s->plane_pitch,
                           at + v * VC_VECTOR, changes[v]);
            }
        }
        row = row + 1 == s->ring_rows ? 0 : row + 1;
    }
    whole->ahead = b.ahead;
}

VC_INLINE void run_batch(const table_summing *s, sum_batch b) {
    int64_t at = 0;
    for (; at + (int64_t)RIBBON * VC_VECTOR <= s->row_bytes; at += (int64_t)RIBBON * VC_VECTOR) {
        run_ribbon(s, &b, at, RIBBON);
    }
    for (; at + (int64_t)2 * VC_VECTOR <= s->row_bytes; at += (int64_t)2 * VC_VECTOR) {
        run_ribbon(s, &b, at, 2);
    }
    if (at < s->row_bytes) {
        run_ribbon(s, &b, at, 1);
    }
}

void VC_THIS_LEVEL(vc_note_row)(vc_tile_work *work, int64_t y, bool has_codes) {
    const int64_t reach = work->footprint->reach_cols;
    const int64_t i = y - work->tile.row;
    const bool is_own = i >= 0 && i < work->tile.rows;
    const bool seeks_holes = work->spec->needs_count && !work->has_holes;
    if (is_own && !has_codes && !seeks_holes) {
        uint8_t *const codes = work->codes;
        work->codes = work->centers + i * work->layout->sums_pitch;
        VC_THIS_LEVEL(vc_load_codes)(work, y, work->tile.col, work->tile.cols);
        work->codes = codes;
        return;
    }
    if (!has_codes && seeks_holes) {
        VC_THIS_LEVEL(vc_load_codes)(work, y, work->left, work->width);
    }
    if (is_own) {
        memcpy(work->centers + i * work->layout->sums_pitch, work->codes + reach + 1,
               (size_t)work->tile.cols);
    }
    if (seeks_holes) {
        work->has_holes =
            memchr(work->codes + 1, VICINAL_HABITAT_NODATA, (size_t)(work->tile.cols + 2 * reach));
    }
}

/* Passes a batch's rows to the drain. The last row is kept as the plane's first, since the next
 * batch starts from it. */
static bool drain_batch(vc_tile_work *work, char *plane, int64_t pitch, int lane, sum_batch *b) {
    for (int64_t y = b->begin > 1 ? b->begin : 0; y < b->end; y++) {
        if (!work->drain(work, y, plane + (y - b->drained) * pitch, lane)) {
            return false;
        }
    }
    memmove(plane, plane + (b->end - 1 - b->drained) * pitch, (size_t)pitch);
    b->drained = b->end - 1;
    return true;
}

VC_INLINE int sum_windows(vc_tile_work *work, int lane, bool widens, const grouping *groups,
                          vc_digit_source *source, void *state, char *plane) {
    const vc_tile_layout *layout = work->layout;
    const vc_footprint *footprint = work->footprint;
    const int sum_lane = widens ? 2 * lane : lane;
    const int64_t tap_rows = 2 * (int64_t)footprint->reach_rows + 2;
    const int64_t room = layout->table_bytes / (layout->part_pitch * lane * VC_TABLE_PARTS);
    const int64_t needed = vc_min(tap_rows + 2 * (int64_t)BATCH_ROWS, work->height + 1);
    const table_summing s = {.table = work->table,
                             .plane = plane,
                             .added = layout->taps[VC_ALL_TAPS].added,
                             .subtracted = layout->taps[VC_ALL_TAPS].subtracted,
                             .tap_rows = tap_rows,
                             .ring_rows = needed <= room ? needed : vc_min(room, STRIP_ROWS),
                             .part_pitch = layout->part_pitch * lane,
                             .table_pitch = layout->part_pitch * lane * VC_TABLE_PARTS,
                             .plane_pitch = layout->sums_pitch * sum_lane,
                             .row_bytes = vc_round_up(work->tile.cols * lane, VC_VECTOR),
                             .lane = lane,
                             .widens = widens,
                             .groups = groups};
    const int64_t rows = work->tile.rows;
    sum_batch b = {.end = 1, .last = 1, .is_strip = needed > room};
    memset(plane, 0, (size_t)(s.plane_pitch * (b.is_strip ? rows : 1)));
    if (is_grouped(&s)) {
        if (b.is_strip) {
            return -1;
        }
        for (int64_t i = 0; i < layout->sums_pitch; i++) {
            ((int64_t *)plane)[i] = (int64_t)groups->middle * footprint->cells;
        }
    }
    for (int32_t span = 0; b.last <= work->height;) {
        const int64_t start = b.last;
        b.first = b.is_strip ? start : 0;
        b.last = vc_min(b.is_strip ? start + s.ring_rows : vc_max(start, s.tap_rows) + BATCH_ROWS,
                        work->height + 1);
        b.begin = b.is_strip ? vc_max(start - s.tap_rows + 1, 1) : b.end;
        b.end = vc_min(b.is_strip ? b.last : b.last - s.tap_rows + 1, rows);
        for (int64_t r = start; r < b.last; r++) {
            char *row = s.table + (r - b.first) % s.ring_rows * s.table_pitch;
            build_table_row(&s, row, source(work, work->top + r - 1, lane, state), work->width);
            if (!work->has_centers) {
                VC_THIS_LEVEL(vc_note_row)(work, work->top + r - 1, work->spec->has_classes);
            }
            for (; span < footprint->span_count &&
                   vc_span_ends(footprint, footprint->spans[span]).row == r;
                 span++) {
                add_span(&s, row, vc_span_ends(footprint, footprint->spans[span]));
            }
        }
        b.ahead =
            vc_prefetcher_for(work->source, work->tile.layer, work->top + b.last - 1, work->left,
                              vc_min(BATCH_ROWS, work->height + 1 - b.last), work->width);
        run_batch(&s, b);
        if (vc_worker_cancelled(work->worker) ||
            (work->drain && !b.is_strip &&
             !drain_batch(work, plane, s.plane_pitch, sum_lane, &b))) {
            return 0;
        }
    }
    for (int64_t y = 1; b.is_strip && y < rows; y++) {
        char *out = plane + y * s.plane_pitch;
        for (int64_t at = 0; at < s.row_bytes * sum_lane / lane; at += VC_VECTOR) {
            vc_store(out + at,
                     vc_add(vc_load(out + at), vc_load(out + at - s.plane_pitch), sum_lane));
        }
    }
    work->has_centers = true;
    return sum_lane;
}

int VC_THIS_LEVEL(vc_sum_windows)(vc_tile_work *work, double largest, vc_digit_source *source,
                                  void *state, void *plane) {
    const double change = largest * work->footprint->turnover;
    const double span = largest * (2.0 * work->footprint->reach_cols + 1);
    if (work->layout->transform.rows) {
        return VC_THIS_LEVEL(vc_sum_by_transform)(work, largest, source, state, plane);
    }
    if (largest == VC_ANY_64_BITS) {
        return sum_windows(work, 8, false, &ungrouped, source, state, plane);
    }
    if (largest != VC_ANY_32_BITS && largest * work->footprint->cells < UINT16_MAX) {
        return fmax(change, span) <= INT8_MAX
                   ? sum_windows(work, 1, true, &ungrouped, source, state, plane)
                   : sum_windows(work, 2, false, &ungrouped, source, state, plane);
    }
    return largest != VC_ANY_32_BITS && fmax(change, span) <= INT16_MAX
               ? sum_windows(work, 2, true, &ungrouped, source, state, plane)
               : sum_windows(work, 4, false, &ungrouped, source, state, plane);
}

int VC_THIS_LEVEL(vc_sum_widening)(vc_tile_work *work, int32_t least, int32_t most,
                                   vc_digit_source *source, void *state, void *plane) {
    const vc_footprint *footprint = work->footprint;
    const int64_t tap_rows = 2 * (int64_t)footprint->reach_rows + 2;
    const int64_t room = INT32_MAX / (((int64_t)most - least) / 2 + 1); /* cells in a group */
    const int64_t most_groups = vc_clamp(footprint->pair_count / 8, 1, MOST_GROUPS);
    grouping groups = {.count = 1, .middle = (int32_t)(((int64_t)most + least) / 2)};
    int64_t used = 0;
    for (int64_t row = 0; row < tap_rows; row++) {
        int64_t cells = 0;
        int64_t gained = 0;
        for (int32_t i = footprint->first_pair[row]; i < footprint->first_pair[row + 1]; i++) {
            const int64_t run = (int64_t)footprint->pairs[i].plus - footprint->pairs[i].minus;
            cells += vc_max(run, -run);
            gained += run;
        }
        if (used + cells > room) {
            if (groups.count == most_groups) {
                return -1;
            }
            groups.starts[groups.count++] = row;
            used = 0;
        }
        used += cells;
        groups.biases[groups.count - 1] += (uint32_t)gained * (uint32_t)groups.middle;
    }
    groups.starts[groups.count] = tap_rows;
    return 2 * (int64_t)footprint->reach_cols + 1 <= room && !work->layout->transform.rows
               ? sum_windows(work, 4, true, &groups, source, state, plane)
               : -1;
}

static const void *valid_digits(vc_tile_work *work, int64_t y, int lane, void *state) {
    (void)state;
    const int64_t count = work->width;
    uint8_t *codes = work->codes;
    VC_THIS_LEVEL(vc_load_codes)(work, y, work->left, count);
    for (int64_t i = 0; i < count; i++) {
        codes[i] = codes[i] != VICINAL_HABITAT_NODATA;
    }
    return vc_resize_digits(work, codes, 1, lane);
}

bool VC_THIS_LEVEL(vc_count_valid)(vc_tile_work *work) {
    for (int64_t y = work->top; !work->has_centers && vc_has_input_row(work, y); y++) {
        VC_THIS_LEVEL(vc_note_row)(work, y, false);
    }
    work->has_centers = true;
    if (work->has_holes) {
        work->count_lane = VC_THIS_LEVEL(vc_sum_windows)(work, 1, valid_digits, NULL, work->counts);
        return work->count_lane != 0;
    }
    const vc_tile_work same = *work;
    for (int64_t i = 0; i < same.tile.cols; i++) {
        same.row_counts[i] = same.footprint->cells;
    }
    return true;
}
