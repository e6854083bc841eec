/* The order statistics of tiles with few values. For each value, the cells that have it make a
 * plane of bits, and the counts of all windows roll down that plane in vectors. Two planes share
 * the halves of a byte. A quantile counts the cells up to each value instead, and needs only the
 * values between the tile's least and greatest result.
 *
 * The including file defines `tally`, an unsigned type that holds a window's cells. */
#include "base/simd.h"
#include "ops/focal/order/cpu.h"

#define VECTORS (VC_RIBBON_BYTES / VC_VECTOR)
#define LANE ((int)sizeof(tally))
#define ALL_BITS ((tally)-1)
/* Half a byte holds the change from this many taps, with a bias of as many so that it is not
 * negative. A byte holds 18 such changes. */
#define FEW_TAPS 7
#define MANY_TAPS (18 * FEW_TAPS)

typedef struct planes {
    vc_order_tile *t;
    int64_t results;
    char *ids; /* bytes if they fit, else uint16 */
    uint8_t *hits;
    /* For each result. */
    tally *found[2]; /* in the planes at hand */
    tally *counts, *low, *high, *best, *ranks[2];
    int64_t *terms; /* in the place of `best` and what follows */
} planes;

/* Gives the changes in both planes from some of the taps, as signed bytes. */
VC_INLINE void sum_taps(const uint8_t *corner, vc_move_lists lists, int64_t first, bool subtracts,
                        vc_u8s changes[2][VECTORS]) {
    const int64_t end = vc_min(first + MANY_TAPS, lists.count);
    const uint8_t bias = (uint8_t)(-FEW_TAPS * vc_ceil_div(end - first, FEW_TAPS));
    VC_UNROLL for (int k = 0; k < VECTORS; k++) {
        changes[0][k] = changes[1][k] = (vc_u8s){0} + bias;
    }
    for (; first < end; first += FEW_TAPS) {
        vc_u8s both[VECTORS];
        VC_UNROLL for (int k = 0; k < VECTORS; k++) { both[k] = (vc_u8s){0} + 0x11 * FEW_TAPS; }
        VC_UNROLL for (int64_t i = first; i < first + FEW_TAPS; i++) {
            if (i == end) {
                break;
            }
            VC_UNROLL for (int k = 0; k < VECTORS; k++) {
                both[k] += (vc_u8s)vc_load(corner + lists.entering[i] + k * VC_VECTOR);
                if (subtracts) {
                    both[k] -= (vc_u8s)vc_load(corner + lists.leaving[i] + k * VC_VECTOR);
                }
                VC_KEEP_IN_REGISTER(both[k]);
            }
        }
        VC_UNROLL for (int k = 0; k < VECTORS; k++) {
            changes[0][k] += both[k] & 15;
            changes[1][k] += (vc_u8s)((vc_u16s)both[k] >> 4) & 15;
        }
    }
}

/* Sets a ribbon of both planes' counts at `at`, from those `back` before it. */
VC_INLINE void add_taps(const planes *p, const uint8_t *corner, vc_move_lists lists, bool subtracts,
                        int64_t at, int64_t back) {
    for (int64_t first = 0; first < lists.count || first == 0; first += MANY_TAPS, back = 0) {
        vc_u8s changes[2][VECTORS];
        sum_taps(corner, lists, first, subtracts, changes);
        VC_UNROLL for (int k = 0; k < 2 * LANE * VECTORS; k++) {
            const int part = k / 2 % LANE;
            const vc_vector change =
                vc_widen((vc_vector)changes[k % 2][k / 2 / LANE], part * 2 / LANE, 1);
            tally *counts = p->found[k % 2] + at + k / 2 * VC_VECTOR / LANE;
            vc_store(counts, vc_add(vc_load(counts - back),
                                    LANE == 2 ? change : vc_widen(change, part % 2, 2), LANE));
        }
    }
}

VC_INLINE bool has_byte_ids(const vc_order_tile *t) { return t->count <= UINT8_MAX; }

#define MARK_HITS(id)                                                                              \
    for (int64_t i = 0, cells = p.t->cells; i < cells; i++) {                                      \
        const id own = ((const id *)ids)[i];                                                       \
        const id low = (id)(own - first) <= (id)(last - first) ? 1 : 0;                            \
        const id high = (id)(own - other_first) <= (id)(other_last - other_first) ? 16 : 0;        \
        hits[i] = (uint8_t)(low | high);                                                           \
    }

/* Counts in each window the cells whose ids are from `first` to `last`, and from `other_first` to
 * `other_last`. */
