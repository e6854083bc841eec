/* Filling the bands, and the search along meridians. */
#include "ops/objects/distance/cpu.h"
#include "ops/objects/rows.h"

/* Bit `at` of each column's word gets that column's bit. */
static void add_row(uint32_t *restrict words, const uint64_t *bits, int at) {
    for (int64_t first = 0; first < VC_MARKED_LINES; first += 32) {
        const uint32_t half = (uint32_t)(bits[first / 64] >> first % 64);
        for (int i = 0; half && i < 32; i++) {
            words[first + i] |= (half >> i & 1) << at;
        }
    }
}

/* On a globe the bands lie along the rows. */
static void cut_row(const vc_distance_work *w, const uint64_t *bits, int32_t y, int32_t x,
                    int64_t count) {
    for (int64_t at = 0; at < count; at += VC_BAND) {
        const uint64_t word = bits[at / 64] >> at % 64 | bits[at / 64 + 1] << 1 << (63 - at % 64);
        w->bands.words[(x + at) / VC_BAND * w->d.lines + y] =
            (uint32_t)word & ((1U << VC_BAND) - 1);
    }
}

void VC_THIS_LEVEL(vc_mark_bands)(const void *argument, int64_t index, vc_worker *worker) {
    const vc_distance_work *w = argument;
    const vc_field *f = &w->d.field;
    const bool is_deep = w->d.axis == VC_Z;
    const int32_t x = (int32_t)(index % vc_marked_panels(f) * VC_MARKED_LINES);
    const int64_t down = index / vc_marked_panels(f);
    const int32_t band = (int32_t)(is_deep ? down / f->sides[VC_Y] : down);
    const int32_t y = (int32_t)(down % f->sides[VC_Y]);
    const int64_t count = vc_min(VC_MARKED_LINES, f->sides[VC_X] - x);
    uint64_t bits[VC_MARKED_LINES / 64 + 1] = {0};
    uint32_t words[VC_MARKED_LINES] = {0};
    for (int i = 0; i < vc_min(VC_BAND, f->sides[is_deep ? VC_Z : VC_Y] - band * VC_BAND); i++) {
        const int32_t at = band * VC_BAND + i;
        VC_THIS_LEVEL(vc_mark_members)
        (f, is_deep ? at : 0, is_deep ? y : at, x, count, worker->scratch, bits, NULL);
        if (w->d.is_on_globe) {
            cut_row(w, bits, at, x, count);
        } else {
            add_row(words, bits, i);
        }
    }
    if (!w->d.is_on_globe) {
        memcpy(w->bands.words + band * w->d.lines + vc_line_of(&w->d, y, x), words,
               4 * (size_t)count);
    }
}

void VC_THIS_LEVEL(vc_carry_bands)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_distance_work *w = argument;
    const vc_bands b = w->bands;
    const int64_t lines = w->d.lines;
    const int64_t first = index * VC_MARKED_LINES;
    const int64_t end = vc_min(first + VC_MARKED_LINES, lines);
    for (int64_t line = first; line < end; line++) {
        b.befores[line] = w->d.beyond ? w->d.beyond[line] : -VC_FAR;
        b.afters[b.count * lines + line] = w->d.beyond ? w->d.beyond[lines + line] : VC_FAR;
    }
    for (int32_t band = 0, back = b.count - 1; band < b.count; band++, back--) {
        VC_INDEPENDENT for (int64_t i = band * lines + first; i < band * lines + end; i++) {
            b.befores[i + lines] = vc_last_target(b.words[i], band, b.befores[i]);
        }
        VC_INDEPENDENT for (int64_t i = back * lines + first; i < back * lines + end; i++) {
            b.afters[i] = vc_first_target(b.words[i], back, b.afters[i + lines]);
        }
    }
}

void VC_THIS_LEVEL(vc_globe_distances)(const void *argument, int64_t index, vc_worker *worker) {
    const vc_distance_work *w = argument;
    const vc_distances d = w->d;
    const int32_t rows = d.field.sides[VC_Y];
    const vc_box box = vc_box_piece(&d.targets->box, 1, rows, VC_GLOBE_TASK_COLS, index);
    double *terms = (double *)worker->scratch;
    const vc_meridian m = {(int32_t *)(terms + vc_term_level(rows, 3)), terms, 1};
    for (int32_t x = (int32_t)box.col; x < box.col + box.cols && !vc_worker_cancelled(worker);
         x++) {
        for (int32_t row = 0; row < rows; row++) {
            vc_offer_row(&d, &w->bands, &m, row, x);
        }
        for (int level = 1; level <= 2; level++) {
            for (int64_t i = 0; i < vc_term_level(rows, level + 1) - vc_term_level(rows, level);
                 i++) {
                vc_sum_up_group(&m, rows, level, i);
            }
        }
        vc_search_meridian(&d, &m, x, (int32_t)box.row, (int32_t)(box.row + box.rows));
    }
}
