/* The reference's entry: one cell. */
#define VC_GIVE(f, ...) memcpy(cell->results[f], &found.of_##f, sizeof found.of_##f);

VC_EXPORT void vc_entry(const vc_rule_cell *cell) {
    vc_notes notes;
    const vc_results found = vc_evaluate(cell, cell->values, VC_LEAVE, &notes);
    if (notes.is_refused) {
        vc_give_up(vc_refusal(&notes, cell->place));
    }
    VC_FIELDS(VC_GIVE)
}
