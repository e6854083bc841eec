#include "ops/objects/parallels.h"

#include "base/elementary.h"
#include "meaning/ground.h"
#include "ops/objects/job.h"

#define RADIANS (VC_PI / 180)
#define WEIGHT_BITS 50
#define MOST_FLATTENING 0.1

static bool is_length(double length) { return length >= 1e-100 && length <= 1e100; }

double vc_row_latitude(const vicinal_spacing *s, int64_t row) {
    return s->latitudes ? s->latitudes[row] : s->latitude + (double)row * s->height;
}

/* Files often hold their coordinates as float32, so the last row may lie just past a pole. */
static vicinal_status check_globe(vicinal_context *context, vicinal_spacing *s, int64_t rows,
                                  int64_t cols) {
    if (s->semi_major_axis == 0) {
        s->semi_major_axis = VC_WGS84_AXIS;
        s->flattening = VC_WGS84_FLATTENING;
    }
    if (s->latitudes && rows < 2) {
        s->latitude = rows ? s->latitudes[0] : 0;
        s->latitudes = NULL;
    }
    const double step = fabs(s->latitudes ? vc_least_step(s->latitudes, rows) : s->height);
    if (!is_length(s->semi_major_axis) ||
        !(s->flattening >= 0 && s->flattening <= MOST_FLATTENING) || !is_length(step) ||
        !is_length(fabs(s->width))) {
        return VC_BAD_ARGUMENT(context, "a globe needs steps other than 0, latitudes that rise or "
                                        "fall, and an ellipsoid with a flattening up to 0.1");
    }
    const double farthest =
        fmax(fabs(vc_row_latitude(s, 0)), fabs(vc_row_latitude(s, vc_max(rows - 1, 0))));
    if (!(farthest <= 90 + VC_UNEVENNESS * step)) {
        return VC_BAD_ARGUMENT(context, "the rows run past a pole, to a latitude of %g", farthest);
    }
    return fabs(s->width) * ((double)cols - 1) <= 360
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context, "the columns go more than once around the globe");
}

vicinal_status vc_check_spacing(vicinal_context *context, vicinal_spacing *s, bool is_volume,
                                int64_t rows, int64_t cols) {
    if (s->is_on_globe) {
        return is_volume ? VC_BAD_ARGUMENT(context, "--latitude is for planes, not for a volume")
                         : check_globe(context, s, rows, cols);
    }
    s->depth = is_volume ? s->depth : s->height;
    return is_length(s->depth) && is_length(s->height) && is_length(s->width)
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context, "--cell-size must be positive, from 1e-100 to 1e100");
}

vc_direction vc_radii_at(const vicinal_spacing *s, double latitude) {
    const double e2 = s->flattening * (2 - s->flattening);
    const double sine = vc_turn(latitude / 360).im;
    const double across = 1 / sqrt(1 - e2 * sine * sine);
    return (vc_direction){across, (1 - e2) * across * across * across};
}

/* Of the edge before a row. */
static double edge_latitude(const vicinal_spacing *s, int64_t rows, int64_t row) {
    const int64_t after = s->latitudes ? vc_clamp(row, 1, rows - 1) : row;
    const double step = s->latitudes ? s->latitudes[after] - s->latitudes[after - 1] : s->height;
    return fmax(-90, fmin(90, vc_row_latitude(s, after) + ((double)(row - after) - 0.5) * step));
}

static double cell_width(const vicinal_spacing *s, double latitude) {
    return s->semi_major_axis * vc_radii_at(s, latitude).east * vc_turn(fabs(latitude) / 360).re *
           (fabs(s->width) * RADIANS);
}

/* Gauss's rule of five points, since the closed forms cancel for thin rows. */
vc_cell_sizes vc_sizes_in_row(const vicinal_spacing *s, int64_t rows, int64_t row) {
    static const double points[][2] = {{0, 128.0 / 225},
                                       {0.5384693101056831, 0.47862867049936647},
                                       {-0.5384693101056831, 0.47862867049936647},
                                       {0.906179845938664, 0.23692688505618908},
                                       {-0.906179845938664, 0.23692688505618908}};
    const double top = edge_latitude(s, rows, row);
    const double bottom = edge_latitude(s, rows, row + 1);
    const double half = fabs(top - bottom) / 2;
    vc_cell_sizes sizes = {0, 0, cell_width(s, top), cell_width(s, bottom)};
    for (int i = 0; i < VC_COUNT(points); i++) {
        const double latitude = (top + bottom) / 2 + half * points[i][0];
        const double height =
            points[i][1] * half * RADIANS * s->semi_major_axis * vc_radii_at(s, latitude).north;
        sizes.side += height;
        sizes.area += height * cell_width(s, latitude);
    }
    return sizes;
}

vc_weight_units vc_find_weight_units(const vicinal_spacing *s, int64_t rows) {
    const double degree = s->semi_major_axis / (1 - s->flattening) * RADIANS;
    double step = s->latitudes ? 0 : fabs(s->height);
    for (int64_t row = 1; s->latitudes && row < rows; row++) {
        step = fmax(step, fabs(s->latitudes[row] - s->latitudes[row - 1]));
    }
    const double height = step * degree;
    const double width = fabs(s->width) * degree;
    return (vc_weight_units){vc_power_of_two(vc_exponent_above(height * width) - WEIGHT_BITS),
                             vc_power_of_two(vc_exponent_above(fmax(height, width)) - WEIGHT_BITS)};
}

vicinal_status vc_weigh_rows(const vc_object_job *job, const vc_cell_weights **weights) {
    const vicinal_spacing *s = &job->plan->options.spacing;
    const vc_field *f = &job->field;
    const size_t bytes = (size_t)f->sides[VC_Y] * sizeof **weights;
    vc_cell_weights *rows = NULL;
    *weights = NULL;
    if (!s->is_on_globe) {
        return VICINAL_OK;
    }
    const vc_weight_units units = vc_find_weight_units(s, f->source.y.whole);
    VC_TRY(vc_store_reserve(job->context, VICINAL_HOST, VC_PARALLEL_STORE, bytes, (char **)&rows));
    for (int32_t y = 0; y < f->sides[VC_Y]; y++) {
        const vc_cell_sizes sizes = vc_sizes_in_row(s, f->source.y.whole, f->firsts[VC_Y] + y);
        rows[y] = (vc_cell_weights){(uint64_t)(sizes.area / units.area + 0.5),
                                    (uint64_t)(sizes.side / units.length + 0.5),
                                    (uint64_t)(sizes.top / units.length + 0.5),
                                    (uint64_t)(sizes.bottom / units.length + 0.5)};
    }
    return vc_send_table(job, VC_PARALLEL_STORE, rows, bytes, (const void **)weights);
}
