/* The selftest of `apply`. Each program costs a compilation on every path, so there are only a few
 * rules, and the size of the input's cells chooses the rule and the result's type. Together the
 * rules reach every kernel. */
#include "engine/selftest.h"
#include "ops/apply/program.h"

#include <stdio.h>

typedef struct recipe {
    vicinal_type input, output;
    int radius_rows, radius_cols;
    const char *source;
    bool is_volume;   /* its radius across layers is that of its rows */
    bool has_updates; /* of the input as `own` and as `other` */
} recipe;

static const recipe recipes[] = {
    {VICINAL_UINT8, VICINAL_UINT8, 1, 1,
     .source =
         "const int sum = at(-1, -1) + 2 * at(-1, 1) + 3 * at(0, -1) + at(1, 0) + 5 * at(1, 1);"
         "return valid(0, 1) ? (sum + row - 3 * col + step) % 300 : at(0, 0);"},
    {VICINAL_INT16, VICINAL_INT16, 2, 3,
     .source =
         "int sum = 0;"
         "for (int dx = -(at(0, 0) & 3); dx <= (int)k % 4; dx++) sum += at(dx % 3, dx) * (dx + 4);"
         "return rand01() < 0.1 ? rand01() * 1e5 : sum / 7;"},
    {VICINAL_FLOAT32, VICINAL_FLOAT32, 1, 1,
     .source =
         "return at(0, 0) > 0 ? (float)k / 32 * (at(-1, 0) + at(1, 0) + other(0, 1)) : at(0, -1);"},
    {VICINAL_FLOAT64, VICINAL_INT32, 0, 2,
     .source =
         "return valid(0, -2) ? fma(at(0, 2), k, sqrt(fabs(at(0, -1)))) * 100 : rand01() * 9;"},
    /* The values of these two never equal the result's NoData. Those of the first always fit, which
     * the compiler cannot prove. */
    {VICINAL_UINT8, VICINAL_UINT8, 1, 1,
     .source = "const int mixed = (at(-1, 1) + 3 * at(1, -1) + at(0, 0) + step) % 200;"
               "return mixed + (mixed < 9 ? at(0, 1) / 2 : 0) + (int)k;"},
    {VICINAL_INT16, VICINAL_INT16, 2, 3,
     .source =
         "int sum = 0;"
         "for (int dx = -(at(0, 0) & 3); dx <= (int)k % 4; dx++) sum += at(dx % 3, dx) * (dx + 4);"
         "return sum / (abs(at(0, 1)) + 1) % 200;"},
    /* Its array keeps the CPU from running it past a missing cell. */
    {VICINAL_UINT8, VICINAL_UINT8, 1, 1,
     .source = "const int weights[3] = {1, 2, 3};"
               "return (weights[col % 3] * at(0, -1) + at(1, 0) + (int)k) % 200;"},
    {VICINAL_UINT8, VICINAL_UINT8, 1, 1,
     .source = "return (at(-1, 0, 1) + 2 * at(1, -1, 0) + at(0, 1, -1) + layer + row + step + "
               "(int)k) % 200;",
     .is_volume = true},
    {VICINAL_FLOAT32, VICINAL_FLOAT32, 1, 1,
     .source = "return blend(at(-1, 0, 1), at(1, -1, 0)) + (float)w(layer % 3) * other(1, 1, -1);",
     .is_volume = true},
    {VICINAL_FLOAT32, VICINAL_FLOAT32, 1, 1,
     .source = "next_own = blend(own(-1, 0), other(0, 1));"
               "if (own(1, -1) > 0) next_other = (float)w(col % 3) * own(0, 0);",
     .has_updates = true}};

static const char helpers[] = "static float blend(float a, float b) { return a / 2 + b / 4; }";
static const double weights[] = {0.25, -0.125, 0.5};

#define SIZES 4        /* the recipes from this index on spread the missing cells of integers */
#define WITH_ARRAY 6   /* this recipe is drawn only when its method is sought */
#define BYTE_VOLUME 7  /* likewise */
#define FLOAT_VOLUME 8 /* this and the next take turns with the other recipe for float32 */
#define SPREAD_NODATA 250

static bool seeks(const vc_trial *trial, const char *method) {
    return strcmp(trial->sought, method) == 0;
}

static bool spreads_integers(const recipe *chosen) {
    return chosen >= recipes + SIZES && chosen < recipes + FLOAT_VOLUME;
}

static const recipe *recipe_for(const vc_trial *trial) {
    if (seeks(trial, "rule_layers") || seeks(trial, "rule_wavefront")) {
        return &recipes[BYTE_VOLUME];
    }
    if (*trial->sought) {
        return &recipes[seeks(trial, "rule_careful")    ? WITH_ARRAY
                        : seeks(trial, "rule_watching") ? SIZES
                                                        : 0];
    }
    const int index = vc_bit_length((uint64_t)vc_type_size(trial->input.type)) - 1;
    if (vc_type_size(trial->input.type) == 4 && vc_mix(trial->seed) % 3) {
        return &recipes[FLOAT_VOLUME + vc_mix(trial->seed) % 3 - 1];
    }
    const bool spreads = SIZES + index < WITH_ARRAY && vc_mix(trial->seed) % 2;
    return &recipes[spreads ? SIZES + index : index];
}

