/* Outlines on the CPU. A scan goes over the sites twice: to count the strands of each stretch, and
 * to list them. In between, a stretch's entry in `firsts` is one place on, where the listing
 * raises it to the next one's. */
#ifndef VC_OPS_POLYGONS_CPU_H
#define VC_OPS_POLYGONS_CPU_H
#include "base/atomic.h"
#include "ops/polygons/strands.h"

/* A task of a scan takes a stretch of this many rows, in all planes of a layer. */
#define VC_SCANNED_ROWS 16
#define VC_TASK_STRANDS 4096
#define VC_LOGGED_POINTS (2 * VC_MOST_STRAND_STEPS) /* in a worker's scratch */

/* Rows of heights have a halo, and room for a vector beyond it. */
#define VC_HEIGHT_PITCH (VC_STRETCH + 24)

typedef struct vc_height_scratch {
    double heights[VC_SCANNED_ROWS + 3][VC_HEIGHT_PITCH];
    char row[9 * VC_HEIGHT_PITCH];
} vc_height_scratch;

typedef struct vc_outline_scan {
    const vc_outlines *o;
    vc_box sites;
    bool lists;
    uint32_t strand_count;

    /* The points of rings, strand after strand in any order. */
    uint16_t *log;
    int64_t *logged_at;     /* for each strand */
    vc_counter *log_length; /* after the first scan, the most that it may have */
} vc_outline_scan;

VC_INLINE uint32_t *vc_stretch_cursor(const vc_outlines *o, uint32_t line, int64_t x) {
    return o->firsts + (int64_t)line * o->stretches + x / VC_STRETCH + 1;
}

vc_task VC_EVERY_LEVEL(vc_scan_corners), VC_EVERY_LEVEL(vc_scan_squares),
    VC_EVERY_LEVEL(vc_measure_strands), VC_EVERY_LEVEL(vc_write_strands);

#endif
