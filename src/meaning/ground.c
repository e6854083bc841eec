#include "meaning/ground.h"

#include "base/float_mode.h"
#include "meaning/stated_axis.h"

#include <vicinal/window.h>

#define MOST_DISTORTION 0.05 /* national grids stay within this */

/* The least and the greatest width of a cylindrical world map, in meters. */
#define LEAST_EQUATOR 2e7
#define MOST_EQUATOR 4.1e7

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

double vc_least_step(const double *values, int64_t count) {
    double least = count > 1 ? values[1] - values[0] : 0;
    for (int64_t i = 0; i + 1 < count; i++) {
        const double step = values[i + 1] - values[i];
        least = !(step * least > 0) ? 0 : fabs(step) < fabs(least) ? step : least;
    }
    return least;
}

/* `distance` is followed by what it needs. */
static vicinal_status refuse_units(vicinal_context *context, const vicinal_grid *grid,
                                   const char *distance, const vicinal_spacing *cells) {
    const vc_stated_axis y = vc_state_axis(grid, VICINAL_ROLE_Y);
    const vc_stated_axis x = vc_state_axis(grid, VICINAL_ROLE_X);
    if (y.units || x.units) {
        return VC_BAD_ARGUMENT(context,
                               "%s needs the units of the coordinates of %s, and '%s' is no length "
                               "that is known here: pass --cell-size in meters",
                               distance, vc_label(grid),
                               x.meters > 0 || !x.units ? y.units ? y.units : "" : x.units);
    }
    if (fabs(y.first) > 90) {
        return VC_BAD_ARGUMENT(context,
                               "%s needs units, and %s names none: pass --distance=map if its "
                               "coordinates are meters, or else --cell-size in meters",
                               distance, vc_label(grid));
    }
    return VC_BAD_ARGUMENT(context,
                           "%s needs units, and %s names none: pass --distance=map if its "
                           "coordinates are meters, --latitude=%.12g --cell-size=%.12g,%.12g if "
                           "they are degrees, or else --cell-size in meters",
                           distance, vc_label(grid), y.first, cells->height, cells->width);
}

