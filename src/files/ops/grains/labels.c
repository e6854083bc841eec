/* Labels from arrays, rasters and pictures. */
#include "files/ops/grains/labels.h"

#include "base/cell.h"
#include "files/job/budget.h"
#include "files/ops/grains/picture.h"
#include "files/ops/volumes.h"

#include <stdlib.h>

vicinal_grid *io_labels_part(io_part *part, const io_labels *labels, int64_t first,
                             int64_t layers) {
    const io_layout *layout = &labels->layout;
    const int64_t skipped = first * layout->rows * layout->cols;
    vicinal_grid *grid = io_plain_part(part, labels->cells + skipped, VICINAL_UINT32,
                                       &(vc_box){0, 0, 0, layers, layout->rows, layout->cols});
    if (layout->place.has_transform && layout->place.is_geographic) {
        grid->transform = layout->place.transform;
        grid->system = VICINAL_SYSTEM_GEOGRAPHIC;
        grid->unit = layout->place.unit;
    }
    const io_framing *framing = &layout->framing;
    for (int i = 0; framing->named && framing->axes == 3 && i < 3; i++) {
        const int8_t axis = framing->sources[i];
        part->names[i] = axis < 0 ? NULL : framing->named->names[axis];
        grid->names = part->names;
    }
    grid->nodata = layout->nodata;
    grid->mask = labels->mask ? labels->mask + skipped : NULL;
    return grid;
}

/* Growth keeps bits on each cell, and each of these flags takes another plane. So does counting
 * the grains where 0 or a missing cell must be relabeled first. */
static bool afford(io_job *job, const io_labels *labels, double more_planes) {
    const bool relabels = io_option(job, "zero") || labels->layout.nodata.kind || labels->mask;
    const double planes = 1.1 + relabels + job->settings.verify + (io_option(job, "view") != NULL) +
                          (io_option(job, "view") || io_option(job, "animate") ||
                           io_path_is(job->output, IO_OF_LEVELS));
    return io_afford(job, (planes + more_planes) * (double)io_bytes(&labels->layout),
                     "the whole grid");
}

bool io_allocate_labels(io_job *job, io_labels *labels) {
    labels->layout.type = VICINAL_UINT32;
    if (!afford(job, labels, 0)) {
        return false;
    }
    labels->cells = calloc((size_t)io_label_count(labels) + 1, sizeof *labels->cells);
    return labels->cells || IO_FAIL(&job->error, "out of memory: the grains need %.0f MB",
                                    (double)io_bytes(&labels->layout) / 1e6);
}

io_reader *io_arrange_labels(io_reader *file, const io_read_options *options, io_error *error) {
    const io_axes *named = file ? file->layout.framing.named : NULL;
    return named && named->place.has_transform ? io_as_plane(file, options, error) : file;
}

typedef struct reading {
    io_job *job;
    io_reader *reader;
    io_labels *labels;
    bool by_color, drops_bits;
    double nodata[2]; /* the file's and the user's; NaN for none */
    int64_t zeros;
    char *cells;
    uint8_t *mask;
} reading;

/* NaN where the cell is missing. */
static double value_at(const reading *r, int64_t i) {
    const io_palette *palette = &r->reader->layout.palette;
    const double value = io_cell_value(r->reader, r->cells, i);
    const bool is_clear = r->by_color && palette->count && !palette->colors[(int)value % 256][3];
    return (r->reader->has_mask && r->mask[i]) || is_clear || value == r->nodata[0] ||
                   value == r->nodata[1]
               ? NAN
               : value;
}

/* Adds a band's part to a pixel's color. */
static uint32_t next_color(reading *r, uint32_t color, uint32_t sample) {
    const io_layout *stored = &r->reader->layout;
    if (stored->palette.count) {
        const uint8_t *listed = stored->palette.colors[sample % 256];
        return (uint32_t)(listed[0] << 16 | listed[1] << 8 | listed[2]);
    }
    if (stored->type == VICINAL_UINT16) {
        r->drops_bits = r->drops_bits || (sample % 256 && sample % 257);
        sample >>= 8;
    }
    return (color << 8 | sample) & IO_WHITE;
}

static bool mask_cell(reading *r, int64_t cell) {
    io_labels *labels = r->labels;
    if (!labels->mask && !(afford(r->job, labels, 1.25) &&
                           (labels->mask = io_calloc(r->job, io_label_count(labels), 1)))) {
        return false;
    }
    labels->mask[cell] = 1;
    return true;
}

