#include "files/job/windows.h"

#include "files/whole.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CACHE_BYTES (16 << 20)

const cli_flag cli_window_flags[] = {
    {"radius", "R[,R...]", "a circle: in cells, or on the ground as 500m, 2km or 300ft"},
    {"annulus", "INNER,OUTER", "a ring, without its inner circle"},
    {"wedge", "R,START,END", "a part of a circle, in degrees counterclockwise from east"},
    {"gaussian", "SIGMA[,...]", "weights that fall as a bell, to 4 sigma"},
    {"exponential", "S[,...]", "weights of exp(-distance/S), to 8 S"},
    {"size", "ROWSxCOLS", "a rectangle with odd sides"},
    {"window", "FILE", "a grid of 0 and 1 or of weights, or an ArcGIS kernel file"},
    {NULL, NULL, NULL}};

static bool is_flag(const cli_windows *set, const char *name) {
    return strcmp(set->flag, name) == 0;
}

/* Together, the two flags still tell whether a raster spans the globe. */
static bool check_no_cells(cli_run *run, const cli_windows *set) {
    const bool has_size = cli_value(run, "cell-size");
    return has_size == (cli_value(run, "latitude") != NULL) ||
           IO_MISUSE(&run->error, "--%s has no effect, since --%s counts cells",
                     has_size ? "cell-size" : "latitude", set->flag);
}

bool cli_windows_open(cli_run *run, cli_windows *set) {
    const cli_flag *given = NULL;
    int found = 0;
    for (const cli_flag *flag = cli_window_flags; flag->name; flag++) {
        if (cli_value(run, flag->name)) {
            given = flag;
            found++;
        }
    }
    if (found != 1) {
        return IO_MISUSE(&run->error, "give one of --radius, --size, --window, --annulus, --wedge, "
                                      "--gaussian and --exponential");
    }
    const char *text = cli_value(run, given->name);
    set->flag = given->name;
    set->count = 1;
    if (is_flag(set, "size") || is_flag(set, "window")) {
        return check_no_cells(run, set);
    }
    if (!cli_split(run, set->flag, text, &set->values)) {
        return false;
    }
    const int needed = is_flag(set, "annulus") ? 2 : is_flag(set, "wedge") ? 3 : 0;
    if (needed) {
        return set->values.count == needed ||
               IO_MISUSE(&run->error, "--%s must be %s, not '%s'", set->flag, given->value, text);
    }
    set->count = set->values.count;
    return set->count <= CLI_MOST_WINDOWS ||
           IO_MISUSE(&run->error, "--%s asks for more than %d bands", set->flag, CLI_MOST_WINDOWS);
}

static bool take_size(cli_run *run, const char *text, vicinal_window *window) {
    int64_t rows = 0;
    int64_t cols = 0;
    const bool ok = cli_sides(text, &rows, &cols);
    vicinal_window_rectangle(window, sizeof *window, rows, cols);
    return ok || IO_MISUSE(&run->error, "--size must be ROWSxCOLS, such as 3x5, not '%s'", text);
}

/* A missing weight is outside, as in terra. `first` is the place of the file's first cell. */
static bool read_weights(cli_run *run, io_reader *reader, double *first, int64_t pitch) {
    const io_layout *layout = &reader->layout;
    const double nodata = io_stored_value(layout->nodata, layout->type);
    long long missing = 0;
    for (int64_t y = 0; y < layout->rows; y++) {
        double *row = first + y * pitch;
        if (!io_read_rows(reader, 0, y, 1, row, NULL, &run->error)) {
            return false;
        }
        /* From the right, a weight covers only cells that are done with. */
        for (int64_t x = layout->cols - 1; x >= 0; x--) {
            const double value = io_cell_value(reader, row, x);
            const bool is_missing = isnan(value) || value == nodata;
            missing += is_missing;
            row[x] = is_missing ? 0 : value;
        }
    }
    if (missing) {
        cli_remark(run, false, "cells of %s with no value lie outside the window: %lld",
                   reader->path, missing);
    }
    return true;
}

