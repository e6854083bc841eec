/* Chooses the size of a transform, and makes its tables. */
#include "sums/transform/transform.h"

#include <vicinal/system.h>

#define GENERATOR 3 /* of the prime's multiplicative group */
#define LEAST_SIDE 32
#define MOST_SIDE 32768
#define LEAST_PIECE_BITS 8
#define FEW_PAIRS 100 /* taps always win up to these */
#define RESULT_COST 2 /* of keeping a pass's sums in a plane */
#define USUAL_BYTES ((size_t)1 << 30)

static uint32_t product(uint64_t a, uint64_t b) { return (uint32_t)(a * b % VC_PRIME); }

static uint32_t power(uint32_t base, uint64_t exponent) {
    uint32_t result = 1;
    for (; exponent > 0; exponent /= 2, base = product(base, base)) {
        result = exponent % 2 ? product(result, base) : result;
    }
    return result;
}

static uint32_t inverse_of(uint32_t value) { return power(value, VC_PRIME - 2); }

static int64_t table_length(const vc_transform *t) { return vc_max(t->rows, t->cols) / 2; }

size_t vc_transform_bytes(const vc_transform *t) {
    return (size_t)(VC_CACHE_LINE + vc_plane_bytes(t) +
                    2 * table_length(t) * (int64_t)sizeof(vc_twiddle));
}

/* The nanoseconds of one pass over a tile. */
static double pass_cost(const vc_transform *t) {
    const int64_t points = t->rows * t->cols;
    return (double)points * (1.5 + 0.2 * vc_bit_length((uint64_t)points) + (points > 1 << 20));
}

double vc_choose_transform(const vicinal_context *context, const vc_grid *grid, double passes,
                           int64_t result_bytes, vc_transform *best) {
    const vc_footprint *footprint = &((const vc_focal_plan *)grid->plan)->footprint;
    const vc_box *box = &grid->targets->box;
    const int64_t threads = vc_grid_threads(context, grid);
    const size_t budget = context->memory ? context->memory : USUAL_BYTES;
    vc_transform t = {.piece_bits =
                          vc_bit_length(VC_PRIME / 2 / vc_max(footprint->turnover, 1)) - 1};
    double least = INFINITY;
    if (footprint->pair_count <= FEW_PAIRS || t.piece_bits < LEAST_PIECE_BITS) {
        return least;
    }
    for (t.rows = LEAST_SIDE; t.rows <= MOST_SIDE; t.rows *= 2) {
        for (t.cols = LEAST_SIDE; t.cols <= MOST_SIDE; t.cols *= 2) {
            const int64_t rows = vc_min(t.rows - 2 * grid->reach_rows, box->rows);
            const int64_t cols = vc_min(t.cols - 2 * grid->reach_cols - 1, box->cols);
            const int64_t own =
                vc_plane_bytes(&t) + vc_line_bytes(&t) + rows * (cols + 128) * result_bytes;
            if (rows < 1 || cols < 1 || vc_transform_bytes(&t) + (size_t)own > budget) {
                continue;
            }
            const int64_t busy = vc_min((int64_t)(budget - vc_transform_bytes(&t)) / own, threads);
            const int64_t rounds = vc_ceil_div(vc_box_pieces(box, 1, rows, cols), threads);
            const double cost = busy < threads
                                    ? INFINITY
                                    : pass_cost(&t) * (passes * (double)(rounds * threads) + 0.6);
            *best = cost < least ? t : *best;
            least = fmin(cost, least);
        }
    }
    return least / (double)vc_box_pieces(box, 1, 1, 1) + RESULT_COST * passes;
}

/* Block k of any level splits by entry k, which is a root of unity to the power of k's reversed
 * bits. */
static void fill_table(uint32_t generator, int64_t length, vc_twiddle *table) {
    table[0].factor = 1;
    for (int64_t done = 1; done < length; done *= 2) {
        const uint32_t root = power(generator, (VC_PRIME - 1) / (4 * (uint64_t)done));
        for (int64_t k = 0; k < done; k++) {
            table[done + k].factor = product(table[k].factor, root);
        }
    }
    for (int64_t k = 0; k < length; k++) {
        table[k].quotient = (uint32_t)(((uint64_t)table[k].factor << 32) / VC_PRIME);
    }
}

/* The spectrum carries the inverse's scale, and the 2^32 that Montgomery's product takes off. */
vicinal_status vc_prepare_transform(vicinal_context *context, const vc_footprint *footprint,
                                    char *memory, vc_transform *t) {
    const vc_spectrum_job job = {t, footprint,
                                 product(power(2, 32), inverse_of(product(t->rows, t->cols)))};
    const int threads = vc_threads_for(context, pass_cost(t) / 2);
    const vc_part all = context->part;
    t->spectrum = memory + -(uintptr_t)memory % VC_CACHE_LINE;
    t->forward = (vc_twiddle *)(t->spectrum + vc_plane_bytes(t));
    t->inverse = t->forward + table_length(t);
    fill_table(GENERATOR, table_length(t), t->forward);
    fill_table(inverse_of(GENERATOR), table_length(t), t->inverse);
    context->part.share = 0;
    vicinal_status status =
        vc_parallel(context, threads, t->rows / VC_MOST_LANES, (size_t)vc_line_bytes(t),
                    VC_AT_LEVEL(vc_spectrum_rows, context->isa), &job);
    if (status == VICINAL_OK) {
        status = vc_parallel(context, threads, t->cols / VC_MOST_LANES, 0,
                             VC_AT_LEVEL(vc_spectrum_columns, context->isa), &job);
    }
    context->part = all;
    return status;
}
