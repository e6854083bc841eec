#include "files/ops/grains/results.h"

#include "base/portable.h"

#include <stdlib.h>

#define MISSING_MATERIAL (-2) /* that of empty cells is −1 */

static io_layout picture_layout(const io_layout *labels, vicinal_type type) {
    io_layout layout = {.type = type, .is_rgb = type == VICINAL_UINT32, .place = labels->place};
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
static bool check_outputs(const cli_results *r) {
    cli_run *run = r->run;
    const char *path = run->operands[1];
    const bool draws =
        is_picture(&r->layout) || cli_value(run, "animate") || cli_value(run, "view");
    const char *drawing = cli_value(run, "slice")        ? "slice"
                          : cli_value(run, "boundaries") ? "boundaries"
                                                         : NULL;
    const char *typing = cli_value(run, "dtype")           ? "dtype"
                         : cli_value(run, "result-nodata") ? "result-nodata"
                                                           : NULL;
    if (drawing && !draws) {
        return IO_MISUSE(&run->error,
                         "--%s needs a picture, --view or --animate, but %s gets the labels",
                         drawing, path);
    }
    if (cli_value(run, "slice") && r->labels->layout.axes < 3) {
        return IO_MISUSE(&run->error, "--slice needs a volume, but these grains lie in a plane");
    }
    if (cli_value(run, "cell-size") &&
        (!io_has_extension(path, "vti mha") || cli_value(run, "format"))) {
        return IO_MISUSE(&run->error, "--cell-size needs a .vti or .mha, but %s has no spacing",
                         path);
    }
    if (typing && is_picture(&r->layout)) {
        return IO_MISUSE(&run->error, "--%s is for labels, but %s is a picture in color", typing,
                         path);
    }
    return !r->labels->missing || !is_picture(&r->layout) || r->layout.has_alpha ||
           IO_MISUSE(&run->error,
                     "the result has missing cells, which %s cannot state: draw a .png, or "
                     "write the labels to .tif, .vti, or another format with --result-nodata or a "
                     "float --dtype",
                     path);
}

/* A grain 0 is material 0. Otherwise grain 1 is. */
static void choose_materials(cli_results *r) {
    const cli_labels *labels = r->labels;
    r->first_material = 1;
    for (int64_t i = 0;
         labels->zero == VICINAL_ZERO_GRAIN && r->first_material && i < cli_label_count(labels);
         i++) {
        r->first_material = labels->cells[i] != 0;
    }
    r->layout.type = VICINAL_INT32;
    r->layout.nodata = labels->missing ? vicinal_integer(MISSING_MATERIAL) : r->layout.nodata;
}

static bool choose_layout(cli_results *r) {
    cli_run *run = r->run;
    const char *path = run->operands[1];
    double spacing = NAN;
    r->layout = r->labels->layout;
    r->slice = r->layout.bands / 2;
    if (!cli_integer(run, "slice", 0, r->layout.bands - 1, &r->slice) ||
        !cli_real(run, "cell-size", &spacing)) {
        return false;
    }
    if (spacing <= 0 || isinf(spacing)) {
        return IO_MISUSE(&run->error, "--cell-size must be above 0, not %g", spacing);
    }
    for (int i = 0; spacing > 0 && i < 3; i++) {
        r->layout.spacing[i] = spacing;
    }
    if (cli_label_count(r->labels) == 0) {
        return IO_MISUSE(&run->error, "%s has no cells", run->operands[0]);
    }
    if (io_has_extension(path, "pgm pbm pnm")) {
        return IO_MISUSE(&run->error, "%s cannot hold the colors of grains: write .png or .ppm",
                         path);
    }
    if (io_has_extension(path, "png ppm jpg jpeg bmp gif webp")) {
        const bool is_own = io_has_extension(path, "png ppm") && !cli_value(run, "format");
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
    if (is_picture(&r->layout) && r->labels->layout.bands > 1 && !cli_value(run, "slice")) {
        cli_remark(
            run, true,
            "drawing only layer %lld; --slice chooses another, and .npy or .vti holds them all",
            (long long)r->slice);
    }
    return check_outputs(r);
}

/* label, size, the centroid from x on, neighbors */
static int64_t stats_columns(const cli_results *r) { return r->labels->layout.axes > 2 ? 6 : 5; }

static bool create_other(cli_results *r, const char *flag, const char *extensions, io_layout layout,
                         io_write_options options, io_output **output) {
    cli_run *run = r->run;
    const char *path = cli_value(run, flag);
    if (!path) {
        return true;
    }
    if (!io_has_extension(path, extensions)) {
        return IO_MISUSE(&run->error, "--%s must name a .%.3s file, not '%s'", flag, extensions,
                         path);
    }
    options.overwrite = cli_value(run, "overwrite");
    options.interrupted = &cli_interrupted;
    return (*output = io_create(path, &layout, &options, &run->error)) &&
           (!io_share_path(*output, r->out) ||
            IO_MISUSE(&run->error, "--%s must name another file than OUT", flag));
}

bool cli_begin_results(cli_results *r, const io_reader *input) {
    const io_layout *grid = &r->labels->layout;
    const io_layout table = {
        .bands = 1, .cols = stats_columns(r), .type = VICINAL_FLOAT64, .axes = 2};
    const char *heading = table.cols == 6 ? "label,size,centroid_x,centroid_y,centroid_z,neighbors"
                                          : "label,size,centroid_x,centroid_y,neighbors";
    return choose_layout(r) &&
           (r->pixels = cli_allocate(r->run, grid->rows * grid->cols, sizeof(uint32_t))) &&
           (r->out =
                cli_create(r->run, &r->layout,
                           (io_write_options){
                               .input = input,
                               .name = r->layout.type == VICINAL_INT32 ? "material" : "labels"})) &&
           (!r->labels->missing || is_picture(&r->layout) ||
            io_expect_missing(r->out, &r->run->error)) &&
           create_other(r, "stats", "csv txt", table,
                        (io_write_options){.input = input, .heading = heading}, &r->stats) &&
           create_other(r, "animate", "gif", picture_layout(grid, VICINAL_UINT8),
                        (io_write_options){.input = input, .is_animation = true}, &r->animation);
}

bool cli_draw_labels(const cli_results *r, int64_t slice, vicinal_type type) {
    const io_layout *grid = &r->labels->layout;
    const vicinal_view layer = vicinal_host_view(r->labels->cells + slice * grid->rows * grid->cols,
                                                 VICINAL_UINT32, grid->rows, grid->cols);
    const vicinal_view pixels = vicinal_host_view(r->pixels, type, grid->rows, grid->cols);
    const vicinal_grain_options options = cli_grain_options(r->labels);
    return cli_check(r->run, vicinal_color_grains_with(r->run->context, &layer, &pixels,
                                                       cli_value(r->run, "boundaries"), &options));
}

bool cli_add_frame(const cli_results *r) {
    return !r->animation ||
           (cli_draw_labels(r, r->slice, VICINAL_UINT8) &&
            io_write(r->animation, 0, 0, r->labels->layout.rows, r->pixels, &r->run->error));
}

/* Materials are counted from 0. */
static bool count_from_zero(cli_results *r) {
    uint32_t *cells = r->labels->cells;
    const double nodata = io_number_value(r->labels->layout.nodata);
    const int64_t empty = cli_label_count(r->labels) - r->labels->missing - r->filled;
    for (int64_t i = 0; i < cli_label_count(r->labels); i++) {
        if (cells[i] != nodata && cells[i] > INT32_MAX + r->first_material) {
            return IO_MISUSE(&r->run->error, "%s cannot hold the label %u: write .tif",
                             r->run->operands[1], cells[i]);
        }
        cells[i] = cells[i] == nodata ? (uint32_t)MISSING_MATERIAL : cells[i] - r->first_material;
    }
    if (empty) {
        cli_remark(r->run, true, "%lld cells are empty, and get the material -1", (long long)empty);
    }
    if (r->labels->missing && !cli_value(r->run, "result-nodata") && !cli_value(r->run, "dtype")) {
        cli_remark(
            r->run, true,
            "%lld cells are missing, and get the material -2; --result-nodata chooses another",
            (long long)r->labels->missing);
    }
    return true;
}

/* The labels are not needed any more, so the planes of red, green and blue take their place. */
static bool write_channels(const cli_results *r) {
    const int64_t count = r->layout.rows * r->layout.cols;
    uint8_t *planes = (uint8_t *)r->labels->cells;
    for (int64_t i = 0; i < 3 * count; i++) {
        planes[i] = ((const uint8_t *)r->pixels)[i % count * 4 + i / count];
    }
    return cli_write_all(r->run, r->out, &r->layout, planes);
}

static bool write_out(cli_results *r) {
    if (is_picture(&r->layout) && r->layout.bands == 3) {
        return cli_draw_labels(r, r->slice, VICINAL_UINT32) && write_channels(r);
    }
    if (is_picture(&r->layout)) {
        return cli_draw_labels(r, r->slice, r->layout.type) &&
               cli_write_all(r->run, r->out, &r->layout, r->pixels);
    }
    return (r->layout.type != VICINAL_INT32 || count_from_zero(r)) &&
           cli_write_all(r->run, r->out, &r->layout, r->labels->cells);
}

static bool write_stats(cli_results *r) {
    const vicinal_view view = cli_labels_view(r->labels);
    const vicinal_grain_table *table = NULL;
    const vicinal_grain_options options = cli_grain_options(r->labels);
    bool ok = cli_check(
        r->run, vicinal_grain_stats_with(r->run->context, &view, r->boundary, &options, &table));
    for (r->grains = 0; ok && r->grains < table->count; r->grains++) {
        const int64_t i = r->grains;
        const double *centroid = table->centroids + 3 * i;
        double row[6] = {table->labels[i], (double)table->sizes[i], centroid[2], centroid[1],
                         centroid[0]};
        row[stats_columns(r) - 1] = (double)table->neighbors[i];
        r->filled += table->sizes[i];
        ok = !r->stats || io_write(r->stats, 0, i, 1, row, &r->run->error);
    }
    return ok;
}

/* All are complete before the first replaces an old one. */
bool cli_end_results(cli_results *r, bool is_well) {
    io_output *const outputs[] = {r->stats, r->animation, r->out};
    bool ok = is_well && write_stats(r) && write_out(r);
    for (int i = 0; i < VC_COUNT(outputs); i++) {
        ok = ok && (!outputs[i] || io_finish(outputs[i], &r->run->error));
    }
    for (int i = 0; i < VC_COUNT(outputs); i++) {
        ok = outputs[i] ? cli_commit(r->run, outputs[i], ok) : ok;
    }
    free(r->pixels);
    return ok;
}
