/* Window sums from 32-bit tables in shared memory, for any window whose outline is not too long.
 * A tile takes a pass for its valid cells, if it has holes and they must be counted, and then one
 * for each digit of its cells. A tile that needs more than three stays open. */
#include "sums/cuda/outline_cells.cuh"
#include "sums/cuda/outline_results.cuh"

namespace {

constexpr int RUN = VC_OUTLINE_RUN;
constexpr int MOST_PASSES = 3;
constexpr int COUNTING = -1; /* the pass before those of the digits */
constexpr int BATCH = 4;     /* the results that are finished at once */

template <class Cells> struct outline_parameters {
    vc_focal_job job;
    Cells cells;
    VcSumEnding ending;
    uint32_t across, down;
    uint8_t *open_flags;
    vc_outline outline;
};

/* A thread's results: one column of a band. */
template <class Cells> struct Band {
    static constexpr int LANES = Cells::LANES;
    static constexpr bool IS_FLOAT = std::is_same_v<Cells, VcFloatCells>;

    const outline_parameters<Cells> &p;
    const VcOutlineTable &table;
    const vc_box &box;
    int row, col; /* in the tile */
    bool has_holes, is_counted;
    /* A bit for each row. */
    uint64_t valid[LANES], positive[LANES];

    __device__ __forceinline__ const uint32_t *own() const {
        return table.words + col * p.outline.pitch + row;
    }

    __device__ __forceinline__ bool is_inside() const {
        return vc_lane() < p.outline.strip_cols && col < box.cols;
    }

    /* The table holds the loaded words. */
    __device__ __forceinline__ void note_centers() {
        const vc_footprint &footprint = p.job.footprint;
        const uint32_t *centers =
            own() + (footprint.reach_cols + 1) * p.outline.pitch + footprint.reach_rows + 1;
        for (int first = 0; is_inside() && first < p.outline.band_rows; first += RUN) {
            uint32_t valids = 0;
            uint32_t positives = 0;
            VC_UNROLL for (int i = 0; i < RUN; i++) {
                valids += Cells::valid(centers[first + i]) << i;
                positives += Cells::positive(centers[first + i]) << i;
            }
            VC_UNROLL for (int lane = 0; lane < LANES; lane++) {
                valid[lane] |= (uint64_t)(valids >> 16 * lane & 0xff) << first;
                positive[lane] |= (uint64_t)(positives >> 16 * lane & 0xff) << first;
            }
        }
    }

    __device__ __forceinline__ static uint32_t lane_of(uint32_t word, int lane) {
        return LANES == 1 ? word : word >> 16 * lane & UINT16_MAX;
    }

    template <int COUNT>
    __device__ __forceinline__ VcSumResults<COUNT> results(int first, int lane,
                                                           const uint32_t *counts) const {
        const vc_focal_spec &spec = p.job.spec;
        const int top = lane * p.outline.rows + row + first;
        const int64_t y = box.row + top;
        const int64_t x = box.col + col;
        const bool is_plain = !has_holes && spec.cells >= spec.min_valid && !spec.top && !spec.left;
        const auto bits_of = [&](const uint64_t (&rows)[LANES]) {
            return (unsigned)((rows[0] + (lane ? rows[LANES - 1] - rows[0] : 0)) >> first);
        };
        VcSumResults<COUNT> r = {p.job,
                                 p.ending,
                                 vc_target_at(&p.job.target, box.layer, y, x),
                                 is_inside() ? min(max((int)box.rows - top, 0), COUNT) : 0,
                                 is_counted,
                                 is_plain,
                                 has_holes ? bits_of(valid) : ~0U,
                                 bits_of(positive)};
        if (!is_plain && x >= spec.left && x < spec.right) {
            r.kept = (unsigned)vc_bit_range(spec.top - y, spec.bottom - y);
        }
        VC_UNROLL for (uint32_t &count : r.counts) { count = spec.cells; }
        if (is_counted) {
            VC_UNROLL for (int i = 0; i < COUNT; i++) { r.counts[i] = lane_of(counts[first + i], lane); }
        }
        return r;
    }

    __device__ __forceinline__ void finish(int first, const uint32_t (&sums)[RUN],
                                           const uint32_t *counts) const {
        if constexpr (LANES == 2) {
#pragma unroll 1
            for (int lane = 0; lane < LANES; lane++) {
                uint32_t own_sums[RUN];
                VC_UNROLL for (int i = 0; i < RUN; i++) { own_sums[i] = lane_of(sums[i], lane); }
                results<RUN>(first, lane, counts).of_classes(own_sums);
            }
        } else {
            vc_total totals[RUN];
            VC_UNROLL for (int i = 0; i < RUN; i++) { totals[i] = {(double)(int32_t)sums[i], 0}; }
            results<RUN>(first, 0, counts).of_totals(totals);
        }
    }

    /* `uppers` has the sums of the digits so far, and `sum` this digit's in the row before. */
    __device__ __forceinline__ void add_digit(const VcFloatCells &cells, int pass, int first,
                                              uint32_t (&sums)[RUN], int64_t &sum,
                                              const uint32_t *counts, int64_t *uppers) const {
        const double unit = vc_power_of_two(cells.low);
        const double upper_unit = vc_power_of_two(cells.low + cells.digit_bits);
#pragma unroll 1
        for (int at = first; at < first + RUN; at += BATCH) {
            int64_t whole[BATCH];
            VC_UNROLL for (int i = 0; i < BATCH; i++) {
                whole[i] = sum += (int32_t)(sums[i] - (uint32_t)sum);
                sums[i] = sums[BATCH + i];
            }
            if (pass + 1 < cells.passes) {
                VC_UNROLL for (int i = 0; i < BATCH; i++) {
                    uppers[at + i] = whole[i] + (pass ? uppers[at + i] << cells.digit_bits : 0);
                }
                continue;
            }
            vc_total totals[BATCH];
            VC_UNROLL for (int i = 0; i < BATCH; i++) { totals[i] = {(double)whole[i] * unit, 0}; }
            if (pass) {
                VC_UNROLL for (int i = 0; i < BATCH; i++) {
                    totals[i] = vc_total_of_two((double)uppers[at + i] * upper_unit, totals[i].high);
                }
            }
            results<BATCH>(at, 0, counts).of_totals(totals);
        }
    }

    __device__ __forceinline__ void descend(const Cells &cells, int pass, uint32_t *counts,
                                            int64_t *uppers) const {
        int64_t sum = 0;
        if constexpr (IS_FLOAT) {
            const int bits = pass ? cells.digit_bits : cells.bits - (cells.passes - 1) * cells.digit_bits;
            if (pass != COUNTING && bits + vc_bit_length(p.job.spec.cells) > 30 && is_inside()) {
                sum = table.whole_sum(own());
            }
        }
#pragma unroll 1
        for (int first = 0; first < min(p.outline.band_rows, (int)box.rows - row); first += RUN) {
            uint32_t sums[RUN];
            table.gather(own(), first, sums);
            if (pass == COUNTING) {
                VC_UNROLL for (int i = 0; i < RUN; i++) { counts[first + i] = sums[i]; }
            } else if constexpr (IS_FLOAT) {
                add_digit(cells, pass, first, sums, sum, counts, uppers);
            } else {
                finish(first, sums, counts);
            }
        }
    }
};

template <class Cells>
__global__ void __launch_bounds__(VC_OUTLINE_WARPS *VC_WARP, 2)
    outline_tiles(const outline_parameters<Cells> p, int64_t first_block) {
    extern __shared__ uint32_t outline_words[];
    const vc_outline &outline = p.outline;
    const vc_box &whole = p.job.target.box;
    /* Neighboring blocks take the layers of one place, since those may share cache lines. */
    const uint32_t block = (uint32_t)first_block + blockIdx.x;
    const uint32_t place = block / (uint32_t)whole.layers;
    const uint32_t layer = block % (uint32_t)whole.layers;
    const int64_t top = (int64_t)(place / p.across) * outline.rows * Cells::LANES;
    const int64_t left = (int64_t)(place % p.across) * outline.cols;
    const vc_box box = {whole.layer + layer, whole.row + top, whole.col + left, 1,
                        vc_min(outline.rows * Cells::LANES, whole.rows - top),
                        vc_min(outline.cols, whole.cols - left)};
    const VcOutlineTable table = {p.job, outline, outline_words};
    Cells cells = p.cells;
    Band<Cells> band = {p, table, box, vc_warp() / outline.strips * outline.band_rows,
                        vc_warp() % outline.strips * outline.strip_cols + vc_lane()};
    uint32_t counts[VC_OUTLINE_WARP_ROWS];
    int64_t uppers[Band<Cells>::IS_FLOAT ? VC_OUTLINE_WARP_ROWS : 1];
#pragma unroll 1
    for (int pass = COUNTING; pass == COUNTING || pass < cells.passes; pass++) {
        const bool has_holes = __syncthreads_or(cells.load(table, box, pass == COUNTING));
        if (pass == COUNTING) {
            if (p.open_flags && threadIdx.x == 0) {
                p.open_flags[layer * p.across * p.down + place] = !cells.passes;
            }
            if (!cells.passes) {
                return;
            }
            band.has_holes = has_holes;
            band.is_counted = has_holes && p.job.spec.needs_count;
            if ((has_holes || p.job.spec.is_habitat) && band.row < outline.rows) {
                band.note_centers();
            }
            pass += !band.is_counted;
        }
        if (pass == COUNTING) {
            table.integrate([](uint32_t word) { return Cells::valid(word); });
        } else {
            table.integrate([&](uint32_t word) { return cells.digit(word, pass); });
        }
        if (band.row < outline.rows && band.col - vc_lane() < box.cols) {
            band.descend(cells, pass, counts, uppers);
        }
        __syncthreads();
    }
}

template <class Cells>
vicinal_status launch(vc_gpu *gpu, const vc_focal_job &job, const vc_footprint &footprint,
                      Cells cells, vc_open_tiles *open) {
    outline_parameters<Cells> p = {job, cells};
    const vc_outline &outline = p.outline;
    const vc_box &box = job.target.box;
    vc_focal_spec &spec = p.job.spec;
    if (!vc_plan_outline(gpu, &footprint, &box, Cells::LANES, &p.outline)) {
        return VICINAL_OK;
    }
    spec.needs_count &= spec.stat != VICINAL_STAT_COUNT;
    const int32_t most = spec.rounds ? (int32_t)vc_type_max(job.target.type) : 0;
    p.ending = {vc_type_size(job.target.type), 1.0 / spec.cells,
                vc_habitat_threshold(&spec, spec.cells),
                vc_type_is_signed(job.target.type) ? -most - 1 : 0, most};
    p.across = (uint32_t)vc_ceil_div(box.cols, outline.cols);
    p.down = (uint32_t)vc_ceil_div(box.rows, outline.rows * Cells::LANES);
    const int64_t tiles = box.layers * p.down * p.across;
    if (Band<Cells>::IS_FLOAT) {
        VC_TRY(vc_gpu_scratch(gpu, (size_t)vc_round_up(tiles, 4096), (char **)&p.open_flags));
    }
    *open = {p.open_flags, outline.rows * Cells::LANES, outline.cols, (size_t)tiles};
    const int words = (outline.width + 1) * outline.pitch; /* a strip's spare lane reads one more */
    const double search = 2.0 * VC_GLOBAL_COST * vc_bit_length((uint64_t)spec.range_count);
    const double cost =
        (1 + (Band<Cells>::IS_FLOAT ? MOST_PASSES : 1)) *
            (words * Cells::LANES * (VC_GLOBAL_COST + 80 + search) +
             (double)outline.rows * outline.cols * 12 * outline.ends[VC_LONE_CORNERS]) +
        (double)open->rows * open->cols * (100 + 30 * vc_gpu_limits(gpu)->fp64_cost);
    const int warps = outline.strips * outline.bands;
    const vc_launch description = {(const void *)outline_tiles<Cells>, tiles,
                                   (warps > VC_OUTLINE_WARPS / 2 ? 2 : 1) * VC_OUTLINE_WARPS / 2 * VC_WARP,
                                   words * sizeof(uint32_t), cost};
    vc_note_method(vc_gpu_context(gpu), "outline_tiles");
    return vc_gpu_launch(gpu, &description, &p);
}

} // namespace

