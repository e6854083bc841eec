#include "files/job/ground.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_DISTORTION 0.05 /* national grids stay within this */

const cli_flag cli_cell_flags[] = {
    {"cell-size", "H[,W]",
     "a cell's height and width, in the units of a bare radius, or in meters"},
    {"latitude", "DEGREES", "of the first row's centers; --cell-size is then in degrees"},
    {NULL, NULL, NULL}};

const cli_flag cli_wrap_flags[] = {
    {"wrap-x", NULL, "join the east and west edges (default for a raster that spans 360°)"},
    {"no-wrap-x", NULL, "never join them"},
    {NULL, NULL, NULL}};

/* A length as it was given. */
typedef struct request {
    cli_run *run;
    const io_reader *raster;
    const char *flag, *length;
} request;

static bool take_cell_size(cli_run *run, const char *text, vicinal_window *window, bool *has_unit) {
    cli_list list;
    const bool ok =
        cli_split(run, "cell-size", text, &list) &&
        (list.count <= 2 ||
         IO_MISUSE(&run->error, "--cell-size must be H or H,W, not '%s'", text)) &&
        cli_check(run, vicinal_parse_length(run->context, "--cell-size", list.items[0],
                                            &window->cell_height, has_unit)) &&
        cli_check(run, vicinal_parse_length(run->context, "--cell-size", list.items[list.count - 1],
                                            &window->cell_width, has_unit));
    free(list.items);
    return ok;
}

static bool take_given_cells(const request *r, bool is_ground, vicinal_window *window) {
    cli_run *run = r->run;
    bool has_unit = false;
    double latitude = 0;
    if (!take_cell_size(run, cli_value(run, "cell-size"), window, &has_unit) ||
        !cli_real(run, "latitude", &latitude)) {
        return false;
    }
    if (!cli_value(run, "latitude")) {
        return !has_unit || is_ground ||
               IO_MISUSE(&run->error, "--cell-size has a unit, so %s needs one too", r->flag);
    }
    vicinal_window_on_globe(window, latitude, -window->cell_height, window->cell_width);
    return (is_ground && !has_unit) ||
           IO_MISUSE(&run->error,
                     "with --latitude, --cell-size is in degrees and %s needs a unit, as in 5km",
                     r->flag);
}

/* With no reference system, small cells within the range of longitude and latitude are degrees, and
 * so are any that span the globe. */
static bool seems_geographic(const io_layout *layout) {
    const double *t = layout->place.transform;
    const double margin = fabs(t[1]);
    return layout->place.unit_meters == 0 &&
           (margin < 1 || vicinal_spans_globe(layout->cols, t[1])) && fabs(t[0]) <= 360 + margin &&
           fabs(t[0] + t[1] * (double)layout->cols) <= 360 + margin && fabs(t[3]) <= 90 + margin &&
           fabs(t[3] + t[5] * (double)layout->rows) <= 90 + margin;
}

static bool take_file_globe(const request *r, vicinal_window *window) {
    const io_place *place = &r->raster->layout.place;
    const double *t = place->transform;
    const double unit = place->unit_degrees;
    if (t[2] != 0 || t[4] != 0) {
        return IO_MISUSE(&r->run->error, "%s %s needs rows of one latitude, but %s is rotated",
                         r->flag, r->length, r->raster->path);
    }
    vicinal_window_on_globe(window, (t[3] + t[5] / 2) * unit, t[5] * unit, t[1] * unit);
    if (place->semi_major_axis > 0) {
        window->semi_major_axis = place->semi_major_axis;
        window->flattening = place->flattening;
    }
    return true;
}

static void warn_of_meters(const request *r, double height, double width) {
    cli_run *run = r->run;
    const io_place *place = &r->raster->layout.place;
    if (strstr(run->remarks, "names no units") || strstr(run->remarks, "meter of ground")) {
        return;
    }
    if (place->unit_meters == 0) {
        cli_remark(run, true, "%s names no units; taking its cells as %g m by %g m",
                   r->raster->path, height, width);
        return;
    }
    const double scale = io_worst_scale(place);
    if (fabs(scale - 1) > MOST_DISTORTION) {
        cli_remark(run, true,
                   "the projection of %s makes a meter of ground as much as %.2f m, and %s is in "
                   "its meters: for true distances, reproject to longitude and latitude",
                   r->raster->path, scale, r->flag);
    }
}

