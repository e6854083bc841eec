/* SIMD levels. A file named simd_*.c is compiled once for each level that the platform has. */
#ifndef VC_BASE_ISA_H
#define VC_BASE_ISA_H

#include "base/portable.h"

#define VC_CACHE_LINE 64

/* "scalar" is portable C, which the compiler may vectorize for the platform's baseline. */
typedef enum vc_isa { VC_ISA_SCALAR, VC_ISA_AVX2, VC_ISA_AVX512, VC_ISA_COUNT } vc_isa;

VC_EXTERN vc_isa vc_isa_best(void);
VC_EXTERN const char *vc_isa_name(vc_isa isa);

/* The best level that is not above the named one. False for an unknown name. */
VC_EXTERN bool vc_isa_capped(const char *name, vc_isa *isa);

/* A kernel `name` exists as name_scalar, name_avx2 and so on. A simd_*.c file defines
 * VC_THIS_LEVEL(name); its header declares VC_EVERY_LEVEL(name); a caller picks VC_AT_LEVEL. */
#ifdef __x86_64__
#define VC_EVERY_LEVEL(name) name##_scalar, name##_avx2, name##_avx512
#define VC_AT_LEVEL(name, isa)                                                                     \
    ((isa) == VC_ISA_AVX512 ? &name##_avx512 : (isa) == VC_ISA_AVX2 ? &name##_avx2 : &name##_scalar)
#elif defined(__aarch64__)
#define VC_ISA_NEON ((vc_isa)1) /* each platform counts its levels up from scalar */
#define VC_EVERY_LEVEL(name) name##_scalar, name##_neon
#define VC_AT_LEVEL(name, isa) ((isa) == VC_ISA_NEON ? &name##_neon : &name##_scalar)
#else
#define VC_EVERY_LEVEL(name) name##_scalar
#define VC_AT_LEVEL(name, isa) (&name##_scalar)
#endif

#if defined(VC_LEVEL_AVX512)
#define VC_THIS_LEVEL(name) name##_avx512
#elif defined(VC_LEVEL_AVX2)
#define VC_THIS_LEVEL(name) name##_avx2
#elif defined(VC_LEVEL_NEON)
#define VC_THIS_LEVEL(name) name##_neon
#else
#define VC_THIS_LEVEL(name) name##_scalar
#endif

#endif
