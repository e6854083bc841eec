/* Walking strands on the CPU. A walk waits for a load at each step, so a strand of a ring is walked
 * only once, and its points are kept in a log until their place is known. */
#include "base/simd.h"
#include "ops/polygons/cpu.h"

/* A logged point has a byte for each of its distances from the strand's start, raised by this. */
#define RAISED 128
#define PREFETCHED_STRANDS 8 /* ahead */

_Static_assert(VC_STRAND_GRID < RAISED, "a strand stays within one mesh");

/* A worker's scratch goes to the log whenever another strand might not fit. */
static void add_to_log(const vc_outline_scan *scan, const uint16_t *points, int64_t count,
                       uint32_t first, uint32_t end) {
    int64_t at = (int64_t)vc_atomic_add(scan->log_length, (vc_counter)count);
    memcpy(scan->log + at, points, (size_t)count * sizeof *points);
    for (uint32_t i = first; i < end; i++) {
        scan->logged_at[i] = at;
        at += scan->o->strands[i].points;
    }
}

/* Each corner is logged, and then overwritten unless it is a point. */
VC_INLINE vc_strand log_strand(const vc_outlines *o, const int64_t strides[VC_HEADINGS],
                               uint32_t strand, uint16_t *points) {
    static const uint16_t moves[VC_HEADINGS] = {1, 256, (uint16_t)-1, (uint16_t)-256};
    const vc_corner_walk start = vc_begin_corners(o, strand);
    const uint16_t *corner = start.corner;
    uint16_t point = RAISED * 257;
    uint64_t heading = start.at.heading;
    uint64_t code = start.code;
    uint64_t count = 0;
    do {
        points[count] = point;
        count += (uint8_t)code != 0;
        heading = (heading + (code >> 2 * heading)) & 3;
        point += moves[heading];
        corner += strides[heading];
        code = *corner;
    } while (!(code >> heading & 1 << VC_TURN_BITS));
    const vc_arrival at = {start.at.line + point / 256 - RAISED, start.at.x + point % 256 - RAISED,
                           (unsigned)heading};
    return (vc_strand){vc_strand_at(o, strand, at), (uint32_t)count};
}

/* A walk goes down more often than the processor's own prefetching can follow. */
VC_INLINE void prefetch_below(const vc_outlines *o, uint32_t strand) {
    const vc_arrival at = vc_start_of(o, strand);
    VC_UNROLL for (int64_t down = 0; down <= 16; down = down ? 2 * down : 1) {
        __builtin_prefetch(o->corners + vc_min(at.line + down, o->lines - 1) * o->parts.pitch +
                           at.x);
    }
}

/* It leaves the part that a strand would have as a head in the `before` of its place. */
static void log_strands(const vc_outline_scan *scan, uint32_t first, uint32_t end,
                        uint16_t *points) {
    const vc_outlines o = *scan->o;
    const int64_t strides[VC_HEADINGS] = {1, o.parts.pitch, -1, -o.parts.pitch};
    for (uint32_t i = first; i < end; i++) {
        o.places[i] =
            (vc_strand_place){VC_NO_STRAND, vc_region_within(&o.parts, vc_start_of(&o, i))};
    }
    for (uint32_t i = first; first < end; first = i) {
        int64_t count = 0;
        for (; i < end && count < VC_LOGGED_POINTS - VC_MOST_STRAND_STEPS; i++) {
            prefetch_below(&o, (uint32_t)vc_min(i + PREFETCHED_STRANDS, end - 1));
            o.strands[i] = log_strand(&o, strides, i, points + count);
            count += o.strands[i].points;
        }
        add_to_log(scan, points, count, first, i);
    }
}

static void copy_logged(const vc_outline_scan *scan, uint32_t first, uint32_t end) {
    const vc_outlines o = *scan->o;
    for (uint32_t i = first; i < end; i++) {
        const vc_strand_place place = o.places[i];
        const vc_arrival at = vc_start_of(&o, i);
        const int32_t x = at.x - RAISED;
        const int32_t y = (int32_t)(at.line % o.parts.layer_lines) - RAISED;
        const uint8_t *restrict from = (const uint8_t *)(scan->log + scan->logged_at[i]);
        const int64_t begin = o.listed[o.places[place.head].before].begin;
        int32_t *restrict to =
            (int32_t *)o.to.x + 2 * (begin + (place.head == i ? 0 : place.before));
        const int64_t count = 2 * (int64_t)o.strands[i].points;
#if VC_VECTOR == 64
        for (int64_t k = 0; k < count; k += 16) {
            const __m512i moved =
                _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)(from + k))),
                                 _mm512_set1_epi64((int64_t)((uint64_t)y << 32 | (uint32_t)x)));
            _mm512_mask_storeu_epi32(
                to + k, (__mmask16)_bzhi_u32(UINT16_MAX, (unsigned)vc_min(count - k, 16)), moved);
        }
#else
        for (int64_t k = 0; k < count; k += 2) {
            to[k] = x + from[k];
            to[k + 1] = y + from[k + 1];
        }
#endif
    }
}

static uint32_t task_end(const vc_outline_scan *scan, int64_t index) {
    return (uint32_t)vc_min((index + 1) * VC_TASK_STRANDS, scan->strand_count);
}

/* Only the head of an open line is known before the strands are joined. The outlines are copied,
 * here and below, so that no store seems to change them. */
void VC_THIS_LEVEL(vc_measure_strands)(const void *argument, int64_t index, vc_worker *worker) {
    const vc_outlines o = *((const vc_outline_scan *)argument)->o;
    const uint32_t first = (uint32_t)(index * VC_TASK_STRANDS);
    const uint32_t end = task_end(argument, index);
    if (!o.heights) {
        log_strands(argument, first, end, (uint16_t *)worker->scratch);
    }
    for (uint32_t i = first; o.heights && i < end; i++) {
        const vc_square_walk w = vc_begin_squares(&o, vc_start_of(&o, i));
        o.places[i] = (vc_strand_place){vc_opens_line(&o, &w) ? i : VC_NO_STRAND, 0};
        o.strands[i] = vc_walk_squares(&o, i, false, 0);
    }
}

/* The log gives pairs of coordinates, and nothing else of the points. */
void VC_THIS_LEVEL(vc_write_strands)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_outlines o = *((const vc_outline_scan *)argument)->o;
    const uint32_t first = (uint32_t)(index * VC_TASK_STRANDS);
    const uint32_t end = task_end(argument, index);
    const bool uses_log = !o.heights && o.to.x && !o.to.y;
    if (uses_log) {
        copy_logged(argument, first, end);
    }
    for (uint32_t i = first; (!uses_log || vc_wants_point_facts(&o.to)) && i < end; i++) {
        vc_write_strand(&o, o.heights, o.to.x && !uses_log, i);
    }
    for (int64_t i = first; i < first + VC_TASK_STRANDS && i <= o.to.count; i++) {
        vc_describe_outline(&o, o.heights, i);
    }
}
