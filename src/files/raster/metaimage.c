/* ITK's MetaImage: lines of "Key = value", and then the cells (.mha) or the name of their file
 * (.mhd). Its first axis is the fastest, so it is the last one here. */
#include "base/cell.h"
#include "base/os_stdio.h"
#include "files/packed.h"
#include "files/text/fields.h"
#include "files/whole.h"

#include <stdlib.h>
#include <strings.h>

#define LINE_SIZE 4096
#define IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static const char *const type_names[] = {
    NULL,       "MET_UCHAR", "MET_UCHAR",      "MET_CHAR",      "MET_USHORT", "MET_SHORT",
    "MET_UINT", "MET_INT",   "MET_ULONG_LONG", "MET_LONG_LONG", "MET_FLOAT",  "MET_DOUBLE"};

typedef struct header {
    io_layout layout;
    int64_t sides[IO_MAX_AXES - 1];
    int axes, spacings; /* how many of each it lists */
    int64_t stated_axes, channels, skipped, packed_bytes;
    bool is_compressed, is_big_endian, is_binary;
    char data_file[LINE_SIZE];
} header;

/* Returns how many numbers the text lists; or −1 if it has a word, or more numbers than an image
 * has axes. */
static int read_numbers(char *text, double numbers[IO_MAX_AXES - 1]) {
    int count = 0;
    for (char *rest = *text ? text : NULL; rest; count++) {
        if (count == IO_MAX_AXES - 1 ||
            !io_parse_field(io_next_field(&rest, ' '), &numbers[count])) {
            return -1;
        }
    }
    return count;
}

/* Likewise, for up to `most` whole numbers. */
static int read_integers(char *text, int64_t *integers, int most) {
    double numbers[IO_MAX_AXES - 1];
    const int count = strchr(text, ',') ? -1 : read_numbers(text, numbers);
    for (int i = 0; i < count; i++) {
        if (i == most || numbers[i] != floor(numbers[i])) {
            return -1;
        }
        integers[i] = (int64_t)fmax(fmin(numbers[i], 0x1p62), -0x1p62);
    }
    return count;
}

static bool take_spacing(header *h, char *text) {
    double numbers[IO_MAX_AXES - 1];
    h->spacings = read_numbers(text, numbers);
    for (int i = 0; i < vc_min(h->spacings, VC_COUNT(h->layout.spacing)); i++) {
        h->layout.spacing[i] = isfinite(numbers[i]) ? numbers[i] : 0;
    }
    return h->spacings >= 0;
}

static void take_origin(header *h, char *text) {
    double numbers[IO_MAX_AXES - 1];
    const int count = read_numbers(text, numbers);
    for (int i = 0; i < vc_min(count, VC_COUNT(h->layout.origin)); i++) {
        h->layout.origin[i] = isfinite(numbers[i]) ? numbers[i] : 0;
    }
}

/* The identity is left unsaid. */
static bool take_direction(header *h, char *text) {
    double numbers[IO_MAX_AXES - 1];
    const int count = read_numbers(text, numbers);
    const int axes = count == 4 ? 2 : count == 9 ? 3 : count == 16 ? 4 : count == 1;
    for (int i = 0; i < axes * axes; i++) {
        const int row = i / axes;
        const int col = i % axes;
        if (!isfinite(numbers[i])) {
            return false;
        }
        if (row < 3 && col < 3) {
            h->layout.direction[row][col] = numbers[i];
            h->layout.direction_axes =
                numbers[i] != (row == col) ? (int)vc_min(axes, 3) : h->layout.direction_axes;
        }
    }
    return true;
}

static vicinal_type type_named(const char *name) {
    for (vicinal_type type = VICINAL_UINT8; type <= VICINAL_FLOAT64; type++) {
        if (strcasecmp(name, type_names[type]) == 0) {
            return type;
        }
    }
    return strcasecmp(name, "MET_LONG") == 0    ? VICINAL_INT32
           : strcasecmp(name, "MET_ULONG") == 0 ? VICINAL_UINT32
                                                : (vicinal_type)0;
}

