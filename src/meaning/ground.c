#include "meaning/ground.h"

#include "base/elementary.h"
#include "base/float_mode.h"
#include "base/spelling.h"
#include "meaning/names.h"

#include <stdio.h>
#include <vicinal/window.h>

#define MOST_DISTORTION 0.05 /* national grids stay within this */
#define WGS84_AXIS 6378137.0
#define RADIANS (VC_PI / 180)

/* What a grid states of its x or y axis. */
typedef struct stated_axis {
    const char *name, *units; /* or NULL */
    const double *centers;    /* or NULL */
    int64_t length;
    double edge, step; /* by the transform; 0 without one */
} stated_axis;

static stated_axis state_axis(const vicinal_grid *grid, vicinal_role role) {
    const int axis = vc_spatial_axis(grid, role);
    const bool is_x = role == VICINAL_ROLE_X;
    stated_axis found = {.length = vc_whole(grid, axis)};
    if (axis != VC_NO_AXIS) {
        found.name = grid->names ? grid->names[axis] : NULL;
        found.units =
            grid->units && grid->units[axis] && *grid->units[axis] ? grid->units[axis] : NULL;
        found.centers = grid->centers && found.length ? grid->centers[axis] : NULL;
    }
    if (grid->transform) {
        found.edge = grid->transform[is_x ? 0 : 3];
        found.step = grid->transform[is_x ? 1 : 5];
    }
    return found;
}

static double gap_after(const double *values, int64_t i, bool are_longitudes) {
    const double gap = values[i + 1] - values[i];
    return are_longitudes && fabs(gap) > 180 ? gap - 360 * round(gap / 360) : gap;
}

double vc_even_step(const double *values, int64_t count, bool are_longitudes) {
    if (count < 2) {
        return 0;
    }
    double span = values[count - 1] - values[0];
    for (int64_t i = 0; are_longitudes && i + 1 < count; i++) {
        span += gap_after(values, i, true) - gap_after(values, i, false);
    }
    const double step = span / (double)(count - 1);
    double drift = 0;
    for (int64_t i = 0; i + 1 < count; i++) {
        drift += gap_after(values, i, are_longitudes) - step;
        if (!(fabs(drift) <= VC_UNEVENNESS * fabs(step))) {
            return 0;
        }
    }
    return step;
}

/* The transform's step is exact, but goes stale when an array is thinned or reversed. */
static double step_of(const stated_axis *axis, bool is_longitude) {
    if (!axis->centers || axis->length < 2) {
        return axis->step;
    }
    const double step = vc_even_step(axis->centers, axis->length, is_longitude);
    const double apart = fabs(step - axis->step) * (double)axis->length;
    return apart <= VC_UNEVENNESS * fabs(axis->step) ? axis->step : step;
}

static double first_center(const stated_axis *axis) {
    return axis->centers ? axis->centers[0] : axis->edge + axis->step / 2;
}

/* Whether an axis's units, or else its name, is one of the words. */
static bool is_in_degrees(const stated_axis *axis, const char *words) {
    return vc_is_among(axis->units, words) ||
           ((!axis->units || vc_is_among(axis->units, "degree degrees")) &&
            vc_is_among(axis->name, words));
}

static bool is_rotated(const vicinal_grid *grid) {
    return grid->transform && (grid->transform[2] != 0 || grid->transform[4] != 0);
}

static bool is_geographic(const vicinal_grid *grid, const stated_axis *y, const stated_axis *x) {
    return grid->system == VICINAL_SYSTEM_GEOGRAPHIC ||
           (is_in_degrees(y, VC_NORTH) && is_in_degrees(x, VC_EAST));
}

static double degrees_in_unit(const vicinal_grid *grid) {
    const bool is_other = grid->system == VICINAL_SYSTEM_GEOGRAPHIC && grid->unit > 0 &&
                          fabs(grid->unit - 1) >= 1e-6; /* a degree is often rounded */
    return is_other ? grid->unit : 1;
}

/* 0 for units that are not a known length. */
static double meters_in(const char *units) {
    return vc_is_among(units, "m meter meters metre metres")                    ? 1
           : vc_is_among(units, "km kilometer kilometers kilometre kilometres") ? 1000
           : vc_is_among(units, "ft foot feet")                                 ? 0.3048
                                                                                : 0;
}

