/* The common flags of commands that go from file to file, and their summary. */
#include "cli/strips.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_MEMORY ((size_t)256 << 20)

const cli_flag cli_file_flags[] = {
    {"band", "N", "the band to read, from 1 (default: 1, or all layers of a .npy)"},
    {"variable", "NAME", "the variable to read from a NetCDF or HDF file"},
    {"nodata", "V", "the input's NoData, in place of the file's own"},
    {"format", "DRIVER", "a GDAL format such as COG (default: by the extension)"},
    {"co", "KEY=VALUE", "a GDAL creation option; may be repeated"},
    {"overwrite", NULL, "replace OUT if it exists"},
    {NULL, NULL, NULL}};

const cli_flag cli_work_flags[] = {
    {"device", "D", "auto (default), cpu, cuda, cuda:N or reference"},
    {"threads", "N", "default: the cores that the process may use"},
    {"memory", "SIZE", "the budget for working buffers (default 256M)"},
    {"verify", NULL, "recompute a spread of cells with the reference; fail on a difference"},
    {"quiet", NULL, "print only warnings and errors"},
    {"json", NULL, "print a summary as JSON on stdout"},
    {NULL, NULL, NULL}};

const cli_flag cli_image_flags[] = {
    {"channel-axis", "A", "the axis of a .npy that holds RGB, such as -1; none for gray images"},
    {NULL, NULL, NULL}};

static bool take_work_flags(cli_run *run, cli_strips *strips) {
    vicinal_context *context = run->context;
    const char *memory = cli_value(run, "memory");
    if (!cli_take_device(run) ||
        (memory &&
         !cli_check(run, vicinal_parse_bytes(context, "--memory", memory, &strips->memory)))) {
        return false;
    }
    /* A quarter each for the library and the block cache, and half for the strips. */
    vicinal_context_set_memory(context, memory ? strips->memory / 4 + 1 : 0);
    vicinal_context_set_verify(context, cli_value(run, "verify") != NULL);
    return true;
}

