/* Operations on grids. An operation says how to compute an output region from an input region on
 * each path; the engine checks the regions, picks the path, and moves the data to it.
 *
 * A grid's layers are either a batch or a volume. A batch's layers are independent planes, numbered
 * from 0 in both the source and the targets. A volume's layers are a third axis: like rows, they
 * are numbered in the whole volume, and vc_locate_layer finds one in the source. */
#ifndef VC_ENGINE_GRID_H
#define VC_ENGINE_GRID_H

#include "base/cell.h"
#include "engine/context.h"
#include "engine/pool.h"

#define VC_MAX_OUTPUTS 2
#define VC_MAX_OTHERS 31

typedef struct vc_grid vc_grid;
struct vc_gpu;

typedef vicinal_status vc_host_work(vicinal_context *context, const vc_grid *grid);

typedef struct vc_grid_paths {
    /* Writes the results for one cell, straight from the definition. */
    void (*reference)(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker);
    vc_host_work *cpu;
    /* Launches on the GPU's stream, with all arrays on the device. See VC_IF_CUDA. */
    vicinal_status (*cuda)(struct vc_gpu *gpu, const vc_grid *grid);

    /* An operation whose results depend on whole lines or layers has these two in place of
     * `reference`. Its `cuda` gets the arrays wherever they lie, and passes each of its stages to
     * vc_gpu_stream. If `whole_verify` is NULL, single results are verified with `whole_reference`.
     */
    vc_host_work *whole_reference, *whole_verify;
} vc_grid_paths;

#ifdef VC_HAVE_CUDA
#define VC_IF_CUDA(function) function
#else
#define VC_IF_CUDA(function) NULL
#endif

struct vc_grid {
    vc_source source;
    vc_target targets[VC_MAX_OUTPUTS]; /* all with the same box */
    int target_count;
    int32_t source_place, target_place;

    int64_t first_layer; /* the number of layer 0 in the whole batch, when this is a piece of it */
    vc_axis z;           /* the layers of a volume's input region; z.whole is 0 for a batch */

    /* The operation sets the rest. */
    int more_channels; /* planes that follow the source's cells, such as green and blue */
    int64_t channel_stride;
    int64_t reach_rows, reach_cols; /* how far from a cell its inputs may lie */
    int64_t reach_layers;           /* the same for a volume's layers; 0 for a batch */
    int64_t step_rows, step_cols;   /* result n lies at input n·step; 1 unless it is set */
    double cpu_cost;                /* rough nanoseconds for a cell on one core */
    double reference_cost;          /* the same on the reference */
    size_t reference_scratch;       /* the bytes of scratch that the reference's worker needs */
    const vc_grid_paths *paths;
    const void *plan;

    /* Further inputs, which have no masks, and lie where the source lies. */
    int other_count;
    vc_source others[VC_MAX_OTHERS];
};

VC_INLINE bool vc_grid_is_volume(const vc_grid *grid) { return grid->z.whole > 0; }

/* The index in the source of the layer that a volume's coordinate stands for, or VC_OUTSIDE. `z` is
 * the grid's, which a kernel takes beside the source. */
VC_INLINE int64_t vc_locate_layer(const vc_axis *z, int64_t layer) { return vc_locate(z, layer); }

/* vc_source_read for a volume, whose located layer may be VC_OUTSIDE too. */
VC_INLINE bool vc_volume_read(const vc_source *source, const vc_axis *z, vicinal_type type,
                              int64_t layer, int64_t row, int64_t col, uint64_t *bits) {
    if (layer == VC_OUTSIDE) {
        *bits = 0;
        return z->border == VICINAL_BORDER_CONSTANT && vc_outside_is_zero(source, row, col);
    }
    return vc_source_read(source, type, layer, row, col, bits);
}

/* Checks the views and fills the first part of a grid, with no NoData and a shrinking border.
 * `mask` may be NULL. */
VC_EXTERN vicinal_status vc_grid_open(vicinal_context *context, vc_grid *grid,
                                      const vicinal_view *input, const vicinal_view *mask,
                                      const vicinal_view *const *outputs, int output_count);

/* The same for one output whose whole has a shape of its own. Either may be complex. */
VC_EXTERN vicinal_status vc_grid_open_shaped(vicinal_context *context, vc_grid *grid,
                                             const vicinal_view *input, const vicinal_view *output,
                                             int64_t rows, int64_t cols);

/* Where the views' first layers lie in a volume of `whole` layers. If `whole` is 0, so are the
 * other two, and the input and the outputs have all the layers. */
typedef struct vc_layer_region {
    int64_t input_first, output_first, whole;
} vc_layer_region;

