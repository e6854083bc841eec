#include "files/job/classes.h"
#include "files/job/spare.h"
#include "files/job/windows.h"

#include "base/cell.h"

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
    vicinal_number *classes;
    vicinal_focal_options options;
    cli_spare spare;
    int32_t lacks_nodata; /* the library met a missing result that no value could mark */
    char names[MOST_RESULTS][NAME_SIZE];
    const char *band_names[MOST_RESULTS];
} focal;

static vicinal_status compute(const cli_strips *strips, const cli_piece *piece) {
    const focal *job = strips->state;
    const int index = piece->result % job->stat_names.count;
    vicinal_focal_options options = job->options;
    options.mask = piece->masks[0];
    options.percentile = job->percentiles[index];
    if (!vicinal_stat_takes_classes(job->stats[index])) {
        options.classes = NULL;
        options.class_count = 0;
    }
    return vicinal_focal(strips->run->context, piece->inputs, piece->outputs, job->stats[index],
                         &job->set.windows[piece->result / job->stat_names.count], &options);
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
    bool uses_classes = false;
    if ((int64_t)job->set.count * job->stat_names.count > MOST_RESULTS) {
        return IO_MISUSE(&run->error, "--stat and --%s ask for more than %d bands", job->set.flag,
                         MOST_RESULTS);
    }
    for (int i = 0; i < job->stat_names.count; i++) {
        if (!cli_check(run, vicinal_parse_statistic(run->context, job->stat_names.items[i],
                                                    &job->stats[i], &job->percentiles[i]))) {
            return false;
        }
        uses_classes |= vicinal_stat_takes_classes(job->stats[i]);
    }
    return uses_classes || !cli_value(run, "classes") ||
           IO_MISUSE(&run->error, "--classes applies only to --stat fraction and edge_density");
}

