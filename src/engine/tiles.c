/* Cutting a grid into tiles for the CPU's threads. */
#include "base/block.h"
#include "engine/channels.h"
#include "engine/grid.h"

#define ROWS_AHEAD 2
#define STAGED_ROW_BYTES 2048 /* of a channel, so that a tile's planes stay in the L2 cache */
#define MOST_COPIED_BYTES ((int64_t)32 << 20)

int vc_grid_threads(const vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    return vc_threads_for(context, grid->cpu_cost * (double)(box->layers * box->rows * box->cols));
}

typedef struct tiling {
    const vc_grid *grid;
    int64_t layers, rows, cols;
    vc_tile_kernel *kernel;
    const void *setup;
    /* The offsets in a thread's scratch of the transposed copies of a tile's input and mask.
     * `transposed` is 0 if no copies are made. */
    size_t transposed, transposed_mask;
    /* Likewise for the planes of its channels, and for those of its results. */
    size_t planes, result_planes;
    vc_isa isa;
} tiling;

/* Copies the region `part` of one layer of the source's cells or mask. A region that wraps around
 * an edge is copied in several blocks. */
static void transpose_layer(const vc_source *source, const vc_source *part, vc_cells to,
                            vc_cells from, int size) {
    for (int64_t y = 0, rows = 0; y < part->y.length; y += rows) {
        const int64_t row = vc_locate(&source->y, part->y.first + y);
        rows = vc_min(part->y.length - y, source->y.length - row);
        for (int64_t x = 0, cols = 0; x < part->x.length; x += cols) {
            const int64_t col = vc_locate(&source->x, part->x.first + x);
            cols = vc_min(part->x.length - x, source->x.length - col);
            vc_copy_block(vc_cells_from(&to, 0, y, x), vc_cells_from(&from, 0, row, col), rows,
                          cols, size);
        }
    }
}

/* Copies the input region of `part` into dense rows. The copy of a batch's layer has a layer stride
 * of 0, so that the tile's own layer number finds it. */
static vc_cells transpose(const vc_grid *grid, const vc_cells *cells, int size, const vc_grid *part,
                          int64_t layer, void *room) {
    const bool is_volume = vc_grid_is_volume(grid);
    const int64_t pitch = vc_odd_pitch(part->source.x.length * size);
    const vc_cells copy = {room, is_volume ? part->source.y.length * pitch : 0, pitch, size};
    for (int64_t i = 0; i < (is_volume ? part->z.length : 1); i++) {
        const int64_t from = is_volume ? vc_locate_layer(&grid->z, part->z.first + i) : layer;
        transpose_layer(&grid->source, &part->source, vc_cells_from(&copy, i, 0, 0),
                        vc_cells_from(cells, from, 0, 0), size);
    }
    return copy;
}

static void run_transposed(const tiling *tiles, const vc_box *tile, vc_worker *worker) {
    const vc_grid *grid = tiles->grid;
    const vc_source *source = &grid->source;
    vc_grid part = *grid;
    if (vc_grid_is_volume(grid)) {
        part.z = vc_axis_needed(&grid->z, tile->layer, 1, 1, grid->reach_layers);
    }
    part.source.y = vc_axis_needed(&source->y, tile->row, tile->rows, 1, grid->reach_rows);
    part.source.x = vc_axis_needed(&source->x, tile->col, tile->cols, 1, grid->reach_cols);
    part.source.cells = transpose(grid, &source->cells, vc_type_size(source->type), &part,
                                  tile->layer, worker->scratch + tiles->transposed);
    if (source->mask.data) {
        part.source.mask = transpose(grid, &source->mask, 1, &part, tile->layer,
                                     worker->scratch + tiles->transposed_mask);
    }
    tiles->kernel(&part, tiles->setup, tile, worker);
}

static vc_cells planes_in(char *room, int64_t rows, int64_t cols, int size) {
    const int64_t pitch = vc_odd_pitch(cols * size);
    return (vc_cells){room, rows * pitch, pitch, size};
}

static void prefetch_pixels(const char *pixels, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += VC_CACHE_LINE) {
        __builtin_prefetch(pixels + at, 0, 2);
    }
}

