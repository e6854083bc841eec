/* The entry points that measure a window and draw it. */
#include "base/float_mode.h"
#include "window/globe.h"

/* Whatever this returns, close `row`. For a window that is not geodesic, only `row->window` is
 * set. */
static vicinal_status open_window(vicinal_context *context, const vicinal_window *given,
                                  vc_window *checked, vc_globe_row *row) {
    *row = (vc_globe_row){0};
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_window_check(context, given, checked));
    if (!checked->is_geodesic) {
        row->window = *checked;
        return VICINAL_OK;
    }
    VC_TRY(vc_globe_open(context, checked, NULL, false, row));
    vc_globe_find(row, 0);
    return VICINAL_OK;
}

vicinal_status vicinal_window_measure(vicinal_context *context, const vicinal_window *window,
                                      int64_t *reach_rows, int64_t *reach_cols, int64_t *cells) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vc_window checked;
    vc_globe_row row;
    const vicinal_status status = open_window(context, window, &checked, &row);
    if (status == VICINAL_OK) {
        if (reach_rows) {
            *reach_rows = checked.reach_rows;
        }
        if (reach_cols) {
            *reach_cols = row.window.reach_cols;
        }
        if (cells) {
            *cells = checked.is_geodesic ? vc_globe_cells(&row) : vc_window_cells(&checked, 0);
        }
    }
    vc_globe_close(context, &row);
    return status;
}

vicinal_status vicinal_window_measure_layers(vicinal_context *context, const vicinal_window *window,
                                             int64_t *reach_layers) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vc_window checked;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_window_check(context, window, &checked));
    if (reach_layers) {
        *reach_layers = checked.reach_layers;
    }
    return VICINAL_OK;
}

vicinal_status vicinal_window_draw(vicinal_context *context, const vicinal_window *window,
                                   double *weights) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vc_window checked;
    vc_globe_row row;
    vicinal_status status = open_window(context, window, &checked, &row);
    if (status == VICINAL_OK && !weights) {
        status = VC_BAD_ARGUMENT(context, "weights is NULL");
    }
    if (status == VICINAL_OK && checked.is_geodesic) {
        status = vc_globe_draw(context, &row);
    }
    for (int64_t dz = -row.window.reach_layers; status == VICINAL_OK && dz <= checked.reach_layers;
         dz++) {
        for (int64_t dy = -checked.reach_rows; dy <= checked.reach_rows; dy++) {
            for (int64_t dx = -row.window.reach_cols; dx <= row.window.reach_cols; dx++) {
                *weights++ = checked.is_volume ? vc_volume_weight(&checked, dz, dy, dx)
                                               : vc_window_weight(&row.window, dy, dx);
            }
        }
    }
    vc_globe_close(context, &row);
    return status;
}
