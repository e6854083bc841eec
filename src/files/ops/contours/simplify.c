/* The files of simplify and evolve. The library says which points stay, and the shapes that were
 * read then lose the others, so that all else that the file holds stays with them. */
#include "files/ops/contours/output.h"

#include "base/os_files.h"
#include "files/job/budget.h"
#include "files/ops/drivers.h"

#include <stdio.h>
#include <stdlib.h>

#define SAMPLE_BYTES 65536

#define POINT_BYTES 40 /* beside the text of the file */

typedef struct thinning {
    io_shapes_task task;
    uint8_t *kept; /* for each point */
    int64_t triangles;
} thinning;

static vicinal_status call(const io_job *job, vicinal_contours *batch, vicinal_grid *place,
                           vicinal_contours *result) {
    vicinal_request request = io_request(job, &(vicinal_data){.contours = batch, .grid = place}, 1);
    request.outputs = &(vicinal_data){.contours = result};
    request.output_count = 1;
    return vicinal_call(job->context, &request);
}

/* The library checks the options on an empty batch in meters, before any reading. */
static bool check_options(io_job *job) {
    const char *y_axis = io_option(job, "y_axis");
    vicinal_grid place;
    vicinal_contours none;
    vicinal_contours_defaults(&none, sizeof none);
    vicinal_contours result = none;
    none.offsets = &(int64_t){0};
    vicinal_grid_init(&place, sizeof place, NULL, VICINAL_UINT8, 1, &(int64_t){0});
    place.system = VICINAL_SYSTEM_PROJECTED;
    place.unit = 1;
    if (y_axis && strcmp(y_axis, "up") != 0 && strcmp(y_axis, "down") != 0) {
        return IO_MISUSE(&job->error, "--y-axis must be up or down, not '%s'", y_axis);
    }
    return io_check(job, call(job, &none, &place, &result));
}

/* Text parts a point's fields with two signs, so a file's middle tells how many it has. A binary
 * file takes 16 bytes for a point. */
static bool afford_input(io_job *job) {
    char sample[SAMPLE_BYTES];
    int64_t size = 0;
    FILE *file = vc_open_regular_file(job->input, &size);
    if (!file) {
        return true;
    }
    const size_t count = vc_seek(file, size / 2) ? fread(sample, 1, sizeof sample, file) : 0;
    fclose(file);
    double signs = 0;
    for (size_t i = 0; i < count; i++) {
        signs += sample[i] == ',' || sample[i] == ';' || sample[i] == '\t';
    }
    const double points =
        memchr(sample, 0, count) && signs < (double)count / 32 ? (double)count / 16 : signs / 2;
    return io_afford(job, (double)size * (1 + points / (double)(count + 1) * POINT_BYTES),
                     IO_WHOLE_INPUT);
}

static bool read_input(io_shapes_task *task) {
    io_job *job = task->job;
    io_shapes *s = &task->shapes;
    const char *y_axis = io_option(job, "y_axis");
    io_shape_options options = {
        .is_open = io_option(job, "open"), .layer = io_option(job, "layer"), .job = job};
    const bool ok = io_take_dialect(job, &options.dialect) && afford_input(job) &&
                    io_read_shapes(job->input, &options, s, &job->error);
    task->owns_system = s->place.dataset;
    s->is_y_up = y_axis ? strcmp(y_axis, "up") == 0 : s->is_y_up;
    for (int i = 0; ok && i < IO_SHAPE_NOTES; i++) {
        io_pass_note(job, &s->notes[i]);
    }
    return ok && io_place_file(task, io_option(job, "tolerance") || io_may_have_measures(s)) &&
           io_claim_measures(task);
}

static bool mark_points(thinning *t) {
    io_job *job = t->task.job;
    const io_shapes *s = &t->task.shapes;
    vicinal_contours batch = io_shapes_batch(job, s);
    vicinal_contours result;
    vicinal_contours_defaults(&result, sizeof result);
    result.contour_room = s->count;
    result.point_room = s->length;
    bool ok = batch.closed && (batch.layer = io_calloc(job, s->count, sizeof *batch.layer)) &&
              (result.offsets = io_calloc(job, s->count + 1, sizeof(int64_t))) &&
              (result.index = io_calloc(job, s->length, sizeof *result.index));
    for (int64_t i = 0; ok && s->has_layers && i < s->count; i++) {
        batch.layer[i] = s->contours[i].layer;
    }
    io_step(job, 0, 0.7);
    ok = ok && io_shapes_check(&t->task, call(job, &batch, &t->task.extent.grid, &result)) &&
         io_record(job, VICINAL_OK);
    const int64_t *offsets = result.offsets;
    for (int64_t i = 0; ok && i < s->count; i++) {
        for (int64_t j = offsets[i]; j < offsets[i + 1]; j++) {
            t->kept[s->offsets[i] + result.index[j]] = 1;
        }
    }
    free(batch.closed);
    free(batch.layer);
    free(result.offsets);
    free(result.index);
    return ok;
}

