/* The files of the operations on lines of samples. */
#include "base/number.h"
#include "files/ops/drivers.h"
#include "files/ops/signal/frame.h"
#include "files/ops/signal/probe.h"
#include "files/stream/stream.h"

#include <stdlib.h>

typedef struct signal_files {
    io_stream stream;
    io_lines lines;  /* of the input */
    io_lines result; /* before a frame is chosen, and before scan conversion */
    io_lines images; /* after the first, and before the second */
    bool takes_frame, scans;
    io_frame frame;
    io_probe probe;
    char *image, *picture;
    const char *gain_file;
    vicinal_number nodata; /* that was given */
    int64_t missing;       /* samples that the FFT form has met */
} signal_files;

static bool read_gains(io_job *job, io_reader *reader) {
    const io_layout *layout = &reader->layout;
    const int64_t count = layout->rows * layout->cols;
    if (layout->bands != 1 || vc_min(layout->rows, layout->cols) != 1) {
        return IO_MISUSE(&job->error, "--gain %s must hold one row or column", reader->path);
    }
    vicinal_view *array = io_keep(job, sizeof *array + (size_t)count * sizeof(double));
    double *gains = array ? (double *)(array + 1) : NULL;
    if (!gains || !io_read_rows(reader, 0, 0, layout->rows, gains, NULL, &job->error)) {
        return false;
    }
    const double nodata = io_stored_value(layout->nodata, layout->type);
    for (int64_t i = count - 1; i >= 0; i--) { /* widened in place */
        gains[i] = io_cell_value(reader, gains, i);
        if (gains[i] == nodata) {
            return IO_MISUSE(&job->error, "--gain %s has missing values", reader->path);
        }
    }
    *array = vicinal_host_view(gains, VICINAL_FLOAT64, 1, count);
    io_pass(job, (vicinal_option){"gain", .array = array});
    return true;
}

/* Text that is no number names a file. */
static bool take_gain(io_job *job, signal_files *s) {
    const char *text = io_passed(job, "gain").text;
    char *end = NULL;
    if (!text || (strtod(text, &end), end > text && !*end)) {
        return true;
    }
    io_reader *reader = io_open_path(
        job, text, (io_read_options){.cache_bytes = job->memory / 4, .prefers_column = true});
    const bool ok = reader && read_gains(job, reader);
    s->gain_file = text;
    io_close(reader);
    return ok;
}

static bool is_given_as(const io_job *job, const char *name, const char *value) {
    return io_option(job, name) && strcmp(io_option(job, name), value) == 0;
}

static bool is_transformed(const io_job *job, vicinal_type type) {
    return !vc_type_is_complex(type) && !is_given_as(job, "input", "envelope");
}

/* Refuses options that have no effect, which the library cannot tell from its defaults. */
static bool check_filter(io_job *job, vicinal_type type) {
    const bool has_taps = io_option(job, "taps");
    if (!has_taps && io_option(job, "beta")) {
        return IO_MISUSE(&job->error, "--beta needs --taps: the FFT form has no window");
    }
    if (!has_taps && is_given_as(job, "border", "constant") && job->driver != &io_bmode_driver) {
        return IO_MISUSE(&job->error, "--border=constant needs --taps: the FFT form wraps round");
    }
    return !(has_taps || io_option(job, "border")) || is_transformed(job, type) ||
           IO_MISUSE(&job->error, "--%s does not apply to %s, which needs no transform",
                     has_taps ? "taps" : "border",
                     vc_type_is_complex(type) ? "complex input" : "an envelope");
}

/* Whether the result depends on which axis holds the samples. */
static bool needs_axis(const io_job *job, const io_reader *reader) {
    return is_transformed(job, reader->layout.type) || io_option(job, "gain") ||
           io_option(job, "frame") || io_scans(job) ||
           io_path_is(job->output, IO_OF_LEVELS | IO_OF_SOUND);
}

static bool describe_result(signal_files *s) {
    const io_stream *stream = &s->stream;
    const vicinal_plan *plan = &stream->plan;
    io_layout *layout = &s->result.layout;
    s->result = s->lines;
    if (!io_take_real(stream->job, "fs", &layout->fs)) {
        return false;
    }
    layout->fs /= (double)plan->steps[1];
    layout->type = plan->results->type;
    layout->likeness = plan->results->likeness;
    layout->is_gray = !vc_type_is_complex(layout->type);
    if (plan->nodata.kind || stream->sources->reader->has_mask) {
        layout->nodata = plan->results->nodata;
    }
    io_resize_axis(&s->result, s->lines.axis, plan->shape[1], (double)plan->steps[1]);
    return true;
}

