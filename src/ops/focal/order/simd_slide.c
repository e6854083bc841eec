/* The order statistics of tiles with many values. One window winds over the tile, right and left
 * along its rows.
 *
 * For a quantile each cell has a rank of its own, and the window is a bit set of ranks. The method
 * keeps a pivot word in that set, and the number of bits below it. For the other statistics the
 * window is a histogram. The mode is searched for again only when it no longer beats a bound on all
 * the other values. */
#include "base/simd_lanes.h"
#include "ops/focal/order/cpu.h"

typedef enum kind { QUANTILE, QUANTILE_WITH_HOLES, MODE, VARIETY, SHANNON } kind;

typedef struct slider {
    uint32_t invalid, cells;
    uint64_t *bits;
    uint32_t word, below, holes;

    uint32_t *counts;
    const int64_t *entropy;
    int64_t sum; /* of the values that are there, or of their terms; the invalid one too */
    bool is_majority;
    uint32_t mode;
    uint64_t bound;
} slider;

/* `times` is 1, or −1 for cells that leave. */
VC_INLINE void apply(slider *s, const uint32_t *corner, const int32_t *offsets, int64_t count,
                     int times, kind k) {
    const uint32_t pivot = 64 * s->word;
    uint32_t below = 0;
    uint32_t holes = 0;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        const uint32_t id = corner[offsets[i]];
        if (k <= QUANTILE_WITH_HOLES) {
            s->bits[id / 64] ^= 1ULL << id % 64;
            below += id < pivot;
            holes += k == QUANTILE_WITH_HOLES && id == s->invalid;
            continue;
        }
        const uint32_t before = s->counts[id];
        const uint32_t after = s->counts[id] = before + (uint32_t)times;
        s->sum += k == SHANNON   ? s->entropy[after] - s->entropy[before]
                  : k == VARIETY ? (times > 0 ? before == 0 : -(after == 0))
                                 : 0;
    }
    s->below += below * (uint32_t)times;
    s->holes += holes * (uint32_t)times;
}

VC_INLINE uint64_t key_of(const slider *s, uint32_t id) {
    return vc_mode_key(id == s->invalid ? 0 : s->counts[id], id, s->is_majority);
}

/* Only cells that enter can help a value toward the majority; toward the minority, any can. */
VC_INLINE void lower_bound(slider *s, const uint32_t *corner, const int32_t *offsets,
                           int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const uint32_t id = corner[offsets[i]];
        const uint64_t key = key_of(s, id) | -(uint64_t)(id == s->mode);
        s->bound = key < s->bound ? key : s->bound;
    }
}

VC_INLINE void move(slider *s, const uint32_t *corner, vc_move_lists lists, kind k) {
    apply(s, corner, lists.leaving, lists.count, -1, k);
    apply(s, corner, lists.entering, lists.count, 1, k);
    if (k == MODE) {
        lower_bound(s, corner, lists.entering, lists.count);
        lower_bound(s, corner, lists.leaving, s->is_majority ? 0 : lists.count);
    }
}

/* Searches all ids for the mode, in loops that vectorize. */
static void seek_mode_by_id(slider *s) {
    const uint32_t *restrict counts = s->counts;
    const uint32_t flip = s->is_majority ? UINT32_MAX : 0;
    const uint32_t less = !s->is_majority;
    uint32_t best = UINT32_MAX;
    uint32_t second = UINT32_MAX;
    uint32_t mode = UINT32_MAX;
    for (int64_t id = 0, count = s->invalid; id < count; id++) {
        const uint32_t score = (counts[id] ^ flip) - less;
        best = score < best ? score : best;
    }
    for (uint32_t id = 0, count = s->invalid; id < count; id++) {
        const uint32_t tried = id | -(uint32_t)((counts[id] ^ flip) - less != best);
        mode = tried < mode ? tried : mode;
    }
    for (uint32_t id = 0, count = s->invalid; id < count; id++) {
        const uint32_t score = ((counts[id] ^ flip) - less) | -(uint32_t)(id == mode);
        second = score < second ? score : second;
    }
    s->mode = mode;
    s->bound = (uint64_t)second << 32 | (second == best ? mode + 1 : 0);
}

