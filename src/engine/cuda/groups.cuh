/* Neighboring words or cells that are read and written as one, and their addresses. */
#pragma once

#include "base/portable.h"

#include <type_traits>

/* An address plus a·b, where 32-bit factors make the product cheap. */
template <class Byte> __device__ __forceinline__ Byte *vc_offset(Byte *base, int32_t a, int32_t b) {
    return base + (int64_t)a * b;
}

template <class Word, int COUNT>
struct alignas(sizeof(Word) * COUNT < 16 ? sizeof(Word) * COUNT : 16) vc_group {
    Word at[COUNT];
};

/* COUNT cells of SIZE bytes, which stay packed in registers. */
template <int SIZE, int COUNT>
struct vc_packed
    : vc_group<std::conditional_t<SIZE * COUNT == 2, uint16_t, uint32_t>, (SIZE * COUNT + 3) / 4> {
    __device__ __forceinline__ uint32_t cell(int i) const {
        const uint32_t word = this->at[i * SIZE / 4];
        return SIZE == 1   ? __byte_perm(word, 0, 0x4440 + i % 4)
               : SIZE == 2 ? __byte_perm(word, 0, i % 2 ? 0x4432 : 0x4410)
                           : word;
    }
};

/* Packs the low SIZE bytes of each. */
template <int SIZE, class Bits, int COUNT>
__device__ __forceinline__ vc_packed<SIZE, COUNT> vc_pack(const Bits (&bits)[COUNT]) {
    vc_packed<SIZE, COUNT> packed;
    const auto pair = [&](int i) {
        return __byte_perm((uint32_t)bits[i % COUNT], (uint32_t)bits[(i + 1) % COUNT],
                           SIZE == 1 ? 0x40 : 0x5410);
    };
    VC_UNROLL for (int i = 0; i < (SIZE * COUNT + 3) / 4; i++) {
        packed.at[i] = SIZE == 1   ? __byte_perm(pair(4 * i), pair(4 * i + 2), 0x5410)
                       : SIZE == 2 ? pair(2 * i)
                                   : (uint32_t)((uint64_t)bits[i * 4 / SIZE] >> i * 4 % SIZE * 8);
    }
    return packed;
}
