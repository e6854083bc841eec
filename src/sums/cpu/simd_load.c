/* Converts rows of any type to the forms that the methods work on. The loops are written for the
 * compiler to vectorize, once for each type. */
#include "base/simd.h"
#include "sums/cpu/cpu.h"
#include "sums/exact/bounds.h"

/* Up to this many ranges of classes are tested one after another, a vector at a time. */
#define FEW_RANGES 24

typedef struct cell_test {
    uint64_t mask, nodata;
} cell_test;

static cell_test nodata_test(const vc_tile_work *work) {
    return (cell_test){work->source->nodata_mask, work->source->nodata_bits};
}

VC_INLINE uint64_t cell_at(const char *cells, int64_t i, vicinal_type type) {
    return vc_read_bits(cells + i * vc_type_size(type), vc_type_size(type));
}

VC_INLINE bool is_nodata(uint64_t bits, vicinal_type type, cell_test test) {
    return vc_bits_are_nodata(bits, vc_type_size(type), test.mask, test.nodata);
}

VC_INLINE bool is_positive(uint64_t bits, vicinal_type type) {
    switch (type) {
    case VICINAL_BOOL:
    case VICINAL_UINT8:
        return (uint8_t)bits != 0;
    case VICINAL_UINT16:
        return (uint16_t)bits != 0;
    case VICINAL_UINT32:
        return (uint32_t)bits != 0;
    case VICINAL_INT8:
        return (int8_t)bits > 0;
    case VICINAL_INT16:
        return (int16_t)bits > 0;
    case VICINAL_INT32:
    case VICINAL_FLOAT32:
        return (int32_t)bits > 0;
    case VICINAL_INT64:
    case VICINAL_FLOAT64:
        return (int64_t)bits > 0;
    default:
        return bits != 0;
    }
}

VC_INLINE bool in_range(uint64_t bits, vicinal_type type, vc_class_range range) {
    const uint64_t above = bits - range.first;
    switch (vc_type_size(type)) {
    case 1:
        return (uint8_t)above <= (uint8_t)range.extra;
    case 2:
        return (uint16_t)above <= (uint16_t)range.extra;
    case 4:
        return (uint32_t)above <= (uint32_t)range.extra;
    default:
        return above <= range.extra;
    }
}

/* Makes the codes of float32 cells with explicit vectors, since the compiler would narrow each
 * test's result to bytes separately. Gives the number of cells done. */
VC_INLINE int64_t float_codes(const char *cells, int64_t count, cell_test test, uint8_t *codes) {
    int64_t i = 0;
    for (; i + VC_VECTOR <= count; i += VC_VECTOR) {
        vc_i32s wide[4];
        for (int64_t k = 0; k < 4; k++) {
            const vc_i32s bits = (vc_i32s)vc_load(cells + 4 * i + k * VC_VECTOR);
            wide[k] = ((bits & (int32_t)test.mask) == (int32_t)test.nodata) |
                      ((bits & INT32_MAX) > 0x7f800000) | ((bits > 0) & 1);
        }
        vc_store(codes + i, (vc_vector)vc_pack_bytes(wide));
    }
    return i;
}

VC_INLINE void convert_codes(const vc_focal_spec *spec, const char *restrict cells, int64_t count,
                             vicinal_type type, cell_test test, uint8_t *restrict codes) {
    const bool by_sign = !spec->has_classes;
    const int64_t done =
        by_sign && type == VICINAL_FLOAT32 ? float_codes(cells, count, test, codes) : 0;
    for (int64_t i = done; i < count; i++) {
        const uint64_t bits = cell_at(cells, i, type);
        const bool valid = !is_nodata(bits, type, test) & !vc_bits_are_nan(bits, type);
        codes[i] = vc_center_code(valid, by_sign & is_positive(bits, type));
    }
    if (spec->range_count > FEW_RANGES * (vc_type_size(type) == 1 ? 8 : 1)) {
        for (int64_t i = 0; i < count; i++) {
            codes[i] |= vc_in_classes(spec, cell_at(cells, i, type));
        }
        return;
    }
    for (int32_t r = 0; r < spec->range_count; r++) {
        const vc_class_range range = spec->ranges[r];
        for (int64_t i = 0; i < count; i++) {
            codes[i] |= in_range(cell_at(cells, i, type), type, range);
        }
    }
}

void VC_THIS_LEVEL(vc_load_codes)(vc_tile_work *work, int64_t y, int64_t x, int64_t count) {
    const vc_row row = vc_work_row(work, y, x, count);
    const int64_t inside = row.end - row.begin;
    uint8_t *restrict codes = work->codes + row.begin;
    if (inside < count) {
        const bool is_listed = vc_in_classes(work->spec, 0);
        memset(work->codes, vc_center_code(row.outside_is_zero, is_listed), (size_t)count);
    }
#define CONVERT(type) convert_codes(work->spec, row.cells, inside, type, nodata_test(work), codes)
    VC_WITH_TYPE(work->source->type, CONVERT)
#undef CONVERT
    for (int64_t i = 0; row.mask && i < inside; i++) {
        codes[i] |= row.mask[i] ? VICINAL_HABITAT_NODATA : 0;
    }
}

