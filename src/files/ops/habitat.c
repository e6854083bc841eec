#include "files/job/classes.h"
#include "files/job/ground.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct habitat {
    vicinal_window window;
    vicinal_amount threshold;
    vicinal_habitat_options options;
    vicinal_number *classes;
    io_palette palette;
    int64_t window_cells;
    int64_t cells, habitat_cells, nodata_cells;
} habitat;

/* Only NoData is transparent, which is how a PNG says NoData. */
static void fill_palette(io_palette *palette) {
    *palette = (io_palette){
        256, {{232, 226, 208}, {27, 110, 60}, [VICINAL_HABITAT_NODATA] = {255, 255, 255}}};
    for (int i = 0; i < VICINAL_HABITAT_NODATA; i++) {
        palette->colors[i][3] = UINT8_MAX;
    }
}

bool cli_is_habitat_palette(const io_palette *palette) {
    io_palette ours;
    fill_palette(&ours);
    return memcmp(palette->colors, ours.colors, 2 * sizeof *ours.colors) == 0;
}

static vicinal_status compute(const cli_strips *strips, const cli_piece *piece) {
    habitat *model = strips->state;
    model->options.mask = piece->masks[0];
    return vicinal_habitat(strips->run->context, piece->inputs, piece->outputs, &model->window,
                           model->threshold, &model->options);
}

static void observe(const cli_strips *strips, const void *cells, int64_t count) {
    habitat *model = strips->state;
    model->cells += count;
    model->habitat_cells += cli_count_bytes(cells, count, 1);
    model->nodata_cells += cli_count_bytes(cells, count, VICINAL_HABITAT_NODATA);
}

static void summarize(const cli_strips *strips, bool as_json, char *text, size_t size) {
    const habitat *model = strips->state;
    const long long valid = model->cells - model->nodata_cells;
    if (as_json) {
        snprintf(text, size,
                 ", \"window_cells\": %lld, \"habitat_cells\": %lld, \"valid_cells\": %lld, "
                 "\"nodata_cells\": %lld",
                 (long long)model->window_cells, (long long)model->habitat_cells, valid,
                 (long long)model->nodata_cells);
    } else {
        snprintf(text, size, "; %.1f%% of %lld valid cells are habitat, by a circle of %lld%s",
                 valid ? 100.0 * (double)model->habitat_cells / (double)valid : 0, valid,
                 (long long)model->window_cells,
                 model->window.semi_major_axis > 0 ? " in the first row" : "");
    }
}

static bool prepare(cli_strips *strips, const char *radius, habitat *model) {
    cli_run *run = strips->run;
    const io_layout *layout = &strips->reader->layout;
    model->options.classes = model->classes;
    model->options.nodata = layout->nodata;
    model->options.wrap_x = strips->wraps_cols = cli_wraps_x(strips);
    strips->type = VICINAL_UINT8;
    strips->nodata = vicinal_real(VICINAL_HABITAT_NODATA);
    fill_palette(&model->palette);
    strips->palette = &model->palette;
    strips->state = model;
    strips->compute = compute;
    strips->observe = observe;
    strips->summarize = summarize;
    bool is_ground = false;
    vicinal_window_circle(&model->window, sizeof model->window, 0);
    return cli_take_radius(run, strips->reader, "--radius", radius, &model->window, &is_ground) &&
           cli_strips_reach(strips, &model->window) &&
           cli_check(run, vicinal_window_measure(run->context, &model->window, NULL, NULL,
                                                 &model->window_cells)) &&
           (model->classes ? cli_check_classes(strips, model->classes, model->options.class_count)
                           : cli_check_amounts(strips));
}

static bool run_habitat(cli_run *run) {
    habitat model = {0};
    cli_strips strips = {0};
    const char *radius = NULL;
    const char *threshold = NULL;
    vicinal_habitat_defaults(&model.options, sizeof model.options);
    const bool ok =
        cli_require(run, "radius", &radius) && cli_require(run, "threshold", &threshold) &&
        cli_check(run,
                  vicinal_parse_amount(run->context, "--threshold", threshold, &model.threshold)) &&
        cli_take_classes(run, &model.classes, &model.options.class_count) &&
        (!model.classes || !cli_value(run, "as-values") ||
         IO_MISUSE(&run->error, "pass --classes or --as-values, not both")) &&
        cli_check_wrap_flags(run) && cli_strips_open(run, &strips, CLI_ALL_BANDS) &&
        prepare(&strips, radius, &model) && cli_strips_run(&strips);
    cli_strips_close(&strips);
    free(model.classes);
    return ok;
}

static const cli_flag flags[] = {
    {"radius", "R", "of the circle: in cells, or on the ground as 500m, 2km or 300ft"},
    {"threshold", "T", "the least sum: a number, or as 50% of the circle's valid cells"},
    {"classes", "A,B,...",
     "count cells of these values as 1, and all others as 0; 41-43 is a range"},
    {"as-values", NULL, "sum the values of a raster whose color table marks them as classes"},
    {NULL, NULL, NULL}};

const cli_command cli_habitat = {
    .name = "habitat",
    .summary = "mark the cells that are habitat and have enough habitat around them",
    .usage = "IN OUT --radius R --threshold T [options]",
    .description =
        "Writes 1 where a cell is > 0 and the sum of the cells > 0 within the radius reaches the\n"
        "threshold, 0 elsewhere, and 255 where the cell is NoData. The sum is exact.\n"
        "Each band or time step gives one band.",
    .example = "landcover.tif out.tif --classes 41,42,43 --radius 500m --threshold 50%",
    .operands = 2,
    .flags = {flags, cli_cell_flags, cli_wrap_flags, cli_raster_flags, cli_input_flags,
              cli_float_flags, cli_output_flags, cli_work_flags},
    .run = run_habitat};
