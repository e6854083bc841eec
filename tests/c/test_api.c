/* Regions, option structs and refusals, through the shared library. */
#include "check.h"

static float cells[CELLS];
static uint8_t expected[CELLS], found[CELLS];

static void ones_in_chunks_have_mean_one(vicinal_context *context) {
    enum { SIDE = 17, CHUNK = 8, REACH = 7 };
    double ones[SIDE * SIDE];
    double means[SIDE * SIDE] = {0};
    for (int i = 0; i < SIDE * SIDE; i++) {
        ones[i] = 1;
    }
    const vicinal_view input = vicinal_host_view(ones, VICINAL_FLOAT64, SIDE, SIDE);
    const vicinal_view output = vicinal_host_view(means, VICINAL_FLOAT64, SIDE, SIDE);
    vicinal_window window;
    vicinal_window_rectangle(&window, sizeof window, 2 * REACH + 1, 2 * REACH + 1);
    for (int row = 0; row < SIDE; row += CHUNK) {
        const int end = row + CHUNK < SIDE ? row + CHUNK : SIDE;
        const int top = row > REACH ? row - REACH : 0;
        const int bottom = end + REACH < SIDE ? end + REACH : SIDE;
        const vicinal_view from = vicinal_view_region(&input, top, 0, bottom - top, SIDE);
        const vicinal_view to = vicinal_view_region(&output, row, 0, end - row, SIDE);
        CHECK(vicinal_focal(context, &from, &to, VICINAL_STAT_MEAN, &window, NULL) == VICINAL_OK);
    }
    for (int i = 0; i < SIDE * SIDE; i++) {
        CHECK(means[i] == 1);
    }
}

static void a_region_gets_its_cells_and_no_others(vicinal_context *context) {
    const vicinal_view input = landscape(cells);
    const vicinal_view output = vicinal_host_view(found, VICINAL_UINT8, ROWS, COLS);
    const vicinal_view to = vicinal_view_region(&output, 50, 300, 40, 33);
    const vicinal_view enough = vicinal_view_region(&input, 38, 288, 64, 45);
    const vicinal_view too_little = vicinal_view_region(&input, 39, 288, 63, 45);
    memset(found, 7, sizeof found);
    CHECK(run_model_into(context, &input, expected) == VICINAL_OK);
    CHECK(run_model(context, &too_little, &to) == VICINAL_ERROR_ARGUMENT);
    CHECK(strstr(vicinal_context_error(context), "needs 38 to 101"));
    CHECK(run_model(context, &enough, &to) == VICINAL_OK);
    for (int i = 0; i < CELLS; i++) {
        CHECK(found[i] == (i / COLS >= 50 && i / COLS < 90 && i % COLS >= 300 ? expected[i] : 7));
    }
}

static void a_wrapped_region_holds_the_far_side(vicinal_context *context) {
    const int32_t around_the_start[] = {8, 1, 2}; /* of the row 1, 2, 4, 8 */
    double sum = 0;
    vicinal_view input = vicinal_host_view(around_the_start, VICINAL_INT32, 1, 3);
    vicinal_view output = vicinal_host_view(&sum, VICINAL_FLOAT64, 1, 1);
    input.first_col = -1;
    input.whole_cols = output.whole_cols = 4;
    vicinal_window window;
    vicinal_focal_options options;
    vicinal_window_circle(&window, sizeof window, 1);
    vicinal_focal_defaults(&options, sizeof options);
    CHECK(vicinal_focal(context, &input, &output, VICINAL_STAT_SUM, &window, &options) ==
          VICINAL_ERROR_ARGUMENT);
    options.wrap_x = true;
    CHECK(vicinal_focal(context, &input, &output, VICINAL_STAT_SUM, &window, &options) ==
          VICINAL_OK);
    CHECK(sum == 11);
}

/* A program built against a shorter struct gets the defaults for the fields that it lacks. */
static void options_can_grow(vicinal_context *context) {
    const uint8_t row[] = {1, 9, 3};
    uint32_t counts[3] = {7, 7, 7};
    const vicinal_view input = vicinal_host_view(row, VICINAL_UINT8, 1, 3);
    const vicinal_view output = vicinal_host_view(counts, VICINAL_UINT32, 1, 3);
    vicinal_window window;
    vicinal_focal_options options;
    vicinal_window_circle(&window, sizeof window, 1);
    memset(&options, 0x55, sizeof options);
    vicinal_focal_defaults(&options, offsetof(vicinal_focal_options, min_valid));
    options.nodata = vicinal_integer(9);
    CHECK(options.fill == 0x55555555);
    CHECK(vicinal_focal(context, &input, &output, VICINAL_STAT_COUNT, &window, &options) ==
          VICINAL_OK);
    CHECK(counts[0] == 1 && counts[1] == 0 && counts[2] == 1);
    options.size = 0;
    CHECK(vicinal_focal(context, &input, &output, VICINAL_STAT_COUNT, &window, &options) ==
          VICINAL_ERROR_ARGUMENT);
}

