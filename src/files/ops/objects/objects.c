/* The files of distances, filled holes and the sieve, and what makes a file a volume. */
#include "files/ops/objects/objects.h"

#include "files/ops/drivers.h"
#include "files/ops/volumes.h"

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

bool io_pass_spacing(const io_rasters *rasters) {
    io_job *job = rasters->stream.job;
    const double *spacing = rasters->reader->layout.spacing;
    const size_t count = io_passed(job, "volume").number.as.integer ? 3 : 2;
    if (io_option(job, "cell_size") || spacing[0] == 0 || spacing[count - 1] == 0) {
        return true;
    }
    vicinal_option *sides = io_keep(job, count * sizeof *sides);
    for (size_t i = 0; sides && i < count; i++) {
        sides[i].number = vicinal_real(fabs(spacing[count - 1 - i]));
    }
    io_pass(job, (vicinal_option){"cell_size", .items = sides, .item_count = count});
    return sides;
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
