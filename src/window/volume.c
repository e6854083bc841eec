/* Windows in a volume: their checks, and the weight of each offset. */
#include "base/elementary.h"
#include "window/window.h"

#include <stdlib.h>

#define SLACK 1e-9
#define MOST_GAUSSIAN_CELLS 0x1p31
#define MOST_GAUSSIAN_REACH 2000
/* A Gaussian leaves out neighbors farther than this, since a product of three such weights could
 * underflow. */
#define MOST_SIGMAS 20

static bool has_sides(const vicinal_window *shape) {
    return shape->shape == VICINAL_WINDOW_RECTANGLE || shape->shape == VICINAL_WINDOW_FOOTPRINT ||
           shape->shape == VICINAL_WINDOW_WEIGHTS;
}

static double cell_side(const vicinal_window *shape, int axis) {
    return axis == 0 ? shape->cell_depth : axis == 1 ? shape->cell_height : shape->cell_width;
}

static double distance_squared(const vicinal_window *shape, int64_t dz, int64_t dy, int64_t dx) {
    const double z = (double)dz * shape->cell_depth;
    const double y = (double)dy * shape->cell_height;
    const double x = (double)dx * shape->cell_width;
    return x * x + y * y + z * z;
}

double vc_volume_factor(const vc_window *window, int axis, int64_t step) {
    const double sigmas = (double)step * cell_side(&window->shape, axis) / window->shape.radius;
    return vc_exp(-0.5 * sigmas * sigmas);
}

double vc_volume_weight(const vc_window *window, int64_t dz, int64_t dy, int64_t dx) {
    const vicinal_window *shape = &window->shape;
    if (llabs(dz) > window->reach_layers || llabs(dy) > window->reach_rows ||
        llabs(dx) > window->reach_cols) {
        return 0;
    }
    if (has_sides(shape)) {
        const int64_t at =
            (dz * shape->rows + dy + window->reach_rows) * shape->cols + dx + window->reach_cols;
        return shape->shape == VICINAL_WINDOW_WEIGHTS
                   ? shape->weights[at]
                   : shape->shape == VICINAL_WINDOW_RECTANGLE || shape->cells[at] != 0;
    }
    if (window->is_separable) {
        return vc_volume_factor(window, 0, dz) * vc_volume_factor(window, 1, dy) *
               vc_volume_factor(window, 2, dx);
    }
    const double squared = distance_squared(shape, dz, dy, dx);
    const double inner = shape->inner_radius;
    if (squared > window->outer * window->outer * (1 + SLACK) ||
        (shape->shape == VICINAL_WINDOW_ANNULUS && squared <= inner * inner * (1 + SLACK))) {
        return 0;
    }
    return window->is_weighted ? vc_exp(-sqrt(squared) / shape->radius) : 1;
}

int64_t vc_volume_cells(const vc_window *window) {
    if (window->is_separable || window->shape.shape == VICINAL_WINDOW_RECTANGLE) {
        return (int64_t)vc_volume_box(window);
    }
    int64_t cells = 0;
    for (int64_t dz = -window->reach_layers; dz <= window->reach_layers; dz++) {
        for (int64_t dy = -window->reach_rows; dy <= window->reach_rows; dy++) {
            for (int64_t dx = -window->reach_cols; dx <= window->reach_cols; dx++) {
                cells += vc_volume_weight(window, dz, dy, dx) != 0;
            }
        }
    }
    return cells;
}

/* The layers of an array are checked as one tall plane. */
static vicinal_status check_sides(vicinal_context *context, vc_window *window) {
    const vicinal_window shape = window->shape;
    const long long sides[3] = {shape.layers < 0 ? shape.layers + 1 : shape.layers, shape.rows,
                                shape.cols};
    if (vc_min(sides[0], vc_min(sides[1], sides[2])) < 1 || !(sides[0] & sides[1] & sides[2] & 1) ||
        (double)sides[0] * (double)sides[1] * (double)sides[2] > VC_MOST_VOLUME_CELLS) {
        return VC_BAD_ARGUMENT(context,
                               "window is %lld x %lld x %lld, but its sides must be odd, and it "
                               "may hold at most %d cells",
                               sides[0], sides[1], sides[2], VC_MOST_VOLUME_CELLS);
    }
    vicinal_window tall = shape;
    tall.rows *= shape.layers;
    tall.layers = 0;
    VC_TRY(vc_window_check(context, &tall, window));
    const int64_t before = shape.layers / 2 * shape.rows * shape.cols;
    window->shape = shape;
    window->shape.cells = shape.shape == VICINAL_WINDOW_FOOTPRINT ? shape.cells + before : NULL;
    window->shape.weights = shape.shape == VICINAL_WINDOW_WEIGHTS ? shape.weights + before : NULL;
    window->reach_layers = shape.layers / 2;
    window->reach_rows = shape.rows / 2;
    return VICINAL_OK;
}

static vicinal_status check_round(vicinal_context *context, vc_window *window) {
    const vicinal_window shape = window->shape;
    vicinal_window flat = shape;
    flat.layers = 0;
    flat.shape = shape.shape == VICINAL_WINDOW_ANNULUS ? VICINAL_WINDOW_CIRCLE : shape.shape;
    VC_TRY(vc_window_check(context, &flat, window));
    if (!(shape.cell_depth > 1e-100 && shape.cell_depth < 1e100)) {
        return VC_BAD_ARGUMENT(context, "cell_size must be positive and finite, not a depth of %g",
                               shape.cell_depth);
    }
    window->shape = shape;
    int64_t *const reaches[3] = {&window->reach_layers, &window->reach_rows, &window->reach_cols};
    for (int axis = 0; axis < 3; axis++) {
        const double side = cell_side(&shape, axis);
        const double steps = fmin(window->outer / side, VC_MAX_REACH);
        *reaches[axis] = !window->is_separable               ? (int64_t)(steps * (1 + SLACK / 2))
                         : side > MOST_SIGMAS * shape.radius ? 0
                                                             : (int64_t)ceil(steps * (1 - 1e-12));
        if (window->is_separable && *reaches[axis] > MOST_GAUSSIAN_REACH) {
            return VC_BAD_ARGUMENT(context, "sigma is %g cells; the limit in a volume is %d",
                                   shape.radius / side, MOST_GAUSSIAN_REACH / 4);
        }
    }
    const double most = window->is_separable ? MOST_GAUSSIAN_CELLS : VC_MOST_VOLUME_CELLS;
    if (vc_volume_box(window) > most) {
        return VC_BAD_ARGUMENT(context,
                               "the box around the window holds %.0f cells; the limit is %.0f",
                               vc_volume_box(window), most);
    }
    return shape.shape != VICINAL_WINDOW_ANNULUS ||
                   (shape.inner_radius >= 0 && vc_volume_cells(window) > 0)
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context, "window holds no cell");
}

vicinal_status vc_volume_check(vicinal_context *context, vc_window *window) {
    vicinal_window *shape = &window->shape;
    shape->size = sizeof *shape;
    if (shape->shape == VICINAL_WINDOW_WEDGE || shape->semi_major_axis != 0) {
        return VC_BAD_ARGUMENT(context, "a window in a volume cannot %s",
                               shape->semi_major_axis != 0 ? "lie on longitude and latitude"
                                                           : "be a wedge");
    }
    VC_TRY(has_sides(shape) ? check_sides(context, window) : check_round(context, window));
    window->is_volume = true;
    return VICINAL_OK;
}
