#include "ops/contours/topology/chain.h"

/* From this depth on, a split also keeps the point whose coordinates have the greatest hash. That
 * halves a chord on average, so the work is O(n log n) on staircases and spirals too. Like the
 * farthest point, it is found again among the points that stay. */
#define DEEPEST 48

/* The most meters that a degree of longitude and one of latitude have within the tolerance of a
 * chord. A point that is near the chord by this scale lies in those latitudes, so it is at least as
 * near on the ground. */
static vc_point degree_near(const vicinal_metric *metric, vc_point a, vc_point b,
                            double tolerance) {
    const double *m = metric->transform;
    const double degree = metric->semi_major_axis * (VC_PI / 180);
    const double e2 = metric->flattening * (2 - metric->flattening);
    const double reach = tolerance / (degree * (1 - e2));
    const double latitudes[2] = {m[3] + a.x * m[4] + a.y * m[5], m[3] + b.x * m[4] + b.y * m[5]};
    const double south = fmin(latitudes[0], latitudes[1]) - reach;
    const double north = fmax(latitudes[0], latitudes[1]) + reach;
    const vc_complex low = vc_turn(fmin(fmax(fmax(south, -north), 0), 90) / 360);
    const vc_complex high = vc_turn(fmin(fmax(north, -south), 90) / 360);
    const double w2 = 1 - e2 * high.im * high.im;
    return (vc_point){degree * low.re / sqrt(1 - e2 * low.im * low.im),
                      degree * (1 - e2) / (w2 * sqrt(w2))};
}

/* Where a point lies from `origin`, in the lengths that a matrix gives. */
VC_INLINE vc_point measured(const double *m, vc_point origin, vc_point p) {
    const vc_point d = {p.x - origin.x, p.y - origin.y};
    return m ? (vc_point){m[0] * d.x + m[1] * d.y, m[2] * d.x + m[3] * d.y} : d;
}

VC_INLINE vc_farthest find_farthest(const vc_point *p, int64_t a, int64_t b, const double *matrix,
                                    double tolerance) {
    const vc_chord chord =
        vc_chord_between((vc_point){0, 0}, measured(matrix, p[a], p[b]), tolerance);
    vc_farthest found = {a, -1, false};
    for (int64_t i = a + 1; i < b; i++) {
        const double deviation = vc_deviation(&chord, measured(matrix, p[a], p[i]));
        found.at = deviation > found.deviation ? i : found.at;
        found.deviation = deviation > found.deviation ? deviation : found.deviation;
    }
    found.is_too_far = found.deviation > chord.limit;
    return found;
}

vc_farthest vc_find_farthest(const vc_chain *chain, int64_t a, int64_t b) {
    const vicinal_metric *metric = chain->t->plan->metric;
    const double tolerance = chain->t->plan->tolerance;
    const vc_point *p = chain->points;
    if (!metric) {
        return find_farthest(p, a, b, NULL, tolerance);
    }
    const double *m = metric->transform;
    const vc_point unit =
        metric->semi_major_axis > 0 ? degree_near(metric, p[a], p[b], tolerance) : (vc_point){1, 1};
    const double matrix[4] = {unit.x * m[1], unit.x * m[2], unit.y * m[4], unit.y * m[5]};
    return find_farthest(p, a, b, matrix, tolerance);
}

static void keep(const vc_chain *chain, int64_t a, int64_t b, int64_t at) {
    const int depth = chain->marks[a] & VC_DEPTH_BITS;
    chain->marks[a] = chain->marks[at] = (uint8_t)vc_min(depth + 1, DEEPEST);
    if (depth == DEEPEST) {
        uint64_t greatest = 0;
        for (int64_t i = a + 1; i < b; i++) {
            const uint64_t hash = vc_hash_point(chain->points[i]);
            at = hash > greatest ? i : at;
            greatest = hash > greatest ? hash : greatest;
        }
        chain->marks[at] = DEEPEST;
    }
}

void vc_meet_tolerance(vc_chain *chain, int64_t a, int64_t b) {
    while (a < b) {
        const int64_t end = vc_chord_end(chain, a);
        const vc_farthest farthest =
            end > a + 1 ? vc_find_farthest(chain, a, end) : (vc_farthest){0};
        if (vc_is_cancelled(chain, end - a)) {
            return;
        }
        if (farthest.is_too_far) {
            keep(chain, a, end, farthest.at);
        } else {
            a = end;
        }
    }
}

void vc_split_chord(vc_chain *chain, int64_t a, int64_t b) {
    if (chain->t->plan->method != VC_EVOLVE) {
        keep(chain, a, b, vc_find_farthest(chain, a, b).at);
        vc_meet_tolerance(chain, a, b);
        return;
    }
    const uint32_t *rank = chain->t->rank;
    int64_t latest = a + 1;
    for (int64_t i = a + 2; i < b; i++) {
        latest = rank[chain->sites[i]] > rank[chain->sites[latest]] ? i : latest;
    }
    keep(chain, a, b, latest);
}
