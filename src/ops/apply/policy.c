/* Deciding how a call treats missing cells, and values that its result cannot hold. */
#include "base/number.h"
#include "ops/apply/plan.h"

#include <stdio.h>

vicinal_number vicinal_apply_nodata(vicinal_type input, vicinal_type output, vicinal_number nodata,
                                    vicinal_number result_nodata) {
    uint64_t bits = 0;
    if (result_nodata.kind != VICINAL_NUMBER_NONE) {
        return result_nodata;
    }
    if (input == output && vicinal_type_name(output) && vc_number_bits(nodata, output, &bits)) {
        return nodata;
    }
    return vc_type_is_float(output) ? vicinal_real(NAN) : result_nodata;
}

vicinal_number vicinal_apply_result_nodata(vicinal_type input, vicinal_type output,
                                           vicinal_number nodata, vicinal_number result_nodata) {
    return vc_type_is_float(output) && result_nodata.kind == VICINAL_NUMBER_NONE
               ? vicinal_real(NAN)
               : vicinal_apply_nodata(input, output, nodata, result_nodata);
}

vicinal_number vicinal_apply_spare_nodata(vicinal_type output) {
    if (output == VICINAL_BOOL || vc_type_is_float(output) || vc_type_is_complex(output) ||
        !vicinal_type_name(output)) {
        return (vicinal_number){VICINAL_NUMBER_NONE, {0}};
    }
    const uint64_t most = vc_type_max(output);
    return vc_type_is_signed(output) ? vicinal_integer(-(int64_t)most - 1) : vicinal_unsigned(most);
}

static bool names_validity(const char *source, const char *input) {
    char name[VC_RULE_NAME_SIZE + sizeof "_valid"];
    snprintf(name, sizeof name, "%s_valid", input ? input : "");
    return input && vicinal_rule_names(source, name);
}

bool vicinal_rule_handles_missing(const char *source, const char *const *inputs, size_t count) {
    bool handles = vicinal_rule_names(source, "valid") || vicinal_rule_names(source, "isnan") ||
                   vicinal_rule_names(source, "NODATA");
    for (size_t n = 0; inputs && n < count; n++) {
        handles = handles || names_validity(source, inputs[n]);
    }
    return handles;
}

bool vc_rule_spreads(vicinal_missing missing, const char *source, const char *helpers,
                     const char *const *inputs, int count) {
    return missing == VICINAL_MISSING_AUTO
               ? !vicinal_rule_handles_missing(source, inputs, (size_t)count) &&
                     !vicinal_rule_handles_missing(helpers, inputs, (size_t)count)
               : missing == VICINAL_MISSING_SPREAD;
}

/* A bit for each input that the rule names, or a macro of its helpers might. */
static uint32_t inputs_read(const vc_rule_plan *plan) {
    const char *source = plan->text->given;
    const char *helpers = plan->text->helpers ? plan->text->helpers->given : NULL;
    uint32_t found = vc_rule_may_use(source, helpers, "at");
    for (int n = 0; n < plan->inputs; n++) {
        found |= (uint32_t)vc_rule_may_use(source, helpers, plan->names[n]) << n;
    }
    return found;
}

static bool states_missing(const vc_rule_plan *plan, int n) {
    return (plan->has_nodata >> n & 1) || plan->masks[n] != n;
}

uint32_t vc_rule_watched(const vc_grid *grid) {
    const vc_rule_plan *plan = grid->plan;
    uint32_t watched = 0;
    for (int n = 0; plan->policy.spreads && n < plan->inputs; n++) {
        const bool has_nan = vc_type_is_float(vc_rule_source_at(grid, n)->type);
        watched |= (uint32_t)(has_nan || states_missing(plan, n)) << n;
    }
    return watched & plan->is_read;
}

bool vc_rule_can_mark(const vc_rule_plan *plan) {
    bool can_mark = true;
    for (int f = 0; f < plan->field_count; f++) {
        can_mark &= plan->fields[f].can_mark;
    }
    return can_mark;
}

/* Only a rule that may compare cells with the input's NoData needs it kept between steps. */
static vicinal_status take_field(vicinal_context *context, const vc_grid *grid,
                                 const vicinal_apply_options *options, vc_rule_plan *plan, int f) {
    vc_rule_field *field = &plan->fields[f];
    const vicinal_type type = field->target.type;
    const vicinal_type input = vc_rule_source_at(grid, field->input)->type;
    const vicinal_number nodata = (plan->policy.spreads ? vicinal_apply_result_nodata
                                                        : vicinal_apply_nodata)(
        input, type, field->input ? options->more_inputs[field->input - 1].nodata : options->nodata,
        field->result_nodata);
    const bool is_nan =
        vc_type_is_float(type) && nodata.kind == VICINAL_NUMBER_REAL && isnan(nodata.as.real);
    field->is_exact = !options->saturate && type == input && !vc_type_is_float(type);
    field->can_mark = nodata.kind != VICINAL_NUMBER_NONE;
    field->has_nodata = field->can_mark && !is_nan;
    field->ends_in_nan = field->has_nodata && vc_type_is_float(type) && !field->result_nodata.kind;
    plan->values.result_nodata[f] = is_nan ? vc_value_bits(NAN, type) : 0;
    if (field->has_nodata && !vc_number_bits(nodata, type, &plan->values.result_nodata[f])) {
        return VC_BAD_ARGUMENT(context, "--result-nodata is not a value of %s",
                               vicinal_type_name(type));
    }
    return plan->text->kind == VC_TEXT_RETURNS && plan->text->nodata_line && !field->can_mark
               ? vc_rule_blame(context, plan->text, plan->text->nodata_line,
                               "a %s result has no NODATA unless --result-nodata gives one",
                               vicinal_type_name(type))
               : VICINAL_OK;
}

vicinal_status vc_rule_take_policy(vicinal_context *context, const vc_grid *grid,
                                   const vicinal_apply_options *options, vc_rule_plan *plan) {
    const vc_rule_text *text = plan->text;
    const bool is_auto = options->missing == VICINAL_MISSING_AUTO;
    if ((unsigned)options->missing > VICINAL_MISSING_RAW) {
        return VC_BAD_ARGUMENT(context, "missing has the unknown value %d", options->missing);
    }
    const bool spreads =
        vc_rule_spreads(options->missing, text->given, text->helpers ? text->helpers->given : NULL,
                        plan->names, plan->inputs);
    plan->is_read = inputs_read(plan);
    plan->policy = (vc_rule_policy){.spreads = spreads,
                                    .refuses_missing = spreads && is_auto && plan->steps > 1,
                                    .goes_on = plan->steps > 1,
                                    .is_raw = options->missing == VICINAL_MISSING_RAW};
    for (int f = 0; f < plan->field_count; f++) {
        VC_TRY(take_field(context, grid, options, plan, f));
    }
    if (options->result_mask && (plan->fields[0].can_mark || plan->steps > 1)) {
        return VC_BAD_ARGUMENT(context, "result_mask is for one step, and a result of integers or "
                                        "bool that has no NoData");
    }
    plan->fields[0].can_mark |= options->result_mask != NULL;
    return VICINAL_OK;
}
