/* Runs the stages of simplifying and evolving, in an order that is the same on every path. */
#include "ops/contours/stages.h"

static const vc_stages *stages_of(const vc_engine *engine) {
#ifdef VC_HAVE_CUDA
    if (engine->gpu) {
        return &vc_cuda_stages;
    }
#endif
    return engine->is_reference ? &vc_reference_stages : &vc_cpu_stages;
}

static vicinal_status report_fault(const vc_work *work, const vicinal_contours *input) {
    vicinal_context *context = work->engine->context;
    const long long number = work->fault / VC_FAULTS;
    switch (work->fault == VC_NO_FAULT ? VC_FAULTS : work->fault % VC_FAULTS) {
    case VC_BACKWARD:
        return VC_BAD_ARGUMENT(context,
                               input->counts ? "offsets or counts are negative for contour %lld"
                                             : "offsets go backward at contour %lld",
                               number);
    case VC_PAST_END:
        return VC_BAD_ARGUMENT(context, "offsets put contour %lld past the end of the %lld points",
                               number, (long long)input->length);
    case VC_TOO_LONG:
        return VC_BAD_ARGUMENT(context, "contour %lld has 2^31 points or more", number);
    case VC_NOT_FINITE:
        return VC_BAD_ARGUMENT(context, "points of contour %lld are NaN or infinite", number);
    case VC_TOO_FAR:
        return VC_BAD_ARGUMENT(context,
                               "points of contour %lld lie too far out to measure distances: the "
                               "limit is %g",
                               number, work->plan->limit);
    default:
        return VICINAL_OK;
    }
}

static vicinal_status open_batch(vc_work *work, const vicinal_contours *input, bool prunes_first) {
    work->fault = VC_NO_FAULT;
    work->batch = (vc_contour_batch){.points = input->x,
                                     .offsets = input->offsets,
                                     .index = input->index,
                                     .count = input->count,
                                     .length = input->length,
                                     .is_real = input->type == VICINAL_FLOAT64,
                                     .is_open = input->is_open,
                                     .has_ends = input->is_open || work->plan->keeps_ends,
                                     .keeps_ends = work->plan->keeps_ends,
                                     .closed = input->closed,
                                     .min_points = work->plan->min_points};
    VC_TRY(stages_of(work->engine)->open(work, input, prunes_first));
    work->batch.first_offsets = work->batch.offsets;
    return report_fault(work, input);
}

static vicinal_contours shape_of(const vc_contour_batch *batch, int64_t length) {
    return (vicinal_contours){.type = batch->is_real ? VICINAL_FLOAT64 : VICINAL_INT32,
                              .offset_type = VICINAL_INT64,
                              .is_open = batch->is_open,
                              .count = batch->count,
                              .length = length};
}

vicinal_status vc_gathering_room(vc_work *work, const vicinal_contours *input, int64_t length,
                                 vicinal_contours *room) {
    *room = shape_of(&work->batch, length);
    room->x = room; /* any address marks an array as wanted */
    room->index = input->index;
    VC_TRY(vc_lay_out(work->engine->context, work->engine->place, VC_GATHERED_STORE, room));
    work->batch.points = room->x;
    work->batch.index = room->index;
    work->batch.length = length;
    return VICINAL_OK;
}

static vicinal_status emit(vc_work *work, const vicinal_contours *to) {
    return (work->has_plain_selection ? &vc_reference_stages : stages_of(work->engine))
        ->emit(work, to);
}

/* Makes the selected points the next batch. Batches take turns between two stores. */
static vicinal_status advance(vc_work *work, int *store) {
    vicinal_contours next = shape_of(&work->batch, work->kept);
    int32_t wanted = 0;
    next.x = next.offsets = next.index = &wanted;
    *store = *store == VC_EVEN_STORE ? VC_ODD_STORE : VC_EVEN_STORE;
    VC_TRY(vc_lay_out(work->engine->context, work->engine->place, *store, &next));
    VC_TRY(emit(work, &next));
    work->batch.points = next.x;
    work->batch.offsets = next.offsets;
    work->batch.index = next.index;
    work->batch.length = next.length;
    return VICINAL_OK;
}

static void note_method(const vc_engine *engine, const char *name) {
    if (!engine->is_reference) {
        vc_note_method(engine->context, name);
    }
}

