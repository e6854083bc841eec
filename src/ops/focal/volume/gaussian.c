/* The factors of a Gaussian in a volume, its definition, and its tiles on the CPU. */
#include "ops/focal/volume/gaussian.h"

#include "base/rows.h"
#include "ops/focal/weighted/arithmetic.h"

#define RING_BYTES (320 << 10) /* so that a tile's layers stay in the L2 cache */

static int64_t reach_along(const vc_window *w, int axis) {
    return axis == 0 ? w->reach_layers : axis == 1 ? w->reach_rows : w->reach_cols;
}

/* The power of two that an axis's factors are divided by. */
static double divisor_of(const vc_window *w, int axis) {
    double sum = 0;
    for (int64_t step = -reach_along(w, axis); step <= reach_along(w, axis); step++) {
        sum += vc_volume_factor(w, axis, step);
    }
    return vc_power_of_two(vc_exponent_above(sum));
}

/* A float32 must be able to count the cells, and to hold the least weight. It has eight bits to
 * spare for a result that is rounded to 16. */
static bool is_single(const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    const vc_window *w = &plan->window;
    const vicinal_type type = grid->targets->type;
    return (type == VICINAL_FLOAT32 || vc_type_size(type) <= 2) &&
           (plan->spec.has_classes || vc_type_fits_float(grid->source.type)) &&
           vc_volume_box(w) <= VC_FLOAT_COUNTS &&
           vc_volume_weight(w, w->reach_layers, w->reach_rows, w->reach_cols) > 0x1p-80;
}

vicinal_status vc_bell_build(vicinal_context *context, const vc_grid *grid, vc_bell *bell) {
    const vc_focal_plan *plan = grid->plan;
    const vc_focal_spec *spec = &plan->spec;
    *bell =
        (vc_bell){is_single(grid), spec->min_valid > 1 ? 3 : 1 + spec->needs_count, .unscale = 1};
    const vicinal_type type = bell->is_single ? VICINAL_FLOAT32 : VICINAL_FLOAT64;
    const int size = vc_type_size(type);
    int64_t count = 0;
    for (int axis = 0; axis < 3; axis++) {
        bell->taps[axis] = (int32_t)(2 * reach_along(&plan->window, axis) + 1);
        count += 2 * (int64_t)bell->taps[axis];
    }
    bell->bytes = (size_t)(count * size);
    char *next = vc_allocate(context, bell->bytes);
    if (!(bell->factors = next)) {
        return VICINAL_ERROR_MEMORY;
    }
    for (int axis = 0; axis < 3; axis++) {
        const double divisor = divisor_of(&plan->window, axis);
        bell->unscale *= divisor;
        for (int32_t i = 0; i < bell->taps[axis]; i++, next += size) {
            const double factor = vc_volume_factor(&plan->window, axis, i - bell->taps[axis] / 2);
            vc_write_bits(next, size, vc_value_bits(factor / divisor, type));
            vc_write_bits(next + count / 2 * size, size, vc_value_bits(1, type));
        }
    }
    return VICINAL_OK;
}

