/* The census, which gathers grain statistics run by run into two hash tables: one of grains, and
 * one of the pairs of grains that share a face. All sums are integers, so their order does not
 * matter. If a table proves too small, it is made larger and the census starts again.
 *
 * Where the lattice wraps, a centroid needs the grain in one piece. So each axis is cut open in the
 * widest gap that the grain leaves, and its cells before the cut move to the far side. The first
 * pass notes which of up to 64 equal bins a grain reaches. Those usually show the widest gap, and
 * the second pass then moves the cells. Where they leave it in doubt, the second pass notes the
 * grain's exact coordinates, in the table that held the pairs, and a third pass moves the cells. */
#ifndef VC_OPS_GRAINS_CENSUS_H
#define VC_OPS_GRAINS_CENSUS_H

#include "base/atomic.h"
#include "ops/grains/plan.h"

#define VC_MOST_PROBES 100

typedef struct vc_record {
    vc_counter label; /* 0 in a free slot */
    vc_counter size, neighbors, sums[3];
    union {
        vc_counter bins[3]; /* a bit for each bin that the grain reaches */
        vc_counter cuts[3]; /* in the third pass: the cuts that were in doubt, and else 0 */
    };
} vc_record;

/* A bit for each of 64 coordinates along an axis that a grain covers. */
typedef struct vc_coverage_word {
    vc_counter key; /* from the top: the label, two bits for the axis, and the word's number */
    vc_counter bits;
} vc_coverage_word;

#define VC_COVERAGE_WORD_BITS 24

VC_INLINE int64_t vc_coverage_start(vc_counter key) {
    return (int64_t)(key % (1 << VC_COVERAGE_WORD_BITS)) * 64;
}

typedef enum vc_census_pass { VC_MEASURE, VC_UNWRAP_BY_BINS, VC_UNWRAP_BY_CUTS } vc_census_pass;

enum { VC_RECORDS_FULL = 1, VC_PAIRS_FULL = 2 };

typedef struct vc_census_state {
    vc_counter full;     /* the tables that proved too small */
    vc_counter in_doubt; /* whether some grain's bins did not show its widest gap */
} vc_census_state;

typedef struct vc_census {
    vc_lattice lattice;
    int record_bits, pair_bits; /* a table has 2 to that power slots */
    vc_census_state *state;
    vc_record *records;
    vc_counter *pairs;
    vc_census_pass pass;
} vc_census;

/* The state, the table of records and the table of pairs follow one another in memory. These two
 * functions give the bytes of the first two, and of all three. */
VC_INLINE size_t vc_record_bytes(const vc_census *s) {
    return sizeof *s->state + (sizeof *s->records << s->record_bits);
}

VC_INLINE size_t vc_census_bytes(const vc_census *s) {
    return vc_record_bytes(s) + (sizeof *s->pairs << s->pair_bits);
}

VC_INLINE void vc_place_census(vc_census *s, char *memory) {
    s->state = (vc_census_state *)memory;
    s->records = (vc_record *)(s->state + 1);
    s->pairs = (vc_counter *)(memory + vc_record_bytes(s));
}

VC_INLINE int vc_coverage_bits(const vc_census *s) { return s->pair_bits - 1; }

/* Enlarges the tables for the next try, given what the last one left in `full`. */
VC_INLINE void vc_enlarge_census(vc_census *s, vc_counter full) {
    s->record_bits += full & VC_RECORDS_FULL ? 2 : 0;
    s->pair_bits = (int)vc_max(s->pair_bits + (full & VC_PAIRS_FULL ? 2 : 0), s->record_bits + 2);
}

VC_INLINE int32_t vc_bin_count(const vc_lattice *l, int axis) {
    return (int32_t)vc_min(l->sides[axis], 64);
}

VC_INLINE int32_t vc_bin_of(const vc_lattice *l, int axis, int32_t at) {
    return (int32_t)((int64_t)at * vc_bin_count(l, axis) / l->sides[axis]);
}

#define VC_IN_DOUBT (-1)

/* Where to cut an axis open, given a grain's bins: a coordinate in or just after its widest gap, or
 * VC_IN_DOUBT. The earliest gap wins a tie, beginning with the one across the seam. A gap is less
 * than two bins wider than the empty bins in it, so a lead of two bins is sure. */
