/* Rolls the sums down a tile. The counts of valid cells change only while a row with holes is in
 * the window, so only then do they roll. */
#include "sums/cpu/lanes.h"
#include "sums/cpu/result_rows.h"
#include "sums/rolling/rolling.h"

#define RIBBON 8 /* the vectors that are summed in registers at once */
#define ALIGNS(digit)                                                                              \
    (VC_VECTOR == VC_CACHE_LINE && (digit) >= 4) /* then there are twice as many */
#define ROWS_AHEAD 2
#define FEW_COLS 64 /* fewer whole windows between the sides are not worth a part of the row */
#define MOST_RESTARTS 6
#define HEADROOM 1      /* bits above the largest float so far */
#define DOUBT_COST 8    /* of a cell of the reference's window, in taps of the limbs */
#define ADVANCE_ROWS 16 /* whose allowance for doubts comes at the start */

/* One group of taps, over a batch of rows. */
typedef struct pass {
    const char *ring;
    int64_t ring_bytes, pitch, top; /* `top` is that of the row above the first window */
    const int64_t *taps;
    const vc_aligned_taps *sets;
    char *changes, *sums;
    const char *before; /* the sums that the batch starts from, or NULL for whole windows */
    int64_t sums_pitch, rows;
    bool is_first, is_last;
} pass;

VC_INLINE void add_taps(const pass *p, int64_t top, int64_t at, int32_t first, int32_t end,
                        bool adds, int vectors, int lane, vc_vector *totals) {
#pragma GCC unroll 1
    for (int32_t i = first; i < end; i++) {
        const int64_t offset = top + p->taps[i];
        const char *words =
            p->ring + at + (offset < p->ring_bytes ? offset : offset - p->ring_bytes);
        __asm__("" : "+r"(words)); /* keeps the address plain, so that loads fuse */
        VC_UNROLL for (int64_t v = 0; v < vectors; v++) {
            const vc_vector read = vc_load(words + v * VC_VECTOR);
            totals[v] = adds ? vc_add(totals[v], read, lane) : vc_subtract(totals[v], read, lane);
        }
    }
}

