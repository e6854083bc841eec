/* The cells of a volume as real numbers, for the kernels that walk through its layers. */
#ifndef VC_SUMS_VOLUME_VOXELS_H
#define VC_SUMS_VOLUME_VOXELS_H
#include "sums/plan.h"
#include "sums/rounding.h"

typedef struct vc_voxels {
    vc_source source;
    vc_axis z;
    double beyond;    /* the value of a cell beyond a constant border */
    bool has_classes; /* then a value is 1 for a cell in the ranges, and else 0 */
    int32_t range_count;
    const vc_class_range *ranges;
} vc_voxels;

/* Those of a grid whose plan is a vc_focal_plan. */
VC_EXTERN vc_voxels vc_voxels_of(const vc_grid *grid);

/* The value at located indices; NaN if the cell is invalid or does not exist. */
VC_OUTLINE double vc_located_voxel(const vc_voxels *v, int64_t layer, int64_t row, int64_t col) {
    uint64_t bits = 0;
    if (!vc_volume_read(&v->source, &v->z, v->source.type, layer, row, col, &bits)) {
        return NAN;
    }
    return layer == VC_OUTSIDE || row == VC_OUTSIDE || col == VC_OUTSIDE ? v->beyond
           : v->has_classes ? vc_in_ranges(v->ranges, v->range_count, bits)
                            : vc_bits_value(bits, v->source.type);
}

VC_INLINE double vc_voxel(const vc_voxels *v, int64_t z, int64_t y, int64_t x) {
    return vc_located_voxel(v, vc_locate_layer(&v->z, z), vc_locate(&v->source.y, y),
                            vc_locate(&v->source.x, x));
}

/* Writes a statistic, which is NaN where it is missing. */
VC_INLINE void vc_store_statistic(const vc_focal_spec *spec, char *cell, vicinal_type type,
                                  double value) {
    vc_write_bits(cell, vc_type_size(type),
                  vc_type_is_float(type) ? vc_value_bits(value, type)
                                         : vc_round_result(spec, value, type));
}

/* The same, more quickly, for the value of one of the cells of an input whose type is `own`. */
VC_INLINE void vc_store_cell(const vc_focal_spec *spec, char *cell, vicinal_type type,
                             vicinal_type own, float value) {
    if (type == VICINAL_FLOAT32) {
        *(float *)cell = value;
    } else if (type == own && value == value) {
        vc_write_bits(cell, vc_type_size(type), (uint32_t)(int32_t)value);
    } else {
        vc_store_statistic(spec, cell, type, value);
    }
}

#endif
