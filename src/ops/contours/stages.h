/* What each path offers for simplifying, evolving and measuring. */
#ifndef VC_OPS_CONTOURS_STAGES_H
#define VC_OPS_CONTOURS_STAGES_H

#include "ops/contours/batch.h"
#include "ops/contours/call.h"

/* The spec of a call that drops points: simplifying or evolving. */
typedef struct vc_thinning {
    vc_stage method;
    bool keeps_ends, drops_spikes, keeps_simple, keeps_topology;
    int64_t min_points;
    double tolerance;
    const vicinal_metric *metric; /* of the tolerance; or NULL */
    int32_t points;               /* at which evolution stops */
    /* the relevance at which it stops, as a share of the perimeter; or infinity */
    double relevance;
    double limit; /* of coordinates */
} vc_thinning;

typedef struct vc_work {
    const vc_engine *engine;
    const vc_thinning *plan;
    vc_contour_batch batch;
    int64_t fault;
    int64_t longest; /* no contour has more points than this */

    /* What the last stage found. */
    int64_t kept;
    bool repeats;
    void *selection;          /* in the path's own form */
    bool has_plain_selection; /* it is in the reference's instead: a byte for each point */

    /* A GPU may take a stage in phases: the same stage must then run on what was selected. */
    bool is_partial;
    int64_t core, longest_left;
} vc_work;

/* One path's stages. `open` and `select` may set the work's `fault`. */
typedef struct vc_stages {
    /* Checks the input, and sets the batch's arrays and length. If pruning comes first, the
     * checks may be left to it. */
    vicinal_status (*open)(vc_work *work, const vicinal_contours *input, bool prunes_first);
    vicinal_status (*select)(vc_work *work, vc_stage stage);
    vicinal_status (*emit)(vc_work *work, const vicinal_contours *to);
    vicinal_status (*measure)(vc_work *work, vc_measures *measures);
} vc_stages;

VC_EXTERN const vc_stages vc_reference_stages;
VC_EXTERN const vc_stages vc_cpu_stages;
VC_EXTERN const vc_stages vc_cuda_stages;

/* Whether the input must be copied to be a batch, whatever its offsets are. */
VC_INLINE bool vc_needs_gathering(const vicinal_contours *input) {
    return input->y || input->counts || input->offset_type != VICINAL_INT64 || input->count == 0;
}

/* Gives the work's batch room for `length` points, and returns its arrays. */
VC_EXTERN vicinal_status vc_gathering_room(vc_work *work, const vicinal_contours *input,
                                           int64_t length, vicinal_contours *room);

vicinal_status vc_open_on_host(vc_work *work, const vicinal_contours *input, bool prunes_first);
vicinal_status vc_measure_on_host(vc_work *work, vc_measures *measures);
vc_measures vc_measure_contour(const vc_contour_batch *batch, vc_contour c);

/* Writes a result's offsets, counts and links, from offsets of our own. */
vicinal_status vc_finish_on_host(vicinal_context *context, const int64_t *offsets,
                                 const vicinal_contours *to);

/* These select points on the host, in place of a path's stage (topology/). */
vicinal_status vc_select_with_topology(vc_work *work, const int64_t *layer);
vicinal_status vc_select_with_metric(vc_work *work);

/* These run a call whose plan is a vc_thinning. The second's result holds vc_measures as pairs. */
vicinal_status vc_run_thinning(const vc_engine *engine, const void *plan,
                               const vicinal_contours *input, vc_result *result);
vicinal_status vc_run_measuring(const vc_engine *engine, const void *plan,
                                const vicinal_contours *input, vc_result *result);

#endif
