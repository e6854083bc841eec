/* The steps of tracing on the GPU; see walk.h. A thread takes a word or a node. Cycles are ranked,
 * and chains of siblings followed, by pointer jumping, so the steps are few however long they are.
 * The host waits twice: for the number of nodes, and for the size of the result. */
#include "ops/contours/batch.h"
#include "ops/contours/cuda/room.cuh"
#include "ops/contours/cuda/walk.cuh"

namespace {

constexpr int SUMMED = 512; /* threads of a block that sums */
constexpr int MOST_ROUNDS = 32;
constexpr double WALK_COST = 4096 * 20.0; /* a warp's longest walk is rarely half of this */
constexpr uint32_t TOO_MANY = 1U << 31;

struct Tally {
    vc_counter finished[3];
    uint32_t is_busy[2][MOST_ROUNDS]; /* for each ranking: whether a round had work */
};

struct Answer {
    vc_counter nodes, count, length, is_too_long;
};

/* What is known of the nodes from one up to `next`, which is VC_NO_NODE once that is all. */
struct alignas(8) Window {
    uint32_t next, least;
    uint32_t points_to_least, kept_to_least;
    uint32_t points, kept;
};

/* An entry of `kin`, for a contour's first node, is a sibling's first node, or with IS_PARENT its
 * parent's. */
constexpr vc_counter IS_PARENT = 1ULL << 32;
constexpr vc_counter AT_TOP = IS_PARENT | VC_NO_NODE;

struct Trace {
    vc_sheet sheet;
    Tally *tally;
    Answer *answer;
    vc_sums node_sums, count_sums, length_sums;
    int64_t nodes;
    vc_crack *cracks;
    vc_stretch_ahead *stretches;
    Window *windows[2];
    vc_node_place *places;
    vc_counter *kin;
    uint32_t *numbers;  /* each contour's number, within its block of the prefix sum */
    vc_counter *begins; /* and the place of its first point, likewise */
    vicinal_contour_mode mode;

    __device__ bool is_start(int64_t node) const {
        return node < nodes && places[node].start == node;
    }
    __device__ bool is_listed(uint32_t start) const {
        return mode != VICINAL_MODE_EXTERNAL || kin[start] == AT_TOP;
    }
    __device__ int64_t number_of(uint32_t start) const {
        return (int64_t)count_sums.bases[start / SUMMED] + numbers[start];
    }
};

struct Mark : Trace {
    __device__ void operator()(int64_t word) const {
        vc_counter count = 0;
        if (word < sheet.words) {
            const int64_t row =
                word >> 32 ? word / sheet.pitch : (uint32_t)word / (uint32_t)sheet.pitch;
            const uint64_t marks =
                vc_marks_of(sheet.cells + word, sheet.pitch, row % VC_NODE_ROWS == 0);
            sheet.marks[word] = marks;
            count = vc_count_bits(marks) + vc_leaves_word(&sheet, word);
        }
        count = vc_launch_sums(node_sums, word / SUMMED, count, &answer->nodes);
        if (word < sheet.words) {
            sheet.firsts[word] = (uint32_t)count;
        }
    }
};

struct Number : Trace {
    __device__ void operator()(int64_t word) const {
        if (word < sheet.words) {
            vc_list_nodes(&sheet, word,
                          sheet.firsts[word] + (uint32_t)node_sums.bases[word / SUMMED], cracks);
        }
    }
};

struct Count : Trace {
    __device__ void operator()(int64_t node) const {
        if (node < nodes) {
            const vc_stretch_ahead s = vc_walk_to_node(&sheet, vc_resume_at(&sheet, cracks[node]));
            stretches[node] = s;
            windows[0][node] = {s.next, (uint32_t)node, 0, 0, s.points, s.kept};
        }
    }
};

__device__ __forceinline__ uint32_t add(uint32_t a, uint32_t b) { return a + min(b, TOO_MANY - a); }

/* A round of pointer jumping. A window that meets its own least node again has been round its whole
 * cycle. After a round without work, both buffers are final. */
struct Widen : Trace {
    uint32_t *is_busy;
    int round, hops;

    __device__ void operator()(int64_t node) const {
        if (node >= nodes || (round > 0 && !is_busy[round - 1])) {
            return;
        }
        const Window *from = round % 2 ? windows[1] : windows[0];
        Window w = from[node];
        if (w.next != VC_NO_NODE && !is_busy[round]) {
            is_busy[round] = 1;
        }
        for (int hop = 0; hop < hops && w.next != VC_NO_NODE; hop++) {
            const Window more = from[w.next];
            w.next = more.least == w.least ? VC_NO_NODE : more.next;
            if (more.least < w.least) {
                w.least = more.least;
                w.points_to_least = add(w.points, more.points_to_least);
                w.kept_to_least = add(w.kept, more.kept_to_least);
            }
            w.points = add(w.points, more.points);
            w.kept = add(w.kept, more.kept);
        }
        (round % 2 ? windows[0] : windows[1])[node] = w;
    }
};

struct PlaceNodes : Trace {
    const Window *ranked;

