/* The entry points of labels, filled holes and the sieve, and the steps that they share. */
#include "ops/objects/label/label.h"

#include "base/float_mode.h"
#include "engine/view.h"
#include "ops/objects/label/runs.h"
#include "ops/objects/label/sieve.h"

#define TASK_CELLS (1 << 17)
#define SWEEP_NANOSECONDS 1.0 /* for a cell */
#define ROUNDING 1e-9         /* by which an area may miss a limit */

typedef struct labeling {
    vc_labeling_kind kind;
    uint64_t least, most; /* sizes, as the sweeps count them */
    uint64_t missing_bits;
    uint32_t *count;
} labeling;

vicinal_status vc_refuse_count(vicinal_context *context) {
    return VC_BAD_ARGUMENT(context, "there are too many objects: the greatest label is %u",
                           UINT32_MAX - 1);
}

vicinal_status vc_sweep_on_host(const vc_object_job *job, const vc_sweep *sweep) {
    vicinal_context *context = job->context;
    const vc_box box = vc_swept_box(sweep);
    const bool is_reference = job->side == VC_ON_REFERENCE;
    const vc_host_sweep h = {sweep, vc_ceil_div(TASK_CELLS, box.cols), TASK_CELLS,
                             is_reference ? 1 : TASK_CELLS};
    const int threads =
        vc_threads_for(context, SWEEP_NANOSECONDS * (double)vc_field_cells(&job->field));
    return vc_parallel(context, threads, vc_box_pieces(&box, 1, h.rows, h.cols), 0,
                       VC_AT_LEVEL(vc_sweep_strip, is_reference ? VC_ISA_SCALAR : context->isa),
                       &h);
}

static vc_labeler *const labelers[] = {vc_label_reference, vc_label_cpu, VC_IF_CUDA(vc_label_cuda)};

static vicinal_status sweep(const vc_object_job *job, vc_part all, vc_sweep *objects,
                            vc_sweep_kind kind) {
    static vc_sweeper *const sweepers[] = {vc_sweep_on_host, vc_sweep_on_host,
                                           VC_IF_CUDA(vc_sweep_cuda)};
    job->context->part = vc_subpart(all, 1 + kind, 4);
    objects->kind = kind;
    if (job->side != VC_ON_REFERENCE) {
        vc_note_method(job->context, "object_sweeps");
    }
    return sweepers[job->side](job, objects);
}

/* Labels the field into a store, and gives the objects their arrays, which hold zeros. */
static vicinal_status find_objects(const vc_object_job *job, vc_sweep *objects) {
    const vc_object_plan *plan = job->plan;
    const labeling *l = plan->state;
    const vicinal_slabs *slabs = plan->setting.slabs;
    const vc_field *f = &job->field;
    char *memory = NULL;
    VC_TRY(vc_store_reserve(job->context, job->place, VC_LABEL_STORE, 4 * (size_t)vc_field_cells(f),
                            &memory));
    *objects =
        (vc_sweep){.field = *f,
                   .labels = (const uint32_t *)memory,
                   .own_rows = slabs ? vc_field_rows(f) / f->sides[plan->slab_axis] * slabs->length
                                     : INT64_MAX,
                   .reads_values = l->kind == VC_SIEVE,
                   .least = l->least,
                   .target = job->targets[0]};
    const vc_target all = {vc_dense_cells(memory, f->sides[VC_Y], 4 * (int64_t)f->sides[VC_X], 4),
                           vc_swept_box(objects), VICINAL_UINT32};
    VC_TRY(labelers[job->side](job, &all, &objects->count));
    const size_t count = (size_t)objects->count + 1;
    const size_t arrays = 2 + (slabs || l->kind == VC_SIEVE) + (slabs && l->kind == VC_SIEVE);
    VC_TRY(
        vc_store_reserve(job->context, VICINAL_HOST, VC_OBJECT_STORE, 8 * count * arrays, &memory));
    memset(memory, 0, 8 * count * arrays);
    for (size_t i = 0; i < arrays; i++) {
        objects->arrays[i] = (vc_counter *)memory + i * count;
    }
    const int first_axis = plan->options.is_volume ? VC_Z : plan->setting.is_line ? VC_X : VC_Y;
    for (int axis = first_axis; l->kind == VC_FILL_HOLES && axis < 3; axis++) {
        objects->has_edges[axis] = !plan->wraps[axis];
    }
    return plan->options.sizes_are_areas ? vc_weigh_rows(job, &objects->weights) : VICINAL_OK;
}

