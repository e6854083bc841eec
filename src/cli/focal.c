#include "cli/spare.h"
#include "cli/windows.h"

#include "core/cell.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_RESULTS 64
#define NAME_SIZE 64

/* One band for each window and statistic, the statistics varying fastest. */
typedef struct focal {
    cli_list stat_names;
    vicinal_stat stats[MOST_RESULTS];
    double percentiles[MOST_RESULTS];
    cli_windows set;
    bool is_mixed; /* some results are cells of the input, and some are not */
    vicinal_number *classes;
    vicinal_focal_options options;
    char names[MOST_RESULTS][NAME_SIZE];
    const char *band_names[MOST_RESULTS];
} focal;

/* The library marks a cell's own value with the input's NoData. */
static void mark_with_nan(vicinal_number nodata, const vicinal_view *output) {
    const int size = vc_type_size(output->type);
    const double hole = io_stored_value(nodata, output->type);
    for (int64_t i = 0; i < output->layers * output->rows * output->cols; i++) {
        char *cell =
            (char *)output->data + i / output->cols * output->row_stride + i % output->cols * size;
        if (io_value_at(cell, 0, output->type, false) == hole) {
            vc_write_bits(cell, size, vc_value_bits(NAN, output->type));
        }
    }
}

static vicinal_status compute(const cli_strips *strips, const cli_piece *piece) {
    const vicinal_view *input = piece->inputs;
    const vicinal_view *output = piece->outputs;
    focal *job = strips->state;
    const int index = piece->result % job->stat_names.count;
    job->options.mask = piece->masks[0];
    job->options.percentile = job->percentiles[index];
    const vicinal_status status =
        vicinal_focal(strips->run->context, input, output, job->stats[index],
                      &job->set.windows[piece->result / job->stat_names.count], &job->options);
    if (status == VICINAL_OK && job->is_mixed && vicinal_stat_is_cell(job->stats[index]) &&
        output->type == input->type) {
        mark_with_nan(job->options.nodata, output);
    }
    return status;
}

static bool take_windows(cli_strips *strips, focal *job) {
    cli_run *run = strips->run;
    strips->other_input = cli_value(run, "window");
    strips->wraps_cols = cli_wraps_x(strips);
    bool ok = cli_windows_make(run, strips->reader, &job->set);
    for (int i = 0; ok && i < job->set.count; i++) {
        ok = cli_strips_reach(strips, &job->set.windows[i]);
    }
    return ok;
}

static bool take_stats(cli_run *run, focal *job) {
    bool has_fraction = false;
    if ((int64_t)job->set.count * job->stat_names.count > MOST_RESULTS) {
        return IO_MISUSE(&run->error, "--stat and --%s ask for more than %d bands", job->set.flag,
                         MOST_RESULTS);
    }
    for (int i = 0; i < job->stat_names.count; i++) {
        if (!cli_check(run, vicinal_parse_statistic(run->context, job->stat_names.items[i],
                                                    &job->stats[i], &job->percentiles[i]))) {
            return false;
        }
        has_fraction |= job->stats[i] == VICINAL_STAT_FRACTION;
    }
    return has_fraction || !cli_value(run, "classes") ||
           IO_MISUSE(&run->error, "--classes applies only to --stat fraction");
}

static bool take_options(cli_run *run, focal *job) {
    vicinal_context *context = run->context;
    const char *stats = NULL;
    const char *min_valid = cli_value(run, "min-valid");
    vicinal_focal_defaults(&job->options, sizeof job->options);
    job->options.fill = cli_value(run, "fill") != NULL;
    return cli_require(run, "stat", &stats) && cli_split(run, "stat", stats, &job->stat_names) &&
           cli_windows_open(run, &job->set) && take_stats(run, job) &&
           cli_take_classes(run, &job->classes, &job->options.class_count) &&
           CLI_CHOICE(run, "border", vicinal_parse_border, &job->options.border) &&
           (!min_valid || cli_check(run, vicinal_parse_amount(context, "--min-valid", min_valid,
                                                              &job->options.min_valid)));
}

/* Such as mean, or among several windows mean_r5, mean_g5 or mean_e5. */
static void name_results(cli_strips *strips, focal *job) {
    const int stats = job->stat_names.count;
    for (int i = 0; i < strips->results; i++) {
        const char *stat = job->stat_names.items[i % stats];
        if (job->set.count > 1) {
            snprintf(job->names[i], NAME_SIZE, "%s_%c%s", stat, job->set.flag[0],
                     job->set.values.items[i / stats]);
        } else {
            snprintf(job->names[i], NAME_SIZE, "%s", stat);
        }
        job->band_names[i] = job->names[i];
    }
    strips->band_names = job->band_names;
}

