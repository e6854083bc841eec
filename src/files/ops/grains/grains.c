/* The commands grow and coarsen. */
#include "files/ops/grains/simulation.h"

#include <stdio.h>
#include <stdlib.h>

/* A fresh one is short enough to type, and for JSON's numbers. */
static bool take_seed(cli_run *run, uint64_t *seed) {
    uint32_t fresh = 0;
    if (!cli_value(run, "seed") && !vc_random_bytes(&fresh, sizeof fresh)) {
        return IO_FAIL(&run->error, "cannot draw a seed: pass --seed");
    }
    *seed = fresh;
    return cli_seed(run, seed);
}

typedef struct requirement {
    const char *flag;
    bool is_met;
    const char *needs;
} requirement;

/* Refuses a flag that would have no effect. Those on OUT wait until its layout is known. */
static bool check_flags(cli_run *run, bool has_input) {
    const bool is_watched = cli_value(run, "view") || cli_value(run, "animate");
    const bool reads_grid = has_input && !cli_value(run, "size");
    const char *grid = "a grid or a picture from --from, without --size";
    const requirement requirements[] = {
        {"every", is_watched, "--view or --animate, whose frames it spaces"},
        {"paused", cli_value(run, "view"), "--view"},
        {"first-step", cli_value(run, "seed"), "the --seed of the run that it continues"},
        {"variable", has_input, "a file from --from"},
        {"as", has_input, "a file from --from"},
        {"nodata", reads_grid, grid},
        {"missing-as", reads_grid, grid}};
    for (int i = 0; i < VC_COUNT(requirements); i++) {
        if (cli_value(run, requirements[i].flag) && !requirements[i].is_met) {
            return IO_MISUSE(&run->error, "--%s needs %s", requirements[i].flag,
                             requirements[i].needs);
        }
    }
    return true;
}

static bool take_meaning(cli_run *run, cli_meaning *meaning) {
    static const char *const names[] = {"", "labels", "nuclei", "boundaries"};
    const char *text = cli_value(run, "as");
    for (int i = CLI_LABELS; text && i < VC_COUNT(names); i++) {
        *meaning = strcmp(text, names[i]) == 0 ? (cli_meaning)i : *meaning;
    }
    if (text && !*meaning) {
        return IO_MISUSE(&run->error, "--as must be labels, nuclei or boundaries, not '%s'", text);
    }
    return !text || !cli_value(run, "size") || *meaning == CLI_NUCLEI ||
           IO_MISUSE(&run->error, "--as %s reads a grid, but with --size the file lists nuclei",
                     text);
}

static bool take_options(cli_run *run, cli_simulation *s) {
    vicinal_grow_options *growth = &s->growth;
    vicinal_coarsen_options potts;
    const char *text = NULL;
    size_t memory = 0;
    vicinal_grow_defaults(growth, sizeof *growth);
    vicinal_coarsen_defaults(&potts, sizeof potts);
    s->kT = potts.kT;
    s->steps = VICINAL_UNTIL_FULL;
    s->every = 1;
    return cli_take_work_flags(run, &memory) && (s->grows || cli_require(run, "sweeps", &text)) &&
           cli_integer(run, s->grows ? "steps" : "sweeps", 0, INT64_MAX, &s->steps) &&
           cli_integer(run, "first-step", 0, INT64_MAX / 2, &growth->first_step) &&
           cli_integer(run, "every", 1, INT64_MAX, &s->every) && take_seed(run, &growth->seed) &&
           cli_real(run, "kT", &s->kT) && cli_number(run, "missing-as", &growth->missing_as) &&
           CLI_CHOICE(run, "zero", vicinal_parse_zero, &s->results.labels->zero) &&
           cli_real(run, "nucleation-rate", &growth->nucleation_rate) &&
           CLI_CHOICE(run, "rule", vicinal_parse_growth_rule, &growth->rule) &&
           CLI_CHOICE(run, "neighborhood", vicinal_parse_neighborhood, &growth->neighborhood) &&
           CLI_CHOICE(run, "boundary", vicinal_parse_boundary, &growth->boundary);
}

