/* The plan of tracing, and its paths. */
#ifndef VC_OPS_CONTOURS_TRACE_H
#define VC_OPS_CONTOURS_TRACE_H

#include "engine/grid.h"
#include "ops/contours/regions.h"

/* The test for foreground: a valid cell is foreground if it is above `level`, which is in the
 * image's own type, or with `flips` if it is not. */
typedef struct vc_foreground {
    uint64_t level;
    bool flips;
} vc_foreground;

/* `type` is the image's: pass a constant to compare at its own width. */
VC_INLINE bool vc_is_foreground(uint64_t bits, vicinal_type type, vc_foreground f) {
    const int size = vc_type_size(type);
    const uint64_t sign = vc_type_is_signed(type) ? vc_type_max(type) + 1 : 0;
    const bool is_above = type == VICINAL_FLOAT32
                              ? vc_bits_float((uint32_t)bits) > vc_bits_float((uint32_t)f.level)
                          : type == VICINAL_FLOAT64 ? vc_bits_double(bits) > vc_bits_double(f.level)
                          : size == 1 ? (uint8_t)(bits ^ sign) > (uint8_t)(f.level ^ sign)
                          : size == 2 ? (uint16_t)(bits ^ sign) > (uint16_t)(f.level ^ sign)
                          : size == 4 ? (uint32_t)(bits ^ sign) > (uint32_t)(f.level ^ sign)
                                      : (bits ^ sign) > (f.level ^ sign);
    return is_above != f.flips;
}

/* The plan of an image's grid, whose first target has only the image's box. */
typedef struct vc_tracing {
    vc_foreground foreground;
    vicinal_contour_mode mode;
    bool is_simple, on_cells;
    vc_result *result;
    vc_regions objects; /* with no labels if the features are not numbered */
} vc_tracing;

/* Writes what a result says of a contour that starts at a cell of an object, or to the right of
 * one. */
VC_INLINE void vc_describe_traced(const vicinal_contours *to, const vc_regions *objects,
                                  int64_t number, int64_t layer, int64_t y, int64_t x) {
    const uint32_t line = (uint32_t)(layer * objects->layer_lines + y);
    if (to->layer) {
        to->layer[number] = layer;
    }
    if (to->closed) {
        to->closed[number] = 1;
    }
    if (to->feature) {
        to->feature[number] =
            objects->labels ? vc_region_at(objects, line,
                                           (int32_t)x - !objects->labels[line * objects->pitch + x])
                            : number;
    }
}

vc_host_work vc_trace_reference, vc_trace_cpu;
VC_EXTERN vicinal_status vc_trace_cuda(const vc_engine *engine, const vc_grid *grid);

VC_EXTERN vicinal_status vc_claim_traced(const vc_grid *grid, int64_t count, int64_t length,
                                         vicinal_contours *arrays);
VC_EXTERN vicinal_status vc_refuse_intricate(vicinal_context *context);

VC_INLINE void vc_write_traced(const vicinal_contours *to, int64_t at, int32_t x, int32_t y,
                               int32_t index) {
    if (to->y) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): y comes only with x
        ((int32_t *)to->x)[at] = x;
        ((int32_t *)to->y)[at] = y;
    } else if (to->x) {
        ((int32_t *)to->x)[2 * at] = x;
        ((int32_t *)to->x)[2 * at + 1] = y;
    }
    if (to->index) {
        to->index[at] = index;
    }
}

#endif
