/* The files of the operations on grains. */
#include "files/ops/drivers.h"
#include "files/ops/grains/simulation.h"

#include <stdlib.h>

typedef struct requirement {
    const char *flag;
    bool is_met;
    const char *needs;
} requirement;

/* Refuses a flag that would have no effect. Those on OUT wait until its layout is known. */
static bool check_flags(io_job *job, bool has_input) {
    const bool is_watched = io_option(job, "view") || io_option(job, "animate");
    const bool reads_grid = has_input && !io_option(job, "size");
    const char *orientations = io_option(job, "orientations");
    const char *grid =
        "a grid or a picture from " VC_OPTION_MARK "from, without " VC_OPTION_MARK "size";
    const char *file = "a file from " VC_OPTION_MARK "from";
    const requirement requirements[] = {
        {"every", is_watched || io_option(job, "stats") || io_option(job, "series"),
         VC_OPTION_MARK "view or " VC_OPTION_MARK
                        "animate, whose frames it spaces, or " VC_OPTION_MARK "stats"},
        {"symmetry", orientations, VC_OPTION_MARK "orientations"},
        {"euler_unit", orientations && *orientations && !vc_is_among(orientations, "random"),
         "a table from " VC_OPTION_MARK "orientations"},
        {"paused", io_option(job, "view"), VC_OPTION_MARK "view"},
        {"first_step", io_option(job, "seed"),
         "the " VC_OPTION_MARK "seed of the run that it continues"},
        {"variable", has_input, file},
        {"unscaled", has_input, file},
        {"delimiter", has_input, file},
        {"decimal", has_input, file},
        {"header", has_input, file},
        {"as", has_input, file},
        {"nodata", reads_grid, grid},
        {"missing_as", reads_grid, grid},
        {"view", job->request.show, "a program that has a window, as the command does"}};
    for (int i = 0; i < VC_COUNT(requirements); i++) {
        if (io_option(job, requirements[i].flag) && !requirements[i].is_met) {
            return IO_MISUSE(&job->error, "--%s needs %s", requirements[i].flag,
                             requirements[i].needs);
        }
    }
    return true;
}

static bool take_meaning(io_job *job, io_meaning *meaning) {
    static const char *const names[] = {"", "labels", "nuclei", "boundaries"};
    const char *text = io_option(job, "as");
    for (int i = IO_LABELS; text && i < VC_COUNT(names); i++) {
        *meaning = strcmp(text, names[i]) == 0 ? (io_meaning)i : *meaning;
    }
    if (text && !*meaning) {
        return IO_MISUSE(&job->error, "--as must be labels, nuclei or boundaries, not '%s'", text);
    }
    return !text || !io_option(job, "size") || *meaning == IO_NUCLEI ||
           IO_MISUSE(&job->error, "--as %s reads a grid, but with --size the file lists nuclei",
                     text);
}

/* The library checks the options on an empty grid, before any reading. The labels are read with
 * their NoData, so that option is not passed on. */
static bool take_options(io_job *job, io_simulation *s) {
    io_part none;
    const vicinal_plan *plan = NULL;
    const bool has_seed = job->driver == &io_nucleate_driver || !s->has_ended;
    io_pass(job, (vicinal_option){.name = "nodata"});
    io_find_grain_tables(job, &s->results.tables);
    vicinal_grid *grid = io_plain_part(&none, NULL, VICINAL_UINT32, &(vc_box){0});
    const vicinal_request request =
        io_request(job, &(vicinal_data){.grid = grid}, job->operation->inputs[0] != NULL);
    s->steps = s->has_ended ? 0 : VICINAL_UNTIL_FULL;
    s->every = 1;
    return io_check(job, vicinal_describe(job->context, &request, &plan)) &&
           io_take_integer(job, s->grows ? "steps" : "sweeps", 0, INT64_MAX, &s->steps) &&
           io_take_integer(job, "first_step", 0, INT64_MAX, &s->first_step) &&
           io_take_integer(job, "every", 1, INT64_MAX, &s->every) &&
           (!has_seed || io_take_seed(job, &s->results.tables.seed)) &&
           IO_CHOICE(job, "zero", vicinal_parse_zero, &s->results.labels->zero);
}

