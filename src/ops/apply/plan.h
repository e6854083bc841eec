/* The plan for a call of `apply`, which all of its paths share. */
#ifndef VC_OPS_APPLY_PLAN_H
#define VC_OPS_APPLY_PLAN_H

#include "engine/grid.h"
#include "ops/apply/embedded/call.h"
#include "ops/apply/source.h"

#include <vicinal/rule.h>

/* How missing cells and the values that a rule returns are treated. */
typedef struct vc_rule_policy {
    bool spreads;         /* reading a missing cell makes the result missing */
    bool refuses_missing; /* it is an error instead: the default for several steps */
    bool goes_on;         /* the call takes several steps */
    bool is_raw;          /* any value that equals the NoData is meant to be missing */
    bool gives_mask;      /* the result is whether the rule's own would be missing */
} vc_rule_policy;

/* One result of a rule: the value that it returns, or an input that it updates. */
typedef struct vc_rule_field {
    int input;                    /* whose place it takes in the next step */
    vc_target target;             /* it has no data if the results are not wanted */
    vicinal_number result_nodata; /* as it was given */
    bool is_exact;                /* a value that its type cannot hold is an error */
    bool has_nodata;              /* other than NaN */
    bool ends_in_nan;             /* the last step writes NaN for that NoData */
    bool can_mark;                /* a missing result is no error, and holds values.result_nodata */
} vc_rule_field;

/* A grid's plan. Source 0 is the grid's own. The others are the further inputs, and then the masks,
 * of which those of the updated inputs come last. */
typedef struct vc_rule_plan {
    const vc_rule_text *text;
    bool is_volume;
    int64_t radius_layers, radius_rows, radius_cols;
    int64_t step, steps; /* the first one's number, and how many */
    int inputs;
    const char *names[VICINAL_RULE_MAX_INPUTS]; /* the first may be NULL */
    int masks[VICINAL_RULE_MAX_INPUTS]; /* the source that is an input's mask, else the input */
    const vicinal_rule_param *params;
    const vicinal_rule_array *arrays;
    int param_count, array_count;
    uint32_t has_nodata, is_read, is_updated; /* a bit for each input */
    vc_rule_policy policy;
    vc_rule_values values;

    int field_count;
    vc_rule_field fields[VC_RULE_FIELDS];
    int first_field;   /* that the grid's targets stand for: see vc_rule_hand_over */
    bool *is_complete; /* is set when all fields have been written; or NULL */
} vc_rule_plan;

VC_INLINE const vc_source *vc_rule_source_at(const vc_grid *grid, int n) {
    return n == 0 ? &grid->source : &grid->others[n - 1];
}

VC_INLINE int64_t vc_rule_radius(const vc_rule_plan *plan) {
    return vc_max(plan->radius_layers, vc_max(plan->radius_rows, plan->radius_cols));
}

VC_INLINE int vc_rule_source_size(const vc_grid *grid, int n) {
    return vc_type_size(vc_rule_source_at(grid, n)->type);
}

/* The bytes of a cell in all sources together, and in all fields. */
VC_INLINE int vc_rule_source_bytes(const vc_grid *grid) {
    int bytes = vc_rule_source_size(grid, 0);
    for (int n = 1; n <= grid->other_count; n++) {
        bytes += vc_rule_source_size(grid, n);
    }
    return bytes;
}

VC_INLINE int vc_rule_field_bytes(const vc_rule_plan *plan) {
    int bytes = 0;
    for (int f = 0; f < plan->field_count; f++) {
        bytes += vc_type_size(plan->fields[f].target.type);
    }
    return bytes;
}

VC_INLINE int64_t vc_rule_array_length(const vicinal_rule_array *array) {
    return vc_max(array->rows, 1) * array->cols;
}

/* names.c. Checks the names of the inputs and the parameters. */
vicinal_status vc_rule_check_names(vicinal_context *context, const vc_rule_plan *plan);

/* Finds the input that an update names, and adds its bit to `taken`, where it must be new. */
vicinal_status vc_rule_find_update(vicinal_context *context, const char *const *inputs, int count,
                                   const char *name, uint32_t *taken, int *input);

/* policy.c. Sets the plan's policy and its results' NoData. */
vicinal_status vc_rule_take_policy(vicinal_context *context, const vc_grid *grid,
                                   const vicinal_apply_options *options, vc_rule_plan *plan);

/* Whether reading a missing cell makes a result missing. `helpers` may be NULL. */
bool vc_rule_spreads(vicinal_missing missing, const char *source, const char *helpers,
                     const char *const *inputs, int count);

/* Whether every field can mark a missing result. */
bool vc_rule_can_mark(const vc_rule_plan *plan);

/* The "watched" inputs, whose reads must look for missing cells: a bit for each. */
uint32_t vc_rule_watched(const vc_grid *grid);

/* Sets a grid's reach and costs by its plan. */
void vc_rule_measure(vc_grid *grid);

/* Turns a grid and its plan into those of a step after the first, whose updated inputs are results.
 * False if that changes nothing. Their cells are left to the caller. */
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

/* Gives a grid with the targets of its plan's fields to the engine, by way of `pass`. The engine
 * knows of VC_MAX_OUTPUTS targets at a time. A path that gets those where they lie writes the other
 * fields as well; otherwise the work is repeated for those. */
vicinal_status vc_rule_hand_over(const vc_marcher *marcher, const vc_grid *grid,
                                 vicinal_status (*pass)(const vc_marcher *, const vc_grid *));

/* faults.c */
vicinal_status vc_rule_report_fault(vicinal_context *context, const vc_grid *grid,
                                    const vc_fault *fault);

vc_host_work vc_rule_reference, vc_rule_cpu;
vicinal_status vc_rule_cuda(struct vc_gpu *gpu, const vc_grid *grid);

#endif
