/* A variable's axes and its place on the ground. The library draws the conclusions from the facts
 * that are gathered here. */
#include "files/gdal/variable.h"

#include <stdlib.h>

#define MOST_CENTERS (1 << 22) /* of an axis whose coordinates are read */

/* Zarr has the units apart from the attributes. */
static char *units_of(GDALMDArrayH array) {
    const char *units = GDALMDArrayGetUnit(array);
    return units && *units ? CPLStrdup(units) : io_attribute_text(array, "units");
}

static double *read_centers(GDALMDArrayH array, int64_t count) {
    double *centers = io_array_type(array) && count > 0 && count <= MOST_CENTERS
                          ? malloc((size_t)count * sizeof *centers)
                          : NULL;
    GDALExtendedDataTypeH type = GDALExtendedDataTypeCreate(GDT_Float64);
    int is_scaled = 0;
    int is_moved = 0;
    const double scale = GDALMDArrayGetScale(array, &is_scaled);
    const double offset = GDALMDArrayGetOffset(array, &is_moved);
    if (centers && !GDALMDArrayRead(array, (const GUInt64[]){0}, (const size_t[]){(size_t)count},
                                    NULL, NULL, type, centers, NULL, 0)) {
        free(centers);
        centers = NULL;
    }
    for (int64_t i = 0; centers && i < count; i++) {
        centers[i] = centers[i] * (is_scaled ? scale : 1) + (is_moved ? offset : 0);
    }
    GDALExtendedDataTypeRelease(type);
    return centers;
}

/* Gives whether the axis has coordinates. */
static bool read_axis(GDALDimensionH dimension, io_axes *axes, int i) {
    GDALMDArrayH own = GDALDimensionGetIndexingVariable(dimension);
    const bool has_own = own && GDALMDArrayGetDimensionCount(own) == 1 &&
                         GDALMDArrayGetTotalElementsCount(own) == (GUInt64)axes->shape[i];
    axes->names[i] = CPLStrdup(GDALDimensionGetName(dimension));
    if (has_own) {
        char *axis = io_attribute_text(own, "axis");
        axes->standard_names[i] = axis ? axis : io_attribute_text(own, "standard_name");
        axes->units[i] = units_of(own);
        axes->centers[i] = read_centers(own, axes->shape[i]);
    }
    GDALMDArrayRelease(own);
    return has_own;
}

static bool is_mapping(GDALMDArrayH array) {
    static const char *const keys[] = {"spatial_ref", "crs_wkt", "grid_mapping_name",
                                       "GeoTransform"};
    bool found = false;
    for (int i = 0; !found && i < VC_COUNT(keys); i++) {
        GDALAttributeH attribute = GDALMDArrayGetAttribute(array, keys[i]);
        found = attribute;
        GDALAttributeRelease(attribute);
    }
    return found;
}

static void note_ends(GDALMDArrayH array, io_ends *ends) {
    size_t axes = 0;
    GUInt64 at[2][IO_MAX_AXES] = {{0}};
    size_t ones[IO_MAX_AXES];
    GDALDimensionH *dimensions = GDALMDArrayGetDimensions(array, &axes);
    GDALExtendedDataTypeH type = GDALExtendedDataTypeCreate(GDT_Float64);
    for (size_t i = 0; i < axes && i < IO_MAX_AXES; i++) {
        at[1][i] = GDALDimensionGetSize(dimensions[i]) - 1;
        ones[i] = 1;
    }
    for (int i = 0; i < 2 && axes <= IO_MAX_AXES && ends->count < VC_COUNT(ends->values); i++) {
        ends->count += GDALMDArrayRead(array, at[i], ones, NULL, NULL, type,
                                       &ends->values[ends->count], NULL, 0);
    }
    GDALExtendedDataTypeRelease(type);
    GDALReleaseDimensions(dimensions, axes);
}

/* Also finds a coordinate of several axes. */
static void find_mapping(io_variable *v) {
    static const char *const lists[] = {"grid_mapping", "coordinates"};
    for (int i = 0; i < VC_COUNT(lists); i++) {
        char **names = io_attribute_words(v->array, lists[i]);
        names = i ? CSLAddString(names, "spatial_ref") : names;
        for (char **name = names; name && *name; name++) {
            GDALMDArrayH other = io_find_relative(v->root, v->array, *name);
            if (other && GDALMDArrayGetDimensionCount(other) > 1 && io_array_type(other)) {
                v->axes.unplaced = v->axes.unplaced ? v->axes.unplaced : CPLStrdup(*name);
                note_ends(other, &v->axes.ends);
            }
            if (other && !v->mapping && is_mapping(other)) {
                v->mapping = other;
            } else {
                GDALMDArrayRelease(other);
            }
        }
        CSLDestroy(names);
    }
}

