/* Where a raster lies, and how true its projection is there. */
#include "files/gdal/common.h"

#include <math.h>
#include <string.h>

#define RADIANS (M_PI / 180)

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

void io_gdal_describe_place(GDALDatasetH dataset, io_place *place) {
    OGRSpatialReferenceH system = GDALGetSpatialRef(dataset);
    place->dataset = dataset;
    place->has_transform = GDALGetGeoTransform(dataset, place->transform) == CE_None;
    place->is_geographic = system ? OSRIsGeographic(system) : has_longitude_axis(dataset);
    place->unit_meters = system && !place->is_geographic ? OSRGetLinearUnits(system, NULL) : 0;
    place->unit_degrees = 1;
    if (system && (place->is_geographic || OSRIsProjected(system))) {
        const double unit = OSRGetAngularUnits(system, NULL) / RADIANS;
        const double inverse = OSRGetInvFlattening(system, NULL);
        place->unit_degrees = fabs(unit - 1) < 1e-6 ? 1 : unit; /* a degree is often rounded */
        place->semi_major_axis = OSRGetSemiMajor(system, NULL);
        place->flattening = inverse > 0 ? 1 / inverse : 0;
    }
}

/* Between two near points. A sphere is close enough for a warning. */
static double ground_meters(const io_place *place, const double *longitudes,
                            const double *latitudes, int other) {
    const double unit = place->unit_degrees * RADIANS;
    const double north = sin((latitudes[other] - latitudes[0]) * unit / 2);
    const double east = sin((longitudes[other] - longitudes[0]) * unit / 2);
    return 2 * place->semi_major_axis *
           sqrt(north * north +
                cos(latitudes[0] * unit) * cos(latitudes[other] * unit) * east * east);
}

/* Tries a step along each axis at the corners, the middles of the edges and the center. */
static double sample_scales(const io_place *place, OGRCoordinateTransformationH to_degrees) {
    const double *t = place->transform;
    const double step = 100 / place->unit_meters;
    double worst = 1;
    for (int i = 0; i < 9; i++) {
        const div_t at = div(i, 3);
        const double col = 0.5 + (GDALGetRasterXSize(place->dataset) - 1) * (at.rem / 2.0);
        const double row = 0.5 + (GDALGetRasterYSize(place->dataset) - 1) * (at.quot / 2.0);
        const double x = t[0] + col * t[1] + row * t[2];
        const double y = t[3] + col * t[4] + row * t[5];
        double xs[] = {x, x + step, x};
        double ys[] = {y, y, y + step};
        const bool is_on_earth = OCTTransform(to_degrees, 3, xs, ys, NULL);
        for (int other = 1; is_on_earth && other < 3; other++) {
            const double scale = 100 / ground_meters(place, xs, ys, other);
            worst = isfinite(scale) && fabs(log(scale)) > fabs(log(worst)) ? scale : worst;
        }
    }
    return worst;
}

double io_worst_scale(const io_place *place) {
    OGRSpatialReferenceH system = place->dataset ? GDALGetSpatialRef(place->dataset) : NULL;
    OGRSpatialReferenceH base = system && OSRIsProjected(system) ? OSRCloneGeogCS(system) : NULL;
    if (!base) {
        return 1;
    }
    OSRSetAxisMappingStrategy(base, OAMS_TRADITIONAL_GIS_ORDER);
    OGRCoordinateTransformationH to_degrees = OCTNewCoordinateTransformation(system, base);
    const double worst = to_degrees ? sample_scales(place, to_degrees) : 1;
    OCTDestroyCoordinateTransformation(to_degrees);
    OSRRelease(base);
    return worst;
}