const void *VC_THIS_LEVEL(vc_class_digits)(vc_tile_work *work, int64_t y, int lane, void *state) {
    (void)state;
    const int64_t count = work->width;
    const uint8_t *restrict codes = work->codes;
    uint8_t *restrict listed = work->values;
    VC_THIS_LEVEL(vc_load_codes)(work, y, work->left, count);
    for (int64_t i = 0; i < count; i++) {
        listed[i] = codes[i] == 1;
    }
    return vc_resize_digits(work, listed, 1, lane);
}

VC_INLINE void convert_values(const char *restrict cells, int64_t count, vicinal_type type,
                              cell_test test, double least, double *restrict values) {
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = cell_at(cells, i, type);
        const double value = vc_bits_value(bits, type);
        const double raised = value < least ? least : value;
        const uint64_t hole = -(uint64_t)is_nodata(bits, type, test) & vc_double_bits(NAN);
        values[i] = vc_bits_double(vc_double_bits(raised) | hole);
    }
}

void VC_THIS_LEVEL(vc_load_values)(vc_tile_work *work, int64_t y, int64_t x, int64_t count) {
    const vc_row row = vc_work_row(work, y, x, count);
    const int64_t inside = row.end - row.begin;
    const double least = work->spec->is_habitat ? 0 : -INFINITY;
    const double outside = row.outside_is_zero ? 0 : NAN;
    double *restrict values = work->values;
    for (int64_t i = 0; i < row.begin; i++) {
        values[i] = outside;
    }
    for (int64_t i = row.end; i < count; i++) {
        values[i] = outside;
    }
    values += row.begin;
#define CONVERT(type) convert_values(row.cells, inside, type, nodata_test(work), least, values)
    VC_WITH_TYPE(work->source->type, CONVERT)
#undef CONVERT
    for (int64_t i = 0; row.mask && i < inside; i++) {
        values[i] = row.mask[i] ? NAN : values[i];
    }
}

/* Weights are never negative, so they have the order of their bits. */
VC_INLINE void convert_weights(const char *restrict cells, int64_t count, vicinal_type type,
                               cell_test test, float cap, bool seeks_rounding,
                               uint32_t *restrict digits, vc_weighing *weighing) {
    const float scale = weighing->scale;
    const float inverse = 1 / scale;
    uint32_t largest = weighing->largest;
    uint32_t rounded = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = cell_at(cells, i, type);
        const float weight = vc_weight(bits, type, !is_nodata(bits, type, test), cap, &rounded);
        largest = vc_float_bits(weight) > largest ? vc_float_bits(weight) : largest;
        digits[i] = vc_weight_digit(weight, scale, inverse, &rounded);
    }
    weighing->largest = largest;
    weighing->rounded |= seeks_rounding ? rounded : 0;
}

void VC_THIS_LEVEL(vc_load_weights)(vc_tile_work *work, int64_t y, int64_t x, int64_t count,
                                    vc_weighing *weighing) {
    const vc_row row = vc_work_row(work, y, x, count);
    const int64_t inside = row.end - row.begin;
    uint32_t *restrict digits = (uint32_t *)work->digits + row.begin;
    if (inside < count) {
        memset(work->digits, 0, (size_t)count * sizeof *digits);
    }
#define CONVERT(type)                                                                              \
    convert_weights(row.cells, inside, type, nodata_test(work), work->cap, SEEKS, digits, weighing)
    if (weighing->rounded) {
        enum { SEEKS = false };
        VC_WITH_TYPE(work->source->type, CONVERT)
    } else {
        enum { SEEKS = true };
        VC_WITH_TYPE(work->source->type, CONVERT)
    }
#undef CONVERT
    /* A masked cell may have raised the largest weight, which only costs precision. */
    for (int64_t i = 0; row.mask && i < inside; i++) {
        digits[i] = row.mask[i] ? 0 : digits[i];
    }
}

typedef float half_floats __attribute__((vector_size(VC_VECTOR / 2), aligned(1), may_alias));
typedef int64_t double_flags __attribute__((vector_size(VC_VECTOR)));

/* Sums a window straight from the source, for floats whose NoData, if any, is not positive and so
 * adds nothing. Vectors are read backward from a span's end, so the cells before a short span must
 * exist. */
