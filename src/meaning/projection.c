/* How a projection distorts a grid, from a lattice of points that spans it. */
#include "base/elementary.h"
#include "base/float_mode.h"
#include "meaning/ground.h"
#include "meaning/stated_axis.h"

#define SIDE 9 /* of the lattice */
#define POINTS (SIDE * SIDE)
#define STEP_METERS 100.0
#define ROWS_AT_ONCE 512
#define ROUNDING 1e-7 /* degrees by which the points of a meridian or a parallel may differ */

typedef struct survey {
    const vicinal_grid *grid;
    vc_stated_axis y, x;
    /* The lattice, and then the same a step to the east and a step to the north. */
    double east[3 * POINTS], north[3 * POINTS];
} survey;

/* In the units of the reference system. */
static void locate(const survey *s, double row, double col, double *east, double *north) {
    const double *turned = vc_is_rotated(s->grid) ? s->grid->transform : (const double[6]){0};
    *east = (s->x.first + col * s->x.step + row * turned[2]) * s->x.meters / s->grid->unit;
    *north = (s->y.first + row * s->y.step + col * turned[4]) * s->y.meters / s->grid->unit;
}

static void place_in_space(const survey *s, int point, double place[3]) {
    const double axis = s->grid->semi_major_axis > 0 ? s->grid->semi_major_axis : VC_WGS84_AXIS;
    const double e2 = s->grid->flattening * (2 - s->grid->flattening);
    const vc_complex around = vc_turn(s->east[point] / 360);
    const vc_complex up = vc_turn(s->north[point] / 360);
    const double normal = axis / sqrt(1 - e2 * up.im * up.im);
    place[0] = normal * up.re * around.re;
    place[1] = normal * up.re * around.im;
    place[2] = normal * (1 - e2) * up.im;
}

static void keep_worst(double *worst, double scale) {
    *worst = isfinite(scale) && fabs(scale - 1) > fabs(*worst - 1) ? scale : *worst;
}

/* Takes in the two axes of Tissot's indicatrix at a point, unless that is off the Earth. */
static void add_scales(const survey *s, int point, vicinal_grid *grid) {
    double places[3][3];
    for (int i = 0; i < 3; i++) {
        if (!isfinite(s->east[point + i * POINTS] + s->north[point + i * POINTS])) {
            return;
        }
        place_in_space(s, point + i * POINTS, places[i]);
    }
    double across = 0;
    double along = 0;
    double both = 0;
    for (int k = 0; k < 3; k++) {
        const double east = (places[1][k] - places[0][k]) / STEP_METERS;
        const double north = (places[2][k] - places[0][k]) / STEP_METERS;
        across += east * east, along += north * north, both += east * north;
    }
    const double spread = hypot((across - along) / 2, both);
    const double least = 1 / sqrt((across + along) / 2 + spread);
    const double most = 1 / sqrt(fmax((across + along) / 2 - spread, 1e-12));
    keep_worst(&grid->worst_scale, most - 1 > 1 - least ? most : least);
    keep_worst(&grid->worst_area_scale, most * least);
}

static double turned_by(const survey *s, int from, int to) {
    return remainder(s->east[to] - s->east[from], 360);
}

/* The degrees from column to column if rows are parallels and columns are meridians; else 0. */
static double cylinder_step(const survey *s) {
    const double step = turned_by(s, 0, 1);
    bool is_cylinder = !vc_is_rotated(s->grid) && s->y.length > 1 && s->x.length > 1;
    for (int i = 0; i < POINTS; i++) {
        is_cylinder &= fabs(s->north[i] - s->north[i - i % SIDE]) <= ROUNDING &&
                       fabs(turned_by(s, i % SIDE, i)) <= ROUNDING &&
                       (i % SIDE == 0 || fabs(turned_by(s, i - 1, i) - step) <= ROUNDING);
    }
    return is_cylinder ? step * (SIDE - 1) / (double)(s->x.length - 1) : 0;
}

void vicinal_measure_projection(vicinal_grid *grid, vicinal_unproject unproject, void *user,
                                double *latitudes) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_role roles[VICINAL_MAX_AXES];
    vicinal_grid named = *grid;
    vc_find_spatial_roles(&named, roles);
    survey s = {.grid = &named,
                .y = vc_state_axis(&named, VICINAL_ROLE_Y),
                .x = vc_state_axis(&named, VICINAL_ROLE_X)};
    grid->worst_scale = grid->worst_area_scale = 1;
    grid->latitudes = NULL;
    grid->longitude_step = 0;
    if (grid->system != VICINAL_SYSTEM_PROJECTED || !(grid->unit > 0)) {
        return;
    }
    for (int i = 0; i < 3 * POINTS; i++) {
        const int down = i % POINTS / SIDE;
        locate(&s, (double)(s.y.length - 1) * down / (SIDE - 1),
               (double)(s.x.length - 1) * (i % SIDE) / (SIDE - 1), &s.east[i], &s.north[i]);
        s.east[i] += i / POINTS == 1 ? STEP_METERS / grid->unit : 0;
        s.north[i] += i / POINTS == 2 ? STEP_METERS / grid->unit : 0;
    }
    unproject(user, VC_COUNT(s.east), s.east, s.north);
    for (int i = 0; i < POINTS; i++) {
        add_scales(&s, i, grid);
    }
    grid->longitude_step = cylinder_step(&s);
    grid->latitudes = grid->longitude_step != 0 ? latitudes : NULL;
    for (int64_t first = 0; grid->latitudes && first < s.y.length; first += ROWS_AT_ONCE) {
        const int64_t count = vc_min(ROWS_AT_ONCE, s.y.length - first);
        double east[ROWS_AT_ONCE];
        for (int64_t i = 0; i < count; i++) {
            locate(&s, (double)(first + i), 0, &east[i], &latitudes[first + i]);
        }
        unproject(user, count, east, latitudes + first);
    }
}
