/* The passes of a stream: planning, surveys, and the work itself. */
#include "files/stream/stream.h"

#include "files/job/files.h"
#include "files/stream/pipeline.h"
#include "files/stream/slabs.h"

#define SURVEY_SHARE 0.5 /* of the progress */

vicinal_request io_stream_request(io_stream *stream, const vicinal_data *inputs) {
    vicinal_request request = io_request(stream->job, inputs, (size_t)stream->source_count);
    request.state = &stream->state;
    request.flags = VICINAL_JOINS_RESULTS;
    request.slabs = stream->slabs;
    return request;
}

static void widen(const io_stream *stream, int axis, int64_t *first, int64_t *length) {
    const int64_t reach = stream->plan.reach[axis];
    const int64_t whole = stream->described->wholes[axis];
    const bool wraps = stream->plan.wraps[axis];
    const int64_t begin = wraps ? *first - reach : vc_max(*first - reach, 0);
    const int64_t end = wraps ? *first + *length + reach : vc_min(*first + *length + reach, whole);
    *first = end - begin < whole ? begin : 0;
    *length = vc_min(end - begin, whole);
}

vc_box io_needed_by(const io_stream *stream, vc_box box) {
    widen(stream, 0, &box.layer, &box.layers);
    widen(stream, 1, &box.row, &box.rows);
    widen(stream, 2, &box.col, &box.cols);
    return box;
}

const vicinal_data *io_whole_inputs(io_stream *stream, vicinal_data inputs[VICINAL_MAX_INPUTS]) {
    for (int i = 0; i < stream->source_count; i++) {
        inputs[i] = (vicinal_data){stream->sources[i].name, .grid = &stream->described[i].grid};
    }
    return inputs;
}

static bool make_plan(io_stream *stream) {
    vicinal_data inputs[VICINAL_MAX_INPUTS];
    const vicinal_request request = io_stream_request(stream, io_whole_inputs(stream, inputs));
    const vicinal_plan *plan = &stream->plan;
    if (!io_plan(stream->job, &request, stream->described, stream->sources->reader,
                 &stream->plan)) {
        return false;
    }
    int count = 0;
    while (count < plan->result_count && plan->results[count].kind == VICINAL_KIND_GRID) {
        count++;
    }
    stream->result_count = count;
    return true;
}

static void turn_to_volume(io_stream *stream, int64_t volume) {
    const int64_t step = stream->volumes.step;
    if (stream->volumes.count < 2) {
        return;
    }
    stream->volume = volume;
    stream->layering =
        (io_layering){volume / step * step * stream->whole.layers + volume % step, step - 1};
    for (int i = 0; i < stream->source_count; i++) {
        io_source *source = &stream->sources[i];
        stream->described[i].origins[3] = volume;
        if (source->reader->layout.bands > 1) {
            source->stored.layers = stream->whole.layers;
            source->layering = stream->layering;
        }
    }
}

/* A pass over each volume in turn, or over the one grid. It takes the job to the share `to`. */
static bool run_pass(const io_cut *cut, io_pass_kind kind, double to) {
    io_stream *stream = cut->stream;
    const int64_t count = vc_max(stream->volumes.count, 1);
    const double from = stream->job->done;
    bool ok = true;
    bool goes_on = true;
    for (int64_t volume = 0; ok && goes_on && volume < count; volume++) {
        const double end = to - (to - from) * (double)(count - 1 - volume) / (double)count;
        turn_to_volume(stream, volume);
        ok = kind == IO_RESULTS && cut->is_in_slabs ? io_run_slabs(cut, end)
                                                    : io_run_pipeline(cut, kind, end);
        goes_on = kind != IO_SURVEY || !stream->state.is_settled;
    }
    return ok;
}

static bool survey(io_stream *stream, const io_cut *cut, double share) {
    io_job *job = stream->job;
    if (!run_pass(cut, IO_SURVEY, job->done + (1 - job->done) * share)) {
        return false;
    }
    vicinal_end_survey(&stream->state);
    return make_plan(stream);
}

/* A survey on which the output's type depends must come before it is created. Any other comes
 * after, so that a bad name for the output costs no work. */
static bool attempt(io_stream *stream) {
    bool ok = make_plan(stream);
    while (ok && stream->plan.need == VICINAL_NEEDS_SURVEY) {
        const io_cut cut = io_cut_box(stream, &stream->all);
        ok = survey(stream, &cut, 0);
    }
    stream->wanted = stream->all;
    if (!ok || !stream->begin(stream)) {
        return false;
    }
    const io_cut all = io_cut_box(stream, &stream->all);
    const io_cut wanted = io_cut_box(stream, &stream->wanted);
    const bool is_cut =
        all.count > 1 || stream->volumes.count > 1 || stream->wanted.layers < stream->whole.layers;
    ok = io_afford_cut(&wanted);
    while (ok && is_cut && stream->plan.need != VICINAL_NEEDS_NOTHING) {
        ok = survey(stream, &all, SURVEY_SHARE);
    }
    stream->share = stream->share > 0 ? stream->share : 1;
    return ok && run_pass(&wanted, IO_RESULTS, stream->share) &&
           (!stream->end || stream->end(stream));
}

static void describe_sources(io_stream *stream) {
    for (int i = 0; i < stream->source_count; i++) {
        io_describe_reader(&stream->described[i], stream->sources[i].reader, &stream->whole);
        io_describe_volumes(&stream->described[i], stream->volumes.count);
    }
}

bool io_plan_stream(io_stream *stream) {
    describe_sources(stream);
    return make_plan(stream);
}

/* A file states its NoData before its cells, so the work starts over if it turns out to need one.
 * That is most often found in a corner of the grid, and so at once. */
bool io_stream_job(io_stream *stream) {
    io_job *job = stream->job;
    describe_sources(stream);
    bool ok = attempt(stream);
    if (!ok && job->error.status == VICINAL_ERROR_ROOM && stream->state.lacks_nodata) {
        io_release(stream->output);
        stream->output = NULL;
        io_step(job, 0, 0);
        ok = attempt(stream);
    }
    return io_commit_output(job, stream->output, ok);
}
