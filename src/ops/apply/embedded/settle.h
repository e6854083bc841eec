/* Deciding a cell's result: the rule's value, the mark of a missing result, or an error (a
 * "refusal"). compose.c defines the VC_ switches below from the plan's policy, so a call pays only
 * for the checks that it needs. The logic has no branches, so that the loop over cells still
 * vectorizes. */

/* What a read does about a missing cell. */
typedef enum vc_care {
    VC_IGNORE, /* nothing, since there are known to be none */
    VC_WATCH,  /* it takes note, and the rule goes on */
    VC_LEAVE   /* it also leaves the rule, which only C can do */
} vc_care;

/* VC_FIELDS(X) lists the results as X(number, the number of its input, type, has a NoData other
 * than NaN, ...). updates.h describes the rest. A rule that returns its value has one field, of the
 * type vc_result. */
#define VC_RESULT_MEMBER(f, n, type, ...) type of_##f;
typedef struct vc_results {
    VC_FIELDS(VC_RESULT_MEMBER)
} vc_results;

#define VC_NEXT_MEMBER(f, n, type, has_nodata, held, ...) held next_##f;

/* The state of one evaluation of the rule. A vc_flag is 0 or 1, and as wide as the result: GCC does
 * not vectorize a bool that depends on a branch. */
typedef struct vc_notes {
    vc_care care;
    vc_flag has_read_missing; /* so the rule's own value does not count */
    vc_flag may_mean_nodata;  /* the rule has a reason to return the NoData */
    bool is_last_step;
    vc_result nodata;

    vc_flag is_refused;
    vc_fault_kind cause; /* these three are for the message */
    double value;
    int field;

    vc_flag is_beyond; /* an array was indexed out of its range, first as follows */
    int array, line;
    int64_t i, j;

    VC_FIELDS(VC_NEXT_MEMBER) /* what a rule with updates assigns */
} vc_notes;

/* `result` is `value` after conversion. `is_nan` is false where the result's type has a NaN. */
VC_INLINE vc_result vc_settle(vc_notes *notes, vc_result result, bool is_inexact, bool is_nan,
                              double value) {
    const bool is_misfit = VC_EXACT & is_inexact;
    const bool is_missing = is_nan & (!VC_EXACT && (VC_CAN_MARK || !VC_IS_RAW));
    const bool is_nodata = VC_HAS_RESULT_NODATA & (result == notes->nodata) & !is_missing;
    const bool is_meant = (VC_IS_RAW | notes->may_mean_nodata) & !is_inexact;
    notes->is_refused =
        is_misfit | (is_missing & !VC_CAN_MARK) | (is_nodata & !is_meant & !VC_ENDS_IN_NAN);
    notes->cause = is_misfit ? VC_FAULT_INEXACT : is_missing ? VC_FAULT_UNMARKED : VC_FAULT_NODATA;
    notes->value = value;
#if VC_GIVES_MASK
    return is_missing;
#elif VC_ENDS_IN_NAN
    return is_nodata & is_meant & notes->is_last_step ? (vc_result)NAN : result;
#elif VC_CAN_MARK
    return is_missing ? notes->nodata : result;
#else
    return is_nan & (VC_IS_RAW && !VC_RESULT_IS_BOOL) ? 0 : result;
#endif
}

/* After the rule: an index out of range overrules its values, and a missing cell that it has read
 * overrules both. True if the results are missing for that reason. */
VC_INLINE bool vc_settle_reads(vc_notes *notes) {
    const bool is_missing = notes->has_read_missing;
    const vc_fault_kind cause = VC_REFUSES_MISSING ? VC_FAULT_MISSING : VC_FAULT_UNMARKED;
    notes->is_refused |= notes->is_beyond;
    notes->is_refused = is_missing ? VC_REFUSES_MISSING || !VC_CAN_MARK : notes->is_refused;
    notes->cause = is_missing ? cause : notes->is_beyond ? VC_FAULT_INDEX : notes->cause;
    return is_missing;
}

/* NODATA in a rule expands to this, except in a comparison. */
VC_INLINE vc_result vc_say_nodata(vc_notes *notes) {
    notes->may_mean_nodata = true;
    return notes->nodata;
}

VC_INLINE vc_fault vc_refusal(const vc_notes *notes, vc_rule_place place) {
    const int input = notes->cause == VC_FAULT_INDEX ? notes->array : notes->field;
    const vc_fault fault = {notes->cause, input,    notes->line, 0,
                            notes->i,     notes->j, place,       notes->value};
    return fault;
}
