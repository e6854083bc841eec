/* The state of tracing on the CPU, and the tasks that are compiled for each SIMD level. */
#ifndef VC_OPS_CONTOURS_CPU_CPU_TRACE_H
#define VC_OPS_CONTOURS_CPU_CPU_TRACE_H

#include "ops/contours/cpu/cpu_walk.h"

#define VC_TASK_WORDS 4096
#define VC_TASK_NODES 1024
#define VC_PACKED_COLS 2048 /* at a time */

typedef struct vc_traced {
    uint32_t start; /* node */
    int64_t parent; /* or −1 */
    int64_t listed; /* its number in the result, or −1 */
} vc_traced;

typedef struct vc_cpu_trace {
    const vc_grid *grid;
    vc_sheet sheet;
    /* For each task of words: the number of its nodes, and later the index of its first. */
    int64_t *task_nodes;
    uint64_t *new_joins;

    int64_t nodes;
    vc_crack *cracks;
    vc_stretch_ahead *stretches;
    vc_node_place *places;
    uint32_t *numbers; /* for a contour's first node: the contour */

    int64_t count;
    vc_traced *contours;
    int64_t *offsets;
    vicinal_contours to;
} vc_cpu_trace;

/* The first four tasks take words, and the other three take nodes. */
vc_task VC_EVERY_LEVEL(vc_pack_cells), VC_EVERY_LEVEL(vc_mark_nodes),
    VC_EVERY_LEVEL(vc_number_nodes), VC_EVERY_LEVEL(vc_join_saddles);
vc_task VC_EVERY_LEVEL(vc_count_stretches), VC_EVERY_LEVEL(vc_find_neighbors),
    VC_EVERY_LEVEL(vc_write_stretches);

#endif
