/* The entry point of tracing. */
#include "ops/contours/trace.h"
#include "base/float_mode.h"

#include "base/number.h"
#include "engine/view.h"

#define MOST_SIDE (1 << 30)

static const vicinal_trace_options defaults = {.size = sizeof defaults};

void vicinal_trace_defaults(vicinal_trace_options *options, size_t size) {
    vc_give_options(options, size, &defaults, sizeof defaults);
}

/* A float image rounds the threshold to its own type, as NumPy does, so that a pixel of 0.1 is not
 * above 0.1. An integer is above the threshold when it is above its floor. */
static vc_foreground foreground_of(vicinal_type type, double threshold, bool inverts) {
    if (vc_type_is_float(type)) {
        return (vc_foreground){vc_value_bits(threshold, type), inverts};
    }
    const uint64_t most = type == VICINAL_BOOL ? UINT8_MAX : vc_type_max(type);
    const double beyond = (double)vc_type_max(type);
    const bool is_below_all = threshold < (vc_type_is_signed(type) ? -beyond - 1 : 0);
    return is_below_all || threshold >= beyond
               ? (vc_foreground){most, inverts != is_below_all}
               : (vc_foreground){vc_value_bits(floor(threshold), type), inverts};
}

vicinal_status vc_claim_traced(const vc_grid *grid, int64_t count, int64_t length,
                               vicinal_contours *arrays) {
    const vicinal_contours shape = {.type = VICINAL_INT32, .count = count, .length = length};
    return vc_claim(((const vc_tracing *)grid->plan)->result, &shape, arrays);
}

vicinal_status vc_refuse_intricate(vicinal_context *context) {
    return VC_BAD_ARGUMENT(context, "image is too intricate: the limits are 2^31 points in a "
                                    "contour, and about 2^32 contours and pieces of them");
}

static vicinal_status run_tracing(const vc_engine *engine, const void *plan,
                                  const vicinal_contours *input, vc_result *result) {
    (void)input;
    vc_grid grid = *(const vc_grid *)plan;
    vc_tracing tracing = *(const vc_tracing *)grid.plan;
    tracing.result = result;
    grid.plan = &tracing;
    if (!engine->is_reference) {
        vc_note_method(engine->context, "trace");
    }
#ifdef VC_HAVE_CUDA
    if (engine->gpu) {
        return vc_trace_cuda(engine, &grid);
    }
#endif
    return vc_grid_on_host(engine->context, &grid, false,
                           engine->is_reference ? vc_trace_reference : vc_trace_cpu);
}

static vicinal_status open_image(vicinal_context *context, vc_grid *grid, const vicinal_view *image,
                                 const vicinal_view *mask) {
    VC_TRY(vc_grid_open(context, grid, image, mask, NULL, 0));
    const vc_source *source = &grid->source;
    if (source->y.first || source->x.first || source->y.whole != image->rows ||
        source->x.whole != image->cols) {
        return VC_BAD_ARGUMENT(context, "image must be whole, not a region: a contour may run "
                                        "anywhere");
    }
    if (vc_type_is_complex(image->type)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE, "image must be real, not complex");
    }
    if (vc_view_is_empty(image)) {
        grid->source_place = VICINAL_HOST;
    } else if (image->rows > MOST_SIDE || image->cols > MOST_SIDE) {
        return VC_BAD_ARGUMENT(context, "image is too large: the limit is 2^30 rows and columns");
    } else {
        grid->targets[0].box = (vc_box){0, 0, 0, image->layers, image->rows, image->cols};
    }
    return VICINAL_OK;
}

vicinal_status vicinal_find_contours(vicinal_context *context, const vicinal_view *image,
                                     vicinal_contours *result,
                                     const vicinal_trace_options *options) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_trace_options taken = defaults;
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_options(context, "options", &taken, sizeof taken, options));
    VC_TRY(open_image(context, &grid, image, taken.mask));
    if (isnan(taken.threshold)) {
        return VC_BAD_ARGUMENT(context, "threshold must be a number, not NaN");
    }
    if ((unsigned)taken.mode > VICINAL_MODE_EXTERNAL ||
        (unsigned)taken.approx > VICINAL_APPROX_NONE ||
        (unsigned)taken.outline > VICINAL_OUTLINE_CELLS) {
        return VC_BAD_ARGUMENT(context, "mode, approx or outline has an unknown value");
    }
    vc_source_set_nodata(&grid.source, taken.nodata);
    const vc_tracing tracing = {foreground_of(image->type, taken.threshold, taken.invert),
                                taken.mode, taken.approx == VICINAL_APPROX_SIMPLE,
                                taken.outline == VICINAL_OUTLINE_CELLS, NULL};
    const double cells = (double)vc_box_pieces(&grid.targets[0].box, 1, 1, 1);
    grid.plan = &tracing;
    const vc_contour_call call = {.place = grid.source_place,
                                  .cpu_cost = cells,
                                  .bytes = cells * vc_type_size(image->type),
                                  .run = run_tracing,
                                  .plan = &grid};
    return vc_run_contours(context, &call, result);
}
