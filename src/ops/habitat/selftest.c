/* The selftest of the habitat model. */
#include "sums/selftest.h"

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

static void prepare_habitat(vc_trial *trial) {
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
    habitat_case c;
    draw_habitat(trial, &c);
    return vicinal_habitat(context, &trial->input, outputs, &c.drawn.window, c.threshold,
                           &c.options);
}

const vc_selftest vc_habitat_selftest = {
    .name = "habitat", .prepare = prepare_habitat, .run = run_habitat};
