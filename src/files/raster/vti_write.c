/* Writing VTK's XML image data, as ParaView and DAMASK use it, inline in plain base64. The result
 * of such a file keeps its extent, its direction and its other arrays. */
#include "base/number.h"
#include "base/os_stdio.h"
#include "files/raster/vtk.h"

#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "BigEndian" : "LittleEndian")

const char io_base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const char *const io_vtk_types[VICINAL_COMPLEX128 + 1] = {NULL,     "UInt8", "UInt8",   "Int8",
                                                          "UInt16", "Int16", "UInt32",  "Int32",
                                                          "UInt64", "Int64", "Float32", "Float64"};
const char *const io_vtk_sections[IO_VTK_SECTIONS] = {"FieldData", "PointData", "CellData"};

/* writer->held has the bits that are not yet written, below a leading 1 that marks their count. */
static void put_base64(io_writer *writer, const void *bytes, int64_t count) {
    FILE *file = writer->state;
    uint32_t held = writer->held;
    for (int64_t i = 0; i < count; i++) {
        held = held << 8 | ((const uint8_t *)bytes)[i];
        for (int shift = 18; held >> 24 && shift >= 0; shift -= 6) {
            vc_put_char(io_base64_digits[held >> shift & 63], file);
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

void io_put_xml(FILE *file, const char *name) {
    for (; *name; name++) {
        if (strchr("<>&\"", *name) || (uint8_t)*name < ' ') {
            fprintf(file, "&#%d;", *name);
        } else {
            fputc(*name, file);
        }
    }
}

/* The caller then passes the cells to put_base64. */
static void begin_array(io_writer *writer, const io_vtk_array *array) {
    FILE *file = writer->state;
    const uint64_t bytes = (uint64_t)array->bytes;
    fprintf(file, "        <%s type=\"%s\" Name=\"", array->is_string ? "Array" : "DataArray",
            array->is_string ? "String" : io_vtk_types[array->type]);
    io_put_xml(file, array->name);
    if (array->components != 1) {
        fprintf(file, "\" NumberOfComponents=\"%lld", (long long)array->components);
    }
    if (array->tuples >= 0) {
        fprintf(file, "\" NumberOfTuples=\"%lld", (long long)array->tuples);
    }
    fputs("\" format=\"binary\">\n          ", file);
    writer->held = 1;
    put_base64(writer, &bytes, sizeof bytes);
}

static void end_array(io_writer *writer, const io_vtk_array *array) {
    const int bytes = vc_bit_length(writer->held) / 8;
    for (int i = 0; bytes && i < 4; i++) {
        fputc(i <= bytes ? io_base64_digits[writer->held << 8 * (3 - bytes) >> (18 - 6 * i) & 63]
                         : '=',
              writer->state);
    }
    fprintf(writer->state, "\n        </%s>\n", array->is_string ? "Array" : "DataArray");
}

static void put_array(io_writer *writer, const io_vtk_array *array) {
    begin_array(writer, array);
    put_base64(writer, array->cells, array->bytes);
    end_array(writer, array);
}

static io_layout without_components(const io_layout *layout) {
    io_layout grid = *layout;
    if (layout->ends_in_channels) {
        io_drop_axis(&grid, grid.axes - 1);
    }
    return grid;
}

/* The input's image if the result has a value for each of its cells, and else one of its own. */
static io_vtk describe(const io_writer *writer) {
    const io_layout *layout = &writer->layout;
    const int64_t components = layout->ends_in_channels ? layout->cols : 1;
    const io_layout grid = without_components(layout);
    io_vtk vtk = {.extent = {0, grid.cols, 0, grid.rows, 0, grid.bands},
                  .direction = {1, 0, 0, 0, 1, 0, 0, 0, 1},
                  .read = {.name = "values", .section = IO_VTK_CELLS}};
    for (int i = 0; i < 9; i++) {
        const bool is_turned = i / 3 < layout->direction_axes && i % 3 < layout->direction_axes;
        vtk.direction[i] = is_turned ? layout->direction[i % 3][i / 3] : vtk.direction[i];
    }
    if (layout->vtk && layout->vtk->count == grid.bands * grid.rows * grid.cols) {
        vtk = *layout->vtk;
    }
    if (writer->options.name) {
        snprintf(vtk.read.name, sizeof vtk.read.name, "%s", writer->options.name);
    }
    vtk.read.type = layout->type;
    vtk.read.components = components;
    vtk.read.tuples = -1;
    vtk.read.bytes = io_bytes(layout);
    return vtk;
}

/* The result takes the place of an array of its name. */
static void put_others(io_writer *writer, const io_vtk *vtk, io_vtk_section section) {
    for (int64_t i = 0; i < vtk->field_count; i++) {
        const io_vtk_array *array = &vtk->fields[i];
        if (array->section == section &&
            (section != vtk->read.section || strcmp(array->name, vtk->read.name) != 0)) {
            put_array(writer, array);
        }
    }
}

static void put_fields(io_writer *writer, const io_vtk *vtk) {
    char cell[sizeof(uint64_t)];
    uint64_t bits = 0;
    io_vtk_array nodata = {"",
                           IO_VTK_FIELDS,
                           writer->layout.type,
                           false,
                           1,
                           1,
                           cell,
                           vc_type_size(writer->layout.type)};
    const bool has_nodata = vc_number_bits(writer->layout.nodata, nodata.type, &bits);
    if (has_nodata || vtk->field_count) {
        fputs("    <FieldData>\n", writer->state);
        if (has_nodata) {
            vc_write_bits(cell, vc_type_size(nodata.type), bits);
            snprintf(nodata.name, sizeof nodata.name, "%.240s" IO_VTK_NODATA, vtk->read.name);
            put_array(writer, &nodata);
        }
        put_others(writer, vtk, IO_VTK_FIELDS);
        fputs("    </FieldData>\n", writer->state);
    }
}

static bool finish(io_writer *writer, io_error *error) {
    const io_vtk vtk = describe(writer);
    const io_vtk_section other = vtk.read.section == IO_VTK_CELLS ? IO_VTK_POINTS : IO_VTK_CELLS;
    end_array(writer, &vtk.read);
    put_others(writer, &vtk, vtk.read.section);
    fprintf(writer->state, "      </%s>\n", io_vtk_sections[vtk.read.section]);
    if (vtk.field_count) {
        fprintf(writer->state, "      <%s>\n", io_vtk_sections[other]);
        put_others(writer, &vtk, other);
        fprintf(writer->state, "      </%s>\n", io_vtk_sections[other]);
    }
    fputs("    </Piece>\n  </ImageData>\n</VTKFile>\n", writer->state);
    return io_stream_finish(writer, error);
}

static void put_numbers(FILE *file, const char *name, const double *numbers, int count) {
    fprintf(file, " %s=", name);
    for (int i = 0; i < count; i++) {
        fprintf(file, "%c%.17g", i ? ' ' : '"', numbers[i]);
    }
    fputc('"', file);
}

bool io_start_vti(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    const io_vtk vtk = describe(writer);
    const io_layout grid = without_components(layout);
    double spacing[3];
    double extent[6];
    bool is_turned = false;
    if (vc_type_is_complex(layout->type)) {
        return IO_MISUSE(error, "%s cannot hold complex numbers", writer->shown);
    }
    if (io_count_long_axes(&grid) > 1) {
        return IO_MISUSE(error,
                         "%s holds one volume, and has no axis for several of them or for several "
                         "results: write .npy or .nc",
                         writer->shown);
    }
    if (!io_stream_start(writer, error)) {
        return false;
    }
    for (int i = 0; i < 9; i++) {
        const double side = io_written_side(layout, i % 3, 0);
        spacing[i % 3] = side != 0 ? side : i % 3 ? spacing[0] : 1;
        extent[i % 6] = (double)vtk.extent[i % 6];
        is_turned |= vtk.direction[i] != (i % 4 == 0);
    }
    FILE *file = writer->state;
    fprintf(
        file,
        "<?xml version=\"1.0\"?>\n"
        "<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"%s\" header_type=\"UInt64\">\n"
        "  <ImageData",
        NATIVE_ORDER);
    put_numbers(file, "WholeExtent", extent, 6);
    put_numbers(file, "Origin", layout->origin, 3);
    put_numbers(file, "Spacing", spacing, 3);
    if (is_turned) {
        put_numbers(file, "Direction", vtk.direction, 9);
    }
    fputs(">\n", file);
    put_fields(writer, &vtk);
    fputs("    <Piece", file);
    put_numbers(file, "Extent", extent, 6);
    fprintf(file, ">\n      <%s Scalars=\"", io_vtk_sections[vtk.read.section]);
    io_put_xml(file, vtk.read.name);
    fputs("\">\n", file);
    begin_array(writer, &vtk.read);
    writer->write = write_rows;
    writer->finish = finish;
    writer->missing = IO_STATES_MISSING;
    writer->keeps = IO_KEEPS_SPACING | (vtk.fields ? IO_KEEPS_FIELDS : 0);
    writer->is_serial = true;
    return true;
}
