#include "files/ops/contours/foreground.h"

#include "files/job/budget.h"

#include "base/cell.h"

#include <stdlib.h>
#include <strings.h>

#define TRACING_BYTES 0.6    /* for a cell; the contours themselves cannot be foreseen */
#define READ_CELLS (1 << 22) /* at once, between looks at Ctrl-C */

/* Of the valid cells. */
typedef struct value_range {
    double least, greatest;
    bool has_one, has_255, has_other; /* than those and 0 */
} value_range;

bool io_foreground_open(io_job *job, io_foreground *f) {
    const char *axis = io_option(job, "channel_axis");
    f->has_classes = io_option(job, "classes");
    if (!io_take_real(job, "threshold", &f->threshold)) {
        return false;
    }
    if (f->has_classes && io_option(job, "threshold")) {
        return IO_MISUSE(&job->error, "pass --classes or --threshold, not both");
    }
    if (f->has_classes && axis && strcasecmp(axis, "none") != 0) {
        return IO_MISUSE(&job->error, "--classes is for stored values, not for --channel-axis");
    }
    return io_open_rasters(job, &f->input, f->has_classes ? IO_AS_STORED : IO_AS_MAP_OR_IMAGE);
}

static bool read_cells(io_shapes_task *task, io_foreground *f) {
    io_job *job = task->job;
    io_reader *reader = f->input.reader;
    const int64_t rows = reader->layout.rows;
    const int64_t cols = reader->layout.cols;
    const int64_t count = f->input.bands * rows * cols;
    const int size = vc_type_size(reader->layout.type);
    if (!io_afford(job, (double)count * (size + reader->has_mask + f->has_classes + TRACING_BYTES),
                   IO_WHOLE_INPUT) ||
        !(f->cells = io_calloc(job, count, (size_t)size)) ||
        (reader->has_mask && !(f->invalid = io_calloc(job, count, 1)))) {
        return false;
    }
    for (int64_t done = 0; done < count;) {
        const int64_t row = done / cols % rows;
        const int64_t strip = vc_min(vc_round_up(READ_CELLS / cols + 1, IO_STRIP_ROWS), rows - row);
        if (!io_progress(job, (double)done / (double)count)) {
            return false;
        }
        if (!io_read_rows(reader, f->input.first_band + done / cols / rows, row, strip,
                          f->cells + done * size, f->invalid ? f->invalid + done : NULL,
                          &job->error)) {
            return false;
        }
        done += strip * cols;
    }
    io_describe_reader(&f->described, reader, &f->input.stream.whole);
    io_cut_part(&f->image, &f->described, &f->input.stream.all, f->cells, f->invalid);
    return true;
}

/* The habitat model with a window of one cell tells just that cell's class. */
static bool choose_classes(io_job *job, io_foreground *f) {
    const vc_box *all = &f->input.stream.all;
    const vicinal_option options[] = {{"radius", .text = "0"},
                                      {"threshold", .text = "1"},
                                      {"classes", .text = io_option(job, "classes")},
                                      io_passed(job, "nodata")};
    vicinal_grid cells = f->image.grid;
    cells.origins = cells.wholes = NULL;
    f->chosen = io_calloc(job, io_box_cells(all), 1);
    io_step(job, job->to, job->to);
    const vicinal_data chosen = {.grid = io_plain_part(&f->image, f->chosen, VICINAL_UINT8, all)};
    const bool ok =
        f->chosen && io_call_aside(job, "habitat", &cells, chosen, options, VC_COUNT(options));
    io_pass(job, (vicinal_option){.name = "nodata"});
    return ok && io_record(job, VICINAL_OK);
}

