/* The commands gradient, sobel and canny, which differ in little but their options. */
#include "base/cell.h"
#include "files/stream/rasters.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct edges {
    vicinal_sobel_options options;
    vicinal_canny_options canny;
    double low, high; /* Sobel's threshold is `high` */
    bool is_canny, is_map;
    bool has_edges;
    double largest; /* the magnitude, followed while there is no edge; or NaN */
    int64_t edge_pixels, pixels;
} edges;

/* A row at a time would do, but a GPU wants more. */
#define MEASURED_CELLS (1 << 20)

static vicinal_status seek_largest(const cli_strips *strips, const vicinal_view *input,
                                   const vicinal_view *output) {
    edges *job = strips->state;
    const vicinal_type type = vicinal_magnitude_type(input->type, job->options.norm);
    const int size = vc_type_size(type);
    const int64_t rows =
        vc_ceil_div(vc_min(MEASURED_CELLS, (int64_t)strips->memory / 64 + 1), output->cols);
    char *cells = calloc((size_t)(rows * output->cols), (size_t)size);
    vicinal_status status = VICINAL_OK;
    for (int64_t row = 0; cells && status == VICINAL_OK && row < output->rows; row += rows) {
        vicinal_view view =
            vicinal_host_view(cells, type, vc_min(rows, output->rows - row), output->cols);
        view.first_row = output->first_row + row;
        view.whole_rows = output->whole_rows;
        view.first_col = output->first_col;
        view.whole_cols = output->whole_cols;
        status = vicinal_magnitude(strips->run->context, input, &view, &job->options);
        for (int64_t i = 0; status == VICINAL_OK && i < view.rows * view.cols; i++) {
            const double value = io_value_at(cells, i, type, false);
            job->largest = value > job->largest ? value : job->largest;
        }
    }
    job->largest = cells ? job->largest : NAN;
    free(cells);
    return status;
}

static vicinal_status compute(const cli_strips *strips, const cli_piece *piece) {
    const vicinal_view *input = piece->inputs;
    const vicinal_view *output = piece->outputs;
    edges *job = strips->state;
    vicinal_context *context = strips->run->context;
    job->options.mask = job->canny.mask = piece->masks[0];
    if (strips->results == 2) {
        return vicinal_gradient(context, input, &output[0], &output[1], &job->options);
    }
    if (job->is_canny) {
        return vicinal_canny(context, input, output, job->low, job->high, &job->canny);
    }
    return job->is_map ? vicinal_sobel(context, input, output, job->high, &job->options)
                       : vicinal_magnitude(context, input, output, &job->options);
}

static vicinal_status review(const cli_strips *strips, const vicinal_view *input,
                             const vicinal_view *output) {
    edges *job = strips->state;
    job->has_edges =
        job->has_edges || memchr(output->data, 255, (size_t)(output->rows * output->cols));
    return job->has_edges || isnan(job->largest) ? VICINAL_OK : seek_largest(strips, input, output);
}

static void observe(const cli_strips *strips, const void *cells, int64_t count) {
    edges *job = strips->state;
    job->pixels += count;
    job->edge_pixels += cli_count_bytes(cells, count, 255);
}

static void summarize(const cli_strips *strips, bool as_json, char *text, size_t size) {
    const edges *job = strips->state;
    const bool knows_largest = !job->has_edges && isfinite(job->largest);
    if (!job->has_edges && job->pixels > 0) {
        char largest[80] = "";
        snprintf(largest, knows_largest ? sizeof largest : 0, ": the largest magnitude is %.9g",
                 job->largest);
        cli_remark(strips->run, true, "no pixel is an edge at a threshold of %g%s",
                   fmax(job->low, job->high), largest);
    }
    if (!as_json) {
        snprintf(text, size, "; %.1f%% of the pixels are edges",
                 100.0 * (double)job->edge_pixels / fmax((double)job->pixels, 1));
        return;
    }
    const int used = snprintf(text, size, ", \"edge_pixels\": %lld", (long long)job->edge_pixels);
    if (knows_largest) {
        snprintf(text + used, size - (size_t)used, ", \"largest_magnitude\": %.17g", job->largest);
    }
}

static bool take_options(cli_run *run, edges *job) {
    const char *text = NULL;
    vicinal_sobel_defaults(&job->options, sizeof job->options);
    vicinal_canny_defaults(&job->canny, sizeof job->canny);
    job->options.border = job->is_canny ? job->canny.border : job->options.border;
    job->is_map = job->is_canny || cli_value(run, "threshold");
    const bool ok =
        (!job->is_canny || (cli_require(run, "low", &text) && cli_require(run, "high", &text))) &&
        cli_real(run, "threshold", &job->high) && cli_real(run, "low", &job->low) &&
        cli_real(run, "high", &job->high) && cli_real(run, "sigma", &job->canny.sigma) &&
        CLI_CHOICE(run, "border", vicinal_parse_border, &job->options.border) &&
        CLI_CHOICE(run, "kernel", vicinal_parse_kernel, &job->options.kernel) &&
        CLI_CHOICE(run, "norm", vicinal_parse_norm, &job->options.norm);
    if (ok && job->is_map && cli_value(run, "result-nodata")) {
        return IO_MISUSE(&run->error, "--result-nodata does not apply to an edge map, which holds "
                                      "0 wherever there is no edge, also next to NoData");
    }
    job->canny.border = job->options.border;
    job->canny.norm = job->options.norm;
    job->largest = job->canny.sigma > 0 ? NAN : 0;
    return ok;
}

