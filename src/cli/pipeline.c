/* Three threads pass strips along a ring of slots: one reads, the caller's computes, one writes.
 * The rows that two strips share are copied from slot to slot, so the file is read once. */
#include "cli/strips.h"

#include "core/portable.h"

#include <pthread.h>
#include <stdlib.h>

#define SLOTS 3
#define LEAST_STRIP_CELLS (1 << 20)
#define STRIP_REACHES 4  /* rows of a strip, in reaches, so that halos stay cheap */
#define REMARK_DELAY 1.0 /* seconds after which a run is taken to be under way */

enum { READ, COMPUTE, WRITE, STAGES };

typedef struct slot {
    char *cells[CLI_MAX_INPUTS], *results;
    uint8_t *masks[CLI_MAX_INPUTS];
} slot;

typedef struct pipeline {
    const cli_strips *strips;
    const io_layout *layout;
    io_output *output;
    vicinal_report *total;
    int64_t strip_rows, strips_in_band, count;
    slot slots[SLOTS];
    int result; /* the one being computed, for progress */

    pthread_mutex_t lock; /* guards the fields below */
    pthread_cond_t changed;
    int64_t done[STAGES]; /* the strips that each stage has finished */
    bool has_failed;
    io_error error;
} pipeline;

/* Input rows run from `top`, and where rows wrap may lie outside the grid. */
typedef struct strip {
    int64_t band, row, rows, top, height;
} strip;

static strip strip_at(const pipeline *p, int64_t index) {
    const int64_t whole = p->layout->rows;
    const int64_t reach = p->strips->reach_rows;
    strip s = {.band = index / p->strips_in_band, .row = index % p->strips_in_band * p->strip_rows};
    s.rows = vc_min(p->strip_rows, whole - s.row);
    const bool wraps = p->strips->wraps_rows;
    s.top = wraps ? s.row - reach : vc_max(s.row - reach, 0);
    s.height = (wraps ? s.row + s.rows + reach : vc_min(s.row + s.rows + reach, whole)) - s.top;
    if (s.height >= whole) {
        s.top = 0;
        s.height = whole;
    }
    return s;
}

static bool read_input(pipeline *p, int64_t index, int input, io_error *error) {
    io_reader *reader = cli_input(p->strips, input);
    const strip s = strip_at(p, index);
    char *cells = p->slots[index % SLOTS].cells[input];
    uint8_t *mask = p->slots[index % SLOTS].masks[input];
    const int64_t cols = p->layout->cols;
    const int64_t row_bytes = cols * (int64_t)vicinal_type_size(reader->layout.type);
    const int64_t band = input && reader->layout.bands == 1 ? 0 : p->strips->first_band + s.band;
    const strip before = s.row > 0 ? strip_at(p, index - 1) : (strip){0};
    int64_t have = 0;
    if (s.top >= before.top && s.top < before.top + before.height) {
        const slot *from = &p->slots[(index - 1) % SLOTS];
        have = vc_min(before.top + before.height - s.top, s.height);
        memcpy(cells, from->cells[input] + (s.top - before.top) * row_bytes,
               (size_t)(have * row_bytes));
        if (mask) {
            memcpy(mask, from->masks[input] + (s.top - before.top) * cols, (size_t)(have * cols));
        }
    }
    while (have < s.height && !cli_interrupted) {
        const int64_t row = vc_modulo(s.top + have, p->layout->rows);
        const int64_t rows = vc_min(vc_min(s.height - have, p->layout->rows - row), IO_STRIP_ROWS);
        if (!reader->read(reader, band, row, rows, cells + have * row_bytes,
                          mask ? mask + have * cols : NULL, error)) {
            return false;
        }
        have += rows;
    }
    return true;
}

static bool read_strip(pipeline *p, int64_t index, io_error *error) {
    bool ok = true;
    for (int i = 0; ok && cli_input(p->strips, i); i++) {
        ok = read_input(p, index, i, error);
    }
    return ok;
}

static char *result_cells(const pipeline *p, int64_t index, int result) {
    return p->slots[index % SLOTS].results +
           result * p->strip_rows * p->layout->cols * (int64_t)vicinal_type_size(p->strips->type);
}

