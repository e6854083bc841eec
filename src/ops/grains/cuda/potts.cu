/* A sub-step of Potts coarsening on the GPU, which visits only the cells at grain boundaries.
 *
 * Each sublattice has a bitmap of its restless cells: those that may have a neighbor with another
 * label. An attempt by any other cell would change nothing, so leaving it out is exact. A block
 * lists the restless cells of its words and shares them out among its threads. A cell whose
 * neighbors all have its label is calm, and loses its bit. A cell that flips sets the bits of the
 * neighbors that may have been calm until then.
 *
 * Where an axis of odd length wraps, its first and last cells are neighbors in one sublattice. The
 * last ones then get launches of their own, in raster order. */
#include "ops/grains/cuda/front.cuh"
#include "ops/grains/flip.h"

namespace {

constexpr int THREADS = 256;
constexpr int BLOCKS_FOR_A_MULTIPROCESSOR = 16;

struct Bitmaps {
    uint32_t *words;
    int32_t halves[3]; /* a sublattice's sides at most; for x, in words */

    __host__ __device__ int64_t bitmap_words() const {
        return (int64_t)halves[VC_Z] * halves[VC_Y] * halves[VC_X];
    }

    __device__ uint32_t *word_of(vc_site s) const {
        const int bitmap = (s.z & 1) << 2 | (s.y & 1) << 1 | (s.x & 1);
        return words + bitmap * bitmap_words() +
               (int64_t)((s.z >> 1) * halves[VC_Y] + (s.y >> 1)) * halves[VC_X] + (s.x >> 6);
    }
};

Bitmaps bitmaps_of(const vc_lattice *l, uint32_t *words) {
    return {words,
            {(l->sides[VC_Z] + 1) / 2, (l->sides[VC_Y] + 1) / 2, (l->sides[VC_X] + 63) / 64}};
}

/* The directions to the cells that touch the neighbor in this one. */
__device__ __forceinline__ uint32_t beside(bool is_volume, int direction) {
    uint32_t found = 0;
#pragma unroll
    for (int d = 0; d < vc_directions(is_volume); d++) {
        bool touches = true;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            touches &=
                vc_step_along(is_volume, axis, d) * vc_step_along(is_volume, axis, direction) >= 0;
        }
        found |= (uint32_t)touches << d;
    }
    return found;
}

struct Job {
    vc_lattice lattice;
    vc_potts potts;
    vc_substep substep;
    Bitmaps bitmaps;
    int32_t first[3], end[3]; /* the cells of the sublattice to take, by their numbers in it */
    int32_t across;           /* the words of a row that hold them */
    int32_t block_words;
    int64_t words;
    vc_energies energies;
};

template <bool IS_VOLUME, bool HAS_ENERGIES>
__global__ void __launch_bounds__(THREADS) attempt_flips(const Job job, int64_t first_block) {
    __shared__ uint16_t list[THREADS * 32];
    __shared__ vc_site starts[THREADS]; /* the cell of each word's lowest bit */
    __shared__ uint32_t calm[THREADS];
    __shared__ uint32_t chances[VC_COUNT(job.potts.chances)];
    __shared__ int listed;
    const vc_lattice *l = &job.lattice;
    const int64_t index = (first_block + blockIdx.x) * job.block_words + threadIdx.x;
    uint32_t bits = 0;
    uint32_t *word = nullptr;
    if (threadIdx.x < job.block_words && index < job.words) {
        const uint32_t row = (uint32_t)index / (uint32_t)job.across;
        const uint32_t rows = (uint32_t)(job.end[VC_Y] - job.first[VC_Y]);
        const int32_t layer = IS_VOLUME ? (int32_t)(row / rows) : 0;
        const int32_t left =
            32 * (job.first[VC_X] / 32 + (int32_t)((uint32_t)index - row * job.across));
        const vc_site start = {2 * (job.first[VC_Z] + layer) + job.substep.parity[VC_Z],
                               2 * (job.first[VC_Y] + (int32_t)(row - layer * rows)) +
                                   job.substep.parity[VC_Y],
                               2 * left + job.substep.parity[VC_X]};
        word = job.bitmaps.word_of(start);
        bits = *word & (uint32_t)vc_bit_range(job.first[VC_X] - left, job.end[VC_X] - left);
        starts[threadIdx.x] = start;
    }
    calm[threadIdx.x] = 0;
    if (threadIdx.x == 0) {
        listed = 0;
#pragma unroll
        for (int i = 0; i < vc_directions(IS_VOLUME); i++) {
            chances[i] = job.potts.chances[i];
        }
    }
    __syncthreads();
    const int through = vc_warp_sums(__popc(bits));
    int at =
        __shfl_sync(VC_ALL_LANES, vc_lane() == 31 ? atomicAdd(&listed, through) : 0, 31) + through;
    for (; bits; bits &= ~(0x80000000U >> __clz((int)bits))) {
        list[--at] = (uint16_t)(32 * threadIdx.x + 31 - __clz((int)bits));
    }
    __syncthreads();
    for (int i = threadIdx.x; i < listed; i += THREADS) {
        const int entry = list[i];
        vc_site s = starts[entry / 32];
        s.z = IS_VOLUME ? s.z : 0;
        s.x += 2 * (entry % 32);
        const vc_flip flip = vc_try_flip(l, IS_VOLUME, HAS_ENERGIES, chances, &job.energies,
                                         nullptr, job.substep.key, s);
        if (!flip.unlike) {
            atomicOr(calm + entry / 32, 1U << entry % 32);
        }
        if (flip.left) {
            const vc_around around = vc_look_around(l, s);
#pragma unroll
            for (int d = 0; d < vc_directions(IS_VOLUME); d++) {
                const vc_site n = vc_toward(&around, IS_VOLUME, d);
                if (flip.left >> d & 1 && !(flip.unlike & beside(IS_VOLUME, d))) {
                    atomicOr(job.bitmaps.word_of(n), 1U << (n.x >> 1) % 32);
                }
            }
        }
    }
    __syncthreads();
    if (calm[threadIdx.x]) {
        atomicAnd(word, ~calm[threadIdx.x]);
    }
}