/* The mask serves the review and the backdrop, which know only the file's own NoData. */
static bool mask_given_nodata(io_job *job, io_foreground *f) {
    const io_reader *reader = f->input.reader;
    const int64_t count = io_box_cells(&f->input.stream.all);
    io_read_options given = {0};
    if (reader->applies_nodata || !io_take_nodata(job, io_option(job, "nodata"), &given) ||
        !given.nodata.kind) {
        return true;
    }
    const double nodata = io_stored_value(given.nodata, reader->layout.type);
    const bool is_exact = vc_type_is_float(reader->layout.type) || fabs(nodata) < 0x1p53;
    f->invalid = f->invalid ? f->invalid : io_calloc(job, count, 1);
    for (int64_t i = 0; f->invalid && is_exact && i < count; i++) {
        f->invalid[i] |= io_cell_value(reader, f->cells, i) == nodata;
    }
    return f->invalid;
}

VC_INLINE void find_values(const io_foreground *f, vicinal_type type, value_range *found) {
    const vicinal_grid *image = &f->image.grid;
    const int64_t count = io_box_cells(&f->input.stream.all);
    const uint8_t *invalid = f->has_classes ? NULL : f->invalid;
    const double nodata = io_stored_value(image->nodata, type);
    value_range s = {.least = INFINITY, .greatest = -INFINITY};
    for (int64_t start = 0; start < count && !io_is_cancelled(f->input.stream.job);
         start += READ_CELLS) {
        for (int64_t i = start; i < vc_min(start + READ_CELLS, count); i++) {
            const double value = io_value_at(image->data, i, type, image->flags);
            if (!(invalid && invalid[i]) && !isnan(value) && value != nodata) {
                s.least = value < s.least ? value : s.least;
                s.greatest = value > s.greatest ? value : s.greatest;
                s.has_one |= value == 1;
                s.has_255 |= value == VICINAL_HABITAT_NODATA;
                s.has_other |= (value != 0) & (value != 1) & (value != VICINAL_HABITAT_NODATA);
            }
        }
        /* No warning or refusal can apply any more. */
        if ((s.has_other || f->has_classes) && s.least <= f->threshold &&
            s.greatest > f->threshold) {
            break;
        }
    }
    *found = s;
}

static void warn_of_uniform(io_job *job, const io_foreground *f, const value_range *s) {
    const double threshold = f->threshold;
    const bool is_any_above = s->greatest > threshold;
    const char *share =
        is_any_above == (io_option(job, "invert") != NULL) ? "no cell is" : "every valid cell is";
    if (s->least > s->greatest) {
        io_remark(job, true, "no cell is foreground: %s has no valid cell", job->input);
    } else if (is_any_above && s->least <= threshold) {
        return;
    } else if (f->has_classes) {
        io_remark(job, true, "%s foreground: %s of the classes %s", share,
                  is_any_above ? "all are" : "none is", io_option(job, "classes"));
    } else {
        io_remark(job, true,
                  "%s foreground at a --threshold of %g: the values run from %.9g to %.9g", share,
                  threshold, s->least, s->greatest);
    }
}

static bool review(io_job *job, io_foreground *f, bool keeps_classes) {
    value_range s = {0};
#define FIND(type) find_values(f, type, &s)
    VC_WITH_TYPE(f->image.grid.type, FIND)
    const bool is_said = f->has_classes || io_option(job, "threshold");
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
    warn_of_uniform(job, f, &s);
    return true;
}

bool io_foreground_read(io_shapes_task *task, io_foreground *f) {
    const io_reader *reader = f->input.reader;
    const bool keeps_classes =
        (reader->layout.palette.count || reader->names_classes) && !f->input.is_image;
    io_job *job = task->job;
    io_step(job, 0, 0.3);
    if (!read_cells(task, f) || !mask_given_nodata(job, f) ||
        (f->has_classes && !choose_classes(job, f)) || !review(job, f, keeps_classes)) {
        return false;
    }
    task->shapes.backdrop = (io_backdrop){
        reader, f->cells, f->invalid,
        keeps_classes && reader->layout.palette.count ? &reader->layout.palette : NULL,
        io_stored_value(reader->layout.nodata, reader->layout.type)};
    return true;
}

void io_foreground_close(io_foreground *f) {
    io_close_rasters(&f->input);
    free(f->cells);
    free(f->invalid);
    free(f->chosen);
}
