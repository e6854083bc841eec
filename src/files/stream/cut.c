#include "files/stream/cut.h"

#include "files/job/budget.h"

#define LEAST_STRIP_CELLS (1 << 20)
#define PIECE_REACHES 4 /* the side of a piece, in reaches, so that halos stay cheap */
#define LEAST_COLS 256
#define GOOD_LINE_BYTES (16 << 20) /* a larger batch of lines is no quicker */
#define NEGLIGIBLE_BYTES (16 << 20)

vc_box io_piece_box(const io_cut *cut, int64_t index) {
    const vc_box *most = &cut->most;
    const int64_t stack = index / cut->down / cut->across;
    const int64_t panel = index / cut->down % cut->across;
    return vc_box_piece(&cut->box, most->layers, most->rows, most->cols,
                        (stack * cut->down + index % cut->down) * cut->across + panel);
}

vc_box io_result_box(const io_cut *cut, vc_box box) {
    const vicinal_plan *plan = &cut->stream->plan;
    if (cut->is_in_slabs) {
        return box;
    }
    box.layers = plan->is_whole[0] ? plan->shape[0] : box.layers;
    box.rows = plan->is_whole[1] ? plan->shape[1] : box.rows;
    box.cols = plan->is_whole[2] ? plan->shape[2] : box.cols;
    return box;
}

static double cells_with_halo(const io_cut *cut) {
    const int64_t *reach = cut->stream->plan.reach;
    const vc_box *whole = &cut->stream->whole;
    return (double)vc_min(cut->most.layers + 2 * reach[0], whole->layers) *
           (double)vc_min(cut->most.rows + 2 * reach[1], whole->rows) *
           (double)vc_min(cut->most.cols + 2 * reach[2], whole->cols);
}

static int result_bytes(const io_stream *stream) {
    return stream->result_count * vc_type_size(stream->plan.results->type);
}

size_t io_lay_out_slot(const io_cut *cut, char *memory, io_slot *slot) {
    const io_stream *stream = cut->stream;
    const vc_box made = io_result_box(cut, cut->most);
    const int64_t cells = (int64_t)cells_with_halo(cut);
    size_t used = 0;
    vc_take_room(&used, io_box_cells(&made) * result_bytes(stream));
    slot->results = memory;
    for (int i = 0; i < stream->source_count; i++) {
        const io_reader *reader = stream->sources[i].reader;
        const size_t values = vc_take_room(&used, cells * vc_type_size(reader->layout.type));
        const size_t mask = vc_take_room(&used, reader->has_mask ? cells : 0);
        slot->cells[i] = memory ? memory + values : NULL;
        slot->masks[i] = memory && reader->has_mask ? (uint8_t *)memory + mask : NULL;
    }
    return used;
}

static bool slots_fit(const io_cut *cut) {
    io_slot slot;
    return cells_with_halo(cut) < 0x1p48 &&
           IO_MAX_SLOTS * (double)io_lay_out_slot(cut, NULL, &slot) <=
               (double)cut->stream->job->memory / 2;
}

/* The rows of blocks that two strips share are kept: by the writer, and by the cache, or else they
 * are decoded over and over. */
static double cached_bytes(const io_cut *cut) {
    const io_stream *stream = cut->stream;
    const int64_t held_rows = stream->output ? io_held_rows(stream->output) : 0;
    const int64_t cols = cut->most.cols;
    double bytes = (double)held_rows * (double)cols * vc_type_size(stream->plan.results->type);
    bytes *= held_rows && cut->most.rows % held_rows ? stream->result_count : 1;
    for (int i = 0; i < stream->source_count; i++) {
        const io_reader *reader = stream->sources[i].reader;
        if (reader->block_cols > 0 && reader->block_cols < cols) {
            bytes += (double)reader->block_bytes * (double)cols / (double)reader->block_cols;
        }
    }
    return bytes * (double)cut->most.layers;
}

/* Shortens the strips until they fit, but not below `least`. */
static bool shorten(io_cut *cut, int64_t least) {
    while (!slots_fit(cut) || cached_bytes(cut) > (double)cut->stream->job->memory / 4) {
        const int64_t now = cut->most.rows;
        const int64_t rows = now > IO_STRIP_ROWS
                                 ? vc_round_up(now - vc_max(now / 8, IO_STRIP_ROWS), IO_STRIP_ROWS)
                                 : now / 2;
        if (rows < least) {
            return false;
        }
        cut->most.rows = rows;
    }
    return true;
}

