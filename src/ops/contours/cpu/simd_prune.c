/* Prunes a block of points on the CPU, with exact tests. Every point is first tested between the
 * two beside it in memory, in a loop that vectorizes. The few at the ends of contours are then
 * tested again, with their true neighbors. */
#include "ops/contours/cpu/cpu.h"

#define UNSURE 4 /* a verdict, beside VC_STAYS and VC_REPEATS */

/* Tests the points from `begin` to `end`, which have others on both sides. Short steps between
 * points that are not far from the origin need only 32 bits. Other points are marked UNSURE, and
 * tested again in 64 bits. */
static void prune_pixels(const vc_pixel *restrict p, int64_t begin, int64_t end,
                         uint8_t *restrict stays) {
    const uint32_t *restrict words = (const uint32_t *)p;
    uint8_t any = 0;
    for (int64_t at = begin; at < end; at++) {
        const uint32_t x = words[2 * at];
        const uint32_t y = words[2 * at + 1];
        const uint32_t in_x = x - words[2 * at - 2];
        const uint32_t in_y = y - words[2 * at - 1];
        const uint32_t out_x = words[2 * at + 2] - x;
        const uint32_t out_y = words[2 * at + 3] - y;
        const uint32_t steps =
            (in_x + 0x4000) | (in_y + 0x4000) | (out_x + 0x4000) | (out_y + 0x4000);
        const uint32_t is_unsure = steps >> 15 | ((x + 0x40000000) | (y + 0x40000000)) >> 31;
        const uint32_t turns =
            (in_x * out_y != in_y * out_x) | ((int32_t)(in_x * out_x + in_y * out_y) <= 0);
        const uint32_t verdict = (in_x | in_y) == 0 ? VC_REPEATS : turns;
        any |= stays[at] = (uint8_t)(is_unsure ? UNSURE : verdict);
    }
    for (int64_t at = begin; any & UNSURE && at < end; at++) {
        if (stays[at] == UNSURE) {
            const bool repeats = (p[at - 1].x == p[at].x) & (p[at - 1].y == p[at].y);
            stays[at] = repeats ? VC_REPEATS : !vc_goes_straight(p[at - 1], p[at], p[at + 1]);
        }
    }
}

static void prune_reals(const vc_point *restrict p, int64_t begin, int64_t end,
                        uint8_t *restrict stays) {
    for (int64_t at = begin; at < end; at++) {
        stays[at] = vc_same_point(p[at - 1], p[at]) ? VC_REPEATS
                                                    : vc_course(p[at - 1], p[at], p[at + 1]) <= 0;
    }
}

static void prune_ends(const vc_selecting *s, vc_contour c, vc_piece piece) {
    const bool has_ends = vc_has_ends(&s->batch, c.number);
    const int32_t ends[3] = {0, c.count - 1 - has_ends, c.count - 1};
    for (int i = 0; i < 2 + has_ends; i++) {
        if (ends[i] >= piece.begin && ends[i] < piece.end) {
            s->stays[c.begin + ends[i]] =
                (uint8_t)vc_prune_point(&s->batch, s->batch.is_real, c, ends[i]);
        }
    }
}

void VC_THIS_LEVEL(vc_prune_block)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_selecting *s = argument;
    const vc_contour_batch *batch = &s->batch;
    const vc_block block = vc_block_at(batch, index);
    const int64_t begin = vc_max(block.begin, 1);
    const int64_t end = vc_min(block.end, batch->length - 1);
    if (s->stage == VC_PRUNE && batch->is_real) {
        prune_reals(batch->points, begin, end, s->stays);
    } else if (s->stage == VC_PRUNE) {
        prune_pixels(batch->points, begin, end, s->stays);
    }
    for (int64_t number = vc_max(block.first - 1, 0); number < block.last; number++) {
        const vc_contour c = vc_contour_at(batch, number);
        const vc_piece piece = vc_piece_of(&block, c);
        if (vc_is_left_alone(batch, number)) {
            memset(s->stays + c.begin + piece.begin, VC_STAYS, (size_t)(piece.end - piece.begin));
        } else if (s->stage == VC_PRUNE) {
            prune_ends(s, c, piece);
        } else {
            for (int32_t i = piece.begin; i < piece.end; i++) {
                s->stays[c.begin + i] = (uint8_t)vc_merge_point(batch, c, i);
            }
        }
    }
    uint16_t kept = 0;
    uint8_t any = 0;
    for (int64_t at = block.begin; at < block.end; at++) {
        kept += s->stays[at];
        any |= s->stays[at];
    }
    s->kept[index] = any & VC_REPEATS ? -1 : kept;
}
