/* Finding a strip's runs, and uniting those that meet. */
#include "ops/objects/label/cpu.h"
#include "ops/objects/rows.h"

#define POLLED_ROWS 64

/* Gives `count` cells from x on, and the one before, as bits that are equal where values are. */
static const char *load_keys(const vc_field *f, int64_t row, int32_t x, int64_t count,
                             vc_label_scratch *scratch, int which) {
    const vicinal_type type = f->source.type;
    const int size = vc_type_size(type);
    const int lead = x > 0;
    const char *restrict cells =
        vc_field_row(f, &f->source, (int32_t)(row / f->sides[VC_Y]),
                     (int32_t)(row % f->sides[VC_Y]), x - lead, count + lead, scratch->row)
            .cells;
    char *restrict keys = scratch->keys[which] + 64 - (int64_t)lead * size;
#define CONVERT(type, size)                                                                        \
    for (int64_t i = 0; i < count + lead; i++) {                                                   \
        vc_write_bits(keys + i * (size), size,                                                     \
                      vc_key_of(vc_read_bits(cells + i * (size), size), type));                    \
    }
    if (type == VICINAL_BOOL) {
        CONVERT(VICINAL_BOOL, 1)
    } else if (type == VICINAL_FLOAT32) {
        CONVERT(VICINAL_FLOAT32, 4)
    } else if (type == VICINAL_FLOAT64) {
        CONVERT(VICINAL_FLOAT64, 8)
    } else {
        memcpy(keys, cells, (size_t)((count + lead) * size));
    }
    return scratch->keys[which] + 64;
}

/* Gives the members of a word that may continue the run before them. While a strip's members have
 * one value, that is all of them. */
VC_INLINE uint64_t find_alike(vc_label_strip *strip, const char *keys, uint64_t members, int size) {
    if (strip->values == 0 && members) {
        strip->key = vc_read_bits(keys + (int64_t)vc_lowest_bit(members) * size, size);
        strip->values = 1;
    }
    if (strip->values < 2 && !(members & ~vc_value_matches(keys, strip->key, size))) {
        return members;
    }
    strip->values = 2;
    return vc_equal_bits(keys, keys - size, size);
}

/* `size` is 0 if values do not matter. */
VC_INLINE int64_t mark_row(const vc_labeling *l, vc_label_strip *strip, int64_t row, int size,
                           vc_label_scratch *scratch) {
    const vc_field *f = &l->field;
    uint64_t *members = l->bitmaps.members + row * l->bitmaps.words;
    uint64_t *starts = l->bitmaps.starts + row * l->bitmaps.words;
    uint64_t last = 0;
    int64_t runs = 0;
    for (int32_t x = 0; x < f->sides[VC_X]; x += VC_LABEL_STRETCH) {
        const int64_t count = vc_min(VC_LABEL_STRETCH, f->sides[VC_X] - x);
        VC_THIS_LEVEL(vc_mark_members)
        (f, (int32_t)(row / f->sides[VC_Y]), (int32_t)(row % f->sides[VC_Y]), x, count,
         scratch->row, members, NULL);
        const char *keys = size ? load_keys(f, row, x, count, scratch, 0) : NULL;
        for (int64_t at = 0; at < count; at += 64) {
            const uint64_t own = *members++;
            const uint64_t alike = size ? find_alike(strip, keys + at * size, own, size) : own;
            *starts = own & ~((own << 1 | last) & alike);
            runs += vc_count_bits(*starts++);
            last = own >> 63;
        }
    }
    return runs;
}

#define WITH_KEY_SIZE(f, call)                                                                     \
    switch ((f)->members.by_value ? vc_type_size((f)->source.type) : 0) {                          \
        VC_TYPE_CASE(0, call)                                                                      \
        VC_TYPE_CASE(1, call)                                                                      \
        VC_TYPE_CASE(2, call)                                                                      \
        VC_TYPE_CASE(4, call)                                                                      \
    default:                                                                                       \
        call(8);                                                                                   \
    }

void VC_THIS_LEVEL(vc_mark_runs)(const void *argument, int64_t index, vc_worker *worker) {
    const vc_labeling *l = argument;
    vc_label_strip strip = l->strips[index];
    for (int64_t row = strip.first;
         row < strip.end && (row % POLLED_ROWS || !vc_worker_cancelled(worker)); row++) {
#define MARK(size)                                                                                 \
    l->row_runs[row] = mark_row(l, &strip, row, size, (vc_label_scratch *)worker->scratch)
        WITH_KEY_SIZE(&l->field, MARK)
    }
    l->strips[index] = strip;
}

/* The two rows whose runs are united. Within a strip those are numbered from the strip's first. At
 * a seam they are numbered from the row's first, and their pieces are united instead. */
typedef struct row_pair {
    int64_t rows[2];
    bool is_diagonal;
    uint32_t *parents;
    uint32_t firsts[2]; /* the number of each row's first run, or of its strip's first piece */
    const uint32_t *pieces[2]; /* of each row's runs; or NULL */
} row_pair;

VC_INLINE uint32_t item_of(const row_pair *p, bool is_seam, int side, uint32_t run) {
    return p->firsts[side] + (is_seam ? p->pieces[side][run] : run);
}

