#include "files/ops/signal/frame.h"

/* An axis's entry in the layout's spacings or origins. */
static double entry_of(const io_layout *layout, const double *entries, int axis) {
    const int from_last = layout->axes - 1 - layout->ends_in_channels - axis;
    return axis >= 0 && from_last >= 0 && from_last < VC_COUNT(layout->spacing) ? entries[from_last]
                                                                                : 0;
}

/* The lines of a frame follow one another along the axis after the samples, or else the one before.
 */
bool io_choose_frame(io_job *job, const io_lines *lines, bool is_picture, io_frame *frame) {
    const io_layout *layout = &lines->layout;
    const vc_box all = io_all_lines(lines);
    const bool is_last = lines->axis == layout->axes - 1;
    const int line_axis = is_last ? lines->axis - 1 : lines->axis + 1;
    const int64_t count = line_axis < 0 ? 1 : io_side(layout, line_axis);
    const int64_t frames = all.layers * all.cols / vc_max(count, 1);
    int64_t number = 1;
    if (frames == 0 || all.rows == 0) {
        return IO_MISUSE(&job->error, "%s holds no samples to draw", job->input);
    }
    if (!io_take_integer(job, "frame", 1, frames, &number)) {
        return false;
    }
    const bool takes_all =
        frames > 1 && !io_option(job, "frame") && io_path_is(job->output, IO_OF_PAGES);
    if (frames > 1 && !io_option(job, "frame") && !takes_all) {
        io_remark(job, false,
                  "drawing frame 1 of %lld; --frame chooses another, and .gif or .tif holds all",
                  (long long)frames);
    }
    const bool runs_down = is_picture || !is_last;
    const int64_t every = is_last ? 1 : all.cols / count;
    const int64_t layers = is_last ? count : 1;
    *frame = (io_frame){.image = {.layout = {.type = layout->type,
                                             .nodata = layout->nodata,
                                             .fs = layout->fs,
                                             .full_scale = layout->full_scale,
                                             .is_gray = layout->is_gray},
                                  .axis = !runs_down},
                        .box = {(number - 1) / every * layers, 0, 0, layers, all.rows, all.cols},
                        .is_of_layers = is_last,
                        .first = (number - 1) % every,
                        .every = every,
                        .count = takes_all ? frames : 1};
    io_layout *image = &frame->image.layout;
    io_set_shape(image,
                 (const int64_t[]){runs_down ? all.rows : count, runs_down ? count : all.rows}, 2);
    image->spacing[runs_down] = entry_of(layout, layout->spacing, lines->axis);
    image->spacing[!runs_down] = entry_of(layout, layout->spacing, line_axis);
    image->origin[runs_down] = entry_of(layout, layout->origin, lines->axis);
    image->origin[!runs_down] = entry_of(layout, layout->origin, line_axis);
    return true;
}

void io_fill_frame(const io_frame *frame, const vc_box *part, const char *cells, char *image) {
    const int64_t size = vc_type_size(frame->image.layout.type);
    const int64_t width = frame->image.layout.cols;
    const bool runs_down = frame->image.axis == 0;
    for (int64_t z = 0; z < part->layers; z++) {
        for (int64_t x = vc_modulo(frame->first - part->col, frame->every); x < part->cols;
             x += frame->every) {
            const int64_t line = frame->is_of_layers ? part->layer + z - frame->box.layer
                                                     : (part->col + x) / frame->every;
            for (int64_t y = 0; y < part->rows; y++) {
                const int64_t i = part->row + y;
                memcpy(image + (runs_down ? i * width + line : line * width + i) * size,
                       cells + ((z * part->rows + y) * part->cols + x) * size, (size_t)size);
            }
        }
    }
}
