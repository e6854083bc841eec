/* Each path computes a trial's whole output. The first is held against the reference on as many
 * cells as time allows, and the others against the first on every byte, gaps included.
 * After the seeded cases come as many fixed ones as it takes to reach each of the methods. */
#include "engine/selftest.h"

#include "engine/view.h"

#include <stdio.h>

#define POISON 0xa5
#define REFERENCE_READS 1e6
#define MOST_SEEKING_CASES 300 /* for one method */
#define NAME_SIZE 48

typedef struct path {
    const char *name;
    vc_device device;
    vc_isa isa;
    vc_gpu_cap cap;
} path;

/* The capped GPUs take the small-card route: short tiles or none, many launches, streaming. */
static const path paths[] = {
    {"scalar", VC_DEVICE_CPU, VC_ISA_SCALAR, {0}},
#ifdef __aarch64__
    {"neon", VC_DEVICE_CPU, VC_ISA_NEON, {0}},
#else
    {"avx2", VC_DEVICE_CPU, VC_ISA_AVX2, {0}},
    {"avx512", VC_DEVICE_CPU, VC_ISA_AVX512, {0}},
#endif
    {"cuda", VC_DEVICE_CUDA, VC_ISA_SCALAR, {0}},
    {"cuda, small card", VC_DEVICE_CUDA, VC_ISA_SCALAR, {true, 48 << 10, 16 << 20, 32, 32}},
    {"cuda, no shared tiles", VC_DEVICE_CUDA, VC_ISA_SCALAR, {true, 1 << 10, 0, 0, 0}}};

typedef struct outputs {
    vicinal_view views[VC_MAX_OUTPUTS];
    void *memory[VC_MAX_OUTPUTS];
    size_t bytes[VC_MAX_OUTPUTS];
} outputs;

typedef struct harness {
    vicinal_context *context;
    const vc_selftest *test;
    bool uses[VC_COUNT(paths)];
    vc_random random;
    vc_sample sample;
    outputs first, other;
    const char *failed_path;
    uint64_t reached[2]; /* on the CPU and the GPU: a bit for each of the test's methods */
    char sought[NAME_SIZE];
} harness;

/* Copies one of a test's methods on the CPU or the GPU. False past the last. */
static bool name_method(const vc_selftest *test, bool on_gpu, int index, char name[NAME_SIZE]) {
    const char *list = on_gpu ? test->gpu_methods : test->cpu_methods;
    list = list ? list : "";
    for (int i = 0; i < index && *list; i++) {
        list += strcspn(list, " ");
        list += *list == ' ';
    }
    snprintf(name, NAME_SIZE, "%.*s", (int)strcspn(list, " "), list);
    return *name;
}

static vicinal_status note_reached(harness *h, bool on_gpu) {
    for (int i = 0; i < VC_MOST_METHODS && h->context->methods[i]; i++) {
        const char *method = h->context->methods[i];
        char name[NAME_SIZE];
        int index = 0;
        while (name_method(h->test, on_gpu, index, name) && strcmp(name, method) != 0) {
            index++;
        }
        if (!*name) {
            return VC_FAIL(h->context, VICINAL_ERROR_MISMATCH, "the test does not list %s", method);
        }
        h->reached[on_gpu] |= 1ULL << index;
    }
    return VICINAL_OK;
}

static vicinal_status create_outputs(harness *h, vc_random random, outputs *made) {
    const vc_trial *trial = &h->sample.trial;
    for (int i = 0; i < trial->output_count; i++) {
        made->views[i] =
            vicinal_host_view(NULL, trial->output_types[i], trial->output_rows, trial->output_cols);
        made->views[i].layers = trial->input.layers;
        VC_TRY(vc_sample_layout(h->context, &random, &made->views[i], &made->memory[i],
                                &made->bytes[i]));
    }
    return VICINAL_OK;
}

static void poison(const harness *h, const outputs *made) {
    for (int i = 0; i < h->sample.trial.output_count; i++) {
        memset(made->memory[i], POISON, made->bytes[i]);
    }
}

