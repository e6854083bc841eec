#include "call/windows.h"

#include "base/solid.h"
#include "base/spelling.h"
#include "meaning/ground.h"
#include "meaning/stated_axis.h"
#include "window/globe.h"

#include <stdio.h>

enum { RADIUS, ANNULUS, WEDGE, SIZE, ARRAY, GAUSSIAN, EXPONENTIAL, BALL };

/* The side, in sigmas, of the cells along an axis that a Gaussian is not to smooth. */
#define UNSMOOTHED_SIDE 1e3

vicinal_status vc_declare_volume(vc_call *call) {
    const vicinal_grid *grid = &call->inputs->grid;
    call->is_volume = true;
    return !call->input_count || vc_spatial_axis(grid, VICINAL_ROLE_Z) != VC_NO_AXIS
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(call->context,
                                 "a volume needs three axes other than those of time, "
                                 "bands and colors, which %s lacks",
                                 vc_label(grid));
}

void vc_plan_layers(vc_call *call, int64_t reach, vicinal_border border) {
    if (call->is_volume) {
        vc_plan_reach(call, VICINAL_ROLE_Z, reach, border == VICINAL_BORDER_WRAP);
    }
}

static void set_cells(const vc_call *call, vicinal_window *window, const vicinal_spacing *cells) {
    if (!cells->is_on_globe) {
        window->cell_height = cells->height;
        window->cell_width = cells->width;
        window->cell_depth = call->is_volume ? cells->depth : 1;
        return;
    }
    if (cells->latitudes) {
        vicinal_window_on_parallels(window, cells->latitudes,
                                    vc_whole(&call->inputs->grid, call->plan->y_axis),
                                    cells->width);
    } else {
        vicinal_window_on_globe(window, cells->latitude, cells->height, cells->width);
    }
    if (cells->semi_major_axis > 0) {
        window->semi_major_axis = cells->semi_major_axis;
        window->flattening = cells->flattening;
    }
}

/* A map may run from the south, or from the east. */
static void follow_heading(vc_heading heading, vicinal_window *window) {
    if (heading.is_known && window->semi_major_axis > 0) {
        window->latitude_step = copysign(window->latitude_step, heading.is_south_up ? 1 : -1);
        window->longitude_step = copysign(window->longitude_step, heading.is_east_first ? -1 : 1);
    } else if (heading.is_known) {
        const double turn = heading.is_east_first ? 180 : 0;
        const double start = window->start;
        const bool is_mirrored = heading.is_south_up != heading.is_east_first;
        window->start = turn + (is_mirrored ? -window->end : start);
        window->end = turn + (is_mirrored ? -start : window->end);
    }
}

static vicinal_status check_north(const vc_call *call) {
    const vicinal_grid *grid = &call->inputs->grid;
    return call->input_count && vc_is_rotated(grid)
               ? VC_BAD_ARGUMENT(call->context,
                                 "a wedge needs the rows to run east, but %s is rotated: bring it "
                                 "upright first, as with gdalwarp",
                                 vc_label(grid))
               : VICINAL_OK;
}

/* Gives a window its radius, sigma or scale, and the cells that it is measured in. */
static vicinal_status lay_window(vc_call *call, const vc_window_options *options,
                                 const vc_given_spacing *given, const vicinal_option *length,
                                 vc_windows *made, vicinal_window *window) {
    vicinal_spacing cells = given->cells;
    VC_TRY(vc_take_length(call->context, made->name, length, &window->radius, &made->is_ground));
    if (options->is_unplaced) {
        const bool is_usual = window->radius > 1e-99 && window->radius < 1e99;
        window->cell_depth = window->cell_height = window->cell_width =
            is_usual ? window->radius : 1;
        return VICINAL_OK;
    }
    if (cells.is_on_globe && (!made->is_ground || given->has_unit)) {
        return VC_BAD_ARGUMENT(call->context,
                               "with --latitude, --cell-size is in degrees and --%s needs a unit, "
                               "as in 5km",
                               made->name);
    }
    if (given->has_unit && !made->is_ground) {
        return VC_BAD_ARGUMENT(call->context, "--cell-size has a unit, so --%s needs one too",
                               made->name);
    }
    if (made->is_ground && !given->is_given) {
        char need[VC_SPELLED_SIZE];
        snprintf(need, sizeof need, VC_OPTION_MARK "%s %s", made->name, length->text);
        VC_TRY(vc_find_spacing(call, need, options->spacing.takes_map, &cells));
    }
    if (made->is_ground || given->is_given) {
        set_cells(call, window, &cells);
    }
    const bool has_direction = window->shape == VICINAL_WINDOW_WEDGE || cells.is_on_globe;
    if (call->input_count && has_direction && !given->has_each_latitude) {
        VC_TRY(check_north(call));
        follow_heading(vc_find_heading(&call->inputs->grid), window);
    }
    return VICINAL_OK;
}

