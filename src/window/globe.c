/* Checks a geodesic window, and finds for each of its rows the steps in longitude that it holds. */
#include "window/globe.h"

#include "base/float_mode.h"
#include "window/budget.h"

#include "base/elementary.h"
#include "meaning/ground.h"

#define MOST_FLATTENING 0.01
#define POLE_SLACK 0.01 /* in rows: files round their coordinates */

void vicinal_window_on_globe(vicinal_window *window, double latitude, double latitude_step,
                             double longitude_step) {
    if (window && window->size >= offsetof(vicinal_window, flattening) + sizeof(double)) {
        window->latitude = latitude;
        window->latitude_step = latitude_step;
        window->longitude_step = longitude_step;
        window->semi_major_axis = VC_WGS84_AXIS;
        window->flattening = VC_WGS84_FLATTENING;
    }
}

/* The window's step is the least one, by which its reach is enough for every row. */
void vicinal_window_on_parallels(vicinal_window *window, const double *latitudes, int64_t count,
                                 double longitude_step) {
    VC_USE_DEFAULT_FLOAT_MODE;
    if (window && window->size >= offsetof(vicinal_window, first_latitude) + sizeof(int64_t)) {
        const bool is_listed = latitudes && count > 1;
        vicinal_window_on_globe(window, is_listed ? latitudes[0] : 0,
                                is_listed ? vc_least_step(latitudes, count) : 0, longitude_step);
        window->latitudes = is_listed ? latitudes : NULL;
        window->latitude_count = count;
        window->first_latitude = 0;
    }
}

static vc_ellipsoid body_of(const vicinal_window *shape) {
    return (vc_ellipsoid){shape->semi_major_axis, shape->flattening};
}

/* Beyond a list of latitudes, rows go on by the step at its end. */
static double latitude_of(const vicinal_window *shape, int64_t row) {
    if (!shape->latitudes) {
        return shape->latitude + (double)row * shape->latitude_step;
    }
    const int64_t index = shape->first_latitude + row;
    const int64_t nearest = vc_clamp(index, 0, shape->latitude_count - 1);
    const double *end = shape->latitudes + vc_min(nearest, shape->latitude_count - 2);
    return shape->latitudes[nearest] + (double)(index - nearest) * (end[1] - end[0]);
}

void vc_globe_move(vicinal_window *window, int64_t rows) {
    window->latitude = fmax(-90, fmin(90, latitude_of(window, rows)));
    window->first_latitude += rows;
}

/* The area of a zone of the ellipsoid grows by 1/(1 − e²·s²)² with the sine s of the latitude. */
static double area_for_sine(double eccentricity2, double latitude) {
    const double sine = vc_turn(latitude / 360).im;
    const double rest = 1 - eccentricity2 * sine * sine;
    return 1 / (rest * rest);
}

/* A row reaches halfway to its neighbors, or to the pole. Simpson's rule gives the mean growth. */
float vc_globe_area(const vicinal_window *shape, int64_t row) {
    const double center = latitude_of(shape, row);
    const double e2 = shape->flattening * (2 - shape->flattening);
    const double a = fmax(-90, fmin(90, (latitude_of(shape, row - 1) + center) / 2));
    const double b = fmax(-90, fmin(90, (latitude_of(shape, row + 1) + center) / 2));
    const double sines = 2 * vc_turn((a + b) / 720).re * vc_turn(fabs(a - b) / 720).im;
    const double growth =
        (area_for_sine(e2, a) + 4 * area_for_sine(e2, (a + b) / 2) + area_for_sine(e2, b)) / 6;
    return (float)(sines * growth / (fabs(shape->latitude_step) * (VC_PI / 180)));
}

static bool has_latitude(const vicinal_window *shape, int64_t row) {
    return fabs(latitude_of(shape, row)) <= 90 + POLE_SLACK * fabs(shape->latitude_step);
}

static vicinal_status check_latitude(vicinal_context *context, const vicinal_window *shape,
                                     int64_t row) {
    return has_latitude(shape, row)
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context, "latitude must be from -90 to 90, but is %g in row %lld",
                                 latitude_of(shape, row), (long long)row);
}

