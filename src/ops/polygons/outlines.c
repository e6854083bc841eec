/* The entry points of polygons and isolines. */
#include "base/float_mode.h"
#include "ops/polygons/squares.h"

#include <stdlib.h>

#define MOST_STRETCHES (1LL << 31)

static const vicinal_polygon_options defaults = {.size = sizeof defaults, .connectivity = 4};

void vicinal_polygon_defaults(vicinal_polygon_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

vicinal_status vc_refuse_outlines(vicinal_context *context) {
    return VC_BAD_ARGUMENT(context,
                           "image is too intricate: one call gives fewer than 2^31 points");
}

/* The plan of an image's grid. */
typedef struct outline_spec {
    vc_image_work *work;
    vc_members members;
    int ways;
    const double *levels;
    size_t level_count;
    double interval;
} outline_spec;

/* `lines` is a real, since the planes of many levels may have too many. */
static vicinal_status outline(const vc_engine *engine, const vc_grid *grid, double lines,
                              vc_outlines *o, vc_result *result) {
    const vc_box *box = &grid->targets->box;
    o->source = grid->source;
    o->rows = (int32_t)box->rows;
    o->cols = (int32_t)box->cols;
    o->stretches = (uint32_t)(box->cols / VC_STRETCH + 1);
    if (lines * o->stretches >= MOST_STRETCHES) {
        return VC_BAD_ARGUMENT(engine->context, "image is too large for that many levels: its "
                                                "layers, levels and rows multiply to 2^31 or more");
    }
    o->lines = (uint32_t)lines;
    if (engine->is_reference) {
        return vc_outlines_reference(engine, o, result);
    }
    vc_note_method(engine->context, o->heights ? "isoline_strands" : "polygon_strands");
#ifdef VC_HAVE_CUDA
    if (engine->gpu) {
        return vc_outlines_cuda(engine, o, result);
    }
#endif
    return vc_outlines_cpu(engine, o, result);
}

static vicinal_status find_polygons(const vc_engine *engine, const vc_grid *grid,
                                    vc_result *result) {
    const outline_spec *spec = grid->plan;
    const vc_box *box = &grid->targets->box;
    vicinal_context *context = engine->context;
    vc_outlines o = {0};
    context->part = (vc_part){0, 0.15};
    VC_TRY(vc_find_regions(engine, &grid->source, box, spec->members, 4, VC_PARTS_STORE, &o.parts));
    context->part = (vc_part){0.15, 0.15};
    VC_TRY(spec->ways == 8 ? vc_find_regions(engine, &grid->source, box, spec->members, 8,
                                             VC_OBJECTS_STORE, &o.objects)
                           : VICINAL_OK);
    context->part = (vc_part){0.3, 0.7};
    return outline(engine, grid, (double)box->layers * o.parts.layer_lines, &o, result);
}

static vicinal_status find_range(const vc_engine *engine, const vc_grid *grid, double range[2]) {
    const vc_box *box = &grid->targets->box;
#ifdef VC_HAVE_CUDA
    if (engine->gpu) {
        return vc_height_range_cuda(engine, &grid->source, box, range);
    }
#endif
    for (int64_t row = 0; row < box->layers * box->rows; row++) {
        const int64_t layer = row / box->rows;
        for (int32_t x = 0; x < box->cols; x++) {
            const double height =
                vc_height_at(&grid->source, layer, (int32_t)(row - layer * box->rows), x);
            range[0] = height < range[0] ? height : range[0];
            range[1] = height > range[1] ? height : range[1];
        }
        VC_TRY(vc_poll(engine->context, 0));
    }
    return VICINAL_OK;
}

/* Multiples of a tenth and its like are found by division, so that they are the nearest to their
 * decimals. */
static double multiple_of(double interval, double count) {
    const double inverse = rint(1 / interval);
    return (inverse > 1 && 1 / inverse == interval ? count / inverse : count * interval) + 0.0;
}

static int compare_levels(const void *first, const void *second) {
    const vc_level *a = first;
    const vc_level *b = second;
    return (a->height > b->height) - (a->height < b->height);
}

/* Lists the levels in a store on the host, and then where the work runs. */
static vicinal_status place_levels(const vc_engine *engine, const outline_spec *spec, double first,
                                   vc_outlines *o) {
    const size_t count = o->level_count;
    const size_t bytes = count * (sizeof *o->levels + sizeof *o->heights);
    char *memory = NULL;
    VC_TRY(vc_store_reserve(engine->context, VICINAL_HOST, VC_PARTS_STORE, bytes, &memory));
    vc_level *levels = (vc_level *)memory;
    double *heights = (double *)(levels + count);
    for (size_t i = 0; i < count; i++) {
        heights[i] =
            spec->interval ? multiple_of(spec->interval, first + (double)i) : spec->levels[i];
        levels[i] = (vc_level){heights[i], (int64_t)i};
    }
    qsort(levels, count, sizeof *levels, compare_levels);
    if (engine->gpu) {
        VC_TRY(
            vc_store_reserve(engine->context, engine->place, VC_PARTS_STORE, bytes + 1, &memory));
        VC_TRY(vc_copy_bytes(engine->context, engine->place, memory, VICINAL_HOST, levels, bytes));
    }
    o->levels = (const vc_level *)memory;
    o->heights = (const double *)(o->levels + count);
    return VICINAL_OK;
}

static vicinal_status find_lines(const vc_engine *engine, const vc_grid *grid, vc_result *result) {
    const outline_spec *spec = grid->plan;
    const vc_box *box = &grid->targets->box;
    double range[2] = {INFINITY, -INFINITY};
    vc_outlines o = {.level_count = (uint32_t)spec->level_count};
    VC_TRY(spec->interval ? find_range(engine, grid, range) : VICINAL_OK);
    const double first = floor(range[0] / spec->interval);
    if (range[0] < range[1]) {
        const double count = ceil(range[1] / spec->interval) - first + 1;
        if (!(count <= VC_MOST_LEVELS + 2) || fabs(first) > 0x1p50) {
            return VC_BAD_ARGUMENT(
                engine->context,
                "--interval %g is too fine for cells from %g to %g: the limit is %d "
                "levels. If one of those values marks missing cells, pass it as "
                "--nodata",
                spec->interval, range[0], range[1], VC_MOST_LEVELS);
        }
        o.level_count = (uint32_t)count;
    }
    VC_TRY(place_levels(engine, spec, first, &o));
    return outline(engine, grid, (double)box->layers * o.level_count * (double)box->rows, &o,
                   result);
}

static vicinal_status run(const vc_engine *engine, const void *plan, const vicinal_contours *input,
                          vc_result *result) {
    (void)input;
    const vc_grid *grid = plan;
    return vc_with_whole_image(engine, grid, ((const outline_spec *)grid->plan)->work, result);
}

static vicinal_status begin(vicinal_context *context, const vicinal_view *image,
                            const vicinal_polygon_options *given, vicinal_polygon_options *options,
                            vc_grid *grid) {
    *options = defaults;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", options, sizeof *options, given));
    return vc_open_image(context, grid, image, options->mask, options->nodata);
}

static vicinal_status finish(vicinal_context *context, vc_grid *grid, const outline_spec *spec,
                             double cost, vicinal_contours *result) {
    grid->plan = spec;
    vc_contour_call call = vc_call_on_image(grid, cost);
    call.run = run;
    return vc_run_contours(context, &call, result);
}

vicinal_status vicinal_polygonize(vicinal_context *context, const vicinal_view *image,
                                  vicinal_contours *result,
                                  const vicinal_polygon_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_polygon_options o;
    vc_grid grid;
    VC_TRY(begin(context, image, options, &o, &grid));
    if (o.connectivity != 4 && o.connectivity != 8) {
        return VC_BAD_ARGUMENT(context, "--connectivity must be 4 or 8, not %lld",
                               (long long)o.connectivity);
    }
    if (o.background.kind && (o.classes || o.class_count)) {
        return VC_BAD_ARGUMENT(context,
                               "--classes lists all that gets polygons: leave out --background");
    }
    outline_spec spec = {find_polygons, .ways = (int)o.connectivity};
    vicinal_status status = vc_list_members(context, image->type, o.classes, o.class_count,
                                            o.nodata, o.background, &spec.members);
    spec.members.by_value = true;
    status = status == VICINAL_OK ? finish(context, &grid, &spec, 5, result) : status;
    vc_release(context, (void *)spec.members.ranges);
    return status;
}

vicinal_status vc_run_isolines(vicinal_context *context, const vicinal_view *image,
                               const double *levels, size_t level_count, double interval,
                               vicinal_contours *result, const vicinal_polygon_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_polygon_options o;
    vc_grid grid;
    VC_TRY(begin(context, image, options, &o, &grid));
    if (level_count > VC_MOST_LEVELS || (level_count && !levels)) {
        return VC_BAD_ARGUMENT(context, "--levels must list at most %d numbers", VC_MOST_LEVELS);
    }
    for (size_t i = 0; i < level_count; i++) {
        if (!isfinite(levels[i])) {
            return VC_BAD_ARGUMENT(context, "--levels must be finite, not %g", levels[i]);
        }
    }
    const outline_spec spec = {find_lines, .levels = levels, .level_count = level_count,
                               .interval = interval};
    return finish(context, &grid, &spec, 2, result);
}

vicinal_status vicinal_isolines(vicinal_context *context, const vicinal_view *image,
                                const double *levels, size_t level_count, vicinal_contours *result,
                                const vicinal_polygon_options *options) {
    return vc_run_isolines(context, image, levels, level_count, 0, result, options);
}
