/* Reading VTK's XML image data through Expat. The appended data is no XML, so parsing stops at it.
 */
#include "files/raster/vtk.h"
#include "files/whole.h"

#include <expat.h>
#include <stdlib.h>

#define PARSED_BYTES (1 << 16) /* at a time */
#define MOST_ARRAYS 4096
#define IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

typedef struct stored_array {
    io_vtk_array array; /* its type is 0 if it is one that is not read */
    bool is_text;
    int64_t offset; /* in the appended data, or −1 */
    char *text;
    int64_t size, room;
} stored_array;

typedef struct document {
    const io_input *input;
    XML_Parser parser;
    io_error *error;
    bool has_failed, is_image;
    io_vtk_coding coding;
    io_vtk vtk;
    io_layout layout;
    int pieces, depth, array_depth; /* the last is 0 outside an array */
    io_vtk_section section;
    char active[IO_VTK_SECTIONS][IO_VTK_NAME_SIZE], compressor[64];
    int64_t appended; /* where that element's content begins in the file, or 0 */
    stored_array *arrays;
    int64_t count, room;
} document;

typedef struct vti_reader {
    io_reader reader;
    io_reader *cells;
    io_vtk vtk;
} vti_reader;

static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2) {
        if (strcmp(attributes[0], name) == 0) {
            return attributes[1];
        }
    }
    return "";
}

/* Leaves the numbers as they are from the first that is lacking. */
static void take_numbers(const char *text, double *numbers, int count) {
    for (int i = 0; i < count; i++) {
        char *end = NULL;
        const double number = strtod(text, &end);
        numbers[i] = end > text && isfinite(number) ? number : numbers[i];
        text = end;
    }
}

static int64_t whole_number(const char **attributes, const char *name, int64_t usual) {
    double number = (double)usual;
    take_numbers(attribute(attributes, name), &number, 1);
    return (int64_t)fmax(fmin(number, 0x1p56), -1);
}

static void stop(document *d, bool has_failed) {
    d->has_failed |= has_failed;
    XML_StopParser(d->parser, XML_FALSE);
}

static void take_extent(document *d, const char *text) {
    double extent[6] = {0};
    take_numbers(text, extent, 6);
    for (int i = 0; *text && i < 6; i++) {
        d->vtk.extent[i] = (int64_t)fmax(fmin(extent[i], 0x1p56), -0x1p56);
    }
}

static void begin_array(document *d, const char **attributes) {
    if (!(d->count < MOST_ARRAYS ||
          IO_FAIL(d->error, "%s has more than %d arrays", d->input->path, MOST_ARRAYS)) ||
        !io_grow(&d->arrays, &d->room, d->count + 1, sizeof *d->arrays, d->error)) {
        stop(d, true);
        return;
    }
    const char *format = attribute(attributes, "format");
    const char *type = attribute(attributes, "type");
    stored_array *a = &d->arrays[d->count++];
    *a = (stored_array){.array = {.section = d->section,
                                  .is_string = strcmp(type, "String") == 0,
                                  .components = whole_number(attributes, "NumberOfComponents", 1),
                                  .tuples = whole_number(attributes, "NumberOfTuples", -1)},
                        .is_text = strcmp(format, "ascii") == 0,
                        .offset = strcmp(format, "appended") == 0
                                      ? vc_max(whole_number(attributes, "offset", 0), 0)
                                      : -1};
    snprintf(a->array.name, sizeof a->array.name, "%s", attribute(attributes, "Name"));
    for (vicinal_type each = VICINAL_UINT8; each <= VICINAL_FLOAT64; each++) {
        a->array.type = strcmp(a->array.is_string ? "UInt8" : type, io_vtk_types[each]) == 0
                            ? each
                            : a->array.type;
    }
    d->array_depth = d->depth;
}