static vicinal_status select_points(vc_work *work, vc_stage stage) {
    static const char *const methods[] = {
        [VC_KEEP_ALL] = "pack",      [VC_MERGE] = "prune",           [VC_PRUNE] = "prune",
        [VC_SPIKES] = "drop_spikes", [VC_SPLIT] = "douglas_peucker", [VC_EVOLVE] = "evolve"};
    if (stage == VC_SPLIT && work->plan->metric) {
        note_method(work->engine, "douglas_peucker_metric");
        return vc_select_with_metric(work);
    }
    note_method(work->engine, work->plan->keeps_simple ? "evolve_simple" : methods[stage]);
    work->has_plain_selection = false;
    return stages_of(work->engine)->select(work, stage);
}

static vicinal_status select_fully(vc_work *work, vc_stage stage, int *store) {
    do {
        VC_TRY(work->is_partial ? advance(work, store) : VICINAL_OK);
        VC_TRY(select_points(work, stage));
    } while (work->is_partial);
    return VICINAL_OK;
}

static vicinal_status prune(vc_work *work, const vicinal_contours *input, int *store) {
    VC_TRY(select_points(work, VC_PRUNE));
    VC_TRY(report_fault(work, input));
    if (!work->repeats) {
        return VICINAL_OK;
    }
    VC_TRY(select_points(work, VC_MERGE));
    VC_TRY(advance(work, store));
    return select_points(work, VC_PRUNE);
}

/* The Douglas–Peucker method can make new spikes, so it takes turns with dropping them until
 * neither drops a point. */
static vicinal_status drop_spikes(vc_work *work, const vicinal_contours *input, int *store) {
    for (;;) {
        VC_TRY(prune(work, input, store));
        VC_TRY(advance(work, store));
        VC_TRY(select_fully(work, VC_SPIKES, store));
        if (work->plan->method == VC_PRUNE) {
            return VICINAL_OK;
        }
        VC_TRY(advance(work, store));
        VC_TRY(select_points(work, VC_SPLIT));
        if (work->kept == work->batch.length) {
            return VICINAL_OK;
        }
        VC_TRY(advance(work, store));
    }
}

static vicinal_status select_all(vc_work *work, const vicinal_contours *input) {
    const vc_stage method = work->plan->method;
    int store = VC_ODD_STORE;
    if (work->plan->keeps_topology) {
        note_method(work->engine, method == VC_PRUNE   ? "prune_arcs"
                                  : method == VC_SPLIT ? "douglas_peucker_arcs"
                                                       : "evolve_arcs");
        return vc_select_with_topology(work, input->layer);
    }
    return work->plan->drops_spikes ? drop_spikes(work, input, &store)
           : method == VC_PRUNE     ? prune(work, input, &store)
                                    : select_fully(work, method, &store);
}

vicinal_status vc_run_thinning(const vc_engine *engine, const void *plan,
                               const vicinal_contours *input, vc_result *result) {
    const vc_thinning *how = plan;
    vc_work work = {.engine = engine, .plan = how};
    VC_TRY(open_batch(&work, input,
                      how->method == VC_PRUNE && !how->drops_spikes && !how->keeps_topology));
    VC_TRY(select_all(&work, input));
    vicinal_contours shape = shape_of(&work.batch, work.kept);
    shape.are_polygons = input->are_polygons && (how->keeps_topology || how->method == VC_PRUNE ||
                                                 how->method == VC_KEEP_ALL);
    vicinal_contours arrays;
    VC_TRY(vc_claim(result, &shape, &arrays));
    engine->context->part = (vc_part){1, 0};
    return emit(&work, &arrays);
}

vicinal_status vc_run_measuring(const vc_engine *engine, const void *plan,
                                const vicinal_contours *input, vc_result *result) {
    const vicinal_contours shape = {.type = VICINAL_FLOAT64,
                                    .length = input->count * VICINAL_MEASURES / 2};
    vc_work work = {.engine = engine, .plan = plan};
    vicinal_contours arrays;
    note_method(engine, "measure");
    VC_TRY(open_batch(&work, input, false));
    VC_TRY(vc_claim(result, &shape, &arrays));
    return stages_of(engine)->measure(&work, arrays.x);
}
