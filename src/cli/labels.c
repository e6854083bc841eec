/* Labels from arrays, rasters and pictures. */
#include "cli/labels.h"

#include "core/cell.h"

#include <stdlib.h>

#define WHITE 0xffffffU

vicinal_view cli_labels_view(const cli_labels *labels) {
    vicinal_view view =
        vicinal_host_view(labels->cells, VICINAL_UINT32, labels->layout.rows, labels->layout.cols);
    view.layers = labels->layout.bands;
    return view;
}

bool cli_allocate_labels(cli_run *run, cli_labels *labels) {
    labels->layout.type = VICINAL_UINT32;
    labels->cells = calloc((size_t)cli_label_count(labels) + 1, sizeof *labels->cells);
    return labels->cells || IO_FAIL(&run->error, "out of memory: the grains need %.0f MB",
                                    (double)io_bytes(&labels->layout) / 1e6);
}

typedef struct reading {
    cli_run *run;
    io_reader *reader;
    bool by_color;
    char *cells;
    uint8_t *mask;
} reading;

/* NaN where the cell is invalid. */
static double value_at(const reading *r, int64_t i) {
    const io_layout *layout = &r->reader->layout;
    const double value = io_cell_value(r->reader, r->cells, i);
    const double nodata = io_number_value(layout->nodata);
    return (r->reader->has_mask && r->mask[i]) ||
                   value == (layout->type == VICINAL_FLOAT32 ? (float)nodata : nodata)
               ? NAN
               : value;
}

/* Adds a band's part to a pixel's color. What is transparent is white. */
static uint32_t next_color(const io_reader *reader, uint32_t color, double value) {
    if (isnan(value)) {
        return WHITE;
    }
    if (reader->is_color) {
        return (color << 8 | (uint32_t)value >> (reader->layout.type == VICINAL_UINT16 ? 8 : 0)) &
               WHITE;
    }
    const uint8_t *listed = reader->layout.palette.colors[(int)value % 256];
    return listed[3] ? (uint32_t)(listed[0] << 16 | listed[1] << 8 | listed[2]) : WHITE;
}

static bool read_band(const reading *r, int64_t band, uint32_t *labels) {
    io_reader *reader = r->reader;
    const int64_t cols = reader->layout.cols;
    for (int64_t top = 0; top < reader->layout.rows; top += IO_STRIP_ROWS) {
        const int64_t rows = vc_min(IO_STRIP_ROWS, reader->layout.rows - top);
        if (!reader->read(reader, band, top, rows, r->cells, reader->has_mask ? r->mask : NULL,
                          &r->run->error)) {
            return false;
        }
        for (int64_t i = 0; i < rows * cols; i++, labels++) {
            const double value = value_at(r, i);
            const double label = isnan(value) ? 0 : value + reader->counts_from_zero;
            if (label < 0 || label > UINT32_MAX || label != floor(label)) {
                return IO_MISUSE(&r->run->error,
                                 "%s holds %.17g in layer %lld, row %lld, column %lld, but labels "
                                 "are whole numbers from 0 to %u",
                                 reader->path, value, (long long)band, (long long)(top + i / cols),
                                 (long long)(i % cols), UINT32_MAX);
            }
            *labels = r->by_color ? next_color(reader, *labels, value) : (uint32_t)label;
        }
    }
    return true;
}

/* In the order in which they first appear. */
static bool number_colors(cli_run *run, cli_labels *labels, bool skips_black) {
    uint32_t *numbers = calloc(WHITE + 1, sizeof *numbers);
    uint32_t count = 0;
    for (int64_t i = 0; numbers && i < cli_label_count(labels); i++) {
        const uint32_t color = labels->cells[i];
        if (!numbers[color] && color != WHITE && (color || !skips_black)) {
            numbers[color] = ++count;
        }
        labels->cells[i] = numbers[color];
    }
    const bool ok = numbers || IO_FAIL(&run->error, "out of memory");
    free(numbers);
    return ok;
}

