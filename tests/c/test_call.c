/* Running operations by their names, on described grids and from file to file. */
#include "check.h"

#include <math.h>

static vicinal_context *context;
static float cells[CELLS];
static const int64_t shape[] = {ROWS, COLS};

static vicinal_grid grid_of(const void *data, vicinal_type type, const int64_t *sides) {
    vicinal_grid grid;
    vicinal_grid_init(&grid, sizeof grid, data, type, 2, sides);
    return grid;
}

#define REQUEST(name, input, output, ...)                                                          \
    (vicinal_request) {                                                                            \
        sizeof(vicinal_request), (name), &(vicinal_data){.grid = (input)}, 1,                      \
            (const vicinal_option[]){__VA_ARGS__},                                                 \
            sizeof((const vicinal_option[]){__VA_ARGS__}) / sizeof(vicinal_option),                \
            &(vicinal_data){.grid = (output)}, .output_count = 1                                   \
    }

static void test_ground_distance(void) {
    static uint8_t typed[CELLS], named[CELLS];
    const vicinal_view view = landscape(cells);
    CHECK(run_model_into(context, &view, typed) == VICINAL_OK);
    vicinal_grid input = grid_of(cells, VICINAL_FLOAT32, shape);
    vicinal_grid output = grid_of(named, VICINAL_UINT8, shape);
    const vicinal_request request = REQUEST("habitat", &input, &output, {"radius", .text = "360m"},
                                            {"threshold", .text = "50%"});
    CHECK(vicinal_call(context, &request) == VICINAL_ERROR_ARGUMENT);
    CHECK(strstr(vicinal_context_error(context), "cell_size"));

    const vicinal_plan *plan = NULL;
    input.transform = (const double[]){500000, 30, 0, 4e6, 0, -30};
    input.system = VICINAL_SYSTEM_UNREAD;
    CHECK(vicinal_describe(context, &request, &plan) == VICINAL_OK &&
          plan->need == VICINAL_NEEDS_SYSTEM);
    input.system = VICINAL_SYSTEM_NONE;
    CHECK(vicinal_describe(context, &request, &plan) == VICINAL_ERROR_ARGUMENT);
    input.units = (const char *const[]){"m", "m"};
    CHECK(vicinal_describe(context, &request, &plan) == VICINAL_OK);
    CHECK(plan->reach[0] == 12 && plan->reach[1] == 12 && plan->window_cells == 441);
    CHECK(vicinal_call(context, &request) == VICINAL_OK && memcmp(typed, named, CELLS) == 0);
    CHECK(output.nodata.as.integer == VICINAL_HABITAT_NODATA);
    CHECK(vicinal_context_report(context)->warning_count == 0);
}

/* The minimum of bytes has no value to spare for the rim that is skipped. */
static void test_mask(void) {
    const int64_t sides[] = {3, 4};
    const uint8_t bytes[] = {9, 8, 7, 6, 5, 4, 3, 2, 0, 1, 2, 255};
    uint8_t least[12] = {0};
    uint8_t mask[12] = {0};
    vicinal_grid input = grid_of(bytes, VICINAL_UINT8, sides);
    vicinal_grid output = grid_of(least, VICINAL_UINT8, sides);
    vicinal_request request = REQUEST("focal", &input, &output, {"stat", .text = "min"},
                                      {"size", .text = "3x3"}, {"border", .text = "skip"});
    output.mask = mask;
    CHECK(vicinal_call(context, &request) == VICINAL_OK && !output.nodata.kind);
    CHECK(memcmp(mask, (const uint8_t[]){1, 1, 1, 1, 1, 0, 0, 1, 1, 1, 1, 1}, 12) == 0);
    CHECK(least[5] == 0 && least[6] == 1);

    output.mask = NULL;
    CHECK(vicinal_call(context, &request) == VICINAL_OK);
    CHECK(output.nodata.kind && least[0] == output.nodata.as.integer &&
          !memchr(bytes, least[0], 12));
    request.flags = VICINAL_KEEPS_PLAN;
    CHECK(vicinal_call(context, &request) == VICINAL_ERROR_ROOM);
}

