/* Seeded options for the edge operations. */
#include "engine/selftest.h"

#include <stdio.h>
#include <vicinal/edges.h>

static vicinal_border draw_border(vc_random *random) {
    return (vicinal_border)vc_random_between(random, VICINAL_BORDER_CONSTANT, VICINAL_BORDER_SKIP);
}

/* Thresholds lie where the magnitudes are, and often exactly on them. */
static double draw_threshold(vc_random *random, const vc_trial *trial) {
    const double special[] = {0, -1, INFINITY, 3e9, 1e-300, 0.5};
    if (vc_random_one_in(random, 8)) {
        return special[vc_random_between(random, 0, VC_COUNT(special) - 1)];
    }
    const double level = fmin(trial->typical, 1e300) * (double)vc_random_between(random, 0, 12) / 2;
    return level > 2 && vc_random_one_in(random, 2) ? floor(level) : level;
}

typedef enum sobel_result { GRADIENT, MAGNITUDE, EDGE_MAP } sobel_result;

typedef struct sobel_case {
    sobel_result result;
    double threshold;
    vicinal_sobel_options options;
} sobel_case;

static sobel_case draw_sobel(const vc_trial *trial) {
    vc_random random = {trial->seed};
    sobel_case c;
    c.result = (sobel_result)vc_min(vc_random_between(&random, 0, 3), EDGE_MAP);
    c.threshold = draw_threshold(&random, trial);
    vicinal_sobel_defaults(&c.options, sizeof c.options);
    c.options.nodata = trial->nodata;
    c.options.mask = trial->mask;
    c.options.border = draw_border(&random);
    c.options.kernel = (vicinal_kernel)vc_max(vc_random_between(&random, -1, 2), 0);
    c.options.norm = vc_random_one_in(&random, 3) ? VICINAL_NORM_L2 : VICINAL_NORM_L1;
    return c;
}

static void prepare_sobel(vc_trial *trial) {
    const sobel_case c = draw_sobel(trial);
    const vicinal_type type = trial->input.type;
    trial->output_types[1] = vicinal_gradient_type(type);
    trial->output_types[0] = c.result == GRADIENT    ? trial->output_types[1]
                             : c.result == MAGNITUDE ? vicinal_magnitude_type(type, c.options.norm)
                                                     : VICINAL_UINT8;
    trial->output_count = c.result == GRADIENT ? 2 : 1;
    trial->reference_cost = 20;
    snprintf(trial->options, sizeof trial->options,
             "result %d, threshold %g, border %d, kernel %d, norm %d", c.result, c.threshold,
             c.options.border, c.options.kernel, c.options.norm);
}

static vicinal_status run_sobel(vicinal_context *context, const vc_trial *trial,
                                const vicinal_view *outputs) {
    const sobel_case c = draw_sobel(trial);
    if (c.result == GRADIENT) {
        return vicinal_gradient(context, &trial->input, &outputs[0], &outputs[1], &c.options);
    }
    return c.result == MAGNITUDE
               ? vicinal_magnitude(context, &trial->input, outputs, &c.options)
               : vicinal_sobel(context, &trial->input, outputs, c.threshold, &c.options);
}

typedef struct canny_case {
    double low, high;
    vicinal_canny_options options;
} canny_case;

static canny_case draw_canny(const vc_trial *trial) {
    vc_random random = {trial->seed};
    canny_case c;
    vicinal_canny_defaults(&c.options, sizeof c.options);
    c.options.nodata = trial->nodata;
    c.options.mask = trial->mask;
    c.options.border = draw_border(&random);
    c.options.norm = vc_random_one_in(&random, 3) ? VICINAL_NORM_L2 : VICINAL_NORM_L1;
    if (vc_random_one_in(&random, 4)) {
        c.options.sigma = (vc_random_one_in(&random, 6) ? 8 : 2) * vc_random_unit(&random);
    }
    const double fading = 1 + 4 * c.options.sigma * c.options.sigma;
    c.low = draw_threshold(&random, trial) / 2 / fading;
    c.high = draw_threshold(&random, trial) * 2 / fading;
    return c;
}

static void prepare_canny(vc_trial *trial) {
    const canny_case c = draw_canny(trial);
    trial->output_types[0] = VICINAL_UINT8;
    trial->output_count = 1;
    snprintf(trial->options, sizeof trial->options, "low %g, high %g, border %d, norm %d, sigma %g",
             c.low, c.high, c.options.border, c.options.norm, c.options.sigma);
}

static vicinal_status run_canny(vicinal_context *context, const vc_trial *trial,
                                const vicinal_view *outputs) {
    const canny_case c = draw_canny(trial);
    return vicinal_canny(context, &trial->input, outputs, c.low, c.high, &c.options);
}

/* Takes neighbors in a row for the channels of a pixel, or else the rows below it. */
static void prepare_gray(vc_trial *trial) {
    vicinal_view *red = &trial->input;
    const int64_t channels = 3 + (int64_t)(trial->seed % 2);
    if (trial->seed % 3 != 0 && red->cols >= channels) {
        trial->channel_stride = red->col_stride;
        red->cols /= channels;
        red->col_stride *= channels;
    } else if (red->rows >= 3) {
        red->rows /= 3;
        trial->channel_stride = red->rows * red->row_stride;
    }
    if (trial->seed % 5 < 2) {
        red->data = (char *)red->data + 2 * trial->channel_stride;
        trial->channel_stride *= -1;
    }
    trial->output_types[0] = red->type;
    trial->output_count = 1;
    trial->reference_cost = 5;
    snprintf(trial->options, sizeof trial->options, "channels %lld bytes apart",
             (long long)trial->channel_stride);
}

static vicinal_status run_gray(vicinal_context *context, const vc_trial *trial,
                               const vicinal_view *outputs) {
    return vicinal_gray(context, &trial->input, trial->channel_stride, outputs);
}

const vc_selftest vc_sobel_selftest = {
    .name = "sobel", .usual_type = VICINAL_UINT8, .prepare = prepare_sobel, .run = run_sobel};
const vc_selftest vc_canny_selftest = {
    .name = "canny", .usual_type = VICINAL_UINT8, .prepare = prepare_canny, .run = run_canny};
const vc_selftest vc_gray_selftest = {
    .name = "gray", .usual_type = VICINAL_UINT8, .prepare = prepare_gray, .run = run_gray};
