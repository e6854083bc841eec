/* The input and the output of the commands that work in strips. */
#include "files/stream/rasters.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define NAME_SIZE 96
#define ONE_BAND_FORMATS "csv txt asc xyz png pbm pgm ppm pnm gif"

const cli_flag cli_raster_flags[] = {{"band", "N", "the one band to read, from 1 (default: all)"},
                                     CLI_NODATA_FLAG,
                                     {NULL, NULL, NULL}};

const cli_flag cli_image_flags[] = {
    {"channel-axis", "A", "the axis of a .npy that holds RGB, such as -1; none for gray images"},
    {NULL, NULL, NULL}};

static bool take_image(cli_strips *strips, bool takes_band, vicinal_number nodata) {
    cli_run *run = strips->run;
    const char *axis = cli_value(run, "channel-axis");
    io_image_options options = {IO_CHANNELS_UNSAID, takes_band, nodata};
    if (axis && strcasecmp(axis, "none") == 0) {
        options.channel_axis = IO_NO_CHANNELS;
    } else if (!cli_integer(run, "channel-axis", -32, 31, &options.channel_axis)) {
        return false;
    }
    strips->reader = io_as_image(strips->reader, &options, &run->error);
    return strips->reader && (strips->first_band < vc_max(strips->reader->layout.bands, 1) ||
                              IO_MISUSE(&run->error, "--band is %lld, but %s has %lld images",
                                        (long long)strips->first_band + 1, run->operands[0],
                                        (long long)strips->reader->layout.bands));
}

static bool is_image(const io_layout *layout, cli_reading reading) {
    const bool is_map = layout->palette.count &&
                        (layout->place.has_transform || cli_is_habitat_palette(&layout->palette));
    return reading == CLI_AS_IMAGE || (reading == CLI_AS_MAP_OR_IMAGE && !is_map);
}

bool cli_strips_open(cli_run *run, cli_strips *strips, cli_reading reading) {
    *strips = (cli_strips){.run = run, .bands = 1, .results = 1, .results_at_once = 1};
    int64_t band = 1;
    const char *chosen = cli_value(run, "band");
    const bool takes_all = !chosen || strcmp(chosen, "all") == 0;
    io_read_options options = {.scales_gray = reading >= CLI_AS_IMAGE,
                               .defers_nodata = reading >= CLI_AS_IMAGE,
                               .takes_all_bands = takes_all};
    if (!cli_take_work_flags(run, &strips->memory) ||
        (!takes_all && !cli_integer(run, "band", 1, INT32_MAX, &band)) ||
        !cli_take_nodata(run, &options)) {
        return false;
    }
    strips->first_band = options.band = band - 1;
    options.cache_bytes = strips->memory / 4;
    strips->reader = cli_open(run, options);
    strips->is_image = strips->reader && is_image(&strips->reader->layout, reading);
    if (strips->reader && options.defers_nodata && !strips->is_image) {
        strips->reader = io_add_nodata(strips->reader, options.nodata, &run->error);
        if (strips->reader && cli_value(run, "channel-axis")) {
            return IO_MISUSE(&run->error, "--channel-axis is for arrays, such as .npy, not for %s",
                             run->operands[0]);
        }
    }
    if (!strips->reader || (strips->is_image && !take_image(strips, chosen, options.nodata))) {
        return false;
    }
    const int64_t bands = strips->reader->layout.bands;
    if (takes_all) {
        strips->bands = bands - (strips->reader->has_alpha && (bands == 2 || bands == 4));
    }
    return true;
}

void cli_strips_close(cli_strips *strips) {
    for (int i = 0; cli_input(strips, i); i++) {
        io_close(cli_input(strips, i));
    }
}

/* On a globe a window is widest nearest a pole, and there may reach the far side of the grid. */
bool cli_strips_reach(cli_strips *strips, const vicinal_window *window) {
    const io_layout *layout = &strips->reader->layout;
    const bool is_geodesic = window->semi_major_axis > 0;
    vicinal_window end = *window;
    for (int i = 0; i <= is_geodesic; i++) {
        int64_t rows = 0;
        int64_t cols = 0;
        if (!cli_check(strips->run,
                       vicinal_window_measure(strips->run->context, &end, &rows, &cols, NULL))) {
            return false;
        }
        const double around = is_geodesic ? 360 / fabs(end.longitude_step) : INFINITY;
        const bool closes = !strips->wraps_cols && (double)(layout->cols + cols + 2) >= around;
        strips->reach_rows = vc_max(strips->reach_rows, rows);
        strips->reach_cols =
            vc_max(strips->reach_cols, closes ? layout->cols : cols + 2 * is_geodesic);
        end.latitude =
            fmax(-90, fmin(90, end.latitude + (double)(layout->rows - 1) * end.latitude_step));
    }
    return true;
}