static void XMLCALL begin_element(void *user, const char *name, const char **attributes) {
    document *d = user;
    d->depth++;
    for (io_vtk_section section = 0; section < IO_VTK_SECTIONS; section++) {
        if (strcmp(name, io_vtk_sections[section]) == 0) {
            d->section = section;
            snprintf(d->active[section], IO_VTK_NAME_SIZE, "%s", attribute(attributes, "Scalars"));
        }
    }
    if (strcmp(name, "VTKFile") == 0) {
        snprintf(d->compressor, sizeof d->compressor, "%s", attribute(attributes, "compressor"));
        d->coding.is_swapped =
            (strcmp(attribute(attributes, "byte_order"), "BigEndian") == 0) != IS_BIG_ENDIAN;
        d->coding.word = strcmp(attribute(attributes, "header_type"), "UInt64") == 0 ? 8 : 4;
    } else if (strcmp(name, "ImageData") == 0) {
        d->is_image = true;
        take_extent(d, attribute(attributes, "WholeExtent"));
        take_numbers(attribute(attributes, "Spacing"), d->layout.spacing, 3);
        take_numbers(attribute(attributes, "Origin"), d->layout.origin, 3);
        take_numbers(attribute(attributes, "Direction"), d->vtk.direction, 9);
    } else if (strcmp(name, "Piece") == 0) {
        d->pieces++;
    } else if (!d->array_depth && (strcmp(name, "DataArray") == 0 || strcmp(name, "Array") == 0)) {
        begin_array(d, attributes);
    } else if (strcmp(name, "AppendedData") == 0) {
        d->coding.is_base64 = strcmp(attribute(attributes, "encoding"), "raw") != 0;
        d->appended = XML_GetCurrentByteIndex(d->parser) + XML_GetCurrentByteCount(d->parser);
        stop(d, false);
    }
}

static void XMLCALL end_element(void *user, const char *name) {
    (void)name;
    document *d = user;
    d->array_depth = d->depth-- == d->array_depth ? 0 : d->array_depth;
}

static void XMLCALL take_text(void *user, const char *text, int length) {
    document *d = user;
    if (!d->array_depth || d->depth != d->array_depth) {
        return;
    }
    stored_array *a = &d->arrays[d->count - 1];
    if (!io_grow(&a->text, &a->room, a->size + length + 1, 1, d->error)) {
        stop(d, true);
        return;
    }
    memcpy(a->text + a->size, text, (size_t)length);
    a->size += length;
    a->text[a->size] = '\0';
}

/* A text that was UTF-16 still says so, and blanks before its declaration would be an error. */
static bool parse(document *d) {
    const io_input *input = d->input;
    char bytes[PARSED_BYTES];
    if (!(d->parser = XML_ParserCreate(input->is_recoded ? "UTF-8" : NULL))) {
        return IO_FAIL(d->error, "out of memory");
    }
    XML_SetUserData(d->parser, d);
    XML_SetElementHandler(d->parser, begin_element, end_element);
    XML_SetCharacterDataHandler(d->parser, take_text);
    const size_t head = fread(bytes, 1, IO_HEAD_BYTES, input->file);
    const char *tag = memchr(bytes, '<', head);
    const int64_t skipped = tag ? tag - bytes : 0;
    bool ok = vc_seek(input->file, skipped);
    for (size_t count = 1; ok && count;) {
        count = fread(bytes, 1, sizeof bytes, input->file);
        ok = XML_Parse(d->parser, bytes, (int)count, count == 0) == XML_STATUS_OK;
    }
    const enum XML_Error fault = XML_GetErrorCode(d->parser);
    const unsigned long long line = XML_GetCurrentLineNumber(d->parser);
    XML_ParserFree(d->parser);
    d->appended += d->appended ? skipped : 0;
    if (ok || d->has_failed || d->appended ||
        (fault == XML_ERROR_INVALID_TOKEN && d->depth == 0 && d->is_image)) {
        return !d->has_failed;
    }
    return fault == XML_ERROR_NO_ELEMENTS || fault == XML_ERROR_UNCLOSED_TOKEN
               ? io_is_truncated(input->path, d->error)
               : IO_FAIL(d->error, "%s, line %llu: %s", input->path, line, XML_ErrorString(fault));
}

static bool is_grid(const stored_array *a) {
    return a->array.section != IO_VTK_FIELDS && a->array.type && !a->array.is_string;
}

