/* The reference's entry: one cell. */
VC_EXPORT void vc_entry(const vc_rule_cell *cell) {
    const vc_result result = vc_rule(cell, cell->values, cell->place);
    memcpy(cell->result, &result, sizeof result);
}
