/* A picture in gives the same kind of picture out. Its missing cells become transparent, since all
 * levels may be in use: the results then wait in a wider type until it is known whether any is. */
#include "files/ops/rasters.h"
#include "files/transpose.h"

#include <stdlib.h>

#define STRIP_CELLS (1 << 18)

static bool is_tiff(const io_job *job) {
    const char *format = io_option(job, "format");
    return format ? vc_is_among(format, "GTiff") : io_has_extension(job->output, "tif tiff");
}

static bool has_levels(vicinal_type type) {
    return type == VICINAL_UINT8 || type == VICINAL_UINT16;
}

/* Whether the bands that are worked on are a picture, and the output could be one like it. */
static bool may_stay_picture(const io_rasters *rasters) {
    const io_job *job = rasters->stream.job;
    const io_reader *reader = rasters->reader;
    const io_layout *layout = &reader->layout;
    const int64_t channels = vc_min(rasters->bands, io_channels(layout));
    const bool is_color =
        reader->is_color && (channels == 3 || (channels == 4 && layout->channels));
    const bool is_gray = (channels == 1 || (channels == 2 && io_option(job, "band"))) &&
                         !reader->is_batch && !layout->place.has_transform &&
                         io_path_is(reader->path, IO_FOR_PICTURES | IO_OF_LEVELS);
    const bool is_rgba = reader->is_color && channels == 4 && !layout->place.has_transform &&
                         io_path_is(reader->path, IO_FOR_PICTURES);
    if (rasters->is_image || io_holds_classes(reader) || !(is_color || is_gray || is_rgba)) {
        return false;
    }
    return is_tiff(job) ? !layout->place.has_transform
                        : has_levels(layout->type) && io_path_is(job->output, IO_FOR_PICTURES);
}

/* A gray TIFF that states a NoData is a raster, which gets the exact statistics. */
bool io_plan_picture(io_rasters *rasters) {
    io_stream *stream = &rasters->stream;
    io_job *job = stream->job;
    const io_reader *reader = rasters->reader;
    const char *dtype = io_option(job, "dtype");
    const vicinal_result *result = stream->plan.results;
    if (strcmp(job->operation->name, "focal") != 0 || !may_stay_picture(rasters) ||
        !has_levels(reader->layout.type) || (dtype && strcmp(dtype, "same") != 0)) {
        return true;
    }
    if (!io_plan_stream(stream)) {
        return false;
    }
    const bool has_nodata =
        (reader->layout.nodata.kind && !reader->has_alpha) || io_option(job, "nodata");
    const bool is_same =
        result->type == reader->layout.type || (result->likeness >= VICINAL_KEEPS_RANGE &&
                                                (!is_tiff(job) || reader->is_color || !has_nodata));
    if (stream->result_count > 1 || !is_same || result->likeness < VICINAL_KEEPS_UNITS) {
        return true;
    }
    const bool is_stated =
        reader->layout.nodata.kind || io_option(job, "nodata") || io_option(job, "result_nodata");
    rasters->transparency.is_wanted =
        !reader->layout.palette.count && !io_option(job, "result_nodata") &&
        (reader->has_mask || (!is_stated && (io_option(job, "min_valid") ||
                                             vc_is_among(io_option(job, "border"), "skip"))));
    io_pass(job,
            (vicinal_option){"dtype", .text = !rasters->transparency.is_wanted       ? "same"
                                              : reader->layout.type == VICINAL_UINT8 ? "int16"
                                                                                     : "int32"});
    return true;
}

void io_keep_look(const io_rasters *rasters, io_layout *layout) {
    const io_layout *input = &rasters->reader->layout;
    const bool is_one = rasters->stream.result_count == 1;
    const bool is_same = rasters->transparency.is_wanted || layout->type == input->type;
    const bool is_stack = is_one && layout->bands == input->bands;
    layout->is_picture = is_one && is_same && !layout->palette.count && may_stay_picture(rasters) &&
                         (layout->likeness >= VICINAL_KEEPS_RANGE || has_levels(input->type));
    layout->has_pages |= layout->is_picture && layout->bands > io_channels(layout);
    layout->look.delays = is_one ? layout->look.delays : NULL;
    if (!layout->is_picture) {
        layout->look.top = 0;
        layout->look.is_inverted &=
            layout->likeness >= VICINAL_KEEPS_RANGE && is_tiff(rasters->stream.job);
    }
    if (!is_stack || (rasters->is_image && rasters->reader->is_color)) {
        layout->look.stack = NULL;
    }
}

static bool keep_piece(io_stream *stream, const io_piece *piece) {
    io_transparency *t = &((io_rasters *)stream)->transparency;
    const vc_box *made = &piece->made;
    const int64_t count = made->rows * made->cols;
    const double nodata = io_number_value(t->wide.nodata);
    bool ok = true;
    for (int64_t z = 0; ok && z < made->layers; z++) {
        char *cells = piece->results + z * count * vc_type_size(t->wide.type);
        const io_window window = {
            io_stored_layer(stream->layering, made->layer + z - stream->all.layer), made->row,
            made->rows, made->col, made->cols};
        for (int64_t i = 0; !isnan(nodata) && !t->has_missing && i < count; i++) {
            t->has_missing = io_value_at(cells, i, t->wide.type, false) == nodata;
        }
        ok = io_move_window(t->file, 0, &t->wide, &window, cells, true) ||
             io_cannot_stage(stream->job->input, &stream->job->error);
    }
    return ok;
}

