/* The Douglas–Peucker method on one contour, on the CPU. Its points are laid out as doubles,
 * starting where it is opened. Vectors seek the farthest point with exactly the operations of
 * vc_deviation, so they find the same one. The right ends of the spans that are yet to come lie on
 * a stack. Once scanning has cost far more than even splits would, long spans are searched in a
 * tree of hulls instead. */
#include "base/simd.h"
#include "ops/contours/cpu/cpu.h"

#define LANES (VC_VECTOR / 8)
#define POLLED_POINTS (1 << 22)
#define PATIENCE 12 /* the tree is built once this many times n log₂ n points have been scanned */

_Static_assert(LANES <= VC_RUN_PADDING, "a scan reads whole vectors");

VC_INLINE vc_f64s choose(vc_vector condition, vc_f64s yes, vc_f64s no) {
    return (vc_f64s)((condition & (vc_vector)yes) | (~condition & (vc_vector)no));
}

/* A vc_span_scan. */
VC_INLINE int64_t find_farthest(const double *x, const double *y, const vc_chord *given, int64_t a,
                                int64_t b) {
    static const double lanes[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    const vc_chord chord = *given;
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

/* What only long spans need. */
typedef struct long_spans {
    vc_hull_tree tree;
    bool has_tree;
    int64_t effort; /* the sum of their lengths */
} long_spans;

/* Gives what find_farthest does, or −1 if the work is cancelled. */
static __attribute__((noinline)) int64_t search_long_span(const vc_point_run *run, long_spans *l,
                                                          vc_chord chord, int64_t a, int64_t b,
                                                          vc_worker *worker) {
    const int64_t before = l->effort;
    l->effort += b - a;
    if (before / POLLED_POINTS != l->effort / POLLED_POINTS && vc_worker_cancelled(worker)) {
        return -1;
    }
    if (!l->has_tree && l->effort > PATIENCE * run->last * vc_bit_length((uint64_t)run->last)) {
        l->tree.x = run->x, l->tree.y = run->y;
        if (!vc_build_hull_tree(&l->tree, run->last, run->scratch + vc_round_up(4 * run->last, 8),
                                worker)) {
            return -1;
        }
        l->has_tree = true;
        if (run->context) {
            vc_note_method(run->context, "hull_tree");
        }
    }
    return l->has_tree ? VC_THIS_LEVEL(vc_search_hull_tree)(&l->tree, find_farthest, &chord, a, b)
                       : find_farthest(run->x, run->y, &chord, a, b);
}

/* The points that stay fill an array from its start, and the stack grows down from its end. */
int64_t VC_THIS_LEVEL(vc_split_run)(const vc_point_run *run, vc_worker *worker) {
    const double *x = run->x;
    const double *y = run->y;
    int32_t *const kept = (int32_t *)run->scratch;
    int32_t *const bottom = kept + run->last;
    int32_t *ends = bottom;
    int64_t count = 0;
    long_spans l;
    l.has_tree = false, l.effort = 0;
    double tolerance = run->is_ring ? 0 : run->tolerance;
    for (int64_t a = 0, b = run->last;; tolerance = run->tolerance) {
        const vc_chord chord =
            vc_chord_between((vc_point){x[a], y[a]}, (vc_point){x[b], y[b]}, tolerance);
        const int64_t farthest = b - a > VC_SHORT_SPAN
                                     ? search_long_span(run, &l, chord, a, b, worker)
                                     : find_farthest(x, y, &chord, a, b);
        if (farthest > a) {
            *--ends = (int32_t)b;
            b = farthest;
            continue;
        }
        kept[count++] = (int32_t)b;
        if (ends == bottom || farthest < 0) {
            return count;
        }
        a = b;
        b = *ends++;
    }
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
    const int64_t count = c.count;
    const bool has_ends = vc_has_ends(&batch, c.number);
    const int64_t start = has_ends ? 0 : find_opening(&batch, c);
    double *x = (double *)worker->scratch;
    double *y = x + count + 1 + VC_RUN_PADDING;
    char *scratch = (char *)(y + count + 1 + VC_RUN_PADDING);
    uint8_t *stays = s->stays + c.begin;
    lay_out(&batch, c.begin + start, count - start, x, y);
    lay_out(&batch, c.begin, start + 1, x + count - start, y + count - start);
    memset(x + count + 1, 0, LANES * sizeof *x);
    memset(y + count + 1, 0, LANES * sizeof *y);
    memset(stays, 0, (size_t)count);
    stays[start] = VC_STAYS;
    const vc_point_run run = {x,         y,       count - has_ends, s->plan->tolerance,
                              !has_ends, scratch, s->context};
    const int64_t kept = VC_THIS_LEVEL(vc_split_run)(&run, worker);
    for (int64_t i = 0; i < kept; i++) {
        const int64_t at = start + ((const int32_t *)scratch)[i];
        stays[at - (at >= count ? count : 0)] = VC_STAYS;
    }
}
