/* The entry point of distances. */
#include "ops/objects/distance/distance.h"

#include "base/float_mode.h"
#include "meaning/ground.h"
#include "ops/objects/distance/carry.h"
#include "ops/objects/parallels.h"

#include <float.h>

#define ROUNDING 1e-9          /* of the squared limit, as for a circle */
#define LEAST_WEIGHT (1 << 16) /* that is rounded, so that it still ranks targets well */

int64_t vc_distance_reach(const vicinal_object_options *o, int axis, int64_t whole) {
    const vicinal_spacing *s = &o->spacing;
    double side = axis == VC_Z ? s->depth : axis == VC_Y ? s->height : s->width;
    if (s->is_on_globe) {
        const vc_ellipsoid body = s->semi_major_axis > 0
                                      ? (vc_ellipsoid){s->semi_major_axis, s->flattening}
                                      : (vc_ellipsoid){VC_WGS84_AXIS, VC_WGS84_FLATTENING};
        const double step = axis == VC_X   ? 0
                            : s->latitudes ? vc_least_step(s->latitudes, whole)
                                           : s->height;
        side = fabs(step) * (VC_PI / 180) * vc_least_radius(body);
    }
    const double reach = o->max_distance / side * (1 + 1e-6);
    return reach >= 0 && reach < (double)whole ? (int64_t)reach : whole;
}

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The unit is the least power of two that keeps every ranking integer under 2^61. */
static vicinal_status weigh_axes(vicinal_context *context, const vc_object_plan *plan,
                                 vc_distances *d) {
    const vicinal_spacing *s = &plan->options.spacing;
    const double sides[3] = {s->depth, s->height, s->width};
    const int64_t wholes[3] = {plan->grid.z.whole, plan->grid.source.y.whole,
                               plan->grid.source.x.whole};
    const bool are_equal = s->depth == s->height && s->height == s->width;
    double most = 0;
    d->unit = are_equal ? s->width * s->width : 1;
    for (int axis = 0; axis < 3; axis++) {
        d->squares[axis] = are_equal ? 1 : sides[axis] * sides[axis];
        most +=
            d->squares[axis] * (double)vc_max(wholes[axis], 1) * (double)vc_max(wholes[axis], 1);
    }
    const double unit = vc_power_of_two(vc_exponent_above(most) - 61);
    int64_t divisor = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double weight = d->squares[axis] / unit;
        if (weight < LEAST_WEIGHT && weight != floor(weight)) {
            return VC_BAD_ARGUMENT(context,
                                   "the sides of a cell differ too much for a grid of this size");
        }
        d->weights[axis] = (int64_t)(weight + 0.5);
        divisor = common_divisor(d->weights[axis], divisor);
    }
    for (int axis = 0; axis < 3; axis++) {
        d->weights[axis] /= vc_max(divisor, 1);
    }
    return VICINAL_OK;
}

static vicinal_status lay_globe(const vc_object_job *job, vc_distances *d) {
    const vicinal_spacing *s = &job->plan->options.spacing;
    const int64_t rows = d->field.sides[VC_Y];
    const int64_t cols = d->field.source.x.whole;
    const size_t bytes = (size_t)rows * sizeof *d->parallels + (size_t)cols * sizeof *d->arounds;
    vc_globe_parallel *parallels = NULL;
    d->body = (vc_ellipsoid){s->semi_major_axis, s->flattening};
    d->step = fabs(s->width);
    d->period = (int32_t)vc_columns_around(cols, s->width);
    VC_TRY(vc_store_reserve(job->context, VICINAL_HOST, VC_PARALLEL_STORE, bytes,
                            (char **)&parallels));
    for (int64_t y = 0; y < rows; y++) {
        const double latitude = fmax(-90, fmin(90, vc_row_latitude(s, d->field.firsts[VC_Y] + y)));
        const vc_direction radii = vc_radii_at(s, latitude);
        parallels[y] =
            (vc_globe_parallel){vc_circle_at(d->body, latitude), {1 / radii.east, 1 / radii.north}};
    }
    double *arounds = (double *)(parallels + rows);
    for (int32_t columns = 0; columns < cols; columns++) {
        const double chord = 2 * vc_turn(vc_degrees_apart(d, columns) / 720).im;
        arounds[columns] = chord * chord;
    }
    VC_TRY(vc_send_table(job, VC_PARALLEL_STORE, parallels, bytes, (const void **)&d->parallels));
    d->arounds = (const double *)(d->parallels + rows);
    return VICINAL_OK;
}