/* Of the points not kept, the farthest from the line through a and b, or from a if it is b. */
static int64_t farthest(const thinning *t, int64_t contour, const double *a, const double *b) {
    const io_shapes *s = &t->task.shapes;
    int64_t found = -1;
    double most = 0;
    for (int64_t i = s->offsets[contour]; i < s->offsets[contour + 1]; i++) {
        const double x = s->points[i][0] - a[0];
        const double y = s->points[i][1] - a[1];
        const double away = a == b ? x * x + y * y : fabs(x * (b[1] - a[1]) - y * (b[0] - a[0]));
        if (!t->kept[i] && (found < 0 || away > most)) {
            found = i;
            most = away;
        }
    }
    return found;
}

/* A polygon's ring cannot have fewer than 3 points, and dropping it would lose a feature. */
static void keep_triangle(thinning *t, int64_t contour) {
    const io_shapes *s = &t->task.shapes;
    int64_t corners[3];
    int count = 0;
    for (int64_t i = s->offsets[contour]; i < s->offsets[contour + 1] && count < 3; i++) {
        corners[count] = i;
        count += t->kept[i];
    }
    if (count == 0 || count == 3 || s->offsets[contour + 1] - s->offsets[contour] < 3) {
        return;
    }
    for (; count < 3; count++) {
        corners[count] = farthest(t, contour, s->points[corners[0]], s->points[corners[count - 1]]);
        t->kept[corners[count]] = 1;
    }
    t->triangles++;
}

/* A line that returns to its start must not shrink to that point. Like a closed contour, it keeps
 * the point farthest from there. */
static void keep_length(thinning *t, int64_t contour) {
    const io_shapes *s = &t->task.shapes;
    const double *start = s->points[s->offsets[contour]];
    bool has_other = false;
    for (int64_t i = s->offsets[contour]; i < s->offsets[contour + 1]; i++) {
        const bool is_other = s->points[i][0] != start[0] || s->points[i][1] != start[1];
        if (is_other && t->kept[i]) {
            return;
        }
        has_other |= is_other;
    }
    if (has_other) {
        t->kept[farthest(t, contour, start, start)] = 1;
    }
}

static bool thin(thinning *t) {
    io_job *job = t->task.job;
    io_shapes *s = &t->task.shapes;
    const bool ok = (t->kept = io_calloc(job, s->length, 1)) && mark_points(t);
    for (int64_t i = 0; ok && i < s->count; i++) {
        if (s->contours[i].type == IO_LINE && io_point_count(s, i)) {
            keep_length(t, i);
        } else if (s->are_polygons && io_is_ring(s, i)) {
            keep_triangle(t, i);
        }
    }
    if (ok) {
        io_keep_points(s, t->kept);
    }
    if (t->triangles) {
        io_remark(job, true, "%lld %s would have had fewer than 3 points, and kept a triangle",
                  (long long)t->triangles, t->triangles == 1 ? "ring" : "rings");
    }
    free(t->kept);
    return ok;
}

static bool run(io_job *job) {
    thinning t = {0};
    io_step(job, 0, 0);
    bool ok = io_shapes_begin(job, &t.task) && check_options(job) && read_input(&t.task) &&
              io_shapes_create(&t.task, NULL);
    const long long length = t.task.shapes.length;
    ok = ok && thin(&t);
    io_step(job, job->to, 1);
    ok = ok && io_shapes_write(&t.task);
    io_add_words(job, "; the input had %lld", length);
    io_add_members(job, ", \"input_points\": %lld, \"collapsed_rings\": %lld", length,
                   (long long)t.triangles);
    return io_shapes_end(&t.task, ok);
}

static const vicinal_option_info options[] = {
    {IO_OPTION(SWITCH, "open", NULL, "the contours of a CSV are open lines")},
    {IO_OPTION(TEXT, "layer", "NAME", "the layer to read from a file of several")},
    {IO_OPTION(CHOICE, "y_axis", "D",
               "up or down, for drawing (default: down for CSV and traced images)"),
     .choices = "up down"},
    {0}};

const io_driver io_simplify_driver = {
    "simplify", .options = {options, io_table_options, io_shapes_options}, .run = run};
const io_driver io_evolve_driver = {
    "evolve", .options = {options, io_table_options, io_shapes_options}, .run = run};