static vicinal_status find_steps(vicinal_context *context, const vicinal_grid *grid,
                                 const char *distance, vicinal_spacing *cells) {
    const vc_stated_axis y = vc_state_axis(grid, VICINAL_ROLE_Y);
    const vc_stated_axis x = vc_state_axis(grid, VICINAL_ROLE_X);
    const double *t = grid->transform;
    *cells = (vicinal_spacing){.is_on_globe = vc_is_geographic(grid)};
    if (vc_is_rotated(grid)) {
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
    cells->height = y.step;
    cells->width = x.step;
    cells->latitude = y.first;
    if (y.step == 0 && y.centers && cells->is_on_globe && vc_degrees_in_unit(grid) == 1) {
        cells->height = vc_least_step(y.centers, y.length);
        cells->latitudes = y.centers;
    }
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

bool vc_is_distorted(double scale) { return scale > 0 && fabs(scale - 1) > MOST_DISTORTION; }

double vc_meters_in_map_unit(const vicinal_grid *grid) {
    return grid->system == VICINAL_SYSTEM_PROJECTED && grid->unit > 0
               ? grid->unit
               : vc_state_axis(grid, VICINAL_ROLE_X).meters;
}

vicinal_status vc_refuse_map_on_globe(vicinal_context *context, const vicinal_grid *grid,
                                      bool takes_map) {
    return takes_map ? VC_BAD_ARGUMENT(context,
                                       "--distance=map takes a projection's meters, but %s is in "
                                       "longitude and latitude",
                                       vc_label(grid))
                     : VICINAL_OK;
}

static vicinal_status undo_distortion(vicinal_context *context, const vicinal_grid *grid,
                                      const char *distance, vicinal_spacing *cells) {
    if (grid->latitudes) {
        *cells = (vicinal_spacing){.is_on_globe = true,
                                   .width = grid->longitude_step,
                                   .semi_major_axis = grid->semi_major_axis,
                                   .flattening = grid->flattening,
                                   .latitudes = grid->latitudes};
        return VICINAL_OK;
    }
    return vc_refuse_distortion(context, grid, distance);
}

vicinal_status vc_refuse_distortion(vicinal_context *context, const vicinal_grid *grid,
                                    const char *distance) {
    return VC_BAD_ARGUMENT(context,
                           "%s cannot be true on the ground, since the projection of %s makes a "
                           "meter as much as %.2f m: reproject it, as to longitude and latitude, "
                           "or pass --distance=map to take the projection's meters",
                           distance, vc_label(grid), grid->worst_scale);
}

vicinal_status vc_find_ground_cells(vicinal_context *context, const vicinal_grid *grid,
                                    const char *distance, bool takes_map, vicinal_spacing *cells) {
    VC_TRY(find_steps(context, grid, distance, cells));
    if (cells->is_on_globe) {
        const double unit = vc_degrees_in_unit(grid);
        cells->height *= unit;
        cells->width *= unit;
        cells->latitude *= unit;
        if (grid->system == VICINAL_SYSTEM_GEOGRAPHIC) {
            cells->semi_major_axis = grid->semi_major_axis;
            cells->flattening = grid->flattening;
        }
        return vc_refuse_map_on_globe(context, grid, takes_map);
    }
    const vc_stated_axis y = vc_state_axis(grid, VICINAL_ROLE_Y);
    const vc_stated_axis x = vc_state_axis(grid, VICINAL_ROLE_X);
    cells->height = fabs(cells->height);
    cells->width = fabs(cells->width);
    if (!(y.meters > 0 && x.meters > 0)) {
        return takes_map && !y.units && !x.units ? VICINAL_OK
                                                 : refuse_units(context, grid, distance, cells);
    }
    cells->height *= y.meters;
    cells->width *= x.meters;
    return !takes_map && vc_is_distorted(grid->worst_scale)
               ? undo_distortion(context, grid, distance, cells)
               : VICINAL_OK;
}

vicinal_status vc_find_depth(vicinal_context *context, const vicinal_grid *grid,
                             const char *distance, vicinal_spacing *cells) {
    const vc_stated_axis z = vc_state_axis(grid, VICINAL_ROLE_Z);
    cells->depth =
        z.centers && z.units ? fabs(vc_even_step(z.centers, z.length, false)) * z.meters : 0;
    return cells->depth > 0 && !cells->is_on_globe
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(
                     context,
                     "%s needs three even sides for the cells of a volume, which %s does "
                     "not give: pass them as --cell-size, or --volume=False for a batch "
                     "of planes",
                     distance, vc_label(grid));
}

bool vc_is_placed(const vicinal_grid *grid) {
    const vc_stated_axis x = vc_state_axis(grid, VICINAL_ROLE_X);
    return grid->transform || grid->system ||
           (x.centers && (x.meters > 0 || x.is_projected || vc_is_geographic(grid)));
}

bool vc_keeps_only_areas(const vicinal_grid *grid) {
    return vc_is_distorted(grid->worst_scale) && !grid->latitudes && grid->worst_area_scale > 0 &&
           !vc_is_distorted(grid->worst_area_scale);
}

vc_heading vc_find_heading(const vicinal_grid *grid) {
    const vc_stated_axis y = vc_state_axis(grid, VICINAL_ROLE_Y);
    const vc_stated_axis x = vc_state_axis(grid, VICINAL_ROLE_X);
    const double down = y.step == 0 && y.centers ? vc_least_step(y.centers, y.length) : y.step;
    const double across = x.step == 0 && x.centers ? vc_least_step(x.centers, x.length) : x.step;
    const bool is_map = grid->transform || grid->system || vc_is_geographic(grid) ||
                        (y.is_projected && x.is_projected);
    return is_map && (down != 0 || across != 0) ? (vc_heading){true, down > 0, across < 0}
                                                : (vc_heading){0};
}

bool vicinal_spans_globe(int64_t cols, double longitude_step) {
    VC_USE_DEFAULT_FLOAT_MODE;
    return fabs(fabs(longitude_step) * (double)cols - 360) < fabs(longitude_step) / 4;
}

int64_t vc_columns_around(int64_t cols, double longitude_step) {
    const double turn = round(360 / fabs(longitude_step));
    const bool is_turn = turn >= 2 && turn <= (double)cols && (double)cols < 2 * turn;
    return is_turn && vicinal_spans_globe((int64_t)turn, longitude_step) ? (int64_t)turn : 0;
}

int64_t vc_goes_around(const vicinal_grid *grid, bool *needs_system) {
    const vc_stated_axis x = vc_state_axis(grid, VICINAL_ROLE_X);
    if (x.step == 0 || vc_is_rotated(grid)) {
        return 0;
    }
    const int64_t cols = vc_columns_around(
        x.length, grid->latitudes ? grid->longitude_step : x.step * vc_degrees_in_unit(grid));
    if (grid->latitudes || x.is_longitude) {
        return cols;
    }
    const double width = fabs(x.step) * (double)x.length * (x.meters > 0 ? x.meters : 1);
    *needs_system = grid->system == VICINAL_SYSTEM_UNREAD &&
                    (cols || (width > LEAST_EQUATOR && width < MOST_EQUATOR));
    return 0;
}

/* A transform is in the units of the reference system, which an axis need not be in. The `stated`
 * edge is exact, unless it has gone stale. */
static bool place_axis(const vicinal_grid *grid, const vc_stated_axis *axis, double stated,
                       double *edge, double *step) {
    const bool is_projected = grid->system == VICINAL_SYSTEM_PROJECTED && grid->unit > 0;
    const double factor = is_projected && axis->meters > 0 ? axis->meters / grid->unit : 1;
    *edge = (axis->first - axis->step / 2) * factor;
    *step = axis->step * factor;
    *edge = fabs(*edge - stated) <= 1e-6 * fabs(*step) ? stated : *edge;
    return *step != 0 && isfinite(*edge + *step);
}

void vicinal_find_axes(const vicinal_grid *grid, vicinal_axes *axes) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_role roles[2][VICINAL_MAX_AXES];
    vicinal_grid plane = *grid;
    vicinal_grid lines = *grid;
    vc_find_spatial_roles(&plane, roles[0]);
    vc_find_sample_role(&lines, roles[1]);
    *axes =
        (vicinal_axes){.y = vc_spatial_axis(&plane, VICINAL_ROLE_Y),
                       .x = vc_spatial_axis(&plane, VICINAL_ROLE_X),
                       .sample = vc_axis_with_role(&lines, VICINAL_ROLE_SAMPLE),
                       .is_volume = vc_is_volume(&plane),
                       .needs_channel_axis = !grid->roles && vc_may_hold_colors(&plane),
                       .is_geographic = vc_is_geographic(&plane),
                       .is_south_up = !vc_is_rotated(grid) && vc_find_heading(&plane).is_south_up};
    const vc_stated_axis y = vc_state_axis(&plane, VICINAL_ROLE_Y);
    const vc_stated_axis x = vc_state_axis(&plane, VICINAL_ROLE_X);
    const double *stated = grid->transform ? grid->transform : (const double[6]){NAN, 0, 0, NAN};
    double *t = axes->transform;
    if (vc_is_rotated(grid)) {
        memcpy(t, grid->transform, sizeof axes->transform);
    }
    axes->has_transform = vc_is_rotated(grid) || (place_axis(grid, &x, stated[0], &t[0], &t[1]) &&
                                                  place_axis(grid, &y, stated[3], &t[3], &t[5]));
}
