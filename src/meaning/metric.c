#include "meaning/metric.h"

#include "base/elementary.h"
#include "meaning/ground.h"
#include "meaning/stated_axis.h"

#include <vicinal/ruler.h>

/* The most meters of ground in a unit of a cylindrical projection's x, and in one of its y. With
 * these, no distance counts for less than it is. */
static void find_greatest_scales(const vicinal_grid *grid, const vicinal_ruler *ruler,
                                 double scales[2]) {
    const vc_stated_axis y = vc_state_axis(grid, VICINAL_ROLE_Y);
    const vc_stated_axis x = vc_state_axis(grid, VICINAL_ROLE_X);
    const double e2 = ruler->flattening * (2 - ruler->flattening);
    const double degree = ruler->semi_major_axis * VC_PI / 180;
    scales[0] = scales[1] = 0;
    for (int64_t row = 0; row + 1 < y.length; row++) {
        const double *latitudes = grid->latitudes + row;
        const vc_complex up = vc_turn((latitudes[0] + latitudes[1]) / 720);
        const double normal = 1 / sqrt(1 - e2 * up.im * up.im);
        const double across = normal * up.re * grid->longitude_step / x.step;
        const double along =
            normal * normal * normal * (1 - e2) * (latitudes[1] - latitudes[0]) / y.step;
        scales[0] = fmax(scales[0], degree * fabs(across));
        scales[1] = fmax(scales[1], degree * fabs(along));
    }
}

vicinal_status vc_find_metric(vicinal_context *context, const vicinal_grid *grid,
                              const char *distance, bool takes_map, vicinal_metric *metric) {
    vicinal_ruler ruler;
    vicinal_find_ruler(grid, &ruler);
    double scales[2] = {ruler.unit, ruler.unit};
    *metric = (vicinal_metric){.transform = {0, 1, 0, 0, 0, 1}};
    if (ruler.is_geographic) {
        VC_TRY(vc_refuse_map_on_globe(context, grid, takes_map));
        metric->semi_major_axis = ruler.semi_major_axis;
        metric->flattening = ruler.flattening;
    } else if (!takes_map && !(vc_meters_in_map_unit(grid) > 0)) {
        return VC_BAD_ARGUMENT(context,
                               "%s needs units, and %s names none: give a bare number, or pass "
                               "--distance=map if its coordinates are meters",
                               distance, vc_label(grid));
    } else if (!takes_map && ruler.distorts_lengths) {
        if (!grid->latitudes) {
            return vc_refuse_distortion(context, grid, distance);
        }
        find_greatest_scales(grid, &ruler, scales);
    }
    for (int i = 0; i < 6; i++) {
        metric->transform[i] =
            scales[i / 3] * (grid->transform ? grid->transform : metric->transform)[i];
    }
    return VICINAL_OK;
}
