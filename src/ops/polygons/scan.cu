/* Scanning the sites on the GPU. A warp takes a stretch of a line, and goes along it twice: to
 * count its strands, and to list them. As on the CPU, a stretch's entry in `firsts` is one place on
 * until the listing has raised it to the next one's. */
#include "ops/polygons/scan.cuh"
#include "ops/polygons/strands.h"

namespace {

constexpr int STEPS = VC_STRETCH / VC_WARP;

/* A warp's stretch, among rows that are counted through all layers. */
struct WarpStretch {
    uint32_t row;
    int32_t first, end;

    __device__ WarpStretch(const vc_outlines &o, int64_t thread, int32_t sites) {
        const uint32_t warp = (uint32_t)(thread / VC_WARP);
        row = warp / o.stretches;
        first = (int32_t)(warp - row * o.stretches) * VC_STRETCH;
        end = min(first + VC_STRETCH, sites);
    }

    __device__ uint32_t *cursor(const vc_outlines &o, uint32_t line) const {
        return o.firsts + (int64_t)line * o.stretches + first / VC_STRETCH + 1;
    }
};

/* Gives the warp's strands. With `lists` it writes their keys from `next` on. */
__device__ __forceinline__ uint32_t take_starts(const vc_outlines &o, bool lists, uint32_t next,
                                                uint32_t line, int32_t x, unsigned starts) {
    const uint32_t own = __popc(starts);
    const uint32_t up_to = vc_warp_running_sum(own);
    if (lists) {
        vc_list_strands(o.keys + next + up_to - own, line, x, starts);
    }
    return __shfl_sync(VC_ALL_LANES, up_to, VC_WARP - 1);
}

template <bool LISTS> struct ScanCorners {
    vc_outlines o;

    __device__ void operator()(int64_t thread) const {
        const WarpStretch s(o, thread, o.cols + 1);
        if (s.row >= o.lines) {
            return;
        }
        const int64_t start = s.row * o.parts.pitch;
        uint32_t count = LISTS ? *s.cursor(o, s.row) : 0;
        uint32_t newest = 0;
#pragma unroll 4
        for (int32_t x = s.first + vc_lane(); !LISTS && x < s.end; x += VC_WARP) {
            newest = max(newest, o.parts.labels[start - o.parts.pitch + x]);
        }
        newest = ~vc_warp_min(~newest);
#pragma unroll 4
        for (int32_t left = s.first; left < s.end; left += VC_WARP) {
            const int32_t x = left + vc_lane();
            uint32_t code = 0;
            if (x < s.end && LISTS) {
                code = o.corners[start + x];
            } else if (x < s.end) {
                code = vc_corner_code(o.parts.labels + start + x, o.parts.pitch, s.row, x, newest);
                o.corners[start + x] = (uint16_t)code;
            }
            if (!LISTS) {
                count += __popc(code >> VC_TURN_BITS);
            } else if (__any_sync(VC_ALL_LANES, code >> VC_TURN_BITS)) {
                count += take_starts(o, true, count, s.row, x, code >> VC_TURN_BITS);
            }
        }
        count = LISTS ? count : vc_warp_reduce(count, [](uint32_t a, uint32_t b) { return a + b; });
        __syncwarp();
        if (vc_lane() == 0) {
            *s.cursor(o, s.row) = count;
        }
    }
};

struct ScanSquares {
    vc_outlines o;
    uint32_t rows; /* in all layers */
    bool lists;

    /* Gives the `edges` of vc_square_starts. */
    __device__ unsigned edges_at(int64_t layer, int32_t y, int32_t x) const {
        unsigned edges = 0;
#pragma unroll 1
        for (unsigned i = 0; i < 2 * VC_HEADINGS; i++) {
            const unsigned heading = i / 2;
            const unsigned corner = heading + i % 2 * 3;
            edges |= (unsigned)isnan(vc_height_at(
                         &o.source, layer, y + vc_corner_down(corner) - vc_step_down(heading),
                         x + vc_corner_across(corner) - vc_step_across(heading)))
                     << heading;
        }
        return edges;
    }

    /* Gives whether any strands start. Only the first lane touches a cursor. */
    __device__ bool scan_levels(const WarpStretch &s, int64_t layer, int32_t y, int32_t x,
                                const double (&around)[VC_HEADINGS], uint32_t first,
                                uint32_t end) const {
        const unsigned edges = first < end ? edges_at(layer, y, x) : 0;
        bool is_busy = false;
        for (uint32_t i = vc_warp_min(first < end ? first : UINT32_MAX); i != UINT32_MAX;
             i = vc_warp_min(max(first, i + 1) < end ? max(first, i + 1) : UINT32_MAX)) {
            const uint32_t line = vc_line_of(&o, layer, i, y);
            const unsigned starts =
                first < end ? vc_square_starts(around, o.levels[i].height, line, x, edges) : 0;
            if (__any_sync(VC_ALL_LANES, starts)) {
                uint32_t *cursor = s.cursor(o, line);
                const uint32_t next = __shfl_sync(VC_ALL_LANES, vc_lane() ? 0 : *cursor, 0);
                const uint32_t count = take_starts(o, lists, next, line, x, starts);
                if (vc_lane() == 0) {
                    *cursor = next + count;
                }
                is_busy = true;
            }
        }
        return is_busy;
    }

