#include "files/job/classes.h"

#include "files/job/scan.h"

/* A reader turns the value of --nodata into the file's own, so the library would see only that. */
bool cli_check_classes(const cli_strips *strips, const vicinal_number *classes, size_t count) {
    cli_run *run = strips->run;
    const io_layout *layout = &strips->reader->layout;
    io_read_options given = {0};
    return !classes || (cli_take_nodata(run, &given) &&
                        cli_check(run, vicinal_check_classes(run->context, classes, count,
                                                             layout->type, layout->nodata)) &&
                        cli_check(run, vicinal_check_classes(run->context, classes, count,
                                                             layout->type, given.nodata)));
}

static bool has_colors(const io_palette *palette) {
    bool found = false;
    for (int i = 0; i < palette->count; i++) {
        const uint8_t *color = palette->colors[i];
        found |= color[0] != color[1] || color[1] != color[2];
    }
    return found;
}

static bool check_binary(const cli_strips *strips, const vicinal_view *cells,
                         const vicinal_view *mask, void *state) {
    (void)state;
    const io_reader *reader = strips->reader;
    const double nodata = io_stored_value(reader->layout.nodata, cells->type);
    const uint8_t *is_masked = mask ? mask->data : NULL;
    for (int64_t i = 0; i < cells->rows * cells->cols; i++) {
        const double value = io_value_at(cells->data, i, cells->type, reader->is_swapped);
        if (value != 0 && value != 1 && value != nodata && !isnan(value) &&
            !(is_masked && is_masked[i])) {
            return IO_MISUSE(&strips->run->error,
                             "%s has a color table, so its values, such as %g, are classes: list "
                             "those that count with --classes, or pass --as-values to sum them",
                             reader->path, value);
        }
    }
    return true;
}

bool cli_check_amounts(const cli_strips *strips) {
    return cli_value(strips->run, "as-values") || !has_colors(&strips->reader->layout.palette) ||
           cli_scan_input(strips, check_binary, NULL);
}
