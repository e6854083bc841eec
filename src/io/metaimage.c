/* ITK's MetaImage: lines of "Key = value", and then the cells (.mha) or the name of their file
 * (.mhd). Its first axis is the fastest, so it is the last one here. */
#include "core/cell.h"
#include "io/format.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#ifdef VC_HAVE_ZLIB
#include <zlib.h>
#endif

#define LINE_SIZE 4096
#define IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static const char *const type_names[] = {
    NULL,       "MET_UCHAR", "MET_UCHAR",      "MET_CHAR",      "MET_USHORT", "MET_SHORT",
    "MET_UINT", "MET_INT",   "MET_ULONG_LONG", "MET_LONG_LONG", "MET_FLOAT",  "MET_DOUBLE"};

typedef struct header {
    io_layout layout;
    double sides[IO_MAX_AXES];
    int axes;
    int64_t channels, skipped;
    bool is_compressed, is_big_endian, is_text;
    char data_file[LINE_SIZE];
} header;

static int read_numbers(const char *text, double *numbers, int most) {
    int count = 0;
    for (char *end = NULL; count < most; text = end, count++) {
        const double number = strtod(text, &end);
        if (end == text) {
            break;
        }
        numbers[count] = number;
    }
    return count;
}

static vicinal_type type_named(const char *name) {
    for (vicinal_type type = VICINAL_UINT8; type <= VICINAL_FLOAT64; type++) {
        if (strcmp(name, type_names[type]) == 0) {
            return type;
        }
    }
    return strcmp(name, "MET_LONG") == 0    ? VICINAL_INT32
           : strcmp(name, "MET_ULONG") == 0 ? VICINAL_UINT32
                                            : (vicinal_type)0;
}

static void take_entry(header *h, const char *key, const char *value) {
    const bool is_true = *value && strchr("Tt1", *value);
    if (strcmp(key, "DimSize") == 0) {
        h->axes = read_numbers(value, h->sides, IO_MAX_AXES - 1);
    } else if (strcmp(key, "ElementSpacing") == 0 ||
               (strcmp(key, "ElementSize") == 0 && h->layout.spacing[0] == 0)) {
        read_numbers(value, h->layout.spacing, VC_COUNT(h->layout.spacing));
    } else if (strcmp(key, "ElementType") == 0) {
        h->layout.type = type_named(value);
    } else if (strcmp(key, "ElementNumberOfChannels") == 0) {
        h->channels = strtoll(value, NULL, 10);
    } else if (strcmp(key, "HeaderSize") == 0) {
        h->skipped = strtoll(value, NULL, 10);
    } else if (strcmp(key, "CompressedData") == 0) {
        h->is_compressed = is_true;
    } else if (strcmp(key, "BinaryData") == 0) {
        h->is_text = !is_true;
    } else if (strcmp(key, "BinaryDataByteOrderMSB") == 0 ||
               strcmp(key, "ElementByteOrderMSB") == 0) {
        h->is_big_endian = is_true;
    } else if (strcmp(key, "ElementDataFile") == 0) {
        snprintf(h->data_file, sizeof h->data_file, "%s", value);
    }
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
    const char *found = strstr(head, "NDims");
    return found && found[5 + strspn(found + 5, " \t")] == '=';
}

/* Two channels of floats are a complex number, and others a last axis. Slow axes of 1 are dropped.
 */
static bool set_layout(header *h) {
    int64_t shape[IO_MAX_AXES];
    int axes = 0;
    for (int i = h->axes - 1; i >= 0; i--) {
        if (!(h->sides[i] >= 0 && h->sides[i] < 0x1p56)) {
            return false;
        }
        if (axes > 0 || i < 2 || h->sides[i] != 1) {
            shape[axes++] = (int64_t)h->sides[i];
        }
    }
    if (h->channels == 2 && vc_type_is_float(h->layout.type)) {
        h->layout.type = h->layout.type == VICINAL_FLOAT32 ? VICINAL_COMPLEX64 : VICINAL_COMPLEX128;
    } else if (h->channels != 1) {
        shape[axes++] = h->channels;
        memset(h->layout.spacing, 0, sizeof h->layout.spacing);
    }
    return h->axes > 0 && h->channels > 0 && io_set_shape(&h->layout, shape, axes);
}

static bool read_header(io_input *input, header *h, io_error *error) {
    char line[LINE_SIZE];
    while (!h->data_file[0] && fgets(line, sizeof line, input->file)) {
        char *sign = strchr(line, '=');
        if (sign) {
            *sign = '\0';
            take_entry(h, without_mark(trimmed(line)), trimmed(sign + 1));
        }
    }
    if (!h->data_file[0] || !h->layout.type || !set_layout(h)) {
        return IO_FAIL(
            error,
            "%s has a damaged MetaImage header: it needs DimSize, a known ElementType and "
            "ElementDataFile",
            input->path);
    }
    return (!h->is_text && strncmp(h->data_file, "LIST", 4) != 0 && !strchr(h->data_file, '%')) ||
           IO_FAIL(error, "%s holds its cells as text or in several files, which is not supported",
                   input->path);
}

