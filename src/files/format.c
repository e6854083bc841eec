#include "files/format.h"

#include "base/spelling.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

void io_set_error(io_error *error, bool is_usage, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vc_format_message(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = is_usage ? VICINAL_ERROR_ARGUMENT : VICINAL_ERROR_FILE;
}

void io_set_note(io_note *note, bool is_warning, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vc_format_message(note->text, sizeof note->text, format, arguments);
    va_end(arguments);
    note->is_warning = is_warning;
}

bool io_cannot_write(const io_writer *writer, io_error *error) {
    return IO_FAIL(error, "cannot write %s: %s", writer->shown, strerror(errno));
}

bool io_cannot_read(const char *path, io_error *error) {
    return IO_FAIL(error, "cannot read %s: %s", path, strerror(errno));
}

bool io_is_truncated(const char *path, io_error *error) {
    return IO_FAIL(error, "%s is truncated: it holds fewer cells than its header says", path);
}

bool io_need_one_band(const io_writer *writer, io_error *error) {
    return writer->layout.bands == 1 ||
           IO_MISUSE(error, "%s can hold one band, but the result has %lld: write .tif or .npy",
                     writer->shown, (long long)writer->layout.bands);
}

void *io_allocate(size_t bytes, io_error *error) {
    void *memory = calloc(bytes + 1, 1);
    if (!memory) {
        io_set_error(error, false, "out of memory: could not allocate %zu bytes", bytes);
    }
    return memory;
}

bool io_grow(void *array, int64_t *room, int64_t count, size_t size, io_error *error) {
    if (count <= *room) {
        return true;
    }
    void *items = NULL;
    memcpy(&items, array, sizeof items);
    const int64_t wanted = vc_max(count, 2 * *room + 8);
    items = realloc(items, (size_t)wanted * size);
    if (!items) {
        return IO_FAIL(error, "out of memory: could not allocate %zu bytes", (size_t)wanted * size);
    }
    memcpy(array, &items, sizeof items);
    *room = wanted;
    return true;
}

const char *io_extension(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

bool io_has_extension(const char *path, const char *words) {
    return vc_is_among(io_extension(path), words);
}

int64_t io_find_column(const io_reader *table, const char *words) {
    for (int64_t i = 0; i < vc_min(table->layout.cols, IO_MAX_NAMES); i++) {
        if (vc_is_among(table->names[i], words)) {
            return i;
        }
    }
    return -1;
}

static void close_stream(io_writer *writer) {
    if (writer->state) {
        fclose(writer->state);
    }
}

bool io_stream_finish(io_writer *writer, io_error *error) {
    FILE *file = writer->state;
    const bool failed = ferror(file);
    writer->state = NULL;
    return (fclose(file) == 0 && !failed) || io_cannot_write(writer, error);
}

bool io_stream_start(io_writer *writer, io_error *error) {
    writer->state = vc_open_file(writer->path, VC_TO_WRITE);
    writer->finish = io_stream_finish;
    writer->close = close_stream;
    return writer->state || io_cannot_write(writer, error);
}

double io_written_side(const io_layout *layout, int from_last, double unit) {
    const io_look *look = &layout->look;
    const size_t lettered = strlen(look->page_axes);
    const bool is_depth =
        layout->channels < 2 && (lettered < 2 || look->page_axes[lettered - 1] == 'Z');
    if (from_last >= VC_COUNT(layout->spacing)) {
        return 0;
    }
    return layout->spacing[0] != 0 ? layout->spacing[from_last]
           : from_last < 2 || is_depth
               ? look->sides[from_last] * (unit > 0 ? look->side_unit / unit : 1)
               : 0;
}
