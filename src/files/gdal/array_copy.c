/* Copying what describes a variable into the file of its result: the file's attributes, the
 * coordinates with their bounds, and the reference system. */
#include "files/gdal/variable.h"
#include "files/transpose.h"

#include <stdlib.h>

#define MOST_COPIED 128
#define COPIED_BYTES (1 << 20) /* at a time */

/* Attributes that say how the input's values were stored, or what was measured of them. */
#define OF_STORAGE "units scale_factor add_offset GeoTransform"
#define OF_VALUES                                                                                  \
    "missing_value valid_min valid_max valid_range actual_range coordinates grid_mapping "         \
    "ancillary_variables cell_measures least_significant_digit"

typedef struct copied_array {
    GDALMDArrayH from, to;
    io_selection selections[IO_MAX_AXES];
} copied_array;

struct io_copy {
    const io_variable *variable;
    GDALGroupH group;
    const io_selection *selections;
    GDALMDArrayH mapping; /* the input's while it is being defined, and then its copy */
    char coordinates[IO_VARIABLE_SIZE]; /* the attribute */
    char lost[64];                      /* text that GDAL cannot write: a lone word */
    int count, dimension_count;
    GDALDimensionH dimensions[MOST_COPIED]; /* that only the copied arrays have */
    copied_array arrays[MOST_COPIED];
};

static bool is_private(const char *name) {
    return *name == '_' && !vc_is_among(name, "_Encoding _Unsigned");
}

static void copy_scale(GDALMDArrayH from, GDALMDArrayH to) {
    int is_stated = 0;
    const double scale = GDALMDArrayGetScale(from, &is_stated);
    if (is_stated) {
        GDALMDArraySetScale(to, scale);
    }
    const double offset = GDALMDArrayGetOffset(from, &is_stated);
    if (is_stated) {
        GDALMDArraySetOffset(to, offset);
    }
}

static void copy_units(GDALMDArrayH from, GDALMDArrayH to) {
    char *stated = io_attribute_text(from, "units");
    const char *units = stated ? stated : GDALMDArrayGetUnit(from);
    if (units && *units) {
        GDALMDArraySetUnit(to, units);
    }
    VSIFree(stated);
}

/* With a `likeness` below that of the values themselves, the names of classes are left out too. */
static void copy_attributes(GDALMDArrayH from, GDALMDArrayH to, const char *left_out,
                            vicinal_likeness likeness) {
    size_t count = 0;
    GDALAttributeH *all = GDALMDArrayGetAttributes(
        from, &count, (CSLConstList)(const char *const[]){"SHOW_ALL=YES", NULL});
    for (size_t i = 0; i < count; i++) {
        const char *name = GDALAttributeGetName(all[i]);
        if (!is_private(name) && !vc_is_among(name, OF_STORAGE) && !vc_is_among(name, left_out) &&
            (likeness == VICINAL_KEEPS_VALUES || !STARTS_WITH(name, "flag_"))) {
            io_copy_attribute(NULL, to, all[i]);
        }
    }
    GDALReleaseAttributes(all, count);
}

/* Its dimension is NULL if the output lacks that axis of the variable. */
static io_selection select_along(io_copy *copy, GDALDimensionH dimension) {
    const io_axes *axes = &copy->variable->axes;
    const char *name = GDALDimensionGetName(dimension);
    const GUInt64 length = GDALDimensionGetSize(dimension);
    io_selection whole = {NULL, 0, 1, (int64_t)length};
    for (int i = 0; i < axes->count; i++) {
        if (strcmp(axes->names[i], name) == 0) {
            return axes->shape[i] == whole.count ? copy->selections[i] : whole;
        }
    }
    for (int i = 0; i < copy->dimension_count; i++) {
        whole.dimension = strcmp(GDALDimensionGetName(copy->dimensions[i]), name) == 0
                              ? copy->dimensions[i]
                              : whole.dimension;
    }
    if (!whole.dimension && copy->dimension_count < MOST_COPIED &&
        (whole.dimension = GDALGroupCreateDimension(copy->group, name, NULL, NULL, length, NULL))) {
        copy->dimensions[copy->dimension_count++] = whole.dimension;
    }
    return whole;
}

