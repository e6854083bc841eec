/* The entry point of tracing. */
#include "ops/contours/trace.h"
#include "base/float_mode.h"

#include "base/number.h"
#include "ops/contours/image.h"

static const vicinal_trace_options defaults = {.size = sizeof defaults};

void vicinal_trace_defaults(vicinal_trace_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

/* A float image rounds the threshold to its own type, as NumPy does, so that a pixel of 0.1 is not
 * above 0.1. An integer is above the threshold when it is above its floor. */
static vc_foreground foreground_of(vicinal_type type, double threshold, bool inverts) {
    if (vc_type_is_float(type)) {
        return (vc_foreground){vc_value_bits(threshold, type), inverts};
    }
    const uint64_t most = type == VICINAL_BOOL ? UINT8_MAX : vc_type_max(type);
    const double beyond = (double)vc_type_max(type);
    const bool is_below_all = threshold < (vc_type_is_signed(type) ? -beyond - 1 : 0);
    return is_below_all || threshold >= beyond
               ? (vc_foreground){most, inverts != is_below_all}
               : (vc_foreground){vc_value_bits(floor(threshold), type), inverts};
}

vicinal_status vc_claim_traced(const vc_grid *grid, int64_t count, int64_t length,
                               vicinal_contours *arrays) {
    const vc_tracing *plan = grid->plan;
    const vicinal_contours shape = {
        .type = VICINAL_INT32, .count = count, .length = length, .are_polygons = plan->on_cells};
    return vc_claim(plan->result, &shape, arrays);
}

vicinal_status vc_refuse_intricate(vicinal_context *context) {
    return VC_BAD_ARGUMENT(context, "image is too intricate: the limits are 2^31 points in a "
                                    "contour, and about 2^32 contours and pieces of them");
}

/* The cells that a foreground holds, as ranges of their bits. Those above a level are one range of
 * keys, which falls apart where the sign changes. */
static vc_members members_of(vc_foreground foreground, vicinal_type type,
                             vc_class_range ranges[2]) {
    const uint64_t sign = vc_sign_bit(type);
    const uint64_t level = foreground.level & (2 * sign - 1);
    const bool has_signs = vc_type_is_float(type) || vc_type_is_signed(type);
    const uint64_t most = has_signs ? sign - 1 : 2 * sign - 1;
    const bool is_negative = level > most && !(vc_type_is_float(type) && level == sign);
    const uint64_t first = is_negative ? 0 : (level & most) + 1;
    int32_t count = 0;
    if (is_negative || (level & most) < most) {
        ranges[count++] = (vc_class_range){first, most - first};
    }
    if (is_negative && vc_type_is_float(type)) {
        ranges[count++] = (vc_class_range){sign, level - sign - 1};
    } else if (is_negative && level < sign + most) {
        ranges[count++] = (vc_class_range){level + 1, sign + most - level - 1};
    }
    return (vc_members){ranges, count, .are_listed = !foreground.flips};
}

/* The plan of the caller's image. */
typedef struct tracing_spec {
    vc_tracing tracing;
    vc_members members;
    int ways; /* in which the members are labeled before tracing; or 0 */
} tracing_spec;

static vicinal_status trace(const vc_engine *engine, vc_grid grid, vc_tracing tracing,
                            vc_result *result) {
    tracing.result = result;
    grid.plan = &tracing;
    if (!engine->is_reference) {
        vc_note_method(engine->context, "trace");
    }
#ifdef VC_HAVE_CUDA
    if (engine->gpu) {
        return vc_trace_cuda(engine, &grid);
    }
#endif
    return vc_grid_on_host(engine->context, &grid, false,
                           engine->is_reference ? vc_trace_reference : vc_trace_cpu);
}

/* Labels the objects again with all that they enclose. That is all but the first region of the
 * background, which begins in the frame. */
static vicinal_status fill_objects(const vc_engine *engine, const vc_box *box, int ways,
                                   vc_regions *objects) {
    static const vc_class_range labels[2] = {{0, 0}, {1, 0}};
    const vc_box framed = {0, 0, 0, box->layers, box->rows + 2, box->cols + 2};
    vc_source source = vc_regions_image(objects, box, 1);
    vc_regions background;
    VC_TRY(vc_find_regions(engine, &source, &framed, (vc_members){labels, 1, .are_listed = true},
                           12 - ways, VC_PARTS_STORE, &background));
    source = vc_regions_image(&background, &framed, -1);
    return vc_find_regions(engine, &source, box, (vc_members){labels + 1, .range_count = 1}, ways,
                           VC_OBJECTS_STORE, objects);
}

static vicinal_status trace_objects(const vc_engine *engine, const vc_grid *grid,
                                    vc_result *result) {
    const tracing_spec *spec = grid->plan;
    const vc_box *box = &grid->targets->box;
    vc_tracing tracing = spec->tracing;
    vc_grid labeled = *grid;
    vc_regions objects;
    engine->context->part = (vc_part){0, 0};
    VC_TRY(vc_find_regions(engine, &grid->source, box, spec->members, spec->ways, VC_OBJECTS_STORE,
                           &objects));
    VC_TRY(tracing.mode == VICINAL_MODE_EXTERNAL ? fill_objects(engine, box, spec->ways, &objects)
                                                 : VICINAL_OK);
    tracing.foreground = (vc_foreground){0, false};
    tracing.objects = objects;
    labeled.source = vc_regions_image(&objects, box, 0);
    engine->context->part = (vc_part){0, 1};
    return trace(engine, labeled, tracing, result);
}

static vicinal_status run_tracing(const vc_engine *engine, const void *plan,
                                  const vicinal_contours *input, vc_result *result) {
    (void)input;
    const vc_grid *grid = plan;
    const tracing_spec *spec = grid->plan;
    return spec->ways && grid->targets->box.layers
               ? vc_with_whole_image(engine, grid, trace_objects, result)
               : trace(engine, *grid, spec->tracing, result);
}

static vicinal_status check_options(vicinal_context *context, const vicinal_trace_options *o) {
    if (isnan(o->threshold)) {
        return VC_BAD_ARGUMENT(context, "threshold must be a number, not NaN");
    }
    if ((unsigned)o->mode > VICINAL_MODE_EXTERNAL || (unsigned)o->approx > VICINAL_APPROX_NONE ||
        (unsigned)o->outline > VICINAL_OUTLINE_CELLS) {
        return VC_BAD_ARGUMENT(context, "mode, approx or outline has an unknown value");
    }
    if (o->threshold != 0 && (o->classes || o->class_count)) {
        return VC_BAD_ARGUMENT(context, "pass either --threshold or --classes");
    }
    if (o->connectivity == 4 && o->outline == VICINAL_OUTLINE_PIXELS) {
        return VC_BAD_ARGUMENT(context,
                               "--connectivity=4 needs --outline=cells: pixels join 8 ways");
    }
    return o->connectivity == 0 || o->connectivity == 4 || o->connectivity == 8
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context, "--connectivity must be 4 or 8, not %lld",
                                 (long long)o->connectivity);
}

