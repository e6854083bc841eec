#include "cli/results.h"

#include "core/portable.h"

#include <stdlib.h>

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
        r->layout.type = VICINAL_INT32;
    }
    if (is_picture(&r->layout) && r->labels->layout.bands > 1 && !cli_value(run, "slice")) {
        cli_remark(run, false,
                   "drawing layer %lld; --slice chooses another, and .npy or .vti holds them all",
                   (long long)r->slice);
    }
    if (cli_value(run, "boundaries") && !is_picture(&r->layout) && !cli_value(run, "animate") &&
        !cli_value(run, "view")) {
        cli_remark(run, true, "--boundaries is for pictures: %s gets the labels", run->operands[1]);
    }
    return true;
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
    return cli_check(r->run, vicinal_color_grains(r->run->context, &layer, &pixels,
                                                  cli_value(r->run, "boundaries")));
}

bool cli_add_frame(const cli_results *r) {
    return !r->animation ||
           (cli_draw_labels(r, r->slice, VICINAL_UINT8) &&
            io_write(r->animation, 0, 0, r->labels->layout.rows, r->pixels, &r->run->error));
}

/* Materials are counted from 0. */
static bool count_from_zero(cli_results *r) {
    const int64_t cells = cli_label_count(r->labels);
    for (int64_t i = 0; i < cells; i++) {
        if (r->labels->cells[i] > 1U << 31) {
            return IO_MISUSE(&r->run->error, "%s cannot hold the label %u: write .npy",
                             r->run->operands[1], r->labels->cells[i]);
        }
        r->labels->cells[i]--;
    }
    if (r->filled < cells) {
        cli_remark(r->run, true, "%lld cells are empty, and get the material -1",
                   (long long)(cells - r->filled));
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
    bool ok = cli_check(r->run, vicinal_grain_stats(r->run->context, &view, r->boundary, &table));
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
