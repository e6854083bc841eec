#include "files/ops/grains/results.h"

#include "files/ops/drivers.h"
#include "files/raster/pvd.h"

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

static bool writes_collection(const io_job *job) {
    return io_option(job, "animate") && io_has_extension(io_option(job, "animate"), "pvd");
}

/* Whether --every spaces the frames of a window or a .gif. */
static bool has_drawn_frames(const io_job *job) {
    return io_option(job, "view") || (io_option(job, "animate") && !writes_collection(job));
}

/* The flag that names the series, whether or not it is given. */
static const char *series_flag(const io_job *job) {
    const bool is_stats =
        io_option(job, "every") && !has_drawn_frames(job) && !io_option(job, "series");
    return is_stats ? "stats" : "series";
}

/* Refuses a flag that would have no effect on these outputs, and a picture that loses missing
 * cells. */
static bool check_outputs(const io_results *r) {
    io_job *job = r->job;
    const char *path = job->output;
    const bool draws = is_picture(&r->layout) || has_drawn_frames(job);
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
        return IO_MISUSE(
            &job->error,
            "--%s needs a picture, --view or an --animate in .gif, but %s gets the labels", drawing,
            path);
    }
    if (io_option(job, "slice") && r->labels->layout.axes < 3) {
        return IO_MISUSE(&job->error, "--slice needs a volume, but these grains lie in a plane");
    }
    if (io_option(job, "cell_size") && !writes_collection(job) &&
        !io_option(job, series_flag(job)) &&
        (!io_has_extension(path, "vti mha") || io_option(job, "format"))) {
        return IO_MISUSE(&job->error,
                         "--cell-size needs a .vti, .mha, .pvd or series, but %s has no spacing",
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
static io_layout choose_materials(io_results *r) {
    const io_labels *labels = r->labels;
    io_layout layout = labels->layout;
    r->first_material = 1;
    for (int64_t i = 0;
         labels->zero == VICINAL_ZERO_GRAIN && r->first_material && i < io_label_count(labels);
         i++) {
        r->first_material = labels->cells[i] != 0;
    }
    layout.type = VICINAL_INT32;
    layout.nodata = labels->missing ? vicinal_integer(MISSING_MATERIAL) : layout.nodata;
    return layout;
}

/* One side, or those of the grid's axes from the first. */
static bool take_cell_size(io_job *job, io_layout *grid) {
    const char *text = io_option(job, "cell_size");
    double sides[3] = {0};
    int count = 0;
    bool ok = true;
    for (const char *next = text; ok && next; count++) {
        char *end = NULL;
        const double side = strtod(next, &end);
        ok = count < 3 && side > 0 && !isinf(side) && (!*end || *end == ',');
        sides[count % 3] = side;
        next = *end ? end + 1 : NULL;
    }
    for (int i = 0; ok && text && i < 3; i++) {
        grid->spacing[i] = sides[i < count ? count - 1 - i : count - 1];
    }
    return (ok && (count < 2 || count == grid->axes)) ||
           IO_MISUSE(&job->error,
                     "--cell-size must be a number above 0, or one for each of %d axes, not '%s'",
                     grid->axes, text);
}

static bool choose_layout(io_results *r) {
    io_job *job = r->job;
    const char *path = job->output;
    io_layout *grid = &r->labels->layout;
    r->slice = grid->bands / 2;
    if (!io_take_integer(job, "slice", 0, grid->bands - 1, &r->slice) ||
        !take_cell_size(job, grid)) {
        return false;
    }
    r->layout = *grid;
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
        r->layout = choose_materials(r);
    }
    if (is_picture(&r->layout) && r->labels->layout.bands > 1 && !io_option(job, "slice")) {
        io_remark(
            job, true,
            "drawing only layer %lld; --slice chooses another, and .npy or .vti holds them all",
            (long long)r->slice);
    }
    return check_outputs(r);
}

#define OUTPUTS(r)                                                                                 \
    { (r)->stats, (r)->series.output, (r)->animation, (r)->out }

static io_write_options with_inputs(const io_results *r, const io_reader *input) {
    return (io_write_options){
        .inputs = {input, r->tables.orientations.reader, r->tables.stored_energy.reader},
        .overwrite = io_option(r->job, "overwrite"),
        .job = r->job};
}

/* Creates the table that a flag names, if it is given; or with no flag, OUT. */
static bool create_table(io_results *r, const char *flag, const io_reader *input,
                         int (*describe)(const io_results *, char *), io_output **output) {
    io_job *job = r->job;
    const char *path = flag ? io_option(job, flag) : job->output;
    char heading[IO_HEADING_SIZE];
    const io_layout layout = {
        .bands = 1, .cols = describe(r, heading), .type = VICINAL_FLOAT64, .axes = 2};
    io_write_options options = with_inputs(r, input);
    options.heading = heading;
    r->layout = flag ? r->layout : layout;
    if (path && !io_has_extension(path, "csv txt")) {
        return IO_MISUSE(&job->error, "--%s must name a .csv file, not '%s'", flag ? flag : "out",
                         path);
    }
    return !path || (*output = io_create(path, &layout, &options, &job->error));
}

static bool create_tables(io_results *r, const io_reader *input) {
    io_job *job = r->job;
    const char *flag = series_flag(job);
    if (io_option(job, "stats") && io_option(job, "every") && has_drawn_frames(job) &&
        !io_option(job, "series")) {
        io_remark(job, false,
                  "--every spaces the frames here, so --stats lists the final grains; --series "
                  "writes a time series");
    }
    return (strcmp(flag, "stats") == 0 ||
            create_table(r, "stats", input, io_stats_heading, &r->stats)) &&
           (!io_option(job, flag) ||
            (io_begin_series(r) &&
             create_table(r, flag, input, io_series_heading, &r->series.output)));
}

static bool create_animation(io_results *r, const io_reader *input) {
    io_error *error = &r->job->error;
    const char *path = io_option(r->job, "animate");
    io_write_options options = with_inputs(r, input);
    if (!path) {
        return true;
    }
    if (!io_has_extension(path, "gif pvd")) {
        return IO_MISUSE(error, "--animate must name a .gif or .pvd file, not '%s'", path);
    }
    const bool is_gif = !writes_collection(r->job);
    const io_layout layout =
        is_gif ? picture_layout(&r->labels->layout, VICINAL_UINT8) : choose_materials(r);
    options.is_animation = is_gif;
    options.name = is_gif ? NULL : "material";
    r->animation = is_gif ? io_create(path, &layout, &options, error)
                          : io_create_collection(path, &layout, options, error);
    return r->animation && (is_gif || !io_is_frame_of(r->animation, r->out) ||
                            IO_MISUSE(error, "%s is named as a frame of %s: choose another name",
                                      r->job->output, path));
}

static bool check_paths_differ(const io_results *r) {
    io_output *const outputs[] = OUTPUTS(r);
    const char *const flags[] = {"stats", series_flag(r->job), "animate"};
    for (int i = 0; i < VC_COUNT(flags); i++) {
        for (int k = i + 1; outputs[i] && k < VC_COUNT(outputs); k++) {
            if (outputs[k] && io_share_path(outputs[i], outputs[k])) {
                return IO_MISUSE(&r->job->error, "--%s must name another file than %s", flags[i],
                                 outputs[k] == r->out ? "OUT" : VC_OPTION_MARK "series");
            }
        }
    }
    return true;
}

bool io_begin_results(io_results *r, const io_reader *input) {
    const io_layout *grid = &r->labels->layout;
    if (r->job->driver == &io_grain_stats_driver) {
        io_tell(r->job, VICINAL_NEWS_WRITING, "");
        return create_table(r, NULL, input, io_stats_heading, &r->stats);
    }
    if (!choose_layout(r)) {
        return false;
    }
    io_write_options options = with_inputs(r, input);
    options.name = r->layout.type == VICINAL_INT32 ? "material" : "labels";
    return (r->pixels = io_calloc(r->job, grid->rows * grid->cols, sizeof(uint32_t))) &&
           (r->out = io_create_output(r->job, &r->layout, options)) &&
           (!r->labels->missing || is_picture(&r->layout) ||
            io_expect_missing(r->out, &r->job->error)) &&
           create_tables(r, input) && create_animation(r, input) && check_paths_differ(r);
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

/* Writes the labels as materials, which are counted from 0, a layer at a time. */
static bool write_materials(const void *results, io_output *output) {
    const io_results *r = results;
    const io_layout *grid = &r->labels->layout;
    const int64_t count = grid->rows * grid->cols;
    const double nodata = io_number_value(grid->nodata);
    uint32_t *materials = r->pixels;
    bool ok = true;
    for (int64_t band = 0; ok && band < grid->bands; band++) {
        const uint32_t *cells = r->labels->cells + band * count;
        for (int64_t i = 0; i < count; i++) {
            if (cells[i] != nodata && cells[i] > INT32_MAX + r->first_material) {
                return IO_MISUSE(&r->job->error, "%s cannot hold the label %u: write .tif",
                                 output == r->out ? r->job->output : io_option(r->job, "animate"),
                                 cells[i]);
            }
            materials[i] =
                cells[i] == nodata ? (uint32_t)MISSING_MATERIAL : cells[i] - r->first_material;
        }
        for (int64_t row = 0; ok && row < grid->rows; row += IO_STRIP_ROWS) {
            ok = IO_GOES_ON(r->job, &r->job->error) &&
                 io_write(output, band, row, vc_min(IO_STRIP_ROWS, grid->rows - row),
                          materials + row * grid->cols, &r->job->error);
        }
    }
    return ok;
}

bool io_add_frame(io_results *r, int64_t step) {
    io_error *error = &r->job->error;
    if (r->series.output && !io_add_series_row(r, step)) {
        return false;
    }
    if (writes_collection(r->job)) {
        return io_add_to_collection(r->animation, step, write_materials, r, error);
    }
    return !r->animation ||
           (io_draw_labels(r, r->slice, VICINAL_UINT8) &&
            io_write(r->animation, 0, 0, r->labels->layout.rows, r->pixels, error));
}

static void warn_of_materials(const io_results *r) {
    const int64_t empty = io_label_count(r->labels) - r->labels->missing - r->filled;
    if (empty) {
        io_remark(r->job, true, "%lld cells are empty, and get the material -1", (long long)empty);
    }
    if (r->labels->missing && !io_option(r->job, "result_nodata") && !io_option(r->job, "dtype")) {
        io_remark(
            r->job, true,
            "%lld cells are missing, and get the material -2; --result-nodata chooses another",
            (long long)r->labels->missing);
    }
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
    if (r->layout.type == VICINAL_INT32) {
        warn_of_materials(r);
        return write_materials(r, r->out);
    }
    return io_write_all(r->job, r->out, &r->layout, r->labels->cells);
}

/* All are complete before the first replaces an old one. */
bool io_end_results(io_results *r, bool is_well) {
    io_output *const outputs[] = OUTPUTS(r);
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
