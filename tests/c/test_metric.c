/* A tolerance in other lengths than the coordinates', and when a result is still polygons. */
#include "check.h"

#include <math.h>

typedef struct outcome {
    vicinal_status status;
    int64_t length;
    bool are_polygons;
} outcome;

static outcome simplify(vicinal_context *context, const double *points, int64_t count,
                        bool are_polygons, double tolerance, vicinal_simplify_options options) {
    int64_t offsets[2] = {0, count};
    int32_t index[8];
    vicinal_contours input;
    vicinal_contours_defaults(&input, sizeof input);
    vicinal_contours result = input;
    input.type = VICINAL_FLOAT64;
    input.is_open = !are_polygons, input.are_polygons = are_polygons;
    input.count = result.contour_room = 1, input.length = result.point_room = count;
    input.x = (double *)points, input.offsets = offsets;
    result.index = index;
    const vicinal_status status = vicinal_simplify(context, &input, &result, tolerance, &options);
    return (outcome){status, result.length, result.are_polygons};
}

/* The middle of three points lies `distance` from the line between the others. */
static void check_distance(vicinal_context *context, vicinal_metric metric, const double *points,
                           double distance) {
    vicinal_simplify_options options;
    vicinal_simplify_defaults(&options, sizeof options);
    options.metric = &metric;
    for (options.keep_topology = 0; options.keep_topology < 2; options.keep_topology++) {
        CHECK(simplify(context, points, 3, false, distance * 0.999, options).length == 3);
        CHECK(simplify(context, points, 3, false, distance * 1.001, options).length == 2);
    }
}

static void test_lengths(vicinal_context *context) {
    const vicinal_metric cells = {{5e5, 30, 0, 4e6, 0, -10}, 0, 0};
    check_distance(context, cells, (double[]){0, 0, 5, 2, 9, 0}, 20);
    check_distance(context, cells, (double[]){0, 0, 2, 5, 0, 9}, 60);

    /* On WGS 84, a degree at 60° has 55,800 m eastward and 111,412 m northward. */
    const vicinal_metric globe = {{10, 0.001, 0, -60, 0, -0.001}, 6378137, 1 / 298.257223563};
    check_distance(context, globe, (double[]){0, 0, 1, 2, 0, 4}, 55.8);
    check_distance(context, globe, (double[]){0, 0, 5, 1, 9, 0}, 111.412);
    /* A line across the equator has its longest degree there. */
    const vicinal_metric degrees = {{0, 1, 0, 0, 0, 1}, 6378137, 1 / 298.257223563};
    check_distance(context, degrees, (double[]){0, -50, 0.001, 0, 0, 50}, 111.319);
}

static void test_polygons(vicinal_context *context) {
    static const double square[] = {0, 0, 0, 1, 1, 1, 1, 0};
    vicinal_simplify_options options;
    vicinal_simplify_defaults(&options, sizeof options);
    const outcome kept = simplify(context, square, 4, true, 5, options);
    CHECK(kept.length == 3 && kept.are_polygons);
    options.keep_topology = false;
    const outcome lost = simplify(context, square, 4, true, 5, options);
    CHECK(lost.length == 2 && !lost.are_polygons);
    CHECK(simplify(context, square, 4, true, 0, options).are_polygons);

    const vicinal_metric bad[] = {
        {{0}, 0, 0}, {{0, NAN, 0, 0, 0, 1}, 0, 0}, {{0, 1, 0, 0, 0, 1}, 1, 1}};
    for (options.metric = bad; options.metric < bad + 3; options.metric++) {
        CHECK(simplify(context, square, 4, true, 5, options).status == VICINAL_ERROR_ARGUMENT);
        CHECK(strstr(vicinal_context_error(context), "metric"));
    }
}

int main(void) {
    vicinal_context *context = vicinal_context_create(NULL);
    test_lengths(context);
    test_polygons(context);
    vicinal_context_destroy(context);
    return 0;
}
