/* Reading neighbors, on every path. A path supplies the type vc_window, vc_fail, and
 * VC_LOAD(source, stored type, window, dy, dx), which is called only within the radius.
 *
 * VC_SOURCES(X) lists X(number, stored type), and VC_INPUTS(X) lists X(number, stored type, type,
 * the number of its mask or else its own). */

#ifdef __cplusplus
#define VC_FOR_WINDOW template <class vc_window>
#else
#define VC_FOR_WINDOW
#endif

VC_FOR_WINDOW VC_INLINE void vc_check_read(const vc_window *window, int input, int line, int64_t dy,
                                           int64_t dx) {
    if (dy < -VC_RADIUS_ROWS || dy > VC_RADIUS_ROWS || dx < -VC_RADIUS_COLS ||
        dx > VC_RADIUS_COLS) {
        vc_fail(window, VC_FAULT_READ, input, line, dy, dx);
    }
}

#define VC_READERS(n, stored, type, mask)                                                          \
    VC_FOR_WINDOW VC_INLINE type vc_at_##n(const vc_window *window, int line, int64_t dy,          \
                                           int64_t dx) {                                           \
        vc_check_read(window, n, line, dy, dx);                                                    \
        return (type)VC_LOAD(n, stored, window, (int)dy, (int)dx);                                 \
    }                                                                                              \
    VC_FOR_WINDOW VC_INLINE bool vc_valid_##n(const vc_window *window, bool has_nodata,            \
                                              type nodata, int line, int64_t dy, int64_t dx) {     \
        const type value = vc_at_##n(window, line, dy, dx);                                        \
        const bool is_masked = (mask) != (n) && VC_LOAD(mask, uint8_t, window, (int)dy, (int)dx);  \
        return (value == value) & !(has_nodata & (value == nodata)) & !is_masked;                  \
    }
VC_INPUTS(VC_READERS)

/* An unsigned int is taken as an int would take it, so that u - 1 can be −1. Compilers differ in
 * the order in which they evaluate arguments, which rand01() would show, so C's is fixed here. */
#ifdef __cplusplus
template <class type> VC_INLINE int64_t vc_offset(type x) { return (int64_t)x; }
VC_INLINE int64_t vc_offset(unsigned x) { return (int)x; }
#define VC_READ(dy, dx, function, ...) function(__VA_ARGS__, __LINE__, vc_offset(dy), vc_offset(dx))
#else
VC_INLINE int64_t vc_offset(int64_t x) { return x; }
VC_INLINE int64_t vc_unsigned_offset(unsigned x) { return (int)x; }
#define VC_OFFSET(x) _Generic((x), unsigned : vc_unsigned_offset, default : vc_offset)(x)
#define VC_READ(dy, dx, function, ...)                                                             \
    ({                                                                                             \
        const int64_t vc_dy = VC_OFFSET(dy);                                                       \
        function(__VA_ARGS__, __LINE__, vc_dy, VC_OFFSET(dx));                                     \
    })
#endif

#define VC_AT(n, dy, dx) VC_READ(dy, dx, vc_at_##n, vc_near)
#define VC_VALID(n, dy, dx) VC_READ(dy, dx, vc_valid_##n, vc_near, vc_has_nodata_##n, vc_nodata_##n)

#define VC_CONSTANT(type, name, bits)                                                              \
    type name;                                                                                     \
    memcpy(&name, &(bits), sizeof name);

#define VC_TAKE_NODATA(n, stored, type, mask)                                                      \
    const bool vc_has_nodata_##n = vc_values->has_nodata >> (n)&1;                                 \
    VC_CONSTANT(type, vc_nodata_##n, vc_values->nodata[n])

/* The function's head. The rule follows, in a block of its own. */
#define VC_RULE                                                                                    \
    VC_FOR_WINDOW VC_INLINE vc_result vc_rule(                                                     \
        const vc_window *vc_near, const vc_rule_values *vc_values, const vc_rule_place vc_place)
#define VC_RULE_LOCALS                                                                             \
    const long long row = vc_place.row, col = vc_place.col, step = vc_place.step;                  \
    vc_random vc_draws = vc_rule_random(vc_values->seed, vc_place);                                \
    VC_CONSTANT(vc_result, vc_result_nodata, vc_values->result_nodata)                             \
    VC_INPUTS(VC_TAKE_NODATA)

VC_RULE;
