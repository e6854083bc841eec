/* How stored cells become labels, and which kinds of cells a grid turns out to hold. */
#ifndef VC_OPS_GRAINS_READING_H
#define VC_OPS_GRAINS_READING_H

#include "ops/objects/labels.h"

typedef struct vc_reading {
    uint32_t missing_as, zero_as; /* the labels that missing cells and zeros get */
    uint32_t marker;              /* the label that is reserved for missing cells, or for grain 0 */
    bool may_miss;                /* the input is of floats, or has a mask or a NoData */
} vc_reading;

/* The kinds of cells that matter to an operation's checks. A set of them is a mask. */
enum { VC_FOUND_MISSING = 1, VC_FOUND_ZERO = 2, VC_FOUND_MARKER = 4, VC_FOUND_NO_LABEL = 8 };

/* Sets a cell's label, which is 0 if it holds none, and gives its kind, which is 0 for an ordinary
 * label. `type` is the source's: pass a constant to get code for that type alone. */
VC_INLINE uint32_t vc_read_label(const vc_reading *reading, const vc_source *source,
                                 vicinal_type type, uint64_t bits, bool is_masked,
                                 uint32_t *label) {
    uint32_t stored = 0;
    const bool is_label = vc_take_label(bits, type, &stored);
    const bool is_nodata =
        vc_bits_are_nodata(bits, vc_type_size(type), source->nodata_mask, source->nodata_bits);
    const bool is_nan = vc_bits_are_nan(bits, type);
    const bool is_missing = is_masked | is_nodata | is_nan;
    const bool is_zero = is_label & (stored == 0);
    const uint32_t missing_as = reading->missing_as;
    const uint32_t zero_as = reading->zero_as;
    const uint32_t other = stored == reading->marker ? VC_FOUND_MARKER : 0;
    *label = is_missing ? missing_as : is_zero ? zero_as : stored;
    return is_missing  ? VC_FOUND_MISSING
           : !is_label ? VC_FOUND_NO_LABEL
           : is_zero   ? VC_FOUND_ZERO
                       : other;
}

/* Whether any cell may get a label other than its value. */
VC_INLINE bool vc_may_relabel(const vc_reading *reading) {
    return reading->may_miss || reading->zero_as;
}

#endif
