/* Numbers that callers give, as the bits of a cell. */
#ifndef VC_BASE_NUMBER_H
#define VC_BASE_NUMBER_H

#include "base/cell.h"

#include <float.h>

VC_INLINE bool vc_real_bits(double value, vicinal_type type, uint64_t *bits) {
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

/* The bits with which `type` stores a number; false when no valid cell can equal it. It is defined
 * here because the file layer needs it too, and the library does not export it. */
VC_OUTLINE bool vc_number_bits(vicinal_number number, vicinal_type type, uint64_t *bits) {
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
        return vc_real_bits(value, type, bits);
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

/* NaN for none. */
VC_INLINE double vc_number_value(vicinal_number number) {
    return number.kind == VICINAL_NUMBER_REAL       ? number.as.real
           : number.kind == VICINAL_NUMBER_INTEGER  ? (double)number.as.integer
           : number.kind == VICINAL_NUMBER_UNSIGNED ? (double)number.as.unsigned_integer
                                                    : NAN;
}

/* Sets a source's test for NoData. Its type must be set. */
VC_EXTERN void vc_source_set_nodata(vc_source *source, vicinal_number nodata);

#endif
