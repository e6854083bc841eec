#include "files/ops/rasters.h"

#include "files/job/window_file.h"
#include "files/ops/drivers.h"
#include "files/ops/volumes.h"
#include "files/raster/pairing.h"

#include <stdio.h>
#include <strings.h>

#define NAME_SIZE 96

const vicinal_option_info io_raster_options[] = {
    {IO_OPTION(ANY, "band", "N",
               "the one band or page to read, from 1; all takes one of opacity as data too")},
    {0}};

const vicinal_option_info io_channel_options[] = {
    {IO_OPTION(ANY, "channel_axis", "A",
               "the axis of an array that holds RGB, such as -1; none for gray images")},
    {0}};

io_reader *io_arrange(io_job *job, io_reader *file) {
    const char *text = io_option(job, "channel_axis");
    const io_read_options options = {.cache_bytes = job->memory / 4, .job = job};
    const bool states_channels = file && file->layout.ends_in_channels;
    int64_t axis =
        vc_is_among(text, "none") || (!text && !states_channels && io_asks_for_volume(job))
            ? IO_NO_CHANNELS
            : IO_CHANNELS_UNSAID;
    if (axis == IO_CHANNELS_UNSAID && !io_take_integer(job, "channel_axis", -32, 31, &axis)) {
        io_close(file);
        return NULL;
    }
    io_pass(job, (vicinal_option){.name = "channel_axis"});
    return file && !file->is_batch && !text ? file
                                            : io_as_raster(file, axis, &options, &job->error);
}

static bool is_image(const io_reader *reader, io_reading reading) {
    const io_layout *layout = &reader->layout;
    const bool is_map = (layout->palette.count || reader->names_classes) &&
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
                               .takes_all_bands = takes_all,
                               .ignores_alpha = chosen && takes_all};
    if ((!takes_all && !io_take_integer(job, "band", 1, INT32_MAX, &band)) ||
        !io_take_nodata(job, io_option(job, "nodata"), &options)) {
        return false;
    }
    rasters->first_band = options.band = band - 1;
    io_reader *reader = io_arrange(job, io_open_input(job, options));
    rasters->with_alpha = reader && reader->alpha && takes_all ? reader : NULL;
    reader = takes_all ? io_without_alpha(reader, &job->error) : reader;
    rasters->is_image = reader && is_image(reader, reading);
    reader = rasters->is_image ? io_as_image(reader, chosen, options.nodata, &job->error) : reader;
    if (!(rasters->reader = reader)) {
        return false;
    }
    const io_layout *layout = &reader->layout;
    if (band > vc_max(layout->bands, 1)) {
        return IO_MISUSE(&job->error, "--band is %lld, but %s has %lld", (long long)band,
                         job->input, (long long)layout->bands);
    }
    rasters->bands = takes_all ? layout->bands : 1;
    io_stream *stream = &rasters->stream;
    stream->whole = (vc_box){0, 0, 0, layout->bands, layout->rows, layout->cols};
    stream->all = (vc_box){rasters->first_band, 0, 0, rasters->bands, layout->rows, layout->cols};
    stream->sources[0] = (io_source){rasters->reader, .stored = stream->whole};
    if (reader->applies_nodata) {
        io_pass(job, (vicinal_option){.name = "nodata"});
    }
    return true;
}

/* An input of one band serves each band of the first. */
bool io_open_further(io_rasters *rasters, const char *option, const char *path,
                     io_read_options options) {
    io_stream *stream = &rasters->stream;
    io_job *job = stream->job;
    const io_reader *first = rasters->reader;
    options.is_unscaled = io_option(job, "unscaled");
    options.cache_bytes = job->memory / 4;
    options.takes_all_bands = true;
    options.job = job;
    io_reader *reader =
        io_take_dialect(job, &options.dialect) ? io_open_path(job, path, options) : NULL;
    if (reader && reader->is_batch && reader->layout.axes > 2 &&
        reader->layout.axes == first->layout.axes && first->is_batch) {
        reader = io_arrange(job, reader);
    } else {
        reader = io_as_plane(reader, &options, &job->error);
    }
    if (!(reader = io_pair(io_without_alpha(reader, &job->error), first, option, &job->error))) {
        return false;
    }
    io_source *source = &stream->sources[stream->source_count++];
    *source = (io_source){reader, .stored = stream->whole};
    source->stored.layers = reader->layout.bands;
    return true;
}

