/* Evaluating a rule that returns its value. */

/* One cell's results, unless `notes` then says that they are refused. `care` must be a constant. */
VC_FOR_WINDOW VC_INLINE vc_results vc_evaluate(const vc_rule_window *window,
                                               const vc_rule_values *values, vc_care care,
                                               vc_notes *notes) {
    VC_CONSTANT(vc_result, nodata, values->result_nodata[0])
    const vc_notes fresh = {care, false, false, window->place.step == values->last_step, nodata};
    *notes = fresh;
    const vc_result result = vc_rule(window, values, notes);
    const vc_results found = {!vc_settle_reads(notes) ? result
                              : VC_GIVES_MASK         ? (vc_result)1
                                                      : nodata};
    return found;
}
