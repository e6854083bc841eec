/* The descriptor of measuring. */
#include "meaning/ground.h"
#include "meaning/stated_axis.h"
#include "ops/objects/descriptors.h"
#include "ops/objects/measure/measure.h"

static const vicinal_option_info options[] = {
    VC_BOUNDARY_OPTION,
    VC_OBJECT_WRAP_OPTION,
    {VC_OPTION(SWITCH, vc_object_call, as_values, "as_values", NULL,
               "do arithmetic on values that their raster marks as classes")},
    {.name = "values_nodata",
     .type = VICINAL_TAKES_ANY,
     .value = "V",
     .offset = VC_NO_FIELD,
     .help = "as --nodata, for the values"},
    VC_OBJECT_OPTIONS};

static vicinal_status plan(vc_call *call) {
    const vc_object_call *o = call->options;
    VC_TRY(vc_plan_objects(call));
    VC_TRY(vc_plan_spacing(call, "measuring", VC_NEEDS_AREAS));
    vc_plan_slabs(call, call->is_volume ? VICINAL_ROLE_Z : VICINAL_ROLE_Y,
                  vc_measure_steps(o->options.boundary != VICINAL_BOUNDARY_OPEN), 1, 0);
    vc_plan_other(call, "objects", VICINAL_KIND_TABLE);
    if (o->lacks_lengths) {
        vc_warn(call->context,
                "the projection of %s keeps areas, but makes a meter as much as %.2f m, so lengths "
                "and angles are NaN: reproject it, or pass --distance=map to take its meters",
                vc_label(&call->inputs->grid), call->inputs->grid.worst_scale);
    }
    return VICINAL_OK;
}

/* The table's axes are in the order in which the input has them. */
static void order_axes(const vc_call *call, vc_table_form *form) {
    const vicinal_grid *grid = &call->inputs->grid;
    for (int axis = 0; axis < grid->axis_count; axis++) {
        const int own = axis == call->plan->x_axis   ? VC_X
                        : axis == call->plan->y_axis ? VC_Y
                        : call->is_volume && axis == vc_spatial_axis(grid, VICINAL_ROLE_Z)
                            ? VC_Z
                            : VC_NO_AXIS;
        form->is_batch |= own == VC_NO_AXIS && vc_whole(grid, axis) != 1;
        if (own != VC_NO_AXIS) {
            form->order[form->axes++] = own;
        }
    }
}

typedef struct part {
    vc_call *call;
    const vc_views *views;
} part;

/* The rows of a batch's parts wait in the call, and the last part makes the table of all. */
static vicinal_status gather(void *user, const vc_tabulation *t, vicinal_table *table) {
    const part *p = user;
    vc_object_call *o = p->call->options;
    o->row_count = p->views->index ? o->row_count : 0;
    if (o->row_count + t->count > o->row_room) {
        o->row_room = 2 * (o->row_count + t->count);
        vc_object_row *rows = vc_call_allocate(p->call, (size_t)o->row_room, sizeof *rows);
        if (!rows) {
            return VICINAL_ERROR_MEMORY;
        }
        o->rows = o->row_count ? memcpy(rows, o->rows, (size_t)o->row_count * sizeof *rows) : rows;
    }
    for (int64_t i = 0; i < t->count; i++) {
        o->rows[o->row_count] = t->rows[i];
        o->rows[o->row_count++].layer += p->views->first_layer;
    }
    vc_tabulation all = *t;
    all.rows = o->rows;
    all.count = o->row_count;
    return p->views->index + 1 < p->views->count ? VICINAL_OK : vc_make_columns(&all, table);
}

static vicinal_status run(vc_call *call, const vc_views *views) {
    const vc_object_setting setting = vc_begin_part(call, views);
    vc_object_call *o = call->options;
    const vicinal_grid *grid = &call->inputs->grid;
    const vc_heading heading = vc_find_heading(grid);
    const bool has_values = call->input_count > 1;
    const double *centers[2] = {vc_state_axis(grid, VICINAL_ROLE_Y).centers,
                                vc_state_axis(grid, VICINAL_ROLE_X).centers};
    vicinal_axes axes;
    vicinal_find_axes(grid, &axes);
    vc_table_form form = {.has_only_extremes =
                              has_values && call->inputs[1].grid.holds_classes && !o->as_values,
                          .lacks_lengths = o->lacks_lengths,
                          .is_mirrored = heading.is_south_up != heading.is_east_first,
                          .transform = axes.has_transform ? axes.transform : NULL,
                          .centers = {centers[1] ? centers[0] : NULL, centers[1]},
                          .gather = views->count > 1 ? gather : NULL,
                          .user = &(part){call, views}};
    order_axes(call, &form);
    form.is_batch &= !setting.slabs;
    o->options.values_nodata = call->inputs[has_values].nodata;
    o->options.values_mask = has_values ? views->masks[1] : NULL;
    return views->is_second_turn
               ? VICINAL_OK
               : vc_run_measure(call->context, views->inputs, has_values ? &views->inputs[1] : NULL,
                                &o->options, &setting, &form,
                                call->request.output_count ? call->request.outputs->table : NULL);
}

static const vicinal_port labels = {.name = "labels", .kind = VICINAL_KIND_GRID};
static const vicinal_port values = {
    .name = "values", .kind = VICINAL_KIND_GRID, .is_optional = true};
static const vicinal_port objects = {.name = "objects", .kind = VICINAL_KIND_TABLE};

const vc_operation vc_measure_operation = {
    .about = {"measure",
              "list each object's size, place, shape and values",
              VICINAL_READS_PLANES,
              {&labels, &values},
              {&objects}},
    VC_OBJECT_DESCRIPTOR(options),
    .plan = plan,
    .run = run};
