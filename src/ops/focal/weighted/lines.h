/* The state of a tile of weighted sums, and the loading of its rows. The including file defines the
 * type `real`. */
#ifndef VC_OPS_FOCAL_WEIGHTED_LINES_H
#define VC_OPS_FOCAL_WEIGHTED_LINES_H
#include "base/rows.h"
#include "base/simd.h"
#include "ops/focal/weighted/cpu.h"
#include "sums/cpu/cpu.h"

typedef real reals __attribute__((vector_size(VC_VECTOR)));

enum {
    LANES = VC_VECTOR / sizeof(real),
    GROUP = VC_SPARE_ROWS + 1,
    VECTORS = 4,
    RIBBON = VECTORS * LANES
};

/* No sum of smaller values can overflow under VC_MODEST_WEIGHTS. */
#define HUGE_VALUE ((real)(sizeof(real) == 4 ? 0x1p100 : 0x1p990))
#define SCALE ((real)VC_OVERFLOW_SCALE(sizeof(real) == 4))

/* Rows count from the tile's first, of results or of input. */
typedef struct weighted_tile {
    const vc_focal_spec *spec;
    const vc_source *source;
    const vc_weighted_layout *layout;
    const vc_weights *weights;
    vc_worker *worker;
    vc_box tile;
    char *raw;
    uint8_t *codes;
    real *line;
    int64_t first, end;        /* the batch */
    int64_t loaded[VC_SWEEPS]; /* the next input row of each ring */
    int64_t last_holed, last_huge;
    vc_prefetcher ahead; /* the next batch's input */
} weighted_tile;

/* What a loader has met. */
enum { MET_HOLE = 1, MET_HUGE = 2 };

VC_INLINE int convert(const char *restrict cells, int64_t count, vicinal_type type,
                      const vc_source *source, bool wants_values, real *restrict line) {
    const uint64_t mask = source->nodata_mask;
    const uint64_t nodata = source->nodata_bits;
    const int size = vc_type_size(type);
    int found = 0;
    if (sizeof(real) == 4 && !vc_type_fits_float(type)) {
        return 0;
    }
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = vc_read_bits(cells + i * size, size);
        const real value = vc_type_fits_float(type) ? (real)vc_bits_float_value(bits, type)
                                                    : (real)vc_bits_value(bits, type);
        const bool valid = !vc_bits_are_nodata(bits, size, mask, nodata) &
                           !(vc_type_is_float(type) && isnan(value));
        const real kept = valid ? (wants_values ? value : 1) : 0;
        line[i] = kept;
        found |= !valid;
        found |=
            vc_type_is_float(type) && (kept > HUGE_VALUE) | (kept < -HUGE_VALUE) ? MET_HUGE : 0;
    }
    return found;
}

static int load_classes(const weighted_tile *work, int64_t y, int64_t x, int64_t count,
                        bool wants_values, real *restrict line) {
    vc_tile_work coding = {.spec = work->spec,
                           .source = work->source,
                           .tile = work->tile,
                           .raw = work->raw,
                           .codes = work->codes};
    VC_THIS_LEVEL(vc_load_codes)(&coding, y, x, count);
    const uint8_t *restrict codes = work->codes;
    const uint8_t least = wants_values;
    for (int64_t i = 0; i < count; i++) {
        line[i] = (real)((codes[i] >= least) & (codes[i] != VICINAL_HABITAT_NODATA));
    }
    return memchr(codes, VICINAL_HABITAT_NODATA, (size_t)count) != NULL;
}

/* Loads a row into a line: 0 for an invalid cell, and for a valid one its value, or 1
 * without `wants_values`. */
static int load_line(const weighted_tile *work, int64_t y, int64_t x, int64_t count,
                     bool wants_values, real *restrict line) {
    if (work->spec->has_classes) {
        return load_classes(work, y, x, count, wants_values, line);
    }
    const vc_source *source = work->source;
    const vc_row row = vc_source_row(source, work->tile.layer, y, x, count, work->raw);
    const int64_t inside = row.end - row.begin;
    int found = inside < count && !row.outside_is_zero;
    for (int64_t i = 0; inside < count && i < count; i++) {
        line[i] = (real)(row.outside_is_zero && !wants_values);
    }
    line += row.begin;
#define CONVERT(type) found |= convert(row.cells, inside, type, source, WANTS_VALUES, line)
    if (wants_values) {
        enum { WANTS_VALUES = true };
        VC_WITH_TYPE(source->type, CONVERT)
    } else {
        enum { WANTS_VALUES = false };
        VC_WITH_TYPE(source->type, CONVERT)
    }
#undef CONVERT
    for (int64_t i = 0; row.mask && i < inside; i++) {
        line[i] = row.mask[i] ? 0 : line[i];
        found |= row.mask[i] != 0;
    }
    return found;
}

#endif
