/* Seeded images and options for the operations that find contours in a grid. */
#include "engine/view.h"
#include "ops/contours/digest.h"
#include "ops/polygons/outlines.h"
#include "sums/selftest.h"

#include <stdio.h>

#define MOST_CELLS 60000

#define CLASSES 3

/* Gives how many there are, which is often none. */
static size_t draw_classes(vc_random *random, const vc_trial *trial,
                           vicinal_number classes[CLASSES]) {
    for (int i = 0; i < CLASSES; i++) {
        classes[i] = vicinal_integer(vc_random_between(random, 0, 4));
    }
    return vc_random_one_in(random, 4) ? vc_keep_valid_classes(trial, classes, CLASSES) : 0;
}

static vicinal_trace_options draw_tracing(const vc_trial *trial, vicinal_number classes[CLASSES]) {
    vc_random random = {trial->seed};
    vicinal_trace_options options;
    vicinal_trace_defaults(&options, sizeof options);
    options.nodata = trial->nodata;
    options.mask = trial->mask;
    options.threshold = trial->typical * (double)vc_random_between(&random, 1, 3) / 2;
    options.invert = vc_random_one_in(&random, 3);
    options.mode = (vicinal_contour_mode)vc_max(vc_random_between(&random, -1, 2), 0);
    options.approx = (vicinal_approx)vc_random_one_in(&random, 3);
    options.outline = (vicinal_outline)vc_random_one_in(&random, 2);
    options.connectivity = !vc_random_one_in(&random, 3)                     ? 0
                           : options.outline && vc_random_one_in(&random, 2) ? 4
                                                                             : 8;
    options.class_count = draw_classes(&random, trial, classes);
    options.classes = options.class_count ? classes : NULL;
    options.threshold *= options.class_count ? 0 : vc_random_one_in(&random, 4) ? -1 : 1;
    return options;
}

/* Half of the images grow patches: most cells repeat a neighbor. */
static void prepare_image(vc_trial *trial) {
    vc_random random = {~trial->seed};
    vicinal_view *v = &trial->input;
    const int run = vc_random_one_in(&random, 2) ? 1 : 1 << vc_random_between(&random, 2, 10);
    const int size = vc_type_size(v->type);
    v->rows = trial->mask ? v->rows : vc_min(v->rows, MOST_CELLS / (v->cols * v->layers));
    const vc_cells cells = vc_view_cells(v);
    for (int64_t y = 1; y < v->rows; y++) {
        for (int64_t x = 1; x + 1 < v->cols; x++) {
            const int64_t from = vc_random_between(&random, -2, 1);
            if (!vc_random_one_in(&random, run)) {
                memcpy(vc_cell_at(&cells, 0, y, x),
                       vc_cell_at(&cells, 0, y - (from > -2), x + vc_max(from, -1)), (size_t)size);
            }
        }
    }
    vc_prepare_digest(trial);
}

static void prepare_trace(vc_trial *trial) {
    vicinal_number classes[CLASSES];
    const vicinal_trace_options o = draw_tracing(trial, classes);
    prepare_image(trial);
    snprintf(trial->options, sizeof trial->options,
             "threshold %g, %zu classes, mode %d, approx %d, outline %d, connectivity %d",
             o.threshold, o.class_count, o.mode, o.approx, o.outline, (int)o.connectivity);
}

static vicinal_status run_trace(vicinal_context *context, const vc_trial *trial,
                                const vicinal_view *outputs) {
    vicinal_number classes[CLASSES];
    const vicinal_trace_options options = draw_tracing(trial, classes);
    vc_digest d;
    vicinal_contours *result = vc_begin_digest(&d, context, trial->seed);
    return vc_end_digest(&d, vicinal_find_contours(context, &trial->input, result, &options),
                         outputs);
}

static vicinal_polygon_options options_of(const vc_trial *trial) {
    vicinal_polygon_options options;
    vicinal_polygon_defaults(&options, sizeof options);
    options.nodata = trial->nodata;
    options.mask = trial->mask;
    return options;
}

static vicinal_status run_polygonize(vicinal_context *context, const vc_trial *trial,
                                     const vicinal_view *outputs) {
    vc_random random = {trial->seed};
    vicinal_number classes[CLASSES];
    vicinal_polygon_options options = options_of(trial);
    options.connectivity = vc_random_one_in(&random, 2) ? 4 : 8;
    options.class_count = draw_classes(&random, trial, classes);
    options.classes = options.class_count ? classes : NULL;
    if (!options.classes && vc_random_one_in(&random, 3)) {
        options.background = classes[0];
    }
    vc_digest d;
    vicinal_contours *result = vc_begin_digest(&d, context, trial->seed);
    return vc_end_digest(&d, vicinal_polygonize(context, &trial->input, result, &options), outputs);
}

/* Whole levels often equal cells. An interval is drawn only where the cells cannot span too many.
 */
static vicinal_status run_isolines(vicinal_context *context, const vc_trial *trial,
                                   const vicinal_view *outputs) {
    vc_random random = {trial->seed};
    const vicinal_polygon_options options = options_of(trial);
    const int size = vc_type_size(trial->input.type);
    const double interval = size <= 2 && vc_random_one_in(&random, 2) ? ldexp(1, 8 * size - 2) : 0;
    double levels[4];
    for (int i = 0; i < VC_COUNT(levels); i++) {
        levels[i] = vc_random_one_in(&random, 2) ? (double)vc_random_between(&random, -1, 3)
                                                 : trial->typical * vc_random_unit(&random);
    }
    const size_t count = interval ? 0 : (size_t)vc_random_between(&random, 0, VC_COUNT(levels));
    vc_digest d;
    vicinal_contours *result = vc_begin_digest(&d, context, trial->seed);
    return vc_end_digest(
        &d, vc_run_isolines(context, &trial->input, levels, count, interval, result, &options),
        outputs);
}

#define METHODS(names) .cpu_methods = (names), .gpu_methods = (names)

const vc_selftest vc_trace_selftest = {.name = "trace",
                                       .usual_type = VICINAL_UINT8,
                                       .prepare = prepare_trace,
                                       .run = run_trace,
                                       METHODS("trace label_runs measure")};
const vc_selftest vc_polygonize_selftest = {.name = "polygonize",
                                            .usual_type = VICINAL_UINT8,
                                            .prepare = prepare_image,
                                            .run = run_polygonize,
                                            METHODS("polygon_strands label_runs measure")};
const vc_selftest vc_isolines_selftest = {.name = "isolines",
                                          .prepare = prepare_image,
                                          .run = run_isolines,
                                          METHODS("isoline_strands measure")};
