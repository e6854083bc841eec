/* Draws the geodesic window of one row of the grid as an array. */
#include "base/elementary.h"
#include "window/budget.h"
#include "window/falloff.h"

#define MOST_DRAWN_CELLS INT32_MAX

/* The cells of one row of the window. */
typedef struct window_row {
    const vc_globe_row *globe;
    vc_parallel_circle from, to;
    vc_row_steps steps;
    double area;
} window_row;

static window_row window_row_at(const vc_globe_row *globe, int64_t dy) {
    window_row r = {.globe = globe, .steps = globe->row_steps[dy + globe->given->reach_rows]};
    vc_globe_circle(globe, globe->row, &r.from);
    vc_globe_circle(globe, globe->row + dy, &r.to);
    r.area = globe->weighs_areas ? vc_globe_area(&globe->given->shape, globe->row + dy) : 1;
    return r;
}

/* The weights `step` columns before and after the center, for a step that the row holds. */
static void weigh(const window_row *r, int64_t step, double weights[2]) {
    const vc_window *given = r->globe->given;
    const vicinal_window *shape = &given->shape;
    const double degrees = (double)step * fabs(shape->longitude_step);
    weights[0] = weights[1] = 1;
    if (!given->is_weighted && shape->shape != VICINAL_WINDOW_WEDGE) {
        return;
    }
    const vc_geodesic line =
        vc_geodesic_between(r->globe->body, r->from, r->to, fmax(fmin(degrees, 360 - degrees), 0));
    if (given->is_weighted) {
        const double lengths = line.length / shape->radius;
        weights[0] = weights[1] =
            r->area * vc_exp(given->is_separable ? -0.5 * lengths * lengths : -lengths);
        return;
    }
    const double east =
        (shape->longitude_step > 0) == (degrees <= 180) ? line.way.east : -line.way.east;
    weights[0] = vc_wedge_holds(given, (vc_direction){-east, line.way.north});
    weights[1] = vc_wedge_holds(given, (vc_direction){east, line.way.north});
}

int64_t vc_globe_cells(const vc_globe_row *globe) {
    int64_t cells = 0;
    for (int64_t dy = -globe->above; dy <= globe->below; dy++) {
        const window_row r = window_row_at(globe, dy);
        const vc_steps near = {r.steps.near.first,
                               (int32_t)vc_min(r.steps.near.last, globe->period / 2)};
        if (globe->given->shape.shape != VICINAL_WINDOW_WEDGE && near.first <= near.last) {
            cells += 2 * ((int64_t)near.last + 1 - near.first) - (near.first == 0) -
                     (2 * (int64_t)near.last == globe->period);
            continue;
        }
        for (int64_t step = near.first; step <= near.last; step++) {
            double weights[2];
            weigh(&r, step, weights);
            cells += (weights[1] != 0) + (weights[0] != 0 && step > 0 && 2 * step != globe->period);
        }
    }
    return cells;
}

static void draw_falloff(const window_row *r, const vc_falloff *falloff, vc_isa isa, vc_steps steps,
                         int64_t center) {
    const vc_globe_row *globe = r->globe;
    const int64_t last = vc_min(steps.last, globe->window.reach_cols);
    double *middle = (double *)globe->drawing.data + center;
    if (steps.first <= last) {
        VC_AT_LEVEL(vc_fall_off, isa)
        (falloff, (const double *)globe->haversines.data + steps.first, last + 1 - steps.first,
         middle + steps.first);
    }
    for (int64_t step = vc_max(steps.first, 1); step <= last; step++) {
        middle[-step] = globe->closes && 2 * step == globe->period ? 0 : middle[step];
    }
}

static void draw_steps(const window_row *r, vc_steps steps, int64_t center) {
    const vc_globe_row *globe = r->globe;
    const int64_t last = vc_min(steps.last, globe->window.reach_cols);
    if (!globe->window.is_weighted && globe->given->shape.shape != VICINAL_WINDOW_WEDGE &&
        steps.first <= last) {
        memset(globe->drawing.data + center - last, 1, (size_t)(last + 1 - steps.first));
        memset(globe->drawing.data + center + steps.first, 1, (size_t)(last + 1 - steps.first));
        /* Only the column opposite the center needs the loop. */
        steps.first = (int32_t)vc_max(steps.first, globe->period / 2);
        steps.last = (int32_t)vc_min(last, globe->period / 2);
    }
    for (int64_t step = steps.first; step <= vc_min(steps.last, last); step++) {
        double weights[2];
        weigh(r, step, weights);
        weights[0] = globe->closes && 2 * step == globe->period ? 0 : weights[0];
        for (int side = 0; side < 2; side++) {
            const int64_t at = side ? center + step : center - step;
            if (globe->window.is_weighted) {
                ((double *)globe->drawing.data)[at] = weights[side];
            } else {
                globe->drawing.data[at] = (char)(weights[side] != 0);
            }
        }
    }
}

vicinal_status vc_globe_draw(vicinal_context *context, vc_globe_row *globe) {
    vc_window *window = &globe->window;
    const int64_t rows = 2 * window->reach_rows + 1;
    const int64_t cols = 2 * window->reach_cols + 1;
    if (rows * cols > MOST_DRAWN_CELLS) {
        return VC_BAD_ARGUMENT(
            context, "window spans %lld x %lld cells in row %lld; the limit is %d in all",
            (long long)rows, (long long)cols, (long long)globe->row, MOST_DRAWN_CELLS);
    }
    const size_t bytes = (size_t)(rows * cols) * (window->is_weighted ? sizeof(double) : 1);
    VC_TRY(vc_window_afford(context, bytes));
    VC_TRY(vc_buffer_reserve(context, &globe->drawing, bytes));
    memset(globe->drawing.data, 0, bytes);
    vc_falloff falloff = {.count = window->is_weighted ? vc_count_nodes(globe) : 0};
    VC_TRY(falloff.count ? vc_list_haversines(context, globe, window->reach_cols) : VICINAL_OK);
    for (int64_t dy = -globe->above; dy <= globe->below; dy++) {
        const window_row r = window_row_at(globe, dy);
        const int64_t center = (dy + window->reach_rows) * cols + window->reach_cols;
        if (falloff.count && r.steps.near.last > falloff.count) {
            vc_fit_falloff(globe, dy, r.steps.near.last, &falloff);
            draw_falloff(&r, &falloff, context->isa, r.steps.near, center);
            draw_falloff(&r, &falloff, context->isa, r.steps.far, center);
        } else {
            draw_steps(&r, r.steps.near, center);
            draw_steps(&r, r.steps.far, center);
        }
    }
    const void *array = globe->drawing.data;
    if (window->is_weighted) {
        vicinal_window_weights(&window->shape, sizeof window->shape, array, rows, cols);
    } else {
        vicinal_window_footprint(&window->shape, sizeof window->shape, array, rows, cols);
    }
    return VICINAL_OK;
}
