/* The phases of evolving and of dropping spikes: windows on long contours while there are any, and
 * then whole contours. See greedy.cuh. */
#include "ops/contours/cuda/greedy.cuh"

namespace {

/* Evolution takes a step for each point, so it gains from windows sooner. */
constexpr int EVOLVING_CORE = 32;
constexpr int SPIKES_CORE = 256;
constexpr int WIDENING = 4;

struct FindSpikes {
    __device__ int operator()(const VcPoints &points, vc_contour c, int32_t i) const {
        return c.count > 2 && !vc_is_left_alone(&points.batch, c.number) &&
               vc_course_at(&points.batch, c, i, vc_first_links(c.count, i)) < 0;
    }
};

struct PassOverPlain : VcGreedy {
    __device__ void operator()(int64_t number) const {
        if (number < points.batch.count) {
            const vc_contour c = vc_contour_at(&points.batch, number);
            progress[number].is_done = points.rank(c.begin) == points.rank(c.begin + c.count);
        }
    }
};

/* A warp joins a window to those on both sides, and passes on what it kept between the joints. */
struct Stitch : VcGreedy {
    uint8_t *stitched;

    __device__ static int32_t wrap(vc_contour c, int64_t at) {
        return (int32_t)(at < 0 ? at + c.count : at >= c.count ? at - c.count : at);
    }

    __device__ bool kept(const VcSpan &span, int64_t at) const {
        return stays[span.base + span.number(wrap(span.c, at))];
    }

    /* The first point that both a window and the one before it have kept. Unless they have two in
     * common, it marks the phase void for the contour. */
    __device__ int64_t find_joint(const VcSpan &span, int32_t window) const {
        const vc_contour c = span.c;
        const int64_t start = core_start(c, window, span.windows);
        if (vc_has_ends(&points.batch, c.number) && window % span.windows == 0) {
            return start;
        }
        const VcSpan before = window_of(c, (window + span.windows - 1) % span.windows);
        const VcSpan after = window_of(c, window % span.windows);
        const int64_t end = start + core / 2 - 1;
        int64_t joint = start;
        int shared = 0;
        for (int64_t first = start - core / 2 + 1; first < end && shared < 2; first += VC_WARP) {
            const int64_t at = first + vc_lane();
            const uint32_t both =
                __ballot_sync(VC_ALL_LANES, at < end && kept(before, at) && kept(after, at));
            joint = both && !shared ? first + __ffs(both) - 1 : joint;
            shared += __popc(both);
        }
        if (shared < 2) {
            progress[c.number].is_void = 1;
        }
        return joint;
    }

    __device__ void operator()(int64_t thread) const {
        VcSpan span;
        if (!find_span(thread / VC_WARP, &span)) {
            return;
        }
        const int64_t begin = find_joint(span, span.window);
        const int64_t end = find_joint(span, span.window + 1);
        uint32_t survivors = 0;
        for (int64_t at = begin + vc_lane(); at < end; at += VC_WARP) {
            survivors += stitched[span.c.begin + wrap(span.c, at)] = kept(span, at);
        }
        survivors = vc_warp_running_sum(survivors);
        if (vc_lane() == VC_WARP - 1) {
            atomicAdd(&progress[span.c.number].survivors, survivors);
        }
    }
};

struct Stitched {
    const VcProgress *progress;
    const uint8_t *stitched;
    int32_t least_points;

    /* A level that leaves too few points is void too. */
    __device__ bool holds(int64_t number) const {
        return !progress[number].is_void && progress[number].survivors >= (uint32_t)least_points;
    }

    __device__ int operator()(const VcPoints &, vc_contour c, int32_t i) const {
        return !holds(c.number) || stitched[c.begin + i];
    }
};

struct Outlook {
    vc_counter longest; /* of the contours that are not done */
    vc_counter widens;
    vc_counter has_joined; /* the windows of some contour could all be joined */
};

struct Review : VcGreedy {
    Stitched stitched;
    Outlook *outlook;

