/* A stretch of the census on the CPU. Comparisons of whole rows give bitmaps of where runs end, of
 * the cells that are joined to the row or layer before, and of those that touch another object
 * there. */
#include "ops/objects/measure/host.h"
#include "ops/objects/rows.h"

#define WORDS (VC_CENSUS_STRETCH / 64)

VC_INLINE bool convert(const vc_source *source, vicinal_type type, vc_row row,
                       uint32_t *restrict labels) {
    const int size = vc_type_size(type);
    const uint64_t mask = source->nodata_mask;
    const uint64_t nodata = source->nodata_bits;
    uint32_t are_labels = 1;
    for (int64_t i = 0; i < row.end; i++) {
        const uint64_t bits = vc_read_bits(row.cells + i * size, size);
        const bool is_missing =
            vc_bits_are_nodata(bits, size, mask, nodata) | vc_bits_are_nan(bits, type);
        uint32_t label = 0;
        are_labels &= vc_take_label(bits, type, &label) | is_missing;
        labels[i] = is_missing ? 0 : label;
    }
    for (int64_t i = 0; row.mask && i < row.end; i++) {
        labels[i] = row.mask[i] ? 0 : labels[i];
    }
    return are_labels;
}

/* The labels of a stretch, or with `axis` below VC_X of that before it; NULL if there is none.
 * Whole words can be read, and one cell more. */
static const uint32_t *load_labels(const vc_field *f, vc_census_thread *thread, const int32_t at[3],
                                   int32_t count, int axis) {
    const vc_source *source = &f->source;
    const int32_t z = at[VC_Z] - (axis == VC_Z);
    const int32_t y = at[VC_Y] - (axis == VC_Y);
    uint32_t *labels = thread->labels[axis];
    if (vc_field_index(f, VC_Z, z) == VC_OUTSIDE || vc_field_index(f, VC_Y, y) == VC_OUTSIDE) {
        return NULL;
    }
    const vc_row row = vc_field_row(f, source, z, y, at[VC_X], count, thread->row);
    if (axis != VC_X && count % 64 == 0 && source->type == VICINAL_UINT32 && !vc_may_miss(source) &&
        !source->swapped && source->cells.col_stride == 4 && (uintptr_t)row.cells % 4 == 0 &&
        (row.cells < thread->row || row.cells >= thread->row + sizeof thread->row)) {
        return (const uint32_t *)row.cells;
    }
    bool are_labels = true;
#define CONVERT(type) are_labels = convert(source, type, row, labels)
    VC_WITH_TYPE(source->type, CONVERT)
    memset(labels + count, 0, 4 * (size_t)(vc_round_up(count, 64) + 1 - count));
    for (int32_t i = 0; !are_labels && axis == VC_X && i < count; i++) {
        if (!vc_read_label_at(f, z, y, at[VC_X] + i, &labels[i])) {
            vc_refuse_cell(f, thread, at, i);
        }
    }
    return labels;
}

/* The bits of a stretch, with how many come before each word. */
typedef struct counted_bits {
    uint64_t words[WORDS + 1];
    int32_t before[WORDS + 1];
} counted_bits;

VC_INLINE int32_t bits_before(const counted_bits *b, uint32_t end) {
    return b->before[end / 64] + vc_count_bits(b->words[end / 64] & ((1ULL << end % 64) - 1));
}

static void compare_rows(vc_census_thread *thread, const uint32_t *own, const uint32_t *other,
                         int32_t count, counted_bits *joined) {
    vc_counter last = 0;
    *joined = (counted_bits){0};
    for (int32_t x = 0; other && x < count; x += 64) {
        const uint64_t same = joined->words[x / 64] = vc_equal_bits(own + x, other + x, 4);
        joined->before[x / 64 + 1] = joined->before[x / 64] + vc_count_bits(same);
        uint64_t touching = ~same;
        touching &=
            touching ? ~vc_value_matches(own + x, 0, 4) & ~vc_value_matches(other + x, 0, 4) : 0;
        for (; touching; touching &= touching - 1) {
            const int32_t at = x + vc_lowest_bit(touching);
            const vc_counter key = vc_pair_key(own[at], other[at]);
            if (key != last) {
                vc_entry_for(thread, VC_PAIRS, last = key);
            }
        }
    }
}

