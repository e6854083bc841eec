/* Scan conversion on the CPU. Finding a pixel among the lines costs far more than its value does,
 * so each tile has a map of its pixels, and the context keeps the maps for the next frame.
 *
 * Most pixels lie between two lines. For those, the samples under the tile are copied as doubles
 * with the lines side by side, and both lines are averaged at once. */
#ifndef VC_OPS_SIGNAL_CPU_SCAN_MAP_H
#define VC_OPS_SIGNAL_CPU_SCAN_MAP_H
#include "ops/signal/scan.h"

#define VC_SCAN_SIDE 64         /* of the largest tile */
#define VC_STAGED_SAMPLES 32768 /* the most that are copied for a tile */

typedef struct vc_mapped_pixel {
    union {
        struct {
            double last_weight, scale, line_weight;
        } between;
        vc_scan_place place; /* of any other pixel */
    };
    uint32_t first;   /* among the copied samples */
    uint16_t samples; /* along each line */
    uint8_t row, col; /* in the tile */
} vc_mapped_pixel;

/* The pixels between two lines come first, in order of their number of samples. Those outside the
 * scan are not listed. */
typedef struct vc_tile_map {
    int64_t line, sample, lines, samples; /* the ones to copy */
    int64_t between, count;
    vc_mapped_pixel pixels[];
} vc_tile_map;

VC_INLINE size_t vc_tile_map_bytes(int64_t side) {
    return sizeof(vc_tile_map) + (size_t)(side * side) * sizeof(vc_mapped_pixel);
}

typedef struct vc_scan_scratch {
    vc_scan_place places[VC_SCAN_SIDE * VC_SCAN_SIDE];
    uint8_t kinds[VC_SCAN_SIDE * VC_SCAN_SIDE];
    double staged[VC_STAGED_SAMPLES];
} vc_scan_scratch;

/* Without `maps`, a tile makes its own after the scratch. */
typedef struct vc_scan_setup {
    int64_t side;
    char *maps;
} vc_scan_setup;

VC_INLINE vc_tile_map *vc_map_of(const vc_grid *grid, const vc_scan_setup *setup,
                                 const vc_box *tile, vc_worker *worker) {
    const vc_box *box = &grid->targets->box;
    const int64_t index =
        (tile->row - box->row) / setup->side * vc_ceil_div(box->cols, setup->side) +
        (tile->col - box->col) / setup->side;
    return (vc_tile_map *)(setup->maps
                               ? setup->maps + (size_t)index * vc_tile_map_bytes(setup->side)
                               : worker->scratch + sizeof(vc_scan_scratch));
}

vc_tile_kernel VC_EVERY_LEVEL(vc_map_tile);
vc_tile_kernel VC_EVERY_LEVEL(vc_scan_tile);

vicinal_status vc_scan_cpu(vicinal_context *context, const vc_grid *grid);

#endif
