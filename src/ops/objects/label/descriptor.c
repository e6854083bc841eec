/* The descriptors of labels, filled holes and the sieve. */
#include "base/spelling.h"
#include "call/unused_value.h"
#include "ops/objects/descriptors.h"
#include "ops/objects/label/label.h"
#include "ops/objects/label/sweeps.h"

#include <stdio.h>

#define SIZE_OPTION(name, words)                                                                   \
    VC_OPTION(ANY, vc_object_call, limit, name, "N", words ": in cells, or an area such as 5ha")
#define CONNECTIVITY_OPTION(words)                                                                 \
    {                                                                                              \
        VC_OPTION(INTEGER, vc_object_call, connectivity, "connectivity", "N",                      \
                  "4 or 8 neighbors, or in a volume 6, 18 or 26 (default: " words ")"),            \
            .least = 4, .most = 26                                                                 \
    }

static const vicinal_option_info label_options[] = {
    CONNECTIVITY_OPTION("the most"),
    VC_CLASSES_OPTION("the values that make up objects, all alike"),
    {VC_OPTION(ANY, vc_object_call, background, "background", "V",
               "the value of no object (default 0), or none")},
    {SIZE_OPTION("min_size", "leave out smaller objects")},
    VC_BOUNDARY_OPTION,
    VC_OBJECT_WRAP_OPTION,
    VC_OBJECT_OPTIONS};

static const vicinal_option_info hole_options[] = {
    {SIZE_OPTION("max_size", "leave larger holes open")},
    VC_CLASSES_OPTION("the values whose holes are filled (default: all but 0)"),
    VC_OBJECT_WRAP_OPTION,
    VC_OBJECT_OPTIONS};

static const vicinal_option_info sieve_options[] = {
    {SIZE_OPTION("min_size", "merge smaller regions"), .flags = VICINAL_OPTION_REQUIRED},
    CONNECTIVITY_OPTION("the fewest"),
    VC_BOUNDARY_OPTION,
    VC_OBJECT_WRAP_OPTION,
    VC_OBJECT_OPTIONS};

static vicinal_status take_size(vc_call *call, double *size) {
    vc_object_call *o = call->options;
    const vicinal_option *limit = o->limit;
    bool is_area = false;
    if (limit) {
        VC_TRY(limit->text ? vc_parse_area(call->context, limit->name, limit->text, size, &is_area)
                           : vc_take_real(call->context, limit->name, limit, size));
    }
    if (!is_area) {
        return o->windows.spacing.cell_size && !o->windows.spacing.latitude && limit
                   ? VC_BAD_ARGUMENT(call->context,
                                     "--%s counts cells unless it has a unit, as 5ha "
                                     "has: add one, or leave out --cell-size",
                                     limit->name)
                   : VICINAL_OK;
    }
    char what[VC_SPELLED_SIZE];
    snprintf(what, sizeof what, VC_OPTION_MARK "%s %s", limit->name, limit->text);
    o->options.sizes_are_areas = true;
    return call->is_volume
               ? VC_BAD_ARGUMENT(call->context, "%s is an area: in a volume, count cells", what)
               : vc_plan_spacing(call, what, VC_NEEDS_AREAS | VC_NEEDS_GROUND);
}

static vicinal_status plan_kind(vc_call *call, vc_labeling_kind kind) {
    vc_object_call *o = call->options;
    VC_TRY(vc_plan_objects(call));
    vc_plan_slabs(call, call->is_volume ? VICINAL_ROLE_Z : VICINAL_ROLE_Y, vc_labeling_steps(kind),
                  1, kind == VC_SIEVE ? 10 : 7);
    return take_size(call, kind == VC_FILL_HOLES ? &o->options.max_size : &o->options.min_size);
}

static vicinal_status plan_label(vc_call *call) {
    vc_object_call *o = call->options;
    if (o->background && vc_is_among(o->background->text, "none")) {
        o->options.background.kind = VICINAL_NUMBER_NONE;
    } else if (o->background) {
        VC_TRY(vc_take_cell(call->context, "background", o->background, &o->options.background));
    }
    vc_plan_grid(call, "labels", VICINAL_UINT32, (vicinal_number){0});
    return plan_kind(call, VC_LABEL);
}

static vicinal_status plan_holes(vc_call *call) {
    const bool may_miss = vc_states_missing(call->inputs) || vc_type_is_float(call->inputs->type);
    vc_plan_grid(call, "filled",
                 may_miss || call->request.output_type == VICINAL_UINT8 ? VICINAL_UINT8
                                                                        : VICINAL_BOOL,
                 may_miss ? vicinal_integer(VC_MISSING_MARK) : (vicinal_number){0});
    return plan_kind(call, VC_FILL_HOLES);
}

static vicinal_status plan_sieve(vc_call *call) {
    VC_TRY(vc_plan_own_cells(call));
    return plan_kind(call, VC_SIEVE);
}

static vicinal_status run_kind(vc_call *call, const vc_views *views, vc_labeling_kind kind) {
    const vc_object_setting setting = vc_begin_part(call, views);
    const vc_object_call *o = call->options;
    return vc_run_labeling(call->context, kind, views->inputs, vc_first_output(call, views),
                           &o->options, &setting, NULL);
}

static vicinal_status run_label(vc_call *call, const vc_views *views) {
    return run_kind(call, views, VC_LABEL);
}

static vicinal_status run_holes(vc_call *call, const vc_views *views) {
    return run_kind(call, views, VC_FILL_HOLES);
}

static vicinal_status run_sieve(vc_call *call, const vc_views *views) {
    VC_TRY(run_kind(call, views, VC_SIEVE));
    return vc_pass_mask(call, views);
}

const vc_operation vc_label_operation = {.about = {"label",
                                                   "number the connected objects",
                                                   VICINAL_READS_PLANES,
                                                   {&vc_grid_in},
                                                   {&vc_grid_out}},
                                         VC_OBJECT_DESCRIPTOR(label_options),
                                         .plan = plan_label,
                                         .run = run_label};

const vc_operation vc_fill_holes_operation = {.about = {"fill_holes",
                                                        "fill the holes in objects",
                                                        VICINAL_READS_PLANES,
                                                        {&vc_grid_in},
                                                        {&vc_grid_out}},
                                              VC_OBJECT_DESCRIPTOR(hole_options),
                                              .plan = plan_holes,
                                              .run = run_holes};

const vc_operation vc_sieve_operation = {
    .about = {"sieve",
              "merge small regions into their largest neighbors",
              VICINAL_READS_PLANES,
              {&vc_grid_in},
              {&vc_grid_out}},
    VC_OBJECT_DESCRIPTOR(sieve_options),
    .plan = plan_sieve,
    .run = run_sieve,
    .survey = vc_survey_values};
