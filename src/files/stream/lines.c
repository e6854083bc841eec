#include "files/stream/lines.h"

#define SHORT_LINE 256

/* A table that can be one column with decimal commas, or two of whole numbers, is the second only
 * if every row has both. Then the flags must tell. */
static io_reader *settle_commas(cli_run *run, io_reader *column, io_read_options options) {
    io_error unused;
    options.prefers_column = false;
    io_reader *pairs = io_open(column->path, &options, &unused);
    io_close(pairs);
    if (!pairs) {
        return column;
    }
    io_set_error(&run->error, true,
                 "%s may be one column with decimal commas, or two columns: pass --decimal-comma, "
                 "or else --column N or --axis 0",
                 column->path);
    io_close(column);
    return NULL;
}

io_reader *cli_open_samples(cli_run *run, size_t cache_bytes) {
    const bool has_commas = cli_value(run, "decimal-comma");
    const bool is_given = cli_value(run, "axis") || cli_value(run, "column");
    io_read_options options = {.cache_bytes = cache_bytes,
                               .is_signal = true,
                               .takes_all_bands = true,
                               .prefers_column = has_commas || !is_given};
    io_raw raw;
    if (!cli_take_raw(run, &raw) || !cli_integer(run, "column", 1, INT64_MAX, &options.column)) {
        return NULL;
    }
    options.raw = raw.axes ? &raw : NULL;
    io_reader *reader = cli_open(run, options);
    if (reader && has_commas && !(reader->is_text && reader->layout.cols == 1)) {
        io_set_error(&run->error, true,
                     "--decimal-comma is for text of one column, which %s is not", reader->path);
        io_close(reader);
        return NULL;
    }
    if (!reader || !reader->is_ambiguous || has_commas) {
        return reader;
    }
    if (is_given && options.column < 2) {
        cli_remark(run, true, "taking %s as two columns; if it is one, pass --decimal-comma",
                   reader->path);
    }
    return is_given ? reader : settle_commas(run, reader, options);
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
static bool find_axis(cli_run *run, const io_reader *reader, bool needs_axis, cli_lines *lines) {
    io_layout *layout = &lines->layout;
    const bool is_table =
        reader->is_text || (reader->has_variables && !io_has_extension(reader->path, "vti"));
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
            &run->error,
            "the samples of %s may run down (%lld) or across (%lld): pass --axis %d if "
            "they run down, or else --axis -1%s",
            reader->path, other, length, longest,
            layout->axes == 2 ? "; --column N takes one column" : "");
    }
    if (length <= SHORT_LINE && other >= 4 * length &&
        (layout->rows >= 4 * length || length < 16)) {
        cli_remark(run, true,
                   "taking %s as lines of %lld samples; if its samples run down, pass --axis %d",
                   reader->path, length, reader->is_batch ? longest : 0);
    }
    return true;
}

/* --axis counts the axes of one band of a raster. */
static bool take_axis(cli_run *run, const io_reader *reader, cli_lines *lines) {
    const int axes = reader->is_batch ? lines->layout.axes : (int)vc_min(lines->layout.axes, 2);
    int64_t axis = 0;
    if (!cli_integer(run, "axis", -axes, axes - 1, &axis)) {
        return false;
    }
    lines->axis = lines->layout.axes - axes + (int)vc_modulo(axis, axes);
    return !cli_value(run, "column") || vc_modulo(axis, axes) == 0 ||
           IO_MISUSE(&run->error, "--column takes samples that run down, so leave out --axis");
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

bool cli_open_lines(cli_run *run, io_reader *reader, bool needs_axis, cli_line_source *source) {
    io_layout *layout = &source->lines.layout;
    *source = (cli_line_source){.reader = reader, .lines.layout = reader->layout};
    layout->place = (io_place){0};
    layout->palette.count = 0;
    layout->nodata.kind = VICINAL_NUMBER_NONE;
    if (!reader->is_batch && layout->bands > 1) {
        io_set_shape(layout, (const int64_t[]){layout->bands, layout->rows, layout->cols}, 3);
    }
    if (!(cli_value(run, "axis") || cli_value(run, "column")
              ? take_axis(run, reader, &source->lines)
              : find_axis(run, reader, needs_axis, &source->lines))) {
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
    char *cells;   /* the next ones */
    uint8_t *mask; /* likewise, or NULL */
    io_error *error;
} mover;

static bool move_window(mover *m, const io_window *window) {
    char *cells = m->cells;
    uint8_t *mask = m->mask;
    m->mask = mask ? mask + window->rows * window->cols : NULL;
    m->cells += window->rows * window->cols * vc_type_size(m->layout->type);
    return (!cli_interrupted || IO_FAIL(m->error, "interrupted")) &&
           (m->reader ? io_read_window(m->reader, window, cells, mask, m->error)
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

// NOLINTBEGIN(readability-non-const-parameter): the mover writes to them
bool cli_read_box(const cli_line_source *source, const vc_box *box, char *cells, uint8_t *mask,
                  io_error *error) {
    // NOLINTEND(readability-non-const-parameter)
    mover m = {source->reader, NULL, &source->reader->layout, cells, mask, error};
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
    mover m = {NULL, output, &lines->layout, (char *)cells, NULL, error};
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
