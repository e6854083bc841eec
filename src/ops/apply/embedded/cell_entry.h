/* The reference's entry: one cell. */
VC_EXPORT void vc_entry(const vc_rule_cell *cell) {
    vc_notes notes;
    const vc_result result = vc_evaluate(cell, cell->values, VC_LEAVE, &notes);
    if (notes.is_refused) {
        vc_give_up(vc_refusal(&notes, cell->place));
    }
    memcpy(cell->result, &result, sizeof result);
}
