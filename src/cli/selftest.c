#include "files/job/job.h"

#include <stdio.h>

typedef struct listener {
    cli_run *run;
    int passed;
} listener;

static void on_pass(void *user, const char *operation, const char *path, int cases) {
    listener *state = user;
    cli_clear_progress(state->run);
    if (cases == 0) {
        cli_remark(state->run, true, "%s was not tested: %s", operation, path);
    } else if (!cli_value(state->run, "quiet") && !cli_value(state->run, "json")) {
        printf("%-10s %-24s %d cases ok\n", operation, path, cases);
        fflush(stdout);
    }
    state->passed += cases;
}

static bool run_selftest(cli_run *run) {
    uint64_t seed = 1;
    int64_t cases = 200;
    listener state = {run, 0};
    vicinal_context_set_progress(run->context, cli_progress, run);
    if (!cli_seed(run, &seed) || !cli_integer(run, "cases", 1, 10000000, &cases) ||
        !cli_take_device(run) ||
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

static const cli_flag flags[] = {
    {"device", "D", "cpu, cuda or cuda:N; the default, auto, tests all there is"},
    {"seed", "N", "chooses the inputs (default 1)"},
    {"cases", "N", "inputs for each operation (default 200)"},
    {"operation", "NAME", "test this operation alone"},
    {"threads", "N", "default: the cores that the process may use"},
    {"quiet", NULL, "print only a failure"},
    {"json", NULL, "print a summary as JSON"},
    {NULL, NULL, NULL}};

const cli_command cli_selftest = {
    .name = "selftest",
    .summary = "compare the tuned kernels with the reference on this machine",
    .usage = "[--device D] [--seed N]",
    .description =
        "Runs every SIMD level and the GPU on seeded inputs of every type, layout and border,\n"
        "and compares them bit for bit with the plain reference. A failure names its case.",
    .example = "--device cuda --seed 7",
    .flags = {flags},
    .run = run_selftest};
