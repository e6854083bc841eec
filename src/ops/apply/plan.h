/* The plan for a call of `apply`, which all of its paths share. */
#ifndef VC_OPS_APPLY_PLAN_H
#define VC_OPS_APPLY_PLAN_H

#include "engine/grid.h"
#include "ops/apply/embedded/call.h"
#include "ops/apply/source.h"

#include <vicinal/rule.h>

/* How missing cells and the values that a rule returns are treated. */
typedef struct vc_rule_policy {
    bool spreads;           /* reading a missing cell makes the result missing */
    bool refuses_missing;   /* it is an error instead: the default for several steps */
    bool goes_on;           /* the call takes several steps */
    bool is_raw;            /* any value that equals the NoData is meant to be missing */
    bool is_exact;          /* a value that the result's type cannot hold is an error */
    bool has_result_nodata; /* the result has a NoData other than NaN */
    bool ends_in_nan;       /* the last step writes NaN for that NoData */
    bool can_mark;          /* a missing result is no error, and holds values.result_nodata */
    bool gives_mask;        /* the result is whether the rule's own would be missing */
} vc_rule_policy;

/* A grid's plan. Source 0 is the grid's own, and changes from step to step. The others are the
 * further inputs, then their masks, and last the mask of the first. */
typedef struct vc_rule_plan {
    const vc_rule_text *text;
    int64_t radius_rows, radius_cols;
    int64_t step, steps; /* the first one's number, and how many */
    int inputs;
    const char *names[VICINAL_RULE_MAX_INPUTS]; /* the first may be NULL */
    int masks[VICINAL_RULE_MAX_INPUTS]; /* the source that is an input's mask, else the input */
    const vicinal_rule_param *params;
    int param_count;
    uint32_t has_nodata, is_read; /* a bit for each input */
    vc_rule_policy policy;
    vc_rule_values values;
} vc_rule_plan;

VC_INLINE const vc_source *vc_rule_source_at(const vc_grid *grid, int n) {
    return n == 0 ? &grid->source : &grid->others[n - 1];
}

VC_INLINE int64_t vc_rule_radius(const vc_rule_plan *plan) {
    return vc_max(plan->radius_rows, plan->radius_cols);
}

/* policy.c. Sets the plan's policy and its result's NoData. */
vicinal_status vc_rule_take_policy(vicinal_context *context, const vc_grid *grid,
                                   const vicinal_apply_options *options, vc_rule_plan *plan);

/* The "watched" inputs, whose reads must look for missing cells: a bit for each. */
uint32_t vc_rule_watched(const vc_grid *grid);

/* Sets a grid's reach and costs by its plan. */
void vc_rule_measure(vc_grid *grid);

/* Turns a grid and its plan into those of a step after the first, whose source is a result. False
 * if that changes nothing. The source's cells are left to the caller. */
bool vc_rule_advance(vc_grid *grid, vc_rule_plan *plan);

/* A way of taking a few steps at once, from one array to another: on the CPU, on a GPU, or in
 * rounds. */
typedef struct vc_marcher vc_marcher;
struct vc_marcher {
    vicinal_context *context;
    int place;          /* of the states between passes */
    int64_t most_steps; /* of a pass */
    size_t budget;      /* for the states, or 0 */
    vicinal_status (*reserve)(const vc_marcher *marcher, size_t bytes, char **memory);
    vicinal_status (*pass)(const vc_marcher *marcher, const vc_grid *grid);
    void *state;
};

/* Takes all of a grid's steps, in passes. */
vicinal_status vc_rule_march(const vc_marcher *marcher, const vc_grid *grid);

/* faults.c */
vicinal_status vc_rule_report_fault(vicinal_context *context, const vc_grid *grid,
                                    const vc_fault *fault);

vc_host_work vc_rule_reference, vc_rule_cpu;
vicinal_status vc_rule_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