static bool take_size(io_job *job, const char *text, io_labels *labels) {
    io_raw sides = {0};
    bool ok = io_take_shape(text, &sides) && sides.axes >= 2 && sides.axes <= 3;
    ok = (ok && io_set_shape(&labels->layout, sides.shape, sides.axes)) ||
         IO_MISUSE(&job->error,
                   "--size must be ROWSxCOLS or LAYERSxROWSxCOLS, such as 1000x1000, not '%s'",
                   text);
    return ok && io_allocate_labels(job, labels);
}

static bool make_start(io_job *job, const io_simulation *s, io_reader *reader, io_labels *labels) {
    const bool only_nucleates = job->driver == &io_nucleate_driver;
    const char *size = io_option(job, only_nucleates ? "shape" : "size");
    const char *boundary = io_option(job, "boundary");
    int64_t count = 0;
    double rate = 0;
    io_read_options given = {0};
    io_label_request request = {.grows = s->grows,
                                .wraps = boundary && strcmp(boundary, "periodic") == 0};
    if (!take_meaning(job, &request.meaning) ||
        !io_take_nodata(job, io_option(job, "nodata"), &given)) {
        return false;
    }
    request.nodata = given.nodata;
    if (reader && io_option(job, "nuclei")) {
        return IO_MISUSE(&job->error, "pass --nuclei or --from, not both");
    }
    if (reader && !size) {
        return (request.meaning == IO_LABELS || !io_names_coordinates(reader) ||
                IO_MISUSE(&job->error, "%s lists coordinates: they need vicinal grow with --size",
                          reader->path)) &&
               io_read_labels(job, reader, &request, labels);
    }
    if ((!size && !io_require(job, "size", &size)) || !take_size(job, size, labels)) {
        return false;
    }
    if (reader) {
        return io_place_nuclei(job, reader, labels);
    }
    if (!io_take_real(job, "nucleation_rate", &rate) ||
        !(rate != 0 || only_nucleates || io_require(job, "nuclei", &size)) ||
        !io_take_integer(job, only_nucleates ? "count" : "nuclei", 0, INT64_MAX, &count)) {
        return false;
    }
    io_part all;
    vicinal_grid *grid = io_labels_part(&all, labels, 0, labels->layout.bands);
    const vicinal_option sides[] = {{.number = vicinal_integer(all.shape[0])},
                                    {.number = vicinal_integer(all.shape[1])},
                                    {.number = vicinal_integer(all.shape[2])}};
    const vicinal_option options[] = {{"shape", .items = sides, .item_count = 3},
                                      {"count", .number = vicinal_integer(count)},
                                      io_passed(job, "seed")};
    return io_call_aside(job, "nucleate", NULL, (vicinal_data){.grid = grid}, options,
                         VC_COUNT(options)) &&
           io_record_for(job, &io_nucleate_driver);
}

static bool summarize(io_job *job, const io_simulation *s) {
    const io_results *r = &s->results;
    const double share =
        (double)r->filled / (double)vc_max(io_label_count(r->labels) - r->labels->missing, 1);
    const char *unit = s->grows ? "steps" : "sweeps";
    io_add_words(job, "; %lld grains", (long long)r->grains);
    io_add_members(job, ", \"grains\": %lld, \"filled\": %.17g", (long long)r->grains, share);
    if (job->driver == &io_grow_driver || job->driver == &io_coarsen_driver) {
        io_add_words(job, " after %lld %s, %.1f%% filled", (long long)s->done, unit,
                     floor(1e3 * share) / 10);
        io_add_members(job, ", \"%s\": %lld", unit, (long long)s->done);
    }
    if (io_passed(job, "seed").number.kind || io_option(job, "seed")) {
        io_add_words(job, "; seed %llu", (unsigned long long)r->tables.seed);
        io_add_members(job, ", \"seed\": %llu", (unsigned long long)r->tables.seed);
    }
    if (s->grows && s->done == 0 && s->steps > 0 && share == 1) {
        io_remark(job, true, "nothing grew: no cell was empty");
    }
    if (r->grains == 0) {
        io_remark(job, true, "there are no grains: all cells are empty or missing");
    }
    return io_summarize_grid(job, r->out ? &r->layout : &r->labels->layout);
}

