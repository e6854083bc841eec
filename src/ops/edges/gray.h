/* Gray from color, with the weights and the rounding of OpenCV's cvtColor. */
#ifndef VC_OPS_EDGES_GRAY_H
#define VC_OPS_EDGES_GRAY_H

#include "engine/grid.h"

/* The weights for integers, which add up to 2^15. */
enum { VC_RED = 9798, VC_GREEN = 19235, VC_BLUE = 3735, VC_GRAY_BITS = 15 };

VC_INLINE uint64_t vc_gray_bits(uint64_t red, uint64_t green, uint64_t blue, vicinal_type type) {
    if (type == VICINAL_FLOAT32) {
        const float part =
            fmaf(vc_bits_float((uint32_t)red), 0.299F, vc_bits_float((uint32_t)green) * 0.587F);
        return vc_float_bits(fmaf(vc_bits_float((uint32_t)blue), 0.114F, part));
    }
    if (type == VICINAL_FLOAT64) {
        const double part = fma(vc_bits_double(red), 0.299, vc_bits_double(green) * 0.587);
        return vc_double_bits(fma(vc_bits_double(blue), 0.114, part));
    }
    if (type == VICINAL_BOOL) {
        return green != 0; /* green outweighs red and blue together */
    }
    /* Flipping the sign bit adds an offset that makes signed values unsigned. Their weighted mean
     * moves by the same offset, which the last flip removes. */
    const uint64_t sign = vc_type_is_signed(type) ? vc_type_max(type) + 1 : 0;
    const uint32_t fraction = vc_type_size(type) <= 2 ? UINT16_MAX : (1U << VC_GRAY_BITS) - 1;
    red ^= sign, green ^= sign, blue ^= sign;
    const uint32_t low = ((uint32_t)red & fraction) * VC_RED +
                         ((uint32_t)green & fraction) * VC_GREEN +
                         ((uint32_t)blue & fraction) * VC_BLUE + (1U << (VC_GRAY_BITS - 1));
    const uint64_t high = vc_type_size(type) <= 2 ? 0
                                                  : (red >> VC_GRAY_BITS) * VC_RED +
                                                        (green >> VC_GRAY_BITS) * VC_GREEN +
                                                        (blue >> VC_GRAY_BITS) * VC_BLUE;
    return (high + (low >> VC_GRAY_BITS)) ^ sign;
}

/* Converts the pixel whose red sample is at `red`. */
VC_INLINE uint64_t vc_gray_at(const char *red, int64_t channel_stride, vicinal_type type,
                              bool swapped) {
    const int size = vc_type_size(type);
    uint64_t bits[3];
    for (int i = 0; i < 3; i++) {
        bits[i] = vc_read_bits(red + i * channel_stride, size);
        bits[i] = swapped ? vc_swap_bytes(bits[i], size) : bits[i];
    }
    return vc_gray_bits(bits[0], bits[1], bits[2], type);
}

VC_INLINE const char *vc_red_at(const vc_source *source, int64_t layer, int64_t y, int64_t x) {
    return vc_cell_at(&source->cells, layer, y - source->y.first, x - source->x.first);
}

#ifndef __CUDACC__
vc_tile_kernel VC_EVERY_LEVEL(vc_gray_tile);
#endif
VC_EXTERN vicinal_status vc_gray_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
