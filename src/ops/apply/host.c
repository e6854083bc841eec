/* Calling a compiled rule on the host. A rule that faults, crashes or is cancelled is left by a
 * jump. */
#include "ops/apply/host.h"

#include "base/os_process.h"

/* One call into a rule's code. */
typedef struct rule_call {
    vc_escape *escape;
    vc_host_rule *rule;
    vc_worker *worker;
    const void *argument;

    /* These are set for an attempt at one row, whose faults do not count. */
    vc_row_function *row;
    int64_t y;
} rule_call;

/* Set only while this thread runs a rule's own code. */
static _Thread_local rule_call *running;

static void stop(const vc_fault *fault) {
    if (!running->row && !atomic_exchange(&running->rule->has_faulted, true)) {
        running->rule->fault = *fault;
    }
    vc_take_escape(running->escape);
}

/* Polls for a cancellation from inside a rule's loop. `running` is cleared meanwhile, because the
 * caller's progress function may run, and may even apply another rule. */
static void pause_rule(void) {
    rule_call *call = running;
    running = NULL;
    if (vc_worker_cancelled(call->worker) || call->rule->has_faulted) {
        vc_take_escape(call->escape);
    }
    running = call;
}

static bool enter_row(vc_escape *escape, void *argument) {
    rule_call *call = argument;
    call->escape = escape;
    running = call;
    return call->row(call->argument, call->y);
}

static bool attempt(vc_row_function *row, const vc_rule_rows *job, int64_t y) {
    rule_call *outer = running;
    rule_call call = {NULL, outer->rule, outer->worker, job, row, y};
    const bool is_done = vc_call_with_escape(enter_row, &call);
    running = outer;
    return is_done;
}

const vc_host_calls vc_host_services = {stop, pause_rule, attempt};

static void stop_if_running(int crash) {
    if (running) {
        stop(&(vc_fault){.kind = VC_FAULT_CRASH, .input = crash});
    }
}

static bool enter_rule(vc_escape *escape, void *argument) {
    rule_call *call = argument;
    call->escape = escape;
    running = call;
    call->rule->entry(call->argument);
    return !call->rule->has_faulted;
}

bool vc_host_call(vc_host_rule *rule, const void *argument, vc_worker *worker) {
    rule_call call = {.rule = rule, .worker = worker, .argument = argument};
    vc_catch_crashes(stop_if_running);
    const bool is_done = vc_call_with_escape(enter_rule, &call);
    running = NULL;
    return is_done;
}

typedef struct host_march {
    vc_frame frame;
    vc_host_pass *pass;
    vc_host_rule rule;
    int64_t first_step;
    int loaded; /* 1 for the first step's program, 2 for that of later steps, or 0 */
} host_march;

static vicinal_status load(vicinal_context *context, const vc_grid *grid, host_march *w) {
    static const char *const defines[] = {"#define VC_LEAST_SIZE 1\n", "#define VC_LEAST_SIZE 2\n",
                                          "#define VC_LEAST_SIZE 4\n"};
    const vc_rule_plan *plan = grid->plan;
    int least = sizeof(double);
    for (int f = 0; f < plan->field_count; f++) {
        least = (int)vc_min(least, vc_type_size(plan->fields[f].target.type));
    }
    for (int n = 0; n <= grid->other_count; n++) {
        least = (int)vc_min(least, vc_rule_source_size(grid, n));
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
    return VICINAL_OK;
}

static vicinal_status take_pass(const vc_marcher *marcher, const vc_grid *grid) {
    host_march *w = marcher->state;
    const int needed = 1 + (((const vc_rule_plan *)grid->plan)->step > w->first_step);
    if (w->loaded != needed) {
        w->loaded = needed;
        VC_TRY(load(marcher->context, grid, w));
    }
    VC_TRY(w->pass(marcher->context, grid, &w->rule));
    return w->rule.has_faulted ? vc_rule_report_fault(marcher->context, grid, &w->rule.fault)
                               : VICINAL_OK;
}

static vicinal_status reserve(const vc_marcher *marcher, size_t bytes, char **memory) {
    VC_TRY(vc_buffer_reserve(marcher->context, &marcher->context->planes, bytes));
    *memory = marcher->context->planes.data;
    return VICINAL_OK;
}

vicinal_status vc_host_march(vicinal_context *context, const vc_grid *grid, vc_frame frame,
                             int64_t most_steps, vc_host_pass *pass) {
    host_march w = {
        .frame = frame, .pass = pass, .first_step = ((const vc_rule_plan *)grid->plan)->step};
    const vc_marcher marcher = {context, VICINAL_HOST, most_steps, context->memory,
                                reserve, take_pass,    &w};
    return vc_rule_march(&marcher, grid);
}
