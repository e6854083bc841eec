/* Telling an input's format from its content. */
#include "files/format.h"

#include "base/cell.h"
#include "files/text/text.h"
#include "files/whole.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MOST_EMPTY_SIDE (1 << 22) /* it takes no room in a file, but time to go through */

static bool looks_like_text(const unsigned char *head, size_t length) {
    if (length >= 2 && io_is_utf16(head)) {
        return true;
    }
    for (size_t i = 0; i < length; i++) {
        if (head[i] < '\t' || (head[i] > '\r' && head[i] < ' ' && head[i] != 0x1a)) {
            return false;
        }
    }
    return true;
}

static bool is_pnm(const io_input *input, const unsigned char *head) {
    /* A table may have a first column named P1, but no number follows that. */
    const char *after = (const char *)head + 2;
    const char *next = after + strspn(after, " \t\r\n");
    return input->size > 3 && head[0] == 'P' && head[1] >= '1' && head[1] <= '6' &&
           (*next == '#' || (next > after && *next >= '0' && *next <= '9'));
}

/* With a world file beside it, a picture is a raster. */
typedef struct placed_reader {
    io_reader reader;
    io_reader *picture, *sidecars;
} placed_reader;

static bool read_placed(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    return io_read_window(((placed_reader *)reader)->picture, window, cells, mask, error);
}

static void close_placed(io_reader *reader) {
    placed_reader *placed = (placed_reader *)reader;
    io_close(placed->picture);
    io_close(placed->sidecars);
    free(placed);
}

static io_reader *with_place(io_reader *picture, const io_input *input, io_error *error) {
    io_reader *sidecars = picture ? io_open_sidecars(input->path, input->options) : NULL;
    if (!sidecars) {
        return picture;
    }
    placed_reader *placed = io_allocate(sizeof *placed, error);
    if (!placed) {
        io_close(picture);
        io_close(sidecars);
        return NULL;
    }
    *placed = (placed_reader){*picture, picture, sidecars};
    placed->reader.layout.place = sidecars->layout.place;
    if (sidecars->layout.nodata.kind) {
        placed->reader.layout.nodata = sidecars->layout.nodata;
    }
    placed->reader.files = sidecars->files;
    placed->reader.read_window = read_placed;
    placed->reader.close = close_placed;
    return &placed->reader;
}

bool io_peek(const io_input *input, unsigned char head[IO_HEAD_BYTES], bool *is_text,
             io_error *error) {
    const size_t length = fread(head, 1, IO_HEAD_BYTES, input->file);
    if (ferror(input->file) || !vc_seek(input->file, 0)) {
        return io_cannot_read(input->path, error);
    }
    *is_text = looks_like_text(head, length);
    return length > 0 || IO_FAIL(error, "%s is empty", input->path);
}

