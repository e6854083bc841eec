/* Computes the pixels of a tile from its map, with the arithmetic of scan.h. */
#include "base/rows.h"
#include "ops/signal/cpu/scan_map.h"

#define PIXELS_AHEAD 48

typedef double two_lines __attribute__((vector_size(16), aligned(8), may_alias));

/* One layer of a tile. */
typedef struct scan_frame {
    vc_scan scan;
    vc_source source;
    int64_t layer;
    const vc_tile_map *map;
    double *staged;
    vc_cells out;
} scan_frame;

VC_INLINE void stage_samples(const scan_frame *f, vicinal_type type, bool is_plain) {
    const vc_tile_map map = *f->map;
    for (int64_t line = 0; line < map.lines; line++) {
        double *restrict to = f->staged + line;
#pragma GCC unroll 4
        for (int64_t i = 0; i < map.samples; i++) {
            to[i * map.lines] = vc_scan_sample(&f->scan, &f->source, type, is_plain, f->layer,
                                               map.line + line, map.sample + i);
        }
    }
}

/* Goes on while the pixels have this number of samples, and gives the first that has not. */
VC_INLINE const vc_mapped_pixel *blend_between(const scan_frame *f, const vc_mapped_pixel *p,
                                               int64_t samples, vicinal_type type, bool is_plain) {
    const int64_t pitch = f->map->lines;
    for (const vc_mapped_pixel *end = f->map->pixels + f->map->between;
         p < end && p->samples == samples; p++) {
        const double *staged = f->staged + p->first;
        two_lines mean = *(const two_lines *)staged;
        __builtin_prefetch((const char *)p + PIXELS_AHEAD * sizeof *p);
        if (samples > 1) {
            two_lines sum = (*(const two_lines *)(staged + (samples - 1) * pitch) - mean) *
                            p->between.last_weight;
            for (int64_t i = 1; i < samples - 1; i++) {
                sum += *(const two_lines *)(staged + i * pitch) - mean;
            }
            mean += sum * p->between.scale;
        }
        const double value = mean[0] + (mean[1] - mean[0]) * p->between.line_weight;
        vc_write_bits(vc_cell_at(&f->out, 0, p->row, p->col), vc_type_size(type),
                      vc_scan_bits(&f->scan, value, type, is_plain));
    }
    return p;
}

VC_INLINE void convert_frame(const scan_frame f, const vc_box *tile, vicinal_type type,
                             bool is_plain) {
    const int size = vc_type_size(type);
    const uint64_t fill = vc_scan_bits(&f.scan, f.scan.fill, type, is_plain);
    const vc_mapped_pixel *p = f.map->pixels;
    const int64_t cols = tile->cols;
    for (int64_t y = 0; f.map->count < tile->rows * cols && y < tile->rows; y++) {
        char *out = vc_cell_at(&f.out, 0, y, 0);
        for (int64_t x = 0; x < cols; x++) {
            vc_write_bits(out + x * (f.out.col_stride == size ? size : f.out.col_stride), size,
                          fill);
        }
    }
    stage_samples(&f, type, is_plain);
    while (p < f.map->pixels + f.map->between) {
#define BLEND(samples) blend_between(&f, p, samples, type, is_plain)
        p = p->samples == 2   ? BLEND(2)
            : p->samples == 3 ? BLEND(3)
            : p->samples == 4 ? BLEND(4)
                              : BLEND(p->samples);
    }
    for (; p < f.map->pixels + f.map->count; p++) {
        vc_write_bits(vc_cell_at(&f.out, 0, p->row, p->col), size,
                      vc_scan_blend(&f.scan, &f.source, type, is_plain, f.layer, p->place));
    }
}

void VC_THIS_LEVEL(vc_scan_tile)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                 vc_worker *worker) {
    scan_frame f = {*(const vc_scan *)grid->plan,
                    grid->source,
                    tile->layer,
                    vc_map_of(grid, setup, tile, worker),
                    ((vc_scan_scratch *)worker->scratch)->staged,
                    grid->targets->cells};
    if (!((const vc_scan_setup *)setup)->maps) {
        VC_THIS_LEVEL(vc_map_tile)(grid, setup, tile, worker);
    }
    for (; f.layer < tile->layer + tile->layers && !vc_worker_cancelled(worker); f.layer++) {
        f.out.data = vc_target_at(grid->targets, f.layer, tile->row, tile->col);
        if (!vc_scan_is_plain(&f.source)) {
            convert_frame(f, tile, f.source.type, false);
        } else if (f.source.type == VICINAL_UINT8) {
            convert_frame(f, tile, VICINAL_UINT8, true);
        } else if (f.source.type == VICINAL_FLOAT32) {
            convert_frame(f, tile, VICINAL_FLOAT32, true);
        } else {
            convert_frame(f, tile, VICINAL_FLOAT64, true);
        }
    }
}
