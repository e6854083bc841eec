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
    static constexpr int WORDS = Cells::WRAPS ? 2 : 1; /* of the sums of a row's lanes */
    static constexpr int LANE_BITS = 32 / LANES;
    static constexpr bool IS_FLOAT = std::is_same_v<Cells, VcFloatCells>;

    /* What the passes so far have left for the last one. It lies in local memory. */
    struct Earlier {
        uint32_t valid[LANES], kept[LANES]; /* a bit for each row; set only with VC_MAY_LACK */
        uint32_t counts[WORDS][VC_OUTLINE_WARP_ROWS];
        int64_t uppers[IS_FLOAT ? VC_OUTLINE_WARP_ROWS : 1]; /* the sums of the digits */
    };

    const outline_parameters<Cells> &p;
    const VcOutlineTable &table;
    const uint32_t *own; /* the table at the first result */
    char *out;
    int rows;      /* of the tile, from the first result on; 0 if the column has no results */
    int walk;      /* the rows that the warp goes down */
    unsigned mode; /* the flags of VcSumResults */
    uint32_t positive[LANES]; /* a bit for each row */

    __device__ __forceinline__ Band(const outline_parameters<Cells> &given,
                                    const VcOutlineTable &of_block, const vc_box &box,
                                    bool has_holes, Earlier &earlier)
        : p(given), table(of_block) {
        const vc_outline &outline = p.outline;
        const vc_focal_spec &spec = p.job.spec;
        const int row = vc_warp() / outline.tile.strips * outline.tile.band_rows;
        const int left = vc_warp() % outline.tile.strips * outline.tile.strip_cols;
        const int col = left + vc_lane();
        const int64_t x = box.col + col;
        own = table.words + col * outline.tile.pitch + row;
        out = vc_target_at(&p.job.target, box.layer, box.row + row, x);
        walk = row < outline.tile.rows && left < box.cols
                   ? min(outline.tile.band_rows, (int)box.rows - row)
                   : 0;
        rows = walk > 0 && vc_lane() < outline.tile.strip_cols && col < box.cols
                   ? (int)box.rows - row
                   : 0;
        mode =
            (has_holes && spec.needs_count ? VC_IS_COUNTED : 0) |
            (has_holes || spec.cells < spec.min_valid || spec.top || spec.left ? VC_MAY_LACK : 0);
        if (mode & VC_MAY_LACK) {
            uint32_t valid[LANES];
            note_centers(valid, [](uint32_t word) { return Cells::valid(word); });
            VC_UNROLL for (int lane = 0; lane < LANES; lane++) {
                const int64_t y = box.row + row + lane * outline.tile.rows;
                earlier.valid[lane] = valid[lane];
                earlier.kept[lane] = x < spec.left || x >= spec.right
                                         ? 0
                                         : (uint32_t)vc_bit_range(spec.top - y, spec.bottom - y);
            }
        }
        if (spec.is_habitat) {
            note_centers(positive, [](uint32_t word) { return Cells::positive(word); });
        }
    }

    /* The table holds the loaded words. */
    template <class Test>
    __device__ __forceinline__ void note_centers(uint32_t (&bits)[LANES], Test test) {
        const vc_footprint &footprint = p.job.footprint;
        const uint32_t *centers =
            own + (footprint.reach_cols + 1) * p.outline.tile.pitch + footprint.reach_rows + 1;
        VC_UNROLL for (uint32_t &of_lane : bits) { of_lane = 0; }
#pragma unroll 1
        for (int first = 0; first < min(walk, rows); first += RUN) {
            uint32_t found = 0;
            VC_UNROLL for (int i = 0; i < RUN; i++) { found += test(centers[first + i]) << i; }
            VC_UNROLL for (int lane = 0; lane < LANES; lane++) {
                bits[lane] |= (found >> LANE_BITS * lane & 0xff) << first;
            }
        }
    }

    template <int COUNT>
    __device__ __forceinline__ VcSumResults<COUNT>
    results(int first, int lane, uint32_t is_positive, const Earlier &earlier) const {
        const int row = lane * p.outline.tile.rows + first;
        VcSumResults<COUNT> r = {p.job,
                                 p.ending,
                                 vc_offset(out, row, p.ending.row_stride),
                                 rows - row,
                                 mode,
                                 UINT32_MAX,
                                 is_positive >> first,
                                 UINT32_MAX,
                                 earlier.counts[lane % WORDS] + first,
                                 lane / WORDS * 16};
        if (mode & VC_MAY_LACK) {
            r.valid = earlier.valid[lane] >> first;
            r.kept = earlier.kept[lane] >> first;
        }
        return r;
    }

    /* Takes the sums of 16-bit lanes, or of one. Widened lanes come as the even and the odd ones.
     */
    __device__ __forceinline__ void take(int pass, int first, int word, const uint32_t (&sums)[RUN],
                                         Earlier &earlier) const {
        uint32_t *counts = earlier.counts[word];
        if (pass == COUNTING) {
            VC_UNROLL for (int i = 0; i < RUN; i++) { counts[first + i] = sums[i]; }
        } else if constexpr (Cells::HOLDS_CLASSES) {
#pragma unroll 1
            for (int lane = word; lane < LANES; lane += WORDS) {
                const uint32_t low = positive[0] + lane % 2 * (positive[1] - positive[0]);
                const uint32_t high =
                    positive[LANES - 2] + lane % 2 * (positive[LANES - 1] - positive[LANES - 2]);
                results<RUN>(first, lane, lane < 2 ? low : high, earlier).of_classes(sums);
            }
        } else if constexpr (!IS_FLOAT) {
            vc_total totals[RUN];
            VC_UNROLL for (int i = 0; i < RUN; i++) { totals[i] = {(double)(int32_t)sums[i], 0}; }
            results<RUN>(first, word, word ? positive[LANES - 1] : positive[0], earlier)
                .of_totals(totals);
        }
    }

    /* Sums that may have wrapped are widened by adding up their changes. `wide` has those of
     * the row before. */
    __device__ __forceinline__ void widen(int pass, int first, const uint32_t (&sums)[RUN],
                                          uint32_t (&wide)[2], Earlier &earlier) const {
        uint32_t changes[RUN];
        VC_UNROLL for (int i = 0; i < RUN; i++) {
            changes[i] =
                Cells::raised(sums[i] - (i ? sums[i - !!i] : wide[0] + (wide[1] << LANE_BITS)));
        }
#pragma unroll 1
        for (int word = 0; word < WORDS; word++) {
            uint32_t whole[RUN];
            uint32_t sum = wide[0];
            VC_UNROLL for (int i = 0; i < RUN; i++) {
                whole[i] = sum += (uint32_t)Cells::lowered(changes[i], word);
            }
            wide[0] = wide[1];
            wide[1] = sum;
            take(pass, first, word, whole, earlier);
        }
    }

    /* `sum` is that of this digit in the row before. */
    __device__ __forceinline__ void add_digit(const VcFloatCells &cells, int pass, int first,
                                              uint32_t (&sums)[RUN], int64_t &sum,
                                              Earlier &earlier) const {
        int64_t *uppers = earlier.uppers;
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
                    totals[i] =
                        vc_total_of_two((double)uppers[at + i] * upper_unit, totals[i].high);
                }
            }
            results<BATCH>(at, 0, positive[0], earlier).of_totals(totals);
        }
    }

    /* Finds the whole sums of the band's first row, where they may have wrapped. */
    __device__ __forceinline__ void begin_widening(const Cells &cells, int pass, uint32_t wrapped,
                                                   int64_t &sum, uint32_t (&wide)[2]) const {
        if constexpr (IS_FLOAT) {
            const int bits =
                pass ? cells.digit_bits : cells.bits - (cells.passes - 1) * cells.digit_bits;
            if (pass != COUNTING && bits + vc_bit_length(p.job.spec.cells) > 30) {
                sum = (int64_t)table.widen_row(
                    own, wrapped, [](uint32_t word) { return (uint64_t)(int32_t)word; });
            }
        } else if constexpr (Cells::WRAPS) {
            const uint64_t both = table.widen_row(own, wrapped, [](uint32_t word) {
                const uint32_t raised = Cells::raised(word);
                return (uint64_t)Cells::lowered(raised, 0) +
                       ((uint64_t)Cells::lowered(raised, 1) << 32);
            });
            wide[0] = (uint32_t)both;
            wide[1] = (uint32_t)(both >> 32);
        }
    }

    __device__ __forceinline__ void descend(const Cells &cells, int pass, Earlier &earlier) const {
        int64_t sum = 0;
        uint32_t wide[2] = {};
#pragma unroll 1
        for (int first = 0; first < walk; first += RUN) {
            uint32_t sums[RUN];
            table.gather(own, first, sums);
            if (first == 0) {
                begin_widening(cells, pass, sums[0], sum, wide);
            }
            if constexpr (Cells::WRAPS) {
                widen(pass, first, sums, wide, earlier);
            } else if (!IS_FLOAT || pass == COUNTING) {
                take(pass, first, 0, sums, earlier);
            } else if constexpr (IS_FLOAT) {
                add_digit(cells, pass, first, sums, sum, earlier);
            }
        }
    }
};