vicinal_status vicinal_find_contours(vicinal_context *context, const vicinal_view *image,
                                     vicinal_contours *result,
                                     const vicinal_trace_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_trace_options o = defaults;
    vc_grid grid;
    vc_class_range ranges[2];
    vc_members listed = {0};
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &o, sizeof o, options));
    VC_TRY(vc_open_image(context, &grid, image, o.mask, o.nodata));
    VC_TRY(check_options(context, &o));
    const bool on_cells = o.outline == VICINAL_OUTLINE_CELLS;
    const bool has_classes = o.classes || o.class_count;
    VC_TRY(has_classes ? vc_list_members(context, image->type, o.classes, o.class_count, o.nodata,
                                         o.nodata, &listed)
                       : VICINAL_OK);
    listed.are_listed = !o.invert;
    const vc_foreground foreground = foreground_of(image->type, o.threshold, o.invert);
    const tracing_spec spec = {
        {foreground, o.mode, o.approx == VICINAL_APPROX_SIMPLE, .on_cells = on_cells},
        has_classes ? listed : members_of(foreground, image->type, ranges),
        o.connectivity || !has_classes ? (int)o.connectivity
        : on_cells                     ? 4
                                       : 8};
    grid.plan = &spec;
    vc_contour_call call = vc_call_on_image(&grid, 1);
    call.run = run_tracing;
    const vicinal_status status = vc_run_contours(context, &call, result);
    vc_release(context, (void *)listed.ranges);
    return status;
}
