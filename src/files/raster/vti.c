/* VTK's XML image data, as ParaView and DAMASK use it: one array of cell data, inline. It is
 * written as plain base64, and read also as text or compressed by zlib. The format has
 * no NoData, so that of the array NAME is stated as the field data NAME_nodata. */
#include "base/number.h"
#include "base/os_stdio.h"
#include "files/packed.h"
#include "files/text/text.h"
#include "files/whole.h"

#include <stdlib.h>

#ifdef VC_HAVE_ZLIB
#define COMPRESSION "with zlib or no compression"
#define COMPRESSOR "vtkZLibDataCompressor"
#else
#define COMPRESSION "uncompressed; for zlib, install zlib1g-dev and build again"
#define COMPRESSOR ""
#endif

#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "BigEndian" : "LittleEndian")
#define VALUE_SIZE 128
#define NODATA_SUFFIX "_nodata"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static const char *const type_names[] = {"",        "UInt8",   "UInt8", "Int8",   "UInt16",
                                         "Int16",   "UInt32",  "Int32", "UInt64", "Int64",
                                         "Float32", "Float64", "",      ""};

/* writer->held has the bits that are not yet written, below a leading 1 that marks their count. */
static void put_base64(io_writer *writer, const void *bytes, int64_t count) {
    FILE *file = writer->state;
    uint32_t held = writer->held;
    for (int64_t i = 0; i < count; i++) {
        held = held << 8 | ((const uint8_t *)bytes)[i];
        for (int shift = 18; held >> 24 && shift >= 0; shift -= 6) {
            vc_put_char(digits[held >> shift & 63], file);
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

/* The caller then passes the cells to put_base64. `count` is an XML attribute, or "". */
static void begin_array(io_writer *writer, const char *name, const char *suffix, const char *count,
                        uint64_t bytes) {
    fprintf(writer->state,
            "        <DataArray type=\"%s\" Name=\"%s%s\"%s format=\"binary\">\n          ",
            type_names[writer->layout.type], name, suffix, count);
    writer->held = 1;
    put_base64(writer, &bytes, sizeof bytes);
}

static void end_array(io_writer *writer) {
    const int bytes = vc_bit_length(writer->held) / 8;
    for (int i = 0; bytes && i < 4; i++) {
        fputc(i <= bytes ? digits[writer->held << 8 * (3 - bytes) >> (18 - 6 * i) & 63] : '=',
              writer->state);
    }
    fputs("\n        </DataArray>\n", writer->state);
}

static void put_nodata(io_writer *writer, const char *name) {
    const int size = vc_type_size(writer->layout.type);
    uint64_t bits = 0;
    char cell[sizeof bits];
    if (vc_number_bits(writer->layout.nodata, writer->layout.type, &bits)) {
        vc_write_bits(cell, size, bits);
        fputs("    <FieldData>\n", writer->state);
        begin_array(writer, name, NODATA_SUFFIX, " NumberOfTuples=\"1\"", (uint64_t)size);
        put_base64(writer, cell, size);
        end_array(writer);
        fputs("    </FieldData>\n", writer->state);
    }
}

static bool finish(io_writer *writer, io_error *error) {
    end_array(writer);
    fputs("      </CellData>\n    </Piece>\n  </ImageData>\n</VTKFile>\n", writer->state);
    return io_stream_finish(writer, error);
}

bool io_start_vti(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    const char *name = writer->options.name ? writer->options.name : "values";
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
        "Spacing=\"%.17g %.17g %.17g\">\n",
        NATIVE_ORDER, extent, layout->origin[0], layout->origin[1], layout->origin[2], spacing[0],
        spacing[1], spacing[2]);
    put_nodata(writer, name);
    fprintf(writer->state, "    <Piece Extent=\"%s\">\n      <CellData Scalars=\"%s\">\n", extent,
            name);
    begin_array(writer, name, "", "", (uint64_t)io_bytes(layout));
    writer->write = write_rows;
    writer->finish = finish;
    writer->missing = IO_STATES_MISSING;
    return true;
}

/* An attribute of the tag that begins at `tag`, or "". */
static const char *attribute(const char *tag, const char *name, char value[VALUE_SIZE]) {
    const size_t length = strlen(name);
    value[0] = '\0';
    for (tag++; !strchr("<>", *tag); tag++) {
        if (strchr(" \t\n", *tag) && strncmp(tag + 1, name, length) == 0 &&
            tag[length + 1] == '=' && tag[length + 2]) {
            const char *start = tag + length + 3;
            snprintf(value, VALUE_SIZE, "%.*s",
                     (int)vc_min((int64_t)strcspn(start, "\"'<"), VALUE_SIZE), start);
        }
    }
    return value;
}

static void read_triple(const char *tag, const char *name, double triple[3]) {
    char value[VALUE_SIZE];
    char *at = value;
    attribute(tag, name, value);
    for (int i = 0; i < 3; i++) {
        const double number = strtod(at, &at);
        triple[i] = isfinite(number) ? number : 0;
    }
}

/* The array of this name between two tags, or with no name the first; or NULL. */
static char *find_between(char *text, const char *opening, const char *closing,
                          const char *wanted) {
    char name[VALUE_SIZE];
    char *at = strstr(text, opening);
    const char *end = at ? strstr(at, closing) : NULL;
    while (end && (at = strstr(at + 1, "<DataArray")) && at < end) {
        if (!wanted || strcmp(attribute(at, "Name", name), wanted) == 0) {
            return at;
        }
    }
    return NULL;
}

/* The wanted array of cell data; else `material`, or the first. */
static char *find_array(char *text, const char *wanted) {
    char *found = find_between(text, "<CellData", "</CellData", wanted ? wanted : "material");
    return found || wanted ? found : find_between(text, "<CellData", "</CellData", NULL);
}

static char *find_nodata(char *text, const char *array) {
    char name[VALUE_SIZE];
    char wanted[VALUE_SIZE + sizeof NODATA_SUFFIX];
    snprintf(wanted, sizeof wanted, "%s" NODATA_SUFFIX, attribute(array, "Name", name));
    return find_between(text, "<FieldData", "</FieldData", wanted);
}

/* Decodes in place, up to the next tag, and returns the number of bytes. The text may be several
 * runs, each with its own padding. */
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

/* The header has the number of blocks, the plain sizes of a block and of a shorter last one, and
 * each block's stored size. Without `cells`, it only checks that the blocks may hold `bytes`. */
static bool unpack_blocks(const char *data, int64_t size, int word, char *cells, int64_t bytes) {
    const uint64_t blocks = size >= 3 * word ? vc_read_bits(data, word) : 0;
    if (blocks == 0 || blocks > (uint64_t)(size / word - 3)) {
        return false;
    }
    const uint64_t plain = vc_read_bits(data + word, word);
    io_packed block = {.bytes = data, .start = (3 + (int64_t)blocks) * word};
    int64_t done = 0;
    for (uint64_t i = 0; i < blocks; i++, block.start += block.size) {
        const uint64_t stored = vc_read_bits(data + (3 + i) * (uint64_t)word, word);
        const int64_t count = plain < (uint64_t)(bytes - done) ? (int64_t)plain : bytes - done;
        bool is_complete = false;
        block.size = (int64_t)stored;
        if (stored > (uint64_t)(size - block.start) ||
            !(cells ? io_unpack(block, cells + done, count, &is_complete) == count && is_complete
                    : io_may_hold(block, (double)count, (double)count))) {
            return false;
        }
        done += count;
    }
    return done == bytes;
}

static bool parse_numbers(char *text, char *cells, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += sizeof(double)) {
        const char *start = text;
        vc_write_bits(cells + done, sizeof(double), vc_double_bits(strtod(start, &text)));
        if (text == start) {
            return false;
        }
    }
    return true;
}

static char *read_cells(const io_input *input, char *file, char *array, int64_t bytes,
                        io_error *error) {
    char value[VALUE_SIZE];
    const int word = strcmp(attribute(file, "header_type", value), "UInt64") == 0 ? 8 : 4;
    const bool is_compressed = *attribute(file, "compressor", value);
    const bool is_text = strcmp(attribute(array, "format", value), "ascii") == 0;
    char *data = array + strcspn(array, ">");
    data += *data != '\0';
    const int64_t size = (int64_t)(is_text ? strcspn(data, "<") : decode_base64(data));
    if (!(is_text         ? bytes / (int64_t)sizeof(double) <= (size + 1) / 2
          : is_compressed ? unpack_blocks(data, size, word, NULL, bytes)
                          : bytes <= size - word)) {
        io_is_truncated(input->path, error);
        return NULL;
    }
    char *cells = io_hold(input->path, bytes, input->size, error);
    if (cells && !(is_text         ? parse_numbers(data, cells, bytes)
                   : is_compressed ? unpack_blocks(data, size, word, cells, bytes)
                                   : memcpy(cells, data + word, (size_t)bytes) != NULL)) {
        io_is_truncated(input->path, error);
        free(cells);
        return NULL;
    }
    return cells;
}

/* The type in which an array's cells are read. */
static bool find_type(const io_input *input, const char *file, const char *array,
                      vicinal_type *found, io_error *error) {
    char value[VALUE_SIZE];
    int type = VC_COUNT(type_names) - 1;
    while (type && strcmp(attribute(array, "type", value), type_names[type]) != 0) {
        type--;
    }
    const bool is_text = strcmp(attribute(array, "format", value), "ascii") == 0;
    if (!type || (!is_text && strcmp(value, "binary") != 0) ||
        strtol(attribute(array, "NumberOfComponents", value), NULL, 10) > 1 ||
        (!is_text && strcmp(attribute(file, "byte_order", value), NATIVE_ORDER) != 0) ||
        (!is_text && *attribute(file, "compressor", value) && strcmp(value, COMPRESSOR) != 0)) {
        return IO_FAIL(error,
                       "cannot read %s: save one number a cell, inline (data mode Binary or "
                       "Ascii), " COMPRESSION,
                       input->path);
    }
    *found = is_text ? VICINAL_FLOAT64 : (vicinal_type)type;
    return true;
}

static bool read_nodata(const io_input *input, char *file, char *array, vicinal_number *nodata,
                        io_error *error) {
    vicinal_type type = VICINAL_FLOAT64;
    char *cell = find_type(input, file, array, &type, error)
                     ? read_cells(input, file, array, vc_type_size(type), error)
                     : NULL;
    if (!cell) {
        return false;
    }
    const uint64_t bits = vc_read_bits(cell, vc_type_size(type));
    *nodata = type == VICINAL_INT64    ? vicinal_integer((int64_t)bits)
              : type == VICINAL_UINT64 ? vicinal_unsigned(bits)
                                       : vicinal_real(vc_bits_value(bits, type));
    free(cell);
    return true;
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
    char *nodata = find_nodata(text, array);
    if (!find_type(input, file, array, &layout.type, error)) {
        return NULL;
    }
    const bool is_plane = shape[0] == 1;
    if (!io_set_shape(&layout, shape + is_plane, 3 - is_plane)) {
        io_is_truncated(input->path, error);
        return NULL;
    }
    const bool is_material = strcmp(attribute(array, "Name", value), "material") == 0;
    if (nodata && !read_nodata(input, file, nodata, &layout.nodata, error)) {
        return NULL;
    }
    const io_dense dense = {.cells = read_cells(input, file, array, io_bytes(&layout), error)};
    io_reader *reader = dense.cells ? io_dense_reader(input->path, &layout, &dense, error) : NULL;
    if (reader) {
        reader->has_variables = reader->is_vtk = true;
        reader->counts_from_zero = is_material;
    }
    return reader;
}

/* A quick test that avoids reading the whole of a file that was truncated among its cells. */
static bool ends_in_tag(const io_input *input) {
    char tail[IO_HEAD_BYTES];
    const int64_t length =
        vc_read_at(input->file, vc_max(input->size - IO_HEAD_BYTES, 0), tail, sizeof tail);
    return length > 0 && memchr(tail, '>', (size_t)length);
}

io_reader *io_open_vti(io_input *input, io_error *error) {
    char *text = ends_in_tag(input) || io_is_truncated(input->path, error)
                     ? io_read_text(input, error)
                     : NULL;
    io_reader *reader = text ? read_image(input, text, error) : NULL;
    free(text);
    return reader;
}