/* A Gaussian with a sigma for each axis is a round one on cells that are stretched to suit. */
static vicinal_status lay_bell(vc_call *call, const vc_window_options *options,
                               const vc_given_spacing *given, vc_list list, vc_windows *made,
                               vicinal_window *window) {
    double *const sides[] = {&window->cell_width, &window->cell_height, &window->cell_depth};
    double sigmas[3];
    bool is_ground[3];
    size_t widest = 0;
    if (list.count != (call->is_volume ? 3 : 2)) {
        return VC_BAD_ARGUMENT(call->context,
                               "--gaussian must have one sigma, or one for each axis");
    }
    for (size_t i = 0; i < list.count; i++) {
        VC_TRY(
            vc_take_length(call->context, "gaussian", &list.items[i], &sigmas[i], &is_ground[i]));
        widest = sigmas[i] > sigmas[widest] ? i : widest;
    }
    VC_TRY(lay_window(call, options, given, &list.items[widest], made, window));
    for (size_t i = 0; i < list.count; i++) {
        if (!(sigmas[i] >= 0) || (sigmas[i] > 0 && is_ground[i] != made->is_ground)) {
            return VC_BAD_ARGUMENT(call->context, "the sigmas of --gaussian must be 0 or more, and "
                                                  "all must have a unit, or none");
        }
        double *side = sides[list.count - 1 - i];
        *side = fmin(*side * (window->radius / sigmas[i]), UNSMOOTHED_SIDE * window->radius);
    }
    return window->semi_major_axis > 0
               ? VC_BAD_ARGUMENT(call->context,
                                 "on longitude and latitude, --gaussian must have one sigma")
               : VICINAL_OK;
}

static vicinal_status take_array(vicinal_context *context, const vicinal_view *array,
                                 vicinal_window *window) {
    if (!array || array->place != VICINAL_HOST ||
        (array->type != VICINAL_BOOL && array->type != VICINAL_FLOAT64)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE,
                       "--window must be cells of bool or float64 on the host");
    }
    if (array->type == VICINAL_BOOL) {
        vicinal_window_footprint(window, sizeof *window, array->data, array->rows, array->cols);
    } else {
        vicinal_window_weights(window, sizeof *window, array->data, array->rows, array->cols);
    }
    return VICINAL_OK;
}

/* A window that is drawn in a file has north at its top and east at its right. */
static vicinal_status turn_array(vc_call *call, vicinal_view *array) {
    const vc_heading heading =
        call->input_count ? vc_find_heading(&call->inputs->grid) : (vc_heading){0};
    if (!heading.is_south_up && !heading.is_east_first) {
        return VICINAL_OK;
    }
    const int64_t size = vc_type_size(array->type);
    const int64_t area = array->rows * array->cols;
    const int64_t count = array->layers * area;
    char *cells = vc_call_allocate(call, (size_t)count, (size_t)size);
    for (int64_t i = 0; cells && i < count; i++) {
        const int64_t row = i % area / array->cols;
        const int64_t y =
            i / area * array->rows + (heading.is_south_up ? array->rows - 1 - row : row);
        const int64_t x =
            heading.is_east_first ? array->cols - 1 - i % array->cols : i % array->cols;
        memcpy(cells + i * size, (const char *)array->data + (y * array->cols + x) * size,
               (size_t)size);
    }
    array->data = cells;
    return cells ? VICINAL_OK : VICINAL_ERROR_MEMORY;
}

static vicinal_status split_sigmas(vc_call *call, vicinal_option item, vc_list *list) {
    vicinal_option *named = vc_call_allocate(call, 1, sizeof *named);
    if (!named) {
        return VICINAL_ERROR_MEMORY;
    }
    *named = item;
    named->name = "gaussian";
    return vc_take_list(call, named, "xX", list);
}

static vicinal_status make_window(vc_call *call, const vc_window_options *options, int shape,
                                  const vc_given_spacing *given, vc_windows *made, int index,
                                  int64_t sides[3]) {
    const vicinal_option *value = options->shapes[shape];
    vicinal_window *window = &made->windows[index];
    vc_list list;
    vicinal_view array;
    bool is_inner_ground = false;
    switch (shape) {
    case SIZE:
        VC_TRY(vc_take_sides(call, value, 2 + (size_t)call->is_volume, sides + !call->is_volume));
        vicinal_window_rectangle(window, sizeof *window, sides[1], sides[2]);
        return VICINAL_OK;
    case ARRAY:
        VC_TRY(take_array(call->context, value->array, window));
        array = *value->array;
        sides[0] = array.layers;
        VC_TRY(value->text ? turn_array(call, &array) : VICINAL_OK);
        return take_array(call->context, &array, window);
    case WEDGE:
        vicinal_window_wedge(window, sizeof *window, 0, 0, 0);
        VC_TRY(vc_take_tuple(call, value, 3, "a radius, a start and an end", &list));
        VC_TRY(vc_take_real(call->context, "wedge's start", &list.items[1], &window->start));
        VC_TRY(vc_take_real(call->context, "wedge's end", &list.items[2], &window->end));
        return lay_window(call, options, given, list.items, made, window);
    case ANNULUS:
        vicinal_window_annulus(window, sizeof *window, 0, 0);
        VC_TRY(vc_take_tuple(call, value, 2, "an inner and an outer radius", &list));
        VC_TRY(vc_take_length(call->context, "annulus's inner radius", list.items,
                              &window->inner_radius, &is_inner_ground));
        VC_TRY(lay_window(call, options, given, &list.items[1], made, window));
        return is_inner_ground == made->is_ground || window->inner_radius == 0
                   ? VICINAL_OK
                   : VC_BAD_ARGUMENT(call->context,
                                     "both radii of --annulus must have a unit, or neither");
    case GAUSSIAN:
        vicinal_window_gaussian(window, sizeof *window, 0);
        VC_TRY(split_sigmas(call, made->lengths.items[index], &list));
        return list.count == 1 ? lay_window(call, options, given, list.items, made, window)
                               : lay_bell(call, options, given, list, made, window);
    default:
        (shape == EXPONENTIAL ? vicinal_window_exponential
                              : vicinal_window_circle)(window, sizeof *window, 0);
        return lay_window(call, options, given, &made->lengths.items[index], made, window);
    }
}

