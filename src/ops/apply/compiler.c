/* The system's C compiler, which makes a shared library of a rule. */
#include "base/os.h"
#include "base/os_process.h"
#include "ops/apply/cache.h"
#include "ops/apply/host.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_WORDS 96
#define MOST_GIVEN_WORDS 32
#define MOST_LOG_BYTES (1 << 20)

/* These flags come after the user's, so the user's cannot change the result. The sanitizer makes a
 * division by zero call a function of host_faults.h, and -nostdlib keeps the sanitizer's own
 * library out. */
static const char common_flags[] =
    "-std=gnu11 -pipe -shared -fPIC -nostdlib -fvisibility=hidden -fsigned-char -fno-fast-math "
    "-ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing -Ulinux -Uunix "
    "-Werror=implicit-function-declaration -Werror=int-conversion "
    "-fsanitize=integer-divide-by-zero -fno-sanitize-recover=all -fstack-clash-protection "
    "-Wl,-z,defs";
static const char libraries[] = "-lm -lc -lgcc";

/* Three of GCC's passes are turned off. GCC 12's SLP vectorizer drops a rounding to float. Code
 * sinking puts loads back under their conditions. Partial redundancy elimination (PRE) spreads the
 * updates of vc_row_flags over the rule's branches, where they no longer vectorize. The other
 * limits are raised because a rule's loops must be unrolled completely for the loop over cells to
 * vectorize. */
static const char gcc_flags[] =
    "-fopenmp-simd -ftrack-macro-expansion=0 -fmax-errors=1 -fno-tree-slp-vectorize "
    "-fno-tree-sink -fno-tree-pre "
    "--param=max-completely-peeled-insns=4000 --param=max-completely-peel-times=32 "
    "--param=max-peel-branches=200";
static const char clang_flags[] = "-mllvm -unroll-threshold=2000";

/* These sets are tried in turn, since each compiler refuses the other's flags. */
static const char *const own_flags[] = {gcc_flags, clang_flags, ""};

static const char *level_flags(const vc_recipe *recipe) {
#ifdef __aarch64__
    static const char *const flags[] = {"-O3", "-O3"}; /* NEON is part of the baseline */
#else
    static const char *const flags[VC_ISA_COUNT] = {
        "-O3", "-O3 -mavx2 -mfma -mbmi2 -mtune=skylake",
        ("-O3 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mbmi2 -mtune=icelake-server "
         "-mprefer-vector-width=512")};
#endif
    return recipe->frame == VC_FRAME_CELL ? "-O1" : flags[recipe->target];
}

typedef struct command {
    char program[VC_PATH_SIZE], text[2 * VC_PATH_SIZE];
    size_t used;
    const char *words[MOST_WORDS];
    int count;
} command;

static void add_words(command *line, const char *words) {
    char *at = memcpy(line->text + line->used, words, strlen(words) + 1);
    line->used += strlen(words) + 1;
    for (at += strspn(at, " \t"); *at && line->count < MOST_WORDS - 8; at += strspn(at, " \t")) {
        line->words[line->count++] = at;
        at += strcspn(at, " \t");
        if (*at) {
            *at++ = '\0';
        }
    }
}

/* VICINAL_CC or CC may hold the path of a program, or several words such as "ccache gcc". */
static vicinal_status find_compiler(vicinal_context *context, command *line) {
    static const char *const variables[] = {"VICINAL_CC", "CC"};
    static const char *const usual[] = {"cc", "gcc", "clang"};
    *line = (command){.words = {line->program}, .count = 1};
    for (int i = 0; i < VC_COUNT(variables); i++) {
        const char *given = vc_trusted_variable(variables[i]);
        if (!given || !given[strspn(given, " \t")]) {
            continue;
        }
        if (vc_find_program(given, line->program)) {
            return VICINAL_OK;
        }
        line->count = 0;
        add_words(line, strlen(given) < VC_PATH_SIZE ? given : "");
        if (line->count > 0 && line->count <= MOST_GIVEN_WORDS &&
            vc_find_program(line->words[0], line->program)) {
            line->words[0] = line->program;
            return VICINAL_OK;
        }
        return VC_FAIL(
            context, VICINAL_ERROR_COMPILER,
            "a rule on the CPU needs a C compiler (gcc or clang), but %s names '%.200s', "
            "which was not found",
            variables[i], given);
    }
    for (int i = 0; i < VC_COUNT(usual); i++) {
        if (vc_find_program(usual[i], line->program)) {
            return VICINAL_OK;
        }
    }
    return VC_FAIL(context, VICINAL_ERROR_COMPILER,
                   "a rule on the CPU needs a C compiler, and there is no cc on the PATH: install "
                   "gcc or clang, or name one in VICINAL_CC");
}