/* `cell` is where the band's first goes. */
static bool read_band(reading *r, int64_t band, int64_t cell) {
    io_reader *reader = r->reader;
    uint32_t *labels = r->labels->cells;
    const int64_t cols = reader->layout.cols;
    for (int64_t top = 0; top < reader->layout.rows; top += IO_STRIP_ROWS) {
        const int64_t rows = vc_min(IO_STRIP_ROWS, reader->layout.rows - top);
        if (!io_read_rows(reader, band, top, rows, r->cells, reader->has_mask ? r->mask : NULL,
                          &r->job->error)) {
            return false;
        }
        for (int64_t i = 0; i < rows * cols; i++, cell++) {
            const double value = value_at(r, i);
            const double label = isnan(value) ? 0 : value + reader->counts_from_zero;
            if (label < 0 || label > UINT32_MAX || label != floor(label)) {
                return IO_MISUSE(&r->job->error,
                                 "%s holds %.17g in layer %lld, row %lld, column %lld, but labels "
                                 "are whole numbers from 0 to %u; if it marks missing cells, pass "
                                 "it to --nodata",
                                 reader->path, value, (long long)band, (long long)(top + i / cols),
                                 (long long)(i % cols), UINT32_MAX);
            }
            if (isnan(value) && !mask_cell(r, cell)) {
                return false;
            }
            r->zeros += value == 0;
            labels[cell] =
                r->by_color ? next_color(r, labels[cell], (uint32_t)label) : (uint32_t)label;
        }
    }
    return true;
}

static bool read_cells(reading *r) {
    const io_layout *stored = &r->reader->layout;
    const size_t strip = (size_t)(vc_min(IO_STRIP_ROWS, stored->rows) * stored->cols);
    r->cells = io_calloc(r->job, (int64_t)strip, sizeof(double) + 1);
    bool ok = r->cells && io_allocate_labels(r->job, r->labels);
    r->mask = ok ? (uint8_t *)r->cells + strip * sizeof(double) : NULL;
    for (int64_t i = 0; ok && strip && i < (r->by_color ? 3 : stored->bands); i++) {
        ok = r->by_color ? read_band(r, r->reader->is_color ? i : 0, 0)
                         : read_band(r, i, i * stored->rows * stored->cols);
    }
    free(r->cells);
    return ok;
}

/* Sets the values that are missing, and the NoData that the result should keep. */
static void take_nodata(reading *r, const io_label_request *request) {
    const io_reader *reader = r->reader;
    const vicinal_number stated[2] = {reader->layout.nodata, request->nodata};
    const bool zero_is_empty = request->grows && !io_option(r->job, "missing_as") &&
                               !reader->counts_from_zero && !r->by_color;
    r->labels->layout.nodata.kind = VICINAL_NUMBER_NONE;
    for (int i = 1; i >= 0; i--) {
        const double value =
            reader->is_scaled ? NAN : io_stored_value(stated[i], reader->layout.type);
        r->nodata[i] = zero_is_empty && value == 0 ? NAN : value;
        if (!isnan(r->nodata[i]) && !reader->counts_from_zero) {
            r->labels->layout.nodata = vicinal_real(value);
        }
    }
}

static bool has_palette_of_grains(const io_palette *palette) {
    bool is_same = palette->count == 256;
    for (uint32_t i = 1; is_same && i < VICINAL_BOUNDARY_INDEX; i++) {
        const uint32_t color = vicinal_grain_color(i);
        is_same = memcmp(palette->colors[i], &color, 3) == 0;
    }
    return is_same;
}

/* A place on the ground, or a NoData other than transparency, makes gray levels or a color table
 * those of a raster. */
static bool is_picture(const io_reader *reader) {
    const io_layout *stored = &reader->layout;
    const bool is_raster =
        stored->place.has_transform || (stored->nodata.kind && !reader->has_alpha);
    return !reader->is_batch && (stored->type == VICINAL_UINT8 || stored->type == VICINAL_UINT16) &&
           (!is_raster || reader->is_color || has_palette_of_grains(&stored->palette));
}

/* Refuses numbers that could as well be something other than labels among empty cells. */
static bool check_growth(const reading *r) {
    const io_reader *reader = r->reader;
    const io_layout *grid = &r->labels->layout;
    int64_t filled = 0;
    for (int64_t i = 0; i < io_label_count(r->labels); i++) {
        filled += r->labels->cells[i] != 0;
    }
    if (2 * filled <= io_label_count(r->labels)) {
        return true;
    }
    if (reader->is_vtk && !reader->counts_from_zero && r->zeros) {
        return IO_MISUSE(
            &r->job->error,
            "the 0 in %s may be a grain, which growth would take for empty cells: "
            "pass --as=labels if they are empty, or use vicinal coarsen with --zero=grain",
            reader->path);
    }
    const bool may_be_list = reader->is_text || (reader->is_batch && grid->rows > grid->cols);
    return !(may_be_list && grid->bands == 1 && grid->cols >= 2 && grid->cols <= 4) ||
           IO_MISUSE(&r->job->error,
                     "%s has %lld columns, and may list coordinates: pass --size if it does, or "
                     "--as=labels if it is a grid",
                     reader->path, (long long)grid->cols);
}

