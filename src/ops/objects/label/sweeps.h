/* Sweeps over a field's labels, for work that depends on whole objects: they find each object's
 * size and value, and each small one's largest neighbor, and then write a value for each. All that
 * lies between those steps is decided on the host, object by object. */
#ifndef VC_OPS_OBJECTS_LABEL_SWEEPS_H
#define VC_OPS_OBJECTS_LABEL_SWEEPS_H
#include "base/atomic.h"
#include "ops/objects/job.h"
#include "ops/objects/parallels.h"

#define VC_ON_EDGE (1ULL << 63) /* in the size of an object that reaches an edge */
#define VC_AREA_SHIFT 24 /* from a cell's weight to its size, so that sizes stay below that */
#define VC_MISSING_MARK 255

typedef enum vc_sweep_kind { VC_TALLY, VC_FIND_NEIGHBORS, VC_PAINT } vc_sweep_kind;

/* The arrays have an entry for each label, 0 included. */
enum { VC_SIZES, VC_OBJECT_VALUES, VC_LARGEST, VC_ORDERS, VC_OBJECT_ARRAYS };

typedef struct vc_sweep {
    vc_sweep_kind kind;
    vc_field field;
    const uint32_t *labels; /* dense */
    uint32_t count;
    vc_counter *arrays[VC_OBJECT_ARRAYS]; /* all but the first two may be NULL */

    int64_t own_rows;               /* those that count toward sizes, which a halo does not */
    const vc_cell_weights *weights; /* of the rows, or NULL if a size is a number of cells */
    bool has_edges[3], reads_values;
    uint64_t least; /* the size from which an object is not small */

    vc_target target;
    bool marks_missing;
} vc_sweep;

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

VC_INLINE bool vc_is_edge(const vc_sweep *s, int axis, int32_t at) {
    const int64_t whole = (int64_t)s->field.firsts[axis] + at;
    return s->has_edges[axis] && (whole == 0 || whole == vc_field_axis(&s->field, axis)->whole - 1);
}

/* Runs of one object that follow one another are added at once, to spare atomics. */
VC_INLINE void vc_tally_stretch(const vc_sweep *s, const uint32_t *labels, int32_t z, int32_t y,
                                int32_t x, int32_t end) {
    const bool is_own = (int64_t)z * s->field.sides[VC_Y] + y < s->own_rows;
    const uint64_t weight = !is_own ? 0 : s->weights ? s->weights[y].area >> VC_AREA_SHIFT : 1;
    const bool is_edge = vc_is_edge(s, VC_Z, z) || vc_is_edge(s, VC_Y, y);
    vc_counter *sizes = s->arrays[VC_SIZES];
    uint32_t held = 0;
    vc_counter size = 0;
    for (int32_t stop = 0; x < end; x = stop) {
        const uint32_t label = labels[x];
        stop = vc_run_end(labels, x + 1, end, label);
        if (label && label != held) {
            if (size) {
                vc_atomic_add(sizes + held, size);
            }
            if (s->reads_values && !vc_atomic_read(s->arrays[VC_OBJECT_VALUES] + label)) {
                vc_atomic_raise(
                    s->arrays[VC_OBJECT_VALUES] + label,
                    vc_key_bits(vc_field_key(&s->field, z, y, x), s->field.source.type));
            }
            held = label;
            size = 0;
        }
        size += label ? weight * (uint64_t)(stop - x) : 0;
        if (label && (is_edge || vc_is_edge(s, VC_X, x) || vc_is_edge(s, VC_X, stop - 1))) {
            vc_atomic_or(sizes + label, VC_ON_EDGE);
        }
    }
    if (size) {
        vc_atomic_add(sizes + held, size);
    }
}

/* Of two of one size, that which begins first is the larger. */
VC_INLINE bool vc_is_larger(uint64_t size, uint64_t order, uint64_t other_size,
                            uint64_t other_order) {
    return size > other_size || (size == other_size && order < other_order);
}

VC_INLINE void vc_offer_neighbor(const vc_sweep *s, uint32_t label, uint32_t other) {
    const vc_counter *sizes = s->arrays[VC_SIZES];
    const vc_counter *orders = s->arrays[VC_ORDERS];
    vc_counter *largest = s->arrays[VC_LARGEST] + label;
    for (vc_counter seen = vc_atomic_read(largest);
         !seen || vc_is_larger(sizes[other], orders ? orders[other] : other, sizes[seen],
                               orders ? orders[seen] : seen);) {
        const vc_counter found = vc_atomic_replace(largest, seen, other);
        seen = found == seen ? other : found;
    }
}

