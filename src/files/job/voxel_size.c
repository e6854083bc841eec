#include "files/job/voxel_size.h"

#include "files/gdal.h"

#include <stdlib.h>

/* 0 for what is no unit of length. */
static double meters_in(io_job *job, const char *unit) {
    char text[IO_UNIT_SIZE + 2];
    double meters = 0;
    bool has_unit = false;
    const bool is_micron = vc_is_among(unit, "micron microns \\u00b5m");
    snprintf(text, sizeof text, "1 %s", is_micron ? "um" : unit);
    return vicinal_parse_length(job->context, "", text, &meters, &has_unit) == VICINAL_OK &&
                   has_unit
               ? meters
               : 0;
}

/* A line of ImageJ's description, or `usual`. */
static const char *stated_line(const char *description, const char *key, const char *usual,
                               char line[IO_UNIT_SIZE]) {
    const char *found = strstr(description, key);
    found = found ? found + strlen(key) : usual;
    snprintf(line, IO_UNIT_SIZE, "%.*s", (int)strcspn(found, "\r\n"), found);
    return line;
}

/* ImageJ leaves out a depth of one unit, and the units that are the same as that of x. */
static void read_imagej(const io_look *look, io_stated_side sides[3]) {
    static const char *const keys[] = {"\nunit=", "\nyunit=", "\nzunit="};
    char line[IO_UNIT_SIZE];
    for (int i = 0; i < 3; i++) {
        stated_line(look->stack, keys[i], i ? sides[0].unit : "", sides[i].unit);
    }
    for (int i = 0; i < 2; i++) {
        sides[i].length = look->density[i] > 0 ? 1 / look->density[i] : 0;
    }
    sides[2].length = vc_strtod(stated_line(look->stack, "\nspacing=", "1", line), NULL);
}

/* A MetaImage's are millimeters, as in all of ITK. */
void io_find_sides(io_job *job, io_layout *layout) {
    io_look *look = &layout->look;
    const double *spacing = layout->spacing;
    io_stated_side sides[3] = {{spacing[0], "mm"}, {spacing[1], "mm"}, {spacing[2], "mm"}};
    if (look->stack && strncmp(look->stack, "ImageJ=", strlen("ImageJ=")) == 0) {
        read_imagej(look, sides);
    } else if (look->stack) {
        io_gdal()->ome_sides(look->stack, sides);
    } else if (!layout->space_axes) {
        return;
    }
    look->side_unit = meters_in(job, sides[0].unit);
    for (int i = 0; look->side_unit > 0 && i < 3; i++) {
        if (isfinite(sides[i].length)) {
            look->sides[i] =
                fabs(sides[i].length) * (meters_in(job, sides[i].unit) / look->side_unit);
        }
    }
}

bool io_pass_sides(io_job *job, const double sides[3], size_t count, double factor) {
    if (io_option(job, "cell_size") || sides[0] == 0 || sides[1] == 0 || sides[count - 1] == 0) {
        return true;
    }
    vicinal_option *items = io_keep(job, count * sizeof *items);
    for (size_t i = 0; items && i < count; i++) {
        items[i].number = vicinal_real(fabs(sides[count - 1 - i]) * factor);
    }
    io_pass(job, (vicinal_option){"cell_size", .items = items, .item_count = count});
    return items;
}