static bool take_size(cli_run *run, const char *text, cli_labels *labels) {
    io_raw sides = {0};
    bool ok = cli_take_shape(text, &sides) && sides.axes >= 2 && sides.axes <= 3;
    ok = (ok && io_set_shape(&labels->layout, sides.shape, sides.axes)) ||
         IO_MISUSE(&run->error,
                   "--size must be ROWSxCOLS or LAYERSxROWSxCOLS, such as 1000x1000, not '%s'",
                   text);
    return ok && cli_allocate_labels(run, labels);
}

static bool make_start(cli_run *run, const cli_simulation *s, io_reader *reader,
                       cli_labels *labels) {
    const char *size = cli_value(run, "size");
    int64_t count = 0;
    io_read_options given = {0};
    cli_label_request request = {.grows = s->grows,
                                 .wraps = s->growth.boundary == VICINAL_BOUNDARY_PERIODIC};
    if (!take_meaning(run, &request.meaning) || !cli_take_nodata(run, &given)) {
        return false;
    }
    request.nodata = given.nodata;
    if (reader && cli_value(run, "nuclei")) {
        return IO_MISUSE(&run->error, "pass --nuclei or --from, not both");
    }
    if (reader && !size) {
        return (request.meaning == CLI_LABELS || !cli_names_coordinates(reader) ||
                IO_MISUSE(&run->error, "%s lists coordinates: they need vicinal grow with --size",
                          reader->path)) &&
               cli_read_labels(run, reader, &request, labels);
    }
    if (!cli_require(run, "size", &size) || !take_size(run, size, labels)) {
        return false;
    }
    if (reader) {
        return cli_place_nuclei(run, reader, labels);
    }
    const vicinal_view view = cli_labels_view(labels);
    return (s->growth.nucleation_rate != 0 || cli_require(run, "nuclei", &size)) &&
           cli_integer(run, "nuclei", 0, INT64_MAX, &count) &&
           cli_check(run, vicinal_nucleate(run->context, &view, count, s->growth.seed));
}

static void print_summary(cli_run *run, const cli_simulation *s) {
    const cli_results *r = &s->results;
    const double share =
        (double)r->filled / (double)vc_max(cli_label_count(r->labels) - r->labels->missing, 1);
    const char *unit = s->grows ? "steps" : "sweeps";
    char more[200];
    if (cli_value(run, "json")) {
        snprintf(more, sizeof more,
                 ", \"%s\": %lld, \"grains\": %lld, \"filled\": %.17g, \"seed\": %llu", unit,
                 (long long)s->done, (long long)r->grains, share,
                 (unsigned long long)s->growth.seed);
    } else {
        snprintf(more, sizeof more, "; %lld grains after %lld %s, %.1f%% filled; seed %llu",
                 (long long)r->grains, (long long)s->done, unit, floor(1e3 * share) / 10,
                 (unsigned long long)s->growth.seed);
    }
    if (s->grows && s->done == 0 && s->steps > 0 && share == 1) {
        cli_remark(run, true, "nothing grew: no cell was empty");
    }
    if (r->grains == 0) {
        cli_remark(run, true, "there are no grains: all cells are empty or missing");
    }
    cli_print_summary(run, &r->layout, &s->report, more);
}

static bool run_grains(cli_run *run) {
    cli_labels labels = {0};
    cli_simulation s = {.results = {.run = run, .labels = &labels},
                        .grows = run->command == &cli_grow};
    const char *from = s.grows ? cli_value(run, "from") : run->operands[0];
    run->operands[1] = run->operands[!s.grows];
    run->operands[0] = from ? from : "";
    io_reader *reader = NULL;
    bool ok =
        take_options(run, &s) && check_flags(run, from) &&
        (!from || (reader = cli_open(run, (io_read_options){.has_remarks = cli_value(run, "size"),
                                                            .scales_gray = true,
                                                            .defers_nodata = true}))) &&
        make_start(run, &s, reader, &labels) && cli_settle_missing(&s);
    s.results.boundary = s.growth.boundary;
    ok = cli_end_results(&s.results,
                         ok && cli_begin_results(&s.results, reader) && cli_simulate(&s));
    if (ok) {
        print_summary(run, &s);
    }
    io_close(reader);
    free(labels.cells);
    free(labels.mask);
    return ok;
}

