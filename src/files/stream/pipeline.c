/* Three threads pass pieces along a ring of slots: one reads, the caller's computes, one writes.
 * The rows that two strips share are copied from slot to slot, so they are read once. */
#include "base/cell.h"
#include "base/os_threads.h"
#include "files/job/budget.h"
#include "files/stream/pieces.h"

#include <stdlib.h>

#define READ_CELLS (1 << 24) /* between two looks for Ctrl-C */
#define REMARK_DELAY 1.0     /* seconds after which a run is taken to be under way */
#define NEGLIGIBLE_BYTES (16 << 20)

enum { READ, COMPUTE, WRITE, STAGES };

typedef struct pipeline {
    const cli_strips *strips;
    const io_layout *layout;
    io_output *output;
    vicinal_report *total;
    cli_cut cut;
    cli_slot slots[CLI_SLOTS];
    int64_t computing; /* these two are for progress */
    int result;

    vc_mutex lock; /* guards the fields below */
    vc_condition changed;
    int64_t done[STAGES]; /* the pieces that each stage has finished */
    bool has_failed;
    io_error error;
} pipeline;

/* Of rows that wrap around the grid's east edge, the two parts are read in turn. */
static bool read_rows(io_reader *reader, const io_window *window, char *cells, uint8_t *mask,
                      io_error *error) {
    const int size = vc_type_size(reader->layout.type);
    io_window part = *window;
    part.col = vc_modulo(window->col, reader->layout.cols);
    if (part.col + part.cols <= reader->layout.cols) {
        return io_read_window(reader, &part, cells, mask, error);
    }
    char *held = malloc((size_t)(window->rows * window->cols * (size + 1)));
    bool ok = held || IO_FAIL(error, "out of memory");
    for (int64_t x = 0; ok && x < window->cols; x += part.cols, part.col = 0) {
        part.cols = vc_min(window->cols - x, reader->layout.cols - part.col);
        uint8_t *held_mask = mask ? (uint8_t *)held + part.rows * part.cols * size : NULL;
        ok = io_read_window(reader, &part, held, held_mask, error);
        for (int64_t y = 0; ok && y < part.rows; y++) {
            memcpy(cells + (y * window->cols + x) * size, held + y * part.cols * size,
                   (size_t)(part.cols * size));
            if (mask) {
                memcpy(mask + y * window->cols + x, held_mask + y * part.cols, (size_t)part.cols);
            }
        }
    }
    free(held);
    return ok;
}

static io_window input_of(const pipeline *p, int64_t index) {
    const io_window results = cli_results_of(&p->cut, index);
    return cli_needed_by(p->strips, &results);
}

static bool read_input(pipeline *p, int64_t index, int input, io_error *error) {
    io_reader *reader = cli_input(p->strips, input);
    const io_window all = input_of(p, index);
    const io_window before = index % p->cut.down ? input_of(p, index - 1) : (io_window){0};
    char *cells = p->slots[index % CLI_SLOTS].cells[input];
    uint8_t *mask = p->slots[index % CLI_SLOTS].masks[input];
    const int64_t row_bytes = all.cols * vc_type_size(reader->layout.type);
    int64_t have = 0;
    if (all.row >= before.row && all.row < before.row + before.rows) {
        const cli_slot *from = &p->slots[(index - 1) % CLI_SLOTS];
        const int64_t skipped = all.row - before.row;
        have = vc_min(before.rows - skipped, all.rows);
        memcpy(cells, from->cells[input] + skipped * row_bytes, (size_t)(have * row_bytes));
        if (mask) {
            memcpy(mask, from->masks[input] + skipped * all.cols, (size_t)(have * all.cols));
        }
    }
    io_window part = all;
    part.band = input && reader->layout.bands == 1 ? 0 : p->strips->first_band + all.band;
    const bool wraps = all.col < 0 || all.col + all.cols > p->layout->cols;
    const int64_t most = vc_ceil_div(wraps ? READ_CELLS / 64 : READ_CELLS, all.cols);
    bool ok = true;
    for (; ok && have < all.rows && !cli_interrupted; have += part.rows) {
        part.row = vc_modulo(all.row + have, p->layout->rows);
        part.rows = vc_min(vc_min(all.rows - have, p->layout->rows - part.row), most);
        ok = read_rows(reader, &part, cells + have * row_bytes,
                       mask ? mask + have * all.cols : NULL, error);
    }
    return ok;
}