static stored_array *find_named(const document *d, const char *name, bool of_fields) {
    for (int64_t i = d->count - 1; i >= 0; i--) {
        if (strcmp(d->arrays[i].array.name, name) == 0 &&
            (of_fields ? d->arrays[i].array.section == IO_VTK_FIELDS && d->arrays[i].array.type
                       : is_grid(&d->arrays[i]))) {
            return &d->arrays[i];
        }
    }
    return NULL;
}

/* The one that is named; else the active scalars, DAMASK's material, or the only one. */
static stored_array *choose(const document *d) {
    const io_read_options *options = d->input->options;
    const char *const usual[] = {options->wants_labels ? "material" : "", d->active[IO_VTK_CELLS],
                                 d->active[IO_VTK_POINTS], "material"};
    stored_array *found = options->variable ? find_named(d, options->variable, false) : NULL;
    for (int i = 0; !found && !options->variable && i < VC_COUNT(usual); i++) {
        found = *usual[i] ? find_named(d, usual[i], false) : NULL;
    }
    char names[600] = "";
    stored_array *last = NULL;
    int count = 0;
    for (stored_array *a = d->arrays; !found && a && a < d->arrays + d->count; a++) {
        if (is_grid(a)) {
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%.80s",
                     count++ ? ", " : "", a->array.name);
            last = a;
        }
    }
    if (!found && !count) {
        io_set_error(d->error, false, "%s is not a VTK image with cell or point data in it",
                     d->input->path);
    } else if (!found && (count > 1 || options->variable)) {
        io_set_error(d->error, true, "%s holds %s%s: pass --variable with one of %s",
                     d->input->path, options->variable ? "no array " : "several arrays",
                     options->variable ? options->variable : "", names);
        return NULL;
    }
    return found ? found : last;
}

/* An appended array runs to the next one, or to the end of the file. */
static bool read_appended(const document *d, stored_array *a) {
    const io_input *input = d->input;
    char head[IO_HEAD_BYTES] = "";
    const bool has_head = d->appended && vc_seek(input->file, d->appended) &&
                          fread(head, 1, sizeof head, input->file);
    const char *mark = has_head ? memchr(head, '_', sizeof head) : NULL;
    const int64_t start = d->appended + (mark ? mark + 1 - head : 0);
    a->size = input->size - start - a->offset;
    for (const stored_array *other = d->arrays; other < d->arrays + d->count; other++) {
        a->size = other->offset > a->offset ? vc_min(a->size, other->offset - a->offset) : a->size;
    }
    if (!mark || a->size <= 0) {
        return io_is_truncated(input->path, d->error);
    }
    free(a->text);
    return (a->text = io_hold(input->path, a->size, 0, d->error)) &&
           ((vc_seek(input->file, start + a->offset) &&
             fread(a->text, 1, (size_t)a->size, input->file) == (size_t)a->size) ||
            io_cannot_read(input->path, d->error));
}

static bool decode(const document *d, stored_array *a, int64_t count) {
    char nothing[1] = "";
    io_vtk_coding coding = d->coding;
    coding.is_text = a->is_text;
    coding.is_base64 = a->offset < 0 ? !a->is_text : coding.is_base64;
    coding.is_compressed = *d->compressor;
    if (coding.is_compressed && !a->is_text &&
        strcmp(d->compressor, "vtkZLibDataCompressor") != 0) {
        return IO_FAIL(d->error,
                       "cannot read %s, which has the %s: save it with zlib or no compression",
                       d->input->path, d->compressor);
    }
    const bool ok = (a->offset < 0 || read_appended(d, a)) &&
                    io_decode_vtk(d->input->path, &coding, a->text ? a->text : nothing, a->size,
                                  count, &a->array, d->error);
    free(a->text);
    a->text = NULL;
    return ok;
}

static bool set_shape(document *d, const io_vtk_array *array) {
    int64_t shape[4];
    for (int64_t i = 0; i < 3; i++) {
        const int64_t steps = d->vtk.extent[2 * i + 1] - d->vtk.extent[2 * i];
        shape[2 - i] = array->section == IO_VTK_POINTS ? steps + 1 : steps ? steps : 1;
    }
    const bool is_plane = shape[0] == 1;
    shape[3] = array->components;
    d->layout.type = array->type;
    d->layout.ends_in_channels = array->components != 1;
    return io_set_shape(&d->layout, shape + is_plane, 3 - is_plane + d->layout.ends_in_channels) ||
           io_is_truncated(d->input->path, d->error);
}