void vc_bell_reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x,
                       vc_worker *worker) {
    const vc_focal_plan *plan = grid->plan;
    const vc_voxels voxels = vc_voxels_of(grid);
    const bool in_singles = is_single(grid);
    double *factors[3];
    double *next = (double *)worker->scratch;
    double unscale = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t reach = reach_along(&plan->window, axis);
        const double divisor = divisor_of(&plan->window, axis);
        factors[axis] = next + reach;
        unscale *= divisor;
        for (int64_t step = -reach; step <= reach; step++) {
            *next++ = vc_volume_factor(&plan->window, axis, step) / divisor;
        }
    }
    double all[2] = {0}; /* of the values, and of 1 for each */
    uint32_t count = 0;
    for (int64_t dz = -grid->reach_layers; dz <= grid->reach_layers; dz++) {
        double plane[2] = {0};
        if (grid->reach_cols > 50 && vc_worker_cancelled(worker)) {
            return;
        }
        for (int64_t dy = -grid->reach_rows; dy <= grid->reach_rows; dy++) {
            double row[2] = {0};
            for (int64_t dx = -grid->reach_cols; dx <= grid->reach_cols; dx++) {
                const double value = vc_voxel(&voxels, layer + dz, y + dy, x + dx);
                for (int i = 0; i < 2 && !isnan(value); i++) {
                    row[i] = vc_weigh(factors[2][dx], i ? 1 : value, row[i], in_singles);
                }
                count += !isnan(value);
            }
            for (int i = 0; i < 2; i++) {
                plane[i] = vc_weigh(factors[1][dy], row[i], plane[i], in_singles);
            }
        }
        for (int i = 0; i < 2; i++) {
            all[i] = vc_weigh(factors[0][dz], plane[i], all[i], in_singles);
        }
    }
    const vc_focal_spec *spec = &plan->spec;
    const bool is_sum = spec->stat == VICINAL_STAT_SUM;
    const bool is_enough =
        count >= spec->min_valid && (spec->fill || !isnan(vc_voxel(&voxels, layer, y, x)));
    vc_store_statistic(
        spec, vc_target_at(grid->targets, layer, y, x), grid->targets->type,
        in_singles ? VC_BELL_RESULT(is_sum, is_enough, (float)all[0], (float)all[1], (float)unscale)
                   : VC_BELL_RESULT(is_sum, is_enough, all[0], all[1], unscale));
}

static size_t lay_out(const vc_grid *grid, vc_bell_tiles *t) {
    const vc_bell *b = &t->bell;
    const int64_t row_bytes = (b->is_single ? 4 : 8) * (int64_t)VC_BELL_COLS;
    const int64_t width = VC_BELL_COLS + 2 * grid->reach_cols;
    size_t bytes = 0;
    t->raw = vc_take_room(&bytes, vc_row_buffer_size(width) + 16 * (int64_t)VC_BELL_COLS);
    t->line = vc_take_room(&bytes, 8 * width);
    t->across = vc_take_room(&bytes, (t->rows + 2 * grid->reach_rows) * row_bytes);
    t->planes =
        vc_take_room(&bytes, b->channels * (t->ring + 2) * (t->rows * row_bytes + VC_CACHE_LINE));
    t->slots = vc_take_room(&bytes, 2 * t->ring * (int64_t)(VC_BELL_CHANNELS * sizeof(void *) + 1));
    t->sums = vc_take_room(&bytes, (VC_BELL_CHANNELS + 1) * row_bytes);
    return bytes;
}

vicinal_status vc_bell_cpu(vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    const int threads = vc_grid_threads(context, grid);
    vc_bell_tiles t = {.voxels = vc_voxels_of(grid)};
    VC_TRY(vc_bell_build(context, grid, &t.bell));
    t.ring = t.bell.taps[0] + VC_BELL_BATCH - 1;
    const int64_t cached = RING_BYTES / (t.bell.is_single ? 4 : 8) / VC_BELL_COLS / t.bell.taps[0];
    t.rows = vc_min(vc_clamp(vc_max(cached, 6 * grid->reach_rows), 8, 128), box->rows);
    while (context->memory && lay_out(grid, &t) * (size_t)threads > context->memory && t.rows > 8) {
        t.rows /= 2;
    }
    const size_t bytes = lay_out(grid, &t);
    const int64_t columns = vc_box_pieces(box, box->layers, t.rows, VC_BELL_COLS);
    const int64_t layers =
        vc_max(vc_ceil_div(box->layers, vc_ceil_div(4 * (int64_t)threads, columns)),
               4 * (int64_t)t.bell.taps[0]);
    vc_note_method(context, "volume_gaussian");
    vicinal_status status = vc_window_afford(context, bytes);
    if (status == VICINAL_OK) {
        status = vc_grid_deep_tiles(context, grid, layers, t.rows, VC_BELL_COLS, bytes,
                                    t.bell.is_single ? VC_AT_LEVEL(vc_bell_floats, context->isa)
                                                     : VC_AT_LEVEL(vc_bell_doubles, context->isa),
                                    &t);
    }
    vc_release(context, (void *)t.bell.factors);
    return status;
}