static void seek_mode(slider *s, const uint32_t *corner, const int32_t *cells) {
    if (s->invalid < 4 * (uint64_t)s->cells) {
        seek_mode_by_id(s);
        return;
    }
    uint64_t best = UINT64_MAX;
    for (uint32_t i = 0; i < s->cells; i++) {
        const uint64_t key = key_of(s, corner[cells[i]]);
        best = key < best ? key : best;
    }
    s->mode = s->cells ? (uint32_t)best : s->invalid;
    s->bound = UINT64_MAX;
    lower_bound(s, corner, cells, s->cells);
}

VC_INLINE uint32_t find_rank(slider *s, uint32_t rank) {
    while (s->below > rank) {
        s->below -= (uint32_t)vc_count_bits(s->bits[--s->word]);
    }
    for (uint32_t here = 0; s->below + (here = (uint32_t)vc_count_bits(s->bits[s->word])) <= rank;
         s->word++) {
        s->below += here;
    }
    const uint64_t bits = vc_drop_lowest_bits(s->bits[s->word], (int)(rank - s->below));
    return 64 * s->word + (uint32_t)vc_lowest_bit(bits);
}

VC_INLINE void answer(slider *s, const vc_order_tile *t, const uint32_t *corner, int64_t col,
                      kind k) {
    const uint32_t holes = k <= QUANTILE_WITH_HOLES ? s->holes : s->counts[s->invalid];
    t->counts[col] = s->cells - holes;
    if (k <= QUANTILE_WITH_HOLES) {
        const vc_position p = vc_position_of(t->spec->quantile, s->cells - holes);
        t->low[col] = holes < s->cells ? find_rank(s, p.low) : 0;
        t->high[col] = p.share > 0 ? find_rank(s, p.low + 1) : t->low[col];
    } else if (k == MODE) {
        if (holes < s->cells && key_of(s, s->mode) >= s->bound) {
            slider copy = *s;
            seek_mode(&copy, corner, t->setup->moves.cells);
            s->mode = copy.mode, s->bound = copy.bound;
        }
        t->low[col] = s->mode;
    } else if (k == VARIETY) {
        t->low[col] = (uint32_t)s->sum - (holes > 0);
    } else {
        t->terms[col] = s->sum - s->entropy[holes];
    }
}

VC_INLINE void slide(const vc_order_tile *tile, kind k) {
    const vc_order_tile t = *tile;
    const vc_moves moves = t.setup->moves;
    const vc_move_lists left = {moves.right.count, moves.right.leaving, moves.right.entering};
    slider s = {.invalid = t.count,
                .cells = t.spec->cells,
                .bits = (uint64_t *)t.table,
                .counts = t.table,
                .entropy = moves.entropy,
                .is_majority = t.spec->stat == VICINAL_STAT_MAJORITY};
    const uint32_t *corner = t.ids;
    memset(t.table, 0,
           k <= QUANTILE_WITH_HOLES ? t.count / 8 + 8 : (t.count + (size_t)1) * sizeof *s.counts);
    apply(&s, corner, moves.cells, s.cells, 1, k);
    for (int64_t row = 0; row < t.tile.rows && !(s.cells > 1000 && vc_worker_cancelled(t.worker));
         row++) {
        const bool goes_left = row % 2;
        const vc_move_lists along = goes_left ? left : moves.right;
        if (row > 0) {
            move(&s, corner += t.setup->pitch, moves.down, k);
        }
        for (int64_t i = 0; i < t.tile.cols; i++) {
            if (i > 0) {
                move(&s, corner + !goes_left, along, k);
                corner += goes_left ? -1 : 1;
            }
            answer(&s, &t, corner, goes_left ? t.tile.cols - 1 - i : i, k);
        }
        VC_THIS_LEVEL(vc_write_order_row)(tile, row);
    }
}

void VC_THIS_LEVEL(vc_slide_window)(vc_order_tile *t) {
    const vicinal_stat stat = t->spec->stat;
    if (vc_is_quantile(stat) && !t->is_unique) {
        VC_THIS_LEVEL(vc_make_unique)(t);
    }
    if (vc_is_quantile(stat) && t->has_holes) {
        slide(t, QUANTILE_WITH_HOLES);
    } else if (vc_is_quantile(stat)) {
        slide(t, QUANTILE);
    } else if (stat == VICINAL_STAT_VARIETY) {
        slide(t, VARIETY);
    } else if (stat == VICINAL_STAT_SHANNON) {
        slide(t, SHANNON);
    } else {
        slide(t, MODE);
    }
}
