/* Where to cut objects open: after the widest gap that each leaves along an axis that wraps. The
 * gap across the grid's edge wins a tie, and then the earliest. */
#include "ops/objects/measure/table.h"

/* Takes the words of one object along one axis. */
static vicinal_status find_cut(vc_merging *coverage, int64_t side, int32_t *cut) {
    const vc_counter line = vc_next_key(coverage) >> VC_COVERAGE_WORD_BITS;
    int64_t first = -1;
    int64_t end = 0;
    int64_t widest = 0;
    while (vc_next_key(coverage) >> VC_COVERAGE_WORD_BITS == line) {
        vc_counter entry[2];
        VC_TRY(vc_take_entry(coverage, entry));
        const int64_t base = 64 * (int64_t)(*entry % (1 << VC_COVERAGE_WORD_BITS));
        for (uint64_t starts = entry[1] & ~(entry[1] << 1); starts; starts &= starts - 1) {
            const int bit = vc_lowest_bit(starts);
            const uint64_t gaps = ~(entry[1] >> bit);
            if (first >= 0 && base + bit - end > widest) {
                widest = base + bit - end;
                *cut = (int32_t)(base + bit);
            }
            first = first < 0 ? base + bit : first;
            end = base + bit + (gaps ? vc_lowest_bit(gaps) : 64);
        }
    }
    *cut = widest > first + side - end ? *cut : 0;
    return VICINAL_OK;
}

/* Counts the cuts, and writes them unless `cuts` is NULL. */
static vicinal_status list_cuts(const vc_tabulation *t, vc_merging *coverage, vc_cut *cuts,
                                int64_t *count) {
    for (int64_t objects = 0; vc_next_key(coverage); objects++) {
        vc_cut cut = {(uint32_t)(vc_next_key(coverage) >> 32), {0}};
        while (vc_next_key(coverage) >> 32 == cut.label) {
            const int axis = (int)(vc_next_key(coverage) >> VC_COVERAGE_WORD_BITS & 3);
            VC_TRY(find_cut(coverage, t->sides[axis % 3], &cut.at[axis % 3]));
        }
        const bool is_cut = cut.at[VC_Z] || cut.at[VC_Y] || cut.at[VC_X];
        if (is_cut && cuts) {
            cuts[*count] = cut;
        }
        *count += is_cut;
        VC_TRY(objects % 4096 ? VICINAL_OK : vc_poll(t->context, 1));
    }
    return VICINAL_OK;
}

vicinal_status vc_find_cuts(const vc_tabulation *t, const vc_sections *sections, vc_cut **cuts,
                            int64_t *count) {
    *cuts = NULL;
    for (int fills = 0; fills < 2; fills++) {
        vc_merging coverage;
        *count = 0;
        vicinal_status status = vc_begin_merging(sections, VC_COVERAGE, &coverage);
        status = status == VICINAL_OK ? list_cuts(t, &coverage, *cuts, count) : status;
        vc_release(t->context, coverage.heap);
        VC_TRY(status);
        if (!fills && *count) {
            VC_TRY(vc_store_reserve(t->context, VICINAL_HOST, VC_NOTE_STORE,
                                    (size_t)*count * sizeof **cuts, (char **)cuts));
        } else {
            break;
        }
    }
    return VICINAL_OK;
}
