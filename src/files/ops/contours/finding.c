#include "files/ops/contours/finding.h"

#include "files/job/budget.h"

#include <stdlib.h>

#define READ_CELLS (1 << 22) /* at once, between looks at Ctrl-C */

bool io_finding_open(io_job *job, io_finding *f, io_reading reading) {
    *f = (io_finding){0};
    if (!io_shapes_begin(job, &f->task) || !io_open_rasters(job, &f->input, reading) ||
        !io_shapes_create(&f->task, f->input.reader)) {
        return false;
    }
    const io_reader *reader = f->input.reader;
    const io_layout *layout = &reader->layout;
    f->task.first_layer = f->input.first_band;
    f->task.shapes.has_layers =
        ((reader->is_batch || layout->has_pages) && layout->axes > 2) || f->input.bands > 1;
    io_describe_reader(&f->described, reader, &f->input.stream.whole);
    if (!f->task.pen.format->is_picture) {
        return true;
    }
    if (f->input.bands > 1) {
        io_remark(job, false, "drawing image 1 of %lld; --band chooses another",
                  (long long)f->input.bands);
        f->input.bands = f->input.stream.all.layers = 1;
    }
    const bool keeps_colors = layout->palette.count && !f->input.is_image;
    f->task.shapes.backdrop =
        (io_backdrop){reader, .palette = keeps_colors ? &layout->palette : NULL,
                      .nodata = io_stored_value(layout->nodata, layout->type)};
    return f->input.bands > 0 || IO_MISUSE(&job->error, "%s holds no image to draw", reader->path);
}

bool io_finding_place(io_finding *f, bool are_centers) {
    const io_layout *layout = &f->input.reader->layout;
    const io_axes *named = layout->framing.named;
    vicinal_grid grid = f->described.grid;
    if (!layout->place.has_transform && named && named->unplaced) {
        io_remark(
            f->task.job, true,
            "the contours are in rows and columns, since the coordinate %s gives no transform",
            named->unplaced);
    }
    f->task.are_centers = are_centers;
    f->task.shapes.place = layout->place;
    return io_place_features(&f->task, &grid, layout->rows, layout->cols);
}

static bool read_cells(io_finding *f, int64_t count) {
    io_job *job = f->task.job;
    io_reader *reader = f->input.reader;
    const int64_t rows = reader->layout.rows;
    const int64_t cols = reader->layout.cols;
    const int size = vc_type_size(reader->layout.type);
    for (int64_t done = 0; done < count;) {
        const int64_t row = done / cols % rows;
        const int64_t strip = vc_min(vc_round_up(READ_CELLS / cols + 1, IO_STRIP_ROWS), rows - row);
        if (!io_progress(job, (double)done / (double)count) ||
            !io_read_rows(reader, f->input.first_band + done / cols / rows, row, strip,
                          f->cells + done * size, f->invalid ? f->invalid + done : NULL,
                          &job->error)) {
            return false;
        }
        done += strip * cols;
    }
    return true;
}

/* The mask serves the backdrop, which knows only the file's own NoData. */
static bool mask_given_nodata(io_finding *f, int64_t count) {
    io_job *job = f->task.job;
    const io_reader *reader = f->input.reader;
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

bool io_finding_read(io_finding *f, double work) {
    io_job *job = f->task.job;
    const io_reader *reader = f->input.reader;
    const int64_t count = io_box_cells(&f->input.stream.all);
    const int size = vc_type_size(reader->layout.type);
    io_step(job, 0, 0.3);
    if (!io_afford(job, (double)count * (size + reader->has_mask + work), IO_WHOLE_INPUT) ||
        !(f->cells = io_calloc(job, count, (size_t)size)) ||
        (reader->has_mask && !(f->invalid = io_calloc(job, count, 1))) || !read_cells(f, count)) {
        return false;
    }
    io_cut_part(&f->image, &f->described, &f->input.stream.all, f->cells, f->invalid);
    const bool ok = !f->task.shapes.backdrop.reader || mask_given_nodata(f, count);
    f->task.shapes.backdrop.cells = f->cells;
    f->task.shapes.backdrop.mask = f->invalid;
    return ok;
}

static bool reserve(void *user, vicinal_contours *r) {
    io_job *job = user;
    r->contour_room = r->count;
    r->point_room = r->length;
    return (r->x = io_calloc(job, r->length, 2 * vicinal_type_size(r->type))) &&
           (r->offsets = io_calloc(job, r->count + 1, sizeof(int64_t))) &&
           (r->parent = io_calloc(job, r->count, sizeof *r->parent)) &&
           (r->layer = io_calloc(job, r->count, sizeof *r->layer)) &&
           (r->feature = io_calloc(job, r->count, sizeof *r->feature)) &&
           (!r->is_open || (r->closed = io_calloc(job, r->count, 1))) &&
           (!r->value_type ||
            (r->value = io_calloc(job, r->count, vicinal_type_size(r->value_type))));
}

vicinal_contours io_new_result(io_job *job) {
    vicinal_contours result;
    vicinal_contours_defaults(&result, sizeof result);
    result.reserve = reserve;
    result.user = job;
    return result;
}

void io_free_result(const vicinal_contours *r) {
    void *const arrays[] = {r->x, r->offsets, r->parent, r->layer, r->feature, r->closed, r->value};
    for (int i = 0; i < VC_COUNT(arrays); i++) {
        free(arrays[i]);
    }
}

bool io_find(io_job *job, vicinal_grid *grid, vicinal_contours *found) {
    vicinal_request request = io_request(job, &(vicinal_data){.grid = grid}, 1);
    request.outputs = &(vicinal_data){.contours = found};
    request.output_count = 1;
    return io_record(job, vicinal_call(job->context, &request));
}

bool io_find_features(io_finding *f) {
    io_job *job = f->task.job;
    vicinal_contours found = io_new_result(job);
    io_step(job, job->to, 0.5);
    bool ok = io_find(job, &f->image.grid, &found);
    io_step(job, job->to, 1);
    ok =
        ok && io_finding_place(f, !found.are_polygons) && io_write_features(&f->task, &found, NULL);
    io_free_result(&found);
    return ok;
}

bool io_finding_end(io_finding *f, bool is_well) {
    const bool ok = io_shapes_end(&f->task, is_well);
    io_close_rasters(&f->input);
    free(f->cells);
    free(f->invalid);
    return ok;
}