static vicinal_apply_options draw_options(const vc_trial *trial) {
    const recipe *chosen = recipe_for(trial);
    vc_random random = {trial->seed};
    vicinal_apply_options options;
    vicinal_apply_defaults(&options, sizeof options);
    options.border =
        (vicinal_border)vc_random_between(&random, VICINAL_BORDER_CONSTANT, VICINAL_BORDER_SKIP);
    options.radius_rows = chosen->radius_rows;
    options.steps = vc_random_one_in(&random, 3)
                        ? 1
                        : vc_random_between(&random, 2, chosen->is_volume ? 12 : 30);
    options.is_volume = chosen->is_volume;
    options.first_step = vc_random_between(&random, 0, 2);
    options.seed = vc_random_bits(&random);
    options.nodata = trial->nodata;
    options.mask = vc_type_size(trial->input.type) == 1 ? trial->mask : NULL;
    options.wrap_x = vc_random_one_in(&random, 4) && !*trial->sought;
    if (*trial->sought) {
        options.steps = seeks(trial, "rule_fused") || seeks(trial, "rule_wavefront") ? 8 : 1;
    }
    if (spreads_integers(chosen)) {
        options.result_nodata = vicinal_integer(SPREAD_NODATA);
        options.missing = VICINAL_MISSING_SPREAD;
    } else if (chosen->output == VICINAL_FLOAT32) {
        options.missing = VICINAL_MISSING_SPREAD;
    } else {
        /* Values that are cut to fit may come to equal any NoData, so the result has none. */
        options.missing = VICINAL_MISSING_RAW;
        options.saturate = true;
        options.nodata = chosen->input == chosen->output ? options.result_nodata : options.nodata;
    }
    return options;
}

/* Sets up a case that seeks a method. Its input is read as bytes, and the first cell is made NoData
 * if the rule is to meet a missing cell. */
static void steer(vc_trial *trial, const recipe *chosen) {
    trial->mask = NULL;
    if (spreads_integers(chosen)) {
        trial->nodata = vicinal_integer(*(const uint8_t *)trial->input.data);
    }
    if (seeks(trial, "rule_direct")) {
        trial->input.rows = vc_min(trial->input.rows, 8); /* too few for a tile */
    }
}

/* Cuts a sample of one layer into several, with enough rows for a GPU's tiles. */
static void stack_rows(vicinal_view *input) {
    if (input->layers == 1 && input->rows >= 32) {
        input->layers = input->rows / (16 + input->rows % 32 / 2);
        input->rows /= input->layers;
        input->layer_stride = input->rows * input->row_stride;
    }
}

static void prepare(vc_trial *trial) {
    const recipe *chosen = recipe_for(trial);
    if (chosen->is_volume) {
        stack_rows(&trial->input);
    }
    if (*trial->sought) {
        steer(trial, chosen);
    }
    const vicinal_apply_options options = draw_options(trial);
    trial->input.type = chosen->input;
    trial->output_types[0] = trial->output_types[1] = chosen->output;
    trial->output_count = 1 + chosen->has_updates;
    trial->reference_cost = 20 * (double)(options.steps * options.steps);
    snprintf(trial->options, sizeof trial->options, "recipe %d, %lld steps, border %d%s",
             (int)(chosen - recipes), (long long)options.steps, options.border,
             options.mask ? ", mask" : "");
}

static vicinal_status run(vicinal_context *context, const vc_trial *trial,
                          const vicinal_view *outputs) {
    const recipe *chosen = recipe_for(trial);
    const vicinal_rule_param k = {"k", (double)(trial->seed % 7)};
    const vicinal_rule_input other = {.name = "other", .cells = &trial->input};
    const vicinal_rule_array w = {"w", weights, 0, VC_COUNT(weights)};
    const vicinal_rule_update updates[] = {{.name = "own", .output = outputs},
                                           {.name = "other", .output = outputs + 1}};
    vicinal_apply_options options = draw_options(trial);
    options.name = "own";
    options.helpers = strstr(chosen->source, "blend") ? helpers : NULL;
    options.arrays = &w;
    options.array_count = options.helpers != NULL;
    options.updates = updates;
    options.update_count = chosen->has_updates ? VC_COUNT(updates) : 0;
    options.params = &k;
    options.param_count = 1;
    options.more_inputs = &other;
    options.more_count = strstr(chosen->source, other.name) != NULL;
    return vicinal_apply(context, &trial->input, chosen->has_updates ? NULL : outputs,
                         chosen->source, chosen->radius_cols, &options);
}

vicinal_status vc_apply_check_compilers(vicinal_context *context) {
    const vc_recipe any = {.context = context};
    vc_builder identity = {.context = context};
    vicinal_status status = vc_host_toolchain.identify(&any, &identity);
#ifdef VC_HAVE_CUDA
    if (status == VICINAL_OK && context->device != VC_DEVICE_CPU &&
        vicinal_gpu_count(context) > 0) {
        status = vc_gpu_toolchain.identify(&any, &identity);
    }
#endif
    vc_builder_release(&identity);
    return status;
}

const vc_selftest vc_apply_selftest = {
    .name = "apply",
    .usual_type = VICINAL_FLOAT32,
    .prepare = prepare,
    .run = run,
    .cpu_methods = "rule_rows rule_fused rule_watching rule_careful rule_layers rule_wavefront",
    .gpu_methods = "rule_tiles rule_fused rule_direct rule_layers rule_wavefront"};
