/* Constructors of the public number types, and the test of a source for NoData. */
#include "base/number.h"

vicinal_number vicinal_real(double value) {
    return (vicinal_number){VICINAL_NUMBER_REAL, {.real = value}};
}

vicinal_number vicinal_integer(int64_t value) {
    return (vicinal_number){VICINAL_NUMBER_INTEGER, {.integer = value}};
}

vicinal_number vicinal_unsigned(uint64_t value) {
    return (vicinal_number){VICINAL_NUMBER_UNSIGNED, {.unsigned_integer = value}};
}

vicinal_amount vicinal_absolute(double value) { return (vicinal_amount){value, 0}; }

vicinal_amount vicinal_percent(double percent) { return (vicinal_amount){percent, 1}; }

void vc_source_set_nodata(vc_source *source, vicinal_number nodata) {
    if (!vc_number_bits(nodata, source->type, &source->nodata_bits)) {
        source->nodata_mask = 0;
        source->nodata_bits = 1;
        return;
    }
    /* Leaving out the sign makes a NoData of 0 match −0 too. */
    const bool either_sign = vc_type_is_float(source->type) && source->nodata_bits == 0;
    source->nodata_mask =
        UINT64_MAX >> (64 - 8 * vc_type_size(vc_part_type(source->type)) + either_sign);
}
