/* An object's size, place and ellipse, from the integer sums of its entry. */
#include "base/elementary.h"
#include "ops/objects/measure/table.h"

#define JACOBI_SWEEPS 8

static vc_uint128 long_value(const vc_counter words[2]) {
    return (vc_uint128)words[1] << 64 | words[0];
}

/* cells² times a covariance is an integer that fits, so it does no harm that its terms wrap. */
static void find_covariances(const vc_shape_entry *e, const double sides[3], double c[3][3]) {
    const double cells = (double)e->cells;
    for (int a = 0, i = 0; a < 3; a++) {
        for (int b = a; b < 3; b++) {
            const __int128 spread = (__int128)(e->cells * long_value(e->products[i++]) -
                                               (vc_uint128)e->sums[a] * e->sums[b]);
            c[a][b] = c[b][a] = (double)spread / cells / cells * sides[a] * sides[b];
        }
    }
}

/* One of Jacobi's rotations, which makes c[p][q] 0. */
static void rotate(double c[3][3], int p, int q) {
    const int r = 3 - p - q;
    const double off = c[p][q];
    if (fabs(off) <= 1e-18 * (fabs(c[p][p]) + fabs(c[q][q]))) {
        return;
    }
    const double ratio = (c[q][q] - c[p][p]) / (2 * off);
    const double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1));
    const double cosine = 1 / sqrt(tangent * tangent + 1);
    const double first = c[r][p];
    c[p][p] -= tangent * off;
    c[q][q] += tangent * off;
    c[p][q] = c[q][p] = 0;
    c[r][p] = c[p][r] = cosine * (first - tangent * c[r][q]);
    c[r][q] = c[q][r] = cosine * (tangent * first + c[r][q]);
}

/* The axes of an ellipse with these moments are 4 deviations long, and those of an ellipsoid √20.
 */
static void find_ellipse(const vc_tabulation *t, const vc_shape_entry *e, const double sides[3],
                         vc_object_row *row) {
    const bool is_volume = t->form.axes == 3;
    double c[3][3];
    find_covariances(e, sides, c);
    const double rise = (t->form.is_mirrored ? 2 : -2) * c[VC_Y][VC_X];
    row->angle = vc_atan2(rise, c[VC_X][VC_X] - c[VC_Y][VC_Y]) * (90 / VC_PI);
    for (int i = 0; i < (is_volume ? 3 * JACOBI_SWEEPS : 1); i++) {
        rotate(c, (i + 1) % 3, (i + 2) % 3);
    }
    double *lengths = row->lengths;
    for (int axis = 0; axis < 3; axis++) {
        int at = axis;
        const double length = sqrt((is_volume ? 20 : 16) * (c[axis][axis] > 0 ? c[axis][axis] : 0));
        for (; at > 0 && lengths[at - 1] < length; at--) {
            lengths[at] = lengths[at - 1];
        }
        lengths[at] = length;
    }
    lengths[2] = lengths[is_volume ? 2 : 1];
}

static double interpolate(const double *centers, int64_t count, double at) {
    const int64_t before = vc_clamp((int64_t)at, 0, vc_max(count - 2, 0));
    return centers[before] +
           (count > 1 ? (at - (double)before) * (centers[before + 1] - centers[before]) : 0);
}

static void place_centroid(const vc_tabulation *t, double y, double x, vc_object_row *row) {
    const double *m = t->form.transform;
    if (m) {
        row->x = m[0] + (x + 0.5) * m[1] + (y + 0.5) * m[2];
        row->y = m[3] + (x + 0.5) * m[4] + (y + 0.5) * m[5];
    } else if (t->form.centers[0]) {
        row->x = interpolate(t->form.centers[1], t->sides[VC_X], x);
        row->y = interpolate(t->form.centers[0], t->sides[VC_Y], y);
    }
}

/* On a globe the ellipse is measured with the cells of the centroid's row. */
void vc_describe_shape(const vc_tabulation *t, vc_weight_units units, const vc_shape_entry *e,
                       vc_object_row *row) {
    const vicinal_spacing *s = &t->spacing;
    const int axes = t->form.axes;
    double sides[3] = {axes > 2 ? s->depth : 1, axes > 1 ? s->height : 1, s->width};
    double centroid[3] = {0};
    row->cells = (int64_t)e->cells;
    row->area = (double)e->cells * (sides[VC_Z] * sides[VC_Y] * sides[VC_X]);
    for (int i = 0; i < axes; i++) {
        const int axis = t->form.order[i];
        const vc_counter around = e->cells * (vc_counter)t->sides[axis];
        row->centroid[i] = centroid[axis] =
            (double)(e->sums[axis] < around ? e->sums[axis] : e->sums[axis] - around) /
            (double)e->cells;
        row->bbox[i] = (int64_t)~e->lows[axis];
        row->bbox[axes + i] = (int64_t)e->highs[axis];
        row->on_edge |=
            !t->wraps[axis] && (row->bbox[i] == 0 || row->bbox[axes + i] == t->sides[axis]);
    }
    for (int axis = 3 - axes; axis < 3; axis++) {
        row->perimeter += (double)e->faces[axis] * (sides[(axis + 1) % 3] * sides[(axis + 2) % 3]);
    }
    if (s->is_on_globe) {
        const vc_cell_sizes own =
            vc_sizes_in_row(s, t->sides[VC_Y], (int64_t)(centroid[VC_Y] + 0.5));
        sides[VC_Y] = own.side;
        sides[VC_X] = own.area / own.side;
        row->area = (double)long_value(e->area) * units.area;
        row->perimeter = (double)long_value(e->length) * units.length;
    }
    place_centroid(t, centroid[VC_Y], centroid[VC_X], row);
    if (t->form.lacks_lengths) {
        row->perimeter = row->lengths[0] = row->lengths[1] = row->lengths[2] = row->angle = NAN;
    } else if (t->has_moments) {
        find_ellipse(t, e, sides, row);
    }
}
