/* Looking for missing cells in the rows that the CPU is about to read. */

/* It scans whole vectors, and then one more that ends where the row does. */
#define VC_SCAN(stored, first, count, test)                                                        \
    ({                                                                                             \
        const int64_t lanes = 64 / sizeof(stored);                                                 \
        const stored *cells = (const stored *)(first)-VC_RADIUS_COLS;                              \
        VC_UNSIGNED(stored) found = 0;                                                             \
        for (int64_t x = 0; x < ((count) < lanes ? (count) : (count) & -lanes); x++) {             \
            found |= test(values, cells[x]) ? -1 : 0;                                              \
        }                                                                                          \
        for (int64_t x = 0; x < ((count) < lanes ? 0 : lanes); x++) {                              \
            found |= test(values, cells[(count)-lanes + x]) ? -1 : 0;                              \
        }                                                                                          \
        found != 0;                                                                                \
    })
#define VC_UNSIGNED(stored)                                                                        \
    __typeof__(_Generic((stored)0, float : 0U, double : 0UL, default : (stored)0))
#define VC_IS_SET(values, byte) (byte)

#define VC_LINE(n) (job->cells[n] + VC_TO_LAYER(job->layers[n], dz) + y * job->pitches[n])
#define VC_SCAN_INPUT(n, stored, type, mask)                                                       \
    || ((VC_WATCHED >> (n)&1) &&                                                                   \
        (VC_SCAN(stored, VC_LINE(n), count, vc_is_missing_##n) ||                                  \
         ((mask) != (n) && VC_SCAN(uint8_t, VC_LINE(mask), count, VC_IS_SET))))

/* Whether row y of a watched input has a missing cell, out to the radius on both sides and across
 * the layers. */
VC_INLINE bool vc_has_missing(const vc_rule_rows *job, int64_t y) {
    const vc_rule_values *values = job->values;
    const int64_t count = job->cols + 2 * VC_RADIUS_COLS;
    for (int dz = job->is_clean_behind ? VC_RADIUS_LAYERS : -VC_RADIUS_LAYERS;
         dz <= VC_RADIUS_LAYERS; dz++) {
        if (false VC_INPUTS(VC_SCAN_INPUT)) {
            return true;
        }
    }
    return false;
}

/* Around a few cells, a wide window may hold far more cells than the rule reads. */
VC_INLINE bool vc_scanning_pays(const vc_rule_rows *job) {
    const int64_t scanned = (job->rows + 2 * VC_RADIUS_ROWS) * (job->cols + 2 * VC_RADIUS_COLS);
    return scanned / (64 + 4 * (VC_RADIUS_ROWS + VC_RADIUS_COLS)) <= job->rows * job->cols;
}
