/* The selftest of windows in a volume. */
#include "ops/focal/selftest.h"

#include <stdio.h>

#define MOST_CELLS 40000

enum { BALL, BOX, CUBE, SHELL, FOOTPRINT, BELL, WEIGHTS, EXPONENTIAL };

static const vicinal_stat any_stats[] = {
    VICINAL_STAT_SUM,     VICINAL_STAT_MEAN,        VICINAL_STAT_COUNT,      VICINAL_STAT_FRACTION,
    VICINAL_STAT_STD,     VICINAL_STAT_MIN,         VICINAL_STAT_MAX,        VICINAL_STAT_RANGE,
    VICINAL_STAT_MEDIAN,  VICINAL_STAT_MAJORITY,    VICINAL_STAT_PERCENTILE, VICINAL_STAT_VARIETY,
    VICINAL_STAT_SHANNON, VICINAL_STAT_EDGE_DENSITY};
#define WEIGHTED_STATS 4 /* the first of them */

static void draw_array(vc_random *random, bool has_weights, const int64_t sides[3],
                       vc_drawn_window *drawn) {
    const int64_t count = sides[0] * sides[1] * sides[2];
    const int64_t held = vc_random_between(random, 0, count - 1);
    for (int64_t i = 0; i < count; i++) {
        drawn->cells[i] = i == held || !vc_random_one_in(random, 3);
        drawn->weights[i] = drawn->cells[i] ? 0.1 + vc_random_unit(random) : 0;
    }
    if (has_weights) {
        vicinal_window_weights(&drawn->window, sizeof drawn->window, drawn->weights, sides[1],
                               sides[2]);
    } else {
        vicinal_window_footprint(&drawn->window, sizeof drawn->window, drawn->cells, sides[1],
                                 sides[2]);
    }
}

static void draw_solid(vc_random *random, int shape, vc_drawn_window *drawn) {
    vicinal_window *w = &drawn->window;
    const double radius = 1 + 2.5 * vc_random_unit(random);
    int64_t sides[3];
    for (int i = 0; i < 3; i++) {
        sides[i] = shape == CUBE ? 3 : 1 + 2 * vc_random_between(random, 0, 3);
    }
    if (shape == BOX || shape == CUBE) {
        vicinal_window_rectangle(w, sizeof *w, sides[1], sides[2]);
    } else if (shape == FOOTPRINT || shape == WEIGHTS) {
        draw_array(random, shape == WEIGHTS, sides, drawn);
    } else if (shape == SHELL) {
        vicinal_window_annulus(w, sizeof *w, radius - 1, radius + 1);
    } else {
        (shape == BALL   ? vicinal_window_circle
         : shape == BELL ? vicinal_window_gaussian
                         : vicinal_window_exponential)(w, sizeof *w,
                                                       radius * (shape == BALL   ? 1
                                                                 : shape == BELL ? 0.8
                                                                                 : 0.15));
    }
    vicinal_window_in_volume(w, sides[0]);
    if (vc_random_one_in(random, 2)) {
        w->cell_depth = 0.7 + 2 * vc_random_unit(random);
    }
    drawn->area = shape == BELL ? 512 * radius * radius * radius / 2 : shape == CUBE ? 27 : 400;
    snprintf(drawn->words, sizeof drawn->words, "solid %d of %g or %d x %d x %d, depth %g", shape,
             radius, (int)sides[0], (int)sides[1], (int)sides[2], w->cell_depth);
}

static void draw_plain(vc_random *random, vc_drawn_window *drawn) {
    draw_solid(random, (int)vc_random_between(random, BALL, FOOTPRINT), drawn);
}

static void draw_cube(vc_random *random, vc_drawn_window *drawn) {
    draw_solid(random, CUBE, drawn);
}

static void draw_weighted(vc_random *random, vc_drawn_window *drawn) {
    const int shape = (int)vc_random_between(random, BELL - 3, EXPONENTIAL);
    draw_solid(random, shape < BELL ? BELL : shape, drawn);
}

static vc_focal_variant variant_of(const vc_trial *trial) {
    static const vc_fixed_case no_cases[] = {{0}};
    vc_random random = {trial->seed + 1};
    const int64_t kind = vc_random_between(&random, 0, 7);
    const int64_t last = (kind < 2 ? WEIGHTED_STATS : VC_COUNT(any_stats)) - 1;
    return (vc_focal_variant){1,
                              {kind == 2   ? VICINAL_STAT_MEDIAN
                               : kind == 3 ? VICINAL_STAT_MAX
                               : kind == 4 ? VICINAL_STAT_MIN
                                           : any_stats[vc_random_between(&random, 0, last)]},
                              kind < 2    ? draw_weighted
                              : kind == 2 ? draw_cube
                                          : draw_plain,
                              no_cases};
}

static void prepare(vc_trial *trial) {
    const vc_focal_variant variant = variant_of(trial);
    vc_reshape_as_volume(trial, MOST_CELLS);
    trial->variant = &variant;
    vc_prepare_focal(trial);
    trial->variant = NULL;
}

static vicinal_status run(vicinal_context *context, const vc_trial *given,
                          const vicinal_view *outputs) {
    const vc_focal_variant variant = variant_of(given);
    vicinal_view mask;
    vc_trial trial = *given;
    trial.variant = &variant;
    trial.mask = vc_sample_mask(given, &mask);
    return vc_try_focal(context, &trial, outputs);
}

const vc_selftest vc_volumes_selftest = {
    "volumes", .prepare = prepare, .run = run,
    .cpu_methods = "solid_extremes volume_strips cube_medians volume_gaussian",
    .gpu_methods = "solid_extremes volume_strips cube_medians volume_gaussian volume_passes"};