static void split_channels(const tiling *tiles, const vc_box *tile, const vc_source *part) {
    const vc_source *source = &tiles->grid->source;
    for (int64_t y = 0; y < part->y.length; y++) {
        const int64_t row = vc_locate(&source->y, part->y.first + y);
        const int64_t later = vc_min(row + ROWS_AHEAD, source->y.length - 1);
        for (int64_t x = 0, cols = 0; x < part->x.length; x += cols) {
            const int64_t col = vc_locate(&source->x, part->x.first + x);
            cols = vc_min(part->x.length - x, source->x.length - col);
            prefetch_pixels(vc_cell_at(&source->cells, tile->layer, later, col),
                            cols * source->cells.col_stride);
            VC_AT_LEVEL(vc_split_pixels, tiles->isa)
            (vc_cell_at(&source->cells, tile->layer, row, col), vc_cell_at(&part->cells, 0, y, x),
             part->cells.layer_stride, cols, (int)tile->layers, vc_type_size(source->type));
        }
    }
}

/* The kernel gets each channel as a tile of its own, whose source has a layer stride of 0. */
static void run_channels(const tiling *tiles, const vc_box *tile, vc_worker *worker) {
    const vc_grid *grid = tiles->grid;
    const vc_target *target = grid->targets;
    vc_grid part = *grid;
    part.source.y = vc_axis_needed(&grid->source.y, tile->row, tile->rows, 1, grid->reach_rows);
    part.source.x = vc_axis_needed(&grid->source.x, tile->col, tile->cols, 1, grid->reach_cols);
    const vc_cells planes = part.source.cells =
        planes_in(worker->scratch + tiles->planes, part.source.y.length, part.source.x.length,
                  vc_type_size(part.source.type));
    const vc_cells results = planes_in(worker->scratch + tiles->result_planes, tile->rows,
                                       tile->cols, vc_type_size(target->type));
    split_channels(tiles, tile, &part.source);
    part.targets[0] = tiles->result_planes ? (vc_target){results, *tile, target->type} : *target;
    part.source.cells.layer_stride = 0;
    for (int64_t i = 0; i < tile->layers; i++) {
        const vc_box own = {tile->layer + i, tile->row, tile->col, 1, tile->rows, tile->cols};
        part.source.cells.data = vc_cell_at(&planes, i, 0, 0);
        tiles->kernel(&part, tiles->setup, &own, worker);
    }
    /* The input's planes are free by now, and serve as the buffer for a row of pixels. */
    const bool streams = vc_is_worth_streaming(target) &&
                         tile->cols * vc_type_size(target->type) <= planes.layer_stride;
    for (int64_t y = 0; tiles->result_planes && y < tile->rows; y++) {
        char *out = vc_target_at(target, tile->layer, tile->row + y, tile->col);
        const int64_t bytes = tile->cols * target->cells.col_stride;
        if (!streams) {
            prefetch_pixels(out + vc_min(ROWS_AHEAD, tile->rows - 1 - y) * target->cells.row_stride,
                            bytes);
        }
        VC_AT_LEVEL(vc_join_pixels, tiles->isa)
        (streams ? planes.data : out, vc_cell_at(&results, 0, y, 0), results.layer_stride,
         tile->cols, (int)tile->layers, vc_type_size(target->type));
        if (streams) {
            VC_AT_LEVEL(vc_stream_pixels, tiles->isa)(out, planes.data, bytes, y == tile->rows - 1);
        }
    }
}

static void run_tile(const void *argument, int64_t index, vc_worker *worker) {
    const tiling *tiles = argument;
    const vc_box tile =
        vc_box_piece(&tiles->grid->targets[0].box, tiles->layers, tiles->rows, tiles->cols, index);
    if (tiles->planes) {
        run_channels(tiles, &tile, worker);
    } else if (tiles->transposed) {
        run_transposed(tiles, &tile, worker);
    } else {
        tiles->kernel(tiles->grid, tiles->setup, &tile, worker);
    }
}

static vicinal_status run_tiles(vicinal_context *context, const tiling *tiles, size_t scratch) {
    const vc_box *box = &tiles->grid->targets[0].box;
    return vc_parallel(context, vc_grid_threads(context, tiles->grid),
                       vc_box_pieces(box, tiles->layers, tiles->rows, tiles->cols), scratch,
                       run_tile, tiles);
}

