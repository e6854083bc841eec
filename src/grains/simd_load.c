/* Rows of any type as labels, and as bits. */
#include "core/simd.h"
#include "grains/front.h"
#include "grains/plan.h"

VC_INLINE bool convert(const char *restrict cells, vicinal_type type, int64_t count,
                       uint32_t *restrict labels) {
    const int size = vc_type_size(type);
    uint32_t refused = 0;
    for (int64_t i = 0; i < count; i++) {
        refused |= !vc_take_label(vc_read_bits(cells + i * size, size), type, labels + i);
    }
    return !refused;
}

VC_INLINE uint32_t filled_bits(const uint32_t *labels, int64_t count) {
    uint32_t bits = 0;
    for (int64_t i = 0; i < count; i++) {
        bits |= labels[i] ? 1U << i : 0;
    }
    return bits;
}

bool VC_THIS_LEVEL(vc_load_labels)(const char *cells, vicinal_type type, int64_t count,
                                   uint32_t *labels, uint32_t *largest, uint32_t *bits,
                                   int64_t stride) {
    bool are_labels = true;
    if (cells != (const char *)labels) {
#define CONVERT(constant) are_labels = convert(cells, constant, count, labels)
        VC_WITH_TYPE(type, CONVERT)
#undef CONVERT
    }
    uint32_t most = 0;
    for (int64_t i = 0; i < count; i++) {
        most = labels[i] > most ? labels[i] : most;
    }
    *largest = most > *largest ? most : *largest;
    for (int64_t i = 0; bits && i < count; i += VC_TILE, bits += stride) {
        *bits = !most                  ? 0
                : i + VC_TILE <= count ? ~vc_zero_bits(labels + i)
                                       : filled_bits(labels + i, count - i);
    }
    return are_labels;
}
