/* Finding the members of a row, 64 cells at a time. */
#include "ops/objects/rows.h"

/* A bit for each of 64 cells that, after masking, is at most `extra` above `first`. */
VC_INLINE uint64_t range_bits(const char *cells, uint64_t mask, vc_class_range range, int size) {
    uint64_t beyond = 0;
    VC_UNROLL for (int at = 0; at < 64 * size; at += VC_VECTOR) {
        const vc_vector v = vc_load(cells + at) & vc_in_all_lanes(mask, size);
        const vc_vector above = vc_subtract(v, vc_in_all_lanes(range.first, size), size);
        beyond |= vc_lane_bits(vc_exceeds(above, vc_in_all_lanes(range.extra, size), size), size)
                  << at / size;
    }
    return ~beyond;
}

VC_INLINE uint64_t listed_bits(const vc_members *m, const char *cells, int size) {
    uint64_t bits = 0;
    for (int32_t i = 0; m->range_count <= VC_FEW_RANGES && i < m->range_count; i++) {
        bits |= range_bits(cells, UINT64_MAX, m->ranges[i], size);
    }
    for (int64_t i = 0; m->range_count > VC_FEW_RANGES && i < 64; i++) {
        const uint64_t cell = vc_read_bits(cells + i * size, size);
        bits |= (uint64_t)vc_in_ranges(m->ranges, m->range_count, cell) << i;
    }
    return bits;
}

VC_INLINE void mark(const vc_field *f, vc_row row, int size, uint64_t *restrict members,
                    uint64_t *restrict missing) {
    const vc_members m = f->members;
    const vicinal_type type = f->source.type;
    const uint64_t nodata_mask = f->source.nodata_mask;
    const vc_class_range nodata = {f->source.nodata_bits, 0};
    const vc_class_range numbers = {0, vc_type_is_float(type) ? vc_value_bits(INFINITY, type) : 0};
    for (int64_t at = 0; at < row.end; at += 64) {
        const int64_t count = vc_min(64, row.end - at);
        const char *cells = row.cells + at * size;
        const uint8_t *mask = row.mask ? row.mask + at : NULL;
        uint64_t last[64 + 8];
        if (count < 64) {
            memset(last, 0, sizeof last);
            cells = memcpy(last, cells, (size_t)(count * size));
            mask = mask ? memcpy(last + 64, mask, (size_t)count) : NULL;
        }
        uint64_t valid = mask ? vc_value_matches(mask, 0, 1) : UINT64_MAX;
        valid &= nodata_mask ? ~range_bits(cells, nodata_mask, nodata, size) : UINT64_MAX;
        if (size >= 4 && numbers.extra) {
            valid &= range_bits(cells, UINT64_MAX >> (65 - 8 * size), numbers, size);
        }
        const uint64_t inside = UINT64_MAX >> (64 - count);
        members[at / 64] = vc_member_bits(&m, valid, listed_bits(&m, cells, size)) & inside;
        if (missing) {
            missing[at / 64] = ~valid & inside;
        }
    }
}

void VC_THIS_LEVEL(vc_mark_members)(const vc_field *f, int32_t z, int32_t y, int32_t x,
                                    int64_t count, char *buffer, uint64_t *members,
                                    uint64_t *missing) {
    const vc_row row = vc_field_row(f, &f->source, z, y, x, count, buffer);
    switch (vc_type_size(f->source.type)) {
    case 1:
        mark(f, row, 1, members, missing);
        break;
    case 2:
        mark(f, row, 2, members, missing);
        break;
    case 4:
        mark(f, row, 4, members, missing);
        break;
    default:
        mark(f, row, 8, members, missing);
    }
}
