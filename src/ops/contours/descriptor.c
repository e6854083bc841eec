/* The descriptors of tracing, simplifying and evolving. */
#include "call/options.h"

#define MODES "tree list external"
#define APPROXIMATIONS "simple none"
#define OUTLINES "pixels cells"
#define SPIKES "keep drop"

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

vicinal_status vicinal_parse_spikes(vicinal_context *context, const char *text,
                                    vicinal_spikes *spikes) {
    return vc_parse_choice(context, "spikes", SPIKES, text, spikes);
}

typedef struct contours_call {
    vicinal_trace_options trace;
    vicinal_simplify_options simplify;
    vicinal_evolve_options evolve;
    double tolerance;
} contours_call;

static const vicinal_option_info trace_options[] = {
    {VC_OPTION(REAL, contours_call, trace.threshold, "threshold", "T",
               "foreground is above T (default 0)")},
    {VC_OPTION(SWITCH, contours_call, trace.invert, "invert", NULL,
               "foreground is the other valid cells")},
    {VC_OPTION(CHOICE, contours_call, trace.mode, "mode", "M",
               "tree (default), list for no parents, or external for the outermost only"),
     .choices = MODES},
    {VC_OPTION(CHOICE, contours_call, trace.approx, "approx", "A",
               "simple for the corners (default), or none for a point at each step"),
     .choices = APPROXIMATIONS},
    {VC_OPTION(CHOICE, contours_call, trace.outline, "outline", "O",
               "pixels through their centers, or cells along their edges (default for maps)"),
     .choices = OUTLINES},
    VC_NODATA_OPTION,
    {0}};

static const vicinal_option_info simplify_options[] = {
    {VC_OPTION(REAL, contours_call, tolerance, "tolerance", "T",
               "how far a dropped point may lie from the result (default 0: on it)")},
    {VC_OPTION(INTEGER, contours_call, simplify.min_points, "min_points", "N",
               "leave alone a contour of N points or fewer")},
    {VC_OPTION(SWITCH, contours_call, simplify.keep_ends, "keep_ends", NULL,
               "keep a closed contour's first and last point")},
    {VC_OPTION(CHOICE, contours_call, simplify.spikes, "spikes", "S",
               "keep (default) or drop the points where a line turns straight back"),
     .choices = SPIKES},
    {0}};

static const vicinal_option_info evolve_options[] = {
    {VC_OPTION(INTEGER, contours_call, evolve.points, "points", "N",
               "stop at N points, which is 3 at least"),
     .least = 3},
    {VC_OPTION(REAL, contours_call, evolve.relevance, "relevance", "R",
               "stop when the least relevance is above R times the perimeter")},
    {VC_OPTION(SWITCH, contours_call, evolve.keep_simple, "keep_simple", NULL,
               "pass over a point whose removal could make the contour cross itself")},
    {0}};

static void set_defaults(void *room) {
    contours_call *c = room;
    vicinal_trace_defaults(&c->trace, sizeof c->trace);
    vicinal_simplify_defaults(&c->simplify, sizeof c->simplify);
    vicinal_evolve_defaults(&c->evolve, sizeof c->evolve);
}

static vicinal_status plan(vc_call *call) {
    vc_plan_other(call, "contours", VICINAL_KIND_CONTOURS);
    return VICINAL_OK;
}

static vicinal_status run_trace(vc_call *call, const vc_views *views) {
    contours_call *c = call->options;
    c->trace.nodata = call->inputs->nodata;
    c->trace.mask = views->masks[0];
    return vicinal_find_contours(call->context, views->inputs, call->request.outputs->contours,
                                 &c->trace);
}

static vicinal_status run_simplify(vc_call *call, const vc_views *views) {
    (void)views;
    const contours_call *c = call->options;
    return vicinal_simplify(call->context, call->request.inputs->contours,
                            call->request.outputs->contours, c->tolerance, &c->simplify);
}

static vicinal_status run_evolve(vc_call *call, const vc_views *views) {
    (void)views;
    const contours_call *c = call->options;
    return vicinal_evolve(call->context, call->request.inputs->contours,
                          call->request.outputs->contours, &c->evolve);
}

static const vicinal_port contours = {.name = "contours", .kind = VICINAL_KIND_CONTOURS};

#define WITH_OPTIONS(table)                                                                        \
    .options = (table), .options_size = sizeof(contours_call), .set_defaults = set_defaults,       \
    .plan = plan

const vc_operation vc_find_contours_operation = {
    .about = {"find_contours",
              "trace the outlines of shapes, or of a map's patches",
              VICINAL_READS_PLANES,
              {&vc_grid_in},
              {&contours}},
    WITH_OPTIONS(trace_options),
    .run = run_trace};

const vc_operation vc_simplify_operation = {
    .about = {"simplify",
              "drop the points of contours that lie on a line, or near one",
              VICINAL_READS_POINTS,
              {&contours},
              {&contours}},
    WITH_OPTIONS(simplify_options),
    .run = run_simplify};

const vc_operation vc_evolve_operation = {.about = {"evolve",
                                                    "reduce contours to their most telling points",
                                                    VICINAL_READS_POINTS,
                                                    {&contours},
                                                    {&contours}},
                                          WITH_OPTIONS(evolve_options),
                                          .run = run_evolve};
