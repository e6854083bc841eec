/* Loads rows of cells as keys of their own width, and finishes rows of results. */
#include "sums/cpu/cpu.h"
#include "sums/cpu/lanes.h"
#include "sums/cpu/result_rows.h"

VC_INLINE bool convert_keys(const vc_source *source, vicinal_type type, vc_row row, bool flips,
                            char *keys) {
    const int lane = vc_type_size(type);
    const vc_vector flip = vc_in_all_lanes(-(uint64_t)flips, lane);
    const vc_vector mask = vc_in_all_lanes(source->nodata_mask, lane);
    const vc_vector nodata = vc_in_all_lanes(source->nodata_bits, lane);
    const int64_t bytes = (row.end - row.begin) * lane;
    vc_vector holes = {0};
    vc_vector few = {0};
    if (bytes > 0 && bytes < VC_VECTOR) {
        memcpy(&few, row.cells, (size_t)bytes);
    }
    const char *cells = bytes < VC_VECTOR ? (const char *)&few : row.cells;
    for (int64_t next = 0, last = vc_max(bytes - VC_VECTOR, 0); next < bytes; next += VC_VECTOR) {
        const int64_t at = vc_min(next, last);
        const vc_vector bits = vc_load(cells + at);
        vc_vector is_hole = vc_equals(bits & mask, nodata, lane);
        if (vc_type_is_float(type)) {
            is_hole |= vc_greater_lanes(bits & vc_in_all_lanes(vc_sign_bit(type) - 1, lane),
                                        vc_in_all_lanes(vc_value_bits(INFINITY, type), lane), lane);
        }
        vc_store(keys + at, (vc_keys_of(bits, type) ^ flip) & ~is_hole);
        holes |= is_hole;
    }
    for (int64_t i = 0; row.mask && i < row.end - row.begin; i++) {
        const uint64_t key = vc_read_bits(keys + i * lane, lane);
        vc_write_bits(keys + i * lane, lane, row.mask[i] ? 0 : key);
    }
    return row.mask || vc_has_bits(holes);
}

VC_INLINE void fill_keys(char *keys, int64_t begin, int64_t end, int lane, uint64_t key) {
    for (int64_t i = begin; i < end; i++) {
        vc_write_bits(keys + i * lane, lane, key);
    }
}

VC_INLINE bool load_keys(const vc_source *source, vicinal_type type, vc_row row, int64_t count,
                         bool flips, char *keys) {
    const int lane = vc_type_size(type);
    const uint64_t outside = row.outside_is_zero ? vc_key_of(0, type) ^ -(uint64_t)flips : 0;
    const bool has_holes = convert_keys(source, type, row, flips, keys + row.begin * lane);
    fill_keys(keys, 0, row.begin, lane, outside);
    fill_keys(keys, row.end, count, lane, outside);
    return has_holes;
}

bool VC_THIS_LEVEL(vc_load_key_row)(vc_tile_work *work, int64_t y, int64_t x, int64_t count,
                                    bool flips, char *keys) {
    const vc_row row = vc_work_row(work, y, x, count);
    bool has_holes = false;
#define LOAD(type) has_holes = load_keys(work->source, type, row, count, flips, keys)
    VC_WITH_TYPE(work->source->type, LOAD)
#undef LOAD
    return has_holes;
}

/* Gives whether any result is missing. */
VC_INLINE bool mark_missing(const vc_focal_spec *shared_spec, const uint8_t *restrict centers,
                            const uint32_t *restrict counts, vc_kept_cols kept, int size,
                            char *restrict results) {
    const vc_focal_spec spec = *shared_spec;
    uint8_t lacks = 0;
    for (int64_t i = kept.begin; i < kept.end; i++) {
        const bool has_result = vc_has_result(&spec, centers[i], counts[i]);
        const uint64_t bits = vc_read_bits(results + i * size, size);
        vc_write_bits(results + i * size, size, has_result ? bits : spec.missing_bits);
        lacks |= !has_result;
    }
    return lacks;
}

void VC_THIS_LEVEL(vc_finish_row)(const vc_tile_work *work, int64_t i, char *results) {
    const vc_focal_spec *spec = work->spec;
    const vc_box *tile = &work->tile;
    const uint8_t *centers = work->centers + i * work->layout->sums_pitch;
    const vc_kept_cols kept = vc_mark_skipped(work, tile->row + i, results);
    const bool counts_matter =
        work->count_lane ? spec->min_valid > 1 || spec->fill || !work->footprint->holds_center
                         : spec->cells < spec->min_valid;
    if (counts_matter || memchr(centers, VICINAL_HABITAT_NODATA, (size_t)tile->cols)) {
        const uint32_t *counts = vc_count_row(work, i);
        const int size = vc_type_size(work->target->type);
        const bool lacks = size == 1   ? mark_missing(spec, centers, counts, kept, 1, results)
                           : size == 2 ? mark_missing(spec, centers, counts, kept, 2, results)
                           : size == 4 ? mark_missing(spec, centers, counts, kept, 4, results)
                                       : mark_missing(spec, centers, counts, kept, 8, results);
        if (lacks && spec->lacks_value) {
            __atomic_store_n(spec->lacks_value, 1, __ATOMIC_RELAXED);
        }
    }
    vc_commit_results(work->target, tile, i, results);
}