vicinal_status vc_take_windows(vc_call *call, const vc_window_options *options, int most,
                               vc_windows *made) {
    int shape = 0;
    int found = 0;
    for (int i = 0; i < VC_SHAPE_OPTION_COUNT; i++) {
        shape = options->shapes[i] ? i : shape;
        found += options->shapes[i] != NULL;
    }
    if (found != 1) {
        return VC_FAIL(call->context, VICINAL_ERROR_TYPE,
                       "give one window: --radius, --size, --window or one of their like");
    }
    *made = (vc_windows){.name = options->shapes[shape]->name, .count = 1};
    if (shape == RADIUS || shape >= GAUSSIAN) {
        VC_TRY(vc_take_list(call, options->shapes[shape], ",", &made->lengths));
        if (made->lengths.count < 1 || made->lengths.count > (size_t)most) {
            return most == 1
                       ? VC_BAD_ARGUMENT(call->context, "--%s must be one length here", made->name)
                       : VC_BAD_ARGUMENT(call->context, "--%s must list from 1 to %d lengths",
                                         made->name, most);
        }
        made->count = (int)made->lengths.count;
    }
    vc_given_spacing given;
    VC_TRY(options->is_volume || vc_is_solid(options->shapes[shape]) ? vc_declare_volume(call)
                                                                     : VICINAL_OK);
    VC_TRY(vc_take_spacing(call, &options->spacing, &given));
    if (!(made->windows = vc_call_allocate(call, (size_t)made->count, sizeof *made->windows))) {
        return VICINAL_ERROR_MEMORY;
    }
    for (int i = 0; i < made->count; i++) {
        int64_t sides[3] = {1};
        VC_TRY(make_window(call, options, shape, &given, made, i, sides));
        if (call->is_volume) {
            vicinal_window_in_volume(&made->windows[i], sides[0]);
        }
    }
    return vc_plan_wrapping(call, options->wrap_x, given.cells.is_on_globe ? given.cells.width : 0,
                            &made->wraps_x);
}

/* A window widens toward the poles, so it is widest in the first or the last row of a region. Two
 * more columns allow for the rounding of their latitudes. The edges of a grid that nearly spans the
 * globe are near one another the other way round. */
static vicinal_status reach_on_globe(vc_call *call, const vicinal_window *window, bool wraps_x,
                                     int64_t *reach) {
    const vicinal_grid *grid = &call->inputs->grid;
    const int y = vc_spatial_axis(grid, VICINAL_ROLE_Y);
    const int64_t cols = vc_whole(grid, vc_spatial_axis(grid, VICINAL_ROLE_X));
    for (int i = 0; y != VC_NO_AXIS && i < 2; i++) {
        const int64_t row = vc_origin(grid, y) + i * vc_max(grid->shape[y] - 1, 0);
        vicinal_window moved = *window;
        int64_t found = 0;
        vc_globe_move(&moved, row);
        VC_TRY(vicinal_window_measure(call->context, &moved, NULL, &found, NULL));
        *reach = i ? vc_max(*reach, found) : found;
    }
    *reach += 2;
    const bool closes = !wraps_x && (double)(cols + *reach) * fabs(window->longitude_step) >= 360;
    *reach = closes ? cols : *reach;
    return VICINAL_OK;
}

vicinal_status vc_plan_windows(vc_call *call, const vc_windows *made, vicinal_border border) {
    call->plan->is_geodesic = made->windows->semi_major_axis > 0;
    for (int i = 0; call->is_describing && i < made->count; i++) {
        const vicinal_window *window = &made->windows[i];
        int64_t rows = 0;
        int64_t cols = 0;
        VC_TRY(vicinal_window_measure(call->context, window, &rows, &cols, NULL));
        if (window->semi_major_axis > 0) {
            VC_TRY(reach_on_globe(call, window, made->wraps_x, &cols));
        }
        vc_plan_halo(call, rows, cols, border, made->wraps_x);
        VC_TRY(call->is_volume ? vicinal_window_measure_layers(call->context, window, &rows)
                               : VICINAL_OK);
        vc_plan_layers(call, rows, border);
    }
    return VICINAL_OK;
}