static vicinal_view strip_view(const pipeline *p, const void *cells, vicinal_type type, int64_t top,
                               int64_t rows) {
    vicinal_view view = vicinal_host_view(cells, type, rows, p->layout->cols);
    view.first_row = top;
    view.whole_rows = p->layout->rows;
    return view;
}

static bool show_progress(void *user, double done) {
    const pipeline *p = user;
    cli_run *run = p->strips->run;
    if (vc_now() > run->started + REMARK_DELAY) {
        cli_show_remarks(run);
    }
    return cli_progress(run,
                        ((double)p->done[COMPUTE] +
                         (p->result + done * p->strips->results_at_once) / p->strips->results) /
                            (double)p->count);
}

static bool compute_strip(pipeline *p, int64_t index, io_error *error) {
    const cli_strips *strips = p->strips;
    const strip s = strip_at(p, index);
    const slot *at = &p->slots[index % SLOTS];
    cli_piece piece = {.band = s.band};
    vicinal_view masks[CLI_MAX_INPUTS];
    for (int i = 0; cli_input(strips, i); i++) {
        const io_reader *reader = cli_input(strips, i);
        piece.inputs[i] = strip_view(p, at->cells[i], reader->layout.type, s.top, s.height);
        piece.inputs[i].flags = reader->is_swapped ? VICINAL_SWAPPED : 0;
        masks[i] = strip_view(p, at->masks[i], VICINAL_BOOL, s.top, s.height);
        piece.masks[i] = at->masks[i] ? &masks[i] : NULL;
    }
    for (p->result = 0; p->result < strips->results; p->result += strips->results_at_once) {
        piece.result = p->result;
        for (int i = 0; i < strips->results_at_once; i++) {
            piece.outputs[i] =
                strip_view(p, result_cells(p, index, p->result + i), strips->type, s.row, s.rows);
        }
        show_progress(p, 0);
        vicinal_status status = strips->compute(strips, &piece);
        cli_add_report(strips->run, p->total);
        if (status == VICINAL_OK && strips->review) {
            status = strips->review(strips, piece.inputs, piece.outputs);
        }
        if (!cli_check(strips->run, status)) {
            *error = strips->run->error;
            return false;
        }
    }
    return true;
}

static bool write_strip(pipeline *p, int64_t index, io_error *error) {
    const cli_strips *strips = p->strips;
    const strip s = strip_at(p, index);
    for (int result = 0; result < strips->results; result++) {
        const char *cells = result_cells(p, index, result);
        if (strips->observe) {
            strips->observe(strips, cells, s.rows * p->layout->cols);
        }
        if (!io_write(p->output, s.band * strips->results + result, s.row, s.rows, cells, error)) {
            return false;
        }
    }
    return true;
}

static bool is_ready(const pipeline *p, int stage, int64_t index) {
    return (stage == READ || p->done[stage - 1] > index) &&
           (stage == WRITE || p->done[stage + 1] + SLOTS > index);
}

static void fail(pipeline *p, const io_error *error) {
    if (!p->has_failed) {
        p->has_failed = true;
        p->error = *error;
    }
    pthread_cond_broadcast(&p->changed);
}

static void run_stage(pipeline *p, int stage) {
    static bool (*const steps[STAGES])(pipeline *, int64_t,
                                       io_error *) = {read_strip, compute_strip, write_strip};
    pthread_mutex_lock(&p->lock);
    while (p->done[stage] < p->count && !p->has_failed) {
        const int64_t index = p->done[stage];
        if (!is_ready(p, stage, index)) {
            pthread_cond_wait(&p->changed, &p->lock);
            continue;
        }
        io_error error = {.message = "interrupted"};
        pthread_mutex_unlock(&p->lock);
        const bool ok = steps[stage](p, index, &error) && !cli_interrupted;
        pthread_mutex_lock(&p->lock);
        if (!ok) {
            fail(p, &error);
        }
        p->done[stage]++;
        pthread_cond_broadcast(&p->changed);
    }
    pthread_mutex_unlock(&p->lock);
}

static void *run_reader(void *p) {
    run_stage(p, READ);
    return NULL;
}

