#include "ops/objects/measure/table.h"

#include "engine/reallocate.h"

#include <stddef.h>

#define PASSED_ROWS 16384 /* at a time, to the caller of slabs */

typedef struct table_column {
    const char *name;
    size_t offset;
    vicinal_type type;
    int width; /* 0 if the table lacks it */
} table_column;

vicinal_status vc_make_columns(const vc_tabulation *t, vicinal_table *table) {
    const vc_table_form *form = &t->form;
    const bool is_placed = form->transform || form->centers[0];
    const bool has_values = t->value_type;
    const bool has_sums = has_values && !form->has_only_extremes;
#define COLUMN(name, field, type, width)                                                           \
    { name, offsetof(vc_object_row, field), VICINAL_##type, width }
    const table_column columns[] = {COLUMN("layer", layer, INT64, form->is_batch),
                                    COLUMN("label", label, UINT32, 1),
                                    COLUMN("cells", cells, INT64, 1),
                                    COLUMN("area", area, FLOAT64, 1),
                                    COLUMN("perimeter", perimeter, FLOAT64, 1),
                                    COLUMN("centroid", centroid, FLOAT64, form->axes),
                                    COLUMN("bbox", bbox, INT64, 2 * form->axes),
                                    COLUMN("on_edge", on_edge, BOOL, 1),
                                    COLUMN("neighbors", neighbors, INT64, 1),
                                    COLUMN("major", lengths[0], FLOAT64, 1),
                                    COLUMN("middle", lengths[1], FLOAT64, form->axes == 3),
                                    COLUMN("minor", lengths[2], FLOAT64, 1),
                                    COLUMN("angle", angle, FLOAT64, form->axes < 3),
                                    COLUMN("x", x, FLOAT64, is_placed),
                                    COLUMN("y", y, FLOAT64, is_placed),
                                    COLUMN("sum", sum, FLOAT64, has_sums),
                                    COLUMN("mean", mean, FLOAT64, has_sums),
                                    COLUMN("std", std, FLOAT64, has_sums),
                                    COLUMN("min", min, FLOAT64, has_values),
                                    COLUMN("max", max, FLOAT64, has_values)};
    vc_buffer *buffer = &t->context->planes;
    VC_TRY(vc_buffer_reserve(t->context, buffer,
                             (size_t)t->count * sizeof *t->rows +
                                 (size_t)VC_CACHE_LINE * VC_COUNT(columns)));
    *table = (vicinal_table){.rows = t->count};
    size_t used = 0;
    for (const table_column *c = columns; c < columns + VC_COUNT(columns); c++) {
        const int size = vc_type_size(c->type);
        char *values = buffer->data + vc_take_room(&used, t->count * c->width * size);
        for (int64_t i = 0; i < t->count; i++) {
            for (int64_t k = 0; k < c->width; k++) {
                vc_write_bits(values + (i * c->width + k) * size, size,
                              vc_read_bits((const char *)&t->rows[i] + c->offset + k * size, size));
            }
        }
        if (c->width) {
            table->columns[table->column_count++] =
                (vicinal_column){c->name, c->type, c->width, values};
        }
    }
    return VICINAL_OK;
}

static vicinal_status pass_rows(vc_tabulation *t) {
    vicinal_table table;
    VC_TRY(vc_make_columns(t, &table));
    t->count = 0;
    return t->slabs->take_rows && t->slabs->take_rows(t->slabs->user, &table)
               ? VICINAL_OK
               : VC_FAIL(t->context, VICINAL_ERROR_FILE, "the rows of the table were not taken");
}

/* Makes room for as many more rows as the sections may hold objects. */
static vicinal_status make_room(vc_tabulation *t, const vc_sections *sections) {
    int64_t needed = t->count;
    for (int64_t i = 0; i < sections->count; i++) {
        needed += sections->list[i].kind == VC_SHAPES ? sections->list[i].count : 0;
    }
    needed = t->slabs ? vc_min(needed, PASSED_ROWS) : needed;
    if (needed <= t->room) {
        return VICINAL_OK;
    }
    vc_object_row *rows = vc_reallocate(t->context, t->rows, (size_t)t->count * sizeof *rows,
                                        (size_t)(needed + t->room) * sizeof *rows);
    if (!rows) {
        return VICINAL_ERROR_MEMORY;
    }
    t->rows = rows;
    t->room += needed;
    return VICINAL_OK;
}

static vicinal_status add_row(vc_tabulation *t, vc_merging *merged, vc_weight_units units,
                              int64_t layer) {
    vc_shape_entry shape;
    vc_value_entry values[VC_MOST_BINS];
    int bins = 0;
    VC_TRY(vc_take_entry(&merged[VC_SHAPES], &shape));
    vc_object_row *row = &t->rows[t->count++];
    *row = (vc_object_row){.layer = layer,
                           .label = (uint32_t)(shape.key >> 32),
                           .neighbors = (int64_t)shape.neighbors};
    VC_TRY(vc_take_pairs(&merged[VC_PAIRS], row->label, &row->neighbors));
    while (vc_next_key(&merged[VC_VALUES]) >> 32 == row->label && bins < VC_MOST_BINS) {
        VC_TRY(vc_take_entry(&merged[VC_VALUES], &values[bins++]));
    }
    vc_describe_shape(t, units, &shape, row);
    if (t->value_type) {
        vc_describe_values(values, bins, t->value_type, row);
    }
    return VICINAL_OK;
}

static vicinal_status add_rows(vc_tabulation *t, const vc_sections *sections, vc_merging *merged,
                               int64_t layer) {
    const vc_weight_units units = t->spacing.is_on_globe
                                      ? vc_find_weight_units(&t->spacing, t->sides[VC_Y])
                                      : (vc_weight_units){0};
    VC_TRY(make_room(t, sections));
    for (int kind = 0; kind < VC_COVERAGE; kind++) {
        VC_TRY(vc_begin_merging(sections, kind, &merged[kind]));
    }
    while (vc_next_key(&merged[VC_SHAPES])) {
        VC_TRY(t->slabs && t->count == t->room ? pass_rows(t) : VICINAL_OK);
        VC_TRY(t->count % 4096 ? VICINAL_OK : vc_poll(t->context, 1));
        VC_TRY(add_row(t, merged, units, layer));
    }
    return t->slabs ? pass_rows(t) : VICINAL_OK;
}

vicinal_status vc_tabulate(vc_tabulation *t, const vc_sections *sections, int64_t layer) {
    vc_merging merged[VC_COVERAGE] = {0};
    const vicinal_status status = add_rows(t, sections, merged, layer);
    for (int kind = 0; kind < VC_COVERAGE; kind++) {
        vc_release(t->context, merged[kind].heap);
    }
    return status;
}
