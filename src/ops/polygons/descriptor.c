/* The descriptors of polygons and isolines. */
#include "base/spelling.h"
#include "call/options.h"
#include "meaning/classes.h"
#include "ops/contours/review.h"
#include "ops/polygons/outlines.h"

typedef struct outline_call {
    vicinal_polygon_options options;
    const vicinal_option *classes, *background, *given_levels;
    double interval;
    int32_t as_values;
    double *levels;
    size_t level_count;
} outline_call;

static const vicinal_option_info polygon_options[] = {
    {VC_OPTION(INTEGER, outline_call, options.connectivity, "connectivity", "N",
               "4 (default), or 8 to join cells that meet only at a corner"),
     .least = 4, .most = 8},
    {VC_OPTION(ANY, outline_call, classes, "classes", "A,B,...",
               "the only values that get polygons; 41-43 is a range"),
     .flags = VICINAL_OPTION_LIST},
    {VC_OPTION(ANY, outline_call, background, "background", "V", "a value that gets no polygons")},
    VC_CHANNEL_OPTION,
    VC_NODATA_OPTION,
    {0}};

static const vicinal_option_info line_options[] = {
    {VC_OPTION(ANY, outline_call, given_levels, "levels", "A,B,...", "the values of the lines"),
     .flags = VICINAL_OPTION_LIST},
    {VC_OPTION(REAL, outline_call, interval, "interval", "D", "or a line at each multiple of D"),
     .flags = VICINAL_OPTION_NONZERO},
    {VC_OPTION(SWITCH, outline_call, as_values, "as_values", NULL,
               "interpolate the values of a raster that marks them as classes")},
    VC_NODATA_OPTION,
    {0}};

static void set_defaults(void *room) {
    outline_call *c = room;
    vicinal_polygon_defaults(&c->options, sizeof c->options);
}

static vicinal_status plan_polygons(vc_call *call) {
    outline_call *c = call->options;
    vc_plan_other(call, "polygons", VICINAL_KIND_CONTOURS);
    if (c->background && !vc_is_among(c->background->text, "none")) {
        VC_TRY(vc_take_cell(call->context, "background", c->background, &c->options.background));
    }
    return vc_take_classes(call, c->classes, &c->options.classes, &c->options.class_count);
}

static vicinal_status plan_lines(vc_call *call) {
    outline_call *c = call->options;
    vc_list list = {0};
    vc_plan_other(call, "lines", VICINAL_KIND_CONTOURS);
    if (!c->given_levels == !c->interval) {
        return VC_BAD_ARGUMENT(call->context, "pass either --levels or --interval");
    }
    if (!(c->interval >= 0 && c->interval < INFINITY)) {
        return VC_BAD_ARGUMENT(call->context, "--interval must be positive, not %g", c->interval);
    }
    VC_TRY(c->given_levels ? vc_take_list(call, c->given_levels, ",", &list) : VICINAL_OK);
    if (!(c->levels = vc_call_allocate(call, list.count + 1, sizeof *c->levels))) {
        return VICINAL_ERROR_MEMORY;
    }
    for (c->level_count = 0; c->level_count < list.count; c->level_count++) {
        VC_TRY(vc_take_real(call->context, "levels", &list.items[c->level_count],
                            &c->levels[c->level_count]));
    }
    if (call->inputs->grid.holds_classes && !c->as_values && !call->state->passes) {
        call->plan->need = VICINAL_NEEDS_SURVEY;
    }
    return VICINAL_OK;
}

static vicinal_status survey(vc_call *call, const vc_views *views) {
    return vc_refuse_codes(call->context, call->inputs, views->inputs, views->masks[0],
                           "outline them with polygonize");
}

static const vicinal_polygon_options *options_for(const vc_call *call, const vc_views *views) {
    outline_call *c = call->options;
    c->options.nodata = call->inputs->nodata;
    c->options.mask = views->masks[0];
    return &c->options;
}

static vicinal_status run_polygons(vc_call *call, const vc_views *views) {
    return vicinal_polygonize(call->context, views->inputs, call->request.outputs->contours,
                              options_for(call, views));
}

static vicinal_status run_lines(vc_call *call, const vc_views *views) {
    const outline_call *c = call->options;
    vicinal_contours *found = call->request.outputs->contours;
    VC_TRY(vc_run_isolines(call->context, views->inputs, c->levels, c->level_count, c->interval,
                           found, options_for(call, views)));
    if (vc_is_reviewed(call) && found->count == 0) {
        vc_warn(call->context, "there is no line: the values of %s cross none of the levels",
                vc_label(&call->inputs->grid));
    }
    return VICINAL_OK;
}

static const vicinal_port polygons = {.name = "polygons", .kind = VICINAL_KIND_CONTOURS};
static const vicinal_port lines = {.name = "lines", .kind = VICINAL_KIND_CONTOURS};

const vc_operation vc_polygonize_operation = {
    .about = {"polygonize",
              "make a polygon of each region of one value",
              VICINAL_READS_PLANES,
              {&vc_grid_in},
              {&polygons}},
    .options = polygon_options,
    .options_size = sizeof(outline_call),
    .set_defaults = set_defaults,
    .takes_channels = true,
    .plan = plan_polygons,
    .run = run_polygons};

const vc_operation vc_isolines_operation = {
    .about = {"isolines",
              "draw the lines along which a surface has given values",
              VICINAL_READS_PLANES,
              {&vc_grid_in},
              {&lines}},
    .options = line_options,
    .options_size = sizeof(outline_call),
    .set_defaults = set_defaults,
    .plan = plan_lines,
    .run = run_lines,
    .survey = survey};
