/* Scan conversion on the CPU. A vectorized loop locates a row of pixels among the lines, and then
 * each is interpolated, with the arithmetic of scan.h. */
#include "ops/signal/scan.h"

VC_INLINE void convert_row(const vc_grid *grid, const vc_box *tile, int64_t y, bool is_sector,
                           vicinal_type type, bool is_plain) {
    const vc_scan scan = *(const vc_scan *)grid->plan;
    const vc_source source = grid->source;
    const int64_t stride = grid->targets[0].cells.col_stride;
    char *out = vc_target_at(grid->targets, tile->layer, y, tile->col);
    double lines[VC_SCAN_COLS];
    double samples[VC_SCAN_COLS];
    double widths[VC_SCAN_COLS];
    for (int i = 0; i < VC_SCAN_COLS; i++) {
        const vc_scan_place place =
            vc_scan_locate(&scan, is_sector, (double)y, (double)tile->col + i);
        lines[i] = place.line;
        samples[i] = place.sample;
        widths[i] = place.lines;
    }
    for (int64_t i = 0; i < vc_min(tile->cols, VC_SCAN_COLS); i++) {
        vc_write_bits(out + i * stride, vc_type_size(type),
                      vc_scan_blend(&scan, &source, type, is_plain, tile->layer,
                                    (vc_scan_place){lines[i], samples[i], widths[i]}));
    }
}

void VC_THIS_LEVEL(vc_scan_tile)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                 vc_worker *worker) {
    (void)setup, (void)worker;
    const bool is_sector = ((const vc_scan *)grid->plan)->is_sector;
    for (int64_t y = tile->row; y < tile->row + tile->rows; y++) {
        if (!vc_scan_is_plain(&grid->source)) {
            convert_row(grid, tile, y, is_sector, grid->source.type, false);
        } else if (grid->source.type == VICINAL_UINT8) {
            convert_row(grid, tile, y, is_sector, VICINAL_UINT8, true);
        } else if (grid->source.type == VICINAL_FLOAT32) {
            convert_row(grid, tile, y, is_sector, VICINAL_FLOAT32, true);
        } else {
            convert_row(grid, tile, y, is_sector, VICINAL_FLOAT64, true);
        }
    }
}