/* Windows separates folders by backslashes, and puts quotes around a copied path. */
static void take_file_name(header *h, char *value) {
    snprintf(h->data_file, sizeof h->data_file, "%s",
             *value == '"' ? io_next_field(&value, '\n') : value);
    for (char *at = strchr(h->data_file, '\\'); at; at = strchr(at, '\\')) {
        *at = '/';
    }
}

/* False for a value that does not suit its key. */
static bool take_entry(header *h, const char *key, char *value) {
    const struct {
        const char *key;
        int64_t *integer;
        bool *flag;
    } simple[] = {{"NDims", &h->stated_axes, NULL},
                  {"ElementNumberOfChannels", &h->channels, NULL},
                  {"HeaderSize", &h->skipped, NULL},
                  {"CompressedDataSize", &h->packed_bytes, NULL},
                  {"CompressedData", NULL, &h->is_compressed},
                  {"BinaryData", NULL, &h->is_binary},
                  {"BinaryDataByteOrderMSB", NULL, &h->is_big_endian},
                  {"ElementByteOrderMSB", NULL, &h->is_big_endian}};
    for (int i = 0; i < VC_COUNT(simple); i++) {
        if (strcasecmp(key, simple[i].key) != 0) {
            continue;
        }
        if (simple[i].integer) {
            return read_integers(value, simple[i].integer, 1) == 1;
        }
        *simple[i].flag = strchr("Tt1", *value);
        return *value && strchr("Tt1Ff0", *value);
    }
    if (strcasecmp(key, "DimSize") == 0) {
        h->axes = read_integers(value, h->sides, VC_COUNT(h->sides));
        return h->axes > 0;
    }
    if (strcasecmp(key, "ElementSpacing") == 0 ||
        (strcasecmp(key, "ElementSize") == 0 && !h->spacings)) {
        return take_spacing(h, value);
    }
    if (strcasecmp(key, "ElementType") == 0) {
        h->layout.type = type_named(value);
        return h->layout.type;
    }
    if (strcasecmp(key, "Offset") == 0 || strcasecmp(key, "Origin") == 0 ||
        strcasecmp(key, "Position") == 0) {
        take_origin(h, value);
    }
    if (strcasecmp(key, "TransformMatrix") == 0 || strcasecmp(key, "Rotation") == 0 ||
        strcasecmp(key, "Orientation") == 0) {
        return take_direction(h, value);
    }
    if (strcasecmp(key, "ElementDataFile") == 0) {
        take_file_name(h, value);
    }
    return true;
}

static char *trimmed(char *text) {
    text += strspn(text, " \t");
    for (size_t length = strlen(text); length > 0 && strchr(" \t\r\n", text[length - 1]);) {
        text[--length] = '\0';
    }
    return text;
}

static const char *without_mark(const char *text) {
    return text + (strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3);
}

bool io_is_metaimage(const char *head) {
    static const char *const keys[] = {"NDims", "ObjectType"};
    bool is_found = false;
    for (int i = 0; i < VC_COUNT(keys); i++) {
        const char *key = io_find_any_case(head, keys[i]);
        is_found |= key && *io_skip_blanks(key + strlen(keys[i])) == '=';
    }
    return is_found;
}

/* In a signal, two channels of floats are a complex number. Any other channels become a last axis.
 * Leading axes of length 1 are dropped. */
static bool set_layout(header *h, bool is_signal) {
    int64_t shape[IO_MAX_AXES];
    int axes = 0;
    for (int i = h->axes - 1; i >= 0; i--) {
        if (axes > 0 || i < 2 || h->sides[i] != 1) {
            shape[axes++] = h->sides[i];
        }
    }
    if (is_signal && h->channels == 2 && vc_type_is_float(h->layout.type)) {
        h->layout.type = h->layout.type == VICINAL_FLOAT32 ? VICINAL_COMPLEX64 : VICINAL_COMPLEX128;
    } else if (h->channels != 1) {
        shape[axes++] = h->channels;
        h->layout.ends_in_channels = true;
    }
    h->layout.space_axes = h->axes;
    return h->channels > 0 && io_set_shape(&h->layout, shape, axes);
}

