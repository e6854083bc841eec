/* Reading a variable of NetCDF, HDF5 or Zarr, with its axes in their stored order. */
#include "files/decoder.h"
#include "files/gdal/variable.h"
#include "files/transpose.h"

#include <stdlib.h>

#define ARRAY_DRIVERS "netCDF HDF5 HDF5Image Zarr"
#define NETCDF_FILL 9.969209968386869e36 /* of floats that were never written */
#define STAGED_BYTES (4 << 20)           /* at a time */
#define CACHED_BYTES (1 << 20)           /* the chunks that every one of these libraries keeps */

typedef struct array_reader {
    io_reader reader;
    io_variable variable;
    io_decoder decoder;
    io_layout stored;
    GDALExtendedDataTypeH type;
    int64_t chunk[IO_MAX_AXES];
    bool stages; /* it reads all chunks once, into a temporary file */
    FILE *staged;
    io_job *job;
    char *files[2];
    char file_name[];
} array_reader;

static bool read_box(const array_reader *a, const io_box *box, void *cells, io_error *error) {
    GUInt64 first[IO_MAX_AXES];
    size_t count[IO_MAX_AXES];
    for (int i = 0; i < a->stored.axes; i++) {
        first[i] = (GUInt64)box->first[i];
        count[i] = (size_t)box->count[i];
    }
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    io_lock_arrays();
    const bool ok =
        GDALMDArrayRead(a->variable.array, first, count, NULL, NULL, a->type, cells, NULL, 0);
    io_unlock_arrays();
    return io_gdal_watch_end(&watch, ok, "read the truncated or damaged file", a->reader.path,
                             error);
}

static bool stage(array_reader *a, io_error *error) {
    char *cells = io_allocate((size_t)io_grow_box(&a->stored, a->chunk, STAGED_BYTES), error);
    bool ok = cells && (a->staged = io_open_staging(a->reader.path, error));
    for (io_box box = {0}; ok && io_next_box(&a->stored, a->chunk, &box);) {
        ok = (!a->job || IO_GOES_ON(a->job, error)) && read_box(a, &box, cells, error) &&
             (io_move_box(a->staged, &a->stored, &box, cells, true) ||
              io_cannot_stage(a->reader.path, error));
    }
    free(cells);
    return ok;
}

// NOLINTBEGIN(readability-non-const-parameter): the signature is io_reader's
static bool read_window(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    // NOLINTEND(readability-non-const-parameter)
    (void)mask;
    array_reader *a = (array_reader *)reader;
    const int64_t count = window->rows * window->cols;
    void *stored = io_stored_place(&a->decoder, cells, count);
    const io_box box = io_window_box(&a->stored, window);
    if (count == 0 || (a->stages && !a->staged && !stage(a, error))) {
        return count == 0;
    }
    return (a->staged ? io_move_window(a->staged, 0, &a->stored, window, stored, false) ||
                            io_cannot_stage(reader->path, error)
                      : read_box(a, &box, stored, error)) &&
           io_decode(&a->decoder, cells, count, error);
}

static void close_array(io_reader *reader) {
    array_reader *a = (array_reader *)reader;
    io_variable *v = &a->variable;
    if (a->staged) {
        fclose(a->staged);
    }
    vicinal_context_destroy(a->decoder.context);
    io_forget_axes(v);
    GDALExtendedDataTypeRelease(a->type);
    GDALMDArrayRelease(v->array);
    GDALGroupRelease(v->root);
    GDALClose(v->file);
    free(a);
}

/* A chunk that spans several bands or strips would be unpacked again for each of them. */
static void describe_chunks(array_reader *a, const io_read_options *options) {
    size_t axes = 0;
    GUInt64 *chunk = GDALMDArrayGetBlockSize(a->variable.array, &axes);
    io_layout one = a->stored;
    for (size_t i = 0; i < axes; i++) {
        a->chunk[i] = vc_min((int64_t)(chunk[i] & INT64_MAX), io_side(&a->stored, (int)i));
    }
    VSIFree(chunk);
    io_set_shape(&one, a->chunk, a->stored.axes);
    a->reader.block_cols = one.cols;
    a->reader.block_bytes = io_bytes(&one);
    const bool is_tall = one.rows > IO_STRIP_ROWS &&
                         one.rows * a->stored.cols * vc_type_size(one.type) > CACHED_BYTES;
    a->stages = io_bytes(&one) > 0 && io_bytes(&a->stored) > CACHED_BYTES &&
                (is_tall || (one.bands > 1 && options->takes_all_bands));
}

