/* Scan conversion: where a pixel lies among the lines, and its value.
 *
 * A sample fills a cell of one spacing by one. A pixel is the mean over a box that is as large as
 * the pixel, but at least one cell, in which case the mean is the linear interpolation. In a sector
 * the box is turned to lie along the lines. */
#ifndef VC_OPS_SIGNAL_SCAN_H
#define VC_OPS_SIGNAL_SCAN_H

#include "base/elementary.h"
#include "engine/grid.h"

/* The geometry of a scan. Lengths are in units of the sample spacing. A sector's apex is at (0, 0),
 * and its middle line runs down. */
typedef struct vc_scan {
    bool is_sector, along_rows;
    int64_t lines, samples;
    double left, top, pixel;
    double radius;
    double line_rate; /* lines for each unit of length, or for each radian */
    double fill;
} vc_scan;

typedef struct vc_scan_place {
    double line, sample;
    double lines; /* the pixel's width, in lines */
} vc_scan_place;

VC_INLINE vc_scan_place vc_scan_locate(const vc_scan *scan, bool is_sector, double row,
                                       double col) {
    const double x = scan->left + col * scan->pixel;
    const double z = scan->top + row * scan->pixel;
    const double range = is_sector ? sqrt(x * x + z * z) : z;
    const double half = scan->pixel / 2;
    const vc_scan_place place = {(is_sector ? vc_atan2(x, z) : x) * scan->line_rate +
                                     (double)(scan->lines - 1) / 2,
                                 is_sector ? range - scan->radius : z,
                                 scan->pixel * scan->line_rate /
                                     (!is_sector     ? 1
                                      : range > half ? range
                                                     : half)};
    return place;
}

/* Rounding must not push the outermost samples out of the picture. */
#define VC_SCAN_SLACK 1e-6

/* The cells under a pixel's box along one axis. Those between the first and the last have a weight
 * of 1. */
typedef struct vc_scan_span {
    int64_t first, last;
    double last_weight;
    double scale; /* 1 over the sum of the weights */
} vc_scan_span;

/* A cell that the box barely touches is left out, since it may be NaN or missing. */
VC_INLINE vc_scan_span vc_scan_cover(double center, double width, int64_t count) {
    if (width <= 1 + VC_SCAN_SLACK) {
        const int64_t first = (int64_t)(center + VC_SCAN_SLACK);
        const double weight = center - (double)first;
        const vc_scan_span two = {first, first + (weight > 2 * VC_SCAN_SLACK), weight, 1};
        return two;
    }
    const double low = center + (1 - width) / 2;
    const double high = center + (1 + width) / 2;
    const double begin = low > 0 ? low : 0;
    const double end = high < (double)count ? high : (double)count;
    const int64_t last = (int64_t)(end - VC_SCAN_SLACK);
    const vc_scan_span span = {(int64_t)(begin + VC_SCAN_SLACK), last, end - (double)last,
                               1 / (end - begin)};
    return span;
}

/* `is_plain` says that the source has no mask, no NoData and the native byte order. */
VC_INLINE double vc_scan_sample(const vc_scan *scan, const vc_source *source, vicinal_type type,
                                bool is_plain, int64_t layer, int64_t line, int64_t sample) {
    const int64_t row = scan->along_rows ? sample : line;
    const int64_t col = scan->along_rows ? line : sample;
    uint64_t bits = 0;
    if (is_plain) {
        bits = vc_read_bits(vc_cell_at(&source->cells, layer, row, col), vc_type_size(type));
    } else if (!vc_source_read(source, type, layer, row, col, &bits)) {
        return NAN;
    }
    return vc_bits_value(bits, type);
}

/* Means are taken from the first value, so that a constant stays exactly what it is. */
VC_INLINE double vc_scan_line_mean(const vc_scan *scan, const vc_source *source, vicinal_type type,
                                   bool is_plain, int64_t layer, int64_t line, vc_scan_span span) {
    const double first = vc_scan_sample(scan, source, type, is_plain, layer, line, span.first);
    if (span.last <= span.first) {
        return first;
    }
    double sum = (vc_scan_sample(scan, source, type, is_plain, layer, line, span.last) - first) *
                 span.last_weight;
    for (int64_t i = span.first + 1; i < span.last; i++) {
        sum += vc_scan_sample(scan, source, type, is_plain, layer, line, i) - first;
    }
    return first + sum * span.scale;
}

VC_INLINE double vc_scan_mean(const vc_scan *scan, const vc_source *source, vicinal_type type,
                              bool is_plain, int64_t layer, vc_scan_span aside, vc_scan_span down) {
    const double first = vc_scan_line_mean(scan, source, type, is_plain, layer, aside.first, down);
    if (aside.last <= aside.first) {
        return first;
    }
    double sum =
        (vc_scan_line_mean(scan, source, type, is_plain, layer, aside.last, down) - first) *
        aside.last_weight;
    for (int64_t line = aside.first + 1; line < aside.last; line++) {
        sum += vc_scan_line_mean(scan, source, type, is_plain, layer, line, down) - first;
    }
    return first + sum * aside.scale;
}

VC_INLINE bool vc_scan_holds(double position, int64_t count) {
    return position >= -VC_SCAN_SLACK && position <= (double)(count - 1) + VC_SCAN_SLACK;
}

VC_INLINE uint64_t vc_scan_bits(const vc_scan *scan, double value, vicinal_type type,
                                bool is_plain) {
    return type != VICINAL_UINT8
               ? vc_value_bits(value, type)
               : (uint64_t)(int32_t)((is_plain || value == value ? value : scan->fill) + 0.5);
}

/* The bits of the pixel. */
VC_INLINE uint64_t vc_scan_blend(const vc_scan *scan, const vc_source *source, vicinal_type type,
                                 bool is_plain, int64_t layer, vc_scan_place place) {
    double value = scan->fill;
    if (vc_scan_holds(place.line, scan->lines) && vc_scan_holds(place.sample, scan->samples)) {
        value = vc_scan_mean(scan, source, type, is_plain, layer,
                             vc_scan_cover(place.line, place.lines, scan->lines),
                             vc_scan_cover(place.sample, scan->pixel, scan->samples));
    }
    return vc_scan_bits(scan, value, type, is_plain);
}

VC_INLINE bool vc_scan_is_plain(const vc_source *source) {
    return !source->mask.data && !source->nodata_mask && !source->swapped;
}

VC_INLINE void vc_scan_pixel(const vc_scan *scan, const vc_source *source, const vc_target *target,
                             vicinal_type type, bool is_plain, int64_t layer, int64_t y,
                             int64_t x) {
    const vc_scan_place place = vc_scan_locate(scan, scan->is_sector, (double)y, (double)x);
    vc_write_bits(vc_target_at(target, layer, y, x), vc_type_size(type),
                  vc_scan_blend(scan, source, type, is_plain, layer, place));
}

/* The most samples under a pixel, apart from the few pixels next to a sector's apex. */
VC_INLINE double vc_scan_reads(const vc_scan *scan) {
    const double range = scan->is_sector ? fmax(scan->radius, 16 * scan->pixel) : 1;
    return fmin(scan->pixel * scan->line_rate / range + 2, (double)scan->lines) *
           fmin(scan->pixel + 2, (double)scan->samples);
}

VC_EXTERN vicinal_status vc_scan_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
