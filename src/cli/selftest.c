#include "cli/command.h"

#include <stdio.h>

typedef struct listener {
    cli_run *run;
    int passed;
} listener;

static void on_pass(void *user, const char *operation, const char *path, int cases) {
    listener *state = user;
    cli_clear_progress(state->run);
    if (cases == 0) {
        char text[400];
        snprintf(text, sizeof text, "%s was not tested: %s", operation, path);
        cli_remark(state->run, true, text);
    } else if (!cli_value(state->run, "quiet") && !cli_value(state->run, "json")) {
        printf("%-10s %-24s %d cases ok\n", operation, path, cases);
        fflush(stdout);
    }
    state->passed += cases;
}

static bool run_selftest(cli_run *run) {
    uint64_t seed = 1;
    uint64_t cases = 200;
    listener state = {run, 0};
    vicinal_context_set_progress(run->context, cli_progress, run);
    if (!cli_whole_number(run, "seed", 0, UINT64_MAX, &seed) ||
        !cli_whole_number(run, "cases", 1, 10000000, &cases) || !cli_take_device(run) ||
        !cli_check(run, vicinal_selftest(run->context, cli_value(run, "operation"), seed,
                                         (int)cases, on_pass, &state))) {
        return false;
    }
    if (cli_value(run, "json")) {
        printf("{\"passed\": %d, \"failed\": 0, \"seed\": %llu}\n", state.passed,
               (unsigned long long)seed);
    } else if (!cli_value(run, "quiet")) {
        printf("%d passed, 0 failed\n", state.passed);
    }
    return true;
}

static const vicinal_option_info flags[] = {
    CLI_FLAG("device", "D", "cpu, cuda or cuda:N; the default, auto, tests all there is"),
    CLI_FLAG("seed", "N", "chooses the inputs (default 1)"),
    CLI_FLAG("cases", "N", "inputs for each operation (default 200)"),
    CLI_FLAG("operation", "NAME", "test this operation alone"),
    CLI_FLAG("threads", "N", "default: the cores that the process may use"),
    CLI_FLAG("quiet", NULL, "print only a failure"),
    CLI_FLAG("json", NULL, "print a summary as JSON"),
    {0}};

const cli_command cli_selftest = {
    .name = "selftest",
    .summary = "compare the tuned kernels with the reference on this machine",
    .usage = "[--device D] [--seed N]",
    .description =
        "Runs every SIMD level and the GPU on seeded inputs of every type, layout and border,\n"
        "and compares them bit for bit with the plain reference. A failure names its case.",
    .example = "--device cuda --seed 7",
    .flags = flags,
    .run = run_selftest};
