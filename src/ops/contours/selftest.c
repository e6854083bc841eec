/* Seeded images, batches and options for the operations on contours. A result has no fixed shape,
 * so the harness compares a digest of each of its arrays. */
#include "engine/selftest.h"

#include "engine/view.h"
#include "ops/contours/batch.h"

#include <stdio.h>

#define MOST_CELLS 60000
#define MOST_POINTS 6000
#define MOST_CONTOURS 400

enum { X, Y, OFFSETS, COUNTS, INDEX, LEFT, RIGHT, PARENT, LAYER, MEASURES, ARRAYS };

typedef struct digested {
    vicinal_context *context;
    vicinal_contours contours;
    bool parts_pairs;
    char *memory;
    int64_t array_bytes;
} digested;

static bool reserve(void *user, vicinal_contours *c) {
    digested *d = user;
    const int64_t bytes = 8 * vc_max(2 * c->length, VICINAL_MEASURES * (c->count + 1));
    vc_release(d->context, d->memory);
    if (!(d->memory = vc_allocate(d->context, (size_t)(ARRAYS * bytes)))) {
        return false;
    }
    char *memory = memset(d->memory, 0xa5, (size_t)(ARRAYS * bytes));
    d->array_bytes = bytes;
    c->x = memory + X * bytes;
    c->y = d->parts_pairs ? memory + Y * bytes : NULL;
    c->offsets = memory + OFFSETS * bytes;
    c->counts = memory + COUNTS * bytes;
    c->index = (int32_t *)(memory + INDEX * bytes);
    c->left = (int32_t *)(memory + LEFT * bytes);
    c->right = (int32_t *)(memory + RIGHT * bytes);
    c->parent = (int64_t *)(memory + PARENT * bytes);
    c->layer = (int64_t *)(memory + LAYER * bytes);
    c->contour_room = c->count;
    c->point_room = c->length;
    return true;
}

static vicinal_contours *begin_digest(digested *d, vicinal_context *context, uint64_t seed) {
    *d = (digested){.context = context, .parts_pairs = seed % 5 == 0};
    vicinal_contours_defaults(&d->contours, sizeof d->contours);
    d->contours.offset_type = seed % 7 == 0 ? VICINAL_INT32 : VICINAL_INT64;
    d->contours.reserve = reserve;
    d->contours.user = d;
    return &d->contours;
}

static bool seeks(const vc_trial *trial, const char *part_of_name) {
    return strstr(trial->sought, part_of_name);
}

/* Measures the result too, unless its points lie too far out for that. This is a second call, so
 * the methods of the first are noted again for the harness. */
static vicinal_status measure_result(const digested *d) {
    const char *earlier[VC_MOST_METHODS];
    memcpy((void *)earlier, (const void *)d->context->methods, sizeof earlier);
    const vicinal_status status = vicinal_measure_contours(
        d->context, &d->contours, (double *)(d->memory + MEASURES * d->array_bytes));
    for (int i = 0; i < VC_MOST_METHODS && earlier[i]; i++) {
        vc_note_method(d->context, earlier[i]);
    }
    return status == VICINAL_ERROR_ARGUMENT ? VICINAL_OK : status;
}

static vicinal_status end_digest(digested *d, vicinal_status status, const vicinal_view *outputs) {
    const vc_cells cells = vc_view_cells(outputs);
    status = status == VICINAL_OK ? measure_result(d) : status;
    for (int64_t i = 0; status == VICINAL_OK && i < outputs->layers * ARRAYS; i++) {
        const char *array = d->memory + i % ARRAYS * d->array_bytes;
        uint64_t digest = 0;
        for (int64_t at = 0; at < d->array_bytes; at += 8) {
            digest = vc_mix(digest + vc_read_bits(array + at, 8));
        }
        vc_write_bits(vc_cell_at(&cells, i / ARRAYS, 0, i % ARRAYS), 8, digest);
    }
    vc_release(d->context, d->memory);
    return status;
}

static void prepare_digest(vc_trial *trial) {
    trial->output_types[0] = VICINAL_UINT64;
    trial->output_count = 1;
    trial->output_rows = 1;
    trial->output_cols = ARRAYS;
}

