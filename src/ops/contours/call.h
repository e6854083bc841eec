/* What the entry points share: checking batches, moving them to where the work runs, delivering
 * the result, and verifying it. */
#ifndef VC_OPS_CONTOURS_CALL_H
#define VC_OPS_CONTOURS_CALL_H

#include "engine/context.h"
#include <vicinal/contours.h>

/* What a call keeps in each of the context's stores. */
enum {
    VC_INPUT_STORE, /* a copy of the input, where the work runs */
    VC_RESULT_STORE,
    VC_GATHERED_STORE, /* the first batch, if it had to be copied */
    VC_GATHERED_OFFSETS_STORE,
    VC_EVEN_STORE, /* the batches between stages */
    VC_ODD_STORE,
    VC_SELECTION_STORE, /* a stage's selection, or the bit planes of tracing */
    VC_WORK_STORE,
    VC_MORE_WORK_STORE,
    VC_SPATIAL_INDEX_STORE,
    VC_PROGRESS_STORE,
    /* Labeling leaves those from here on alone. */
    VC_FETCHED_STORE, /* the result on the host, for verifying */
    VC_EXPECTED_STORE /* the reference's result */
};

/* Where work runs. */
typedef struct vc_engine {
    vicinal_context *context;
    int place;
    struct vc_gpu *gpu; /* or NULL */
    bool is_reference;
} vc_engine;

/* A result in the making, where the work runs. */
typedef struct vc_result vc_result;

typedef struct vc_contour_call {
    const vicinal_contours *input; /* or NULL */
    int place;                     /* of the input or the image */
    double cpu_cost;               /* rough nanoseconds on one core */
    double bytes;                  /* that would cross the bus */
    bool needs_host;               /* the work runs on the CPU, whatever the device */

    /* Does the work. `input` lies at the engine's place. It ends by filling the arrays that
     * vc_claim gives. */
    vicinal_status (*run)(const vc_engine *engine, const void *plan, const vicinal_contours *input,
                          vc_result *result);
    const void *plan;
} vc_contour_call;

/* Checks a caller's input, and copies it into a struct of our own size. */
vicinal_status vc_take_contours(vicinal_context *context, const vicinal_contours *given,
                                vicinal_contours *taken);

vicinal_status vc_run_contours(vicinal_context *context, const vc_contour_call *call,
                               vicinal_contours *result);

/* Finds room for a result with the count, length, types and kind of `shape`, and gives the arrays
 * to fill. For a call with an input, those that are passed on from it are NULL. */
VC_EXTERN vicinal_status vc_claim(vc_result *result, const vicinal_contours *shape,
                                  vicinal_contours *arrays);

/* Gives each of a batch's arrays that is not NULL new memory in a store. */
VC_EXTERN vicinal_status vc_lay_out(vicinal_context *context, int place, int store,
                                    vicinal_contours *batch);

#endif
