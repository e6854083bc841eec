/* The gradient in a volume on the CPU. A tile walks through its layers with the last three loaded.
 */
#include "ops/edges/volume/gradient.h"

typedef double real;
#include "sums/volume/real_rows.h"

/* `layers` point at the row above the results'. */
VC_INLINE void find_row(vc_slope_spec spec, vc_edge_result result, bool is_l2,
                        const double *const layers[3], int64_t cols, vc_slope_scratch *s) {
    VC_INDEPENDENT for (int64_t x = 0; x < cols; x++) {
        double cells[27];
        VC_UNROLL for (int i = 0; i < 27; i++) {
            cells[i] = layers[i / 9][x + (int64_t)(i / 3 % 3 * VC_SLOPE_PITCH + i % 3)];
        }
        const vc_slope g = vc_slope_of(&spec.plane, cells);
        s->results[0][x] = vc_first_result(&spec, result, is_l2, g);
        s->results[1][x] = g.y;
    }
}

static void find_results(const vc_slope_spec *spec, const double *const layers[3], int64_t cols,
                         vc_slope_scratch *s) {
    const vc_edge_result result = spec->plane.result;
    if (result == VC_GRADIENT) {
        find_row(*spec, VC_GRADIENT, false, layers, cols, s);
        return;
    }
    if (spec->plane.is_l2) {
        find_row(*spec, VC_MAGNITUDE, true, layers, cols, s);
    } else {
        find_row(*spec, VC_MAGNITUDE, false, layers, cols, s);
    }
    for (int64_t x = 0; result == VC_THRESHOLD && x < cols; x++) {
        s->results[0][x] = vc_slope_edge(spec, s->results[0][x]);
    }
}

VC_INLINE void convert_row(const double *restrict values, int64_t count, vicinal_type type,
                           char *restrict out) {
    for (int64_t x = 0; x < count; x++) {
        vc_store_slope(out + x * vc_type_size(type), type, values[x]);
    }
}

static void store_row(const vc_slope_spec *spec, const vc_target *target, const int64_t at[3],
                      double *values, int64_t count, char *spare) {
    for (int64_t x = 0; spec->front && x < count; x++) {
        values[x] = vc_in_volume_frame(spec, at[0], at[1], at[2] + x) ? values[x] : 0;
    }
    char *out = vc_target_row(target, at[0], at[1], at[2], spare);
#define CONVERT(type) convert_row(values, count, type, out)
    VC_WITH_TYPE(target->type, CONVERT)
#undef CONVERT
    vc_target_commit(target, at[0], at[1], at[2], out, count);
}

void VC_THIS_LEVEL(vc_volume_slopes)(const vc_grid *grid, const void *setup, const vc_box *tile,
                                     vc_worker *worker) {
    (void)setup;
    const vc_voxels voxels = vc_slope_voxels(grid);
    vc_slope_scratch *s = (vc_slope_scratch *)worker->scratch;
    for (int64_t n = 0; n < tile->layers + 2 && !vc_worker_cancelled(worker); n++) {
        const vc_box box = {tile->layer + n - 1, tile->row - 1, tile->col - 1, 1,
                            tile->rows + 2,      tile->cols + 2};
        load_plane(&voxels, box, (row_form){NAN, false}, s->spare, VC_SLOPE_PITCH,
                   s->values[n % 3][0]);
        for (int64_t row = 0; n >= 2 && row < tile->rows; row++) {
            const double *const layers[3] = {s->values[(n + 1) % 3][row],
                                             s->values[(n + 2) % 3][row], s->values[n % 3][row]};
            find_results(grid->plan, layers, tile->cols, s);
            for (int i = 0; i < grid->target_count; i++) {
                store_row(grid->plan, &grid->targets[i],
                          (const int64_t[]){box.layer - 1, tile->row + row, tile->col},
                          s->results[i], tile->cols, s->spare);
            }
        }
    }
}