static void add_coverage(const vc_census *c, vc_census_thread *thread, uint32_t label,
                         const vc_label_run *run) {
    for (int axis = 0; axis < 3; axis++) {
        const int64_t first = c->field.firsts[axis] + run->at[axis];
        const int64_t end = first + (axis == VC_X ? run->length : 1);
        for (int64_t at = first / 64 * 64; c->wraps[axis] && at < end; at += 64) {
            ((vc_counter *)vc_entry_for(thread, VC_COVERAGE,
                                        vc_coverage_key(label, axis, at)))[1] |=
                vc_bit_range(first - at, end - at);
        }
    }
}

/* The entry at hand is kept in registers. */
VC_INLINE void add_values(const vc_census *c, vc_census_thread *thread, vicinal_type type,
                          vc_row row, const uint32_t *labels) {
    const int size = vc_type_size(type);
    const uint64_t mask = c->values.nodata_mask;
    const uint64_t nodata = c->values.nodata_bits;
    vc_value_entry own = {0};
    vc_value_entry *home = NULL;
    for (int64_t i = 0; i < row.end; i++) {
        const uint64_t bits = vc_read_bits(row.cells + i * size, size);
        if (!labels[i] || vc_bits_are_nodata(bits, size, mask, nodata) ||
            vc_bits_are_nan(bits, type) || (row.mask && row.mask[i])) {
            continue;
        }
        const vc_binned_value value = vc_bin_value(bits, type);
        if (!vc_suits_entry(&own, labels[i], &value)) {
            if (home) {
                *home = own;
            }
            own =
                *(home = vc_entry_for(thread, VC_VALUES, (vc_counter)labels[i] << 32 | value.unit));
        }
        vc_add_value(&own, &value);
    }
    if (home) {
        *home = own;
    }
}

void VC_THIS_LEVEL(vc_count_stretch)(const vc_census *restrict c, vc_census_thread *thread,
                                     const int32_t at[3], int32_t count) {
    const vc_field *f = &c->field;
    const uint32_t *own = load_labels(f, thread, at, count, VC_X);
    counted_bits joined[2];
    for (int axis = VC_Z; axis <= VC_Y; axis++) {
        compare_rows(thread, own,
                     c->finds_coverage ? NULL : load_labels(f, thread, at, count, axis), count,
                     &joined[axis]);
    }
    const bool is_deep = f->z.whole > 1 || c->wraps[VC_Z];
    vc_shape_entry *entry = NULL;
    vc_cut cut = {0};
    uint32_t left = vc_label_before(f, at, VC_X);
    for (int32_t x = 0, start = 0; x < count; x += 64) {
        uint64_t ends = ~vc_equal_bits(own + x, own + x + 1, 4);
        for (; ends; ends &= ends - 1) {
            const int32_t end = x + vc_lowest_bit(ends) + 1;
            const uint32_t label = own[start];
            vc_label_run run = {{at[VC_Z], at[VC_Y], at[VC_X] + start},
                                end - start,
                                {0, 0, end - start - (left != label)}};
            if (label && c->finds_coverage) {
                add_coverage(c, thread, label, &run);
            } else if (label) {
                if (label != cut.label || !entry) {
                    cut = vc_find_cut(c, label);
                    entry = vc_entry_for(thread, VC_SHAPES, (vc_counter)label << 32);
                }
                if (left && left != label) {
                    vc_entry_for(thread, VC_PAIRS, vc_pair_key(left, label));
                }
                for (int axis = !is_deep; axis <= VC_Y; axis++) {
                    run.joined[axis] = bits_before(&joined[axis], (uint32_t)end) -
                                       bits_before(&joined[axis], (uint32_t)start);
                }
                vc_add_run(c, &run, &cut, entry);
            }
            left = label;
            start = end;
        }
    }
    if (c->values.cells.data && !c->finds_coverage) {
        const vc_row row =
            vc_field_row(f, &c->values, at[VC_Z], at[VC_Y], at[VC_X], count, thread->row);
#define ADD(type) add_values(c, thread, type, row, own)
        VC_WITH_TYPE(c->values.type, ADD)
    }
}
