#include "files/ops/grains/simulation.h"

#include "cli/viewer.h"

#include <stdio.h>
#include <stdlib.h>

static bool report_progress(void *user, double done) {
    const cli_simulation *s = user;
    const double steps = (double)s->steps;
    return cli_progress(s->results.run, s->every >= s->steps
                                            ? done
                                            : ((double)s->done + done * (double)s->every) / steps);
}

/* `mask` and `result_nodata` may be NULL. */
static bool take_steps(const cli_simulation *s, int64_t count, const vicinal_view *mask,
                       vicinal_number *result_nodata, int64_t *taken) {
    cli_run *run = s->results.run;
    const cli_labels *labels = s->results.labels;
    const vicinal_view state = cli_labels_view(labels);
    vicinal_grow_options growth = s->growth;
    vicinal_coarsen_options potts;
    vicinal_coarsen_defaults(&potts, sizeof potts);
    potts.boundary = growth.boundary;
    potts.kT = s->kT;
    potts.zero = labels->zero;
    potts.seed = growth.seed;
    potts.first_step = growth.first_step += s->done;
    potts.nodata = growth.nodata = labels->layout.nodata;
    potts.mask = growth.mask = mask;
    potts.result_nodata = growth.result_nodata = result_nodata;
    *taken = count;
    return cli_check(run, s->grows
                              ? vicinal_grow(run->context, &state, &state, count, &growth, taken)
                              : vicinal_coarsen(run->context, &state, &state, count, &potts));
}

bool cli_settle_missing(cli_simulation *s) {
    cli_labels *labels = s->results.labels;
    const vicinal_view mask = cli_mask_view(labels);
    vicinal_number nodata = {VICINAL_NUMBER_NONE, {0}};
    int64_t taken = 0;
    if (labels->mask && !take_steps(s, 0, &mask, &nodata, &taken)) {
        return false;
    }
    for (int64_t i = 0; nodata.kind && i < cli_label_count(labels); i++) {
        labels->missing += cli_is_masked(labels, i);
    }
    labels->layout.nodata = nodata;
    free(labels->mask);
    labels->mask = NULL;
    return true;
}

/* Takes steps up to the next frame, or `most` if that is sooner. */
static bool advance(cli_simulation *s, int64_t most) {
    cli_run *run = s->results.run;
    const int64_t asked = vc_min(vc_min(most, s->every - s->done % s->every), s->steps - s->done);
    int64_t taken = 0;
    if (!take_steps(s, asked, NULL, NULL, &taken)) {
        return false;
    }
    cli_add_report(run, &s->report);
    s->done += taken;
    s->has_ended = taken < asked || s->done == s->steps;
    if (s->done <= s->recorded || (s->done % s->every && !s->has_ended)) {
        return !cli_interrupted;
    }
    s->recorded = s->done;
    return cli_add_frame(&s->results) && !cli_interrupted;
}

static bool show(const cli_simulation *s, cli_viewer *viewer, int64_t slice, bool is_paused) {
    const cli_labels *labels = s->results.labels;
    const int64_t cells = cli_label_count(labels);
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
             s->grows ? "step" : "sweep", (long long)s->growth.first_step + s->done,
             floor(1e3 * (double)filled / (double)vc_max(cells - labels->missing, 1)) / 10, layer,
             s->has_ended ? ", done"
             : is_paused  ? ", paused"
                          : "");
    if (!cli_draw_labels(&s->results, slice, VICINAL_UINT32)) {
        return false;
    }
    cli_show(viewer, s->results.pixels, title);
    return true;
}

/* Until the window is closed. `start` is the state to restart from. */
static bool watch(cli_simulation *s, cli_viewer *viewer, const uint32_t *start) {
    const cli_labels *labels = s->results.labels;
    int64_t slice = s->results.slice;
    bool is_paused = cli_value(s->results.run, "paused");
    bool ok = show(s, viewer, slice, is_paused);
    for (cli_key key = CLI_NO_KEY;
         ok && !cli_interrupted && (key = cli_next_key(viewer)) != CLI_CLOSE;) {
        is_paused = key == CLI_STEP || is_paused != (key == CLI_PAUSE);
        slice = vc_clamp(slice + (key == CLI_UP) - (key == CLI_DOWN), 0, labels->layout.bands - 1);
        const bool moves = !s->has_ended && (key == CLI_STEP || (key == CLI_NO_KEY && !is_paused));
        if (key == CLI_RESTART) {
            memcpy(labels->cells, start, (size_t)io_bytes(&labels->layout));
            s->done = 0;
            s->has_ended = false;
        }
        ok = (!moves || advance(s, is_paused ? 1 : s->every)) &&
             ((!moves && key == CLI_NO_KEY) || show(s, viewer, slice, is_paused));
    }
    return ok && !cli_interrupted;
}

static bool open_and_watch(cli_simulation *s) {
    cli_run *run = s->results.run;
    const cli_labels *labels = s->results.labels;
    cli_labels start = *labels;
    cli_viewer *viewer = cli_open_viewer(run, labels->layout.rows, labels->layout.cols);
    if (!viewer) {
        return false;
    }
    const bool ok =
        cli_allocate_labels(run, &start) &&
        watch(s, viewer, memcpy(start.cells, labels->cells, (size_t)io_bytes(&labels->layout)));
    cli_close_viewer(viewer);
    free(start.cells);
    return ok;
}

/* A run whose window is closed early goes on unseen, so that the files are the same. */
bool cli_simulate(cli_simulation *s) {
    cli_run *run = s->results.run;
    vicinal_context_set_progress(run->context, report_progress, s);
    bool ok = cli_add_frame(&s->results) && (!cli_value(run, "view") || open_and_watch(s));
    s->every = s->results.animation ? s->every : INT64_MAX;
    while (ok && !s->has_ended) {
        ok = advance(s, INT64_MAX);
    }
    vicinal_context_set_progress(run->context, cli_progress, run);
    return ok;
}
