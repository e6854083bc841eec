/* Scan conversion: where a pixel lies among the lines, and its value from the four samples around.
 */
#ifndef VC_SIGNAL_SCAN_H
#define VC_SIGNAL_SCAN_H

#include "core/elementary.h"
#include "core/grid.h"

/* Lengths count samples. A sector's apex is at (0, 0), and its middle line runs down. */
typedef struct vc_scan {
    bool is_sector, along_rows;
    int64_t lines, samples;
    double left, top, pixel;
    double radius;
    double line_rate; /* lines for each unit of length, or for each radian */
} vc_scan;

typedef struct vc_scan_place {
    double line, sample;
} vc_scan_place;

VC_INLINE vc_scan_place vc_scan_locate(const vc_scan *scan, bool is_sector, double row,
                                       double col) {
    const double x = scan->left + col * scan->pixel;
    const double z = scan->top + row * scan->pixel;
    const vc_scan_place place = {(is_sector ? vc_atan2(x, z) : x) * scan->line_rate +
                                     (double)(scan->lines - 1) / 2,
                                 is_sector ? sqrt(x * x + z * z) - scan->radius : z};
    return place;
}

/* Rounding must not push the outermost samples out of the picture. */
#define VC_SCAN_SLACK 1e-6

/* Between samples a and b, without reading b at a weight of 0, where it may be NaN or missing. */
VC_INLINE double vc_scan_between(const char *a, int64_t stride, double weight, vicinal_type type,
                                 bool swapped) {
    const int size = vc_type_size(type);
    double values[2];
    for (int i = 0; i < 2; i++) {
        const uint64_t bits = vc_read_bits(i && weight > 0 ? a + stride : a, size);
        values[i] = vc_bits_value(swapped ? vc_swap_bytes(bits, size) : bits, type);
    }
    return weight > 0 ? values[0] + (values[1] - values[0]) * weight : values[0];
}

/* The bits of the pixel. */
VC_INLINE uint64_t vc_scan_blend(const vc_scan *scan, const vc_source *source, vicinal_type type,
                                 int64_t layer, vc_scan_place place) {
    const double last_line = (double)(scan->lines - 1);
    const double last_sample = (double)(scan->samples - 1);
    if (!(place.line >= -VC_SCAN_SLACK && place.line <= last_line + VC_SCAN_SLACK &&
          place.sample >= -VC_SCAN_SLACK && place.sample <= last_sample + VC_SCAN_SLACK)) {
        return 0;
    }
    const int64_t line = (int64_t)(place.line + VC_SCAN_SLACK);
    const int64_t sample = (int64_t)(place.sample + VC_SCAN_SLACK);
    const double aside =
        place.line - (double)line > 2 * VC_SCAN_SLACK ? place.line - (double)line : 0;
    const double down =
        place.sample - (double)sample > 2 * VC_SCAN_SLACK ? place.sample - (double)sample : 0;
    const vc_plane *cells = &source->cells;
    const int64_t line_stride = scan->along_rows ? cells->col_stride : cells->row_stride;
    const int64_t sample_stride = scan->along_rows ? cells->row_stride : cells->col_stride;
    const char *first =
        vc_plane_at(cells, layer, 0, 0) + line * line_stride + sample * sample_stride;
    double value = vc_scan_between(first, sample_stride, down, type, source->swapped);
    if (aside > 0) {
        value += (vc_scan_between(first + line_stride, sample_stride, down, type, source->swapped) -
                  value) *
                 aside;
    }
    return type == VICINAL_UINT8 ? (uint64_t)(int32_t)(value + 0.5) : vc_value_bits(value, type);
}

VC_INLINE void vc_scan_pixel(const vc_scan *scan, const vc_source *source, const vc_target *target,
                             int64_t layer, int64_t y, int64_t x) {
    const vc_scan_place place = vc_scan_locate(scan, scan->is_sector, (double)y, (double)x);
    vc_write_bits(vc_target_at(target, layer, y, x), vc_type_size(target->type),
                  vc_scan_blend(scan, source, source->type, layer, place));
}

#define VC_SCAN_COLS 64

#ifndef __CUDACC__
vc_tile_kernel VC_EVERY_LEVEL(vc_scan_tile);
#endif
VC_EXTERN vicinal_status vc_scan_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
