/* Relaxed atomic operations, for code that runs both on CPU threads and in CUDA kernels. Those that
 * return a value return the one from before the operation. */
#ifndef VC_BASE_ATOMIC_H
#define VC_BASE_ATOMIC_H

#include "base/portable.h"

/* CUDA's atomics take this type, and not uint64_t. */
typedef unsigned long long vc_counter;

// NOLINTBEGIN(readability-non-const-parameter): the builtins write through these
VC_INLINE vc_counter vc_atomic_read(const vc_counter *at) {
#ifdef __CUDA_ARCH__
    return *(const volatile vc_counter *)at;
#else
    return __atomic_load_n(at, __ATOMIC_RELAXED);
#endif
}

VC_INLINE vc_counter vc_atomic_add(vc_counter *at, vc_counter value) {
#ifdef __CUDA_ARCH__
    return atomicAdd(at, value);
#else
    return __atomic_fetch_add(at, value, __ATOMIC_RELAXED);
#endif
}

VC_INLINE vc_counter vc_atomic_or(vc_counter *at, vc_counter value) {
#ifdef __CUDA_ARCH__
    return atomicOr(at, value);
#else
    return __atomic_fetch_or(at, value, __ATOMIC_RELAXED);
#endif
}

/* Compare-and-swap: stores `value` if `expected` is there. */
VC_INLINE vc_counter vc_atomic_replace(vc_counter *at, vc_counter expected, vc_counter value) {
#ifdef __CUDA_ARCH__
    return atomicCAS(at, expected, value);
#else
    __atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
#endif
}
// NOLINTEND(readability-non-const-parameter)

/* Atomic maximum. */
VC_INLINE void vc_atomic_raise(vc_counter *at, vc_counter value) {
#ifdef __CUDA_ARCH__
    atomicMax(at, value);
#else
    for (vc_counter seen = vc_atomic_read(at); seen < value;) {
        const vc_counter found = vc_atomic_replace(at, seen, value);
        seen = found == seen ? value : found;
    }
#endif
}

#endif