/* A node's number is the next one only if its object begins with it. */
static uint32_t number_objects(const vc_sweep *objects, const vc_seams *seams) {
    uint32_t last = (uint32_t)seams->note.counted;
    for (int64_t label = 1, next = 0; label <= objects->count; label++) {
        const bool is_node = next < seams->note.nodes && seams->nodes[next].label == label;
        const uint32_t number = is_node ? seams->nodes[next++].number
                                : objects->arrays[VC_SIZES][label] >= objects->least ? last + 1
                                                                                     : 0;
        objects->arrays[VC_OBJECT_VALUES][label] = number;
        last += number > last;
    }
    return last;
}

static void choose_holes(vc_sweep *objects, uint64_t most) {
    for (int64_t label = 0; label <= objects->count; label++) {
        objects->arrays[VC_OBJECT_VALUES][label] = objects->arrays[VC_SIZES][label] <= most;
    }
    objects->marks_missing =
        objects->target.type == VICINAL_UINT8 && vc_may_miss(&objects->field.source);
}

static vicinal_status work_on_objects(const vc_object_job *job, uint32_t *count) {
    const labeling *l = job->plan->state;
    const vicinal_slabs *slabs = job->plan->setting.slabs;
    const vc_part all = job->context->part;
    vc_sweep objects;
    vc_seams seams = {0};
    job->context->part = vc_subpart(all, 0, 4);
    VC_TRY(find_objects(job, &objects));
    VC_TRY(l->least || l->kind != VC_LABEL ? sweep(job, all, &objects, VC_TALLY) : VICINAL_OK);
    if (slabs && !job->target_count && slabs->step == 0) {
        return vc_note_seams(job, &objects);
    }
    VC_TRY(slabs ? vc_read_seams(job->context, slabs, slabs->index, &objects, &seams) : VICINAL_OK);
    if (l->kind == VC_LABEL) {
        *count = number_objects(&objects, &seams);
    } else if (l->kind == VC_FILL_HOLES) {
        choose_holes(&objects, l->most);
    } else {
        VC_TRY(sweep(job, all, &objects, VC_FIND_NEIGHBORS));
        if (!job->target_count) {
            return vc_note_wishes(job, &objects, &seams);
        }
        VC_TRY(vc_choose_values(job, &objects, &seams));
        objects.arrays[VC_OBJECT_VALUES][0] = l->missing_bits;
    }
    return sweep(job, all, &objects, VC_PAINT);
}

static vicinal_status work(vc_object_job *job) {
    const labeling *l = job->plan->state;
    uint32_t count = 0;
    VC_TRY(l->kind == VC_LABEL && !l->least && !job->plan->setting.slabs
               ? labelers[job->side](job, job->targets, l->count ? &count : NULL)
               : work_on_objects(job, &count));
    if (l->count && count > *l->count) {
        *l->count = count;
    }
    return VICINAL_OK;
}

static vicinal_status take_connectivity(vicinal_context *context, vc_labeling_kind kind,
                                        vc_object_plan *plan) {
    static const int32_t ways[2][3] = {{4, 8, 8}, {6, 18, 26}};
    const bool is_volume = plan->options.is_volume;
    const int32_t given = kind == VC_FILL_HOLES ? 0 : plan->options.connectivity;
    const int32_t wanted = given ? given : ways[is_volume][kind == VC_LABEL ? 2 : 0];
    for (plan->rank = 1; plan->rank <= 3; plan->rank++) {
        if (ways[is_volume][plan->rank - 1] == wanted) {
            return VICINAL_OK;
        }
    }
    return VC_BAD_ARGUMENT(context, "--connectivity must be %s, not %d",
                           is_volume ? "6, 18 or 26 in a volume" : "4 or 8 in a plane", wanted);
}