vicinal_status vc_grid_tiles(vicinal_context *context, const vc_grid *grid, int64_t rows,
                             int64_t cols, size_t scratch_bytes, vc_tile_kernel *kernel,
                             const void *setup) {
    return vc_grid_deep_tiles(context, grid, 1, rows, cols, scratch_bytes, kernel, setup);
}

vicinal_status vc_grid_deep_tiles(vicinal_context *context, const vc_grid *grid, int64_t layers,
                                  int64_t rows, int64_t cols, size_t scratch_bytes,
                                  vc_tile_kernel *kernel, const void *setup) {
    const tiling tiles = {grid, layers, rows, cols, kernel, setup, 0, 0, 0, 0, context->isa};
    return run_tiles(context, &tiles, scratch_bytes);
}

static bool can_afford(const vicinal_context *context, const vc_grid *grid, size_t scratch_bytes,
                       size_t bytes) {
    return bytes - scratch_bytes <= MOST_COPIED_BYTES &&
           (!context->memory || bytes * (size_t)vc_grid_threads(context, grid) <= context->memory);
}

/* Gives the bytes of scratch that tiles of all channels take. */
static size_t lay_out_channels(tiling *tiles, size_t scratch_bytes) {
    const vc_grid *grid = tiles->grid;
    const vc_target *target = grid->targets;
    size_t bytes = 0;
    tiles->layers = target->box.layers;
    tiles->rows = vc_min(tiles->rows, vc_max(VC_LEAST_STAGED_ROWS, 16 * grid->reach_rows));
    tiles->cols = vc_min(tiles->cols, vc_max(STAGED_ROW_BYTES / vc_type_size(grid->source.type),
                                             vc_round_up(16 * grid->reach_cols, 128)));
    vc_take_room(&bytes, (int64_t)scratch_bytes + 1);
    tiles->planes =
        vc_take_room(&bytes, tiles->layers * planes_in(NULL, tiles->rows + 2 * grid->reach_rows,
                                                       tiles->cols + 2 * grid->reach_cols,
                                                       vc_type_size(grid->source.type))
                                                 .layer_stride);
    if (grid->target_count == 1 && vc_is_interleaved(&target->cells, &target->box, target->type)) {
        tiles->result_planes = vc_take_room(
            &bytes,
            tiles->layers *
                planes_in(NULL, tiles->rows, tiles->cols, vc_type_size(target->type)).layer_stride);
    }
    return bytes;
}

vicinal_status vc_grid_tiles_by_rows(vicinal_context *context, const vc_grid *grid, int64_t rows,
                                     int64_t cols, size_t scratch_bytes, vc_tile_kernel *kernel,
                                     const void *setup) {
    const vc_source *source = &grid->source;
    const int size = vc_type_size(source->type);
    const int64_t depth =
        vc_grid_is_volume(grid) ? vc_min(1 + 2 * grid->reach_layers, grid->z.whole) : 1;
    const int64_t all_rows = depth * vc_min(rows + 2 * grid->reach_rows, source->y.whole);
    const int64_t width = vc_min(cols + 2 * grid->reach_cols, source->x.whole);
    tiling tiles = {grid, 1, rows, cols, kernel, setup, 0, 0, 0, 0, context->isa};
    if (vc_is_interleaved(&source->cells, &grid->targets->box, source->type) &&
        !source->mask.data && !vc_grid_is_volume(grid)) {
        tiling pixels = tiles;
        const size_t needed = lay_out_channels(&pixels, scratch_bytes);
        if (can_afford(context, grid, scratch_bytes, needed)) {
            return run_tiles(context, &pixels, needed);
        }
    }
    size_t bytes = 0;
    vc_take_room(&bytes, (int64_t)scratch_bytes + 1);
    const size_t transposed = vc_take_room(&bytes, all_rows * vc_odd_pitch(width * size));
    tiles.transposed_mask =
        vc_take_room(&bytes, source->mask.data ? all_rows * vc_odd_pitch(width) : 0);
    if (vc_lies_by_columns(&source->cells, size) &&
        can_afford(context, grid, scratch_bytes, bytes)) {
        tiles.transposed = transposed;
    }
    return run_tiles(context, &tiles, tiles.transposed ? bytes : scratch_bytes);
}
