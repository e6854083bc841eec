/* Canny's hysteresis on bit planes, 64 pixels at a time.
 *
 * A few sweeps down and up settle nearly all chains. A flood fill from word to word settles the
 * rest. It revisits a word only when that has gained a pixel, so no shape of chain costs more than
 * one step for each of its pixels. The result is the set of ridges that are connected to a strong
 * one, whatever the order. */
#include "base/simd.h"
#include "ops/edges/cpu/cpu.h"

#define SWEEPS 4

void VC_THIS_LEVEL(vc_pack_classes)(const vc_edge_tile *tile, int64_t y, const uint8_t *classes) {
    const vc_ridge_planes *planes = tile->planes;
    const int64_t start = tile->box.layer * planes->layer_pitch + y * planes->pitch;
    const int64_t words = vc_ceil_div(tile->box.cols, 64);
    uint64_t *restrict weak = planes->weak + start + tile->box.col / 64;
    uint64_t *restrict strong = planes->strong + start + tile->box.col / 64;
    for (int64_t i = 0; i < words; i++) {
        weak[i] = vc_gather_bits(classes + 64 * i, 0);
        strong[i] = vc_gather_bits(classes + 64 * i, 7);
    }
    const uint64_t inside = UINT64_MAX >> (64 * words - tile->box.cols);
    weak[words - 1] &= inside;
    strong[words - 1] &= inside;
}

void VC_THIS_LEVEL(vc_ridges_of_classes)(const vc_edge_tile *tile) {
    const vc_box *box = &tile->box;
    uint8_t *classes = vc_edge_line(tile, VC_OUT_LINES);
    for (int64_t y = box->row; y < box->row + box->rows; y++) {
        vc_copy_cells((char *)classes, 1, vc_target_at(tile->targets, box->layer, y, box->col),
                      tile->targets->cells.col_stride, box->cols, 1, false);
        VC_THIS_LEVEL(vc_pack_classes)(tile, y, classes);
    }
}

void VC_THIS_LEVEL(vc_draw_edges)(const vc_edge_tile *tile) {
    const vc_box box = tile->box;
    const vc_ridge_planes *planes = tile->planes;
    for (int64_t y = box.row; y < box.row + box.rows; y++) {
        const uint64_t *bits =
            planes->strong + box.layer * planes->layer_pitch + y * planes->pitch + box.col / 64;
        char *out = vc_result_row(tile, 0, y);
        int64_t x = 0;
        for (; x + VC_VECTOR <= box.cols; x += VC_VECTOR) {
            vc_store(out + x, vc_spread_bits(bits[x >> 6] >> (x & 63)));
        }
        if (x < box.cols) {
            const vc_vector last = vc_spread_bits(bits[x >> 6] >> (x & 63));
            memcpy(out + x, &last, (size_t)(box.cols - x));
        }
        vc_target_commit(tile->targets, box.layer, y, box.col, out, box.cols);
    }
}

/* The pixels of a word that are, or are beside, a set pixel of its row. */
VC_INLINE uint64_t beside(const uint64_t *word) {
    return *word | *word << 1 | *word >> 1 | word[-1] >> 63 | word[1] << 63;
}

/* The runs of set bits in `weak` that hold a seed. The carry of an addition fills them toward the
 * high bits, and shifts of doubling length toward the low bits. */
VC_INLINE uint64_t fill_runs(uint64_t seeds, uint64_t weak) {
    seeds |= ((weak + seeds) ^ weak) & weak;
    for (int step = 1; step < 64; step *= 2) {
        seeds |= seeds >> step & weak;
        weak &= weak >> step;
    }
    return seeds;
}

VC_INLINE void sweep_row(uint64_t *restrict strong, const uint64_t *restrict before,
                         const uint64_t *restrict weak, int64_t words) {
    for (int64_t i = 0; i < words; i++) {
        uint64_t found = strong[i] | (beside(before + i) & weak[i]);
        found |= (found << 1 | found >> 1) & weak[i];
        strong[i] = found | ((found << 1 | found >> 1) & weak[i]);
    }
}

/* A flood that stays within the words from `begin` to `end`. */
typedef struct flood {
    vc_ridge_planes planes;
    int64_t begin, end;
    int64_t count;
} flood;

/* Makes strong the weak pixels among `reached`, and puts their word on the stack. */
VC_INLINE void reach(flood *f, int64_t at, uint64_t reached) {
    const vc_ridge_planes *p = &f->planes;
    if (at < f->begin || at >= f->end || !(reached & p->weak[at] & ~p->strong[at])) {
        return;
    }
    p->strong[at] |= fill_runs(reached & p->weak[at], p->weak[at]);
    if (!p->waits[at]) {
        p->waits[at] = 1;
        p->stack[f->begin + f->count++] = at;
    }
}

static void drain(flood *f) {
    const vc_ridge_planes *p = &f->planes;
    while (f->count > 0) {
        const int64_t at = p->stack[f->begin + --f->count];
        const uint64_t bits = p->strong[at];
        p->waits[at] = 0;
        for (int64_t row = at - p->pitch; row <= at + p->pitch; row += p->pitch) {
            reach(f, row - 1, bits << 63);
            reach(f, row, bits | bits << 1 | bits >> 1);
            reach(f, row + 1, bits >> 63);
        }
    }
}

/* Starts a flood at each weak pixel of the row at `at` that touches a strong one in that row, or in
 * the rows at `above` and `below`. */
static void flood_row(flood *f, int64_t at, int64_t above, int64_t below) {
    const uint64_t *strong = f->planes.strong;
    const uint64_t *weak = f->planes.weak;
    for (int64_t first = 0; first < f->planes.pitch - 1; first += 64) {
        const int64_t words = vc_min(f->planes.pitch - 1 - first, 64);
        uint64_t reached[64];
        for (int64_t i = 0; i < words; i++) {
            const int64_t x = first + i;
            reached[i] = (beside(strong + above + x) | beside(strong + at + x) |
                          beside(strong + below + x)) &
                         weak[at + x] & ~strong[at + x];
        }
        for (int64_t i = 0; i < words; i++) {
            if (reached[i]) {
                reach(f, at + first + i, reached[i]);
                drain(f);
            }
        }
    }
}

void VC_THIS_LEVEL(vc_link_strip)(const vc_ridge_planes *planes, const vc_box *strip) {
    const int64_t pitch = planes->pitch;
    const int64_t begin = strip->layer * planes->layer_pitch + strip->row * pitch;
    const int64_t last = begin + (strip->rows - 1) * pitch;
    flood f = {*planes, begin, last + pitch - 1, 0};
    memset(planes->waits + begin, 0, (size_t)(f.end - begin));
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        const int64_t step = sweep % 2 ? -pitch : pitch;
        for (int64_t i = 1, at = (sweep % 2 ? last : begin) + step; i < strip->rows;
             i++, at += step) {
            sweep_row(planes->strong + at, planes->strong + at - step, planes->weak + at,
                      pitch - 1);
        }
    }
    for (int64_t at = begin; at <= last; at += pitch) {
        flood_row(&f, at, vc_max(at - pitch, begin), vc_min(at + pitch, last));
    }
}

void VC_THIS_LEVEL(vc_link_seam)(const vc_ridge_planes *planes, int64_t layer, int64_t row) {
    const int64_t begin = layer * planes->layer_pitch;
    const int64_t at = begin + row * planes->pitch;
    flood f = {*planes, begin, begin + planes->layer_pitch - planes->pitch, 0};
    flood_row(&f, at, at - planes->pitch, at);
    flood_row(&f, at - planes->pitch, at, at);
}
