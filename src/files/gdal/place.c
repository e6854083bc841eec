/* Where a raster lies. */
#include "base/elementary.h"
#include "files/gdal/common.h"

#include <ctype.h>
#include <math.h>

#define RADIANS (VC_PI / 180)

void io_gdal_describe_place(GDALDatasetH dataset, io_place *place) {
    OGRSpatialReferenceH system = GDALGetSpatialRef(dataset);
    place->dataset = dataset;
    place->has_transform = GDALGetGeoTransform(dataset, place->transform) == CE_None;
    place->is_geographic = system && OSRIsGeographic(system);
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

bool io_gdal_hold_system(OGRSpatialReferenceH system, io_place *place) {
    GDALDatasetH holder = GDALCreate(GDALGetDriverByName("MEM"), "", 1, 1, 0, GDT_Byte, NULL);
    if (holder && system) {
        GDALSetSpatialRef(holder, system);
    }
    if (holder) {
        io_gdal_describe_place(holder, place);
    }
    return holder;
}

/* GDAL would take any other name for that of a file. */
void io_gdal_read_system(const char *name, io_place *place) {
    OGRSpatialReferenceH system = OSRNewSpatialReference(NULL);
    io_gdal_go_offline();
    if ((*name == '+' || (isalpha((unsigned char)*name) && strpbrk(name, ":["))) &&
        OSRSetFromUserInput(system, name) == OGRERR_NONE) {
        OSRSetAxisMappingStrategy(system, OAMS_TRADITIONAL_GIS_ORDER);
        io_gdal_hold_system(system, place);
    }
    io_gdal_go_online();
    OSRRelease(system);
}

void io_gdal_close_system(const io_place *place) { GDALClose(place->dataset); }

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

static void unproject(void *user, int64_t count, double *x, double *y) {
    const unprojection *u = user;
    for (int64_t i = 0; i < count; i++) {
        const bool ok = OCTTransform(u->transformation, 1, &x[i], &y[i], NULL);
        x[i] = ok ? x[i] * u->degrees : INFINITY;
        y[i] = ok ? y[i] * u->degrees : INFINITY;
    }
}

void io_gdal_begin_unprojection(const io_place *place, vicinal_ruler *ruler) {
    OGRSpatialReferenceH system = GDALGetSpatialRef(place->dataset);
    OGRSpatialReferenceH base = OSRIsProjected(system) ? OSRCloneGeogCS(system) : NULL;
    if (!base) {
        return;
    }
    OSRSetAxisMappingStrategy(base, OAMS_TRADITIONAL_GIS_ORDER);
    const unprojection u = {OCTNewCoordinateTransformation(system, base),
                            OSRGetAngularUnits(base, NULL) / RADIANS};
    if (u.transformation) {
        ruler->unproject = unproject;
        ruler->user = memcpy(CPLCalloc(1, sizeof u), &u, sizeof u);
    }
    OSRRelease(base);
}

void io_gdal_end_unprojection(const vicinal_ruler *ruler) {
    OCTDestroyCoordinateTransformation(((const unprojection *)ruler->user)->transformation);
    VSIFree(ruler->user);
}

void io_gdal_measure_projection(const io_place *place, vicinal_grid *grid, double *latitudes) {
    vicinal_ruler ruler = {0};
    io_gdal_begin_unprojection(place, &ruler);
    if (ruler.user) {
        vicinal_measure_projection(grid, ruler.unproject, ruler.user, latitudes);
        io_gdal_end_unprojection(&ruler);
    }
}
