/* Three channels of small cells are moved by byte shuffles within blocks of 16 bytes, and all else
 * by loops for the compiler to vectorize. */
#include "base/simd.h"
#include "engine/channels.h"

#if VC_VECTOR > 16
/* The shuffle that moves bytes between block `part` of 48 bytes of pixels and a channel's block. */
VC_INLINE __m256i order_of(int part, int channel, int size, bool joins) {
    char order[16];
    VC_UNROLL for (int i = 0; i < 16; i++) {
        const int cell = (16 * part + i) / size;
        const int from = (i / size * 3 + channel) * size + i % size - 16 * part;
        order[i] = (char)(joins ? cell % 3 == channel ? cell / 3 * size + i % size : -1
                          : from >= 0 && from < 16 ? from
                                                   : -1);
    }
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)order));
}

/* Gives the pixels that it moved. */
VC_INLINE int64_t shuffle_triples(char *pixels, char *planes, int64_t stride, int64_t count,
                                  int size, bool joins) {
    __m256i orders[3][3];
    VC_UNROLL for (int i = 0; i < 9; i++) {
        orders[i / 3][i % 3] =
            joins ? order_of(i / 3, i % 3, size, true) : order_of(i % 3, i / 3, size, false);
    }
    int64_t at = 0;
    for (; at + 32 <= count * size; at += 32) {
        __m128i *blocks = (__m128i *)(pixels + 3 * at);
        __m256i in[3];
        VC_UNROLL for (int i = 0; i < 3; i++) {
            in[i] = joins ? _mm256_loadu_si256((const __m256i *)(planes + i * stride + at))
                          : _mm256_loadu2_m128i(blocks + 3 + i, blocks + i);
        }
        VC_UNROLL for (int i = 0; i < 3; i++) {
            const __m256i out = _mm256_shuffle_epi8(in[0], orders[i][0]) |
                                _mm256_shuffle_epi8(in[1], orders[i][1]) |
                                _mm256_shuffle_epi8(in[2], orders[i][2]);
            joins ? _mm256_storeu2_m128i(blocks + 3 + i, blocks + i, out)
                  : _mm256_storeu_si256((__m256i *)(planes + i * stride + at), out);
        }
    }
    return at / size;
}
#endif

VC_INLINE void move_cells(char *pixels, char *planes, int64_t stride, int64_t count, int channels,
                          int size, bool joins) {
    int64_t first = 0;
#if VC_VECTOR > 16
    first =
        channels == 3 && size < 4 ? shuffle_triples(pixels, planes, stride, count, size, joins) : 0;
#endif
    VC_INDEPENDENT for (int64_t x = first; x < count; x++) {
        for (int c = 0; c < channels; c++) {
            char *cell = pixels + (x * channels + c) * size;
            char *own = planes + c * stride + x * size;
            vc_write_bits(joins ? cell : own, size, vc_read_bits(joins ? own : cell, size));
        }
    }
}

VC_INLINE void move(char *pixels, char *planes, int64_t stride, int64_t count, int channels,
                    int size, bool joins) {
#define MOVE(channels, size) move_cells(pixels, planes, stride, count, channels, size, joins)
#define SIZED(size) (channels == 3 ? MOVE(3, size) : channels == 4 ? MOVE(4, size) : MOVE(2, size))
    size == 1 ? SIZED(1) : size == 2 ? SIZED(2) : size == 4 ? SIZED(4) : SIZED(8);
}

void VC_THIS_LEVEL(vc_split_pixels)(char *pixels, char *planes, int64_t stride, int64_t count,
                                    int channels, int size) {
    move(pixels, planes, stride, count, channels, size, false);
}

void VC_THIS_LEVEL(vc_join_pixels)(char *pixels, char *planes, int64_t stride, int64_t count,
                                   int channels, int size) {
    move(pixels, planes, stride, count, channels, size, true);
}

void VC_THIS_LEVEL(vc_stream_pixels)(char *to, const char *from, int64_t bytes, bool is_last) {
    vc_stream_bytes(to, from, bytes);
    if (is_last) {
        vc_end_streaming();
    }
}