/* Neighboring blocks take the layers of one place, since those may share cache lines. The tiles
 * on the edges go first, because they may take twice as long. */
template <class Cells>
__device__ __forceinline__ vc_box tile_of(const outline_parameters<Cells> &p, uint32_t block,
                                          uint32_t *index) {
    const vc_box &whole = p.job.target.box;
    const int rows = p.outline.tile.rows * Cells::LANES;
    const uint32_t layer = block % (uint32_t)whole.layers;
    const uint32_t turn = block / (uint32_t)whole.layers;
    const uint32_t sides = p.across > 2 ? 2 : 0;
    const bool is_side = turn < sides * p.down;
    const uint32_t later = turn - sides * p.down;
    const uint32_t row = is_side ? turn / 2 : (later / (p.across - sides) + p.down - 1) % p.down;
    const uint32_t col =
        is_side ? turn % 2 * (p.across - 1) : later % (p.across - sides) + sides / 2;
    const int64_t top = (int64_t)row * rows;
    const int64_t left = (int64_t)col * p.outline.tile.cols;
    *index = (layer * p.down + row) * p.across + col;
    return {whole.layer + layer,
            whole.row + top,
            whole.col + left,
            1,
            vc_min(rows, whole.rows - top),
            vc_min(p.outline.tile.cols, whole.cols - left)};
}

