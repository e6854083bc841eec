#include "files/ops/volumes.h"

#include "base/solid.h"
#include "files/job/voxel_size.h"

#define NO_AXIS (-1)

bool io_asks_for_volume(const io_job *job) {
    const vicinal_option flag = io_passed(job, "volume");
    bool found = io_option(job, "volume") || (flag.number.kind && flag.number.as.integer);
    for (size_t i = 0; i < job->passed_count; i++) {
        found |= vc_is_solid(&job->passed[i]);
    }
    return found;
}

/* Of `count` axes of pages: that of depth, or else the last that has no meaning. */
static int find_among_pages(const char *letters, int count) {
    const char *found = strchr(letters, 'Z');
    found = found ? found : strrchr(letters, 'Q');
    return count == 1 ? 0 : found ? (int)(found - letters) : NO_AXIS;
}

/* The leading axis along which the layers of a volume lie, or NO_AXIS. The library sees an array's
 * axes without its channels. */
static int find_depth_axis(const io_reader *reader) {
    const io_layout *layout = &reader->layout;
    const io_axes *named = layout->framing.named;
    const int count = layout->axes - 2 - (layout->channels > !reader->is_batch);
    if (layout->has_pages && !reader->is_batch) {
        return find_among_pages(layout->look.page_axes, count);
    }
    if (!named || count < 1) {
        return (int)vc_max(count - 1, NO_AXIS);
    }
    const char *names[IO_MAX_AXES] = {NULL};
    const char *standard_names[IO_MAX_AXES] = {NULL};
    int64_t shape[IO_MAX_AXES];
    for (int i = 0; i < count + 2; i++) {
        const int source = i < count ? layout->framing.sources[i] : NO_AXIS;
        shape[i] = io_side(layout, i < count ? i : i + layout->axes - 2 - count);
        names[i] = source >= 0 ? named->names[source] : i < count ? NULL : i > count ? "x" : "y";
        standard_names[i] = source >= 0 ? named->standard_names[source] : NULL;
    }
    vicinal_grid grid;
    vicinal_grid_init(&grid, sizeof grid, NULL, layout->type, count + 2, shape);
    grid.names = names;
    grid.standard_names = standard_names;
    const int axis = vicinal_find_layer_axis(&grid);
    return axis < count ? axis : NO_AXIS;
}

const char *io_name_only_axis(const io_layout *layout) {
    const char *letters = layout->look.page_axes;
    return strcmp(letters, "T") == 0 ? "frames" : strcmp(letters, "C") == 0 ? "channels" : NULL;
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
    if (axis == NO_AXIS && reader->is_color && !reader->is_batch && layout->axes <= 2) {
        return IO_MISUSE(&job->error,
                         "a volume needs layers, but %s marks its planes as the colors of one "
                         "picture: if they are layers, save them as gray pages",
                         job->input);
    }
    if (io_name_only_axis(layout) && !io_option(job, "volume")) {
        return IO_MISUSE(&job->error,
                         "%s states that its pages are %s: pass --volume=True if they are the "
                         "layers of a volume after all",
                         job->input, io_name_only_axis(layout));
    }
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
    const io_look *look = &layout->look;
    return layout->place.has_transform || !has_length_with_unit(job) ||
           io_pass_sides(job, look->sides, io_asks_for_volume(job) ? 3 : 2, look->side_unit);
}
