/* Converting what a rule returns to vc_result. An integer result drops the fraction, stops at
 * VC_LOW and VC_HIGH, and is 0 for NaN. Each works at its argument's own width, for narrow lanes.
 */

#if VC_RESULT_IS_INTEGER

#define VC_FROM_INTEGER(name, type, least, most)                                                   \
    VC_INLINE vc_result name(type x) {                                                             \
        const type low = VC_LOW > (least) ? (type)VC_LOW : (type)(least);                          \
        const type high = VC_HIGH < (most) ? (type)VC_HIGH : (type)(most);                         \
        x = x < low ? low : x;                                                                     \
        return (vc_result)(x > high ? high : x);                                                   \
    }

/* Where a bound is not exact in `type` it rounds away from 0, so what lies within it converts. */
#define VC_FROM_REAL(name, type)                                                                   \
    VC_INLINE vc_result name(type x) {                                                             \
        const type low = (type)VC_LOW;                                                             \
        const type high = (type)VC_HIGH;                                                           \
        x = x != x ? 0 : x;                                                                        \
        x = x < low ? low : x;                                                                     \
        if (sizeof(vc_result) <= 2) {                                                              \
            return (vc_result)(int)(x > high ? high : x);                                          \
        }                                                                                          \
        return x >= high ? (vc_result)VC_HIGH : (vc_result)x;                                      \
    }

#else

#define VC_FROM_REAL(name, type)                                                                   \
    VC_INLINE vc_result name(type x) { return (vc_result)x; }
#define VC_FROM_INTEGER(name, type, least, most) VC_FROM_REAL(name, type)

#endif

VC_FROM_INTEGER(vc_from_int, int, INT32_MIN, (uint64_t)INT32_MAX)
VC_FROM_INTEGER(vc_from_unsigned, unsigned, 0, UINT32_MAX)
VC_FROM_INTEGER(vc_from_long, long long, INT64_MIN, (uint64_t)INT64_MAX)
VC_FROM_INTEGER(vc_from_unsigned_long, unsigned long long, 0, UINT64_MAX)
VC_FROM_REAL(vc_from_float, float)
VC_FROM_REAL(vc_from_double, double)

/* source.c puts these two around each value that is returned. They take no arguments, so that an
 * error between them keeps its line. */
#ifdef __cplusplus
VC_INLINE vc_result vc_saturate(int x) { return vc_from_int(x); }
VC_INLINE vc_result vc_saturate(unsigned x) { return vc_from_unsigned(x); }
VC_INLINE vc_result vc_saturate(long x) { return vc_from_long(x); }
VC_INLINE vc_result vc_saturate(long long x) { return vc_from_long(x); }
VC_INLINE vc_result vc_saturate(unsigned long x) { return vc_from_unsigned_long(x); }
VC_INLINE vc_result vc_saturate(unsigned long long x) { return vc_from_unsigned_long(x); }
VC_INLINE vc_result vc_saturate(float x) { return vc_from_float(x); }
VC_INLINE vc_result vc_saturate(double x) { return vc_from_double(x); }
#define VC_OPEN vc_saturate(+(
#define VC_CLOSE ))
#else
// clang-format off
#define VC_OPEN ({ const __auto_type vc_value = +(
#define VC_CLOSE ); _Generic(vc_value, int: vc_from_int, unsigned: vc_from_unsigned,               \
    long: vc_from_long, long long: vc_from_long, unsigned long: vc_from_unsigned_long,             \
    unsigned long long: vc_from_unsigned_long, float: vc_from_float,                               \
    default: vc_from_double)(vc_value); })
// clang-format on
#endif
