/* The features of a table of points: which contours are holes, and which belong together. */
#include "files/vector/csv_table.h"

#include <stdlib.h>

typedef struct named_contour {
    const char *name;
    int64_t contour;
} named_contour;

typedef struct ordered_point {
    double order;
    int64_t index;
    double point[2], heights[2];
} ordered_point;

static int compare_names(const void *a, const void *b) {
    return strcmp(((const named_contour *)a)->name, ((const named_contour *)b)->name);
}

static int compare_orders(const void *one, const void *other) {
    const ordered_point *a = one;
    const ordered_point *b = other;
    const int sign = (a->order > b->order) - (a->order < b->order);
    return sign ? sign : (a->index > b->index) - (a->index < b->index);
}

static bool sort_points(const io_point_table *t) {
    io_shapes *s = t->shapes;
    ordered_point *list = io_allocate((size_t)s->length * sizeof *list, t->error);
    for (int64_t c = 0; list && c < s->count; c++) {
        for (int64_t i = s->offsets[c]; i < s->offsets[c + 1]; i++) {
            list[i] = (ordered_point){isnan(t->orders[i]) ? INFINITY : t->orders[i], .index = i};
            memcpy(list[i].point, s->points[i], sizeof *s->points);
            memcpy(list[i].heights, (s->heights ? s->heights : s->points)[i], sizeof *s->heights);
        }
        qsort(list + s->offsets[c], (size_t)io_point_count(s, c), sizeof *list, compare_orders);
        for (int64_t i = s->offsets[c]; i < s->offsets[c + 1]; i++) {
            memcpy((s->heights ? s->heights : s->points)[i], list[i].heights, sizeof *s->heights);
            memcpy(s->points[i], list[i].point, sizeof *s->points);
        }
    }
    const bool ok = list;
    free(list);
    return ok;
}

/* Separate runs of rows with the same label may be one contour or two. A wrong guess would draw a
 * wrong shape, so they are refused. It leaves the list sorted by the labels. */
static bool check_labels(const io_point_table *t, named_contour *list) {
    const io_shapes *s = t->shapes;
    for (int64_t i = 0; i < s->count; i++) {
        list[i] = (named_contour){s->words + s->contours[i].label, i};
    }
    qsort(list, (size_t)s->count, sizeof *list, compare_names);
    for (int64_t i = 1; i < s->count; i++) {
        if (*list[i].name && strcmp(list[i - 1].name, list[i].name) == 0) {
            return IO_FAIL(t->error,
                           "%s: the rows of contour '%.60s' are apart, or in two layers: put them "
                           "together, or give each contour its own label",
                           t->path, list[i].name);
        }
    }
    return true;
}

static bool lacks_shell(const io_point_table *t, int64_t hole) {
    char name[80];
    io_name_contour(t->shapes, hole, name, sizeof name);
    return IO_FAIL(t->error, "%s: %s is a hole, but the table has no outer ring for it", t->path,
                   name);
}

static bool find_named_shells(const io_point_table *t, const named_contour *list, int64_t *shells) {
    const io_shapes *s = t->shapes;
    for (int64_t i = 0; i < s->count; i++) {
        const named_contour wanted = {io_first_field(t, i, IO_SHELL_COLUMN), 0};
        const named_contour *found =
            bsearch(&wanted, list, (size_t)s->count, sizeof *list, compare_names);
        if (*wanted.name && !found) {
            return lacks_shell(t, i);
        }
        shells[i] = found && io_is_ring(s, i) ? found->contour : i;
    }
    for (int64_t i = 0; i < s->count; i++) {
        if (shells[i] != i && (shells[shells[i]] != shells[i] || !io_is_ring(s, shells[i]))) {
            return lacks_shell(t, i);
        }
    }
    return true;
}

/* The distance from a point eastward to a ring that surrounds it; or infinity. */
static double reach_of(const io_shapes *s, int64_t ring, const double point[2]) {
    const int64_t end = s->offsets[ring + 1];
    double nearest = INFINITY;
    bool is_inside = false;
    for (int64_t i = s->offsets[ring], before = end - 1; i < end; before = i++) {
        const double *a = s->points[before];
        const double *b = s->points[i];
        if ((a[1] > point[1]) != (b[1] > point[1])) {
            const double reach =
                a[0] + (point[1] - a[1]) / (b[1] - a[1]) * (b[0] - a[0]) - point[0];
            is_inside ^= reach > 0;
            nearest = reach > 0 ? fmin(nearest, reach) : nearest;
        }
    }
    return is_inside ? nearest : INFINITY;
}

static bool is_marked_hole(const io_point_table *t, int64_t contour) {
    return io_is_ring(t->shapes, contour) &&
           io_parse_truth(io_first_field(t, contour, IO_HOLE_COLUMN)) > 0;
}

