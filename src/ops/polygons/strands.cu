/* Outlines on the GPU. A thread walks a strand. Strands are joined by pointer jumping, and rings
 * are sorted by their regions one bit at a time. */
#include "ops/contours/cuda/room.cuh"
#include "ops/polygons/scan.cuh"
#include "ops/polygons/strands.h"

namespace {

constexpr int THREADS = 512;    /* of a running sum */
constexpr int HOPS = 3;         /* in a round of joining */
constexpr int MOST_ROUNDS = 17; /* that the most strands take */

/* The strands before one, back to `earlier`. Once that is none, `least` is the outline's head. */
struct alignas(16) Lookback {
    uint32_t earlier, span; /* the points from the start of `earlier` on */
    uint32_t least, before; /* the same for the least of the strands after it, this one too */
};

struct OutlineTally {
    vc_counter finished;
    uint32_t is_busy[MOST_ROUNDS + 1];
};

/* Running sums of items.count(i), which go to items.take(i, before, all). */
template <class Items, bool TAKES> struct RunningSums {
    Items items;
    int64_t count;
    vc_sums sums;
    vc_counter *answer;

    __device__ void operator()(int64_t i) const {
        const vc_counter own = i < count ? items.count((uint32_t)i) : 0;
        vc_counter in_block = 0;
        const vc_counter before = vc_block_sums(own, &in_block);
        if (TAKES && i < count) {
            items.take((uint32_t)i, sums.bases[i / THREADS] + before, sums.bases[sums.blocks]);
        } else if (!TAKES && vc_finish_sums(sums, i / THREADS, &in_block)) {
            *sums.finished = 0;
            *answer = in_block;
        }
    }
};

struct OutlineWork {
    const vc_engine *engine;
    vc_counter *bases;
    OutlineTally *tally;
    vc_counter *answer; /* on the host */

    /* With TAKES it must follow the same call without. */
    template <bool TAKES, class Items>
    vicinal_status sum(int64_t count, const Items &items, vc_counter *total = nullptr) const {
        const vc_sums sums = {bases, &tally->finished, count / THREADS + 1};
        VC_TRY(vc_for_each<THREADS>(
            engine->gpu, count + 1, 12 * VC_GLOBAL_COST,
            RunningSums<Items, TAKES>{items, count, sums, total ? answer : bases + sums.blocks}));
        if (total) {
            VC_TRY(vc_gpu_wait(engine->gpu));
            *total = *answer;
        }
        return VICINAL_OK;
    }

    template <class Items>
    vicinal_status sum_and_take(int64_t count, const Items &items,
                                vc_counter *total = nullptr) const {
        VC_TRY(sum<false>(count, items, total));
        return sum<true>(count, items);
    }
};

struct StretchCounts {
    uint32_t *cursors;

    __device__ vc_counter count(uint32_t i) const { return cursors[i]; }
    __device__ void take(uint32_t i, vc_counter before, vc_counter) const {
        cursors[i] = (uint32_t)before;
    }
};

/* The lookbacks of open lines' heads are left as they were filled: with no earlier strand. */
template <bool ARE_LINES> struct MeasureStrands {
    vc_outlines o;
    uint32_t count;
    Lookback *backs;

    __device__ void operator()(int64_t i) const {
        if (i < count) {
            const vc_strand strand = o.strands[i] = ARE_LINES
                                                        ? vc_walk_squares(&o, (uint32_t)i, false, 0)
                                                        : vc_measure_corners(&o, (uint32_t)i);
            if (strand.next != VC_NO_STRAND) {
                *(uint2 *)&backs[strand.next].earlier = {(uint32_t)i, strand.points};
            }
            *(uint2 *)&backs[i].least = {(uint32_t)i, 0};
        }
    }
};

/* Two lookbacks with the same least strand overlap, and so have seen all of a closed outline. A
 * round is skipped if the one before has changed nothing, since both arrays are then alike. */
struct JoinStrands {
    const Lookback *from;
    Lookback *to;
    uint32_t count;
    uint32_t *is_busy;
    int round;

    __device__ void operator()(int64_t i) const {
        if (i >= count || (round > 0 && !is_busy[round - 1])) {
            return;
        }
        Lookback own = from[i];
        if (own.earlier != VC_NO_STRAND && !is_busy[round]) {
            is_busy[round] = 1;
        }
        for (int hop = 0; hop < HOPS && own.earlier != VC_NO_STRAND; hop++) {
            const Lookback other = from[own.earlier];
            own.earlier = other.least == own.least ? VC_NO_STRAND : other.earlier;
            if (other.least < own.least ||
                (other.earlier == VC_NO_STRAND && other.least != own.least)) {
                own.least = other.least;
                own.before = own.span + other.before;
            }
            own.span += other.span;
        }
        to[i] = own;
    }
};

/* An outline's last strand tells its head how many points it has. */
struct PlaceStrands {
    vc_outlines o;
    const Lookback *backs;
    uint32_t count;