vicinal_status vc_globe_check(vicinal_context *context, vc_window *window) {
    const vicinal_window *shape = &window->shape;
    const double height = fabs(shape->latitude_step);
    const double width = fabs(shape->longitude_step);
    if (shape->latitudes && (shape->latitude_count < 2 || height == 0)) {
        return VC_BAD_ARGUMENT(context,
                               "the latitudes must rise or fall from each row to the next");
    }
    if (!(height >= 1e-9 && height <= 180 && width >= 1e-9 && width <= 360)) {
        return VC_BAD_ARGUMENT(
            context, "cell_size must be in degrees beside a latitude, not (%g, %g)", height, width);
    }
    if (!(shape->semi_major_axis > 0 && shape->semi_major_axis < 1e100 && shape->flattening >= 0 &&
          shape->flattening <= MOST_FLATTENING)) {
        return VC_BAD_ARGUMENT(
            context,
            "the ellipsoid needs a positive axis and a flattening from 0 to %g, not %g and %g",
            MOST_FLATTENING, shape->semi_major_axis, shape->flattening);
    }
    const double degrees = window->outer / vc_least_radius(body_of(shape)) * (180 / VC_PI);
    const double rows = fmin(degrees, 180) / height + 2 * POLE_SLACK;
    if (rows > VC_MAX_REACH) {
        return VC_BAD_ARGUMENT(context, "radius is %g cells; the limit is %d", rows, VC_MAX_REACH);
    }
    window->reach_rows = (int64_t)rows;
    window->is_geodesic = true;
    return check_latitude(context, shape, 0);
}

vicinal_status vc_globe_open(vicinal_context *context, const vc_window *given,
                             const vc_source *source, bool wrap_x, vc_globe_row *globe) {
    const double width = fabs(given->shape.longitude_step);
    const vc_ellipsoid body = body_of(&given->shape);
    *globe = (vc_globe_row){.given = given,
                            .body = body,
                            .inner = vc_range_of(body, given->shape.inner_radius),
                            .outer = vc_range_of(body, given->outer),
                            .half_turn = (int64_t)fmin(180 / width + 0.25, INT32_MAX / 2),
                            .period = (int64_t)(360 / width + 0.75),
                            .most_cols = INT32_MAX,
                            .closes = !source || wrap_x};
    if (source) {
        const int64_t cols = source->x.whole;
        const vicinal_border border = source->x.border;
        VC_TRY(check_latitude(context, &given->shape, vc_max(source->y.whole - 1, 0)));
        globe->period = wrap_x ? vc_min(cols, globe->period) : globe->period;
        if (border == VICINAL_BORDER_SHRINK || border == VICINAL_BORDER_SKIP) {
            globe->most_cols = vc_clamp(cols - 1, 0, INT32_MAX - 1);
        }
        /* If the grid spans the globe and wrap_x is off, its two edges are meant to stay apart. */
        globe->has_far = border == VICINAL_BORDER_SHRINK && globe->most_cols > globe->half_turn &&
                         !vicinal_spans_globe(cols, width);
    }
    const size_t bytes = (size_t)(2 * given->reach_rows + 1) * sizeof *globe->row_steps;
    VC_TRY(vc_window_afford(context, bytes));
    globe->row_steps = vc_allocate(context, bytes);
    if (!globe->row_steps) {
        return VICINAL_ERROR_MEMORY;
    }
    memset(globe->row_steps, 0, bytes);
    return VICINAL_OK;
}

void vc_globe_close(vicinal_context *context, vc_globe_row *globe) {
    if (context) {
        vc_release(context, globe->row_steps);
        vc_release(context, globe->drawing.allocation);
        vc_release(context, globe->haversines.allocation);
    }
}

bool vc_globe_circle(const vc_globe_row *globe, int64_t row, vc_parallel_circle *circle) {
    const vicinal_window *shape = &globe->given->shape;
    *circle = vc_circle_at(globe->body, fmax(-90, fmin(90, latitude_of(shape, row))));
    return has_latitude(shape, row);
}