/* ArcGIS centers an even side on the cell before its middle, as a line of zeros in front does. The
 * sides are checked first, since the file may be a large raster that was named by mistake. */
static bool take_grid(cli_run *run, io_reader *reader, cli_windows *set) {
    const io_layout *layout = &reader->layout;
    const int64_t top = reader->states_sides && layout->rows % 2 == 0;
    const int64_t left = reader->states_sides && layout->cols % 2 == 0;
    const int64_t rows = layout->rows + top;
    const int64_t cols = layout->cols + left;
    if (layout->bands != 1) {
        return IO_MISUSE(&run->error, "--window %s must hold one grid, not %lld", reader->path,
                         (long long)layout->bands);
    }
    vicinal_window_rectangle(set->windows, sizeof *set->windows, rows, cols);
    if (!cli_check(run, vicinal_window_measure(run->context, set->windows, NULL, NULL, NULL))) {
        return false;
    }
    set->weights = io_hold(reader->path, rows * cols * (int64_t)sizeof(double), 0, &run->error);
    vicinal_window_weights(set->windows, sizeof *set->windows, set->weights, rows, cols);
    return set->weights && read_weights(run, reader, set->weights + top * cols + left, cols);
}

static bool take_file(cli_run *run, const char *path, cli_windows *set) {
    const io_read_options options = {
        .cache_bytes = CACHE_BYTES, .is_window = true, .prefers_column = true};
    io_reader *reader = cli_open_path(run, path, options);
    if (!reader) {
        return false;
    }
    const bool ok = take_grid(run, reader, set);
    io_close(reader);
    return ok;
}

static bool take_annulus(cli_run *run, const io_reader *raster, cli_windows *set) {
    vicinal_window *window = set->windows;
    bool is_inner_ground = false;
    vicinal_window_annulus(window, sizeof *window, 0, 0);
    return cli_check(run, vicinal_parse_length(run->context, "--annulus", set->values.items[0],
                                               &window->inner_radius, &is_inner_ground)) &&
           cli_take_radius(run, raster, "--annulus", set->values.items[1], window,
                           &set->is_ground) &&
           (is_inner_ground == set->is_ground || window->inner_radius == 0 ||
            IO_MISUSE(&run->error, "both radii of --annulus must have a unit, or neither"));
}

static bool take_wedge(cli_run *run, const io_reader *raster, cli_windows *set) {
    vicinal_number angles[2];
    for (int i = 0; i < 2; i++) {
        if (!cli_check(run, vicinal_parse_number(run->context, "each angle of --wedge",
                                                 set->values.items[i + 1], &angles[i]))) {
            return false;
        }
    }
    vicinal_window_wedge(set->windows, sizeof *set->windows, 0, io_number_value(angles[0]),
                         io_number_value(angles[1]));
    return cli_take_radius(run, raster, "--wedge", set->values.items[0], set->windows,
                           &set->is_ground);
}

static bool take_lengths(cli_run *run, const io_reader *raster, cli_windows *set) {
    void (*const make)(vicinal_window *, size_t, double) =
        is_flag(set, "radius")     ? vicinal_window_circle
        : is_flag(set, "gaussian") ? vicinal_window_gaussian
                                   : vicinal_window_exponential;
    char flag[32];
    snprintf(flag, sizeof flag, "--%s", set->flag);
    bool ok = true;
    for (int i = 0; ok && i < set->count; i++) {
        make(&set->windows[i], sizeof *set->windows, 0);
        ok = cli_take_radius(run, raster, flag, set->values.items[i], &set->windows[i],
                             &set->is_ground);
    }
    return ok;
}

bool cli_windows_make(cli_run *run, const io_reader *raster, cli_windows *set) {
    const char *text = cli_value(run, set->flag);
    return is_flag(set, "size")      ? take_size(run, text, set->windows)
           : is_flag(set, "window")  ? take_file(run, text, set)
           : is_flag(set, "annulus") ? take_annulus(run, raster, set)
           : is_flag(set, "wedge")   ? take_wedge(run, raster, set)
                                     : take_lengths(run, raster, set);
}

void cli_windows_close(cli_windows *set) {
    free(set->values.items);
    free(set->weights);
}
