/* Missing cells and zeros: which label stands for them, and which inputs are refused for them. */
#include "base/number.h"
#include "engine/view.h"
#include "ops/grains/plan.h"

static const vicinal_grain_options defaults = {.size = sizeof defaults};

void vicinal_grain_defaults(vicinal_grain_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

vicinal_status vc_take_grain_options(vicinal_context *context, vicinal_grain_options *chosen,
                                     const vicinal_grain_options *given) {
    *chosen = defaults;
    return vc_take_options(context, "options", chosen, sizeof *chosen, given);
}

bool vc_number_label(vicinal_number number, uint32_t *label) {
    uint64_t bits = 0;
    const bool is_label = vc_number_bits(number, VICINAL_UINT32, &bits);
    *label = (uint32_t)bits;
    return is_label;
}

vicinal_status vc_begin_reading(vicinal_context *context, vc_source *source, vicinal_number nodata,
                                vicinal_zero zero, vc_reading *reading) {
    uint32_t label = 0;
    if ((unsigned)zero > VICINAL_ZERO_INERT) {
        return VC_BAD_ARGUMENT(context, "zero has the unknown value %d", zero);
    }
    if (zero == VICINAL_ZERO_GRAIN && vc_number_label(nodata, &label) && label == 0) {
        return VC_BAD_ARGUMENT(context, "0 cannot be both a grain and the NoData: if it is a "
                                        "grain, pass --nodata=none");
    }
    vc_source_set_nodata(source, nodata);
    *reading = (vc_reading){.marker = UINT32_MAX,
                            .may_miss = source->mask.data || source->nodata_mask ||
                                        vc_type_is_float(source->type)};
    return VICINAL_OK;
}

void vc_keep_missing(vc_grains_plan *plan, const vc_source *source, vicinal_number nodata,
                     vicinal_number *result_nodata) {
    vc_reading *reading = &plan->reading;
    uint32_t label = 0;
    /* A float32 may hold the NoData only roughly, but then no valid cell has its exact value. */
    plan->marker_is_free = source->nodata_mask && vc_number_label(nodata, &label);
    reading->marker = reading->missing_as = plan->marker_is_free ? label : UINT32_MAX;
    plan->keeps_missing = reading->may_miss;
    plan->result_nodata = result_nodata;
    if (result_nodata && plan->keeps_missing) {
        *result_nodata = vicinal_integer(reading->marker);
    }
}

bool vc_may_refuse_cells(const vc_grains_plan *plan) {
    return plan->refuses_zero || plan->reading.zero_as ||
           (plan->keeps_missing && (plan->needs_empty || !plan->marker_is_free));
}

vicinal_status vc_settle_labels(vicinal_context *context, const vc_grains_plan *plan,
                                uint32_t found, vc_lattice *l) {
    const uint32_t marker = plan->reading.marker;
    const bool has_missing = plan->keeps_missing && (found & VC_FOUND_MISSING);
    const bool has_inert_zero = plan->zero_is_inert && (found & VC_FOUND_ZERO);
    if (plan->refuses_zero && (found & VC_FOUND_ZERO)) {
        return VC_BAD_ARGUMENT(context, "the labels hold 0: pass --zero=grain if it is a "
                                        "grain like any other, or --zero=inert if it marks "
                                        "pores, particles or the outside, which never move");
    }
    if (has_missing && plan->needs_empty && !(found & VC_FOUND_ZERO)) {
        return VC_BAD_ARGUMENT(context,
                               "nothing can grow: no cell is empty (0), and missing cells never "
                               "fill; to fill them, pass --missing-as=0");
    }
    if ((has_missing || plan->reading.zero_as) && (found & VC_FOUND_MARKER)) {
        return VC_BAD_ARGUMENT(context,
                               "the label %u is needed for %s: give its grain another label",
                               marker, has_missing ? "the missing cells" : "grain 0");
    }
    l->has_inert = has_missing || has_inert_zero;
    l->inert[0] = has_missing ? marker : 0;
    l->inert[1] = has_inert_zero ? 0 : marker;
    if (plan->result_nodata && !has_missing) {
        plan->result_nodata->kind = VICINAL_NUMBER_NONE;
    }
    return VICINAL_OK;
}
