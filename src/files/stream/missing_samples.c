#include "files/stream/missing_samples.h"

#include "base/number.h"

int64_t cli_count_missing(const vicinal_view *lines, const vicinal_hilbert_options *options) {
    const int size = vc_type_size(lines->type);
    const uint8_t *mask = options->mask ? options->mask->data : NULL;
    uint64_t nodata = 0;
    const bool has_nodata = vc_number_bits(options->nodata, lines->type, &nodata);
    const bool may_have_any = mask || has_nodata || vc_type_is_float(lines->type);
    const int64_t count = may_have_any ? lines->layers * lines->rows * lines->cols : 0;
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t stored = vc_read_bits((const char *)lines->data + i * size, size);
        const uint64_t bits = lines->flags ? vc_swap_bytes(stored, size) : stored;
        found += vc_bits_are_nan(bits, lines->type) || (has_nodata && bits == nodata) ||
                 (mask && mask[i]);
    }
    return found;
}
