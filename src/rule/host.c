#include "rule/host.h"

#include <setjmp.h>

typedef struct escape {
    jmp_buf place;
    vc_host_rule *rule;
} escape;

static _Thread_local escape *innermost;

void vc_host_stop(const vc_fault *fault) {
    if (!atomic_exchange(&innermost->rule->has_faulted, true)) {
        innermost->rule->fault = *fault;
    }
    longjmp(innermost->place, 1);
}

bool vc_host_call(vc_host_rule *rule, const void *argument) {
    escape way;
    way.rule = rule;
    innermost = &way;
    if (setjmp(way.place) == 0) {
        rule->entry(argument);
    }
    innermost = NULL;
    return !rule->has_faulted;
}

typedef struct walk {
    vc_frame frame;
    vc_host_pass *pass;
    vc_host_rule rule;
    int sources; /* these two tell the passes that need another program */
    vicinal_type type;
} walk;

static vicinal_status load(vicinal_context *context, const vc_grid *grid, walk *w) {
    static const char *const defines[] = {"#define VC_LEAST_SIZE 1\n", "#define VC_LEAST_SIZE 2\n",
                                          "#define VC_LEAST_SIZE 4\n"};
    int least = vc_type_size(grid->targets[0].type);
    for (int n = 0; n <= grid->other_count; n++) {
        least = (int)vc_min(least, vc_type_size(vc_rule_source_at(grid, n)->type));
    }
    const vc_recipe recipe = {.context = context,
                              .grid = grid,
                              .frame = w->frame,
                              .defines = defines[vc_min(least / 2, 2)],
                              .target = w->frame == VC_FRAME_ROWS ? (int)context->isa : 0,
                              .toolchain = &vc_host_toolchain,
                              .kept = &context->rules};
    vc_program program;
    VC_TRY(vc_rule_program(&recipe, &program));
    memcpy(&w->rule.entry, &program.entry, sizeof program.entry);
    w->sources = 1 + grid->other_count;
    w->type = grid->source.type;
    return VICINAL_OK;
}

static vicinal_status take_pass(const vc_marcher *marcher, const vc_grid *grid) {
    walk *w = marcher->state;
    if (w->sources != 1 + grid->other_count || w->type != grid->source.type) {
        VC_TRY(load(marcher->context, grid, w));
    }
    VC_TRY(w->pass(marcher->context, grid, &w->rule));
    return w->rule.has_faulted ? vc_rule_report_fault(marcher->context, grid->plan, &w->rule.fault)
                               : VICINAL_OK;
}

static vicinal_status reserve(const vc_marcher *marcher, size_t bytes, char **memory) {
    VC_TRY(vc_buffer_reserve(marcher->context, &marcher->context->planes, bytes));
    *memory = marcher->context->planes.data;
    return VICINAL_OK;
}

vicinal_status vc_host_march(vicinal_context *context, const vc_grid *grid, vc_frame frame,
                             int64_t most_steps, vc_host_pass *pass) {
    walk w = {.frame = frame, .pass = pass};
    const vc_marcher marcher = {context, VICINAL_HOST, most_steps, context->memory,
                                reserve, take_pass,    &w};
    return vc_rule_march(&marcher, grid);
}