    __device__ void operator()(int64_t i) const {
        if (i >= count) {
            return;
        }
        const Lookback back = backs[i];
        const vc_strand strand = o.strands[i];
        o.places[i].head = back.least;
        if (back.least != i) {
            o.places[i].before = back.before;
        }
        if (strand.next == back.least || strand.next == VC_NO_STRAND) {
            o.places[back.least].before =
                (back.before + strand.points) | (strand.next == back.least ? VC_IS_CLOSED : 0);
        }
    }
};

struct OutlineHeads {
    vc_outlines o;

    __device__ vc_counter count(uint32_t i) const { return vc_heads_outline(&o, i); }

    __device__ void take(uint32_t i, vc_counter before, vc_counter) const {
        if (vc_heads_outline(&o, i)) {
            o.listed[before] = {i, o.heights ? 0 : vc_region_within(&o.parts, vc_start_of(&o, i)),
                                o.places[i].before, 0};
        } else if (o.places[i].head == i) {
            o.places[i].before = VC_NO_STRAND;
        }
    }
};

struct StrandPoints {
    const vc_strand *strands;

    __device__ vc_counter count(uint32_t i) const { return strands[i].points; }
    __device__ void take(uint32_t, vc_counter, vc_counter) const {}
};

/* A pass of a radix sort. */
struct SplitRings {
    const vc_listed_outline *from;
    vc_listed_outline *to;
    int bit;

    __device__ vc_counter count(uint32_t i) const { return !(from[i].group >> bit & 1); }

    __device__ void take(uint32_t i, vc_counter before, vc_counter all) const {
        to[count(i) ? before : all + i - before] = from[i];
    }
};

struct GroupByObject {
    vc_outlines o;
    uint32_t count;

    __device__ void operator()(int64_t i) const {
        if (i < count) {
            vc_group_by_object(&o, i);
        }
    }
};

struct OutlinePoints {
    vc_outlines o;

    __device__ vc_counter count(uint32_t i) const { return o.listed[i].points & ~VC_IS_CLOSED; }