    __device__ void operator()(int64_t node) const {
        if (node >= nodes) {
            return;
        }
        const Window w = ranked[node];
        const vc_stretch_ahead first = stretches[w.least];
        const Window rest = ranked[first.next];
        const uint32_t points = add(first.points, rest.points_to_least);
        places[node] = {w.least, points - w.points_to_least,
                        first.kept + rest.kept_to_least - w.kept_to_least};
        if (points == TOO_MANY) {
            answer->is_too_long = 1;
        }
    }
};

struct Join : Trace {
    uint64_t *joins;

    __device__ void operator()(int64_t word) const {
        if (word < sheet.words) {
            joins[word] = vc_joins_of(&sheet, word, places);
        }
    }
};

struct Meet : Trace {
    __device__ void operator()(int64_t node) const {
        if (!is_start(node)) {
            return;
        }
        const uint32_t met = vc_node_to_left(&sheet, cracks[node]);
        if (met == VC_NO_NODE) {
            kin[node] = AT_TOP;
            return;
        }
        const uint32_t start = places[met].start;
        const bool is_sibling =
            vc_starts_hole(&sheet, cracks[start]) == vc_starts_hole(&sheet, cracks[node]);
        kin[node] = is_sibling ? start : IS_PARENT | start;
    }
};

/* Follows links from sibling to sibling until they give the parent. Other threads may see a link
 * before or after it moves on, and both lead to the same parent. */
struct Adopt : Trace {
    static constexpr int HOPS = 1023;

    __device__ void operator()(int64_t node) const {
        volatile vc_counter *links = kin;
        vc_counter link = is_start(node) ? (vc_counter)links[node] : +AT_TOP;
        for (int hop = 0; hop < HOPS && link < IS_PARENT; hop++) {
            links[node] = link = links[link];
        }
    }
};

struct List : Trace {
    __device__ void operator()(int64_t node) const {
        const bool lists = is_start(node) && is_listed((uint32_t)node);
        const vc_counter number = vc_launch_sums(count_sums, node / SUMMED, lists, &answer->count);
        const vc_counter begin =
            vc_launch_sums(length_sums, node / SUMMED, lists ? vc_contour_length(places[node]) : 0,
                           &answer->length);
        if (lists) {
            numbers[node] = (uint32_t)number;
            begins[node] = begin;
        }
    }
};

struct Write : Trace {
    vicinal_contours to;
    vc_regions objects;

    __device__ void describe(uint32_t start, vc_contour c) const {
        vc_write_offset(&to, to.offsets, c.number, c.begin);
        vc_write_offset(&to, to.counts, c.number, c.count);
        if (to.parent) {
            const vc_counter parent = mode == VICINAL_MODE_TREE ? kin[start] : AT_TOP;
            to.parent[c.number] = parent == AT_TOP ? -1 : number_of((uint32_t)parent);
        }
        vc_describe_start(&sheet, &to, &objects, c.number, cracks[start]);
        vc_write_links(&to, c, 0);
    }

