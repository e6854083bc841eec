/* Converting an input cell by cell. Host and device share it. */
#ifndef VC_MEANING_CONVERSION_H
#define VC_MEANING_CONVERSION_H

#include "engine/grid.h"
#include <vicinal/grid.h>

typedef enum vc_conversion_kind {
    VC_TO_MASK,       /* a bool that is set for a missing cell */
    VC_TO_ONE_NODATA, /* the same cell, but `mark` for NoData and in a hole */
    VC_TO_SCALED      /* float64, and NaN for a missing cell */
} vc_conversion_kind;

#define VC_HOLE_VALUES (VICINAL_MORE_NODATA + 1)

/* Stored values that are missing. The entries beyond the counts match no cell. */
typedef struct vc_holes {
    int value_count, range_count;
    uint64_t masks[VC_HOLE_VALUES], bits[VC_HOLE_VALUES]; /* each as the NoData of a vc_source */
    double ranges[2][2]; /* below and above the valid values; their ends are missing too */
} vc_holes;

VC_INLINE vc_holes vc_no_holes(void) {
    const vc_holes holes = {
        0, 0, {0}, {1, 1, 1, 1, 1}, {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}}};
    return holes;
}

typedef struct vc_conversion {
    vc_conversion_kind kind;
    vc_holes holes;
    uint64_t mark;
    double scale, offset;
    uint32_t *found; /* unless NULL, nothing is written, and it is set if a cell is missing */
} vc_conversion;

VC_INLINE vicinal_type vc_converted_type(vc_conversion_kind kind, vicinal_type type) {
    return kind == VC_TO_MASK ? VICINAL_BOOL : kind == VC_TO_SCALED ? VICINAL_FLOAT64 : type;
}

/* Unless `has_many`, it tests only the first value. */
VC_INLINE bool vc_is_in_hole(const vc_holes *holes, bool has_many, vicinal_type type,
                             uint64_t bits) {
    const double value = vc_bits_value(bits, type);
    bool is_hole = false;
    VC_UNROLL for (int i = 0; i < VC_HOLE_VALUES; i++) {
        is_hole |= (has_many | (i == 0)) &
                   vc_bits_are_nodata(bits, vc_type_size(type), holes->masks[i], holes->bits[i]);
    }
    VC_UNROLL for (int i = 0; i < 2; i++) {
        is_hole |= has_many & (value >= holes->ranges[i][0]) & (value <= holes->ranges[i][1]);
    }
    return is_hole;
}

VC_INLINE uint64_t vc_convert_bits(const vc_conversion *c, vc_conversion_kind kind, bool has_many,
                                   const vc_source *source, vicinal_type type, uint64_t bits) {
    const int size = vc_type_size(type);
    const bool is_marked = (kind != VC_TO_MASK && vc_is_in_hole(&c->holes, has_many, type, bits)) |
                           vc_bits_are_nodata(bits, size, source->nodata_mask, source->nodata_bits);
    const bool is_missing = is_marked | vc_bits_are_nan(bits, type);
    if (kind == VC_TO_SCALED) {
        return vc_double_bits(is_missing ? (double)NAN
                                         : vc_bits_value(bits, type) * c->scale + c->offset);
    }
    return kind == VC_TO_MASK ? is_missing : is_marked ? c->mark : bits;
}

VC_INLINE void vc_convert_cell(const vc_conversion *c, const vc_source *source,
                               const vc_target *target, int64_t layer, int64_t y, int64_t x) {
    uint64_t bits = 0;
    vc_source_read(source, source->type, layer, y - source->y.first, x - source->x.first, &bits);
    vc_write_bits(vc_target_at(target, layer, y, x), vc_type_size(target->type),
                  vc_convert_bits(c, c->kind, true, source, source->type, bits));
}

/* Runs a grid as a step around an operation: where its cells lie, and outside the report. */
VC_EXTERN vicinal_status vc_run_aside(vicinal_context *context, const vc_grid *grid);

struct vc_settled_input;

/* Writes the stored `cells` of an input as the operation is to see them. */
VC_EXTERN vicinal_status vc_convert_input(vicinal_context *context,
                                          const struct vc_settled_input *input,
                                          const vicinal_view *cells, const vicinal_view *out);

/* Writes bools, which are set where a cell is NaN or NoData. */
VC_EXTERN vicinal_status vc_mask_missing(vicinal_context *context, const vicinal_view *cells,
                                         vicinal_number nodata, const vicinal_view *mask);

/* Whether any cell on the host is. */
VC_EXTERN vicinal_status vc_find_missing(vicinal_context *context, const vicinal_view *cells,
                                         vicinal_number nodata, bool *found);

#ifndef __CUDACC__
vc_tile_kernel VC_EVERY_LEVEL(vc_convert_tile);
#endif
VC_EXTERN vicinal_status vc_convert_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
