#include "cli/lines.h"

#define SHORT_LINE 256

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
static bool take_column(cli_run *run, cli_line_source *source) {
    io_layout *layout = &source->lines.layout;
    if (layout->axes != 2) {
        return IO_MISUSE(&run->error, "--column needs a table, but %s has %d axes",
                         run->operands[0], layout->axes);
    }
    if (!cli_integer(run, "column", 1, layout->cols, &source->column)) {
        return false;
    }
    source->column--;
    source->lines.axis = 0;
    source->stored = cli_all_lines(&source->lines);
    return io_set_shape(layout, (const int64_t[]){layout->rows}, 1);
}

bool cli_open_lines(cli_run *run, io_reader *reader, cli_line_source *source) {
    io_layout *layout = &source->lines.layout;
    *source = (cli_line_source){.reader = reader, .lines.layout = reader->layout};
    layout->place = (io_place){0};
    layout->palette.count = 0;
    layout->nodata.kind = VICINAL_NUMBER_NONE;
    if (!reader->is_batch && layout->bands > 1) {
        cli_remark(run, false, "reading band 1 of %lld", (long long)layout->bands);
        io_set_shape(layout, (const int64_t[]){layout->rows, layout->cols}, 2);
    }
    if (!take_axis(run, reader, &source->lines)) {
        return false;
    }
    source->stored = cli_all_lines(&source->lines);
    return !cli_value(run, "column") || take_column(run, source);
}

vc_box cli_all_lines(const cli_lines *lines) {
    int64_t sides[3] = {1, 1, 1};
    for (int i = 0; i < lines->layout.axes; i++) {
        sides[(i >= lines->axis) + (i > lines->axis)] *= io_side(&lines->layout, i);
    }
    return (vc_box){0, 0, 0, sides[0], sides[1], sides[2]};
}

vicinal_view cli_box_view(const void *cells, vicinal_type type, const vc_box *box) {
    vicinal_view view = vicinal_host_view(cells, type, box->rows, box->cols);
    view.layers = box->layers;
    return view;
}

/* Moves cells from a reader, or else to an output. */
typedef struct mover {
    io_reader *reader;
    io_output *output;
    const io_layout *layout;
    char *cells; /* the next ones */
    io_error *error;
} mover;

static bool move_window(mover *m, const io_window *window) {
    char *cells = m->cells;
    m->cells += window->rows * window->cols * vc_type_size(m->layout->type);
    return (!cli_interrupted || IO_FAIL(m->error, "interrupted")) &&
           (m->reader ? io_read_window(m->reader, window, cells, NULL, m->error)
                      : io_write_window(m->output, window, cells, m->error));
}

/* Cells that follow one another in the file. */
static bool move_run(mover *m, int64_t first, int64_t count) {
    const int64_t rows = m->layout->rows;
    const int64_t cols = m->layout->cols;
    bool ok = true;
    for (const int64_t end = first + count; ok && first < end;) {
        const int64_t col = first % cols;
        io_window window = {first / cols / rows, first / cols % rows, 1, col,
                            vc_min(cols - col, end - first)};
        window.rows = window.cols < cols ? 1 : vc_min((end - first) / cols, rows - window.row);
        ok = move_window(m, &window);
        first += window.rows * window.cols;
    }
    return ok;
}

static bool move_box(mover *m, const vc_box *all, const vc_box *box) {
    const int64_t area = all->rows * all->cols;
    if (box->rows * box->cols == area) {
        return move_run(m, box->layer * area, box->layers * area);
    }
    const int64_t rows = box->cols == all->cols ? box->rows : 1;
    bool ok = true;
    for (int64_t layer = box->layer; ok && layer < box->layer + box->layers; layer++) {
        if (all->rows == m->layout->rows && all->cols == m->layout->cols) {
            ok = move_window(m, &(io_window){layer, box->row, box->rows, box->col, box->cols});
            continue;
        }
        for (int64_t row = box->row; ok && row < box->row + box->rows; row += rows) {
            ok = move_run(m, layer * area + row * all->cols + box->col, rows * box->cols);
        }
    }
    return ok;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the mover writes to them
bool cli_read_box(const cli_line_source *source, const vc_box *box, char *cells, io_error *error) {
    mover m = {source->reader, NULL, &source->reader->layout, cells, error};
    vc_box part = *box;
    bool ok = true;
    part.col += source->column;
    for (int64_t done = 0; ok && done < box->rows; done += part.rows) {
        part.row = vc_modulo(box->row + done, source->stored.rows);
        part.rows = vc_min(box->rows - done, source->stored.rows - part.row);
        ok = move_box(&m, &source->stored, &part);
    }
    return ok;
}

bool cli_write_box(io_output *output, const cli_lines *lines, const vc_box *box, const char *cells,
                   io_error *error) {
    mover m = {NULL, output, &lines->layout, (char *)cells, error};
    const vc_box all = cli_all_lines(lines);
    return move_box(&m, &all, box);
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
