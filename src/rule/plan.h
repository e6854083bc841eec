/* A call of `apply`, and its paths. */
#ifndef VC_RULE_PLAN_H
#define VC_RULE_PLAN_H

#include "core/grid.h"
#include "rule/embedded/call.h"
#include "rule/source.h"

#include <vicinal/rule.h>

/* A grid's plan. Source 0 is the grid's own, and changes from step to step. The others are the
 * further inputs, then their masks, and last the mask of the first. */
typedef struct vc_rule_plan {
    const vc_rule_text *text;
    int64_t radius_rows, radius_cols;
    int64_t step, steps; /* the first one's number, and how many */
    int inputs;
    const char *names[VICINAL_RULE_MAX_INPUTS]; /* the first may be NULL */
    int masks[VICINAL_RULE_MAX_INPUTS];         /* each input's, as a source; or its own number */
    const vicinal_rule_param *params;
    int param_count;
    bool has_result_nodata;
    vc_rule_values values;
} vc_rule_plan;

VC_INLINE const vc_source *vc_rule_source_at(const vc_grid *grid, int n) {
    return n == 0 ? &grid->source : &grid->others[n - 1];
}

VC_INLINE int64_t vc_rule_radius(const vc_rule_plan *plan) {
    return vc_max(plan->radius_rows, plan->radius_cols);
}

/* Sets a grid's reach and costs by its plan. */
void vc_rule_measure(vc_grid *grid);

/* Turns a grid and its plan into those of a step after the first, whose source is a result. False
 * if that changes nothing. The source's cells are left to the caller. */
bool vc_rule_advance(vc_grid *grid, vc_rule_plan *plan);

/* Something that can take a few steps at once, from one array to another. */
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

vicinal_status vc_rule_report_fault(vicinal_context *context, const vc_rule_plan *plan,
                                    const vc_fault *fault);

vc_host_work vc_rule_reference, vc_rule_cpu;
vicinal_status vc_rule_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