VC_INLINE void vc_visit_neighbors(const vc_sweep *s, uint32_t label, int32_t z, int32_t y,
                                  int32_t x, int32_t stop) {
    const vc_field *f = &s->field;
    const int deep = f->sides[VC_Z] > 1;
    for (int dz = -deep; dz <= deep; dz++) {
        for (int dy = -1; dy <= 1; dy++) {
            const int32_t layer = vc_field_step(f, VC_Z, z + dz);
            const int32_t row = vc_field_step(f, VC_Y, y + dy);
            const int spare = f->rank - (dz != 0) - (dy != 0);
            if ((layer | row | spare) < 0) {
                continue;
            }
            const uint32_t *labels =
                s->labels + ((int64_t)layer * f->sides[VC_Y] + row) * f->sides[VC_X];
            uint32_t last = label;
            for (int32_t at = x - (spare > 0); at < stop + (spare > 0); at++) {
                const int32_t col = vc_field_step(f, VC_X, at);
                const uint32_t other = col < 0 ? 0 : labels[col];
                if (other && other != label && other != last) {
                    vc_offer_neighbor(s, label, last = other);
                }
            }
        }
    }
}

VC_INLINE void vc_paint_cells(const vc_sweep *s, const uint32_t *labels, char *to, int32_t count,
                              int size) {
    const vc_counter *values = s->arrays[VC_OBJECT_VALUES];
    const int64_t stride = s->target.cells.col_stride;
    for (int32_t i = 0; i < count; i++) {
        vc_write_bits(to + i * stride, size, values[labels[i]]);
    }
}

VC_INLINE void vc_paint_stretch(const vc_sweep *s, const uint32_t *labels, int32_t z, int32_t y,
                                int32_t x, int32_t end) {
    char *to = vc_target_at(&s->target, z, y, x);
#define VC_PAINT_CELLS(size) vc_paint_cells(s, labels + x, to, end - x, size)
    switch (vc_type_size(s->target.type)) {
        VC_TYPE_CASE(1, VC_PAINT_CELLS)
        VC_TYPE_CASE(2, VC_PAINT_CELLS)
        VC_TYPE_CASE(4, VC_PAINT_CELLS)
    default:
        VC_PAINT_CELLS(8);
    }
    for (; s->marks_missing && x < end; x++) {
        uint64_t bits = 0;
        if (labels[x] && !vc_field_read(&s->field, &s->field.source, z, y, x, &bits)) {
            vc_write_bits(vc_target_at(&s->target, z, y, x), 1, VC_MISSING_MARK);
        }
    }
}

/* The cells that a sweep visits. */
VC_INLINE vc_box vc_swept_box(const vc_sweep *s) {
    const vc_box all = {0, 0, 0, s->field.sides[VC_Z], s->field.sides[VC_Y], s->field.sides[VC_X]};
    return s->kind == VC_PAINT ? s->target.box : all;
}

/* Sweeps the cells of a row from x up to `end`. */
VC_INLINE void vc_sweep_stretch(const vc_sweep *s, int32_t z, int32_t y, int32_t x, int32_t end) {
    const uint32_t *labels =
        s->labels + ((int64_t)z * s->field.sides[VC_Y] + y) * s->field.sides[VC_X];
    if (s->kind == VC_TALLY) {
        vc_tally_stretch(s, labels, z, y, x, end);
    } else if (s->kind == VC_PAINT) {
        vc_paint_stretch(s, labels, z, y, x, end);
    }
    for (int32_t stop = 0; s->kind == VC_FIND_NEIGHBORS && x < end; x = stop) {
        stop = vc_run_end(labels, x + 1, end, labels[x]);
        if (labels[x] && s->arrays[VC_SIZES][labels[x]] < s->least) {
            vc_visit_neighbors(s, labels[x], z, y, x, stop);
        }
    }
}

/* The arrays are on the host, and those that the sweep fills hold zeros. */
typedef vicinal_status vc_sweeper(const vc_object_job *job, const vc_sweep *sweep);
VC_EXTERN vc_sweeper vc_sweep_cuda;
#ifndef __CUDACC__
vc_sweeper vc_sweep_on_host;
#endif

#ifndef __CUDACC__
vc_task VC_EVERY_LEVEL(vc_sweep_strip);
#endif

/* A task on the host has at most this many rows and columns. The reference's has single cells. */
typedef struct vc_host_sweep {
    const vc_sweep *sweep;
    int64_t rows, cols;
    int32_t stretch;
} vc_host_sweep;

#endif
