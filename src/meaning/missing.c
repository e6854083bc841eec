#include "meaning/missing.h"

#include "base/float_mode.h"
#include "base/number.h"

/* A float32 NoData this far out is the type's limit, rounded in text by someone along the way. */
#define NEAR_FLOAT_LIMIT 3.39e38

enum { BELOW, ABOVE };

static const vicinal_number none = {VICINAL_NUMBER_NONE, {0}};

static void add_range(vc_holes *holes, int side, double inner, double outer) {
    double *range = holes->ranges[side];
    range[0] = fmin(range[0], side == BELOW ? outer : inner);
    range[1] = fmax(range[1], side == BELOW ? inner : outer);
    holes->range_count++;
}

/* The first value that the type can hold becomes the grid's NoData. */
static void add_nodata(vc_settled_input *input, vicinal_number number) {
    vicinal_grid *grid = &input->grid;
    vc_holes *holes = &input->holes;
    const double value = vc_number_value(number);
    uint64_t bits = 0;
    uint64_t first = 0;
    if (!vc_number_bits(number, grid->type, &bits)) {
        return;
    }
    if (grid->type == VICINAL_FLOAT32 && isfinite(value) && fabs(value) > NEAR_FLOAT_LIMIT) {
        add_range(holes, value > 0, copysign(NEAR_FLOAT_LIMIT, value), copysign(FLT_MAX, value));
    }
    if (!vc_number_bits(grid->nodata, grid->type, &first)) {
        grid->nodata = number;
    } else if (bits != first) {
        vc_source source = {.type = grid->type};
        vc_source_set_nodata(&source, number);
        holes->masks[holes->value_count] = source.nodata_mask;
        holes->bits[holes->value_count++] = source.nodata_bits;
    }
}

static bool is_packed(const vicinal_grid *grid) {
    return grid->scale != 0 && (grid->scale != 1 || grid->offset != 0);
}

/* Adds the cells beyond one bound of the valid range. Where that and the cells are in different
 * units, or the cells have been unpacked, it is moved outward by more than either's rounding. */
static void add_bound(vc_settled_input *input, vicinal_number bound, int side) {
    const vicinal_grid *grid = &input->grid;
    const vicinal_type stored = grid->packed_type ? grid->packed_type : grid->type;
    const bool is_whole = !vc_type_is_float(stored);
    double value = vc_number_value(bound);
    double outward = side == ABOVE ? 1 : -1;
    if (isnan(value)) {
        return;
    }
    if (is_whole && !vc_type_is_signed(stored) && side == ABOVE && value < 0) {
        value += (double)vc_type_max(stored) + 1; /* classic NetCDF has no unsigned attributes */
    }
    if (is_packed(grid) && is_whole && bound.kind == VICINAL_NUMBER_REAL) {
        const double steps = (value - grid->offset) / grid->scale;
        const double slack = 0x1p-22 * (fabs(steps) + fabs(grid->offset / grid->scale));
        outward *= copysign(1, grid->scale);
        value = outward * floor(outward * steps + slack);
    }
    if (is_packed(grid) && grid->packed_type) {
        value += outward * (is_whole ? 0.5 : 0x1p-22 * fabs(value));
        value = value * grid->scale + grid->offset;
        outward *= copysign(1, grid->scale);
    } else if (grid->type == VICINAL_FLOAT32 && fabs(value) < FLT_MAX) {
        value = (float)value;
    }
    const bool is_float = vc_type_is_float(grid->type);
    const double most = (double)vc_type_max(grid->type);
    const double limit = outward > 0 ? most : vc_type_is_signed(grid->type) ? -most - 1 : 0;
    if (is_float ? isfinite(value) : outward * value < outward * limit) {
        add_range(&input->holes, outward > 0, nextafter(value, outward * INFINITY),
                  outward * INFINITY);
        add_nodata(input, is_float || input->grid.nodata.kind ? none
                          : outward > 0 ? vicinal_unsigned(vc_type_max(grid->type))
                                        : vicinal_real(limit));
    }
}