int64_t cli_count_bytes(const uint8_t *bytes, int64_t count, uint8_t value) {
    int64_t total = 0;
    for (int64_t start = 0; start < count; start += 240) {
        uint8_t found = 0; /* a narrow counter vectorizes well */
        for (int64_t i = start; i < vc_min(start + 240, count); i++) {
            found += bytes[i] == value;
        }
        total += found;
    }
    return total;
}

static bool check_options(const cli_strips *strips) {
    const io_layout *layout = &strips->reader->layout;
    cli_piece piece = {0};
    for (int i = 0; cli_input(strips, i); i++) {
        piece.inputs[i] =
            vicinal_host_view(NULL, cli_input(strips, i)->layout.type, layout->rows, layout->cols);
        piece.inputs[i].layers = 0;
    }
    piece.outputs[0] = piece.inputs[0];
    piece.outputs[0].type = strips->type;
    piece.outputs[1] = piece.outputs[0];
    for (; piece.result < strips->results; piece.result += strips->results_at_once) {
        if (!cli_check(strips->run, strips->compute(strips, &piece))) {
            return false;
        }
    }
    return true;
}

static bool check_bands(const cli_strips *strips) {
    cli_run *run = strips->run;
    return strips->bands <= 1 || cli_value(run, "format") ||
           !io_has_extension(run->operands[1], ONE_BAND_FORMATS) ||
           IO_MISUSE(&run->error,
                     "%s can hold one band, but %s has %lld: choose one with --band, or write .tif "
                     "or .npy",
                     run->operands[1], run->operands[0], (long long)strips->bands);
}

/* Whether the result is a picture that was made from a picture, rather than a map. */
static bool is_view(const cli_strips *strips) {
    const io_reader *reader = strips->reader;
    return io_has_extension(reader->path, "png pbm pgm ppm pnm jpg jpeg bmp gif webp") &&
           !reader->layout.place.has_transform && !strips->palette;
}

static io_layout output_layout(const cli_strips *strips) {
    io_layout layout = strips->reader->layout;
    layout.bands = strips->bands * strips->results;
    layout.type = strips->type;
    layout.nodata = strips->nodata;
    layout.is_gray = strips->is_gray;
    layout.palette = strips->palette ? *strips->palette : (io_palette){0};
    if (layout.axes > 2 && cli_value(strips->run, "band") && strips->bands == 1) {
        layout.axes = 2;
    }
    if (strips->results > 1 || (layout.axes <= 2 && layout.bands > 1)) {
        layout.axes = layout.axes > 2 && layout.axes < IO_MAX_AXES ? layout.axes + 1 : 3;
        layout.leading[layout.axes - 3] = layout.axes > 3 ? strips->results : layout.bands;
    }
    return layout;
}

/* Such as b2_mean. The caller frees the list, which may be NULL. */
static char **name_bands(const cli_strips *strips) {
    const int64_t count = strips->bands * strips->results;
    char **names = strips->band_names && strips->bands > 1 && count <= UINT16_MAX
                       ? malloc((size_t)count * (sizeof *names + NAME_SIZE))
                       : NULL;
    for (int64_t i = 0; names && i < count; i++) {
        names[i] = (char *)(names + count) + i * NAME_SIZE;
        snprintf(names[i], NAME_SIZE, "b%lld_%s", (long long)(i / strips->results) + 1,
                 strips->band_names[i % strips->results]);
    }
    return names;
}

bool cli_strips_run(cli_strips *strips) {
    cli_run *run = strips->run;
    if (!check_bands(strips) || !check_options(strips)) {
        return false;
    }
    const io_layout layout = output_layout(strips);
    vicinal_report total = {.device = "cpu", .kernel = "", .isa = ""};
    char **names = name_bands(strips);
    io_output *output = cli_create_result(
        run, &layout,
        (io_write_options){.band_names =
                               strips->bands == 1 ? strips->band_names : (const char *const *)names,
                           .is_view = is_view(strips),
                           .may_convert = true,
                           .input = strips->reader,
                           .more_inputs = strips->more,
                           .other_input = strips->other_input});
    const bool ok = cli_commit(run, output, output && cli_pipeline(strips, output, &total));
    free(names);
    if (!ok) {
        return false;
    }
    char more[300] = "";
    if (strips->summarize) {
        strips->summarize(strips, cli_value(run, "json"), more, sizeof more);
    }
    cli_print_summary(run, &layout, &total, more);
    return true;
}