    __device__ void take(uint32_t i, vc_counter before, vc_counter) const {
        vc_number_outline(&o, i, (uint32_t)before);
    }
};

template <bool ARE_LINES> struct WriteStrands {
    vc_outlines o;
    uint32_t count;

    __device__ void operator()(int64_t i) const {
        if (i <= o.to.count) {
            vc_describe_outline(&o, ARE_LINES, i);
        }
        if (i < count) {
            vc_write_strand(&o, ARE_LINES, o.to.x, (uint32_t)i);
        }
    }
};

/* A line that has no upper left bend soon leaves its mesh. Rings pass each corner four times at
 * most.
 */
double walk_cost(vc_gpu *gpu, const vc_outlines &o, uint32_t strands) {
    constexpr double STEP = 6 * VC_GLOBAL_COST + 30;
    return o.heights ? 4 * VC_STRAND_GRID * (STEP + 200 + 40 * vc_gpu_limits(gpu)->fp64_cost)
                     : vc_uneven_cost(gpu, strands, VC_MOST_STRAND_STEPS * STEP,
                                      4 * STEP * (double)o.lines * (double)o.parts.pitch);
}

vicinal_status list_strands(OutlineWork &work, vc_outlines &o, uint32_t &count,
                            Lookback *(&backs)[2]) {
    const vc_engine *engine = work.engine;
    const int64_t stretches = vc_stretch_count(&o);
    vc_counter total = 0;
    VC_TRY(VcRoom::lay_out(engine, VC_SELECTION_STORE, [&](VcRoom &room) {
        room.take(work.tally, 1);
        room.take(o.firsts, stretches + 1);
        room.take(work.bases, stretches / THREADS + 2);
        room.take(o.busy_steps, o.level_count ? stretches / o.level_count : 0);
        room.take(o.outer_rings, o.parts.count);
        room.take(o.corners, o.lines * o.parts.pitch);
    }));
    VC_TRY(
        vc_gpu_fill(engine->gpu, work.tally, 0, (size_t)((char *)work.bases - (char *)work.tally)));
    VC_TRY(vc_scan_sites(engine->gpu, o, false));
    VC_TRY(work.sum_and_take(stretches, StretchCounts{o.firsts + 1}, &total));
    VC_TRY(total <= VC_MOST_OUTLINE_POINTS ? VICINAL_OK : vc_refuse_outlines(engine->context));
    count = (uint32_t)total;
    VC_TRY(VcRoom::lay_out(engine, VC_WORK_STORE, [&](VcRoom &room) {
        room.take(work.bases, count / THREADS + 2);
        room.take(o.keys, count);
        room.take(o.strands, count);
        room.take(o.places, count);
        room.take(backs[0], count);
        room.take(backs[1], count);
    }));
    return vc_scan_sites(engine->gpu, o, true);
}

vicinal_status join_strands(const OutlineWork &work, const vc_outlines &o, uint32_t count,
                            Lookback *const (&backs)[2]) {
    vc_gpu *gpu = work.engine->gpu;
    VC_TRY(o.heights ? vc_gpu_fill(gpu, backs[0], 0xff, count * sizeof(Lookback)) : VICINAL_OK);
    VC_TRY(o.heights ? vc_for_each<128>(gpu, count, walk_cost(gpu, o, count),
                                        MeasureStrands<true>{o, count, backs[0]})
                     : vc_for_each<128>(gpu, count, walk_cost(gpu, o, count),
                                        MeasureStrands<false>{o, count, backs[0]}));
    int round = 0;
    for (int64_t seen = 1; seen < 2 * (int64_t)count; seen *= HOPS + 1, round++) {
        VC_TRY(vc_for_each(
            gpu, count, HOPS * 20 * VC_GLOBAL_COST,
            JoinStrands{backs[round % 2], backs[!(round % 2)], count, work.tally->is_busy, round}));
    }
    return vc_for_each(gpu, count, 20 * VC_GLOBAL_COST, PlaceStrands{o, backs[round % 2], count});
}

vicinal_status sort_rings(const OutlineWork &work, vc_outlines &o, uint32_t count, uint32_t groups,
                          vc_listed_outline *&spare) {
    for (int bit = 0; groups && bit < vc_bit_length(groups - 1); bit++) {
        VC_TRY(work.sum_and_take(count, SplitRings{o.listed, spare, bit}));
        vc_listed_outline *const sorted = spare;
        spare = o.listed;
        o.listed = sorted;
    }
    return VICINAL_OK;
}

} // namespace

vicinal_status vc_outlines_cuda(const vc_engine *engine, vc_outlines *outlines, vc_result *result) {
    vc_gpu *gpu = engine->gpu;
    vc_outlines &o = *outlines;
    OutlineWork work = {engine};
    Lookback *backs[2] = {};
    uint32_t strands = 0;
    vc_counter count = 0;
    vc_counter length = 0;
    engine->context->part.share = 0;
    VC_TRY(vc_gpu_mailbox(gpu, (void **)&work.answer));
    VC_TRY(list_strands(work, o, strands, backs));
    VC_TRY(join_strands(work, o, strands, backs));
    if (4 * (double)o.lines * (o.cols + 1) > VC_MOST_OUTLINE_POINTS) {
        VC_TRY(work.sum<false>(strands, StrandPoints{o.strands}, &length));
        VC_TRY(length <= VC_MOST_OUTLINE_POINTS ? VICINAL_OK : vc_refuse_outlines(engine->context));
    }
    /* The lookbacks are done with, and have room for the list. */
    static_assert(sizeof(Lookback) == sizeof(vc_listed_outline));
    o.listed = (vc_listed_outline *)backs[0];
    vc_listed_outline *spare = (vc_listed_outline *)backs[1];
    VC_TRY(work.sum_and_take(strands, OutlineHeads{o}, &count));
    VC_TRY(sort_rings(work, o, (uint32_t)count, o.parts.count, spare));
    if (o.objects.labels) {
        VC_TRY(vc_for_each(gpu, (int64_t)count, 20 * VC_GLOBAL_COST,
                           GroupByObject{o, (uint32_t)count}));
        VC_TRY(sort_rings(work, o, (uint32_t)count, o.objects.count, spare));
    }
    VC_TRY(work.sum_and_take((int64_t)count, OutlinePoints{o}, &length));
    const vicinal_contours shape = vc_outline_shape(&o, (int64_t)count, (int64_t)length);
    VC_TRY(vc_claim(result, &shape, &o.to));
    return o.heights ? vc_for_each<128>(gpu, strands + 1, walk_cost(gpu, o, strands),
                                        WriteStrands<true>{o, strands})
                     : vc_for_each<128>(gpu, strands + 1, walk_cost(gpu, o, strands),
                                        WriteStrands<false>{o, strands});
}