/* It takes over `from`, which may be NULL, and gives the copy if there is one. */
static GDALMDArrayH define(io_copy *copy, GDALMDArrayH from) {
    for (int i = 0; from && i < copy->count; i++) {
        if (strcmp(GDALMDArrayGetName(from), GDALMDArrayGetName(copy->arrays[i].from)) == 0) {
            GDALMDArrayRelease(from);
            return copy->arrays[i].to;
        }
    }
    copied_array made = {.from = from};
    size_t axes = 0;
    GDALDimensionH *dimensions = from ? GDALMDArrayGetDimensions(from, &axes) : NULL;
    GDALDimensionH new_dimensions[IO_MAX_AXES];
    bool fits = from && axes < IO_MAX_AXES && copy->count < MOST_COPIED &&
                strcmp(GDALMDArrayGetName(from), GDALMDArrayGetName(copy->variable->array)) != 0;
    for (size_t i = 0; fits && i < axes; i++) {
        made.selections[i] = select_along(copy, dimensions[i]);
        fits = (new_dimensions[i] = made.selections[i].dimension);
    }
    GDALReleaseDimensions(dimensions, axes);
    /* GDAL gives the characters of a word in classic NetCDF as bytes. */
    if (fits && from != copy->mapping &&
        (axes == 0 ? !io_array_type(from)
                   : copy->variable->is_classic && io_array_type(from) == VICINAL_UINT8)) {
        snprintf(copy->lost, sizeof copy->lost, "%s", GDALMDArrayGetName(from));
    } else if (fits) {
        /* A reference system is often held by a lone character, which GDAL cannot make. */
        GDALExtendedDataTypeH type = axes == 0 && !io_array_type(from) && from == copy->mapping
                                         ? GDALExtendedDataTypeCreate(GDT_Int32)
                                         : GDALMDArrayGetDataType(from);
        made.to = GDALGroupCreateMDArray(copy->group, GDALMDArrayGetName(from), axes,
                                         new_dimensions, type, NULL);
        GDALExtendedDataTypeRelease(type);
    }
    if (!made.to) {
        GDALMDArrayRelease(from);
        return NULL;
    }
    if (axes > 0 && io_array_type(from) && GDALMDArrayGetRawNoDataValue(from)) {
        GDALMDArraySetRawNoDataValue(made.to, GDALMDArrayGetRawNoDataValue(from));
    }
    copy_units(from, made.to);
    copy_scale(from, made.to);
    copy_attributes(from, made.to, "", VICINAL_KEEPS_VALUES);
    copy->arrays[copy->count++] = made;
    return made.to;
}

/* Defines the arrays that an attribute names. Those that are not axes are added to `listed`, unless
 * that is NULL. */
static void define_named(io_copy *copy, GDALMDArrayH array, const char *attribute, char *listed) {
    char **names = io_attribute_words(array, attribute);
    for (char **name = names; name && *name; name++) {
        GDALMDArrayH made = define(copy, io_find_relative(copy->variable->root, array, *name));
        if (made && listed) {
            snprintf(listed + strlen(listed), IO_VARIABLE_SIZE - strlen(listed), "%s%s",
                     *listed ? " " : "", GDALMDArrayGetName(made));
        }
    }
    CSLDestroy(names);
}

/* The stated transform may be stale, so the one that is written comes from the coordinates. */
static void define_mapping(io_copy *copy) {
    const io_variable *v = copy->variable;
    const double *t = v->axes.place.transform;
    copy->mapping = io_find_relative(v->root, v->array, GDALMDArrayGetFullName(v->mapping));
    GDALMDArrayH made = define(copy, copy->mapping);
    copy->mapping = made;
    if (made && v->axes.transform && v->axes.place.has_transform) {
        io_write_attribute(
            NULL, made, "GeoTransform",
            CPLSPrintf("%.17g %.17g %.17g %.17g %.17g %.17g", t[0], t[1], t[2], t[3], t[4], t[5]));
    }
}

