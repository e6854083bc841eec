/* VTK's XML image data, as ParaView and DAMASK use it: one array of cell data, inline. It is
 * written as plain base64, and read also as text or compressed by zlib. */
#include "core/cell.h"
#include "io/text.h"

#include <stdlib.h>
#ifdef VC_HAVE_ZLIB
#include <zlib.h>
#define COMPRESSION "with zlib or no compression"
#define COMPRESSOR "vtkZLibDataCompressor"
#else
#define COMPRESSION "uncompressed; for zlib, install zlib1g-dev and build again"
#define COMPRESSOR ""
#endif

#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "BigEndian" : "LittleEndian")
#define VALUE_SIZE 128

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static const char *const type_names[] = {"",       "UInt8", "UInt8",   "Int8",
                                         "UInt16", "Int16", "UInt32",  "Int32",
                                         "UInt64", "Int64", "Float32", "Float64"};

/* The writer's `held` are the bits not yet written, below a leading 1. */
static void put_base64(io_writer *writer, const void *bytes, int64_t count) {
    FILE *file = writer->state;
    uint32_t held = writer->held;
    for (int64_t i = 0; i < count; i++) {
        held = held << 8 | ((const uint8_t *)bytes)[i];
        for (int shift = 18; held >> 24 && shift >= 0; shift -= 6) {
            putc_unlocked(digits[held >> shift & 63], file);
        }
        held = held >> 24 ? 1 : held;
    }
    writer->held = held;
}

static bool write_rows(io_writer *writer, int64_t band, int64_t row, int64_t rows,
                       const void *cells, io_error *error) {
    (void)band, (void)row;
    put_base64(writer, cells, rows * writer->layout.cols * vc_type_size(writer->layout.type));
    return !ferror((FILE *)writer->state) || io_cannot_write(writer, error);
}

static bool finish(io_writer *writer, io_error *error) {
    const int bytes = vc_bit_length(writer->held) / 8;
    for (int i = 0; bytes && i < 4; i++) {
        fputc(i <= bytes ? digits[writer->held << 8 * (3 - bytes) >> (18 - 6 * i) & 63] : '=',
              writer->state);
    }
    fputs("\n        </DataArray>\n      </CellData>\n    </Piece>\n  </ImageData>\n</VTKFile>\n",
          writer->state);
    return io_stream_finish(writer, error);
}

bool io_start_vti(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    const char *name = writer->options.name ? writer->options.name : "values";
    const uint64_t bytes = (uint64_t)io_bytes(layout);
    double spacing[3];
    char extent[80];
    if (vc_type_is_complex(layout->type)) {
        return IO_MISUSE(error, "%s cannot hold complex numbers", writer->shown);
    }
    if (!io_stream_start(writer, error)) {
        return false;
    }
    for (int i = 0; i < 3; i++) {
        spacing[i] = layout->spacing[i] > 0 ? layout->spacing[i] : i ? spacing[0] : 1;
    }
    snprintf(extent, sizeof extent, "0 %lld 0 %lld 0 %lld", (long long)layout->cols,
             (long long)layout->rows, (long long)layout->bands);
    fprintf(
        writer->state,
        "<?xml version=\"1.0\"?>\n"
        "<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"%s\" header_type=\"UInt64\">\n"
        "  <ImageData WholeExtent=\"%s\" Origin=\"%.17g %.17g %.17g\" "
        "Spacing=\"%.17g %.17g %.17g\">\n"
        "    <Piece Extent=\"%s\">\n"
        "      <CellData Scalars=\"%s\">\n"
        "        <DataArray type=\"%s\" Name=\"%s\" format=\"binary\">\n          ",
        NATIVE_ORDER, extent, layout->origin[0], layout->origin[1], layout->origin[2], spacing[0],
        spacing[1], spacing[2], extent, name, type_names[layout->type], name);
    writer->write = write_rows;
    writer->finish = finish;
    writer->held = 1;
    put_base64(writer, &bytes, sizeof bytes);
    return true;
}

/* An attribute of the tag that begins at `tag`, or "". */
static const char *attribute(const char *tag, const char *name, char value[VALUE_SIZE]) {
    const size_t length = strlen(name);
    value[0] = '\0';
    for (; *tag && *tag != '>'; tag++) {
        if (strchr(" \t\n", *tag) && strncmp(tag + 1, name, length) == 0 &&
            tag[length + 1] == '=') {
            sscanf(tag + length + 2, "%*[\"']%127[^\"']", value);
        }
    }
    return value;
}

static void read_triple(const char *tag, const char *name, double triple[3]) {
    char value[VALUE_SIZE];
    char *at = value;
    attribute(tag, name, value);
    for (int i = 0; i < 3; i++) {
        triple[i] = strtod(at, &at);
    }
}

/* The wanted array of cell data; else `material`, or the first. */
static char *find_array(char *text, const char *wanted) {
    char name[VALUE_SIZE];
    char *first = NULL;
    char *at = strstr(text, "<CellData");
    const char *end = at ? strstr(at, "</CellData") : NULL;
    while (end && (at = strstr(at + 1, "<DataArray")) && at < end) {
        if (strcmp(attribute(at, "Name", name), wanted ? wanted : "material") == 0) {
            return at;
        }
        first = first ? first : at;
    }
    return wanted ? NULL : first;
}

