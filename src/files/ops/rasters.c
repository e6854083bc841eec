#include "files/ops/rasters.h"

#include "files/job/window_file.h"
#include "files/ops/drivers.h"

#include <stdio.h>
#include <strings.h>

#define NAME_SIZE 96

const vicinal_option_info io_raster_options[] = {
    {IO_OPTION(ANY, "band", "N", "the one band to read, from 1 (default: all)")}, {0}};

const vicinal_option_info io_channel_options[] = {
    {IO_OPTION(ANY, "channel_axis", "A",
               "the axis of a .npy that holds RGB, such as -1; none for gray images")},
    {0}};

static bool take_image(io_job *job, io_rasters *rasters, bool takes_band, vicinal_number nodata) {
    const char *axis = io_option(job, "channel_axis");
    io_image_options options = {IO_CHANNELS_UNSAID, takes_band, nodata};
    if (axis && strcasecmp(axis, "none") == 0) {
        options.channel_axis = IO_NO_CHANNELS;
    } else if (!io_take_integer(job, "channel_axis", -32, 31, &options.channel_axis)) {
        return false;
    }
    rasters->reader = io_as_image(rasters->reader, &options, &job->error);
    return rasters->reader && (rasters->first_band < vc_max(rasters->reader->layout.bands, 1) ||
                               IO_MISUSE(&job->error, "--band is %lld, but %s has %lld images",
                                         (long long)rasters->first_band + 1, job->input,
                                         (long long)rasters->reader->layout.bands));
}

static bool is_image(const io_layout *layout, io_reading reading) {
    const bool is_map = layout->palette.count &&
                        (layout->place.has_transform || io_is_habitat_palette(&layout->palette));
    return reading == IO_AS_IMAGE || (reading == IO_AS_MAP_OR_IMAGE && !is_map);
}

bool io_open_rasters(io_job *job, io_rasters *rasters, io_reading reading) {
    *rasters = (io_rasters){.stream = {.job = job, .source_count = 1}};
    int64_t band = 1;
    const char *chosen = io_option(job, "band");
    const bool takes_all = !chosen || strcmp(chosen, "all") == 0;
    io_read_options options = {.cache_bytes = job->memory / 4,
                               .scales_gray = reading != IO_AS_STORED,
                               .takes_all_bands = takes_all};
    if ((!takes_all && !io_take_integer(job, "band", 1, INT32_MAX, &band)) ||
        !io_take_nodata(job, io_option(job, "nodata"), &options)) {
        return false;
    }
    rasters->first_band = options.band = band - 1;
    if (!(rasters->reader = io_open_input(job, options))) {
        return false;
    }
    rasters->is_image = is_image(&rasters->reader->layout, reading);
    if (!rasters->is_image && reading != IO_AS_STORED && io_option(job, "channel_axis")) {
        return IO_MISUSE(&job->error, "--channel-axis is for arrays, such as .npy, not for %s",
                         job->input);
    }
    if (rasters->is_image && !take_image(job, rasters, chosen, options.nodata)) {
        return false;
    }
    const io_reader *reader = rasters->reader;
    const io_layout *layout = &reader->layout;
    const bool has_alpha_band = reader->has_alpha && (layout->bands == 2 || layout->bands == 4);
    rasters->bands = takes_all ? layout->bands - has_alpha_band : 1;
    io_stream *stream = &rasters->stream;
    stream->whole = (vc_box){0, 0, 0, layout->bands, layout->rows, layout->cols};
    stream->all = (vc_box){rasters->first_band, 0, 0, rasters->bands, layout->rows, layout->cols};
    stream->sources[0] = (io_source){rasters->reader, .stored = stream->whole};
    if (reader->applies_nodata) {
        io_pass(job, (vicinal_option){.name = "nodata"});
    }
    return true;
}

void io_close_rasters(io_rasters *rasters) {
    io_close(rasters->reader);
    for (int i = 1; i < rasters->stream.source_count; i++) {
        io_close(rasters->stream.sources[i].reader);
    }
}

int64_t io_count_bytes(const void *bytes, int64_t count, uint8_t value) {
    int64_t total = 0;
    for (int64_t start = 0; start < count; start += 240) {
        uint8_t found = 0; /* a narrow counter vectorizes well */
        for (int64_t i = start; i < vc_min(start + 240, count); i++) {
            found += ((const uint8_t *)bytes)[i] == value;
        }
        total += found;
    }
    return total;
}

