/* The reference of grain statistics, which works cell by cell and from sorted lists. */
#include "ops/grains/census.h"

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

/* What is known of a grain along an axis, from the coordinates so far. */
typedef struct progress {
    int64_t cells, first, last;
    int64_t widest, moved; /* its widest gap, and its cells before that */
} progress;

/* Sums the grains' coordinates along one axis. It visits the cells in the order of that coordinate,
 * so that it also finds each grain's widest gap. */
static vicinal_status sum_along(vicinal_context *context, const vc_lattice *l, int axis,
                                vc_record *records, int64_t count, progress *grains) {
    const int64_t side = l->sides[axis];
    const int64_t across = vc_lattice_cells(l) / side;
    const int64_t stride = axis == VC_X ? 1 : axis == VC_Y ? l->sides[VC_X] : across;
    memset(grains, 0, (size_t)count * sizeof *grains);
    for (int64_t i = 0; i < side * across; i++) {
        const int64_t at = i / across;
        const int64_t other = i % across;
        vc_record *record =
            find(records, count, l->labels[(other / stride * side + at) * stride + other % stride]);
        if (record) {
            progress *p = &grains[record - records];
            if (p->cells && at - p->last - 1 > p->widest) {
                p->widest = at - p->last - 1;
                p->moved = p->cells;
            }
            p->first = p->cells++ ? p->first : at;
            p->last = at;
            record->sums[axis] += (vc_counter)at;
        }
        VC_TRY(i % 4096 ? VICINAL_OK : vc_poll(context, (axis + (double)at / (double)side) / 3));
    }
    for (int64_t i = 0; i < count; i++) {
        const progress *p = &grains[i];
        const bool moves = l->wraps[axis] && p->widest > p->first + side - 1 - p->last;
        records[i].sums[axis] += (vc_counter)(moves ? p->moved * side : 0);
        records[i].size = (vc_counter)p->cells;
    }
    return VICINAL_OK;
}

static vicinal_status sum_cells(vicinal_context *context, const vc_lattice *l, vc_record *records,
                                int64_t count) {
    progress *grains = vc_allocate(context, (size_t)(count + 1) * sizeof *grains);
    vicinal_status status = grains ? VICINAL_OK : VICINAL_ERROR_MEMORY;
    for (int axis = 0; axis < 3 && status == VICINAL_OK; axis++) {
        status = sum_along(context, l, axis, records, count, grains);
    }
    vc_release(context, grains);
    return status;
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