/* A Zarr array without named axes has a fill value, usually 0, whether it means anything or not. */
static vicinal_number read_fill(const array_reader *a, const char *format) {
    const vicinal_type type = a->stored.type;
    const void *raw =
        vc_type_is_complex(type) ? NULL : GDALMDArrayGetRawNoDataValue(a->variable.array);
    GDALExtendedDataTypeH own = GDALMDArrayGetDataType(a->variable.array);
    const bool is_own = GDALExtendedDataTypeEquals(own, a->type);
    GDALExtendedDataTypeRelease(own);
    vicinal_number fill = {VICINAL_NUMBER_NONE, {0}};
    if (raw && is_own) {
        fill = io_number_in(raw, type);
    } else if (!io_attribute_numbers(a->variable.array, "_FillValue", &fill, 1) &&
               EQUAL(format, "netCDF") && vc_type_is_float(type)) {
        fill = vicinal_real(NETCDF_FILL);
    }
    const bool is_plain = EQUAL(format, "Zarr") && strcmp(a->variable.axes.names[0], "dim0") == 0;
    return is_plain && io_number_value(fill) == 0 ? (vicinal_number){VICINAL_NUMBER_NONE, {0}}
                                                  : fill;
}

static double read_factor(GDALMDArrayH array, bool is_scale) {
    int is_stated = 0;
    vicinal_number number = vicinal_real(is_scale);
    const double own = (is_scale ? GDALMDArrayGetScale : GDALMDArrayGetOffset)(array, &is_stated);
    io_attribute_numbers(array, is_scale ? "scale_factor" : "add_offset", &number, 1);
    return is_stated ? own : io_number_value(number);
}

static bool describe_values(array_reader *a, const io_read_options *options, const char *format,
                            io_error *error) {
    static const char *const attributes[] = {IO_MISSING_ATTRIBUTES};
    GDALMDArrayH array = a->variable.array;
    vicinal_grid *stated = &a->decoder.stated;
    a->type = GDALExtendedDataTypeCreate(io_gdal_type(a->stored.type));
    char *sign = io_attribute_text(array, "_Unsigned");
    a->stored.type -= vc_is_among(sign, "true") && vc_type_is_signed(a->stored.type);
    VSIFree(sign);
    *stated = (vicinal_grid){.type = a->stored.type,
                             .nodata = read_fill(a, format),
                             .scale = read_factor(array, true),
                             .offset = read_factor(array, false)};
    bool ok = true;
    for (int i = 0; ok && !options->clears_nodata && i < VC_COUNT(attributes); i++) {
        vicinal_number numbers[VICINAL_MORE_NODATA];
        const int64_t count =
            io_attribute_numbers(array, attributes[i], numbers, VC_COUNT(numbers));
        ok = io_take_missing(&a->decoder, a->reader.path, attributes[i], numbers, count, error);
    }
    a->reader.units = *GDALMDArrayGetUnit(array) ? GDALMDArrayGetUnit(array) : NULL;
    char *classes = io_attribute_text(array, "flag_meanings");
    a->reader.names_classes = classes;
    VSIFree(classes);
    return ok && io_plan_decoding(&a->decoder, options, false, &a->reader, error);
}