static void *run_writer(void *p) {
    run_stage(p, WRITE);
    return NULL;
}

static void run_stages(pipeline *p) {
    pthread_t threads[2];
    int started = 0;
    while (started < 2 &&
           pthread_create(&threads[started], NULL, started ? run_writer : run_reader, p) == 0) {
        started++;
    }
    if (started < 2) {
        pthread_mutex_lock(&p->lock);
        fail(p, &(io_error){.message = "cannot start a thread"});
        pthread_mutex_unlock(&p->lock);
    }
    run_stage(p, COMPUTE);
    while (started > 0) {
        pthread_join(threads[--started], NULL);
    }
}

/* Points a slot into `memory`, unless that is NULL, and gives its bytes. */
static size_t lay_out_slot(const pipeline *p, char *memory, slot *laid) {
    const cli_strips *strips = p->strips;
    const int64_t cols = p->layout->cols;
    const int64_t cells = vc_min(p->strip_rows + 2 * strips->reach_rows, p->layout->rows) * cols;
    size_t used = 0;
    vc_take_room(&used,
                 p->strip_rows * cols * strips->results * (int64_t)vicinal_type_size(strips->type));
    laid->results = memory;
    for (int i = 0; cli_input(strips, i); i++) {
        const io_reader *reader = cli_input(strips, i);
        const size_t values =
            vc_take_room(&used, cells * (int64_t)vicinal_type_size(reader->layout.type));
        const size_t mask = vc_take_room(&used, reader->has_mask ? cells : 0);
        laid->cells[i] = memory ? memory + values : NULL;
        laid->masks[i] = memory && reader->has_mask ? (uint8_t *)memory + mask : NULL;
    }
    return used;
}

/* Sets the rows of a strip, and gives the bytes of a slot. */
static size_t size_slots(pipeline *p) {
    const cli_strips *strips = p->strips;
    const io_layout *layout = p->layout;
    const int64_t wanted = strips->needs_whole ? layout->rows
                                               : vc_max(LEAST_STRIP_CELLS / layout->cols,
                                                        STRIP_REACHES * strips->reach_rows);
    for (int64_t rows = vc_round_up(vc_max(wanted, 1), IO_STRIP_ROWS);;) {
        p->strip_rows = vc_min(rows, layout->rows);
        const size_t bytes = lay_out_slot(p, NULL, p->slots);
        /* Below half the reach, a shorter strip saves little and costs much. */
        if (strips->needs_whole || bytes <= strips->memory / 2 / SLOTS ||
            rows <= vc_max(strips->reach_rows / 2, 1)) {
            return bytes;
        }
        rows = rows > IO_STRIP_ROWS ? rows - IO_STRIP_ROWS : rows / 2;
    }
}

bool cli_pipeline(const cli_strips *strips, io_output *output, vicinal_report *total) {
    cli_run *run = strips->run;
    pipeline p = {.strips = strips,
                  .layout = &strips->reader->layout,
                  .output = output,
                  .total = total,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .changed = PTHREAD_COND_INITIALIZER};
    if (p.layout->rows == 0 || p.layout->cols == 0) {
        return true;
    }
    const size_t bytes = size_slots(&p);
    p.strips_in_band = vc_ceil_div(p.layout->rows, p.strip_rows);
    p.count = p.strips_in_band * strips->bands;
    const double needed = (double)vc_min(SLOTS, p.count) * (double)bytes;
    if (strips->needs_whole && !cli_strips_afford(strips, needed)) {
        return false;
    }
    for (int i = 0; i < vc_min(SLOTS, p.count); i++) {
        lay_out_slot(&p, malloc(bytes), &p.slots[i]);
        if (!p.slots[i].results) {
            p.has_failed = true;
            io_set_error(&p.error, false, "out of memory: the strips need %.0f MB", needed / 1e6);
        }
    }
    vicinal_context_set_progress(run->context, show_progress, &p);
    run_stages(&p);
    vicinal_context_set_progress(run->context, NULL, NULL);
    for (int i = 0; i < SLOTS; i++) {

        free(p.slots[i].results);
    }
    run->error = p.error;
    return !p.has_failed;
}
