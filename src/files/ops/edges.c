/* The files of gradient, sobel and canny. An edge map with no edge comes with a warning that names
 * the largest magnitude. */
#include "files/ops/drivers.h"
#include "files/ops/rasters.h"

#include <stdio.h>
#include <stdlib.h>

/* A row at a time would do, but a GPU wants more. */
#define MEASURED_CELLS (1 << 20)

typedef struct edge_counts {
    double threshold;
    double largest; /* the magnitude, followed while there is no edge; or NaN */
    long long edges, pixels;
} edge_counts;

static bool seek_largest(io_stream *stream, const io_piece *piece, edge_counts *counts) {
    io_job *job = stream->job;
    const bool is_nearest = job->driver == &io_canny_driver && !io_option(job, "border");
    const vicinal_option options[] = {io_passed(job, "norm"), io_passed(job, "kernel"),
                                      io_passed(job, "nodata"), io_passed(job, "volume"),
                                      is_nearest ? (vicinal_option){"border", .text = "nearest"}
                                                 : io_passed(job, "border")};
    vicinal_norm norm = VICINAL_NORM_L1;
    vicinal_kernel kernel = VICINAL_KERNEL_SOBEL;
    const vc_box *made = &piece->made;
    const int64_t rows =
        vc_ceil_div(vc_min(MEASURED_CELLS, (int64_t)job->memory / 64 + 1), made->cols);
    char *cells = io_calloc(job, rows * made->cols, sizeof(double));
    bool ok = cells && IO_CHOICE(job, "norm", vicinal_parse_norm, &norm);
    ok = ok && IO_CHOICE(job, "kernel", vicinal_parse_kernel, &kernel);
    const bool is_volume = io_option(job, "volume");
    const vicinal_type input = piece->inputs->grid->type;
    const vicinal_type type = is_volume && norm == VICINAL_NORM_L1
                                  ? vicinal_volume_gradient_type(input, kernel)
                                  : vicinal_magnitude_type(input, norm);
    for (int64_t i = 0; ok && i < vc_box_pieces(made, 1, rows, made->cols); i++) {
        const vc_box box = vc_box_piece(made, 1, rows, made->cols, i);
        io_part part;
        vicinal_grid *out = io_plain_part(&part, cells, type, &box);
        io_place_in_volume(&part, piece->parts);
        out->origins = part.origins;
        out->wholes = stream->plan.shape;
        ok = io_call_aside(job, "sobel", piece->inputs->grid, (vicinal_data){.grid = out}, options,
                           VC_COUNT(options));
        const double nodata = io_stored_value(out->nodata, type);
        for (int64_t cell = 0; ok && cell < io_box_cells(&box); cell++) {
            const double value = io_value_at(cells, cell, type, false);
            counts->largest = value > counts->largest && value != nodata ? value : counts->largest;
        }
    }
    free(cells);
    return ok;
}

static bool count_edges(io_stream *stream, const io_piece *piece) {
    edge_counts *counts = stream->user;
    counts->pixels += io_box_cells(&piece->made);
    counts->edges += io_count_bytes(piece->results, io_box_cells(&piece->made), UINT8_MAX);
    return counts->edges || isnan(counts->largest) || seek_largest(stream, piece, counts);
}

static void summarize(io_rasters *rasters) {
    io_job *job = rasters->stream.job;
    const edge_counts *counts = rasters->stream.user;
    char largest[80] = "";
    io_add_words(job, "; %.1f%% of the pixels are edges",
                 100.0 * (double)counts->edges / fmax((double)counts->pixels, 1));
    io_add_members(job, ", \"edge_pixels\": %lld", counts->edges);
    if (!counts->edges && isfinite(counts->largest)) {
        snprintf(largest, sizeof largest, ": the largest magnitude is %.9g", counts->largest);
        io_add_members(job, ", \"largest_magnitude\": %.17g", counts->largest);
    }
    if (!counts->edges && counts->pixels) {
        io_remark(job, true, "no pixel is an edge at a threshold of %g%s", counts->threshold,
                  largest);
    }
}

static bool begin(io_rasters *rasters, io_layout *layout) {
    (void)rasters;
    layout->is_gray = true;
    return true;
}

static bool prepare_map(io_job *job, io_rasters *rasters, edge_counts *counts) {
    double low = -INFINITY;
    double sigma = 0;
    const bool ok = io_take_real(job, "threshold", &counts->threshold) &&
                    io_take_real(job, "high", &counts->threshold) &&
                    io_take_real(job, "low", &low) && io_take_real(job, "sigma", &sigma);
    counts->threshold = fmax(counts->threshold, low);
    counts->largest = sigma > 0 ? NAN : 0;
    rasters->stream.user = counts;
    rasters->stream.review = count_edges;
    rasters->summarize = summarize;
    return ok && (!io_option(job, "result_nodata") ||
                  IO_MISUSE(&job->error, "--result-nodata does not apply to an edge map, which "
                                         "holds 0 wherever there is no edge, also next to NoData"));
}

static bool run(io_job *job) {
    const bool is_map = job->driver == &io_canny_driver || io_option(job, "threshold");
    edge_counts counts = {0};
    io_rasters rasters;
    bool ok = io_open_rasters(job, &rasters, IO_AS_IMAGE);
    rasters.begin = begin;
    ok = ok && (!is_map || prepare_map(job, &rasters, &counts)) && io_run_rasters(&rasters);
    io_close_rasters(&rasters);
    return ok;
}

#define FOR_IMAGES .options = {io_float_options, io_channel_options, IO_RASTER_GROUPS}, .run = run

const io_driver io_gradient_driver = {"gradient", FOR_IMAGES};
const io_driver io_sobel_driver = {"sobel", FOR_IMAGES};
const io_driver io_canny_driver = {"canny", FOR_IMAGES};
