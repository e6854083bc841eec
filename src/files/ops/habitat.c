/* The files of the habitat model: a map in its own colors, and a count of its cells. */
#include "files/ops/drivers.h"
#include "files/ops/rasters.h"

typedef struct habitat_counts {
    long long all, habitat, missing;
} habitat_counts;

/* Only NoData is transparent, which is how a PNG says NoData. */
static void fill_palette(io_palette *palette) {
    *palette = (io_palette){
        256, {{232, 226, 208}, {27, 110, 60}, [VICINAL_HABITAT_NODATA] = {255, 255, 255}}};
    for (int i = 0; i < VICINAL_HABITAT_NODATA; i++) {
        palette->colors[i][3] = UINT8_MAX;
    }
}

bool io_is_habitat_palette(const io_palette *palette) {
    io_palette ours;
    fill_palette(&ours);
    return memcmp(palette->colors, ours.colors, 2 * sizeof *ours.colors) == 0;
}

static bool begin(io_rasters *rasters, io_layout *layout) {
    (void)rasters;
    fill_palette(&layout->palette);
    return true;
}

static bool count_cells(io_stream *stream, const io_piece *piece) {
    habitat_counts *counts = stream->user;
    const int64_t count = io_box_cells(&piece->made);
    counts->all += count;
    counts->habitat += io_count_bytes(piece->results, count, 1);
    counts->missing += io_count_bytes(piece->results, count, VICINAL_HABITAT_NODATA);
    return true;
}

static void summarize(io_rasters *rasters) {
    const io_stream *stream = &rasters->stream;
    const habitat_counts *counts = stream->user;
    const long long valid = counts->all - counts->missing;
    const long long window = stream->plan.window_cells;
    io_add_members(stream->job,
                   ", \"window_cells\": %lld, \"habitat_cells\": %lld, \"valid_cells\": %lld, "
                   "\"nodata_cells\": %lld",
                   window, counts->habitat, valid, counts->missing);
    io_add_words(stream->job, "; %.1f%% of %lld valid cells are habitat, by a %s of %lld%s",
                 valid ? 100.0 * (double)counts->habitat / (double)valid : 0, valid,
                 io_option(stream->job, "radius") ? "circle" : "window", window,
                 stream->plan.is_geodesic ? " in the first row" : "");
}

static bool run(io_job *job) {
    habitat_counts counts = {0};
    io_rasters rasters;
    bool ok = io_open_rasters(job, &rasters, IO_AS_STORED);
    rasters.stream.user = &counts;
    rasters.stream.review = count_cells;
    rasters.begin = begin;
    rasters.summarize = summarize;
    ok = ok && io_run_rasters(&rasters);
    io_close_rasters(&rasters);
    return ok;
}

const io_driver io_habitat_driver = {"habitat", .options = {io_float_options, IO_RASTER_GROUPS},
                                     .run = run};
