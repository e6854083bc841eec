/* Seeded images and options for the operations that find contours in a grid. */
#include "engine/view.h"
#include "ops/contours/digest.h"

#include <stdio.h>

#define MOST_CELLS 60000

static vicinal_trace_options draw_tracing(const vc_trial *trial) {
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
    return options;
}

/* Half of the images grow patches: most cells repeat a neighbor. */
static void prepare_trace(vc_trial *trial) {
    vc_random random = {~trial->seed};
    vicinal_view *v = &trial->input;
    const vicinal_trace_options options = draw_tracing(trial);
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
    snprintf(trial->options, sizeof trial->options, "threshold %g, mode %d, approx %d, outline %d",
             options.threshold, options.mode, options.approx, options.outline);
}

static vicinal_status run_trace(vicinal_context *context, const vc_trial *trial,
                                const vicinal_view *outputs) {
    const vicinal_trace_options options = draw_tracing(trial);
    vc_digest d;
    vicinal_contours *result = vc_begin_digest(&d, context, trial->seed);
    return vc_end_digest(&d, vicinal_find_contours(context, &trial->input, result, &options),
                         outputs);
}

const vc_selftest vc_trace_selftest = {.name = "trace",
                                       .usual_type = VICINAL_UINT8,
                                       .prepare = prepare_trace,
                                       .run = run_trace,
                                       .cpu_methods = "trace measure",
                                       .gpu_methods = "trace measure"};
