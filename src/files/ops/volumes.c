#include "files/ops/volumes.h"

#include "base/solid.h"
#include "files/gdal.h"

#include <stdlib.h>

#define UNIT_SIZE 32

bool io_asks_for_volume(const io_job *job) {
    const vicinal_option flag = io_passed(job, "volume");
    bool found = io_option(job, "volume") || (flag.number.kind && flag.number.as.integer);
    for (size_t i = 0; i < job->passed_count; i++) {
        found |= vc_is_solid(&job->passed[i]);
    }
    return found;
}

int io_count_long_axes(const io_layout *layout) {
    int count = 0;
    for (int axis = 0; axis < layout->axes - 2; axis++) {
        count += layout->leading[axis] > 1;
    }
    return count;
}

/* The library refuses an axis whose name makes it one of time or of a batch. */
static bool check_name(const io_rasters *rasters) {
    io_job *job = rasters->stream.job;
    io_part part;
    const vicinal_plan *plan = NULL;
    io_describe_reader(&part, rasters->reader, &rasters->stream.whole);
    part.grid.roles = NULL;
    const vicinal_request request = {.size = sizeof request,
                                     .operation = "sobel",
                                     .inputs = &(vicinal_data){.grid = &part.grid},
                                     .input_count = 1,
                                     .options =
                                         &(vicinal_option){"volume", .number = vicinal_integer(1)},
                                     .option_count = 1};
    return io_check(job, vicinal_describe(job->context, &request, &plan));
}

bool io_check_volume(const io_rasters *rasters) {
    io_job *job = rasters->stream.job;
    const io_layout *layout = &rasters->reader->layout;
    const bool has_colors =
        rasters->reader->is_color || (layout->channels > 1 && layout->has_pages);
    if (has_colors || io_count_long_axes(layout) > 1 || rasters->bands < layout->bands ||
        (layout->bands == 1 && layout->axes <= 2)) {
        return IO_MISUSE(&job->error,
                         "a volume must be all the bands of a file, along one axis and "
                         "without colors, and %s is not",
                         job->input);
    }
    return !layout->framing.named || check_name(rasters);
}

/* 0 for what is no unit of length. */
static double meters_in(io_job *job, const char *unit) {
    char text[UNIT_SIZE + 2];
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
                               char line[UNIT_SIZE]) {
    const char *found = strstr(description, key);
    found = found ? found + strlen(key) : usual;
    snprintf(line, UNIT_SIZE, "%.*s", (int)strcspn(found, "\r\n"), found);
    return line;
}

/* ImageJ leaves out a depth of one unit, and the units that are the same as that of x. */
static void read_imagej(io_job *job, const io_look *look, double sides[3]) {
    static const char *const keys[] = {"\nunit=", "\nyunit=", "\nzunit="};
    char unit[UNIT_SIZE];
    char line[UNIT_SIZE];
    stated_line(look->stack, keys[0], "", unit);
    for (int i = 0; i < 3; i++) {
        sides[i] = i == 2 ? vc_strtod(stated_line(look->stack, "\nspacing=", "1", line), NULL)
                   : look->density[i] > 0 ? 1 / look->density[i]
                                          : 0;
        sides[i] *= meters_in(job, stated_line(look->stack, keys[i], unit, line));
    }
}

/* From the last axis back, in meters; 0 where it is not stated. A MetaImage's are millimeters, as
 * in all of ITK. */
static void find_sides(io_job *job, const io_layout *layout, double sides[3]) {
    const char *stack = layout->look.stack;
    if (stack && strncmp(stack, "ImageJ=", strlen("ImageJ=")) == 0) {
        read_imagej(job, &layout->look, sides);
        return;
    }
    for (int i = 0; i < 3; i++) {
        char unit[UNIT_SIZE] = "mm";
        sides[i] = stack                ? io_gdal()->ome_side(stack, "XYZ"[i], unit, sizeof unit)
                   : layout->space_axes ? layout->spacing[i]
                                        : 0;
        sides[i] *= meters_in(job, unit);
    }
}

static bool has_length_with_unit(const io_job *job) {
    static const char *const names[] = {"radius", "ball",     "annulus",
                                        "wedge",  "gaussian", "exponential"};
    bool found = false;
    for (int i = 0; i < VC_COUNT(names); i++) {
        const vicinal_option option = io_passed(job, names[i]);
        found |= option.text && strpbrk(option.text, "mMfF");
        for (size_t item = 0; item < option.item_count; item++) {
            found |= option.items[item].text && strpbrk(option.items[item].text, "mMfF");
        }
    }
    return found;
}

bool io_pass_stated_cells(const io_rasters *rasters) {
    io_job *job = rasters->stream.job;
    const io_layout *layout = &rasters->reader->layout;
    const size_t count = io_asks_for_volume(job) ? 3 : 2;
    double sides[3] = {0};
    if (io_option(job, "cell_size") || layout->place.has_transform || !has_length_with_unit(job)) {
        return true;
    }
    find_sides(job, layout, sides);
    if (sides[0] == 0 || sides[1] == 0 || sides[count - 1] == 0) {
        return true;
    }
    vicinal_option *items = io_keep(job, count * sizeof *items);
    for (size_t i = 0; items && i < count; i++) {
        items[i].number = vicinal_real(fabs(sides[count - 1 - i]));
    }
    io_pass(job, (vicinal_option){"cell_size", .items = items, .item_count = count});
    return items;
}
