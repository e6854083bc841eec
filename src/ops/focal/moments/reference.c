/* The definition of the variance: n·Σx² − (Σx)² by long arithmetic, over every cell of the window.
 */
#include "ops/focal/moments/arithmetic.h"
#include "ops/focal/moments/paths.h"

/* Enough digits of 16 bits for the square of any sum, in units of the least double. */
#define DIGITS 136

/* Digits may be negative or too large until they are carried. */
typedef struct window_moments {
    vicinal_type type;
    uint32_t count;
    bool has_infinity;
    int64_t sum[DIGITS], squares[2 * DIGITS];
} window_moments;

static void carry(int64_t *digits, int count) {
    for (int i = 0; i + 1 < count; i++) {
        digits[i + 1] += digits[i] >> 16;
        digits[i] &= 0xffff;
    }
}

static void add_cell(void *state, int64_t dy, int64_t dx, uint64_t bits) {
    (void)dy, (void)dx;
    window_moments *m = state;
    const vc_term term = vc_cell_term(bits, m->type);
    m->count++;
    if (term.exponent == VC_INFINITE_EXPONENT) {
        m->has_infinity = true;
        return;
    }
    const int at = (term.exponent - VC_LEAST_EXPONENT) / 16;
    const int shift = (term.exponent - VC_LEAST_EXPONENT) % 16;
    int64_t digits[5] = {(uint16_t)(term.magnitude << shift)};
    for (int i = 1; i < 5; i++) {
        digits[i] = (uint16_t)(term.magnitude >> 1 >> (16 * i - shift - 1));
    }
    for (int i = 0; i < 5; i++) {
        m->sum[at + i] += term.negative ? -digits[i] : digits[i];
        for (int j = 0; j < 5; j++) {
            m->squares[2 * at + i + j] += digits[i] * digits[j];
        }
    }
    if (m->count % (1 << 24) == 0) {
        carry(m->squares, 2 * DIGITS);
    }
}

/* Leaves the spread in place of the squares. */
static void find_spread(window_moments *m) {
    carry(m->sum, DIGITS);
    if (m->sum[DIGITS - 1] < 0) {
        for (int i = 0; i < DIGITS; i++) {
            m->sum[i] = -m->sum[i];
        }
        carry(m->sum, DIGITS);
    }
    carry(m->squares, 2 * DIGITS);
    for (int i = 0; i < 2 * DIGITS; i++) {
        m->squares[i] *= m->count;
    }
    for (int i = 0; i < DIGITS; i++) {
        for (int j = 0; m->sum[i] != 0 && j < DIGITS; j++) {
            m->squares[i + j] -= m->sum[i] * m->sum[j];
        }
    }
    carry(m->squares, 2 * DIGITS);
}

static double result_of(window_moments *m, bool takes_root) {
    find_spread(m);
    int next = 2 * DIGITS - 1;
    while (next > 0 && m->squares[next] == 0) {
        next--;
    }
    /* Take pairs of bits from the top until there are over 60. The last is a sticky bit, which is
     * set if any lower bit is. */
    uint64_t leading = 0;
    int pairs = 8 * (next + 1);
    for (; pairs > 0 && leading >> 60 == 0; pairs--) {
        leading = leading << 2 | (m->squares[(pairs - 1) / 8] >> (pairs - 1) % 8 * 2 & 3);
    }
    leading |= (m->squares[pairs / 8] & ((1 << pairs % 8 * 2) - 1)) != 0;
    for (int i = 0; i < pairs / 8; i++) {
        leading |= m->squares[i] != 0;
    }
    const vc_spread spread = {(double)leading, pairs + VC_LEAST_EXPONENT};
    return vc_spread_result(spread, m->count, takes_root);
}

void vc_moments_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                          vc_worker *worker) {
    const vc_focal_spec *spec = &((const vc_focal_plan *)grid->plan)->spec;
    window_moments m = {.type = grid->source.type};
    vc_term center;
    if (vc_visit_window(grid, layer, y, x, worker, add_cell, &m)) {
        vc_store_moment(spec, &grid->targets[0], layer, y, x,
                        vc_focal_term(spec, &grid->source, layer, y, x, &center), m.count,
                        m.has_infinity ? NAN : result_of(&m, spec->stat == VICINAL_STAT_STD));
    }
}
