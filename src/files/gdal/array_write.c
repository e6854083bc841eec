/* Writing a result as a variable of NetCDF or Zarr, with the axes of its input. Each of several
 * results is a variable of its own. A classic NetCDF input gives a classic output if that can hold
 * the result. */
#include "base/number.h"
#include "files/gdal/variable.h"
#include "files/gdal/writer.h"
#include "files/gdal/zarr_write.h"
#include "files/transpose.h"

#include <stdlib.h>

#define MOST_CLASSIC_BYTES 0x7fff0000 /* of a variable */
#define CHUNK_SIDE 256
#define WIDENED_CELLS (1 << 16)

typedef struct array_writer {
    GDALDatasetH file;
    GDALGroupH root;
    GDALExtendedDataTypeH type; /* of the cells as they are passed */
    bool is_classic, is_zarr;
    int results_axis; /* of the layout, or −1 */
    int axes, count;
    int places[IO_MAX_AXES]; /* for each axis of the layout, that of the variables */
    GDALDimensionH dimensions[IO_MAX_AXES];
    io_selection selections[IO_MAX_AXES];
    GDALMDArrayH arrays[VICINAL_MAX_OUTPUTS];
} array_writer;

static const io_variable *source_of(const io_writer *writer) {
    return writer->layout.framing.named ? writer->layout.framing.named->variable : NULL;
}

/* Classic NetCDF has only signed integers, which an attribute marks as unsigned. */
static bool is_marked_unsigned(const io_writer *writer) {
    const vicinal_type type = writer->layout.type;
    return ((const array_writer *)writer->state)->is_classic && !vc_type_is_float(type) &&
           !vc_type_is_signed(type);
}

/* GDAL takes NetCDF's signed bytes as int16. */
static bool is_widened(const io_writer *writer) {
    return vc_type_size(writer->layout.type) == 1 &&
           (is_marked_unsigned(writer) || writer->layout.type == VICINAL_INT8);
}

static bool write_box(io_writer *writer, const io_box *box, const void *cells, io_error *error) {
    const array_writer *a = writer->state;
    GUInt64 first[IO_MAX_AXES] = {0};
    size_t count[IO_MAX_AXES];
    for (int i = 0; i < a->axes; i++) {
        count[i] = 1;
    }
    for (int i = 0; i < writer->layout.axes; i++) {
        if (i != a->results_axis) {
            first[a->places[i]] = (GUInt64)box->first[i];
            count[a->places[i]] = (size_t)box->count[i];
        }
    }
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    io_lock_arrays();
    GDALMDArrayH array = a->arrays[a->results_axis < 0 ? 0 : box->first[a->results_axis]];
    const bool ok = a->is_zarr && a->axes ? io_write_zarr_box(array, first, count, a->type, cells)
                                          : GDALMDArrayWrite(array, first, count, NULL, NULL,
                                                             a->type, cells, NULL, 0);
    io_unlock_arrays();
    return io_gdal_watch_end(&watch, ok, "write", writer->shown, error);
}

static bool write_window(io_writer *writer, const io_window *window, const void *cells,
                         io_error *error) {
    const io_layout *layout = &writer->layout;
    const array_writer *a = writer->state;
    const bool widens = is_widened(writer);
    const vc_box all = {window->band, window->row, window->col, 1, window->rows, window->cols};
    const int64_t cols = widens ? vc_min(window->cols, WIDENED_CELLS) : window->cols;
    const int64_t rows = a->results_axis == layout->axes - 2 ? 1
                         : widens                            ? WIDENED_CELLS / cols
                                                             : window->rows;
    int16_t wide[WIDENED_CELLS];
    bool ok = true;
    for (int64_t n = 0; ok && n < vc_box_pieces(&all, 1, rows, cols); n++) {
        const vc_box part = vc_box_piece(&all, 1, rows, cols, n);
        const io_box box = io_window_box(
            layout, &(io_window){part.layer, part.row, part.rows, part.col, part.cols});
        for (int64_t i = 0; widens && i < part.rows * part.cols; i++) {
            wide[i] = (int16_t)vc_bits_value(((const uint8_t *)cells)[i], VICINAL_INT8);
        }
        ok = write_box(writer, &box, widens ? wide : cells, error);
        cells = (const char *)cells + part.rows * part.cols * vc_type_size(layout->type);
    }
    return ok;
}