/* A long line is cut short. False at the end of the file, or at a zero byte, which must be among
 * the cells. */
static bool read_line(FILE *file, char line[LINE_SIZE]) {
    int length = 0;
    int c = vc_get_char(file);
    const bool has_line = c > 0;
    for (; c > 0 && c != '\n' && c != '\r'; c = vc_get_char(file)) {
        line[length] = (char)c;
        length += length < LINE_SIZE - 1;
    }
    line[length] = '\0';
    if (c == '\r') {
        while (c == '\r') {
            c = vc_get_char(file);
        }
        ungetc(c == '\n' ? EOF : c, file);
        return true;
    }
    return has_line && c != 0;
}

static bool read_entries(io_input *input, header *h, io_error *error) {
    char line[LINE_SIZE];
    for (long long number = 1; !h->data_file[0] && read_line(input->file, line); number++) {
        char *sign = strchr(line, '=');
        if (sign) {
            char shown[48];
            *sign = '\0';
            const char *key = without_mark(trimmed(line));
            char *value = trimmed(sign + 1);
            snprintf(shown, sizeof shown, "%s", value);
            if (!take_entry(h, key, value)) {
                return IO_FAIL(error, "%s, line %lld: %s cannot be '%s'", input->path, number, key,
                               shown);
            }
        }
    }
    return true;
}

static bool check_header(const io_input *input, header *h, io_error *error) {
    const char *path = input->path;
    if (!h->data_file[0] || !h->layout.type || !h->axes) {
        return IO_FAIL(error,
                       "%s has a damaged MetaImage header: it needs DimSize, ElementType and then "
                       "ElementDataFile",
                       path);
    }
    if (h->stated_axes != h->axes || (h->spacings && h->spacings < h->axes)) {
        return IO_FAIL(error, "%s: NDims is %lld, but %s lists %d", path, (long long)h->stated_axes,
                       h->stated_axes != h->axes ? "DimSize" : "the spacing",
                       h->stated_axes != h->axes ? h->axes : h->spacings);
    }
    if (!h->is_binary || strncmp(h->data_file, "LIST", 4) == 0 || strchr(h->data_file, '%')) {
        return IO_FAIL(
            error, "%s holds its cells as text or in several files, which is not supported", path);
    }
    return set_layout(h, input->options->is_signal) ||
           IO_FAIL(error, "%s has a damaged MetaImage header: no file has that size", path);
}

static bool unpack_cells(const char *path, io_packed packed, io_dense *dense, int64_t bytes,
                         io_error *error) {
    bool is_complete = false;
    if (!io_may_hold(packed, (double)bytes, (double)bytes)) {
        return io_is_truncated(path, error);
    }
    dense->cells = io_hold(path, bytes, 0, error);
    if (!dense->cells) {
        return false;
    }
    const int64_t made = io_unpack(packed, dense->cells, bytes, &is_complete);
    if (made < 0) {
        return IO_FAIL(error,
                       "cannot read %s: this build lacks zlib; install zlib1g-dev and build again",
                       path);
    }
    return (made == bytes && is_complete) ||
           IO_FAIL(error,
                   "%s is truncated or damaged: its cells do not unpack to what its header says",
                   path);
}