/* The buffers for a strip of one band. */
typedef struct strip {
    io_window window; /* its band is the page */
    char *wide, *levels;
} strip;

static bool fetch(io_rasters *rasters, const strip *s, int64_t channel) {
    const io_transparency *t = &rasters->transparency;
    io_window window = s->window;
    window.band = window.band * io_channels(&t->wide) + channel;
    return io_move_window(t->file, 0, &t->wide, &window, s->wide, false) ||
           io_cannot_stage(rasters->reader->path, &rasters->stream.job->error);
}

/* A result that was filled in where the input is transparent is opaque. */
static bool find_opacity(io_rasters *rasters, const strip *s) {
    const io_transparency *t = &rasters->transparency;
    io_reader *source = rasters->with_alpha;
    const vicinal_type type = rasters->reader->layout.type;
    const int size = vc_type_size(type);
    const int64_t count = s->window.rows * s->window.cols;
    io_window own = s->window;
    own.band = source ? own.band * io_channels(&source->layout) + source->alpha - 1 : 0;
    memset(s->levels, 0, (size_t)(count * size));
    bool ok = !source || io_read_window(source, &own, s->levels, NULL, &rasters->stream.job->error);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t level = vc_read_bits(s->levels + i * size, size);
        vc_write_bits(s->levels + i * size, size, level ? level : vc_type_max(type));
    }
    const double nodata = io_number_value(t->wide.nodata);
    for (int64_t channel = 0; ok && channel < io_channels(&t->wide); channel++) {
        ok = fetch(rasters, s, channel);
        for (int64_t i = 0; i < count; i++) {
            if (io_value_at(s->wide, i, t->wide.type, false) == nodata) {
                vc_write_bits(s->levels + i * size, size, 0);
            }
        }
    }
    return ok;
}

static bool narrow(io_rasters *rasters, const strip *s, int64_t channel) {
    const vicinal_type type = rasters->reader->layout.type;
    const bool ok = fetch(rasters, s, channel);
    for (int64_t i = 0; i < s->window.rows * s->window.cols; i++) {
        const double level = io_value_at(s->wide, i, rasters->transparency.wide.type, false);
        vc_write_bits(s->levels + i * vc_type_size(type), vc_type_size(type),
                      (uint64_t)vc_clamp((int64_t)level, 0, (int64_t)vc_type_max(type)));
    }
    return ok;
}

static void add_opacity(io_layout *layout) {
    const int64_t channels = io_channels(layout);
    layout->bands = layout->bands / channels * (channels + 1);
    layout->channels = channels + 1;
    layout->framing = (io_framing){0};
    layout->look.top = 0;
    layout->look.stack = NULL;
}

static bool write_picture(io_stream *stream) {
    io_rasters *rasters = (io_rasters *)stream;
    io_transparency *t = &rasters->transparency;
    io_job *job = stream->job;
    io_layout *layout = &stream->layout;
    const bool holds_alpha = io_path_is(job->output, IO_WITH_ALPHA);
    const int64_t colors = io_channels(layout);
    if (t->has_missing && !(holds_alpha && colors % 2)) {
        return IO_MISUSE(
            &job->error,
            "the result has missing cells, which %s cannot make transparent: write .png or .tif",
            job->output);
    }
    if (t->has_missing || (rasters->with_alpha && holds_alpha)) {
        add_opacity(layout);
        io_release(stream->output);
        if (!(stream->output = io_create_result(job, layout, t->options))) {
            return false;
        }
    } else if (rasters->with_alpha) {
        io_remark(job, true, "%s cannot hold the input's opacity, as .png would", job->output);
    }
    const int64_t most = vc_ceil_div(STRIP_CELLS, layout->cols);
    strip s = {.wide = io_keep(job, (size_t)(most * layout->cols) * 6)};
    s.levels = s.wide ? s.wide + most * layout->cols * 4 : NULL;
    bool ok = s.wide;
    for (int64_t band = 0; band < layout->bands; band++) {
        const int64_t channel = band % io_channels(layout);
        for (int64_t row = 0; ok && row < layout->rows; row += most) {
            s.window = (io_window){band / io_channels(layout), row,
                                   vc_min(most, layout->rows - row), 0, layout->cols};
            ok = IO_GOES_ON(job, &job->error) &&
                 (channel < colors ? narrow(rasters, &s, channel) : find_opacity(rasters, &s)) &&
                 io_write(stream->output, band, row, s.window.rows, s.levels, &job->error);
        }
    }
    return ok;
}

bool io_begin_transparency(io_rasters *rasters, const io_write_options *options) {
    io_stream *stream = &rasters->stream;
    io_transparency *t = &rasters->transparency;
    t->wide = stream->layout;
    t->options = *options;
    t->has_missing = false;
    stream->layout.type = rasters->reader->layout.type;
    stream->layout.nodata.kind = VICINAL_NUMBER_NONE;
    stream->review = keep_piece;
    stream->review_writes = true;
    stream->end = write_picture;
    return t->file || (t->file = io_open_staging(stream->job->input, &stream->job->error));
}
