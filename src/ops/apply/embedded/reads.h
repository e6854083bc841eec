/* Reading neighbors, on every path. A path supplies the type vc_rule_window, vc_fail, and
 * VC_LOAD(source, stored type, window, dz, dy, dx), which is called only within the radius.
 *
 * VC_SOURCES(X) lists X(number, stored type), and VC_INPUTS(X) lists X(number, stored type, type,
 * the number of its mask or else its own). VC_HAS_NODATA has a bit for each input with a NoData,
 * and VC_WATCHED one for each whose missing cells make the result missing. */

#ifdef __cplusplus
#define VC_FOR_WINDOW template <class vc_rule_window>
#else
#define VC_FOR_WINDOW
#endif

#define VC_CONSTANT(type, name, bits)                                                              \
    type name;                                                                                     \
    memcpy(&name, &(bits), sizeof name);

/* False if the read must not be made. */
VC_FOR_WINDOW VC_INLINE bool vc_check_read(const vc_rule_window *window, const vc_notes *notes,
                                           int input, int line, int64_t dz, int64_t dy,
                                           int64_t dx) {
    if (dz < -VC_RADIUS_LAYERS || dz > VC_RADIUS_LAYERS || dy < -VC_RADIUS_ROWS ||
        dy > VC_RADIUS_ROWS || dx < -VC_RADIUS_COLS || dx > VC_RADIUS_COLS) {
        if (!notes->has_read_missing) {
            vc_fail(window, VC_FAULT_READ, input, line, dz, dy, dx);
        }
        return false;
    }
    return true;
}

/* The zeros beyond a constant border are values, even where the NoData is 0. */
VC_INLINE bool vc_is_padding(const vc_rule_values *values, vc_rule_place place, int64_t dz,
                             int64_t dy, int64_t dx) {
    return VC_PADS_WITH_NODATA &
           ((VC_VOLUME & ((uint64_t)(place.layer + dz) >= (uint64_t)values->whole_layers)) |
            ((uint64_t)(place.row + dy) >= (uint64_t)values->whole_rows) |
            ((uint64_t)(place.col + dx) >= (uint64_t)values->whole_cols));
}

/* A rule that goes on after reading a missing cell gets 1 in place of the NoData, which it might
 * otherwise use as an index or as the count of a loop. */
#define VC_READERS(n, stored, type, mask)                                                          \
    VC_INLINE bool vc_is_nodata_##n(const vc_rule_values *values, type value) {                    \
        VC_CONSTANT(type, nodata, values->nodata[n])                                               \
        return (VC_HAS_NODATA >> (n)&1) & (value == nodata);                                       \
    }                                                                                              \
    VC_INLINE bool vc_is_missing_##n(const vc_rule_values *values, type value) {                   \
        return (value != value) | vc_is_nodata_##n(values, value);                                 \
    }                                                                                              \
    VC_FOR_WINDOW VC_INLINE bool vc_is_masked_##n(const vc_rule_window *window, int dz, int dy,    \
                                                  int dx) {                                        \
        return (mask) != (n) && VC_LOAD(mask, uint8_t, window, dz, dy, dx);                        \
    }                                                                                              \
    VC_FOR_WINDOW VC_INLINE type vc_at_##n(const vc_rule_window *window,                           \
                                           const vc_rule_values *values, vc_notes *notes,          \
                                           int line, int64_t dz, int64_t dy, int64_t dx) {         \
        if (!vc_check_read(window, notes, n, line, dz, dy, dx)) {                                  \
            return 1;                                                                              \
        }                                                                                          \
        const type value = (type)VC_LOAD(n, stored, window, (int)dz, (int)dy, (int)dx);            \
        if ((VC_WATCHED >> (n)&1) && notes->care != VC_IGNORE) {                                   \
            const bool is_marked = (vc_is_nodata_##n(values, value) &                              \
                                    !vc_is_padding(values, window->place, dz, dy, dx)) |           \
                                   vc_is_masked_##n(window, (int)dz, (int)dy, (int)dx);            \
            notes->has_read_missing |= is_marked | (value != value);                               \
            return is_marked ? 1 : value;                                                          \
        }                                                                                          \
        if (VC_HAS_RESULT_NODATA && !VC_WATCHED) { /* it may pass the cell on */                   \
            notes->may_mean_nodata |= vc_is_nodata_##n(values, value);                             \
        }                                                                                          \
        return value;                                                                              \
    }                                                                                              \
    VC_FOR_WINDOW VC_INLINE bool vc_valid_##n(const vc_rule_window *window,                        \
                                              const vc_rule_values *values, vc_notes *notes,       \
                                              int line, int64_t dz, int64_t dy, int64_t dx) {      \
        if (!vc_check_read(window, notes, n, line, dz, dy, dx)) {                                  \
            return false;                                                                          \
        }                                                                                          \
        const type value = (type)VC_LOAD(n, stored, window, (int)dz, (int)dy, (int)dx);            \
        const bool is_missing = vc_is_missing_##n(values, value) |                                 \
                                vc_is_masked_##n(window, (int)dz, (int)dy, (int)dx);               \
        if (VC_HAS_RESULT_NODATA && !VC_SAYS_NODATA) { /* it may spell the NoData as a number */   \
            notes->may_mean_nodata |= is_missing;                                                  \
        }                                                                                          \
        return !is_missing;                                                                        \
    }
