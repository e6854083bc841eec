/* How one pass of a rule is cut into tiles on the CPU. */
#ifndef VC_OPS_APPLY_CPU_CPU_H
#define VC_OPS_APPLY_CPU_CPU_H

#include "ops/apply/host.h"

typedef struct vc_rule_tiling {
    vicinal_context *context;
    vc_host_rule *rule;
    int64_t rows, cols;
    int64_t radius_rows; /* 0 for a single row that is its own neighbor */

    /* Within a thread's scratch: a copy of each source, and a row of results. */
    size_t copies[VC_RULE_SOURCES], row, bytes;
    int64_t pitches[VC_RULE_SOURCES];
} vc_rule_tiling;

/* Copies start so that the tile's own first column is aligned to this many bytes. */
#define VC_RULE_ALIGNMENT 64

vc_tile_kernel vc_rule_tile;

#endif