/* Panels cost little, but for a file in strips, which each of them decodes anew. Below half the
 * reach, a smaller piece saves little and costs much. */
static void cut_raster(io_cut *cut) {
    const int64_t *reach = cut->stream->plan.reach;
    const int64_t whole = cut->most.cols;
    const int64_t least_rows = vc_max(reach[1] / 2, 1);
    const int64_t good_rows = vc_max(reach[1], IO_STRIP_ROWS);
    const bool has_strips = cut->stream->sources->reader->block_cols >= whole;
    const int64_t rows = vc_max(vc_max(LEAST_STRIP_CELLS / whole, PIECE_REACHES * reach[1]), 1);
    const int64_t wanted = vc_min(vc_round_up(rows, IO_STRIP_ROWS), cut->most.rows);
    for (int64_t panels = 1;; panels += 1 + panels / 4) {
        const int64_t cols = vc_ceil_div(whole, panels);
        cut->most.cols =
            vc_min(vc_round_up(cols, cols > IO_PANEL_COLS / 2 ? IO_PANEL_COLS : LEAST_COLS), whole);
        cut->most.rows = wanted;
        const bool is_last = cut->is_whole[2] || cols <= vc_max(LEAST_COLS, reach[2] / 2);
        if (shorten(cut, has_strips || is_last ? least_rows : good_rows) || is_last) {
            return;
        }
    }
}

/* As many whole layers as are good, or else as few columns and samples as need be. Columns are
 * taken in whole rows of the file where they can be. */
static void cut_lines(io_cut *cut) {
    const io_stream *stream = cut->stream;
    const io_reader *reader = stream->sources->reader;
    const int64_t reach = stream->plan.reach[1];
    const int size = vc_type_size(reader->layout.type) + result_bytes(stream) + reader->has_mask;
    const int64_t room = (int64_t)(stream->job->memory / 2) / IO_MAX_SLOTS / size;
    const int64_t good = vc_min(room, GOOD_LINE_BYTES / size);
    const int64_t width = vc_max(reader->layout.cols, 1);
    const int64_t least = cut->is_whole[1] ? cut->most.rows : PIECE_REACHES * reach + 1;
    vc_box *most = &cut->most;
    most->layers = vc_clamp(good / (most->rows * most->cols), 1, most->layers);
    if (most->rows * most->cols > good) {
        most->cols = vc_clamp(room / vc_min(least + 2 * reach, most->rows), 1, most->cols);
        most->cols -= most->cols > width ? most->cols % width : 0;
        most->rows = vc_min(vc_max(good / most->cols, least), most->rows);
    }
}

/* A plane or a volume stays whole if it fits, but a table always comes from slabs. The join's
 * memory grows with their number, so they are as long as the budget allows. */
static void cut_slabs(io_cut *cut) {
    const io_stream *stream = cut->stream;
    const int axis = stream->plan.slab_axis;
    const double memory = (double)stream->job->memory;
    int64_t *length = axis == 0 ? &cut->most.layers : axis == 1 ? &cut->most.rows : &cut->most.cols;
    io_slot slot;
    cut->most.layers = axis == 0 ? cut->most.layers : 1;
    const double all =
        cells_with_halo(cut) < 0x1p48 ? (double)io_lay_out_slot(cut, NULL, &slot) : INFINITY;
    cut->is_in_slabs =
        !stream->result_count || all + stream->plan.scratch * cells_with_halo(cut) > memory * 3 / 4;
    cut->is_whole[axis] = !cut->is_in_slabs;
    while (cut->is_in_slabs && *length > 1 &&
           (!slots_fit(cut) || stream->plan.scratch * cells_with_halo(cut) > memory / 4)) {
        *length = (int64_t)1 << (vc_bit_length((uint64_t)*length - 1) - 1);
    }
}

