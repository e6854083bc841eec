/* Drawing a window: as text, or into a file that the option `window` reads back. */
#include "files/job/facts.h"
#include "files/job/files.h"
#include "files/job/window_file.h"
#include "files/ops/drivers.h"

#include <stdio.h>

#define CACHE_BYTES (16 << 20)
#define WEIGHT_SIZE 16 /* as text */

typedef struct drawing {
    io_reader *raster; /* that --like names, or NULL */
    double *weights;   /* without the empty rows that a globe's reach adds */
    int64_t layers, rows, cols;
    bool is_weighted;
    vicinal_plan plan;
} drawing;

static bool is_empty_row(const drawing *d, int64_t row) {
    bool is_empty = true;
    for (int64_t x = 0; x < d->cols; x++) {
        is_empty &= d->weights[row * d->cols + x] == 0;
    }
    return is_empty;
}

static bool check_needed(io_job *job, const char *name, bool has_effect, const char *reason) {
    return has_effect || !io_option(job, name) ||
           IO_MISUSE(&job->error, "--%s has no effect %s", name, reason);
}

/* A raster matters to a window that cannot be laid without it, or that has a direction. */
static bool check_options(io_job *job, const drawing *d) {
    const vicinal_request alone = io_request(job, NULL, 0);
    const vicinal_plan *unused = NULL;
    const bool uses_raster = !d->raster || d->plan.is_geodesic || io_option(job, "wedge") ||
                             vicinal_describe(job->context, &alone, &unused) != VICINAL_OK;
    bool ok = true;
    for (const vicinal_option_info *row = io_output_options; ok && row->name; row++) {
        ok = check_needed(job, row->name, job->output, "without OUT");
    }
    return ok &&
           check_needed(job, "result_nodata", false, "on a window, which has no missing cells") &&
           check_needed(job, "variable", d->raster, "without a raster to be like") &&
           check_needed(job, "like", uses_raster,
                        "unless a length has a unit, and no size of a cell is given");
}

static bool draw(io_job *job, drawing *d) {
    io_part like;
    if (d->raster) {
        const io_layout *layout = &d->raster->layout;
        io_describe_reader(&like, d->raster, &(vc_box){0, 0, 0, 1, layout->rows, layout->cols});
    }
    vicinal_request request =
        io_request(job, &(vicinal_data){.grid = &like.grid}, d->raster != NULL);
    if (!io_plan(job, &request, &like, d->raster, &d->plan) || !check_options(job, d)) {
        return false;
    }
    if (d->raster && d->plan.is_geodesic && !io_option(job, "latitude")) {
        io_remark(job, false, "at the latitude %g; --latitude chooses another", d->plan.origin[0]);
    }
    const bool is_volume = d->plan.axis_count == 3;
    d->layers = is_volume ? d->plan.shape[0] : 1;
    d->rows = d->plan.shape[is_volume];
    d->cols = d->plan.shape[is_volume + 1];
    d->weights = io_keep(job, (size_t)(d->layers * d->rows * d->cols) * sizeof *d->weights);
    vicinal_grid out;
    vicinal_grid_init(&out, sizeof out, d->weights, VICINAL_FLOAT64, d->plan.axis_count,
                      d->plan.shape);
    request.outputs = &(vicinal_data){.grid = &out};
    request.output_count = 1;
    if (!d->weights || !io_record(job, vicinal_call(job->context, &request))) {
        return false;
    }
    while (d->plan.is_geodesic && d->rows > 1 && is_empty_row(d, 0) &&
           is_empty_row(d, d->rows - 1)) {
        d->weights += d->cols;
        d->rows -= 2;
    }
    for (int64_t i = 0; i < d->layers * d->rows * d->cols; i++) {
        d->is_weighted |= d->weights[i] != 0 && d->weights[i] != 1;
    }
    return true;
}

static bool tell_cells(io_job *job, const drawing *d) {
    char *line = io_keep(job, (size_t)d->cols * WEIGHT_SIZE);
    for (int64_t y = 0; line && y < d->layers * d->rows; y++) {
        if (y && y % d->rows == 0) {
            io_tell(job, VICINAL_NEWS_RESULT, "");
        }
        char *end = line;
        for (const double *weight = d->weights + y * d->cols;
             weight < d->weights + (y + 1) * d->cols; weight++) {
            if (d->is_weighted) {
                end += snprintf(end, WEIGHT_SIZE, "%9.3g", *weight);
            } else {
                *end++ = *weight != 0 ? '#' : '.';
            }
            *end++ = ' ';
        }
        end[-1] = '\0';
        io_tell(job, VICINAL_NEWS_RESULT, line);
    }
    return line;
}

/* A footprint goes out as 0 and 1, in a picture too. */
static bool write_cells(io_job *job, const drawing *d) {
    io_layout layout = {
        .bands = 1, .rows = d->rows, .cols = d->cols, .type = VICINAL_FLOAT64, .axes = 2};
    if (d->plan.axis_count == 3) {
        io_set_shape(&layout, d->plan.shape, 3);
        layout.has_pages = true;
    }
    if (!d->is_weighted) {
        for (int64_t i = 0; i < d->layers * d->rows * d->cols; i++) {
            ((uint8_t *)d->weights)[i] = d->weights[i] != 0;
        }
        layout.type = VICINAL_UINT8;
        layout.palette = (io_palette){2, {{255, 255, 255, 255}, {24, 20, 70, 255}}};
    }
    io_output *output = io_create_output(
        job, &layout,
        (io_write_options){.inputs = {d->raster}, .other_input = io_option(job, "window")});
    return io_commit_output(job, output, output && io_write_all(job, output, &layout, d->weights));
}

static bool summarize(io_job *job, const drawing *d) {
    const long long cells = d->plan.window_cells;
    const long long rows = d->rows;
    const long long cols = d->cols;
    char line[96];
    char layers[32] = "";
    if (d->plan.axis_count == 3) {
        snprintf(layers, sizeof layers, "%lld x ", (long long)d->layers);
        io_add_members(job, ", \"layers\": %lld", (long long)d->layers);
    }
    snprintf(line, sizeof line, "%lld cells in %s%lld x %lld", cells, layers, rows, cols);
    io_tell(job, VICINAL_NEWS_RESULT, line);
    io_add_members(job, ", \"cells\": %lld, \"rows\": %lld, \"cols\": %lld, \"weighted\": %s",
                   cells, rows, cols, d->is_weighted ? "true" : "false");
    return io_summarize(job, "");
}

static bool run(io_job *job) {
    const char *path = job->input ? job->input : io_option(job, "like");
    const io_read_options options = {.variable = io_option(job, "variable"),
                                     .cache_bytes = CACHE_BYTES};
    drawing d = {0};
    const bool ok = (!io_option(job, "unscaled") ||
                     IO_MISUSE(&job->error, "--unscaled has no effect, since no cell is read")) &&
                    io_take_window_file(job) &&
                    (!path || (d.raster = io_as_plane(io_open_path(job, path, options), &options,
                                                      &job->error))) &&
                    draw(job, &d) && (job->output ? write_cells(job, &d) : tell_cells(job, &d)) &&
                    summarize(job, &d);
    io_close(d.raster);
    return ok;
}

static const vicinal_option_info options[] = {
    {IO_OPTION(TEXT, "like", "RASTER", "take the cells' size and units from this file")}, {0}};

const io_driver io_window_driver = {"window", .may_lack_input = true, .may_lack_output = true,
                                    .options = {options, io_input_options, io_output_options},
                                    .run = run};
