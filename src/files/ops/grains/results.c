#include "files/ops/grains/results.h"

#include "files/ops/drivers.h"

#include <stdlib.h>

#define MISSING_MATERIAL (-2) /* that of empty cells is −1 */

static io_layout picture_layout(const io_layout *labels, vicinal_type type) {
    io_layout layout = {.type = type,
                        .is_rgb = type == VICINAL_UINT32,
                        .place = labels->place,
                        .look = labels->look};
    io_set_shape(&layout, (const int64_t[]){labels->rows, labels->cols}, 2);
    layout.palette.count = layout.is_rgb ? 0 : 256;
    for (int i = 0; i < layout.palette.count; i++) {
        const uint32_t color = vicinal_grain_color((uint32_t)i);
        memcpy(layout.palette.colors[i], &color, sizeof color);
    }
    memset(layout.palette.colors[VICINAL_BOUNDARY_INDEX], 0, 3);
    return layout;
}

static bool is_picture(const io_layout *layout) {
    return layout->is_rgb || (layout->type == VICINAL_UINT8 && layout->palette.count);
}

/* Refuses a flag that would have no effect on these outputs, and a picture that loses missing
 * cells. */
static bool check_outputs(const io_results *r) {
    io_job *job = r->job;
    const char *path = job->output;
    const bool draws =
        is_picture(&r->layout) || io_option(job, "animate") || io_option(job, "view");
    const char *drawing = io_option(job, "slice")        ? "slice"
                          : io_option(job, "boundaries") ? "boundaries"
                                                         : NULL;
    const char *typing = io_option(job, "dtype")           ? "dtype"
                         : io_option(job, "result_nodata") ? "result_nodata"
                                                           : NULL;
    if (job->driver == &io_color_grains_driver && !draws) {
        return IO_MISUSE(&job->error, "%s must be a picture, such as a .png", path);
    }
    if (drawing && !draws) {
        return IO_MISUSE(&job->error,
                         "--%s needs a picture, --view or --animate, but %s gets the labels",
                         drawing, path);
    }
    if (io_option(job, "slice") && r->labels->layout.axes < 3) {
        return IO_MISUSE(&job->error, "--slice needs a volume, but these grains lie in a plane");
    }
    if (io_option(job, "cell_size") &&
        (!io_has_extension(path, "vti mha") || io_option(job, "format"))) {
        return IO_MISUSE(&job->error, "--cell-size needs a .vti or .mha, but %s has no spacing",
                         path);
    }
    if (typing && is_picture(&r->layout)) {
        return IO_MISUSE(&job->error, "--%s is for labels, but %s is a picture in color", typing,
                         path);
    }
    return !r->labels->missing || !is_picture(&r->layout) || r->layout.has_alpha ||
           IO_MISUSE(&job->error,
                     "the result has missing cells, which %s cannot state: draw a .png, or "
                     "write the labels to .tif, .vti, or another format with --result-nodata or a "
                     "float --dtype",
                     path);
}

/* A grain 0 is material 0. Otherwise grain 1 is. */
static void choose_materials(io_results *r) {
    const io_labels *labels = r->labels;
    r->first_material = 1;
    for (int64_t i = 0;
         labels->zero == VICINAL_ZERO_GRAIN && r->first_material && i < io_label_count(labels);
         i++) {
        r->first_material = labels->cells[i] != 0;
    }
    r->layout.type = VICINAL_INT32;
    r->layout.nodata = labels->missing ? vicinal_integer(MISSING_MATERIAL) : r->layout.nodata;
}

