/* Finds the widest gaps of the grains whose bins left them in doubt, from the exact coordinates
 * that those grains cover. See census.h. */
#include "ops/grains/census.h"

#include <stdlib.h>

static int by_key(const void *a, const void *b) {
    const vc_counter first = ((const vc_coverage_word *)a)->key;
    const vc_counter second = ((const vc_coverage_word *)b)->key;
    return (first > second) - (first < second);
}

/* The coordinate after the widest gap, given one grain's words along one axis, in order. */
static int32_t find_cut(const vc_coverage_word *words, int64_t count, int32_t side) {
    const vc_coverage_word *last = &words[count - 1];
    int64_t end = vc_coverage_start(last->key) + vc_bit_length(last->bits) - side;
    int64_t widest = vc_coverage_start(words->key) + vc_lowest_bit(words->bits) - end;
    int64_t cut = 0;
    for (const vc_coverage_word *word = words; word <= last; word++) {
        for (uint64_t bits = word->bits; bits; bits &= bits - 1) {
            const int64_t at = vc_coverage_start(word->key) + vc_lowest_bit(bits);
            cut = at - end > widest ? at : cut;
            widest = vc_max(widest, at - end);
            end = at + 1;
        }
    }
    return (int32_t)cut;
}

bool vc_find_cuts(const vc_census *s) {
    vc_coverage_word *words = (vc_coverage_word *)s->pairs;
    int64_t count = 0;
    bool has_cuts = false;
    for (int64_t i = 0; i < (int64_t)1 << vc_coverage_bits(s); i++) {
        if (words[i].key) {
            words[count++] = words[i];
        }
    }
    qsort(words, (size_t)count, sizeof *words, by_key);
    for (int64_t i = 0; i < (int64_t)1 << s->record_bits; i++) {
        memset(s->records[i].cuts, 0, sizeof s->records[i].cuts);
    }
    for (int64_t first = 0, end = 0; first < count; first = end) {
        const vc_counter line = words[first].key >> VC_COVERAGE_WORD_BITS;
        const int axis = (int)(line % 4);
        while (end < count && words[end].key >> VC_COVERAGE_WORD_BITS == line) {
            end++;
        }
        const int32_t cut = find_cut(words + first, end - first, s->lattice.sides[axis]);
        vc_record_for(s, (uint32_t)(line / 4))->cuts[axis] = (vc_counter)cut;
        has_cuts = has_cuts || cut;
    }
    return has_cuts;
}
