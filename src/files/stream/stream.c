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

static bool survey(io_stream *stream, const io_cut *cut, double share) {
    io_job *job = stream->job;
    const double to = job->done + (1 - job->done) * share;
    if (!io_run_pipeline(cut, IO_SURVEY, to)) {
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
    const bool is_cut = all.count > 1 || stream->wanted.layers < stream->whole.layers;
    ok = io_afford_cut(&wanted);
    while (ok && is_cut && stream->plan.need != VICINAL_NEEDS_NOTHING) {
        ok = survey(stream, &all, SURVEY_SHARE);
    }
    stream->share = stream->share > 0 ? stream->share : 1;
    return ok &&
           (wanted.is_in_slabs ? io_run_slabs(&wanted)
                               : io_run_pipeline(&wanted, IO_RESULTS, stream->share)) &&
           (!stream->end || stream->end(stream));
}

static void describe_sources(io_stream *stream) {
    for (int i = 0; i < stream->source_count; i++) {
        io_describe_reader(&stream->described[i], stream->sources[i].reader, &stream->whole);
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