/* The cells of the rarer of black and white become UINT32_MAX, and the others 0. Gives their
 * number, or 0, with nothing changed, unless there are just those two. */
static int64_t mark_spots(cli_labels *labels, uint32_t white) {
    const int64_t count = cli_label_count(labels);
    int64_t whites = 0;
    for (int64_t i = 0; i < count; i++) {
        if (labels->cells[i] && labels->cells[i] != white) {
            return 0;
        }
        whites += labels->cells[i] == white;
    }
    const int64_t spots = vc_min(whites, count - whites);
    for (int64_t i = 0; spots && i < count; i++) {
        labels->cells[i] = (labels->cells[i] == white) == (spots == whites) ? UINT32_MAX : 0;
    }
    return spots;
}

/* Marked cells that touch, at corners too, get one label. */
static bool number_spots(cli_run *run, cli_labels *labels, int64_t marked) {
    const int64_t cols = labels->layout.cols;
    int64_t *stack = malloc((size_t)marked * sizeof *stack);
    uint32_t count = 0;
    for (int64_t i = 0; stack && i < cli_label_count(labels); i++) {
        int64_t depth = 0;
        if (labels->cells[i] == UINT32_MAX) {
            labels->cells[stack[depth++] = i] = ++count;
        }
        while (depth > 0) {
            const int64_t cell = stack[--depth];
            for (int near = 0; near < 9; near++) {
                const int64_t y = vc_clamp(cell / cols + near / 3 - 1, 0, labels->layout.rows - 1);
                const int64_t at = y * cols + vc_clamp(cell % cols + near % 3 - 1, 0, cols - 1);
                if (labels->cells[at] == UINT32_MAX) {
                    labels->cells[stack[depth++] = at] = count;
                }
            }
        }
    }
    const bool ok = stack || IO_FAIL(&run->error, "out of memory");
    free(stack);
    cli_remark(run, false, "the picture is black and white: taking its %u spots as nuclei", count);
    return ok;
}

bool cli_read_labels(cli_run *run, io_reader *reader, bool are_nuclei, cli_labels *labels) {
    const io_layout *stored = &reader->layout;
    const bool is_picture = !reader->is_batch && !stored->place.has_transform &&
                            (stored->type == VICINAL_UINT8 || stored->type == VICINAL_UINT16);
    reading r = {run, reader, is_picture && (reader->is_color || stored->palette.count), NULL,
                 NULL};
    labels->layout = *stored;
    labels->layout.nodata.kind = VICINAL_NUMBER_NONE;
    labels->layout.palette.count = 0;
    if (reader->is_batch && stored->axes > 3) {
        return IO_MISUSE(&run->error, "%s has %d axes, but grains lie in a plane or a volume",
                         reader->path, stored->axes);
    }
    if (!reader->is_batch) {
        io_set_shape(&labels->layout, (const int64_t[]){stored->rows, stored->cols}, 2);
    }
    if (!reader->is_batch && !is_picture && stored->bands > 1) {
        cli_remark(run, false, "reading band 1 of %lld", (long long)stored->bands);
    }
    const size_t strip = (size_t)(vc_min(IO_STRIP_ROWS, stored->rows) * stored->cols);
    r.cells = malloc(strip * (sizeof(double) + 1) + 1);
    bool ok =
        (r.cells || IO_FAIL(&run->error, "out of memory")) && cli_allocate_labels(run, labels);
    r.mask = ok ? (uint8_t *)r.cells + strip * sizeof(double) : NULL;
    for (int64_t band = 0;
         ok && strip && band < (r.by_color && reader->is_color ? 3 : labels->layout.bands);
         band++) {
        ok = read_band(&r, band,
                       labels->cells + (r.by_color ? 0 : band * stored->rows * stored->cols));
    }
    free(r.cells);
    const int64_t marked =
        ok && is_picture && are_nuclei
            ? mark_spots(labels, r.by_color ? WHITE : (uint32_t)vc_type_max(stored->type))
            : 0;
    return ok && (marked ? number_spots(run, labels, marked)
                         : !r.by_color || number_colors(run, labels, are_nuclei));
}
