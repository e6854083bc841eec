/* The definition of the gradient, its magnitude, and the edge map by a threshold. */
#include "ops/edges/definition.h"

/* The float is volatile because GCC 12 drops the rounding when it narrows and widens two values at
 * once. */
double vc_edge_round(const vc_grid *grid, double value) {
    const volatile float narrow = (float)value;
    return vc_type_fits_float(grid->source.type) ? narrow : value;
}

double vc_edge_pixel(const vc_grid *grid, int64_t layer, int64_t y, int64_t x) {
    const vc_source *source = &grid->source;
    uint64_t bits = 0;
    return vc_source_read(source, source->type, layer, vc_locate(&source->y, y),
                          vc_locate(&source->x, x), &bits)
               ? vc_bits_value(bits, source->type)
               : NAN;
}

/* The weighted sum of three central differences along `step`, which lie `aside` apart. */
static double derivative(const vc_grid *grid, const double *center, int64_t step, int64_t aside) {
    const vc_edge_spec *spec = grid->plan;
    double differences[3];
    for (int i = 0; i < 3; i++) {
        const double *at = center + (i - 1) * aside;
        differences[i] = vc_edge_round(grid, at[step] - at[-step]);
    }
    const double sides = vc_edge_round(grid, differences[0] + differences[2]);
    return vc_edge_round(grid, vc_edge_round(grid, sides * spec->side) +
                                   vc_edge_round(grid, differences[1] * spec->middle));
}

static double square(const vc_grid *grid, double value) {
    value = vc_edge_round(grid, value);
    return vc_edge_round(grid, value * value);
}

vc_gradient vc_edge_gradient(const vc_grid *grid, const double *center, int64_t pitch) {
    const double x = derivative(grid, center, 1, pitch);
    const double y = derivative(grid, center, pitch, 1);
    if (isnan(x) || isnan(y) || isnan(*center)) {
        return (vc_gradient){NAN, NAN, NAN};
    }
    const double sum = vc_edge_round(grid, fabs(x) + fabs(y));
    if (!((const vc_edge_spec *)grid->plan)->is_l2) {
        return (vc_gradient){x, y, sum};
    }
    const double far = vc_type_fits_float(grid->source.type) ? 0x1p45 : 0x1p400;
    const double scale = sum > far ? 1 / (far * far) : sum < 1 / far ? far * far : 1;
    const double squares = vc_edge_round(grid, square(grid, x * scale) + square(grid, y * scale));
    return (vc_gradient){x, y, vc_edge_round(grid, vc_edge_round(grid, sqrt(squares)) / scale)};
}

static void store(const vc_target *target, int64_t layer, int64_t y, int64_t x, double value) {
    const vicinal_type type = target->type;
    const bool is_least = isnan(value) && !vc_type_is_float(type);
    vc_write_bits(vc_target_at(target, layer, y, x), vc_type_size(type),
                  is_least ? vc_type_max(type) + 1 : vc_value_bits(value, type));
}

void vc_sobel_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                        vc_worker *worker) {
    (void)worker;
    const vc_edge_spec *spec = grid->plan;
    double pixels[9];
    for (int i = 0; i < 9; i++) {
        pixels[i] = vc_edge_pixel(grid, layer, y + i / 3 - 1, x + i % 3 - 1);
    }
    const vc_gradient g = vc_edge_gradient(grid, &pixels[4], 3);
    double results[2] = {g.x, g.y};
    if (spec->result == VC_MAGNITUDE) {
        results[0] = g.magnitude;
    } else if (spec->result == VC_THRESHOLD) {
        results[0] = g.magnitude > spec->low ? 255 : 0;
    }
    for (int i = 0; i < (spec->result == VC_GRADIENT ? 2 : 1); i++) {
        store(&grid->targets[i], layer, y, x, vc_in_frame(spec, y, x) ? results[i] : 0);
    }
}