void io_close_rasters(io_rasters *rasters) {
    if (rasters->transparency.file) {
        fclose(rasters->transparency.file);
    }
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

/* The bands of a raster become an axis, and several results one more. */
static void shape_output(const io_rasters *rasters, io_layout *layout) {
    const int count = rasters->stream.result_count;
    if (io_option(rasters->stream.job, "band") && rasters->bands == 1) {
        while (layout->axes > 2) {
            io_drop_axis(layout, 0);
        }
        layout->bands = 1;
        layout->framing.band = rasters->first_band + 1;
        layout->channels = layout->has_pages = layout->ends_in_channels = false;
    }
    if (layout->axes <= 2 && layout->bands > 1) {
        io_set_shape(layout, (const int64_t[]){layout->bands * count, layout->rows, layout->cols},
                     3);
        return;
    }
    if (!layout->framing.named && layout->axes <= 2 && count > 1) {
        io_set_shape(layout, (const int64_t[]){layout->rows, layout->cols}, 2);
        io_frame_as_stored(layout, NULL);
    }
    if (count > 1 && layout->axes == 1) {
        io_insert_axis(layout, 0, 1, IO_ADDED_AXIS);
    }
    if (count > 1) {
        io_insert_axis(layout, layout->axes - 2, count, IO_RESULTS_AXIS);
        layout->channels *= count;
    }
}

/* A result that stays within the input's range is shown in the input's colors. */
static io_layout output_layout(const io_rasters *rasters) {
    const vicinal_plan *plan = &rasters->stream.plan;
    const vicinal_result *result = plan->results;
    const io_reader *reader = rasters->reader;
    io_layout layout = reader->layout;
    layout.likeness = result->likeness;
    for (int i = 1; i < rasters->stream.result_count; i++) {
        layout.likeness = (vicinal_likeness)vc_min(layout.likeness, result[i].likeness);
    }
    const bool keeps_cells =
        result->type == layout.type &&
        layout.likeness >= (io_holds_classes(reader) ? VICINAL_KEEPS_VALUES : VICINAL_KEEPS_RANGE);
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
        layout.framing = (io_framing){0};
        layout.look = (io_look){0};
        layout.vtk = NULL;
        layout.spacing[0] = layout.spacing[1] = plan->pixel;
        layout.origin[0] = plan->origin[1];
        layout.origin[1] = plan->origin[0];
    }
    shape_output(rasters, &layout);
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
    stream->layout = output_layout(rasters);
    if (rasters->begin && !rasters->begin(rasters, &stream->layout)) {
        return false;
    }
    io_keep_look(rasters, &stream->layout);
    const bool takes_pages = stream->layout.has_pages && io_path_is(job->output, IO_OF_PAGES);
    const int64_t images =
        rasters->bands / (stream->layout.is_picture ? io_channels(&stream->layout) : 1);
    if (images > 1 && !takes_pages && !io_option(job, "format") &&
        io_path_is(job->output, IO_OF_ONE_BAND)) {
        return IO_MISUSE(&job->error,
                         "%s can hold one band, but %s has %lld: choose one with --band, or write "
                         ".tif or .npy",
                         job->output, job->input, (long long)rasters->bands);
    }
    if (stream->result_count > 1 && ((stream->layout.vtk && io_has_extension(job->output, "vti")) ||
                                     (stream->layout.space_axes > 2 && rasters->bands > 1 &&
                                      io_has_extension(job->output, "mha")))) {
        return IO_MISUSE(
            &job->error,
            "%s has no axis to spare for %d results: write .npy, or one result at a time",
            job->output, stream->result_count);
    }
    const char **names =
        io_keep(job, VICINAL_MAX_OUTPUTS * (sizeof *names + sizeof(vicinal_likeness)));
    vicinal_likeness *likenesses = names ? (vicinal_likeness *)(names + VICINAL_MAX_OUTPUTS) : NULL;
    for (int i = 0; names && i < stream->result_count; i++) {
        names[i] = stream->plan.results[i].name;
        likenesses[i] = stream->plan.results[i].likeness;
    }
    io_write_options options = {.may_convert = true,
                                .other_input = rasters->other_input,
                                .result_names = names,
                                .result_count = stream->result_count,
                                .likenesses = likenesses};
    /* A picture that was made from a picture is no map. */
    options.is_view = (stream->layout.is_picture || io_path_is(reader->path, IO_FOR_PICTURES)) &&
                      !reader->layout.place.has_transform && !stream->layout.palette.count;
    for (int i = 0; i < stream->source_count; i++) {
        options.inputs[i] = stream->sources[i].reader;
    }
    if (!names || !name_bands(rasters)) {
        return false;
    }
    options.band_names = rasters->band_names;
    return (!rasters->transparency.is_wanted || io_begin_transparency(rasters, &options)) &&
           (stream->output = io_create_result(job, &stream->layout, options));
}

bool io_run_rasters(io_rasters *rasters) {
    io_stream *stream = &rasters->stream;
    io_job *job = stream->job;
    stream->begin = begin;
    if (io_passed(job, "window").text) {
        rasters->other_input = io_option(job, "window");
    }
    if (!io_take_window_file(job) || (io_asks_for_volume(job) && !io_take_volumes(rasters)) ||
        !io_pass_stated_cells(rasters) || !io_plan_picture(rasters) || !io_stream_job(stream)) {
        return false;
    }
    const io_layout *layout = &rasters->reader->layout;
    if (rasters->with_alpha && !rasters->transparency.is_wanted &&
        (!rasters->is_image || rasters->reader->has_mask)) {
        io_remark(
            job,
            layout->place.has_transform || layout->look.is_planar || vc_type_is_float(layout->type),
            "band %d of %s is marked as alpha, so it is left out, and cells where it is 0 are "
            "missing; --band=all takes it as data",
            rasters->with_alpha->alpha, job->input);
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
