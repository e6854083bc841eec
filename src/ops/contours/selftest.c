/* Seeded batches and options for simplifying and evolving. */
#include "ops/contours/batch.h"
#include "ops/contours/digest.h"

#define MOST_POINTS 6000
#define MOST_CONTOURS 400

static bool seeks(const vc_trial *trial, const char *part_of_name) {
    return strstr(trial->sought, part_of_name);
}

typedef struct drawn_batch {
    vicinal_contours contours;
    double x[2 * MOST_POINTS], y[MOST_POINTS];
    int64_t offsets[MOST_CONTOURS + 1], counts[MOST_CONTOURS];
    int32_t index[MOST_POINTS];
    uint8_t closed[MOST_CONTOURS];
} drawn_batch;

/* Draws a random walk whose short steps often go straight on, stop or turn back, at any scale up to
 * 2^`range`. */
static void draw_points(vc_random *random, drawn_batch *b, int range) {
    const vicinal_contours *c = &b->contours;
    const int size = vc_type_size(c->type);
    const int64_t reach = vc_random_one_in(random, 2) ? 1 : vc_random_between(random, 2, 40);
    const bool repeats = vc_random_one_in(random, 2);
    const double unit = c->type == VICINAL_INT32 ? vc_random_one_in(random, 4) ? 0x2fffffff : 1
                        : vc_random_one_in(random, 2)
                            ? 0.1
                            : ldexp(1, (int)vc_random_between(random, -range, range));
    int64_t at[2] = {0, 0};
    int64_t step[2] = {1, 0};
    for (int64_t i = 0; i < c->length; i++) {
        const int64_t choice = vc_random_between(random, 0, 7);
        double point[2];
        for (int axis = 0; axis < 2; axis++) {
            step[axis] = choice < 2    ? step[axis]
                         : choice == 2 ? -step[axis]
                                       : vc_random_between(random, -reach, reach);
        }
        step[0] += !repeats && !step[0] && !step[1];
        for (int axis = 0; axis < 2; axis++) {
            at[axis] += step[axis];
            vc_write_bits(
                (char *)point + axis * size, size,
                vc_value_bits((double)at[axis] * unit, size == 4 ? VICINAL_INT64 : c->type));
        }
        vc_copy_point(c->x, c->y, i, point, NULL, 0, size);
        b->index[i] = (int32_t)i;
    }
}

/* With `is_long` the first contour is so long that a GPU cuts it into windows. */
static drawn_batch *draw_batch(vicinal_context *context, vc_random *random, int range,
                               bool is_long) {
    drawn_batch *b = vc_allocate(context, sizeof *b);
    if (!b) {
        return NULL;
    }
    vicinal_contours *c = &b->contours;
    const bool is_plain = vc_random_one_in(random, 2);
    const int longest = (int)vc_random_between(random, 2, 12);
    vicinal_contours_defaults(c, sizeof *c);
    c->type = vc_random_one_in(random, 2) ? VICINAL_INT32 : VICINAL_FLOAT64;
    c->offset_type = is_plain || vc_random_one_in(random, 2) ? VICINAL_INT64 : VICINAL_INT32;
    c->is_open = vc_random_one_in(random, 2);
    c->closed = vc_random_one_in(random, 2) ? b->closed : NULL;
    c->x = b->x;
    c->y = is_plain || vc_random_one_in(random, 2) ? NULL : b->y;
    c->offsets = b->offsets;
    c->counts = is_plain || vc_random_one_in(random, 2) ? NULL : b->counts;
    c->index = vc_random_one_in(random, 3) ? b->index : NULL;
    int64_t at = vc_random_one_in(random, 4) ? 5 : 0;
    for (; c->count < MOST_CONTOURS && !vc_random_one_in(random, 100); c->count++) {
        const int64_t count =
            is_long && c->count == 0
                ? MOST_POINTS - 100
                : vc_random_between(random, 0, 1 << vc_random_between(random, 2, longest));
        if (at + count + 8 > MOST_POINTS) {
            break;
        }
        vc_write_offset(c, c->offsets, c->count, at);
        vc_write_offset(c, c->counts, c->count, count);
        b->closed[c->count] = (uint8_t)vc_max(vc_random_between(random, -1, 2), 0);
        at += count + (c->counts ? vc_random_between(random, 0, 2) : 0);
    }
    vc_write_offset(c, c->offsets, c->count, at);
    c->length = at + (vc_random_one_in(random, 4) ? 3 : 0);
    draw_points(random, b, range);
    return b;
}

static vicinal_status run_simplify(vicinal_context *context, const vc_trial *trial,
                                   const vicinal_view *outputs) {
    static const double tolerances[] = {0, 0, 0, 0, 1e-9, 0.5, 1.5, 30};
    vc_random random = {trial->seed};
    const double drawn = tolerances[vc_random_between(&random, 0, VC_COUNT(tolerances) - 1)];
    const double tolerance = seeks(trial, "spike") ? 0 : drawn;
    const bool only_packs = *trial->sought ? seeks(trial, "pack") : trial->seed % 16 == 0;
    vicinal_simplify_options options;
    vicinal_simplify_defaults(&options, sizeof options);
    options.min_points = vc_max(vc_random_between(&random, -20, 10), 0);
    options.keep_ends = vc_random_one_in(&random, 3);
    options.spikes = (vicinal_spikes)(vc_random_one_in(&random, 2) || seeks(trial, "spike"));
    drawn_batch *b =
        draw_batch(context, &random, tolerance > 0 ? 8 : 1000, seeks(trial, "_windows"));
    vc_digest d;
    vicinal_contours *result = vc_begin_digest(&d, context, trial->seed);
    const vicinal_status status =
        !b           ? VICINAL_ERROR_MEMORY
        : only_packs ? vicinal_pack_contours(context, &b->contours, result)
                     : vicinal_simplify(context, &b->contours, result, tolerance, &options);
    vc_release(context, b);
    return vc_end_digest(&d, status, outputs);
}

static vicinal_status run_evolve(vicinal_context *context, const vc_trial *trial,
                                 const vicinal_view *outputs) {
    vc_random random = {trial->seed};
    vicinal_evolve_options options;
    vicinal_evolve_defaults(&options, sizeof options);
    options.points = 2 + (1 << vc_random_between(&random, 0, 6));
    options.relevance = vc_random_one_in(&random, 3)
                            ? ldexp(1, (int)vc_random_between(&random, -12, -3))
                            : INFINITY;
    options.keep_simple = vc_random_one_in(&random, 3) && !seeks(trial, "_windows");
    drawn_batch *b = draw_batch(context, &random, 400, seeks(trial, "_windows"));
    vc_digest d;
    vicinal_contours *result = vc_begin_digest(&d, context, trial->seed);
    const vicinal_status status =
        b ? vicinal_evolve(context, &b->contours, result, &options) : VICINAL_ERROR_MEMORY;
    vc_release(context, b);
    return vc_end_digest(&d, status, outputs);
}

const vc_selftest vc_simplify_selftest = {
    .name = "simplify",
    .prepare = vc_prepare_digest,
    .run = run_simplify,
    .cpu_methods = "prune drop_spikes douglas_peucker pack measure",
    .gpu_methods = "prune drop_spikes spike_windows douglas_peucker pack measure"};
const vc_selftest vc_evolve_selftest = {.name = "evolve",
                                        .prepare = vc_prepare_digest,
                                        .run = run_evolve,
                                        .cpu_methods = "evolve evolve_simple measure",
                                        .gpu_methods =
                                            "evolve evolve_windows evolve_simple measure"};
