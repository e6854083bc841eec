/* The files of labels. For a table they wait in a temporary file, whatever their own format. */
#include "files/ops/drivers.h"
#include "files/ops/objects/objects.h"
#include "files/raster/staged.h"

typedef struct label_files {
    io_rasters rasters;
    uint32_t *counts; /* of each plane or volume */
    io_reader *staged;
    io_object_table table;
} label_files;

static bool review(io_stream *stream, const io_piece *piece) {
    const label_files *files = (const label_files *)stream;
    const vc_box *made = &piece->made;
    const int64_t count = made->rows * made->cols;
    const bool is_volume = stream->plan.is_whole[0];
    bool ok = true;
    for (int64_t z = 0; ok && z < made->layers; z++) {
        uint32_t *labels = (uint32_t *)piece->results + z * count;
        uint32_t *greatest = &files->counts[is_volume ? stream->volume : made->layer + z];
        uint32_t found = *greatest;
        for (int64_t i = 0; i < count; i++) {
            found = labels[i] > found ? labels[i] : found;
        }
        *greatest = found;
        const io_window window = {io_stored_layer(stream->layering, made->layer + z), made->row,
                                  made->rows, made->col, made->cols};
        ok = !files->staged ||
             io_write_staged(files->staged, &window, labels, NULL, &stream->job->error);
    }
    return ok;
}

static bool begin(io_rasters *rasters, io_layout *layout) {
    (void)layout;
    label_files *files = (label_files *)rasters;
    io_job *job = rasters->stream.job;
    const char *path = io_option(job, "table");
    io_reader like = *rasters->reader;
    like.layout.type = VICINAL_UINT32;
    like.layout.nodata.kind = VICINAL_NUMBER_NONE;
    like.has_mask = like.is_swapped = false;
    return (files->counts =
                io_keep(job, (size_t)(like.layout.bands + 1) * sizeof *files->counts)) &&
           (!path ||
            (io_create_table(&rasters->stream, VC_OPTION_MARK "table", path, &files->table) &&
             (files->staged = io_open_staged(&like, &job->error))));
}

/* The job turns into one of measuring, with the options that the two share. */
static bool write_table(io_stream *stream) {
    static const char *const own[] = {"connectivity", "classes", "background", "min_size",
                                      "nodata"};
    label_files *files = (label_files *)stream;
    io_job *job = stream->job;
    io_stream labels = {job,           {stream->sources[0]}, 1,
                        stream->whole, .all = stream->all,   stream->volumes};
    labels.sources->reader = files->staged;
    job->operation = vicinal_find_operation("measure");
    for (int i = 0; i < VC_COUNT(own); i++) {
        io_pass(job, (vicinal_option){.name = own[i]});
    }
    io_pass(job, (vicinal_option){"cell_size", .text = io_option(job, "cell_size")});
    if (io_share_path(stream->output, files->table.output)) {
        return IO_MISUSE(&job->error, "--table must name another file than OUT");
    }
    return io_pass_spacing(&files->rasters) && io_finish(stream->output, &job->error) &&
           io_measure_stream(&labels, &files->table);
}

static void summarize(io_rasters *rasters) {
    long long count = 0;
    for (int64_t band = 0; band < rasters->reader->layout.bands; band++) {
        count += ((const label_files *)rasters)->counts[band];
    }
    io_add_words(rasters->stream.job, "; %lld object%s", count, count == 1 ? "" : "s");
    io_add_members(rasters->stream.job, ", \"objects\": %lld", count);
}

static bool run(io_job *job) {
    label_files files = {0};
    io_rasters *rasters = &files.rasters;
    const char *size = io_option(job, "min_size");
    const bool has_table = io_option(job, "table");
    bool ok = io_open_objects(job, rasters);
    if (has_table && size && !size[strspn(size, "0123456789. ")] && !io_option(job, "latitude")) {
        io_pass(job, (vicinal_option){.name = "cell_size"}); /* it is the table's */
    }
    rasters->begin = begin;
    rasters->summarize = summarize;
    rasters->stream.review = review;
    rasters->stream.end = has_table ? write_table : NULL;
    rasters->stream.share = has_table ? 0.7 : 1;
    ok = ok && io_run_rasters(rasters);
    io_release(files.table.output);
    io_close(files.staged);
    io_close_rasters(rasters);
    return ok;
}

static const vicinal_option_info options[] = {
    {IO_OPTION(TEXT, "table", "F.csv", "also write what measure would, for the labels")}, {0}};

const io_driver io_label_driver = {
    "label", .options = {options, io_batch_options, io_float_options, IO_RASTER_GROUPS},
    .run = run};
