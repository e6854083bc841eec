/* Ctrl-C and its like. The first signal asks the run to stop. If it cannot, as in a rule that never
 * returns, a second one has another thread remove the unfinished output and end the process. */
#include "base/os_process.h"
#include "files/job/job.h"
#include "files/output/workspace.h"

volatile int cli_interrupted;

static void give_up(void) {
    io_abandon_workspaces();
    vc_print_last_words("vicinal: interrupted; nothing was written\n");
}

void cli_catch_signals(void) { vc_catch_interrupts(&cli_interrupted, give_up); }
