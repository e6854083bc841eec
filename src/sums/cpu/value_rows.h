/* Reads a stretch of a row as doubles, with classes as 0 and 1. For simd_*.c files only. */
#ifndef VC_SUMS_CPU_VALUE_ROWS_H
#define VC_SUMS_CPU_VALUE_ROWS_H

#include "base/rows.h"
#include "sums/plan.h"

typedef struct vc_value_reader {
    const vc_source *source;
    const vc_focal_spec *spec;
    char *raw;              /* for vc_source_row */
    uint8_t is_listed[256]; /* for the classes of bytes */
} vc_value_reader;

VC_INLINE void vc_open_values(vc_value_reader *reader, const vc_grid *grid, char *raw) {
    reader->source = &grid->source;
    reader->spec = &((const vc_focal_plan *)grid->plan)->spec;
    reader->raw = raw;
    for (int i = 0; reader->spec->has_classes && vc_type_size(grid->source.type) == 1 && i < 256;
         i++) {
        reader->is_listed[i] = vc_in_classes(reader->spec, (uint64_t)i);
    }
}

VC_INLINE void vc_convert_values(const vc_value_reader *reader, const vc_row *row,
                                 vicinal_type type, double *restrict values,
                                 uint8_t *restrict valid) {
    const vc_source source = *reader->source;
    const char *restrict cells = row->cells;
    const int size = vc_type_size(type);
    const int64_t count = row->end - row->begin;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = vc_read_bits(cells + i * size, size);
        valid[i] = !vc_bits_are_nan(bits, type) &
                   !vc_bits_are_nodata(bits, size, source.nodata_mask, source.nodata_bits);
        values[i] = vc_bits_value(bits, type);
    }
    for (int64_t i = 0; reader->spec->has_classes && i < count; i++) {
        const uint64_t bits = vc_read_bits(cells + i * size, size);
        values[i] = size == 1 ? reader->is_listed[bits] : vc_in_classes(reader->spec, bits);
    }
    for (int64_t i = 0; row->mask && i < count; i++) {
        valid[i] &= !row->mask[i];
    }
}

/* Writes the values of a box of one row, and 1 for each that is valid. It tells whether any is not.
 */
static inline bool vc_read_values(const vc_value_reader *reader, const vc_box *box,
                                  double *restrict values, uint8_t *restrict valid) {
    const int64_t width = box->cols;
    const vc_row row =
        vc_source_row(reader->source, box->layer, box->row, box->col, width, reader->raw);
    if (row.end - row.begin < width) {
        const double zero = reader->spec->has_classes && vc_in_classes(reader->spec, 0);
        memset(valid, row.outside_is_zero, (size_t)width);
        for (int64_t i = 0; i < width; i++) {
            values[i] = zero;
        }
    }
#define VC_READ(type) vc_convert_values(reader, &row, type, values + row.begin, valid + row.begin)
    VC_WITH_TYPE(reader->source->type, VC_READ)
#undef VC_READ
    return memchr(valid, 0, (size_t)width);
}

#endif
