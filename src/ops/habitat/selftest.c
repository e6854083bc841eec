/* The selftest of the habitat model. */
#include "sums/selftest.h"

#include "window/window.h"

#include <stdio.h>
#include <vicinal/habitat.h>

#define MANY_CLASSES 60

typedef struct habitat_case {
    vc_drawn_window drawn;
    vicinal_amount threshold;
    vicinal_number classes[MANY_CLASSES];
    vicinal_habitat_options options;
} habitat_case;

/* Thresholds lie where the sums are, and often exactly on them. */
static void draw_habitat(const vc_trial *trial, habitat_case *c) {
    vc_random random = {trial->seed};
    vc_draw_window(&random, &c->drawn);
    vicinal_habitat_defaults(&c->options, sizeof c->options);
    c->options.nodata = trial->nodata;
    c->options.mask = trial->mask;
    c->options.wrap_x = vc_random_one_in(&random, 4);
    double typical = trial->typical;
    if (vc_random_one_in(&random, 4)) {
        c->options.classes = c->classes;
        c->options.class_count = vc_random_one_in(&random, 3) ? MANY_CLASSES : 3;
        for (size_t i = 0; i < c->options.class_count; i++) {
            c->classes[i] = vicinal_integer(2 * (int64_t)i - vc_random_one_in(&random, 4));
        }
        c->options.class_count = vc_keep_valid_classes(trial, c->classes, c->options.class_count);
        typical = 0.5;
    }
    const double special[] = {0, -1, INFINITY, 1e-300, 1e300, 0.5};
    const double cells = (double)vc_random_between(&random, 1, (int64_t)c->drawn.area);
    c->threshold =
        vicinal_absolute(typical * (vc_random_one_in(&random, 2) ? cells : floor(c->drawn.area)));
    if (vc_random_one_in(&random, 3) && typical < 1e300) {
        c->threshold = vicinal_percent(100 * typical);
    } else if (vc_random_one_in(&random, 8)) {
        c->threshold =
            vicinal_absolute(special[vc_random_between(&random, 0, VC_COUNT(special) - 1)]);
    }
    if ((c->options.classes || trial->input.type == VICINAL_BOOL) && !c->threshold.is_percent &&
        c->threshold.value < 1) {
        c->threshold.value = ceil(c->threshold.value);
    }
}

/* Integer bounds do not apply to a threshold of 2^120 or more, so such cases reach the exact sums.
 */
static const vc_fixed_case fixed_cases[] = {
    {"rolling_integers", VC_CIRCLE_4, VICINAL_UINT8, .bits = 2, .has_classes = true},
    {"habitat_bytes", VC_CIRCLE_2, VICINAL_UINT8, .bits = 8},
    {"habitat_integers", VC_CIRCLE_4, VICINAL_INT16, .bits = 12},
    {"habitat_bounds", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24},
    {"habitat_coarse", VC_CIRCLE_12, VICINAL_FLOAT32, .bits = 24},
    {"window_transform", VC_STRIPES, VICINAL_FLOAT32, .bits = 24},
    {"habitat_retry", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24},
    {"focal_integers", VC_CIRCLE_2, VICINAL_UINT8, .bits = 8, .threshold = 0x1p120},
    {"focal_limbs", VC_ANNULUS, VICINAL_FLOAT64, .bits = 53, .exponent = 100},
    {"focal_slide", VC_CIRCLE_2, VICINAL_FLOAT64, .bits = 53, .spread = 400},
    {"focal_circles", VC_CIRCLE_4, VICINAL_UINT8, .bits = 8},
    {"focal_leftovers", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24},
    {"focal_wide", VC_CIRCLE_4, VICINAL_FLOAT32, .bits = 24},
    {"outline_tiles", VC_CIRCLE_4, VICINAL_UINT8, .bits = 2, .has_classes = true},
    {0}};

/* Finds a threshold so little above the sum of the middle cell's window that 32-bit bounds cannot
 * decide that cell, and a float64 sum can. */
static vicinal_status find_near_miss(vicinal_context *context, const vc_fixed_call *call,
                                     double *threshold) {
    const vicinal_view *input = &call->input;
    vc_window window;
    VC_TRY(vc_window_check(context, &call->window, &window));
    double sum = 0;
    for (int64_t y = 0; y < input->rows; y++) {
        const char *row = (const char *)input->data + y * input->row_stride;
        for (int64_t x = 0; x < input->cols; x++) {
            if (vc_window_holds(&window, y - input->rows / 2, x - input->cols / 2)) {
                sum += vc_cell_value(row + x * input->col_stride, input->type);
            }
        }
    }
    *threshold = sum * (1 + 0x1p-36);
    return VICINAL_OK;
}

static vicinal_status run_fixed_call(vicinal_context *context, const vc_fixed_case *fixed,
                                     const vc_fixed_call *call, const vicinal_view *output) {
    vicinal_amount threshold = vicinal_absolute(fixed->threshold);
    vicinal_habitat_options options;
    vicinal_habitat_defaults(&options, sizeof options);
    if (fixed->has_classes) {
        options.classes = call->classes;
        options.class_count = VC_COUNT(call->classes);
        threshold = vicinal_percent(50);
    } else if (fixed->threshold == 0) {
        VC_TRY(find_near_miss(context, call, &threshold.value));
    }
    return vicinal_habitat(context, &call->input, output, &call->window, threshold, &options);
}

static void prepare_habitat(vc_trial *trial) {
    const vc_fixed_case *fixed = vc_find_fixed_case(trial, fixed_cases);
    if (fixed) {
        vc_prepare_fixed_case(trial, fixed, VICINAL_UINT8);
        return;
    }
    habitat_case c;
    draw_habitat(trial, &c);
    trial->output_types[0] = VICINAL_UINT8;
    trial->output_count = 1;
    trial->reference_cost = c.drawn.area;
    snprintf(trial->options, sizeof trial->options, "%s, threshold %g%s, %zu classes, wrap_x %d",
             c.drawn.words, c.threshold.value, c.threshold.is_percent ? "%" : "",
             c.options.class_count, c.options.wrap_x);
}

static vicinal_status run_habitat(vicinal_context *context, const vc_trial *trial,
                                  const vicinal_view *outputs) {
    const vc_fixed_case *fixed = vc_find_fixed_case(trial, fixed_cases);
    if (fixed) {
        vc_fixed_call call;
        VC_TRY(vc_create_fixed_call(context, trial, fixed, &call));
        const vicinal_status status = run_fixed_call(context, fixed, &call, outputs);
        vc_release(context, call.input.data);
        return status;
    }
    habitat_case c;
    draw_habitat(trial, &c);
    return vicinal_habitat(context, &trial->input, outputs, &c.drawn.window, c.threshold,
                           &c.options);
}

const vc_selftest vc_habitat_selftest = {
    .name = "habitat",
    .prepare = prepare_habitat,
    .run = run_habitat,
    .cpu_methods = "rolling_integers habitat_bytes habitat_integers habitat_bounds habitat_coarse "
                   "habitat_retry focal_integers focal_limbs focal_slide window_transform",
    .gpu_methods = "habitat_bounds focal_circles focal_leftovers focal_wide "
                   "outline_tiles window_transform"};