/* On a globe a cell's size has some 26 bits. */
static vicinal_status take_sizes(vicinal_context *context, const vc_object_plan *plan,
                                 labeling *l) {
    const vicinal_object_options *o = &plan->options;
    const vicinal_spacing *s = &o->spacing;
    const bool is_weighted = o->sizes_are_areas && s->is_on_globe;
    const double unit =
        is_weighted ? vc_find_weight_units(s, plan->grid.source.y.whole).area * (1 << VC_AREA_SHIFT)
        : o->sizes_are_areas ? s->height * s->width * (o->is_volume ? s->depth : 1)
                             : 1;
    const double slack = o->sizes_are_areas ? ROUNDING : 0;
    if (!(o->min_size >= 0 && o->max_size >= 0)) {
        return VC_BAD_ARGUMENT(context, "--%s must be 0 or more",
                               o->min_size >= 0 ? "max_size" : "min_size");
    }
    l->least = (uint64_t)fmin(ceil(o->min_size / unit * (1 - slack)), 0x1p62);
    l->least = (l->least > 1 || is_weighted) && l->kind != VC_FILL_HOLES ? l->least : 0;
    l->most = (uint64_t)fmin(o->max_size / unit * (1 + slack), 0x1p62);
    return VICINAL_OK;
}

static vicinal_status take_members(vicinal_context *context, vc_object_plan *plan, labeling *l) {
    const vicinal_object_options *o = &plan->options;
    const vc_source *source = &plan->grid.source;
    const vicinal_type out = plan->grid.targets->type;
    vc_members *m = &plan->members;
    if (l->kind == VC_SIEVE) {
        m->by_value = true;
        VC_TRY(vc_missing_bits(context, o, source->type, &l->missing_bits));
        return vc_grid_check_type(context, &plan->grid, source->type);
    }
    VC_TRY(
        vc_choose_members(context, plan, l->kind == VC_LABEL ? o->background : vicinal_integer(0)));
    if (l->kind == VC_LABEL) {
        m->by_value = !m->are_listed && !(source->type == VICINAL_BOOL && m->range_count);
        return vc_grid_check_type(context, &plan->grid, VICINAL_UINT32);
    }
    m->are_listed = !m->are_listed;
    m->takes_missing = true;
    if (o->boundary == VICINAL_BOUNDARY_PERIODIC) {
        return VC_BAD_ARGUMENT(context, "a periodic grid has no edge by which to tell holes");
    }
    return vc_grid_check_type(context, &plan->grid,
                              vc_may_miss(source) || out == VICINAL_UINT8 ? VICINAL_UINT8
                                                                          : VICINAL_BOOL);
}

vicinal_status vc_run_labeling(vicinal_context *context, vc_labeling_kind kind,
                               const vicinal_view *input, const vicinal_view *out,
                               const vicinal_object_options *options,
                               const vc_object_setting *setting, uint32_t *count) {
    VC_USE_DEFAULT_FLOAT_MODE;
    labeling l = {.kind = kind, .count = count};
    vc_object_plan plan;
    const vicinal_slabs *slabs = setting ? setting->slabs : NULL;
    if (count) {
        *count = 0;
    }
    VC_TRY(vc_open_objects(context, input, &out, out || !slabs, options, setting, &plan));
    VC_TRY(take_connectivity(context, kind, &plan));
    VC_TRY(take_sizes(context, &plan, &l));
    VC_TRY(take_members(context, &plan, &l));
    if (slabs && !out && slabs->step % 2) {
        return slabs->step == 1 ? vc_join_seams(context, slabs, l.least, kind == VC_SIEVE)
                                : vc_join_wishes(context, slabs);
    }
    plan.slab_halo = plan.joins_halo = true;
    plan.grid.cpu_cost = kind == VC_LABEL && !l.least ? 1 : 4;
    plan.work = work;
    plan.state = &l;
    return vc_run_objects(context, &plan);
}

vicinal_status vicinal_label(vicinal_context *context, const vicinal_view *input,
                             const vicinal_view *out, const vicinal_object_options *options,
                             uint32_t *count) {
    return vc_run_labeling(context, VC_LABEL, input, out, options, NULL, count);
}

vicinal_status vicinal_fill_holes(vicinal_context *context, const vicinal_view *input,
                                  const vicinal_view *out, const vicinal_object_options *options) {
    return vc_run_labeling(context, VC_FILL_HOLES, input, out, options, NULL, NULL);
}

vicinal_status vicinal_sieve(vicinal_context *context, const vicinal_view *input,
                             const vicinal_view *out, const vicinal_object_options *options) {
    return vc_run_labeling(context, VC_SIEVE, input, out, options, NULL, NULL);
}