static bool take_image(cli_strips *strips, vicinal_number nodata) {
    cli_run *run = strips->run;
    const char *axis = cli_value(run, "channel-axis");
    io_image_options options = {IO_CHANNELS_UNSAID, cli_value(run, "band") != NULL, nodata};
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

bool cli_strips_open(cli_run *run, cli_strips *strips, bool as_image) {
    *strips = (cli_strips){
        .run = run, .memory = DEFAULT_MEMORY, .bands = 1, .results = 1, .results_at_once = 1};
    const char *nodata = cli_value(run, "nodata");
    int64_t band = 1;
    io_read_options options = {.variable = cli_value(run, "variable"), .scales_gray = as_image};
    if (!take_work_flags(run, strips) || !cli_integer(run, "band", 1, INT32_MAX, &band) ||
        (nodata && !cli_check(run, vicinal_parse_number(run->context, "--nodata", nodata,
                                                        &options.nodata)))) {
        return false;
    }
    strips->first_band = options.band = band - 1;
    options.cache_bytes = strips->memory / 4;
    strips->reader = io_open(run->operands[0], &options, &run->error);
    if (!strips->reader || (as_image && !take_image(strips, options.nodata))) {
        return false;
    }
    const int64_t bands = strips->reader->layout.bands;
    if (!cli_value(run, "band") && strips->reader->is_batch) {
        strips->bands = bands;
    } else if (!cli_value(run, "band") && bands > 1) {
        cli_remark(run, false, "reading band 1 of %lld; --band chooses another", (long long)bands);
    }
    return true;
}

void cli_strips_close(cli_strips *strips) {
    if (strips->reader) {
        strips->reader->close(strips->reader);
    }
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
    vicinal_view input = vicinal_host_view(NULL, layout->type, layout->rows, layout->cols);
    vicinal_view output = vicinal_host_view(NULL, strips->type, layout->rows, layout->cols);
    input.layers = output.layers = 0;
    const vicinal_view outputs[] = {output, output};
    for (int i = 0; i < strips->results; i += strips->results_at_once) {
        if (!cli_check(strips->run, strips->compute(strips, i, &input, NULL, outputs))) {
            return false;
        }
    }
    return true;
}

static io_layout output_layout(const cli_strips *strips) {
    io_layout layout = strips->reader->layout;
    layout.bands = strips->bands * strips->results;
    layout.type = strips->type;
    layout.nodata = strips->nodata;
    layout.is_gray = strips->is_gray;
    layout.palette = strips->palette ? *strips->palette : (io_palette){0};
    if (layout.axes > 2 && cli_value(strips->run, "band")) {
        layout.axes = 2;
    }
    if (strips->results > 1) {
        layout.axes =
            layout.axes > 2 && layout.axes < IO_MAX_LEADING_AXES + 2 ? layout.axes + 1 : 3;
        layout.leading[layout.axes - 3] = layout.axes > 3 ? strips->results : layout.bands;
    }
    return layout;
}

static void print_summary(const cli_strips *strips, const io_layout *layout,
                          const vicinal_report *total) {
    cli_run *run = strips->run;
    const bool as_json = cli_value(run, "json");
    const double seconds = vc_now() - run->started;
    char more[300] = "";
    if (strips->summarize) {
        strips->summarize(strips, as_json, more, sizeof more);
    }
    if (!as_json) {
        cli_remark(run, false, "wrote %s: %lld x %lld cells in %.2f s on %s%s", run->operands[1],
                   (long long)layout->rows, (long long)layout->cols, seconds, total->device, more);
        return;
    }
    printf("{\"command\": \"%s\", \"input\": ", run->command->name);
    cli_print_json(run->operands[0]);
    fputs(", \"output\": ", stdout);
    cli_print_json(run->operands[1]);
    printf(
        ", \"bands\": %lld, \"rows\": %lld, \"cols\": %lld, \"dtype\": \"%s\", \"device\": \"%s\", "
        "\"kernel\": \"%s\", \"isa\": \"%s\", \"launches\": %lld, \"longest_launch\": %.6f, "
        "\"verified\": %lld, \"seconds\": %.3f%s}\n",
        (long long)layout->bands, (long long)layout->rows, (long long)layout->cols,
        vicinal_type_name(layout->type), total->device, total->kernel, total->isa,
        (long long)total->launches, total->longest_launch, (long long)total->verified, seconds,
        more);
}

bool cli_strips_run(cli_strips *strips) {
    cli_run *run = strips->run;
    const char *creation_options[CLI_MAX_GIVEN + 1] = {NULL};
    for (int i = 0, count = 0; i < run->given_count; i++) {
        if (strcmp(run->given[i].name, "co") != 0) {
            continue;
        }
        if (!strchr(run->given[i].value, '=')) {
            return IO_MISUSE(&run->error, "--co must be KEY=VALUE, not '%s'", run->given[i].value);
        }
        creation_options[count++] = run->given[i].value;
    }
    if (!check_options(strips)) {
        return false;
    }
    const io_layout layout = output_layout(strips);
    const io_write_options options = {.overwrite = cli_value(run, "overwrite"),
                                      .format = cli_value(run, "format"),
                                      .creation_options = creation_options,
                                      .band_names = strips->bands == 1 ? strips->band_names : NULL,
                                      .threads = vicinal_threads(run->context),
                                      .input = strips->reader,
                                      .other_input = strips->other_input,
                                      .interrupted = &cli_interrupted};
    vicinal_report total = {.device = "cpu", .kernel = "", .isa = ""};
    io_note note = {0};
    cli_catch_signals();
    io_output *output = io_create(run->operands[1], &layout, &options, &run->error);
    const bool ok =
        output && cli_pipeline(strips, output, &total) && io_commit(output, &note, &run->error);
    io_release(output);
    cli_clear_progress(run);
    if (ok && note.text[0]) {
        cli_remark(run, note.is_warning, "%s", note.text);
    }
    if (ok) {
        print_summary(strips, &layout, &total);
    }
    return ok;
}