template <class Cells>
__global__ void __launch_bounds__(Cells::WARPS *VC_WARP, 2)
    outline_tiles(const outline_parameters<Cells> p, int64_t first_block) {
    extern __shared__ uint32_t outline_words[];
    __shared__ vc_box box; /* where it takes no registers */
    __shared__ uint32_t index;
    if (threadIdx.x == 0) {
        box = tile_of(p, (uint32_t)first_block + blockIdx.x, &index);
    }
    const VcOutlineTable table = {p.job, p.outline, outline_words};
    Cells cells = p.cells;
    cells.prepare(p.job);
    __syncthreads();
    const bool has_holes = __syncthreads_or(cells.load(table, box, true));
    if (p.open_flags && threadIdx.x == 0) {
        p.open_flags[index] = !cells.passes;
    }
    typename Band<Cells>::Earlier earlier;
    const Band<Cells> band(p, table, box, has_holes, earlier);
#pragma unroll 1
    for (int pass = band.mode & VC_IS_COUNTED ? COUNTING : 0; cells.passes;) {
        if (pass == COUNTING) {
            table.integrate([](uint32_t word) { return Cells::valid(word); });
        } else {
            table.integrate([&](uint32_t word) { return cells.digit(word, pass); });
        }
        band.descend(cells, pass, earlier);
        if (++pass == cells.passes) {
            break;
        }
        __syncthreads();
        cells.load(table, box, false);
    }
}

template <class Cells>
bool plan_tiles(const vc_gpu *gpu, const vc_target &target, const vc_footprint &footprint,
                vc_outline *outline) {
    return llabs(target.cells.row_stride) <= INT32_MAX &&
           vc_plan_outline(gpu, &footprint, &target.box, Cells::LANES, Cells::WARPS, outline);
}

