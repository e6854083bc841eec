#include "core/isa.h"

#include "core/text.h"

static const char *const names[] = {"scalar", "avx2", "avx512", "neon"};

vc_isa vc_isa_best(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2")) {
        const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
        return wide ? VC_ISA_AVX512 : VC_ISA_AVX2;
    }
#endif
    return VC_ISA_SCALAR;
}

const char *vc_isa_name(vc_isa isa) { return names[isa]; }

bool vc_isa_capped(const char *name, vc_isa *isa) {
    const int cap = name && *name ? vc_find_name(names, VC_COUNT(names), name) : VC_ISA_AVX512;
    if (cap < 0) {
        return false;
    }
    /* The portable kernels have NEON's width. */
    *isa = cap >= VC_ISA_COUNT ? VC_ISA_SCALAR : (vc_isa)vc_min(cap, vc_isa_best());
    return true;
}
