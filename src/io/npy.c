/* NumPy's .npy files, versions 1 to 3. Axes before the last two are a batch. */
#include "core/cell.h"
#include "io/format.h"

#include <stdlib.h>
#include <unistd.h>

#define MAX_HEADER 65535
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

static char type_letter(vicinal_type type) {
    return (char)(type == VICINAL_BOOL      ? 'b'
                  : vc_type_is_float(type)  ? 'f'
                  : vc_type_is_signed(type) ? 'i'
                                            : 'u');
}

typedef struct npy_header {
    io_layout layout;
    bool is_swapped, is_fortran;
    int64_t start;
} npy_header;

/* What follows a key of the header's dictionary, or "". */
static const char *find_value(const char *text, const char *key) {
    const char *found = strstr(text, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_type(const char *descr, npy_header *header) {
    if (!descr[0] || !strchr("<>|=", descr[0])) {
        return false;
    }
    header->is_swapped = strchr("<>", descr[0]) && descr[0] != NATIVE_ORDER;
    for (vicinal_type type = VICINAL_BOOL; type <= VICINAL_FLOAT64; type++) {
        if (descr[1] == type_letter(type) && strtol(descr + 2, NULL, 10) == vc_type_size(type)) {
            header->layout.type = type;
            return true;
        }
    }
    return false;
}

/* Sets *cells to their number, which may be too large for an integer. */
static bool parse_shape(const char *text, io_layout *layout, double *cells) {
    int64_t shape[IO_MAX_LEADING_AXES + 2];
    int axes = 0;
    if (*text++ != '(') {
        return false;
    }
    for (text += strspn(text, " "); *text != ')'; text += strspn(text, "L, ")) {
        char *end = NULL;
        const long long length = strtoll(text, &end, 10);
        if (end == text || length < 0 || axes == VC_COUNT(shape)) {
            return false;
        }
        shape[axes++] = length;
        text = end;
    }
    double room = 1;
    layout->axes = axes;
    layout->bands = layout->rows = layout->cols = 1;
    for (int i = 0; i < axes; i++) {
        room *= (double)vc_max(shape[i], 1);
        if (room > 0x1p56) {
            *cells = room;
            return true;
        }
        if (i < axes - 2) {
            layout->leading[i] = shape[i];
        }
        *(i == axes - 1   ? &layout->cols
          : i == axes - 2 ? &layout->rows
                          : &layout->bands) *= shape[i];
    }
    *cells = (double)(layout->bands * layout->rows * layout->cols);
    return true;
}

static bool read_header(io_input *input, npy_header *header, io_error *error) {
    unsigned char lead[12] = {0};
    char text[MAX_HEADER + 1] = "";
    double cells = 0;
    const bool has_lead = fread(lead, 1, sizeof lead, input->file) == sizeof lead;
    const size_t lead_bytes = lead[6] == 1 ? 10 : 12;
    const size_t length = lead[8] | lead[9] << 8;
    header->start = (int64_t)(lead_bytes + length);
    if (!has_lead || lead[6] < 1 || lead[6] > 3 || (lead[6] > 1 && (lead[10] || lead[11])) ||
        pread(fileno(input->file), text, length, (off_t)lead_bytes) != (ssize_t)length ||
        !parse_shape(find_value(text, "shape"), &header->layout, &cells)) {
        return IO_FAIL(error, "%s has a damaged or truncated .npy header", input->path);
    }
    const char *descr = find_value(text, "descr");
    if (!parse_type(descr, header)) {
        return IO_MISUSE(error, "%s holds the type '%.*s', not bool, integers, float32 or float64",
                         input->path, (int)vc_min((int64_t)strcspn(descr, "'\"\n"), 20), descr);
    }
    if (header->layout.axes == 0) {
        return IO_MISUSE(error, "%s holds a single number, not a grid", input->path);
    }
    header->is_fortran = find_value(text, "fortran_order")[0] == 'T';
    return cells * vc_type_size(header->layout.type) <= (double)(input->size - header->start) ||
           io_is_truncated(input->path, error);
}

typedef struct npy_reader {
    io_reader reader;
    FILE *file;
    int64_t start;
    char *transposed; /* all the cells of a file in Fortran's order, or NULL */
} npy_reader;

static bool read_bytes(const npy_reader *npy, int64_t offset, int64_t bytes, char *to,
                       io_error *error) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t got =
            pread(fileno(npy->file), to + done, (size_t)(bytes - done), npy->start + offset + done);
        if (got <= 0) {
            return got ? io_cannot_read(npy->reader.path, error)
                       : io_is_truncated(npy->reader.path, error);
        }
        done += got;
    }
    return true;
}

