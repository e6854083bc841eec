/* NumPy's .npy files, versions 1 to 3. Axes before the last two are a batch. */
#include "base/cell.h"
#include "files/format.h"

#include <stdlib.h>

#define MAX_HEADER 65535
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

static char type_letter(vicinal_type type) {
    return (char)(type == VICINAL_BOOL       ? 'b'
                  : vc_type_is_complex(type) ? 'c'
                  : vc_type_is_float(type)   ? 'f'
                  : vc_type_is_signed(type)  ? 'i'
                                             : 'u');
}

typedef struct npy_header {
    io_layout layout;
    bool is_swapped, is_fortran;
    bool is_half; /* float16, whose layout says uint16 */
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
    header->is_half = strncmp(descr + 1, "f2", 2) == 0;
    header->layout.type = VICINAL_UINT16;
    for (vicinal_type type = VICINAL_BOOL; type <= VICINAL_COMPLEX128; type++) {
        if (descr[1] == type_letter(type) && strtol(descr + 2, NULL, 10) == vc_type_size(type)) {
            header->layout.type = type;
            return true;
        }
    }
    return header->is_half;
}

static bool parse_shape(const char *text, io_layout *layout, bool *is_possible) {
    int64_t shape[IO_MAX_AXES];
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
    *is_possible = io_set_shape(layout, shape, axes);
    return true;
}

static bool read_header(io_input *input, npy_header *header, io_error *error) {
    unsigned char lead[12] = {0};
    char text[MAX_HEADER + 1] = "";
    bool is_possible = false;
    const bool has_lead = fread(lead, 1, sizeof lead, input->file) == sizeof lead;
    const size_t lead_bytes = lead[6] == 1 ? 10 : 12;
    const size_t length = lead[8] | lead[9] << 8;
    header->start = (int64_t)(lead_bytes + length);
    if (!has_lead || lead[6] < 1 || lead[6] > 3 || (lead[6] > 1 && (lead[10] || lead[11])) ||
        vc_read_at(input->file, (int64_t)lead_bytes, text, length) != (int64_t)length ||
        !parse_shape(find_value(text, "shape"), &header->layout, &is_possible)) {
        return IO_FAIL(error, "%s has a damaged or truncated .npy header", input->path);
    }
    const char *descr = find_value(text, "descr");
    if (!parse_type(descr, header)) {
        return IO_MISUSE(error,
                         "%s holds the type '%.*s', not bool, integers or floats of up to 64 bits",
                         input->path, (int)vc_min((int64_t)strcspn(descr, "'\"\n"), 20), descr);
    }
    if (header->layout.axes == 0) {
        return IO_MISUSE(error, "%s holds a single number, not a grid", input->path);
    }
    header->is_fortran = find_value(text, "fortran_order")[0] == 'T';
    return (is_possible && io_bytes(&header->layout) <= input->size - header->start) ||
           io_is_truncated(input->path, error);
}

io_reader *io_open_npy(io_input *input, io_error *error) {
    npy_header header = {0};
    if (!read_header(input, &header, error)) {
        return NULL;
    }
    const io_dense dense = {.file = input->file,
                            .start = header.start,
                            .is_swapped = header.is_swapped,
                            .is_fortran = header.is_fortran};
    input->file = NULL;
    io_reader *reader = io_dense_reader(input->path, &header.layout, &dense, error);
    return header.is_half ? io_widen_halves(reader, error) : reader;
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

bool io_start_npy(io_writer *writer, io_error *error) {
    char header[HEADER_ROOM];
    return io_dense_start(writer, header, format_header(&writer->layout, header), error);
}
