/* What the operations on objects share. An entry point opens a plan and gives it its work. That is
 * then called with a job for each plane or volume, on the side that the context chooses, and with
 * all arrays on that side. */
#ifndef VC_OPS_OBJECTS_JOB_H
#define VC_OPS_OBJECTS_JOB_H
#include "engine/grid.h"
#include "ops/objects/field.h"

#include <vicinal/objects.h>

#define VC_MOST_OBJECT_SIDE (1 << 29)

typedef enum vc_object_side { VC_ON_REFERENCE, VC_ON_CPU, VC_ON_GPU } vc_object_side;

/* The stores that these operations use. */
enum {
    VC_BITMAP_STORE = 2,
    VC_RUN_STORE,
    VC_NUMBER_STORE,
    VC_LABEL_STORE,
    VC_OBJECT_STORE,
    VC_NOTE_STORE,
    VC_SEAM_STORE,
    VC_PARALLEL_STORE,
    VC_RANGE_STORE
};

/* What a call by name knows beyond the options. A direct call has zeros here. */
typedef struct vc_object_setting {
    const vicinal_slabs *slabs;
    vc_layer_region layers;
    bool is_line; /* the input has one axis, so that its one row has no edges */
} vc_object_setting;

typedef struct vc_object_job vc_object_job;

typedef struct vc_object_plan {
    vicinal_object_options options;
    vc_object_setting setting;
    vc_grid grid;
    bool wraps[3];

    /* The entry point may change these. */
    vc_members members;
    int32_t rank;
    int64_t reach[3];    /* at first, all of each axis */
    int slab_axis;       /* at first, the outermost */
    int slab_halo;       /* 0 or 1 */
    bool joins_halo;     /* a slab's field includes the halo after it */
    bool verifies_cells; /* verifying samples single results, and else compares all */

    vicinal_status (*work)(vc_object_job *job);
    void *state;
} vc_object_plan;

struct vc_object_job {
    vicinal_context *context;
    const vc_object_plan *plan;
    vc_object_side side;
    struct vc_gpu *gpu; /* on that side */
    int place;
    int64_t layer; /* of a batch */
    vc_field field;
    const vc_source *others;
    vc_target targets[VC_MAX_OUTPUTS]; /* whose boxes count from the field's corner */
    int target_count;
};

/* Checks the options and the views. `given` and `setting` may be NULL. For a step that joins slabs,
 * the input is an empty region of its whole. */
VC_EXTERN vicinal_status vc_open_objects(vicinal_context *context, const vicinal_view *input,
                                         const vicinal_view *const *outputs, int output_count,
                                         const vicinal_object_options *given,
                                         const vc_object_setting *setting, vc_object_plan *plan);

/* Makes the members the cells of the options' classes, or else all but those equal to `other`. */
VC_EXTERN vicinal_status vc_choose_members(vicinal_context *context, vc_object_plan *plan,
                                           vicinal_number other);

/* What marks a missing cell in a result of the input's values. */
VC_EXTERN vicinal_status vc_missing_bits(vicinal_context *context,
                                         const vicinal_object_options *options, vicinal_type type,
                                         uint64_t *bits);

VC_EXTERN vicinal_status vc_run_objects(vicinal_context *context, vc_object_plan *plan);

/* The job for one layer of a batch, or for a volume, with the grid's arrays as they are. */
VC_EXTERN vc_object_job vc_begin_job(vicinal_context *context, const vc_grid *grid, int64_t layer,
                                     vc_object_side side);

/* The planes of a batch; 1 for a volume. */
VC_INLINE int64_t vc_job_count(const vc_grid *grid) {
    return vc_grid_is_volume(grid) ? 1 : grid->targets->box.layers;
}

VC_EXTERN vicinal_status vc_objects_cuda(struct vc_gpu *gpu, const vc_grid *grid);

/* Calls the `cuda` path once, with all of the grid's arrays on the GPU. The plan of its piece is
 * the grid. */
VC_EXTERN vicinal_status vc_stream_whole(struct vc_gpu *gpu, const vc_grid *grid,
                                         const vc_grid_paths *paths);

/* Gives a table of the host's on a job's side: as it is, or copied into a store on the GPU. */
VC_EXTERN vicinal_status vc_send_table(const vc_object_job *job, int store, const void *table,
                                       size_t bytes, const void **sent);

/* A slab's notes. */
VC_EXTERN vicinal_status vc_write_note(vicinal_context *context, const vicinal_slabs *slabs,
                                       int64_t slab, int note, const void *bytes, size_t size);
VC_EXTERN vicinal_status vc_read_note(vicinal_context *context, const vicinal_slabs *slabs,
                                      int64_t slab, int note, int64_t offset, void *bytes,
                                      size_t size);

#endif