static bool write_rows(io_writer *writer, int64_t band, int64_t row, int64_t rows,
                       const void *cells, io_error *error) {
    return write_window(writer, &(io_window){band, row, rows, 0, writer->layout.cols}, cells,
                        error);
}

static void close_file(array_writer *a) {
    for (; a->count > 0; a->count--) {
        GDALMDArrayRelease(a->arrays[a->count - 1]);
    }
    for (; a->axes > 0; a->axes--) {
        GDALDimensionRelease(a->dimensions[a->axes - 1]);
    }
    GDALGroupRelease(a->root);
    GDALClose(a->file);
    a->root = NULL;
    a->file = NULL;
}

static bool finish(io_writer *writer, io_error *error) {
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    close_file(writer->state);
    return io_gdal_watch_end(&watch, true, "write", writer->shown, error);
}

static void close_writer(io_writer *writer) {
    array_writer *a = writer->state;
    close_file(a);
    GDALExtendedDataTypeRelease(a->type);
    free(a);
}

static bool add_dimension(array_writer *a, const char *name, int64_t length) {
    GDALDimensionH made =
        GDALGroupCreateDimension(a->root, name, NULL, NULL, (GUInt64)length, NULL);
    a->dimensions[a->axes] = made;
    a->axes += made != NULL;
    return made;
}

static int axis_from(const io_layout *layout, int source) {
    for (int i = 0; i < layout->framing.axes; i++) {
        if (layout->framing.sources[i] == source) {
            return i;
        }
    }
    return -1;
}

/* An axis along which a band was chosen stays, with that one cell. */
static bool define_named_axes(const io_writer *writer, array_writer *a) {
    const io_layout *layout = &writer->layout;
    const io_framing *framing = &layout->framing;
    const io_axes *named = framing->named;
    for (int64_t i = named->count - 1, band = framing->band - 1; i >= 0; i--) {
        const int own = axis_from(layout, (int)i);
        const int64_t step = framing->step && framing->thinned == i ? framing->step : 1;
        a->selections[i] =
            (io_selection){NULL, 0, step, own < 0 ? framing->band > 0 : io_side(layout, own)};
        if (own < 0 && framing->band) {
            a->selections[i].first = band % named->shape[i];
            band /= named->shape[i];
        }
    }
    for (int i = 0; i < named->count; i++) {
        const int own = axis_from(layout, i);
        if (own >= 0) {
            a->places[own] = a->axes;
        }
        if (own >= 0 || framing->band) {
            if (!add_dimension(a, named->names[i], a->selections[i].count)) {
                return false;
            }
            a->selections[i].dimension = a->dimensions[a->axes - 1];
        }
    }
    return true;
}

/* The axes of a stack keep their meaning. */
static const char *name_plain_axis(const io_layout *layout, int axis) {
    const int from_last = layout->axes - 1 - axis;
    const int lettered = (int)strlen(layout->look.page_axes);
    if (from_last < 2) {
        return layout->ends_in_channels ? NULL : from_last ? "y" : "x";
    }
    if (axis >= lettered) {
        return lettered && layout->channels > 1 && axis == lettered && from_last == 2 ? "band"
                                                                                      : NULL;
    }
    const char letter = layout->look.page_axes[axis];
    return letter == 'T' ? "time" : letter == 'Z' ? "z" : letter == 'C' ? "channel" : NULL;
}

static bool define_plain_axes(const io_layout *layout, array_writer *a) {
    bool ok = true;
    for (int i = 0; ok && i < layout->axes; i++) {
        const char *name = name_plain_axis(layout, i);
        a->places[i] = a->axes;
        ok = i == a->results_axis ||
             add_dimension(a, name ? name : CPLSPrintf("dim_%d", i), io_side(layout, i));
    }
    return ok;
}

