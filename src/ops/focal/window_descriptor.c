/* The descriptor of the operation that draws a window. Its input only tells of the cells. */
#include "call/windows.h"
#include "window/globe.h"

#define MOST_CELLS (1 << 26)

typedef struct drawing_call {
    vc_window_options windows;
    vc_windows made;
} drawing_call;

static const vicinal_option_info options[] = {
    VC_WINDOW_OPTIONS(drawing_call, 0),
    VC_WEIGHT_OPTIONS(drawing_call),
    {VC_OPTION(SWITCH, drawing_call, windows.is_unplaced, "unplaced", NULL,
               "take the radius for one cell, to check a window before its grid is known"),
     .flags = VICINAL_OPTION_NO_FLAG},
    {0}};

static void choose_nearest_row(vicinal_window *window) {
    for (int64_t row = 0; row < window->latitude_count; row++) {
        if (fabs(window->latitudes[row] - window->latitude) <
            fabs(window->latitudes[window->first_latitude] - window->latitude)) {
            window->first_latitude = row;
        }
    }
    vc_globe_move(window, 0);
}

/* On a grid of longitude and latitude, --latitude alone chooses a row. The default is the middle.
 */
static vicinal_status make_window(vc_call *call, drawing_call *d) {
    vc_window_options given = d->windows;
    const bool chooses_row = call->input_count && !given.spacing.cell_size;
    given.spacing.latitude = chooses_row ? NULL : given.spacing.latitude;
    VC_TRY(vc_take_windows(call, &given, 1, &d->made));
    vicinal_window *window = d->made.windows;
    const bool is_on_globe = window->semi_major_axis > 0;
    if (d->windows.spacing.latitude && !is_on_globe) {
        return VC_BAD_ARGUMENT(call->context,
                               "--latitude has no effect unless a length has a unit, "
                               "and the cells are in degrees");
    }
    if (chooses_row && is_on_globe) {
        const vicinal_grid *grid = &call->inputs->grid;
        const int64_t middle = vc_whole(grid, vc_spatial_axis(grid, VICINAL_ROLE_Y)) / 2;
        vc_globe_move(window, middle);
    }
    if (!chooses_row || !d->windows.spacing.latitude) {
        return VICINAL_OK;
    }
    VC_TRY(vc_take_real(call->context, "latitude", d->windows.spacing.latitude, &window->latitude));
    if (window->latitudes) {
        choose_nearest_row(window);
    }
    return VICINAL_OK;
}

static vicinal_status plan(vc_call *call) {
    drawing_call *d = call->options;
    vicinal_plan *p = call->plan;
    VC_TRY(make_window(call, d));
    int64_t *const plane = p->shape + call->is_volume;
    p->shape[0] = 0;
    VC_TRY(vicinal_window_measure_layers(call->context, d->made.windows, p->shape));
    VC_TRY(vicinal_window_measure(call->context, d->made.windows, &plane[0], &plane[1],
                                  d->windows.is_unplaced ? NULL : &p->window_cells));
    call->input_count = 0;
    p->axis_count = 2 + call->is_volume;
    p->is_geodesic = d->made.windows->semi_major_axis > 0;
    p->origin[0] = d->made.windows->latitude;
    double cells = 1;
    for (int axis = 0; axis < p->axis_count; axis++) {
        p->shape[axis] = 2 * p->shape[axis] + 1;
        p->steps[axis] = 0;
        cells *= (double)p->shape[axis];
    }
    vc_plan_grid(call, "weights", VICINAL_FLOAT64, (vicinal_number){VICINAL_NUMBER_NONE, {0}});
    if (!d->windows.is_unplaced && cells > MOST_CELLS) {
        return VC_BAD_ARGUMENT(
            call->context, "the window holds %lld cells in %lld x %lld, too many to draw",
            (long long)p->window_cells, (long long)plane[0], (long long)plane[1]);
    }
    return VICINAL_OK;
}

static vicinal_status run(vc_call *call, const vc_views *views) {
    const drawing_call *d = call->options;
    const vicinal_view *out = views->outputs;
    if (out->place != VICINAL_HOST || call->outputs->strides || call->outputs->wholes) {
        return VC_BAD_ARGUMENT(call->context, "out must be whole and dense, and lie on the host");
    }
    return vicinal_window_draw(call->context, d->made.windows, out->data);
}

static const vicinal_port like = {.name = "like", .kind = VICINAL_KIND_GRID, .is_optional = true};

const vc_operation vc_window_operation = {.about = {"window",
                                                    "show the cells that a window holds",
                                                    VICINAL_READS_NOTHING,
                                                    {&like},
                                                    {&vc_grid_out}},
                                          .options = options,
                                          .options_size = sizeof(drawing_call),
                                          .plan = plan,
                                          .run = run};