static bool read_nodata(document *d, stored_array *field) {
    const io_vtk_array *array = &field->array;
    if (!decode(d, field, 1)) {
        return false;
    }
    d->layout.nodata = io_number_in(array->cells, array->type);
    return true;
}

static bool read_arrays(document *d, stored_array *chosen) {
    char name[IO_VTK_NAME_SIZE + sizeof IO_VTK_NODATA];
    snprintf(name, sizeof name, "%s" IO_VTK_NODATA, chosen->array.name);
    stored_array *nodata = find_named(d, name, true);
    io_vtk *vtk = &d->vtk;
    vtk->read = chosen->array;
    bool ok = set_shape(d, &chosen->array) &&
              decode(d, chosen, d->layout.bands * d->layout.rows * d->layout.cols) &&
              (!nodata || read_nodata(d, nodata)) &&
              (vtk->fields = io_allocate((size_t)d->count * sizeof *vtk->fields, d->error));
    vtk->count =
        d->layout.bands * d->layout.rows * d->layout.cols / vc_max(chosen->array.components, 1);
    for (stored_array *a = d->arrays; ok && a < d->arrays + d->count; a++) {
        if (a != chosen && a != nodata && a->array.type && (ok = decode(d, a, -1))) {
            vtk->fields[vtk->field_count++] = a->array;
            a->array.cells = NULL;
        }
    }
    return ok;
}

static void release_fields(const io_vtk *vtk) {
    for (int64_t i = 0; i < vtk->field_count; i++) {
        free(vtk->fields[i].cells);
    }
    free(vtk->fields);
}

static bool read_window(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    return io_read_window(((vti_reader *)reader)->cells, window, cells, mask, error);
}

static void close_vti(io_reader *reader) {
    vti_reader *v = (vti_reader *)reader;
    io_close(v->cells);
    release_fields(&v->vtk);
    free(v);
}

static io_reader *make_reader(document *d, stored_array *chosen) {
    io_reader *cells = io_dense_reader(d->input->path, &d->layout,
                                       &(io_dense){.cells = chosen->array.cells}, d->error);
    vti_reader *v = cells ? io_allocate(sizeof *v, d->error) : NULL;
    chosen->array.cells = NULL;
    if (!v) {
        io_close(cells);
        return NULL;
    }
    *v = (vti_reader){*cells, cells, d->vtk};
    v->reader.layout.vtk = &v->vtk;
    v->reader.has_variables = v->reader.is_vtk = true;
    v->reader.counts_from_zero = strcmp(chosen->array.name, "material") == 0;
    v->reader.read_window = read_window;
    v->reader.close = close_vti;
    for (const stored_array *a = d->arrays; a < d->arrays + d->count; a++) {
        if (!a->array.type) {
            io_set_note(&v->reader.note, true,
                        "the array %.60s is of a type that is not read, and is left out",
                        a->array.name);
        }
    }
    return &v->reader;
}

io_reader *io_open_vti(io_input *input, io_error *error) {
    document d = {.input = input,
                  .error = error,
                  .coding.word = 4,
                  .vtk.direction = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
    const bool is_parsed =
        parse(&d) && (d.is_image || IO_FAIL(error, "%s is not a VTK image", input->path)) &&
        (d.pieces < 2 || IO_FAIL(error, "%s has %d pieces: save it as one", input->path, d.pieces));
    stored_array *chosen = is_parsed ? choose(&d) : NULL;
    io_reader *reader = chosen && read_arrays(&d, chosen) ? make_reader(&d, chosen) : NULL;
    if (!reader) {
        release_fields(&d.vtk);
    }
    for (int64_t i = 0; i < d.count; i++) {
        free(d.arrays[i].text);
        free(d.arrays[i].array.cells);
    }
    free(d.arrays);
    return reader;
}
