/* The files of find_contours. */
#include "files/ops/contours/finding.h"
#include "files/ops/drivers.h"

#include <strings.h>

#define TRACING_BYTES 0.6 /* for a cell; the contours themselves cannot be foreseen */

static bool is_given_as(const io_job *job, const char *name, const char *value) {
    const char *text = io_passed(job, name).text;
    return text && strcmp(text, value) == 0;
}

/* A plain image gets valid polygons in a format of polygons. Its objects stay joined 8 ways. */
static void choose_outline(io_job *job, io_finding *f) {
    if (!io_option(job, "outline") && !f->input.reader->layout.place.has_transform &&
        f->task.pen.format->has_geometries) {
        io_pass(job, (vicinal_option){"outline", .text = "cells"});
        if (!io_option(job, "connectivity")) {
            io_pass(job, (vicinal_option){"connectivity", .text = "8"});
        }
    }
    /* Holes are known by the tree, so even a list needs it. */
    f->task.has_parents = !io_option(job, "mode") || is_given_as(job, "mode", "tree");
    if (is_given_as(job, "mode", "list")) {
        io_pass(job, (vicinal_option){"mode", .text = "tree"});
    }
}

static bool run(io_job *job) {
    const char *classes = io_option(job, "classes");
    const char *axis = io_option(job, "channel_axis");
    if (classes && axis && strcasecmp(axis, "none") != 0) {
        return IO_MISUSE(&job->error, "--classes is for stored values, not for --channel-axis");
    }
    io_finding f;
    if (!io_finding_open(job, &f, classes ? IO_AS_STORED : IO_AS_MAP_OR_IMAGE)) {
        return io_finding_end(&f, false);
    }
    choose_outline(job, &f);
    const bool ok = io_finding_read(&f, TRACING_BYTES) && io_find_features(&f);
    return io_finding_end(&f, ok);
}

const io_driver io_contours_driver = {
    "find_contours", "contours", .options = {io_channel_options, IO_FINDING_GROUPS}, .run = run};
