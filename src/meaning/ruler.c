/* Measuring on the ellipsoid. An edge that is straight on the map is cut into pieces so short that
 * each can be taken for a geodesic. A piece's length comes from its chord. The area between it and
 * the equator is a spherical excess on the authalic sphere, which has the ellipsoid's areas. */
#include "base/elementary.h"
#include "base/float_mode.h"
#include "meaning/ground.h"
#include "meaning/stated_axis.h"

#include <vicinal/ruler.h>

#define PIECE_METERS 10000.0
#define METERS_IN_DEGREE 111320.0
#define MOST_PIECES 8192 /* of an edge, which then runs twice around the Earth */
#define MOST_TERMS 64

void vicinal_find_ruler(const vicinal_grid *grid, vicinal_ruler *ruler) {
    VC_USE_DEFAULT_FLOAT_MODE;
    const bool is_geographic = vc_is_geographic(grid);
    const bool has_body = grid->semi_major_axis > 0;
    const double unit = is_geographic ? vc_degrees_in_unit(grid) : vc_meters_in_map_unit(grid);
    *ruler =
        (vicinal_ruler){.unit = unit > 0 ? unit : 1,
                        .semi_major_axis = has_body ? grid->semi_major_axis : VC_WGS84_AXIS,
                        .flattening = has_body ? grid->flattening : VC_WGS84_FLATTENING,
                        .is_geographic = is_geographic,
                        .distorts_areas = is_geographic || vc_is_distorted(grid->worst_area_scale),
                        .distorts_lengths = is_geographic || vc_is_distorted(grid->worst_scale)};
}

typedef struct station {
    double longitude;
    double radius, height; /* of its parallel, over the semi-major axis */
    double tangent;        /* of half its authalic latitude */
} station;

typedef struct ellipsoid_walk {
    const vicinal_ruler *ruler;
    double e2, polar_zone;
    station last;
    double length, excess, turned;
} ellipsoid_walk;

/* The area between the equator and the parallel of this sine, for a radian of longitude and over
 * the square of the semi-major axis. */
static double zone_area(double e2, double sine) {
    double sum = 0;
    double power = sine;
    for (int k = 0; k < MOST_TERMS && fabs(power) > 0x1p-56 * fabs(sine); k++) {
        sum += power * (k + 1) / (2 * k + 1);
        power *= e2 * sine * sine;
    }
    return (1 - e2) * sum;
}

/* vc_turn is less precise just below 0 than just above. */
static vc_complex turn_by(double degrees) {
    const vc_complex turn = vc_turn(fabs(degrees) / 360);
    return (vc_complex){turn.re, copysign(turn.im, degrees)};
}

static station station_at(const ellipsoid_walk *w, double x, double y) {
    const vicinal_ruler *ruler = w->ruler;
    if (ruler->is_geographic) {
        x *= ruler->unit;
        y *= ruler->unit;
    } else if (ruler->unproject) {
        ruler->unproject(ruler->user, 1, &x, &y);
    } else {
        x = NAN;
    }
    const vc_complex up = turn_by(fmax(-90, fmin(90, y)));
    const double normal = 1 / sqrt(1 - w->e2 * up.im * up.im);
    const double sine = zone_area(w->e2, up.im) / w->polar_zone;
    return (station){isfinite(x + y) ? x : NAN, normal * up.re, normal * (1 - w->e2) * up.im,
                     sine / (1 + sqrt(fmax(0, 1 - sine * sine)))};
}

static void walk_to(ellipsoid_walk *w, double x, double y) {
    const station a = w->last;
    const station b = w->last = station_at(w, x, y);
    const double degrees = remainder(b.longitude - a.longitude, 360);
    const vc_complex half = turn_by(degrees / 2);
    const double outward = b.radius - a.radius;
    const double upward = b.height - a.height;
    const double squared =
        outward * outward + upward * upward + 4 * a.radius * b.radius * half.im * half.im;
    w->length += sqrt(squared) * (1 + squared / 24);
    w->excess +=
        2 * vc_atan2(half.im * (a.tangent + b.tangent), half.re * (1 + a.tangent * b.tangent));
    w->turned += degrees;
}

void vicinal_measure_on_ellipsoid(const vicinal_ruler *ruler, const double *points, int64_t count,
                                  bool is_closed, double *area, double *length) {
    VC_USE_DEFAULT_FLOAT_MODE;
    const double meters = ruler->unit * (ruler->is_geographic ? METERS_IN_DEGREE : 1);
    ellipsoid_walk w = {ruler, .e2 = ruler->flattening * (2 - ruler->flattening)};
    w.polar_zone = zone_area(w.e2, 1);
    if (count > 0) {
        w.last = station_at(&w, points[0], points[1]);
    }
    for (int64_t i = 0; i < count - !is_closed; i++) {
        const double *from = points + 2 * i;
        const double *to = i + 1 < count ? from + 2 : points;
        const double dx = to[0] - from[0];
        const double dy = to[1] - from[1];
        const int pieces =
            (int)fmin(ceil(sqrt(dx * dx + dy * dy) * meters / PIECE_METERS), MOST_PIECES);
        for (int k = 1; k < pieces; k++) {
            walk_to(&w, from[0] + dx * k / pieces, from[1] + dy * k / pieces);
        }
        walk_to(&w, to[0], to[1]);
    }
    /* A ring around a pole holds what it leaves of that hemisphere. */
    const double excess = fabs(w.turned) > 180 ? 2 * VC_PI - fabs(w.excess) : fabs(w.excess);
    const double axis = ruler->semi_major_axis;
    *area = isnan(w.turned) ? NAN : is_closed ? excess * w.polar_zone * axis * axis : 0;
    *length = w.length * axis;
}