io_copy *io_define_coordinates(const io_variable *variable, GDALGroupH group,
                               const io_selection *selections, io_note *note) {
    io_copy *copy = calloc(1, sizeof *copy);
    if (!copy) {
        return NULL;
    }
    copy->variable = variable;
    copy->group = group;
    copy->selections = selections;
    size_t count = 0;
    GDALAttributeH *all = GDALGroupGetAttributes(variable->root, &count, NULL);
    for (size_t i = 0; i < count; i++) {
        const char *name = GDALAttributeGetName(all[i]);
        if (!is_private(name) && !vc_is_among(name, "GDAL coordinates " IO_RESULTS_ATTRIBUTE)) {
            io_copy_attribute(group, NULL, all[i]);
        }
    }
    GDALReleaseAttributes(all, count);
    GDALDimensionH *dimensions = GDALMDArrayGetDimensions(variable->array, &count);
    for (size_t i = 0; i < count; i++) {
        define(copy, GDALDimensionGetIndexingVariable(dimensions[i]));
    }
    GDALReleaseDimensions(dimensions, count);
    if (variable->mapping) {
        define_mapping(copy);
    }
    define_named(copy, variable->array, "coordinates", copy->coordinates);
    for (int i = 0; i < copy->count; i++) {
        define_named(copy, copy->arrays[i].from, "bounds", NULL);
        define_named(copy, copy->arrays[i].from, "climatology", NULL);
    }
    if (*copy->lost) {
        io_set_note(note, true,
                    "the output lacks the coordinate %s, since GDAL cannot write such text",
                    copy->lost);
    }
    return copy;
}

void io_describe_result(const io_copy *copy, GDALMDArrayH result, vicinal_likeness likeness) {
    const io_variable *v = copy->variable;
    if (likeness >= VICINAL_KEEPS_UNITS) {
        copy_units(v->array, result);
    }
    if (likeness >= VICINAL_KEEPS_RANGE) {
        copy_attributes(v->array, result, OF_VALUES " _Unsigned", likeness);
    }
    if (likeness >= VICINAL_KEEPS_RANGE && v->is_unscaled) {
        copy_scale(v->array, result);
    }
    if (*copy->coordinates) {
        io_write_attribute(NULL, result, "coordinates", copy->coordinates);
    }
    OGRSpatialReferenceH system = copy->mapping ? NULL : GDALMDArrayGetSpatialRef(v->array);
    if (copy->mapping) {
        io_write_attribute(NULL, result, "grid_mapping", GDALMDArrayGetName(copy->mapping));
    } else if (system) {
        GDALMDArraySetSpatialRef(result, system);
        OSRRelease(system);
    }
}

/* Text is read into strings that GDAL allocates. */
static bool copy_values(const copied_array *a) {
    const size_t axes = GDALMDArrayGetDimensionCount(a->from);
    GDALExtendedDataTypeH type = GDALMDArrayGetDataType(a->from);
    const bool is_text = GDALExtendedDataTypeGetClass(type) == GEDTC_STRING;
    int64_t shape[IO_MAX_AXES] = {1};
    int64_t most[IO_MAX_AXES] = {0};
    for (size_t i = 0; i < axes; i++) {
        shape[i] = a->selections[i].count;
    }
    io_layout layout = {.type = VICINAL_UINT8};
    io_set_shape(&layout, shape, (int)vc_max((int64_t)axes, 1));
    const size_t size = GDALExtendedDataTypeGetSize(type);
    const size_t cells = (size_t)io_grow_box(&layout, most, COPIED_BYTES / (int64_t)size);
    char **values = calloc(cells, size);
    bool ok = values;
    for (io_box box = {0}; ok && io_next_box(&layout, most, &box);) {
        GUInt64 from[IO_MAX_AXES];
        GUInt64 to[IO_MAX_AXES];
        GInt64 steps[IO_MAX_AXES];
        size_t count[IO_MAX_AXES];
        for (size_t i = 0; i < axes; i++) {
            const int64_t first = a->selections[i].first + box.first[i] * a->selections[i].step;
            from[i] = (GUInt64)first;
            to[i] = (GUInt64)box.first[i];
            steps[i] = a->selections[i].step;
            count[i] = (size_t)box.count[i];
        }
        ok = GDALMDArrayRead(a->from, from, count, steps, NULL, type, values, NULL, 0) &&
             GDALMDArrayWrite(a->to, to, count, NULL, NULL, type, values, NULL, 0);
        for (size_t i = 0; is_text && i < cells; i++) {
            VSIFree(values[i]);
            values[i] = NULL;
        }
    }
    free(values);
    GDALExtendedDataTypeRelease(type);
    return ok;
}

bool io_finish_coordinates(io_copy *copy, bool is_well) {
    for (int i = 0; i < copy->count; i++) {
        const copied_array *a = &copy->arrays[i];
        is_well =
            is_well && ((a->to == copy->mapping && !io_array_type(a->from)) || copy_values(a));
        GDALMDArrayRelease(a->from);
        GDALMDArrayRelease(a->to);
    }
    for (int i = 0; i < copy->dimension_count; i++) {
        GDALDimensionRelease(copy->dimensions[i]);
    }
    free(copy);
    return is_well;
}
