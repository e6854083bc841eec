/* Walking the strands of a task. */
#include "base/simd.h"
#include "ops/polygons/cpu.h"

/* Only the head of an open line is known before the strands are joined. */
VC_INLINE void measure_all(const vc_outlines *o, bool are_lines, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        bool opens = false;
        if (are_lines) {
            const vc_square_walk w = vc_begin_squares(o, vc_start_of(o, i));
            opens = vc_opens_line(o, &w);
        }
        o->strands[i] = vc_measure_strand(o, are_lines, i);
        o->places[i] = (vc_strand_place){opens ? i : VC_NO_STRAND, 0};
    }
}

VC_INLINE void write_all(const vc_outlines *o, bool are_lines, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        vc_write_strand(o, are_lines, i);
    }
}

/* The outlines are copied, so that no store seems to change them. */
VC_INLINE void walk(const vc_outline_scan *scan, int64_t index, bool writes) {
    const vc_outlines o = *scan->o;
    const uint32_t first = (uint32_t)(index * VC_TASK_STRANDS);
    const uint32_t end = (uint32_t)vc_min(first + VC_TASK_STRANDS, scan->strand_count);
    if (o.heights) {
        writes ? write_all(&o, true, first, end) : measure_all(&o, true, first, end);
    } else {
        writes ? write_all(&o, false, first, end) : measure_all(&o, false, first, end);
    }
    for (int64_t i = first; writes && i < first + VC_TASK_STRANDS && i <= o.to.count; i++) {
        vc_describe_outline(&o, o.heights, i);
    }
}

void VC_THIS_LEVEL(vc_measure_strands)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    walk(argument, index, false);
}

void VC_THIS_LEVEL(vc_write_strands)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    walk(argument, index, true);
}