/* Only the reference system tells which foot a foot is. */
static double meters_in_unit(const vicinal_grid *grid, const stated_axis *axis) {
    const double own = meters_in(axis->units);
    const double system = grid->system == VICINAL_SYSTEM_PROJECTED ? grid->unit : 0;
    return own > 0 && !(fabs(own - system) < 1e-3 * own) ? own : system;
}

static bool is_within(const stated_axis *axis, double step, double most) {
    const double first = first_center(axis);
    const double last = first + step * (double)(axis->length - 1);
    return fmax(fabs(first), fabs(last)) <= most + fabs(step);
}

/* For a grid that names no units. Its steps are in `cells` already. */
static vicinal_status assume_meters(vicinal_context *context, const vicinal_grid *grid,
                                    const char *distance, const vc_ground_cells *cells) {
    const stated_axis y = state_axis(grid, VICINAL_ROLE_Y);
    const stated_axis x = state_axis(grid, VICINAL_ROLE_X);
    if (y.units || x.units) {
        return VC_BAD_ARGUMENT(context,
                               "%s needs the units of the coordinates of %s, and '%s' is no length "
                               "that is known here: pass --cell-size in meters",
                               distance, vc_label(grid), x.units ? x.units : y.units);
    }
    if (is_within(&y, step_of(&y, false), 90) && is_within(&x, step_of(&x, false), 360)) {
        return VC_BAD_ARGUMENT(context,
                               "%s needs units, and %s names none but seems to be in longitude and "
                               "latitude: if so pass --latitude=%.12g --cell-size=%.12g,%.12g, "
                               "else --cell-size in meters",
                               distance, vc_label(grid), first_center(&y), cells->height,
                               cells->width);
    }
    vc_warn(context, "%s names no units; taking its cells as %g m by %g m", vc_label(grid),
            cells->height, cells->width);
    return VICINAL_OK;
}

static vicinal_status find_steps(vicinal_context *context, const vicinal_grid *grid,
                                 const char *distance, vc_ground_cells *cells) {
    const stated_axis y = state_axis(grid, VICINAL_ROLE_Y);
    const stated_axis x = state_axis(grid, VICINAL_ROLE_X);
    const double *t = grid->transform;
    *cells = (vc_ground_cells){.is_on_globe = is_geographic(grid, &y, &x)};
    if (is_rotated(grid)) {
        cells->height = hypot(t[2], t[5]);
        cells->width = hypot(t[1], t[4]);
        if (cells->is_on_globe) {
            return VC_BAD_ARGUMENT(context, "%s needs rows of one latitude, but %s is rotated",
                                   distance, vc_label(grid));
        }
        return fabs(t[1] * t[2] + t[4] * t[5]) <= 1e-6 * cells->height * cells->width
                   ? VICINAL_OK
                   : VC_BAD_ARGUMENT(context,
                                     "%s needs rectangular cells, but those of %s are sheared",
                                     distance, vc_label(grid));
    }
    cells->height = step_of(&y, false);
    cells->width = step_of(&x, cells->is_on_globe);
    cells->latitude = first_center(&y);
    if (cells->height != 0 && cells->width != 0) {
        return VICINAL_OK;
    }
    return y.centers && x.centers
               ? VC_BAD_ARGUMENT(context,
                                 "%s needs evenly spaced coordinates in %s, or else --cell-size",
                                 distance, vc_label(grid))
               : VC_BAD_ARGUMENT(context,
                                 "%s needs the size of a cell, which %s does not give: pass "
                                 "--cell-size, or a radius in cells",
                                 distance, vc_label(grid));
}

vicinal_status vc_find_ground_cells(vicinal_context *context, const vicinal_grid *grid,
                                    const char *distance, vc_ground_cells *cells) {
    VC_TRY(find_steps(context, grid, distance, cells));
    if (cells->is_on_globe) {
        const double unit = degrees_in_unit(grid);
        cells->height *= unit;
        cells->width *= unit;
        cells->latitude *= unit;
        if (grid->system == VICINAL_SYSTEM_GEOGRAPHIC) {
            cells->semi_major_axis = grid->semi_major_axis;
            cells->flattening = grid->flattening;
        }
        return VICINAL_OK;
    }
    const stated_axis y = state_axis(grid, VICINAL_ROLE_Y);
    const stated_axis x = state_axis(grid, VICINAL_ROLE_X);
    const double meters[2] = {meters_in_unit(grid, &y), meters_in_unit(grid, &x)};
    cells->height = fabs(cells->height);
    cells->width = fabs(cells->width);
    if (!(meters[0] > 0 && meters[1] > 0)) {
        return assume_meters(context, grid, distance, cells);
    }
    cells->height *= meters[0];
    cells->width *= meters[1];
    if (grid->worst_scale > 0 && fabs(grid->worst_scale - 1) > MOST_DISTORTION) {
        vc_warn(context,
                "the projection of %s makes a meter of ground as much as %.2f m, and distances are "
                "in its meters: for true ones, reproject to longitude and latitude",
                vc_label(grid), grid->worst_scale);
    }
    return VICINAL_OK;
}

