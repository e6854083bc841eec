/* The entry point of measuring, and its steps. */
#include "ops/objects/measure/measure.h"

#include "base/float_mode.h"
#include "base/number.h"

enum {
    COVERAGE_NOTE,
    CUTS_NOTE,
    CENSUS_NOTE
}; /* the cuts are the first slab's, after their count */

static bool has_wrap(const bool wraps[3]) { return wraps[VC_Z] || wraps[VC_Y] || wraps[VC_X]; }

static vicinal_status take_census(const vc_object_job *job, vc_census census,
                                  vc_sections *sections) {
    static vc_census_taker *const takers[] = {vc_census_on_host, vc_census_on_host,
                                              VC_IF_CUDA(vc_census_cuda)};
    const vc_field *f = &census.field;
    vc_counter refused = 0;
    if (job->side != VC_ON_REFERENCE) {
        vc_note_method(job->context, census.finds_coverage ? "object_gaps" : "object_census");
    }
    VC_TRY(vc_send_table(job, VC_NOTE_STORE, census.cut_count ? census.cuts : NULL,
                         (size_t)census.cut_count * sizeof *census.cuts,
                         (const void **)&census.cuts));
    VC_TRY(takers[job->side](job, &census, sections, &refused));
    const int64_t row = (int64_t)(~refused / (vc_counter)f->sides[VC_X]);
    return !refused ? VICINAL_OK
                    : VC_BAD_ARGUMENT(job->context, VC_NO_LABEL, UINT32_MAX,
                                      (int)(job->layer + f->firsts[VC_Z] + row / f->sides[VC_Y]),
                                      (int)(f->firsts[VC_Y] + row % f->sides[VC_Y]),
                                      (int)(~refused % (vc_counter)f->sides[VC_X]));
}

static vicinal_status measure_in_memory(const vc_object_job *job, vc_census census,
                                        vc_tabulation *t, vc_sections *sections) {
    const vc_part all = job->context->part;
    census.finds_coverage = has_wrap(census.wraps);
    if (census.finds_coverage) {
        job->context->part = vc_subpart(all, 0, 2);
        VC_TRY(take_census(job, census, sections));
        VC_TRY(vc_find_cuts(t, sections, (vc_cut **)&census.cuts, &census.cut_count));
        vc_release_sections(sections);
        job->context->part = vc_subpart(all, 1, 2);
    }
    census.finds_coverage = false;
    VC_TRY(take_census(job, census, sections));
    return vc_tabulate(t, sections, job->layer);
}

vicinal_status vc_measure_field(const vc_object_job *job, vc_census census, vc_tabulation *t) {
    vc_sections sections = {.context = job->context};
    const vicinal_status status = measure_in_memory(job, census, t, &sections);
    vc_release_sections(&sections);
    return status;
}

static vicinal_status note_census(const vc_object_job *job, vc_census census) {
    vicinal_context *context = job->context;
    const vicinal_slabs *slabs = job->plan->setting.slabs;
    census.finds_coverage = has_wrap(census.wraps) && slabs->step == 0;
    if (slabs->step == 2) {
        char *cuts = NULL;
        VC_TRY(vc_read_note(context, slabs, 0, CUTS_NOTE, 0, &census.cut_count,
                            sizeof census.cut_count));
        const size_t bytes = (size_t)census.cut_count * sizeof *census.cuts;
        VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_NOTE_STORE, bytes, &cuts));
        VC_TRY(vc_read_note(context, slabs, 0, CUTS_NOTE, sizeof census.cut_count, cuts, bytes));
        census.cuts = (const vc_cut *)cuts;
    }
    vc_sections sections = {context, slabs,
                            .note = census.finds_coverage ? COVERAGE_NOTE : CENSUS_NOTE};
    VC_TRY(take_census(job, census, &sections));
    return vc_end_note(&sections);
}