/* Files with named axes, and DREAM.3D's, have axes of one cell for a time or a component. */
static void drop_single_axes(io_layout *layout) {
    const int least = layout->framing.named ? 2 : 3;
    for (int i = layout->axes - 1; layout->axes > 3 && i == layout->axes - 1 && layout->cols == 1;
         i--) {
        io_drop_axis(layout, i);
    }
    while (layout->axes > least && io_side(layout, 0) == 1) {
        io_drop_axis(layout, 0);
    }
    layout->framing.band = 1;
}

static bool check_layout(io_job *job, const io_reader *reader, const io_label_request *request,
                         const io_layout *labels, bool is_volume) {
    if (io_name_only_axis(&reader->layout) || reader->layout.look.has_mixed_pages) {
        return IO_MISUSE(&job->error, "the pages of %s are %s, not the layers of one volume",
                         reader->path,
                         reader->layout.look.has_mixed_pages ? "several stacks"
                                                             : io_name_only_axis(&reader->layout));
    }
    if (labels->axes > 3 || strlen(reader->layout.look.page_axes) > 1 ||
        (labels->has_pages && labels->channels > 1) || labels->ends_in_channels) {
        return IO_MISUSE(&job->error, "%s has %d axes, but grains lie in a plane or a volume",
                         reader->path, reader->layout.axes);
    }
    if (reader->is_color && !is_picture(reader)) {
        return IO_MISUSE(&job->error,
                         "%s has colors of %s, but a picture of grains has 8 or 16 bits",
                         reader->path, vicinal_type_name(reader->layout.type));
    }
    if (reader->is_color && request->nodata.kind) {
        return IO_MISUSE(&job->error,
                         "--nodata does not apply: %s is a picture in color, whose "
                         "missing cells are its transparent ones",
                         reader->path);
    }
    if (request->meaning > IO_LABELS) {
        return !is_volume || IO_MISUSE(&job->error, "--as %s reads a drawing, but %s is a volume",
                                       io_option(job, "as"), reader->path);
    }
    const bool may_be_drawing =
        request->grows && !request->meaning && !is_volume && is_picture(reader);
    return !reader->is_lossy || may_be_drawing ||
           IO_MISUSE(
               &job->error,
               "%s cannot hold labels, because lossy compression has changed its values: use a "
               ".png, .tif or "
               ".npy of the grains, or if it is a drawing pass --as=nuclei or --as=boundaries",
               reader->path);
}

bool io_read_labels(io_job *job, io_reader *reader, const io_label_request *request,
                    io_labels *labels) {
    const io_layout *stored = &reader->layout;
    const bool is_volume = stored->bands > 1 && !reader->is_color && !reader->has_alpha;
    const bool is_drawn = is_picture(reader) && !is_volume;
    reading r = {.job = job,
                 .reader = reader,
                 .labels = labels,
                 .by_color = is_drawn && (stored->bands > 1 || stored->palette.count)};
    labels->layout = *stored;
    labels->layout.palette.count = 0;
    labels->layout.look = (io_look){.unit = stored->look.unit,
                                    .density = {stored->look.density[0], stored->look.density[1]},
                                    .side_unit = stored->look.side_unit};
    memcpy(labels->layout.look.sides, stored->look.sides, sizeof stored->look.sides);
    take_nodata(&r, request);
    if (!reader->is_batch) {
        const int64_t shape[3] = {stored->bands, stored->rows, stored->cols};
        io_set_shape(&labels->layout, shape + !is_volume, 2 + is_volume);
    }
    if (reader->is_batch) {
        drop_single_axes(&labels->layout);
    }
    if (!check_layout(job, reader, request, &labels->layout, is_volume) || !read_cells(&r)) {
        return false;
    }
    if (!is_drawn && request->meaning <= IO_LABELS) {
        return request->meaning || !request->grows || check_growth(&r);
    }
    const uint32_t top =
        stored->look.top ? (uint32_t)stored->look.top : (uint32_t)vc_type_max(stored->type);
    io_grain_picture picture = {.job = job,
                                .path = reader->path,
                                .labels = labels,
                                .request = request,
                                .white = r.by_color ? IO_WHITE : top,
                                .holds_numbers = !is_drawn,
                                .is_lossy = reader->is_lossy,
                                .drops_bits = r.drops_bits,
                                .repeats_colors = has_palette_of_grains(&stored->palette),
                                .has_alpha = reader->has_alpha && !request->nodata.kind};
    labels->layout.nodata.kind = VICINAL_NUMBER_NONE;
    return afford(job, labels, 2.25) && io_label_picture(&picture);
}
