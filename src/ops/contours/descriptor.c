/* The descriptors of simplifying and evolving. */
#include "call/options.h"
#include "meaning/metric.h"
#include "meaning/stated_axis.h"

#include <stdio.h>

#define SPIKES "keep drop"

vicinal_status vicinal_parse_spikes(vicinal_context *context, const char *text,
                                    vicinal_spikes *spikes) {
    return vc_parse_choice(context, "spikes", SPIKES, text, spikes);
}

typedef struct contours_call {
    vicinal_simplify_options simplify;
    vicinal_evolve_options evolve;
    const vicinal_option *given_tolerance;
    int32_t takes_map; /* the option `distance` */
    double tolerance;
    vicinal_metric metric;
} contours_call;

static const vicinal_option_info simplify_options[] = {
    {VC_OPTION(ANY, contours_call, given_tolerance, "tolerance", "T",
               "how far a dropped point may lie from the result, such as 1.5 or 45m (default 0)")},
    {VC_OPTION(CHOICE, contours_call, takes_map, "distance", "D",
               "ground (default), or map to take the coordinates as they are"),
     .choices = "ground map"},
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

/* The grid beside the contours describes their place. Without one, they have none. */
static vicinal_status take_place(vc_call *call) {
    const vicinal_grid *given = call->request.inputs->grid;
    vicinal_grid *grid = &call->inputs->grid;
    if (!given) {
        vicinal_grid_init(grid, sizeof *grid, NULL, VICINAL_UINT8, 0, NULL);
        return VICINAL_OK;
    }
    VC_TRY(vc_take_grid(call->context, "the grid of the contours", given, grid));
    vc_find_spatial_roles(grid, call->inputs->roles);
    return VICINAL_OK;
}

/* A bare tolerance is in the units of the points, which are cells if the grid has a transform. */
static vicinal_status plan_simplify(vc_call *call) {
    static const vicinal_metric plain = {.transform = {0, 1, 0, 0, 0, 1}};
    contours_call *c = call->options;
    const vicinal_grid *grid = &call->inputs->grid;
    bool is_ground = false;
    char text[VC_SPELLED_SIZE];
    char distance[VC_SPELLED_SIZE + 32];
    VC_TRY(plan(call));
    if (c->given_tolerance) {
        VC_TRY(vc_take_length(call->context, "tolerance", c->given_tolerance, &c->tolerance,
                              &is_ground));
    }
    if (!(c->tolerance > 0) || (!is_ground && (c->takes_map || !call->request.inputs->grid))) {
        return VICINAL_OK;
    }
    VC_TRY(take_place(call));
    if (grid->system == VICINAL_SYSTEM_UNREAD && (is_ground || !grid->transform)) {
        return vc_ask_for_system(call);
    }
    snprintf(distance, sizeof distance, "a tolerance of %s",
             vc_spell_value(c->given_tolerance, text));
    if (!is_ground) {
        return grid->transform || !vc_is_geographic(grid)
                   ? VICINAL_OK
                   : VC_BAD_ARGUMENT(call->context,
                                     "%s has no unit, and %s is in longitude and latitude: give "
                                     "one, such as 45m, or pass --distance=map for the "
                                     "coordinates' own units",
                                     distance, vc_label(grid));
    }
    VC_TRY(vc_find_metric(call->context, grid, distance, c->takes_map, &c->metric));
    for (int i = 0; i < VC_COUNT(plain.transform); i++) {
        if (c->metric.transform[i] != plain.transform[i] || c->metric.semi_major_axis > 0) {
            c->simplify.metric = &c->metric;
        }
    }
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
    .options = (table), .options_size = sizeof(contours_call), .set_defaults = set_defaults

const vc_operation vc_simplify_operation = {
    .about = {"simplify",
              "drop the points of contours that lie on a line, or near one",
              VICINAL_READS_POINTS,
              {&contours},
              {&contours}},
    WITH_OPTIONS(simplify_options),
    .plan = plan_simplify,
    .run = run_simplify};

const vc_operation vc_evolve_operation = {.about = {"evolve",
                                                    "reduce contours to their most telling points",
                                                    VICINAL_READS_POINTS,
                                                    {&contours},
                                                    {&contours}},
                                          WITH_OPTIONS(evolve_options),
                                          .plan = plan,
                                          .run = run_evolve};