VC_INLINE double add_floats(const vc_tile_work *work, const char *center, int size) {
    enum { LANES = VC_VECTOR / 8 };
    vc_f64s sums = {0};
    double_flags counting;
    for (int k = 0; k < LANES; k++) {
        counting[k] = k;
    }
    for (int32_t s = 0; s < work->footprint->span_count; s++) {
        const vc_span span = work->footprint->spans[s];
        const char *row = center + span.dy * work->source->cells.row_stride;
        vc_f64s sum = {0};
        for (int64_t end = span.last + 1; end > span.first; end -= LANES) {
            const char *cells = row + (end - LANES) * size;
            const vc_f64s values =
                size == 8 ? (vc_f64s)vc_load(cells)
                          : __builtin_convertvector(*(const half_floats *)cells, vc_f64s);
            const double_flags counts = (values > 0) & (counting >= span.first - (end - LANES));
            sum += (vc_f64s)((double_flags)values & counts);
        }
        sums += sum;
    }
    double total = 0;
    for (int k = 0; k < LANES; k++) {
        total += sums[k];
    }
    return total;
}

static bool can_add_floats(const vc_tile_work *work, int64_t row, int64_t col) {
    const vc_source *source = work->source;
    const vc_footprint *footprint = work->footprint;
    return vc_type_is_float(source->type) && !source->mask.data && !source->swapped &&
           source->cells.col_stride == vc_type_size(source->type) &&
           !(source->nodata_mask && vc_bits_value(source->nodata_bits, source->type) > 0) &&
           row >= footprint->reach_rows && row + footprint->reach_rows < source->y.length &&
           col >= footprint->reach_cols + VC_VECTOR / 8 &&
           col + footprint->reach_cols < source->x.length;
}

/* Where add_floats does not apply, the window's cells are first copied into a line, so that one
 * long loop can add them. */
double VC_THIS_LEVEL(vc_estimate_window)(vc_tile_work *work, int64_t y, int64_t x) {
    enum { WAYS = 16 };
    const vicinal_type type = work->source->type;
    const int size = vc_type_size(type);
    const int64_t own_row = y - work->source->y.first;
    const int64_t own_col = x - work->source->x.first;
    if (can_add_floats(work, own_row, own_col)) {
        const char *center = vc_cell_at(&work->source->cells, work->tile.layer, own_row, own_col);
        return size == 4 ? add_floats(work, center, 4) : add_floats(work, center, 8);
    }
    const int64_t room = work->layout->part_pitch;
    char *line = work->digits;
    double *values = work->values;
    double sums[WAYS] = {0};
    int64_t used = 0;
    for (int32_t s = 0; s < work->footprint->span_count; s++) {
        const vc_span span = work->footprint->spans[s];
        const vc_row row =
            vc_work_row(work, y + span.dy, x + span.first, span.last - span.first + 1);
        const int64_t inside = row.end - row.begin;
        memcpy(line + used * size, row.cells, (size_t)(inside * size));
        for (int64_t i = 0; row.mask && i < inside; i++) {
            memset(line + (used + i) * size, 0, row.mask[i] ? (size_t)size : 0);
        }
        used += inside;
        if (used + 2 * (int64_t)work->footprint->reach_cols + 1 <= room &&
            s + 1 < work->footprint->span_count) {
            continue;
        }
        const int64_t padded = vc_round_up(used, WAYS);
        memset(line + used * size, 0, (size_t)((padded - used) * size));
#define CONVERT(constant) convert_values(line, padded, constant, nodata_test(work), 0, values)
        VC_WITH_TYPE(type, CONVERT)
#undef CONVERT
        for (int64_t i = 0; i < padded; i += WAYS) {
#pragma GCC unroll 1
            for (int64_t k = 0; k < WAYS; k++) {
                sums[k] += values[i + k] > 0 ? values[i + k] : 0;
            }
        }
        used = 0;
    }
    for (int k = 1; k < WAYS; k++) {
        sums[0] += sums[k];
    }
    return sums[0];
}

VC_INLINE void convert_wholes(const char *restrict cells, int64_t count, vicinal_type type,
                              cell_test test, uint16_t *restrict wholes) {
    for (int64_t i = 0; vc_type_size(type) <= 2 && i < count; i++) {
        const uint64_t bits = cell_at(cells, i, type);
        const bool is_kept = !vc_type_is_signed(type) | is_positive(bits, type);
        const bool counts = !is_nodata(bits, type, test) & is_kept;
        wholes[i] = counts ? (uint16_t)bits : 0;
    }
}

void VC_THIS_LEVEL(vc_load_wholes)(vc_tile_work *work, int64_t y, int64_t x, int64_t count) {
    const vc_row row = vc_work_row(work, y, x, count);
    const int64_t inside = row.end - row.begin;
    uint16_t *restrict wholes = (uint16_t *)work->values + row.begin;
    if (inside < count) {
        memset(work->values, 0, (size_t)count * sizeof *wholes);
    }
#define CONVERT(type) convert_wholes(row.cells, inside, type, nodata_test(work), wholes)
    VC_WITH_TYPE(work->source->type, CONVERT)
#undef CONVERT
    for (int64_t i = 0; row.mask && i < inside; i++) {
        wholes[i] = row.mask[i] ? 0 : wholes[i];
    }
}
