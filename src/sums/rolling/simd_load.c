/* Turns rows of cells into digits. */
#include "base/simd.h"
#include "sums/cpu/cpu.h"
#include "sums/rolling/rolling.h"
#include "sums/rounding.h"

#define MAGIC VC_WHOLE(false)

static vc_loaded_row load_classes(const vc_rolled_tile *r, int64_t y, uint8_t *restrict digits,
                                  uint8_t *restrict valid) {
    const int64_t width = r->width;
    vc_tile_work coding = {.spec = r->spec,
                           .source = &r->grid->source,
                           .tile = r->tile,
                           .raw = r->scratch + r->setup->raw,
                           .codes = digits};
    VC_THIS_LEVEL(vc_load_codes)(&coding, y, r->left + 1, width);
    const bool has_holes =
        memchr(digits + r->begin, VICINAL_HABITAT_NODATA, (size_t)(r->end - r->begin));
    for (int64_t i = 0; has_holes && i < width; i++) {
        valid[i] = digits[i] != VICINAL_HABITAT_NODATA;
        digits[i] = digits[i] == 1;
    }
    memset(digits, 0, (size_t)r->begin);
    memset(digits + r->end, 0, (size_t)(width - r->end));
    return (vc_loaded_row){has_holes, 0, 0};
}

VC_INLINE bool is_valid(const char *cells, int64_t i, vicinal_type type, uint64_t mask,
                        uint64_t nodata) {
    const int size = vc_type_size(type);
    const uint64_t bits = vc_read_bits(cells + i * size, size);
    return !vc_bits_are_nodata(bits, size, mask, nodata) & !vc_bits_are_nan(bits, type);
}

VC_INLINE void mark_valid(const vc_source *source, const vc_row *row, vicinal_type type,
                          uint8_t *restrict valid) {
    const char *restrict cells = row->cells;
    const uint8_t *restrict masked = row->mask;
    const uint64_t mask = source->nodata_mask;
    const uint64_t nodata = source->nodata_bits;
    const int64_t count = row->end - row->begin;
    for (int64_t i = 0; i < count; i++) {
        valid[i] = is_valid(cells, i, type, mask, nodata);
    }
    for (int64_t i = 0; masked && i < count; i++) {
        valid[i] &= !masked[i];
    }
}

/* Gives whether it met the NoData. */
VC_INLINE bool widen_cells(const vc_rolled_tile *r, const char *restrict cells, int64_t count,
                           vicinal_type type, bool has_nodata, char *restrict digits) {
    const int size = vc_type_size(type);
    const int lane = type == VICINAL_BOOL ? 1 : 2 * size;
    const uint64_t mask = r->grid->source.nodata_mask;
    const uint64_t nodata = r->grid->source.nodata_bits;
    uint8_t bytes_met = 0;
    uint16_t words_met = 0;
    for (int64_t i = 0; i < count; i++) {
        const bool is_hole = has_nodata && !is_valid(cells, i, type, mask, nodata);
        const uint16_t bits = is_hole ? 0 : (uint16_t)vc_read_bits(cells + i * size, size);
        const int16_t value = (int16_t)(size == 1 ? (int8_t)bits : (int16_t)bits);
        bytes_met |= size == 1 && is_hole;
        words_met |= size == 2 && is_hole;
        vc_write_bits(digits + i * lane, lane,
                      type == VICINAL_BOOL      ? bits != 0
                      : vc_type_is_signed(type) ? (uint64_t)value
                                                : bits);
    }
    return bytes_met | words_met;
}