static void count_planes(const planes *all, uint16_t first, uint16_t last, uint16_t other_first,
                         uint16_t other_last) {
    const planes p = *all;
    const vc_order_setup *s = p.t->setup;
    const vc_move_lists whole = {(int32_t)p.t->spec->cells, s->moves.cells, NULL};
    const vc_move_lists down = s->moves.down;
    const int64_t rows = p.t->tile.rows;
    const int64_t pitch = s->result_pitch;
    const char *restrict ids = p.ids;
    uint8_t *restrict hits = p.hits;
    if (has_byte_ids(p.t)) {
        MARK_HITS(uint8_t)
    } else {
        MARK_HITS(uint16_t)
    }
    memset(p.found[0], 0, LANE * (size_t)pitch);
    memset(p.found[1], 0, LANE * (size_t)pitch);
    for (int64_t x = 0; x < pitch; x += VC_RIBBON_BYTES) {
        add_taps(&p, hits + x, whole, false, x, 0);
        for (int64_t row = 1; row < rows; row++) {
            add_taps(&p, hits + row * s->pitch + x, down, true, row * pitch + x, pitch);
        }
    }
}

static void weigh_value(const planes *p, tally id, const tally *restrict found) {
    const vicinal_stat stat = p->t->spec->stat;
    const int64_t *entropy = p->t->setup->moves.entropy;
    const int64_t results = p->results;
    tally *restrict low = p->low;
    if (stat == VICINAL_STAT_SHANNON) {
        for (int64_t i = 0; i < results; i++) {
            p->terms[i] += entropy[found[i]];
        }
    } else if (stat == VICINAL_STAT_VARIETY) {
        for (int64_t i = 0; i < results; i++) {
            low[i] += found[i] != 0;
        }
    } else {
        /* For a minority, a count of 1 scores most and one of 0 nothing. */
        const tally sign = stat == VICINAL_STAT_MAJORITY ? 1 : ALL_BITS;
        tally *restrict best = p->best;
        for (int64_t i = 0; i < results; i++) {
            const tally score = (tally)((uint32_t)found[i] * sign);
            const tally before = best[i];
            low[i] ^= (low[i] ^ id) & -(tally)(score > before);
            best[i] = score > before ? score : before;
        }
    }
}

/* The id at a rank is the number of values up to which the window has too few cells. This moves
 * each result's ids past one more value where that is due, and gives false once none moved. */
static bool pass_value(const planes *p, const tally *restrict found, bool goes_up) {
    const int64_t results = p->results;
    const tally *restrict counts = p->counts;
    tally any = 0;
    for (int side = 0; side < 2; side++) {
        const tally *restrict ranks = p->ranks[side];
        tally *restrict ids = side ? p->high : p->low;
        const tally step = goes_up ? 1 : ALL_BITS;
        const tally flip = goes_up ? ALL_BITS : 0;
        for (int64_t i = 0; i < results; i++) {
            const tally moves = (-(tally)(found[i] > ranks[i]) ^ flip) & -(tally)(counts[i] > 0);
            ids[i] += moves & step;
            any |= moves;
        }
    }
    return any;
}

static uint32_t probe(const vc_order_tile *t, int64_t row, int64_t col) {
    const uint32_t *corner = t->ids + row * t->setup->pitch + col;
    uint32_t *counts = memset(t->table, 0, (t->count + (size_t)1) * sizeof *counts);
    for (uint32_t k = 0; k < t->spec->cells; k++) {
        counts[corner[t->setup->moves.cells[k]]]++;
    }
    const uint32_t rank = vc_position_of(t->spec->quantile, t->spec->cells - counts[t->count]).low;
    uint32_t id = 0;
    for (uint32_t below = counts[0]; below <= rank && id + 1 < t->count;) {
        below += counts[++id];
    }
    return id;
}

/* False if that takes more than `budget` planes after all. */
static bool find_quantiles(const planes *p, uint32_t start, int64_t budget) {
    const vc_order_tile *t = p->t;
    const vc_quantile quantile = t->spec->quantile;
    for (int64_t i = 0, results = p->results; i < results; i++) {
        const vc_position position = vc_position_of(quantile, p->counts[i]);
        p->ranks[0][i] = (tally)position.low;
        p->ranks[1][i] = (tally)(position.low + (position.share > 0));
    }
    for (int64_t i = 0, results = p->results; i < results; i++) {
        p->low[i] = p->high[i] = (tally)start;
    }
    /* Upward the planes are those of the ids from `start` on, and downward those below it. */
    for (int goes_up = 0; goes_up < 2; goes_up++) {
        const int64_t step = goes_up ? 1 : -1;
        const int64_t end = goes_up ? t->count - 1LL : -1;
        bool goes_on = true;
        for (int64_t id = start - 1LL + goes_up;
             goes_on && (end - id) * step > 0 && (budget -= 2) >= 0; id += 2 * step) {
            count_planes(p, 0, (uint16_t)id, 0, (uint16_t)(id + step));
            goes_on = pass_value(p, p->found[0], goes_up) && id + step != end &&
                      pass_value(p, p->found[1], goes_up) && !vc_worker_cancelled(t->worker);
        }
    }
    return budget >= 0;
}

