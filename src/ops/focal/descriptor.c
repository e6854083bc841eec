/* The descriptor of the focal statistics. There is a result for each window and statistic, the
 * statistics varying fastest.
 *
 * A result that is one of the input's own integers has no NoData unless the input has one. Where it
 * turns out to need one, the caller gets a mask if it takes masks. Otherwise a survey looks for a
 * value that the input does not use, and failing that the result becomes a float. A result that
 * is rounded to integers takes its type's limit instead. */
#include "base/number.h"
#include "base/spelling.h"
#include "call/unused_value.h"
#include "call/windows.h"
#include "meaning/classes.h"
#include "ops/focal/families.h"

#include <stdio.h>
#include <vicinal/rule.h>

#define COUNTED_CELLS (1 << 22) /* at a time, for a mask */

typedef struct statistic {
    const char *name;
    vicinal_stat stat;
    double percentile;
} statistic;

typedef struct focal_call {
    vicinal_focal_options options;
    vc_window_options windows;
    const vicinal_option *stat, *classes;
    const char *dtype;
    vicinal_number result_nodata;
    int32_t as_values;
    vc_windows made;
    statistic *stats;
    int stat_count;
} focal_call;

static const vicinal_option_info options[] = {
    {VC_OPTION(ANY, focal_call, stat, "stat", "S[,S...]", "the statistics, from the list above"),
     .flags = VICINAL_OPTION_REQUIRED | VICINAL_OPTION_LIST},
    {VC_OPTION(
         ANY, focal_call, classes, "classes", "A,B,...",
         "the values of a fraction, or on one side of edge_density's edges; 41-43 is a range"),
     .flags = VICINAL_OPTION_LIST},
    {VC_OPTION(CHOICE, focal_call, options.border, "border", "B",
               "shrink (default), mirror (default for negative weights), constant, nearest, "
               "reflect, wrap or skip"),
     .choices = VC_BORDERS},
    {VC_OPTION(CELL, focal_call, options.cval, "cval", "V",
               "the value beyond a constant border (default 0)")},
    {VC_OPTION(AMOUNT, focal_call, options.min_valid, "min_valid", "N",
               "the fewest valid cells for a result: a count, or as 50% of the window")},
    {VC_OPTION(SWITCH, focal_call, options.fill, "fill", NULL,
               "give a result where the center is NoData too")},
    {VC_OPTION(TEXT, focal_call, dtype, "dtype", "TYPE",
               "of the result, such as float32 or same; an integer is rounded, and saturates")},
    {VC_OPTION(SWITCH, focal_call, options.interpolate, "interpolate", NULL,
               "let a percentile lie between two cells (default), or make it one of them"),
     .flags = VICINAL_OPTION_NEGATABLE},
    {VC_OPTION(CELL, focal_call, result_nodata, "result_nodata", "V",
               "the value for the missing cells of a result that is rounded to integers")},
    {VC_OPTION(SWITCH, focal_call, as_values, "as_values", NULL,
               "do arithmetic on the values of a raster that marks them as classes")},
    VC_AREA_OPTION(focal_call, options.weighs_cells_alike),
    VC_WINDOW_OPTIONS(focal_call, VICINAL_OPTION_LIST),
    VC_WEIGHT_OPTIONS(focal_call),
    VC_WRAP_OPTION(focal_call, windows.wrap_x),
    VC_CHANNEL_OPTION,
    VC_NODATA_OPTION,
    {0}};

static void set_defaults(void *room) {
    focal_call *f = room;
    vicinal_focal_defaults(&f->options, sizeof f->options);
    f->windows.wrap_x = -1;
}

static vicinal_status take_stats(vc_call *call, focal_call *f) {
    vc_list list;
    VC_TRY(vc_take_list(call, f->stat, ",", &list));
    if (list.count < 1 || list.count * (size_t)f->made.count > VICINAL_MAX_OUTPUTS) {
        return list.count
                   ? VC_BAD_ARGUMENT(call->context, "--stat and --%s ask for more than %d bands",
                                     f->made.name, VICINAL_MAX_OUTPUTS)
                   : VC_BAD_ARGUMENT(call->context, "--stat lists no statistic");
    }
    f->stat_count = (int)list.count;
    if (!(f->stats = vc_call_allocate(call, list.count, sizeof *f->stats))) {
        return VICINAL_ERROR_MEMORY;
    }
    bool uses_classes = false;
    for (int i = 0; i < f->stat_count; i++) {
        statistic *s = &f->stats[i];
        if (!(s->name = list.items[i].text)) {
            return VC_FAIL(call->context, VICINAL_ERROR_TYPE, "--stat must be names, such as mean");
        }
        VC_TRY(vicinal_parse_statistic(call->context, s->name, &s->stat, &s->percentile));
        uses_classes |= vicinal_stat_takes_classes(s->stat);
    }
    return uses_classes || !f->classes
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(call->context,
                                 "--classes applies only to fraction and edge_density, not to %s",
                                 f->stats->name);
}

