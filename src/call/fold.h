/* Seeing grids of any number of axes as views of three.
 *
 * The axes along which an operation works keep a place of their own in the view. The others are
 * joined into groups wherever their strides allow it in all of the call's grids. The innermost
 * groups take the places that are left, and each index of the other groups is one part. */
#ifndef VC_CALL_FOLD_H
#define VC_CALL_FOLD_H

#include "call/operation.h"

enum { VC_LAYERS, VC_ROWS, VC_COLS, VC_PLACES };

typedef struct vc_axis_group {
    int axis; /* the innermost of them */
    int64_t length;
} vc_axis_group;

struct vc_fold {
    const vicinal_grid *grid;        /* whose axes these are */
    int kept[VC_PLACES];             /* the axis that works in each place, or VC_NO_AXIS */
    vc_axis_group filled[VC_PLACES]; /* or else the group in it */
    vc_axis_group loops[VICINAL_MAX_AXES];
    int loop_count;
    int64_t parts;
};

/* Folds the call's inputs, and its outputs if it has any yet. With `is_empty` there is one part,
 * which has no cells. */
void vc_fold_grids(const vc_call *call, bool is_empty, vc_fold *fold);

/* One part of a grid's cells, or of its mask. */
vicinal_view vc_fold_view(const vc_fold *fold, const vicinal_grid *grid, bool of_mask,
                          int64_t part);

/* The number, in the whole batch, of a part's first layer. */
int64_t vc_first_layer(const vc_fold *fold, int64_t part);

/* False only if two grids' cells share no byte. */
bool vc_grids_may_overlap(const vicinal_grid *a, const vicinal_grid *b);

#endif
