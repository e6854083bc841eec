/* Rounding rows of results, in loops that the compiler vectorizes for each type. */
#include "sums/cpu/result_rows.h"
#include "sums/rounding.h"

/* Floats go only to integers of 8 or 16 bits, and get a loop in their own width. */
VC_INLINE void round_singles(const vc_focal_spec *spec, const float *restrict values, int64_t count,
                             vicinal_type type, bool may_collide, char *restrict out) {
    const int size = vc_type_size(type);
    const uint32_t missing = (uint32_t)spec->missing_bits;
    const float most = (float)vc_type_max(type);
    const float least = (float)vc_type_min(type);
    uint32_t lacks = 0;
    uint32_t collides = 0;
    for (int64_t i = 0; i < count; i++) {
        const float raised = values[i] > least ? values[i] : least;
        const uint32_t bits =
            vc_float_bits((raised < most ? raised : most) + (float)VC_WHOLE(true));
        const uint32_t is_missing = -(uint32_t)(values[i] != values[i]);
        lacks |= is_missing;
        collides |= may_collide && (bits & (uint32_t)vc_bit_range(0, 8 * (int64_t)size)) == missing
                        ? ~is_missing
                        : 0;
        vc_write_bits(out + i * size, size, (missing & is_missing) | (bits & ~is_missing));
    }
    vc_raise(spec->lacks_value, lacks);
    vc_raise(spec->collides, collides);
}

VC_INLINE void round_doubles(const vc_focal_spec *spec, const double *restrict values,
                             int64_t count, vicinal_type type, bool may_collide,
                             char *restrict out) {
    const int size = vc_type_size(type);
    const uint64_t missing = spec->missing_bits;
    const double most = (double)vc_type_max(type);
    const double least = (double)vc_type_min(type);
    uint64_t lacks = 0;
    uint64_t collides = 0;
    for (int64_t i = 0; i < count; i++) {
        const double raised = values[i] > least ? values[i] : least;
        const uint64_t bits =
            size == 8 ? vc_rounded_bits(values[i], type)
                      : vc_double_bits((raised < most ? raised : most) + VC_WHOLE(false));
        const uint64_t is_missing = -(uint64_t)(values[i] != values[i]);
        lacks |= is_missing;
        collides |=
            may_collide && (bits & vc_bit_range(0, 8 * (int64_t)size)) == missing ? ~is_missing : 0;
        vc_write_bits(out + i * size, size, (missing & is_missing) | (bits & ~is_missing));
    }
    vc_raise(spec->lacks_value, lacks);
    vc_raise(spec->collides, collides);
}

void VC_THIS_LEVEL(vc_round_row)(const vc_focal_spec *spec, const void *values, vicinal_type from,
                                 int64_t count, vicinal_type type, char *out) {
#define ROUND(type)                                                                                \
    if (vc_type_size(type) <= 2 && from == VICINAL_FLOAT32) {                                      \
        spec->collides ? round_singles(spec, values, count, type, true, out)                       \
                       : round_singles(spec, values, count, type, false, out);                     \
    } else if (!vc_type_is_float(type)) {                                                          \
        spec->collides ? round_doubles(spec, values, count, type, true, out)                       \
                       : round_doubles(spec, values, count, type, false, out);                     \
    }
    VC_WITH_TYPE(type, ROUND)
}
