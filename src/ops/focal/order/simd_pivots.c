/* Quantiles in rectangles and discs, after Weiss, "Fast isotropic median filtering" (2025).
 *
 * Each cell has a rank of its own, and a list gives the place of each rank. A tile is done in small
 * squares, each with the part of that list that it needs, in pages of 64. Each column of results
 * keeps a pivot between two pages, and the number of its window's cells below it; those numbers
 * move down a row for all columns at once. The quantile is then found by testing which places of
 * the pages next to the pivot lie in the window. */
#include "base/simd_lanes.h"
#include "ops/focal/order/cpu.h"

#define SIDE 64 /* of a square */
#define PAGE 64
#define NO_PAGE INT16_MAX /* of an invalid cell */
#define LANES (VC_VECTOR / 2)

/* Cells in the order of their ranks. Places are bytes, and their differences wrap. */
typedef struct places {
    uint8_t *xs, *ys;
    uint16_t *ids;
    int64_t count;
} places;

/* A window in a tile's input. */
typedef struct probe {
    places list;
    vc_u8s x, y;           /* the center of a disc, or the corner of a rectangle */
    vc_u8s last_x, last_y; /* of a rectangle, from its corner */
    vc_i16s beyond;        /* the least square of a distance outside a disc */
} probe;

/* Gives bytes whose top bit is set where dx² + dy² is less than `beyond`. */
VC_INLINE vc_vector within_disc(vc_u8s dx, vc_u8s dy, vc_i16s beyond) {
#ifdef VC_X86
    typedef vc_x86_words words;
    const words x = VC_X86(abs_epi8)((words)dx);
    const words y = VC_X86(abs_epi8)((words)dy);
    const words low = VC_X86(unpacklo_epi8)(x, y);
    const words high = VC_X86(unpackhi_epi8)(x, y);
    return vc_sign_bytes((vc_i16s)VC_X86(maddubs_epi16)(low, low) - beyond,
                         (vc_i16s)VC_X86(maddubs_epi16)(high, high) - beyond);
#else
    vc_i16s halves[2];
    VC_UNROLL for (int i = 0; i < 2; i++) {
        const vc_i16s x = (vc_i16s)((vc_u16s)dx << 8 * i) >> 8;
        const vc_i16s y = (vc_i16s)((vc_u16s)dy << 8 * i) >> 8;
        halves[i] = x * x + y * y - beyond;
    }
    return vc_sign_bytes(halves[0], halves[1]);
#endif
}

/* A bit for each rank of a page that lies in the window. */
VC_INLINE uint64_t inside(const probe *p, int64_t page, bool is_disc) {
    _Alignas(VC_VECTOR) uint8_t marks[PAGE];
    VC_UNROLL for (int at = 0; at < PAGE; at += VC_VECTOR) {
        const vc_u8s dx = (vc_u8s)vc_load(p->list.xs + PAGE * page + at) - p->x;
        const vc_u8s dy = (vc_u8s)vc_load(p->list.ys + PAGE * page + at) - p->y;
#if VC_VECTOR == 64
        if (!is_disc) {
            return _mm512_mask_cmple_epu8_mask(
                _mm512_cmple_epu8_mask((__m512i)dx, (__m512i)p->last_x), (__m512i)dy,
                (__m512i)p->last_y);
        }
#endif
        vc_store(marks + at, is_disc ? within_disc(dx, dy, p->beyond)
                                     : (vc_vector)((dx <= p->last_x) & (dy <= p->last_y)));
    }
    return vc_gather_bits(marks, 0);
}

typedef struct columns {
    int16_t pivots[SIDE], below[SIDE], valid[SIDE];
} columns;