    __device__ void operator()(int64_t node) const {
        if (node == nodes) {
            vc_write_offset(&to, to.offsets, to.count, to.length);
        }
        if (node >= nodes || !is_listed(places[node].start)) {
            return;
        }
        const vc_node_place place = places[node];
        const vc_stretch_ahead stretch = stretches[node];
        const vc_contour c = {
            number_of(place.start),
            (int64_t)(length_sums.bases[place.start / SUMMED] + begins[place.start]),
            (int32_t)vc_contour_length(places[place.start])};
        if (place.start == node) {
            describe(place.start, c);
        }
        for (int32_t i = 0; (to.left || to.right) && i < stretch.kept; i++) {
            vc_write_links(&to, c, i + (place.start == node ? 0 : (int32_t)place.kept));
        }
        vc_write_points(
            &sheet, &to,
            vc_begin_writing(&sheet, &to, cracks, (uint32_t)node, stretch, place, c.begin));
    }
};

/* There are four cracks to two cells, at the most. */
double walk_cost(vc_gpu *gpu, const Trace &t, int64_t threads) {
    return vc_uneven_cost(gpu, threads, WALK_COST, (double)t.sheet.words * 128 * 200);
}

vicinal_status find_nodes(const vc_engine *engine, const vc_grid *grid, Trace &t,
                          uint64_t *&joins) {
    vc_gpu *gpu = engine->gpu;
    const vc_tracing *plan = (const vc_tracing *)grid->plan;
    vc_sheet &s = t.sheet = vc_plan_sheet(&grid->targets[0].box, plan);
    t.node_sums.blocks = s.words / SUMMED + 1;
    VC_TRY(VcRoom::lay_out(engine, VC_SELECTION_STORE, [&](VcRoom &room) {
        room.take(t.tally, 1);
        room.take(s.cells, s.words + 2 * vc_sheet_margin(&s));
        room.take(s.marks, s.words);
        room.take(s.firsts, s.words);
        room.take(t.node_sums.bases, t.node_sums.blocks + 1);
        room.take(joins, plan->on_cells ? 2 * s.words : 0);
    }));
    s.cells += vc_sheet_margin(&s);
    s.joins = plan->on_cells ? joins + s.words : NULL;
    t.node_sums.finished = &t.tally->finished[0];
    VC_TRY(vc_gpu_mailbox(gpu, (void **)&t.answer));
    VC_TRY(vc_clear(gpu, t.tally, 1));
    VC_TRY(s.joins ? vc_clear(gpu, s.joins, s.words) : VICINAL_OK);
    engine->context->part = {0, 0.5};
    VC_TRY(vc_pack_sheet(gpu, grid, &s));
    engine->context->part = {0.5, 0};
    VC_TRY(vc_for_each<SUMMED>(gpu, s.words + 1, 400, Mark{t}));
    VC_TRY(vc_gpu_wait(gpu));
    t.answer->is_too_long = 0;
    t.nodes = (int64_t)t.answer->nodes;
    if (t.nodes >= VC_NO_NODE) {
        return vc_refuse_intricate(engine->context);
    }
    t.count_sums = {NULL, &t.tally->finished[1], t.nodes / SUMMED + 1};
    t.length_sums = {NULL, &t.tally->finished[2], t.nodes / SUMMED + 1};
    VC_TRY(VcRoom::lay_out(engine, VC_WORK_STORE, [&](VcRoom &room) {
        room.take(t.cracks, t.nodes);
        room.take(t.stretches, t.nodes);
        room.take(t.places, t.nodes);
        room.take(t.windows[0], t.nodes);
        room.take(t.windows[1], t.nodes);
        room.take(t.count_sums.bases, t.count_sums.blocks + 1);
        room.take(t.length_sums.bases, t.length_sums.blocks + 1);
    }));
    /* These come into use once the windows are done with. */
    t.kin = (vc_counter *)t.windows[0];
    t.begins = t.kin + t.nodes;
    t.numbers = (uint32_t *)t.windows[1];
    return vc_for_each(gpu, s.words, 65 * VC_GLOBAL_COST, Number{t});
}

/* With few nodes, many hops in each round save launches. With many nodes, few hops save work. */
vicinal_status rank_nodes(vc_gpu *gpu, const Trace &t, uint32_t *is_busy) {
    const int hops = t.nodes < 1 << 20 ? 15 : 3;
    int round = 0;
    VC_TRY(vc_for_each<128>(gpu, t.nodes, walk_cost(gpu, t, t.nodes), Count{t}));
    for (int64_t width = 1; width < t.nodes; width *= hops + 1, round++) {
        VC_TRY(
            vc_for_each(gpu, t.nodes, hops * 20 * VC_GLOBAL_COST, Widen{t, is_busy, round, hops}));
    }
    return vc_for_each(gpu, t.nodes, 40 * VC_GLOBAL_COST, PlaceNodes{t, t.windows[round % 2]});
}

vicinal_status find_parents(vc_gpu *gpu, const Trace &t) {
    VC_TRY(vc_for_each<128>(gpu, t.nodes, walk_cost(gpu, t, t.nodes), Meet{t}));
    for (int64_t reach = 1; reach < t.nodes; reach *= Adopt::HOPS + 1) {
        VC_TRY(vc_for_each(gpu, t.nodes, 200 * VC_GLOBAL_COST, Adopt{t}));
    }
    return VICINAL_OK;
}

} // namespace

vicinal_status vc_trace_cuda(const vc_engine *engine, const vc_grid *grid) {
    vc_gpu *gpu = engine->gpu;
    Trace t = {};
    uint64_t *joins = NULL;
    t.mode = ((const vc_tracing *)grid->plan)->mode;
    if (grid->source_place != VICINAL_HOST) {
        VC_TRY(vc_gpu_check_memory(engine->context, engine->place - 1, "image",
                                   grid->source.cells.data));
    }
    VC_TRY(find_nodes(engine, grid, t, joins));
    VC_TRY(rank_nodes(gpu, t, t.tally->is_busy[0]));
    if (t.sheet.joins) {
        VC_TRY(vc_for_each<128>(gpu, t.sheet.words, 2 * WALK_COST, Join{t, joins}));
        t.sheet.joins = joins;
        VC_TRY(rank_nodes(gpu, t, t.tally->is_busy[1]));
    }
    VC_TRY(t.mode == VICINAL_MODE_LIST ? VICINAL_OK : find_parents(gpu, t));
    VC_TRY(vc_for_each<SUMMED>(gpu, t.nodes + 1, 600, List{t}));
    VC_TRY(vc_gpu_wait(gpu));
    if (t.answer->is_too_long) {
        return vc_refuse_intricate(engine->context);
    }
    vicinal_contours to;
    VC_TRY(vc_claim_traced(grid, (int64_t)t.answer->count, (int64_t)t.answer->length, &to));
    engine->context->part = {0.75, 0.25};
    return vc_for_each<128>(gpu, t.nodes + 1, walk_cost(gpu, t, t.nodes),
                            Write{t, to, ((const vc_tracing *)grid->plan)->objects});
}