static bool is_cell(const focal_call *f, int index) {
    return vc_focal_likeness(f->stats[index].stat, &f->options) == VICINAL_KEEPS_VALUES;
}

static vicinal_type usual_type(const vc_call *call, const focal_call *f, int index) {
    return is_cell(f, index) ? call->inputs->type
                             : vicinal_focal_type(f->stats[index].stat, call->inputs->type);
}

static bool rounds(const vc_call *call, const focal_call *f, int index, vicinal_type type) {
    return vc_focal_rounds(f->stats[index % f->stat_count].stat, &f->options, call->inputs->type,
                           type);
}

/* The one type of joined results. Float64 holds all the others. */
static vicinal_type joined_type(const vc_call *call, const focal_call *f) {
    vicinal_type usual = usual_type(call, f, 0);
    for (int i = 0; i < f->stat_count; i++) {
        const bool is_mixed = is_cell(f, i) != is_cell(f, 0) && !vc_type_is_float(usual);
        usual = usual_type(call, f, i) == usual && !is_mixed ? usual : VICINAL_FLOAT64;
    }
    return usual;
}

/* 0 unless all results are to have one. */
static vicinal_status choose_type(vc_call *call, const focal_call *f, vicinal_type *type) {
    const bool joins = call->request.flags & VICINAL_JOINS_RESULTS;
    *type = f->dtype ? call->inputs->type : call->request.output_type;
    if (f->dtype && strcmp(f->dtype, "same") != 0) {
        VC_TRY(vicinal_parse_type(call->context, f->dtype, type));
    }
    bool has_counts = false;
    bool has_others = false;
    for (int i = 0; joins && *type && !vc_type_is_float(*type) && i < f->stat_count; i++) {
        const bool is_count = vicinal_focal_type(f->stats[i].stat, VICINAL_BOOL) == VICINAL_UINT32;
        has_counts |= is_count, has_others |= !is_count;
    }
    *type = !*type && joins ? joined_type(call, f) : *type;
    return !has_counts || !has_others
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(
                     call->context,
                     "--dtype must be float32 or float64 for these statistics together");
}

/* Joined results can differ in NoData only in that one has none, or that a count which can be 0 has
 * a greater one. Then that goes for all. */
static void join_nodata(vicinal_plan *plan) {
    vicinal_number shared = plan->results->nodata;
    for (int i = 1; i < plan->result_count && shared.kind; i++) {
        const vicinal_number own = plan->results[i].nodata;
        shared = !own.kind || vc_number_value(own) > vc_number_value(shared) ? own : shared;
    }
    for (int i = 0; i < plan->result_count; i++) {
        plan->results[i].nodata = shared;
    }
}

/* Such as mean, or among several windows mean_r5, mean_g5 or mean_e5. */
static void name_result(const focal_call *f, int index, vicinal_result *result) {
    const vicinal_option *length = &f->made.lengths.items[index / f->stat_count];
    char number[VC_SPELLED_SIZE];
    snprintf(result->name, sizeof result->name, "%s_%c%.40s", f->stats[index % f->stat_count].name,
             *f->made.name, length->text ? length->text : vc_spell_value(length, number));
}

static bool may_be_missing(const vc_call *call, const focal_call *f, const vicinal_window *window) {
    const vicinal_amount least = f->options.min_valid;
    return vc_states_missing(call->inputs) || vc_type_is_float(call->inputs->type) ||
           least.is_percent || least.value > 1 || f->options.border == VICINAL_BORDER_SKIP ||
           (window->shape != VICINAL_WINDOW_CIRCLE && window->shape != VICINAL_WINDOW_RECTANGLE);
}

/* The input's NoData serves a rounded result until a valid cell has met it. Then, and where there
 * is none though one is needed, a mask takes its place, or else a limit of the type does. */
static vicinal_number rounded_nodata(const vc_call *call, const focal_call *f, vicinal_type type,
                                     vicinal_number usual) {
    const uint32_t flags = call->request.flags;
    const bool is_likely = call->is_in_pieces && vc_states_missing(call->inputs);
    if (f->result_nodata.kind) {
        return f->result_nodata;
    }
    if (!call->state->lacks_nodata && (usual.kind || !is_likely)) {
        return usual;
    }
    const bool takes_mask = (flags & VICINAL_TAKES_MASKS) && call->request.supply;
    return takes_mask ? (vicinal_number){VICINAL_NUMBER_NONE, {0}}
                      : vicinal_apply_spare_nodata(type);
}

