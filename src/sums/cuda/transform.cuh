/* A number-theoretic transform on the GPU: a Fourier transform in the integers modulo a prime,
 * which is exact. A block transforms four lines at once in shared memory. Residues are reduced only
 * so far that they fit 32 bits, as in Harvey, "Faster arithmetic for number-theoretic transforms"
 * (2014).
 *
 * A tile in device memory is stored as panels of four columns, each row after row. */
#pragma once

#include "engine/cuda/groups.cuh"
#include "sums/cuda/wide_piece.cuh"

constexpr int VC_LINES = 4;
constexpr int VC_LEAST_LENGTH_BITS = 6;
constexpr int VC_MOST_LENGTH_BITS = 12;
constexpr int VC_TWIDDLES = 1 << (VC_MOST_LENGTH_BITS - 1);
constexpr int VC_PRIMES = 3;
constexpr int VC_TRANSFORM_THREADS = 256;

using VcResidues = vc_group<uint32_t, VC_LINES>;

/* A factor, and the quotient of 2^32 times itself by the prime, for Shoup's multiplication. */
struct alignas(8) VcFactor {
    uint32_t value, quotient;

    __host__ __device__ static VcFactor of(uint32_t value, uint32_t prime) {
        return {value, (uint32_t)(((uint64_t)value << 32) / prime)};
    }

    /* The product lies below twice the prime. */
    __device__ __forceinline__ uint32_t times(uint32_t a, uint32_t prime) const {
        return a * value - __umulhi(a, quotient) * prime;
    }
};

/* From below twice the limit to below the limit. */
__device__ __forceinline__ uint32_t vc_below(uint32_t a, uint32_t limit) {
    return min(a, a - limit);
}

/* The sides of a tile as powers of two, and the results that it gives. */
struct vc_transform_size {
    int row_bits, col_bits;
    int rows, cols;

    __host__ __device__ int64_t cells() const { return (int64_t)1 << (row_bits + col_bits); }
};

/* What the kernels need for one prime. */
struct VcTransform : vc_transform_size {
    uint32_t prime;
    uint32_t inverse;     /* of the prime, modulo 2^32 */
    VcFactor upper;       /* 2^30 */
    VcFactor undoes;      /* the inverse of the earlier primes' product */
    int64_t earlier;      /* that product */
    VcFactor *twiddles;   /* forward, and then inverse */
    VcResidues *spectrum; /* of the window */
    VcResidues *tiles;

    /* Below four times the prime, for a magnitude below 2^59. */
    __device__ __forceinline__ uint32_t residue_of(int64_t number) const {
        return upper.times((uint32_t)(number >> 30) + prime, prime) +
               ((uint32_t)number & 0x3fffffff);
    }

    /* A step of Garner's algorithm: the number nearest to 0 that has this residue, and that agrees
     * with `known` modulo the earlier primes. */
    __device__ __forceinline__ int64_t extended(int64_t known, uint32_t residue) const {
        if (earlier > 1) {
            residue =
                undoes.times(residue + 2 * prime - vc_below(residue_of(known), 2 * prime), prime);
        }
        residue = vc_below(residue, prime);
        const int32_t step = (int32_t)(residue > prime / 2 ? residue - prime : residue);
        return (int64_t)((uint64_t)known + (uint64_t)earlier * (uint64_t)(int64_t)step);
    }
};

/* Four lines in shared memory. A gap after every eight places spreads the last pass over the banks.
 */
struct VcLines {
    VcResidues *places;
    int bits;

    __device__ __forceinline__ explicit VcLines(int length_bits) : bits(length_bits) {
        extern __shared__ __align__(16) VcResidues line_places[];
        places = line_places;
    }

    static size_t bytes(int bits) { return sizeof(VcResidues) * 9 << (bits - 3); }

    __device__ __forceinline__ VcResidues &operator[](int i) const { return places[i + i / 8]; }