VC_INLINE int32_t vc_cut_of(const vc_lattice *l, int axis, uint64_t bins) {
    const int32_t count = vc_bin_count(l, axis);
    int32_t widest = vc_lowest_bit(bins) + count - vc_bit_length(bins);
    int32_t second = 0;
    int32_t cut = 0;
    const uint64_t starts = bins & ~(bins << 1);
    for (uint64_t rest = starts & (starts - 1); rest; rest &= rest - 1) {
        const int32_t bin = vc_lowest_bit(rest);
        const int32_t gap = bin - vc_bit_length(bins & ((1ULL << bin) - 1));
        second = gap > widest ? widest : gap > second ? gap : second;
        cut = gap > widest ? bin : cut;
        widest = gap > widest ? gap : widest;
    }
    if (count < l->sides[axis] && widest < second + 2) {
        return VC_IN_DOUBT;
    }
    return cut ? (int32_t)vc_ceil_div((int64_t)cut * l->sides[axis], count) : 0;
}

/* Finds or claims the slot of a key, which must not be 0, in a table with `words` words to a slot.
 * Returns NULL when the table is full. */
VC_INLINE vc_counter *vc_slot_for(vc_counter *table, int bits, int words, vc_counter key,
                                  bool *is_new) {
    uint64_t index = vc_mix(key);
    for (int probe = 1; probe <= VC_MOST_PROBES; index += (uint64_t)probe++) {
        vc_counter *slot = table + (index & ((1ULL << bits) - 1)) * (uint64_t)words;
        vc_counter found = vc_atomic_read(slot);
        found = found ? found : vc_atomic_replace(slot, 0, key);
        *is_new = !found;
        if (!found || found == key) {
            return slot;
        }
    }
    return NULL;
}

VC_INLINE vc_record *vc_record_for(const vc_census *s, uint32_t label) {
    bool is_new = false;
    vc_counter *slot = vc_slot_for(&s->records->label, s->record_bits,
                                   sizeof(vc_record) / sizeof *slot, label, &is_new);
    if (!slot) {
        vc_atomic_or(&s->state->full, VC_RECORDS_FULL);
    }
    return (vc_record *)slot;
}

VC_OUTLINE void vc_note_pair(const vc_census *s, vc_record *record, uint32_t own, uint32_t other) {
    bool is_new = false;
    const vc_counter key =
        own < other ? (vc_counter)own << 32 | other : (vc_counter)other << 32 | own;
    if (!vc_slot_for(s->pairs, s->pair_bits, 1, key, &is_new)) {
        vc_atomic_or(&s->state->full, VC_PAIRS_FULL);
    }
    vc_record *second = is_new ? vc_record_for(s, other) : NULL;
    if (second) {
        vc_atomic_add(&record->neighbors, 1);
        vc_atomic_add(&second->neighbors, 1);
    }
}

/* The first of the cells from x up to `end` with another label, or `end`. */
VC_INLINE int32_t vc_run_end(const uint32_t *row, int32_t x, int32_t end, uint32_t label) {
#ifndef __CUDACC__
    for (uint32_t differences = 0; !differences && x + 16 <= end; x += differences ? 0 : 16) {
        _Pragma("GCC unroll 1") for (int64_t i = 0; i < 16; i++) {
            differences |= row[x + i] ^ label;
        }
    }
#endif
    while (x < end && row[x] == label) {
        x++;
    }
    return x;
}

/* Notes the grains that a run touches on its lower side along each axis. */
VC_INLINE void vc_note_neighbors(const vc_census *s, vc_record *record, uint32_t own, vc_site first,
                                 int32_t end) {
    const vc_lattice *l = &s->lattice;
    VC_UNROLL for (int axis = 0; axis < 3; axis++) {
        const int32_t z = vc_wrap(l, VC_Z, first.z - (axis == VC_Z));
        const int32_t y = vc_wrap(l, VC_Y, first.y - (axis == VC_Y));
        int32_t x = vc_wrap(l, VC_X, first.x - (axis == VC_X));
        const int32_t stop = (z | y | x) < 0 ? x : axis == VC_X ? x + 1 : end;
        while (x < stop) {
            const uint32_t *row = vc_label_at(l, z, y, 0);
            if (row[x] && row[x] != own) {
                vc_note_pair(s, record, own, row[x]);
            }
            x = vc_run_end(row, x + 1, stop, row[x]);
        }
    }
}

