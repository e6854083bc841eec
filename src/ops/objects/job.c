#include "ops/objects/job.h"

#include "base/number.h"
#include "engine/view.h"
#include "ops/objects/parallels.h"
#include "sums/classes.h"

#include <vicinal/classes.h>

#define MOST_CELLS 0x1p36

static const vicinal_object_options defaults = {.size = sizeof defaults,
                                                .background = {VICINAL_NUMBER_INTEGER, {0}},
                                                .max_size = INFINITY,
                                                .spacing = {.depth = 1, .height = 1, .width = 1},
                                                .max_distance = INFINITY};

void vicinal_object_defaults(vicinal_object_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

static vicinal_status take_boundary(vicinal_context *context, vc_object_plan *plan) {
    const vicinal_boundary boundary = plan->options.boundary;
    const bool is_periodic = boundary == VICINAL_BOUNDARY_PERIODIC;
    plan->wraps[VC_Z] = is_periodic && plan->options.is_volume;
    plan->wraps[VC_Y] = is_periodic && !plan->setting.is_line;
    plan->wraps[VC_X] = is_periodic || boundary == VICINAL_BOUNDARY_WRAP_X;
    if (is_periodic && plan->options.spacing.is_on_globe) {
        return VC_BAD_ARGUMENT(context, "--boundary cannot be periodic on a globe, whose east and "
                                        "west are joined anyway");
    }
    return boundary == VICINAL_BOUNDARY_OPEN || plan->wraps[VC_X]
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context, "--boundary must be open or periodic");
}

static vicinal_status open_grid(vicinal_context *context, const vicinal_view *input,
                                const vicinal_view *const *outputs, int count,
                                vc_object_plan *plan) {
    const vicinal_view *mask = plan->options.mask;
    vc_grid *grid = &plan->grid;
    VC_TRY(plan->options.is_volume ? vc_grid_open_volume(context, grid, input, mask, outputs, count,
                                                         plan->setting.layers)
                                   : vc_grid_open(context, grid, input, mask, outputs, count));
    if (vc_type_is_complex(input->type)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "the input must be real, not complex");
    }
    vc_source_set_nodata(&grid->source, plan->options.nodata);
    vc_axis *const axes[3] = {&grid->z, &grid->source.y, &grid->source.x};
    for (int axis = 0; axis < 3; axis++) {
        axes[axis]->border = plan->wraps[axis] ? VICINAL_BORDER_WRAP : VICINAL_BORDER_SHRINK;
        plan->reach[axis] = axes[axis]->whole;
    }
    const int64_t layers = vc_max(grid->z.whole, 1);
    const int64_t rows = grid->source.y.whole;
    const int64_t cols = grid->source.x.whole;
    if (!count) {
        grid->targets->box =
            (vc_box){0, 0, 0, plan->options.is_volume ? grid->z.whole : input->layers, rows, cols};
        grid->target_place = grid->source_place;
    }
    if (vc_max(vc_max(input->layers, layers), vc_max(rows, cols)) > VC_MOST_OBJECT_SIDE ||
        (double)layers * (double)rows * (double)cols > MOST_CELLS) {
        return VC_BAD_ARGUMENT(context, "the input is too large: the limits are 2^29 cells along "
                                        "an axis, and 2^36 in a plane or a volume");
    }
    return vc_check_spacing(context, &plan->options.spacing, plan->options.is_volume, rows, cols);
}

vicinal_status vc_open_objects(vicinal_context *context, const vicinal_view *input,
                               const vicinal_view *const *outputs, int output_count,
                               const vicinal_object_options *given,
                               const vc_object_setting *setting, vc_object_plan *plan) {
    *plan = (vc_object_plan){.options = defaults,
                             .setting = setting ? *setting : (vc_object_setting){0}};
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &plan->options, sizeof defaults, given));
    plan->slab_axis = plan->options.is_volume ? VC_Z : VC_Y;
    VC_TRY(take_boundary(context, plan));
    return open_grid(context, input, outputs, output_count, plan);
}