vc_heading vc_find_heading(const vicinal_grid *grid) {
    const stated_axis y = state_axis(grid, VICINAL_ROLE_Y);
    const stated_axis x = state_axis(grid, VICINAL_ROLE_X);
    const bool on_globe = is_geographic(grid, &y, &x);
    const double steps[2] = {step_of(&y, false), step_of(&x, on_globe)};
    if (!(grid->transform || grid->system || on_globe) || (steps[0] == 0 && steps[1] == 0)) {
        return (vc_heading){0};
    }
    return (vc_heading){true, steps[0] > 0, steps[1] < 0};
}

bool vicinal_spans_globe(int64_t cols, double longitude_step) {
    VC_USE_DEFAULT_FLOAT_MODE;
    return fabs(fabs(longitude_step) * (double)cols - 360) < fabs(longitude_step) / 4;
}

bool vc_goes_around(const vicinal_grid *grid, bool *needs_system) {
    const stated_axis x = state_axis(grid, VICINAL_ROLE_X);
    const double step = step_of(&x, true) * degrees_in_unit(grid);
    if (step == 0 || is_rotated(grid) || !vicinal_spans_globe(x.length, step)) {
        return false;
    }
    const bool is_longitude =
        grid->system == VICINAL_SYSTEM_GEOGRAPHIC || is_in_degrees(&x, VC_EAST);
    *needs_system = !is_longitude && grid->system == VICINAL_SYSTEM_UNREAD;
    return is_longitude;
}

/* Between the first point and another near it. A sphere is close enough for a warning. */
static double ground_meters(double radius, const double *east, const double *north, int other) {
    const double up = sin((north[other] - north[0]) * RADIANS / 2);
    const double across = sin((east[other] - east[0]) * RADIANS / 2);
    const double shrinking = cos(north[0] * RADIANS) * cos(north[other] * RADIANS);
    return 2 * radius * sqrt(up * up + shrinking * across * across);
}

/* Tries a step of 100 m along each axis at the corners, the middles of the edges and the center. */
double vicinal_measure_scale(const vicinal_grid *grid, vicinal_unproject unproject, void *user) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_role roles[VICINAL_MAX_AXES];
    vicinal_grid named = *grid;
    vc_find_spatial_roles(&named, roles);
    grid = &named;
    const stated_axis y = state_axis(grid, VICINAL_ROLE_Y);
    const stated_axis x = state_axis(grid, VICINAL_ROLE_X);
    const double radius = grid->semi_major_axis > 0 ? grid->semi_major_axis : WGS84_AXIS;
    const double *turned = is_rotated(grid) ? grid->transform : (const double[6]){0};
    const double steps[2] = {step_of(&y, false), step_of(&x, false)};
    double worst = 1;
    for (int i = 0; grid->system == VICINAL_SYSTEM_PROJECTED && grid->unit > 0 && i < 9; i++) {
        const int down = i / 3;
        const double col = (double)(x.length - 1) * (i % 3) / 2;
        const double row = (double)(y.length - 1) * down / 2;
        const double east = (first_center(&x) + col * steps[1] + row * turned[2]) *
                            meters_in_unit(grid, &x) / grid->unit;
        const double north = (first_center(&y) + row * steps[0] + col * turned[4]) *
                             meters_in_unit(grid, &y) / grid->unit;
        double xs[] = {east, east + 100 / grid->unit, east};
        double ys[] = {north, north, north + 100 / grid->unit};
        const bool is_on_earth = unproject(user, 3, xs, ys);
        for (int other = 1; is_on_earth && other < 3; other++) {
            const double scale = 100 / ground_meters(radius, xs, ys, other);
            worst = isfinite(scale) && fabs(log(scale)) > fabs(log(worst)) ? scale : worst;
        }
    }
    return worst;
}
