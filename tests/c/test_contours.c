/* What only C can ask of contours: room, layouts, and structs that are wrong. */
#include "check.h"

#include <math.h>

static const uint8_t ring[3][4] = {{1, 1, 1, 0}, {1, 0, 1, 0}, {1, 1, 1, 0}};

static bool refuse(void *user, vicinal_contours *result) {
    *(int64_t *)user = result->length;
    return false;
}

static void test_room(vicinal_context *context) {
    const vicinal_view image = vicinal_host_view(ring, VICINAL_UINT8, 3, 4);
    int32_t x[9] = {[8] = -7};
    int32_t y[8];
    int32_t offsets[3];
    int32_t counts[2];
    int64_t parents[2];
    vicinal_contours c;
    vicinal_contours_defaults(&c, sizeof c);
    CHECK(vicinal_find_contours(context, &image, &c, NULL) == VICINAL_ERROR_ROOM);
    CHECK(c.count == 2 && c.length == 8);
    CHECK(strstr(vicinal_context_error(context), "2 contours and 8 points"));

    c.x = x, c.y = y, c.offsets = offsets, c.counts = counts, c.parent = parents;
    c.offset_type = VICINAL_INT32;
    c.contour_room = 2;
    c.point_room = 7;
    CHECK(vicinal_find_contours(context, &image, &c, NULL) == VICINAL_ERROR_ROOM);
    c.point_room = 8;
    CHECK(vicinal_find_contours(context, &image, &c, NULL) == VICINAL_OK);
    CHECK(memcmp(x, (int32_t[]){0, 0, 2, 2, 0, 1, 2, 1, -7}, sizeof x) == 0);
    CHECK(memcmp(y, (int32_t[]){0, 2, 2, 0, 1, 0, 1, 2}, sizeof y) == 0);
    CHECK(offsets[1] == 4 && offsets[2] == 8 && counts[1] == 4);
    CHECK(parents[0] == -1 && parents[1] == 0);

    double measures[2][VICINAL_MEASURES];
    CHECK(vicinal_measure_contours(context, &c, measures[0]) == VICINAL_OK);
    CHECK(measures[0][0] == 4 && measures[0][1] == 8 && measures[1][0] == -2);
    CHECK(vicinal_simplify(context, &c, &c, 0, NULL) == VICINAL_ERROR_ARGUMENT);
    CHECK(strstr(vicinal_context_error(context), "share memory"));

    int64_t asked = 0;
    vicinal_contours result;
    vicinal_contours_defaults(&result, sizeof result);
    result.reserve = refuse;
    result.user = &asked;
    CHECK(vicinal_pack_contours(context, &c, &result) == VICINAL_ERROR_MEMORY && asked == 8);
}

static void test_nesting_is_passed_on(vicinal_context *context) {
    int32_t points[] = {0, 0, 4, 0, 4, 4, 1, 1, 2, 1, 2, 2};
    int64_t offsets[] = {0, 3, 6};
    int64_t given[2][2] = {{-1, 0}, {5, 5}};
    int64_t found[2][2] = {{7, 7}, {7, 7}};
    int32_t kept[12];
    vicinal_contours c;
    vicinal_contours result;
    vicinal_contours_defaults(&c, sizeof c);
    vicinal_contours_defaults(&result, sizeof result);
    c.count = result.contour_room = 2;
    c.length = result.point_room = 6;
    c.x = points, c.offsets = offsets;
    result.x = kept, result.parent = found[0], result.layer = found[1];
    CHECK(vicinal_simplify(context, &c, &result, 0, NULL) == VICINAL_OK);
    CHECK(memcmp(found, (int64_t[]){-1, -1, 0, 0}, sizeof found) == 0);
    c.parent = given[0], c.layer = given[1];
    CHECK(vicinal_simplify(context, &c, &result, 0.5, NULL) == VICINAL_OK);
    CHECK(memcmp(found, given, sizeof found) == 0);
}

