/* Evaluating a rule that assigns next_NAME for each of several fields. That variable has the type
 * `held`: the field's own if it is a float, and else double, so that a value which an integer field
 * cannot hold is still there to be seen. NaN in it stands for a missing result. As in settle.h, the
 * logic has no branches.
 *
 * VC_FIELDS(X) lists X(number, the number of its input, type, has_nodata, held, the input's stored
 * type, the input's type, low, high, is_exact, ends_in_nan, can_mark). The switches are those of
 * vc_rule_field, and `low` and `high` bound an integer type. */

#define VC_EXACT_IN_DOUBLE 0x1p53

/* A field starts as its input's cell. That is not a read of the rule's, so a missing cell makes
 * only its own field missing, unless the rule assigns it. */
#define VC_BEGIN_FIELD(f, n, type, has_nodata, held, stored, given, ...)                           \
    {                                                                                              \
        const given own = (given)VC_LOAD(n, stored, window, 0, 0, 0);                              \
        const bool is_marked = vc_is_nodata_##n(values, own) | vc_is_masked_##n(window, 0, 0, 0);  \
        notes->next_##f = is_marked & !VC_IS_RAW ? (held)NAN : (held)own;                          \
    }

#define VC_FIELD_SETTLER(f, n, type, has_nodata, held, stored, given, low, high, is_exact,         \
                         ends_in_nan, can_mark)                                                    \
    VC_INLINE type vc_settle_##f(const vc_rule_values *values, vc_notes *notes) {                  \
        VC_CONSTANT(type, nodata, values->result_nodata[f])                                        \
        const bool is_real = (type)0.5 == 0.5, is_bool = (type)2 == 1;                             \
        const held x = notes->next_##f;                                                            \
        const held raised = x > (held)(low) ? x : (held)(low);                                     \
        const held bounded = raised < (held)(high) ? raised : (held)(high);                        \
        const type result = is_real || is_bool  ? (type)x                                          \
                            : sizeof(type) <= 2 ? (type)(int)bounded                               \
                                                : (type)bounded;                                   \
        const bool is_passed_on =                                                                  \
            (has_nodata) & (VC_IS_RAW | notes->may_mean_nodata) & (x == (held)nodata);             \
        const bool is_missing = (x != x) | is_passed_on;                                           \
        const bool is_wide = (!is_real && sizeof(type) == 8) &                                     \
                             ((bounded >= VC_EXACT_IN_DOUBLE) | (bounded <= -VC_EXACT_IN_DOUBLE)); \
        const bool is_misfit = (is_exact) & ((held)result != x);                                   \
        const bool is_nodata = (has_nodata) & !(ends_in_nan) & (result == nodata);                 \
        const bool is_refused = (is_missing & !(can_mark) & !VC_IS_RAW) |                          \
                                (!is_missing & (is_wide | is_misfit | is_nodata));                 \
        const vc_fault_kind cause = is_missing  ? VC_FAULT_UNMARKED                                \
                                    : is_wide   ? VC_FAULT_WIDE                                    \
                                    : is_misfit ? VC_FAULT_INEXACT                                 \
                                                : VC_FAULT_NODATA;                                 \
        const bool is_first = is_refused & !notes->is_refused;                                     \
        notes->cause = is_first ? cause : notes->cause;                                            \
        notes->value = is_first ? (double)x : notes->value;                                        \
        notes->field = is_first ? (f) : notes->field;                                              \
        notes->is_refused |= is_refused;                                                           \
        if (ends_in_nan) {                                                                         \
            return is_passed_on & notes->is_last_step ? (type)(is_real ? NAN : 0) : result;        \
        }                                                                                          \
        return (!is_real || (has_nodata)) & is_missing ? nodata : result;                          \
    }
VC_FIELDS(VC_FIELD_SETTLER)

#define VC_END_FIELD(f, ...) found.of_##f = vc_settle_##f(values, notes);
#define VC_MARK_FIELD(f, n, type, ...)                                                             \
    {                                                                                              \
        VC_CONSTANT(type, nodata, values->result_nodata[f])                                        \
        found.of_##f = is_missing ? nodata : found.of_##f;                                         \
    }

/* One cell's results, unless `notes` then says that they are refused. `care` must be a constant. */
VC_FOR_WINDOW VC_INLINE vc_results vc_evaluate(const vc_rule_window *window,
                                               const vc_rule_values *values, vc_care care,
                                               vc_notes *notes) {
    const vc_notes fresh = {care, false, false, window->place.step == values->last_step};
    vc_results found;
    *notes = fresh;
    VC_FIELDS(VC_BEGIN_FIELD)
    vc_rule(window, values, notes);
    VC_FIELDS(VC_END_FIELD)
    const bool is_missing = vc_settle_reads(notes);
    VC_FIELDS(VC_MARK_FIELD)
    return found;
}