vicinal_status vc_choose_members(vicinal_context *context, vc_object_plan *plan,
                                 vicinal_number other) {
    const vicinal_object_options *o = &plan->options;
    const vicinal_type type = plan->grid.source.type;
    const bool are_listed = o->classes || o->class_count;
    const size_t count = are_listed ? o->class_count : 1;
    vc_class_range *ranges = NULL;
    VC_TRY(are_listed ? vicinal_check_classes(context, o->classes, count, type, o->nodata)
                      : VICINAL_OK);
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_RANGE_STORE, 2 * count * sizeof *ranges,
                            (char **)&ranges));
    plan->members = (vc_members){
        .ranges = ranges,
        .range_count = vc_list_ranges(are_listed ? o->classes : &other, count, type, ranges),
        .are_listed = are_listed};
    return VICINAL_OK;
}

vicinal_status vc_missing_bits(vicinal_context *context, const vicinal_object_options *options,
                               vicinal_type type, uint64_t *bits) {
    const vicinal_number given = options->result_nodata;
    if (vc_type_is_float(type)) {
        *bits = vc_value_bits(NAN, type);
    } else if (!vc_number_bits(given.kind ? given : options->nodata, type, bits)) {
        *bits = 0;
        return !given.kind
                   ? VICINAL_OK
                   : VC_BAD_ARGUMENT(context, "result_nodata must be a value that %s can hold",
                                     vicinal_type_name(type));
    }
    return VICINAL_OK;
}

static void place_field(const vc_grid *grid, int axis, vc_field *f) {
    const vc_object_plan *plan = grid->plan;
    const vicinal_slabs *slabs = plan->setting.slabs;
    const vc_box *box = &grid->targets->box;
    const int64_t firsts[3] = {box->layer, box->row, box->col};
    const int64_t sides[3] = {box->layers, box->rows, box->cols};
    vc_axis taken =
        vc_axis_needed(vc_field_axis(f, axis), firsts[axis], sides[axis], 1, plan->reach[axis]);
    f->wraps[axis] = plan->wraps[axis];
    if (slabs && axis == plan->slab_axis) {
        const bool has_halo = f->wraps[axis] || slabs->first + slabs->length < taken.whole;
        taken.first = slabs->first;
        taken.length = slabs->length + (plan->joins_halo && has_halo);
        f->wraps[axis] = false;
    }
    f->firsts[axis] = (int32_t)taken.first;
    f->sides[axis] = (int32_t)taken.length;
}

vc_object_job vc_begin_job(vicinal_context *context, const vc_grid *grid, int64_t layer,
                           vc_object_side side) {
    const vc_object_plan *plan = grid->plan;
    const bool is_volume = vc_grid_is_volume(grid);
    vc_object_job job = {context,
                         plan,
                         side,
                         .layer = grid->first_layer + layer,
                         .others = grid->others,
                         .target_count = grid->target_count};
    vc_field *f = &job.field;
    *f = (vc_field){grid->source,  is_volume ? grid->z : (vc_axis){0, layer + 1, layer + 1, 0},
                    plan->members, {(int32_t)layer},
                    {1},           .rank = plan->rank};
    for (int axis = !is_volume; axis < 3; axis++) {
        place_field(grid, axis, f);
    }
    for (int i = 0; i < grid->target_count; i++) {
        const vc_box *box = &grid->targets[i].box;
        vc_target *to = &job.targets[i];
        *to = grid->targets[i];
        to->cells.data = vc_target_at(to, is_volume ? box->layer : layer, box->row, box->col);
        to->box = (vc_box){is_volume ? box->layer - f->firsts[VC_Z] : 0,
                           box->row - f->firsts[VC_Y],
                           box->col - f->firsts[VC_X],
                           is_volume ? box->layers : 1,
                           box->rows,
                           box->cols};
    }
    return job;
}

static vicinal_status run_jobs(vicinal_context *context, const vc_grid *grid, vc_object_side side) {
    const vc_part all = context->part;
    for (int64_t i = 0; i < vc_job_count(grid); i++) {
        vc_object_job job = vc_begin_job(context, grid, grid->targets->box.layer + i, side);
        context->part = vc_subpart(all, i, vc_job_count(grid));
        VC_TRY(job.plan->work(&job));
    }
    return VICINAL_OK;
}

static vicinal_status on_reference(vicinal_context *context, const vc_grid *grid) {
    return run_jobs(context, grid, VC_ON_REFERENCE);
}

static vicinal_status on_cpu(vicinal_context *context, const vc_grid *grid) {
    return run_jobs(context, grid, VC_ON_CPU);
}

