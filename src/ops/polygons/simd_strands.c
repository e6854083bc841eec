/* Walking strands on the CPU. Those of polygons are short, and each step depends on the one before,
 * so one at a time they would leave the processor waiting. Instead a batch of them takes a step
 * each in turn, without a branch, and those that have ended drop out. */
#include "base/simd.h"
#include "ops/polygons/cpu.h"

#define BATCH 256

/* A walker is a word with its heading, a count of points, its place in the batch, and its corner.
 */
enum { POINT = 1 << 2, PLACE_SHIFT = 14, CORNER_SHIFT = 22 };
#define COUNTED (((1 << PLACE_SHIFT) - 1) & -POINT)

_Static_assert(BATCH <= 1 << (CORNER_SHIFT - PLACE_SHIFT), "a walker holds its place");

typedef struct walk_batch {
    const uint16_t *corners;
    uint64_t moves[VC_HEADINGS]; /* what a step adds to a walker whose heading is taken off */
} walk_batch;

VC_INLINE walk_batch batch_for(const vc_outlines *o) {
    walk_batch b = {.corners = o->corners};
    for (unsigned i = 0; i < VC_HEADINGS; i++) {
        b.moves[i] =
            ((uint64_t)(vc_step_down(i) * o->parts.pitch + vc_step_across(i)) << CORNER_SHIFT) + i;
    }
    return b;
}

VC_INLINE uint64_t walker_at(const vc_outlines *o, vc_arrival at, uint32_t place) {
    return (uint64_t)(at.line * o->parts.pitch + at.x) << CORNER_SHIFT | place << PLACE_SHIFT |
           at.heading;
}

VC_INLINE unsigned next_heading(uint64_t walker, unsigned code) {
    return (unsigned)(walker + (code >> 2 * (walker & 3))) & 3;
}

VC_INLINE uint64_t counting_step(const walk_batch *b, uint64_t walker, unsigned code) {
    return (walker & ~3ULL) + b->moves[next_heading(walker, code)] + ((uint8_t)code ? POINT : 0);
}

static void measure_batch(const vc_outlines *o, uint32_t first, uint32_t count) {
    const walk_batch b = batch_for(o);
    uint64_t walkers[BATCH];
    uint64_t ended[BATCH + 1];
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t walker = walker_at(o, vc_start_of(o, first + i), i);
        walkers[i] = counting_step(&b, walker, b.corners[walker >> CORNER_SHIFT]);
    }
    for (size_t done = 0; done < count;) {
        for (size_t i = 0, kept = 0, left = count - done; i < left; i++) {
            const uint64_t walker = ended[done] = walkers[i];
            const unsigned code = b.corners[walker >> CORNER_SHIFT];
            const size_t ends = code >> (walker & 3) >> VC_TURN_BITS & 1;
            walkers[kept] = counting_step(&b, walker, code);
            kept += 1 - ends;
            done += ends;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t strand = first + (uint32_t)(ended[i] >> PLACE_SHIFT) % BATCH;
        const int64_t corner = (int64_t)(ended[i] >> CORNER_SHIFT);
        const vc_arrival at = {(uint32_t)(corner / o->parts.pitch),
                               (int32_t)(corner % o->parts.pitch), ended[i] & 3};
        o->strands[strand] =
            (vc_strand){vc_key_of_arrival(at) == o->keys[strand] ? strand : vc_find_strand(o, at),
                        (uint32_t)(ended[i] & COUNTED) / POINT};
        o->places[strand] = (vc_strand_place){VC_NO_STRAND, 0};
    }
}

/* Here a walker counts down. Each corner is written, and then overwritten unless it is a point. */
typedef struct writing_walker {
    uint64_t walker;
    int32_t __attribute__((vector_size(8))) point;
    char *out;
} writing_walker;

static void write_batch(const vc_outlines *o, uint32_t first, uint32_t count) {
    const walk_batch b = batch_for(o);
    writing_walker walkers[BATCH];
    writing_walker steps[VC_HEADINGS];
    size_t left = 0;
    for (unsigned i = 0; i < VC_HEADINGS; i++) {
        steps[i] = (writing_walker){b.moves[i], {vc_step_across(i), vc_step_down(i)}, NULL};
    }
    for (uint32_t i = first; i < first + count; i++) {
        const vc_strand_place place = o->places[i];
        const vc_arrival at = vc_start_of(o, i);
        const int64_t begin = o->listed[o->places[place.head].before].begin;
        walkers[left] =
            (writing_walker){walker_at(o, at, 0) + (uint64_t)o->strands[i].points * POINT,
                             {at.x, (int32_t)(at.line % o->parts.layer_lines)},
                             (char *)o->to.x + 8 * (begin + (place.head == i ? 0 : place.before))};
        left += o->strands[i].points > 0;
    }
    for (size_t kept = 0; left > 0; left = kept, kept = 0) {
        for (size_t i = 0; i < left; i++) {
            const writing_walker w = walkers[i];
            const unsigned code = b.corners[w.walker >> CORNER_SHIFT];
            const writing_walker *step = &steps[next_heading(w.walker, code)];
            const uint64_t is_point = (uint8_t)code != 0;
            const uint64_t walker = (w.walker & ~3ULL) + step->walker - is_point * POINT;
            memcpy(w.out, &w.point, sizeof w.point);
            walkers[kept] = (writing_walker){walker, w.point + step->point, w.out + 8 * is_point};
            kept += (walker & COUNTED) != 0;
        }
    }
}

static uint32_t task_end(const vc_outline_scan *scan, int64_t index) {
    return (uint32_t)vc_min((index + 1) * VC_TASK_STRANDS, scan->strand_count);
}

/* Only the head of an open line is known before the strands are joined. The outlines are copied,
 * here and below, so that no store seems to change them. */
void VC_THIS_LEVEL(vc_measure_strands)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_outlines o = *((const vc_outline_scan *)argument)->o;
    const uint32_t first = (uint32_t)(index * VC_TASK_STRANDS);
    const uint32_t end = task_end(argument, index);
    for (uint32_t i = first; !o.heights && i < end; i += BATCH) {
        measure_batch(&o, i, (uint32_t)vc_min(BATCH, end - i));
    }
    for (uint32_t i = first; o.heights && i < end; i++) {
        const vc_square_walk w = vc_begin_squares(&o, vc_start_of(&o, i));
        o.places[i] = (vc_strand_place){vc_opens_line(&o, &w) ? i : VC_NO_STRAND, 0};
        o.strands[i] = vc_walk_squares(&o, i, false, 0);
    }
}

/* Batches write pairs of coordinates, and nothing else of the points. */
void VC_THIS_LEVEL(vc_write_strands)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_outlines o = *((const vc_outline_scan *)argument)->o;
    const uint32_t first = (uint32_t)(index * VC_TASK_STRANDS);
    const uint32_t end = task_end(argument, index);
    const bool in_batches = !o.heights && o.to.x && !o.to.y;
    for (uint32_t i = first; in_batches && i < end; i += BATCH) {
        write_batch(&o, i, (uint32_t)vc_min(BATCH, end - i));
    }
    for (uint32_t i = first; (!in_batches || vc_wants_point_facts(&o.to)) && i < end; i++) {
        vc_write_strand(&o, o.heights, o.to.x && !in_batches, i);
    }
    for (int64_t i = first; i < first + VC_TASK_STRANDS && i <= o.to.count; i++) {
        vc_describe_outline(&o, o.heights, i);
    }
}
