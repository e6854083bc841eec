/* Readers that present a file's bands in another order: an array with its rows and columns last,
 * and a picture without its opacity. */
#include "files/transpose.h"

#include <stdlib.h>

typedef struct arranged_reader {
    io_reader reader;
    io_reader *file;
    io_layout turned; /* without an axis that was added */
    FILE *staged;     /* its cells, from the first read on */
    int64_t bytes;
    io_job *job;
} arranged_reader;

static bool fetch(void *file, const io_window *window, char *cells, io_error *error) {
    return io_read_window(file, window, cells, NULL, error);
}

// NOLINTBEGIN(readability-non-const-parameter): the signature is io_reader's
static bool read_turned(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    // NOLINTEND(readability-non-const-parameter)
    (void)mask;
    arranged_reader *a = (arranged_reader *)reader;
    if (!a->staged) {
        a->staged = io_open_staging(reader->path, error);
        const io_transposition t = {&a->file->layout, &a->turned,   a->turned.framing.sources,
                                    a->staged,        reader->path, a->bytes,
                                    a->job,           fetch,        a->file};
        if (!a->staged || !io_transpose(&t, true, error)) {
            return false;
        }
    }
    return io_move_window(a->staged, 0, &reader->layout, window, cells, false) ||
           io_cannot_stage(reader->path, error);
}

/* The cells are in the same order, but may be cut into other rows. */
// NOLINTBEGIN(readability-non-const-parameter): the signature is io_reader's
static bool read_reshaped(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                          io_error *error) {
    // NOLINTEND(readability-non-const-parameter)
    io_reader *file = ((arranged_reader *)reader)->file;
    const io_layout *layout = &reader->layout;
    if (layout->rows == file->layout.rows && layout->cols == file->layout.cols) {
        return io_read_window(file, window, cells, mask, error);
    }
    const int64_t rows = window->cols == layout->cols ? window->rows : 1;
    bool ok = true;
    for (int64_t y = 0; y < window->rows; y += rows) {
        int64_t first =
            (window->band * layout->rows + window->row + y) * layout->cols + window->col;
        for (const int64_t end = first + rows * window->cols; ok && first < end;) {
            const io_window part = io_run_window(&file->layout, first, end - first);
            ok = io_read_window(file, &part, cells, NULL, error);
            first += part.rows * part.cols;
            cells = (char *)cells + part.rows * part.cols * vc_type_size(layout->type);
        }
    }
    return ok;
}

static void close_arranged(io_reader *reader) {
    arranged_reader *a = (arranged_reader *)reader;
    if (a->staged) {
        fclose(a->staged);
    }
    io_close(a->file);
    free(a);
}

static arranged_reader *wrap(io_reader *file, io_error *error) {
    arranged_reader *a = io_allocate(sizeof *a, error);
    if (!a) {
        io_close(file);
        return NULL;
    }
    *a = (arranged_reader){.reader = *file, .file = file};
    a->reader.close = close_arranged;
    return a;
}

/* Gives the stored axes of the channels, the rows and the columns; each may be −1. */
static bool find_axes(const io_reader *file, int64_t channel_axis, int last[3], io_error *error) {
    const io_layout *layout = &file->layout;
    const io_axes *named = layout->framing.named;
    const int axes = layout->axes;
    int64_t shape[IO_MAX_AXES];
    vicinal_role roles[IO_MAX_AXES] = {VICINAL_ROLE_UNSAID};
    for (int i = 0; i < axes; i++) {
        shape[i] = io_side(layout, i);
    }
    vicinal_grid grid;
    vicinal_axes found;
    vicinal_grid_init(&grid, sizeof grid, NULL, layout->type, axes, shape);
    vicinal_find_axes(&grid, &found);
    found = named ? named->found : found;
    channel_axis =
        layout->ends_in_channels && channel_axis == IO_CHANNELS_UNSAID ? -1 : channel_axis;
    if (channel_axis == IO_CHANNELS_UNSAID && found.needs_channel_axis && !layout->space_axes &&
        !layout->vtk) {
        return IO_MISUSE(error,
                         "the last axis of %s has a length of %lld: pass --channel-axis=-1 if it "
                         "holds the channels of an image, or --channel-axis=none if it is a batch "
                         "of narrow grids",
                         file->path, (long long)layout->cols);
    }
    const bool has_channels = channel_axis != IO_CHANNELS_UNSAID && channel_axis != IO_NO_CHANNELS;
    if (has_channels && (axes < 3 || channel_axis < -axes || channel_axis >= axes)) {
        return IO_MISUSE(error,
                         "--channel-axis is %lld, but %s has %d axes: an image in color has rows, "
                         "columns and channels",
                         (long long)channel_axis, file->path, axes);
    }
    last[0] = has_channels ? (int)vc_modulo(channel_axis, axes) : -1;
    if (has_channels && (last[0] == found.y || last[0] == found.x)) {
        roles[last[0]] = VICINAL_ROLE_BATCH;
        grid.roles = roles;
        vicinal_find_axes(&grid, &found);
    }
    last[1] = found.y;
    last[2] = found.x;
    return true;
}

