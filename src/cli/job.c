/* Running a command's operation as a job of libvicinal_io. */
#include "base/os_process.h"
#include "cli/viewer.h"

#include <stdio.h>

volatile int cli_interrupted;

/* The first signal asks the run to stop. If it cannot, as in a rule that never returns, a second
 * one has another thread call this and end the process. */
static void give_up(void) {
    vicinal_io_abandon();
    vc_print_last_words("vicinal: interrupted; nothing was written\n");
}

static void tell(void *user, vicinal_news kind, const char *text) {
    cli_run *run = user;
    const bool as_json = cli_value(run, "json");
    if (kind == VICINAL_NEWS_WRITING) {
        vc_catch_interrupts(&cli_interrupted, give_up);
    } else if (kind == (as_json ? VICINAL_NEWS_JSON : VICINAL_NEWS_RESULT)) {
        cli_clear_progress(run);
        puts(text);
    } else if (kind <= VICINAL_NEWS_WARNING || (kind == VICINAL_NEWS_SUMMARY && !as_json)) {
        cli_remark(run, kind == VICINAL_NEWS_WARNING, text);
    }
}

bool cli_run_job(cli_run *run) {
    const bool has_input = run->command->operands == 2;
    const char *memory = cli_value(run, "memory");
    vicinal_option options[CLI_MAX_GIVEN];
    vicinal_job job = {.size = sizeof job,
                       .operation = cli_operation_of(run->command),
                       .input = has_input ? run->operands[0] : NULL,
                       .output = run->operands[has_input],
                       .options = options,
                       .tell = tell,
                       .show = cli_show,
                       .user = run};
    for (int i = 0; i < run->given_count; i++) {
        if (!run->given[i].is_own) {
            options[job.option_count++] =
                (vicinal_option){run->given[i].option->name, .text = run->given[i].text};
        }
    }
    size_t bytes = 0;
    if (!cli_take_device(run) ||
        (memory &&
         !cli_check(run, vicinal_parse_bytes(run->context, "--memory", memory, &bytes)))) {
        return false;
    }
    vicinal_context_set_memory(run->context, bytes);
    vicinal_context_set_verify(run->context, cli_value(run, "verify") != NULL);
    vicinal_context_set_progress(run->context, cli_progress, run);
    const vicinal_status status = vicinal_run_job(run->context, &job);
    cli_close_viewer(run);
    return !run->error[0] && cli_check(run, status);
}
