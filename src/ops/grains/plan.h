/* What the operations on labels share: opening their grids, and their working copy. */
#ifndef VC_OPS_GRAINS_PLAN_H
#define VC_OPS_GRAINS_PLAN_H

#include "base/rows.h"
#include "engine/grid.h"
#include "ops/grains/arithmetic.h"
#include "ops/grains/reading.h"

struct vc_gpu;

typedef struct vc_grains_plan {
    vc_lattice lattice; /* without its labels */
    int given_axes[3];  /* the view's axis for each of the lattice's */
    int64_t count;      /* of nuclei, steps or sweeps */
    vc_growth growth;
    vc_potts potts;
    const vicinal_coarsen_options *energy_options; /* if they give orientations or stored energy */
    int64_t *taken;                                /* gets the steps that were run; or NULL */
    const uint32_t *expected;                      /* the reference's result, while verifying */

    vc_reading reading;
    bool keeps_missing;  /* there may be missing cells, and they are inert */
    bool marker_is_free; /* the marker is the input's NoData, so no valid cell holds it */
    bool needs_empty;    /* missing cells are refused unless some cell is empty */
    bool refuses_zero, zero_is_inert;
    vicinal_number *result_nodata; /* or NULL */
} vc_grains_plan;

/* Checks the views, and fills the grid and the plan's lattice. `mask` may be NULL, and so may `out`
 * for an operation that only reads. */
VC_EXTERN vicinal_status vc_grains_open(vicinal_context *context, vc_grid *grid,
                                        vc_grains_plan *plan, const vicinal_view *labels,
                                        const vicinal_view *mask, const vicinal_view *out,
                                        vicinal_boundary boundary);

VC_EXTERN vicinal_status vc_take_grain_options(vicinal_context *context,
                                               vicinal_grain_options *chosen,
                                               const vicinal_grain_options *given);

/* Converts a number to a label. Returns false if no number is given, or it is not a valid label. */
VC_EXTERN bool vc_number_label(vicinal_number number, uint32_t *label);

/* Gives the source its NoData, and sets up a reading in which missing cells and zeros are empty. */
VC_EXTERN vicinal_status vc_begin_reading(vicinal_context *context, vc_source *source,
                                          vicinal_number nodata, vicinal_zero zero,
                                          vc_reading *reading);

/* Makes the missing cells inert. They get `nodata` as their label if it is a valid one, and
 * otherwise the largest label. */
VC_EXTERN void vc_keep_missing(vc_grains_plan *plan, const vc_source *source, vicinal_number nodata,
                               vicinal_number *result_nodata);

/* Given the kinds of cells that were found, either refuses the input or tells the lattice of its
 * inert cells. Unless vc_may_refuse_cells is true, the caller may put missing cells and zeros into
 * `found` without having looked for them. */
VC_EXTERN vicinal_status vc_settle_labels(vicinal_context *context, const vc_grains_plan *plan,
                                          uint32_t found, vc_lattice *l);
VC_EXTERN bool vc_may_refuse_cells(const vc_grains_plan *plan);

VC_EXTERN vicinal_status vc_check_steps(vicinal_context *context, const char *name, int64_t steps,
                                        int64_t first_step);

/* Runs the grid as vc_grid_run does. Any cell may depend on any other, so verifying runs the whole
 * reference. */
VC_EXTERN vicinal_status vc_grains_run(vicinal_context *context, const vc_grid *grid);
VC_EXTERN vc_host_work vc_grains_verify;

/* A caller's array at `place` that can serve as the working copy, or NULL. */
VC_EXTERN uint32_t *vc_labels_in_place(const vc_grid *grid, int32_t place);

/* These report that a cell, counted in raster order, holds no label, and that no label is left for
 * a new grain. */
VC_EXTERN vicinal_status vc_refuse_label(vicinal_context *context, const vc_grid *grid,
                                         int64_t cell);
VC_EXTERN vicinal_status vc_refuse_births(vicinal_context *context, const vc_lattice *l);

/* The working copy on the host. */
typedef struct vc_host_labels {
    vc_lattice lattice;
    void *memory; /* what was allocated for it; NULL if it is the caller's array */
    uint32_t largest;
} vc_host_labels;

typedef enum vc_label_start { VC_START_EMPTY, VC_START_FROM_INPUT } vc_label_start;

/* Bitmaps, as in front.h, of the filled and of the missing cells. Either may be NULL. */
typedef struct vc_label_bits {
    uint32_t *filled, *missing;
} vc_label_bits;

/* Makes the working copy, and fills `bits` unless that is NULL. Whatever it returns, end with
 * vc_labels_close, which writes the result if the status is OK, and passes the status on. */
VC_EXTERN vicinal_status vc_labels_open(vicinal_context *context, const vc_grid *grid,
                                        vc_label_start start, const vc_label_bits *bits,
                                        vc_host_labels *labels);
VC_EXTERN vicinal_status vc_labels_close(vicinal_context *context, const vc_grid *grid,
                                         vc_host_labels *labels, vicinal_status status);

typedef struct vc_loading {
    const vc_source *source;
    const vc_reading *reading;
    /* Unless it is NULL, each gets a word of bits for every 32 cells, `stride` words apart. With
     * `missing`, the missing cells count neither as filled nor toward `largest`. */
    uint32_t *filled, *missing;
    int64_t stride;
    uint32_t largest, found; /* of all the rows so far */
} vc_loading;

/* Converts a row that begins at position 0. Its cells may be `labels` itself. */
typedef void vc_label_loader(vc_loading *loading, const vc_row *row, uint32_t *labels);
vc_label_loader VC_EVERY_LEVEL(vc_load_labels);

vc_host_work vc_grow_reference, vc_grow_cpu, vc_coarsen_reference, vc_coarsen_cpu;

/* Makes the caller's table of statistics from the working copy, on the side of a job. */
struct vc_object_job;
vicinal_status vc_measure_grains(const struct vc_object_job *job, const vc_grid *grid,
                                 const vc_lattice *l);

typedef vicinal_status vc_gpu_work(struct vc_gpu *gpu, const vc_grid *grid);
vc_gpu_work vc_nucleate_cuda, vc_grow_cuda, vc_coarsen_cuda, vc_stats_cuda;
VC_EXTERN vc_gpu_work vc_color_cuda;

#endif
