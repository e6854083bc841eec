/* Seeded options for the focal statistics. */
#include "ops/focal/selftest.h"

#include "base/number.h"
#include "ops/focal/families.h"

#include <stdio.h>
#include <vicinal/focal.h>

typedef struct focal_case {
    vc_drawn_window drawn;
    vicinal_stat stat;
    vicinal_type type;
    vicinal_number classes[3];
    vicinal_focal_options options;
} focal_case;

static void draw_classes(vc_random *random, const vc_trial *trial, focal_case *c) {
    const size_t count = (size_t)vc_random_between(random, 1, VC_COUNT(c->classes));
    for (size_t i = 0; i < count; i++) {
        c->classes[i] = vicinal_integer(vc_random_between(random, 0, 5));
    }
    c->options.classes = c->classes;
    c->options.class_count = vc_keep_valid_classes(trial, c->classes, count);
    const vicinal_window *window = &c->drawn.window;
    for (int64_t i = 0;
         window->weights && i < vc_max(window->layers, 1) * window->rows * window->cols; i++) {
        c->drawn.weights[i] = fabs(c->drawn.weights[i]);
    }
}

static void draw_focal(const vc_trial *trial, const vc_focal_variant *f, focal_case *c) {
    vc_random random = {trial->seed};
    (f->draw_window ? f->draw_window : vc_draw_window)(&random, &c->drawn);
    c->stat = f->stats[vc_random_between(&random, 0, f->count - 1)];
    c->type = vc_random_one_in(&random, 3)
                  ? (vicinal_type)vc_random_between(&random, VICINAL_FLOAT32, VICINAL_FLOAT64)
                  : vicinal_focal_type(c->stat, trial->input.type);
    vicinal_focal_defaults(&c->options, sizeof c->options);
    c->options.nodata = trial->nodata;
    c->options.mask = trial->mask;
    const int64_t border = vc_random_between(&random, -3, VICINAL_BORDER_SKIP);
    c->options.border = border < 0 ? VICINAL_FOCAL_USUAL_BORDER : (vicinal_border)border;
    const bool may_wrap = !c->drawn.window.layers || trial->input.cols > VC_DRAWN_SIDE;
    c->options.wrap_x = vc_random_one_in(&random, 5) && may_wrap;
    c->options.fill = vc_random_one_in(&random, 3);
    if (vc_random_one_in(&random, 4)) {
        c->options.min_valid = vicinal_percent(10 * (double)vc_random_between(&random, 0, 10));
    }
    c->options.percentile = (double)vc_random_between(&random, 0, 40) * 2.5;
    if (c->stat == VICINAL_STAT_FRACTION ||
        (c->stat == VICINAL_STAT_EDGE_DENSITY && vc_random_one_in(&random, 2))) {
        draw_classes(&random, trial, c);
    }
    c->options.interpolate = !vc_random_one_in(&random, 3);
    if (border == VICINAL_BORDER_CONSTANT && !c->options.classes && vc_random_one_in(&random, 2)) {
        c->options.cval = vicinal_integer(1);
    }
    if (vc_random_one_in(&random, 3)) {
        c->type = vc_random_one_in(&random, 2)
                      ? trial->input.type
                      : (vicinal_type)vc_random_between(&random, VICINAL_BOOL, VICINAL_INT64);
    }
    if (!vc_type_is_float(c->type)) {
        const bool is_own = !vc_focal_rounds(c->stat, &c->options, trial->input.type, c->type) &&
                            c->stat != VICINAL_STAT_COUNT && c->stat != VICINAL_STAT_VARIETY;
        c->options.zero_fills = true;
        if (!is_own || vc_random_one_in(&random, 2)) {
            c->options.result_nodata = is_own ? vicinal_integer(1) : vicinal_real(NAN);
        }
    }
}

static const vc_fixed_case *fixed_case_of(const vc_trial *trial) {
    return vc_find_fixed_case(trial, ((const vc_focal_variant *)trial->variant)->fixed_cases);
}

static vicinal_status run_fixed_case(vicinal_context *context, const vc_trial *trial,
                                     const vc_fixed_case *fixed, const vicinal_view *output) {
    vc_fixed_call call;
    VC_TRY(vc_create_fixed_call(context, trial, fixed, &call));
    vicinal_focal_options options;
    vicinal_focal_defaults(&options, sizeof options);
    options.fill = fixed->fill;
    options.classes = fixed->has_classes ? call.classes : NULL;
    options.class_count = fixed->has_classes ? VC_COUNT(call.classes) : 0;
    const vicinal_status status =
        vicinal_focal(context, &call.input, output, fixed->stat, &call.window, &options);
    vc_release(context, call.input.data);
    return status;
}

void vc_prepare_focal(vc_trial *trial) {
    const vc_fixed_case *fixed = fixed_case_of(trial);
    if (fixed) {
        vc_prepare_fixed_case(trial, fixed, vicinal_focal_type(fixed->stat, fixed->type));
        return;
    }
    focal_case c;
    draw_focal(trial, trial->variant, &c);
    trial->output_types[0] = c.type;
    trial->output_count = 1;
    trial->reference_cost = (c.drawn.area + 20) * (c.stat > VICINAL_STAT_COUNT ? 4 : 1);
    snprintf(trial->options, sizeof trial->options,
             "%s, stat %d to %s, border %d, wrap_x %d, fill %d, min_valid %g, %zu classes",
             c.drawn.words, c.stat, vicinal_type_name(c.type), c.options.border, c.options.wrap_x,
             c.options.fill, c.options.min_valid.value, c.options.class_count);
}

vicinal_status vc_try_focal(vicinal_context *context, const vc_trial *trial,
                            const vicinal_view *outputs) {
    const vc_fixed_case *fixed = fixed_case_of(trial);
    if (fixed) {
        return run_fixed_case(context, trial, fixed, outputs);
    }
    focal_case c;
    draw_focal(trial, trial->variant, &c);
    return vicinal_focal(context, &trial->input, outputs, c.stat, &c.drawn.window, &c.options);
}
