/* Converting an input cell by cell. Host and device share it. */
#ifndef VC_MEANING_CONVERSION_H
#define VC_MEANING_CONVERSION_H

#include "engine/grid.h"

typedef enum vc_conversion_kind {
    VC_TO_MASK,       /* a bool that is set for a missing cell */
    VC_TO_ONE_NODATA, /* the same cell, but the source's NoData for the second one */
    VC_TO_SCALED      /* float64, and NaN for a missing cell */
} vc_conversion_kind;

typedef struct vc_conversion {
    vc_conversion_kind kind;
    uint64_t second_mask, second_bits; /* the second NoData, as in vc_source */
    double scale, offset;
    uint32_t *found; /* unless NULL, nothing is written, and it is set if a cell is missing */
} vc_conversion;

VC_INLINE vicinal_type vc_converted_type(vc_conversion_kind kind, vicinal_type type) {
    return kind == VC_TO_MASK ? VICINAL_BOOL : kind == VC_TO_SCALED ? VICINAL_FLOAT64 : type;
}

VC_INLINE uint64_t vc_convert_bits(const vc_conversion *c, vc_conversion_kind kind,
                                   const vc_source *source, vicinal_type type, uint64_t bits) {
    const int size = vc_type_size(type);
    const bool is_second = vc_bits_are_nodata(bits, size, c->second_mask, c->second_bits);
    const bool is_missing =
        is_second | vc_bits_are_nan(bits, type) |
        vc_bits_are_nodata(bits, size, source->nodata_mask, source->nodata_bits);
    if (kind == VC_TO_SCALED) {
        return vc_double_bits(is_missing ? (double)NAN
                                         : vc_bits_value(bits, type) * c->scale + c->offset);
    }
    return kind == VC_TO_MASK ? is_missing : is_second ? source->nodata_bits : bits;
}

VC_INLINE void vc_convert_cell(const vc_conversion *c, const vc_source *source,
                               const vc_target *target, int64_t layer, int64_t y, int64_t x) {
    uint64_t bits = 0;
    vc_source_read(source, source->type, layer, y - source->y.first, x - source->x.first, &bits);
    vc_write_bits(vc_target_at(target, layer, y, x), vc_type_size(target->type),
                  vc_convert_bits(c, c->kind, source, source->type, bits));
}

#ifndef __CUDACC__
vc_tile_kernel VC_EVERY_LEVEL(vc_convert_tile);
#endif
VC_EXTERN vicinal_status vc_convert_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
