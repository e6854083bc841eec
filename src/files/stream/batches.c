#include "files/stream/batches.h"

#include "files/job/budget.h"
#include "files/stream/frame.h"
#include "files/stream/probe.h"

#include <stdlib.h>

#define GOOD_BYTES (16 << 20) /* a larger batch is no quicker */
#define BATCH_REACHES 4       /* samples of a piece of a line, so that halos stay cheap */

typedef struct batch_job {
    cli_batches *batches;
    cli_run *run;
    vc_box all, wanted; /* of the input */
    vc_box most;        /* the sides of a batch */
    bool takes_frame, scans;
    cli_frame frame;
    vicinal_probe probe;
    cli_lines images, written; /* before and after scan conversion */
    char *samples, *results, *image, *picture;
    vicinal_view mask;
    io_output *output;
    double done, step; /* shares of all the work */
} batch_job;

static bool shape_output(batch_job *job) {
    cli_run *run = job->run;
    const cli_lines *result = &job->batches->result;
    const bool is_picture = result->layout.is_gray && io_names_picture(run->operands[1]);
    job->takes_frame = is_picture || cli_value(run, "frame");
    job->scans = cli_scans(run);
    if (job->takes_frame && !cli_choose_frame(run, result, is_picture, &job->frame)) {
        return false;
    }
    job->wanted = job->takes_frame ? job->frame.box : job->all;
    job->wanted.rows = job->all.rows;
    job->written = job->images = job->takes_frame ? job->frame.image : *result;
    const io_layout *layout = &job->images.layout;
    if (is_picture && !job->scans && layout->spacing[0] != layout->spacing[1]) {
        cli_remark(run, false, "a pixel is a sample; --scan-convert draws true proportions");
    }
    if (io_names_sound(run->operands[1]) && job->images.axis != layout->axes - 1) {
        return IO_MISUSE(&run->error, "%s needs samples along the last axis: write .npy",
                         run->operands[1]);
    }
    return !job->scans || cli_plan_scan(run, &job->images, &job->probe, &job->written);
}

/* As many whole layers as are good, or else as few columns and samples as need be. Scan conversion
 * takes each image of the file as a batch. */
static vc_box cut(const batch_job *job) {
    const cli_batches *b = job->batches;
    const vc_box *all = &job->all;
    const int size = vc_type_size(b->source.lines.layout.type) +
                     vc_type_size(b->result.layout.type) + b->source.reader->has_mask;
    const int64_t room = (int64_t)(b->memory / 2) / size;
    const int64_t good = vc_min(room, GOOD_BYTES / size);
    const int64_t area = vc_max(all->rows * all->cols, 1);
    const int64_t width = vc_max(b->result.layout.cols, 1);
    vc_box most = {0,
                   0,
                   0,
                   vc_clamp(good / area, 1, vc_max(all->layers, 1)),
                   vc_max(all->rows, 1),
                   vc_max(all->cols, 1)};
    if (job->scans && !job->takes_frame) {
        most.layers =
            b->result.axis == b->result.layout.axes - 1 ? vc_max(b->result.layout.rows, 1) : 1;
    } else if (area > good) {
        const int64_t least = BATCH_REACHES * b->reach + 1;
        most.cols =
            vc_clamp(room / (b->cuts_lines ? vc_min(least + 2 * b->reach, all->rows) : all->rows),
                     1, all->cols);
        most.cols -= most.cols > width ? most.cols % width : 0;
        most.rows = b->cuts_lines ? vc_min(vc_max(good / most.cols, least), all->rows) : all->rows;
    }
    return most;
}

static int64_t band_bytes(const io_layout *layout) {
    return layout->rows * layout->cols * vc_type_size(layout->type);
}

static bool allocate(batch_job *job) {
    const cli_batches *b = job->batches;
    const vc_box *most = &job->most;
    const int64_t lines = most->layers * most->cols;
    const int64_t rows = vc_min(most->rows + 2 * b->reach, job->all.rows);
    size_t used = 0;
    vc_take_room(&used, lines * rows * vc_type_size(b->source.lines.layout.type));
    const size_t results =
        vc_take_room(&used, lines * most->rows * vc_type_size(b->result.layout.type));
    const size_t mask = vc_take_room(&used, b->source.reader->has_mask ? lines * rows : 0);
    const size_t image =
        vc_take_room(&used, job->takes_frame ? band_bytes(&job->images.layout) : 0);
    const size_t picture = vc_take_room(&used, job->scans ? band_bytes(&job->written.layout) : 0);
    const double bytes =
        (double)used + (b->cuts_lines ? 0 : (double)job->all.rows * b->sample_scratch);
    const bool holds_image = job->takes_frame || job->scans;
    if ((holds_image || !b->cuts_lines) &&
        !cli_afford(job->run, bytes, holds_image ? "a whole frame" : "a whole line")) {
        return false;
    }
    job->samples = malloc(used + 1);
    if (!job->samples) {
        return IO_FAIL(&job->run->error, "out of memory: the lines need %.0f MB", bytes / 1e6);
    }
    job->results = job->samples + results;
    job->mask.data = b->source.reader->has_mask ? job->samples + mask : NULL;
    job->image = job->samples + image;
    job->picture = job->samples + picture;
    return true;
}

static bool show_progress(void *user, double done) {
    const batch_job *job = user;
    return cli_progress(job->run, job->done + done * job->step);
}

