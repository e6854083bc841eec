/* Labels from arrays, rasters and pictures. */
#include "cli/labels.h"

#include "cli/budget.h"
#include "core/cell.h"

#include <stdlib.h>

vicinal_view cli_labels_view(const cli_labels *labels) {
    vicinal_view view =
        vicinal_host_view(labels->cells, VICINAL_UINT32, labels->layout.rows, labels->layout.cols);
    view.layers = labels->layout.bands;
    return view;
}

bool cli_allocate_labels(cli_run *run, cli_labels *labels) {
    /* Growth keeps bits on each cell, and each of these flags takes another plane. */
    const double planes =
        1.1 + (cli_value(run, "verify") != NULL) + (cli_value(run, "view") != NULL) +
        (cli_value(run, "view") || cli_value(run, "animate") || io_names_picture(run->operands[1]));
    labels->layout.type = VICINAL_UINT32;
    if (!cli_afford(run, planes * (double)io_bytes(&labels->layout), "the whole grid")) {
        return false;
    }
    labels->cells = calloc((size_t)cli_label_count(labels) + 1, sizeof *labels->cells);
    return labels->cells || IO_FAIL(&run->error, "out of memory: the grains need %.0f MB",
                                    (double)io_bytes(&labels->layout) / 1e6);
}

typedef struct reading {
    cli_run *run;
    io_reader *reader;
    bool by_color;
    double nodata;
    int64_t holes;
    char *cells;
    uint8_t *mask;
} reading;

/* NaN where the cell is invalid. */
static double value_at(const reading *r, int64_t i) {
    const double value = io_cell_value(r->reader, r->cells, i);

    return (r->reader->has_mask && r->mask[i]) || value == r->nodata ? NAN : value;
}

/* Adds a band's part to a pixel's color. What is transparent is white. */
static uint32_t next_color(const io_reader *reader, uint32_t color, double value) {
    if (isnan(value)) {
        return CLI_WHITE;
    }
    if (!reader->layout.palette.count) {
        return (color << 8 | (uint32_t)value >> (reader->layout.type == VICINAL_UINT16 ? 8 : 0)) &
               CLI_WHITE;
    }
    const uint8_t *listed = reader->layout.palette.colors[(int)value % 256];
    return listed[3] ? (uint32_t)(listed[0] << 16 | listed[1] << 8 | listed[2]) : CLI_WHITE;
}

static bool read_band(reading *r, int64_t band, uint32_t *labels) {
    io_reader *reader = r->reader;
    const int64_t cols = reader->layout.cols;
    for (int64_t top = 0; top < reader->layout.rows; top += IO_STRIP_ROWS) {
        const int64_t rows = vc_min(IO_STRIP_ROWS, reader->layout.rows - top);
        if (!io_read_rows(reader, band, top, rows, r->cells, reader->has_mask ? r->mask : NULL,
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
            r->holes += isnan(value);
            *labels = r->by_color ? next_color(reader, *labels, value) : (uint32_t)label;
        }
    }
    return true;
}

bool cli_read_labels(cli_run *run, io_reader *reader, bool are_nuclei, cli_labels *labels) {
    const io_layout *stored = &reader->layout;
    const bool is_picture = !reader->is_batch && !stored->place.has_transform &&
                            (stored->type == VICINAL_UINT8 || stored->type == VICINAL_UINT16);
    const bool is_volume = reader->is_batch || (stored->bands > 1 && !reader->is_color &&
                                                !(is_picture && reader->has_alpha));
    const bool by_color =
        is_picture && !is_volume &&
        (reader->is_color || stored->palette.count || (reader->has_mask && stored->bands == 2));
    reading r = {.run = run,
                 .reader = reader,
                 .by_color = by_color,
                 .nodata = io_stored_value(stored->nodata, stored->type)};
    labels->layout = *stored;
    labels->layout.nodata.kind = VICINAL_NUMBER_NONE;
    labels->layout.palette.count = 0;
    if (reader->is_batch && stored->axes > 3) {
        return IO_MISUSE(&run->error, "%s has %d axes, but grains lie in a plane or a volume",
                         reader->path, stored->axes);
    }
    if (!reader->is_batch) {
        const int64_t shape[3] = {stored->bands, stored->rows, stored->cols};
        io_set_shape(&labels->layout, shape + !is_volume, 2 + is_volume);
    }
    if (!is_volume && !is_picture && stored->bands > 1) {
        cli_remark(run, false, "reading band 1 of %lld", (long long)stored->bands);
    }
    const size_t strip = (size_t)(vc_min(IO_STRIP_ROWS, stored->rows) * stored->cols);
    r.cells = cli_allocate(run, (int64_t)strip, sizeof(double) + 1);
    bool ok = r.cells && cli_allocate_labels(run, labels);
    r.mask = ok ? (uint8_t *)r.cells + strip * sizeof(double) : NULL;
    for (int64_t i = 0; ok && strip && i < (by_color ? 3 : labels->layout.bands); i++) {
        ok = by_color ? read_band(&r, reader->is_color ? i : 0, labels->cells)
                      : read_band(&r, i, labels->cells + i * stored->rows * stored->cols);
    }
    free(r.cells);
    if (r.holes && !by_color && !are_nuclei) {
        cli_remark(run, true,
                   "%lld cells of %s have no data: they get the label 0, and move like any grain",
                   (long long)r.holes, reader->path);
    }
    return ok && (!is_picture || is_volume ||
                  cli_label_picture(run, labels,
                                    by_color ? CLI_WHITE : (uint32_t)vc_type_max(stored->type),
                                    are_nuclei));
}
