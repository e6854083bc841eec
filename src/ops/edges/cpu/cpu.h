/* The CPU's kernels for edges. Each thread goes down a tile, and keeps the last few rows in ring
 * buffers. */
#ifndef VC_OPS_EDGES_CPU_CPU_H
#define VC_OPS_EDGES_CPU_CPU_H

#include "base/rows.h"
#include "ops/edges/plan.h"

/* Canny's ridges, as planes with a bit for each pixel. An empty word follows each row, and an empty
 * row lies before and after each layer, so that neighbors can be read without a test. */
typedef struct vc_ridge_planes {
    uint64_t *weak;   /* all ridges, the strong ones included */
    uint64_t *strong; /* the strong ridges; after hysteresis, also all that are joined to them */
    uint8_t *waits;   /* for each word, whether it is on the stack */
    int64_t *stack;
    int64_t pitch, layer_pitch; /* in words */
} vc_ridge_planes;

/* A tile's work. The thread's scratch is cut into lines of equal size. Each line can hold a row of
 * the widest cells, with its halo and a few spare vectors on both sides. */
typedef struct vc_edge_tile {
    const vc_source *source;
    const vc_edge_spec *spec;
    const vc_target *targets;
    const vc_ridge_planes *planes;
    vc_box box;
    vicinal_context *context;
    vc_worker *worker;
    char *lines;
    int64_t line_bytes;
} vc_edge_tile;

/* The first line of each buffer in that scratch, and the number of lines that it has. */
enum {
    VC_RAW_LINES = 0,     /* 2, for vc_source_row */
    VC_OUT_LINES = 2,     /* 2 */
    VC_PIXEL_LINES = 4,   /* 4 */
    VC_RIDGE_LINES = 8,   /* 4 of magnitudes */
    VC_SECTOR_LINES = 12, /* 2 */
    VC_SPARE_LINES = 14,  /* 2 */
    VC_SMOOTH_LINES = 16  /* 2·radius + 1 */
};
#define VC_LINE_MARGIN 64

VC_INLINE void *vc_edge_line(const vc_edge_tile *tile, int64_t index) {
    return tile->lines + index * tile->line_bytes + VC_LINE_MARGIN;
}

/* The line for row y in a ring of four. */
VC_INLINE void *vc_ring_line(const vc_edge_tile *tile, int ring, int64_t y) {
    return vc_edge_line(tile, ring + (y & 3));
}

VC_INLINE void *vc_result_row(const vc_edge_tile *tile, int output, int64_t y) {
    return vc_target_row(&tile->targets[output], tile->box.layer, y, tile->box.col,
                         vc_edge_line(tile, VC_OUT_LINES + output));
}

/* Given `count` cells at `row` that start at (y, x), zeroes those outside the spec's frame. */
VC_INLINE void vc_clear_outside(const vc_edge_spec *spec, int64_t y, int64_t x, int64_t count,
                                int size, void *row) {
    const bool has_row = y >= spec->top && y < spec->bottom;
    const int64_t begin = has_row ? vc_clamp(spec->left - x, 0, count) : count;
    const int64_t end = vc_clamp(spec->right - x, begin, count);
    if (begin > 0) {
        memset(row, 0, (size_t)(begin * size));
    }
    if (end < count) {
        memset((char *)row + end * size, 0, (size_t)((count - end) * size));
    }
}

/* Stores a row of results. `row` is what vc_result_row returned. */
VC_INLINE void vc_commit_result(const vc_edge_tile *tile, int output, int64_t y, void *row) {
    const vc_target *target = &tile->targets[output];
    vc_clear_outside(tile->spec, y, tile->box.col, tile->box.cols, vc_type_size(target->type), row);
    vc_target_commit(target, tile->box.layer, y, tile->box.col, row, tile->box.cols);
}

/* Writes the results of a tile, or for Canny its ridges. */
typedef void vc_edge_kernel(const vc_edge_tile *tile);

/* Puts a row of the tile's classes into the planes. */
typedef void vc_class_packer(const vc_edge_tile *tile, int64_t y, const uint8_t *classes);

/* Follows the chains within some rows of a layer. */
typedef void vc_strip_linker(const vc_ridge_planes *planes, const vc_box *strip);

/* Follows the chains that cross from the row above `row`, wherever they lead in the layer. */
typedef void vc_seam_linker(const vc_ridge_planes *planes, int64_t layer, int64_t row);

vc_edge_kernel VC_EVERY_LEVEL(vc_edges_of_bytes);
vc_edge_kernel VC_EVERY_LEVEL(vc_edges_of_floats);
vc_edge_kernel VC_EVERY_LEVEL(vc_edges_of_doubles);
vc_edge_kernel VC_EVERY_LEVEL(vc_ridges_of_classes); /* reads the classes from the target */
vc_edge_kernel VC_EVERY_LEVEL(vc_draw_edges);
vc_class_packer VC_EVERY_LEVEL(vc_pack_classes);
vc_strip_linker VC_EVERY_LEVEL(vc_link_strip);
vc_seam_linker VC_EVERY_LEVEL(vc_link_seam);

#endif
