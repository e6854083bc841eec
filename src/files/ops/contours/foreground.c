#include "files/ops/contours/foreground.h"

#include "files/job/budget.h"

#include "base/cell.h"

#include <stdlib.h>
#include <strings.h>

#define TRACING_BYTES 0.6    /* for a cell; the contours themselves cannot be foreseen */
#define READ_CELLS (1 << 22) /* at once, between looks at Ctrl-C */

/* Of the valid cells. */
typedef struct survey {
    double least, greatest;
    bool has_one, has_255, has_other; /* than those and 0 */
} survey;

bool cli_foreground_open(cli_run *run, cli_foreground *f) {
    const char *axis = cli_value(run, "channel-axis");
    f->options.invert = cli_value(run, "invert") != NULL;
    if (!cli_real(run, "threshold", &f->options.threshold) ||
        !cli_take_classes(run, &f->classes, &f->class_count)) {
        return false;
    }
    if (f->classes && cli_value(run, "threshold")) {
        return IO_MISUSE(&run->error, "pass --classes or --threshold, not both");
    }
    if (f->classes && axis && strcasecmp(axis, "none") != 0) {
        return IO_MISUSE(&run->error, "--classes is for stored values, not for --channel-axis");
    }
    return cli_strips_open(run, &f->input, f->classes ? CLI_AS_STORED : CLI_AS_MAP_OR_IMAGE);
}

static vicinal_view layers_view(const cli_foreground *f, const void *cells, vicinal_type type) {
    const io_layout *layout = &f->input.reader->layout;
    vicinal_view view = vicinal_host_view(cells, type, layout->rows, layout->cols);
    view.layers = f->input.bands;
    return view;
}

static bool read_cells(cli_shapes *job, cli_foreground *f) {
    cli_run *run = job->run;
    io_reader *reader = f->input.reader;
    const int64_t rows = reader->layout.rows;
    const int64_t cols = reader->layout.cols;
    const int64_t count = f->input.bands * rows * cols;
    const int size = vc_type_size(reader->layout.type);
    if (!cli_afford(
            run, (double)count * (size + reader->has_mask + (f->classes != NULL) + TRACING_BYTES),
            CLI_WHOLE_INPUT) ||
        !(f->cells = cli_allocate(run, count, (size_t)size)) ||
        (reader->has_mask && !(f->invalid = cli_allocate(run, count, 1)))) {
        return false;
    }
    for (int64_t done = 0; done < count;) {
        const int64_t row = done / cols % rows;
        const int64_t strip = vc_min(vc_round_up(READ_CELLS / cols + 1, IO_STRIP_ROWS), rows - row);
        if (!cli_shapes_progress(job, (double)done / (double)count)) {
            return IO_FAIL(&run->error, "interrupted");
        }
        if (!io_read_rows(reader, f->input.first_band + done / cols / rows, row, strip,
                          f->cells + done * size, f->invalid ? f->invalid + done : NULL,
                          &run->error)) {
            return false;
        }
        done += strip * cols;
    }
    f->image = layers_view(f, f->cells, reader->layout.type);
    f->image.flags = reader->is_swapped ? VICINAL_SWAPPED : 0;
    f->mask = layers_view(f, f->invalid, VICINAL_BOOL);
    f->options.mask = f->invalid ? &f->mask : NULL;
    f->options.nodata = reader->layout.nodata;
    return true;
}

/* The habitat model with a window of one cell tells just that cell's class. */
static bool choose_classes(cli_shapes *job, cli_foreground *f) {
    cli_run *run = job->run;
    f->chosen = cli_allocate(run, f->image.layers * f->image.rows * f->image.cols, 1);
    const vicinal_view chosen = layers_view(f, f->chosen, VICINAL_UINT8);
    vicinal_window window;
    vicinal_habitat_options options;
    vicinal_window_circle(&window, sizeof window, 0);
    vicinal_habitat_defaults(&options, sizeof options);
    options.classes = f->classes;
    options.class_count = f->class_count;
    options.mask = f->options.mask;
    options.nodata = f->options.nodata;
    cli_shapes_step(job, job->to);
    if (!f->chosen || !cli_check(run, vicinal_habitat(run->context, &f->image, &chosen, &window,
                                                      vicinal_absolute(1), &options))) {
        return false;
    }
    cli_add_report(run, &job->total);
    f->image = chosen;
    f->options.mask = NULL;
    f->options.nodata = vicinal_integer(VICINAL_HABITAT_NODATA);
    return true;
}

