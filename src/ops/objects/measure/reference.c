/* The definition of the census: each cell adds an entry of its own. */
#include "ops/objects/measure/host.h"

static void add_shape(const vc_census *c, vc_census_thread *thread, const int32_t at[3],
                      uint32_t label) {
    const vc_cut cut = vc_find_cut(c, label);
    vc_shape_entry e = {.cells = 1};
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t other = vc_label_before(&c->field, at, axis);
        const int64_t whole = c->field.firsts[axis] + at[axis];
        const int64_t moved =
            whole + (whole < cut.at[axis] ? vc_field_axis(&c->field, axis)->whole : 0);
        e.sums[axis] = (vc_counter)moved;
        e.faces[axis] = other == label ? 0 : 2;
        e.lows[axis] = ~e.sums[axis];
        e.highs[axis] = e.sums[axis] + 1;
        if (other && other != label) {
            vc_entry_for(thread, VC_PAIRS, vc_pair_key(label, other));
        }
    }
    for (int a = 0, i = 0; c->finds_moments && a < 3; a++) {
        for (int b = a; b < 3; b++) {
            e.products[i++][0] = e.sums[a] * e.sums[b];
        }
    }
    if (c->weights) {
        const vc_cell_weights w = c->weights[at[VC_Y]];
        e.area[0] = w.area;
        vc_add_long(e.length,
                    (vc_uint128)(w.side * e.faces[VC_X] + w.top * e.faces[VC_Y] + w.bottom) -
                        w.top);
    }
    vc_merge_shapes(vc_entry_for(thread, VC_SHAPES, (vc_counter)label << 32), &e, false);
}

static void add_cell(const vc_census *c, vc_census_thread *thread, const int32_t at[3],
                     uint32_t label) {
    uint64_t bits = 0;
    for (int axis = 0; c->finds_coverage && axis < 3; axis++) {
        const int64_t whole = c->field.firsts[axis] + at[axis];
        if (c->wraps[axis]) {
            ((vc_counter *)vc_entry_for(
                thread, VC_COVERAGE, vc_coverage_key(label, axis, whole)))[1] |= 1ULL << whole % 64;
        }
    }
    if (c->finds_coverage) {
        return;
    }
    add_shape(c, thread, at, label);
    if (c->values.cells.data &&
        vc_field_read(&c->field, &c->values, at[VC_Z], at[VC_Y], at[VC_X], &bits)) {
        const vc_binned_value value = vc_bin_value(bits, c->values.type);
        vc_add_value(vc_entry_for(thread, VC_VALUES, (vc_counter)label << 32 | value.unit), &value);
    }
}

void vc_count_reference(const vc_census *c, vc_census_thread *thread, const int32_t at[3],
                        int32_t count) {
    for (int32_t cell[3] = {at[VC_Z], at[VC_Y], at[VC_X]}; cell[VC_X] < at[VC_X] + count;
         cell[VC_X]++) {
        uint32_t label = 0;
        if (!vc_read_label_at(&c->field, cell[VC_Z], cell[VC_Y], cell[VC_X], &label)) {
            vc_refuse_cell(&c->field, thread, cell, 0);
        } else if (label) {
            add_cell(c, thread, cell, label);
        }
    }
}
