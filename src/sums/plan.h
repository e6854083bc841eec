/* The plan of a focal or habitat call, which the entry point hands to the reference, the CPU and
 * the GPU. */
#ifndef VC_SUMS_PLAN_H
#define VC_SUMS_PLAN_H

#include "engine/grid.h"
#include "sums/arithmetic.h"
#include "window/budget.h"
#include "window/footprint.h"

/* A family is the paths of some statistics that share their methods. The operations define them. */
typedef struct vc_focal_family {
    vc_grid_paths paths;
    double (*cpu_cost)(const vc_grid *grid); /* as in vc_grid; the grid's plan is complete */
    bool needs_cells; /* the reference gathers a window's cells, in 8 bytes of scratch for each */
    /* Whether the CPU path can take a grid whose spec rounds. NULL if it never can. */
    bool (*rounds_on_cpu)(const vicinal_context *context, const vc_grid *grid);
    bool rounds_on_gpu; /* its CUDA path takes every such grid */
} vc_focal_family;

typedef struct vc_focal_plan {
    const vc_focal_family *family; /* set by the entry point */
    const vc_grid_paths *paths;    /* that run in place of the family's; or NULL */
    vc_focal_spec spec;
    vc_window window;
    bool wrap_x, zero_fills;
    vicinal_amount min_valid; /* as given; the spec has it in cells */
    vc_footprint footprint;
    bool weighs_areas;  /* if the window is geodesic */
    const float *areas; /* of the rows that the windows reach, from `first_listed` on; or NULL */
    const struct vc_power_tables *powers; /* likewise, of the rows of results */
    int64_t first_listed;
    vicinal_number cval;               /* beyond a constant border; none for 0 */
    const vc_grid_paths *volume_paths; /* that take a volume in place of the unfolding; or NULL */
    const vc_window *stacked;          /* a volume's window as a plane, for the reference */
} vc_focal_plan;

/* The type of a statistic before it is rounded. Float32 is precise enough for weighted sums of
 * bytes, and rounds their plain means as float64 does. */
VC_INLINE vicinal_type vc_unrounded_type(const vc_grid *grid) {
    const vc_focal_plan *plan = (const vc_focal_plan *)grid->plan;
    const bool is_single = (plan->window.is_weighted ||
                            (plan->spec.stat == VICINAL_STAT_MEAN && plan->spec.cells < 1 << 15)) &&
                           vc_type_size(grid->targets->type) == 1 &&
                           vc_type_size(grid->source.type) == 1;
    return is_single ? VICINAL_FLOAT32 : VICINAL_FLOAT64;
}

/* Completes a plan whose window and spec are checked, and runs it. */
VC_EXTERN vicinal_status vc_focal_run(vicinal_context *context, vc_grid *grid, vc_focal_plan *plan);

/* The reach and the size of a whole window, including any part that lies beyond the grid. */
typedef struct vc_window_extent {
    int64_t above, below, aside;
    int64_t cells; /* needed only if `min_valid` is a percentage */
} vc_window_extent;

struct vc_globe_row;
vc_window_extent vc_extent_on_globe(const vc_focal_plan *plan, const struct vc_globe_row *globe);

/* Sets the spec's limits for a box of results, and its flag if any of those is skipped. */
void vc_fit_spec(const vc_source *source, const vc_box *box, vc_focal_plan *plan,
                 vc_window_extent extent);

/* vc_focal_run for a window that is not geodesic. If `checked_share` is above 0, it computes
 * nothing and verifies the results instead, with that share of a whole call's samples. */
vicinal_status vc_focal_run_flat(vicinal_context *context, const vc_grid *grid, vc_focal_plan *plan,
                                 vc_window_extent extent, double checked_share);

/* vc_focal_run_flat for a plan that has its limits and its footprint. */
vicinal_status vc_focal_run_fitted(vicinal_context *context, const vc_grid *grid,
                                   vc_focal_plan *plan, double checked_share);

/* The same without regard to a `cval`. */
vicinal_status vc_focal_run_footprint(vicinal_context *context, vc_grid grid, vc_focal_plan *plan,
                                      double checked_share);

/* Its last step, for a grid that has its reach and its costs. The plan's footprint needs only its
 * `cells` and `holds_center`. */
vicinal_status vc_focal_run_paths(vicinal_context *context, vc_grid grid, vc_focal_plan *plan,
                                  vc_grid_paths paths, double checked_share);

/* vc_focal_run for a window in a volume. */
vicinal_status vc_focal_run_volume(vicinal_context *context, const vc_grid *given,
                                   vc_focal_plan *plan);

/* vc_grid_open, or for a window in a volume vc_grid_open_volume. */
vicinal_status vc_open_focal_grid(vicinal_context *context, const vicinal_view *input,
                                  const vicinal_view *mask, const vicinal_view *output,
                                  const vicinal_window *window, vc_layer_region layers,
                                  vc_grid *grid);

/* vc_focal_run_fitted for a plan with a `cval`. */
vicinal_status vc_focal_run_padded(vicinal_context *context, const vc_grid *grid,
                                   const vc_focal_plan *plan, double checked_share);

/* vc_focal_run for a geodesic window. */
vicinal_status vc_focal_run_globe(vicinal_context *context, const vc_grid *grid,
                                  const vc_focal_plan *plan);

/* vc_focal_run where a cell counts as 1 if it is one of the classes, and else as 0. The caller has
 * checked the list. */
vicinal_status vc_focal_run_classes(vicinal_context *context, vc_grid *grid, vc_focal_plan *plan,
                                    const vicinal_number *classes, size_t class_count);

/* Tells a reference whether the window holds an offset. With wrap_x each column of the grid counts
 * once, so the answer is false from one whole turn after -reach_cols on. */
bool vc_plan_holds(const vc_grid *grid, int64_t dy, int64_t dx);

/* Calls `visit` with the stored bits of each valid cell in the window of (y, x), in raster order.
 * False if the call was cancelled. */
typedef void vc_cell_visitor(void *state, int64_t dy, int64_t dx, uint64_t bits);
bool vc_visit_window(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker,
                     vc_cell_visitor *visit, void *state);

/* The work of a window sum on the CPU, relative to that of the smallest window. */
VC_INLINE double vc_outline_cost(const vc_footprint *footprint) {
    return 1 + 0.04 * footprint->pair_count;
}

/* The three paths of a sum, a mean or a count. The reference also defines the habitat model. */
VC_EXTERN void vc_focal_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                                  vc_worker *worker);
VC_EXTERN vicinal_status vc_focal_cpu(vicinal_context *context, const vc_grid *grid);
VC_EXTERN vicinal_status vc_focal_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