static void test_gaps(vicinal_context *context) {
    double x[] = {0, 1, 2, NAN, 5, 5, 5};
    double y[] = {0, 1, 2, 0, 1, 2, 3};
    int64_t offsets[] = {4, 0};
    int64_t counts[] = {3, 3};
    double pairs[4][2];
    int32_t right[4];
    vicinal_contours c;
    vicinal_contours result;
    vicinal_contours_defaults(&c, sizeof c);
    vicinal_contours_defaults(&result, sizeof result);
    c.type = VICINAL_FLOAT64;
    c.is_open = true;
    c.count = result.contour_room = 2;
    c.length = 7;
    c.x = x, c.y = y, c.offsets = offsets, c.counts = counts;
    result.x = pairs, result.right = right, result.point_room = 4;
    CHECK(vicinal_simplify(context, &c, &result, 0, NULL) == VICINAL_OK && result.length == 4);
    CHECK(result.is_open && result.type == VICINAL_FLOAT64);
    CHECK(pairs[1][0] == 5 && pairs[1][1] == 3 && pairs[3][0] == 2);
    CHECK(memcmp(right, (int32_t[]){1, -1, 1, -1}, sizeof right) == 0);

    counts[1] = 4;
    CHECK(vicinal_simplify(context, &c, &result, 0, NULL) == VICINAL_ERROR_ARGUMENT);
    CHECK(strstr(vicinal_context_error(context), "contour 1 are NaN"));
    counts[0] = INT64_MAX;
    CHECK(vicinal_pack_contours(context, &c, &result) == VICINAL_ERROR_ARGUMENT);
    CHECK(strstr(vicinal_context_error(context), "contour 0 past the end"));
    c.type = VICINAL_FLOAT32;
    CHECK(vicinal_pack_contours(context, &c, &result) == VICINAL_ERROR_TYPE);
    CHECK(vicinal_pack_contours(context, NULL, &result) == VICINAL_ERROR_ARGUMENT);
    CHECK(vicinal_pack_contours(context, &(vicinal_contours){0}, &result) ==
          VICINAL_ERROR_ARGUMENT);
}

static void test_polygons_and_lines(vicinal_context *context) {
    int16_t cells[] = {-5, -5, 7, -5, 7, 7};
    const vicinal_view image = vicinal_host_view(cells, VICINAL_INT16, 2, 3);
    double points[12][2];
    int64_t offsets[3];
    int64_t features[2];
    uint8_t closed[2];
    int16_t values[4];
    vicinal_contours c;
    vicinal_contours_defaults(&c, sizeof c);
    c.x = points, c.offsets = offsets, c.feature = features, c.closed = closed, c.value = values;
    c.contour_room = 2;
    c.point_room = 12;
    CHECK(vicinal_polygonize(context, &image, &c, NULL) == VICINAL_OK);
    CHECK(c.count == 2 && offsets[1] == 6 && offsets[2] == 12 && c.are_polygons && !c.is_open);
    CHECK(c.value_type == VICINAL_INT16 && values[0] == -5 && values[1] == 7 && features[1] == 1);

    c.value = NULL;
    CHECK(vicinal_isolines(context, &image, (double[]){-2}, 1, &c, NULL) == VICINAL_OK);
    CHECK(c.count == 1 && c.length == 3 && c.is_open && !closed[0] && !c.are_polygons);
    CHECK(points[0][0] == 0.25 && points[0][1] == 1 && points[1][0] == 1 && points[1][1] == 0.25);
}

/* A program that was built when the struct ended with `user`. */
static void test_shorter_struct(vicinal_context *context) {
    uint8_t cell = 1;
    const vicinal_view image = vicinal_host_view(&cell, VICINAL_UINT8, 1, 1);
    const size_t size = offsetof(vicinal_contours, closed);
    vicinal_contours c;
    memset(&c, 0x55, sizeof c);
    const vicinal_contours before = c;
    vicinal_contours_defaults(&c, size);
    c.contour_room = c.point_room = 4;
    CHECK(vicinal_polygonize(context, &image, &c, NULL) == VICINAL_OK && c.length == 4);
    CHECK(c.value_type == before.value_type && c.are_polygons == before.are_polygons);
}

int main(void) {
    static const char *const devices[] = {"reference", "cpu", "cuda"};
    vicinal_context *context = vicinal_context_create(NULL);
    for (int i = 0; i < 2 + (vicinal_gpu_count(context) > 0); i++) {
        CHECK(vicinal_context_set_device(context, devices[i]) == VICINAL_OK);
        test_room(context);
        test_nesting_is_passed_on(context);
        test_gaps(context);
        test_polygons_and_lines(context);
        test_shorter_struct(context);
    }
    vicinal_context_destroy(context);
    return 0;
}
