/* Streams: the FIR form on lines that arrive block by block. A window holds the samples that are
 * still needed. Each stretch of results is computed as a region of the whole lines, which are taken
 * to be FAR_OFF samples long until their end is known. */
#include "base/float_mode.h"
#include "base/rows.h"
#include "engine/view.h"
#include "ops/signal/plan.h"

#define WINDOW_BYTES (1 << 20)
#define LEAST_STRETCH 256
#define FAR_OFF ((int64_t)1 << 55)

struct vicinal_stream {
    vicinal_context *context;
    vicinal_hilbert_options options; /* for views whose rows are the lines */
    vc_frequency_band band;
    bool along_rows; /* the caller's views have their lines in columns */
    vicinal_type result;
    vicinal_view window; /* `cols` and `first_col` tell what it holds */
    int64_t room, reach, given;
    double weights[];
};

/* Computes the results from `given` up to `end`, into `out` from its column `at`. */
static vicinal_status give(vicinal_stream *s, int64_t end, int64_t length, vicinal_view out,
                           int64_t *at) {
    vc_signal_spec spec = {.result = vc_type_is_complex(s->result) ? VC_ANALYTIC : VC_ENVELOPE};
    vc_grid grid;
    if (end <= s->given) {
        return VICINAL_OK;
    }
    out.data = (char *)out.data + *at * out.col_stride;
    out.cols = end - s->given;
    out.first_col = s->given;
    out.whole_cols = s->window.whole_cols = length;
    VC_TRY(vc_signal_open(s->context, &grid, &spec, &s->window, &out, &s->options, &s->band,
                          s->weights));
    VC_TRY(vc_grid_run(s->context, &grid));
    s->given = end;
    *at += out.cols;
    return VICINAL_OK;
}

static void restart(vicinal_stream *s) { s->given = s->window.first_col = s->window.cols = 0; }

/* Filters a full window of zeros, so that the context takes all the threads and buffers that it
 * will need before the first block comes. */
static vicinal_status warm_up(vicinal_stream *s) {
    vicinal_view out = vicinal_host_view(NULL, s->result, s->window.rows, s->room);
    int64_t at = 0;
    out.data = vc_allocate(s->context, (size_t)out.layer_stride);
    memset(s->window.data, 0, (size_t)s->window.layer_stride);
    s->window.cols = s->room;
    const vicinal_status status =
        out.data ? give(s, s->room, s->room, out, &at) : VICINAL_ERROR_MEMORY;
    vc_release(s->context, out.data);
    restart(s);
    return status;
}

vicinal_status vicinal_stream_create(vicinal_context *context, vicinal_type input,
                                     vicinal_type result, int64_t lines,
                                     const vicinal_hilbert_options *options,
                                     vicinal_stream **stream) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_hilbert_options o;
    vc_frequency_band band;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_transform(context, options, &o));
    VC_TRY(vc_find_frequency_band(context, &o, NULL, 1, &band));
    if (!stream || lines < 1 || lines > INT32_MAX || !vicinal_type_name(input) ||
        !vicinal_type_name(result)) {
        return VC_BAD_ARGUMENT(context,
                               "a stream needs known types, at least one line, and a place");
    }
    *stream = NULL;
    if (!o.taps || o.mask || o.border == VICINAL_BORDER_WRAP || o.axis == VICINAL_ALONG_LAYERS) {
        return VC_BAD_ARGUMENT(
            context, "a stream needs taps, no mask, a border other than wrap, and an axis "
                     "along cols or rows");
    }
    const int64_t room = o.taps + vc_max(WINDOW_BYTES / (lines * vc_type_size(input)),
                                         vc_max(o.taps, LEAST_STRETCH));
    vicinal_view window = vicinal_host_view(NULL, input, lines, room);
    vicinal_stream *s =
        vc_allocate(context, sizeof *s + vc_filter_bytes(&o) + (size_t)window.layer_stride);
    if (!s) {
        return VICINAL_ERROR_MEMORY;
    }
    window.data = (char *)s->weights + vc_filter_bytes(&o);
    *s = (vicinal_stream){context, o,          band, o.axis == VICINAL_ALONG_ROWS, result, window,
                          room,    o.taps / 2, 0};
    s->options.axis = VICINAL_ALONG_COLS;
    vicinal_status status =
        vc_design_filter(context, &o, &band, vicinal_envelope_type(input), s->weights);
    status = status == VICINAL_OK ? warm_up(s) : status;
    if (status == VICINAL_OK) {
        *stream = s;
    } else {
        vicinal_stream_destroy(s);
    }
    return status;
}