static vicinal_status work(vc_object_job *job) {
    static vc_distance_method *const methods[] = {vc_distances_reference, vc_distances_cpu,
                                                  VC_IF_CUDA(vc_distances_cuda)};
    vc_distances d = *(const vc_distances *)job->plan->state;
    d.field = job->field;
    d.lines = vc_field_cells(&d.field) / d.field.sides[d.axis];
    d.target_count = job->target_count;
    memcpy(d.targets, job->targets, sizeof d.targets);
    if (!d.target_count) {
        return vc_note_ends(job, &d);
    }
    VC_TRY(job->plan->setting.slabs ? vc_read_ends(job, &d) : VICINAL_OK);
    VC_TRY(d.is_on_globe ? lay_globe(job, &d) : VICINAL_OK);
    return methods[job->side](job, &d);
}

static vicinal_status check_outputs(vicinal_context *context, const vc_object_plan *plan,
                                    vc_distances *d) {
    const vc_grid *grid = &plan->grid;
    const vicinal_type type = grid->targets[1].type;
    if (grid->target_count > 0 && !vc_type_is_float(grid->targets->type)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "--dtype must be float32 or float64, not %s",
                       vicinal_type_name(grid->targets->type));
    }
    if (grid->target_count > 1 && type != grid->source.type && !vc_type_is_float(type)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE,
                       "nearest must have the input's type or a float type");
    }
    return grid->target_count > 1 ? vc_missing_bits(context, &plan->options, type, &d->missing_bits)
                                  : VICINAL_OK;
}

/* The notes of a slab are taken on the host, wherever the results are computed. */
static vicinal_status take_step(vicinal_context *context, vc_object_plan *plan) {
    const vc_distances *d = plan->state;
    const vc_source *source = &plan->grid.source;
    if (plan->setting.slabs->step == 1) {
        const int64_t lines =
            (d->axis == VC_Y ? 1 : source->y.whole) * (d->axis == VC_X ? 1 : source->x.whole);
        return vc_carry_ends(context, plan->setting.slabs, lines, d->is_on_globe);
    }
    const vc_device device = context->device;
    context->device = device == VC_DEVICE_REFERENCE ? device : VC_DEVICE_CPU;
    const vicinal_status status = vc_run_objects(context, plan);
    context->device = device;
    return status;
}

vicinal_status vc_run_distance(vicinal_context *context, const vicinal_view *input,
                               const vicinal_view *out, const vicinal_view *nearest,
                               const vicinal_object_options *options,
                               const vc_object_setting *setting) {
    VC_USE_DEFAULT_FLOAT_MODE;
    const bool is_step = !out && setting && setting->slabs;
    const vicinal_view *const outputs[] = {out, nearest};
    vc_object_plan plan;
    VC_TRY(vc_open_objects(context, input, outputs, is_step ? 0 : 1 + (nearest != NULL), options,
                           setting, &plan));
    const vicinal_object_options *o = &plan.options;
    vc_distances d = {.is_on_globe = o->spacing.is_on_globe,
                      .most = fmin(o->max_distance * o->max_distance * (1 + ROUNDING), DBL_MAX)};
    if (o->boundary != VICINAL_BOUNDARY_OPEN) {
        return VC_BAD_ARGUMENT(
            context, "distances need an open boundary; on a globe they go around by themselves");
    }
    if (!(o->max_distance >= 0)) {
        return VC_BAD_ARGUMENT(context, "--max-distance must be 0 or more");
    }
    VC_TRY(check_outputs(context, &plan, &d));
    VC_TRY(vc_choose_members(context, &plan, vicinal_integer(0)));
    VC_TRY(d.is_on_globe ? VICINAL_OK : weigh_axes(context, &plan, &d));
    plan.members.are_listed ^= o->invert != 0;
    d.axis = plan.slab_axis = d.is_on_globe ? VC_X : plan.slab_axis;
    for (int axis = 0; !plan.setting.slabs && axis < 3; axis++) {
        plan.reach[axis] = vc_distance_reach(o, axis, plan.reach[axis]);
    }
    plan.grid.cpu_cost = d.is_on_globe ? 60 : o->is_volume ? 8 : 3;
    plan.grid.reference_cost = 1e3 + 2.0 * (double)(input->layers * input->rows * input->cols);
    plan.verifies_cells = true;
    plan.work = work;
    plan.state = &d;
    return is_step ? take_step(context, &plan) : vc_run_objects(context, &plan);
}

vicinal_status vicinal_distance(vicinal_context *context, const vicinal_view *input,
                                const vicinal_view *out, const vicinal_view *nearest,
                                const vicinal_object_options *options) {
    return vc_run_distance(context, input, out, nearest, options, NULL);
}