/* Whole layers, if enough of them fit: a file of pages gives those most quickly. */
static bool cut_volume(io_cut *cut) {
    const int64_t reach = cut->stream->plan.reach[0];
    vc_box *most = &cut->most;
    const int64_t good = vc_max(4 * reach * PIECE_REACHES,
                                8 * (int64_t)LEAST_STRIP_CELLS / (most->rows * most->cols));
    most->layers = vc_min(good, most->layers);
    while (!slots_fit(cut) && most->layers > reach) {
        most->layers -= vc_ceil_div(most->layers, 4);
    }
    return slots_fit(cut);
}

static bool reads_lines(const io_stream *stream) {
    return stream->job->operation->reading == VICINAL_READS_LINES;
}

io_cut io_cut_box(io_stream *stream, const vc_box *box) {
    const vicinal_plan *plan = &stream->plan;
    io_cut cut = {stream, *box, .most = {0, 0, 0, box->layers, box->rows, box->cols}};
    if (io_box_cells(box) == 0) {
        return cut;
    }
    /* Where a raster's work takes several steps, strips would compute each other's rows. */
    const bool is_mostly_halo =
        !reads_lines(stream) && plan->scratch > 0 && PIECE_REACHES * plan->reach[1] >= box->rows;
    for (int axis = 0; axis < 3; axis++) {
        cut.is_whole[axis] = plan->is_whole[axis] || (axis > 0 && is_mostly_halo);
    }
    if (plan->slab_steps) {
        cut_slabs(&cut);
    } else if (stream->layers_at_once) {
        cut.most.layers = stream->layers_at_once;
    } else if (reads_lines(stream)) {
        cut_lines(&cut);
    } else if (!cut.is_whole[0] && !(plan->reach[0] && cut_volume(&cut))) {
        cut.most.layers = vc_clamp(PIECE_REACHES * plan->reach[0], 1, box->layers);
        if (!cut.is_whole[1]) {
            cut_raster(&cut);
        }
    }
    io_slot slot;
    cut.down = vc_ceil_div(box->rows, cut.most.rows);
    cut.across = vc_ceil_div(box->cols, cut.most.cols);
    cut.count = vc_box_pieces(box, cut.most.layers, cut.most.rows, cut.most.cols);
    cut.slot_bytes = io_lay_out_slot(&cut, NULL, &slot);
    const bool is_large =
        (cut.is_whole[1] || cut.is_in_slabs || stream->layers_at_once) && !slots_fit(&cut);
    cut.slots = (int)vc_min(is_large ? 1 : IO_MAX_SLOTS, cut.count);
    return cut;
}

/* The window or the file's blocks may leave no choice but to pass the budget. Work in pieces then
 * goes on, unless the caller has set it. */
bool io_afford_cut(const io_cut *cut) {
    const io_stream *stream = cut->stream;
    io_job *job = stream->job;
    const double bytes = cut->slots * (double)cut->slot_bytes + stream->frame_bytes;
    if (cut->is_in_slabs) {
        const double least = (double)cut->slot_bytes + stream->plan.scratch * cells_with_halo(cut);
        return least <= NEGLIGIBLE_BYTES ||
               io_afford(job, least, stream->plan.slab_axis ? "three rows" : "three layers");
    }
    if (cut->is_whole[1] || stream->frame_bytes > 0) {
        const bool is_line = reads_lines(stream);
        const double cells = cut->is_whole[1] ? (double)cut->most.rows : 0;
        return io_afford(
            job, bytes + stream->plan.scratch * cells * (is_line ? 1 : (double)cut->most.cols),
            stream->frame_bytes > 0 ? "a whole frame"
            : is_line               ? "a whole line"
                                    : IO_WHOLE_INPUT);
    }
    const double block = (double)stream->sources->reader->block_bytes;
    const double megabytes = ceil((bytes + block) / 0x1p20);
    const char *cause = block > bytes ? "the input's blocks are so large that they take"
                                      : "the window is so large that it takes";
    if (bytes + block <= (double)job->memory + NEGLIGIBLE_BYTES) {
        return true;
    }
    if (job->settings.memory) {
        return IO_MISUSE(&job->error, "%s about %.0fM: raise --memory to that, or leave it out",
                         cause, megabytes);
    }
    io_remark(job, false, "%s about %.0fM", cause, megabytes);
    return true;
}
