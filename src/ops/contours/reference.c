/* Simplifying and evolving, from their definitions. The selection is a byte for each point. */
#include "base/cell.h"
#include "ops/contours/stages.h"

#define NEVER INFINITY

typedef struct queue_entry {
    double urgency;
    int32_t at;
} queue_entry;

/* One contour, as a ring of the points that are left, and a queue of those that may go. */
typedef struct ring {
    const vc_work *work;
    vc_stage stage;
    vc_contour contour;
    uint8_t *stays;
    int32_t *before, *after;
    int32_t left;
    queue_entry *queue; /* a binary heap, in which an outdated entry stays until it comes up */
    int64_t queued;
    int32_t *waiting, *blockers; /* points that are passed over, and what each triangle holds */
    int32_t waiting_count;
} ring;

static vc_point point(const ring *r, int32_t i) {
    return vc_point_at(&r->work->batch, r->contour.begin + i);
}

static bool is_end(const ring *r, int32_t i) {
    return vc_has_ends(&r->work->batch, r->contour.number) && (i == 0 || i == r->contour.count - 1);
}

/* Points are dropped in ascending order of this, and the earliest first on a tie. */
static double urgency(const ring *r, int32_t i) {
    const vc_point a = point(r, r->before[i]);
    const vc_point b = point(r, i);
    const vc_point c = point(r, r->after[i]);
    if (is_end(r, i) || r->left == 1) {
        return NEVER;
    }
    if (r->stage == VC_EVOLVE) {
        return vc_relevance(a, b, c, vc_distance(a, b), vc_distance(b, c));
    }
    if ((vc_same_point(a, b) && r->before[i] < i) ||
        (vc_same_point(b, c) && (r->after[i] < i || is_end(r, r->after[i])))) {
        return 0;
    }
    const int course = vc_course(a, b, c);
    return course > 0 ? 1 : course < 0 && r->stage == VC_SPIKES && r->left > 2 ? 2 : NEVER;
}

static bool comes_first(queue_entry a, queue_entry b) {
    return a.urgency < b.urgency || (a.urgency == b.urgency && a.at < b.at);
}

static void push(ring *r, int32_t i) {
    const queue_entry added = {urgency(r, i), i};
    int64_t at = r->queued++;
    for (; at > 0 && comes_first(added, r->queue[(at - 1) / 2]); at = (at - 1) / 2) {
        r->queue[at] = r->queue[(at - 1) / 2];
    }
    r->queue[at] = added;
}

static queue_entry pop(ring *r) {
    const queue_entry first = r->queue[0];
    const queue_entry moved = r->queue[--r->queued];
    int64_t at = 0;
    for (int64_t child = 1; child < r->queued; at = child, child = 2 * child + 1) {
        child += child + 1 < r->queued && comes_first(r->queue[child + 1], r->queue[child]);
        if (!comes_first(r->queue[child], moved)) {
            break;
        }
        r->queue[at] = r->queue[child];
    }
    r->queue[at] = moved;
    return first;
}

/* Whether the point's triangle holds another, in which case it waits for that one to go. */
static bool is_passed_over(ring *r, int32_t i) {
    vc_triangle t = {point(r, r->before[i]), point(r, i), point(r, r->after[i]), 0};
    t.side = vc_side(t.a, t.b, t.c);
    for (int32_t other = r->after[i]; t.side && other != i; other = r->after[other]) {
        if (vc_triangle_holds(&t, point(r, other))) {
            if (r->blockers[i] < 0) {
                r->waiting[r->waiting_count++] = i;
            }
            r->blockers[i] = other;
            return true;
        }
    }
    return false;
}

static void drop(ring *r, int32_t i) {
    r->stays[i] = 0;
    r->left--;
    r->after[r->before[i]] = r->after[i];
    r->before[r->after[i]] = r->before[i];
    push(r, r->before[i]);
    push(r, r->after[i]);
    for (int32_t n = r->waiting_count - 1; n >= 0; n--) {
        const int32_t waiter = r->waiting[n];
        if (r->blockers[waiter] == i) {
            r->blockers[waiter] = -1;
            r->waiting[n] = r->waiting[--r->waiting_count];
            push(r, waiter);
        }
    }
}

static vicinal_status drop_in_order(ring *r) {
    const vc_thinning *plan = r->work->plan;
    const vc_contour_batch *batch = &r->work->batch;
    const int32_t count = r->contour.count;
    const bool evolves = r->stage == VC_EVOLVE;
    const double most = evolves ? vc_most_relevance(plan->relevance,
                                                    vc_measure_contour(batch, r->contour).perimeter)
                                : INFINITY;
    r->left = count;
    r->queued = r->waiting_count = 0;
    for (int32_t i = 0; i < count; i++) {
        r->before[i] = (i > 0 ? i : count) - 1;
        r->after[i] = i + 1 < count ? i + 1 : 0;
        r->blockers[i] = -1;
    }
    for (int32_t i = 0; i < count; i++) {
        push(r, i);
    }
    while (r->queued > 0 && r->left > (evolves ? plan->points : 0)) {
        const queue_entry next = pop(r);
        if (next.urgency == NEVER || next.urgency > most) {
            break;
        }
        if (r->stays[next.at] && urgency(r, next.at) == next.urgency &&
            !(plan->keeps_simple && is_passed_over(r, next.at))) {
            drop(r, next.at);
        }
        VC_TRY(vc_poll(r->work->engine->context,
                       (double)(r->contour.begin + count - r->left) / (double)batch->length));
    }
    return VICINAL_OK;
}