/* An operation that takes no steps is a run that has ended. */
static bool run(io_job *job) {
    io_labels labels = {0};
    io_simulation s = {.results = {.job = job, .labels = &labels},
                       .grows = job->driver == &io_grow_driver};
    s.has_ended = !s.grows && job->driver != &io_coarsen_driver;
    job->input = job->input ? job->input : io_option(job, "from");
    const io_read_options options = {.cache_bytes = job->memory / 4,
                                     .has_remarks = io_option(job, "size"),
                                     .scales_gray = true,
                                     .wants_labels = true,
                                     .takes_all_bands = true,
                                     .job = job};
    io_reader *reader = NULL;
    bool ok = take_options(job, &s) && check_flags(job, job->input) &&
              (!job->input ||
               (reader = io_arrange_labels(io_open_input(job, options), &options, &job->error))) &&
              make_start(job, &s, reader, &labels) &&
              io_read_grain_tables(job, reader, &labels, &s.results.tables) &&
              io_settle_missing(&s);
    ok =
        io_end_results(&s.results, ok && io_begin_results(&s.results, reader) && io_simulate(&s)) &&
        summarize(job, &s);
    io_close(reader);
    io_close_grain_tables(&s.results.tables);
    free(labels.cells);
    free(labels.mask);
    return ok;
}

static const vicinal_option_info start_options[] = {
    {IO_OPTION(ANY, "size", "ROWSxCOLS", "of a new grid; LAYERSxROWSxCOLS for a volume")},
    {IO_OPTION(INTEGER, "nuclei", "N", "how many, on random cells")},
    {IO_OPTION(TEXT, "from", "FILE",
               "labels or a picture; with --size, a table of x, y and for a volume z")},
    {0}};

static const vicinal_option_info reading_options[] = {
    {IO_OPTION(CHOICE, "as", "WHAT", "what a picture shows: labels, nuclei or boundaries"),
     .choices = "labels nuclei boundaries"},
    {0}};

static const vicinal_option_info run_options[] = {
    {IO_OPTION(SWITCH, "view", NULL,
               "watch in a window; space pauses, n steps, r restarts, q closes")},
    {IO_OPTION(SWITCH, "paused", NULL, "open the window paused")},
    {IO_OPTION(TEXT, "animate", "FILE", "record the run, as a .gif or as a .pvd for ParaView")},
    {IO_OPTION(INTEGER, "every", "N",
               "the steps or sweeps from one frame or row to the next (default 1)")},
    {IO_OPTION(TEXT, "stats", "F.csv",
               "write each grain's size, centroid and neighbors; with --every, a series")},
    {IO_OPTION(TEXT, "series", "F.csv", "write the number and mean size of the grains over time")},
    {0}};

static const vicinal_option_info euler_options[] = {
    {IO_OPTION(CHOICE, "euler_unit", "UNIT",
               "degrees or radians, if the columns of --orientations do not name it"),
     .choices = "degrees radians"},
    {0}};

static const vicinal_option_info label_options[] = {
    {IO_OPTION(SWITCH, "boundaries", NULL, "draw black lines between grains")},
    {IO_OPTION(INTEGER, "slice", "N",
               "the layer of a volume to draw, from 0 (default: the middle)")},
    {IO_OPTION(ANY, "cell_size", "LENGTH",
               "a cell's side, or depth,height,width, for .vti, .mha and series (default: the "
               "input's, or 1)")},
    {0}};

static const vicinal_option_info table_options[] = {
    {IO_OPTION(SWITCH, "overwrite", NULL, "replace OUT if it exists")}, {0}};

#define READS reading_options, io_input_options, io_table_options
#define WRITES label_options, io_float_options, io_output_options

const io_driver io_nucleate_driver = {"nucleate", .may_lack_input = true, .options = {WRITES},
                                      .run = run};
const io_driver io_grow_driver = {"grow", .may_lack_input = true,
                                  .options = {start_options, READS, run_options, WRITES},
                                  .run = run};
const io_driver io_coarsen_driver = {
    "coarsen", .options = {euler_options, READS, run_options, WRITES}, .run = run};
const io_driver io_grain_stats_driver = {"grain_stats", .options = {READS, table_options},
                                         .run = run};
const io_driver io_color_grains_driver = {"color_grains", .options = {READS, WRITES}, .run = run};
