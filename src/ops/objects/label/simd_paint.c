/* Writing each cell's label, from the bitmaps and the labels of the runs. */
#include "base/simd.h"
#include "ops/objects/label/cpu.h"

/* `labels` is that of the run before the word, which those of its own runs follow. */
VC_INLINE void paint_word(uint64_t members, uint64_t starts, const uint32_t *labels,
                          uint32_t *restrict to) {
    if (!members || (!starts && members == UINT64_MAX)) {
        const uint32_t label = members ? *labels : 0;
        for (int i = 0; i < 64; i++) {
            to[i] = label;
        }
        return;
    }
#if VC_VECTOR > 16
    const uint64_t ones = 0x0101010101010101;
    const __m256i own = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
    VC_UNROLL for (int at = 0; at < 64; at += 8) {
        labels += starts >> at & 1;
        const uint64_t counts = _pdep_u64(starts >> at & 0xfe, ones) * ones;
        const __m256i found =
            _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)labels),
                                        _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)counts)));
        const __m256i bits =
            _mm256_and_si256(_mm256_set1_epi32((int)(uint8_t)(members >> at)), own);
        _mm256_storeu_si256((__m256i *)(to + at),
                            _mm256_and_si256(found, _mm256_cmpeq_epi32(bits, own)));
        labels += counts >> 56;
    }
#else
    for (int i = 0; i < 64; i++) {
        labels += starts >> i & 1;
        to[i] = *labels & (0 - (uint32_t)(members >> i & 1));
    }
#endif
}

static void paint_row(const vc_labeling *l, const vc_label_strip *strip, int64_t z, int64_t y,
                      vc_label_scratch *scratch) {
    const vc_target *target = &l->target;
    const int64_t row = z * l->field.sides[VC_Y] + y;
    const uint64_t *members = l->bitmaps.members + row * l->bitmaps.words;
    const uint64_t *starts = l->bitmaps.starts + row * l->bitmaps.words;
    const uint32_t *pieces = l->runs + l->row_runs[row];
    const uint32_t *of_piece = l->pieces + strip->first_piece;
    uint32_t *labels = scratch->labels;
    labels[0] = 0;
    for (int64_t x = 0; x < target->box.col + target->box.cols; x += VC_LABEL_STRETCH) {
        const int64_t words = vc_min(VC_LABEL_STRETCH / 64, l->bitmaps.words - x / 64);
        int64_t runs = 0;
        for (int64_t word = 0; word < words; word++) {
            runs += vc_count_bits(starts[word]);
        }
        for (int64_t i = 0; i < runs; i++) {
            labels[i + 1] = of_piece[*pieces++];
        }
        for (int64_t word = 0, run = 0; word < words; word++) {
            paint_word(*members++, *starts, labels + run, scratch->painted + 64 * word);
            run += vc_count_bits(*starts++);
        }
        labels[0] = labels[runs];
        const int64_t first = vc_max(x, target->box.col);
        const int64_t count =
            vc_min(x + VC_LABEL_STRETCH, target->box.col + target->box.cols) - first;
        const uint32_t *painted = scratch->painted + (first - x);
        if (count > 0 && target->cells.col_stride == 4 && vc_outgrows_cache(target)) {
            vc_stream_bytes(vc_target_at(target, z, y, first), (const char *)painted, 4 * count);
        } else if (count > 0) {
            vc_target_commit(target, z, y, first, painted, count);
        }
    }
}

void VC_THIS_LEVEL(vc_paint_runs)(const void *argument, int64_t index, vc_worker *worker) {
    const vc_labeling *l = argument;
    const vc_label_strip *strip = &l->strips[index];
    const vc_box *box = &l->target.box;
    for (int64_t row = strip->first; row < strip->end && (row % 64 || !vc_worker_cancelled(worker));
         row++) {
        const int64_t z = row / l->field.sides[VC_Y];
        const int64_t y = row % l->field.sides[VC_Y];
        if (z >= box->layer && z < box->layer + box->layers && y >= box->row &&
            y < box->row + box->rows) {
            paint_row(l, strip, z, y, (vc_label_scratch *)worker->scratch);
        }
    }
    vc_end_streaming();
}