static bool inflate_cells(const char *path, io_dense *dense, int64_t bytes, io_error *error) {
#ifdef VC_HAVE_ZLIB
    unsigned char chunk[1 << 16];
    z_stream stream = {0};
    dense->cells = io_allocate((size_t)bytes, error);
    if (!dense->cells) {
        return false;
    }
    int status = inflateInit2(&stream, 15 + 32); /* zlib's wrapper or gzip's */
    stream.next_out = (unsigned char *)dense->cells;
    fseeko(dense->file, dense->start, SEEK_SET);
    while (status == Z_OK) {
        if (stream.avail_in == 0) {
            stream.next_in = chunk;
            stream.avail_in = (unsigned)fread(chunk, 1, sizeof chunk, dense->file);
        }
        stream.avail_out = (unsigned)vc_min(bytes - (int64_t)stream.total_out, INT_MAX);
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return (status == Z_STREAM_END && (int64_t)stream.total_out == bytes) ||
           IO_FAIL(error,
                   "%s is truncated or damaged: its cells do not unpack to what its header says",
                   path);
#else
    (void)dense, (void)bytes;
    return IO_FAIL(
        error, "cannot read %s: this build lacks zlib; install zlib1g-dev and build again", path);
#endif
}

/* `data_path` stays empty when the cells follow the header. */
static bool open_cells(io_input *input, const header *h, char *data_path, io_dense *dense,
                       io_error *error) {
    const int64_t bytes = io_bytes(&h->layout);
    struct stat found = {.st_size = input->size};
    if (strcasecmp(h->data_file, "LOCAL") == 0) {
        dense->file = input->file;
        dense->start = ftello(input->file);
        input->file = NULL;
    } else {
        const char *slash = h->data_file[0] == '/' ? NULL : strrchr(input->path, '/');
        snprintf(data_path, PATH_MAX + LINE_SIZE, "%.*s%s",
                 slash ? (int)(slash + 1 - input->path) : 0, input->path, h->data_file);
        if (stat(data_path, &found) != 0 || !S_ISREG(found.st_mode) ||
            !(dense->file = fopen(data_path, "rbe"))) {
            return IO_FAIL(error, "cannot read %s, the data file of %s", data_path, input->path);
        }
    }
    dense->start = h->skipped > 0 ? h->skipped
                   : h->skipped < 0 && !h->is_compressed
                       ? vc_max(found.st_size - bytes, dense->start)
                       : dense->start;
    if ((double)bytes >
        (double)(found.st_size - dense->start) * (h->is_compressed ? IO_MOST_INFLATION : 1)) {
        return io_is_truncated(input->path, error);
    }
    return !h->is_compressed || inflate_cells(input->path, dense, bytes, error);
}

io_reader *io_open_metaimage(io_input *input, io_error *error) {
    header h = {.channels = 1};
    char data_path[PATH_MAX + LINE_SIZE] = "";
    io_dense dense = {.other_path = data_path};
    if (!read_header(input, &h, error) || !open_cells(input, &h, data_path, &dense, error)) {
        io_dense_release(&dense);
        return NULL;
    }
    dense.is_swapped = h.is_big_endian != IS_BIG_ENDIAN;
    return io_dense_reader(input->path, &h.layout, &dense, error);
}

bool io_start_metaimage(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    char text[LINE_SIZE];
    int used =
        sprintf(text,
                "ObjectType = Image\nNDims = %d\nBinaryData = True\nBinaryDataByteOrderMSB = %s\n"
                "CompressedData = False\nDimSize =",
                layout->axes, IS_BIG_ENDIAN ? "True" : "False");
    for (int i = layout->axes - 1; i >= 0; i--) {
        used += sprintf(text + used, " %lld", (long long)io_side(layout, i));
    }
    used += sprintf(text + used, "\nElementSpacing =");
    for (int i = 0; i < layout->axes; i++) {
        used += sprintf(text + used, " %.15g",
                        i < VC_COUNT(layout->spacing) && layout->spacing[i] > 0 ? layout->spacing[i]
                                                                                : 1);
    }
    used += sprintf(text + used,
                    "\nElementNumberOfChannels = %d\nElementType = %s\nElementDataFile = LOCAL\n",
                    1 + vc_type_is_complex(layout->type), type_names[vc_part_type(layout->type)]);
    return io_dense_start(writer, text, used, error);
}
