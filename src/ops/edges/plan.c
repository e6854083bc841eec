/* Checks the options that the edge operations share, and puts them into the spec. */
#include "ops/edges/plan.h"

#include "base/number.h"

#include <float.h>

/* Above the magnitude of any gradient of bytes. */
#define BYTE_MAGNITUDE_LIMIT 8191

vicinal_status vc_edge_prepare(vicinal_context *context, vc_grid *grid, vc_edge_spec *spec,
                               vicinal_number nodata, vicinal_border border, bool wrap_x,
                               vicinal_norm norm) {
    vc_source *source = &grid->source;
    VC_TRY(vc_grid_set_border(context, grid, border));
    if (border == VICINAL_BORDER_SHRINK) {
        return VC_BAD_ARGUMENT(context, "border cannot be shrink for a gradient: use constant, "
                                        "nearest, reflect, mirror, wrap or skip");
    }
    if ((unsigned)norm > VICINAL_NORM_L2) {
        return VC_BAD_ARGUMENT(context, "norm has the unknown value %d", norm);
    }
    vc_source_set_nodata(source, nodata);
    spec->is_l2 = norm == VICINAL_NORM_L2;
    spec->on_bytes = vc_edges_fit_bytes(source, spec) && !source->nodata_mask;
    source->x.border = wrap_x ? VICINAL_BORDER_WRAP : border;
    spec->top = border == VICINAL_BORDER_SKIP;
    spec->left = spec->top && !wrap_x;
    spec->bottom = source->y.whole - spec->top;
    spec->right = source->x.whole - spec->left;
    grid->reach_rows = grid->reach_cols = spec->radius + (spec->result == VC_CANNY ? 2 : 1);
    grid->plan = spec;
    return VICINAL_OK;
}

static double round_down_to_float(double value) {
    const float nearest = isinf(value) ? (float)value : (float)fmax(fmin(value, FLT_MAX), -1);
    return nearest > value ? nextafterf(nearest, -INFINITY) : nearest;
}

/* The greatest sum of squares whose magnitude is not above `level`. */
static int32_t squares_up_to(double level) {
    int32_t squares = (int32_t)(level * level);
    while (sqrtf((float)(squares + 1)) <= level) {
        squares++;
    }
    return squares;
}

vicinal_status vc_edge_threshold(vicinal_context *context, const char *name, const vc_grid *grid,
                                 double threshold, double *level, int32_t *whole) {
    const vc_edge_spec *spec = grid->plan;
    if (isnan(threshold)) {
        return VC_BAD_ARGUMENT(context, "%s must be a number, not NaN", name);
    }
    *level = vc_type_fits_float(grid->source.type) ? round_down_to_float(threshold) : threshold;
    if (spec->result == VC_CANNY && spec->is_l2 && vc_type_size(grid->source.type) == 1 &&
        spec->radius == 0 && threshold > 0) {
        /* OpenCV compares the squares. Each sum of squares that Sobel's weights can give on bytes
         * has its own root in float32, so comparing the roots gives the same answer. */
        *level = sqrtf((float)floor(fmin(threshold * threshold, 0x1p24)));
    }
    const double limited = fmin(*level, BYTE_MAGNITUDE_LIMIT);
    *whole = limited < 0 ? -1 : spec->is_l2 ? squares_up_to(limited) : (int32_t)limited;
    return VICINAL_OK;
}