/* Leaves of a text with a byte order mark what tells its format. False for any other file. */
static bool drop_mark(unsigned char head[IO_HEAD_BYTES + 1]) {
    const int mark = io_is_utf16(head) ? 2 : memcmp(head, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    int used = 0;
    for (int i = mark; mark && i < IO_HEAD_BYTES; i++) {
        head[used] = head[i];
        used += head[i] != 0;
    }
    if (mark) {
        memset(head + used, 0, (size_t)(IO_HEAD_BYTES - used));
    }
    return mark;
}

/* For readers that take a byte at a time: the file becomes its text in UTF-8, in memory. */
static bool recode(io_input *input, io_error *error) {
    char *text = io_read_utf8(input, error);
    if (!text) {
        return false;
    }
    fclose(input->file);
    input->size = (int64_t)strlen(text);
    input->file = vc_open_text(text);
    input->is_recoded = true;
    free(text);
    return input->file || io_lacks_memory(input->path, 2 * (double)input->size, error);
}

static io_reader *open_by_content(io_input *input, bool *used_gdal, io_error *error) {
    unsigned char head[IO_HEAD_BYTES + 1] = {0};
    bool is_text = false;
    if (!io_peek(input, head, &is_text, error)) {
        return NULL;
    }
    if (input->options->raw) {
        return io_open_raw(input, error);
    }
    if (memcmp(head, "MATLAB", 6) == 0 && strstr((const char *)head, "MAT-file")) {
        return io_open_mat(input, error);
    }
    if (memcmp(head + 8, "WAVE", 4) == 0 || memcmp(head, "fLaC", 4) == 0) {
        return io_riff_is_whole(input) || io_is_truncated(input->path, error)
                   ? io_open_wav(input, error)
                   : NULL;
    }
    if (memcmp(head, "\x93NUMPY", 6) == 0) {
        return io_open_npy(input, error);
    }
    if (memcmp(head, "\x89PNG", 4) == 0) {
        return with_place(io_open_png(input, error), input, error);
    }
    const bool is_utf16 = io_is_utf16(head);
    const bool is_marked = drop_mark(head);
    if (is_pnm(input, head) && (!is_marked || head[1] <= '3')) {
        return !is_marked || recode(input, error)
                   ? with_place(io_open_pnm(input, error), input, error)
                   : NULL;
    }
    if (strstr((const char *)head, "<VTKFile")) {
        return io_open_vti(input, error);
    }
    if (io_is_metaimage((const char *)head)) {
        return !is_utf16 || recode(input, error) ? io_open_metaimage(input, error) : NULL;
    }
    io_reader *reader = io_open_gdal(input->path, input->options, used_gdal, error);
    if (!*used_gdal && !is_text && input->options->is_signal) {
        io_set_error(error, true,
                     "%s is in no format that is read here (see vicinal info); if it holds raw "
                     "samples, pass --shape and --dtype",
                     input->path);
    }
    return *used_gdal || !is_text ? reader : io_open_csv(input, error);
}

bool io_open_file(io_input *input, io_error *error) {
    const char *path = input->path;
    const vc_file_info found = vc_inspect_file(path);
    if (!found.kind) {
        return IO_MISUSE(error, "cannot read %s: %s", path, strerror(errno));
    }
    if (found.kind != VC_REGULAR_FILE) {
        return IO_MISUSE(error, "cannot read %s: %s", path,
                         found.kind == VC_FOLDER ? strerror(EISDIR)
                                                 : "it is a pipe or a device, not a file");
    }
    input->size = found.size;
    input->file = vc_open_file(path, VC_TO_READ);
    return input->file || io_cannot_read(path, error);
}

static io_reader *open_path(const char *path, const io_read_options *options, bool *used_gdal,
                            io_error *error) {
    const vc_file_kind kind = vc_inspect_file(path).kind;
    if (kind == VC_NO_FILE || kind == VC_FOLDER) {
        /* GDAL has formats that are folders, and names that are not paths. */
        io_reader *reader = io_open_gdal(path, options, used_gdal, error);
        if (*used_gdal) {
            return reader;
        }
    }
    io_input input = {.path = path, .options = options};
    if (!io_open_file(&input, error)) {
        return NULL;
    }
    io_reader *reader = open_by_content(&input, used_gdal, error);
    if (input.file) {
        fclose(input.file);
    }
    return reader;
}

static bool check_reader(const io_reader *reader, const io_read_options *options, io_error *error) {
    const char *path = reader->path;
    const io_layout *layout = &reader->layout;
    const int64_t side = vc_max(layout->bands * vc_max(layout->rows, 1), layout->cols);
    if (io_bytes(layout) == 0 && side > MOST_EMPTY_SIDE) {
        return IO_FAIL(error, "%s has no cells, but %lld rows or columns; the limit is %d", path,
                       (long long)side, MOST_EMPTY_SIDE);
    }
    if (vc_type_is_complex(layout->type) && !options->is_signal) {
        return IO_MISUSE(error, "%s holds complex numbers", path);
    }
    if (options->variable && !reader->has_variables) {
        return IO_MISUSE(error, "--variable does not apply: %s holds one grid", path);
    }
    return options->band < layout->bands || options->band == 0 ||
           IO_MISUSE(error, "--band is %lld, but %s has %lld", (long long)options->band + 1, path,
                     (long long)layout->bands);
}

io_reader *io_open(const char *path, const io_read_options *options, io_error *error) {
    bool used_gdal = false;
    io_reader *reader = open_path(path, options, &used_gdal, error);
    if (!reader || (!used_gdal && !check_reader(reader, options, error))) {
        io_close(reader);
        return NULL;
    }
    if (options->clears_nodata) {
        reader->layout.nodata.kind = VICINAL_NUMBER_NONE;
        reader->has_mask = false;
    }
    return options->defers_nodata ? reader : io_add_nodata(reader, options->nodata, error);
}