/* With a constant border, the NoData 0 is also a valid minimum. */
static void a_result_gets_a_nodata_of_its_own(vicinal_context *context) {
    const uint8_t row[] = {255, 0, 7};
    uint8_t least[3] = {0};
    const vicinal_view input = vicinal_host_view(row, VICINAL_UINT8, 1, 3);
    const vicinal_view output = vicinal_host_view(least, VICINAL_UINT8, 1, 3);
    vicinal_window window;
    vicinal_focal_options options;
    vicinal_number nodata;
    int32_t lacks_nodata = 0;
    vicinal_window_circle(&window, sizeof window, 1);
    vicinal_focal_defaults(&options, sizeof options);
    options.nodata = vicinal_integer(0);
    options.border = VICINAL_BORDER_CONSTANT;
    options.lacks_nodata = &lacks_nodata;
    CHECK(vicinal_focal_nodata(context, VICINAL_UINT8, VICINAL_STAT_MIN, &window, &options,
                               &nodata) == VICINAL_OK);
    CHECK(nodata.kind == VICINAL_NUMBER_NONE);
    CHECK(vicinal_focal(context, &input, &output, VICINAL_STAT_MIN, &window, &options) ==
          VICINAL_ERROR_ARGUMENT);
    CHECK(lacks_nodata);
    uint8_t seen[VICINAL_SPARE_CANDIDATES] = {0};
    CHECK(vicinal_find_spare_value(context, &input, NULL, seen, &options.result_nodata) ==
          VICINAL_OK);
    CHECK(vicinal_focal(context, &input, &output, VICINAL_STAT_MIN, &window, &options) ==
          VICINAL_OK);
    CHECK(least[0] == 0 && least[1] == 254 && least[2] == 0);
}

static void refuses(vicinal_context *context, vicinal_view input, vicinal_view output,
                    const char *words) {
    CHECK(run_model(context, &input, &output) != VICINAL_OK);
    CHECK(strstr(vicinal_context_error(context), words));
}

static void bad_views_are_refused(vicinal_context *context) {
    const vicinal_view input = landscape(cells);
    const vicinal_view output = vicinal_host_view(found, VICINAL_UINT8, ROWS, COLS);
    vicinal_view folded = output;
    folded.row_stride = COLS - 1;
    refuses(context, input, folded, "overlap");
    refuses(context, input, vicinal_host_view(cells, VICINAL_UINT8, ROWS, COLS), "share memory");
    refuses(context, input, vicinal_host_view(found, VICINAL_INT8, ROWS, COLS), "uint8");
    refuses(context, input, vicinal_host_view(found, VICINAL_UINT8, COLS, ROWS), "shape");
    refuses(context, vicinal_host_view(NULL, VICINAL_FLOAT32, ROWS, COLS), output, "no data");
    refuses(context, vicinal_host_view(cells, (vicinal_type)99, ROWS, COLS), output, "type");
    refuses(context, vicinal_host_view(cells, VICINAL_FLOAT32, -1, COLS), output, "negative");
    refuses(context, vicinal_host_view(cells, VICINAL_FLOAT32, INT64_MAX, COLS), output, "larger");
    CHECK(run_model(context, NULL, &output) == VICINAL_ERROR_ARGUMENT);
    CHECK(run_model(NULL, &input, &output) == VICINAL_ERROR_ARGUMENT);
}

int main(void) {
    vicinal_context *context = vicinal_context_create(NULL);
    const char *const devices[] = {"reference", "cpu", "cuda"};
    for (int i = 0; i < (vicinal_gpu_count(context) ? 3 : 2); i++) {
        CHECK(vicinal_context_set_device(context, devices[i]) == VICINAL_OK);
        ones_in_chunks_have_mean_one(context);
        a_region_gets_its_cells_and_no_others(context);
        a_wrapped_region_holds_the_far_side(context);
        options_can_grow(context);
        a_result_gets_a_nodata_of_its_own(context);
        bad_views_are_refused(context);
    }
    vicinal_context_destroy(context);
    return 0;
}