/* Adds the cells of a list that lie below the limits, or subtracts them. */
VC_INLINE void tally(const int16_t *corner, const int32_t *offsets, int64_t count, int64_t cols,
                     bool enters, bool has_holes, columns *c) {
    for (int64_t x = 0; x < cols; x += LANES) {
        const vc_i16s pivots = (vc_i16s)vc_load(c->pivots + x);
        vc_i16s below = {0};
        vc_i16s valid = {0};
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++) {
            const vc_i16s pages = (vc_i16s)vc_load(corner + x + offsets[i]);
            below += pivots > pages;
            valid += has_holes ? pages < NO_PAGE : (vc_i16s){0};
        }
        vc_store(c->below + x,
                 vc_add(vc_load(c->below + x), (vc_vector)(enters ? -below : below), 2));
        vc_store(c->valid + x,
                 vc_add(vc_load(c->valid + x), (vc_vector)(enters ? -valid : valid), 2));
    }
}

/* Finds one column's ranks, and moves its pivot to the nearer end of the page that has them. */
VC_INLINE void refine(const vc_order_tile *t, const probe *p, vc_position position, bool is_disc,
                      columns *c, int64_t x) {
    const int64_t rank = position.low;
    int64_t page = c->pivots[x];
    int64_t first = c->below[x]; /* the number in the window of the page's first rank */
    uint64_t bits = 0;
    const int64_t down = rank < first;
    page -= down;
    bits = inside(p, page, is_disc);
    first -= -down & vc_count_bits(bits);
    while (rank < first) {
        bits = inside(p, --page, is_disc);
        first -= vc_count_bits(bits);
    }
    while (rank >= first + vc_count_bits(bits)) {
        first += vc_count_bits(bits);
        bits = inside(p, ++page, is_disc);
    }
    const int64_t up = 2 * (rank - first) >= vc_count_bits(bits);
    c->pivots[x] = (int16_t)(page + up);
    c->below[x] = (int16_t)(first + (-up & vc_count_bits(bits)));
    bits = vc_drop_lowest_bits(bits, (int)(rank - first));
    t->low[x] = p->list.ids[PAGE * page + vc_lowest_bit(bits)];
    bits &= bits - (position.share > 0);
    while (!bits) {
        bits = inside(p, ++page, is_disc);
    }
    t->high[x] = p->list.ids[PAGE * page + vc_lowest_bit(bits)];
}

static probe rectangle_at(places list, int64_t x, int64_t y, int64_t cols, int64_t rows) {
    const vc_u8s zero = {0};
    return (probe){list,
                   zero + (uint8_t)x,
                   zero + (uint8_t)y,
                   zero + (uint8_t)(cols - 1),
                   zero + (uint8_t)(rows - 1),
                   {0}};
}

static places places_in(void *room, int64_t cells) {
    const int64_t bytes = vc_round_up(cells + 1, PAGE);
    return (places){room, (uint8_t *)room + bytes, (uint16_t *)room + bytes, 0};
}

/* Also gives each cell the page of an invalid one. */
static places list_places(const vc_order_tile *t, int16_t *pages) {
    const int64_t pitch = t->setup->pitch;
    places all = places_in(t->table, t->cells);
    for (int64_t y = 0, rows = t->cells / pitch; y < rows; y++) {
        const uint32_t *ids = t->ids + y * pitch;
        for (int64_t x = 0; x < pitch; x++) {
            const uint32_t id = ids[x];
            all.xs[id] = (uint8_t)x;
            all.ys[id] = (uint8_t)y;
        }
    }
    for (int64_t i = 0, cells = t->cells; i < cells; i++) {
        pages[i] = NO_PAGE;
    }
    all.count = t->count;
    return all;
}

/* Lists the cells in a rectangle, and notes their pages. */
static places select_places(const probe *rectangle, int64_t pitch, places own,
                            int16_t *restrict pages) {
    const probe p = *rectangle;
    for (int64_t first = 0; first < p.list.count; first += PAGE) {
        uint64_t bits =
            inside(&p, first / PAGE, false) & vc_bit_range(0, vc_min(p.list.count - first, PAGE));
        for (; bits; bits &= bits - 1) {
            own.ids[own.count++] = (uint16_t)(first + vc_lowest_bit(bits));
        }
    }
    for (int64_t i = 0; i < own.count; i++) {
        const int64_t x = p.list.xs[own.ids[i]];
        const int64_t y = p.list.ys[own.ids[i]];
        own.xs[i] = (uint8_t)x;
        own.ys[i] = (uint8_t)y;
        pages[y * pitch + x] = (int16_t)((uint64_t)i / PAGE);
    }
    return own;
}

