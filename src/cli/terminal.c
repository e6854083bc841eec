/* What the user sees during a run: remarks and progress. */
#include "cli/warnings.h"
#include "files/job/job.h"
#include "files/text/print.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BAR_WIDTH 30
#define BAR_INTERVAL 0.1

bool cli_check(cli_run *run, vicinal_status status) {
    if (status != VICINAL_OK) {
        io_set_error(&run->error, status == VICINAL_ERROR_ARGUMENT || status == VICINAL_ERROR_TYPE,
                     "%s", vicinal_context_error(run->context));
    }
    return status == VICINAL_OK;
}

void *cli_allocate(cli_run *run, int64_t count, size_t size) {
    void *memory = calloc((size_t)count + 1, size);
    if (!memory) {
        io_set_error(&run->error, false, "out of memory: could not allocate %.0f MB",
                     (double)count * (double)size / 1e6);
    }
    return memory;
}

void cli_remark(cli_run *run, bool is_warning, const char *format, ...) {
    if (!is_warning && cli_value(run, "quiet")) {
        return;
    }
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (is_warning && !cli_keep_warning(text)) {
        return;
    }
    if (strlen(run->remarks) + strlen(text) + sizeof "vicinal: warning: \n" > sizeof run->remarks) {
        cli_show_remarks(run);
    }
    const size_t used = strlen(run->remarks);
    snprintf(run->remarks + used, sizeof run->remarks - used, "vicinal: %s%s\n",
             is_warning ? "warning: " : "", text);
}

void cli_note(cli_run *run, const io_note *note) {
    if (note->text[0]) {
        cli_remark(run, note->is_warning, "%s", note->text);
    }
}

void cli_show_remarks(cli_run *run) {
    if (run->remarks[0]) {
        cli_clear_progress(run);
        fputs(run->remarks, stderr);
        run->remarks[0] = '\0';
    }
}

bool cli_progress(void *user, double done) {
    cli_run *run = user;
    const double now = vc_now();
    if (now >= run->progress_due && !cli_value(run, "quiet") && vc_stderr_is_terminal()) {
        char bar[BAR_WIDTH + 1] = "";
        for (int i = 0; i < BAR_WIDTH; i++) {
            bar[i] = i < done * BAR_WIDTH ? '#' : '.';
        }
        fprintf(stderr, "\r[%s] %3.0f%%", bar, 100 * done);
        if (done > 0.01 && now - run->started > 1) {
            fprintf(stderr, "  %.0f s left", (now - run->started) * (1 - done) / done);
        }
        fputs("\033[K", stderr);
        run->shows_progress = true;
        run->progress_due = now + BAR_INTERVAL;
    }
    return !cli_interrupted;
}

void cli_clear_progress(cli_run *run) {
    if (run->shows_progress) {
        fputs("\r\033[K", stderr);
        run->shows_progress = false;
    }
}

void cli_print_json(const char *text) { io_print_json(stdout, text); }
