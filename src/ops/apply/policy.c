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

/* A bit for each input that the rule names. All count if the rule pastes tokens, which could form
 * any name. */
static uint32_t inputs_read(const vc_rule_plan *plan) {
    const char *source = plan->text->given;
    uint32_t found = strstr(source, "##") ? UINT32_MAX : vicinal_rule_names(source, "at");
    for (int n = 0; n < plan->inputs; n++) {
        found |= (uint32_t)vicinal_rule_names(source, plan->names[n]) << n;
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

/* Only a rule that may compare cells with the input's NoData needs it kept between steps. */
static vicinal_status take_result_nodata(vicinal_context *context, const vc_grid *grid,
                                         const vicinal_apply_options *options, vc_rule_plan *plan) {
    vc_rule_policy *policy = &plan->policy;
    const vicinal_type type = grid->targets[0].type;
    const bool is_given = options->result_nodata.kind != VICINAL_NUMBER_NONE;
    const vicinal_number nodata =
        (policy->spreads ? vicinal_apply_result_nodata : vicinal_apply_nodata)(
            grid->source.type, type, options->nodata, options->result_nodata);
    policy->can_mark = nodata.kind != VICINAL_NUMBER_NONE;
    if (vc_type_is_float(type) && nodata.kind == VICINAL_NUMBER_REAL && isnan(nodata.as.real)) {
        plan->values.result_nodata = vc_value_bits(NAN, type);
    } else if (policy->can_mark) {
        if (!vc_number_bits(nodata, type, &plan->values.result_nodata)) {
            return VC_BAD_ARGUMENT(context, "--result-nodata is not a value of %s",
                                   vicinal_type_name(type));
        }
        policy->has_result_nodata = true;
        policy->ends_in_nan = vc_type_is_float(type) && !is_given;
    }
    return plan->text->nodata_line && !policy->can_mark
               ? vc_rule_blame(context, plan->text, plan->text->nodata_line,
                               "a %s result has no NODATA unless --result-nodata gives one",
                               vicinal_type_name(type))
               : VICINAL_OK;
}

vicinal_status vc_rule_take_policy(vicinal_context *context, const vc_grid *grid,
                                   const vicinal_apply_options *options, vc_rule_plan *plan) {
    const vicinal_type type = grid->targets[0].type;
    const bool is_auto = options->missing == VICINAL_MISSING_AUTO;
    if ((unsigned)options->missing > VICINAL_MISSING_RAW) {
        return VC_BAD_ARGUMENT(context, "missing has the unknown value %d", options->missing);
    }
    const bool spreads = is_auto ? !vicinal_rule_handles_missing(plan->text->given, plan->names,
                                                                 (size_t)plan->inputs)
                                 : options->missing == VICINAL_MISSING_SPREAD;
    plan->is_read = inputs_read(plan);
    plan->policy = (vc_rule_policy){.spreads = spreads,
                                    .refuses_missing = spreads && is_auto && plan->steps > 1,
                                    .goes_on = plan->steps > 1,
                                    .is_raw = options->missing == VICINAL_MISSING_RAW,
                                    .is_exact = !options->saturate && type == grid->source.type &&
                                                !vc_type_is_float(type)};
    VC_TRY(take_result_nodata(context, grid, options, plan));
    if (options->result_mask && (plan->policy.can_mark || plan->steps > 1)) {
        return VC_BAD_ARGUMENT(context, "result_mask is for one step, and a result of integers or "
                                        "bool that has no NoData");
    }
    plan->policy.can_mark |= options->result_mask != NULL;
    return VICINAL_OK;
}