static void find_holes(vc_settled_input *input) {
    vicinal_grid *grid = &input->grid;
    uint64_t bits = 0;
    add_nodata(input, grid->nodata);
    add_nodata(input, input->replaced);
    for (int i = 0; i < VICINAL_MORE_NODATA; i++) {
        add_nodata(input, grid->more_nodata[i]);
    }
    if ((grid->valid_min.kind || grid->valid_max.kind) && !vc_type_is_complex(grid->type)) {
        grid->nodata = vc_number_bits(grid->nodata, grid->type, &bits) ? grid->nodata : none;
        add_bound(input, grid->valid_min, BELOW);
        add_bound(input, grid->valid_max, ABOVE);
    }
}

vicinal_status vc_settle_input(vicinal_context *context, vc_given_nodata given, bool zero_is_empty,
                               vc_settled_input *input) {
    vicinal_grid *grid = &input->grid;
    if (given.clears) {
        grid->nodata = grid->valid_min = grid->valid_max = none;
        memset(grid->more_nodata, 0, sizeof grid->more_nodata);
        grid->mask = NULL;
    }
    uint64_t stated = 0;
    uint64_t added = 0;
    const bool is_stated = vc_number_bits(grid->nodata, grid->type, &stated);
    const bool is_added = vc_number_bits(given.added, grid->type, &added);
    const bool differ = is_stated && is_added && stated != added;
    if (given.added.kind && (!is_stated || (differ && zero_is_empty && stated == 0))) {
        grid->nodata = given.added;
    }
    input->replaced =
        differ && !(zero_is_empty && (stated == 0 || added == 0)) ? given.added : none;
    input->holes = vc_no_holes();
    find_holes(input);
    input->is_scaled = is_packed(grid) && !grid->is_unscaled && !grid->packed_type;
    input->type = input->is_scaled ? VICINAL_FLOAT64 : grid->type;
    input->nodata = input->is_scaled ? none : grid->nodata;
    if (vc_type_is_complex(grid->type) && vc_needs_converting(input)) {
        return VC_BAD_ARGUMENT(context, "complex samples take one NoData, and no scale");
    }
    return VICINAL_OK;
}

bool vc_states_missing(const vc_settled_input *input) {
    uint64_t bits = 0;
    return input->grid.mask || vc_number_bits(input->nodata, input->type, &bits);
}

vicinal_status vicinal_settle(vicinal_context *context, const vicinal_grid *stored,
                              vicinal_grid *settled, bool *differs) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vc_settled_input input;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_take_grid(context, "stored", stored, &input.grid));
    if (!settled || !differs || input.grid.strides || input.grid.place != VICINAL_HOST) {
        return VC_BAD_ARGUMENT(context, "settling needs two dense grids on the host");
    }
    VC_TRY(vc_settle_input(context, (vc_given_nodata){0}, false, &input));
    if (settled->type == VICINAL_FLOAT64 && !input.is_scaled) {
        input.grid.scale = input.is_scaled = true;
        input.grid.offset = 0;
    }
    *differs = vc_needs_converting(&input);
    settled->type = input.is_scaled ? VICINAL_FLOAT64 : input.type;
    if (*differs && vc_type_is_float(settled->type)) {
        input.nodata = none;
    }
    settled->nodata = input.nodata;
    int64_t count = 1;
    for (int axis = 0; axis < input.grid.axis_count; axis++) {
        count *= input.grid.shape[axis];
    }
    vicinal_view from = vicinal_host_view(input.grid.data, input.grid.type, 1, count);
    const vicinal_view to = vicinal_host_view(settled->data, settled->type, 1, count);
    from.flags = input.grid.flags;
    return settled->data ? vc_convert_input(context, &input, &from, &to) : VICINAL_OK;
}
