/* The geometry of a caller's window. */
#ifndef VC_WINDOW_WINDOW_H
#define VC_WINDOW_WINDOW_H

#include "engine/context.h"
#include <vicinal/window.h>

/* The most rows or columns that a window may reach from its center. The limit keeps counting its
 * cells quick. */
#define VC_MAX_REACH 10000000

typedef struct vc_direction {
    double east, north;
} vc_direction;

typedef struct vc_window {
    vicinal_window shape;
    int64_t reach_rows, reach_cols;
    bool is_weighted;
    bool is_separable; /* a weight is the product of two factors */
    bool sums_to_zero, has_negative_weights;
    bool is_geodesic; /* then it holds no offsets itself: see globe.h */

    double outer; /* the radius at which a round window ends */
    double sweep; /* of a wedge, from 0 to 360 */
    vc_direction start, end;

    /* The functions that take no layer see the middle one of a window in a volume. */
    bool is_volume;
    int64_t reach_layers;
} vc_window;

VC_EXTERN vicinal_status vc_window_check(vicinal_context *context, const vicinal_window *given,
                                         vc_window *window);

/* The definition: whether the window holds an offset. */
VC_EXTERN bool vc_window_holds(const vc_window *window, int64_t dy, int64_t dx);

/* vc_window_holds for a grid whose columns wrap, so that those `period` apart are one column. */
VC_EXTERN bool vc_window_holds_wrapped(const vc_window *window, int64_t dy, int64_t dx,
                                       int64_t period);

/* An offset's weight: 0 outside the window, and 1 inside one without weights. */
VC_EXTERN double vc_window_weight(const vc_window *window, int64_t dy, int64_t dx);

/* A Gaussian's weight `step` rows, or columns, from the center. */
VC_EXTERN double vc_window_factor(const vc_window *window, bool along_rows, int64_t step);

/* The farthest step along one axis within `radius`, `other` steps along the other axis; or −1. */
VC_EXTERN int64_t vc_circle_extent(const vicinal_window *shape, double radius, bool along_rows,
                                   int64_t other);

/* The half planes that bound a wedge: after its start, before its end, and ahead of its start.
 * Along a row, each answer changes once at most. */
#define VC_WEDGE_SIDES 3
VC_EXTERN bool vc_wedge_side(const vc_window *window, int side, int64_t dy, int64_t dx);

/* Whether a wedge holds the cells that lie this way from its center. */
VC_EXTERN bool vc_wedge_holds(const vc_window *window, vc_direction way);

/* Calls `visit` from left to right with each run of offsets that row dy holds from `left` to
 * `right`. Unless `period` is 0, columns wrap at it, and those bounds span one turn. */
typedef void vc_run_visitor(void *state, int64_t dy, int64_t first, int64_t last);
VC_EXTERN void vc_window_runs(const vc_window *window, int64_t dy, int64_t left, int64_t right,
                              int64_t period, vc_run_visitor *visit, void *state);

/* Steps through the rows in the order 0, −1, 1, −2, 2 and so on. */
static inline int64_t vc_next_row_outward(int64_t dy) { return dy < 0 ? -dy : -dy - 1; }

/* The most cells in the box around a window in a volume, unless it is a Gaussian. */
#define VC_MOST_VOLUME_CELLS (1 << 24)

/* vc_window_weight in a volume, and a Gaussian's factor along its axis 0, 1 or 2. */
VC_EXTERN double vc_volume_weight(const vc_window *window, int64_t dz, int64_t dy, int64_t dx);
VC_EXTERN double vc_volume_factor(const vc_window *window, int axis, int64_t step);

/* The cells of the box around a window in a volume, and those that it holds. */
VC_INLINE double vc_volume_box(const vc_window *w) {
    return (2.0 * (double)w->reach_layers + 1) * (2.0 * (double)w->reach_rows + 1) *
           (2.0 * (double)w->reach_cols + 1);
}
VC_EXTERN int64_t vc_volume_cells(const vc_window *window);

/* The part of vc_window_check for a shape that has layers. */
VC_EXTERN vicinal_status vc_volume_check(vicinal_context *context, vc_window *window);

/* The cells of the whole window, with columns wrapped at `period` unless that is 0. */
VC_EXTERN int64_t vc_window_cells(const vc_window *window, int64_t period);

#endif
