/* The messages for what goes wrong while a rule runs. */
#include "base/os_process.h"
#include "ops/apply/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct phrase {
    char text[120];
} phrase;

/* The layer and the step are named only where they are not the first. */
static phrase name_cell(const vc_rule_place *place) {
    phrase said;
    int used = snprintf(said.text, sizeof said.text, "row %lld, col %lld", (long long)place->row,
                        (long long)place->col);
    if (place->layer) {
        used += snprintf(said.text + used, sizeof said.text - (size_t)used, " of layer %lld",
                         (long long)place->layer);
    }
    if (place->step) {
        snprintf(said.text + used, sizeof said.text - (size_t)used, " in step %lld",
                 (long long)place->step);
    }
    return said;
}

/* A value is shown with 7 digits, or with 17 if 7 would hide its fraction. */
static phrase name_value(double value) {
    phrase said;
    snprintf(said.text, sizeof said.text, "%.7g", value);
    const double shown = strtod(said.text, NULL);
    if (shown == floor(shown)) {
        snprintf(said.text, sizeof said.text, "%.17g", value);
    }
    return isnan(value) ? (phrase){"NaN"} : said;
}

static vicinal_status report_read(vicinal_context *context, const vc_rule_plan *plan,
                                  const vc_fault *fault) {
    char radius[48];
    const int used = plan->radius_rows == plan->radius_cols
                         ? 0
                         : snprintf(radius, sizeof radius, "%lldx", (long long)plan->radius_rows);
    snprintf(radius + used, sizeof radius - (size_t)used, "%lld", (long long)plan->radius_cols);
    return vc_rule_blame(context, plan->text, fault->line,
                         "%s(%lld, %lld) reads beyond the radius %s, at %s",
                         fault->input ? plan->names[fault->input] : "at", (long long)fault->dy,
                         (long long)fault->dx, radius, name_cell(&fault->place).text);
}

vicinal_status vc_rule_report_fault(vicinal_context *context, const vc_grid *grid,
                                    const vc_fault *fault) {
    const vc_rule_plan *plan = grid->plan;
    const vicinal_type type = grid->targets[0].type;
    const phrase cell = name_cell(&fault->place);
    const phrase value = name_value(fault->value);
    switch (fault->kind) {
    case VC_FAULT_READ:
        return report_read(context, plan, fault);
    case VC_FAULT_NO_RETURN:
        return VC_BAD_ARGUMENT(context, "the rule reaches its end without a return, at %s",
                               cell.text);
    case VC_FAULT_DIVISION:
        return vc_rule_blame(context, plan->text, fault->line, "an integer is divided by zero");
    case VC_FAULT_CRASH:
        return VC_BAD_ARGUMENT(context,
                               "the rule crashed (%s): check its pointers, the sizes and indices "
                               "of its arrays, and what it calls",
                               vc_crash_name(fault->input));
    case VC_FAULT_INEXACT:
        return VC_BAD_ARGUMENT(
            context,
            "the rule returns %s at %s, which %s cannot hold: pass a --dtype that "
            "can, such as float32, or name %s itself to have such values cut to fit",
            value.text, cell.text, vicinal_type_name(type), vicinal_type_name(type));
    case VC_FAULT_NODATA:
        return VC_BAD_ARGUMENT(
            context,
            "the rule returns %s at %s, a valid result that would become the NoData %s: pass "
            "another --result-nodata or --dtype, or return NODATA if the cell is to be missing",
            value.text, cell.text,
            name_value(vc_bits_value(plan->values.result_nodata, type)).text);
    case VC_FAULT_UNMARKED:
        return VC_FAIL(context, VICINAL_ERROR_ROOM,
                       "the rule's result is missing at %s, and this %s result has no NoData to "
                       "mark it: pass --result-nodata%s, or a float --dtype",
                       cell.text, vicinal_type_name(type),
                       type == VICINAL_BOOL ? " with an integer --dtype" : "");
    default:
        return VC_BAD_ARGUMENT(context,
                               "the rule reads a missing cell at %s, and each step would widen the "
                               "hole: test cells with valid(dy, dx), or pass --missing=spread to "
                               "allow that, or --missing=raw to read them as they are stored",
                               cell.text);
    }
}
