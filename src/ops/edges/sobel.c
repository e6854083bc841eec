/* The entry points of the gradient, its magnitude, and the edge map by a threshold. */
#include "base/float_mode.h"
#include "ops/edges/volume/gradient.h"

static const int kernel_weights[][2] = {{1, 2}, {3, 10}, {1, 1}};

static const vicinal_sobel_options defaults = {.size = sizeof defaults,
                                               .border = VICINAL_BORDER_MIRROR};

static const vc_grid_paths paths = {
    .reference = vc_sobel_reference, .cpu = vc_sobel_cpu, .cuda = VC_IF_CUDA(vc_sobel_cuda)};

void vicinal_sobel_defaults(vicinal_sobel_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

vicinal_type vicinal_gradient_type(vicinal_type input) {
    const int size = vc_type_size(input);
    if (vc_type_is_float(input) || size == 8) {
        return vc_edge_arithmetic(input);
    }
    return size == 1 ? VICINAL_INT16 : size == 2 ? VICINAL_INT32 : VICINAL_INT64;
}

vicinal_type vicinal_magnitude_type(vicinal_type input, vicinal_norm norm) {
    return norm == VICINAL_NORM_L2 ? vc_edge_arithmetic(input) : vicinal_gradient_type(input);
}

vicinal_type vicinal_volume_gradient_type(vicinal_type input, vicinal_kernel kernel) {
    const bool is_wide = vc_type_size(input) == 1 && kernel == VICINAL_KERNEL_SCHARR;
    return is_wide ? VICINAL_INT32 : vicinal_gradient_type(input);
}

vicinal_type vc_edge_type(vc_edge_result result, vicinal_type input,
                          const vicinal_sobel_options *options) {
    return result == VC_THRESHOLD                                       ? VICINAL_UINT8
           : result == VC_MAGNITUDE && options->norm == VICINAL_NORM_L2 ? vc_edge_arithmetic(input)
           : options->is_volume ? vicinal_volume_gradient_type(input, options->kernel)
                                : vicinal_gradient_type(input);
}

/* Runs a volume's grid of gx and gy, and then again for gz. */
static vicinal_status run_three(vicinal_context *context, vc_grid *grid, const vicinal_view *input,
                                const vicinal_view *gz, const vicinal_sobel_options *options,
                                vc_layer_region layers) {
    const vc_part all = context->step;
    vc_grid last;
    if (!gz) {
        return VC_BAD_ARGUMENT(context, "a volume's gradient needs gz too: call "
                                        "vicinal_volume_gradient");
    }
    VC_TRY(vc_grid_open_volume(context, &last, input, options->mask, &gz, 1, layers));
    VC_TRY(vc_grid_check_type(context, &last, grid->targets->type));
    context->step = vc_subpart(all, 0, 2);
    VC_TRY(vc_run_slopes(context, grid, 0, false));
    context->step = vc_subpart(all, 1, 2);
    grid->targets[0] = last.targets[0];
    grid->target_place = last.target_place;
    grid->target_count = 1;
    return vc_run_slopes(context, grid, 0, true);
}

vicinal_status vc_find_edges(vicinal_context *context, vc_edge_result result,
                             const vicinal_view *input, const vicinal_view *const *outputs,
                             double threshold, const vicinal_sobel_options *options,
                             vc_layer_region layers) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_sobel_options taken = defaults;
    vc_edge_spec spec = {.result = result};
    const int count = result == VC_GRADIENT ? 2 : 1;
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    VC_TRY(taken.is_volume
               ? vc_grid_open_volume(context, &grid, input, taken.mask, outputs, count, layers)
               : vc_grid_open(context, &grid, input, taken.mask, outputs, count));
    VC_TRY(vc_edge_prepare(context, &grid, &spec, taken.nodata, taken.border, taken.wrap_x,
                           taken.norm));
    VC_TRY(vc_edge_threshold(context, "threshold", &grid, threshold, &spec.low, &spec.whole_low));
    if ((unsigned)taken.kernel >= VC_COUNT(kernel_weights)) {
        return VC_BAD_ARGUMENT(context, "kernel has the unknown value %d", taken.kernel);
    }
    VC_TRY(vc_grid_check_type(context, &grid, vc_edge_type(result, input->type, &taken)));
    spec.side = kernel_weights[taken.kernel][0];
    spec.middle = kernel_weights[taken.kernel][1];
    if (taken.is_volume) {
        return result == VC_GRADIENT ? run_three(context, &grid, input, outputs[2], &taken, layers)
                                     : vc_run_slopes(context, &grid, threshold, false);
    }
    grid.cpu_cost = spec.on_bytes ? 0.2 : 1;
    grid.reference_cost = 150;
    grid.paths = &paths;
    return vc_grid_run(context, &grid);
}

vicinal_status vicinal_gradient(vicinal_context *context, const vicinal_view *input,
                                const vicinal_view *gx, const vicinal_view *gy,
                                const vicinal_sobel_options *options) {
    const vicinal_view *const outputs[] = {gx, gy, NULL};
    return vc_find_edges(context, VC_GRADIENT, input, outputs, 0, options, (vc_layer_region){0});
}

vicinal_status vicinal_volume_gradient(vicinal_context *context, const vicinal_view *input,
                                       const vicinal_view *gx, const vicinal_view *gy,
                                       const vicinal_view *gz,
                                       const vicinal_sobel_options *options) {
    const vicinal_view *const outputs[] = {gx, gy, gz};
    vicinal_sobel_options taken = defaults;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    taken.is_volume = true;
    return vc_find_edges(context, VC_GRADIENT, input, outputs, 0, &taken, (vc_layer_region){0});
}

vicinal_status vicinal_magnitude(vicinal_context *context, const vicinal_view *input,
                                 const vicinal_view *output, const vicinal_sobel_options *options) {
    return vc_find_edges(context, VC_MAGNITUDE, input, &output, 0, options, (vc_layer_region){0});
}

vicinal_status vicinal_sobel(vicinal_context *context, const vicinal_view *input,
                             const vicinal_view *output, double threshold,
                             const vicinal_sobel_options *options) {
    return vc_find_edges(context, VC_THRESHOLD, input, &output, threshold, options,
                         (vc_layer_region){0});
}