/* For results that are all cells of the input, in its type. */
static bool keep_cells(cli_strips *strips, focal *job) {
    const io_layout *layout = &strips->reader->layout;
    const vicinal_type type = layout->type;
    vicinal_number *nodata = &job->options.nodata;
    if (!vc_type_is_float(type) && strips->reader->has_mask &&
        !io_stored_nodata(*nodata, type).kind && !cli_find_spare_value(strips, nodata)) {
        return false;
    }
    const vicinal_number stored = io_stored_nodata(*nodata, type);
    strips->nodata = stored.kind || !vc_type_is_float(type) ? stored : strips->nodata;
    if (layout->palette.count && (type == VICINAL_UINT8 || type == VICINAL_UINT16)) {
        strips->palette = &layout->palette;
    }
    strips->is_gray = type == VICINAL_UINT8 && !strips->palette && !strips->nodata.kind;
    return true;
}

/* A file's bands share one type and one NoData, and float64 with NaN holds all the others. */
static bool choose_type(cli_strips *strips, focal *job) {
    cli_run *run = strips->run;
    const vicinal_type input = strips->reader->layout.type;
    int cells = 0;
    strips->type = vicinal_focal_type(job->stats[0], input);
    for (int i = 0; i < job->stat_names.count; i++) {
        cells += vicinal_stat_is_cell(job->stats[i]);
        if (vicinal_focal_type(job->stats[i], input) != strips->type) {
            strips->type = VICINAL_FLOAT64;
        }
    }
    job->is_mixed = cells > 0 && cells < job->stat_names.count;
    strips->type =
        job->is_mixed && !vc_type_is_float(strips->type) ? VICINAL_FLOAT64 : strips->type;
    if (!CLI_CHOICE(run, "dtype", vicinal_parse_type, &strips->type)) {
        return false;
    }
    if (job->is_mixed && !vc_type_is_float(strips->type)) {
        return IO_MISUSE(&run->error,
                         "--dtype must be float32 or float64 for these statistics together");
    }
    strips->nodata = vicinal_real(vc_type_is_float(strips->type) ? NAN : 0);
    return cells == 0 || job->is_mixed || strips->type != input || keep_cells(strips, job);
}

static bool describe_results(cli_strips *strips, focal *job) {
    job->options.classes = job->classes;
    job->options.nodata = strips->reader->layout.nodata;
    job->options.wrap_x = strips->wraps_cols;
    strips->results = job->stat_names.count * job->set.count;
    strips->border = job->options.border;
    strips->state = job;
    strips->compute = compute;
    name_results(strips, job);
    return choose_type(strips, job);
}

static bool run_focal(cli_run *run) {
    focal job = {0};
    cli_strips strips = {0};
    const bool ok = take_options(run, &job) && cli_strips_open(run, &strips, CLI_ALL_BANDS) &&
                    take_windows(&strips, &job) && describe_results(&strips, &job) &&
                    cli_strips_run(&strips);
    cli_strips_close(&strips);
    cli_windows_close(&job.set);
    free(job.stat_names.items);
    free(job.classes);
    return ok;
}

static const cli_flag flags[] = {
    {"stat", "S[,S...]", "the statistics, from the list above"},
    {"classes", "A,B,...", "the values whose share a fraction is"},
    {"border", "B", "shrink (default), constant, nearest, reflect, mirror, wrap or skip"},
    {"min-valid", "N", "the fewest valid cells for a result: a count, or as 50% of the window"},
    {"fill", NULL, "give a result where the center is NoData too"},
    {"dtype", "TYPE", "of the result, such as float32"},
    {NULL, NULL, NULL}};

const cli_command cli_focal = {
    .name = "focal",
    .summary = "compute a statistic over a moving window",
    .usage = "IN OUT --stat S (--radius R | --size 3x3 | --window FILE | ...) [options]",
    .description =
        "Writes statistics of the valid cells in a window around each cell: one band for each "
        "band\n"
        "of the input, window and statistic. Sums are exact, and rounded once.\n\n"
        "  amounts  sum, mean, var, std, min, max, range, median, p90 (any percentile), count\n"
        "  classes  majority, minority, variety, fraction, shannon, edge_density\n\n"
        "Windows with weights serve sum, mean and count.",
    .example = "elevation.tif smooth.tif --stat mean --radius 300m --fill",
    .operands = 2,
    .flags = {flags, cli_window_flags, cli_cell_flags, cli_wrap_flags, cli_raster_flags,
              cli_input_flags, cli_output_flags, cli_work_flags},
    .run = run_focal};