template <class Cells>
vicinal_status launch(vc_gpu *gpu, const vc_focal_job &job, const vc_footprint &footprint,
                      Cells cells, vc_open_tiles *open) {
    outline_parameters<Cells> p = {job, cells};
    const vc_outline &outline = p.outline;
    const vc_box &box = job.target.box;
    vc_focal_spec &spec = p.job.spec;
    if (!plan_tiles<Cells>(gpu, job.target, footprint, &p.outline)) {
        return VICINAL_OK;
    }
    spec.needs_count &=
        spec.is_habitat ? spec.threshold.is_percent : spec.stat != VICINAL_STAT_COUNT;
    p.ending = {vc_type_size(job.target.type),
                (int32_t)job.target.cells.row_stride,
                1.0 / spec.cells,
                vc_habitat_threshold(&spec, spec.cells),
                (int32_t)vc_type_min(job.target.type),
                (int32_t)vc_type_max(job.target.type)};
    p.ending.enough = (uint32_t)fmin(fmax(ceil(p.ending.threshold), 0), 0x8000);
    p.across = (uint32_t)vc_ceil_div(box.cols, outline.tile.cols);
    p.down = (uint32_t)vc_ceil_div(box.rows, outline.tile.rows * Cells::LANES);
    const int64_t tiles = box.layers * p.down * p.across;
    if (Band<Cells>::IS_FLOAT) {
        VC_TRY(vc_gpu_scratch(gpu, (size_t)vc_round_up(tiles, 4096), (char **)&p.open_flags));
    }
    *open = {p.open_flags, outline.tile.rows * Cells::LANES, outline.tile.cols, (size_t)tiles};
    const int words =
        (outline.tile.width + 1) * outline.tile.pitch; /* a strip's spare lane reads one more */
    const double search = 2.0 * VC_GLOBAL_COST * vc_bit_length((uint64_t)spec.range_count);
    const double cost =
        (1 + (Band<Cells>::IS_FLOAT ? MOST_PASSES : 1)) *
            (words * Cells::LANES * (VC_GLOBAL_COST + 80 + search) +
             (double)outline.tile.rows * outline.tile.cols * 12 * outline.ends[VC_LONE_CORNERS]) +
        (double)open->rows * open->cols * (100 + 30 * vc_gpu_limits(gpu)->fp64_cost);
    const vc_launch description = {(const void *)outline_tiles<Cells>, tiles, outline.tile.threads,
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
           plan_tiles<VcShortCells>(gpu, grid->targets[0], plan->footprint, &outline);
}

vicinal_status vc_outline_tiles(vc_gpu *gpu, const vc_focal_job *job, const vc_footprint *footprint,
                                vc_open_tiles *open) {
    const vicinal_amount threshold = job->spec.threshold;
    if (threshold.is_percent && threshold.value > 0 && threshold.value < VC_LEAST_DIVIDEND(false)) {
        return VICINAL_OK;
    }
    /* The most cells in a span, or in a window's change from row to row or column to column. */
    const int step_bits = vc_bit_length(
        vc_max(vc_max(footprint->turnover, footprint->span_count), 2 * footprint->reach_cols + 1));
    if (job->spec.has_classes || job->spec.stat == VICINAL_STAT_COUNT) {
        return step_bits < 8 ? launch(gpu, *job, *footprint, VcPackedCells<4, true>{}, open)
                             : launch(gpu, *job, *footprint, VcPackedCells<2, true>{}, open);
    }
    if (job->source.type == VICINAL_UINT8 && step_bits < 8) {
        return launch(gpu, *job, *footprint, VcPackedCells<2, false>{}, open);
    }
    if (vc_type_size(job->source.type) <= 2) {
        return launch(gpu, *job, *footprint, VcShortCells{}, open);
    }
    /* The sum of all digits but the last must be exact in a double. */
    const int bits = 31 - step_bits;
    const int most =
        (int)vc_min(vc_min(MOST_PASSES * bits, 63), 53 + bits - vc_bit_length(footprint->cells));
    return launch(gpu, *job, *footprint, VcFloatCells{{}, bits, most}, open);
}