static vicinal_status join_notes(vc_tabulation *t, vc_sections *sections) {
    vc_cut *cuts = NULL;
    int64_t count = 0;
    VC_TRY(vc_list_notes(sections));
    if (sections->note == CENSUS_NOTE) {
        return vc_tabulate(t, sections, 0);
    }
    VC_TRY(vc_find_cuts(t, sections, &cuts, &count));
    VC_TRY(vc_write_note(t->context, t->slabs, 0, CUTS_NOTE, &count, sizeof count));
    return vc_write_note(t->context, t->slabs, 0, CUTS_NOTE, cuts, (size_t)count * sizeof *cuts);
}

/* A plane of a batch becomes layer 0 of a field that has no other. */
static vc_source only_layer(vc_source source, int64_t layer) {
    source.cells.data = vc_cell_at(&source.cells, layer, 0, 0);
    source.mask.data = source.mask.data ? vc_cell_at(&source.mask, layer, 0, 0) : NULL;
    return source;
}

static vicinal_status begin_census(const vc_object_job *job, vc_census *census) {
    const vc_object_plan *plan = job->plan;
    vc_field *f = &census->field;
    *census = (vc_census){job->field, .finds_moments = true};
    memcpy(census->wraps, plan->wraps, sizeof plan->wraps);
    if (plan->grid.other_count) {
        census->values = job->others[0];
        census->values.mask = plan->grid.other_count > 1 ? job->others[1].cells : (vc_cells){0};
    }
    if (!plan->options.is_volume) {
        f->source = only_layer(f->source, f->firsts[VC_Z]);
        census->values =
            plan->grid.other_count ? only_layer(census->values, f->firsts[VC_Z]) : census->values;
        f->z = (vc_axis){0, 1, 1, VICINAL_BORDER_SHRINK};
        f->firsts[VC_Z] = 0;
    }
    return vc_weigh_rows(job, &census->weights);
}

/* A GPU that has failed leaves rows behind, when the CPU starts again. */
static vicinal_status work(vc_object_job *job) {
    vc_tabulation *t = job->plan->state;
    vc_census census;
    VC_TRY(begin_census(job, &census));
    t->count = job->layer ? t->count : 0;
    return t->slabs ? note_census(job, census) : vc_measure_field(job, census, t);
}

/* Measures the input as it is, even if it is a slab, on the context's device and on the reference.
 */
static vicinal_status verify(vicinal_context *context, const vc_object_plan *plan) {
    const vc_device device = context->device;
    const vicinal_report report = context->report;
    vc_tabulation tables[2] = {*(const vc_tabulation *)plan->state};
    tables->slabs = NULL;
    tables->rows = NULL;
    tables->count = tables->room = 0;
    tables[1] = tables[0];
    vicinal_status status = VICINAL_OK;
    for (int i = 0; status == VICINAL_OK && i < 2; i++) {
        vc_object_plan again = *plan;
        again.state = &tables[i];
        context->device = i ? VC_DEVICE_REFERENCE : device;
        context->part = (vc_part){1, 0};
        status = vc_run_objects(context, &again);
    }
    context->device = device;
    context->report = report;
    if (status == VICINAL_OK &&
        (tables[0].count != tables[1].count ||
         (tables->count && memcmp(tables[0].rows, tables[1].rows,
                                  (size_t)tables->count * sizeof *tables->rows) != 0))) {
        status =
            VC_FAIL(context, VICINAL_ERROR_MISMATCH,
                    "verify failed: the measures on %s differ from the reference's", report.device);
    }
    vc_release(context, tables[0].rows);
    vc_release(context, tables[1].rows);
    return status;
}