static vicinal_status plan_results(vc_call *call, const focal_call *f) {
    const bool joins = call->request.flags & VICINAL_JOINS_RESULTS;
    vicinal_type wanted = 0;
    VC_TRY(choose_type(call, f, &wanted));
    for (int i = 0; i < f->stat_count * f->made.count; i++) {
        const statistic *s = &f->stats[i % f->stat_count];
        const vicinal_window *window = &f->made.windows[i / f->stat_count];
        const vicinal_type type = wanted ? wanted : usual_type(call, f, i % f->stat_count);
        vicinal_number nodata;
        VC_TRY(vicinal_focal_nodata(call->context, type, s->stat, window, &f->options, &nodata));
        if (rounds(call, f, i, type)) {
            nodata = rounded_nodata(call, f, type, nodata);
        } else if (f->result_nodata.kind && !joins) {
            return VC_BAD_ARGUMENT(call->context,
                                   "--result-nodata is for a result that is rounded to integers, "
                                   "and this %s is not",
                                   s->name);
        }
        vicinal_result *result = vc_plan_grid(call, s->name, type, nodata);
        result->likeness = vc_focal_likeness(s->stat, &f->options);
        result->may_be_missing = vc_type_is_float(type) || may_be_missing(call, f, window);
        if (f->made.count > 1) {
            name_result(f, i, result);
        }
    }
    if (joins) {
        join_nodata(call->plan);
    }
    return VICINAL_OK;
}

/* Gives a result that has no NoData one, by what the survey has found. */
static vicinal_status provide_nodata(vc_call *call, const focal_call *f, vicinal_result *result) {
    vicinal_number spare;
    uint64_t bits = 0;
    VC_TRY(vc_find_unused_value(call, result->type, &spare));
    const bool is_needed = call->state->lacks_nodata;
    if (is_needed || vc_has_masked_cells(call) ||
        vc_number_bits(call->inputs->nodata, result->type, &bits)) {
        result->nodata = spare;
    }
    if (!is_needed || spare.kind) {
        return VICINAL_OK;
    }
    if (f->dtype || call->request.output_type || vc_type_size(result->type) == 8) {
        return VC_BAD_ARGUMENT(
            call->context,
            "some cells have no result, and the input leaves no value of %s free "
            "to mark them: pass --dtype=float32 or float64",
            vicinal_type_name(result->type));
    }
    result->type = vc_type_fits_float(result->type) ? VICINAL_FLOAT32 : VICINAL_FLOAT64;
    result->nodata = vicinal_real(NAN);
    return VICINAL_OK;
}

/* Sums, means, spreads and quantiles. */
static bool does_arithmetic_on_codes(const vc_call *call, const focal_call *f) {
    bool found = false;
    for (int i = 0; call->inputs->grid.holds_classes && !f->as_values && i < f->stat_count; i++) {
        const vicinal_stat stat = f->stats[i].stat;
        found |= stat <= VICINAL_STAT_PERCENTILE && stat != VICINAL_STAT_COUNT &&
                 !vicinal_stat_is_cell(stat);
    }
    return found;
}

/* Work in pieces would have to start over, so it surveys at once where missing cells are likely. */
static vicinal_status plan(vc_call *call) {
    focal_call *f = call->options;
    VC_TRY(vc_take_windows(call, &f->windows, VICINAL_MAX_OUTPUTS, &f->made));
    VC_TRY(take_stats(call, f));
    VC_TRY(vc_plan_windows(call, &f->made, f->options.border));
    VC_TRY(vc_take_classes(call, f->classes, &f->options.classes, &f->options.class_count));
    f->options.nodata = call->inputs->nodata;
    f->options.wrap_x = f->made.wraps_x;
    VC_TRY(plan_results(call, f));
    if (does_arithmetic_on_codes(call, f) && !call->state->passes) {
        call->plan->need = VICINAL_NEEDS_SURVEY;
    }
    const uint32_t flags = call->request.flags;
    const bool is_likely = call->is_in_pieces && vc_states_missing(call->inputs) &&
                           !(flags & (VICINAL_TAKES_MASKS | VICINAL_KEEPS_PLAN));
    for (int i = 0; (is_likely || call->state->lacks_nodata) && i < call->plan->result_count; i++) {
        vicinal_result *result = &call->plan->results[i];
        if (result->nodata.kind || result->type != call->inputs->type ||
            rounds(call, f, i, result->type)) {
            continue;
        }
        if (result->type != VICINAL_BOOL && !call->state->passes) {
            call->plan->need = VICINAL_NEEDS_SURVEY;
        } else {
            VC_TRY(provide_nodata(call, f, result));
        }
    }
    return VICINAL_OK;
}

