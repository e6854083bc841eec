/* What only C offers of rules: regions over many steps, and a context that outlives mistakes and
 * many programs. */
#include "check.h"

static float cells[CELLS], weights[CELLS], whole[CELLS], parts[CELLS];

static const char rule[] =
    "return weight(0, 0) * (at(-1, 1) + at(1, 0)) * k + (row - col + step) % 3 + rand01();";

/* The cells of a region that may lie beyond the grid, as a caller that streams would hold them. */
static vicinal_view cut(const float *from, vicinal_border border, const vicinal_view *part,
                        int64_t reach, float *to) {
    const bool wraps = border == VICINAL_BORDER_WRAP;
    const int64_t top = wraps || part->first_row >= reach ? part->first_row - reach : 0;
    const int64_t end = part->first_row + part->rows + reach;
    const int64_t rows = (wraps || end <= ROWS ? end : ROWS) - top;
    for (int64_t y = 0; y < rows; y++) {
        memcpy(to + y * COLS, from + (top + y + ROWS) % ROWS * COLS, COLS * sizeof *to);
    }
    vicinal_view view = vicinal_host_view(to, VICINAL_FLOAT32, rows, COLS);
    view.first_row = top;
    view.whole_rows = ROWS;
    return view;
}

static void regions_equal_one_call(vicinal_context *context, vicinal_border border, int64_t steps) {
    static float held[2][CELLS];
    vicinal_view input = landscape(cells);
    vicinal_view weight = landscape(weights);
    const vicinal_view output = vicinal_host_view(whole, VICINAL_FLOAT32, ROWS, COLS);
    const vicinal_view pieces = vicinal_host_view(parts, VICINAL_FLOAT32, ROWS, COLS);
    const vicinal_rule_param k = {"k", 0.5};
    const vicinal_rule_input more = {.name = "weight", .cells = &weight};
    vicinal_apply_options options;
    vicinal_apply_defaults(&options, sizeof options);
    options.border = border;
    options.steps = steps;
    options.params = &k;
    options.param_count = 1;
    options.more_inputs = &more;
    options.more_count = 1;
    CHECK(vicinal_apply(context, &input, &output, rule, 1, &options) == VICINAL_OK);
    for (int64_t at = 0; at < 15; at++) {
        const vicinal_view part = vicinal_view_region(&pieces, at / 3 * 40, at % 3 * 111, 40, 111);
        input = cut(cells, border, &part, steps - 1, held[0]);
        weight = cut(weights, border, &part, steps - 1, held[1]);
        CHECK(vicinal_apply(context, &input, &part, rule, 1, &options) == VICINAL_ERROR_ARGUMENT);
        input = cut(cells, border, &part, steps, held[0]);
        weight = cut(weights, border, &part, steps, held[1]);
        CHECK(vicinal_apply(context, &input, &part, rule, 1, &options) == VICINAL_OK);
    }
    for (int i = 0; i < CELLS; i++) {
        CHECK(whole[i] == parts[i]);
    }
}

static void many_programs(vicinal_context *context) {
    const int32_t one = 1;
    int32_t result = 0;
    const vicinal_view input = vicinal_host_view(&one, VICINAL_INT32, 1, 1);
    const vicinal_view output = vicinal_host_view(&result, VICINAL_INT32, 1, 1);
    CHECK(vicinal_apply(context, &input, &output, NULL, 0, NULL) == VICINAL_ERROR_ARGUMENT);
    CHECK(vicinal_apply(context, &input, &output, "return x;", 0, NULL) == VICINAL_ERROR_ARGUMENT);
    CHECK(vicinal_apply(context, &input, &output, "return at(0, 1);", 0, NULL) ==
          VICINAL_ERROR_ARGUMENT);
    CHECK(strstr(vicinal_context_error(context), "at(0, 1)"));
    for (int i = 0; i < 70; i++) {
        char source[40];
        snprintf(source, sizeof source, "return at(0, 0) + %d;", i % 35);
        CHECK(vicinal_apply(context, &input, &output, source, 0, NULL) == VICINAL_OK);
        CHECK(result == 1 + i % 35);
    }
}

/* Slabs of a volume with their halos give the fields of one call. */
static void slabs_equal_one_call(vicinal_context *context) {
    enum { LAYERS = 10, HEIGHT = ROWS / LAYERS, AREA = HEIGHT * COLS, STEPS = 3 };
    static float found[2][CELLS];
    static const double rates[] = {0.25, 0.5};
    const char *source =
        "next_a = half(a(-1, 0, 1) + b(1, 1, 0)); next_b = w(layer % 2) * a(1, 0, 0);";
    vicinal_view views[] = {landscape(cells), landscape(weights),
                            vicinal_host_view(whole, VICINAL_FLOAT32, ROWS, COLS),
                            vicinal_host_view(parts, VICINAL_FLOAT32, ROWS, COLS)};
    for (int i = 0; i < 4; i++) {
        views[i].layers = LAYERS;
        views[i].rows = HEIGHT;
        views[i].layer_stride = AREA * sizeof(float);
    }
    const vicinal_rule_input more = {.name = "b", .cells = &views[1]};
    const vicinal_rule_array w = {"w", rates, 0, 2};
    const vicinal_rule_update updates[] = {{.name = "a", .output = &views[2]},
                                           {.name = "b", .output = &views[3]}};
    vicinal_apply_options options;
    vicinal_apply_defaults(&options, sizeof options);
    options.name = "a";
    options.more_inputs = &more;
    options.arrays = &w;
    options.more_count = options.array_count = 1;
    options.updates = updates;
    options.update_count = 2;
    options.helpers = "static float half(float x) { return x / 2; }";
    options.is_volume = true;
    options.steps = STEPS;
    CHECK(vicinal_apply(context, views, &views[2], source, 1, &options) == VICINAL_ERROR_ARGUMENT);
    CHECK(vicinal_apply(context, views, NULL, source, 1, &options) == VICINAL_OK);
    options.whole_layers = LAYERS;
    for (int64_t first = 0; first < LAYERS; first += 2) {
        options.output_layer = first;
        options.input_layer = first < STEPS ? 0 : first - STEPS;
        const int64_t end = first + 2 + STEPS < LAYERS ? first + 2 + STEPS : LAYERS;
        for (int i = 0; i < 2; i++) {
            views[i].data = (i ? weights : cells) + options.input_layer * AREA;
            views[i].layers = end - options.input_layer;
            views[2 + i].data = found[i] + first * AREA;
            views[2 + i].layers = 2;
        }
        CHECK(vicinal_apply(context, views, NULL, source, 1, &options) == VICINAL_OK);
    }
    for (int i = 0; i < LAYERS * AREA; i++) {
        CHECK(found[0][i] == whole[i] && found[1][i] == parts[i]);
    }
}

int main(void) {
    static const char *const devices[] = {"reference", "cpu", "cuda"};
    vicinal_context *context = vicinal_context_create(NULL);
    for (int i = 0; i < 2 + (vicinal_gpu_count(context) > 0); i++) {
        CHECK(vicinal_context_set_device(context, devices[i]) == VICINAL_OK);
        for (int border = VICINAL_BORDER_CONSTANT; border <= VICINAL_BORDER_SKIP; border++) {
            regions_equal_one_call(context, (vicinal_border)border, 1);
            regions_equal_one_call(context, (vicinal_border)border, i ? 23 : 3);
        }
        slabs_equal_one_call(context);
        if (i > 0) {
            many_programs(context);
        }
    }
    vicinal_context_destroy(context);
    return 0;
}
