/* The commands simplify and evolve. The library says which points stay, and the shapes that were
 * read then lose the others, so that all else that the file holds stays with them. */
#include "files/ops/contours/output.h"

#include "base/os_files.h"
#include "base/portable.h"
#include "files/job/budget.h"

#include <stdio.h>
#include <stdlib.h>

#define SAMPLE_BYTES 65536

#define POINT_BYTES 40 /* beside the text of the file */

typedef struct thinning {
    cli_shapes job;
    double tolerance;
    vicinal_simplify_options simplify;
    vicinal_evolve_options evolve;
    uint8_t *kept; /* for each point */
    int64_t triangles;
} thinning;

static vicinal_status call(const thinning *t, const vicinal_contours *batch,
                           vicinal_contours *result) {
    const cli_run *run = t->job.run;
    return run->command == &cli_evolve
               ? vicinal_evolve(run->context, batch, result, &t->evolve)
               : vicinal_simplify(run->context, batch, result, t->tolerance, &t->simplify);
}

/* The library checks the options on an empty batch, before any reading. */
static bool take_options(cli_run *run, thinning *t) {
    const char *y_axis = cli_value(run, "y-axis");
    int64_t offset = 0;
    const vicinal_contours none = cli_shapes_batch(&(io_shapes){.offsets = &offset}, false);
    vicinal_contours result;
    size_t memory = 0;
    vicinal_contours_defaults(&result, sizeof result);
    vicinal_simplify_defaults(&t->simplify, sizeof t->simplify);
    vicinal_evolve_defaults(&t->evolve, sizeof t->evolve);
    t->simplify.keep_ends = cli_value(run, "keep-ends") != NULL;
    t->evolve.keep_simple = cli_value(run, "keep-simple") != NULL;
    if (y_axis && strcmp(y_axis, "up") != 0 && strcmp(y_axis, "down") != 0) {
        return IO_MISUSE(&run->error, "--y-axis must be up or down, not '%s'", y_axis);
    }
    return cli_take_work_flags(run, &memory) && cli_real(run, "tolerance", &t->tolerance) &&
           cli_real(run, "relevance", &t->evolve.relevance) &&
           cli_integer(run, "min-points", 0, INT32_MAX, &t->simplify.min_points) &&
           cli_integer(run, "points", 0, INT32_MAX, &t->evolve.points) &&
           CLI_CHOICE(run, "spikes", vicinal_parse_spikes, &t->simplify.spikes) &&
           cli_check(run, call(t, &none, &result));
}

/* Both formats part a point's fields with two signs, so the file's middle tells how many it has. */
static bool afford_input(cli_run *run) {
    static char sample[SAMPLE_BYTES];
    int64_t size = 0;
    FILE *file = vc_open_regular_file(run->operands[0], &size);
    if (!file) {
        return true;
    }
    const size_t count = vc_seek(file, size / 2) ? fread(sample, 1, sizeof sample, file) : 0;
    fclose(file);
    double signs = 0;
    for (size_t i = 0; i < count; i++) {
        signs += sample[i] == ',' || sample[i] == ';' || sample[i] == '\t';
    }
    return cli_afford(run, (double)size * (1 + signs / 2 / (double)(count + 1) * POINT_BYTES),
                      CLI_WHOLE_INPUT);
}

static bool read_input(cli_run *run, io_shapes *s) {
    const char *y_axis = cli_value(run, "y-axis");
    const bool is_open = cli_value(run, "open");
    if (!afford_input(run) || !io_read_shapes(run->operands[0], s, &run->error)) {
        return false;
    }
    if (is_open && s->origin != IO_FROM_CSV) {
        return IO_MISUSE(&run->error, "--open is for CSV: in %s, lines are open and rings closed",
                         run->operands[0]);
    }
    for (int64_t i = 0; is_open && i < s->count; i++) {
        s->contours[i].is_open = true;
    }
    s->is_y_up = y_axis ? strcmp(y_axis, "up") == 0 : s->is_y_up;
    cli_note(run, &s->note);
    return true;
}

/* The contours of the other kind count as empty, so all keep their numbers. */
static bool mark_kind(thinning *t, bool is_open, int64_t *counts, vicinal_contours result) {
    cli_run *run = t->job.run;
    const io_shapes *s = &t->job.shapes;
    int64_t length = 0;
    for (int64_t i = 0; i < s->count; i++) {
        counts[i] = s->contours[i].is_open == is_open ? s->offsets[i + 1] - s->offsets[i] : 0;
        length += counts[i];
    }
    if (length == 0) {
        return true;
    }
    vicinal_contours batch = cli_shapes_batch(s, is_open);
    batch.counts = counts;
    cli_shapes_step(&t->job, t->job.to + 0.7 * (double)length / (double)s->length);
    if (!cli_shapes_check(&t->job, call(t, &batch, &result))) {
        return false;
    }
    cli_add_report(run, &t->job.total);
    const int64_t *offsets = result.offsets;
    for (int64_t i = 0; i < s->count; i++) {
        for (int64_t j = offsets[i]; j < offsets[i + 1]; j++) {
            t->kept[s->offsets[i] + result.index[j]] = 1;
        }
    }
    return true;
}

