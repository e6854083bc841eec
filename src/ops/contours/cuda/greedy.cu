/* A warp's work on a span; see greedy.cuh. Its drops must come in order, so what counts is the
 * latency of one. Point i belongs to lane i mod 32, which keeps a tournament tree of its own
 * points. The dropped point and its two neighbors usually lie in three lanes, which climb their
 * trees at once, and one reduction over the roots finds the next point to drop. */
#include "base/random.h"
#include "ops/contours/cpu/handover.h"
#include "ops/contours/cuda/greedy.cuh"

namespace {

constexpr uint64_t NEVER = UINT64_MAX;
constexpr int THREADS = 32;
constexpr int NEAR_LEVELS = 5; /* whose siblings are read while the key is computed */

/* The most steps in one launch. A span that needs more saves its state for the next. */
constexpr int STEPS = 1 << 14;

enum Criterion { RELEVANCE, RELEVANCE_IF_FREE, SPIKES };

/* Keeps an address in a register. Otherwise the compiler works it out anew for each use. */
template <class Item> __device__ __forceinline__ Item *held(Item *array) {
    size_t address = __cvta_generic_to_global(array);
    asm volatile("" : "+l"(address));
    return (Item *)__cvta_global_to_generic(address);
}

/* A lane's tree: node t has the children 2t and 2t + 1, and its points are the nodes from `leaves`.
 * The root is not stored. */
template <Criterion CRITERION> struct Tree {
    VcVertex *vertices;
    uint4 *nodes;
    uint8_t *stays;
    uint32_t leaves;
    int32_t fixed[2];
    int32_t last_end; /* the contour's last point, if that must stay */
    VcKeyed root;

    __device__ VcKeyed read(uint32_t t) const {
        const uint4 node = nodes[(size_t)t * VC_WARP];
        return {(uint64_t)node.y << 32 | node.x, node.z};
    }

    __device__ void write_root(uint32_t t) const {
        nodes[(size_t)t * VC_WARP] = {(uint32_t)root.key, (uint32_t)(root.key >> 32), root.at, 0};
    }

    /* Repeats go first, then points between their neighbors, and then spikes. */
    __device__ uint64_t urgency(int32_t i, vc_point a, const VcVertex &b, vc_point c) const {
        if ((vc_same_point(a, b.point) && b.links.before < i) ||
            (vc_same_point(b.point, c) && (b.links.after < i || b.links.after == last_end))) {
            return 0;
        }
        const int course = vc_course(a, b.point, c);
        return course > 0 ? 1 : course < 0 ? 2 : NEVER;
    }

    /* Computes a point's key. One of its two edges may be new: the one before it with
     * `is_new_before`, and otherwise the one after it. */
    __device__ __forceinline__ uint64_t weigh(int32_t i, VcVertex &own, bool is_new_before) const {
        const VcVertex &a = vertices[own.links.before];
        const vc_point before = a.point;
        const vc_point after = vertices[own.links.after].point;
        uint64_t key = 0;
        if (CRITERION == SPIKES) {
            key = urgency(i, before, own, after);
        } else {
            const double old = is_new_before ? own.length : a.length;
            const double fresh = vc_distance(own.point, is_new_before ? before : after);
            own.length = is_new_before ? old : fresh;
            key = vc_double_bits(vc_relevance(before, own.point, after, old, fresh));
        }
        return (i == fixed[0]) | (i == fixed[1]) ? NEVER : key;
    }

    __device__ void build(uint32_t t, int32_t count) {
        const uint32_t i = (t - leaves) * VC_WARP + vc_lane();
        if (t < leaves) {
            root = vc_least(read(2 * t), read(2 * t + 1));
        } else if (i < (uint32_t)count) {
            VcVertex own = vertices[i];
            root = {weigh(i, own, true), i};
        } else {
            root = {NEVER, i};
        }
        if (t > 1) {
            write_root(t);
        }
    }

    __device__ __forceinline__ void renew(int32_t i, int32_t out, int32_t a, int32_t c) {
        const uint32_t leaf = leaves + (uint32_t)i / VC_WARP;
        VcVertex own = vertices[i];
        VcKeyed siblings[NEAR_LEVELS];
#pragma unroll
        for (int level = 0; level < NEAR_LEVELS; level++) {
            if (leaf >> level > 1) {
                siblings[level] = read(leaf >> level ^ 1);
            }
        }
        own.links.after = (i == a) & (c >= 0) ? c : own.links.after;
        own.links.before = i == c ? a : own.links.before;
        root = {NEVER, (uint32_t)i};
        if (i != out) {
            root.key = weigh(i, own, i == c);
            vertices[i].links = own.links;
            vertices[i].length = own.length;
        }
#pragma unroll
        for (int level = 0; level < NEAR_LEVELS; level++) {
            if (leaf >> level <= 1) {
                return;
            }
            write_root(leaf >> level);
            root = vc_least(root, siblings[level]);
        }
        for (uint32_t t = leaf >> NEAR_LEVELS; t > 1; t /= 2) {
            write_root(t);
            root = vc_least(root, read(t ^ 1));
        }
    }

    /* Takes `out` from the tree, and computes the keys of a and c again. If both are given, they
     * become neighbors. */
    __device__ __forceinline__ void change(int32_t out, int32_t a, int32_t c) {
        const auto is_own = [](int32_t i) {
            return (CRITERION != RELEVANCE_IF_FREE || i >= 0) && (i & (VC_WARP - 1)) == vc_lane();
        };
        unsigned tasks = is_own(a) | is_own(c) << 1 | is_own(out) << 2;
        do {
            if (tasks) {
                renew(tasks & 1 ? a : tasks & 2 ? c : out, out, a, c);
            }
            tasks &= tasks - 1;
        } while (__any_sync(VC_ALL_LANES, tasks));
        __syncwarp();
    }

    /* Drops the point of least key. Returns false if that key is above `most`. */
    __device__ __forceinline__ bool drop_least(uint64_t most, VcSpanState &s) {
        const VcKeyed least = vc_warp_least(root);
        if (least.key > most) {
            return false;
        }
        const vc_links beside = vertices[least.at].links;
        if (vc_lane() == 0) {
            stays[least.at] = 0;
        }
        s.left--;
        change((int32_t)least.at, beside.before, beside.after);
        return true;
    }

    /* One step of evolution that keeps the contour simple. It puts back a point whose blocker has
     * been dropped, or else takes the point of least key, and drops it or makes it wait. */
    __device__ __forceinline__ bool try_least(const vc_spatial_index &spatial_index, uint64_t most,
                                              VcSpanState &s, int64_t *effort) {
        int32_t out = VC_NONE;
        int32_t blocker = VC_NONE;
        vc_links beside = {
            s.waking == VC_NONE ? VC_NONE : vc_first_waiter(&spatial_index, s.waking), VC_NONE};
        if (beside.before == VC_NONE) {
            const VcKeyed least = vc_warp_least(root);
            if (least.key > most) {
                return false;
            }
            out = (int32_t)least.at;
            beside = vertices[out].links;
            blocker = vc_find_blocker(&spatial_index, out, vertices[beside.before].point,
                                      vertices[out].point, vertices[beside.after].point, effort);
            s.waking = blocker == VC_NONE ? out : VC_NONE;
            s.left -= blocker == VC_NONE;
        }
        __syncwarp();
        if (vc_lane() == 0 && out == VC_NONE) {
            vc_stop_waiting(&spatial_index, beside.before);
        } else if (vc_lane() == 0 && blocker != VC_NONE) {
            vc_wait_for(&spatial_index, out, blocker);
        } else if (vc_lane() == 0) {
            stays[out] = 0;
            vc_remove_from_index(&spatial_index, out);
        }
        beside = blocker == VC_NONE ? beside : vc_links{VC_NONE, VC_NONE};
        change(out, beside.before, beside.after);
        return true;
    }
};

template <Criterion CRITERION> struct DropLeast : VcGreedy {
    bool is_first;
    vc_counter *is_unfinished;

    /* The key up to which a phase drops points: about the median, or less when few points are to
     * go. All windows of a contour draw the same sample, and so get the same level. */
    __device__ uint64_t level_of(vc_contour c) const {
        const int64_t at = c.begin + 1 + (int64_t)(vc_mix(vc_lane() + 1) % (uint64_t)(c.count - 2));
        const vc_point p[3] = {vc_point_at(&points.batch, at - 1), vc_point_at(&points.batch, at),
                               vc_point_at(&points.batch, at + 1)};
        VcKeyed own = {vc_double_bits(vc_relevance(p[0], p[1], p[2], vc_distance(p[0], p[1]),
                                                   vc_distance(p[1], p[2]))),
                       (uint32_t)vc_lane()};
        VcKeyed least = own;
        for (int64_t n = vc_min(16, 16LL * (c.count - least_points) / c.count); n >= 0; n--) {
            least = vc_warp_least(own);
            own.key = least.at == own.at ? NEVER : own.key;
        }
        return least.key;
    }

    __device__ uint64_t most_key(const VcSpan &span) const {
        const uint64_t goal = vc_double_bits(
            CRITERION == SPIKES
                ? INFINITY
                : vc_most_relevance(plan.relevance,
                                    measures ? measures[span.c.number].perimeter : 0));
        const uint64_t level = CRITERION == RELEVANCE && core ? level_of(span.c) : goal;
        if (core && span.window == 0 && vc_lane() == 0) {
            progress[span.c.number].reaches_goal = level >= goal;
        }
        return min(level, goal);
    }

    __device__ void lay_out(const VcSpan &span, uint32_t row) const {
        const uint32_t i = row * VC_WARP + vc_lane();
        if (i < (uint32_t)span.count) {
            const vc_links links = vc_first_links(span.count, (int32_t)i);
            const vc_point own = vc_point_at(&points.batch, span.c.begin + span.position(i));
            const vc_point next =
                vc_point_at(&points.batch, span.c.begin + span.position(links.after));
            vertices[span.base + i] = {own, links,
                                       CRITERION == SPIKES ? 0 : vc_distance(own, next)};
        }
    }

    __device__ Tree<CRITERION> tree_of(const VcSpan &span) const {
        const bool has_ends = vc_has_ends(&points.batch, span.c.number);
        const int32_t last = (span.wrapped ? span.wrapped : span.count) - 1;
        return {held(vertices + span.base),
                held(nodes + 2 * span.base + vc_lane() - 2 * VC_WARP),
                held(stays + span.base),
                ((uint32_t)span.count + VC_WARP - 1) / VC_WARP,
                {core || has_ends ? span.wrapped : VC_NONE, core || has_ends ? last : VC_NONE},
                has_ends && span.window == span.windows - 1 ? last : VC_NONE};
    }

    __device__ void operator()(int64_t thread) const {
        VcSpan span;
        if (!find_span(thread / VC_WARP, &span)) {
            return;
        }
        Tree<CRITERION> tree = tree_of(span);
        const uint32_t built = 2 * tree.leaves - 1;
        const int32_t fewest = core ? 2 : least_points;
        const uint64_t most = most_key(span);
        const vc_spatial_index spatial_index =
            CRITERION == RELEVANCE_IF_FREE ? indexes.of(span.c) : vc_spatial_index{};
        VcSpanState s = {span.count, built + tree.leaves, VC_NONE};
        if (!is_first) {
            s = states[thread / VC_WARP];
            s.unbuilt = s.left > fewest ? max(s.unbuilt, 1) : 0;
        }
        /* A tree that is only a root is never left unfinished. */
        const int steps = tree.leaves > 1 ? STEPS : INT32_MAX;
        int step = 0;
        for (; s.unbuilt > built && step < steps; step++) {
            lay_out(span, --s.unbuilt - built);
        }
        __syncwarp();
        for (; s.unbuilt > 0 && step < steps; step++) {
            tree.build(s.unbuilt--, span.count);
        }
        __syncwarp();
        for (; s.left > fewest && step < steps; step++) {
            int64_t effort = 0;
            if (CRITERION == RELEVANCE_IF_FREE ? !tree.try_least(spatial_index, most, s, &effort)
                                               : !tree.drop_least(most, s)) {
                s.left = 0;
            }
            step += (int)vc_min(effort, STEPS);
        }
        if (vc_lane() == 0) {
            states[thread / VC_WARP] = s;
            if (s.left > fewest) {
                *is_unfinished = 1;
            }
        }
    }
};

/* Marks the whole contours that have points left to try. */
struct GiveUpEvolving : VcGreedy {
    __device__ void operator()(int64_t index) const {
        VcSpan span;
        if (find_span(index, &span) && states[index].left > least_points) {
            stays[span.base] = VC_UNFINISHED;
        }
    }
};

/* Keeping contours simple is left to the CPU once the steps of one warp have taken about as long as
 * the CPU would for the whole batch, or are far more than usual for the longest contour. */
bool is_too_slow(const vc_work *work, int64_t rounds) {
    return rounds > 1 && rounds * STEPS > vc_min(work->batch.length, 32 * work->longest);
}

template <Criterion CRITERION> vicinal_status drop_by(const vc_work *work, const VcGreedy &greedy) {
    vc_gpu *gpu = work->engine->gpu;
    const int64_t threads = greedy.spans * VC_WARP;
    const double step = 400 + 100 * vc_gpu_limits(gpu)->fp64_cost;
    /* the usual number of steps */
    const double for_a_point = CRITERION == RELEVANCE_IF_FREE ? 8 : 1.125;
    const double steps = for_a_point * (double)(greedy.core ? 3 * greedy.core : work->longest) + 3;
    const double total = step * for_a_point * (greedy.core ? VcGreedy::ROOM : 1) * VC_WARP *
                         (double)work->batch.length;
    const double cost = vc_uneven_cost(gpu, threads, step * fmin(steps, STEPS), total);
    vc_counter is_unfinished = 1;
    for (int64_t round = 0; is_unfinished; round++) {
        if (CRITERION == RELEVANCE_IF_FREE && is_too_slow(work, round)) {
            VC_TRY(vc_for_each(gpu, greedy.spans, 8 * VC_GLOBAL_COST, GiveUpEvolving{greedy}));
            return vc_finish_on_cpu(work, VC_EVOLVE, greedy.stays);
        }
        DropLeast<CRITERION> drop = {greedy, round == 0, NULL};
        work->engine->context->part = {fmin((double)round * STEPS / steps, 1), 0};
        VC_TRY(vc_gpu_word(gpu, (void **)&drop.is_unfinished));
        VC_TRY(vc_for_each<THREADS>(gpu, threads, cost, drop));
        is_unfinished = 0;
        if (CRITERION == RELEVANCE_IF_FREE || steps >= STEPS) {
            VC_TRY(vc_gpu_read(gpu, &is_unfinished, drop.is_unfinished, sizeof is_unfinished));
        }
    }
    return VICINAL_OK;
}

} // namespace

vicinal_status vc_drop_least(const vc_work *work, const VcGreedy &greedy) {
    return (!greedy.evolves            ? drop_by<SPIKES>
            : greedy.plan.keeps_simple ? drop_by<RELEVANCE_IF_FREE>
                                       : drop_by<RELEVANCE>)(work, greedy);
}
