#include "core/number.h"

#include <float.h>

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

static bool float_bits(double value, vicinal_type type, uint64_t *bits) {
    if (type == VICINAL_FLOAT32 && isfinite(value) && fabs(value) > FLT_MAX) {
        /* Text often holds the largest float rounded upward, as 3.4028235e38 or 3.403e38. */
        if (fabs(value) > 3.4031e38) {
            return false;
        }
        value = copysign(FLT_MAX, value);
    }
    *bits = vc_value_bits(value + 0.0, type);
    return !isnan(value);
}

bool vc_number_bits(vicinal_number number, vicinal_type type, uint64_t *bits) {
    double value = number.as.real;
    uint64_t word = number.as.unsigned_integer;
    if (number.kind == VICINAL_NUMBER_INTEGER) {
        value = (double)number.as.integer;
    } else if (number.kind == VICINAL_NUMBER_UNSIGNED) {
        value = (double)word;
    } else if (number.kind != VICINAL_NUMBER_REAL) {
        return false;
    }
    if (vc_type_is_float(type)) {
        return float_bits(value, type, bits);
    }
    if (number.kind == VICINAL_NUMBER_REAL) {
        if (value != floor(value) || value < -0x1p63 || value >= 0x1p64) {
            return false;
        }
        word = vc_value_bits(value, value < 0 ? VICINAL_INT64 : VICINAL_UINT64);
    }
    *bits = word & (UINT64_MAX >> (64 - 8 * vc_type_size(vc_part_type(type))));
    return value < 0 ? vc_type_is_signed(type) && ~word <= vc_type_max(type)
                     : word <= vc_type_max(type);
}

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