static int64_t band_bytes(const io_layout *layout) {
    return layout->rows * layout->cols * vc_type_size(layout->type);
}

/* Scan conversion takes each image of the file as a piece. */
static bool shape_output(io_job *job, signal_files *s) {
    io_stream *stream = &s->stream;
    const io_layout *result = &s->result.layout;
    const bool is_picture = result->is_gray && io_path_is(job->output, IO_OF_LEVELS);
    s->takes_frame = is_picture || io_option(job, "frame");
    s->scans = io_scans(job);
    if (s->takes_frame && !io_choose_frame(job, &s->result, is_picture, &s->frame)) {
        return false;
    }
    s->images = s->takes_frame ? s->frame.image : s->result;
    const io_layout *images = &s->images.layout;
    if (is_picture && !s->scans && images->spacing[0] != images->spacing[1]) {
        io_remark(job, false, "a pixel is a sample; --scan-convert draws true proportions");
    }
    if (io_path_is(job->output, IO_OF_SOUND) && s->images.axis != images->axes - 1) {
        return IO_MISUSE(&job->error, "%s needs samples along the last axis: write .npy",
                         job->output);
    }
    stream->layout = *images;
    if (s->scans && !io_plan_scan(job, &s->images, &s->probe, &stream->layout)) {
        return false;
    }
    if (s->takes_frame && s->frame.count > 1) {
        io_insert_axis(&stream->layout, 0, s->frame.count, IO_ADDED_AXIS);
        stream->layout.channels = stream->layout.has_pages = true;
        stream->layers_at_once = s->frame.box.layers;
    } else if (s->takes_frame) {
        stream->wanted.layer = s->frame.box.layer;
        stream->wanted.layers = s->frame.box.layers;
    } else if (s->scans) {
        stream->layers_at_once = s->result.axis == result->axes - 1 ? vc_max(result->rows, 1) : 1;
    }
    stream->review_writes = s->takes_frame || s->scans;
    stream->frame_bytes =
        (double)(s->takes_frame * band_bytes(images) + s->scans * band_bytes(&stream->layout));
    return true;
}

static bool begin(io_stream *stream) {
    signal_files *s = (signal_files *)stream;
    io_job *job = stream->job;
    const io_write_options options = {
        .name = job->name, .inputs = {stream->sources->reader}, .other_input = s->gain_file};
    return describe_result(s) && shape_output(job, s) &&
           (stream->output = io_create_output(job, &stream->layout, options));
}

static bool write_image(signal_files *s, int64_t band, const char *cells) {
    io_stream *stream = &s->stream;
    io_job *job = stream->job;
    if (s->scans && !s->picture &&
        !(s->picture = io_keep(job, (size_t)band_bytes(&stream->layout)))) {
        return false;
    }
    return (!s->scans ||
            io_scan(job, &s->probe, &s->images.layout, cells, &stream->layout, s->picture)) &&
           io_write(stream->output, band, 0, stream->layout.rows, s->scans ? s->picture : cells,
                    &job->error);
}

static int64_t count_missing(const vicinal_grid *lines, int64_t count, vicinal_number given) {
    const int size = vc_type_size(lines->type);
    const uint8_t *mask = lines->mask;
    uint64_t marks[2] = {0};
    const bool is_marked[2] = {vc_number_bits(lines->nodata, lines->type, &marks[0]),
                               vc_number_bits(given, lines->type, &marks[1])};
    const bool may_have_any = mask || is_marked[0] || is_marked[1] || vc_type_is_float(lines->type);
    int64_t found = 0;
    for (int64_t i = 0; may_have_any && i < count; i++) {
        const uint64_t stored = vc_read_bits((const char *)lines->data + i * size, size);
        const uint64_t bits = lines->flags ? vc_swap_bytes(stored, size) : stored;
        found += vc_bits_are_nan(bits, lines->type) || (is_marked[0] && bits == marks[0]) ||
                 (is_marked[1] && bits == marks[1]) || (mask && mask[i]);
    }
    return found;
}

