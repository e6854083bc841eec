/* Where contours lie on the ground. The library draws the conclusions from these facts. */
#include "files/gdal.h"
#include "files/ops/contours/output.h"

#define CRS84 "urn:ogc:def:crs:OGC:1.3:CRS84"
#define WGS84_NAMES                                                                                \
    CRS84 " urn:ogc:def:crs:OGC::CRS84 urn:ogc:def:crs:EPSG::4326 EPSG:4326 OGC:CRS84"
#define EXTENT_ROWS 1024 /* at which a cylindrical projection's scale is found */
#define SLACK 1e-6       /* degrees by which rounding may carry a point past a pole or the seam */

static const io_place wgs84 = {.is_geographic = true, .unit = 1};

void io_read_shapes_system(io_shapes_task *task) {
    io_shapes *s = &task->shapes;
    if (vc_is_among(s->system, WGS84_NAMES)) {
        s->place = wgs84;
        s->system = CRS84;
    } else if (s->system) {
        io_gdal()->read_system(s->system, &s->place);
    }
    task->owns_system = s->place.dataset;
}

bool io_survey_ground(io_shapes_task *task, vicinal_grid *grid, int64_t rows) {
    const io_place *place = &task->shapes.place;
    if (place->unit > 0) {
        grid->system = place->is_geographic ? VICINAL_SYSTEM_GEOGRAPHIC : VICINAL_SYSTEM_PROJECTED;
        grid->unit = place->unit;
        grid->semi_major_axis = place->semi_major_axis;
        grid->flattening = place->flattening;
    }
    if (grid->system == VICINAL_SYSTEM_PROJECTED && place->dataset) {
        double *latitudes = io_keep(task->job, (size_t)rows * sizeof *latitudes);
        if (!latitudes) {
            return false;
        }
        io_gdal()->measure_projection(place, grid, latitudes);
    }
    vicinal_find_ruler(grid, &task->ruler);
    const vicinal_ruler *ruler = &task->ruler;
    if (!ruler->is_geographic && (ruler->distorts_areas || ruler->distorts_lengths) &&
        place->dataset) {
        io_gdal()->begin_unprojection(place, &task->ruler);
    }
    return true;
}

bool io_place_file(io_shapes_task *task, bool needs_survey) {
    io_shapes *s = &task->shapes;
    io_part *extent = &task->extent;
    const double *frame = s->frame;
    if (s->is_lon_lat && s->is_y_up && frame[0] >= -180 - SLACK && frame[2] <= 360 + SLACK &&
        frame[1] >= -90 - SLACK && frame[3] <= 90 + SLACK) {
        s->place = wgs84;
    }
    if (needs_survey || !task->pen.format->extensions) {
        io_read_shapes_system(task);
    }
    double *centers = io_keep(task->job, (EXTENT_ROWS + 2) * sizeof *centers);
    if (!centers) {
        return false;
    }
    const double least = io_frame_size(s) / EXTENT_ROWS;
    for (int i = 0; i < EXTENT_ROWS; i++) {
        centers[i] = frame[1] + fmax(frame[3] - frame[1], least) * i / (EXTENT_ROWS - 1);
    }
    centers[EXTENT_ROWS] = frame[0];
    centers[EXTENT_ROWS + 1] = fmax(frame[2], frame[0] + least);
    vicinal_grid *grid =
        io_plain_part(extent, NULL, VICINAL_UINT8, &(vc_box){0, 0, 0, 1, EXTENT_ROWS, 2});
    extent->centers[1] = centers;
    extent->centers[2] = centers + EXTENT_ROWS;
    grid->centers = extent->centers;
    grid->label = task->job->input;
    return !needs_survey || io_survey_ground(task, grid, EXTENT_ROWS);
}

void io_close_ground(io_shapes_task *task) {
    if (task->ruler.user) {
        io_gdal()->end_unprojection(&task->ruler);
    }
    if (task->owns_system) {
        io_gdal()->close_system(&task->shapes.place);
    }
}