/* vc_grid_open for a volume. The outputs may have fewer layers than the input. */
VC_EXTERN vicinal_status vc_grid_open_volume(vicinal_context *context, vc_grid *grid,
                                             const vicinal_view *input, const vicinal_view *mask,
                                             const vicinal_view *const *outputs, int output_count,
                                             vc_layer_region layers);

VC_EXTERN vicinal_status vc_grid_check_type(vicinal_context *context, const vc_grid *grid,
                                            vicinal_type type);

/* Sets the border of every axis. */
VC_EXTERN vicinal_status vc_grid_set_border(vicinal_context *context, vc_grid *grid,
                                            vicinal_border border);

/* Checks that the input region holds all that the output needs. vc_grid_run does this too. */
VC_EXTERN vicinal_status vc_grid_check_cover(vicinal_context *context, const vc_grid *grid);

VC_EXTERN vicinal_status vc_grid_run(vicinal_context *context, const vc_grid *grid);

/* Calls `work` with the grid's arrays on the host, copying those that lie on a GPU. `work` only
 * reads the targets if `reads_targets` is set, and else only writes them. */
VC_EXTERN vicinal_status vc_grid_on_host(vicinal_context *context, const vc_grid *grid,
                                         bool reads_targets, vc_host_work *work);

/* Some layers of a grid's results, as a grid of their own. `first` is numbered as in the targets'
 * box. A batch's layers are numbered from 0 again. A volume keeps its numbers and all its input. */
VC_EXTERN vc_grid vc_grid_layers(const vc_grid *grid, int64_t first, int64_t count);

/* A box of a grid's results, as a grid of its own. Its layers are those of vc_grid_layers. */
VC_EXTERN vc_grid vc_grid_part(const vc_grid *grid, const vc_box *box);

/* The stretch of an axis that `length` results from `first` need, as an axis of its own. */
VC_EXTERN vc_axis vc_axis_needed(const vc_axis *axis, int64_t first, int64_t length, int64_t step,
                                 int64_t reach);

typedef void vc_tile_kernel(const vc_grid *grid, const void *setup, const vc_box *tile,
                            vc_worker *worker);

/* The least odd multiple of 64 that holds `count` bytes or cells. Rows with such a pitch spread
 * evenly over the cache's sets. */
VC_INLINE int64_t vc_odd_pitch(int64_t count) { return vc_round_up(count, 64) | 64; }

/* The number of threads that it pays to use for a grid's work on the CPU. */
VC_EXTERN int vc_grid_threads(const vicinal_context *context, const vc_grid *grid);

/* Calls `kernel` in parallel on each tile of the output, one layer deep. */
VC_EXTERN vicinal_status vc_grid_tiles(vicinal_context *context, const vc_grid *grid, int64_t rows,
                                       int64_t cols, size_t scratch_bytes, vc_tile_kernel *kernel,
                                       const void *setup);

/* The same with tiles of several layers, for a kernel that reuses work from layer to layer. */
VC_EXTERN vicinal_status vc_grid_deep_tiles(vicinal_context *context, const vc_grid *grid,
                                            int64_t layers, int64_t rows, int64_t cols,
                                            size_t scratch_bytes, vc_tile_kernel *kernel,
                                            const void *setup);

/* vc_grid_tiles for a kernel that reads the source along its rows, within the grid's reach of the
 * tile. If the source is in Fortran's order, or its layers are the channels of its pixels, the
 * kernel gets a grid with a plain copy of those cells. A tile of channels may be cut down to this
 * many rows. */
#define VC_LEAST_STAGED_ROWS 32
VC_EXTERN vicinal_status vc_grid_tiles_by_rows(vicinal_context *context, const vc_grid *grid,
                                               int64_t rows, int64_t cols, size_t scratch_bytes,
                                               vc_tile_kernel *kernel, const void *setup);

/* Computes a grid, whose arrays are on the host, with its reference of either kind. */
VC_EXTERN vicinal_status vc_grid_reference(vicinal_context *context, const vc_grid *grid);

/* Compares a spread of the results with the reference. All arrays must be on the host. */
VC_EXTERN vicinal_status vc_grid_verify(vicinal_context *context, const vc_grid *grid);

/* Fails, in the words of a verification, when a result differs from `expected`. */
VC_EXTERN vicinal_status vc_verify_cell(vicinal_context *context, const vc_target *target,
                                        const vc_box *cell, const void *expected);

/* A cell's value, for messages. A complex cell gives its imaginary part. */
VC_EXTERN double vc_cell_value(const void *cell, vicinal_type type);

/* Whether two cells hold the same bits, or both NaN. */
VC_EXTERN bool vc_cells_agree(const char *a, const char *b, vicinal_type type);

#endif