/* Compares a box of the two sets of outputs, and poisons it in the second. */
static vicinal_status compare(harness *h, const vc_box *box, const char *other_name) {
    for (int i = 0; i < h->sample.trial.output_count; i++) {
        const vicinal_type type = h->first.views[i].type;
        const int size = vc_type_size(type);
        const vc_cells first = vc_view_cells(&h->first.views[i]);
        const vc_cells other = vc_view_cells(&h->other.views[i]);
        for (int64_t n = 0; n < box->layers * box->rows; n++) {
            const int64_t y = box->row + n % box->rows;
            for (int64_t x = box->col; x < box->col + box->cols; x++) {
                const char *a = vc_cell_at(&first, n / box->rows, y, x);
                char *b = vc_cell_at(&other, n / box->rows, y, x);
                if (!vc_cells_agree(a, b, type)) {
                    return VC_FAIL(
                        h->context, VICINAL_ERROR_MISMATCH,
                        "row %lld, column %lld is %.17g on %s, but %.17g on the first path",
                        (long long)y, (long long)x, vc_cell_value(b, type), other_name,
                        vc_cell_value(a, type));
                }
                memset(b, POISON, (size_t)size);
            }
        }
        const uint8_t *bytes = h->other.memory[i];
        if (bytes[0] != POISON || memcmp(bytes, bytes + 1, h->other.bytes[i] - 1) != 0) {
            return VC_FAIL(h->context, VICINAL_ERROR_MISMATCH, "%s wrote outside its output",
                           other_name);
        }
    }
    return VICINAL_OK;
}

static vicinal_status run_box(harness *h, const outputs *made, const vc_box *box) {
    vicinal_view regions[VC_MAX_OUTPUTS];
    for (int i = 0; i < h->sample.trial.output_count; i++) {
        regions[i] = vicinal_view_region(&made->views[i], box->row, box->col, box->rows, box->cols);
    }
    poison(h, made);
    return h->test->run(h->context, &h->sample.trial, regions);
}

/* The whole output, or where that would take long, patches in two corners and at random. */
static vicinal_status compare_with_reference(harness *h, const vc_box *whole) {
    const double cells = REFERENCE_READS / h->sample.trial.reference_cost / (double)whole->layers;
    const bool is_whole = cells >= (double)(whole->rows * whole->cols);
    h->context->device = VC_DEVICE_REFERENCE;
    for (int i = 0; i < (is_whole ? 1 : 3); i++) {
        vc_box box = *whole;
        if (!is_whole) {
            box.rows = vc_clamp((int64_t)sqrt(cells / 3), 1, whole->rows);
            box.cols = vc_clamp((int64_t)cells / 3 / box.rows, 1, whole->cols);
            const double along = i < 2 ? i : vc_random_unit(&h->random);
            box.row = (int64_t)(along * (double)(whole->rows - box.rows));
            box.col = (int64_t)(along * (double)(whole->cols - box.cols));
        }
        VC_TRY(run_box(h, &h->other, &box));
        VC_TRY(compare(h, &box, "the reference"));
    }
    return VICINAL_OK;
}

static vicinal_status run_trial(harness *h) {
    vicinal_context *context = h->context;
    vc_trial *trial = &h->sample.trial;
    VC_TRY(vc_sample_create(context, &h->random, h->test->usual_type, &h->sample));
    trial->variant = h->test->variant;
    trial->sought = h->sought;
    h->test->prepare(trial);
    trial->output_rows = trial->output_rows ? trial->output_rows : trial->input.rows;
    trial->output_cols = trial->output_cols ? trial->output_cols : trial->input.cols;
    context->verify = trial->is_approximate;
    VC_TRY(create_outputs(h, h->random, &h->first));
    VC_TRY(create_outputs(h, h->random, &h->other));
    const vc_box whole = {0, 0, 0, trial->input.layers, trial->output_rows, trial->output_cols};
    for (int i = 0; i < VC_COUNT(paths); i++) {
        if (i > 0 && !h->uses[i]) {
            continue;
        }
        context->device = paths[i].device;
        context->isa = paths[i].isa;
        context->gpu_cap = paths[i].cap;
        context->memory = i > 0 && vc_random_one_in(&h->random, 4) ? 300 << 10 : 0;
        h->failed_path = paths[i].name;
        VC_TRY(run_box(h, i == 0 ? &h->first : &h->other, &whole));
        VC_TRY(note_reached(h, paths[i].device == VC_DEVICE_CUDA));
        if (!trial->is_approximate) {
            VC_TRY(i == 0 ? compare_with_reference(h, &whole) : compare(h, &whole, paths[i].name));
        }
    }
    return VICINAL_OK;
}