/* In place, up to the next tag. Padding may part several runs. Gives the bytes. */
static size_t decode_base64(char *text) {
    size_t count = 0;
    uint32_t held = 0;
    int bits = 0;
    for (const char *at = text; *at && *at != '<'; at++) {
        const char *digit = strchr(digits, *at);
        held = digit ? held << 6 | (uint32_t)(digit - digits) : held;
        bits = digit ? bits + 6 : *at == '=' ? 0 : bits;
        if (bits >= 8) {
            bits -= 8;
            text[count++] = (char)(held >> bits);
        }
    }
    return count;
}

/* The header has the number of blocks, two sizes of plain blocks, and each block's stored size. */
static bool inflate_blocks(const char *data, size_t size, size_t word, char *cells, size_t bytes) {
#ifdef VC_HAVE_ZLIB
    const uint64_t blocks = vc_read_bits(data, (int)word);
    size_t at = (3 + blocks) * word;
    for (uint64_t i = 0; blocks < size && at <= size && i < blocks; i++) {
        const uint64_t stored = vc_read_bits(data + (3 + i) * word, (int)word);
        uLongf made = bytes;
        if (stored > size - at ||
            uncompress((Bytef *)cells, &made, (const Bytef *)data + at, stored) != Z_OK) {
            return false;
        }
        at += stored;
        cells += made;
        bytes -= made;
    }
#else
    (void)data, (void)size, (void)word, (void)memset(cells, 0, bytes);
#endif
    return bytes == 0;
}

static bool read_cells(char *file, char *array, const io_layout *layout, char *cells) {
    char value[VALUE_SIZE];
    const size_t bytes = (size_t)io_bytes(layout);
    const size_t word = strcmp(attribute(file, "header_type", value), "UInt64") == 0 ? 8 : 4;
    const bool is_compressed = *attribute(file, "compressor", value);
    const bool is_text = strcmp(attribute(array, "format", value), "ascii") == 0;
    char *data = array + strcspn(array, ">");
    if (is_text) {
        size_t done = 0;
        for (char *end = data + (*data != '\0'); done < bytes; done += sizeof(double)) {
            vc_write_bits(cells + done, sizeof(double), vc_double_bits(strtod(data = end, &end)));
            if (end == data) {
                return false;
            }
        }
        return true;
    }
    const size_t size = decode_base64(data);
    if (size >= word && is_compressed) {
        return inflate_blocks(data, size, word, cells, bytes);
    }
    return size >= word + bytes && memcpy(cells, data + word, bytes);
}

static io_reader *read_image(io_input *input, char *text, io_error *error) {
    char value[VALUE_SIZE];
    char *file = strstr(text, "<VTKFile");
    const char *image = strstr(text, "<ImageData");
    char *array = find_array(text, input->options->variable);
    io_layout layout = {0};
    int64_t shape[3] = {0};
    if (!file || !image || !array) {
        io_set_error(error, false, "%s is not a VTK image with cell data %s", input->path,
                     input->options->variable ? "of that name" : "in it");
        return NULL;
    }
    char *at = (char *)attribute(image, "WholeExtent", value);
    for (int i = 0; i < 3; i++) {
        const double low = strtod(at, &at);
        shape[2 - i] = (int64_t)fmin(fmax(strtod(at, &at) - low, 1), 0x1p60);
    }
    read_triple(image, "Spacing", layout.spacing);
    read_triple(image, "Origin", layout.origin);
    for (int type = VICINAL_UINT8; type < VC_COUNT(type_names); type++) {
        layout.type = strcmp(attribute(array, "type", value), type_names[type]) == 0
                          ? (vicinal_type)type
                          : layout.type;
    }
    const bool is_text = strcmp(attribute(array, "format", value), "ascii") == 0;
    if (!layout.type || (!is_text && strcmp(value, "binary") != 0) ||
        strtol(attribute(array, "NumberOfComponents", value), NULL, 10) > 1 ||
        (!is_text && strcmp(attribute(file, "byte_order", value), NATIVE_ORDER) != 0) ||
        (!is_text && *attribute(file, "compressor", value) && strcmp(value, COMPRESSOR) != 0)) {
        io_set_error(error, false,
                     "cannot read %s: save one number a cell, inline (data mode Binary or "
                     "Ascii), " COMPRESSION,
                     input->path);
        return NULL;
    }
    layout.type = is_text ? VICINAL_FLOAT64 : layout.type;
    const bool is_plane = shape[0] == 1;
    if (!io_set_shape(&layout, shape + is_plane, 3 - is_plane) ||
        io_bytes(&layout) / IO_MOST_INFLATION > input->size) {
        io_is_truncated(input->path, error);
        return NULL;
    }
    const bool is_material = strcmp(attribute(array, "Name", value), "material") == 0;
    const io_dense dense = {.cells = io_allocate((size_t)io_bytes(&layout), error)};
    if (!dense.cells ||
        !(read_cells(file, array, &layout, dense.cells) || io_is_truncated(input->path, error))) {
        free(dense.cells);
        return NULL;
    }
    io_reader *reader = io_dense_reader(input->path, &layout, &dense, error);
    if (reader) {
        reader->has_variables = true;
        reader->counts_from_zero = is_material;
    }
    return reader;
}

io_reader *io_open_vti(io_input *input, io_error *error) {
    char *text = io_read_text(input, error);
    io_reader *reader = text ? read_image(input, text, error) : NULL;
    free(text);
    return reader;
}
