/* The files of find_contours. */
#include "files/ops/contours/finding.h"
#include "files/ops/drivers.h"

#include <strings.h>

#define TRACING_BYTES 0.6        /* for a cell; the contours themselves cannot be foreseen */
#define REVIEWED_CELLS (1 << 22) /* at once, between looks at Ctrl-C */

/* Of the valid cells. */
typedef struct value_range {
    double least, greatest;
    bool has_one, has_255, has_other; /* than those and 0 */
} value_range;

VC_INLINE void find_values(const io_finding *f, vicinal_type type, double threshold,
                           value_range *found) {
    const vicinal_grid *image = &f->image.grid;
    const int64_t count = io_box_cells(&f->input.stream.all);
    const double nodata = io_stored_value(image->nodata, type);
    value_range s = {.least = INFINITY, .greatest = -INFINITY};
    for (int64_t start = 0; start < count && !io_is_cancelled(f->task.job);
         start += REVIEWED_CELLS) {
        for (int64_t i = start; i < vc_min(start + REVIEWED_CELLS, count); i++) {
            const double value = io_value_at(image->data, i, type, image->flags);
            if (!(f->invalid && f->invalid[i]) && !isnan(value) && value != nodata) {
                s.least = value < s.least ? value : s.least;
                s.greatest = value > s.greatest ? value : s.greatest;
                s.has_one |= value == 1;
                s.has_255 |= value == VICINAL_HABITAT_NODATA;
                s.has_other |= (value != 0) & (value != 1) & (value != VICINAL_HABITAT_NODATA);
            }
        }
        /* No warning or refusal can apply any more. */
        if (s.has_other && s.least <= threshold && s.greatest > threshold) {
            break;
        }
    }
    *found = s;
}

static void warn_of_uniform(io_job *job, double threshold, const value_range *s) {
    const bool is_any_above = s->greatest > threshold;
    const char *share =
        is_any_above == (io_option(job, "invert") != NULL) ? "no cell is" : "every valid cell is";
    if (s->least > s->greatest) {
        io_remark(job, true, "no cell is foreground: %s has no valid cell", job->input);
    } else if (!is_any_above || s->least > threshold) {
        io_remark(job, true,
                  "%s foreground at a --threshold of %g: the values run from %.9g to %.9g", share,
                  threshold, s->least, s->greatest);
    }
}

/* Refuses a threshold that the values leave in doubt, and warns of one that is likely a mistake. */
static bool review(io_job *job, const io_finding *f) {
    const io_reader *reader = f->input.reader;
    const bool keeps_classes =
        (reader->layout.palette.count || reader->names_classes) && !f->input.is_image;
    const bool is_said = io_option(job, "threshold");
    double threshold = 0;
    value_range s = {0};
    if (!io_take_real(job, "threshold", &threshold)) {
        return false;
    }
#define FIND(type) find_values(f, type, threshold, &s)
    VC_WITH_TYPE(f->image.grid.type, FIND)
    if (!is_said && !io_option(job, "nodata") && !f->image.grid.nodata.kind && s.has_one &&
        s.has_255 && !s.has_other) {
        return IO_MISUSE(&job->error,
                         "%s holds only 0, 1 and 255, as a habitat map does, and states no NoData: "
                         "pass --nodata=255 if those cells are missing, or else --classes 1,255",
                         job->input);
    }
    if (!is_said && keeps_classes && s.has_other) {
        return IO_MISUSE(
            &job->error,
            "%s has class names or a color table, so its values are classes: choose some with "
            "--classes, or pass --threshold=0 for all but 0",
            job->input);
    }
    warn_of_uniform(job, threshold, &s);
    return true;
}

static bool is_given_as(const io_job *job, const char *name, const char *value) {
    const char *text = io_passed(job, name).text;
    return text && strcmp(text, value) == 0;
}

/* Maps and formats of polygons get valid ones. A plain image's objects stay joined 8 ways. */
static bool choose_outline(io_job *job, io_finding *f) {
    const bool is_map = f->input.reader->layout.place.has_transform;
    if (!io_option(job, "outline") && (is_map || f->task.pen.format->has_geometries)) {
        io_pass(job, (vicinal_option){"outline", .text = "cells"});
        if (!is_map && !io_option(job, "connectivity")) {
            io_pass(job, (vicinal_option){"connectivity", .text = "8"});
        }
    }
    /* Holes are known by the tree, so even a list needs it. */
    f->task.has_parents = !io_option(job, "mode") || is_given_as(job, "mode", "tree");
    if (is_given_as(job, "mode", "list")) {
        io_pass(job, (vicinal_option){"mode", .text = "tree"});
    }
    return io_finding_place(f, !is_given_as(job, "outline", "cells"));
}

static bool run(io_job *job) {
    const char *classes = io_option(job, "classes");
    const char *axis = io_option(job, "channel_axis");
    if (classes && io_option(job, "threshold")) {
        return IO_MISUSE(&job->error, "pass --classes or --threshold, not both");
    }
    if (classes && axis && strcasecmp(axis, "none") != 0) {
        return IO_MISUSE(&job->error, "--classes is for stored values, not for --channel-axis");
    }
    io_finding f;
    const bool ok = io_finding_open(job, &f, classes ? IO_AS_STORED : IO_AS_MAP_OR_IMAGE) &&
                    choose_outline(job, &f) && io_finding_read(&f, TRACING_BYTES) &&
                    (classes || review(job, &f)) && io_find_features(&f);
    if (ok && classes && f.task.pen.contours == 0) {
        io_remark(job, true, "no cell is foreground: %s of the classes %s",
                  io_option(job, "invert") ? "all valid ones are" : "none is", classes);
    }
    return io_finding_end(&f, ok);
}

const io_driver io_contours_driver = {
    "find_contours", "contours", .options = {io_channel_options, IO_FINDING_GROUPS}, .run = run};
