/* The census of a field's objects. Runs of cells are added into entries of four kinds, each under a
 * key that begins with the label. Entries hold only sums of integers, maxima and sets of bits, so
 * those of one key merge in any order, whether they come from threads, from a GPU or from slabs.
 *
 * Where an axis wraps, an object is cut open in the widest gap that it leaves along that axis, and
 * its cells before the cut move to the far side. A first census notes only which coordinates each
 * object covers, to find those cuts. */
#ifndef VC_OPS_OBJECTS_MEASURE_ENTRIES_H
#define VC_OPS_OBJECTS_MEASURE_ENTRIES_H
#include "base/atomic.h"
#include "ops/objects/job.h"
#include "ops/objects/parallels.h"

typedef enum vc_entry_kind {
    VC_SHAPES,
    VC_VALUES,
    VC_PAIRS,
    VC_COVERAGE,
    VC_ENTRY_KINDS
} vc_entry_kind;

typedef unsigned __int128 vc_uint128;

/* Longer integers are words, the lowest first. */
typedef struct vc_shape_entry {
    vc_counter key; /* the label alone */
    vc_counter cells, faces[3], sums[3];
    vc_counter lows[3], highs[3];  /* the complement of the least coordinate; 1 past the greatest */
    vc_counter products[6][2];     /* of coordinates: zz, zy, zx, yy, yx, xx */
    vc_counter area[2], length[2]; /* on a globe, in the units of the rows' weights */
    vc_counter neighbors;          /* that were counted in place of giving their pairs */
} vc_shape_entry;

/* The values whose exponents lie in one bin. The key ends in their unit's exponent, plus
 * VC_UNIT_BIAS. */
typedef struct vc_value_entry {
    vc_counter key, count;
    vc_counter low, high; /* keys of values, the first as its complement */
    vc_counter sum[2];    /* with its sign */
    vc_counter squares[3];
} vc_value_entry;

#define VC_UNIT_BIAS 1200

/* A pair's entry is only a key, of the two labels that share a face. That of coverage ends in the
 * axis and the number of a word, and has one more word with a bit for each of 64 coordinates. */
#define VC_COVERAGE_WORD_BITS 24

#define VC_MOST_ENTRY_WORDS 31

VC_INLINE int vc_entry_words(int kind) {
    return kind == VC_SHAPES   ? VC_MOST_ENTRY_WORDS
           : kind == VC_VALUES ? 9
           : kind == VC_PAIRS  ? 1
                               : 2;
}

/* With `is_shared`, other threads may add at the same time. Each passes on its own carries. */
VC_INLINE void vc_add_words(vc_counter *to, const vc_counter *from, int words, bool is_shared) {
    vc_counter carry = 0;
    VC_UNROLL for (int i = 0; i < words; i++) {
        const vc_counter added = from[i] + carry;
        vc_counter before = 0;
        if (!is_shared) {
            before = to[i];
            to[i] += added;
        } else if (added) {
            before = vc_atomic_add(to + i, added);
        }
        carry = (vc_counter)(added < carry) + (before + added < added);
    }
}

VC_INLINE void vc_add_long(vc_counter to[2], vc_uint128 value) {
    value += (vc_uint128)to[1] << 64 | to[0];
    to[0] = (vc_counter)value;
    to[1] = (vc_counter)(value >> 64);
}

/* `seen` is what a shared counter has held. */
VC_INLINE void vc_raise_from(vc_counter *to, vc_counter seen, vc_counter value, bool is_shared) {
    if (!is_shared) {
        *to = value > *to ? value : *to;
    } else if (value > seen) {
        vc_atomic_raise(to, value);
    }
}

VC_INLINE void vc_raise(vc_counter *to, vc_counter value, bool is_shared) {
    vc_raise_from(to, is_shared ? vc_atomic_read(to) : 0, value, is_shared);
}

/* The bounds are all read before anything is written, so that a GPU waits for them only once. */
VC_INLINE void vc_merge_shapes(vc_shape_entry *to, const vc_shape_entry *from, bool is_shared) {
    vc_counter lows[3] = {0, 0, 0};
    vc_counter highs[3] = {0, 0, 0};
    VC_UNROLL for (int axis = 0; is_shared && axis < 3; axis++) {
        lows[axis] = vc_atomic_read(to->lows + axis);
        highs[axis] = vc_atomic_read(to->highs + axis);
    }
    vc_add_words(&to->cells, &from->cells, 1, is_shared);
    VC_UNROLL for (int axis = 0; axis < 3; axis++) {
        vc_add_words(to->faces + axis, from->faces + axis, 1, is_shared);
        vc_add_words(to->sums + axis, from->sums + axis, 1, is_shared);
        vc_raise_from(to->lows + axis, lows[axis], from->lows[axis], is_shared);
        vc_raise_from(to->highs + axis, highs[axis], from->highs[axis], is_shared);
    }
    VC_UNROLL for (int i = 0; i < 6; i++) {
        vc_add_words(to->products[i], from->products[i], 2, is_shared);
    }
    vc_add_words(to->area, from->area, 2, is_shared);
    vc_add_words(to->length, from->length, 2, is_shared);
}

