#include "focal/window.h"

#include <stdlib.h>

/* Rows and columns from the center. It keeps counting a window's cells quick. */
#define MAX_REACH 10000000

static void give(vicinal_window *window, size_t size, vicinal_window ours) {
    ours.cell_height = ours.cell_width = 1;
    vc_give_options(window, size, &ours, sizeof ours);
}

void vicinal_window_circle(vicinal_window *window, size_t size, double radius) {
    give(window, size, (vicinal_window){.shape = VICINAL_WINDOW_CIRCLE, .radius = radius});
}

void vicinal_window_rectangle(vicinal_window *window, size_t size, int64_t rows, int64_t cols) {
    give(window, size,
         (vicinal_window){.shape = VICINAL_WINDOW_RECTANGLE, .rows = rows, .cols = cols});
}

void vicinal_window_footprint(vicinal_window *window, size_t size, const uint8_t *cells,
                              int64_t rows, int64_t cols) {
    give(window, size,
         (vicinal_window){
             .shape = VICINAL_WINDOW_FOOTPRINT, .rows = rows, .cols = cols, .cells = cells});
}

static bool circle_holds(const vicinal_window *circle, int64_t dy, int64_t dx) {
    const double y = (double)dy * circle->cell_height;
    const double x = (double)dx * circle->cell_width;
    return x * x + y * y <= circle->radius * circle->radius * (1 + 1e-9);
}

/* The farthest step along one axis that a circle holds, `other` steps along the other axis. A root
 * gets close, and the definition settles it. */
static int64_t circle_extent(const vicinal_window *circle, bool along_rows, int64_t other) {
    const double along = along_rows ? circle->cell_height : circle->cell_width;
    const double across = (double)other * (along_rows ? circle->cell_width : circle->cell_height);
    const double room = circle->radius * circle->radius * (1 + 1e-9) - across * across;
    int64_t step = (int64_t)(sqrt(fmax(room, 0)) / along) + 2;
    while (step > 0 &&
           !(along_rows ? circle_holds(circle, step, other) : circle_holds(circle, other, step))) {
        step--;
    }
    return step;
}

static vicinal_status check_circle(vicinal_context *context, vc_window *window) {
    const vicinal_window *circle = &window->shape;
    if (!(circle->radius >= 0) || isinf(circle->radius)) {
        return VC_BAD_ARGUMENT(context, "radius must be finite and not negative, not %g",
                               circle->radius);
    }
    const double least = fmin(circle->cell_height, circle->cell_width);
    if (!(circle->cell_height < 1e100 && circle->cell_width < 1e100 && least > 1e-100)) {
        return VC_BAD_ARGUMENT(context, "cell_size must be positive and finite, not (%g, %g)",
                               circle->cell_height, circle->cell_width);
    }
    if (circle->radius / least > MAX_REACH) {
        return VC_BAD_ARGUMENT(context, "radius is %g cells; the limit is %d",
                               circle->radius / least, MAX_REACH);
    }
    window->reach_rows = circle_extent(circle, true, 0);
    window->reach_cols = circle_extent(circle, false, 0);
    return VICINAL_OK;
}

static vicinal_status check_sides(vicinal_context *context, vc_window *window) {
    const vicinal_window *shape = &window->shape;
    const long long rows = shape->rows;
    const long long cols = shape->cols;
    if (rows < 1 || cols < 1 || rows / 2 > MAX_REACH || cols / 2 > MAX_REACH) {
        return VC_BAD_ARGUMENT(context, "window is %lld x %lld; each side must be from 1 to %d",
                               rows, cols, 2 * MAX_REACH + 1);
    }
    if (rows % 2 == 0 || cols % 2 == 0) {
        return VC_BAD_ARGUMENT(
            context,
            "window is %lld x %lld, but an even side has no center: both sides must be odd", rows,
            cols);
    }
    window->reach_rows = rows / 2;
    window->reach_cols = cols / 2;
    if (shape->shape == VICINAL_WINDOW_FOOTPRINT &&
        (!shape->cells || vc_window_cells(window, 0) == 0)) {
        return VC_BAD_ARGUMENT(context, "window holds no cell");
    }
    return VICINAL_OK;
}

vicinal_status vc_window_check(vicinal_context *context, const vicinal_window *given,
                               vc_window *window) {
    if (!given) {
        return VC_BAD_ARGUMENT(context, "window is NULL");
    }
    *window = (vc_window){0};
    VC_TRY(vc_take_options(context, "window", &window->shape, sizeof window->shape, given));
    switch (window->shape.shape) {
    case VICINAL_WINDOW_CIRCLE:
        return check_circle(context, window);
    case VICINAL_WINDOW_RECTANGLE:
    case VICINAL_WINDOW_FOOTPRINT:
        return check_sides(context, window);
    default:
        return VC_BAD_ARGUMENT(context, "window has the unknown shape %d", window->shape.shape);
    }
}

bool vc_window_holds(const vc_window *window, int64_t dy, int64_t dx) {
    const vicinal_window *shape = &window->shape;
    if (llabs(dy) > window->reach_rows || llabs(dx) > window->reach_cols) {
        return false;
    }
    if (shape->shape == VICINAL_WINDOW_CIRCLE) {
        return circle_holds(shape, dy, dx);
    }
    return shape->shape == VICINAL_WINDOW_RECTANGLE ||
           shape->cells[(dy + window->reach_rows) * shape->cols + dx + window->reach_cols];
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

int64_t vc_window_half_width(const vc_window *window, int64_t dy) {
    return window->shape.shape == VICINAL_WINDOW_CIRCLE ? circle_extent(&window->shape, false, dy)
                                                        : window->reach_cols;
}

int64_t vc_window_cells(const vc_window *window, int64_t period) {
    const int64_t reach = window->reach_cols;
    const bool folds = period > 0 && period < 2 * reach + 1;
    const int64_t width = folds ? period : 2 * reach + 1;
    int64_t cells = 0;
    for (int64_t dy = -window->reach_rows; dy <= window->reach_rows; dy++) {
        if (window->shape.shape != VICINAL_WINDOW_FOOTPRINT) {
            cells += vc_min(2 * vc_window_half_width(window, dy) + 1, width);
            continue;
        }
        for (int64_t dx = -reach; dx < width - reach; dx++) {
            cells += folds ? vc_window_holds_wrapped(window, dy, dx, period)
                           : vc_window_holds(window, dy, dx);
        }
    }
    return cells;
}

vicinal_status vicinal_window_measure(vicinal_context *context, const vicinal_window *window,
                                      int64_t *reach_rows, int64_t *reach_cols, int64_t *cells) {
    vc_window checked;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_window_check(context, window, &checked));
    if (reach_rows) {
        *reach_rows = checked.reach_rows;
    }
    if (reach_cols) {
        *reach_cols = checked.reach_cols;
    }
    if (cells) {
        *cells = vc_window_cells(&checked, 0);
    }
    return VICINAL_OK;
}