static void copy_transposed(const npy_reader *npy, int64_t band, int64_t row, int64_t rows,
                            char *cells) {
    const io_layout *layout = &npy->reader.layout;
    const int size = vc_type_size(layout->type);
    int64_t first = 0; /* the band's index, with the leading axes reversed */
    for (int i = layout->axes - 3; i >= 0; i--) {
        first = first * layout->leading[i] + band % layout->leading[i];
        band /= layout->leading[i];
    }
    for (int64_t x = 0; x < layout->cols; x++) {
        for (int64_t y = 0; y < rows; y++) {
            const int64_t index = (x * layout->rows + row + y) * layout->bands + first;
            vc_write_bits(cells + (y * layout->cols + x) * size, size,
                          vc_read_bits(npy->transposed + index * size, size));
        }
    }
}

// NOLINTBEGIN(readability-non-const-parameter): the signature is io_reader's
static bool read_rows(io_reader *reader, int64_t band, int64_t row, int64_t rows, void *cells,
                      uint8_t *mask, io_error *error) {
    // NOLINTEND(readability-non-const-parameter)
    (void)mask;
    const npy_reader *npy = (const npy_reader *)reader;
    const int64_t row_bytes = reader->layout.cols * vc_type_size(reader->layout.type);
    if (npy->transposed) {
        copy_transposed(npy, band, row, rows, cells);
        return true;
    }
    return read_bytes(npy, (band * reader->layout.rows + row) * row_bytes, rows * row_bytes, cells,
                      error);
}

static void close_npy(io_reader *reader) {
    npy_reader *npy = (npy_reader *)reader;
    fclose(npy->file);
    free(npy->transposed);
    free(npy);
}

io_reader *io_open_npy(io_input *input, io_error *error) {
    npy_header header = {0};
    npy_reader *npy = read_header(input, &header, error) ? io_allocate(sizeof *npy, error) : NULL;
    if (!npy) {
        return NULL;
    }
    const io_layout *layout = &header.layout;
    *npy = (npy_reader){.reader = {.path = input->path,
                                   .layout = *layout,
                                   .is_batch = true,
                                   .is_swapped = header.is_swapped,
                                   .read = read_rows,
                                   .close = close_npy},
                        .file = input->file,
                        .start = header.start};
    input->file = NULL;
    if (header.is_fortran) {
        const int64_t bytes =
            layout->bands * layout->rows * layout->cols * vc_type_size(layout->type);
        npy->transposed = io_allocate((size_t)bytes, error);
        if (!npy->transposed || !read_bytes(npy, 0, bytes, npy->transposed, error)) {
            close_npy(&npy->reader);
            return NULL;
        }
    }
    return &npy->reader;
}

/* The header's length is a multiple of 64. */
#define HEADER_ROOM 1024

static int format_header(const io_layout *layout, char text[HEADER_ROOM]) {
    const int size = vc_type_size(layout->type);
    int used = 10;
    used += sprintf(text + used, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                    size == 1 ? '|' : NATIVE_ORDER, type_letter(layout->type), size);
    for (int i = 0; i < layout->axes - 2; i++) {
        used += sprintf(text + used, "%lld, ", (long long)layout->leading[i]);
    }
    used += layout->axes == 1 ? sprintf(text + used, "%lld,), }", (long long)layout->cols)
                              : sprintf(text + used, "%lld, %lld), }", (long long)layout->rows,
                                        (long long)layout->cols);
    const int length = (int)vc_round_up(used + 1, 64);
    const unsigned char lead[10] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, (length - 10) % 256, (length - 10) / 256};
    memcpy(text, lead, sizeof lead);
    memset(text + used, ' ', (size_t)(length - used));
    text[length - 1] = '\n';
    return length;
}

static bool write_rows(io_writer *writer, int64_t band, int64_t row, int64_t rows,
                       const void *cells, io_error *error) {
    char header[HEADER_ROOM];
    const io_layout *layout = &writer->layout;
    const int64_t row_bytes = layout->cols * vc_type_size(layout->type);
    const int64_t offset = format_header(layout, header) + (band * layout->rows + row) * row_bytes;
    return (fseeko(writer->state, offset, SEEK_SET) == 0 &&
            fwrite(cells, (size_t)row_bytes, (size_t)rows, writer->state) == (size_t)rows) ||
           io_cannot_write(writer, error);
}

bool io_start_npy(io_writer *writer, io_error *error) {
    char header[HEADER_ROOM];
    writer->write = write_rows;
    return io_stream_start(writer, error) &&
           (fwrite(header, (size_t)format_header(&writer->layout, header), 1, writer->state) == 1 ||
            io_cannot_write(writer, error));
}