static bool choose_layout(io_results *r) {
    io_job *job = r->job;
    const char *path = job->output;
    double spacing = NAN;
    r->layout = r->labels->layout;
    r->slice = r->layout.bands / 2;
    if (!io_take_integer(job, "slice", 0, r->layout.bands - 1, &r->slice) ||
        !io_take_real(job, "cell_size", &spacing)) {
        return false;
    }
    if (spacing <= 0 || isinf(spacing)) {
        return IO_MISUSE(&job->error, "--cell-size must be above 0, not %g", spacing);
    }
    for (int i = 0; spacing > 0 && i < 3; i++) {
        r->layout.spacing[i] = spacing;
    }
    if (io_label_count(r->labels) == 0) {
        return IO_MISUSE(&job->error, "%s has no cells", job->input);
    }
    if (io_has_extension(path, "pgm pbm pnm")) {
        return IO_MISUSE(&job->error, "%s cannot hold the colors of grains: write .png or .ppm",
                         path);
    }
    if (io_path_is(path, IO_FOR_PICTURES)) {
        const bool is_own = io_has_extension(path, "png ppm") && !io_option(job, "format");
        r->layout = picture_layout(&r->layout,
                                   io_has_extension(path, "gif") ? VICINAL_UINT8 : VICINAL_UINT32);
        r->layout.has_alpha = is_own && r->labels->missing && io_has_extension(path, "png");
        if (r->layout.is_rgb && !is_own) {
            r->layout = (io_layout){.bands = 3,
                                    .rows = r->layout.rows,
                                    .cols = r->layout.cols,
                                    .type = VICINAL_UINT8,
                                    .axes = 2,
                                    .is_rgb = true,
                                    .place = r->layout.place};
        }
    } else if (io_has_extension(path, "vti")) {
        choose_materials(r);
    }
    if (is_picture(&r->layout) && r->labels->layout.bands > 1 && !io_option(job, "slice")) {
        io_remark(
            job, true,
            "drawing only layer %lld; --slice chooses another, and .npy or .vti holds them all",
            (long long)r->slice);
    }
    return check_outputs(r);
}

static bool create_other(io_results *r, const char *flag, const char *extensions, io_layout layout,
                         io_write_options options, io_output **output) {
    io_job *job = r->job;
    const bool is_main = !r->out;
    const char *path = is_main ? job->output : io_option(job, flag);
    if (!path) {
        return true;
    }
    if (!io_has_extension(path, extensions)) {
        return IO_MISUSE(&job->error, "--%s must name a .%.3s file, not '%s'",
                         is_main ? "out" : flag, extensions, path);
    }
    options.overwrite = io_option(job, "overwrite");
    options.job = job;
    return (*output = io_create(path, &layout, &options, &job->error)) &&
           (is_main || !io_share_path(*output, r->out) ||
            IO_MISUSE(&job->error, "--%s must name another file than OUT", flag));
}

bool io_begin_results(io_results *r, const io_reader *input) {
    const io_layout *grid = &r->labels->layout;
    const io_layout table = {
        .bands = 1, .cols = io_stats_columns(r), .type = VICINAL_FLOAT64, .axes = 2};
    const char *heading = table.cols == 6 ? "label,size,centroid_x,centroid_y,centroid_z,neighbors"
                                          : "label,size,centroid_x,centroid_y,neighbors";
    const io_write_options stats = {.inputs = {input}, .heading = heading};
    if (r->job->driver == &io_grain_stats_driver) {
        r->layout = table;
        io_tell(r->job, VICINAL_NEWS_WRITING, "");
        return create_other(r, "stats", "csv txt", table, stats, &r->stats);
    }
    return choose_layout(r) &&
           (r->pixels = io_calloc(r->job, grid->rows * grid->cols, sizeof(uint32_t))) &&
           (r->out = io_create_output(r->job, &r->layout,
                                      (io_write_options){.inputs = {input},
                                                         .name = r->layout.type == VICINAL_INT32
                                                                     ? "material"
                                                                     : "labels"})) &&
           (!r->labels->missing || is_picture(&r->layout) ||
            io_expect_missing(r->out, &r->job->error)) &&
           create_other(r, "stats", "csv txt", table, stats, &r->stats) &&
           create_other(r, "animate", "gif", picture_layout(grid, VICINAL_UINT8),
                        (io_write_options){.inputs = {input}, .is_animation = true}, &r->animation);
}

