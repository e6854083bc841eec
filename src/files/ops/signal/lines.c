#include "files/ops/signal/lines.h"

#define SHORT_LINE 256

io_reader *io_open_samples(io_job *job) {
    io_read_options options = {
        .cache_bytes = job->memory / 4, .is_signal = true, .takes_all_bands = true};
    io_raw raw;
    if (!io_take_raw(job, &raw) || !io_take_integer(job, "column", 1, INT64_MAX, &options.column)) {
        return NULL;
    }
    options.raw = raw.axes ? &raw : NULL;
    return io_open_input(job, options);
}

static int longest_axis(const io_layout *layout) {
    int longest = layout->axes - 1;
    for (int i = longest - 1; i >= 0; i--) {
        longest = io_side(layout, i) > io_side(layout, longest) ? i : longest;
    }
    return longest;
}

/* Arrays have their samples along the last axis that is longer than 1. In text and MATLAB, lines
 * are as often columns, and there are no arrays of one axis. */
static bool find_axis(io_job *job, const io_reader *reader, bool needs_axis, io_lines *lines) {
    io_layout *layout = &lines->layout;
    const io_axes *named = layout->framing.named;
    const bool is_table = reader->is_text || reader->is_matlab;
    if (layout->ends_in_channels || (named && named->found.sample >= 0)) {
        lines->axis = named ? named->found.sample : layout->axes - 2;
        return true;
    }
    if (is_table && layout->axes == 2 && layout->cols == 1) {
        io_set_shape(layout, (const int64_t[]){layout->rows}, 1);
    }
    lines->axis = layout->axes - 1;
    for (int i = lines->axis - 1; i >= 0 && io_side(layout, lines->axis) == 1; i--) {
        lines->axis = io_side(layout, i) > 1 ? i : lines->axis;
    }
    const int longest = longest_axis(layout);
    const long long length = io_side(layout, lines->axis);
    const long long other = io_side(layout, longest);
    if (!needs_axis || other == length) {
        return true;
    }
    if (is_table) {
        return IO_MISUSE(
            &job->error,
            "the samples of %s may run down (%lld) or across (%lld): pass --axis %d if "
            "they run down, or else --axis=-1%s",
            reader->path, other, length, longest,
            layout->axes == 2 ? "; " VC_OPTION_MARK "column N takes one column" : "");
    }
    if (length <= SHORT_LINE && other >= 4 * length &&
        (layout->rows >= 4 * length || length < 16)) {
        io_remark(job, true,
                  "taking %s as lines of %lld samples; if its samples run down, pass --axis %d",
                  reader->path, length, reader->is_batch ? longest : 0);
    }
    return true;
}

/* --axis counts the axes of one band of a raster. */
static bool take_axis(io_job *job, const io_reader *reader, io_lines *lines) {
    const int axes = reader->is_batch ? lines->layout.axes : (int)vc_min(lines->layout.axes, 2);
    int64_t axis = 0;
    if (!io_take_integer(job, "axis", -axes, axes - 1, &axis)) {
        return false;
    }
    lines->axis = lines->layout.axes - axes + (int)vc_modulo(axis, axes);
    return !io_option(job, "column") || vc_modulo(axis, axes) == 0 ||
           IO_MISUSE(&job->error, "--column takes samples that run down, so leave out --axis");
}

/* Keeps one column, as a line. */
static bool take_column(io_job *job, io_lines *lines, io_source *source) {
    io_layout *layout = &lines->layout;
    if (layout->axes != 2) {
        return IO_MISUSE(&job->error, "--column needs a table, but %s has %d axes", job->input,
                         layout->axes);
    }
    if (!io_take_integer(job, "column", 1, layout->cols, &source->column)) {
        return false;
    }
    source->column--;
    lines->axis = 0;
    source->stored = io_all_lines(lines);
    return io_set_shape(layout, (const int64_t[]){layout->rows}, 1);
}

bool io_open_lines(io_job *job, io_reader *reader, bool needs_axis, io_lines *lines,
                   io_source *source) {
    io_layout *layout = &lines->layout;
    *lines = (io_lines){.layout = reader->layout};
    *source = (io_source){.reader = reader};
    layout->place = (io_place){0};
    layout->palette.count = 0;
    layout->look = (io_look){0};
    layout->nodata.kind = VICINAL_NUMBER_NONE;
    if (!reader->is_batch && layout->axes < 3 && layout->bands > 1) {
        io_set_shape(layout, (const int64_t[]){layout->bands, layout->rows, layout->cols}, 3);
    }
    if (!(io_option(job, "axis") || io_option(job, "column")
              ? take_axis(job, reader, lines)
              : find_axis(job, reader, needs_axis, lines))) {
        return false;
    }
    source->stored = io_all_lines(lines);
    return !io_option(job, "column") || take_column(job, lines, source);
}

vc_box io_all_lines(const io_lines *lines) {
    int64_t sides[3] = {1, 1, 1};
    for (int i = 0; i < lines->layout.axes; i++) {
        sides[(i >= lines->axis) + (i > lines->axis)] *= io_side(&lines->layout, i);
    }
    return (vc_box){0, 0, 0, sides[0], sides[1], sides[2]};
}

void io_resize_axis(io_lines *lines, int axis, int64_t length, double spacing) {
    io_layout *layout = &lines->layout;
    int64_t shape[IO_MAX_AXES];
    for (int i = 0; i < layout->axes; i++) {
        shape[i] = i == axis ? length : io_side(layout, i);
    }
    io_set_shape(layout, shape, layout->axes);
    const int from_last = layout->axes - 1 - layout->ends_in_channels - axis;
    if (from_last >= 0 && from_last < VC_COUNT(layout->spacing)) {
        layout->spacing[from_last] *= spacing;
    }
    if (spacing != 1) {
        layout->framing.thinned = axis;
        layout->framing.step = (int64_t)spacing;
        layout->vtk = NULL;
    }
}
