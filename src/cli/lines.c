#include "cli/lines.h"

#include "core/cell.h"

#include <stdlib.h>

#define SHORT_LINE 256

bool cli_allocate_lines(cli_run *run, cli_lines *lines) {
    lines->cells = malloc((size_t)io_bytes(&lines->layout) + 1);
    return lines->cells || IO_FAIL(&run->error, "out of memory: the lines need %.0f MB",
                                   (double)io_bytes(&lines->layout) / 1e6);
}

/* Text and MATLAB have no arrays of one axis, so there a lone column is a line. */
static bool take_axis(cli_run *run, const io_reader *reader, cli_lines *lines) {
    io_layout *layout = &lines->layout;
    const bool is_given = cli_value(run, "axis") || cli_value(run, "column");
    int64_t axis = -1;
    if (!is_given && (reader->is_text || reader->has_variables) && layout->axes == 2 &&
        layout->cols == 1) {
        io_set_shape(layout, (const int64_t[]){layout->rows}, 1);
    }
    if (!cli_integer(run, "axis", -layout->axes, layout->axes - 1, &axis)) {
        return false;
    }
    lines->axis = (int)vc_modulo(axis, layout->axes);
    if (reader->is_ambiguous) {
        cli_remark(
            run, true,
            layout->axes == 1
                ? "taking %s as one column with decimal commas; for two columns, pass --axis 0 or "
                  "--column"
                : "taking %s as two columns; for decimal commas, leave out --axis and --column",
            reader->path);
    } else if (!is_given && layout->cols <= SHORT_LINE && layout->cols > 0 &&
               vc_max(layout->rows, layout->bands) >= 4 * layout->cols &&
               (layout->rows >= 4 * layout->cols || layout->cols < 16)) {
        cli_remark(
            run, true,
            "taking %s as %lld lines of %lld samples; if its samples run down, pass --axis %d",
            reader->path, (long long)layout->bands * layout->rows, (long long)layout->cols,
            layout->bands > layout->rows ? 0 : layout->axes - 2);
    }
    return true;
}

/* Keeps one column, as a line. */
static bool take_column(cli_run *run, cli_lines *lines) {
    io_layout *layout = &lines->layout;
    const int64_t size = vc_type_size(layout->type);
    int64_t column = 0;
    if (layout->axes != 2) {
        return IO_MISUSE(&run->error, "--column needs a table, but %s has %d axes",
                         run->operands[0], layout->axes);
    }
    if (!cli_integer(run, "column", 1, layout->cols, &column)) {
        return false;
    }
    for (int64_t i = 0; i < layout->rows; i++) {
        memmove(lines->cells + i * size, lines->cells + (i * layout->cols + column - 1) * size,
                (size_t)size);
    }
    lines->axis = 0;
    return io_set_shape(layout, (const int64_t[]){layout->rows}, 1);
}

bool cli_read_lines(cli_run *run, io_reader *reader, cli_lines *lines) {
    const io_layout *stored = &reader->layout;
    *lines = (cli_lines){.layout = *stored, .is_swapped = reader->is_swapped};
    lines->layout.place = (io_place){0};
    lines->layout.palette.count = 0;
    lines->layout.nodata.kind = VICINAL_NUMBER_NONE;
    if (!reader->is_batch && stored->bands > 1) {
        lines->layout.bands = 1;
        cli_remark(run, false, "reading band 1 of %lld", (long long)stored->bands);
    }
    if (!take_axis(run, reader, lines) || !cli_allocate_lines(run, lines)) {
        return false;
    }
    const int64_t band_bytes = stored->rows * stored->cols * vc_type_size(stored->type);
    for (int64_t band = 0; band < lines->layout.bands && band_bytes > 0; band++) {
        if (!reader->read(reader, band, 0, stored->rows, lines->cells + band * band_bytes, NULL,
                          &run->error)) {
            return false;
        }
    }
    return !cli_value(run, "column") || take_column(run, lines);
}

vicinal_view cli_lines_view(const cli_lines *lines) {
    int64_t sides[3] = {1, 1, 1};
    for (int i = 0; i < lines->layout.axes; i++) {
        sides[(i >= lines->axis) + (i > lines->axis)] *= io_side(&lines->layout, i);
    }
    vicinal_view view = vicinal_host_view(lines->cells, lines->layout.type, sides[1], sides[2]);
    view.layers = sides[0];
    view.flags = lines->is_swapped ? VICINAL_SWAPPED : 0;
    return view;
}

void cli_resize_axis(cli_lines *lines, int axis, int64_t length, double spacing) {
    io_layout *layout = &lines->layout;
    int64_t shape[IO_MAX_AXES];
    for (int i = 0; i < layout->axes; i++) {
        shape[i] = i == axis ? length : io_side(layout, i);
    }
    io_set_shape(layout, shape, layout->axes);
    if (layout->axes - 1 - axis < VC_COUNT(layout->spacing)) {
        layout->spacing[layout->axes - 1 - axis] *= spacing;
    }
}

static double spacing_of(const io_layout *layout, int axis) {
    const int from_last = layout->axes - 1 - axis;
    return axis >= 0 && from_last < VC_COUNT(layout->spacing) ? layout->spacing[from_last] : 0;
}

/* The lines of a frame follow one another along the axis after the samples, or else the one before.
 */
bool cli_take_frame(cli_run *run, cli_lines *lines, bool is_picture) {
    const io_layout *layout = &lines->layout;
    const vicinal_view all = cli_lines_view(lines);
    const bool is_last = lines->axis == layout->axes - 1;
    const int line_axis = is_last ? lines->axis - 1 : lines->axis + 1;
    const int64_t count = line_axis < 0 ? 1 : io_side(layout, line_axis);
    const int64_t frames = all.layers * all.cols / vc_max(count, 1);
    const int64_t inner = is_last ? 1 : all.cols / vc_max(count, 1);
    int64_t frame = 1;
    if (frames == 0 || all.rows == 0) {
        return IO_MISUSE(&run->error, "%s holds no samples to draw", run->operands[0]);
    }
    if (!cli_integer(run, "frame", 1, frames, &frame)) {
        return false;
    }
    if (frames > 1 && !cli_value(run, "frame")) {
        cli_remark(run, false, "drawing frame 1 of %lld; --frame chooses another",
                   (long long)frames);
    }
    const bool runs_down = is_picture || !is_last;
    const int64_t size = vc_type_size(layout->type);
    const char *first =
        lines->cells +
        ((frame - 1) / inner * count * all.rows * inner + (frame - 1) % inner) * size;
    const int64_t line_stride = is_last ? all.layer_stride : inner * size;
    cli_lines one = {.layout = {.type = layout->type,
                                .fs = layout->fs,
                                .full_scale = layout->full_scale,
                                .is_gray = layout->is_gray},
                     .axis = !runs_down};
    io_set_shape(&one.layout,
                 (const int64_t[]){runs_down ? all.rows : count, runs_down ? count : all.rows}, 2);
    one.layout.spacing[runs_down] = spacing_of(layout, lines->axis);
    one.layout.spacing[!runs_down] = spacing_of(layout, line_axis);
    if (!cli_allocate_lines(run, &one)) {
        return false;
    }
    for (int64_t line = 0; line < count; line++) {
        for (int64_t i = 0; i < all.rows; i++) {
            memcpy(one.cells + (runs_down ? i * count + line : line * all.rows + i) * size,
                   first + line * line_stride + i * all.row_stride, (size_t)size);
        }
    }
    free(lines->cells);
    *lines = one;
    return true;
}