static vicinal_status identify(const vc_recipe *recipe, vc_builder *identity) {
    command line;
    VC_TRY(find_compiler(recipe->context, &line));
    for (int i = 0; i < line.count; i++) {
        char path[VC_PATH_SIZE];
        if (line.words[i][0] == '-' || !vc_find_program(line.words[i], path) ||
            !vc_append_file_identity(identity, path)) {
            vc_append_format(identity, "%s\n", line.words[i]);
        }
    }
    vc_append_format(identity, "%s %s %s %s\n", common_flags, gcc_flags, clang_flags,
                     level_flags(recipe));
    return VICINAL_OK;
}

typedef struct compiler_output {
    vc_builder *log;
    vicinal_status status; /* of the last poll for a cancellation */
} compiler_output;

static bool take_output(void *user, const char *text, size_t size) {
    compiler_output *output = user;
    if (size > 0 && output->log->size < MOST_LOG_BYTES) {
        vc_append_bytes(output->log, text, size);
    }
    output->status = vc_poll(output->log->context, 0);
    return output->status == VICINAL_OK;
}

static vicinal_status run_command(const command *line, const vc_workshop *shop, vc_builder *log,
                                  bool *has_succeeded) {
    compiler_output output = {log, VICINAL_OK};
    vc_append(log, "");
    if (!vc_run_program(line->words, shop->path, take_output, &output, has_succeeded)) {
        return VC_FAIL(log->context, VICINAL_ERROR_COMPILER, "cannot start %s: %s", line->words[0],
                       strerror(errno));
    }
    return output.status == VICINAL_OK ? vc_built(log) : output.status;
}

static vicinal_status run_compiler(const vc_recipe *recipe, const vc_workshop *shop,
                                   const char *flags, vc_builder *product) {
    vicinal_context *context = recipe->context;
    const vc_path source = vc_workshop_file(shop, "frame.c");
    const vc_path library = vc_workshop_file(shop, "rule.so");
    command line;
    VC_TRY(find_compiler(context, &line));
    add_words(&line, level_flags(recipe));
    add_words(&line, common_flags);
    add_words(&line, flags);
    line.words[line.count++] = source.text;
    line.words[line.count++] = "-o";
    line.words[line.count++] = library.text;
    add_words(&line, libraries);

    vc_builder log = {.context = context};
    bool has_succeeded = false;
    vicinal_status status = run_command(&line, shop, &log, &has_succeeded);
    if (status == VICINAL_OK && !(has_succeeded && vc_read_file(library.text, product))) {
        const vc_rule_plan *plan = recipe->grid->plan;
        status = product->has_failed
                     ? VICINAL_ERROR_MEMORY
                     : vc_rule_diagnose(context, plan->text, line.program, log.data);
    }
    vc_builder_release(&log);
    return status;
}

static vicinal_status compile(const vc_recipe *recipe, const char *code, vc_builder *product) {
    for (int place = 0; place < VC_WORK_PLACES; place++) {
        vc_workshop shop;
        if (!vc_workshop_open(&shop, place)) {
            continue;
        }
        const vc_path source = vc_workshop_file(&shop, "frame.c");
        const bool is_written = vc_write_private_file(source.text, code, strlen(code));
        vicinal_status status = VICINAL_ERROR_COMPILER;
        for (int i = 0; is_written && status == VICINAL_ERROR_COMPILER && i < VC_COUNT(own_flags);
             i++) {
            status = run_compiler(recipe, &shop, own_flags[i], product);
        }
        vc_workshop_close(&shop);
        if (is_written) {
            return status;
        }
    }
    return VC_FAIL(recipe->context, VICINAL_ERROR_COMPILER,
                   "cannot compile the rule: no temporary folder can be written: %s",
                   strerror(errno));
}

/* Loads the library from a private copy, which nothing can change while the rule runs. */
static vicinal_status load(const vc_recipe *recipe, const vc_builder *product,
                           vc_program *program) {
    const char *cause = "no temporary folder can be written";
    for (int place = 0; place < VC_WORK_PLACES && !program->module; place++) {
        vc_workshop shop;
        if (vc_workshop_open(&shop, place)) {
            const vc_path library = vc_workshop_file(&shop, "rule.so");
            if (vc_write_private_file(library.text, product->data, product->size)) {
                program->module = vc_open_plugin(library.text, &cause);
            }
            vc_workshop_close(&shop);
        }
    }
    if (!program->module) {
        return VC_FAIL(recipe->context, VICINAL_ERROR_COMPILER, "cannot load the compiled rule: %s",
                       cause);
    }
    vc_host_calls *calls = vc_plugin_symbol(program->module, "vc_host");
    program->entry = vc_plugin_symbol(program->module, "vc_entry");
    if (!calls || !program->entry) {
        vc_close_plugin(program->module);
        program->module = NULL;
        return VC_FAIL(recipe->context, VICINAL_ERROR_COMPILER,
                       "the compiler left the rule's entry out of what it made");
    }
    *calls = vc_host_services;
    return VICINAL_OK;
}

static void unload(void *owner, const vc_program *program) {
    (void)owner;
    vc_close_plugin(program->module);
}

const vc_toolchain vc_host_toolchain = {identify, compile, load, unload};