/* B-mode's white is the largest envelope of all the pieces. */
static void test_passes(void) {
    static uint8_t whole[CELLS], joined[CELLS];
    for (int i = 0; i < CELLS; i++) {
        const int row = i / COLS;
        cells[i] = sinf((float)i) * (float)(1 + row);
    }
    vicinal_grid input = grid_of(cells, VICINAL_FLOAT32, shape);
    vicinal_grid output = grid_of(whole, VICINAL_UINT8, shape);
    vicinal_request request =
        REQUEST("bmode", &input, &output, {"taps", .number = vicinal_integer(63)});
    CHECK(vicinal_call(context, &request) == VICINAL_OK);

    int64_t origins[] = {0, 0};
    vicinal_state states[2] = {0};
    input.shape = output.shape = (const int64_t[]){ROWS / 2, COLS};
    input.origins = output.origins = origins;
    input.wholes = output.wholes = shape;
    for (int pass = 0; pass < 2; pass++) {
        for (int half = 0; half < 2; half++) {
            origins[0] = half * ROWS / 2;
            input.data = cells + origins[0] * COLS;
            output.data = joined + origins[0] * COLS;
            request.state = &states[pass ? 0 : half];
            CHECK((vicinal_call(context, &request) == VICINAL_OK) == pass);
            CHECK(pass || vicinal_survey(context, &request) == VICINAL_OK);
        }
        vicinal_merge_states(vicinal_find_operation("bmode"), &states[0], &states[1]);
        vicinal_end_survey(&states[0]);
    }
    CHECK(memcmp(whole, joined, CELLS) == 0 && !memchr(joined, 255, CELLS / 2));
}

static void test_bad_requests(void) {
    static int16_t out[CELLS];
    vicinal_grid input = grid_of(cells, VICINAL_FLOAT32, shape);
    vicinal_grid output = grid_of(out, VICINAL_INT16, shape);
    const struct {
        vicinal_request request;
        const char *words;
    } cases[] = {{REQUEST("blur", &input, &output, {.name = "norm"}), "blur"},
                 {REQUEST("sobel", &input, &output, {"nrom", .text = "l1"}), "nrom"},
                 {REQUEST("sobel", &input, &output, {"norm", .text = "l3"}), "l3"},
                 {REQUEST("sobel", &input, &output, {"norm", .text = "l1"}), "float32"},
                 {REQUEST("sobel", NULL, &output, {.name = "norm"}), "NULL"},
                 {REQUEST("canny", &input, &output, {"low", .text = "1"}), "high"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        CHECK(vicinal_call(context, &cases[i].request) != VICINAL_OK);
        CHECK(strstr(vicinal_context_error(context), cases[i].words));
    }
}

static bool refuse(void *user, double done) {
    (void)done;
    return ++*(int *)user < 0;
}

static void test_job(void) {
    const vicinal_option options[] = {{"shape", .text = "20x30"}, {"count", .text = "5"}};
    vicinal_job job = {sizeof job, "nucleate", NULL, "test_call.npy", options, .option_count = 2};
    vicinal_settings settings;
    int calls = 0;
    remove(job.output);
    vicinal_context_set_memory(context, 1 << 20);
    vicinal_context_set_progress(context, refuse, &calls);
    CHECK(vicinal_run_job(context, &job) == VICINAL_ERROR_CANCELLED && remove(job.output) != 0);
    vicinal_context_settings(context, &settings, sizeof settings);
    CHECK(calls == 1 && settings.memory == 1 << 20 && settings.progress == refuse);

    vicinal_context_set_progress(context, NULL, NULL);
    CHECK(vicinal_run_job(context, &job) == VICINAL_OK);
    CHECK(vicinal_run_job(context, &job) == VICINAL_ERROR_ARGUMENT);
    CHECK(strstr(vicinal_context_error(context), "pass overwrite") && remove(job.output) == 0);
    job.operation = "passband";
    CHECK(vicinal_run_job(context, &job) == VICINAL_ERROR_ARGUMENT);
}

int main(void) {
    context = vicinal_context_create(NULL);
    test_ground_distance();
    test_mask();
    test_passes();
    test_bad_requests();
    test_job();
    vicinal_context_destroy(context);
    return 0;
}