    __device__ void operator()(int64_t thread) const {
        const WarpStretch s(o, thread, o.cols - 1);
        const int64_t layer = s.row / (uint32_t)o.rows;
        const int32_t y = (int32_t)(s.row % (uint32_t)o.rows);
        if (s.row >= rows || y + 1 == o.rows || s.first >= s.end) {
            return;
        }
        uint32_t *const noted = o.busy_steps + thread / VC_WARP;
        uint32_t busy = 0;
        for (int i = 0; !lists && i < 2 * STEPS && s.first + i / 2 * VC_WARP < s.end;
             i += VC_WARP) {
            const int own = i + vc_lane();
            vc_prefetch_line(vc_cell_at(&o.source.cells, layer, y + own % 2,
                                        min(s.first + own / 2 * VC_WARP, s.end)));
        }
        for (uint32_t steps = lists ? *noted
                                    : UINT32_MAX >> (STEPS - 1 - (s.end - s.first - 1) / VC_WARP);
             steps; steps &= steps - 1) {
            const int32_t x = s.first + (__ffs((int)steps) - 1) * VC_WARP + vc_lane();
            double around[VC_HEADINGS];
            double least = INFINITY;
            double most = -INFINITY;
            bool is_valid = true;
            VC_UNROLL for (unsigned i = 0; i < VC_HEADINGS; i++) {
                around[i] =
                    vc_height_at(&o.source, layer, y + vc_corner_down(i), x + vc_corner_across(i));
                least = fmin(least, around[i]);
                most = fmax(most, around[i]);
                is_valid &= !isnan(around[i]);
            }
            const uint32_t first = vc_first_level(&o, least);
            const bool is_crossed =
                is_valid && first < o.level_count && o.levels[first].height < most;
            if (__any_sync(VC_ALL_LANES, is_crossed) &&
                scan_levels(s, layer, y, x, around, first,
                            is_crossed ? vc_first_level(&o, most) : 0)) {
                busy |= steps & -steps;
            }
        }
        if (!lists && vc_lane() == 0) {
            *noted = busy;
        }
    }
};

struct WidenRange {
    vc_source source;
    vc_box box;
    vc_counter *keys; /* the complement of the least height's, and the greatest height's */

    __device__ void operator()(int64_t thread) const {
        const int64_t across = vc_ceil_div(box.cols, VC_STRETCH);
        const int64_t row = thread / VC_WARP / across;
        const int32_t first = (int32_t)(thread / VC_WARP % across) * VC_STRETCH + vc_lane();
        uint64_t least = UINT64_MAX;
        uint64_t most = 0;
        for (int i = 0; row < box.layers * box.rows && i < STEPS; i++) {
            const double height = vc_height_at(&source, row / box.rows, (int32_t)(row % box.rows),
                                               first + i * VC_WARP);
            const uint64_t key = vc_key_of(vc_double_bits(height), VICINAL_FLOAT64);
            least = isnan(height) || key > least ? least : key;
            most = isnan(height) || key < most ? most : key;
        }
        least = vc_warp_min(least);
        most = ~vc_warp_min(~most);
        if (vc_lane() == 0) {
            vc_atomic_raise(keys, ~least);
            vc_atomic_raise(keys + 1, most);
        }
    }
};

} // namespace

vicinal_status vc_scan_sites(vc_gpu *gpu, const vc_outlines &o, bool lists) {
    const uint32_t rows = o.level_count ? o.lines / o.level_count : o.lines;
    const int64_t threads = (int64_t)rows * o.stretches * VC_WARP;
    const double steps = (double)vc_min(o.cols / VC_WARP + 1, STEPS);
    if (o.heights) {
        const double level = 4 * VC_GLOBAL_COST + 60 + 8 * vc_gpu_limits(gpu)->fp64_cost;
        return vc_for_each<128>(gpu, threads, steps * level * (10 + o.level_count),
                                ScanSquares{o, rows, lists});
    }
    const double cost = steps * (6 * VC_GLOBAL_COST + 100);
    return lists ? vc_for_each<128>(gpu, threads, cost, ScanCorners<true>{o})
                 : vc_for_each<128>(gpu, threads, cost, ScanCorners<false>{o});
}

vicinal_status vc_height_range_cuda(const vc_engine *engine, const vc_source *source,
                                    const vc_box *box, double range[2]) {
    vc_gpu *gpu = engine->gpu;
    vc_counter keys[2];
    WidenRange widen = {*source, *box, nullptr};
    VC_TRY(vc_gpu_scratch(gpu, sizeof keys, (char **)&widen.keys));
    VC_TRY(vc_clear(gpu, widen.keys, 2));
    VC_TRY(vc_for_each(gpu, vc_box_pieces(box, 1, 1, VC_STRETCH) * VC_WARP,
                       STEPS * (2 * VC_GLOBAL_COST + 100 + 4 * vc_gpu_limits(gpu)->fp64_cost),
                       widen));
    VC_TRY(vc_gpu_read(gpu, keys, widen.keys, sizeof keys));
    for (int i = 0; keys[1] && i < 2; i++) {
        range[i] = vc_key_value(i ? keys[i] : ~keys[i], VICINAL_FLOAT64);
    }
    return VICINAL_OK;
}
