/* What the operations on labels share: opening their grids, and their working copy. */
#ifndef VC_GRAINS_PLAN_H
#define VC_GRAINS_PLAN_H

#include "core/grid.h"
#include "grains/rule.h"

struct vc_gpu;

typedef struct vc_grains_plan {
    vc_lattice lattice; /* without its labels */
    int given_axes[3];  /* the view's axis for each of the lattice's */
    int64_t count;      /* of nuclei, steps or sweeps */
    vc_growth growth;
    vc_potts potts;
    int64_t *taken;           /* gets the steps that were run; or NULL */
    const uint32_t *expected; /* the reference's result, while verifying */
} vc_grains_plan;

/* `out` is NULL for an operation that only reads. */
VC_EXTERN vicinal_status vc_grains_open(vicinal_context *context, vc_grid *grid,
                                        vc_grains_plan *plan, const vicinal_view *labels,
                                        const vicinal_view *out, vicinal_boundary boundary);

VC_EXTERN vicinal_status vc_check_steps(vicinal_context *context, const char *name, int64_t steps,
                                        int64_t first_step);

/* vc_grid_run. Any cell may depend on any other, so verifying runs all of the reference. */
VC_EXTERN vicinal_status vc_grains_run(vicinal_context *context, const vc_grid *grid);
VC_EXTERN vc_host_work vc_grains_verify;

/* A caller's array at `place` that can serve as the working copy, or NULL. */
VC_EXTERN uint32_t *vc_labels_in_place(const vc_grid *grid, int32_t place);

/* The errors for a cell, counted in raster order, that is no label; and for running out of them. */
VC_EXTERN vicinal_status vc_refuse_label(vicinal_context *context, const vc_grid *grid,
                                         int64_t cell);
VC_EXTERN vicinal_status vc_refuse_births(vicinal_context *context);

/* The working copy on the host. */
typedef struct vc_host_labels {
    vc_lattice lattice;
    void *memory; /* unless it is a caller's */
    uint32_t largest;
} vc_host_labels;

typedef enum vc_label_start { VC_START_EMPTY, VC_START_FROM_INPUT } vc_label_start;

/* `bits`, unless it is NULL, is a plane of front.h that gets the filled cells. Whatever it returns,
 * end with vc_labels_close, which writes the result if all is well and passes on the status. */
VC_EXTERN vicinal_status vc_labels_open(vicinal_context *context, const vc_grid *grid,
                                        vc_label_start start, uint32_t *bits,
                                        vc_host_labels *labels);
VC_EXTERN vicinal_status vc_labels_close(vicinal_context *context, const vc_grid *grid,
                                         vc_host_labels *labels, vicinal_status status);

/* Converts a dense row, which may be `labels` itself. False when a cell is no label. It raises
 * *largest, and writes a word of bits for every 32 cells, `stride` words apart, unless `bits` is
 * NULL. */
typedef bool vc_label_loader(const char *cells, vicinal_type type, int64_t count, uint32_t *labels,
                             uint32_t *largest, uint32_t *bits, int64_t stride);
vc_label_loader VC_EVERY_LEVEL(vc_load_labels);

vc_host_work vc_grow_reference, vc_grow_cpu, vc_coarsen_reference, vc_coarsen_cpu;

typedef vicinal_status vc_gpu_work(struct vc_gpu *gpu, const vc_grid *grid);
vc_gpu_work vc_nucleate_cuda, vc_grow_cuda, vc_coarsen_cuda;
VC_EXTERN vc_gpu_work vc_color_cuda;

#endif
