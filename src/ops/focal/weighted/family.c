/* The weighted sum, mean and fraction: their paths, cost and selftest. */
#include "ops/focal/families.h"
#include "ops/focal/selftest.h"
#include "ops/focal/weighted/arithmetic.h"

#include <stdio.h>

static double cpu_cost(const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    const double taps = plan->window.is_separable
                            ? 3.0 * (double)(grid->reach_rows + grid->reach_cols)
                            : plan->footprint.cells;
    return (0.5 + 0.025 * taps) * (vc_weighs_in_singles(grid) ? 1 : 2);
}

static bool always(const vicinal_context *context, const vc_grid *grid) {
    (void)context, (void)grid;
    return true;
}

const vc_focal_family vc_weighted_family = {.paths = {.reference = vc_weighted_reference,
                                                      .cpu = vc_weighted_cpu,
                                                      .cuda = VC_IF_CUDA(vc_weighted_cuda)},
                                            .cpu_cost = cpu_cost,
                                            .rounds_on_cpu = always,
                                            .rounds_on_gpu = true};

/* Draws an array with gaps, negative weights, and now and then a weight that no float32 holds. */
static void draw_array(vc_random *random, vc_drawn_window *drawn) {
    const int64_t half = vc_random_one_in(random, 2) ? 2 : VC_DRAWN_SIDE / 2;
    const int64_t rows = 2 * vc_random_between(random, 0, half) + 1;
    const int64_t cols = 2 * vc_random_between(random, 0, half) + 1;
    const int gaps = (int)vc_random_between(random, 1, 8);
    const double least = vc_random_one_in(random, 2) ? 0 : -0.4;
    for (int64_t i = 0; i < rows * cols; i++) {
        drawn->weights[i] = vc_random_one_in(random, gaps) ? 0 : least + vc_random_unit(random);
    }
    drawn->weights[vc_random_between(random, 0, rows * cols - 1)] =
        vc_random_one_in(random, 10) ? 1e-60 : 2.5;
    vicinal_window_weights(&drawn->window, sizeof drawn->window, drawn->weights, rows, cols);
    drawn->area = (double)(rows * cols);
    snprintf(drawn->words, sizeof drawn->words, "weights %lld x %lld", (long long)rows,
             (long long)cols);
}

/* Its rows are a tenth of a degree apart, so that no trial has so many that they pass a pole. */
static void draw_on_globe(vc_random *random, vc_drawn_window *drawn) {
    vicinal_window *window = &drawn->window;
    vicinal_window_gaussian(window, sizeof *window, 35e3 + 20e3 * vc_random_unit(random));
    vicinal_window_on_globe(window, 20 + 60 * vc_random_unit(random), -0.1,
                            0.3 + vc_random_unit(random));
    drawn->area = 8000;
    snprintf(drawn->words, sizeof drawn->words, "gaussian %g m from %g by %g", window->radius,
             window->latitude, window->longitude_step);
}

static void draw_weights(vc_random *random, vc_drawn_window *drawn) {
    vicinal_window *window = &drawn->window;
    const int64_t shape = vc_random_between(random, 0, 4);
    if (shape < 2) {
        draw_array(random, drawn);
        return;
    }
    if (shape == 4 && vc_random_one_in(random, 2)) {
        draw_on_globe(random, drawn);
        return;
    }
    const double most = vc_random_one_in(random, 8) ? 100 : vc_random_one_in(random, 2) ? 24 : 5;
    const double reach = 0.1 + most * vc_random_unit(random);
    if (shape == 2) {
        vicinal_window_exponential(window, sizeof *window, reach / 8);
    } else {
        vicinal_window_gaussian(window, sizeof *window, reach / 4);
    }
    window->cell_width = vc_random_one_in(random, 4) ? 0.7 + vc_random_unit(random) : 1;
    drawn->area = 4 * (reach + 1) * (reach + 1);
    snprintf(drawn->words, sizeof drawn->words, "%s %g on cells of 1 x %g",
             shape == 2 ? "exponential" : "gaussian", window->radius, window->cell_width);
}

static const vc_fixed_case fixed_cases[] = {
    {"weighted_squares", VC_GAUSSIAN, VICINAL_UINT8, .bits = 8, .stat = VICINAL_STAT_MEAN},
    {"focal_separable", VC_GAUSSIAN, VICINAL_FLOAT64, .bits = 24, .stat = VICINAL_STAT_MEAN},
    {"focal_weighted", VC_EXPONENTIAL, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_SUM},
    {"focal_weighted_wide", VC_GAUSSIAN, VICINAL_FLOAT32, .bits = 24, .stat = VICINAL_STAT_SUM},
    {"focal_power_sums", VC_GAUSSIAN_ON_GLOBE, VICINAL_FLOAT32, .bits = 24,
     .stat = VICINAL_STAT_MEAN},
    {0}};

static const vc_focal_variant variant = {.count = 5,
                                         .stats = {VICINAL_STAT_SUM, VICINAL_STAT_SUM,
                                                   VICINAL_STAT_MEAN, VICINAL_STAT_MEAN,
                                                   VICINAL_STAT_FRACTION},
                                         .draw_window = draw_weights,
                                         .fixed_cases = fixed_cases};

const vc_selftest vc_weighted_selftest = {
    .name = "weighted",
    .usual_type = VICINAL_FLOAT32,
    .prepare = vc_prepare_focal,
    .run = vc_try_focal,
    .variant = &variant,
    .cpu_methods = "focal_separable focal_weighted focal_power_sums",
    .gpu_methods =
        "weighted_squares focal_separable focal_weighted focal_weighted_wide focal_power_sums"};
