/* Detecting the CPU's SIMD level, and the names by which a user caps it. */
#include "base/isa.h"

/* Every platform knows every name, so that one setting serves a mixed cluster. */
static const char *const caps[] = {"scalar", "neon", "avx2", "avx512"};

/* This platform's levels, and for each cap the best of them whose vectors are no wider. */
#ifdef __aarch64__
static const char *const names[] = {"scalar", "neon"};
static const vc_isa allowed[] = {VC_ISA_SCALAR, VC_ISA_NEON, VC_ISA_NEON, VC_ISA_NEON};
#else
static const char *const names[] = {"scalar", "avx2", "avx512"};
static const vc_isa allowed[] = {VC_ISA_SCALAR, VC_ISA_SCALAR, VC_ISA_AVX2, VC_ISA_AVX512};
#endif

vc_isa vc_isa_best(void) {
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2")) {
        return VC_ISA_SCALAR;
    }
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return wide ? VC_ISA_AVX512 : VC_ISA_AVX2;
#elif defined(__aarch64__)
    return VC_ISA_NEON;
#else
    return VC_ISA_SCALAR;
#endif
}

const char *vc_isa_name(vc_isa isa) { return names[isa]; }

bool vc_isa_capped(const char *name, vc_isa *isa) {
    int cap = name && *name ? 0 : VC_COUNT(caps) - 1;
    while (name && *name && cap < VC_COUNT(caps) && strcmp(name, caps[cap]) != 0) {
        cap++;
    }
    if (cap == VC_COUNT(caps)) {
        return false;
    }
    *isa = (vc_isa)vc_min(allowed[cap], vc_isa_best());
    return true;
}
