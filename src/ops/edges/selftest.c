/* Seeded options for the edge operations. */
#include "engine/selftest.h"

#include <stdio.h>
#include <vicinal/edges.h>

static bool seeks(const vc_trial *trial, const char *method) {
    return strcmp(trial->sought, method) == 0;
}

/* Some methods need a shape or a layout that the harness seldom or never draws. A trial that seeks
 * one takes a dense image of random bytes instead. `prepare` gives it this shape, with no cells. */
static void plan_own_image(vc_trial *trial, int64_t rows, int64_t cols) {
    trial->input = vicinal_host_view(NULL, VICINAL_UINT8, rows, cols);
    trial->mask = NULL;
    trial->nodata = (vicinal_number){VICINAL_NUMBER_NONE, {0}};
    trial->typical = 128;
}

/* Gives the trial's input, and makes its cells if it has none. Release *memory afterwards. */
static vicinal_status open_image(vicinal_context *context, const vc_trial *trial,
                                 vicinal_view *image, uint8_t **memory) {
    vc_random random = {~trial->seed};
    *image = trial->input;
    if (image->data) {
        return VICINAL_OK;
    }
    image->data = *memory = vc_allocate(context, (size_t)(image->rows * image->cols));
    for (int64_t i = 0; *memory && i < image->rows * image->cols; i++) {
        (*memory)[i] = (uint8_t)vc_random_bits(&random);
    }
    return *memory ? VICINAL_OK : VICINAL_ERROR_MEMORY;
}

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

static bool seeks_sobel_map(const vc_trial *trial) {
    return seeks(trial, "edge_diagonals") || seeks(trial, "edge_in_place") ||
           seeks(trial, "edge_registers");
}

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
    c.options.wrap_x = vc_random_one_in(&random, 5) && !*trial->sought;
    if (seeks_sobel_map(trial)) {
        c.result = EDGE_MAP;
        c.threshold = 500;
        c.options.border = VICINAL_BORDER_MIRROR;
        c.options.kernel = VICINAL_KERNEL_SOBEL;
        c.options.norm = VICINAL_NORM_L1;
    }
    return c;
}

static void prepare_sobel(vc_trial *trial) {
    if (seeks_sobel_map(trial)) { /* a GPU reads into registers if the width is a multiple of 16 */
        plan_own_image(trial, 21, seeks(trial, "edge_diagonals") ? 700 : 704);
    }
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
    vicinal_view image;
    uint8_t *memory = NULL;
    VC_TRY(open_image(context, trial, &image, &memory));
    const vicinal_status status =
        c.result == GRADIENT
            ? vicinal_gradient(context, &image, &outputs[0], &outputs[1], &c.options)
        : c.result == MAGNITUDE ? vicinal_magnitude(context, &image, outputs, &c.options)
                                : vicinal_sobel(context, &image, outputs, c.threshold, &c.options);
    vc_release(context, memory);
    return status;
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
    if (vc_random_one_in(&random, 4) && trial->input.data) {
        c.options.sigma = (vc_random_one_in(&random, 6) ? 8 : 2) * vc_random_unit(&random);
    }
    const double fading = 1 + 4 * c.options.sigma * c.options.sigma;
    c.low = draw_threshold(&random, trial) / 2 / fading;
    c.high = draw_threshold(&random, trial) * 2 / fading;
    c.options.wrap_x = vc_random_one_in(&random, 6) && !*trial->sought;
    return c;
}

static void prepare_canny(vc_trial *trial) {
    if (seeks(trial, "edge_in_place")) {
        plan_own_image(trial, 21, 704);
    } else if (seeks(trial, "edge_classes")) {
        /* Linking takes 40 bytes for each of these rows, and the small card has 6 MiB for it. */
        plan_own_image(trial, 200000, 4);
    }
    const canny_case c = draw_canny(trial);
    trial->output_types[0] = VICINAL_UINT8;
    trial->output_count = 1;
    snprintf(trial->options, sizeof trial->options, "low %g, high %g, border %d, norm %d, sigma %g",
             c.low, c.high, c.options.border, c.options.norm, c.options.sigma);
}

static vicinal_status run_canny(vicinal_context *context, const vc_trial *trial,
                                const vicinal_view *outputs) {
    const canny_case c = draw_canny(trial);
    vicinal_view image;
    uint8_t *memory = NULL;
    VC_TRY(open_image(context, trial, &image, &memory));
    const vicinal_status status =
        vicinal_canny(context, &image, outputs, c.low, c.high, &c.options);
    vc_release(context, memory);
    return status;
}

/* Makes a color image of the sample. A pixel's channels are either neighbors in a row, or lie in
 * the three thirds of the rows. */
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
    .name = "sobel",
    .usual_type = VICINAL_UINT8,
    .prepare = prepare_sobel,
    .run = run_sobel,
    .cpu_methods = "edge_in_place edge_diagonals edge_bytes edge_reals",
    .gpu_methods = "edge_registers edge_diagonals edge_bytes edge_reals"};
const vc_selftest vc_canny_selftest = {.name = "canny",
                                       .usual_type = VICINAL_UINT8,
                                       .prepare = prepare_canny,
                                       .run = run_canny,
                                       .cpu_methods = "edge_in_place edge_bytes edge_reals",
                                       .gpu_methods = "edge_classes edge_bytes edge_reals"};
const vc_selftest vc_gray_selftest = {.name = "gray",
                                      .usual_type = VICINAL_UINT8,
                                      .prepare = prepare_gray,
                                      .run = run_gray,
                                      .cpu_methods = "gray",
                                      .gpu_methods = "gray"};
