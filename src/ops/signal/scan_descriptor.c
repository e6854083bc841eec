/* The descriptor of scan conversion. */
#include "call/options.h"

#include <vicinal/signal.h>

typedef struct scan_call {
    vicinal_probe probe;
    int64_t axis;
} scan_call;

static const vicinal_option_info options[] = {
    {VC_OPTION(REAL, scan_call, probe.sample_spacing, "sample_spacing", "LENGTH",
               "the depth from sample to sample"),
     .flags = VICINAL_OPTION_REQUIRED},
    {VC_OPTION(REAL, scan_call, probe.line_spacing, "line_spacing", "LENGTH",
               "the distance between a linear probe's lines"),
     .flags = VICINAL_OPTION_NONZERO},
    {VC_OPTION(REAL, scan_call, probe.angle, "angle", "DEGREES",
               "or else a sector's, from its first line to its last"),
     .flags = VICINAL_OPTION_NONZERO},
    {VC_OPTION(REAL, scan_call, probe.radius, "radius", "LENGTH",
               "from the sector's apex to the first sample (default 0)")},
    {VC_OPTION(REAL, scan_call, probe.pixel, "pixel", "LENGTH",
               "a pixel's side (default: the finer spacing, within 1024 pixels)"),
     .flags = VICINAL_OPTION_NONZERO},
    {VC_OPTION(REAL, scan_call, probe.fill, "fill", "V",
               "the value outside the scan (default: NaN for floats, 0 for levels)"),
     .flags = VICINAL_OPTION_MAY_BE_NAN},
    {VC_OPTION(INTEGER, scan_call, axis, "axis", "A",
               "the axis of the samples: one of the last two"),
     .least = -INT64_MAX},
    VC_NODATA_OPTION,
    {0}};

static void set_defaults(void *room) {
    scan_call *s = room;
    vicinal_probe_defaults(&s->probe, sizeof s->probe);
    s->axis = -1;
}

static vicinal_status plan(vc_call *call) {
    scan_call *s = call->options;
    vicinal_plan *p = call->plan;
    const int64_t from_last = s->axis < 0 ? -1 - s->axis : p->axis_count - 1 - s->axis;
    if (p->axis_count < 2 || from_last < 0 || from_last > 1) {
        return VC_BAD_ARGUMENT(call->context,
                               "the image must have lines and samples in its last two "
                               "axes, and --axis must be one of the last two");
    }
    int64_t *sides = p->shape + p->axis_count - 2;
    s->probe.axis = (vicinal_axis)from_last;
    s->probe.nodata = call->inputs->nodata;
    VC_TRY(vicinal_scan_origin(call->context, &s->probe, sides[0], sides[1], p->origin,
                               p->origin + 1));
    VC_TRY(vicinal_scan_shape(call->context, &s->probe, sides[0], sides[1], sides, sides + 1,
                              &p->pixel));
    p->steps[p->axis_count - 2] = p->steps[p->axis_count - 1] = 0;
    const vicinal_type type = call->inputs->type;
    vc_plan_grid(call, "picture", type,
                 vc_type_is_float(type) ? vicinal_real(NAN)
                                        : (vicinal_number){VICINAL_NUMBER_NONE, {0}});
    return VICINAL_OK;
}

static vicinal_status run(vc_call *call, const vc_views *views) {
    scan_call *s = call->options;
    s->probe.mask = views->masks[0];
    return vicinal_scan_convert(call->context, views->inputs, views->outputs, &s->probe);
}

const vc_operation vc_scan_convert_operation = {
    .about = {"scan_convert",
              "draw a probe's lines in true proportions",
              VICINAL_READS_PLANES,
              {&vc_grid_in},
              {&vc_grid_out}},
    .options = options,
    .options_size = sizeof(scan_call),
    .set_defaults = set_defaults,
    .plan = plan,
    .goes_by_position = true,
    .run = run};