static bool describe(array_reader *a, const char *wanted, const io_read_options *options,
                     io_error *error) {
    io_variable *v = &a->variable;
    const char *path = a->reader.path;
    const char *format = GDALGetDriverShortName(GDALGetDatasetDriver(v->file));
    const char *kind = CSLFetchNameValueDef(GDALGroupGetStructuralInfo(v->root), "NC_FORMAT", "");
    v->is_classic = vc_is_among(kind, "CLASSIC 64BIT_OFFSET");
    v->is_unscaled = options->is_unscaled;
    if (!io_gdal_is_whole(v->file, a->file_name)) {
        return io_is_truncated(path, error);
    }
    if (!(v->array = io_choose_array(v->root, path, wanted, options->is_signal, error))) {
        return false;
    }
    const size_t axes = GDALMDArrayGetDimensionCount(v->array);
    a->stored.type = io_array_type(v->array);
    if (!a->stored.type || axes == 0 || axes >= IO_MAX_AXES) {
        return IO_MISUSE(error, "the variable %s of %s holds %s", GDALMDArrayGetName(v->array),
                         path,
                         !a->stored.type ? "no numbers"
                         : axes          ? "too many axes"
                                         : "a single number, not a grid");
    }
    if (!io_read_axes(v, error)) {
        return false;
    }
    if (!io_set_shape(&a->stored, v->axes.shape, v->axes.count)) {
        return IO_FAIL(error, "the variable %s of %s is larger than any memory",
                       GDALMDArrayGetName(v->array), path);
    }
    a->reader.layout = a->stored;
    io_frame_as_stored(&a->reader.layout, &v->axes);
    describe_chunks(a, options);
    return describe_values(a, options, format, error);
}

/* GDAL names a variable as NETCDF:"file":name or HDF5:"file"://name. */
static const char *split_name(const char *path, char *file) {
    const char *start = STARTS_WITH_CI(path, "NETCDF:") || STARTS_WITH_CI(path, "HDF5:") ||
                                STARTS_WITH_CI(path, "ZARR:")
                            ? strchr(path, ':') + 1
                            : path;
    const char *colon = start == path || vc_inspect_file(path).kind ? NULL : strrchr(start, ':');
    start = vc_inspect_file(path).kind ? path : start;
    const size_t length = colon ? (size_t)(colon - start) : strlen(start);
    const size_t quote = length > 1 && *start == '"' && start[length - 1] == '"';
    memcpy(file, start + quote, length - 2 * quote);
    return colon ? colon + 1 : NULL;
}

/* GDAL writes the rows of a raster that has no place from the bottom up, and nothing in the file
 * says so. Its classic view reads them back. */
static bool is_upside_down(const io_variable *v) {
    GDALAttributeH maker = GDALGroupGetAttribute(v->root, "GDAL");
    GDALAttributeRelease(maker);
    const io_axes *axes = &v->axes;
    return maker && axes->count == 2 && !axes->centers[0] && !axes->unplaced &&
           strcmp(axes->names[0], "y") == 0;
}

io_reader *io_open_variable(const char *path, const io_read_options *options, bool *is_known,
                            io_error *error) {
    array_reader *a = io_allocate(sizeof *a + strlen(path) + 1, error);
    if (!a) {
        *is_known = true;
        return NULL;
    }
    const char *named = split_name(path, a->file_name);
    GDALDriverH driver = GDALIdentifyDriverEx(a->file_name, GDAL_OF_RASTER, NULL, NULL);
    *is_known = driver && vc_is_among(GDALGetDriverShortName(driver), ARRAY_DRIVERS);
    io_variable *v = &a->variable;
    io_gdal_watch watch;
    io_gdal_watch_begin(&watch);
    v->file = *is_known ? GDALOpenEx(a->file_name, GDAL_OF_MULTIDIM_RASTER | GDAL_OF_VERBOSE_ERROR,
                                     NULL, NULL, NULL)
                        : NULL;
    v->root = v->file ? GDALDatasetGetRootGroup(v->file) : NULL;
    watch.failed = false; /* a complaint about a file that opens is not about its cells */
    a->files[0] = a->file_name;
    a->job = options->job;
    a->reader = (io_reader){.path = path,
                            .is_batch = true,
                            .has_variables = true,
                            .files = a->files,
                            .read_window = read_window,
                            .close = close_array};
    if (!io_gdal_watch_end(&watch, v->root != NULL, "read the truncated or damaged file", path,
                           error) ||
        !describe(a, named ? named : options->variable, options, error)) {
        close_array(&a->reader);
        return NULL;
    }
    return io_turn(&a->reader, is_upside_down(v) ? 4 : 1, error);
}
