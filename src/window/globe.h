/* A geodesic window, row by row of a grid of longitude and latitude.
 *
 * Between two circles of latitude, distance grows with the difference in longitude up to 180°. So
 * each row of a window is known by the steps at which it crosses its radii, and a row of the grid
 * mostly has the steps of the row before. Where they change, the window is drawn as an array, which
 * every path treats like an array from the caller. */
#ifndef VC_WINDOW_GLOBE_H
#define VC_WINDOW_GLOBE_H

#include "base/cell.h"
#include "window/geodesic.h"

/* The steps east or west from `first` to `last`. */
typedef struct vc_steps {
    int32_t first, last;
} vc_steps;

/* The steps that one row of a window holds. `far` has the cells that lie more than half a turn away
 * in the grid, and are within reach the other way around the globe. */
typedef struct vc_row_steps {
    vc_steps near, far;
} vc_row_steps;

typedef struct vc_globe_row {
    const vc_window *given;
    vc_ellipsoid body;
    vc_range inner, outer;
    int64_t half_turn; /* in steps */
    int64_t period;    /* of the columns that are counted once */
    int64_t most_cols; /* beyond this many steps lies no cell of the grid */
    bool closes;       /* the columns half a period east and west are one */
    bool has_far;
    bool weighs_areas;       /* set it to draw weights that are multiplied by the cells' areas */
    vc_row_steps *row_steps; /* for each row within the given window's reach */
    vc_buffer drawing;
    vc_buffer haversines; /* sin²(Δλ/2) of the first steps, for weights */

    /* vc_globe_find sets these, and the reach of `window`. */
    int64_t row;
    int64_t above, below, aside; /* how far it reaches, whatever the grid's size */
    vc_window window;
} vc_globe_row;

/* Completes the check of a window whose lengths are checked. */
vicinal_status vc_globe_check(vicinal_context *context, vc_window *window);

/* Makes a later row of its grid a geodesic window's first. */
void vc_globe_move(vicinal_window *window, int64_t rows);

/* The area of a row's cells, which is about 1 on the equator. It has only a float's bits, so that
 * its products with counts are exact. */
float vc_globe_area(const vicinal_window *shape, int64_t row);

/* `source` may be NULL. Whatever it returns, end with vc_globe_close. */
vicinal_status vc_globe_open(vicinal_context *context, const vc_window *given,
                             const vc_source *source, bool wrap_x, vc_globe_row *globe);
void vc_globe_close(vicinal_context *context, vc_globe_row *globe);

/* Moves to a row of the grid. */
void vc_globe_find(vc_globe_row *globe, int64_t row);

/* Whether another row has the same window. */
bool vc_globe_is_same(const vc_globe_row *globe, int64_t row);

/* Counts the cells of the whole window, including those beyond the grid. */
int64_t vc_globe_cells(const vc_globe_row *globe);

/* Draws the current row's window into `window`, which holds until the next call. */
vicinal_status vc_globe_draw(vicinal_context *context, vc_globe_row *globe);

/* Whether a row has a latitude at all, and its circle. */
bool vc_globe_circle(const vc_globe_row *globe, int64_t row, vc_parallel_circle *circle);

#endif