static vicinal_status compare_all(vicinal_context *context, const vc_target *found,
                                  const char *expected) {
    for (int64_t row = 0; row < found->box.layers * found->box.rows; row++) {
        vc_box cell = vc_box_piece(&found->box, 1, 1, found->box.cols, row);
        for (int64_t i = 0; i < found->box.cols; i++, cell.col++, context->report.verified++) {
            VC_TRY(vc_verify_cell(context, found, &cell, expected));
            expected += vc_type_size(found->type);
        }
    }
    return VICINAL_OK;
}

/* Any cell may depend on any other, so this runs the whole reference. */
static vicinal_status verify(vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets->box;
    const int size = vc_type_size(grid->targets->type);
    if (!grid->target_count) {
        return VICINAL_OK;
    }
    char *expected = vc_allocate(context, (size_t)(vc_box_pieces(box, 1, 1, 1) * size));
    vc_grid again = *grid;
    again.targets->cells = vc_dense_cells(expected, box->rows, box->cols * size, size);
    vicinal_status status = expected ? on_reference(context, &again) : VICINAL_ERROR_MEMORY;
    status = status == VICINAL_OK ? compare_all(context, grid->targets, expected) : status;
    vc_release(context, expected);
    return status;
}

/* Work with no output covers the slab, and an output must lie within it. */
static vicinal_status fit_slab(vicinal_context *context, vc_object_plan *plan) {
    const vicinal_slabs *slabs = plan->setting.slabs;
    const int axis = plan->slab_axis;
    vc_grid *grid = &plan->grid;
    vc_box *box = &grid->targets->box;
    int64_t *const first = axis == VC_Z ? &box->layer : axis == VC_Y ? &box->row : &box->col;
    int64_t *const length = axis == VC_Z ? &box->layers : axis == VC_Y ? &box->rows : &box->cols;
    const int64_t whole = plan->reach[axis];
    if (!grid->target_count) {
        *first = slabs->first;
        *length = slabs->length;
    }
    plan->reach[axis] = plan->slab_halo;
    return slabs->index >= 0 && slabs->index < slabs->count && slabs->write && slabs->read &&
                   *first == slabs->first && *length == slabs->length && *first >= 0 &&
                   *length > 0 && *length <= whole - *first && vc_job_count(grid) == 1
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context, "a slab must be a part of one plane or volume, with "
                                          "functions for its notes, and out must be that part");
}

vicinal_status vc_run_objects(vicinal_context *context, vc_object_plan *plan) {
    static const vc_grid_paths paths[2] = {
        {NULL, on_cpu, VC_IF_CUDA(vc_objects_cuda), on_reference, verify},
        {NULL, on_cpu, VC_IF_CUDA(vc_objects_cuda), on_reference, NULL}};
    vc_grid *grid = &plan->grid;
    VC_TRY(plan->setting.slabs ? fit_slab(context, plan) : VICINAL_OK);
    grid->reach_layers = plan->reach[VC_Z];
    grid->reach_rows = plan->reach[VC_Y];
    grid->reach_cols = plan->reach[VC_X];
    grid->paths = &paths[plan->verifies_cells && grid->target_count];
    grid->plan = plan;
    return vc_grid_run(context, grid);
}

vicinal_status vc_send_table(const vc_object_job *job, int store, const void *table, size_t bytes,
                             const void **sent) {
    char *memory = NULL;
    *sent = table;
    if (job->side != VC_ON_GPU || !table) {
        return VICINAL_OK;
    }
    VC_TRY(vc_store_reserve(job->context, job->place, store, bytes, &memory));
    *sent = memory;
    return vc_copy_bytes(job->context, job->place, memory, VICINAL_HOST, table, bytes);
}

vicinal_status vc_write_note(vicinal_context *context, const vicinal_slabs *slabs, int64_t slab,
                             int note, const void *bytes, size_t size) {
    return !size || slabs->write(slabs->user, slab, note, bytes, size)
               ? VICINAL_OK
               : VC_FAIL(context, VICINAL_ERROR_FILE, "a note on a slab could not be kept");
}

vicinal_status vc_read_note(vicinal_context *context, const vicinal_slabs *slabs, int64_t slab,
                            int note, int64_t offset, void *bytes, size_t size) {
    return !size || slabs->read(slabs->user, slab, note, offset, bytes, size)
               ? VICINAL_OK
               : VC_FAIL(context, VICINAL_ERROR_FILE, "a note on a slab could not be read");
}