/* A chunk is a tile of one band, which strips fill in turn. */
static char **array_options(const io_writer *writer, const array_writer *a) {
    char **options = CSLDuplicate((char **)writer->options.creation_options);
    options = CSLSetNameValue(options, "FORMAT", NULL);
    char sides[IO_MAX_AXES * 8] = "";
    for (int i = 0; i < a->axes; i++) {
        const int64_t most = i < a->axes - 2 ? 1
                             : a->axes > 1   ? CHUNK_SIDE
                                             : CHUNK_SIDE * CHUNK_SIDE;
        snprintf(sides + strlen(sides), sizeof sides - strlen(sides), "%s%d", i ? "," : "",
                 (int)vc_clamp((int64_t)GDALDimensionGetSize(a->dimensions[i]), 1, most));
    }
    if ((a->is_zarr || CSLFetchNameValue(options, "COMPRESS")) &&
        !CSLFetchNameValue(options, "BLOCKSIZE")) {
        options = CSLSetNameValue(options, "BLOCKSIZE", sides);
    }
    return is_widened(writer) && !a->is_zarr ? CSLSetNameValue(options, "NC_TYPE", "NC_BYTE")
                                             : options;
}

static bool define_result(const io_writer *writer, array_writer *a, const io_copy *copy,
                          char *list) {
    const io_layout *layout = &writer->layout;
    const io_variable *source = source_of(writer);
    const char *own = writer->options.result_names ? writer->options.result_names[a->count] : NULL;
    const char *first = source                 ? GDALMDArrayGetName(source->array)
                        : own                  ? own
                        : writer->options.name ? writer->options.name
                                               : "values";
    char name[IO_VARIABLE_SIZE];
    snprintf(name, sizeof name, source && own && a->results_axis >= 0 ? "%s_%s" : "%s", first, own);
    snprintf(list + strlen(list), VICINAL_MAX_OUTPUTS * IO_VARIABLE_SIZE / 8 - strlen(list), "%s%s",
             *list ? " " : "", name);
    char **options = array_options(writer, a);
    GDALMDArrayH array =
        GDALGroupCreateMDArray(a->root, name, (size_t)a->axes, a->dimensions, a->type, options);
    CSLDestroy(options);
    if (!array) {
        return false;
    }
    a->arrays[a->count++] = array;
    uint64_t bits = vc_type_is_float(layout->type) ? vc_value_bits(NAN, layout->type) : 0;
    if (vc_number_bits(layout->nodata, layout->type, &bits) || vc_type_is_float(layout->type)) {
        const bool is_nan =
            isnan(io_number_value(layout->nodata)) && vc_type_is_float(layout->type);
        char cell[8];
        vc_write_bits(cell, is_widened(writer) ? 2 : vc_type_size(layout->type),
                      is_nan               ? vc_value_bits(NAN, layout->type)
                      : is_widened(writer) ? (uint64_t)(int8_t)bits
                                           : bits);
        GDALMDArraySetRawNoDataValue(array, cell);
    }
    if (is_marked_unsigned(writer)) {
        io_write_attribute(NULL, array, "_Unsigned", "true");
    }
    if (copy) {
        io_describe_result(copy, array,
                           writer->options.likenesses ? writer->options.likenesses[a->count - 1]
                                                      : layout->likeness);
    }
    return true;
}

static bool define_all(io_writer *writer, array_writer *a) {
    const io_layout *layout = &writer->layout;
    const io_variable *source = source_of(writer);
    char list[VICINAL_MAX_OUTPUTS * IO_VARIABLE_SIZE / 8] = "";
    bool ok = source ? define_named_axes(writer, a) : define_plain_axes(layout, a);
    io_copy *copy =
        ok && source ? io_define_coordinates(source, a->root, a->selections, &writer->note) : NULL;
    ok = ok && (copy || !source);
    while (ok && a->count < (a->results_axis < 0 ? 1 : io_side(layout, a->results_axis))) {
        ok = define_result(writer, a, copy, list);
    }
    if (ok && a->count > 1) {
        io_write_attribute(a->root, NULL, IO_RESULTS_ATTRIBUTE, list);
    }
    if (ok && a->is_zarr) {
        io_name_zarr_axes(a->root);
    }
    return copy ? io_finish_coordinates(copy, ok) : ok;
}

