/* The descriptor of the focal statistics. There is a result for each window and statistic, the
 * statistics varying fastest.
 *
 * A result that is one of the input's own integers has no NoData unless the input has one. Where it
 * turns out to need one, the caller gets a mask if it takes masks. Otherwise a survey looks for a
 * value that the input does not use, and failing that the result becomes a float. */
#include "base/number.h"
#include "call/windows.h"

#include <stdio.h>
#include <vicinal/focal.h>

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
    vicinal_type dtype;
    vc_windows made;
    statistic *stats;
    int stat_count;
} focal_call;

/* What the survey carries. */
typedef struct used_values {
    uint8_t seen[VICINAL_SPARE_CANDIDATES];
    uint8_t has_masked_cells;
} used_values;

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
    {VC_OPTION(AMOUNT, focal_call, options.min_valid, "min_valid", "N",
               "the fewest valid cells for a result: a count, or as 50% of the window")},
    {VC_OPTION(SWITCH, focal_call, options.fill, "fill", NULL,
               "give a result where the center is NoData too")},
    {VC_OPTION(TYPE, focal_call, dtype, "dtype", "TYPE", "of the result, such as float32")},
    VC_WINDOW_OPTIONS(focal_call, VICINAL_OPTION_LIST),
    VC_WEIGHT_OPTIONS(focal_call),
    VC_WRAP_OPTION(focal_call),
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

/* The one type of joined results. Float64 holds all the others. */
static vicinal_status join_types(vc_call *call, const focal_call *f, vicinal_type *type) {
    const vicinal_type input = call->inputs->type;
    bool is_mixed = false; /* some results are cells of the input, and some are not */
    vicinal_type usual = vicinal_focal_type(f->stats->stat, input);
    for (int i = 0; i < f->stat_count; i++) {
        is_mixed |= vicinal_stat_is_cell(f->stats[i].stat) != vicinal_stat_is_cell(f->stats->stat);
        usual = vicinal_focal_type(f->stats[i].stat, input) == usual ? usual : VICINAL_FLOAT64;
    }
    *type = *type ? *type : is_mixed && !vc_type_is_float(usual) ? VICINAL_FLOAT64 : usual;
    return !is_mixed || vc_type_is_float(*type)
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

static vicinal_status plan_results(vc_call *call, const focal_call *f) {
    const bool joins = call->request.flags & VICINAL_JOINS_RESULTS;
    vicinal_type wanted = f->dtype ? f->dtype : call->request.output_type;
    VC_TRY(joins ? join_types(call, f, &wanted) : VICINAL_OK);
    for (int i = 0; i < f->stat_count * f->made.count; i++) {
        const statistic *s = &f->stats[i % f->stat_count];
        const vicinal_window *window = &f->made.windows[i / f->stat_count];
        const vicinal_type type = wanted ? wanted : vicinal_focal_type(s->stat, call->inputs->type);
        vicinal_number nodata;
        VC_TRY(vicinal_focal_nodata(call->context, type, s->stat, window, &f->options, &nodata));
        vicinal_result *result = vc_plan_grid(call, s->name, type, nodata);
        result->keeps_values = vicinal_stat_is_cell(s->stat);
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
    used_values used = *(const used_values *)vc_findings(call);
    const vicinal_view nothing = vicinal_host_view(NULL, result->type, 0, 0);
    vicinal_number spare = {VICINAL_NUMBER_NONE, {0}};
    uint64_t bits = 0;
    if (result->type != VICINAL_BOOL) {
        VC_TRY(vicinal_find_spare_value(call->context, &nothing, NULL, used.seen, &spare));
    }
    const bool is_needed = call->state->lacks_nodata;
    if (is_needed || used.has_masked_cells ||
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
    const uint32_t flags = call->request.flags;
    const bool is_likely = call->is_in_pieces && vc_states_missing(call->inputs) &&
                           !(flags & (VICINAL_TAKES_MASKS | VICINAL_KEEPS_PLAN));
    for (int i = 0; (is_likely || call->state->lacks_nodata) && i < call->plan->result_count; i++) {
        vicinal_result *result = &call->plan->results[i];
        if (result->nodata.kind || result->type != call->inputs->type) {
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
    used_values *used = vc_findings(call);
    vicinal_number spare;
    if (views->masks[0] && !used->has_masked_cells) {
        vicinal_view mask = *views->masks[0];
        bool is_any = mask.place != VICINAL_HOST;
        mask.type = VICINAL_UINT8;
        VC_TRY(is_any ? VICINAL_OK
                      : vc_find_missing(call->context, &mask, vicinal_integer(1), &is_any));
        used->has_masked_cells = is_any;
    }
    return vicinal_find_spare_value(call->context, views->inputs, views->masks[0], used->seen,
                                    &spare);
}

/* A result is missing exactly where a count under the same options is. */
static vicinal_status mask_by_counts(vc_call *call, const vc_views *views, int index,
                                     vicinal_focal_options counting) {
    const focal_call *f = call->options;
    const vicinal_view *out = &views->outputs[index];
    const int64_t rows = vc_clamp(COUNTED_CELLS / vc_max(out->layers * out->cols, 1), 1, out->rows);
    vicinal_view mask;
    char *memory = NULL;
    VC_TRY(vc_output_mask(call, views, index, &mask));
    VC_TRY(vc_store_reserve(call->context, out->place, VC_VALID_COUNT_STORE,
                            (size_t)(out->layers * rows * out->cols) * sizeof(uint32_t), &memory));
    counting.result_nodata = vicinal_integer(0);
    counting.min_valid.value = fmax(counting.min_valid.value, !counting.min_valid.is_percent);
    for (int64_t row = 0; row < out->rows; row += rows) {
        const vicinal_view strip =
            vicinal_view_region(&mask, row, 0, vc_min(rows, out->rows - row), out->cols);
        vicinal_view counts = strip;
        counts.data = memory;
        counts.type = VICINAL_UINT32;
        counts.col_stride = sizeof(uint32_t);
        counts.row_stride = counts.cols * counts.col_stride;
        counts.layer_stride = counts.rows * counts.row_stride;
        VC_TRY(vicinal_focal(call->context, views->inputs, &counts, VICINAL_STAT_COUNT,
                             &f->made.windows[index / f->stat_count], &counting));
        VC_TRY(vc_mask_missing(call->context, &counts, counting.result_nodata, &strip));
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
    o.zero_fills = vc_takes_mask(call, index);
    o.lacks_nodata = &lacks_nodata;
    if (!vicinal_stat_takes_classes(s->stat)) {
        o.classes = NULL;
        o.class_count = 0;
    }
    const vicinal_status status =
        vicinal_focal(call->context, views->inputs, &views->outputs[index], s->stat,
                      &f->made.windows[index / f->stat_count], &o);
    if (lacks_nodata && status == VICINAL_OK) {
        call->context->step = (vc_part){call->context->step.start + call->context->step.share, 0};
        return mask_by_counts(call, views, index, o);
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
                                         .plan = plan,
                                         .run = run,
                                         .survey = survey};