bool vc_outline_tiles_round(const vc_gpu *gpu, const vc_grid *grid) {
    const vc_focal_plan *plan = (const vc_focal_plan *)grid->plan;
    vc_outline outline;
    return plan->spec.stat != VICINAL_STAT_COUNT && vc_type_size(grid->source.type) <= 2 &&
           vc_type_size(grid->targets->type) <= 2 &&
           vc_plan_outline(gpu, &plan->footprint, &grid->targets->box, 1, &outline);
}

vicinal_status vc_outline_tiles(vc_gpu *gpu, const vc_focal_job *job, const vc_footprint *footprint,
                                vc_open_tiles *open) {
    if (job->spec.has_classes || job->spec.stat == VICINAL_STAT_COUNT) {
        return launch(gpu, *job, *footprint, VcClassCells{}, open);
    }
    if (vc_type_size(job->source.type) <= 2) {
        return launch(gpu, *job, *footprint, VcShortCells{}, open);
    }
    /* The sum of all digits but the last must be exact in a double. */
    const int bits = 31 - vc_bit_length(vc_max(footprint->turnover, 2 * footprint->reach_cols + 1));
    const int most = (int)vc_min(vc_min(MOST_PASSES * bits, 63), 53 + bits - vc_bit_length(footprint->cells));
    return launch(gpu, *job, *footprint, VcFloatCells{bits, most}, open);
}