/* An invalid float counts as 0, and one below `tiny` may have bits under the unit. */
static vc_loaded_row scale_floats(const vc_rolled_tile *r, const vc_row *row,
                                  int64_t *restrict digits) {
    const vc_cell32 *restrict cells = (const vc_cell32 *)row->cells;
    const uint8_t *restrict masked = row->mask;
    const int64_t count = row->end - row->begin;
    const uint32_t mask = (uint32_t)r->grid->source.nodata_mask;
    const uint32_t nodata = (uint32_t)r->grid->source.nodata_bits;
    const uint32_t tiny = vc_float_bits((float)(r->unit * 0x1p23));
    const double scale = 1 / r->unit;
    uint32_t largest = 0;
    uint32_t least = UINT32_MAX;
    uint32_t met = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint32_t size = cells[i] & INT32_MAX;
        largest = size > largest ? size : largest;
        least = size - 1 < least ? size - 1 : least;
        met |= (cells[i] & mask) == nodata;
        /* The product is exact, so fusing it only saves time. */
        const double value = vc_bits_float(cells[i]);
        const double shifted = VC_VECTOR > 16 ? fma(value, scale, MAGIC) : value * scale + MAGIC;
        digits[i] = (int64_t)(vc_double_bits(shifted) - vc_double_bits(MAGIC));
    }
    vc_loaded_row found = {met || masked || largest > vc_float_bits(INFINITY), 0,
                           vc_bits_float(largest)};
    if (found.has_holes) {
        largest = 0;
        for (int64_t i = 0; i < count; i++) {
            const uint32_t size = cells[i] & INT32_MAX;
            const uint32_t keeps =
                -(uint32_t)((size <= vc_float_bits(INFINITY)) & ((cells[i] & mask) != nodata));
            largest = (size & keeps) > largest ? size & keeps : largest;
            digits[i] &= (int32_t)keeps;
        }
        found.largest = vc_bits_float(largest);
    }
    for (int64_t i = 0; least < tiny - 1 && i < count; i++) {
        found.rounded += (cells[i] & INT32_MAX) - 1 < tiny - 1;
    }
    return found;
}

VC_INLINE vc_loaded_row load_cells(const vc_rolled_tile *r, const vc_row *row, vicinal_type type,
                                   char *digits, uint8_t *valid) {
    const int64_t count = row->end - row->begin;
    vc_loaded_row found = {0};
    if (type == VICINAL_FLOAT32) {
        found = scale_floats(r, row, (int64_t *)digits);
    } else if (vc_type_size(type) > 2) {
        return found;
    } else {
        found.has_holes = r->grid->source.nodata_mask
                              ? widen_cells(r, row->cells, count, type, true, digits)
                              : widen_cells(r, row->cells, count, type, false, digits);
    }
    found.has_holes |= row->mask != NULL;
    if (found.has_holes) {
        mark_valid(&r->grid->source, row, type, valid);
    }
    return found;
}

VC_INLINE void clear_masked(const vc_row *row, int lane, char *restrict digits) {
    const uint8_t *restrict masked = row->mask;
    for (int64_t i = 0, count = row->end - row->begin; i < count; i++) {
        vc_write_bits(digits + i * lane, lane,
                      masked[i] ? 0 : vc_read_bits(digits + i * lane, lane));
    }
}

vc_loaded_row VC_THIS_LEVEL(vc_load_digits)(const vc_rolled_tile *r, int64_t y, char *digits,
                                            uint8_t *valid) {
    if (r->spec->has_classes) {
        return load_classes(r, y, (uint8_t *)digits, valid);
    }
    const vc_source *source = &r->grid->source;
    const int64_t lane = r->setup->planes->digit;
    const vc_row row =
        vc_source_row(source, r->tile.layer, y, r->left + 1, r->width, r->scratch + r->setup->raw);
    char *inside = digits + row.begin * lane;
    vc_loaded_row found = {0};
#define LOAD(type) found = load_cells(r, &row, type, inside, valid + row.begin)
    VC_WITH_TYPE(source->type, LOAD)
    if (row.mask) {
        lane == 8   ? clear_masked(&row, 8, inside)
        : lane == 4 ? clear_masked(&row, 4, inside)
        : lane == 2 ? clear_masked(&row, 2, inside)
                    : clear_masked(&row, 1, inside);
    }
    found.has_holes |= row.end == row.begin && !row.outside_is_zero;
    if (row.end - row.begin < r->width) {
        memset(digits, 0, (size_t)(row.begin * lane));
        memset(digits + row.end * lane, 0, (size_t)((r->width - row.end) * lane));
    }
    if (found.has_holes) {
        memset(valid, row.outside_is_zero, (size_t)row.begin);
        memset(valid + row.end, row.outside_is_zero, (size_t)(r->width - row.end));
    }
    return found;
}
