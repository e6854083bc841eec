/* The colors of grains. */
#ifndef VC_OPS_GRAINS_COLOR_H
#define VC_OPS_GRAINS_COLOR_H

#include "ops/grains/lattice.h"
#include "ops/grains/reading.h"

VC_INLINE uint32_t vc_opaque(uint32_t red, uint32_t green, uint32_t blue) {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    return red << 24 | green << 16 | blue << 8 | 255;
#else
    return red | green << 8 | blue << 16 | 255U << 24;
#endif
}

/* Labels step through the color cube by the powers of 1/1.2207, the root of x⁴ = x + 1, so that any
 * number of them is spread evenly. Levels from 40 to 239 keep them apart from black and white. */
VC_INLINE uint32_t vc_label_color(uint32_t label) {
#define VC_LEVEL_BY(step) (40 + ((label * (step) >> 16) * 200 >> 16))
    return label ? vc_opaque(VC_LEVEL_BY(0xd1b54a33U), VC_LEVEL_BY(0xabc98389U),
                             VC_LEVEL_BY(0x8cb92ba7U))
                 : vc_opaque(255, 255, 255);
#undef VC_LEVEL_BY
}

/* A line is drawn on the cells that have another grain to their right or below them. */
VC_INLINE bool vc_is_on_line(uint32_t own, uint32_t right, uint32_t below) {
    return (own != 0) & (((right != 0) & (right != own)) | ((below != 0) & (below != own)));
}

/* `size` is that of the output's cells. */
VC_INLINE uint32_t vc_drawn(uint32_t label, bool is_on_line, int size) {
    if (size == 1) {
        return is_on_line ? VICINAL_BOUNDARY_INDEX
               : label    ? (label - 1) % (VICINAL_BOUNDARY_INDEX - 1) + 1
                          : 0;
    }
    return is_on_line ? vc_opaque(0, 0, 0) : vc_label_color(label);
}

VC_INLINE uint32_t vc_drawn_missing(int size) {
    return size == 1 ? VICINAL_BOUNDARY_INDEX : vc_opaque(255, 255, 255) ^ vc_opaque(0, 0, 0);
}

/* Reads a cell's label, which is 0 if the cell is outside the grid, is missing or holds no label.
 * Returns whether the cell is valid. */
VC_INLINE bool vc_source_label(const vc_source *source, const vc_reading *reading, int64_t layer,
                               int64_t y, int64_t x, uint32_t *label) {
    uint64_t bits = 0;
    const bool is_valid = vc_source_read(source, source->type, layer, vc_locate(&source->y, y),
                                         vc_locate(&source->x, x), &bits);
    *label = 0;
    if (is_valid && vc_take_label(bits, source->type, label) && *label == 0) {
        *label = reading->zero_as;
    }
    return is_valid;
}

VC_INLINE void vc_draw_cell(const vc_source *source, const vc_reading *reading,
                            const vc_target *target, bool has_lines, int64_t layer, int64_t y,
                            int64_t x) {
    const int size = vc_type_size(target->type);
    uint32_t own = 0;
    uint32_t right = 0;
    uint32_t below = 0;
    const bool is_valid = vc_source_label(source, reading, layer, y, x, &own);
    if (has_lines) {
        vc_source_label(source, reading, layer, y, x + 1, &right);
        vc_source_label(source, reading, layer, y + 1, x, &below);
    }
    vc_write_bits(vc_target_at(target, layer, y, x), size,
                  is_valid ? vc_drawn(own, vc_is_on_line(own, right, below), size)
                           : vc_drawn_missing(size));
}

#endif