static vicinal_trace_options draw_tracing(const vc_trial *trial) {
    vc_random random = {trial->seed};
    vicinal_trace_options options;
    vicinal_trace_defaults(&options, sizeof options);
    options.nodata = trial->nodata;
    options.mask = trial->mask;
    options.threshold = trial->typical * (double)vc_random_between(&random, 1, 3) / 2;
    options.invert = vc_random_one_in(&random, 3);
    options.mode = (vicinal_contour_mode)vc_max(vc_random_between(&random, -1, 2), 0);
    options.approx = (vicinal_approx)vc_random_one_in(&random, 3);
    options.outline = (vicinal_outline)vc_random_one_in(&random, 2);
    return options;
}

/* Half of the images grow patches: most cells repeat a neighbor. */
static void prepare_trace(vc_trial *trial) {
    vc_random random = {~trial->seed};
    vicinal_view *v = &trial->input;
    const vicinal_trace_options options = draw_tracing(trial);
    const int run = vc_random_one_in(&random, 2) ? 1 : 1 << vc_random_between(&random, 2, 10);
    const int size = vc_type_size(v->type);
    v->rows = trial->mask ? v->rows : vc_min(v->rows, MOST_CELLS / (v->cols * v->layers));
    const vc_cells cells = vc_view_cells(v);
    for (int64_t y = 1; y < v->rows; y++) {
        for (int64_t x = 1; x + 1 < v->cols; x++) {
            const int64_t from = vc_random_between(&random, -2, 1);
            if (!vc_random_one_in(&random, run)) {
                memcpy(vc_cell_at(&cells, 0, y, x),
                       vc_cell_at(&cells, 0, y - (from > -2), x + vc_max(from, -1)), (size_t)size);
            }
        }
    }
    prepare_digest(trial);
    snprintf(trial->options, sizeof trial->options, "threshold %g, mode %d, approx %d, outline %d",
             options.threshold, options.mode, options.approx, options.outline);
}

static vicinal_status run_trace(vicinal_context *context, const vc_trial *trial,
                                const vicinal_view *outputs) {
    const vicinal_trace_options options = draw_tracing(trial);
    digested d;
    vicinal_contours *result = begin_digest(&d, context, trial->seed);
    return end_digest(&d, vicinal_find_contours(context, &trial->input, result, &options), outputs);
}

typedef struct drawn_batch {
    vicinal_contours contours;
    double x[2 * MOST_POINTS], y[MOST_POINTS];
    int64_t offsets[MOST_CONTOURS + 1], counts[MOST_CONTOURS];
    int32_t index[MOST_POINTS];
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
    c->is_open = vc_random_one_in(random, 3);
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
    digested d;
    vicinal_contours *result = begin_digest(&d, context, trial->seed);
    const vicinal_status status =
        !b           ? VICINAL_ERROR_MEMORY
        : only_packs ? vicinal_pack_contours(context, &b->contours, result)
                     : vicinal_simplify(context, &b->contours, result, tolerance, &options);
    vc_release(context, b);
    return end_digest(&d, status, outputs);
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
    digested d;
    vicinal_contours *result = begin_digest(&d, context, trial->seed);
    const vicinal_status status =
        b ? vicinal_evolve(context, &b->contours, result, &options) : VICINAL_ERROR_MEMORY;
    vc_release(context, b);
    return end_digest(&d, status, outputs);
}

const vc_selftest vc_trace_selftest = {.name = "trace",
                                       .usual_type = VICINAL_UINT8,
                                       .prepare = prepare_trace,
                                       .run = run_trace,
                                       .cpu_methods = "trace measure",
                                       .gpu_methods = "trace measure"};
const vc_selftest vc_simplify_selftest = {
    .name = "simplify",
    .prepare = prepare_digest,
    .run = run_simplify,
    .cpu_methods = "prune drop_spikes douglas_peucker pack measure",
    .gpu_methods = "prune drop_spikes spike_windows douglas_peucker pack measure"};
const vc_selftest vc_evolve_selftest = {.name = "evolve",
                                        .prepare = prepare_digest,
                                        .run = run_evolve,
                                        .cpu_methods = "evolve evolve_simple measure",
                                        .gpu_methods =
                                            "evolve evolve_windows evolve_simple measure"};
