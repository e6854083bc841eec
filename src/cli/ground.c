#include "cli/ground.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const cli_flag cli_ground_flags[] = {
    {"cell-size", "H[,W]",
     "a cell's height and width, in the units of a bare radius, or in meters"},
    {"wrap-x", NULL, "join the east and west edges (default for a raster that spans 360°)"},
    {"no-wrap-x", NULL, "never join them"},
    {NULL, NULL, NULL}};

static bool take_cell_size(cli_run *run, const char *text, bool radius_is_ground,
                           vicinal_window *window) {
    cli_list list;
    bool is_ground = false;
    const bool ok =
        cli_split(run, "cell-size", text, &list) &&
        (list.count <= 2 ||
         IO_MISUSE(&run->error, "--cell-size must be H or H,W, not '%s'", text)) &&
        cli_check(run, vicinal_parse_length(run->context, "--cell-size", list.items[0],
                                            &window->cell_height, &is_ground)) &&
        cli_check(run, vicinal_parse_length(run->context, "--cell-size", list.items[list.count - 1],
                                            &window->cell_width, &is_ground));
    free(list.items);
    return ok && (!is_ground || radius_is_ground ||
                  IO_MISUSE(&run->error, "--cell-size has a unit, so --radius needs one too"));
}

/* With no reference system, small cells within the range of longitude and latitude are degrees. */
static bool seems_geographic(const io_layout *layout) {
    const double *t = layout->place.transform;
    const double margin = fabs(t[1]);
    return layout->place.unit_meters == 0 && margin < 1 && fabs(t[0]) <= 360 + margin &&
           fabs(t[0] + t[1] * (double)layout->cols) <= 360 + margin && fabs(t[3]) <= 90 + margin &&
           fabs(t[3] + t[5] * (double)layout->rows) <= 90 + margin;
}

static bool take_file_cells(const cli_strips *strips, const char *radius, vicinal_window *window) {
    cli_run *run = strips->run;
    const char *path = strips->reader->path;
    const io_place *place = &strips->reader->layout.place;
    const double *t = place->transform;
    if (!place->has_transform) {
        return IO_MISUSE(&run->error,
                         "--radius %s needs the size of a cell, which %s does not give: pass "
                         "--cell-size, or a radius in cells",
                         radius, path);
    }
    if (place->is_geographic || seems_geographic(&strips->reader->layout)) {
        return IO_MISUSE(&run->error,
                         "--radius %s needs a projected raster, but %s %s in longitude and "
                         "latitude: reproject it, or give the radius in cells",
                         radius, path, place->is_geographic ? "is" : "seems to be");
    }
    const double width = hypot(t[1], t[4]);
    const double height = hypot(t[2], t[5]);
    if (fabs(t[1] * t[2] + t[4] * t[5]) > 1e-6 * width * height) {
        return IO_MISUSE(&run->error,
                         "--radius %s needs rectangular cells, but those of %s are sheared", radius,
                         path);
    }
    if (place->unit_meters == 0 && !strstr(run->remarks, "names no units")) {
        cli_remark(run, true, "%s names no units; taking its cells as %g m by %g m", path, height,
                   width);
    }
    window->cell_height = height * (place->unit_meters > 0 ? place->unit_meters : 1);
    window->cell_width = width * (place->unit_meters > 0 ? place->unit_meters : 1);
    return true;
}

bool cli_circle(const cli_strips *strips, const char *radius, vicinal_window *window) {
    cli_run *run = strips->run;
    const char *cell_size = cli_value(run, "cell-size");
    bool is_ground = false;
    vicinal_window_circle(window, sizeof *window, 0);
    if (!cli_check(run, vicinal_parse_length(run->context, "--radius", radius, &window->radius,
                                             &is_ground))) {
        return false;
    }
    return cell_size ? take_cell_size(run, cell_size, is_ground, window)
                     : !is_ground || take_file_cells(strips, radius, window);
}

bool cli_wraps_x(const cli_strips *strips) {
    const io_layout *layout = &strips->reader->layout;
    const double *t = layout->place.transform;
    if (cli_value(strips->run, "no-wrap-x")) {
        return false;
    }
    return cli_value(strips->run, "wrap-x") ||
           (layout->place.is_geographic && layout->place.has_transform && t[2] == 0 && t[4] == 0 &&
            fabs(fabs(t[1]) * (double)layout->cols - 360) < fabs(t[1]) / 4);
}
