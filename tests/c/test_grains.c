/* Grains through the C API: stepping a padded array in place, and what it refuses. */
#include "check.h"

enum { PITCH = COLS + 3 };

/* A grain that stores more energy is consumed. */
static void check_energies(vicinal_context *context) {
    uint32_t cells[] = {1, 2, 2, 2, 2, 2};
    const vicinal_view state = vicinal_host_view(cells, VICINAL_UINT32, 1, 6);
    double orientations[3][4] = {{0}, {1, 0, 0, 0}};
    const double stored[] = {0, 0, 2};
    vicinal_coarsen_options potts;
    vicinal_coarsen_defaults(&potts, sizeof potts);
    vicinal_euler_orientation((const double[]){70, 0, 0}, orientations[2]);
    CHECK(vicinal_parse_symmetry(context, "hexagonal", &potts.symmetry) == VICINAL_OK);
    const double angle = vicinal_disorientation(orientations[1], orientations[2], potts.symmetry);
    CHECK(angle > 9.9999 && angle < 10.0001);
    potts.kT = 0;
    potts.orientations = orientations[0];
    potts.orientation_count = 3;
    potts.stored_energy = stored;
    potts.stored_energy_count = 2;
    CHECK(vicinal_coarsen(context, &state, &state, 99, &potts) == VICINAL_ERROR_ARGUMENT);
    potts.stored_energy_count = 3;
    CHECK(vicinal_coarsen(context, &state, &state, 99, &potts) == VICINAL_OK);
    CHECK(cells[0] == 1 && cells[5] == 1);
}

/* A wall of missing cells keeps a grain on its side, and stays. */
static void check_missing(vicinal_context *context) {
    int8_t cells[] = {5, 0, -1, 0, 0, 0};
    uint8_t hidden[] = {0, 0, 0, 0, 0, 1};
    uint32_t out[6];
    const vicinal_view labels = vicinal_host_view(cells, VICINAL_INT8, 1, 6);
    const vicinal_view mask = vicinal_host_view(hidden, VICINAL_BOOL, 1, 6);
    const vicinal_view state = vicinal_host_view(out, VICINAL_UINT32, 1, 6);
    vicinal_coarsen_options potts;
    vicinal_grow_options growth;
    vicinal_grain_options reading;
    vicinal_coarsen_defaults(&potts, sizeof potts);
    vicinal_grow_defaults(&growth, sizeof growth);
    vicinal_grain_defaults(&reading, sizeof reading);
    growth.nodata = vicinal_integer(-1);
    growth.mask = &mask;
    growth.result_nodata = &potts.nodata;
    CHECK(vicinal_grow(context, &labels, &state, VICINAL_UNTIL_FULL, &growth, NULL) == VICINAL_OK);
    CHECK(potts.nodata.kind == VICINAL_NUMBER_INTEGER && potts.nodata.as.integer == UINT32_MAX);
    CHECK(vicinal_coarsen(context, &state, &state, 50, &potts) == VICINAL_ERROR_ARGUMENT);
    potts.zero = VICINAL_ZERO_INERT;
    CHECK(vicinal_coarsen(context, &state, &state, 50, &potts) == VICINAL_OK);
    CHECK(memcmp(out, (uint32_t[]){5, 5, UINT32_MAX, 0, 0, UINT32_MAX}, sizeof out) == 0);

    const vicinal_grain_table *table = NULL;
    reading.nodata = potts.nodata;
    reading.zero = VICINAL_ZERO_GRAIN;
    CHECK(vicinal_grain_stats_with(context, &state, VICINAL_BOUNDARY_OPEN, &reading, &table) ==
          VICINAL_OK);
    CHECK(table->count == 2 && table->labels[0] == 0 && table->labels[1] == 5);
    CHECK(table->sizes[0] == 2 && table->neighbors[0] == 0);
}

int main(void) {
    static uint32_t padded[ROWS][PITCH];
    static uint32_t whole[ROWS][COLS];
    static uint8_t indices[ROWS][COLS];
    vicinal_context *context = vicinal_context_create(NULL);
    const vicinal_view dense = vicinal_host_view(whole, VICINAL_UINT32, ROWS, COLS);
    const vicinal_view picture = vicinal_host_view(indices, VICINAL_UINT8, ROWS, COLS);
    vicinal_view state = vicinal_host_view(padded, VICINAL_UINT32, ROWS, COLS);
    state.row_stride = sizeof padded[0];
    vicinal_grow_options options;
    vicinal_grow_defaults(&options, sizeof options);
    options.neighborhood = VICINAL_NEIGHBORHOOD_ROUND;
    int64_t steps = 0;
    CHECK(vicinal_nucleate(context, &state, 7, 1) == VICINAL_OK);
    CHECK(vicinal_grow(context, &state, &dense, VICINAL_UNTIL_FULL, &options, &steps) ==
          VICINAL_OK);
    for (int64_t taken = 1; taken; options.first_step += taken) {
        CHECK(vicinal_grow(context, &state, &state, 1, &options, &taken) == VICINAL_OK);
    }
    CHECK(options.first_step == steps);
    CHECK(vicinal_color_grains(context, &state, &picture, false) == VICINAL_OK);
    for (int y = 0; y < ROWS; y++) {
        CHECK(memcmp(padded[y], whole[y], sizeof whole[y]) == 0 && padded[y][COLS] == 0);
        CHECK(indices[y][y] == whole[y][y] && whole[y][y] != 0);
    }

    const vicinal_grain_table *table = NULL;
    int64_t cells = 0;
    CHECK(vicinal_coarsen(context, &state, &state, 2, NULL) == VICINAL_OK);
    CHECK(vicinal_grain_stats(context, &state, VICINAL_BOUNDARY_OPEN, &table) == VICINAL_OK);
    for (int64_t i = 0; i < table->count; i++) {
        cells += table->sizes[i];
    }
    CHECK(table->count == 7 && cells == ROWS * COLS);

    const vicinal_view region = vicinal_view_region(&dense, 1, 1, 5, 5);
    CHECK(vicinal_grow(context, &region, &region, 1, NULL, NULL) == VICINAL_ERROR_ARGUMENT);
    CHECK(vicinal_grow(context, &dense, NULL, 1, NULL, NULL) == VICINAL_ERROR_ARGUMENT);
    CHECK(vicinal_coarsen(context, &dense, &picture, 1, NULL) == VICINAL_ERROR_TYPE);
    check_energies(context);
    check_missing(context);
    vicinal_context_destroy(context);
    return 0;
}