    __device__ void operator()(int64_t number) const {
        if (number >= points.batch.count) {
            return;
        }
        const vc_contour c = vc_contour_at(&points.batch, number);
        if (!has_work(c)) {
            return;
        }
        const bool holds = stitched.holds(number);
        const int64_t left = holds ? progress[number].survivors : c.count;
        const bool is_done = holds && progress[number].reaches_goal;
        progress[number] = {is_done, 0, 0, 0};
        if (holds) {
            outlook->has_joined = 1;
        }
        if (!is_done) {
            vc_atomic_raise(&outlook->longest, left);
            vc_atomic_raise(&outlook->widens, c.count - left <= (c.count - least_points) / 16);
        }
    }
};

/* Lays out the state that lasts through all phases, and fills it in the first. */
vicinal_status begin_phase(vc_work *work, VcGreedy &g, Outlook *&outlook) {
    const int64_t count = work->batch.count;
    const bool needs_measures = g.evolves && (g.plan.keeps_simple || g.plan.relevance < INFINITY);
    vc_gpu *gpu = work->engine->gpu;
    vc_measures *measures = NULL;
    VC_TRY(VcRoom::lay_out(work->engine, VC_PROGRESS_STORE, [&](VcRoom &room) {
        room.take(outlook, 1);
        room.take(g.progress, count);
        room.take(measures, needs_measures ? count : 0);
    }));
    g.measures = needs_measures ? measures : NULL;
    if (work->is_partial) {
        return VICINAL_OK;
    }
    work->core = g.evolves ? EVOLVING_CORE : SPIKES_CORE;
    work->longest_left = g.evolves && g.plan.keeps_simple ? 0 : work->longest;
    VC_TRY(vc_clear(gpu, g.progress, count));
    if (g.evolves) {
        return needs_measures ? vc_measure_cuda(work, measures) : VICINAL_OK;
    }
    VC_TRY(vc_select(work, g.points, FindSpikes{}));
    work->longest_left = work->kept ? work->longest : 0;
    VC_TRY(vc_clear(gpu, g.points.sums.finished, 1));
    return vc_for_each(gpu, count, 20 * VC_GLOBAL_COST, PassOverPlain{g});
}

vicinal_status end_phase(vc_work *work, const VcGreedy &g, uint8_t *stitched, Outlook *outlook) {
    vc_gpu *gpu = work->engine->gpu;
    const Stitched test = {g.progress, stitched, g.least_points};
    Outlook found;
    VC_TRY(vc_for_each<64>(gpu, g.spans * VC_WARP, (double)g.core * 10, Stitch{g, stitched}));
    VC_TRY(vc_select(work, g.points, test));
    VC_TRY(vc_clear(gpu, outlook, 1));
    VC_TRY(vc_for_each(gpu, work->batch.count, 20 * VC_GLOBAL_COST, Review{g, test, outlook}));
    VC_TRY(vc_gpu_read(gpu, &found, outlook, sizeof found));
    if (found.has_joined) {
        vc_note_method(work->engine->context, g.evolves ? "evolve_windows" : "spike_windows");
    }
    work->longest_left = (int64_t)found.longest;
    work->core *= found.widens ? WIDENING : 1;
    return VICINAL_OK;
}

} // namespace

vicinal_status vc_greedy_cuda(vc_work *work, const VcPoints &points, bool evolves) {
    const int64_t length = work->batch.length;
    VcGreedy g = {points, *work->plan, evolves, evolves ? work->plan->points : 2};
    Outlook *outlook = NULL;
    uint8_t *stitched = NULL;
    VC_TRY(begin_phase(work, g, outlook));
    g.core = work->core;
    work->is_partial = g.is_long(work->longest_left);
    g.core = work->is_partial ? g.core : 0;
    g.spans = g.core ? length / g.core : work->batch.count;
    const int64_t room_for = g.core ? VcGreedy::ROOM * length : length;
    VC_TRY(VcRoom::lay_out(work->engine, VC_WORK_STORE, [&](VcRoom &room) {
        room.take(g.vertices, room_for);
        room.take(g.nodes, 2 * room_for);
        room.take(g.stays, room_for);
        room.take(g.states, g.spans);
        room.take(stitched, g.core ? length : 0);
    }));
    VC_TRY(vc_gpu_fill(work->engine->gpu, g.stays, VC_STAYS, (size_t)room_for));
    if (evolves && g.plan.keeps_simple) {
        VC_TRY(vc_build_indexes(work, points, g.measures, &g.indexes));
    }
    VC_TRY(vc_drop_least(work, g));
    return g.core ? end_phase(work, g, stitched, outlook) : vc_select_bytes(work, points, g.stays);
}