/* Whether the cells change their order, which axes of length 1 do not make them do. */
static bool order_axes(const io_layout *stored, const int last[3], io_layout *turned) {
    int64_t shape[IO_MAX_AXES];
    int count = 0;
    int latest = -1;
    bool moves = false;
    io_frame_as_stored(turned, stored->framing.named);
    for (int i = 0; i < stored->axes + 3; i++) {
        const int axis = i < stored->axes ? i : last[i - stored->axes];
        if (axis >= 0 && (i >= stored->axes || (i != last[0] && i != last[1] && i != last[2]))) {
            turned->framing.sources[count] = (int8_t)axis;
            shape[count++] = io_side(stored, axis);
            moves |= shape[count - 1] > 1 && axis < latest;
            latest = shape[count - 1] > 1 ? axis : latest;
        }
    }
    io_set_shape(turned, shape, count);
    return moves;
}

io_reader *io_as_raster(io_reader *file, int64_t channel_axis, const io_read_options *options,
                        io_error *error) {
    int last[3];
    if (!file || (!file->is_batch && channel_axis == IO_CHANNELS_UNSAID)) {
        return file;
    }
    if (!(file->is_batch
              ? find_axes(file, channel_axis, last, error)
              : IO_MISUSE(error, "--channel-axis is for arrays, such as .npy, not for %s",
                          file->path))) {
        io_close(file);
        return NULL;
    }
    arranged_reader *a = wrap(file, error);
    if (!a) {
        return NULL;
    }
    io_reader *reader = &a->reader;
    io_layout *layout = &reader->layout;
    const io_axes *named = file->layout.framing.named;
    const bool moves = order_axes(&file->layout, last, layout);
    a->turned = *layout;
    a->bytes = (int64_t)options->cache_bytes;
    a->job = options->job;
    for (int i = 1; i < 3; i++) {
        if (last[i] < 0 && layout->axes > 1 && layout->axes < IO_MAX_AXES) {
            io_insert_axis(layout, layout->axes + i - 2, 1, IO_ADDED_AXIS);
        }
    }
    if (named && named->found.y == last[1] && named->found.x == last[2]) {
        layout->place = named->place;
    }
    layout->channels = last[0] < 0 ? 0 : io_side(&file->layout, last[0]);
    layout->ends_in_channels |= last[0] == file->layout.axes - 1;
    reader->is_color = layout->channels == 3 || layout->channels == 4;
    reader->is_arranged = true;
    reader->block_cols = reader->block_bytes = 0;
    reader->read_window = moves ? read_turned : read_reshaped;
    return reader;
}

static bool read_opaque(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    io_reader *file = ((arranged_reader *)reader)->file;
    const int64_t channels = io_channels(&reader->layout);
    const int64_t channel = window->band % channels;
    io_window stored = *window;
    stored.band += window->band / channels + (channel + 1 >= file->alpha);
    return io_read_window(file, &stored, cells, mask, error);
}

io_reader *io_without_alpha(io_reader *file, io_error *error) {
    if (!file || !file->alpha) {
        return file;
    }
    arranged_reader *a = wrap(file, error);
    if (!a) {
        return NULL;
    }
    io_layout *layout = &a->reader.layout;
    const int64_t channels = io_channels(layout) - 1;
    layout->bands = layout->bands / (channels + 1) * channels;
    layout->channels = layout->channels ? channels : 0;
    layout->look.stack = NULL;
    if (layout->axes > 2) {
        layout->leading[layout->axes - 3] = channels;
    }
    if (layout->axes > 2 && channels == 1) {
        io_drop_axis(layout, layout->axes - 3);
    }
    a->reader.alpha = 0;
    a->reader.read_window = read_opaque;
    return &a->reader;
}
