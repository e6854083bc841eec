/* Sums, means, counts, fractions and habitat in windows too large for shared memory.
 *
 * A survey finds the lowest and highest bit in the data. That range is cut into integer digits
 * small enough that a window's sum fits a double, and each digit gets a plane of window sums (see
 * wide.cuh), so the method is exact for any data. */
#include "sums/cuda/wide.cuh"
#include "sums/exact/limbs.h"

namespace {

/* The finite values are multiples of 2^low, and below 2^high. */
struct BitRange {
    enum { LOW, HIGH, INFINITIES, COUNT };
    static constexpr int OFFSET = 2048; /* keeps the keys above 0 */
    uint32_t keys[COUNT];

    int low() const { return OFFSET - (int)keys[LOW]; }
    int high() const { return (int)keys[HIGH] - OFFSET; }

    __device__ __forceinline__ void take(const vc_focal_spec &spec, uint64_t bits,
                                         vicinal_type type) {
        const vc_term term = vc_cell_term(bits, type);
        if (term.magnitude == 0 || (spec.is_habitat && term.negative)) {
            return;
        }
        if (term.exponent == VC_INFINITE_EXPONENT) {
            keys[INFINITIES] = 1;
            return;
        }
        keys[LOW] = max(keys[LOW], OFFSET - term.exponent - vc_lowest_bit(term.magnitude));
        keys[HIGH] = max(keys[HIGH], OFFSET + term.exponent + vc_bit_length(term.magnitude));
    }
};

/* The planes are the digits from the lowest up, then the infinities, then the counts. */
struct Digits {
    int low, span, bits, digits;
    int room; /* the bits of the window's cells */
    bool has_infinities, has_counts;

    __host__ __device__ int count() const { return digits + has_infinities + has_counts; }

    int sum_bits(int plane) const {
        return room + (plane < digits                    ? (int)vc_min(span - plane * bits, bits)
                       : plane < digits + has_infinities ? 32
                                                         : 0);
    }

    __host__ __device__ bool fit_limbs() const {
        return digits <= VC_MAX_LIMBS && low + digits * bits < VC_LIMB_EXPONENT_LIMIT;
    }

    __device__ __forceinline__ uint64_t word(const vc_focal_spec &spec, int plane, uint64_t cell,
                                             vicinal_type type) const {
        if (plane >= digits + has_infinities) {
            return 1;
        }
        if (spec.has_classes) {
            return vc_in_ranges(spec.ranges, spec.range_count, cell);
        }
        const vc_term term = vc_cell_term(cell, type);
        const bool is_infinite = term.exponent == VC_INFINITE_EXPONENT;
        const int shift = term.exponent - (low + plane * bits);
        if (spec.is_habitat && term.negative) {
            return 0;
        }
        if (plane == digits) {
            return (uint64_t)is_infinite << 32 * term.negative;
        }
        if (is_infinite || shift >= 64 || shift <= -64) {
            return 0;
        }
        const uint64_t digit =
            (shift < 0 ? term.magnitude >> -shift : term.magnitude << shift) & ((1ULL << bits) - 1);
        return term.negative ? 0 - digit : digit;
    }
};

using Piece = VcWidePiece<Digits>;

template <bool FITS_LIMBS>
__global__ void __launch_bounds__(VC_WIDE_THREADS) finish(const Piece p, int64_t first_block) {
    const Digits &planes = p.planes;
    const vc_box box = vc_block_piece(p.box, 1, VC_WIDE_THREADS, first_block);
    if (threadIdx.x >= box.cols) {
        return;
    }
    const int64_t layer = box.layer;
    const int64_t y = box.row;
    const int64_t x = box.col + threadIdx.x;
    const int64_t index = (y - p.box.row) * p.box.cols + x - p.box.col;
    const auto sum_of = [&](int plane) { return p.sums[plane * p.cells() + index]; };
    int64_t limbs[VC_MAX_LIMBS];
    VC_UNROLL for (int n = 0; n < VC_MAX_LIMBS; n++) {
        limbs[n] = n < planes.digits ? sum_of(n) : 0;
    }
    const uint32_t count =
        planes.has_counts ? (uint32_t)sum_of(planes.count() - 1) : p.job.spec.cells;
    const uint64_t infinities = planes.has_infinities ? (uint64_t)sum_of(planes.digits) : 0;
    const uint8_t center = vc_read_center(&p.job.spec, &p.job.source, layer, y, x);
    if (p.job.spec.stat == VICINAL_STAT_FRACTION) {
        const vc_target &target = p.job.target;
        vc_write_bits(vc_target_at(&target, layer, y, x), vc_type_size(target.type),
                      vc_fraction_bits(&p.job.spec, target.type, y, x,
                                       center != VICINAL_HABITAT_NODATA, (uint32_t)limbs[0],
                                       count));
        return;
    }
    if (FITS_LIMBS) {
        const auto limb = [&](int n) {
            const double constant = 1.5 * vc_power_of_two(planes.low + n * planes.bits + 52);
            return n < planes.digits ? vc_limb_value((uint64_t)limbs[n], constant) : 0;
        };
        const vc_total total = planes.digits < 3 ? vc_total_of_two(limb(0), limb(1))
                                                 : vc_total_of_three(limb(2), limb(1), limb(0));
        vc_focal_store(&p.job.spec, &p.job.target, layer, y, x, center, count,
                       vc_total_with_infinities(total, infinities), 1);
        return;
    }
    vc_exact sum;
    vc_exact_clear(&sum);
    sum.infinities[0] = (uint32_t)infinities;
    sum.infinities[1] = (int64_t)(infinities >> 32);
    for (int n = 0; n < planes.digits; n++) {
        vc_exact_add(&sum, vc_integer_term(sum_of(n), planes.low + n * planes.bits), 1);
    }
    vc_focal_store_exact(&p.job.spec, &p.job.target, layer, y, x, center, count, &sum);
}

vicinal_status cut_digits(vc_gpu *gpu, const vc_focal_job &job, Digits *planes) {
    const vc_focal_spec &spec = job.spec;
    const int size = vc_type_size(job.source.type);
    int span = spec.has_classes ? spec.range_count > 0 : 8 * size;
    int low = 0;
    BitRange range = {};
    if (spec.stat == VICINAL_STAT_COUNT) {
        span = 0;
    } else if (!spec.has_classes && size > 2) {
        VC_TRY(vc_survey_input(gpu, job, &range));
        span = (int)vc_max(range.high() - range.low(), 0);
        low = span ? range.low() : 0;
    }
    const int bits = vc_limb_bits(spec.cells);
    *planes = {low,
               span,
               bits,
               (span + bits - 1) / bits,
               vc_bit_length(spec.cells),
               range.keys[BitRange::INFINITIES] != 0,
               spec.needs_count};
    return VICINAL_OK;
}

} // namespace

vicinal_status vc_wide_windows(vc_gpu *gpu, const vc_focal_job *job) {
    Digits planes;
    VC_TRY(cut_digits(gpu, *job, &planes));
    const double cost = 2 * VC_WIDE_CELL_COST + 60 * vc_gpu_limits(gpu)->fp64_cost +
                        planes.count() * (planes.fit_limbs() ? 2 * VC_GLOBAL_COST : 600);
    return vc_wide_sums(gpu, *job, planes, [&](const Piece &piece) {
        return vc_finish_piece(gpu, planes.fit_limbs() ? finish<true> : finish<false>, piece, cost);
    });
}