static planes begin_planes(vc_order_tile *t) {
    const int64_t pitch = t->setup->result_pitch;
    const int64_t results = t->tile.rows * pitch;
    tally *all = memset(t->results, 0, VC_RESULT_TALLIES * sizeof *all * (size_t)results);
    const planes p = {t,
                      results,
                      (char *)t->entries,
                      (uint8_t *)t->spare,
                      {all, all + 8 * results},
                      all + results,
                      all + 2 * results,
                      all + 3 * results,
                      all + 4 * results,
                      {all + 5 * results, all + 6 * results},
                      (int64_t *)(all + 4 * results)};
    const uint32_t *restrict ids = t->ids;
    char *restrict narrow = p.ids;
    for (int64_t i = 0, cells = has_byte_ids(t) ? t->cells : 0; i < cells; i++) {
        vc_write_bits(narrow + i, 1, ids[i]);
    }
    for (int64_t i = 0, cells = has_byte_ids(t) ? 0 : t->cells; i < cells; i++) {
        vc_write_bits(narrow + 2 * i, 2, ids[i]);
    }
    memset(p.hits + t->cells, 0, VC_RIBBON_BYTES);
    if (t->has_holes) {
        count_planes(&p, 0, (uint16_t)(t->count - 1), 0, 0);
        memcpy(p.counts, p.found[0], LANE * (size_t)results);
    }
    const tally cells = (tally)t->spec->cells;
    for (int64_t row = 0; row < t->tile.rows; row++) {
        for (int64_t i = 0, cols = t->has_holes ? 0 : t->tile.cols; i < cols; i++) {
            p.counts[row * pitch + i] = cells;
        }
        memset(p.counts + row * pitch + t->tile.cols, 0, LANE * (size_t)(pitch - t->tile.cols));
    }
    return p;
}

/* Gives how many planes cost as much as the other method, by rough counts of cycles for a
 * result. */
static int64_t affordable(const vc_order_tile *t) {
    const vc_moves *moves = &t->setup->moves;
    const vicinal_stat stat = t->spec->stat;
    const double taps = 2.0 * moves->down.count + (double)t->spec->cells / (double)t->tile.rows;
    const double plane =
        ((0.6 * taps + 30) / VC_VECTOR + (stat == VICINAL_STAT_SHANNON ? 1.5 : 0)) *
        (double)t->setup->result_pitch / (double)t->tile.cols;
    const double sliding = 40 + moves->right.count * (vicinal_stat_is_cell(stat) ? 10.0 : 6.0);
    return (int64_t)((t->setup->has_histograms && t->count <= VC_MOST_BINS ? 10
                      : t->setup->has_pivots ? 20 + 0.6 * moves->right.count
                                             : sliding) /
                     plane);
}

static bool count_by_planes(vc_order_tile *t) {
    const int64_t budget = affordable(t);
    const bool is_quantile = vc_is_quantile(t->spec->stat);
    if (t->is_unique || t->count >= UINT16_MAX || (!is_quantile && t->count > budget)) {
        return false;
    }
    uint32_t least = UINT32_MAX;
    uint32_t greatest = 0;
    /* If all planes are affordable, one probe tells where to start. */
    for (int i = 0; is_quantile && i < (t->count > budget ? 9 : 1); i++) {
        const uint32_t id =
            probe(t, (t->tile.rows - 1) * (i / 3) / 2, (t->tile.cols - 1) * (i % 3) / 2);
        least = id < least ? id : least;
        greatest = id > greatest ? id : greatest;
    }
    if (is_quantile && t->count > budget && 1.5 * (greatest - least) + 2 > (double)budget) {
        return false;
    }
    const planes p = begin_planes(t);
    if (is_quantile && !find_quantiles(&p, (least + greatest) / 2, 3 * budget / 2 + 4)) {
        return false;
    }
    for (uint32_t id = 0; !is_quantile && id < t->count && !vc_worker_cancelled(t->worker); id++) {
        if (id % 2 == 0) {
            count_planes(&p, (uint16_t)id, (uint16_t)id, (uint16_t)(id + 1), (uint16_t)(id + 1));
        }
        weigh_value(&p, (tally)id, p.found[id % 2]);
    }
    for (int64_t row = 0; row < t->tile.rows; row++) {
        const int64_t first = row * t->setup->result_pitch;
        for (int64_t i = 0, cols = t->tile.cols; i < cols; i++) {
            t->low[i] = p.low[first + i];
            t->high[i] = p.high[first + i];
            t->counts[i] = p.counts[first + i];
        }
        if (t->spec->stat == VICINAL_STAT_SHANNON) {
            memcpy(t->terms, p.terms + first, (size_t)t->tile.cols * sizeof *t->terms);
        }
        VC_THIS_LEVEL(vc_write_order_row)(t, row);
    }
    return true;
}
