/* How one pass of a rule is cut into tiles on the CPU. */
#ifndef VC_OPS_APPLY_CPU_CPU_H
#define VC_OPS_APPLY_CPU_CPU_H

#include "ops/apply/host.h"

typedef struct vc_rule_tiling {
    vicinal_context *context;
    vc_host_rule *rule;
    int64_t layers, rows, cols;
    int64_t radius_rows; /* 0 for a single row that is its own neighbor */

    /* Within a thread's scratch: a copy of each source, and a row of each field's results. */
    size_t copies[VC_RULE_SOURCES], result_rows[VC_RULE_FIELDS], bytes;
    int64_t pitches[VC_RULE_SOURCES];

    /* For a volume: see cpu_volume.c. */
    int64_t ring; /* its sheets */
    int64_t sheet_bytes[VC_RULE_SOURCES];
    size_t offsets; /* the room for vc_rule_rows.layers */
} vc_rule_tiling;

/* Copies start so that the tile's own first column is aligned to this many bytes. */
#define VC_RULE_ALIGNMENT 64

VC_INLINE int vc_rule_rings(const vc_rule_plan *plan, int n) {
    return 1 + (plan->steps > 1 && (plan->is_updated >> n & 1));
}

vc_tile_kernel vc_rule_tile, vc_rule_volume_tile;

#endif