    /* Does LEVELS levels of butterflies, the last of which join places 2^low apart. Forward,
     * residues lie below four times the prime, and else below twice. */
    template <int LEVELS, bool IS_FORWARD>
    __device__ __forceinline__ void pass(int low, const VcFactor *twiddles, uint32_t prime) const {
        constexpr int COUNT = 1 << LEVELS;
        const int stride = 9 << low >> 3;
#pragma unroll 1
        for (int item = threadIdx.x; item < 1 << (bits - LEVELS); item += blockDim.x) {
            const int block = item >> low;
            VcResidues *first = &(*this)[(block << (low + LEVELS)) + item - (block << low)];
            VcResidues v[COUNT];
            VC_UNROLL for (int k = 0; k < COUNT; k++) { v[k] = first[k * stride]; }
            VC_UNROLL for (int turn = 0; turn < LEVELS; turn++) {
                const int level = IS_FORWARD ? turn : LEVELS - 1 - turn;
                const int half = COUNT / 2 >> level;
                VC_UNROLL for (int pair = 0; pair < COUNT / 2; pair++) {
                    const int k = pair / half * 2 * half + pair % half;
                    const uint2 read =
                        __ldg((const uint2 *)twiddles + (block << level) + pair / half);
                    const VcFactor by = {read.x, read.y};
                    VC_UNROLL for (int line = 0; line < VC_LINES; line++) {
                        uint32_t &a = v[k].at[line];
                        uint32_t &b = v[k + half].at[line];
                        const uint32_t x = IS_FORWARD ? vc_below(a, 2 * prime) : a;
                        const uint32_t y = IS_FORWARD ? by.times(b, prime) : b;
                        a = IS_FORWARD ? x + y : vc_below(x + y, 2 * prime);
                        b = IS_FORWARD ? x - y + 2 * prime : by.times(x - y + 2 * prime, prime);
                    }
                }
            }
            VC_UNROLL for (int k = 0; k < COUNT; k++) { first[k * stride] = v[k]; }
        }
        __syncthreads();
    }

    /* It begins and ends with a barrier. The spectrum is in the order of reversed bits. */
    template <bool IS_FORWARD>
    __device__ __forceinline__ void transform(const VcTransform &t) const {
        const VcFactor *twiddles = t.twiddles + (IS_FORWARD ? 0 : VC_TWIDDLES);
        const int passes = (bits + 2) / 3;
        __syncthreads();
#pragma unroll 1
        for (int turn = 0; turn < passes; turn++) {
            const int low = 3 * (IS_FORWARD ? passes - 1 - turn : turn);
            bits - low == 1   ? pass<1, IS_FORWARD>(low, twiddles, t.prime)
            : bits - low == 2 ? pass<2, IS_FORWARD>(low, twiddles, t.prime)
                              : pass<3, IS_FORWARD>(low, twiddles, t.prime);
        }
    }

    /* Copies four rows of a tile, from `top` on, to its panels or from them. */
    template <bool IS_WRITE>
    __device__ __forceinline__ void exchange(const VcTransform &t, VcResidues *tile,
                                             int top) const {
        const int line = threadIdx.x % VC_LINES;
#pragma unroll 4
        for (int col = threadIdx.x - line; col < 1 << bits; col += blockDim.x) {
            VcResidues *place = tile + ((int64_t)(col / VC_LINES) << t.row_bits) + top + line;
            VcResidues *near = &(*this)[col];
            VcResidues four = IS_WRITE ? VcResidues{} : *place;
            VC_UNROLL for (int k = 0; k < VC_LINES; k++) {
                IS_WRITE ? four.at[k] = near[k].at[line] : near[k].at[line] = four.at[k];
            }
            if (IS_WRITE) {
                *place = four;
            }
        }
    }
};

/* The primes that a sum of so many bits needs. */
inline int vc_primes_for(int sum_bits) { return sum_bits <= 28 ? 1 : sum_bits <= 58 ? 2 : 3; }

/* Chooses the tiles and the pieces, for so many planes and bytes. False if a table would be
 * quicker, or if no tile fits. */
bool vc_size_transform(const vc_gpu *gpu, const vc_focal_job *job, int planes, int64_t room,
                       vc_transform_size *size, VcWideLayout *layout);

/* The constants of a prime, with its places in the layout's memory. */
VcTransform vc_transform_of(const vc_transform_size &size, int prime, char *memory);

/* Makes the twiddles and the window's spectrum for the first primes. */
vicinal_status vc_prepare_spectra(vc_gpu *gpu, const vc_footprint *footprint,
                                  const vc_transform_size *size, int primes, char *memory);

/* Launches a block for each four of `lines` lines of 2^bits places. `cost` is that of a residue,
 * beside its transform. */
vicinal_status vc_launch_lines(vc_gpu *gpu, const void *kernel, const void *parameters,
                               int64_t lines, int bits, double cost);

/* Takes tiles whose rows are transformed, and writes the sums of the `rows` by `cols` results that
 * they cover. A later prime extends the sums of the earlier ones. */
vicinal_status vc_convolve_tiles(vc_gpu *gpu, const VcTransform &t, int64_t rows, int64_t cols,
                                 int64_t *sums);
