#include "files/job/window_file.h"

#include "files/job/files.h"

#define CACHE_BYTES (16 << 20)

/* Together, the two options still tell whether a raster spans the globe. */
static bool check_no_cells(io_job *job) {
    const char *shape = io_option(job, "size")     ? "size"
                        : io_option(job, "window") ? "window"
                                                   : NULL;
    const bool has_size = io_option(job, "cell_size");
    return !shape || has_size == (io_option(job, "latitude") != NULL) ||
           IO_MISUSE(&job->error, "--%s has no effect, since --%s counts cells",
                     has_size ? "cell_size" : "latitude", shape);
}

/* A missing weight is outside, as in terra. `first` is the place of the file's first cell. */
static bool read_weights(io_job *job, io_reader *reader, int64_t band, double *first,
                         int64_t pitch) {
    const io_layout *layout = &reader->layout;
    const double nodata = io_stored_value(layout->nodata, layout->type);
    long long missing = 0;
    for (int64_t y = 0; y < layout->rows; y++) {
        double *row = first + y * pitch;
        if (!io_read_rows(reader, band, y, 1, row, NULL, &job->error)) {
            return false;
        }
        /* From the right, a weight covers only cells that are done with. */
        for (int64_t x = layout->cols - 1; x >= 0; x--) {
            const double value = io_cell_value(reader, row, x);
            const bool is_missing = isnan(value) || value == nodata;
            missing += is_missing;
            row[x] = is_missing ? 0 : value;
        }
    }
    if (missing) {
        io_remark(job, false, "cells of %s with no value lie outside the window: %lld",
                  reader->path, missing);
    }
    return true;
}

/* ArcGIS centers an even side on the cell before its middle, as a line of zeros in front does. The
 * sides are checked first, since the file may be a large raster that was named by mistake. */
static bool take_grid(io_job *job, io_reader *reader) {
    const io_layout *layout = &reader->layout;
    const int64_t top = reader->states_sides && layout->rows % 2 == 0;
    const int64_t left = reader->states_sides && layout->cols % 2 == 0;
    const int64_t rows = layout->rows + top;
    const int64_t cols = layout->cols + left;
    vicinal_window box;
    if (layout->bands != 1 &&
        (reader->is_color || layout->axes > 3 || !(reader->is_batch || layout->has_pages))) {
        return IO_MISUSE(&job->error, "--window %s must hold one grid or one volume, not %lld %s",
                         reader->path, (long long)layout->bands,
                         reader->is_color ? "bands that it marks as colors" : "bands");
    }
    vicinal_window_rectangle(&box, sizeof box, rows, cols);
    if (layout->bands != 1) {
        vicinal_window_in_volume(&box, layout->bands);
    }
    if (!io_check(job, vicinal_window_measure(job->context, &box, NULL, NULL, NULL))) {
        return false;
    }
    vicinal_view *array =
        io_keep(job, sizeof *array + (size_t)(layout->bands * rows * cols) * sizeof(double));
    if (!array) {
        return false;
    }
    *array = vicinal_host_view(array + 1, VICINAL_FLOAT64, rows, cols);
    array->layers = layout->bands;
    io_pass(job, (vicinal_option){"window", .text = reader->path, .array = array});
    bool ok = true;
    for (int64_t z = 0; ok && z < layout->bands; z++) {
        ok = read_weights(job, reader, z, (double *)array->data + (z * rows + top) * cols + left,
                          cols);
    }
    return ok;
}

bool io_take_window_file(io_job *job) {
    const char *path = io_passed(job, "window").text;
    const io_read_options options = {
        .cache_bytes = CACHE_BYTES, .is_window = true, .prefers_column = true};
    if (!check_no_cells(job)) {
        return false;
    }
    io_reader *reader = path ? io_open_path(job, path, options) : NULL;
    const bool ok = !path || (reader && take_grid(job, reader));
    io_close(reader);
    return ok;
}