static bool review(io_stream *stream, const io_piece *piece) {
    signal_files *s = (signal_files *)stream;
    io_job *job = stream->job;
    const vicinal_grid *input = piece->inputs->grid;
    if (!io_option(job, "taps") && is_transformed(job, input->type)) {
        s->missing += count_missing(input, io_box_cells(&piece->needed), s->nodata);
    }
    if (!s->takes_frame) {
        return !s->scans || write_image(s, piece->index, piece->results);
    }
    if (!s->image && !(s->image = io_keep(job, (size_t)band_bytes(&s->images.layout)))) {
        return false;
    }
    if (s->frame.count == 1) {
        io_fill_frame(&s->frame, &piece->made, piece->results, s->image);
        return true;
    }
    /* A piece of a cine loop holds whole frames. */
    io_frame frame = s->frame;
    bool ok = true;
    frame.box.layer = piece->made.layer;
    for (frame.first = 0; ok && frame.first < frame.every; frame.first++) {
        io_fill_frame(&frame, &piece->made, piece->results, s->image);
        ok = write_image(s, piece->index * frame.every + frame.first, s->image);
    }
    return ok;
}

static bool end(io_stream *stream) {
    signal_files *s = (signal_files *)stream;
    io_job *job = stream->job;
    if (strstr(job->methods, "signal_plain_fft") && vc_now() > job->started + 1) {
        io_remark(
            job, false,
            "installing FFTW (libfftw3-single3 and libfftw3-double3) would make this much quicker");
    }
    if (s->missing) {
        io_remark(
            job, true,
            "missing samples (%lld) make their whole lines %s; with --taps, only their neighbors",
            (long long)s->missing, job->driver == &io_bmode_driver ? "black" : "missing");
    }
    if (s->scans) {
        io_summarize_scan(job, &stream->layout);
    } else if (stream->layout.fs > 0) {
        io_add_words(job, "; its sampling rate is %.9g", stream->layout.fs);
        io_add_members(job, ", \"fs\": %.17g", stream->layout.fs);
    }
    return !s->takes_frame || s->frame.count > 1 || write_image(s, 0, s->image);
}

static bool transform(io_job *job, io_reader *reader, signal_files *s) {
    io_stream *stream = &s->stream;
    io_read_options given = {0};
    if (!check_filter(job, reader->layout.type) ||
        !io_open_lines(job, reader, needs_axis(job, reader), &s->lines, stream->sources)) {
        return false;
    }
    stream->whole = stream->all = io_all_lines(&s->lines);
    io_pass(job, (vicinal_option){"axis", .number = vicinal_integer(1)});
    if (!io_option(job, "fs") && reader->layout.fs > 0) {
        io_pass(job, (vicinal_option){"fs", .number = vicinal_real(reader->layout.fs)});
    }
    if (reader->applies_nodata) {
        io_pass(job, (vicinal_option){.name = "nodata"});
    } else if (io_take_nodata(job, io_option(job, "nodata"), &given)) {
        s->nodata = given.nodata;
    }
    return io_stream_job(stream) && io_summarize_grid(job, &stream->layout);
}

static bool run(io_job *job) {
    signal_files s = {
        .stream = {.job = job, .source_count = 1, .begin = begin, .review = review, .end = end}};
    io_reader *reader = take_gain(job, &s) ? io_open_samples(job) : NULL;
    const bool ok = reader && transform(job, reader, &s);
    io_close(reader);
    return ok;
}

static const vicinal_option_info options[] = {
    {IO_OPTION(INTEGER, "axis", "A",
               "the axis of the samples (default: the last; a tall table needs it)")},
    {IO_OPTION(INTEGER, "column", "N", "take only this column of a table, from 1, as one line")},
    {IO_OPTION(INTEGER, "frame", "N",
               "write only this frame, from 1 (default: all, or 1 for a still picture)")},
    {0}};

#define FILE_GROUPS io_raw_options, io_input_options, io_table_options, io_output_options

const io_driver io_signal_driver = {.options = {options, FILE_GROUPS}, .run = run};
const io_driver io_envelope_driver = {
    "envelope", .options = {options, io_probe_options, FILE_GROUPS}, .run = run};
const io_driver io_bmode_driver = {"bmode", .options = {options, io_probe_options, FILE_GROUPS},
                                   .run = run};
