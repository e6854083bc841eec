/* Three threads pass pieces along a ring of slots: one reads, the caller's computes, and one
 * writes. The rows that two strips share are copied from slot to slot, so they are read once. */
#include "files/stream/pipeline.h"

#include "base/os_threads.h"

#include <stdlib.h>

#define WAIT_SECONDS 0.05 /* between two looks for a cancellation */

enum { READ, COMPUTE, WRITE, STAGES };

typedef struct pipeline {
    const io_cut *cut;
    io_stream *stream;
    io_pass_kind kind;
    double from, to; /* shares of the job */
    io_slot slots[IO_MAX_SLOTS];

    vc_mutex lock; /* guards the fields below */
    vc_condition changed;
    int64_t done[STAGES]; /* the pieces that each stage has finished */
    bool has_ended, has_failed;
    io_error error;
} pipeline;

static const io_slot *slot_of(const pipeline *p, int64_t index) {
    return &p->slots[index % p->cut->slots];
}

static vc_box input_of(const pipeline *p, int64_t index) {
    const vc_box box = io_piece_box(p->cut, index);
    return p->kind == IO_SURVEY ? box : io_needed_by(p->stream, box);
}

static bool read_input(pipeline *p, int64_t index, int input, io_error *error) {
    const io_source *source = &p->stream->sources[input];
    const vc_box all = input_of(p, index);
    const bool follows = index % p->cut->down && p->cut->slots > 1;
    const vc_box before = follows ? input_of(p, index - 1) : (vc_box){0};
    const int size = vc_type_size(source->reader->layout.type);
    const int64_t skipped = all.row - before.row;
    char *cells = slot_of(p, index)->cells[input];
    uint8_t *mask = slot_of(p, index)->masks[input];
    if (skipped < 0 || skipped >= before.rows) {
        return io_read_box(p->stream->job, source, &all, cells, mask, error);
    }
    const io_slot *from = slot_of(p, index - 1);
    const int64_t shared = vc_min(before.rows - skipped, all.rows);
    bool ok = true;
    for (int64_t z = 0; ok && z < all.layers; z++) {
        const int64_t old = (z * before.rows + skipped) * all.cols;
        const int64_t first = z * all.rows * all.cols;
        const int64_t count = shared * all.cols;
        const vc_box rest = {all.layer + z,     all.row + shared, all.col, 1,
                             all.rows - shared, all.cols};
        memcpy(cells + first * size, from->cells[input] + old * size, (size_t)(count * size));
        if (mask) {
            memcpy(mask + first, from->masks[input] + old, (size_t)count);
        }
        ok = io_read_box(p->stream->job, source, &rest, cells + (first + count) * size,
                         mask ? mask + first + count : NULL, error);
    }
    return ok;
}

static bool read_piece(pipeline *p, int64_t index, io_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < p->stream->source_count; i++) {
        ok = read_input(p, index, i, error);
    }
    return ok;
}

static bool compute_piece(pipeline *p, int64_t index, io_error *error) {
    io_stream *stream = p->stream;
    io_job *job = stream->job;
    const io_slot *slot = slot_of(p, index);
    const double share = (p->to - p->from) / (double)p->cut->count;
    io_piece piece = {index, io_piece_box(p->cut, index), input_of(p, index),
                      .results = slot->results};
    piece.made = io_result_box(p->cut, piece.box);
    for (int i = 0; i < stream->source_count; i++) {
        piece.inputs[i].name = stream->sources[i].name;
        piece.inputs[i].grid = io_cut_part(&piece.parts[i], &stream->described[i], &piece.needed,
                                           slot->cells[i], slot->masks[i]);
    }
    io_step(job, p->from + share * (double)index, p->from + share * (double)(index + 1));
    if (stream->slabs) {
        const int axis = stream->plan.slab_axis;
        stream->slabs->index = index;
        stream->slabs->first =
            (const int64_t[]){piece.box.layer, piece.box.row, piece.box.col}[axis];
        stream->slabs->length =
            (const int64_t[]){piece.box.layers, piece.box.rows, piece.box.cols}[axis];
    }
    const vicinal_request request = io_stream_request(stream, piece.inputs);
    const bool ok = p->kind == IO_SURVEY ? io_check(job, vicinal_survey(job->context, &request))
                    : p->kind == IO_SLAB_STEP
                        ? io_record(job, vicinal_slab_step(job->context, &request))
                        : io_compute_piece(stream, &piece) &&
                              (!stream->review || stream->review(stream, &piece));
    io_step(job, job->to, job->to);
    *error = job->error;
    return ok;
}

