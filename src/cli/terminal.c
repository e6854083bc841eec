/* What the user sees during a run: remarks and progress. */
#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define BAR_WIDTH 30
#define BAR_INTERVAL 0.1
#define REMARK_DELAY 1.0 /* seconds after which a run is taken to be under way */

void cli_set_error(cli_run *run, bool is_misused, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(run->error, sizeof run->error, format, arguments);
    va_end(arguments);
    run->is_misused = is_misused;
}

bool cli_check(cli_run *run, vicinal_status status) {
    if (status != VICINAL_OK) {
        cli_set_error(run, status == VICINAL_ERROR_ARGUMENT || status == VICINAL_ERROR_TYPE, "%s",
                      vicinal_context_error(run->context));
    }
    return status == VICINAL_OK;
}

void cli_remark(cli_run *run, bool is_warning, const char *text) {
    if (!is_warning && cli_value(run, "quiet")) {
        return;
    }
    if (strlen(run->remarks) + strlen(text) + sizeof "vicinal: warning: \n" > sizeof run->remarks) {
        cli_show_remarks(run);
    }
    const size_t used = strlen(run->remarks);
    snprintf(run->remarks + used, sizeof run->remarks - used, "vicinal: %s%s\n",
             is_warning ? "warning: " : "", text);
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
    if (now > run->started + REMARK_DELAY) {
        cli_show_remarks(run);
    }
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