/* A result whose cells are the input's is shown in the input's colors. */
static io_layout output_layout(const io_rasters *rasters) {
    const vicinal_plan *plan = &rasters->stream.plan;
    const vicinal_result *result = plan->results;
    const int count = rasters->stream.result_count;
    io_layout layout = rasters->reader->layout;
    const bool keeps_cells = result->keeps_values && result->type == layout.type;
    layout.bands = rasters->bands * count;
    layout.rows = plan->shape[1];
    layout.cols = plan->shape[2];
    layout.type = result->type;
    layout.nodata = result->nodata;
    if (!keeps_cells || (layout.type != VICINAL_UINT8 && layout.type != VICINAL_UINT16)) {
        layout.palette = (io_palette){0};
    }
    layout.is_gray =
        keeps_cells && layout.type == VICINAL_UINT8 && !layout.palette.count && !layout.nodata.kind;
    if (plan->pixel > 0) {
        layout.place = (io_place){0};
        layout.spacing[0] = layout.spacing[1] = plan->pixel;
        layout.origin[0] = plan->origin[1];
        layout.origin[1] = plan->origin[0];
    }
    if (layout.axes > 2 && io_option(rasters->stream.job, "band") && rasters->bands == 1) {
        layout.axes = 2;
    }
    if (count > 1 || (layout.axes <= 2 && layout.bands > 1)) {
        layout.axes = layout.axes > 2 && layout.axes < IO_MAX_AXES ? layout.axes + 1 : 3;
        layout.leading[layout.axes - 3] = layout.axes > 3 ? count : layout.bands;
    }
    return layout;
}

/* Such as mean, or among several bands b2_mean. The one result of an operation needs no name. */
static bool name_bands(io_rasters *rasters) {
    const io_stream *stream = &rasters->stream;
    const vicinal_port *const *ports = stream->job->operation->outputs;
    const int64_t count = rasters->bands * stream->result_count;
    if ((!ports[0]->repeats && !ports[1]) || count > UINT16_MAX) {
        return true;
    }
    const char **names = io_keep(stream->job, (size_t)count * (sizeof *names + NAME_SIZE));
    for (int64_t i = 0; names && i < count; i++) {
        const char *own = stream->plan.results[i % stream->result_count].name;
        char *name = (char *)(names + count) + i * NAME_SIZE;
        snprintf(name, NAME_SIZE, "b%lld_%s", (long long)(i / stream->result_count) + 1, own);
        names[i] = rasters->bands > 1 ? name : strchr(name, '_') + 1;
    }
    rasters->band_names = names;
    return names;
}

static bool begin(io_stream *stream) {
    io_rasters *rasters = (io_rasters *)stream;
    io_job *job = stream->job;
    const io_reader *reader = rasters->reader;
    if (rasters->bands > 1 && !io_option(job, "format") &&
        io_path_is(job->output, IO_OF_ONE_BAND)) {
        return IO_MISUSE(&job->error,
                         "%s can hold one band, but %s has %lld: choose one with --band, or write "
                         ".tif or .npy",
                         job->output, job->input, (long long)rasters->bands);
    }
    stream->layout = output_layout(rasters);
    if (rasters->begin && !rasters->begin(rasters, &stream->layout)) {
        return false;
    }
    io_write_options options = {.may_convert = true, .other_input = rasters->other_input};
    /* A picture that was made from a picture is no map. */
    options.is_view = io_path_is(reader->path, IO_FOR_PICTURES) &&
                      !reader->layout.place.has_transform && !stream->layout.palette.count;
    for (int i = 0; i < stream->source_count; i++) {
        options.inputs[i] = stream->sources[i].reader;
    }
    if (name_bands(rasters)) {
        options.band_names = rasters->band_names;
        stream->output = io_create_result(job, &stream->layout, options);
    }
    return stream->output;
}

bool io_run_rasters(io_rasters *rasters) {
    io_stream *stream = &rasters->stream;
    io_job *job = stream->job;
    stream->begin = begin;
    if (io_passed(job, "window").text) {
        rasters->other_input = io_option(job, "window");
    }
    if (!io_take_window_file(job) || !io_stream_job(stream)) {
        return false;
    }
    if (rasters->summarize) {
        rasters->summarize(rasters);
    }
    return io_summarize_grid(job, &stream->layout);
}

static bool run(io_job *job) {
    io_rasters rasters;
    const bool ok = io_open_rasters(job, &rasters, IO_AS_STORED) && io_run_rasters(&rasters);
    io_close_rasters(&rasters);
    return ok;
}

const io_driver io_raster_driver = {.options = {IO_RASTER_GROUPS}, .run = run};