/* Notes that a grain covers the coordinates from `start` to `last` of an axis. */
VC_OUTLINE void vc_note_coverage(const vc_census *s, uint32_t label, int axis, int32_t start,
                                 int32_t last) {
    for (int32_t word = start / 64; word <= last / 64; word++) {
        const vc_counter key =
            ((vc_counter)label * 4 + (vc_counter)axis) << VC_COVERAGE_WORD_BITS | (vc_counter)word;
        const uint64_t bits = vc_bit_range(start - 64 * word, last + 1 - 64 * word);
        bool is_new = false;
        vc_coverage_word *cover =
            (vc_coverage_word *)vc_slot_for(s->pairs, vc_coverage_bits(s), 2, key, &is_new);
        if (!cover) {
            vc_atomic_or(&s->state->full, VC_PAIRS_FULL);
            return;
        }
        if (bits & ~vc_atomic_read(&cover->bits)) {
            vc_atomic_or(&cover->bits, bits);
        }
        if (is_new) {
            vc_atomic_or(&s->state->in_doubt, 1);
        }
    }
}

VC_INLINE void vc_note_run(const vc_census *s, vc_record *record, uint32_t label, vc_site first,
                           int32_t length) {
    const vc_lattice *l = &s->lattice;
    const int32_t starts[3] = {first.z, first.y, first.x};
    VC_UNROLL for (int axis = 0; axis < 3; axis++) {
        const int32_t start = starts[axis];
        const int32_t last = start + (axis == VC_X ? length - 1 : 0);
        int64_t sum = ((int64_t)start + last) * length / 2;
        if (s->pass != VC_MEASURE) {
            const int32_t cut = !l->wraps[axis] ? 0
                                : s->pass == VC_UNWRAP_BY_BINS
                                    ? vc_cut_of(l, axis, record->bins[axis])
                                    : (int32_t)record->cuts[axis];
            if (cut == VC_IN_DOUBT) {
                vc_note_coverage(s, label, axis, start, last);
            }
            sum = start < cut ? (int64_t)length * l->sides[axis] : 0; /* no run crosses a cut */
        } else if (l->wraps[axis]) {
            const uint64_t bins =
                vc_bit_range(vc_bin_of(l, axis, start), vc_bin_of(l, axis, last) + 1);
            if (bins & ~vc_atomic_read(&record->bins[axis])) {
                vc_atomic_or(&record->bins[axis], bins);
            }
        }
        if (sum) {
            vc_atomic_add(&record->sums[axis], (vc_counter)sum);
        }
    }
}

/* Adds a row's cells, from `first` up to column `end`, to the census. */
VC_INLINE void vc_add_to_census(const vc_census *s, vc_site first, int32_t end) {
    const uint32_t *row = vc_label_at(&s->lattice, first.z, first.y, 0);
    while (first.x < end && !vc_atomic_read(&s->state->full)) {
        const uint32_t label = row[first.x];
        const int32_t stop = vc_run_end(row, first.x + 1, end, label);
        vc_record *record = label ? vc_record_for(s, label) : NULL;
        if (record) {
            vc_note_run(s, record, label, first, stop - first.x);
        }
        if (record && s->pass == VC_MEASURE) {
            vc_atomic_add(&record->size, (vc_counter)(stop - first.x));
            vc_note_neighbors(s, record, label, first, stop);
        }
        first.x = stop;
    }
}

/* A census with its first table sizes, and no memory yet. */
VC_EXTERN vc_census vc_begin_census(const vc_lattice *l);

VC_INLINE bool vc_needs_unwrapping(const vc_lattice *l) { return l->wraps[VC_Y] || l->wraps[VC_X]; }

/* Runs on the host after the second pass. It sets the records' cuts, and destroys the other table.
 * Returns false when all cuts are 0, so that no cell is left to move. */
VC_EXTERN bool vc_find_cuts(const vc_census *s);

/* Reports the methods of a census that has succeeded, given its state on the host. */
VC_EXTERN void vc_note_census_methods(vicinal_context *context, const vc_census_state *state);

/* Makes the caller's table from records on the host. `records` may have free slots, and is
 * reordered. */
VC_EXTERN vicinal_status vc_make_table(vicinal_context *context, const vc_grid *grid,
                                       vc_record *records, int64_t count);

VC_EXTERN vc_host_work vc_stats_reference;
VC_EXTERN vc_gpu_work vc_stats_cuda;

#endif
