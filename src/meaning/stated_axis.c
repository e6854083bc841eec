#include "meaning/stated_axis.h"

#include "base/os.h"
#include "base/spelling.h"
#include "meaning/ground.h"

static const char *text_of(const char *const *texts, int axis) {
    return texts && axis != VC_NO_AXIS && texts[axis] && *texts[axis] ? texts[axis] : NULL;
}

/* By its units, or else by its names. */
static bool is_in_degrees(const vicinal_grid *grid, vicinal_role role) {
    const int axis = vc_spatial_axis(grid, role);
    const char *words = role == VICINAL_ROLE_X ? VC_EAST : VC_NORTH;
    const char *units = text_of(grid->units, axis);
    return vc_is_among(units, words) || ((!units || vc_is_among(units, "degree degrees deg")) &&
                                         (vc_is_among(text_of(grid->names, axis), words) ||
                                          vc_is_among(text_of(grid->standard_names, axis), words)));
}

bool vc_is_geographic(const vicinal_grid *grid) {
    return grid->system == VICINAL_SYSTEM_GEOGRAPHIC ||
           (is_in_degrees(grid, VICINAL_ROLE_Y) && is_in_degrees(grid, VICINAL_ROLE_X));
}

double vc_degrees_in_unit(const vicinal_grid *grid) {
    const bool is_other = grid->system == VICINAL_SYSTEM_GEOGRAPHIC && grid->unit > 0 &&
                          fabs(grid->unit - 1) >= 1e-6; /* a degree is often rounded */
    return is_other ? grid->unit : 1;
}

/* 0 for units that are not a known length. */
static double meters_in(const char *units) {
    return vc_is_among(units, "m meter meters metre metres")                        ? 1
           : vc_is_among(units, "km kilometer kilometers kilometre kilometres")     ? 1000
           : vc_is_among(units, "cm centimeter centimeters centimetre centimetres") ? 1e-2
           : units && strcmp(units, "mm") == 0                                      ? 1e-3
           : vc_is_among(units, "um µm μm micron microns micrometer micrometers")   ? 1e-6
           : vc_is_among(units, "nm nanometer nanometers")                          ? 1e-9
           : vc_is_among(units, "mi mile miles")                                    ? 1609.344
           : vc_is_among(units, "ft foot feet international_foot")                  ? 0.3048
           : vc_is_among(units, "us_survey_foot us_survey_feet ftus us-ft") ||
                   (units && strcmp(units, "US survey foot") == 0)
               ? 1200 / 3937.0
               : 0;
}

/* Only the reference system tells which foot a foot is. Writers also spell its unit as a number of
 * meters. */
static double meters_in_unit(const vicinal_grid *grid, const char *units) {
    const double system = grid->system == VICINAL_SYSTEM_PROJECTED ? grid->unit : 0;
    double own = meters_in(units);
    if (units && own == 0) {
        char *rest = NULL;
        own = vc_strtod(units, &rest);
        own *= meters_in(rest + strspn(rest, " "));
    }
    return !units || fabs(own - system) < 1e-3 * own ? system : own;
}

/* The transform's step is exact, but goes stale when an array is thinned or reversed. */
static double step_of(const vc_stated_axis *axis, double stated) {
    if (!axis->centers || axis->length < 2) {
        return stated;
    }
    const double step = vc_even_step(axis->centers, axis->length, axis->is_longitude);
    const double apart = fabs(step - stated) * (double)axis->length;
    return apart <= VC_UNEVENNESS * fabs(stated) ? stated : step;
}

vc_stated_axis vc_state_axis(const vicinal_grid *grid, vicinal_role role) {
    const int axis = vc_spatial_axis(grid, role);
    const bool is_x = role == VICINAL_ROLE_X;
    const double edge = grid->transform ? grid->transform[is_x ? 0 : 3] : 0;
    const double step = grid->transform ? grid->transform[is_x ? 1 : 5] : 0;
    vc_stated_axis found = {
        .units = text_of(grid->units, axis),
        .length = vc_whole(grid, axis),
        .is_longitude =
            is_x && (grid->system == VICINAL_SYSTEM_GEOGRAPHIC || is_in_degrees(grid, role)),
        .is_projected = vc_is_among(text_of(grid->standard_names, axis),
                                    "projection_x_coordinate projection_y_coordinate")};
    found.centers =
        axis != VC_NO_AXIS && grid->centers && found.length ? grid->centers[axis] : NULL;
    found.first = found.centers ? found.centers[0] : edge + step / 2;
    found.step = step_of(&found, step);
    found.meters = meters_in_unit(grid, found.units);
    return found;
}