static const cli_flag grow_flags[] = {
    {"size", "ROWSxCOLS", "of a new grid; LAYERSxROWSxCOLS for a volume"},
    {"nuclei", "N", "how many, on random cells"},
    {"from", "FILE", "labels or a picture; with --size, a table of x, y and for a volume z"},
    {"steps", "N", "default: until no empty cell can fill"},
    {"rule", "R", "majority (default) or first"},
    {"neighborhood", "N", "moore (default), von_neumann or round"},
    {"nucleation-rate", "P", "the chance of a new grain, for each empty cell and step"},
    {"missing-as", "LABEL", "what missing cells count as, such as 0 for empty (default: inert)"},
    {NULL, NULL, NULL}};

static const cli_flag coarsen_flags[] = {
    {"sweeps", "N", "attempts for each cell"},
    {"kT", "T", "the temperature, in the energy of one unlike pair (default 0.5)"},
    {"zero", "Z", "what the label 0 is, if it occurs: grain, or inert for pores and the outside"},
    {NULL, NULL, NULL}};

static const cli_flag common_flags[] = {
    {"as", "WHAT", "what a picture shows: labels, nuclei or boundaries"},
    CLI_NODATA_FLAG,
    {"boundary", "B", "open (default), periodic or frozen"},
    {"seed", "N", "default: a fresh one, which is printed"},
    {"first-step", "N", "the steps or sweeps that came before, to continue a run with its --seed"},
    {"view", NULL, "watch in a window; space pauses, n steps, r restarts, q closes"},
    {"paused", NULL, "open the window paused"},
    {"animate", "F.gif", "record the run"},
    {"every", "N", "the steps or sweeps from one frame to the next (default 1)"},
    {"boundaries", NULL, "draw black lines between grains"},
    {"slice", "N", "the layer of a volume to draw, from 0 (default: the middle)"},
    {"stats", "F.csv", "write each grain's size, centroid and number of neighbors"},
    {"cell-size", "LENGTH", "a cell's side, for .vti and .mha (default: the input's, or 1)"},
    {NULL, NULL, NULL}};

const cli_command cli_grow = {
    .name = "grow",
    .summary = "grow grains from nuclei",
    .usage = "OUT (--size ROWSxCOLS --nuclei N | --from FILE) [options]",
    .description =
        "In each step, every empty cell that has a filled neighbor takes a neighbor's label.\n"
        "OUT is a picture (.png), the labels (.npy, .tif, .csv), or .vti for ParaView and DAMASK.",
    .example = "grains.png --size 1000x1000 --nuclei 100 --neighborhood round --view",
    .operands = 1,
    .flags = {grow_flags, common_flags, cli_input_flags, cli_float_flags, cli_output_flags,
              cli_work_flags},
    .run = run_grains};

const cli_command cli_coarsen = {
    .name = "coarsen",
    .summary = "coarsen grains by Potts Monte Carlo",
    .usage = "IN OUT --sweeps N [options]",
    .description =
        "Cells try their neighbors' labels, so that boundaries straighten and small grains "
        "vanish.\n"
        "IN holds labels, or is a picture with a color for each grain. OUT is as for grow.",
    .example = "grains.npy coarse.vti --sweeps 1000 --boundary periodic --stats coarse.csv",
    .operands = 2,
    .flags = {coarsen_flags, common_flags, cli_input_flags, cli_float_flags, cli_output_flags,
              cli_work_flags},
    .run = run_grains};