static vicinal_status survey(vc_call *call, const vc_views *views) {
    if (does_arithmetic_on_codes(call, call->options)) {
        VC_TRY(vc_refuse_codes(call->context, call->inputs, views->inputs, views->masks[0],
                               "take their majority, or the fraction of some " VC_OPTION_MARK
                               "classes"));
    }
    return vc_survey_values(call, views);
}

/* A cell's own value is missing exactly where a count under the same options is. A rounded result
 * is computed again, in float64. */
static vicinal_status find_mask(vc_call *call, const vc_views *views, int index,
                                vicinal_focal_options again) {
    const focal_call *f = call->options;
    const vicinal_view *out = &views->outputs[index];
    const bool counts = !rounds(call, f, index, out->type);
    const int64_t rows = vc_clamp(COUNTED_CELLS / vc_max(out->layers * out->cols, 1), 1, out->rows);
    const vicinal_type type = counts ? VICINAL_UINT32 : VICINAL_FLOAT64;
    vicinal_view mask;
    char *memory = NULL;
    VC_TRY(vc_output_mask(call, views, index, &mask));
    VC_TRY(vc_store_reserve(call->context, out->place, VC_VALID_COUNT_STORE,
                            (size_t)(out->layers * rows * out->cols * vc_type_size(type)),
                            &memory));
    again.result_nodata = counts ? vicinal_integer(0) : vicinal_real(NAN);
    again.min_valid.value = fmax(again.min_valid.value, counts && !again.min_valid.is_percent);
    for (int64_t row = 0; row < out->rows; row += rows) {
        const vicinal_view strip =
            vicinal_view_region(&mask, row, 0, vc_min(rows, out->rows - row), out->cols);
        vicinal_view found = strip;
        found.data = memory;
        found.type = type;
        found.col_stride = vc_type_size(type);
        found.row_stride = found.cols * found.col_stride;
        found.layer_stride = found.rows * found.row_stride;
        VC_TRY(vc_focal(call->context, views->inputs, &found,
                        counts ? VICINAL_STAT_COUNT : f->stats[index % f->stat_count].stat,
                        &f->made.windows[index / f->stat_count], &again, vc_layers_of(views)));
        VC_TRY(vc_mask_missing(call->context, &found, again.result_nodata, &strip));
    }
    return VICINAL_OK;
}

static vicinal_status compute(vc_call *call, const vc_views *views, int index) {
    const focal_call *f = call->options;
    const statistic *s = &f->stats[index % f->stat_count];
    vicinal_focal_options o = f->options;
    int32_t lacks_nodata = 0;
    o.mask = views->masks[0];
    o.percentile = s->stat == VICINAL_STAT_PERCENTILE ? s->percentile : o.percentile;
    o.result_nodata = call->plan->results[index].nodata;
    if (!o.result_nodata.kind && rounds(call, f, index, views->outputs[index].type)) {
        o.result_nodata = vicinal_real(NAN);
    }
    o.zero_fills = vc_takes_mask(call, index);
    o.lacks_nodata = &lacks_nodata;
    if (!vicinal_stat_takes_classes(s->stat)) {
        o.classes = NULL;
        o.class_count = 0;
    }
    const vicinal_status status =
        vc_focal(call->context, views->inputs, &views->outputs[index], s->stat,
                 &f->made.windows[index / f->stat_count], &o, vc_layers_of(views));
    if (lacks_nodata && status == VICINAL_OK) {
        call->context->step = (vc_part){call->context->step.start + call->context->step.share, 0};
        return find_mask(call, views, index, o);
    }
    return lacks_nodata && status == VICINAL_ERROR_ARGUMENT ? VICINAL_ERROR_ROOM : status;
}

static vicinal_status run(vc_call *call, const vc_views *views) {
    for (int i = 0; i < call->plan->result_count; i++) {
        vc_call_step(call, views, i, call->plan->result_count);
        VC_TRY(compute(call, views, i));
    }
    return VICINAL_OK;
}

static const vicinal_port results = {.name = "result", .kind = VICINAL_KIND_GRID, .repeats = true};

const vc_operation vc_focal_operation = {.about = {"focal",
                                                   "compute a statistic over a moving window",
                                                   VICINAL_READS_HALO,
                                                   {&vc_grid_in},
                                                   {&results}},
                                         .options = options,
                                         .options_size = sizeof(focal_call),
                                         .set_defaults = set_defaults,
                                         .takes_channels = true,
                                         .plan = plan,
                                         .run = run,
                                         .survey = survey};