VC_INPUTS(VC_READERS)

/* An offset of type unsigned is converted to int, so that u - 1 can be −1. Compilers differ in the
 * order in which they evaluate arguments, which rand01() would reveal, so in C they are evaluated
 * from the left. */
#ifdef __cplusplus
template <class type> VC_INLINE int64_t vc_offset(type x) { return (int64_t)x; }
VC_INLINE int64_t vc_offset(unsigned x) { return (int)x; }
#define VC_READ(dz, dy, dx, function)                                                              \
    function(vc_near, vc_values, vc_noted, __LINE__, vc_offset(dz), vc_offset(dy), vc_offset(dx))
#else
VC_INLINE int64_t vc_offset(int64_t x) { return x; }
VC_INLINE int64_t vc_unsigned_offset(unsigned x) { return (int)x; }
#define VC_OFFSET(x) _Generic((x), unsigned : vc_unsigned_offset, default : vc_offset)(x)
#define VC_READ(dz, dy, dx, function)                                                              \
    ({                                                                                             \
        const int64_t vc_dz = VC_OFFSET(dz);                                                       \
        const int64_t vc_dy = VC_OFFSET(dy);                                                       \
        function(vc_near, vc_values, vc_noted, __LINE__, vc_dz, vc_dy, VC_OFFSET(dx));             \
    })
#endif

#if VC_WATCHED && !defined(__cplusplus)
#define VC_AT(n, dz, dy, dx)                                                                       \
    ({                                                                                             \
        const __auto_type vc_read = VC_READ(dz, dy, dx, vc_at_##n);                                \
        if (vc_noted->care == VC_LEAVE && vc_noted->has_read_missing) {                            \
            return 0;                                                                              \
        }                                                                                          \
        vc_read;                                                                                   \
    })
#else
#define VC_AT(n, dz, dy, dx) VC_READ(dz, dy, dx, vc_at_##n)
#endif
#define VC_VALID(n, dz, dy, dx) VC_READ(dz, dy, dx, vc_valid_##n)

#ifndef VC_LOAD_ELEMENT
#define VC_LOAD_ELEMENT(window, values, array, index) (values)->arrays[array][index]
#endif

/* An element of an array parameter, whose shape is known when the rule is compiled. After an index
 * out of range the rule goes on with the first element, which needs no branch, and its result is
 * refused. A rule that might then never end is stopped at once. */
VC_FOR_WINDOW VC_INLINE double vc_element(const vc_rule_window *window,
                                          const vc_rule_values *values, vc_notes *notes, int line,
                                          int64_t array, int64_t i, int64_t j) {
    const int64_t rows = VC_ARRAY_ROWS(array), cols = VC_ARRAY_COLS(array);
    const bool is_beyond = ((uint64_t)i >= (uint64_t)rows) | ((uint64_t)j >= (uint64_t)cols);
    if (VC_IS_FRAGILE && is_beyond && !notes->has_read_missing) {
        vc_fail(window, VC_FAULT_INDEX, (int)array, line, 0, i, j);
    }
    const bool is_first = is_beyond & !notes->is_beyond;
    notes->array = is_first ? (int)array : notes->array;
    notes->line = is_first ? line : notes->line;
    notes->i = is_first ? i : notes->i;
    notes->j = is_first ? j : notes->j;
    notes->is_beyond |= is_beyond;
    return VC_LOAD_ELEMENT(window, values, array, is_beyond ? 0 : (int)(i * cols + j));
}
#define VC_ELEMENT(array, i, j) VC_READ(array, i, j, vc_element)

/* Helpers must be inlined for the loop over cells to vectorize. GCC needs this on the function with
 * that loop, and Clang on the rule. */
#if VC_HAS_HELPERS && !defined(__cplusplus)
#define VC_FLATTEN __attribute__((flatten))
#else
#define VC_FLATTEN
#endif

/* In C++ the helpers and the rule have a namespace, so that a helper may have the name of one of
 * CUDA's functions. */
#ifdef __cplusplus
#define VC_USER_BEGIN namespace vc_user {
#define VC_USER_END                                                                                \
    }                                                                                              \
    using vc_user::vc_rule;
#else
#define VC_USER_BEGIN
#define VC_USER_END
#endif

/* The function's head and end. The rule lies between them, in a block of its own. */
#define VC_RULE                                                                                    \
    VC_FOR_WINDOW VC_INLINE VC_FLATTEN vc_result vc_rule(                                          \
        const vc_rule_window *vc_near, const vc_rule_values *vc_values, vc_notes *vc_noted)
#define VC_RULE_LOCALS                                                                             \
    const long long row = vc_near->place.row, col = vc_near->place.col,                            \
                    step = vc_near->place.step;                                                    \
    vc_random vc_draws =                                                                           \
        vc_rule_random(vc_values->seed, VC_VOLUME ? vc_values->layers_before : 0, vc_near->place); \
    VC_LOOP_LOCALS
#define VC_LOOP_LOCALS uint32_t vc_turns = 0;
#define VC_RULE_END                                                                                \
    if (!VC_UPDATES && !vc_noted->has_read_missing) {                                              \
        vc_fail(vc_near, VC_FAULT_NO_RETURN, 0, 0, 0, 0, 0);                                       \
    }                                                                                              \
    return 0;

VC_USER_BEGIN
VC_RULE;
VC_USER_END