VC_INLINE void vc_merge_values(vc_value_entry *to, const vc_value_entry *from, bool is_shared) {
    vc_add_words(&to->count, &from->count, 1, is_shared);
    vc_raise(&to->low, from->low, is_shared);
    vc_raise(&to->high, from->high, is_shared);
    vc_add_words(to->sum, from->sum, 2, is_shared);
    vc_add_words(to->squares, from->squares, 3, is_shared);
}

typedef struct vc_cut {
    uint32_t label;
    int32_t at[3]; /* the first coordinate that stays where it is */
} vc_cut;

typedef struct vc_census {
    vc_field field;
    vc_source values; /* whose cells' data is NULL if there are none */
    bool wraps[3];
    bool finds_coverage; /* and nothing else */
    bool finds_moments;
    const vc_cut *cuts; /* of the objects that have any, by label */
    int64_t cut_count;
    const vc_cell_weights *weights; /* or NULL */
} vc_census;

VC_INLINE vc_cut vc_find_cut(const vc_census *c, uint32_t label) {
    const vc_cut none = {label, {0, 0, 0}};
    int64_t low = 0;
    for (int64_t high = c->cut_count; low < high;) {
        const int64_t middle = (low + high) / 2;
        low = c->cuts[middle].label < label ? middle + 1 : low;
        high = c->cuts[middle].label < label ? high : middle;
    }
    return low < c->cut_count && c->cuts[low].label == label ? c->cuts[low] : none;
}

/* Cells of one label in a row, which never cross a cut. */
typedef struct vc_label_run {
    int32_t at[3], length;
    int32_t joined[3]; /* how many of them follow a cell of that label along each axis */
} vc_label_run;

/* Cells of one label in a small box of one layer, which no cut crosses. Their sums are of
 * coordinates that count from the box's corner. */
typedef struct vc_label_patch {
    int32_t at[3], sides[3];
    uint32_t cells;
    int32_t joined[3]; /* as for a run */
    uint64_t sums[3], yy, yx, xx;
} vc_label_patch;

/* Each cell has two faces along an axis, and each pair that is joined hides two. */
VC_INLINE void vc_add_patch(const vc_census *c, const vc_label_patch *p, const vc_cut *cut,
                            vc_shape_entry *e) {
    const uint64_t n = p->cells;
    uint64_t at[3];
    uint64_t sums[3];
    e->cells += n;
    VC_UNROLL for (int axis = 0; axis < 3; axis++) {
        const int32_t whole = c->field.firsts[axis] + p->at[axis];
        at[axis] =
            (uint64_t)(whole + (whole < cut->at[axis] ? vc_field_axis(&c->field, axis)->whole : 0));
        sums[axis] = n * at[axis] + p->sums[axis];
        e->sums[axis] += sums[axis];
        e->faces[axis] += 2 * (n - (uint64_t)p->joined[axis]);
        vc_raise(e->lows + axis, ~at[axis], false);
        vc_raise(e->highs + axis, at[axis] + (uint64_t)p->sides[axis], false);
    }
    if (c->finds_moments && at[VC_Z]) {
        VC_UNROLL for (int axis = 0; axis < 3; axis++) {
            vc_add_long(e->products[axis], (vc_uint128)at[VC_Z] * sums[axis]);
        }
    }
    if (c->finds_moments) {
        vc_add_long(e->products[3], (vc_uint128)at[VC_Y] * (sums[VC_Y] + p->sums[VC_Y]) + p->yy);
        vc_add_long(e->products[4],
                    (vc_uint128)at[VC_Y] * sums[VC_X] + (at[VC_X] * p->sums[VC_Y] + p->yx));
        vc_add_long(e->products[5], (vc_uint128)at[VC_X] * (sums[VC_X] + p->sums[VC_X]) + p->xx);
    }
}

/* Adds the area and the outline of `n` cells in one row of a globe. */
VC_INLINE void vc_add_weights(vc_cell_weights w, uint64_t n, const int32_t joined[3],
                              vc_shape_entry *e) {
    vc_add_long(e->area, (vc_uint128)w.area * n);
    vc_add_long(e->length, (vc_uint128)w.side * (2 * (n - (uint64_t)joined[VC_X])) +
                               (vc_uint128)(w.top + w.bottom) * n -
                               (vc_uint128)w.top * (2 * (uint64_t)joined[VC_Y]));
}

