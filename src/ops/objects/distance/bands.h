/* The search along the first axis. Each line is cut into bands, whose targets are the bits of a
 * word. With the nearest target before each band and after it, that gives any cell's nearest target
 * on its line at once, from half a byte for each cell. */
#ifndef VC_OPS_OBJECTS_DISTANCE_BANDS_H
#define VC_OPS_OBJECTS_DISTANCE_BANDS_H
#include "ops/objects/distance/arithmetic.h"

#define VC_BAND 24 /* cells, so that a float holds a word exactly */

/* Each array has an entry for each line, band after band. `befores` has one more band at its end,
 * and `afters` one at its start. */
typedef struct vc_bands {
    uint32_t *words;
    int32_t *befores, *afters;
    int32_t count;
} vc_bands;

VC_INLINE size_t vc_band_bytes(const vc_distances *d) {
    return 4 * (size_t)(d->lines * (3 * vc_ceil_div(d->field.sides[d->axis], VC_BAND) + 2));
}

VC_INLINE vc_bands vc_place_bands(const vc_distances *d, char *memory) {
    vc_bands b;
    b.count = (int32_t)vc_ceil_div(d->field.sides[d->axis], VC_BAND);
    b.words = (uint32_t *)memory;
    b.befores = (int32_t *)(b.words + b.count * d->lines);
    b.afters = b.befores + (b.count + 1) * d->lines;
    return b;
}

/* Of a word that is not 0. A conversion to float finds it in any kind of vector. */
VC_INLINE int32_t vc_top_bit(uint32_t word) {
#ifdef __CUDA_ARCH__
    return 31 - __clz((int)word);
#else
    return (int32_t)(vc_float_bits((float)(int32_t)word) >> 23) - 127;
#endif
}

/* The coordinate of a band's last or first target, or else `otherwise`. */
VC_INLINE int32_t vc_last_target(uint32_t word, int32_t band, int32_t otherwise) {
    const int32_t own = band * VC_BAND + vc_top_bit(word);
    return word ? own : otherwise;
}

VC_INLINE int32_t vc_first_target(uint32_t word, int32_t band, int32_t otherwise) {
    return vc_last_target(word & (0 - word), band, otherwise);
}

/* The nearest targets on a line at or before a coordinate, and at or after it. */
VC_INLINE void vc_targets_around(const vc_bands *b, int64_t lines, int64_t line, int32_t at,
                                 int32_t found[2]) {
    const int32_t band = at / VC_BAND;
    const uint32_t own = 1U << at % VC_BAND;
    const int64_t index = band * lines + line;
    const uint32_t word = b->words[index];
    found[0] = vc_last_target(word & (2 * own - 1), band, b->befores[index]);
    found[1] = vc_first_target(word & (0 - own), band, b->afters[index + lines]);
}

/* The offset to the nearer of those. */
VC_INLINE int32_t vc_offset_along(const vc_bands *b, int64_t lines, int64_t line, int32_t at) {
    int32_t found[2];
    vc_targets_around(b, lines, line, at, found);
    return at - found[0] <= found[1] - at ? found[0] - at : found[1] - at;
}

/* Fills the bands on the CPU. */
VC_EXTERN vicinal_status vc_find_bands(const vc_object_job *job, const vc_distances *d,
                                       vc_bands *bands);

#endif
