/* The arithmetic that every path shares, so that all give the same bits. It is in the type `real`,
 * which a C file defines as float or double before it includes this one. CUDA includes it in a
 * template. */

VC_INLINE real fused(real a, real b, real c) {
    return sizeof(real) == 4 ? (real)fmaf((float)a, (float)b, (float)c) : (real)fma(a, b, c);
}

VC_INLINE real root(real value) {
    return sizeof(real) == 4 ? (real)sqrtf((float)value) : (real)sqrt(value);
}

VC_INLINE bool is_finite(real value) { return value - value == 0; }

VC_INLINE real sample_value(const char *cell, vicinal_type type, bool swapped) {
    const int size = vc_type_size(type);
    const uint64_t bits =
        swapped ? vc_swap_bytes(vc_read_bits(cell, size), size) : vc_read_bits(cell, size);
    return sizeof(real) == 4 ? (real)vc_bits_float_value(bits, type)
                             : (real)vc_bits_value(bits, type);
}

VC_INLINE real far_value(void) { return sizeof(real) == 4 ? (real)0x1p90 : (real)0x1p800; }

VC_INLINE real squares_of(real re, real im) { return fused(re, re, im * im); }

/* Whether the sum of squares may have lost accuracy to overflow or underflow. */
VC_INLINE bool needs_scaling(real re, real im, real squares) {
    return (squares > far_value()) | ((squares < 1 / far_value()) & ((re != 0) | (im != 0)));
}

VC_INLINE real magnitude_of(real re, real im) {
    const real squares = squares_of(re, im);
    if (!needs_scaling(re, im, squares)) {
        return root(squares);
    }
    const real scale = squares > 1 ? 1 / far_value() : far_value();
    return root(squares_of(re * scale, im * scale)) * (squares > 1 ? far_value() : 1 / far_value());
}

/* The base-2 logarithm of a positive, normal value, by the series of artanh. */
VC_INLINE real logarithm2(real value) {
    real exponent;
    real mantissa; /* from √½ to √2 */
    if (sizeof(real) == 4) {
        const uint32_t shifted = vc_float_bits((float)value) - 0x3f3504f3;
        exponent = (real)((int32_t)shifted >> 23);
        mantissa = (real)vc_bits_float((shifted & 0x7fffff) + 0x3f3504f3);
    } else {
        const uint64_t shifted = vc_double_bits(value) - 0x3fe6a09e667f3bcd;
        exponent = (real)((int32_t)(shifted >> 32) >> 20);
        mantissa = (real)vc_bits_double((shifted & 0xfffffffffffff) + 0x3fe6a09e667f3bcd);
    }
    const real t = (mantissa - 1) / (mantissa + 1);
    real sum = 0;
    VC_UNROLL for (int n = sizeof(real) == 4 ? 7 : 19; n > 0; n -= 2) {
        sum = sum * (t * t) + (real)(2 / (n * (VC_LN2_HIGH + VC_LN2_LOW)));
    }
    return exponent + t * sum;
}

VC_INLINE uint8_t level_of(real envelope, real reference, real slope) {
    const real least = sizeof(real) == 4 ? (real)0x1p-126 : (real)0x1p-1022;
    const real ratio = envelope / reference;
    const real level = logarithm2(ratio < 1 ? ratio : 1) * slope + (real)255.5;
    return (uint8_t)(int32_t)(((ratio >= least) & (level > 0)) ? level : 0);
}

/* The product with a complex phase. */
VC_INLINE void rotate(real re, real im, const real *phase, real *out) {
    out[0] = fused(re, phase[0], -(im * phase[1]));
    out[1] = fused(re, phase[1], im * phase[0]);
}

VC_INLINE real origin_of(const vc_signal_spec *spec, const vc_source *source, int64_t layer,
                         int64_t line) {
    for (int64_t i = 0; i < vc_min(spec->length, VC_ORIGIN_SAMPLES); i++) {
        const real value =
            sample_value(vc_sample_at(spec, source, layer, line, i), source->type, source->swapped);
        if (is_finite(value) && !vc_is_hole(spec, source, layer, line, i)) {
            return value;
        }
    }
    return 0;
}