static bool take_options(cli_run *run, focal *job) {
    vicinal_context *context = run->context;
    const char *stats = NULL;
    const char *min_valid = cli_value(run, "min-valid");
    vicinal_focal_defaults(&job->options, sizeof job->options);
    job->options.fill = cli_value(run, "fill") != NULL;
    return cli_require(run, "stat", &stats) && cli_split(run, "stat", stats, &job->stat_names) &&
           cli_windows_open(run, &job->set) && cli_check_wrap_flags(run) && take_stats(run, job) &&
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

/* A file's bands share one type, and float64 holds all the others. */
static bool choose_type(cli_strips *strips, const focal *job) {
    cli_run *run = strips->run;
    const vicinal_type input = strips->reader->layout.type;
    bool is_mixed = false; /* some results are cells of the input, and some are not */
    strips->type = vicinal_focal_type(job->stats[0], input);
    for (int i = 0; i < job->stat_names.count; i++) {
        is_mixed |= vicinal_stat_is_cell(job->stats[i]) != vicinal_stat_is_cell(job->stats[0]);
        if (vicinal_focal_type(job->stats[i], input) != strips->type) {
            strips->type = VICINAL_FLOAT64;
        }
    }
    strips->type = is_mixed && !vc_type_is_float(strips->type) ? VICINAL_FLOAT64 : strips->type;
    return CLI_CHOICE(run, "dtype", vicinal_parse_type, &strips->type) &&
           (!is_mixed || vc_type_is_float(strips->type) ||
            IO_MISUSE(&run->error,
                      "--dtype must be float32 or float64 for these statistics together"));
}

/* Also decides whether the output is shown with the input's colors. */
static void set_nodata(cli_strips *strips, focal *job, vicinal_number nodata) {
    const io_layout *layout = &strips->reader->layout;
    const vicinal_type type = strips->type;
    const bool keeps_cells = vicinal_stat_is_cell(job->stats[0]) && type == layout->type;
    const bool has_palette =
        layout->palette.count && (type == VICINAL_UINT8 || type == VICINAL_UINT16);
    job->options.result_nodata = nodata;
    strips->nodata = vc_type_is_float(type) ? nodata : io_stored_nodata(nodata, type);
    strips->palette = keeps_cells && has_palette ? &layout->palette : NULL;
    strips->is_gray = keeps_cells && type == VICINAL_UINT8 && !strips->palette && !nodata.kind;
}

/* The bands share one NoData too. They can only differ in that one has none, or that a count which
 * can be 0 has a greater one; then that goes for all. */
static bool choose_nodata(cli_strips *strips, focal *job) {
    cli_run *run = strips->run;
    const int stats = job->stat_names.count;
    vicinal_number shared = {VICINAL_NUMBER_NONE, {0}};
    for (int i = 0; i < strips->results && (i == 0 || shared.kind); i++) {
        vicinal_number own;
        if (!cli_check(run,
                       vicinal_focal_nodata(run->context, strips->type, job->stats[i % stats],
                                            &job->set.windows[i / stats], &job->options, &own))) {
            return false;
        }
        shared =
            i == 0 || !own.kind || io_number_value(own) > io_number_value(shared) ? own : shared;
    }
    const io_reader *reader = strips->reader;
    const bool has_nodata = io_stored_nodata(reader->layout.nodata, reader->layout.type).kind;
    if (!shared.kind && strips->type == reader->layout.type && (has_nodata || reader->has_mask)) {
        if (!cli_find_spare_value(strips, &job->spare)) {
            return false;
        }
        shared = has_nodata || job->spare.has_masked_cells ? job->spare.value : shared;
    }
    set_nodata(strips, job, shared);
    return true;
}

/* For a second run, after the first met a missing result and had no NoData. That is most often in a
 * corner of the grid, and so at once. If no integer is spare, the result becomes a float. */
static bool provide_nodata(cli_strips *strips, focal *job) {
    if (!cli_find_spare_value(strips, &job->spare)) {
        return false;
    }
    if (job->spare.value.kind) {
        set_nodata(strips, job, job->spare.value);
        return true;
    }
    if (cli_value(strips->run, "dtype") || vc_type_size(strips->type) == 8) {
        return IO_MISUSE(&strips->run->error,
                         "some cells have no result, and the input leaves no value of %s free to "
                         "mark them: pass --dtype float32 or float64",
                         vicinal_type_name(strips->type));
    }
    strips->type = vc_type_fits_float(strips->type) ? VICINAL_FLOAT32 : VICINAL_FLOAT64;
    set_nodata(strips, job, vicinal_real(NAN));
    return true;
}

static bool describe_results(cli_strips *strips, focal *job) {
    job->options.classes = job->classes;
    job->options.nodata = strips->reader->layout.nodata;
    job->options.lacks_nodata = &job->lacks_nodata;
    job->options.wrap_x = strips->wraps_cols;
    strips->results = job->stat_names.count * job->set.count;
    strips->border = job->options.border;
    strips->state = job;
    strips->compute = compute;
    name_results(strips, job);
    return cli_check_classes(strips, job->classes, job->options.class_count) &&
           choose_type(strips, job) && choose_nodata(strips, job);
}

static bool run_focal(cli_run *run) {
    focal job = {0};
    cli_strips strips = {0};
    const bool ok =
        take_options(run, &job) && cli_strips_open(run, &strips, CLI_ALL_BANDS) &&
        take_windows(&strips, &job) && describe_results(&strips, &job) &&
        (cli_strips_run(&strips) ||
         (job.lacks_nodata && provide_nodata(&strips, &job) && cli_strips_run(&strips)));
    cli_strips_close(&strips);
    cli_windows_close(&job.set);
    free(job.stat_names.items);
    free(job.classes);
    return ok;
}

static const cli_flag flags[] = {
    {"stat", "S[,S...]", "the statistics, from the list above"},
    {"classes", "A,B,...",
     "the values of a fraction, or on one side of edge_density's edges; 41-43 is a range"},
    {"border", "B",
     "shrink (default), mirror (default for negative weights), constant, nearest, reflect, wrap or "
     "skip"},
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
        "Windows with weights serve sum, mean, count and fraction.",
    .example = "elevation.tif smooth.tif --stat mean --radius 300m --fill",
    .operands = 2,
    .flags = {flags, cli_window_flags, cli_cell_flags, cli_wrap_flags, cli_raster_flags,
              cli_input_flags, cli_output_flags, cli_work_flags},
    .run = run_focal};
