/* The values of cells, and of the numbers that stand for NoData. */
#include "base/number.h"
#include "files/raster.h"

double io_cell_value(const io_reader *reader, const void *cells, int64_t index) {
    return io_value_at(cells, index, reader->layout.type, reader->is_swapped);
}

vicinal_number io_number_in(const void *cell, vicinal_type type) {
    const uint64_t bits = vc_read_bits(cell, vc_type_size(type));
    return type == VICINAL_INT64    ? vicinal_integer((int64_t)bits)
           : type == VICINAL_UINT64 ? vicinal_unsigned(bits)
                                    : vicinal_real(vc_bits_value(bits, type));
}

double io_number_value(vicinal_number number) {
    switch (number.kind) {
    case VICINAL_NUMBER_REAL:
        return number.as.real;
    case VICINAL_NUMBER_INTEGER:
        return (double)number.as.integer;
    case VICINAL_NUMBER_UNSIGNED:
        return (double)number.as.unsigned_integer;
    default:
        return NAN;
    }
}

double io_stored_value(vicinal_number number, vicinal_type type) {
    uint64_t bits = 0;
    return vc_number_bits(number, type, &bits) ? vc_bits_value(bits, type) : NAN;
}

vicinal_number io_stored_nodata(vicinal_number number, vicinal_type type) {
    uint64_t bits = 0;
    if (!vc_number_bits(number, type, &bits)) {
        const bool is_nan = number.kind == VICINAL_NUMBER_REAL && isnan(number.as.real);
        return is_nan && vc_type_is_float(type) ? number
                                                : (vicinal_number){VICINAL_NUMBER_NONE, {0}};
    }
    return type == VICINAL_INT64    ? vicinal_integer((int64_t)bits)
           : type == VICINAL_UINT64 ? vicinal_unsigned(bits)
                                    : vicinal_real(vc_bits_value(bits, type));
}
