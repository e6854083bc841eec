/* Converting what a rule returns to vc_result. An integer result drops the fraction, and is clamped
 * to VC_LOW and VC_HIGH; settle.h decides whether that is allowed. Each conversion works at its
 * argument's own width, so that vector lanes stay narrow. */

#if VC_RESULT_IS_INTEGER

/* Where GCC knows that 16 bits hold a value, it can be made to compare it in lanes of that
 * width. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__cplusplus) && VC_HIGH < 256
#define VC_IS_BEYOND(x, low, high)                                                                 \
    (__builtin_constant_p((x) + 16384ULL < 32768) && (x) + 16384ULL < 32768                        \
         ? (uint16_t)((x)-VC_LOW) > (uint16_t)(VC_HIGH - VC_LOW)                                   \
         : ((x) < (low)) | ((x) > (high)))
#else
#define VC_IS_BEYOND(x, low, high) (((x) < (low)) | ((x) > (high)))
#endif

/* Where a value out of range is refused anyway, it needs no clamping. */
#define VC_FROM_INTEGER(name, type, least, most)                                                   \
    VC_INLINE vc_result name(vc_notes *notes, type x) {                                            \
        const type low = VC_LOW > (least) ? (type)VC_LOW : (type)(least);                          \
        const type high = VC_HIGH < (most) ? (type)VC_HIGH : (type)(most);                         \
        const type raised = x < low ? low : x;                                                     \
        const type held = VC_EXACT ? x : raised > high ? high : raised;                            \
        return vc_settle(notes, (vc_result)held, VC_IS_BEYOND(x, low, high), false, (double)x);    \
    }

/* A bound that `type` cannot hold exactly rounds away from 0, so every value strictly between the
 * bounds can be converted. */
#define VC_FROM_REAL(name, type)                                                                   \
    VC_INLINE vc_result name(vc_notes *notes, type x) {                                            \
        const type low = (type)VC_LOW;                                                             \
        const type high = (type)VC_HIGH;                                                           \
        const type held = x > low ? x : low;                                                       \
        if (sizeof(vc_result) <= 2) {                                                              \
            const int whole = (int)(held < high ? held : high);                                    \
            return vc_settle(notes, (vc_result)whole, (type)whole != x, x != x, x);                \
        }                                                                                          \
        /* In `a ? b : NODATA` with a float b, C rounds a wide NoData. */                          \
        const bool is_nodata =                                                                     \
            VC_HAS_RESULT_NODATA & notes->may_mean_nodata & (x == (type)notes->nodata);            \
        const vc_result whole = held >= high ? (vc_result)VC_HIGH : (vc_result)held;               \
        const bool is_inexact = ((type)whole != x) | (x >= (type)(VC_HIGH / 2 + 1) * 2);           \
        return vc_settle(notes, is_nodata ? notes->nodata : whole, is_inexact & !is_nodata,        \
                         x != x, x);                                                               \
    }

#else

#define VC_FROM_REAL(name, type)                                                                   \
    VC_INLINE vc_result name(vc_notes *notes, type x) {                                            \
        return vc_settle(notes, (vc_result)x, VC_RESULT_IS_BOOL & (x != 0) & (x != 1),             \
                         VC_RESULT_IS_BOOL & (x != x), (double)x);                                 \
    }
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
#define VC_OVERLOAD(type, name)                                                                    \
    VC_INLINE vc_result vc_convert(vc_notes *notes, type x) { return name(notes, x); }
VC_OVERLOAD(int, vc_from_int)
VC_OVERLOAD(unsigned, vc_from_unsigned)
VC_OVERLOAD(long, vc_from_long)
VC_OVERLOAD(long long, vc_from_long)
VC_OVERLOAD(unsigned long, vc_from_unsigned_long)
VC_OVERLOAD(unsigned long long, vc_from_unsigned_long)
VC_OVERLOAD(float, vc_from_float)
VC_OVERLOAD(double, vc_from_double)
#define VC_OPEN vc_convert(vc_noted, +(
#define VC_CLOSE ))
#else
// clang-format off
#define VC_OPEN ({ const __auto_type vc_value = +(
#define VC_CLOSE ); _Generic(vc_value, int: vc_from_int, unsigned: vc_from_unsigned,               \
    long: vc_from_long, long long: vc_from_long, unsigned long: vc_from_unsigned_long,             \
    unsigned long long: vc_from_unsigned_long, float: vc_from_float,                               \
    default: vc_from_double)(vc_noted, vc_value); })
// clang-format on
#endif
