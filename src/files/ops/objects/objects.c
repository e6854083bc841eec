/* The files of distances, filled holes and the sieve, and what makes a file a volume. */
#include "files/ops/objects/objects.h"

#include "files/job/voxel_size.h"
#include "files/ops/drivers.h"
#include "files/ops/volumes.h"

#include <stdlib.h>

const vicinal_option_info io_batch_options[] = {
    {IO_OPTION(SWITCH, "batch", NULL, "take each page or band as a plane of its own")}, {0}};

/* As the library would decide for the same array; −1 where the file does not say. */
static int is_volume(const io_rasters *rasters) {
    const io_reader *reader = rasters->reader;
    const io_layout *layout = &reader->layout;
    const io_axes *named = layout->framing.named;
    if (rasters->bands < layout->bands ||
        (reader->is_color && layout->bands == io_channels(layout))) {
        return 0;
    }
    if (!reader->is_batch || layout->bands == 1) {
        return layout->bands > 1 ? -1
                                 : reader->is_batch && !named && layout->axes == 3 &&
                                       !layout->channels && !layout->vtk && !layout->space_axes;
    }
    if (!named || io_count_long_axes(layout) > 1) {
        return named ? named->found.is_volume : layout->axes == 3 ? !layout->channels : -1;
    }
    io_part part;
    vicinal_axes found;
    io_describe_reader(&part, reader, &rasters->stream.whole);
    part.grid.roles = NULL;
    vicinal_find_axes(&part.grid, &found);
    return found.is_volume;
}

bool io_open_objects(io_job *job, io_rasters *rasters) {
    const vicinal_option given = io_passed(job, "volume");
    const bool is_declared = io_option(job, "volume");
    if (!io_open_rasters(job, rasters, IO_AS_STORED)) {
        return false;
    }
    const io_layout *layout = &rasters->reader->layout;
    const int volume = is_declared ? 1
                       : given.text || given.number.kind || io_option(job, "batch")
                           ? 0
                           : is_volume(rasters);
    if (is_declared && io_option(job, "batch")) {
        return IO_MISUSE(&job->error, "pass --volume or --batch, not both");
    }
    if (volume < 0) {
        return IO_MISUSE(&job->error,
                         "%s has %lld %s: pass --volume=True if they are the layers of a volume, "
                         "--batch=True to take each by itself, or --band to choose one",
                         job->input, (long long)layout->bands,
                         layout->has_pages ? "pages" : "bands");
    }
    if (volume && !io_take_volumes(rasters)) {
        return false;
    }
    io_pass(job, (vicinal_option){"volume", .number = vicinal_integer(volume)});
    return true;
}

/* The results are in the file's own unit, so a limit that has another is brought to that. */
static bool restate_limit(io_job *job, double unit) {
    const char *text = io_passed(job, "max_distance").text;
    double meters = 0;
    bool has_unit = false;
    if (!text || !io_check(job, vicinal_parse_length(job->context, VC_OPTION_MARK "max_distance",
                                                     text, &meters, &has_unit))) {
        return !text;
    }
    if (has_unit && !(unit > 0)) {
        return IO_MISUSE(&job->error,
                         "--max-distance has a unit, but the spacing of %s has none: give a bare "
                         "number, or --cell-size",
                         job->input);
    }
    if (has_unit) { /* without the rounding errors of the two conversions */
        char digits[32];
        snprintf(digits, sizeof digits, "%.14g", meters / unit);
        io_pass(job,
                (vicinal_option){"max_distance", .number = vicinal_real(strtod(digits, NULL))});
    }
    return true;
}

bool io_pass_spacing(const io_rasters *rasters) {
    io_job *job = rasters->stream.job;
    const io_layout *layout = &rasters->reader->layout;
    const size_t count = io_passed(job, "volume").number.as.integer ? 3 : 2;
    const double *sides = io_cell_sides(layout);
    const bool is_stack = sides == layout->look.sides;
    if (io_option(job, "cell_size") || layout->place.has_transform || sides[0] == 0) {
        return true;
    }
    if (is_stack && (sides[1] == 0 || sides[count - 1] == 0)) {
        return IO_MISUSE(&job->error, "%s states only some sides of its cells: pass --cell-size",
                         job->input);
    }
    if (is_stack) {
        io_remark(job, false, "lengths are in units of %g m, as in %s", layout->look.side_unit,
                  job->input);
    }
    return restate_limit(job, layout->look.side_unit) && io_pass_sides(job, sides, count, 1);
}

/* A picture of a mask is black and white. */
static bool color_mask(io_rasters *rasters, io_layout *layout) {
    (void)rasters;
    if (vc_type_size(layout->type) == 1) {
        layout->palette = (io_palette){256, {{0, 0, 0, 255}, {255, 255, 255, 255}}};
    }
    return true;
}

static bool run(io_job *job) {
    io_rasters rasters;
    bool ok = io_open_objects(job, &rasters) &&
              (job->driver != &io_distance_driver || io_pass_spacing(&rasters));
    rasters.begin = job->driver == &io_fill_holes_driver ? color_mask : NULL;
    ok = ok && io_run_rasters(&rasters);
    io_close_rasters(&rasters);
    return ok;
}

const io_driver io_distance_driver = {"distance", .options = {io_batch_options, IO_RASTER_GROUPS},
                                      .run = run};
const io_driver io_fill_holes_driver = {
    "fill_holes", .options = {io_batch_options, io_float_options, IO_RASTER_GROUPS}, .run = run};
const io_driver io_sieve_driver = {
    "sieve", .options = {io_batch_options, io_float_options, IO_RASTER_GROUPS}, .run = run};
