/* The spec of a call to one of the edge operations, which every path reads.
 *
 * Arithmetic is in float32 for float32 input and for integers of up to 16 bits, and in float64 for
 * the rest. The gradients of integers of up to 32 bits are then exact, so a path may compute those
 * of bytes in 16-bit integers and get the same results. */
#ifndef VC_OPS_EDGES_ARITHMETIC_H
#define VC_OPS_EDGES_ARITHMETIC_H

#include "base/cell.h"

typedef enum vc_edge_result { VC_GRADIENT, VC_MAGNITUDE, VC_THRESHOLD, VC_CANNY } vc_edge_result;

/* tan 22.5° in 15 bits, as OpenCV has it. */
#define VC_TAN_SECTOR 13573

/* The sector of a gradient: its direction, to the nearest 45°. A falling gradient runs from the
 * upper left to the lower right. */
enum { VC_ACROSS, VC_DOWN, VC_FALLING, VC_RISING };

/* The class that Canny gives a pixel before hysteresis. A ridge is a pixel that survives
 * non-maximum suppression. It is weak above the low threshold, and strong above the high one. */
enum { VC_NO_EDGE = 0, VC_WEAK = 128, VC_STRONG = 255 };

typedef struct vc_edge_spec {
    vc_edge_result result;
    bool is_l2;
    bool on_bytes;    /* the input has 8 bits, no invalid pixel, and is not smoothed */
    int side, middle; /* the derivative's weights: 1 and 2 for Sobel */

    /* The thresholds, rounded down to the type of the arithmetic. Sobel uses only `low`. */
    double low, high;
    int32_t whole_low, whole_high; /* the same for |gx| + |gy| or gx² + gy² on bytes */

    int64_t top, bottom, left, right; /* the results outside this frame are 0 */

    int radius; /* of the smoothing, or 0 */
    /* The Gaussian's radius + 1 weights, from the center outward, in the type of the arithmetic. */
    const void *weights;
} vc_edge_spec;

VC_INLINE vicinal_type vc_edge_arithmetic(vicinal_type input) {
    return vc_type_fits_float(input) ? VICINAL_FLOAT32 : VICINAL_FLOAT64;
}

VC_INLINE bool vc_in_frame(const vc_edge_spec *spec, int64_t y, int64_t x) {
    return y >= spec->top && y < spec->bottom && x >= spec->left && x < spec->right;
}

/* The byte that stands for an 8-bit pixel. Adding 128 to all int8 changes no gradient. */
VC_INLINE uint8_t vc_edge_byte(uint8_t bits, vicinal_type type) {
    return type == VICINAL_BOOL ? bits != 0 : type == VICINAL_INT8 ? bits ^ 128 : bits;
}

#endif
