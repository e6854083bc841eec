/* The command contours. */
#include "files/ops/contours/foreground.h"

#include "base/portable.h"

#include <stdio.h>
#include <stdlib.h>

static bool take_options(cli_run *run, vicinal_trace_options *options) {
    vicinal_trace_defaults(options, sizeof *options);
    return CLI_CHOICE(run, "mode", vicinal_parse_contour_mode, &options->mode) &&
           CLI_CHOICE(run, "approx", vicinal_parse_approx, &options->approx) &&
           CLI_CHOICE(run, "outline", vicinal_parse_outline, &options->outline);
}

static bool prepare(cli_shapes *job, cli_foreground *f) {
    const io_layout *layout = &f->input.reader->layout;
    if (layout->place.has_transform && !cli_value(job->run, "outline")) {
        f->options.outline = VICINAL_OUTLINE_CELLS;
    }
    /* Holes are known by the tree, so even a list needs it. */
    job->shapes.has_parents = f->options.mode == VICINAL_MODE_TREE;
    f->options.mode = f->options.mode == VICINAL_MODE_LIST ? VICINAL_MODE_TREE : f->options.mode;
    job->shapes.has_layers = f->input.reader->is_batch && layout->axes > 2;
    if (job->format == IO_OVERLAY && f->input.bands > 1) {
        cli_remark(job->run, false, "drawing image 1 of %lld; --band chooses another",
                   (long long)f->input.bands);
        f->input.bands = 1;
    }
    return job->format != IO_OVERLAY || f->input.bands > 0 ||
           IO_MISUSE(&job->run->error, "%s holds no image to draw", f->input.reader->path);
}

static bool reserve(void *user, vicinal_contours *result) {
    cli_run *run = user;
    result->contour_room = result->count;
    result->point_room = result->length;
    return (result->x = cli_allocate(run, result->length, 2 * sizeof(int32_t))) &&
           (result->offsets = cli_allocate(run, result->count + 1, sizeof(int64_t))) &&
           (result->parent = cli_allocate(run, result->count, sizeof(int64_t))) &&
           (result->layer = cli_allocate(run, result->count, sizeof(int64_t)));
}

/* Gives the number of holes. A parent comes before its children. */
static int64_t link_holes(io_shapes *s, const vicinal_contours *traced, int64_t first_layer) {
    int64_t holes = 0;
    for (int64_t i = 0; i < s->count; i++) {
        const int64_t parent = traced->parent[i];
        const bool is_hole = parent >= 0 && !s->contours[parent].is_hole;
        s->contours[i] = (io_contour){.parent = parent < 0 ? -1 : traced->parent[parent],
                                      .layer = first_layer + traced->layer[i],
                                      .is_hole = is_hole};
        holes += is_hole;
    }
    for (int64_t i = s->count - 1; i >= 0; i--) {
        if (s->contours[i].is_hole) {
            io_contour *outer = &s->contours[traced->parent[i]];
            s->contours[i].next_hole = outer->next_hole;
            outer->next_hole = i;
        }
    }
    return holes;
}

static void transform(const double t[6], double col, double row, double point[2]) {
    point[0] = t[0] + col * t[1] + row * t[2];
    point[1] = t[3] + col * t[4] + row * t[5];
}

/* A transform counts from the corner of the first cell, and a pixel stands for its center. */
static void place_points(cli_shapes *job, const cli_foreground *f, const int32_t *traced) {
    io_shapes *s = &job->shapes;
    const io_layout *layout = &f->input.reader->layout;
    const double shift = f->options.outline == VICINAL_OUTLINE_CELLS ? 0 : 0.5;
    const double in_image[6] = {-shift, 1, 0, -shift, 0, 1};
    s->is_y_up = layout->place.has_transform && job->format != IO_OVERLAY;
    const double *t = s->is_y_up ? layout->place.transform : in_image;
    s->cell_area = shift > 0 ? 0 : fabs(t[1] * t[5] - t[2] * t[4]);
    for (int64_t i = 0; i < s->length; i++) {
        transform(t, traced[2 * i] + shift, traced[2 * i + 1] + shift, s->points[i]);
    }
    for (int i = 0; i < 4; i++) {
        double corner[2];
        transform(t, i & 1 ? (double)layout->cols : 0, i & 2 ? (double)layout->rows : 0, corner);
        for (int axis = 0; axis < 2; axis++) {
            s->frame[axis] = i ? fmin(s->frame[axis], corner[axis]) : corner[axis];
            s->frame[axis + 2] = i ? fmax(s->frame[axis + 2], corner[axis]) : corner[axis];
        }
    }
}

static bool trace(cli_shapes *job, const cli_foreground *f, int64_t *holes) {
    cli_run *run = job->run;
    io_shapes *s = &job->shapes;
    vicinal_contours traced;
    vicinal_contours_defaults(&traced, sizeof traced);
    traced.reserve = reserve;
    traced.user = run;
    cli_shapes_step(job, 0.5);
    bool ok = cli_check(run, vicinal_find_contours(run->context, &f->image, &traced, &f->options));
    cli_add_report(run, &job->total);
    s->offsets = traced.offsets;
    ok = ok && (s->contours = cli_allocate(run, traced.count, sizeof *s->contours)) &&
         (s->points = cli_allocate(run, traced.length, sizeof *s->points));
    if (ok) {
        s->count = traced.count;
        s->length = traced.length;
        *holes = link_holes(s, &traced, f->input.first_band);
        place_points(job, f, traced.x);
    }
    free(traced.x);
    free(traced.parent);
    free(traced.layer);
    return ok;
}

static bool run_contours(cli_run *run) {
    cli_shapes job;
    cli_foreground f = {0};
    int64_t holes = 0;
    char more[60];
    bool ok = cli_shapes_begin(run, &job) && take_options(run, &f.options) &&
              cli_foreground_open(run, &f) && cli_shapes_create(&job, f.input.reader) &&
              prepare(&job, &f) && cli_foreground_read(&job, &f) && trace(&job, &f, &holes);
    snprintf(more, sizeof more, cli_value(run, "json") ? ", \"holes\": %lld" : "; holes: %lld",
             (long long)holes);
    ok = cli_shapes_end(&job, ok, more);
    cli_foreground_close(&f);
    return ok;
}

static const cli_flag flags[] = {
    {"threshold", "T", "foreground is above T (default 0)"},
    {"classes", "A,B,...", "foreground is the cells of these values"},
    {"invert", NULL, "foreground is the other valid cells"},
    {"mode", "M", "tree (default), list for no parents, or external for the outermost only"},
    {"approx", "A", "simple for the corners (default), or none for a point at each step"},
    {"outline", "O", "pixels through their centers, or cells along their edges (default for maps)"},
    {NULL, NULL, NULL}};

const cli_command cli_contours = {
    .name = "contours",
    .summary = "trace the outlines of shapes, or of a map's patches",
    .usage = "IN OUT [options]",
    .description =
        "Writes the contours of the foreground as .geojson, .csv or .svg, in map coordinates if "
        "IN\n"
        "has them; or draws them over the image as .png. Color becomes gray first, and NoData is\n"
        "never foreground.",
    .example = "landcover.tif forest.geojson --classes 41,42,43",
    .operands = 2,
    .flags = {flags, cli_image_flags, cli_raster_flags, cli_input_flags, cli_shapes_flags,
              cli_work_flags},
    .run = run_contours};
