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

#define NO_AXIS (-1)

/* Of `count` axes of pages: the only one, that of depth, or else the last that has no meaning. */
static int find_among_pages(const char *letters, int count) {
    const char *found = strchr(letters, 'Z');
    found = found ? found : strrchr(letters, 'Q');
    return count == 1 ? 0 : found ? (int)(found - letters) : NO_AXIS;
}

/* The leading axis along which the layers of a volume lie, or NO_AXIS. */
static int find_depth_axis(const io_reader *reader) {
    const io_layout *layout = &reader->layout;
    const io_axes *named = layout->framing.named;
    const int count = layout->axes - 2 - (layout->channels > !reader->is_batch);
    if (layout->has_pages && !reader->is_batch) {
        return find_among_pages(layout->look.page_axes, count);
    }
    for (int axis = 0; named && axis < layout->axes - 2; axis++) {
        if (layout->framing.sources[axis] == named->layer_axis && axis < count) {
            return axis;
        }
    }
    return named && (named->layer_axis < 0 || !layout->channels) ? NO_AXIS
                                                                 : vc_max(count - 1, NO_AXIS);
}

bool io_take_volumes(io_rasters *rasters) {
    io_stream *stream = &rasters->stream;
    io_job *job = stream->job;
    io_reader *reader = rasters->reader;
    const io_layout *layout = &reader->layout;
    if (rasters->bands < layout->bands) {
        return IO_MISUSE(&job->error, "--band chooses one plane of %s, which is no volume",
                         job->input);
    }
    if (layout->look.has_mixed_pages) {
        return IO_MISUSE(&job->error,
                         "the pages of %s are not in the number or the order that its description "
                         "gives, so its volumes cannot be told apart: save it anew as one stack",
                         job->input);
    }
    if (layout->axes <= 2 && layout->bands > 1 && !reader->is_color) {
        return true;
    }
    const int axis = find_depth_axis(reader);
    if (axis == NO_AXIS) {
        return IO_MISUSE(
            &job->error,
            "a volume needs three axes other than those of time, bands and colors, which %s lacks",
            job->input);
    }
    reader->depth_axis = axis + 1;
    stream->whole.layers = stream->all.layers = layout->leading[axis];
    stream->volumes = (io_volumes){layout->bands / vc_max(layout->leading[axis], 1), 1};
    for (int later = axis + 1; later < layout->axes - 2; later++) {
        stream->volumes.step *= layout->leading[later];
    }
    return true;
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