static vicinal_status run_case(harness *h, uint64_t seed, int index) {
    vicinal_context *context = h->context;
    h->random.state = vc_mix(seed) + (uint64_t)index * 0x100000001b3ULL;
    h->first = h->other = (outputs){0};
    h->failed_path = "none";
    const vicinal_status status = run_trial(h);
    if (status != VICINAL_OK && status != VICINAL_ERROR_CANCELLED && h->sample.kind) {
        char cause[VC_MESSAGE_SIZE];
        const vicinal_view *input = &h->sample.trial.input;
        memcpy(cause, context->error, sizeof cause);
        vc_set_error(context, "%s, seed %llu, case %d, path %s (%lld x %lld x %lld %s, %s; %s): %s",
                     h->test->name, (unsigned long long)seed, index, h->failed_path,
                     (long long)input->layers, (long long)input->rows, (long long)input->cols,
                     vicinal_type_name(input->type), h->sample.kind, h->sample.trial.options,
                     cause);
    }
    vc_sample_release(context, &h->sample);
    for (int i = 0; i < VC_MAX_OUTPUTS; i++) {
        vc_release(context, h->first.memory[i]);
        vc_release(context, h->other.memory[i]);
    }
    return status;
}

static vicinal_status seek_methods(harness *h, bool on_gpu, const vicinal_context *before) {
    for (int index = 0; name_method(h->test, on_gpu, index, h->sought); index++) {
        for (int i = 0; !(h->reached[on_gpu] >> index & 1); i++) {
            if (i == MOST_SEEKING_CASES) {
                return VC_FAIL(h->context, VICINAL_ERROR_MISMATCH,
                               "%s: no case reached %s on the %s", h->test->name, h->sought,
                               on_gpu ? "GPU" : "CPU");
            }
            VC_TRY(before->progress && !before->progress(before->progress_user, 1)
                       ? VC_FAIL(h->context, VICINAL_ERROR_CANCELLED, "cancelled")
                       : run_case(h, 0, i));
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_selftest_run(vicinal_context *context, const vc_selftest *test, uint64_t seed,
                               int cases, vicinal_selftest_listener listener, void *user) {
    const vicinal_context before = *context;
    const bool on_gpu = before.device == VC_DEVICE_CUDA ||
                        (before.device == VC_DEVICE_AUTO && vicinal_gpu_count(context) > 0);
    harness h = {.context = context, .test = test};
    for (int i = 0; i < VC_COUNT(paths); i++) {
        h.uses[i] = paths[i].device == VC_DEVICE_CUDA
                        ? on_gpu
                        : before.device != VC_DEVICE_CUDA && paths[i].isa <= before.isa;
    }
    vicinal_status status = VICINAL_OK;
    context->progress = NULL;
    for (int i = 0; i < cases && status == VICINAL_OK; i++) {
        status = before.progress && !before.progress(before.progress_user, (double)i / cases)
                     ? VC_FAIL(context, VICINAL_ERROR_CANCELLED, "cancelled")
                     : run_case(&h, seed, i);
    }
    for (int side = 0; side < 2 && status == VICINAL_OK; side++) {
        status = (side ? on_gpu : h.uses[0]) ? seek_methods(&h, side, &before) : VICINAL_OK;
    }
    context->progress = before.progress;
    context->device = before.device;
    context->isa = before.isa;
    context->gpu_cap = before.gpu_cap;
    context->memory = before.memory;
    context->verify = before.verify;
    for (int i = 0; i < VC_COUNT(paths) && status == VICINAL_OK && listener; i++) {
        if (h.uses[i]) {
            listener(user, test->name, paths[i].name, cases);
        }
    }
    return status;
}
