/* The descriptor of tracing. */
#include "call/options.h"
#include "ops/contours/review.h"

#define MODES "tree list external"
#define APPROXIMATIONS "simple none"
#define OUTLINES "pixels cells"

vicinal_status vicinal_parse_contour_mode(vicinal_context *context, const char *text,
                                          vicinal_contour_mode *mode) {
    return vc_parse_choice(context, "mode", MODES, text, mode);
}

vicinal_status vicinal_parse_approx(vicinal_context *context, const char *text,
                                    vicinal_approx *approx) {
    return vc_parse_choice(context, "approx", APPROXIMATIONS, text, approx);
}

vicinal_status vicinal_parse_outline(vicinal_context *context, const char *text,
                                     vicinal_outline *outline) {
    return vc_parse_choice(context, "outline", OUTLINES, text, outline);
}

typedef struct tracing_call {
    vicinal_trace_options trace;
    const vicinal_option *classes;
} tracing_call;

static const vicinal_option_info trace_options[] = {
    {VC_OPTION(REAL, tracing_call, trace.threshold, "threshold", "T",
               "foreground is above T (default 0)")},
    {VC_OPTION(ANY, tracing_call, classes, "classes", "A,B,...",
               "foreground is the cells of these values; 41-43 is a range"),
     .flags = VICINAL_OPTION_LIST},
    {VC_OPTION(SWITCH, tracing_call, trace.invert, "invert", NULL,
               "foreground is the other valid cells")},
    {VC_OPTION(CHOICE, tracing_call, trace.mode, "mode", "M",
               "tree (default), list for no parents, or external for the outermost only"),
     .choices = MODES},
    {VC_OPTION(CHOICE, tracing_call, trace.approx, "approx", "A",
               "simple for the corners (default), or none for a point at each step"),
     .choices = APPROXIMATIONS},
    {VC_OPTION(CHOICE, tracing_call, trace.outline, "outline", "O",
               "pixels through their centers, or cells along their edges (default for maps)"),
     .choices = OUTLINES},
    {VC_OPTION(INTEGER, tracing_call, trace.connectivity, "connectivity", "N",
               "4, or 8 to make one feature of cells that meet only at a corner"),
     .least = 4, .most = 8},
    VC_NODATA_OPTION,
    {0}};

static void set_defaults(void *room) {
    tracing_call *c = room;
    vicinal_trace_defaults(&c->trace, sizeof c->trace);
}

static vicinal_status plan_trace(vc_call *call) {
    tracing_call *c = call->options;
    const vicinal_grid *grid = &call->inputs->grid;
    vc_plan_other(call, "contours", VICINAL_KIND_CONTOURS);
    if (!vc_is_given(call, "outline") && (grid->transform || grid->centers)) {
        vicinal_axes axes;
        vicinal_find_axes(grid, &axes);
        c->trace.outline = axes.has_transform ? VICINAL_OUTLINE_CELLS : c->trace.outline;
    }
    return vc_take_classes(call, c->classes, &c->trace.classes, &c->trace.class_count);
}

static vicinal_status run_trace(vc_call *call, const vc_views *views) {
    tracing_call *c = call->options;
    c->trace.nodata = call->inputs->nodata;
    c->trace.mask = views->masks[0];
    if (!c->classes && vc_is_reviewed(call)) {
        VC_TRY(vc_review_threshold(call, views, c->trace.threshold, c->trace.invert));
    }
    vicinal_contours *found = call->request.outputs->contours;
    VC_TRY(vicinal_find_contours(call->context, views->inputs, found, &c->trace));
    if (c->classes && vc_is_reviewed(call) && found->count == 0) {
        vc_warn(call->context, "no cell is foreground: %s of these --classes",
                c->trace.invert ? "all valid ones are" : "none is");
    }
    return VICINAL_OK;
}

static const vicinal_port contours = {.name = "contours", .kind = VICINAL_KIND_CONTOURS};

const vc_operation vc_find_contours_operation = {
    .about = {"find_contours",
              "trace the outlines of shapes, or of a map's patches",
              VICINAL_READS_PLANES,
              {&vc_grid_in},
              {&contours}},
    .options = trace_options,
    .options_size = sizeof(tracing_call),
    .set_defaults = set_defaults,
    .plan = plan_trace,
    .run = run_trace};
