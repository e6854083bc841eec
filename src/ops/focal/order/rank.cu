/* Ranks many tiles at once. Each tile's keys are sorted by a bitonic network, whose short strides
 * run in shared memory. A running sum numbers the distinct ones, and each cell then finds its own
 * by bisection. Bytes are their own ranks. */
#include "ops/focal/order/gpu.cuh"

namespace {

constexpr int SUMMED = 1024;
constexpr int SORT_THREADS = 256;
constexpr int MOST_CHUNK_BITS = 12;

struct Ranking {
    VcOrderJob job;
    VcRankedTiles tiles;
    int64_t slots; /* of all the tiles */

    __device__ bool read(int64_t slot, uint64_t *key) const {
        const uint32_t at = (uint32_t)slot & ((1U << tiles.slot_bits) - 1);
        const vc_box box = tiles.box_of(job, slot >> tiles.slot_bits);
        const int32_t row = (int32_t)(at / (uint32_t)tiles.pitch) - job.reach_rows;
        const int32_t col = (int32_t)(at % (uint32_t)tiles.pitch) - job.reach_cols;
        const vc_source &s = job.source;
        uint64_t bits = 0;
        const bool is_valid = row < box.rows + job.reach_rows && col < box.cols + job.reach_cols &&
                              vc_source_read(&s, s.type, box.layer, vc_locate(&s.y, box.row + row),
                                             vc_locate(&s.x, box.col + col), &bits);
        *key = vc_key_of(bits, s.type);
        return is_valid;
    }
};

struct RankBytes : Ranking {
    __device__ void operator()(int64_t slot) const {
        uint64_t key = 0;
        if (slot < slots) {
            tiles.ids[slot] = read(slot, &key) ? (uint32_t)key : UINT32_MAX;
        }
    }
};

template <class Key> struct TileSorting : Ranking {
    Key *sorted;
    uint32_t *steps; /* for each slot: the changes of key up to it, within a block that sums */
    vc_sums sums;
    uint32_t *most_id;
    int chunk_bits; /* of the keys that a block sorts */
    int first_run, last_run, stride;

    __device__ uint32_t id_at(int64_t slot) const {
        const int64_t first = slot >> tiles.slot_bits << tiles.slot_bits;
        return (uint32_t)(sums.bases[slot / SUMMED] - sums.bases[first / SUMMED]) + steps[slot] -
               steps[first];
    }
};

/* Every exchange puts the lesser key first, since the first step of a merge pairs a run's keys from
 * its two ends. */
template <class Key, class Index>
__device__ __forceinline__ void exchange(Key *keys, Index pair, int run, int stride) {
    const Index low = (pair >> stride << (stride + 1)) | (pair & (((Index)1 << stride) - 1));
    const Index high = low ^ (stride + 1 == run ? ((Index)1 << run) - 1 : (Index)1 << stride);
    const Key a = keys[low];
    const Key b = keys[high];
    keys[low] = min(a, b);
    keys[high] = max(a, b);
}

/* Does the short strides of the merges into runs of 2^first_run to 2^last_run. The first launch
 * also loads the keys from the source. */
template <class Key>
__global__ void __launch_bounds__(SORT_THREADS)
    sort_chunks(const TileSorting<Key> s, int64_t first_block) {
    extern __shared__ __align__(8) char shared[];
    Key *keys = (Key *)shared;
    const int count = 1 << s.chunk_bits;
    const int64_t first = (first_block + blockIdx.x) << s.chunk_bits;
    for (int i = threadIdx.x; i < count; i += SORT_THREADS) {
        uint64_t key = 0;
        keys[i] = s.first_run > 1           ? s.sorted[first + i]
                  : s.read(first + i, &key) ? (Key)key
                                            : (Key)-1;
    }
    __syncthreads();
    for (int run = s.first_run; run <= s.last_run; run++) {
        for (int stride = min(run, s.chunk_bits) - 1; stride >= 0; stride--) {
#pragma unroll 4
            for (int pair = threadIdx.x; pair < count / 2; pair += SORT_THREADS) {
                exchange(keys, pair, run, stride);
            }
            __syncthreads();
        }
    }
    for (int i = threadIdx.x; i < count; i += SORT_THREADS) {
        s.sorted[first + i] = keys[i];
    }
}

template <class Key> struct ExchangeFar : TileSorting<Key> {
    __device__ void operator()(int64_t pair) const {
        if (pair < this->slots / 2) {
            exchange(this->sorted, pair, this->last_run, this->stride);
        }
    }
};

template <class Key> struct CountSteps : TileSorting<Key> {
    __device__ void operator()(int64_t slot) const {
        const bool is_step =
            slot > 0 && slot < this->slots && this->sorted[slot] != this->sorted[slot - 1];
        const vc_counter before = vc_launch_sums(this->sums, slot / SUMMED, is_step, NULL);
        if (slot < this->slots) {
            this->steps[slot] = (uint32_t)before + is_step;
        }
    }
};

template <class Key> struct FindIds : TileSorting<Key> {
    __device__ void operator()(int64_t slot) const {
        if (slot >= this->slots) {
            return;
        }
        const VcRankedTiles &tiles = this->tiles;
        const int64_t first = slot >> tiles.slot_bits << tiles.slot_bits;
        const Key *sorted = this->sorted + first;
        const uint32_t own = (uint32_t)(slot - first);
        if (own + 1 == 1U << tiles.slot_bits) {
            atomicMax(this->most_id, this->id_at(slot));
        }
        if (own == 0 || sorted[own] != sorted[own - 1]) {
            tiles.keys[first + this->id_at(slot)] = sorted[own];
        }
        uint64_t key = 0;
        uint32_t at = 0;
        const bool is_valid = this->read(slot, &key);
        for (uint32_t step = 1U << tiles.slot_bits >> 1; is_valid && step; step /= 2) {
            at += __ldg(sorted + at + step) <= (Key)key ? step : 0;
        }
        tiles.ids[slot] = is_valid ? this->id_at(first + at) : UINT32_MAX;
    }
};

template <class Key> vicinal_status sort_keys(vc_gpu *gpu, TileSorting<Key> s) {
    const int fits = vc_bit_length(vc_gpu_limits(gpu)->block_shared / sizeof(Key)) - 1;
    s.chunk_bits = (int)vc_min(vc_min(fits, MOST_CHUNK_BITS), s.tiles.slot_bits);
    const vc_launch launch = {(const void *)sort_chunks<Key>, s.slots >> s.chunk_bits, SORT_THREADS,
                              sizeof(Key) << s.chunk_bits, 2000.0 * (1 << s.chunk_bits)};
    s.first_run = 1;
    s.last_run = s.chunk_bits;
    VC_TRY(vc_gpu_launch(gpu, &launch, &s));
    while (s.last_run < s.tiles.slot_bits) {
        s.first_run = ++s.last_run;
        for (s.stride = s.last_run - 1; s.stride >= s.chunk_bits; s.stride--) {
            VC_TRY(vc_for_each(gpu, s.slots / 2, 8 * VC_GLOBAL_COST, ExchangeFar<Key>{s}));
        }
        VC_TRY(vc_gpu_launch(gpu, &launch, &s));
    }
    return VICINAL_OK;
}

template <class Key>
vicinal_status rank_by_sorting(vc_gpu *gpu, const Ranking &r, char *scratch, uint32_t *bins) {
    TileSorting<Key> s = {r};
    s.sorted = (Key *)(scratch + 8 * r.slots);
    s.steps = (uint32_t *)(scratch + 16 * r.slots);
    s.sums.finished = (vc_counter *)(scratch + 20 * r.slots);
    s.most_id = (uint32_t *)(s.sums.finished + 1);
    s.sums.bases = s.sums.finished + 2;
    s.sums.blocks = vc_ceil_div(r.slots, SUMMED);
    VC_TRY(vc_clear(gpu, s.sums.finished, 2));
    VC_TRY(sort_keys(gpu, s));
    VC_TRY(vc_for_each<SUMMED>(gpu, r.slots, 400, CountSteps<Key>{s}));
    VC_TRY(vc_for_each(gpu, r.slots, 60 * VC_GLOBAL_COST, FindIds<Key>{s}));
    VC_TRY(vc_gpu_read(gpu, bins, s.most_id, sizeof *bins));
    ++*bins;
    return VICINAL_OK;
}

} // namespace

vicinal_status vc_rank_tiles(vc_gpu *gpu, const VcOrderJob &job, VcRankedTiles *tiles,
                             char *scratch, uint32_t *bins) {
    const int size = vc_type_size(job.source.type);
    tiles->keys = size == 1 ? NULL : (uint64_t *)scratch;
    const Ranking r = {job, *tiles, tiles->count << tiles->slot_bits};
    *bins = 256;
    return size == 1   ? vc_for_each(gpu, r.slots, 20 * VC_GLOBAL_COST, RankBytes{r})
           : size <= 4 ? rank_by_sorting<uint32_t>(gpu, r, scratch, bins)
                       : rank_by_sorting<uint64_t>(gpu, r, scratch, bins);
}
