/* Compiling a rule for a GPU with NVRTC, which is loaded only when the rule is not in the cache. */
#include "base/os.h"
#include "engine/cuda/gpu.h"
#include "ops/apply/cache.h"
#include "ops/apply/program.h"

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#define OUT_OF_MEMORY 1
#define MOST_ARCHITECTURES 128
#define OWN_NVRTC (CUDART_VERSION >= 13000 ? "libnvrtc.so.13" : "libnvrtc.so.12")

typedef union library {
    struct {
        int (*version)(int *major, int *minor);
        int (*count_architectures)(int *count);
        int (*list_architectures)(int *architectures);
        int (*create)(void **program, const char *code, const char *name, int headers,
                      const char *const *texts, const char *const *names);
        int (*compile)(void *program, int count, const char *const *options);
        int (*destroy)(void **program);
        struct {
            int (*size)(void *program, size_t *size);
            int (*get)(void *program, char *bytes);
        } products[3];
    } call;
    void *functions[12];
} library;

enum { LOG, PTX, CUBIN };

/* The last flag allows narrowing conversions in braces, as C does. */
static const char *const flags[] = {"--std=c++17",
                                    "-default-device",
                                    "--fmad=false",
                                    "-Ulinux",
                                    "-Uunix",
                                    "-w",
                                    "--diag-suppress=2361,2362,2363"};

/* The path of NVRTC if it is known, or NULL. It appends the file's identity, for which the library
 * need not be loaded. */
static const char *known_file(vc_builder *identity) {
    const char *given = vc_trusted_variable("VICINAL_NVRTC");
    if (given && *given) {
        return vc_append_file_identity(identity, given) ? given : NULL;
    }
    static const char *const files[] = {(VC_CUDA_LIBRARIES "/libnvrtc.so"),
                                        "/usr/local/cuda/lib64/libnvrtc.so"};
    for (int i = 0; i < VC_COUNT(files); i++) {
        if (vc_append_file_identity(identity, files[i])) {
            return files[i];
        }
    }
    return NULL;
}

static vicinal_status open_nvrtc(vicinal_context *context, library *nvrtc) {
    static const char *const names[] = {"nvrtcVersion",
                                        "nvrtcGetNumSupportedArchs",
                                        "nvrtcGetSupportedArchs",
                                        "nvrtcCreateProgram",
                                        "nvrtcCompileProgram",
                                        "nvrtcDestroyProgram",
                                        "nvrtcGetProgramLogSize",
                                        "nvrtcGetProgramLog",
                                        "nvrtcGetPTXSize",
                                        "nvrtcGetPTX",
                                        "nvrtcGetCUBINSize",
                                        "nvrtcGetCUBIN",
                                        NULL};
    vc_builder unused = {.context = context};
    const char *given = vc_trusted_variable("VICINAL_NVRTC");
    const char *known = given && *given ? given : known_file(&unused);
    vc_builder_release(&unused);
    const char *const one[] = {known, NULL};
    const char *const any[] = {OWN_NVRTC, "libnvrtc.so.13", "libnvrtc.so.12", NULL};
    return vc_gpu_open_library(known ? one : any, "libnvrtc-builtins.so.*", names, nvrtc->functions)
               ? VICINAL_OK
               : VC_FAIL(
                     context, VICINAL_ERROR_DEVICE,
                     "a rule on a GPU needs NVRTC, and %.300s cannot be loaded: install the CUDA "
                     "toolkit or pip's nvidia-cuda-nvrtc, or name the library in VICINAL_NVRTC",
                     known ? known : OWN_NVRTC);
}

static vicinal_status identify(const vc_recipe *recipe, vc_builder *identity) {
    if (!known_file(identity)) {
        library nvrtc;
        int version[2] = {0};
        VC_TRY(open_nvrtc(recipe->context, &nvrtc));
        nvrtc.call.version(&version[0], &version[1]);
        vc_append_format(identity, "NVRTC %d.%d\n", version[0], version[1]);
    }
    for (int i = 0; i < VC_COUNT(flags); i++) {
        vc_append_format(identity, "%s ", flags[i]);
    }
    vc_append_format(identity, "sm_%d " VC_VERSION "\n", recipe->target);
    return VICINAL_OK;
}

/* The latest architecture that NVRTC knows and the GPU can run, or 0. */
static int best_architecture(const library *nvrtc, int wanted) {
    int known[MOST_ARCHITECTURES] = {0};
    int count = 0;
    int best = 0;
    if (nvrtc->call.count_architectures(&count) == 0 && count <= MOST_ARCHITECTURES) {
        nvrtc->call.list_architectures(known);
    }
    for (int i = 0; i < MOST_ARCHITECTURES; i++) {
        best = known[i] <= wanted && known[i] > best ? known[i] : best;
    }
    return best;
}

static vicinal_status take_product(const library *nvrtc, void *program, int kind,
                                   vc_builder *product) {
    size_t size = 0;
    nvrtc->call.products[kind].size(program, &size);
    char *room = vc_append_room(product, size);
    if (room && size) {
        nvrtc->call.products[kind].get(program, room);
    }
    return vc_built(product);
}

