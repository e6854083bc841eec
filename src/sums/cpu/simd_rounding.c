/* Rounding rows of results, in loops that the compiler vectorizes for each type. */
#include "base/simd.h"
#include "sums/rounding.h"

/* Floats go only to bytes, and get a loop in their own width. */
VC_INLINE void round_cells(const vc_focal_spec *spec, const void *restrict values, bool is_single,
                           int64_t count, vicinal_type type, char *restrict out) {
    const int size = vc_type_size(type);
    const uint64_t missing = spec->missing_bits;
    const float most = (float)vc_type_max(type);
    const float least = vc_type_is_signed(type) ? -most - 1 : 0;
    uint32_t lacks = 0;
    uint32_t collides = 0;
    for (int64_t i = 0; is_single && i < count; i++) {
        const float value = ((const float *)values)[i];
        const float raised = value > least ? value : least;
        const uint32_t bits = (uint32_t)(int32_t)rintf(raised < most ? raised : most) & UINT8_MAX;
        lacks |= value != value;
        collides |= (value == value) & (bits == (uint32_t)missing);
        out[i] = (char)(value != value ? (uint32_t)missing : bits);
    }
    uint64_t faults = 0;
    for (int64_t i = 0; !is_single && i < count; i++) {
        const double value = ((const double *)values)[i];
        const uint64_t bits = vc_rounded_bits(value, type) & vc_bit_range(0, 8 * (int64_t)size);
        faults |= value != value ? 1 : bits == missing ? 2 : 0;
        vc_write_bits(out + i * size, size, value != value ? missing : bits);
    }
    vc_raise(spec->lacks_value, lacks | (faults & 1));
    vc_raise(spec->collides, collides | (faults & 2));
}

void VC_THIS_LEVEL(vc_round_row)(const vc_focal_spec *spec, const void *values, vicinal_type from,
                                 int64_t count, vicinal_type type, char *out) {
#define ROUND(type)                                                                                \
    if (vc_type_size(type) == 1 && from == VICINAL_FLOAT32) {                                      \
        round_cells(spec, values, true, count, type, out);                                         \
    } else if (!vc_type_is_float(type)) {                                                          \
        round_cells(spec, values, false, count, type, out);                                        \
    }
    VC_WITH_TYPE(type, ROUND)
}
