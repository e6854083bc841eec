/* A look at the values that a threshold is about to divide. */
#ifndef VC_OPS_CONTOURS_REVIEW_H
#define VC_OPS_CONTOURS_REVIEW_H
#include "call/operation.h"

/* Whether the input is a file or a described array. Doubtful outlines of those get a warning, while
 * a plain array may well be an empty frame in a loop. */
static inline bool vc_is_reviewed(const vc_call *call) {
    const vicinal_grid *grid = &call->inputs->grid;
    return grid->label || grid->transform || grid->centers || grid->holds_classes;
}

/* Refuses a default threshold that the values leave in doubt, and warns of a threshold that puts
 * all valid cells on one side. */
vicinal_status vc_review_threshold(vc_call *call, const vc_views *views, double threshold,
                                   bool inverts);

#endif
