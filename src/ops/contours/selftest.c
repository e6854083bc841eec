/* Seeded batches and options for simplifying and evolving. */
#include "ops/contours/batch.h"
#include "ops/contours/digest.h"

#define MOST_POINTS 6000
#define MOST_CONTOURS 400
#define COMB_POINTS 3000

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

static bool seeks_worst_case(const vc_trial *trial) {
    return seeks(trial, "_tree") || seeks(trial, "finish_on_cpu");
}

/* Makes the first contour a diagonal comb with long teeth, whose ends vary by up to `ragged`. */
static void draw_comb(vc_random *random, const vicinal_contours *c, int ragged) {
    const int64_t first = vc_read_offset(c, c->offsets, 0);
    for (int32_t i = 0; i < COMB_POINTS; i++) {
        const int32_t tooth = i % 2 * COMB_POINTS + (int32_t)vc_random_between(random, 0, ragged);
        const int32_t pixel[2] = {i + tooth, i - tooth};
        const double real[2] = {30.0 * pixel[0] + 500000.3, 30.0 * pixel[1] + 4100000.7};
        vc_copy_point(c->x, c->y, first + i, c->type == VICINAL_INT32 ? (const void *)pixel : real,
                      NULL, 0, vc_type_size(c->type));
    }
}

/* For some methods the first contour is a comb, or so long that a GPU cuts it into windows. */
static drawn_batch *draw_batch(vicinal_context *context, vc_random *random, int range,
                               const vc_trial *trial) {
    const int64_t first_count = seeks(trial, "_windows")  ? MOST_POINTS - 100
                                : seeks_worst_case(trial) ? COMB_POINTS
                                                          : 0;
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
            first_count && c->count == 0
                ? first_count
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
    const double tolerance = seeks(trial, "spike") ? 0 : seeks_worst_case(trial) ? 0.5 : drawn;
    const bool only_packs = *trial->sought ? seeks(trial, "pack") : trial->seed % 16 == 0;
    vicinal_simplify_options options;
    vicinal_simplify_defaults(&options, sizeof options);
    options.min_points = vc_max(vc_random_between(&random, -20, 10), 0);
    options.keep_ends = vc_random_one_in(&random, 3);
    options.spikes = (vicinal_spikes)(vc_random_one_in(&random, 2) || seeks(trial, "spike"));
    drawn_batch *b = draw_batch(context, &random, tolerance > 0 ? 8 : 1000, trial);
    if (b && b->contours.count > 0 && seeks_worst_case(trial)) {
        draw_comb(&random, &b->contours, 0);
    }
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
    options.keep_simple =
        (vc_random_one_in(&random, 3) && !seeks(trial, "_windows")) || seeks_worst_case(trial);
    drawn_batch *b = draw_batch(context, &random, 400, trial);
    if (b && b->contours.count > 0 && seeks_worst_case(trial)) {
        draw_comb(&random, &b->contours, COMB_POINTS - 1);
    }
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
    .cpu_methods = "prune drop_spikes douglas_peucker hull_tree pack measure",
    .gpu_methods = "prune drop_spikes spike_windows douglas_peucker finish_on_cpu pack measure"};
const vc_selftest vc_evolve_selftest = {
    .name = "evolve",
    .prepare = vc_prepare_digest,
    .run = run_evolve,
    .cpu_methods = "evolve evolve_simple partition_tree measure",
    .gpu_methods = "evolve evolve_windows evolve_simple finish_on_cpu measure"};
