/* Seeded options for the gradient in a volume. */
#include "engine/selftest.h"
#include "ops/edges/plan.h"

#include <stdio.h>

#define MOST_CELLS 40000

/* A gradient's case compares gz, and gx or gy; the third goes to memory of its own. */
static vc_edge_result draw(const vc_trial *trial, vicinal_sobel_options *options) {
    vc_random random = {trial->seed};
    vicinal_sobel_defaults(options, sizeof *options);
    options->is_volume = true;
    options->nodata = trial->nodata;
    options->border =
        (vicinal_border)vc_random_between(&random, VICINAL_BORDER_CONSTANT, VICINAL_BORDER_SKIP);
    options->kernel = (vicinal_kernel)vc_random_between(&random, 0, VICINAL_KERNEL_PREWITT);
    options->norm = (vicinal_norm)vc_random_between(&random, 0, VICINAL_NORM_L2);
    options->wrap_x = vc_random_one_in(&random, 5);
    return (vc_edge_result)vc_random_between(&random, VC_GRADIENT, VC_THRESHOLD);
}

static void prepare(vc_trial *trial) {
    vicinal_sobel_options options;
    const vc_edge_result result = draw(trial, &options);
    vc_reshape_as_volume(trial, MOST_CELLS);
    trial->output_count = result == VC_GRADIENT ? 2 : 1;
    trial->output_types[0] = trial->output_types[1] =
        vc_edge_type(result, trial->input.type, &options);
    trial->reference_cost = 60;
    snprintf(trial->options, sizeof trial->options, "result %d, border %d, kernel %d, norm %d",
             result, options.border, options.kernel, options.norm);
}

static vicinal_status run(vicinal_context *context, const vc_trial *trial,
                          const vicinal_view *outputs) {
    vicinal_sobel_options options;
    vicinal_view mask;
    const vc_edge_result result = draw(trial, &options);
    options.mask = vc_sample_mask(trial, &mask);
    vicinal_view unseen = *outputs;
    unseen.col_stride = vc_type_size(unseen.type);
    unseen.row_stride = unseen.cols * unseen.col_stride;
    unseen.layer_stride = unseen.rows * unseen.row_stride;
    if (!(unseen.data = vc_allocate(context, (size_t)(unseen.layers * unseen.layer_stride) + 1))) {
        return VICINAL_ERROR_MEMORY;
    }
    const bool sees_gy = result == VC_GRADIENT && trial->seed % 2;
    const vicinal_view *const three[] = {sees_gy ? &unseen : outputs, sees_gy ? outputs : &unseen,
                                         outputs + 1};
    const vicinal_status status = vc_find_edges(context, result, &trial->input, three,
                                                8 * trial->typical, &options, (vc_layer_region){0});
    vc_release(context, unseen.data);
    return status;
}

const vc_selftest vc_slopes_selftest = {"slopes", .prepare = prepare, .run = run,
                                        .cpu_methods = "volume_slopes",
                                        .gpu_methods = "volume_slopes"};