constexpr int SEARCHED_CELLS = 32; /* by each thread */

struct Search {
    vc_lattice lattice;
    vc_energies energies;
    bool seeks_faults;
    vc_counter *found;
};

__global__ void __launch_bounds__(THREADS) search_labels(const Search s, int64_t first_block) {
    const int64_t first = (first_block + blockIdx.x) * THREADS * SEARCHED_CELLS;
    const int64_t end = vc_min(first + THREADS * SEARCHED_CELLS, vc_lattice_cells(&s.lattice));
    vc_counter found = 0;
    for (int64_t i = first + threadIdx.x; i < end; i += THREADS) {
        const uint32_t label = s.lattice.labels[i];
        found =
            max(found, (vc_counter)(s.seeks_faults ? vc_rank_label(&s.lattice, &s.energies, label)
                                                   : vc_rank_label(&s.lattice, nullptr, label)));
    }
    for (int d = 16; d > 0; d /= 2) {
        found = max(found, __shfl_xor_sync(VC_ALL_LANES, found, d));
    }
    if (vc_lane() == 0 && found > vc_atomic_read(s.found)) {
        vc_atomic_raise(s.found, found);
    }
}

const void *kernel_for(bool is_volume, bool has_energies) {
    if (has_energies) {
        return is_volume ? (const void *)attempt_flips<true, true>
                         : (const void *)attempt_flips<false, true>;
    }
    return is_volume ? (const void *)attempt_flips<true, false>
                     : (const void *)attempt_flips<false, false>;
}

/* At worst, each neighbor is of another grain, and has a low-angle boundary with both labels. */
double attempt_cost(const vc_gpu *gpu, bool is_volume, const vc_energies *e) {
    constexpr int BOUNDARY_COST = 100 + 2 * VC_GLOBAL_COST;
    const int directions = vc_directions(is_volume);
    return 3.0 * directions * VC_GLOBAL_COST + (e ? 80 * vc_gpu_limits(gpu)->fp64_cost : 0) +
           (e && e->orientations ? directions * (2 * BOUNDARY_COST + 4 * directions) : 0);
}

} // namespace

vicinal_status vc_search_labels(vc_gpu *gpu, const vc_lattice *l, const vc_energies *e,
                                vc_counter *found) {
    const Search search = {*l, e ? *e : vc_energies{}, e != nullptr, found};
    const vc_launch launch = {(const void *)search_labels,
                              vc_ceil_div(vc_lattice_cells(l), THREADS * SEARCHED_CELLS), THREADS,
                              0, THREADS * SEARCHED_CELLS * 4.0 * VC_GLOBAL_COST};
    return vc_gpu_launch(gpu, &launch, &search);
}

size_t vc_restless_bytes(const vc_lattice *l) {
    return (size_t)bitmaps_of(l, nullptr).bitmap_words() * (l->is_volume ? 8 : 4) *
           sizeof(uint32_t);
}

vicinal_status vc_launch_substep(vc_gpu *gpu, const vc_lattice *l, const vc_potts *potts,
                                 const vc_energies *e, const vc_substep *substep,
                                 uint32_t *restless) {
    Job job = {*l, *potts, *substep, bitmaps_of(l, restless)};
    job.energies = e ? *e : vc_energies{};
    for (int phase = 0; phase < 8; phase++) {
        bool has_cells = true;
        for (int axis = 0; axis < 3; axis++) {
            const int32_t parity = substep->parity[axis];
            const int32_t end = (l->sides[axis] - l->rims[axis] - parity + 1) / 2;
            const int32_t seam = end - (l->wraps[axis] && l->sides[axis] % 2 && !parity);
            const bool is_late = phase >> (VC_X - axis) & 1;
            job.first[axis] = is_late ? seam : l->rims[axis] && !parity;
            job.end[axis] = is_late ? end : seam;
            has_cells = has_cells && job.first[axis] < job.end[axis];
        }
        if (!has_cells) {
            continue;
        }
        job.across = (job.end[VC_X] + 31) / 32 - job.first[VC_X] / 32;
        job.words = (int64_t)(job.end[VC_Z] - job.first[VC_Z]) * (job.end[VC_Y] - job.first[VC_Y]) *
                    job.across;
        job.block_words = (int32_t)vc_clamp(
            job.words / (vc_gpu_limits(gpu)->multiprocessors * BLOCKS_FOR_A_MULTIPROCESSOR),
            THREADS / 32, THREADS);
        const vc_launch launch = {kernel_for(l->is_volume, e),
                                  vc_ceil_div(job.words, job.block_words), THREADS, 0,
                                  job.block_words * 32.0 * attempt_cost(gpu, l->is_volume, e)};
        vc_note_method(vc_gpu_context(gpu), e ? "potts_energy_restless" : "potts_restless");
        VC_TRY(vc_gpu_launch(gpu, &launch, &job));
    }
    return VICINAL_OK;
}