static bool take_file_cells(const request *r, vicinal_window *window) {
    io_error *error = &r->run->error;
    if (!r->raster || !r->raster->layout.place.has_transform) {
        return IO_MISUSE(error,
                         "%s %s needs the size of a cell, which %s does not give: pass "
                         "--cell-size, or a radius in cells",
                         r->flag, r->length, r->raster ? r->raster->path : "the command");
    }
    const char *path = r->raster->path;
    const io_place *place = &r->raster->layout.place;
    const double *t = place->transform;
    if (place->is_geographic) {
        return take_file_globe(r, window);
    }
    if (seems_geographic(&r->raster->layout)) {
        return IO_MISUSE(error,
                         "%s %s needs units, and %s names none but seems to be in longitude and "
                         "latitude: if so pass --latitude %.12g --cell-size %.12g,%.12g, else "
                         "--cell-size in meters",
                         r->flag, r->length, path, t[3] + t[5] / 2, fabs(t[5]), fabs(t[1]));
    }
    const double width = hypot(t[1], t[4]);
    const double height = hypot(t[2], t[5]);
    if (fabs(t[1] * t[2] + t[4] * t[5]) > 1e-6 * width * height) {
        return IO_MISUSE(error, "%s %s needs rectangular cells, but those of %s are sheared",
                         r->flag, r->length, path);
    }
    warn_of_meters(r, height, width);
    window->cell_height = height * (place->unit_meters > 0 ? place->unit_meters : 1);
    window->cell_width = width * (place->unit_meters > 0 ? place->unit_meters : 1);
    return true;
}

/* A raster may run from the south, or from the east. */
static void follow_axes(const io_reader *raster, vicinal_window *window) {
    const io_place *place = raster ? &raster->layout.place : NULL;
    if (!place || !place->has_transform) {
        return;
    }
    const bool is_south_up = place->transform[5] > 0;
    const bool is_east_first = place->transform[1] < 0;
    if (window->semi_major_axis > 0) {
        window->latitude_step = copysign(window->latitude_step, is_south_up ? 1 : -1);
        window->longitude_step = copysign(window->longitude_step, is_east_first ? -1 : 1);
        return;
    }
    const double turn = is_east_first ? 180 : 0;
    const double start = window->start;
    const bool is_mirrored = is_south_up != is_east_first;
    window->start = turn + (is_mirrored ? -window->end : start);
    window->end = turn + (is_mirrored ? -start : window->end);
}

bool cli_take_radius(cli_run *run, const io_reader *raster, const char *flag, const char *length,
                     vicinal_window *window, bool *is_ground) {
    const request r = {run, raster, flag, length};
    const bool has_cells = cli_value(run, "cell-size");
    if (cli_value(run, "latitude") && !has_cells && !cli_value(run, "like")) {
        return IO_MISUSE(&run->error, "--latitude needs --cell-size, in degrees");
    }
    if (!cli_check(run,
                   vicinal_parse_length(run->context, flag, length, &window->radius, is_ground)) ||
        !(has_cells ? take_given_cells(&r, *is_ground, window)
                    : !*is_ground || take_file_cells(&r, window))) {
        return false;
    }
    follow_axes(raster, window);
    return true;
}

bool cli_check_wrap_flags(cli_run *run) {
    return !cli_value(run, "wrap-x") || !cli_value(run, "no-wrap-x") ||
           IO_MISUSE(&run->error, "pass --wrap-x or --no-wrap-x, not both");
}

bool cli_wraps_x(const cli_strips *strips) {
    cli_run *run = strips->run;
    const io_layout *layout = &strips->reader->layout;
    const io_place *place = &layout->place;
    const double *t = place->transform;
    const char *cell_size = cli_value(run, "cell-size");
    if (cli_value(run, "no-wrap-x") || cli_value(run, "wrap-x")) {
        return !cli_value(run, "no-wrap-x");
    }
    if (cell_size && cli_value(run, "latitude")) {
        vicinal_window cells;
        bool has_unit = false;
        return take_cell_size(run, cell_size, &cells, &has_unit) &&
               vicinal_spans_globe(layout->cols, cells.cell_width);
    }
    return place->is_geographic && place->has_transform && t[2] == 0 && t[4] == 0 &&
           vicinal_spans_globe(layout->cols, t[1] * place->unit_degrees);
}