/* Each layer of the input gives a layer of the output for each result. */
static bool write_piece(pipeline *p, int64_t index, io_error *error) {
    const io_stream *stream = p->stream;
    const int count = p->kind != IO_RESULTS || stream->review_writes ? 0 : stream->result_count;
    const vc_box made = io_result_box(p->cut, io_piece_box(p->cut, index));
    vc_box all = io_result_box(p->cut, stream->all);
    vc_box part = made;
    all.layers *= count;
    part.layers = count == 1 && !stream->layering.gap ? made.layers : 1;
    const int64_t layer_bytes = made.rows * made.cols * vc_type_size(stream->plan.results->type);
    bool ok = true;
    for (int64_t z = 0; z < made.layers; z += part.layers) {
        for (int i = 0; ok && i < count; i++) {
            part.layer = io_stored_layer(stream->layering, made.layer - all.layer + z) * count + i;
            ok = io_write_box(stream->job, stream->output, &stream->layout, &all, &part,
                              slot_of(p, index)->results + (i * made.layers + z) * layer_bytes,
                              error);
        }
    }
    return ok;
}

static bool is_ready(const pipeline *p, int stage, int64_t index) {
    return (stage == READ || p->done[stage - 1] > index) &&
           (stage == WRITE || p->done[stage + 1] + p->cut->slots > index);
}

static void fail(pipeline *p, const io_error *error) {
    if (!p->has_ended) {
        p->has_ended = p->has_failed = true;
        p->error = *error;
    }
    vc_wake_all(&p->changed);
}

/* The computing thread stays until all is written, since it alone can learn of a cancellation. */
static void run_stage(pipeline *p, int stage) {
    static bool (*const steps[STAGES])(pipeline *, int64_t,
                                       io_error *) = {read_piece, compute_piece, write_piece};
    const int64_t count = p->cut->count;
    vc_lock(&p->lock);
    while (p->done[stage == READ ? READ : WRITE] < count && !p->has_ended) {
        const int64_t index = p->done[stage];
        const bool works = index < count && is_ready(p, stage, index);
        if (!works && vc_wait_at_most(&p->changed, &p->lock, WAIT_SECONDS)) {
            continue;
        }
        io_error error;
        vc_unlock(&p->lock);
        const bool ok =
            (!works || steps[stage](p, index, &error)) && IO_GOES_ON(p->stream->job, &error);
        vc_lock(&p->lock);
        if (!ok) {
            fail(p, &error);
        }
        if (works) {
            p->has_ended |= stage == COMPUTE && p->kind == IO_SURVEY && p->stream->state.is_settled;
            p->done[stage]++;
            vc_wake_all(&p->changed);
        }
    }
    vc_unlock(&p->lock);
}

static void read_all(void *p) { run_stage(p, READ); }
static void write_all(void *p) { run_stage(p, WRITE); }
static void run_reader(void *p) { io_work_as_guest(read_all, p); }
static void run_writer(void *p) { io_work_as_guest(write_all, p); }

static void run_stages(pipeline *p) {
    vc_thread threads[2] = {{.run = run_reader, .argument = p}, {.run = run_writer, .argument = p}};
    int started = 0;
    vc_init_condition(&p->changed);
    while (started < 2 && vc_start_thread(&threads[started])) {
        started++;
    }
    if (started < 2) {
        vc_lock(&p->lock);
        fail(p, &(io_error){VICINAL_ERROR_MEMORY, "cannot start a thread"});
        vc_unlock(&p->lock);
    }
    run_stage(p, COMPUTE);
    while (started > 0) {
        vc_join_thread(&threads[--started]);
    }
    vc_destroy_condition(&p->changed);
}

bool io_run_pipeline(const io_cut *cut, io_pass_kind kind, double to) {
    io_job *job = cut->stream->job;
    pipeline p = {.cut = cut, .stream = cut->stream, .kind = kind, .from = job->done, .to = to};
    for (int i = 0; i < cut->slots; i++) {
        io_lay_out_slot(cut, malloc(cut->slot_bytes), &p.slots[i]);
        if (!p.slots[i].results) {
            p.has_ended = p.has_failed = true;
            io_set_error(&p.error, false, "out of memory: each piece needs %.0f MB",
                         (double)cut->slot_bytes / 1e6);
        }
    }
    io_progress(job, 0);
    run_stages(&p);
    for (int i = 0; i < cut->slots; i++) {
        free(p.slots[i].results);
    }
    job->error = p.has_failed ? p.error : job->error;
    return !p.has_failed;
}
