/* The names that a rule sees, with one meaning in C and in CUDA's C++. This comes last before the
 * rule, since no other code is written for these macros. */
#define VC_RADIUS_FLAT (VC_RADIUS_ROWS > VC_RADIUS_COLS ? VC_RADIUS_ROWS : VC_RADIUS_COLS)
#define RADIUS (VC_RADIUS_LAYERS > VC_RADIUS_FLAT ? VC_RADIUS_LAYERS : VC_RADIUS_FLAT)
#if VC_VOLUME
#define at(dz, dy, dx) VC_AT(0, dz, dy, dx)
#define valid(dz, dy, dx) VC_VALID(0, dz, dy, dx)
#else
#define at(dy, dx) VC_AT(0, 0, dy, dx)
#define valid(dy, dx) VC_VALID(0, 0, dy, dx)
#endif
#define rand01() vc_random_unit(&vc_draws)
#if VC_UPDATES
#define NODATA ((double)NAN)
#else
#define NODATA vc_say_nodata(vc_noted)
#define VC_COMPARED_NODATA (+vc_noted->nodata)
#endif

/* source.c puts this into each loop that may never end, so that the host can cancel it. */
#ifdef __cplusplus
#define VC_TURN (void)0
#else
#define VC_TURN (++vc_turns % 0x4000 ? (void)0 : vc_pause())
#define exit(status) abort()
#endif

/* source.c puts this before loops. GCC vectorizes across cells only if it has first unrolled the
 * loops over a small window, and without the pragma it unrolls them too late. */
#if defined(VC_BLOCK) && !defined(__clang__) && RADIUS <= 3
#define VC_LOOP _Pragma("GCC unroll 9")
#else
#define VC_LOOP
#endif

#ifndef M_PI
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_E 2.71828182845904523536
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif

#undef isnan
#undef isinf
#undef isfinite

#ifdef __cplusplus

template <class a, class b> VC_INLINE auto vc_least(a x, b y) { return y < x ? +y : +x; }
template <class a, class b> VC_INLINE auto vc_greatest(a x, b y) { return y > x ? +y : +x; }
template <class a> VC_INLINE auto vc_absolute(a x) { return x < 0 ? -x : +x; }
VC_INLINE int vc_absolute(int x) { return abs(x); }
VC_INLINE float vc_absolute(float x) { return fabsf(x); }
VC_INLINE double vc_absolute(double x) { return fabs(x); }
#define min(x, y) vc_least(x, y)
#define max(x, y) vc_greatest(x, y)
#define abs(x) vc_absolute(+(x))
#define isnan(x) isnan((double)(x))
#define isinf(x) isinf((double)(x))
#define isfinite(x) isfinite((double)(x))

/* C++ would choose the float function for a float. */
#define fma(x, y, z) fma((double)(x), (double)(y), (double)(z))
#define atan2(x, y) atan2((double)(x), (double)(y))
#define copysign(x, y) copysign((double)(x), (double)(y))
#define fdim(x, y) fdim((double)(x), (double)(y))
#define fmax(x, y) fmax((double)(x), (double)(y))
#define fmin(x, y) fmin((double)(x), (double)(y))
#define fmod(x, y) fmod((double)(x), (double)(y))
#define hypot(x, y) hypot((double)(x), (double)(y))
#define ldexp(x, y) ldexp((double)(x), (int)(y))
#define nextafter(x, y) nextafter((double)(x), (double)(y))
#define pow(x, y) pow((double)(x), (double)(y))
#define remainder(x, y) remainder((double)(x), (double)(y))
#define acos(x) acos((double)(x))
#define acosh(x) acosh((double)(x))
#define asin(x) asin((double)(x))
#define asinh(x) asinh((double)(x))
#define atan(x) atan((double)(x))
#define atanh(x) atanh((double)(x))
#define cbrt(x) cbrt((double)(x))
#define ceil(x) ceil((double)(x))
#define cos(x) cos((double)(x))
#define cosh(x) cosh((double)(x))
#define erf(x) erf((double)(x))
#define erfc(x) erfc((double)(x))
#define exp(x) exp((double)(x))
#define exp2(x) exp2((double)(x))
#define expm1(x) expm1((double)(x))
#define fabs(x) fabs((double)(x))
#define floor(x) floor((double)(x))
#define lgamma(x) lgamma((double)(x))
#define llrint(x) llrint((double)(x))
#define llround(x) llround((double)(x))
#define log(x) log((double)(x))
#define log10(x) log10((double)(x))
#define log1p(x) log1p((double)(x))
#define log2(x) log2((double)(x))
#define lrint(x) lrint((double)(x))
#define lround(x) lround((double)(x))
#define nearbyint(x) nearbyint((double)(x))
#define rint(x) rint((double)(x))
#define round(x) round((double)(x))
#define sin(x) sin((double)(x))
#define sinh(x) sinh((double)(x))
#define sqrt(x) sqrt((double)(x))
#define tan(x) tan((double)(x))
#define tanh(x) tanh((double)(x))
#define tgamma(x) tgamma((double)(x))
#define trunc(x) trunc((double)(x))

/* C's own words. source.c renames those that only C++ reserves. */
#define _Bool bool
#define _Static_assert static_assert
#define register
#define restrict

#else

#define VC_CHOOSE(x, y, comparison)                                                                \
    ({                                                                                             \
        const __auto_type vc_x = +(x);                                                             \
        const __auto_type vc_y = +(y);                                                             \
        vc_y comparison vc_x ? vc_y : vc_x;                                                        \
    })
#define min(x, y) VC_CHOOSE(x, y, <)
#define max(x, y) VC_CHOOSE(x, y, >)
#define abs(x)                                                                                     \
    ({                                                                                             \
        const __auto_type vc_x = +(x);                                                             \
        _Generic(vc_x, float                                                                       \
                 : fabsf(vc_x), double                                                             \
                 : fabs(vc_x), default                                                             \
                 : vc_x < 0 ? -vc_x : vc_x);                                                       \
    })
#define VC_AS_REAL(x) _Generic((x), float : (x), default : (double)(x))
#define isnan(x) (__builtin_isnan(VC_AS_REAL(x)) != 0)
#define isinf(x) (__builtin_isinf(VC_AS_REAL(x)) != 0)
#define isfinite(x) (__builtin_isfinite(VC_AS_REAL(x)) != 0)
#define fma(x, y, z)                                                                               \
    ({                                                                                             \
        const double vc_x = (x), vc_y = (y);                                                       \
        fma(vc_x, vc_y, z);                                                                        \
    })

#endif