/* A search among the steps from `least` to `most`, over which distance only rises or only falls. */
typedef struct step_search {
    const vc_globe_row *globe;
    vc_parallel_circle from, to;
    int64_t least, most;
    bool falls;
} step_search;

static bool has_crossed(const step_search *s, vc_range range, int64_t step) {
    const double degrees = (double)step * fabs(s->globe->given->shape.longitude_step);
    const double apart = fmax(fmin(degrees, 360 - degrees), 0);
    return vc_is_in_range(s->globe->body, s->from, s->to, apart, range) == s->falls;
}

/* The first step past the range's edge, or one more than the last. A right guess takes two tests.
 */
static int32_t find_crossing(const step_search *s, vc_range range, int64_t guess) {
    int64_t before = s->least - 1;
    int64_t after = s->most + 1;
    for (int tries = 0; after - before > 1; tries++) {
        const int64_t step =
            vc_clamp(tries < 3 ? guess : before + (after - before) / 2, before + 1, after - 1);
        *(has_crossed(s, range, step) ? &after : &before) = step;
    }
    return (int32_t)after;
}

static vc_row_steps find_steps(const vc_globe_row *globe, vc_parallel_circle from, int64_t row,
                               vc_row_steps guess) {
    const bool has_hole = globe->given->shape.shape == VICINAL_WINDOW_ANNULUS;
    step_search s = {.globe = globe, .from = from, .most = globe->half_turn};
    vc_row_steps steps = {{0, -1}, {0, -1}};
    if (!vc_globe_circle(globe, row, &s.to)) {
        return steps;
    }
    steps.near.last = find_crossing(&s, globe->outer, guess.near.last + 1) - 1;
    steps.near.first = has_hole ? find_crossing(&s, globe->inner, guess.near.first) : 0;
    if (globe->has_far) {
        s = (step_search){
            globe, from, s.to, globe->half_turn + 1, vc_min(globe->most_cols, globe->period), true};
        steps.far.first = find_crossing(&s, globe->outer, guess.far.first);
        steps.far.last =
            has_hole ? find_crossing(&s, globe->inner, guess.far.last + 1) - 1 : (int32_t)s.most;
    }
    return steps;
}

void vc_globe_find(vc_globe_row *globe, int64_t row) {
    const int64_t reach = globe->given->reach_rows;
    int64_t cols = 0;
    vc_parallel_circle from;
    vc_globe_circle(globe, row, &from);
    globe->row = row;
    globe->above = globe->below = globe->aside = 0;
    for (int64_t dy = -reach; dy <= reach; dy++) {
        vc_row_steps *steps = &globe->row_steps[dy + reach];
        *steps = find_steps(globe, from, row + dy, *steps);
        if (steps->near.last >= 0) {
            globe->above = vc_max(globe->above, -dy);
            globe->below = vc_max(globe->below, dy);
            globe->aside = vc_max(globe->aside, steps->near.last);
        }
        cols =
            vc_max(cols, steps->far.first <= steps->far.last ? steps->far.last : steps->near.last);
    }
    globe->window = (vc_window){.reach_rows = vc_max(globe->above, globe->below),
                                .reach_cols = vc_min(cols, globe->most_cols),
                                .is_weighted = globe->given->is_weighted};
}

bool vc_globe_is_same(const vc_globe_row *globe, int64_t row) {
    const vc_window *given = globe->given;
    bool is_same = !given->is_weighted && given->shape.shape != VICINAL_WINDOW_WEDGE;
    vc_parallel_circle from;
    vc_globe_circle(globe, row, &from);
    for (int64_t i = 0; is_same && i <= 2 * given->reach_rows; i++) {
        const vc_row_steps steps =
            find_steps(globe, from, row + i - given->reach_rows, globe->row_steps[i]);
        is_same = memcmp(&steps, &globe->row_steps[i], sizeof steps) == 0;
    }
    return is_same;
}
