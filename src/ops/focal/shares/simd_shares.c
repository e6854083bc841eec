/* The shares of a tile, from the window sums of sums/cpu/simd_table.c. */
#include "ops/focal/shares/cpu.h"
#include "sums/cpu/result_rows.h"

typedef struct count_plane {
    const char *words;
    int lane; /* 0 where every count is the constant */
    uint32_t constant;
} count_plane;

VC_INLINE void add_words(const char *restrict words, int lane, int64_t count, bool is_first,
                         uint32_t *restrict sums) {
    for (int64_t i = 0; i < count; i++) {
        sums[i] = (is_first ? 0 : sums[i]) + (uint32_t)vc_read_bits(words + i * lane, lane);
    }
}

VC_INLINE void add_counts(const vc_tile_work *work, count_plane plane, int64_t row, bool is_first,
                          uint32_t *restrict sums) {
    const int64_t count = work->tile.cols;
    const char *words = plane.words + row * work->layout->sums_pitch * plane.lane;
    if (plane.lane == 2) {
        add_words(words, 2, count, is_first, sums);
    } else if (plane.lane == 4) {
        add_words(words, 4, count, is_first, sums);
    } else {
        for (int64_t i = 0; i < count; i++) {
            sums[i] = (is_first ? 0 : sums[i]) + plane.constant;
        }
    }
}

static void divide(const vc_tile_work *work, const uint32_t *restrict parts,
                   const uint32_t *restrict wholes, void *restrict out) {
    const int64_t count = work->tile.cols;
    if (work->target->type == VICINAL_FLOAT64) {
        for (int64_t i = 0; i < count; i++) {
            ((double *)out)[i] = (double)parts[i] / wholes[i];
        }
    } else if (work->spec->cells < VC_FLOAT_COUNTS / VC_PAIR_KINDS) {
        for (int64_t i = 0; i < count; i++) {
            ((float *)out)[i] = (float)(int32_t)parts[i] / (float)(int32_t)wholes[i];
        }
    } else {
        for (int64_t i = 0; i < count; i++) {
            ((float *)out)[i] = (float)((double)parts[i] / wholes[i]);
        }
    }
}

VC_INLINE void write_shares(const vc_tile_work *work, const count_plane *parts,
                            const count_plane *wholes, int planes) {
    const vc_box *tile = &work->tile;
    for (int64_t i = 0; i < tile->rows; i++) {
        for (int k = 0; k < planes; k++) {
            add_counts(work, parts[k], i, k == 0, work->values);
            add_counts(work, wholes[k], i, k == 0, work->digits);
        }
        char *out = vc_result_row(work->target, tile, i, work->lines);
        divide(work, work->values, work->digits, out);
        VC_THIS_LEVEL(vc_finish_row)(work, i, out);
    }
}

bool VC_THIS_LEVEL(vc_fraction_tile)(vc_tile_work *work) {
    const count_plane listed = {
        work->sums[0],
        VC_THIS_LEVEL(vc_sum_windows)(work, 1, VC_THIS_LEVEL(vc_class_digits), NULL, work->sums[0]),
        0};
    if (listed.lane && VC_THIS_LEVEL(vc_count_valid)(work)) {
        const count_plane valid = {work->counts, work->count_lane, work->spec->cells};
        write_shares(work, &listed, &valid, 1);
    }
    return true;
}

typedef struct pair_test {
    int down, across; /* from a pair's first cell to its second */
    bool must_differ;
} pair_test;

VC_INLINE void mark_unequal(const char *restrict a, const char *restrict b, int64_t count, int lane,
                            uint8_t *restrict marks) {
    for (int64_t i = 0; i < count; i++) {
        marks[i] = vc_read_bits(a + i * lane, lane) != vc_read_bits(b + i * lane, lane);
    }
}

static void mark_differing(vc_tile_work *work, int64_t y, pair_test test, uint8_t *marks) {
    const int64_t count = work->width;
    const int lane = vc_type_size(work->source->type);
    VC_THIS_LEVEL(vc_load_key_row)(work, y, work->left, count, false, work->values);
    VC_THIS_LEVEL(vc_load_key_row)
    (work, y + test.down, work->left + test.across, count, false, work->digits);
    if (lane == 1) {
        mark_unequal(work->values, work->digits, count, 1, marks);
    } else if (lane == 2) {
        mark_unequal(work->values, work->digits, count, 2, marks);
    } else if (lane == 4) {
        mark_unequal(work->values, work->digits, count, 4, marks);
    } else {
        mark_unequal(work->values, work->digits, count, 8, marks);
    }
}

static void mark_class_edges(vc_tile_work *work, int64_t y, pair_test test, uint8_t *marks) {
    const int64_t count = work->width;
    VC_THIS_LEVEL(vc_load_codes)(work, y, work->left, count);
    memcpy(work->values, work->codes, (size_t)count);
    VC_THIS_LEVEL(vc_load_codes)(work, y + test.down, work->left + test.across, count);
    mark_unequal(work->values, (const char *)work->codes, count, 1, marks);
}

static void unmark_invalid(vc_tile_work *work, int64_t y, int64_t x, uint8_t *restrict marks) {
    const int64_t count = work->width;
    const uint8_t *codes = work->codes;
    VC_THIS_LEVEL(vc_load_codes)(work, y, x, count);
    for (int64_t i = 0; i < count; i++) {
        marks[i] &= codes[i] != VICINAL_HABITAT_NODATA;
    }
}

static const void *pair_digits(vc_tile_work *work, int64_t y, int lane, void *state) {
    const pair_test test = *(const pair_test *)state;
    uint8_t *marks = work->marks;
    if (test.must_differ && work->spec->has_classes) {
        mark_class_edges(work, y, test, marks);
    } else if (test.must_differ) {
        mark_differing(work, y, test, marks);
    } else {
        memset(marks, 1, (size_t)work->width);
    }
    if (work->has_holes) {
        unmark_invalid(work, y, work->left, marks);
        unmark_invalid(work, y + test.down, work->left + test.across, marks);
    }
    return vc_resize_digits(work, marks, 1, lane);
}

/* False when the call was cancelled. */
static bool count_pairs(const vc_tile_work *work, int kind, bool must_differ, count_plane *counts) {
    const vc_pair_windows *pairs = work->state;
    char *plane = work->sums[2 * kind + must_differ];
    *counts = (count_plane){plane, 0, pairs->footprints[kind].cells};
    if (!must_differ && !work->has_holes) {
        return true;
    }
    pair_test test = {kind == VC_PAIRS_DOWN, kind == VC_PAIRS_ACROSS, must_differ};
    vc_tile_work of_pairs = *work;
    of_pairs.footprint = &pairs->footprints[kind];
    of_pairs.layout = &pairs->layouts[kind];
    counts->lane = VC_THIS_LEVEL(vc_sum_windows)(&of_pairs, 1, pair_digits, &test, plane);
    return counts->lane != 0;
}

bool VC_THIS_LEVEL(vc_edge_density_tile)(vc_tile_work *work) {
    count_plane differing[VC_PAIR_KINDS];
    count_plane valid[VC_PAIR_KINDS];
    bool goes_on = VC_THIS_LEVEL(vc_count_valid)(work);
    for (int kind = 0; kind < VC_PAIR_KINDS; kind++) {
        goes_on = goes_on && count_pairs(work, kind, true, &differing[kind]) &&
                  count_pairs(work, kind, false, &valid[kind]);
    }
    if (goes_on) {
        write_shares(work, differing, valid, VC_PAIR_KINDS);
    }
    return true;
}
