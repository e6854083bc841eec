#include "call/spacing.h"

#include "meaning/ground.h"

static vicinal_status take_latitudes(vc_call *call, const vicinal_option *value,
                                     vc_given_spacing *given) {
    vicinal_spacing *cells = &given->cells;
    const vicinal_grid *grid = &call->inputs->grid;
    const int64_t rows =
        call->input_count ? vc_whole(grid, vc_spatial_axis(grid, VICINAL_ROLE_Y)) : 1;
    const double height = cells->height;
    cells->is_on_globe = true;
    cells->height = -height;
    if (!(height > 0 && cells->width > 0)) {
        return VC_BAD_ARGUMENT(call->context, "--cell-size must be positive");
    }
    if (!value->array) {
        return vc_take_real(call->context, "latitude", value, &cells->latitude);
    }
    const vicinal_view *each = value->array;
    if (each->type != VICINAL_FLOAT64 || each->layers * each->rows != 1 || each->cols != rows) {
        return VC_BAD_ARGUMENT(call->context,
                               "--latitude must be one number, or one for each of the %lld rows",
                               (long long)rows);
    }
    cells->latitude = rows ? *(const double *)each->data : 0;
    given->has_each_latitude = rows > 1;
    cells->height = rows > 1 ? vc_even_step(each->data, rows, false) : -height;
    return fabs(fabs(cells->height) - height) <= VC_UNEVENNESS * height
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(call->context,
                                 "--latitude must rise or fall by the --cell-size, %g, in each row",
                                 height);
}

vicinal_status vc_take_spacing(vc_call *call, const vc_spacing_options *options,
                               vc_given_spacing *given) {
    *given = (vc_given_spacing){.is_given = options->cell_size};
    if (!options->cell_size) {
        return options->latitude
                   ? VC_BAD_ARGUMENT(call->context, "--latitude needs --cell-size, in degrees")
                   : VICINAL_OK;
    }
    vc_list list;
    const size_t count = call->is_volume ? 3 : 2;
    VC_TRY(vc_take_list(call, options->cell_size, ",", &list));
    if (list.count != 1 || options->cell_size->items) {
        VC_TRY(vc_take_tuple(call, options->cell_size, count,
                             call->is_volume ? "one length, or a depth, a height and a width"
                                             : "one length, or a height and a width",
                             &list));
    }
    double *const sides[] = {&given->cells.width, &given->cells.height, &given->cells.depth};
    for (size_t i = count; i-- > 0;) {
        VC_TRY(vc_take_length(call->context, "cell_size", &list.items[(count - 1 - i) % list.count],
                              sides[i], &given->has_unit));
    }
    return options->latitude ? take_latitudes(call, options->latitude, given) : VICINAL_OK;
}

vicinal_status vc_find_spacing(vc_call *call, const char *need, bool takes_map,
                               vicinal_spacing *cells) {
    const vicinal_grid *grid = &call->inputs->grid;
    if (!call->input_count) {
        return VC_BAD_ARGUMENT(call->context, "%s needs the size of a cell: pass --cell-size",
                               need);
    }
    if (grid->system == VICINAL_SYSTEM_UNREAD) {
        return vc_ask_for_system(call);
    }
    VC_TRY(vc_find_ground_cells(call->context, grid, need, takes_map, cells));
    return call->is_volume ? vc_find_depth(call->context, grid, need, cells) : VICINAL_OK;
}
