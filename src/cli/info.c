#include "base/spelling.h"
#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef VC_HAVE_SDL
#define VIEW "SDL2"
#else
#define VIEW "none"
#endif

static bool print_gpus(cli_run *run, bool as_json) {
    const int count = vicinal_gpu_count(run->context);
    if (count == 0 && !as_json) {
        printf("GPUs:     none (%s)\n", vicinal_context_error(run->context));
    }
    for (int i = 0; i < count; i++) {
        char text[400];
        if (!cli_check(run, vicinal_gpu_describe(run->context, i, text, sizeof text))) {
            return false;
        }
        if (as_json) {
            char quoted[6 * sizeof text + 3];
            vc_quote_json(text, quoted);
            printf("%s%s", i ? ", " : "", quoted);
        } else {
            printf("GPUs:     cuda:%d %s\n", i, text);
        }
    }
    return true;
}

static bool run_info(cli_run *run) {
    vicinal_context *context = run->context;
    const bool as_json = cli_value(run, "json");
    const int cuda = vicinal_cuda_version();
    if (!cli_check(run, vicinal_context_set_isa(context, getenv("VICINAL_ISA")))) {
        return false;
    }
    if (as_json) {
        printf("{\"version\": \"%s\", \"isa\": \"%s\", \"threads\": %d, \"cuda_version\": %d, "
               "\"formats\": \"%s\", \"view\": \"" VIEW "\", \"gpus\": [",
               vicinal_version(), vicinal_isa(context), vicinal_threads(context), cuda,
               vicinal_io_formats());
    } else {
        printf("vicinal %s\nSIMD:     %s\nThreads:  %d\nFormats:  %s\nView:     " VIEW "\n",
               vicinal_version(), vicinal_isa(context), vicinal_threads(context),
               vicinal_io_formats());
        if (cuda) {
            printf("CUDA:     %d.%d\n", cuda / 1000, cuda % 1000 / 10);
        }
    }
    const bool ok = print_gpus(run, as_json);
    fputs(as_json ? "]}\n" : "", stdout);
    return ok;
}

static const vicinal_option_info flags[] = {CLI_FLAG("json", NULL, "print it as JSON"), {0}};

const cli_command cli_info = {.name = "info",
                              .summary = "show the version, SIMD level, GPUs and formats",
                              .usage = "[--json]",
                              .description = "Shows what this build can do on this machine.",
                              .example = "--json",
                              .flags = flags,
                              .run = run_info};
