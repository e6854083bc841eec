/* Rounding a statistic to an integer type. */
#ifndef VC_SUMS_ROUNDING_H
#define VC_SUMS_ROUNDING_H
#include "sums/arithmetic.h"

/* The nearest value of the type, with ties to even. The greatest value of a 64-bit type is no
 * double, so the test is for the next one. */
VC_INLINE uint64_t vc_rounded_bits(double value, vicinal_type type) {
    const uint64_t most = vc_type_max(type);
    const double least = (double)vc_type_min(type);
    const double nearest = rint(value > least ? value : least);
    if (vc_type_size(type) == 8) {
        return nearest >= (double)most ? most : vc_value_bits(nearest, type);
    }
    const double limited = nearest < (double)most ? nearest : (double)most;
    return type == VICINAL_UINT32 ? (uint32_t)limited : (uint32_t)(int32_t)limited;
}

/* Adding this to a smaller value rounds it to a whole number, which is then in the low bits. */
#define VC_WHOLE(is_single) ((is_single) ? 0x1.8p23 : 0x1.8p52)

/* A product and one correction are rounded as the quotient is, unless a step overflows or
 * underflows (Brisebarre, Muller and Raina, IEEE Transactions on Computers 53, 2004). */
#define VC_QUOTIENT(fused, total, divisor, inverse)                                                \
    fused(fused(-((total) * (inverse)), divisor, total), inverse, (total) * (inverse))

/* No step underflows for a total of this magnitude, with a divisor up to 2^26. */
#define VC_LEAST_DIVIDEND(is_single) ((is_single) ? 0x1p-64 : 0x1p-900)

/* Sets one of a spec's flags, unless it is NULL. */
// NOLINTNEXTLINE(readability-non-const-parameter)
VC_INLINE void vc_raise(uint32_t *flag, bool is_raised) {
    if (flag && is_raised) {
#ifdef __CUDA_ARCH__
        *flag = 1;
#else
        __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
    }
}

/* The bits to store for a statistic, which is NaN where it is missing. */
VC_INLINE uint64_t vc_round_result(const vc_focal_spec *spec, double value, vicinal_type type) {
    const uint64_t bits = vc_rounded_bits(value, type);
    const bool is_missing = value != value;
    vc_raise(spec->lacks_value, is_missing);
    vc_raise(spec->collides, !is_missing && vc_bits_are_nodata(bits, vc_type_size(type), UINT64_MAX,
                                                               spec->missing_bits));
    return is_missing ? spec->missing_bits : bits;
}

#ifndef __CUDACC__
#include "base/isa.h"

/* The same for a row of floats or doubles. */
typedef void vc_row_rounder(const vc_focal_spec *spec, const void *values, vicinal_type from,
                            int64_t count, vicinal_type type, char *out);
vc_row_rounder VC_EVERY_LEVEL(vc_round_row);
#endif

#endif