/* `data_path` stays empty when the cells follow the header. */
static bool open_cells(io_input *input, const header *h, char *data_path, io_dense *dense,
                       io_error *error) {
    const int64_t bytes = io_bytes(&h->layout);
    int64_t size = input->size;
    if (strcasecmp(h->data_file, "LOCAL") == 0) {
        if (input->is_recoded) {
            return IO_FAIL(error, "%s was saved as UTF-16 text, which has changed its cells",
                           input->path);
        }
        dense->file = input->file;
        dense->start = vc_tell(input->file);
        input->file = NULL;
    } else {
        const char *slash = h->data_file[0] == '/' ? NULL : strrchr(input->path, '/');
        snprintf(data_path, VC_PATH_SIZE + LINE_SIZE, "%.*s%s",
                 slash ? (int)(slash + 1 - input->path) : 0, input->path, h->data_file);
        if (!(dense->file = vc_open_regular_file(data_path, &size))) {
            return IO_FAIL(error, "cannot read %s, the data file of %s", data_path, input->path);
        }
    }
    dense->start = h->skipped > 0                        ? h->skipped
                   : h->skipped < 0 && !h->is_compressed ? vc_max(size - bytes, dense->start)
                                                         : dense->start;
    const io_packed rest = {
        .file = dense->file, .start = dense->start, .size = size - dense->start};
    if (rest.size < (h->is_compressed ? vc_max(h->packed_bytes, 0) : bytes)) {
        return io_is_truncated(input->path, error);
    }
    return !h->is_compressed || unpack_cells(input->path, rest, dense, bytes, error);
}

io_reader *io_open_metaimage(io_input *input, io_error *error) {
    header h = {.channels = 1, .is_binary = true};
    char data_path[VC_PATH_SIZE + LINE_SIZE] = "";
    io_dense dense = {.other_path = data_path};
    if (!read_entries(input, &h, error) || !check_header(input, &h, error) ||
        !open_cells(input, &h, data_path, &dense, error)) {
        io_dense_release(&dense);
        return NULL;
    }
    dense.is_swapped = h.is_big_endian != IS_BIG_ENDIAN;
    return io_dense_reader(input->path, &h.layout, &dense, error);
}

bool io_start_metaimage(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    const int turned = layout->direction_axes;
    const int own = layout->axes - layout->ends_in_channels;
    const int axes = (int)vc_max(own, layout->space_axes); /* a slice stays in its volume */
    char text[2 * LINE_SIZE];
    int used =
        sprintf(text,
                "ObjectType = Image\nNDims = %d\nBinaryData = True\nBinaryDataByteOrderMSB = %s\n"
                "CompressedData = False\nDimSize =",
                axes, IS_BIG_ENDIAN ? "True" : "False");
    for (int i = own - 1; i >= own - axes; i--) {
        used += sprintf(text + used, " %lld", i < 0 ? 1 : (long long)io_side(layout, i));
    }
    for (int i = 0; turned && i < axes * axes; i++) {
        const int row = i / axes;
        const int col = i % axes;
        used += sprintf(text + used, "%s %.17g", i ? "" : "\nTransformMatrix =",
                        row < turned && col < turned ? layout->direction[row][col] : row == col);
    }
    const double *origin = layout->origin;
    if (origin[0] != 0 || origin[1] != 0 || origin[2] != 0) {
        used += sprintf(text + used, "\nOffset =");
        for (int i = 0; i < axes; i++) {
            used += sprintf(text + used, " %.15g", i < VC_COUNT(layout->origin) ? origin[i] : 0);
        }
    }
    used += sprintf(text + used, "\nElementSpacing =");
    for (int i = 0; i < axes; i++) {
        const double side = io_written_side(layout, i, 1e-3);
        used += sprintf(text + used, " %.15g", side > 0 ? side : 1);
    }
    used += sprintf(text + used,
                    "\nElementNumberOfChannels = %lld\nElementType = %s\nElementDataFile = LOCAL\n",
                    (layout->ends_in_channels ? layout->cols : 1LL) *
                        (1 + vc_type_is_complex(layout->type)),
                    type_names[vc_part_type(layout->type)]);
    writer->keeps = IO_KEEPS_SPACING;
    return io_dense_start(writer, text, used, error);
}
