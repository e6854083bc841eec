/* Seeded maps and options for simplifying and evolving with their topology kept. */
#include "base/cell.h"
#include "ops/contours/digest.h"

#define MOST_POINTS 800
#define MOST_CONTOURS 60

typedef struct drawn_map {
    vicinal_contours contours;
    double points[2 * MOST_POINTS];
    int64_t offsets[MOST_CONTOURS + 1], layer[MOST_CONTOURS];
    uint8_t closed[MOST_CONTOURS];
} drawn_map;

/* Draws walks on a lattice, which cross, touch and now and then follow an earlier one. */
static void draw_map(vc_random *random, drawn_map *map) {
    vicinal_contours *c = &map->contours;
    vicinal_contours_defaults(c, sizeof *c);
    c->type = vc_random_one_in(random, 2) ? VICINAL_INT32 : VICINAL_FLOAT64;
    c->is_open = vc_random_one_in(random, 3);
    c->x = map->points;
    c->offsets = map->offsets;
    c->closed = vc_random_one_in(random, 2) ? map->closed : NULL;
    c->layer = vc_random_one_in(random, 4) ? map->layer : NULL;
    const int size = vc_type_size(c->type);
    const int64_t reach = vc_random_between(random, 1, 12);
    const int64_t side = reach * vc_random_between(random, 4, 40);
    const double unit = c->type == VICINAL_FLOAT64 && vc_random_one_in(random, 2) ? 0.1 : 1;
    int32_t lattice[MOST_POINTS][2];
    for (map->offsets[0] = 0; c->count < MOST_CONTOURS; map->offsets[++c->count] = c->length) {
        const int64_t begin = c->length;
        const int64_t count = vc_random_between(random, 0, 1 << vc_random_between(random, 2, 7));
        int64_t followed = vc_random_one_in(random, 2) ? vc_random_between(random, 0, begin) : 0;
        for (c->length = begin; c->length < vc_min(begin + count, MOST_POINTS); c->length++) {
            const int64_t at = c->length;
            followed = followed == 0 || vc_random_one_in(random, 20) ? 0 : followed - 1;
            for (int axis = 0; axis < 2; axis++) {
                const int64_t step = vc_random_between(random, -reach, reach) + (axis ? 0 : reach);
                lattice[at][axis] = followed     ? lattice[followed][axis]
                                    : at > begin ? lattice[at - 1][axis] + (int32_t)step
                                                 : (int32_t)vc_random_between(random, 0, side);
                vc_write_bits(
                    (char *)map->points + (2 * at + axis) * size, size,
                    vc_value_bits(lattice[at][axis] * unit, size == 4 ? VICINAL_INT64 : c->type));
            }
        }
        map->closed[c->count] = vc_random_one_in(random, 2);
        map->layer[c->count] = vc_random_between(random, 0, 2);
    }
}

static vicinal_status simplify(vicinal_context *context, vc_random *random,
                               const vicinal_contours *map, vicinal_contours *result) {
    static const double tolerances[] = {0, 1, 4, 20, 1000};
    static const vicinal_metric metrics[] = {{{0, 2, 0.5, 0, -0.25, 1}, 0, 0},
                                             {{10, 1e-5, 0, 60, 0, -1e-5}, 6378137, 1 / 298.25}};
    vicinal_simplify_options options;
    vicinal_simplify_defaults(&options, sizeof options);
    options.min_points = vc_max(vc_random_between(random, -20, 6), 0);
    options.keep_ends = vc_random_one_in(random, 4);
    options.spikes = (vicinal_spikes)vc_random_one_in(random, 4);
    options.metric = vc_random_one_in(random, 2) ? metrics + vc_random_one_in(random, 2) : NULL;
    options.keep_topology = !options.metric || vc_random_one_in(random, 2);
    const int64_t choice =
        vc_random_between(random, !options.keep_topology, VC_COUNT(tolerances) - 1);
    return vicinal_simplify(context, map, result, tolerances[choice], &options);
}

static vicinal_status evolve(vicinal_context *context, vc_random *random,
                             const vicinal_contours *map, vicinal_contours *result) {
    vicinal_evolve_options options;
    vicinal_evolve_defaults(&options, sizeof options);
    options.points = vc_random_between(random, 3, 20);
    options.relevance = vc_random_one_in(random, 3) ? 0.01 : INFINITY;
    options.keep_topology = 1;
    return vicinal_evolve(context, map, result, &options);
}

static vicinal_status run(vicinal_context *context, const vc_trial *trial,
                          const vicinal_view *outputs) {
    vc_random random = {trial->seed};
    drawn_map map;
    draw_map(&random, &map);
    vc_digest digest;
    vicinal_contours *result = vc_begin_digest(&digest, context, trial->seed);
    const vicinal_status status =
        (vc_random_one_in(&random, 3) ? evolve : simplify)(context, &random, &map.contours, result);
    return vc_end_digest(&digest, status, outputs);
}

/* These methods run on the CPU, whatever the device. */
#define METHODS                                                                                    \
    "prune drop_spikes prune_arcs douglas_peucker_arcs evolve_arcs douglas_peucker_metric "        \
    "lattice bins measure"

const vc_selftest vc_topology_selftest = {.name = "topology",
                                          .prepare = vc_prepare_digest,
                                          .run = run,
                                          .cpu_methods = METHODS,
                                          .gpu_methods = METHODS};