/* Of the points not kept, the farthest from the line through a and b, or from a if it is b. */
static int64_t farthest(const thinning *t, int64_t contour, const double *a, const double *b) {
    const io_shapes *s = &t->job.shapes;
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
    const io_shapes *s = &t->job.shapes;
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

static bool thin(thinning *t) {
    cli_run *run = t->job.run;
    io_shapes *s = &t->job.shapes;
    int64_t *counts = NULL;
    vicinal_contours result;
    vicinal_contours_defaults(&result, sizeof result);
    result.contour_room = s->count;
    result.point_room = s->length;
    const bool ok = (t->kept = cli_allocate(run, s->length, 1)) &&
                    (counts = cli_allocate(run, s->count, sizeof *counts)) &&
                    (result.offsets = cli_allocate(run, s->count + 1, sizeof(int64_t))) &&
                    (result.index = cli_allocate(run, s->length, sizeof *result.index)) &&
                    mark_kind(t, false, counts, result) && mark_kind(t, true, counts, result);
    for (int64_t i = 0; ok && s->origin == IO_FROM_GEOJSON && i < s->count; i++) {
        if (!s->contours[i].is_open) {
            keep_triangle(t, i);
        }
    }
    if (ok) {
        io_keep_points(s, t->kept);
    }
    if (t->triangles) {
        cli_remark(run, true, "%lld %s would have had fewer than 3 points, and kept a triangle",
                   (long long)t->triangles, t->triangles == 1 ? "ring" : "rings");
    }
    free(t->kept);
    free(counts);
    free(result.offsets);
    free(result.index);
    return ok;
}

static bool run_thinning(cli_run *run) {
    thinning t = {0};
    char more[120];
    bool ok = cli_shapes_begin(run, &t.job) && take_options(run, &t) &&
              read_input(run, &t.job.shapes) && cli_shapes_create(&t.job, NULL);
    const long long length = t.job.shapes.length;
    ok = ok && thin(&t);
    if (cli_value(run, "json")) {
        snprintf(more, sizeof more, ", \"input_points\": %lld, \"collapsed_rings\": %lld", length,
                 (long long)t.triangles);
    } else {
        snprintf(more, sizeof more, "; the input had %lld", length);
    }
    return cli_shapes_end(&t.job, ok, more);
}

static const cli_flag simplify_flags[] = {
    {"tolerance", "T", "how far a dropped point may lie from the result (default 0: on it)"},
    {"min-points", "N", "leave alone a contour of N points or fewer"},
    {"keep-ends", NULL, "keep a closed contour's first and last point"},
    {"spikes", "S", "keep (default) or drop the points where a line turns straight back"},
    {NULL, NULL, NULL}};

static const cli_flag evolve_flags[] = {
    {"points", "N", "stop at N points, which is 3 at least"},
    {"relevance", "R", "stop when the least relevance is above R times the perimeter"},
    {"keep-simple", NULL, "pass over a point whose removal could make the contour cross itself"},
    {NULL, NULL, NULL}};

static const cli_flag table_flags[] = {
    {"open", NULL, "the contours of a CSV are open lines"},
    {"y-axis", "D", "up or down, for drawing (default: down for CSV and traced images)"},
    {NULL, NULL, NULL}};

#define FILES                                                                                      \
    "IN is GeoJSON, or CSV with the columns contour, x and y. OUT is .geojson, .csv, .svg or\n"    \
    ".png. Features keep their properties."

const cli_command cli_simplify = {
    .name = "simplify",
    .summary = "drop the points of contours that lie on a line, or near one",
    .usage = "IN OUT [--tolerance T] [options]",
    .description =
        "Drops repeated points and those exactly between their neighbors; or with a\n"
        "tolerance, in the units of the coordinates, simplifies by Douglas and Peucker.\n" FILES,
    .example = "forest.geojson simple.geojson --tolerance 45",
    .operands = 2,
    .flags = {simplify_flags, table_flags, cli_shapes_flags, cli_work_flags},
    .run = run_thinning};

const cli_command cli_evolve = {
    .name = "evolve",
    .summary = "reduce contours to their most telling points",
    .usage = "IN OUT (--points N | --relevance R) [options]",
    .description = "Discrete curve evolution: again and again, drops the point that adds least to\n"
                   "the shape.\n" FILES,
    .example = "shapes.csv shapes.svg --points 12",
    .operands = 2,
    .flags = {evolve_flags, table_flags, cli_shapes_flags, cli_work_flags},
    .run = run_thinning};
