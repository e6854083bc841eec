/* Converts rows of any type to labels, and to bitmaps of their filled and missing cells. A row with
 * no missing cell and no label to replace takes a quicker loop. */
#include "base/simd.h"
#include "ops/grains/front.h"
#include "ops/grains/plan.h"

#define CHUNK 512 /* a multiple of VC_TILE */

VC_INLINE bool convert(const char *restrict cells, vicinal_type type, int64_t count,
                       uint32_t *restrict labels) {
    const int size = vc_type_size(type);
    uint32_t refused = 0;
    for (int64_t i = 0; i < count; i++) {
        refused |= !vc_take_label(vc_read_bits(cells + i * size, size), type, labels + i);
    }
    return !refused;
}

/* A bit for each of up to 32 words that is not 0. */
VC_INLINE uint32_t set_bits(const uint32_t *words, int64_t count) {
    uint32_t bits = 0;
    if (count >= VC_TILE) {
        return ~vc_zero_bits(words);
    }
    for (int64_t i = 0; i < count; i++) {
        bits |= words[i] ? 1U << i : 0;
    }
    return bits;
}

/* The quicker loop. It returns false when a cell is NaN, or is not a valid label. */
static bool load_values(vc_loading *loading, const char *cells, int64_t count, uint32_t *labels) {
    bool are_labels = true;
    if (cells != (const char *)labels) {
#define CONVERT(constant) are_labels = convert(cells, constant, count, labels)
        VC_WITH_TYPE(loading->source->type, CONVERT)
#undef CONVERT
    }
    if (!are_labels) {
        return false;
    }
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
    for (int64_t i = 0; i < count; i++) {
        least = labels[i] < least ? labels[i] : least;
        most = labels[i] > most ? labels[i] : most;
    }
    loading->largest = most > loading->largest ? most : loading->largest;
    loading->found |= (least ? 0 : VC_FOUND_ZERO) | (most == UINT32_MAX ? VC_FOUND_MARKER : 0);
    uint32_t *const filled = loading->filled;
    const int64_t stride = loading->stride;
    for (int64_t i = 0; filled && i < count; i += VC_TILE) {
        filled[i / VC_TILE * stride] = most ? set_bits(labels + i, count - i) : 0;
    }
    for (int64_t i = 0; loading->missing && i < count; i += VC_TILE) {
        loading->missing[i / VC_TILE * stride] = 0;
    }
    return true;
}

VC_INLINE void read_cells(const vc_loading *loading, vicinal_type type, const char *restrict cells,
                          const uint8_t *restrict mask, int64_t count, uint32_t *restrict labels,
                          uint32_t *restrict kinds) {
    const int size = vc_type_size(type);
    const vc_reading reading = *loading->reading;
    const vc_source source = *loading->source;
    for (int64_t i = 0; i < count; i++) {
        kinds[i] = vc_read_label(&reading, &source, type, vc_read_bits(cells + i * size, size),
                                 mask[i], labels + i);
    }
}

static void load_chunk(vc_loading *loading, const vc_row *row, int64_t first, uint32_t *out) {
    static const uint8_t no_mask[CHUNK];
    const int64_t count = vc_min(CHUNK, row->end - first);
    const char *cells = row->cells + first * vc_type_size(loading->source->type);
    const uint8_t *mask = row->mask ? row->mask + first : no_mask;
    uint32_t labels[CHUNK] = {0};
    uint32_t kinds[CHUNK] = {0};
#define READ(constant) read_cells(loading, constant, cells, mask, count, labels, kinds)
    VC_WITH_TYPE(loading->source->type, READ)
#undef READ
    memcpy(out + first, labels, (size_t)count * sizeof *labels);
    const uint32_t left_out = loading->missing ? VC_FOUND_MISSING : 0;
    uint32_t found = 0;
    uint32_t most = loading->largest;
    for (int64_t i = 0; i < CHUNK; i++) {
        found |= kinds[i];
        kinds[i] &= left_out;
        labels[i] = kinds[i] ? 0 : labels[i];
        most = labels[i] > most ? labels[i] : most;
    }
    loading->found |= found;
    loading->largest = most;
    for (int64_t i = 0; i < count; i += VC_TILE) {
        const int64_t word = (first + i) / VC_TILE * loading->stride;
        if (loading->filled) {
            loading->filled[word] = ~vc_zero_bits(labels + i);
        }
        if (loading->missing) {
            loading->missing[word] = ~vc_zero_bits(kinds + i);
        }
    }
}

void VC_THIS_LEVEL(vc_load_labels)(vc_loading *loading, const vc_row *row, uint32_t *labels) {
    const bool may_be_plain =
        !row->mask && !loading->source->nodata_mask && !loading->reading->zero_as;
    if (may_be_plain && load_values(loading, row->cells, row->end, labels)) {
        return;
    }
    for (int64_t first = 0; first < row->end; first += CHUNK) {
        load_chunk(loading, row, first, labels);
    }
}
