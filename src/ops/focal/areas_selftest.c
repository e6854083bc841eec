/* The selftest of the statistics that weight cells by their areas. */
#include "ops/focal/selftest.h"

#include <stdio.h>

#define METERS_IN_DEGREE 111e3
#define COARSE_STEP 0.1 /* degrees; no trial has so many rows that they pass a pole */

/* Every third grid has rows so far apart that their windows all differ. */
static void draw_on_globe(vc_random *random, vc_drawn_window *drawn) {
    vicinal_window *window = &drawn->window;
    const double step = vc_random_one_in(random, 3) ? COARSE_STEP : 0.001;
    const double cells = 1.1 + (vc_random_one_in(random, 4) ? 30 : 6) * vc_random_unit(random);
    const double radius = cells * step * METERS_IN_DEGREE;
    const int64_t shape = vc_random_between(random, 0, 5);
    if (shape == 0) {
        vicinal_window_annulus(window, sizeof *window, radius / 3, radius);
    } else if (shape == 1) {
        vicinal_window_wedge(window, sizeof *window, radius, 30, 300 * vc_random_unit(random));
    } else {
        vicinal_window_circle(window, sizeof *window, radius);
    }
    vicinal_window_on_globe(window, 20 + 50 * vc_random_unit(random), -step, step / 4);
    drawn->area = 40 * cells * cells;
    snprintf(drawn->words, sizeof drawn->words, "%g m from %g by %g", radius, window->latitude,
             step);
}

static const vc_fixed_case no_cases[] = {{0}};

static const vc_focal_variant variant = {.count = 5,
                                         .stats = {VICINAL_STAT_MEAN, VICINAL_STAT_MEAN,
                                                   VICINAL_STAT_VAR, VICINAL_STAT_STD,
                                                   VICINAL_STAT_FRACTION},
                                         .draw_window = draw_on_globe,
                                         .fixed_cases = no_cases};

const vc_selftest vc_areas_selftest = {.name = "areas",
                                       .prepare = vc_prepare_focal,
                                       .run = vc_try_focal,
                                       .variant = &variant,
                                       .cpu_methods = "focal_areas",
                                       .gpu_methods = "focal_areas"};
