/* Seeded options for the habitat model and the focal statistics. */
#include "ops/focal/selftest.h"

#include "base/number.h"
#include "window/window.h"

#include <stdio.h>
#include <vicinal/focal.h>
#include <vicinal/habitat.h>

#define MANY_CLASSES 60

/* The ring is wide enough to hold a cell. */
static void draw_part_of_circle(vc_random *random, vc_drawn_window *drawn) {
    vicinal_window *window = &drawn->window;
    const size_t used = strlen(drawn->words);
    if (window->radius >= 1 && vc_random_one_in(random, 2)) {
        window->shape = VICINAL_WINDOW_ANNULUS;
        window->inner_radius = floor(vc_random_unit(random) * floor(window->radius));
        snprintf(drawn->words + used, sizeof drawn->words - used, " beyond %g",
                 window->inner_radius);
        return;
    }
    window->shape = VICINAL_WINDOW_WEDGE;
    window->start = 15 * (double)vc_random_between(random, -24, 24);
    window->end = 15 * (double)vc_random_between(random, 0, 24);
    snprintf(drawn->words + used, sizeof drawn->words - used, " from %g to %g", window->start,
             window->end);
}

static void draw_window(vc_random *random, vc_drawn_window *drawn) {
    vicinal_window *window = &drawn->window;
    const int64_t shape = vc_random_between(random, 0, 3);
    const int64_t most = vc_random_one_in(random, 8) ? 130 : vc_random_one_in(random, 2) ? 24 : 5;
    if (shape < 2) {
        vicinal_window_circle(window, sizeof *window,
                              (double)vc_random_between(random, 0, 4 * most) / 4);
        window->cell_width = vc_random_one_in(random, 4) ? 0.7 + vc_random_unit(random) : 1;
        drawn->area = fmax(1, 3.14 * window->radius * window->radius / window->cell_width);
        snprintf(drawn->words, sizeof drawn->words, "circle %g on cells of 1 x %g", window->radius,
                 window->cell_width);
        if (vc_random_one_in(random, 3)) {
            draw_part_of_circle(random, drawn);
        }
        return;
    }
    const int64_t half = shape == 2 ? most : vc_min(most, VC_DRAWN_SIDE / 2);
    const int64_t rows = 2 * vc_random_between(random, 0, half) + 1;
    const int64_t cols = 2 * vc_random_between(random, 0, half) + 1;
    drawn->area = (double)(rows * cols);
    vicinal_window_rectangle(window, sizeof *window, rows, cols);
    if (shape == 3) {
        const int gaps = (int)vc_random_between(random, 1, 6);
        for (int64_t i = 0; i < rows * cols; i++) {
            drawn->cells[i] = !vc_random_one_in(random, gaps);
        }
        drawn->cells[vc_random_between(random, 0, rows * cols - 1)] = 1;
        vicinal_window_footprint(window, sizeof *window, drawn->cells, rows, cols);
    }
    snprintf(drawn->words, sizeof drawn->words, "%s %lld x %lld",
             shape == 2 ? "rectangle" : "footprint", (long long)rows, (long long)cols);
}

/* Drops the classes that would be refused. If none is left, it lists 0, which is no trial's NoData.
 */
static size_t keep_valid_classes(const vc_trial *trial, vicinal_number *classes, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        if (vc_number_bits(classes[i], trial->input.type, &bits) &&
            !(trial->nodata.kind && classes[i].as.integer == trial->nodata.as.integer)) {
            classes[kept++] = classes[i];
        }
    }
    classes[0] = kept ? classes[0] : vicinal_integer(0);
    return kept + !kept;
}

typedef struct habitat_case {
    vc_drawn_window drawn;
    vicinal_amount threshold;
    vicinal_number classes[MANY_CLASSES];
    vicinal_habitat_options options;
} habitat_case;

/* Thresholds lie where the sums are, and often exactly on them. */
static void draw_habitat(const vc_trial *trial, habitat_case *c) {
    vc_random random = {trial->seed};
    draw_window(&random, &c->drawn);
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
        c->options.class_count = keep_valid_classes(trial, c->classes, c->options.class_count);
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
    c->options.class_count = keep_valid_classes(trial, c->classes, count);
    const vicinal_window *window = &c->drawn.window;
    for (int64_t i = 0; window->weights && i < window->rows * window->cols; i++) {
        c->drawn.weights[i] = fabs(c->drawn.weights[i]);
    }
}

static void draw_focal(const vc_trial *trial, const vc_focal_variant *f, focal_case *c) {
    vc_random random = {trial->seed};
    (f->draw_window ? f->draw_window : draw_window)(&random, &c->drawn);
    c->stat = f->stats[vc_random_between(&random, 0, f->count - 1)];
    c->type = vc_random_one_in(&random, 3)
                  ? (vicinal_type)vc_random_between(&random, VICINAL_FLOAT32, VICINAL_FLOAT64)
                  : vicinal_focal_type(c->stat, trial->input.type);
    vicinal_focal_defaults(&c->options, sizeof c->options);
    c->options.nodata = trial->nodata;
    c->options.mask = trial->mask;
    const int64_t border = vc_random_between(&random, -3, VICINAL_BORDER_SKIP);
    c->options.border = border < 0 ? VICINAL_FOCAL_USUAL_BORDER : (vicinal_border)border;
    c->options.wrap_x = vc_random_one_in(&random, 5);
    c->options.fill = vc_random_one_in(&random, 3);
    if (vc_random_one_in(&random, 4)) {
        c->options.min_valid = vicinal_percent(10 * (double)vc_random_between(&random, 0, 10));
    }
    c->options.percentile = (double)vc_random_between(&random, 0, 40) * 2.5;
    if (c->stat == VICINAL_STAT_FRACTION ||
        (c->stat == VICINAL_STAT_EDGE_DENSITY && vc_random_one_in(&random, 2))) {
        draw_classes(&random, trial, c);
    }
    if (vicinal_stat_is_cell(c->stat) && !vc_type_is_float(c->type)) {
        c->options.zero_fills = true;
        if (vc_random_one_in(&random, 2)) {
            c->options.result_nodata = vicinal_integer(1);
        }
    }
}

void vc_prepare_focal(vc_trial *trial) {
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
    focal_case c;
    draw_focal(trial, trial->variant, &c);
    return vicinal_focal(context, &trial->input, outputs, c.stat, &c.drawn.window, &c.options);
}

const vc_selftest vc_habitat_selftest = {
    .name = "habitat", .prepare = prepare_habitat, .run = run_habitat};
static const vc_focal_variant sums = {
    5,
    {VICINAL_STAT_SUM, VICINAL_STAT_SUM, VICINAL_STAT_MEAN, VICINAL_STAT_MEAN, VICINAL_STAT_COUNT},
    NULL};
const vc_selftest vc_focal_selftest = {
    .name = "focal", .prepare = vc_prepare_focal, .run = vc_try_focal, .variant = &sums};