VC_INLINE void survey_cells(const cli_foreground *f, vicinal_type type, survey *found) {
    const int64_t count = f->image.layers * f->image.rows * f->image.cols;
    const uint8_t *invalid = f->options.mask ? f->invalid : NULL;
    const double nodata = io_stored_value(f->options.nodata, type);
    survey s = {.least = INFINITY, .greatest = -INFINITY};
    for (int64_t start = 0; start < count && !cli_interrupted; start += READ_CELLS) {
        for (int64_t i = start; i < vc_min(start + READ_CELLS, count); i++) {
            const double value = io_value_at(f->image.data, i, type, f->image.flags);
            if (!(invalid && invalid[i]) && !isnan(value) && value != nodata) {
                s.least = value < s.least ? value : s.least;
                s.greatest = value > s.greatest ? value : s.greatest;
                s.has_one |= value == 1;
                s.has_255 |= value == VICINAL_HABITAT_NODATA;
                s.has_other |= (value != 0) & (value != 1) & (value != VICINAL_HABITAT_NODATA);
            }
        }
        /* No warning or refusal can apply any more. */
        if ((s.has_other || f->classes) && s.least <= f->options.threshold &&
            s.greatest > f->options.threshold) {
            break;
        }
    }
    *found = s;
}

static void warn_of_uniform(cli_run *run, const cli_foreground *f, const survey *s) {
    const double threshold = f->options.threshold;
    const bool is_any_above = s->greatest > threshold;
    const char *share = is_any_above == f->options.invert ? "no cell is" : "every valid cell is";
    if (s->least > s->greatest) {
        cli_remark(run, true, "no cell is foreground: %s has no valid cell", run->operands[0]);
    } else if (is_any_above && s->least <= threshold) {
        return;
    } else if (f->classes) {
        cli_remark(run, true, "%s foreground: %s of the classes %s", share,
                   is_any_above ? "all are" : "none is", cli_value(run, "classes"));
    } else {
        cli_remark(run, true,
                   "%s foreground at a --threshold of %g: the values run from %.9g to %.9g", share,
                   threshold, s->least, s->greatest);
    }
}

static bool review(cli_run *run, cli_foreground *f, bool keeps_classes) {
    survey s = {0};
#define SURVEY(type) survey_cells(f, type, &s)
    VC_WITH_TYPE(f->image.type, SURVEY)
    const bool is_said = f->classes || cli_value(run, "threshold");
    if (!is_said && !cli_value(run, "nodata") && !f->options.nodata.kind && s.has_one &&
        s.has_255 && !s.has_other) {
        return IO_MISUSE(&run->error,
                         "%s holds only 0, 1 and 255, as a habitat map does, and states no NoData: "
                         "pass --nodata 255 if those cells are missing, or else --classes 1,255",
                         run->operands[0]);
    }
    if (!is_said && keeps_classes && s.has_other) {
        return IO_MISUSE(&run->error,
                         "%s has a color table, so its values are classes: choose some with "
                         "--classes, or pass --threshold 0 for all but 0",
                         run->operands[0]);
    }
    warn_of_uniform(run, f, &s);
    return true;
}

bool cli_foreground_read(cli_shapes *job, cli_foreground *f) {
    const io_reader *reader = f->input.reader;
    const bool keeps_classes = reader->layout.palette.count && !f->input.is_image;
    cli_shapes_step(job, 0.3);
    if (!read_cells(job, f) || (f->classes && !choose_classes(job, f)) ||
        !review(job->run, f, keeps_classes)) {
        return false;
    }
    job->shapes.backdrop =
        (io_backdrop){reader, f->cells, f->invalid, keeps_classes ? &reader->layout.palette : NULL,
                      io_stored_value(f->classes ? reader->layout.nodata : f->options.nodata,
                                      reader->layout.type)};
    return true;
}

void cli_foreground_close(cli_foreground *f) {
    cli_strips_close(&f->input);
    free(f->classes);
    free(f->cells);
    free(f->invalid);
    free(f->chosen);
}