static vicinal_view region_view(const batch_job *job, const char *cells, vicinal_type type,
                                const vc_box *box) {
    vicinal_view view = cli_box_view(cells, type, box);
    if (job->most.rows < job->all.rows) {
        view.first_row = box->row;
        view.whole_rows = job->all.rows;
        view.whole_cols = box->cols;
    }
    return view;
}

/* Reads what the results of a box need. */
static bool read_batch(batch_job *job, const vc_box *box, vicinal_view *view) {
    cli_batches *b = job->batches;
    vc_box needed = *box;
    cli_widen(&needed.row, &needed.rows, b->reach, job->all.rows, b->wraps);
    *view = region_view(job, job->samples, b->source.lines.layout.type, &needed);
    view->flags = b->source.reader->is_swapped ? VICINAL_SWAPPED : 0;
    job->mask = region_view(job, job->mask.data, VICINAL_UINT8, &needed);
    b->mask = job->mask.data ? &job->mask : NULL;
    vicinal_context_set_progress(job->run->context, show_progress, job);
    show_progress(job, 0);
    return cli_read_box(&b->source, &needed, job->samples, job->mask.data, &job->run->error);
}

static bool write_image(batch_job *job, int64_t band, const char *cells) {
    cli_run *run = job->run;
    const io_layout *from = &job->images.layout;
    const io_layout *to = &job->written.layout;
    const vicinal_view input = vicinal_host_view(cells, from->type, from->rows, from->cols);
    const vicinal_view output = vicinal_host_view(job->picture, to->type, to->rows, to->cols);
    return (!job->scans ||
            cli_check(run, vicinal_scan_convert(run->context, &input, &output, &job->probe))) &&
           io_write(job->output, band, 0, to->rows, job->scans ? job->picture : cells, &run->error);
}

static vc_box results_of(const batch_job *job, vc_box box) {
    box.rows = box.rows == job->all.rows ? cli_all_lines(&job->batches->result).rows : box.rows;
    return box;
}

static bool compute_batch(batch_job *job, const vc_box *samples, int64_t index) {
    cli_batches *b = job->batches;
    const vc_box box = results_of(job, *samples);
    const vicinal_view output = region_view(job, job->results, b->result.layout.type, &box);
    vicinal_view input;
    if (!read_batch(job, samples, &input) || !b->compute(b, &input, &output)) {
        return false;
    }
    if (job->takes_frame) {
        cli_fill_frame(&job->frame, &box, job->results, job->image);
        return true;
    }
    return job->scans
               ? write_image(job, index, job->results)
               : cli_write_box(job->output, &b->result, &box, job->results, &job->run->error);
}

static int64_t count_batches(const batch_job *job, const vc_box *box) {
    return vc_box_pieces(box, job->most.layers, job->most.rows, job->most.cols);
}

static bool run_passes(batch_job *job) {
    cli_batches *b = job->batches;
    const int64_t all = count_batches(job, &job->all);
    const int64_t surveyed =
        b->survey && (all > 1 || job->wanted.layers < job->all.layers) ? all : 0;
    const int64_t count = surveyed + count_batches(job, &job->wanted);
    bool ok = true;
    for (int64_t i = 0; ok && b->inspect && i < all; i++) {
        const vc_box box =
            vc_box_piece(&job->all, job->most.layers, job->most.rows, job->most.cols, i);
        vicinal_view input;
        ok = read_batch(job, &box, &input) && b->inspect(b, &input, i == all - 1);
    }
    for (int64_t i = 0; ok && i < count; i++) {
        const bool surveys = i < surveyed;
        const int64_t index = surveys ? i : i - surveyed;
        const vc_box box = vc_box_piece(surveys ? &job->all : &job->wanted, job->most.layers,
                                        job->most.rows, job->most.cols, index);
        vicinal_view input;
        job->step = 1 / (double)count;
        job->done = (double)i * job->step;
        ok = surveys ? read_batch(job, &box, &input) && b->survey(b, &input)
                     : compute_batch(job, &box, index);
    }
    vicinal_context_set_progress(job->run->context, NULL, NULL);
    return ok && (!job->takes_frame || write_image(job, 0, job->image));
}

static bool check_options(const batch_job *job) {
    cli_batches *b = job->batches;
    const vc_box samples = {.rows = job->all.rows, .cols = job->all.cols};
    const vc_box results = results_of(job, samples);
    const vicinal_view input = cli_box_view(NULL, b->source.lines.layout.type, &samples);
    const vicinal_view output = cli_box_view(NULL, b->result.layout.type, &results);
    return b->compute(b, &input, &output);
}

bool cli_run_batches(cli_batches *batches, io_layout *written) {
    cli_run *run = batches->run;
    batch_job job = {.batches = batches, .run = run, .all = cli_all_lines(&batches->source.lines)};
    if (!shape_output(&job)) {
        return false;
    }
    job.most = cut(&job);
    *written = job.written.layout;
    if (allocate(&job) && check_options(&job)) {
        job.output = cli_create(run, written,
                                (io_write_options){.name = run->command->name,
                                                   .input = batches->source.reader,
                                                   .other_input = batches->other_input});
    }
    const bool ok =
        cli_commit(run, job.output, job.output && run_passes(&job) && batches->review(batches));
    free(job.samples);
    return ok;
}