/* The Douglas–Peucker method: each stretch between two points that stay keeps its farthest point,
 * if that is beyond the tolerance. */
static vicinal_status split(ring *r) {
    const int64_t count = r->contour.count;
    const bool has_ends = vc_has_ends(&r->work->batch, r->contour.number);
    int32_t start = 0;
    for (int32_t i = 0; i < count; i++) {
        start = !has_ends && vc_is_before(point(r, i), point(r, start)) ? i : start;
        r->stays[i] = is_end(r, i);
    }
    r->stays[start] = 1;
    for (int64_t a = start; a < (has_ends ? count - 1 : start + count);) {
        int64_t b = a + 1;
        while (!r->stays[b % count]) {
            b++;
        }
        const vc_chord chord =
            vc_chord_between(point(r, (int32_t)(a % count)), point(r, (int32_t)(b % count)),
                             b - a == count ? 0 : r->work->plan->tolerance);
        double greatest = chord.limit;
        int64_t farthest = a;
        for (int64_t i = a + 1; i < b; i++) {
            const double deviation = vc_deviation(&chord, point(r, (int32_t)(i % count)));
            farthest = deviation > greatest ? i : farthest;
            greatest = fmax(greatest, deviation);
        }
        r->stays[farthest % count] = 1;
        a = farthest == a ? b : a;
        VC_TRY(vc_poll(r->work->engine->context,
                       (double)(r->contour.begin + a - start) / (double)r->work->batch.length));
    }
    return VICINAL_OK;
}

static vicinal_status select_points(vc_work *work, vc_stage stage) {
    const vc_contour_batch *batch = &work->batch;
    const int64_t most = work->longest;
    char *stays = NULL;
    char *memory = NULL;
    VC_TRY(vc_store_reserve(work->engine->context, VICINAL_HOST, VC_SELECTION_STORE,
                            (size_t)batch->length, &stays));
    /* A point is queued at the start, twice for each drop, and again only after it has left. */
    VC_TRY(vc_store_reserve(work->engine->context, VICINAL_HOST, VC_WORK_STORE,
                            (size_t)most * (3 * sizeof(queue_entry) + 4 * sizeof(int32_t)),
                            &memory));
    ring r = {.work = work, .stage = stage, .queue = (queue_entry *)memory};
    r.before = (int32_t *)(r.queue + 3 * most);
    r.after = r.before + most;
    r.waiting = r.after + most;
    r.blockers = r.waiting + most;
    memset(stays, 1, (size_t)batch->length);
    for (int64_t number = 0; stage != VC_KEEP_ALL && number < batch->count; number++) {
        r.contour = vc_contour_at(batch, number);
        r.stays = (uint8_t *)stays + r.contour.begin;
        if (r.contour.count > 0 && !vc_is_left_alone(batch, number)) {
            VC_TRY(stage == VC_SPLIT ? split(&r) : drop_in_order(&r));
        }
    }
    work->selection = stays;
    work->kept = 0;
    for (int64_t at = 0; at < batch->length; at++) {
        work->kept += stays[at];
    }
    return VICINAL_OK;
}

static vicinal_status emit(vc_work *work, const vicinal_contours *to) {
    const vc_contour_batch *batch = &work->batch;
    const uint8_t *stays = work->selection;
    const vicinal_contours marked = vc_closed_as(batch, to);
    int64_t kept = 0;
    vc_write_offset(to, to->offsets, 0, 0);
    for (int64_t number = 0; number < batch->count; number++) {
        const vc_contour c = vc_contour_at(batch, number);
        vc_contour made = {number, kept, 0};
        for (int64_t at = c.begin; at < c.begin + c.count; at++) {
            if (stays[at] && to->x) {
                vc_copy_point(to->x, to->y, kept, batch->points, NULL, at, vc_type_size(to->type));
            }
            if (stays[at] && to->index) {
                to->index[kept] = batch->index ? batch->index[at] : (int32_t)(at - c.begin);
            }
            kept += stays[at];
        }
        made.count = (int32_t)(kept - made.begin);
        for (int32_t i = 0; i < made.count; i++) {
            vc_write_links(&marked, made, i);
        }
        vc_write_offset(to, to->offsets, number + 1, kept);
        vc_write_offset(to, to->counts, number, made.count);
    }
    return VICINAL_OK;
}

const vc_stages vc_reference_stages = {vc_open_on_host, select_points, emit, vc_measure_on_host};
