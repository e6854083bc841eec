/* Comparing the corners of two grids on the ground. */
#include "files/raster/same_ground.h"

#ifdef VC_HAVE_GDAL
#include <gdal.h>
#include <ogr_srs_api.h>
#endif

#define CORNERS 4

typedef struct corners {
    double x[CORNERS], y[CORNERS];
} corners;

static corners corners_of(const io_layout *layout) {
    const double *t = layout->place.transform;
    corners found;
    for (int i = 0; i < CORNERS; i++) {
        const double col = i & 1 ? (double)layout->cols : 0;
        const double row = i & 2 ? (double)layout->rows : 0;
        found.x[i] = t[0] + col * t[1] + row * t[2];
        found.y[i] = t[3] + col * t[4] + row * t[5];
    }
    return found;
}

/* A grid that names no reference system is taken to have the other's. */
static bool reproject(corners *points, const io_place *from, const io_place *to) {
#ifdef VC_HAVE_GDAL
    OGRSpatialReferenceH source = from->dataset ? GDALGetSpatialRef(from->dataset) : NULL;
    OGRSpatialReferenceH target = to->dataset ? GDALGetSpatialRef(to->dataset) : NULL;
    if (source && target && !OSRIsSame(source, target)) {
        OGRCoordinateTransformationH change = OCTNewCoordinateTransformation(source, target);
        const bool ok = change && OCTTransform(change, CORNERS, points->x, points->y, NULL);
        OCTDestroyCoordinateTransformation(change);
        return ok;
    }
#endif
    (void)points, (void)from, (void)to;
    return true;
}

double io_cells_apart(const io_layout *a, const io_layout *b) {
    if (!a->place.has_transform || !b->place.has_transform) {
        return 0;
    }
    const double *t = a->place.transform;
    const corners own = corners_of(a);
    corners other = corners_of(b);
    if (!reproject(&other, &b->place, &a->place)) {
        return INFINITY;
    }
    double most = 0;
    for (int i = 0; i < CORNERS; i++) {
        most = fmax(most, hypot(other.x[i] - own.x[i], other.y[i] - own.y[i]));
    }
    return most / fmin(hypot(t[1], t[4]), hypot(t[2], t[5]));
}
