/* The definition of each window: the offsets that it holds, and their weights. */
#include "base/elementary.h"
#include "window/window.h"

#include <stdlib.h>

#define SLACK 1e-9

static double distance_squared(const vicinal_window *shape, int64_t dy, int64_t dx) {
    const double y = (double)dy * shape->cell_height;
    const double x = (double)dx * shape->cell_width;
    return x * x + y * y;
}

static bool is_within(const vicinal_window *shape, double radius, int64_t dy, int64_t dx) {
    return distance_squared(shape, dy, dx) <= radius * radius * (1 + SLACK);
}

/* A square root gives an estimate, which is then corrected by testing offsets against the
 * definition. */
int64_t vc_circle_extent(const vicinal_window *shape, double radius, bool along_rows,
                         int64_t other) {
    const double along = along_rows ? shape->cell_height : shape->cell_width;
    const double across = (double)other * (along_rows ? shape->cell_width : shape->cell_height);
    const double room = radius * radius * (1 + SLACK) - across * across;
    int64_t step = (int64_t)(sqrt(fmax(room, 0)) / along) + 2;
    while (step >= 0 &&
           !is_within(shape, radius, along_rows ? step : other, along_rows ? other : step)) {
        step--;
    }
    return step;
}

static vc_direction way_to(const vc_window *window, int64_t dy, int64_t dx) {
    return (vc_direction){(double)dx * window->shape.cell_width,
                          (double)-dy * window->shape.cell_height};
}

static bool is_on_side(const vc_window *window, int side, vc_direction way) {
    const vc_direction inward[VC_WEDGE_SIDES] = {{-window->start.north, window->start.east},
                                                 {window->end.north, -window->end.east},
                                                 window->start};
    return inward[side].east * way.east + inward[side].north * way.north >=
           -SLACK * fabs(way.north);
}

bool vc_wedge_side(const vc_window *window, int side, int64_t dy, int64_t dx) {
    return is_on_side(window, side, way_to(window, dy, dx));
}

/* The third side keeps a wedge of no width from holding the opposite ray. */
bool vc_wedge_holds(const vc_window *window, vc_direction way) {
    const bool is_after = is_on_side(window, 0, way);
    const bool is_before = is_on_side(window, 1, way);
    if (window->sweep > 180) {
        return window->sweep == 360 || is_after || is_before;
    }
    return is_after && is_before && (window->sweep > 45 || is_on_side(window, 2, way));
}

static int64_t index_of(const vc_window *window, int64_t dy, int64_t dx) {
    return (dy + window->reach_rows) * window->shape.cols + dx + window->reach_cols;
}

bool vc_window_holds(const vc_window *window, int64_t dy, int64_t dx) {
    const vicinal_window *shape = &window->shape;
    if (llabs(dy) > window->reach_rows || llabs(dx) > window->reach_cols) {
        return false;
    }
    switch (shape->shape) {
    case VICINAL_WINDOW_CIRCLE:
    case VICINAL_WINDOW_EXPONENTIAL:
        return is_within(shape, window->outer, dy, dx);
    case VICINAL_WINDOW_ANNULUS:
        return is_within(shape, window->outer, dy, dx) &&
               !is_within(shape, shape->inner_radius, dy, dx);
    case VICINAL_WINDOW_WEDGE:
        return is_within(shape, window->outer, dy, dx) &&
               vc_wedge_holds(window, way_to(window, dy, dx));
    case VICINAL_WINDOW_FOOTPRINT:
        return shape->cells[index_of(window, dy, dx)] != 0;
    case VICINAL_WINDOW_WEIGHTS:
        return shape->weights[index_of(window, dy, dx)] != 0;
    default:
        return true;
    }
}

bool vc_window_holds_wrapped(const vc_window *window, int64_t dy, int64_t dx, int64_t period) {
    const int64_t reach = window->reach_cols;
    const int64_t right = vc_modulo(dx, period);
    for (int64_t step = 0; right + step - period <= reach; step += period) {
        if (vc_window_holds(window, dy, right + step) ||
            vc_window_holds(window, dy, right - period - step)) {
            return true;
        }
    }
    return vc_window_holds(window, dy, right - period);
}

double vc_window_factor(const vc_window *window, bool along_rows, int64_t step) {
    const vicinal_window *shape = &window->shape;
    const double sigmas =
        (double)step * (along_rows ? shape->cell_height : shape->cell_width) / shape->radius;
    return llabs(step) > (along_rows ? window->reach_rows : window->reach_cols)
               ? 0
               : vc_exp(-0.5 * sigmas * sigmas);
}

double vc_window_weight(const vc_window *window, int64_t dy, int64_t dx) {
    const vicinal_window *shape = &window->shape;
    if (!vc_window_holds(window, dy, dx)) {
        return 0;
    }
    switch (shape->shape) {
    case VICINAL_WINDOW_GAUSSIAN:
        return vc_window_factor(window, true, dy) * vc_window_factor(window, false, dx);
    case VICINAL_WINDOW_EXPONENTIAL:
        return vc_exp(-sqrt(distance_squared(shape, dy, dx)) / shape->radius);
    case VICINAL_WINDOW_WEIGHTS:
        return shape->weights[index_of(window, dy, dx)];
    default:
        return 1;
    }
}
