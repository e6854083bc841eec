/* The variance under windows too large for shared memory. One survey serves all of the input, and
 * there are as many planes as its range needs (see digits.h), so it is exact for any data. */
#include "ops/focal/moments/gpu.h"
#include "ops/focal/moments/survey.cuh"
#include "sums/cuda/wide.cuh"

namespace {

/* The counts come after the cutting's planes. */
struct Moments {
    vc_cutting cut;
    int room; /* the bits of the window's cells */

    __host__ __device__ int count() const { return cut.planes + 1; }

    int sum_bits(int plane) const {
        const bool is_one_word = cut.is_packed && cut.planes == 1;
        return plane == cut.planes ? room : is_one_word ? 3 * cut.sum_bits - room : 64;
    }

    __device__ __forceinline__ uint64_t word(const vc_focal_spec &, int plane, uint64_t bits,
                                             vicinal_type type) const {
        return plane == cut.planes ? 1
               : cut.is_packed     ? vc_packed_word(&cut, plane, vc_bits_value(bits, type))
                                   : vc_term_digit(&cut, plane, vc_cell_term(bits, type));
    }
};

using Piece = VcWidePiece<Moments>;

/* WORDS is 0 for packed words, and VC_MOST_WORDS for as many as the cutting has. */
template <int WORDS>
__global__ void __launch_bounds__(VC_WIDE_THREADS) finish(const Piece p, int64_t first_block) {
    const vc_cutting &cut = p.planes.cut;
    const vc_box box = vc_block_piece(p.box, 1, VC_WIDE_THREADS, first_block);
    if (threadIdx.x >= box.cols) {
        return;
    }
    const int64_t x = box.col + threadIdx.x;
    const int64_t stride = p.cells();
    const uint64_t *sums =
        (const uint64_t *)p.sums + (box.row - p.box.row) * p.box.cols + (x - p.box.col);
    const uint32_t count = (uint32_t)sums[cut.planes * stride];
    const bool takes_root = p.job.spec.stat == VICINAL_STAT_STD;
    double result = 0;
    if constexpr (WORDS == 0) {
        result = vc_packed_result(&cut, cut.planes, sums[0], sums[stride], count, takes_root);
    } else {
        uint64_t space[3 * WORDS];
        const int words = WORDS == VC_MOST_WORDS ? cut.words : WORDS;
        result = vc_spread_result(vc_digits_spread(&cut, sums, stride, space, words, count), count,
                                  takes_root);
    }
    vc_term center;
    vc_store_moment(&p.job.spec, &p.job.target, box.layer, box.row, x,
                    vc_focal_term(&p.job.spec, &p.job.source, box.layer, box.row, x, &center),
                    count, result);
}

} // namespace

vicinal_status vc_wide_moments(vc_gpu *gpu, const vc_focal_job *job) {
    const vicinal_type type = job->source.type;
    vc_survey_keys found = {};
    VC_TRY(vc_type_size(type) > 2 ? vc_survey_input(gpu, *job, &found) : VICINAL_OK);
    const vc_moment_survey survey =
        vc_type_size(type) > 2 ? found.findings() : vc_survey_of_type(type);
    const Moments planes = {vc_choose_cutting(&survey, type, job->spec.cells),
                            vc_bit_length(job->spec.cells | 1)};
    const int words = planes.cut.is_packed ? 0 : planes.cut.words;
    const auto kernel = words == 0   ? finish<0>
                        : words == 1 ? finish<1>
                        : words == 2 ? finish<2>
                                     : finish<VC_MOST_WORDS>;
    const double cost =
        VC_WIDE_CELL_COST + 50 * vc_gpu_limits(gpu)->fp64_cost + planes.count() * (words + 1) * 80;
    return vc_wide_sums(gpu, *job, planes, [&](const Piece &piece) {
        return vc_finish_piece(gpu, kernel, piece, cost);
    });
}
