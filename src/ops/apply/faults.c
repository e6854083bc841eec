/* The messages for what goes wrong while a rule runs. */
#include "base/os_process.h"
#include "ops/apply/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct phrase {
    char text[120];
} phrase;

/* The step and a batch's layer are named only where they are not the first. */
static phrase name_cell(const vc_rule_plan *plan, const vc_rule_place *place) {
    phrase said;
    int used = snprintf(said.text, sizeof said.text, "row %lld, col %lld", (long long)place->row,
                        (long long)place->col);
    if (place->layer || plan->is_volume) {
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

/* Such as 2, 1x2 or 0x1x1. */
static phrase name_radius(const vc_rule_plan *plan) {
    const long long layers = plan->radius_layers, rows = plan->radius_rows,
                    cols = plan->radius_cols;
    phrase said;
    if (rows == cols && (!plan->is_volume || layers == cols)) {
        snprintf(said.text, sizeof said.text, "%lld", cols);
    } else if (plan->is_volume) {
        snprintf(said.text, sizeof said.text, "%lldx%lldx%lld", layers, rows, cols);
    } else {
        snprintf(said.text, sizeof said.text, "%lldx%lld", rows, cols);
    }
    return said;
}

static vicinal_status report_read(vicinal_context *context, const vc_rule_plan *plan,
                                  const vc_fault *fault) {
    char dz[24] = "";
    if (plan->is_volume) {
        snprintf(dz, sizeof dz, "%lld, ", (long long)fault->dz);
    }
    return vc_rule_blame(
        context, plan->text, fault->line, "%s(%s%lld, %lld) reads beyond the radius %s, at %s",
        fault->input ? plan->names[fault->input] : "at", dz, (long long)fault->dy,
        (long long)fault->dx, name_radius(plan).text, name_cell(plan, &fault->place).text);
}

static vicinal_status report_index(vicinal_context *context, const vc_rule_plan *plan,
                                   const vc_fault *fault) {
    const vicinal_rule_array *array = &plan->arrays[fault->input];
    char i[24] = "";
    char rows[24] = "";
    if (array->rows) {
        snprintf(i, sizeof i, "%lld, ", (long long)fault->dy);
        snprintf(rows, sizeof rows, "%lld x ", (long long)array->rows);
    }
    return vc_rule_blame(context, plan->text, fault->line,
                         "the index of %s(%s%lld) is out of range for its %s%lld values, at %s",
                         array->name, i, (long long)fault->dx, rows, (long long)array->cols,
                         name_cell(plan, &fault->place).text);
}

/* The field whose value is refused. */
static int field_at_fault(const vc_rule_plan *plan, const vc_fault *fault) {
    const bool is_of_value = fault->kind >= VC_FAULT_INEXACT && fault->kind <= VC_FAULT_UNMARKED;
    int f = is_of_value ? fault->input : 0;
    for (int i = 0;
         fault->kind == VC_FAULT_UNMARKED && plan->fields[f].can_mark && i < plan->field_count;
         i++) {
        f = i;
    }
    return f;
}

vicinal_status vc_rule_report_fault(vicinal_context *context, const vc_grid *grid,
                                    const vc_fault *fault) {
    const vc_rule_plan *plan = grid->plan;
    const int f = field_at_fault(plan, fault);
    const vicinal_type type = plan->fields[f].target.type;
    const bool assigns = plan->text->kind == VC_TEXT_ASSIGNS;
    phrase gives = {"returns"};
    if (assigns) {
        snprintf(gives.text, sizeof gives.text, "sets next_%s to",
                 plan->names[plan->fields[f].input]);
    }
    const phrase cell = name_cell(plan, &fault->place);
    const phrase value = name_value(fault->value);
    switch (fault->kind) {
    case VC_FAULT_READ:
        return report_read(context, plan, fault);
    case VC_FAULT_INDEX:
        return report_index(context, plan, fault);
    case VC_FAULT_WIDE:
        return VC_BAD_ARGUMENT(context,
                               "the rule %s %s at %s, but an updated integer passes through a "
                               "double, and so must stay below 2^53",
                               gives.text, value.text, cell.text);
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
            "the rule %s %s at %s, which %s cannot hold: pass a --dtype that "
            "can, such as float32, or name %s itself to have such values cut to fit",
            gives.text, value.text, cell.text, vicinal_type_name(type), vicinal_type_name(type));
    case VC_FAULT_NODATA:
        return VC_BAD_ARGUMENT(
            context,
            "the rule %s %s at %s, a valid result that would become the NoData %s: pass "
            "another --result-nodata or --dtype, or %s NODATA if the cell is to be missing",
            gives.text, value.text, cell.text,
            name_value(vc_bits_value(plan->values.result_nodata[f], type)).text,
            assigns ? "assign" : "return");
    case VC_FAULT_UNMARKED:
        return VC_FAIL(context, VICINAL_ERROR_ROOM,
                       "the rule's result is missing at %s, and this %s result has no NoData to "
                       "mark it: pass --result-nodata%s, or a float --dtype",
                       cell.text, vicinal_type_name(type),
                       type == VICINAL_BOOL ? " with an integer --dtype" : "");
    default:
        return VC_BAD_ARGUMENT(context,
                               "the rule reads a missing cell at %s, and each step would widen the "
                               "hole: test cells with valid(%sdy, dx), or pass --missing=spread to "
                               "allow that, or --missing=raw to read them as they are stored",
                               cell.text, plan->is_volume ? "dz, " : "");
    }
}