VC_INLINE void unite_rows(const vc_labeling *l, const row_pair *p, int size, bool is_seam,
                          vc_label_scratch *scratch) {
    const vc_run_bitmaps r = l->bitmaps;
    const char *keys[2] = {NULL, NULL};
    uint32_t last[2] = {UINT32_MAX, UINT32_MAX}; /* the runs before the word, less 1 */
    for (int64_t word = 0; word < r.words; word++) {
        const int32_t x = (int32_t)(64 * word);
        for (int i = 0; size && x % VC_LABEL_STRETCH == 0 && i < 2; i++) {
            keys[i] = load_keys(&l->field, p->rows[i], x,
                                vc_min(VC_LABEL_STRETCH, l->field.sides[VC_X] - x), scratch, i);
        }
        const uint64_t starts[2] = {r.starts[p->rows[0] * r.words + word],
                                    r.starts[p->rows[1] * r.words + word]};
        if (!(starts[0] | starts[1])) {
            continue;
        }
        uint64_t contacts[VC_CONTACT_KINDS];
        vc_find_contacts(&r, p->rows[0], p->rows[1], word, p->is_diagonal, contacts);
        VC_UNROLL for (int kind = 0; kind < VC_CONTACT_KINDS; kind++) {
            const int64_t at = x % VC_LABEL_STRETCH;
            uint64_t rest = contacts[kind];
            if (size && rest) {
                rest &= vc_equal_bits(keys[0] + (at - (kind == VC_FORTH)) * size,
                                      keys[1] + (at - (kind == VC_BACK)) * size, size);
            }
            for (; rest; rest &= rest - 1) {
                const uint32_t a =
                    last[0] + vc_runs_up_to(starts[0], rest & -rest, kind == VC_FORTH);
                const uint32_t b =
                    last[1] + vc_runs_up_to(starts[1], rest & -rest, kind == VC_BACK);
                vc_unite(p->parents, item_of(p, is_seam, 0, a), item_of(p, is_seam, 1, b));
            }
        }
        last[0] += (uint32_t)vc_count_bits(starts[0]);
        last[1] += (uint32_t)vc_count_bits(starts[1]);
    }
}

static vc_earlier_row earlier_row(const vc_field *f, int64_t row, int which) {
    return vc_find_earlier_row(f, (int32_t)(row / f->sides[VC_Y]), (int32_t)(row % f->sides[VC_Y]),
                               which);
}

static bool lies_before(const vc_label_strip *strip, int64_t other, int64_t row) {
    return other >= strip->first && other < row;
}

void VC_THIS_LEVEL(vc_unite_runs)(const void *argument, int64_t index, vc_worker *worker) {
    const vc_labeling *l = argument;
    vc_label_strip *strip = &l->strips[index];
    const int64_t base = l->row_runs[strip->first];
    uint32_t *parents = l->runs + base;
    for (int64_t row = strip->first; row < strip->end; row++) {
        const uint32_t first = (uint32_t)(l->row_runs[row] - base);
        const uint32_t end = (uint32_t)(l->row_runs[row + 1] - base);
        for (uint32_t run = first; run < end; run++) {
            parents[run] = run;
        }
        for (int which = 0; first < end && which < VC_EARLIER_ROWS; which++) {
            const vc_earlier_row other = earlier_row(&l->field, row, which);
            if (lies_before(strip, other.number, row)) {
                const row_pair p = {{row, other.number},
                                    other.is_diagonal,
                                    parents,
                                    {first, (uint32_t)(l->row_runs[other.number] - base)},
                                    {NULL}};
#define UNITE(size) unite_rows(l, &p, size, false, (vc_label_scratch *)worker->scratch)
                WITH_KEY_SIZE(&l->field, UNITE)
            }
        }
        if (row % POLLED_ROWS == 0 && vc_worker_cancelled(worker)) {
            return;
        }
    }
    strip->pieces = vc_number_sets(parents, l->row_runs[strip->end] - base, 0);
}

static row_pair seam_between(const vc_labeling *l, int64_t a, int64_t b, bool is_diagonal) {
    return (row_pair){
        {a, b},
        is_diagonal,
        l->pieces,
        {l->strips[a / l->strip_rows].first_piece, l->strips[b / l->strip_rows].first_piece},
        {l->runs + l->row_runs[a], l->runs + l->row_runs[b]}};
}

static void unite_ends(const vc_labeling *l, int64_t first, int64_t last) {
    if (l->field.wraps[VC_X] && vc_ends_join(&l->field, &l->bitmaps, first, last)) {
        const row_pair p = seam_between(l, first, last, false);
        const uint32_t run = (uint32_t)(l->row_runs[last + 1] - l->row_runs[last] - 1);
        vc_unite(l->pieces, item_of(&p, true, 0, 0), item_of(&p, true, 1, run));
    }
}

void VC_THIS_LEVEL(vc_unite_pieces)(const void *argument, int64_t index, vc_worker *worker) {
    (void)index;
    const vc_labeling *l = argument;
    const vc_field *f = &l->field;
    for (int64_t row = 0;
         row < vc_field_rows(f) && (row % POLLED_ROWS || !vc_worker_cancelled(worker)); row++) {
        unite_ends(l, row, row);
        for (int which = 0; which < VC_EARLIER_ROWS; which++) {
            const vc_earlier_row other = earlier_row(f, row, which);
            if (other.number == VC_OUTSIDE) {
                continue;
            }
            if (!lies_before(&l->strips[row / l->strip_rows], other.number, row)) {
                const row_pair p = seam_between(l, row, other.number, other.is_diagonal);
#define JOIN(size) unite_rows(l, &p, size, true, (vc_label_scratch *)worker->scratch)
                WITH_KEY_SIZE(f, JOIN)
            }
            if (other.is_diagonal) {
                unite_ends(l, row, other.number);
                unite_ends(l, other.number, row);
            }
        }
    }
}