static void prepare(cli_strips *strips, edges *job) {
    static const char *const components[] = {"gx", "gy"};
    const io_reader *reader = strips->reader;
    const vicinal_type type = vicinal_magnitude_type(reader->layout.type, job->options.norm);
    job->options.nodata = job->canny.nodata = reader->layout.nodata;
    strips->state = job;
    strips->compute = compute;
    strips->type = job->is_map ? VICINAL_UINT8 : type;
    strips->is_gray = true;
    strips->needs_whole = job->is_canny;
    strips->cell_scratch = 0.4;
    strips->reach_rows = strips->reach_cols = 1;
    strips->border = job->options.border;
    if (strips->run->command == &cli_gradient) {
        strips->results = strips->results_at_once = 2;
        strips->band_names = components;
    }
    if (job->is_map) {
        strips->review = review;
        strips->observe = observe;
        strips->summarize = summarize;
    } else if (vc_type_is_float(type)) {
        strips->nodata = vicinal_real(NAN);
    } else if (reader->has_mask || reader->layout.nodata.kind != VICINAL_NUMBER_NONE) {
        strips->nodata = vicinal_real(-(double)(vc_type_max(type) + 1));
    }
}

static bool run_edges(cli_run *run) {
    edges job = {.is_canny = run->command == &cli_canny, .low = -INFINITY};
    cli_strips strips = {0};
    bool ok = take_options(run, &job) && cli_strips_open(run, &strips, CLI_AS_IMAGE);
    if (ok) {
        prepare(&strips, &job);
        ok = cli_strips_run(&strips);
    }
    cli_strips_close(&strips);
    return ok;
}

#define KERNEL_FLAG                                                                                \
    { "kernel", "K", "sobel (default), scharr or prewitt" }
#define BORDER_FLAG                                                                                \
    { "border", "B", "mirror (default), nearest, reflect, constant, wrap, or skip for a rim of 0" }
#define NORM_FLAG                                                                                  \
    { "norm", "N", "the magnitude: l1 for |gx| + |gy| (default), or l2" }

static const cli_flag gradient_flags[] = {KERNEL_FLAG, BORDER_FLAG, {NULL, NULL, NULL}};

static const cli_flag sobel_flags[] = {
    {"threshold", "T", "write 255 where the magnitude is above T, and 0 elsewhere"},
    NORM_FLAG,
    KERNEL_FLAG,
    BORDER_FLAG,
    {NULL, NULL, NULL}};

static const cli_flag canny_flags[] = {
    {"low", "L", "an edge goes on while its magnitude is above L"},
    {"high", "H", "an edge needs a pixel whose magnitude is above H"},
    {"sigma", "S", "smooth first with a Gaussian of S pixels (default 0: none)"},
    {"border", "B", "nearest (default), mirror, reflect, constant, wrap or skip"},
    NORM_FLAG,
    {NULL, NULL, NULL}};

const cli_command cli_gradient = {
    .name = "gradient",
    .summary = "an image's gradient, as two bands",
    .usage = "IN OUT [options]",
    .description = "Writes gx, which grows to the right, and gy, which grows downward, unscaled.\n"
                   "Color becomes gray first. Next to NoData, both are NoData.",
    .example = "dem.tif slopes.tif --kernel scharr",
    .operands = 2,
    .flags = {gradient_flags, cli_float_flags, cli_image_flags, cli_raster_flags, cli_input_flags,
              cli_output_flags, cli_work_flags},
    .run = run_edges};

const cli_command cli_sobel = {
    .name = "sobel",
    .summary = "the gradient's magnitude, or the pixels where it is above a threshold",
    .usage = "IN OUT [--threshold T] [options]",
    .description =
        "Writes the magnitude, scaled if OUT is a picture of 8 bits; or with --threshold a\n"
        "black-and-white edge map. Color becomes gray first.",
    .example = "photo.png edges.png --threshold 70",
    .operands = 2,
    .flags = {sobel_flags, cli_float_flags, cli_image_flags, cli_raster_flags, cli_input_flags,
              cli_output_flags, cli_work_flags},
    .run = run_edges};

const cli_command cli_canny = {
    .name = "canny",
    .summary = "thin, connected edges by Canny's method",
    .usage = "IN OUT --low L --high H [options]",
    .description =
        "Writes 255 on the ridges of the Sobel magnitude that are above L and are joined to\n"
        "a pixel above H, and 0 elsewhere. Color becomes gray first.",
    .example = "photo.png edges.png --low 40 --high 80 --sigma 1.4",
    .operands = 2,
    .flags = {canny_flags, cli_float_flags, cli_image_flags, cli_raster_flags, cli_input_flags,
              cli_output_flags, cli_work_flags},
    .run = run_edges};
