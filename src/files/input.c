/* Telling an input's format from its content. */
#include "files/formats.h"
#include "files/gdal.h"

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

/* Reads the place that sidecar files give a picture. NULL when there is none. */
static io_reader *open_sidecars(const io_input *input) {
    static const char *const endings[] = {"aux.xml", "pgw", "pngw", "wld", "PGW"};
    const size_t extension = strlen(io_extension(input->path));
    const size_t length = strlen(input->path);
    bool found = false;
    for (int i = 0; !found && i < VC_COUNT(endings); i++) {
        char path[VC_PATH_SIZE + 16];
        snprintf(path, sizeof path, "%.*s.%s",
                 (int)(i && extension ? length - extension - 1 : length), input->path, endings[i]);
        found = vc_inspect_file(path).kind;
    }
    io_error ignored;
    return found ? io_gdal()->open(input->path, input->options, &found, &ignored) : NULL;
}

static io_reader *with_place(io_reader *picture, const io_input *input, io_error *error) {
    io_reader *sidecars = picture ? open_sidecars(input) : NULL;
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

/* Fills the rest of the head from its bytes. */
static void drop_mark(io_head *head) {
    const unsigned char *bytes = (const unsigned char *)head->bytes;
    const int mark = io_is_utf16(bytes) ? 2 : memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (int i = mark, used = 0; i < IO_HEAD_BYTES; i++) {
        head->text[used] = head->bytes[i];
        used += !mark || bytes[i];
    }
    head->is_marked = mark;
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

static io_reader *open_format(const io_format *format, const io_head *head, io_input *input,
                              io_error *error) {
    const bool is_utf16 = io_is_utf16((const unsigned char *)head->bytes);
    const bool recodes = (head->is_marked && (format->traits & IO_NEEDS_BARE_TEXT)) ||
                         (is_utf16 && (format->traits & IO_NEEDS_UTF8));
    if (!format->open) {
        io_lacks_library(input->path, format->library, error);
        return NULL;
    }
    const bool is_ready = (!(format->traits & IO_OF_SOUND) || io_riff_is_whole(input) ||
                           io_is_truncated(input->path, error)) &&
                          (!recodes || recode(input, error));
    io_reader *reader = is_ready ? format->open(input, error) : NULL;
    return format->traits & IO_FOR_PICTURES ? with_place(reader, input, error) : reader;
}

static io_reader *open_by_content(io_input *input, bool *used_gdal, io_error *error) {
    io_head head = {0};
    bool is_text = false;
    if (!io_peek(input, (unsigned char *)head.bytes, &is_text, error)) {
        return NULL;
    }
    if (input->options->raw) {
        return io_open_raw(input, error);
    }
    drop_mark(&head);
    const io_format *format = io_recognize(&head);
    if (format && (format->open || format->library)) {
        error->status = VICINAL_OK;
        io_reader *own = open_format(format, &head, input, error);
        if (own || error->status != VICINAL_OK) {
            return own;
        }
    }
    io_reader *reader = io_gdal()->open(input->path, input->options, used_gdal, error);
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
        io_reader *reader = io_gdal()->open(path, options, used_gdal, error);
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
    return options->band < layout->bands || options->band == 0 || reader->is_batch ||
           IO_MISUSE(error, "--band is %lld, but %s has %lld", (long long)options->band + 1, path,
                     (long long)layout->bands);
}

bool io_refuse_dialect(const io_dialect *dialect, const char *path, io_error *error) {
    const char *given = dialect->delimiter ? "delimiter" : dialect->decimal ? "decimal" : "header";
    return !(dialect->delimiter || dialect->decimal || dialect->has_header) ||
           IO_MISUSE(error, VC_OPTION_MARK "%s does not apply: %s is no table of text", given,
                     path);
}

io_reader *io_open(const char *path, const io_read_options *options, io_error *error) {
    bool used_gdal = false;
    io_reader *reader = open_path(path, options, &used_gdal, error);
    if (!reader || !check_reader(reader, options, error) ||
        !(reader->is_text || io_refuse_dialect(&options->dialect, path, error))) {
        io_close(reader);
        return NULL;
    }
    if (options->clears_nodata) {
        reader->layout.nodata.kind = VICINAL_NUMBER_NONE;
        reader->has_mask = false;
    }
    if (options->ignores_alpha && reader->alpha) {
        reader->has_mask = reader->has_alpha = false;
        reader->alpha = 0;
    }
    return reader->layout.place.has_transform ? reader
                                              : io_turn(reader, reader->orientation, error);
}
