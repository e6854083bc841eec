/* The Douglas–Peucker method on one contour, on the CPU. Its points are laid out as doubles,
 * starting where it is opened. Vectors seek the farthest point with exactly the operations of
 * vc_deviation, so they find the same one. The right ends of the spans that are yet to come lie on
 * a stack. */
#include "base/simd.h"
#include "ops/contours/cpu/cpu.h"

#define LANES (VC_VECTOR / 8)
#define POLLED_POINTS (1 << 22)

VC_INLINE vc_f64s choose(vc_vector condition, vc_f64s yes, vc_f64s no) {
    return (vc_f64s)((condition & (vc_vector)yes) | (~condition & (vc_vector)no));
}

/* The earliest of the farthest points between a and b; or a, if none is too far. */
VC_INLINE int64_t find_farthest(const double *x, const double *y, int64_t a, int64_t b,
                                double tolerance) {
    static const double lanes[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    const vc_chord chord =
        vc_chord_between((vc_point){x[a], y[a]}, (vc_point){x[b], y[b]}, tolerance);
    const vc_f64s zero = {0};
    vc_f64s greatest = zero + chord.limit;
    vc_f64s farthest = zero;
    vc_f64s at = (vc_f64s)vc_load(lanes) + (double)(a + 1);
    // NOLINTNEXTLINE(bugprone-integer-division): a vector holds a whole number of lanes
    for (int64_t i = a + 1; i < b; i += LANES, at += (double)LANES) {
        const vc_f64s wx = (vc_f64s)vc_load(x + i) - chord.start.x;
        const vc_f64s wy = (vc_f64s)vc_load(y + i) - chord.start.y;
        const vc_f64s across = wx * chord.direction.y - wy * chord.direction.x;
        const vc_f64s along = wx * chord.direction.x + wy * chord.direction.y;
        const vc_f64s beyond =
            along - vc_least_doubles(vc_greatest_doubles(along, zero), zero + chord.end);
        const vc_f64s deviation =
            choose((vc_vector)(at < (double)b), across * across + beyond * beyond, zero);
        farthest =
            vc_greatest_doubles(farthest, choose((vc_vector)(deviation > greatest), at, zero));
        greatest = vc_greatest_doubles(deviation, greatest);
    }
    if (!vc_has_bits((vc_vector)farthest)) {
        return a;
    }
    const vc_f64s earliest = vc_greatest_lane(
        choose((vc_vector)(greatest == vc_greatest_lane(greatest)), -farthest, zero - INFINITY));
    return (int64_t)-earliest[0];
}

static int32_t find_opening(const vc_contour_batch *batch, vc_contour c) {
    int32_t start = 0;
    if (batch->is_real) {
        const vc_point *p = (const vc_point *)batch->points + c.begin;
        for (int32_t i = 1; i < c.count; i++) {
            start = vc_is_before(p[i], p[start]) ? i : start;
        }
        return start;
    }
    const vc_pixel *p = (const vc_pixel *)batch->points + c.begin;
    int64_t least = INT64_MAX;
    for (int32_t i = 0; i < c.count; i++) {
        const int64_t key = p[i].y * 0x100000000 + ((int64_t)p[i].x - INT32_MIN);
        start = key < least ? i : start;
        least = vc_min(key, least);
    }
    return start;
}

static void lay_out(const vc_contour_batch *batch, int64_t from, int64_t count, double *restrict x,
                    double *restrict y) {
    const vc_point *reals = batch->points;
    const vc_pixel *pixels = batch->points;
    for (int64_t i = 0; batch->is_real && i < count; i++) {
        x[i] = reals[from + i].x, y[i] = reals[from + i].y;
    }
    for (int64_t i = 0; !batch->is_real && i < count; i++) {
        x[i] = pixels[from + i].x, y[i] = pixels[from + i].y;
    }
}

void VC_THIS_LEVEL(vc_split_contour)(const vc_selecting *s, vc_contour c, vc_worker *worker) {
    const vc_contour_batch batch = s->batch;
    const double tolerance = s->plan->tolerance;
    const int64_t count = c.count;
    const bool has_ends = vc_has_ends(&batch, c.number);
    const int64_t start = has_ends ? 0 : find_opening(&batch, c);
    const int64_t last = count - has_ends;
    double *x = (double *)worker->scratch;
    double *y = x + count + 1 + LANES;
    int64_t *ends = (int64_t *)(y + count + 1 + LANES);
    uint8_t *stays = s->stays + c.begin;
    lay_out(&batch, c.begin + start, count - start, x, y);
    lay_out(&batch, c.begin, start + 1, x + count - start, y + count - start);
    memset(x + count + 1, 0, LANES * sizeof *x);
    memset(y + count + 1, 0, LANES * sizeof *y);
    memset(stays, 0, (size_t)count);
    stays[start] = VC_STAYS;
    int64_t effort = 0;
    for (int64_t a = 0, b = last, depth = 0;;) {
        const int64_t farthest = find_farthest(x, y, a, b, b - a == count ? 0 : tolerance);
        if ((effort += b - a) > POLLED_POINTS) {
            effort = 0;
            if (vc_worker_cancelled(worker)) {
                return;
            }
        }
        if (farthest > a) {
            ends[depth++] = b;
            b = farthest;
            continue;
        }
        stays[start + b - (start + b >= count ? count : 0)] = VC_STAYS;
        if (depth == 0) {
            return;
        }
        a = b;
        b = ends[--depth];
    }
}