static bool check_options(const io_writer *writer, const array_writer *a, io_error *error) {
    for (const char *const *option = writer->options.creation_options;
         !a->is_zarr && option && *option; option++) {
        if (!vc_is_among(CPLSPrintf("%.*s", (int)strcspn(*option, "="), *option),
                         "FORMAT COMPRESS ZLEVEL BLOCKSIZE")) {
            return IO_MISUSE(error,
                             "--co %s does not apply: a NetCDF variable takes FORMAT, COMPRESS, "
                             "ZLEVEL and BLOCKSIZE",
                             *option);
        }
    }
    const bool holds = io_bytes(&writer->layout) > 0 &&
                       (is_widened(writer) || io_gdal_type(writer->layout.type) != GDT_Unknown) &&
                       !(a->is_classic && (vc_type_size(writer->layout.type) > 4 &&
                                           writer->layout.type != VICINAL_FLOAT64));
    return (holds && (a->is_zarr || !vc_type_is_complex(writer->layout.type))) ||
           IO_MISUSE(error, "%s cannot hold %s%s: write .npy", writer->shown,
                     io_bytes(&writer->layout) ? "" : "an empty array of ",
                     vicinal_type_name(writer->layout.type));
}

static const char *choose_format(const io_writer *writer) {
    const io_layout *layout = &writer->layout;
    const io_variable *source = source_of(writer);
    CSLConstList given = (CSLConstList)writer->options.creation_options;
    const bool fits = (!source || source->is_classic) && io_bytes(layout) < MOST_CLASSIC_BYTES &&
                      (vc_type_size(layout->type) < 8 || layout->type == VICINAL_FLOAT64) &&
                      !CSLFetchNameValue(given, "COMPRESS") &&
                      !CSLFetchNameValue(given, "BLOCKSIZE");
    return CSLFetchNameValueDef(given, "FORMAT", fits ? "NC2" : "NC4");
}

bool io_start_variable(io_writer *writer, GDALDriverH driver, io_error *error) {
    const io_layout *layout = &writer->layout;
    array_writer *a = writer->state = io_allocate(sizeof *a, error);
    if (!a) {
        return false;
    }
    a->is_zarr = EQUAL(GDALGetDriverShortName(driver), "Zarr");
    const char *format =
        a->is_zarr ? CSLFetchNameValue((CSLConstList)writer->options.creation_options, "FORMAT")
                   : choose_format(writer);
    a->is_classic = !a->is_zarr && !EQUAL(format, "NC4");
    a->results_axis = axis_from(layout, IO_RESULTS_AXIS);
    writer->write = write_rows;
    writer->write_window = write_window;
    writer->finish = finish;
    writer->close = close_writer;
    writer->missing = IO_STATES_MISSING;
    writer->keeps = source_of(writer) ? IO_KEEPS_PLACE | IO_KEEPS_AXES | IO_KEEPS_CLASS_NAMES
                                      : IO_KEEPS_PAGE_AXES;
    if (!check_options(writer, a, error) || !io_gdal_check_old_file(writer, driver, error)) {
        return false;
    }
    a->type = GDALExtendedDataTypeCreate(
        is_widened(writer) ? GDT_Int16 : io_gdal_type(layout->type + is_marked_unsigned(writer)));
    char **options = format ? CSLSetNameValue(NULL, "FORMAT", format) : NULL;
    if (!a->is_zarr && source_of(writer)) {
        options = CSLSetNameValue(options, "CONVENTIONS", ""); /* the input's are copied */
    }
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    a->file = GDALCreateMultiDimensional(driver, writer->path, NULL, options);
    a->root = a->file ? GDALDatasetGetRootGroup(a->file) : NULL;
    CSLDestroy(options);
    return io_gdal_watch_end(&watch, a->root && define_all(writer, a), "write", writer->shown,
                             error);
}