/* Fills the last page with a place that lies in none of a square's windows. `x` and `y` are the
 * center of its first. */
static void fill_page(places list, int64_t x, int64_t y) {
    const size_t rest = (size_t)(-list.count & (PAGE - 1));
    memset(list.xs + list.count, (uint8_t)(x + INT8_MAX), rest);
    memset(list.ys + list.count, (uint8_t)y, rest);
}

/* The square's corner in the whole tile's input is (`top`, `left`). */
VC_INLINE void descend(const vc_order_tile *square, places list, const int16_t *corner, int64_t top,
                       int64_t left, bool is_disc, bool has_holes) {
    const vc_order_tile t = *square;
    const vc_moves *moves = &t.setup->moves;
    const int64_t reach_x = t.grid->reach_cols;
    const int64_t reach_y = t.grid->reach_rows;
    const vc_position usual = vc_position_of(t.spec->quantile, t.spec->cells);
    probe p = rectangle_at(list, left + is_disc * reach_x, top + is_disc * reach_y, 2 * reach_x + 1,
                           2 * reach_y + 1);
    const vc_u8s first_x = p.x;
    columns c = {0};
    p.beyond += (int16_t)t.setup->disc_limit;
    for (int x = 0; x < SIDE; x++) {
        c.pivots[x] = (int16_t)(list.count * usual.low / t.spec->cells / PAGE);
    }
    tally(corner, moves->cells, t.spec->cells, t.tile.cols, true, has_holes, &c);
    for (int64_t row = 0; row < t.tile.rows; row++, p.y += 1, corner += t.setup->pitch) {
        if (row > 0) {
            tally(corner, moves->down.entering, moves->down.count, t.tile.cols, true, has_holes,
                  &c);
            tally(corner, moves->down.leaving, moves->down.count, t.tile.cols, false, has_holes,
                  &c);
        }
        p.x = first_x;
        for (int64_t x = 0; x < t.tile.cols; x++, p.x += 1) {
            const uint32_t count = t.counts[x] = has_holes ? (uint32_t)c.valid[x] : t.spec->cells;
            if (!has_holes || count > 0) {
                refine(&t, &p, has_holes ? vc_position_of(t.spec->quantile, count) : usual, is_disc,
                       &c, x);
            } else {
                t.low[x] = t.high[x] = 0;
            }
        }
        VC_THIS_LEVEL(vc_write_order_row)(square, row);
    }
}

void VC_THIS_LEVEL(vc_follow_pivots)(vc_order_tile *whole) {
    const vc_order_setup *s = whole->setup;
    if (!whole->is_unique) {
        VC_THIS_LEVEL(vc_make_unique)(whole);
    }
    int16_t *pages = (int16_t *)whole->entries;
    const places all = list_places(whole, pages);
    for (int64_t i = 0; i < vc_box_pieces(&whole->tile, 1, SIDE, SIDE); i++) {
        vc_order_tile t = *whole;
        t.tile = vc_box_piece(&whole->tile, 1, SIDE, SIDE, i);
        const int64_t top = t.tile.row - whole->tile.row;
        const int64_t left = t.tile.col - whole->tile.col;
        const int64_t rows = t.tile.rows + 2 * t.grid->reach_rows;
        const int64_t cols = t.tile.cols + 2 * t.grid->reach_cols;
        const probe input = rectangle_at(all, left, top, cols, rows);
        const places list = select_places(&input, s->pitch, places_in(all.ids, rows * cols), pages);
        fill_page(list, left + t.grid->reach_cols, top + t.grid->reach_rows);
        t.valid += top * s->pitch + left;
#define DESCEND(is_disc, has_holes)                                                                \
    descend(&t, list, pages + top * s->pitch + left, top, left, is_disc, has_holes)
        if (list.count < rows * cols) {
            s->disc_limit ? DESCEND(true, true) : DESCEND(false, true);
        } else {
            s->disc_limit ? DESCEND(true, false) : DESCEND(false, false);
        }
    }
}