/* Moves a ribbon of totals down by some bytes. */
VC_INLINE void shift_totals(int bytes, int vectors, vc_vector *totals) {
#if VC_VECTOR == VC_CACHE_LINE
    const vc_i32s order =
        (vc_i32s){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + (bytes >> 2);
    VC_UNROLL for (int v = 0; v < vectors; v++) {
        /* With the intrinsic, GCC copies each total twice. */
        __asm__ volatile("vpermt2d %2, %1, %0"
                         : "+v"(totals[v])
                         : "v"(order), "v"(totals[v + (v + 1 < vectors)]));
    }
#else
    (void)bytes, (void)vectors, (void)totals;
#endif
}

/* Aligned taps need one more total, which lies beyond the ribbon. The last shift stands outside the
 * loop, or GCC would copy the totals in each turn. */
VC_INLINE void add_group(const pass *p, int64_t top, int64_t at, int vectors, int lane,
                         vc_vector *totals) {
    const bool aligns = ALIGNS(lane);
    const vc_aligned_taps *set = p->sets;
    for (;; set++) {
        add_taps(p, top, at, set->first, set->middle, true, vectors + aligns, lane, totals);
        add_taps(p, top, at, set->middle, set->end, false, vectors + aligns, lane, totals);
        if (!aligns || set->ends_group) {
            break;
        }
        shift_totals(set->shift, vectors + 1, totals);
    }
    if (aligns) {
        shift_totals(set->shift, vectors + 1, totals);
    }
}

/* One of the vectors that a vector of signed words widens into. */
VC_INLINE vc_vector widened(vc_vector v, int part, int from, int to) {
    if (to == 4 * from) {
        return vc_widen(vc_widen(v, part / 2, 1), part % 2, 2);
    }
    return to == from ? v : from == 4 ? vc_widen_words(v, part) : vc_widen(v, part, from);
}

VC_INLINE void keep_totals(const vc_vector *totals, int vectors, int digit, int sum,
                           const char *added, const char *more, char *out) {
    const int parts = sum / digit;
    VC_UNROLL for (int k = 0; k < vectors * parts; k++) {
        const int64_t at = (int64_t)k * VC_VECTOR;
        vc_vector v = widened(totals[k / parts], k % parts, digit, sum);
        v = added ? vc_add(v, vc_load(added + at), sum) : v;
        vc_store(out + at, more ? vc_add(v, vc_load(more + at), sum) : v);
    }
}

VC_INLINE void roll_ribbon(const pass *p, vc_prefetcher *ahead, int64_t lines, int64_t col,
                           int vectors, int digit, int sum) {
    const char *before = p->before ? p->before + col * sum : NULL;
    int64_t top = p->top;
    for (int64_t y = 0; y < p->rows; y++) {
        vc_vector totals[2 * RIBBON + 1] = {{0}};
        char *changes = p->changes + y * p->sums_pitch + col * sum;
        char *sums = p->sums + y * p->sums_pitch + col * sum;
        vc_prefetch(ahead, lines);
        add_group(p, top, col * digit, vectors, digit, totals);
        const char *added = p->is_first ? p->is_last ? before : NULL : changes;
        if (p->is_first && !added) {
            keep_totals(totals, vectors, digit, sum, NULL, NULL, p->is_last ? sums : changes);
        } else if (p->is_first || !p->is_last || !before) {
            keep_totals(totals, vectors, digit, sum, added, NULL, p->is_last ? sums : changes);
        } else {
            keep_totals(totals, vectors, digit, sum, added, before, sums);
        }
        before = before ? sums : NULL;
        top = top + p->pitch < p->ring_bytes ? top + p->pitch : 0;
    }
}

VC_INLINE void roll_group(vc_rolled_tile *r, const pass p, int digit, int sum) {
    const int64_t cols = r->tile.cols;
    const int vectors = RIBBON << ALIGNS(digit);
    const int last_vectors = ALIGNS(digit) ? RIBBON : 2;
    const int64_t step = vectors * VC_VECTOR / digit;
    const int64_t lines = vc_ceil_div(step * vc_type_size(r->grid->source.type), VC_CACHE_LINE) + 1;
    vc_prefetcher ahead = r->ahead;
    int64_t col = 0;
    for (; col + step <= vc_round_up(cols, VC_ROLLED_COLS); col += step) {
        roll_ribbon(&p, &ahead, lines, col, vectors, digit, sum);
    }
    for (; step > VC_ROLLED_COLS && col < cols; col += last_vectors * VC_VECTOR / digit) {
        roll_ribbon(&p, &ahead, lines, col, last_vectors, digit, sum);
    }
    r->ahead = ahead;
}

static void run_pass(vc_rolled_tile *r, const pass *p, int digit, int sum) {
#define CASE(from, to)                                                                             \
    case 16 * (from) + (to):                                                                       \
        roll_group(r, *p, from, to);                                                               \
        break;
    switch (16 * digit + sum) {
        CASE(1, 2)
        CASE(1, 4) CASE(2, 2) CASE(2, 4) CASE(4, 4) CASE(4, 8) default : roll_group(r, *p, 8, 8);
    }
}

/* A run down a tile, which starts again when floats need a larger unit. */
typedef struct descent {
    vc_rolled_tile r;
    vc_worker *worker;
    vc_row_note *notes;
    int64_t first;             /* the first row of results */
    int64_t loaded;            /* the next input row */
    int64_t last_holed;        /* the last input row that had holes */
    int64_t latest[VC_PLANES]; /* the row of the batch that has the latest sums; −1 for none */
    double allowance;          /* for doubts, in the cells that they read */
    float largest;
} descent;

static int64_t slot_of(const descent *d, int64_t y) {
    return (y - d->first + d->r.grid->reach_rows + 1) % d->r.setup->slots;
}

/* Where a row's digits lie, after the spare line. */
static char *digits_of(const descent *d, int plane, int64_t slot) {
    const vc_rolling *s = d->r.setup;
    const vc_rolled_plane *p = &s->planes[plane];
    return d->r.scratch + p->ring + (p->keeps_digits ? slot : s->slots) * p->pitch + VC_CACHE_LINE;
}

static char *sums_of(const descent *d, int plane, int64_t row) {
    const vc_rolled_plane *p = &d->r.setup->planes[plane];
    return d->r.scratch + p->sums +
           row * vc_odd_pitch(vc_round_up(d->r.setup->cols, VC_ROLLED_COLS) * p->sum);
}

VC_INLINE void add_up(const char *digits, int64_t count, int lane, char *running) {
    vc_vector carry = {0};
    vc_store(running - VC_VECTOR, carry);
    for (int64_t at = 0; at < count * lane; at += VC_VECTOR) {
        vc_store(running + at, vc_running_sums(vc_load(digits + at), &carry, lane));
    }
}

static void make_running_sums(const descent *d, int plane, int64_t slot) {
    const vc_rolled_plane *p = &d->r.setup->planes[plane];
    const char *digits = digits_of(d, plane, slot);
    char *running = d->r.scratch + p->ring + slot * p->pitch + p->running + VC_CACHE_LINE;
    switch (p->running < 0 ? 0 : p->digit) {
    case 1:
        add_up(digits, d->r.width, 1, running);
        break;
    case 2:
        add_up(digits, d->r.width, 2, running);
        break;
    case 4:
        add_up(digits, d->r.width, 4, running);
        break;
    case 8:
        add_up(digits, d->r.width, 8, running);
        break;
    default:
        break;
    }
}

VC_INLINE void subtract_rows(const char *row, const char *above, int64_t count, int lane,
                             char *out) {
    for (int64_t at = 0; at < VC_CACHE_LINE + count * lane; at += VC_VECTOR) {
        vc_store(out + at, vc_subtract(vc_load(row + at), vc_load(above + at), lane));
    }
}

static void make_steps(const descent *d, int plane, int64_t slot) {
    const vc_rolled_plane *p = &d->r.setup->planes[plane];
    char *row = d->r.scratch + p->ring + slot * p->pitch;
    const char *above = row + (slot > 0 ? -1 : d->r.setup->slots - 1) * p->pitch + p->running;
#define SUBTRACT(lane) subtract_rows(row + p->running, above, d->r.width, lane, row + p->steps)
    if (p->steps) {
        p->digit == 1   ? SUBTRACT(1)
        : p->digit == 2 ? SUBTRACT(2)
        : p->digit == 4 ? SUBTRACT(4)
                        : SUBTRACT(8);
    }
}

/* The steps of the next row depend on this one too. */
static void sum_validity(const descent *d, int64_t slot) {
    make_running_sums(d, VC_VALIDITY, slot);
    d->notes[slot].has_steps = d->notes[(slot + 1) % d->r.setup->slots].has_steps = false;
}

/* False when a float is too large for the unit. */
static bool load_rows(descent *d, int64_t end) {
    vc_rolled_tile *r = &d->r;
    for (; d->loaded < end; d->loaded++) {
        const int64_t slot = slot_of(d, d->loaded);
        vc_row_note *note = &d->notes[slot];
        const vc_loaded_row row =
            VC_THIS_LEVEL(vc_load_digits)(r, d->loaded, digits_of(d, VC_VALUES, slot),
                                          (uint8_t *)digits_of(d, VC_VALIDITY, slot));
        if (!(row.largest < r->limit)) {
            d->largest = row.largest;
            return false;
        }
        make_running_sums(d, VC_VALUES, slot);
        make_steps(d, VC_VALUES, slot);
        if (row.has_holes && r->spec->needs_count) {
            sum_validity(d, slot);
        }
        d->last_holed = row.has_holes ? d->loaded : d->last_holed;
        r->rounded += row.rounded - note->rounded;
        *note = (vc_row_note){row.has_holes                   ? VC_HOLED
                              : note->validity == VC_AS_USUAL ? VC_AS_USUAL
                                                              : VC_STALE,
                              note->has_steps, row.rounded};
    }
    return true;
}

static void refresh_validity(const descent *d) {
    const vc_rolled_tile *r = &d->r;
    for (int64_t slot = 0; slot < r->setup->slots; slot++) {
        if (d->notes[slot].validity == VC_STALE) {
            char *valid = digits_of(d, VC_VALIDITY, slot);
            memset(valid, 0, (size_t)r->width);
            memset(valid + r->begin, 1, (size_t)(r->end - r->begin));
            sum_validity(d, slot);
            d->notes[slot].validity = VC_AS_USUAL;
        }
    }
    for (int64_t slot = 0; slot < r->setup->slots; slot++) {
        if (!d->notes[slot].has_steps) {
            make_steps(d, VC_VALIDITY, slot);
            d->notes[slot].has_steps = true;
        }
    }
}

static void roll(descent *d, int plane, int64_t y, int64_t rows) {
    const vc_rolling *s = d->r.setup;
    const vc_rolled_plane *own = &s->planes[plane];
    const bool starts = d->latest[plane] < 0;
    const int32_t first = starts ? 0 : own->whole_sets;
    const int32_t end = starts ? own->whole_sets : own->set_count;
    pass p = {.ring = d->r.scratch + own->ring,
              .ring_bytes = s->slots * own->pitch,
              .pitch = own->pitch,
              .top = slot_of(d, y - d->r.grid->reach_rows - 1) * own->pitch,
              .taps = own->taps,
              .changes = d->r.scratch + own->changes,
              .sums = sums_of(d, plane, 0),
              .before = starts ? NULL : sums_of(d, plane, d->latest[plane]),
              .sums_pitch = sums_of(d, plane, 1) - sums_of(d, plane, 0),
              .rows = rows};
    for (int32_t i = first; i < end; i++) {
        p.sets = own->sets + i;
        p.is_first = i == first;
        while (!own->sets[i].ends_group) {
            i++;
        }
        p.is_last = i == end - 1;
        run_pass(&d->r, &p, own->digit, own->sum);
    }
    d->latest[plane] = rows - 1;
}

/* False if there are too many. */
static bool settle_doubts(descent *d, int64_t y, int64_t first, vc_summed_row row) {
    const vc_rolled_tile *r = &d->r;
    const uint8_t *doubts = (const uint8_t *)r->scratch + r->setup->codes;
    const double cost =
        DOUBT_COST * (double)(2 * r->grid->reach_rows + 1) * (double)(2 * r->grid->reach_cols + 1) +
        200;
    int64_t count = 0;
    for (int64_t i = 0; i < row.count; i++) {
        count += doubts[i];
    }
    if ((d->allowance -= (double)count * cost) < 0) {
        return false;
    }
    vc_grid one = *r->grid;
    for (int64_t i = 0; i < row.count; i++) {
        if (doubts[i]) {
            one.targets->box = (vc_box){r->tile.layer, y, r->tile.col + first + i, 1, 1, 1};
            one.targets->cells.data = row.out + i * (int64_t)sizeof(float);
            vc_focal_reference(&one, r->tile.layer, y, one.targets->box.col, d->worker);
        }
    }
    return true;
}

/* The columns between the cuts are skipped, have windows that pass a side, are whole, and so on. */
static bool write_row(descent *d, int64_t y, int64_t i, bool is_holed) {
    const vc_rolled_tile *r = &d->r;
    const vc_focal_spec *spec = r->spec;
    const vc_rolled_plane *planes = r->setup->planes;
    const vc_target *target = r->grid->targets;
    const int64_t cols = r->tile.cols;
    const int64_t reach = r->grid->reach_cols;
    const int64_t slot = slot_of(d, y);
    const int size = vc_type_size(target->type);
    char *out = vc_result_row(target, &r->tile, y - r->tile.row, r->scratch + r->setup->results);
    int64_t cuts[4] = {
        y < spec->top || y >= spec->bottom ? cols : vc_clamp(spec->left - r->tile.col, 0, cols)};
    cuts[3] = vc_clamp(spec->right - r->tile.col, cuts[0], cols);
    const bool has_few_whole = r->end - 2 * reach - r->begin < vc_min(cols, FEW_COLS);
    cuts[1] = !spec->needs_count          ? cuts[0]
              : is_holed || has_few_whole ? cuts[3]
                                          : vc_clamp(r->begin, cuts[0], cuts[3]);
    cuts[2] = !spec->needs_count ? cuts[3] : vc_clamp(r->end - 2 * reach, cuts[1], cuts[3]);
    for (int64_t x = cuts[0] ? 0 : cuts[3]; x < cols; x = x + 1 == cuts[0] ? cuts[3] : x + 1) {
        vc_write_bits(out + x * size, size, spec->missing_bits);
    }
    for (int part = 0; part < 3; part++) {
        const int64_t x = cuts[part];
        const vc_summed_row row = {
            cuts[part + 1] - x,
            sums_of(d, VC_VALUES, i) + x * planes->sum,
            digits_of(d, VC_VALUES, slot) + (reach + x) * planes->digit,
            part == 1 ? NULL
                      : sums_of(d, VC_VALIDITY, is_holed ? i : d->latest[VC_VALIDITY]) +
                            x * planes[VC_VALIDITY].sum,
            d->notes[slot].validity == VC_HOLED
                ? (const uint8_t *)digits_of(d, VC_VALIDITY, slot) + reach + x
                : NULL,
            out + x * size};
        if (row.count > 0 && VC_THIS_LEVEL(vc_finish_sums)(r, row) &&
            !settle_doubts(d, y, x, row)) {
            return false;
        }
    }
    vc_commit_results(target, &r->tile, y - r->tile.row, out);
    return true;
}

/* Moves `first` to the first row that it has not written, and gives whether it is worth another
 * try from there. */
static bool descend(descent *d) {
    vc_rolled_tile *r = &d->r;
    const int64_t reach = r->grid->reach_rows;
    const int64_t end = r->tile.row + r->tile.rows;
    const bool meets_side = r->begin > 0 || r->end < r->width;
    const double share = (double)r->tile.cols *
                         (4 + 0.2 * ((const vc_focal_plan *)r->grid->plan)->footprint.pair_count);
    d->loaded = d->first - reach;
    d->last_holed = INT64_MIN;
    d->latest[VC_VALUES] = d->latest[VC_VALIDITY] = -1;
    d->allowance = (double)(ADVANCE_ROWS + 2 * reach) * share;
    r->rounded = 0;
    memset(d->notes, 0, (size_t)r->setup->slots * sizeof *d->notes);
    for (int64_t y = d->first, rows = 1; y < end; y += rows) {
        const bool counts = d->latest[VC_VALIDITY] >= 0;
        rows = y == d->first ? 1 : vc_min(r->setup->batch, end - y);
        if (((y - d->first) % 64 < rows || reach > 100) && vc_worker_cancelled(d->worker)) {
            break;
        }
        if (!load_rows(d, y + rows + reach)) {
            d->first = y;
            return true;
        }
        const bool is_holed = r->spec->needs_count && (d->last_holed >= y - reach - 1 ||
                                                       r->spec->min_valid > r->spec->cells);
        r->ahead = vc_prefetcher_for(&r->grid->source, r->tile.layer,
                                     d->loaded + (r->setup->batch > 1 ? 0 : ROWS_AHEAD - 1),
                                     r->left, r->setup->batch, r->width + 1);
        roll(d, VC_VALUES, y, rows);
        if (is_holed || (r->spec->needs_count && meets_side && !counts)) {
            refresh_validity(d);
            roll(d, VC_VALIDITY, y, rows);
        }
        for (int64_t i = 0; i < rows; i++) {
            d->allowance += share;
            if (!write_row(d, y + i, i, is_holed)) {
                d->first = y + i;
                return false;
            }
        }
    }
    d->first = end;
    return false;
}

/* False for floats that are too large. The unit is a normal float, and so are all sums. */
static bool choose_unit(descent *d) {
    const int bits = (int)vc_min(50, 62 - vc_bit_length(d->r.spec->cells));
    const int exponent = (int)vc_max(vc_exponent_above(d->largest) + HEADROOM, bits - 126);
    d->r.limit = (float)vc_power_of_two((int)vc_min(exponent, 100));
    d->r.unit = vc_power_of_two(exponent - bits);
    return exponent <= 100;
}

void VC_THIS_LEVEL(vc_roll_tile)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                 vc_worker *worker) {
    const vc_rolling *s = setup;
    const vc_axis *x = &grid->source.x;
    const bool shrinks = x->border == VICINAL_BORDER_SHRINK || x->border == VICINAL_BORDER_SKIP;
    descent d = {.r = {.setup = s,
                       .grid = grid,
                       .spec = &((const vc_focal_plan *)grid->plan)->spec,
                       .scratch = worker->scratch,
                       .tile = *tile,
                       .left = tile->col - grid->reach_cols - 1,
                       .width = tile->cols + 2 * grid->reach_cols},
                 .worker = worker,
                 .notes = (vc_row_note *)(worker->scratch + s->notes),
                 .first = tile->row};
    d.r.begin = shrinks ? vc_clamp(x->first - d.r.left - 1, 0, d.r.width) : 0;
    d.r.end =
        shrinks ? vc_clamp(x->first + x->length - d.r.left - 1, d.r.begin, d.r.width) : d.r.width;
    for (int tries = 0; tries <= MOST_RESTARTS && choose_unit(&d) && descend(&d); tries++) {
    }
    vc_end_streaming();
    const int64_t rest = tile->row + tile->rows - d.first;
    if (rest > 0) {
        s->leftovers->boxes[__atomic_fetch_add(&s->leftovers->count, 1, __ATOMIC_RELAXED)] =
            (vc_box){tile->layer, d.first, tile->col, 1, rest, tile->cols};
    }
    if (rest < tile->rows) {
        vc_note_method(s->context, s->is_float ? "rolling_floats" : "rolling_integers");
    }
}
