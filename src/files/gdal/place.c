/* Where a raster lies. */
#include "base/elementary.h"
#include "files/gdal/common.h"

#include <math.h>

#define RADIANS (VC_PI / 180)

/* NetCDF often has no reference system, only an axis in degrees east. */
static bool has_longitude_axis(GDALDatasetH dataset) {
    for (char **item = GDALGetMetadata(dataset, NULL); item && *item; item++) {
        const char *units = strstr(*item, "#units=degree");
        if (units && (strstr(units, "east") || strstr(units, "E"))) {
            return true;
        }
    }
    return false;
}

/* The units of NetCDF's coordinate along "x" or "y", or NULL. A raster that was made from such a
 * file may still carry them, but need not be in them. */
static const char *axis_units(GDALDatasetH dataset, const char *axis) {
    if (!EQUAL(GDALGetDriverShortName(GDALGetDatasetDriver(dataset)), "netCDF")) {
        return NULL;
    }
    char **items = GDALGetMetadata(dataset, NULL);
    for (char **item = items; item && *item; item++) {
        const int length = (int)strcspn(*item, "#");
        if (EQUAL(*item + length, CPLSPrintf("#axis=%s", axis)) ||
            EQUAL(*item + length, CPLSPrintf("#standard_name=projection_%s_coordinate", axis))) {
            return CSLFetchNameValue(items, CPLSPrintf("%.*s#units", length, *item));
        }
    }
    return CSLFetchNameValue(items, CPLSPrintf("%s#units", axis));
}

void io_gdal_describe_place(GDALDatasetH dataset, io_place *place) {
    OGRSpatialReferenceH system = GDALGetSpatialRef(dataset);
    place->dataset = dataset;
    place->has_transform = GDALGetGeoTransform(dataset, place->transform) == CE_None;
    place->is_geographic = system ? OSRIsGeographic(system) : has_longitude_axis(dataset);
    place->x_units = axis_units(dataset, "x");
    place->y_units = axis_units(dataset, "y");
    if (system) {
        place->unit = place->is_geographic ? OSRGetAngularUnits(system, NULL) / RADIANS
                                           : OSRGetLinearUnits(system, NULL);
    }
    if (system && (place->is_geographic || OSRIsProjected(system))) {
        const double inverse = OSRGetInvFlattening(system, NULL);
        place->semi_major_axis = OSRGetSemiMajor(system, NULL);
        place->flattening = inverse > 0 ? 1 / inverse : 0;
    }
}

bool io_gdal_reproject(const io_place *from, const io_place *to, int count, double *x, double *y) {
    OGRSpatialReferenceH source = GDALGetSpatialRef(from->dataset);
    OGRSpatialReferenceH target = GDALGetSpatialRef(to->dataset);
    if (!source || !target || OSRIsSame(source, target)) {
        return true;
    }
    OGRCoordinateTransformationH change = OCTNewCoordinateTransformation(source, target);
    const bool ok = change && OCTTransform(change, count, x, y, NULL);
    OCTDestroyCoordinateTransformation(change);
    return ok;
}

typedef struct unprojection {
    OGRCoordinateTransformationH transformation;
    double degrees; /* in its unit of angles */
} unprojection;

static bool unproject(void *user, int count, double *x, double *y) {
    const unprojection *u = user;
    const bool ok = OCTTransform(u->transformation, count, x, y, NULL);
    for (int i = 0; i < count; i++) {
        x[i] *= u->degrees;
        y[i] *= u->degrees;
    }
    return ok;
}

double io_gdal_measure_scale(const io_place *place, const vicinal_grid *grid) {
    OGRSpatialReferenceH system = GDALGetSpatialRef(place->dataset);
    OGRSpatialReferenceH base = OSRIsProjected(system) ? OSRCloneGeogCS(system) : NULL;
    if (!base) {
        return 1;
    }
    OSRSetAxisMappingStrategy(base, OAMS_TRADITIONAL_GIS_ORDER);
    unprojection u = {OCTNewCoordinateTransformation(system, base),
                      OSRGetAngularUnits(base, NULL) / RADIANS};
    const double worst = u.transformation ? vicinal_measure_scale(grid, unproject, &u) : 1;
    OCTDestroyCoordinateTransformation(u.transformation);
    OSRRelease(base);
    return worst;
}