static bool read_piece(pipeline *p, int64_t index, io_error *error) {
    bool ok = true;
    for (int i = 0; ok && cli_input(p->strips, i); i++) {
        ok = read_input(p, index, i, error);
    }
    return ok;
}

static char *result_cells(const pipeline *p, int64_t index, int result) {
    return p->slots[index % CLI_SLOTS].results +
           result * p->cut.rows * p->cut.cols * vc_type_size(p->strips->type);
}

static vicinal_view view_of(const pipeline *p, const void *cells, vicinal_type type,
                            const io_window *window) {
    vicinal_view view = vicinal_host_view(cells, type, window->rows, window->cols);
    view.first_row = window->row;
    view.first_col = window->col;
    view.whole_rows = p->layout->rows;
    view.whole_cols = p->layout->cols;
    return view;
}

static bool show_progress(void *user, double done) {
    const pipeline *p = user;
    cli_run *run = p->strips->run;
    if (vc_now() > run->started + REMARK_DELAY) {
        cli_show_remarks(run);
    }
    const double within = (p->result + done * p->strips->results_at_once) / p->strips->results;
    return cli_progress(run, ((double)p->computing + within) / (double)p->cut.count);
}

static bool compute_piece(pipeline *p, int64_t index, io_error *error) {
    const cli_strips *strips = p->strips;
    const io_window results = cli_results_of(&p->cut, index);
    const io_window needed = input_of(p, index);
    const cli_slot *at = &p->slots[index % CLI_SLOTS];
    cli_piece piece = {.band = results.band};
    vicinal_view masks[CLI_MAX_INPUTS];
    for (int i = 0; cli_input(strips, i); i++) {
        const io_reader *reader = cli_input(strips, i);
        piece.inputs[i] = view_of(p, at->cells[i], reader->layout.type, &needed);
        piece.inputs[i].flags = reader->is_swapped ? VICINAL_SWAPPED : 0;
        masks[i] = view_of(p, at->masks[i], VICINAL_BOOL, &needed);
        piece.masks[i] = at->masks[i] ? &masks[i] : NULL;
    }
    p->computing = index;
    for (p->result = 0; p->result < strips->results; p->result += strips->results_at_once) {
        piece.result = p->result;
        for (int i = 0; i < strips->results_at_once; i++) {
            piece.outputs[i] =
                view_of(p, result_cells(p, index, p->result + i), strips->type, &results);
        }
        show_progress(p, 0);
        vicinal_status status = cli_compute_piece(strips, &piece, p->total);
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

static bool write_piece(pipeline *p, int64_t index, io_error *error) {
    const cli_strips *strips = p->strips;
    io_window window = cli_results_of(&p->cut, index);
    window.band *= strips->results;
    for (int result = 0; result < strips->results; result++, window.band++) {
        const char *cells = result_cells(p, index, result);
        if (strips->observe) {
            strips->observe(strips, cells, window.rows * window.cols);
        }
        if (!io_write_window(p->output, &window, cells, error)) {
            return false;
        }
    }
    return true;
}

static bool is_ready(const pipeline *p, int stage, int64_t index) {
    return (stage == READ || p->done[stage - 1] > index) &&
           (stage == WRITE || p->done[stage + 1] + CLI_SLOTS > index);
}

static void fail(pipeline *p, const io_error *error) {
    if (!p->has_failed) {
        p->has_failed = true;
        p->error = *error;
    }
    vc_wake_all(&p->changed);
}

static void run_stage(pipeline *p, int stage) {
    static bool (*const steps[STAGES])(pipeline *, int64_t,
                                       io_error *) = {read_piece, compute_piece, write_piece};
    vc_lock(&p->lock);
    while (p->done[stage] < p->cut.count && !p->has_failed) {
        const int64_t index = p->done[stage];
        if (!is_ready(p, stage, index)) {
            vc_wait(&p->changed, &p->lock);
            continue;
        }
        io_error error = {.message = "interrupted"};
        vc_unlock(&p->lock);
        const bool ok = steps[stage](p, index, &error) && !cli_interrupted;
        vc_lock(&p->lock);
        if (!ok) {
            fail(p, &error);
        }
        p->done[stage]++;
        vc_wake_all(&p->changed);
    }
    vc_unlock(&p->lock);
}

static void run_reader(void *p) { run_stage(p, READ); }

static void run_writer(void *p) { run_stage(p, WRITE); }

static void run_stages(pipeline *p) {
    vc_thread threads[2] = {{.run = run_reader, .argument = p}, {.run = run_writer, .argument = p}};
    int started = 0;
    vc_init_condition(&p->changed);
    while (started < 2 && vc_start_thread(&threads[started])) {
        started++;
    }
    if (started < 2) {
        vc_lock(&p->lock);
        fail(p, &(io_error){.message = "cannot start a thread"});
        vc_unlock(&p->lock);
    }
    run_stage(p, COMPUTE);
    while (started > 0) {
        vc_join_thread(&threads[--started]);
    }
    vc_destroy_condition(&p->changed);
}

/* The window or the file's blocks may leave no choice but to pass the budget. Work in pieces then
 * goes on, unless the user has set it. */
static bool check_memory(const pipeline *p) {
    const cli_strips *strips = p->strips;
    cli_run *run = strips->run;
    double bytes = (double)vc_min(CLI_SLOTS, p->cut.count) * (double)p->cut.slot_bytes;
    if (strips->needs_whole) {
        return cli_afford(run, bytes + strips->cell_scratch * (double)(p->cut.rows * p->cut.cols),
                          CLI_WHOLE_INPUT);
    }
    const double block = (double)strips->reader->block_bytes;
    const double megabytes = ceil((bytes + block) / 0x1p20);
    const char *cause = block > bytes ? "the input's blocks are so large that they take"
                                      : "the window is so large that it takes";
    if (bytes + block <= (double)strips->memory + NEGLIGIBLE_BYTES) {
        return true;
    }
    if (cli_value(run, "memory")) {
        return IO_MISUSE(&run->error, "%s about %.0fM: raise --memory to that, or leave it out",
                         cause, megabytes);
    }
    cli_remark(run, false, "%s about %.0fM", cause, megabytes);
    return true;
}

bool cli_pipeline(const cli_strips *strips, io_output *output, vicinal_report *total) {
    cli_run *run = strips->run;
    pipeline p = {
        .strips = strips, .layout = &strips->reader->layout, .output = output, .total = total};
    if (p.layout->rows == 0 || p.layout->cols == 0) {
        return true;
    }
    p.cut = cli_cut_grid(strips, io_held_rows(output));
    if (!check_memory(&p)) {
        return false;
    }
    for (int i = 0; i < vc_min(CLI_SLOTS, p.cut.count); i++) {
        cli_lay_out_slot(&p.cut, malloc(p.cut.slot_bytes), &p.slots[i]);
        if (!p.slots[i].results) {
            p.has_failed = true;
            io_set_error(&p.error, false, "out of memory: each strip needs %.0f MB",
                         (double)p.cut.slot_bytes / 1e6);
        }
    }
    vicinal_context_set_progress(run->context, show_progress, &p);
    run_stages(&p);
    vicinal_context_set_progress(run->context, NULL, NULL);
    for (int i = 0; i < CLI_SLOTS; i++) {
        free(p.slots[i].results);
    }
    run->error = p.error;
    return !p.has_failed;
}
