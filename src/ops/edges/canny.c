/* The entry point of Canny's edge detector. */
#include "base/elementary.h"
#include "base/float_mode.h"
#include "ops/edges/plan.h"

#define MOST_SIGMA 500

static const vicinal_canny_options defaults = {.size = sizeof defaults,
                                               .border = VICINAL_BORDER_NEAREST};

static const vc_grid_paths paths = {.cpu = vc_canny_cpu,
                                    .cuda = VC_IF_CUDA(vc_canny_cuda),
                                    .whole_reference = vc_canny_reference,
                                    .whole_verify = vc_canny_verify};

void vicinal_canny_defaults(vicinal_canny_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

static double bell(int distance, double sigma) {
    return vc_exp(-0.5 * (distance / sigma) * (distance / sigma));
}

static void fill_weights(double sigma, int radius, vicinal_type type, char *weights) {
    const int size = vc_type_size(type);
    double total = 1;
    for (int i = 1; i <= radius; i++) {
        total += 2 * bell(i, sigma);
    }
    for (int i = 0; i <= radius; i++) {
        vc_write_bits(weights + (int64_t)i * size, size,
                      vc_value_bits(bell(i, sigma) / total, type));
    }
}

static bool is_whole(const vc_axis *axis, int64_t result_length) {
    return axis->first == 0 && axis->length == axis->whole && result_length == axis->whole;
}

vicinal_status vicinal_canny(vicinal_context *context, const vicinal_view *input,
                             const vicinal_view *output, double low, double high,
                             const vicinal_canny_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_canny_options taken = defaults;
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    VC_TRY(vc_grid_open(context, &grid, input, taken.mask, &output, 1));
    VC_TRY(vc_grid_check_type(context, &grid, VICINAL_UINT8));
    if (!is_whole(&grid.source.y, output->rows) ||
        !is_whole(&grid.source.x, taken.wrap_x ? input->cols : output->cols)) {
        return VC_BAD_ARGUMENT(context, "input and out must be whole images, not regions: a chain "
                                        "of edge pixels may run anywhere");
    }
    if (!(taken.sigma >= 0 && taken.sigma <= MOST_SIGMA)) {
        return VC_BAD_ARGUMENT(context, "sigma must be from 0 to %d, not %g", MOST_SIGMA,
                               taken.sigma);
    }
    vc_edge_spec spec = {
        .result = VC_CANNY, .side = 1, .middle = 2, .radius = (int)ceil(4 * taken.sigma)};
    VC_TRY(vc_edge_prepare(context, &grid, &spec, taken.nodata, taken.border, taken.wrap_x,
                           taken.norm));
    const bool is_reversed = low > high;
    VC_TRY(vc_edge_threshold(context, "low", &grid, is_reversed ? high : low, &spec.low,
                             &spec.whole_low));
    VC_TRY(vc_edge_threshold(context, "high", &grid, is_reversed ? low : high, &spec.high,
                             &spec.whole_high));
    double weights[4 * MOST_SIGMA + 1];
    if (spec.radius) {
        fill_weights(taken.sigma, spec.radius, vc_edge_arithmetic(input->type), (char *)weights);
        spec.weights = weights;
    }
    grid.cpu_cost = spec.on_bytes ? 0.8 : 2 + 0.15 * spec.radius;
    grid.reference_cost = 150 + 20.0 * spec.radius * (1 + spec.radius / 50.0);
    grid.paths = &paths;
    return (taken.wrap_x ? vc_canny_around : vc_grid_run)(context, &grid);
}
