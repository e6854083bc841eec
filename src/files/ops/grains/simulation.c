#include "files/ops/grains/simulation.h"

#include <stdio.h>
#include <stdlib.h>

/* Works in place, and gives the labels the NoData of the result. */
static vicinal_status take_steps(const io_simulation *s, int64_t count, int64_t *taken) {
    io_job *job = s->results.job;
    io_labels *labels = s->results.labels;
    io_part parts[2];
    vicinal_table steps;
    const vicinal_data outputs[] = {
        {.grid = io_labels_part(&parts[1], labels, 0, labels->layout.bands)}, {.table = &steps}};
    outputs->grid->mask = NULL;
    io_pass(job, (vicinal_option){s->grows ? "steps" : "sweeps", .number = vicinal_integer(count)});
    io_pass(job,
            (vicinal_option){"first_step", .number = vicinal_integer(s->first_step + s->done)});
    vicinal_request request = io_request(
        job, &(vicinal_data){.grid = io_labels_part(parts, labels, 0, labels->layout.bands)}, 1);
    request.operation = s->grows ? "grow" : "coarsen";
    request.outputs = outputs;
    request.output_count = VC_COUNT(outputs);
    const vicinal_status status = vicinal_call(job->context, &request);
    if (status == VICINAL_OK) {
        *taken = *(const int64_t *)steps.columns->values;
        labels->layout.nodata = labels->mask ? outputs->grid->nodata : labels->layout.nodata;
    }
    return status;
}

/* Labels that no operation is to change get the largest label for their missing cells. */
static bool mark_missing(io_job *job, io_labels *labels) {
    for (int64_t i = 0; i < io_label_count(labels); i++) {
        if (!labels->mask[i] && labels->cells[i] == UINT32_MAX) {
            return IO_MISUSE(&job->error, "%s has missing cells, and so cannot have the label %u",
                             job->input, UINT32_MAX);
        }
        labels->cells[i] = labels->mask[i] ? UINT32_MAX : labels->cells[i];
    }
    labels->layout.nodata = vicinal_integer(UINT32_MAX);
    return true;
}

bool io_settle_missing(io_simulation *s) {
    io_job *job = s->results.job;
    io_labels *labels = s->results.labels;
    int64_t taken = 0;
    if (!labels->mask) {
        labels->layout.nodata.kind = VICINAL_NUMBER_NONE;
    } else if (!(s->has_ended ? mark_missing(job, labels)
                              : io_check(job, take_steps(s, 0, &taken)))) {
        return false;
    }
    for (int64_t i = 0; labels->layout.nodata.kind && i < io_label_count(labels); i++) {
        labels->missing += io_is_masked(labels, i);
    }
    free(labels->mask);
    labels->mask = NULL;
    return true;
}

/* Takes steps up to the next frame, or `most` if that is sooner. */
static bool advance(io_simulation *s, int64_t most) {
    io_job *job = s->results.job;
    const int64_t asked = vc_min(vc_min(most, s->every - s->done % s->every), s->steps - s->done);
    int64_t taken = 0;
    const double steps = fmax((double)s->steps, 1);
    io_step(job, (double)s->done / steps, (double)(s->done + asked) / steps);
    if (!io_record(job, take_steps(s, asked, &taken))) {
        return false;
    }
    io_step(job, job->to, job->to);
    s->done += taken;
    s->has_ended = taken < asked || s->done == s->steps;
    if (s->done <= s->recorded || (s->done % s->every && !s->has_ended)) {
        return !io_is_cancelled(job);
    }
    s->recorded = s->done;
    return io_add_frame(&s->results, s->first_step + s->done) && !io_is_cancelled(job);
}

/* Draws a layer, and gives what the viewer asks for next. */
static vicinal_cue show(const io_simulation *s, int64_t slice, bool is_paused) {
    const io_job *job = s->results.job;
    const io_labels *labels = s->results.labels;
    const int64_t cells = io_label_count(labels);
    const double nodata = io_number_value(labels->layout.nodata);
    int64_t filled = 0;
    char layer[64] = "";
    char title[256];
    for (int64_t i = 0; i < cells; i++) {
        filled +=
            labels->cells[i] != nodata && (labels->cells[i] || labels->zero == VICINAL_ZERO_GRAIN);
    }
    if (labels->layout.bands > 1) {
        snprintf(layer, sizeof layer, ", layer %lld (up, down)", (long long)slice);
    }
    snprintf(title, sizeof title,
             "vicinal: %s %lld, %.1f%% filled%s%s - space: pause, n: step, r: restart, q: quit",
             s->grows ? "step" : "sweep", (long long)s->first_step + s->done,
             floor(1e3 * (double)filled / (double)vc_max(cells - labels->missing, 1)) / 10, layer,
             s->has_ended ? ", done"
             : is_paused  ? ", paused"
                          : "");
    const vicinal_view pixels = vicinal_host_view(s->results.pixels, VICINAL_UINT32,
                                                  labels->layout.rows, labels->layout.cols);
    return io_draw_labels(&s->results, slice, VICINAL_UINT32)
               ? job->request.show(job->request.user, &pixels, title)
               : VICINAL_CUE_FAIL;
}

/* Until the window is closed. `start` is the state to restart from. */
static bool watch(io_simulation *s, const uint32_t *start) {
    io_job *job = s->results.job;
    const io_labels *labels = s->results.labels;
    int64_t slice = s->results.slice;
    bool is_paused = io_option(job, "paused");
    vicinal_cue cue = show(s, slice, is_paused);
    while (cue != VICINAL_CUE_CLOSE && cue != VICINAL_CUE_FAIL && !io_is_cancelled(job)) {
        is_paused = cue == VICINAL_CUE_STEP || is_paused != (cue == VICINAL_CUE_PAUSE);
        slice = vc_clamp(slice + (cue == VICINAL_CUE_UP) - (cue == VICINAL_CUE_DOWN), 0,
                         labels->layout.bands - 1);
        const bool moves =
            !s->has_ended && (cue == VICINAL_CUE_STEP || (cue == VICINAL_CUE_NONE && !is_paused));
        if (cue == VICINAL_CUE_RESTART) {
            memcpy(labels->cells, start, (size_t)io_bytes(&labels->layout));
            s->done = 0;
            s->has_ended = false;
        }
        if (moves && !advance(s, is_paused ? 1 : s->every)) {
            return false;
        }
        cue = moves || cue != VICINAL_CUE_NONE ? show(s, slice, is_paused)
                                               : job->request.show(job->request.user, NULL, NULL);
    }
    return cue == VICINAL_CUE_FAIL ? IO_FAIL(&job->error, "the run cannot be shown")
                                   : IO_GOES_ON(job, &job->error);
}

static bool copy_and_watch(io_simulation *s) {
    const io_labels *labels = s->results.labels;
    io_labels start = *labels;
    start.cells = NULL;
    const bool ok = io_allocate_labels(s->results.job, &start) &&
                    watch(s, memcpy(start.cells, labels->cells, (size_t)io_bytes(&labels->layout)));
    free(start.cells);
    return ok;
}

/* A run whose window is closed early goes on unseen, so that the files are the same. */
bool io_simulate(io_simulation *s) {
    io_job *job = s->results.job;
    bool ok =
        io_add_frame(&s->results, s->first_step) && (!io_option(job, "view") || copy_and_watch(s));
    s->every = s->results.animation || s->results.series.output ? s->every : INT64_MAX;
    while (ok && !s->has_ended) {
        ok = advance(s, INT64_MAX);
    }
    return ok;
}
