/* Grain statistics, cell by cell, from sorted lists. */
#include "grains/survey.h"

#include <stdlib.h>

static int ascending(const void *a, const void *b) {
    return (*(const vc_counter *)a > *(const vc_counter *)b) -
           (*(const vc_counter *)a < *(const vc_counter *)b);
}

static int64_t sort_distinct(vc_counter *keys, int64_t count) {
    int64_t kept = 0;
    qsort(keys, (size_t)count, sizeof *keys, ascending);
    for (int64_t i = 0; i < count; i++) {
        if (kept == 0 || keys[i] != keys[kept - 1]) {
            keys[kept++] = keys[i];
        }
    }
    return kept;
}

/* Lists, for each grain, the pair (0, label), and for each face between two, (lower, higher). */
static int64_t list_pairs(const vc_lattice *l, vc_counter *keys) {
    int64_t count = 0;
    for (int64_t i = 0; i < vc_lattice_cells(l); i++) {
        const vc_site s = vc_site_of(l, i);
        const int64_t own = l->labels[i];
        for (int axis = -1; own && axis < 3; axis++) {
            const int32_t z = vc_wrap(l, VC_Z, s.z + (axis == VC_Z));
            const int32_t y = vc_wrap(l, VC_Y, s.y + (axis == VC_Y));
            const int32_t x = vc_wrap(l, VC_X, s.x + (axis == VC_X));
            const int64_t other = axis < 0 || (z | y | x) < 0 ? 0 : *vc_label_at(l, z, y, x);
            const bool is_listed =
                axis < 0 ? i == 0 || l->labels[i - 1] != own : other && other != own;
            if (is_listed && keys) {
                keys[count] = (vc_counter)vc_min(own, other) << 32 | (vc_counter)vc_max(own, other);
            }
            count += is_listed;
        }
    }
    return count;
}

/* A record begins with its label. */
static vc_record *find(vc_record *records, int64_t count, vc_counter label) {
    return bsearch(&label, records, (size_t)count, sizeof *records, ascending);
}

static vicinal_status sum_cells(vicinal_context *context, const vc_lattice *l, vc_record *records,
                                int64_t count) {
    const int64_t cells = vc_lattice_cells(l);
    for (int64_t i = 0; i < 2 * cells; i++) {
        const vc_site s = vc_site_of(l, i % cells);
        const int32_t at[3] = {s.z, s.y, s.x};
        vc_record *record = find(records, count, l->labels[i % cells]);
        for (int axis = 0; record && axis < 3; axis++) {
            if (i < cells) {
                record->bins[axis] |= 1ULL << vc_bin_of(l, axis, at[axis]);
            } else {
                const bool moves =
                    l->wraps[axis] && at[axis] < vc_cut_of(l, axis, record->bins[axis]);
                record->sums[axis] +=
                    (vc_counter)at[axis] + (vc_counter)(moves ? l->sides[axis] : 0);
                record->size += axis == 0;
            }
        }
        VC_TRY(i % 4096 ? VICINAL_OK : vc_poll(context, 0.5 * (double)i / (double)cells));
    }
    return VICINAL_OK;
}

static vicinal_status tabulate(vicinal_context *context, const vc_grid *grid, const vc_lattice *l,
                               vc_counter *keys) {
    const int64_t pairs = sort_distinct(keys, list_pairs(l, keys));
    int64_t count = 0;
    while (count < pairs && keys[count] >> 32 == 0) {
        count++;
    }
    vc_record *records = vc_allocate(context, (size_t)(count + 1) * sizeof *records);
    if (!records) {
        return VICINAL_ERROR_MEMORY;
    }
    for (int64_t i = 0; i < count; i++) {
        records[i] = (vc_record){.label = keys[i]};
    }
    for (int64_t i = count; i < pairs; i++) {
        find(records, count, keys[i] >> 32)->neighbors++;
        find(records, count, keys[i] & UINT32_MAX)->neighbors++;
    }
    vicinal_status status = sum_cells(context, l, records, count);
    status = status == VICINAL_OK ? vc_make_table(context, grid, records, count) : status;
    vc_release(context, records);
    return status;
}

vicinal_status vc_stats_reference(vicinal_context *context, const vc_grid *grid) {
    vc_host_labels state;
    vicinal_status status = vc_labels_open(context, grid, VC_START_FROM_INPUT, NULL, &state);
    if (status == VICINAL_OK) {
        vc_counter *keys =
            vc_allocate(context, (size_t)(list_pairs(&state.lattice, NULL) + 1) * sizeof *keys);
        status = keys ? tabulate(context, grid, &state.lattice, keys) : VICINAL_ERROR_MEMORY;
        vc_release(context, keys);
    }
    return vc_labels_close(context, grid, &state, status);
}