static bool starts(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool contains(const char *word, size_t length, const char *part) {
    for (size_t at = 0; at + strlen(part) <= length; at++) {
        if (starts(word + at, part)) {
            return true;
        }
    }
    return false;
}

/* Whether a branch leads to an earlier label, and so closes a loop. */
static bool goes_back(const char *ptx, const char *branch) {
    char label[80];
    const char *name = branch + strcspn(branch, "$\n");
    snprintf(label, sizeof label, "\n%.*s:", (int)vc_min((int64_t)strcspn(name, ";\n"), 70), name);
    const char *place = strstr(ptx, label);
    return !place || place < branch;
}

static vc_ptx_summary summarize_ptx(const char *ptx) {
    vc_ptx_summary summary = {0};
    for (const char *line = strstr(ptx, "\n\t"); line; line = strstr(line + 1, "\n\t")) {
        const char *word = line + strspn(line, "\n\t {");
        if (*word == '@') {
            word += strcspn(word, " \t\n");
            word += strspn(word, " \t");
        }
        const size_t length = strcspn(word, " \t\n");
        if (*word < 'a' || *word > 'z') {
            continue;
        }
        const bool is_long = starts(word, "div") || starts(word, "rem") || starts(word, "sqrt");
        const bool is_access = starts(word, "ld.") || starts(word, "st.");
        summary.instructions += is_long ? 30 : 1;
        summary.doubles += contains(word, length, "f64") ? (is_long ? 12 : 1) : 0;
        summary.may_refuse |= starts(word, "trap");
        summary.may_fault |= starts(word, "exit");
        summary.has_loops |= starts(word, "call") || starts(word, "brx") ||
                             (starts(word, "bra") && goes_back(ptx, word));
        summary.uses_memory |=
            is_access && !contains(word, length, ".param") && !contains(word, length, ".shared");
    }
    return summary;
}

static vicinal_status run_nvrtc(const vc_recipe *recipe, const library *nvrtc, void *program,
                                vc_builder *product) {
    vicinal_context *context = recipe->context;
    const int architecture = best_architecture(nvrtc, recipe->target);
    if (!architecture) {
        return VC_FAIL(context, VICINAL_ERROR_DEVICE,
                       "this NVRTC is too new for sm_%d: name that of CUDA 12 in VICINAL_NVRTC",
                       recipe->target);
    }
    const bool wants_ptx = recipe->frame == VC_FRAME_PROBE || architecture != recipe->target;
    char target[40];
    const char *options[VC_COUNT(flags) + 1] = {target};
    snprintf(target, sizeof target, "-arch=%s_%d", wants_ptx ? "compute" : "sm", architecture);
    memcpy(options + 1, flags, sizeof flags);
    const int result = nvrtc->call.compile(program, VC_COUNT(options), options);
    if (result == OUT_OF_MEMORY) {
        return VC_FAIL(context, VICINAL_ERROR_MEMORY, "out of memory in NVRTC");
    }
    VC_TRY(take_product(nvrtc, program, result ? LOG : wants_ptx ? PTX : CUBIN, product));
    if (result != 0) {
        const vc_rule_plan *plan = recipe->grid->plan;
        return vc_rule_diagnose(context, plan->text, "NVRTC", product->data);
    }
    if (recipe->frame == VC_FRAME_PROBE) {
        const vc_ptx_summary summary = summarize_ptx(product->data);
        product->size = 0;
        vc_append_bytes(product, &summary, sizeof summary);
    }
    return vc_built(product);
}

static vicinal_status compile(const vc_recipe *recipe, const char *code, vc_builder *product) {
    library nvrtc;
    void *program = NULL;
    VC_TRY(open_nvrtc(recipe->context, &nvrtc));
    if (nvrtc.call.create(&program, code, "frame", 0, NULL, NULL) != 0) {
        return VC_FAIL(recipe->context, VICINAL_ERROR_MEMORY, "out of memory in NVRTC");
    }
    const vicinal_status status = run_nvrtc(recipe, &nvrtc, program, product);
    nvrtc.call.destroy(&program);
    return status;
}

static vicinal_status load(const vc_recipe *recipe, const vc_builder *product,
                           vc_program *program) {
    if (recipe->frame != VC_FRAME_PROBE) {
        return vc_gpu_load(recipe->owner, product->data, "vc_entry", &program->entry);
    }
    if (product->size != sizeof program->summary) {
        return VC_FAIL(recipe->context, VICINAL_ERROR_COMPILER,
                       "the summary of the rule's PTX is damaged");
    }
    memcpy(&program->summary, product->data, product->size);
    return VICINAL_OK;
}

static void unload(void *owner, const vc_program *program) {
    if (program->entry) {
        vc_gpu_unload(owner, program->entry);
    }
}

const vc_toolchain vc_gpu_toolchain = {identify, compile, load, unload};
