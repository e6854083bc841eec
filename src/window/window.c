/* The entry points that make windows, and the checks of a caller's window. */
#include "window/window.h"

#include "base/elementary.h"
#include "window/globe.h"

#define GAUSSIAN_SIGMAS 4
#define EXPONENTIAL_SCALES 8

static void give(vicinal_window *window, size_t size, vicinal_window ours) {
    ours.cell_depth = ours.cell_height = ours.cell_width = 1;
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

void vicinal_window_annulus(vicinal_window *window, size_t size, double inner, double outer) {
    give(window, size,
         (vicinal_window){.shape = VICINAL_WINDOW_ANNULUS, .radius = outer, .inner_radius = inner});
}

void vicinal_window_wedge(vicinal_window *window, size_t size, double radius, double start,
                          double end) {
    give(window, size,
         (vicinal_window){
             .shape = VICINAL_WINDOW_WEDGE, .radius = radius, .start = start, .end = end});
}

void vicinal_window_gaussian(vicinal_window *window, size_t size, double sigma) {
    give(window, size, (vicinal_window){.shape = VICINAL_WINDOW_GAUSSIAN, .radius = sigma});
}

void vicinal_window_exponential(vicinal_window *window, size_t size, double scale) {
    give(window, size, (vicinal_window){.shape = VICINAL_WINDOW_EXPONENTIAL, .radius = scale});
}

void vicinal_window_weights(vicinal_window *window, size_t size, const double *weights,
                            int64_t rows, int64_t cols) {
    give(window, size,
         (vicinal_window){
             .shape = VICINAL_WINDOW_WEIGHTS, .rows = rows, .cols = cols, .weights = weights});
}

void vicinal_window_in_volume(vicinal_window *window, int64_t layers) {
    window->layers = layers ? layers : -1; /* which is refused, where 0 would mean a plane */
}

void vicinal_window_ball(vicinal_window *window, size_t size, double radius) {
    vicinal_window_circle(window, size, radius);
    vicinal_window_in_volume(window, 1);
}

void vicinal_window_box(vicinal_window *window, size_t size, int64_t layers, int64_t rows,
                        int64_t cols) {
    vicinal_window_rectangle(window, size, rows, cols);
    vicinal_window_in_volume(window, layers);
}

/* The direction of an angle. On the diagonals it is exact, and so not of unit length. */
static vc_direction direction_of(double degrees) {
    const double within = fmod(degrees, 360);
    const vc_complex turn = vc_turn(within / 360);
    return fabs(fmod(within, 90)) == 45 ? (vc_direction){copysign(1, turn.re), copysign(1, turn.im)}
                                        : (vc_direction){turn.re, turn.im};
}

static vicinal_status check_angles(vicinal_context *context, vc_window *window) {
    const vicinal_window *shape = &window->shape;
    const double apart = shape->end - shape->start;
    if (!isfinite(apart)) {
        return VC_BAD_ARGUMENT(context, "a wedge's start and end must be finite, not %g and %g",
                               shape->start, shape->end);
    }
    const double within = fmod(apart, 360);
    window->sweep = fabs(apart) >= 360 ? 360 : within + (within < 0 ? 360 : 0);
    window->start = direction_of(shape->start);
    window->end = direction_of(shape->end);
    return VICINAL_OK;
}

static vicinal_status check_lengths(vicinal_context *context, vc_window *window) {
    const vicinal_window *shape = &window->shape;
    const double radius = shape->radius;
    window->is_separable = shape->shape == VICINAL_WINDOW_GAUSSIAN;
    window->is_weighted = window->is_separable || shape->shape == VICINAL_WINDOW_EXPONENTIAL;
    window->outer = radius * (window->is_separable  ? GAUSSIAN_SIGMAS
                              : window->is_weighted ? EXPONENTIAL_SCALES
                                                    : 1);
    if (window->is_weighted && !(radius > 0 && isfinite(radius))) {
        return VC_BAD_ARGUMENT(context, "%s must be positive and finite, not %g",
                               window->is_separable ? "sigma" : "scale", radius);
    }
    if (!(radius >= 0) || isinf(radius)) {
        return VC_BAD_ARGUMENT(context, "radius must be finite and not negative, not %g", radius);
    }
    if (shape->shape == VICINAL_WINDOW_ANNULUS &&
        !(shape->inner_radius >= 0 && shape->inner_radius < radius)) {
        return VC_BAD_ARGUMENT(context, "inner must be at least 0 and less than outer (%g), not %g",
                               radius, shape->inner_radius);
    }
    return shape->shape == VICINAL_WINDOW_WEDGE ? check_angles(context, window) : VICINAL_OK;
}

/* If a neighbor's weight is so small that a product of two could underflow, the window leaves it
 * out, so that every offset that it holds has a weight above 0. */
static int64_t gaussian_reach(const vc_window *window, double cell) {
    return cell > 26 * window->shape.radius ? 0 : (int64_t)ceil(window->outer / cell * (1 - 1e-12));
}

static void note_run(void *state, int64_t dy, int64_t first, int64_t last) {
    (void)dy, (void)first, (void)last;
    *(bool *)state = true;
}

/* Rows are searched from the center outward, since most of a large wedge's rows may be empty. */
static vicinal_status check_not_empty(vicinal_context *context, const vc_window *window) {
    bool found = false;
    for (int64_t dy = 0; dy >= -window->reach_rows && !found; dy = vc_next_row_outward(dy)) {
        vc_window_runs(window, dy, -window->reach_cols, window->reach_cols, 0, note_run, &found);
    }
    return found ? VICINAL_OK : VC_BAD_ARGUMENT(context, "window holds no cell");
}

static vicinal_status check_round(vicinal_context *context, vc_window *window) {
    const vicinal_window *shape = &window->shape;
    VC_TRY(check_lengths(context, window));
    if (shape->semi_major_axis != 0) {
        return vc_globe_check(context, window);
    }
    const double least = fmin(shape->cell_height, shape->cell_width);
    if (!(shape->cell_height < 1e100 && shape->cell_width < 1e100 && least > 1e-100)) {
        return VC_BAD_ARGUMENT(context, "cell_size must be positive and finite, not (%g, %g)",
                               shape->cell_height, shape->cell_width);
    }
    if (window->outer / least > VC_MAX_REACH) {
        return VC_BAD_ARGUMENT(context, "radius is %g cells; the limit is %d",
                               window->outer / least, VC_MAX_REACH);
    }
    window->reach_rows = window->is_separable ? gaussian_reach(window, shape->cell_height)
                                              : vc_circle_extent(shape, window->outer, true, 0);
    window->reach_cols = window->is_separable ? gaussian_reach(window, shape->cell_width)
                                              : vc_circle_extent(shape, window->outer, false, 0);
    return check_not_empty(context, window);
}

static vicinal_status check_weights(vicinal_context *context, vc_window *window) {
    const vicinal_window *shape = &window->shape;
    double sum = 0;
    double size = 0;
    for (int64_t i = 0; i < shape->rows * shape->cols; i++) {
        const double weight = shape->weights[i];
        if (!isfinite(weight)) {
            return VC_BAD_ARGUMENT(context, "window weights must be finite, not %g", weight);
        }
        window->is_weighted |= weight != 0 && weight != 1;
        window->has_negative_weights |= weight < 0;
        sum += weight;
        size += fabs(weight);
    }
    /* Weights such as 0.1, 0.2 and −0.3 cancel only to within their rounding. */
    window->sums_to_zero = fabs(sum) <= 1e-14 * size && isfinite(size);
    return VICINAL_OK;
}

static vicinal_status check_sides(vicinal_context *context, vc_window *window) {
    const vicinal_window *shape = &window->shape;
    const long long rows = shape->rows;
    const long long cols = shape->cols;
    if (rows < 1 || cols < 1 || rows / 2 > VC_MAX_REACH || cols / 2 > VC_MAX_REACH) {
        return VC_BAD_ARGUMENT(context, "window is %lld x %lld; each side must be from 1 to %d",
                               rows, cols, 2 * VC_MAX_REACH + 1);
    }
    if (rows % 2 == 0 || cols % 2 == 0) {
        return VC_BAD_ARGUMENT(
            context,
            "window is %lld x %lld, but an even side has no center: both sides must be odd", rows,
            cols);
    }
    window->reach_rows = rows / 2;
    window->reach_cols = cols / 2;
    if ((shape->shape == VICINAL_WINDOW_FOOTPRINT && !shape->cells) ||
        (shape->shape == VICINAL_WINDOW_WEIGHTS && !shape->weights)) {
        return VC_BAD_ARGUMENT(context, "window holds no cell");
    }
    if (shape->shape == VICINAL_WINDOW_WEIGHTS) {
        VC_TRY(check_weights(context, window));
    }
    return check_not_empty(context, window);
}

vicinal_status vc_window_check(vicinal_context *context, const vicinal_window *given,
                               vc_window *window) {
    if (!given) {
        return VC_BAD_ARGUMENT(context, "window is NULL");
    }
    *window = (vc_window){0};
    VC_TRY(vc_take_options(context, "window", &window->shape, sizeof window->shape, given));
    if (window->shape.layers) {
        return vc_volume_check(context, window);
    }
    switch (window->shape.shape) {
    case VICINAL_WINDOW_CIRCLE:
    case VICINAL_WINDOW_ANNULUS:
    case VICINAL_WINDOW_WEDGE:
    case VICINAL_WINDOW_GAUSSIAN:
    case VICINAL_WINDOW_EXPONENTIAL:
        return check_round(context, window);
    case VICINAL_WINDOW_RECTANGLE:
    case VICINAL_WINDOW_FOOTPRINT:
    case VICINAL_WINDOW_WEIGHTS:
        return check_sides(context, window);
    default:
        return VC_BAD_ARGUMENT(context, "window has the unknown shape %d", window->shape.shape);
    }
}