/* The innermost outer ring around a hole, among some contours; or −1. A hole may touch that ring at
 * a corner, so the middle of an edge stands for it. */
static int64_t find_around(const io_point_table *t, int64_t hole, int64_t first, int64_t end) {
    const io_shapes *s = t->shapes;
    const double *a = s->points[s->offsets[hole]];
    const double *b = s->points[s->offsets[hole] + (io_point_count(s, hole) > 1)];
    const double middle[2] = {(a[0] + b[0]) / 2, (a[1] + b[1]) / 2};
    double least = INFINITY;
    int64_t found = -1;
    for (int64_t i = first; i < end; i++) {
        const bool may_hold = io_is_ring(s, i) && !s->contours[i].is_hole &&
                              s->contours[i].layer == s->contours[hole].layer;
        const double reach = may_hold ? reach_of(s, i, middle) : INFINITY;
        found = reach < least ? i : found;
        least = fmin(least, reach);
    }
    return found;
}

/* The pieces of one label are searched first, and then all. */
static bool find_marked_shells(const io_point_table *t, const int64_t *keys, int64_t *shells) {
    io_shapes *s = t->shapes;
    for (int64_t i = 0; i < s->count; i++) {
        s->contours[i].is_hole = is_marked_hole(t, i);
    }
    for (int64_t i = 0, first = 0, end = 0; i < s->count; i++) {
        for (first = i == end ? i : first; end < s->count && keys[end] == keys[i];) {
            end++;
        }
        if (s->contours[i].is_hole) {
            shells[i] = find_around(t, i, first, end);
            shells[i] = shells[i] < 0 ? find_around(t, i, 0, s->count) : shells[i];
            if (!IO_GOES_ON(t->options->job, t->error) || (shells[i] < 0 && !lacks_shell(t, i))) {
                return false;
            }
        }
    }
    return true;
}

/* Contours with the same text in a column get the same key. */
static void find_keys(const io_point_table *t, io_column_role role, named_contour *list,
                      int64_t *keys) {
    const int64_t count = t->shapes->count;
    for (int64_t i = 0; i < count; i++) {
        list[i] = (named_contour){io_first_field(t, i, role), i};
    }
    qsort(list, (size_t)count, sizeof *list, compare_names);
    for (int64_t i = 0; i < count; i++) {
        const bool joins = i > 0 && *list[i].name && strcmp(list[i - 1].name, list[i].name) == 0;
        keys[list[i].contour] = joins ? keys[list[i - 1].contour] : i;
    }
}

/* The pieces of a label are one feature only if the table says which are holes. */
static bool join(io_point_table *t, named_contour *list, int64_t *shells, int64_t *keys) {
    io_shapes *s = t->shapes;
    const bool marks_holes = t->roles[IO_HOLE_COLUMN] >= 0 && t->roles[IO_SHELL_COLUMN] < 0;
    const bool names_features = t->roles[IO_FEATURE_COLUMN] >= 0;
    const io_column_role role = names_features ? IO_FEATURE_COLUMN : IO_LABEL_COLUMN;
    for (int64_t i = 0; i < s->count; i++) {
        shells[i] = i;
    }
    if (!check_labels(t, list) ||
        (t->roles[IO_SHELL_COLUMN] >= 0 && !find_named_shells(t, list, shells))) {
        return false;
    }
    s->are_polygons = marks_holes || (names_features && t->roles[IO_SHELL_COLUMN] >= 0);
    const bool has_keys = s->are_polygons || (names_features && t->roles[IO_CLOSED_COLUMN] >= 0);
    if (has_keys) {
        find_keys(t, role, list, keys);
    } else {
        t->roles[IO_FEATURE_COLUMN] = -1;
    }
    bool ok = (!marks_holes || find_marked_shells(t, keys, shells)) &&
              io_join_contours(s, shells, has_keys ? keys : NULL, t->error);
    for (io_feature *f = s->features; ok && has_keys && f < s->features + s->feature_count; f++) {
        const char *label = io_first_field(t, f->first, role);
        f->label = 0;
        ok = !*label || io_add_word(s, label, &f->label, t->error);
    }
    return ok;
}

bool io_make_table_features(io_point_table *t) {
    const size_t count = (size_t)t->shapes->count;
    named_contour *list = io_allocate(count * sizeof *list, t->error);
    int64_t *numbers = list ? io_allocate(2 * count * sizeof *numbers, t->error) : NULL;
    const bool ok =
        numbers && (!t->orders || sort_points(t)) && join(t, list, numbers, numbers + count);
    free(list);
    free(numbers);
    return ok;
}