static vicinal_status take_values(vicinal_context *context, const vicinal_view *labels,
                                  const vicinal_view *values, vc_object_plan *plan) {
    vc_grid own;
    VC_TRY(vc_grid_open(context, &own, values, plan->options.values_mask, NULL, 0));
    if (vc_type_is_complex(values->type)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "values must be real, not complex");
    }
    if (values->layers != labels->layers || values->rows != labels->rows ||
        values->cols != labels->cols || values->place != labels->place) {
        return VC_BAD_ARGUMENT(context,
                               "values must have the shape of labels, and lie where they lie");
    }
    vc_source *others = plan->grid.others;
    vc_source_set_nodata(&own.source, plan->options.values_nodata);
    others[0] = (vc_source){own.source.cells,       {0},
                            plan->grid.source.y,    plan->grid.source.x,
                            own.source.nodata_mask, own.source.nodata_bits,
                            values->type,           own.source.swapped};
    others[1] = (vc_source){own.source.mask, .y = others->y, .x = others->x, .type = VICINAL_BOOL};
    plan->grid.other_count = 1 + (own.source.mask.data != NULL);
    return VICINAL_OK;
}

static vicinal_status run(vicinal_context *context, vc_object_plan *plan, vicinal_table *table) {
    const vicinal_slabs *slabs = plan->setting.slabs;
    vc_tabulation *t = plan->state;
    if (slabs && slabs->step % 2) {
        vc_sections sections = {context, slabs,
                                .note = has_wrap(t->wraps) && slabs->step == 1 ? COVERAGE_NOTE
                                                                               : CENSUS_NOTE};
        const vicinal_status status = join_notes(t, &sections);
        vc_release_sections(&sections);
        return status;
    }
    const vc_object_plan before = *plan;
    VC_TRY(vc_run_objects(context, plan));
    VC_TRY(context->verify ? verify(context, &before) : VICINAL_OK);
    context->report.verified +=
        context->verify ? vc_box_pieces(&plan->grid.targets->box, 1, 1, 1) : 0;
    return slabs            ? VICINAL_OK
           : t->form.gather ? t->form.gather(t->form.user, t, table)
                            : vc_make_columns(t, table);
}

vicinal_status vc_run_measure(vicinal_context *context, const vicinal_view *labels,
                              const vicinal_view *values, const vicinal_object_options *options,
                              const vc_object_setting *setting, const vc_table_form *form,
                              vicinal_table *table) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vc_object_plan plan;
    VC_TRY(vc_open_objects(context, labels, NULL, 0, options, setting, &plan));
    VC_TRY(values ? take_values(context, labels, values, &plan) : VICINAL_OK);
    const bool is_volume = plan.options.is_volume;
    vc_tabulation t = {
        context,
        form ? *form
             : (vc_table_form){2 + is_volume,
                               {!is_volume, 1 + !is_volume, VC_X},
                               .is_batch = !is_volume && labels->layers > 1},
        {vc_max(plan.grid.z.whole, 1), plan.grid.source.y.whole, plan.grid.source.x.whole},
        {plan.wraps[VC_Z], plan.wraps[VC_Y], plan.wraps[VC_X]},
        .has_moments = true,
        .spacing = plan.options.spacing,
        .value_type = values ? values->type : 0,
        .slabs = plan.setting.slabs};
    const double longest = (double)vc_max(vc_max(t.sides[VC_Z], t.sides[VC_Y]), t.sides[VC_X]);
    if (longest * (double)t.sides[VC_Z] * (double)t.sides[VC_Y] * (double)t.sides[VC_X] > 0x1p62) {
        return VC_BAD_ARGUMENT(context, VC_TOO_MANY_CELLS);
    }
    if (!table && !t.slabs) {
        return VC_BAD_ARGUMENT(context, "table is NULL");
    }
    plan.slab_halo = 1;
    plan.grid.cpu_cost = values ? 5 : 1;
    plan.work = work;
    plan.state = &t;
    const vicinal_status status = run(context, &plan, table);
    vc_release(context, t.rows);
    return status;
}

vicinal_status vicinal_measure(vicinal_context *context, const vicinal_view *labels,
                               const vicinal_view *values, const vicinal_object_options *options,
                               vicinal_table *table) {
    return vc_run_measure(context, labels, values, options, NULL, NULL, table);
}