static OGRSpatialReferenceH read_system(const io_variable *v) {
    char *text = v->mapping ? io_attribute_text(v->mapping, "spatial_ref") : NULL;
    text = text || !v->mapping ? text : io_attribute_text(v->mapping, "crs_wkt");
    OGRSpatialReferenceH system = text ? OSRNewSpatialReference(text) : NULL;
    VSIFree(text);
    system = system ? system : GDALMDArrayGetSpatialRef(v->array);
    if (system) {
        OSRSetAxisMappingStrategy(system, OAMS_TRADITIONAL_GIS_ORDER);
    }
    return system;
}

static double *read_transform(const io_variable *v) {
    vicinal_number numbers[6];
    const bool is_stated =
        v->mapping && io_attribute_numbers(v->mapping, "GeoTransform", numbers, 6) == 6;
    double *transform = is_stated ? malloc(6 * sizeof *transform) : NULL;
    for (int i = 0; transform && i < 6; i++) {
        transform[i] = io_number_value(numbers[i]);
    }
    return transform;
}

/* A dataset in memory stands for the place, as that of a raster's file does. */
static bool find_place(io_variable *v, io_error *error) {
    io_axes *axes = &v->axes;
    io_place *place = &axes->place;
    OGRSpatialReferenceH system = read_system(v);
    const bool is_held = io_gdal_hold_system(system, place);
    if (system) {
        OSRRelease(system);
    }
    if (!is_held) {
        return IO_FAIL(error, "out of memory");
    }
    GDALDatasetH holder = place->dataset;
    vicinal_grid grid;
    vicinal_grid_init(&grid, sizeof grid, NULL, VICINAL_UINT8, axes->count, axes->shape);
    grid.names = axes->names;
    grid.standard_names = axes->standard_names;
    grid.units = axes->units;
    grid.centers = axes->centers;
    grid.transform = axes->transform;
    grid.unit = place->unit;
    grid.system = !system                ? VICINAL_SYSTEM_NONE
                  : place->is_geographic ? VICINAL_SYSTEM_GEOGRAPHIC
                                         : VICINAL_SYSTEM_PROJECTED;
    vicinal_find_axes(&grid, &axes->found);
    if (axes->found.is_geographic && !place->is_geographic) {
        GDALSetProjection(holder, SRS_WKT_WGS84_LAT_LONG);
        io_gdal_describe_place(holder, place);
    }
    place->has_transform = axes->found.has_transform;
    place->is_south_up = axes->found.is_south_up;
    memcpy(place->transform, axes->found.transform, sizeof place->transform);
    return true;
}

bool io_read_axes(io_variable *variable, io_error *error) {
    io_axes *axes = &variable->axes;
    size_t count = 0;
    bool has_coordinates[IO_MAX_AXES] = {false};
    GDALDimensionH *dimensions = GDALMDArrayGetDimensions(variable->array, &count);
    axes->count = (int)vc_min((int64_t)count, IO_MAX_AXES);
    for (int i = 0; i < axes->count; i++) {
        axes->shape[i] = (int64_t)(GDALDimensionGetSize(dimensions[i]) & INT64_MAX);
        has_coordinates[i] = read_axis(dimensions[i], axes, i);
    }
    GDALReleaseDimensions(dimensions, count);
    find_mapping(variable);
    axes->transform = read_transform(variable);
    axes->variable = variable;
    if (!find_place(variable, error)) {
        return false;
    }
    for (int i = 0; !axes->unplaced && i < axes->count; i++) {
        const bool is_placed =
            axes->place.has_transform && (i == axes->found.y || i == axes->found.x);
        axes->unplaced = has_coordinates[i] && !is_placed ? CPLStrdup(axes->names[i]) : NULL;
    }
    return true;
}

void io_forget_axes(io_variable *variable) {
    const io_axes *axes = &variable->axes;
    for (int i = 0; i < axes->count; i++) {
        VSIFree((void *)axes->names[i]);
        VSIFree((void *)axes->standard_names[i]);
        VSIFree((void *)axes->units[i]);
        free((void *)axes->centers[i]);
    }
    free((void *)axes->transform);
    VSIFree((void *)axes->unplaced);
    GDALMDArrayRelease(variable->mapping);
    GDALClose(axes->place.dataset);
}
