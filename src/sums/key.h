/* Keys: each cell as an unsigned integer of its own width, such that keys have the order of the
 * cells' values. −0 and +0 have the same key. */
#ifndef VC_SUMS_KEY_H
#define VC_SUMS_KEY_H

#include "base/cell.h"

VC_INLINE uint64_t vc_sign_bit(vicinal_type type) {
    return 1ULL << (8 * vc_type_size(vc_part_type(type)) - 1);
}

/* The key of a valid cell. */
VC_INLINE uint64_t vc_key_of(uint64_t bits, vicinal_type type) {
    const uint64_t sign = vc_sign_bit(type);
    if (vc_type_is_float(type)) {
        return bits & sign ? sign - (bits ^ sign) : sign + bits;
    }
    return type == VICINAL_BOOL ? bits != 0 : vc_type_is_signed(type) ? bits ^ sign : bits;
}

VC_INLINE uint64_t vc_key_bits(uint64_t key, vicinal_type type) {
    const uint64_t sign = vc_sign_bit(type);
    if (vc_type_is_float(type)) {
        return key < sign ? (sign - key) | sign : key - sign;
    }
    return vc_type_is_signed(type) ? key ^ sign : key;
}

VC_INLINE double vc_key_value(uint64_t key, vicinal_type type) {
    return vc_bits_value(vc_key_bits(key, type), type);
}

/* A cell's own value in the target's type, which is the input's or a float. */
VC_INLINE uint64_t vc_key_result(uint64_t key, vicinal_type type, vicinal_type target) {
    return target == type ? vc_key_bits(key, type) : vc_value_bits(vc_key_value(key, type), target);
}

#endif
