/* The descriptors of simplifying and evolving. */
#include "call/options.h"

#define SPIKES "keep drop"

vicinal_status vicinal_parse_spikes(vicinal_context *context, const char *text,
                                    vicinal_spikes *spikes) {
    return vc_parse_choice(context, "spikes", SPIKES, text, spikes);
}

typedef struct contours_call {
    vicinal_simplify_options simplify;
    vicinal_evolve_options evolve;
    double tolerance;
} contours_call;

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
    {VC_OPTION(SWITCH, contours_call, simplify.keep_topology, "keep_topology", NULL,
               "keep polygons valid, and their borders shared (default for polygons)"),
     .flags = VICINAL_OPTION_NEGATABLE},
    {0}};

static const vicinal_option_info evolve_options[] = {
    {VC_OPTION(INTEGER, contours_call, evolve.points, "points", "N",
               "stop at N points, which is 3 at least"),
     .least = 3},
    {VC_OPTION(REAL, contours_call, evolve.relevance, "relevance", "R",
               "stop when the least relevance is above R times the perimeter")},
    {VC_OPTION(SWITCH, contours_call, evolve.keep_simple, "keep_simple", NULL,
               "pass over a point whose removal could make the contour cross itself")},
    {VC_OPTION(SWITCH, contours_call, evolve.keep_topology, "keep_topology", NULL,
               "keep polygons valid, and their borders shared (default for polygons)"),
     .flags = VICINAL_OPTION_NEGATABLE},
    {0}};

static void set_defaults(void *room) {
    contours_call *c = room;
    vicinal_simplify_defaults(&c->simplify, sizeof c->simplify);
    vicinal_evolve_defaults(&c->evolve, sizeof c->evolve);
}

static vicinal_status plan(vc_call *call) {
    vc_plan_other(call, "contours", VICINAL_KIND_CONTOURS);
    return VICINAL_OK;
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
