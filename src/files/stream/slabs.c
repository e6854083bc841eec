#include "files/stream/slabs.h"

#include "base/os_files.h"
#include "files/raster/staged.h"
#include "files/stream/pipeline.h"
#include "files/transpose.h"

#define RESULTS_SHARE 2 /* of the progress, where a step over the slabs has 1 */

typedef struct note_file {
    io_stream *stream;
    FILE *file;
    int64_t end;
    int64_t *starts; /* of each slab's notes; 0 for one that is not begun */
    io_error error;  /* which says more than the library can */
} note_file;

static bool write_note(void *user, int64_t slab, int note, const void *bytes, size_t size) {
    note_file *n = user;
    int64_t *start = &n->starts[slab * VICINAL_MAX_NOTES + note];
    *start = *start ? *start : n->end;
    n->end += (int64_t)size;
    return vc_write_at(n->file, n->end - (int64_t)size, bytes, size) ||
           io_cannot_stage(n->stream->job->input, &n->error);
}

static bool read_note(void *user, int64_t slab, int note, int64_t offset, void *bytes,
                      size_t size) {
    note_file *n = user;
    return vc_read_at(n->file, n->starts[slab * VICINAL_MAX_NOTES + note] + offset, bytes, size) ==
               (int64_t)size ||
           io_cannot_stage(n->stream->job->input, &n->error);
}

static bool take_rows(void *user, const vicinal_table *rows) {
    note_file *n = user;
    return n->stream->take_rows(n->stream, rows, &n->error);
}

static bool take_steps(const io_cut *cut, double to) {
    io_stream *stream = cut->stream;
    io_job *job = stream->job;
    const int steps = stream->plan.slab_steps;
    const double share =
        (to - job->done) / (stream->result_count ? steps / 2.0 + RESULTS_SHARE : steps);
    bool ok = true;
    for (int step = 0; ok && step < steps; step++) {
        vicinal_data inputs[VICINAL_MAX_INPUTS];
        stream->slabs->step = step;
        if (step % 2 == 0) {
            ok = io_run_pipeline(cut, IO_SLAB_STEP, job->done + share);
            continue;
        }
        const vicinal_request request = io_stream_request(stream, io_whole_inputs(stream, inputs));
        io_step(job, job->done, job->done + (stream->result_count ? 0 : share));
        ok = io_record(job, vicinal_slab_step(job->context, &request));
    }
    stream->slabs->step = steps;
    return ok && (!stream->result_count || io_run_pipeline(cut, IO_RESULTS, to));
}

static bool run_each(const io_cut *all, note_file *notes, double to) {
    io_stream *stream = all->stream;
    io_job *job = stream->job;
    const int64_t count = stream->plan.slab_axis == 0 ? 1 : all->box.layers;
    const double from = job->done;
    vicinal_slabs slabs = {all->count / count, .write = write_note, .read = read_note,
                           .take_rows = take_rows, .user = notes};
    const size_t bytes = (size_t)slabs.count * VICINAL_MAX_NOTES * sizeof *notes->starts;
    bool ok = (notes->starts = io_keep(job, bytes)) &&
              (notes->file = io_open_staging(job->input, &job->error));
    stream->slabs = &slabs;
    for (int64_t i = 0; ok && i < count; i++) {
        vc_box box = all->box;
        box.layers /= count;
        box.layer += i;
        stream->slab_grid = stream->volume + box.layer;
        const io_cut cut = io_cut_box(stream, &box);
        memset(notes->starts, 0, bytes);
        notes->end = 1;
        ok = take_steps(&cut, from + (to - from) * (double)(i + 1) / (double)count);
    }
    stream->slabs = NULL;
    return ok;
}

/* Slabs of columns would decode and encode the same blocks over and over, so their cells pass
 * through files of raw ones. */
bool io_run_slabs(const io_cut *all, double to) {
    io_stream *stream = all->stream;
    io_job *job = stream->job;
    io_reader *const reader = stream->sources->reader;
    const bool stages = all->across > 1;
    note_file notes = {.stream = stream};
    if (stages) {
        io_spool_windows(stream->output);
        stream->sources->reader = io_stage(job, reader, &job->error);
    }
    const bool ok = stream->sources->reader && run_each(all, &notes, to);
    if (stages) {
        io_close(stream->sources->reader);
        stream->sources->reader = reader;
    }
    if (notes.file) {
        fclose(notes.file);
    }
    job->error = notes.error.status ? notes.error : job->error;
    return ok;
}
