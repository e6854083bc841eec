#include "files/job/windows.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_CELLS (1 << 26)
#define CACHE_BYTES (16 << 20)

typedef struct drawing {
    double *all;
    const double *weights; /* without the empty rows that a globe's reach adds */
    int64_t rows, cols, cells;
    bool is_weighted;
} drawing;

static bool is_empty_row(const drawing *d, int64_t row) {
    bool is_empty = true;
    for (int64_t x = 0; x < d->cols; x++) {
        is_empty &= d->weights[row * d->cols + x] == 0;
    }
    return is_empty;
}

static bool draw(cli_run *run, const vicinal_window *window, drawing *d) {
    if (!cli_check(run,
                   vicinal_window_measure(run->context, window, &d->rows, &d->cols, &d->cells))) {
        return false;
    }
    d->rows = 2 * d->rows + 1;
    d->cols = 2 * d->cols + 1;
    if (d->rows * d->cols > MOST_CELLS) {
        return IO_MISUSE(&run->error,
                         "the window holds %lld cells in %lld x %lld, too many to draw",
                         (long long)d->cells, (long long)d->rows, (long long)d->cols);
    }
    d->weights = d->all = cli_allocate(run, d->rows * d->cols, sizeof *d->all);
    if (!d->all || !cli_check(run, vicinal_window_draw(run->context, window, d->all))) {
        return false;
    }
    while (window->semi_major_axis > 0 && d->rows > 1 && is_empty_row(d, 0) &&
           is_empty_row(d, d->rows - 1)) {
        d->weights += d->cols;
        d->rows -= 2;
    }
    for (int64_t i = 0; i < d->rows * d->cols; i++) {
        d->is_weighted |= d->weights[i] != 0 && d->weights[i] != 1;
    }
    return true;
}

static void print_cells(const drawing *d) {
    for (int64_t i = 0; i < d->rows * d->cols; i++) {
        if (d->is_weighted) {
            printf("%9.3g", d->weights[i]);
        } else {
            putchar(d->weights[i] != 0 ? '#' : '.');
        }
        putchar((i + 1) % d->cols ? ' ' : '\n');
    }
}

/* A footprint goes out as 0 and 1, in a picture too, so that --window reads it back. */
static bool write_cells(cli_run *run, const io_reader *raster, drawing *d) {
    io_layout layout = {
        .bands = 1, .rows = d->rows, .cols = d->cols, .type = VICINAL_FLOAT64, .axes = 2};
    const void *cells = d->weights;
    if (!d->is_weighted) {
        uint8_t *bytes = (uint8_t *)d->all;
        for (int64_t i = 0; i < d->rows * d->cols; i++) {
            bytes[i] = d->weights[i] != 0;
        }
        cells = bytes;
        layout.type = VICINAL_UINT8;
        layout.palette = (io_palette){2, {{255, 255, 255, 255}, {24, 20, 70, 255}}};
    }
    run->operands[1] = run->operands[0];
    io_output *output = cli_create(
        run, &layout, (io_write_options){.input = raster, .other_input = cli_value(run, "window")});
    return cli_commit(run, output, output && cli_write_all(run, output, &layout, cells));
}

static bool show(cli_run *run, const io_reader *raster, drawing *d) {
    const long long cells = d->cells;
    const long long rows = d->rows;
    const long long cols = d->cols;
    if (run->operands[0] && !write_cells(run, raster, d)) {
        return false;
    }
    if (cli_value(run, "json")) {
        printf("{\"command\": \"window\", \"cells\": %lld, \"rows\": %lld, \"cols\": %lld, "
               "\"weighted\": %s}\n",
               cells, rows, cols, d->is_weighted ? "true" : "false");
        return true;
    }
    if (!run->operands[0]) {
        print_cells(d);
    }
    printf("%lld cells in %lld x %lld\n", cells, rows, cols);
    return true;
}

static bool open_raster(cli_run *run, io_reader **raster) {
    const char *path = cli_value(run, "like");
    const io_read_options options = {.variable = cli_value(run, "variable"),
                                     .cache_bytes = CACHE_BYTES};
    *raster = path ? cli_open_path(run, path, options) : NULL;
    return *raster || !path;
}

/* On a raster in longitude and latitude, the window is by default that of its middle row. */
static bool choose_row(cli_run *run, const io_reader *raster, vicinal_window *window) {
    if (raster && window->semi_major_axis > 0 && !cli_value(run, "latitude")) {
        const int64_t middle = raster->layout.rows / 2;
        window->latitude += (double)middle * window->latitude_step;
        cli_remark(run, false, "at the latitude %g; --latitude chooses another", window->latitude);
    }
    return cli_real(run, "latitude", &window->latitude);
}

static bool check_needed(cli_run *run, const char *flag, bool has_effect, const char *reason) {
    return has_effect || !cli_value(run, flag) ||
           IO_MISUSE(&run->error, "--%s has no effect %s", flag, reason);
}

static bool check_flags(cli_run *run, const cli_windows *set) {
    const bool is_on_globe = set->windows->semi_major_axis > 0;
    const bool uses_raster = is_on_globe || set->windows->shape == VICINAL_WINDOW_WEDGE ||
                             (set->is_ground && !cli_value(run, "cell-size"));
    bool ok = true;
    for (const cli_flag *flag = cli_output_flags; ok && flag->name; flag++) {
        ok = check_needed(run, flag->name, run->operands[0], "without OUT");
    }
    return ok &&
           check_needed(run, "result-nodata", false, "on a window, which has no missing cells") &&
           check_needed(run, "variable", cli_value(run, "like"), "without --like") &&
           check_needed(run, "like", uses_raster,
                        "unless a length has a unit, and --cell-size is not given") &&
           check_needed(run, "latitude", is_on_globe,
                        "unless a length has a unit, and the cells are in degrees");
}

static bool run_window(cli_run *run) {
    cli_windows set = {0};
    io_reader *raster = NULL;
    drawing d = {0};
    const bool ok =
        cli_windows_open(run, &set) &&
        (set.count == 1 || IO_MISUSE(&run->error, "--%s must be one length here", set.flag)) &&
        open_raster(run, &raster) && cli_windows_make(run, raster, &set) &&
        check_flags(run, &set) && choose_row(run, raster, set.windows) &&
        draw(run, set.windows, &d) && show(run, raster, &d);
    io_close(raster);
    cli_windows_close(&set);
    free(d.all);
    return ok;
}

static const cli_flag flags[] = {
    {"like", "RASTER", "take the cells' size and units from this file"},
    {"quiet", NULL, "print no notes"},
    {"json", NULL, "print only the count and the sides, as JSON"},
    {NULL, NULL, NULL}};

const cli_command cli_window = {
    .name = "window",
    .summary = "show the cells that a window holds",
    .usage = "[OUT] (--radius R | --size 3x3 | --window FILE | ...) [options]",
    .description =
        "Prints the window that these options select in focal, with its count of cells. With OUT,\n"
        "writes it as a table, a picture or an array instead.",
    .example = "--radius 500km --cell-size 0.5 --latitude 60.25",
    .operands = 1,
    .may_lack_last = true,
    .flags = {cli_window_flags, cli_cell_flags, flags, cli_input_flags, cli_output_flags},
    .run = run_window};