bool io_draw_labels(const io_results *r, int64_t slice, vicinal_type type) {
    const io_layout *grid = &r->labels->layout;
    const vicinal_option options[] = {{"boundaries", .text = io_option(r->job, "boundaries")},
                                      {"zero", .text = io_option(r->job, "zero")}};
    io_part layer;
    io_part pixels;
    io_plain_part(&pixels, r->pixels, type, &(vc_box){0, 0, 0, 1, grid->rows, grid->cols});
    return io_call_aside(r->job, "color_grains", io_labels_part(&layer, r->labels, slice, 1),
                         (vicinal_data){.grid = &pixels.grid}, options, VC_COUNT(options)) &&
           io_record_for(r->job, &io_color_grains_driver);
}

bool io_add_frame(const io_results *r) {
    return !r->animation ||
           (io_draw_labels(r, r->slice, VICINAL_UINT8) &&
            io_write(r->animation, 0, 0, r->labels->layout.rows, r->pixels, &r->job->error));
}

/* Materials are counted from 0. */
static bool count_from_zero(io_results *r) {
    uint32_t *cells = r->labels->cells;
    const double nodata = io_number_value(r->labels->layout.nodata);
    const int64_t empty = io_label_count(r->labels) - r->labels->missing - r->filled;
    for (int64_t i = 0; i < io_label_count(r->labels); i++) {
        if (cells[i] != nodata && cells[i] > INT32_MAX + r->first_material) {
            return IO_MISUSE(&r->job->error, "%s cannot hold the label %u: write .tif",
                             r->job->output, cells[i]);
        }
        cells[i] = cells[i] == nodata ? (uint32_t)MISSING_MATERIAL : cells[i] - r->first_material;
    }
    if (empty) {
        io_remark(r->job, true, "%lld cells are empty, and get the material -1", (long long)empty);
    }
    if (r->labels->missing && !io_option(r->job, "result_nodata") && !io_option(r->job, "dtype")) {
        io_remark(
            r->job, true,
            "%lld cells are missing, and get the material -2; --result-nodata chooses another",
            (long long)r->labels->missing);
    }
    return true;
}

/* The labels are not needed any more, so the planes of red, green and blue take their place. */
static bool write_channels(const io_results *r) {
    const int64_t count = r->layout.rows * r->layout.cols;
    uint8_t *planes = (uint8_t *)r->labels->cells;
    for (int64_t i = 0; i < 3 * count; i++) {
        planes[i] = ((const uint8_t *)r->pixels)[i % count * 4 + i / count];
    }
    return io_write_all(r->job, r->out, &r->layout, planes);
}

static bool write_out(io_results *r) {
    if (is_picture(&r->layout) && r->layout.bands == 3) {
        return io_draw_labels(r, r->slice, VICINAL_UINT32) && write_channels(r);
    }
    if (is_picture(&r->layout)) {
        return io_draw_labels(r, r->slice, r->layout.type) &&
               io_write_all(r->job, r->out, &r->layout, r->pixels);
    }
    return (r->layout.type != VICINAL_INT32 || count_from_zero(r)) &&
           io_write_all(r->job, r->out, &r->layout, r->labels->cells);
}

/* All are complete before the first replaces an old one. */
bool io_end_results(io_results *r, bool is_well) {
    io_output *const outputs[] = {r->stats, r->animation, r->out};
    bool ok = is_well && io_write_stats(r) && (!r->out || write_out(r));
    for (int i = 0; i < VC_COUNT(outputs); i++) {
        ok = ok && (!outputs[i] || io_finish(outputs[i], &r->job->error));
    }
    for (int i = 0; i < VC_COUNT(outputs); i++) {
        ok = outputs[i] ? io_commit_output(r->job, outputs[i], ok) : ok;
    }
    free(r->pixels);
    return ok;
}