VC_INLINE void vc_add_run(const vc_census *c, const vc_label_run *run, const vc_cut *cut,
                          vc_shape_entry *e) {
    const uint64_t n = (uint64_t)run->length;
    const vc_label_patch patch = {{run->at[VC_Z], run->at[VC_Y], run->at[VC_X]},
                                  {1, 1, run->length},
                                  (uint32_t)n,
                                  {run->joined[VC_Z], run->joined[VC_Y], run->joined[VC_X]},
                                  {0, 0, n * (n - 1) / 2},
                                  0,
                                  0,
                                  n * (n - 1) * (2 * n - 1) / 6};
    vc_add_patch(c, &patch, cut, e);
    if (c->weights) {
        vc_add_weights(c->weights[run->at[VC_Y]], n, run->joined, e);
    }
}

/* A finite value is ±magnitude · 2^(unit − VC_UNIT_BIAS). An infinity shows only as an extreme. */
typedef struct vc_binned_value {
    uint64_t magnitude, key;
    uint32_t unit;
    bool is_negative;
} vc_binned_value;

/* A bin has as many exponents as the magnitude has room for. Those of float32 are laid out so that
 * one goes from 2^−16 to 2^16. */
VC_INLINE vc_binned_value vc_bin_value(uint64_t bits, vicinal_type type) {
    const uint64_t key = vc_key_of(bits, type);
    if (!vc_type_is_float(type)) {
        const uint64_t zero = vc_type_is_signed(type) ? vc_sign_bit(type) : 0;
        const vc_binned_value whole = {key < zero ? zero - key : key - zero, key, VC_UNIT_BIAS,
                                       key < zero};
        return whole;
    }
    const bool is_single = type == VICINAL_FLOAT32;
    const vc_term term = vc_cell_term(bits, type);
    const uint32_t exponent = (uint32_t)(term.exponent + VC_UNIT_BIAS + (is_single ? 29 : 0));
    const uint32_t shift = is_single ? (exponent - (VC_UNIT_BIAS - 39) % 32) % 32 : exponent % 12;
    const vc_binned_value real = {
        term.exponent == VC_INFINITE_EXPONENT ? 0 : term.magnitude >> (is_single ? 29 : 0) << shift,
        key, exponent - shift, term.negative};
    return real;
}

/* Whether a value can go into an entry. A magnitude of 0 suits any bin. */
VC_INLINE bool vc_suits_entry(const vc_value_entry *e, uint32_t label, const vc_binned_value *v) {
    return e->key >> 32 == label && ((uint32_t)e->key == v->unit || !v->magnitude);
}

VC_INLINE void vc_add_value(vc_value_entry *e, const vc_binned_value *v) {
    const vc_uint128 square = (vc_uint128)v->magnitude * v->magnitude;
    const vc_counter words[3] = {(vc_counter)square, (vc_counter)(square >> 64), 0};
    e->count++;
    vc_raise(&e->low, ~v->key, false);
    vc_raise(&e->high, v->key, false);
    vc_add_long(e->sum, v->is_negative ? 0 - (vc_uint128)v->magnitude : v->magnitude);
    vc_add_words(e->squares, words, 3, false);
}

VC_INLINE vc_counter vc_pair_key(uint32_t a, uint32_t b) {
    return a < b ? (vc_counter)a << 32 | b : (vc_counter)b << 32 | a;
}

VC_INLINE vc_counter vc_coverage_key(uint32_t label, int axis, int64_t at) {
    return (vc_counter)label << 32 | (vc_counter)axis << VC_COVERAGE_WORD_BITS |
           (vc_counter)(at / 64);
}

/* The label of a cell, which is 0 if it is missing or outside. False if it holds no label. */
VC_INLINE bool vc_read_label_at(const vc_field *f, int32_t z, int32_t y, int32_t x,
                                uint32_t *label) {
    uint64_t bits = 0;
    *label = 0;
    return !vc_field_read(f, &f->source, z, y, x, &bits) ||
           vc_take_label(bits, f->source.type, label);
}

VC_INLINE uint32_t vc_label_before(const vc_field *f, const int32_t at[3], int axis) {
    uint32_t label = 0;
    vc_read_label_at(f, at[VC_Z] - (axis == VC_Z), at[VC_Y] - (axis == VC_Y),
                     at[VC_X] - (axis == VC_X), &label);
    return label;
}

struct vc_sections;

/* Adds the entries of a census to `sections`. *refused gets the complement of the index of the
 * first cell that holds no label, or else stays 0. */
typedef vicinal_status vc_census_taker(const vc_object_job *job, const vc_census *census,
                                       struct vc_sections *sections, vc_counter *refused);
VC_EXTERN vc_census_taker vc_census_cuda;
#ifndef __CUDACC__
vc_census_taker vc_census_on_host;
#endif

#endif