void vicinal_stream_destroy(vicinal_stream *stream) {
    if (stream) {
        vc_release(stream->context, stream);
    }
}

/* Gives the view with its lines as rows. */
static vicinal_status take_view(const vicinal_stream *s, const char *name,
                                const vicinal_view *given, vicinal_type type, int64_t samples,
                                vicinal_view *view) {
    VC_TRY(vc_view_check(s->context, name, given));
    *view = (vicinal_view){.data = given->data,
                           .type = given->type,
                           .place = given->place,
                           .layers = given->layers,
                           .flags = given->flags};
    view->rows = s->along_rows ? given->cols : given->rows;
    view->cols = s->along_rows ? given->rows : given->cols;
    view->row_stride = s->along_rows ? given->col_stride : given->row_stride;
    view->col_stride = s->along_rows ? given->row_stride : given->col_stride;
    if (view->type != type) {
        return VC_FAIL(s->context, VICINAL_ERROR_TYPE, "%s must be %s, not %s", name,
                       vicinal_type_name(type), vicinal_type_name(view->type));
    }
    if (view->place != VICINAL_HOST || view->layers != 1 || view->rows != s->window.rows ||
        view->cols < samples) {
        return VC_BAD_ARGUMENT(s->context,
                               "%s must be one layer on the host, with %lld lines of at "
                               "least %lld samples",
                               name, (long long)s->window.rows, (long long)samples);
    }
    return VICINAL_OK;
}

/* Adds a block's samples from `first` on to the window, and returns how many fitted. If room is
 * short, it first drops the samples that no result needs any more. */
static int64_t append(vicinal_stream *s, const vicinal_view *block, int64_t first) {
    vicinal_view *w = &s->window;
    const int size = vc_type_size(w->type);
    const int64_t dropped =
        w->cols + block->cols - first > s->room ? vc_max(s->given - s->reach - w->first_col, 0) : 0;
    w->first_col += dropped;
    w->cols -= dropped;
    const int64_t count = vc_min(block->cols - first, s->room - w->cols);
    for (int64_t line = 0; line < w->rows; line++) {
        char *row = (char *)w->data + line * w->row_stride;
        memmove(row, row + dropped * size, (size_t)(dropped ? w->cols * size : 0));
        vc_copy_cells(row + w->cols * size, size,
                      (const char *)block->data + line * block->row_stride +
                          first * block->col_stride,
                      block->col_stride, count, size, block->flags != 0);
    }
    w->cols += count;
    return count;
}

static vicinal_status begin(const vicinal_stream *stream, int64_t *count) {
    VC_TRY(vc_begin_call(stream ? stream->context : NULL));
    if (!count) {
        return VC_BAD_ARGUMENT(stream->context, "count is NULL");
    }
    *count = 0;
    return VICINAL_OK;
}

vicinal_status vicinal_stream_push(vicinal_stream *stream, const vicinal_view *block,
                                   const vicinal_view *output, int64_t *count) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_view from;
    vicinal_view to;
    VC_TRY(begin(stream, count));
    VC_TRY(take_view(stream, "block", block, stream->window.type, 0, &from));
    VC_TRY(take_view(stream, "out", output, stream->result, from.cols, &to));
    VC_TRY(vc_view_check_output(stream->context, output));
    if (vc_views_may_overlap(block, output)) {
        return VC_BAD_ARGUMENT(stream->context, "out must not share memory with the block");
    }
    for (int64_t taken = 0; taken < from.cols;) {
        taken += append(stream, &from, taken);
        const int64_t seen = stream->window.first_col + stream->window.cols;
        const vicinal_status status = give(stream, seen - stream->reach, FAR_OFF, to, count);
        if (status != VICINAL_OK) {
            restart(stream);
            return status;
        }
    }
    return VICINAL_OK;
}

vicinal_status vicinal_stream_finish(vicinal_stream *stream, const vicinal_view *output,
                                     int64_t *count) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_view to;
    VC_TRY(begin(stream, count));
    const int64_t length = stream->window.first_col + stream->window.cols;
    VC_TRY(take_view(stream, "out", output, stream->result, length - stream->given, &to));
    const vicinal_status status = give(stream, length, length, to, count);
    restart(stream);
    return status;
}
