/* The reference of Canny's detector: it smooths the image, finds the ridges of the gradient's
 * magnitude (non-maximum suppression), and follows chains of ridges from the strong ones
 * (hysteresis). */
#include "ops/edges/definition.h"

#define TILE 64
#define MOST_PATCHES 64
#define VERIFY_NANOSECONDS 1e8

/* The number of doubles of scratch that classify_tile needs. */
static int64_t room_for(const vc_edge_spec *spec) {
    const int64_t side = TILE + 4;
    return (side + 2 * (int64_t)spec->radius) * (side + 1) + side * side * 4;
}

static double smooth(const vc_grid *grid, const double *center, int64_t step) {
    const vc_edge_spec *spec = grid->plan;
    double sum = *center;
    for (int i = 0; spec->radius && i <= spec->radius; i++) {
        const double weight = vc_type_fits_float(grid->source.type)
                                  ? ((const float *)spec->weights)[i]
                                  : ((const double *)spec->weights)[i];
        const double pixels = i ? vc_edge_round(grid, center[-i * step] + center[i * step]) : sum;
        const double term = vc_edge_round(grid, weight * pixels);
        sum = i ? vc_edge_round(grid, sum + term) : term;
    }
    return sum;
}

/* Smooths a box and a margin of 2 pixels into `image`, first along rows and then along columns.
 * Returns false when the call was cancelled. */
static bool smooth_box(const vc_grid *grid, const vc_box *box, vc_worker *worker, double *room,
                       double *image) {
    const int64_t radius = ((const vc_edge_spec *)grid->plan)->radius;
    const int64_t cols = box->cols + 4;
    double *line = room;
    double *rows = line + cols + 2 * radius;
    for (int64_t y = 0; y < box->rows + 4 + 2 * radius; y++) {
        if (radius > 16 && vc_worker_cancelled(worker)) {
            return false;
        }
        for (int64_t x = 0; x < cols + 2 * radius; x++) {
            line[x] = vc_edge_pixel(grid, box->layer, box->row - 2 - radius + y,
                                    box->col - 2 - radius + x);
        }
        for (int64_t x = 0; x < cols; x++) {
            rows[y * cols + x] = smooth(grid, line + radius + x, 1);
        }
    }
    for (int64_t i = 0; i < (box->rows + 4) * cols; i++) {
        image[i] = smooth(grid, rows + radius * cols + i, cols);
    }
    return true;
}

static bool is_ridge(const vc_grid *grid, const vc_gradient *g, int64_t pitch) {
    const double m = g->magnitude;
    const double rise = vc_edge_round(grid, fabs(g->x) * (VC_TAN_SECTOR / 32768.0));
    if (fabs(g->y) < rise) {
        return m > g[-1].magnitude && m >= g[1].magnitude;
    }
    if (vc_edge_round(grid, fabs(g->y) - vc_edge_round(grid, 2 * fabs(g->x))) > rise) {
        return m > g[-pitch].magnitude && m >= g[pitch].magnitude;
    }
    const int64_t step = (g->x < 0) == (g->y < 0) ? pitch + 1 : pitch - 1;
    return m > g[-step].magnitude && m > g[step].magnitude;
}

/* Writes the class of each pixel of a box of up to TILE × TILE. */
static void classify_tile(const vc_grid *grid, const void *classes, const vc_box *box,
                          vc_worker *worker) {
    double *room = (double *)worker->scratch;
    const vc_edge_spec *spec = grid->plan;
    const int64_t pitch = box->cols + 4;
    const int64_t cells = (box->rows + 4) * pitch;
    vc_gradient *gradients = (vc_gradient *)(room + cells);
    if (!smooth_box(grid, box, worker, room + 4 * cells, room)) {
        return;
    }
    for (int64_t y = -1; y <= box->rows; y++) {
        for (int64_t x = -1; x <= box->cols; x++) {
            const int64_t at = (y + 2) * pitch + x + 2;
            gradients[at] = vc_edge_gradient(grid, room + at, pitch);
            if (isnan(gradients[at].magnitude) || !vc_in_frame(spec, box->row + y, box->col + x)) {
                gradients[at].magnitude = 0;
            }
        }
    }
    for (int64_t y = 0; y < box->rows; y++) {
        for (int64_t x = 0; x < box->cols; x++) {
            const vc_gradient *g = &gradients[(y + 2) * pitch + x + 2];
            const bool counts = g->magnitude > spec->low && is_ridge(grid, g, pitch);
            *(uint8_t *)vc_target_at(classes, box->layer, box->row + y, box->col + x) =
                !counts                     ? VC_NO_EDGE
                : g->magnitude > spec->high ? VC_STRONG
                                            : VC_WEAK;
        }
    }
}

static uint8_t *class_of(const vc_target *classes, int64_t layer, int64_t index) {
    const int64_t cols = classes->box.cols;
    return (uint8_t *)vc_cell_at(&classes->cells, layer, index / cols, index % cols);
}

vicinal_status vc_follow_chains(vicinal_context *context, const vc_target *classes, int64_t layer,
                                bool wrap_x, int64_t *stack) {
    const int64_t rows = classes->box.rows;
    const int64_t cols = classes->box.cols;
    int64_t count = 0;
    for (int64_t i = 0; i < rows * cols; i++) {
        if (*class_of(classes, layer, i) == VC_STRONG) {
            stack[count++] = i;
        }
    }
    for (int64_t steps = 0; count > 0; steps++) {
        const int64_t at = stack[--count];
        for (int64_t y = vc_max(at / cols - 1, 0); y < vc_min(at / cols + 2, rows); y++) {
            for (int64_t near = at % cols - 1; near < at % cols + 2; near++) {
                const int64_t x = vc_modulo(near, cols);
                if ((wrap_x || x == near) && *class_of(classes, layer, y * cols + x) == VC_WEAK) {
                    *class_of(classes, layer, y * cols + x) = VC_STRONG;
                    stack[count++] = y * cols + x;
                }
            }
        }
        VC_TRY(steps % 65536 ? VICINAL_OK : vc_poll(context, 1));
    }
    for (int64_t i = 0; i < rows * cols; i++) {
        *class_of(classes, layer, i) = *class_of(classes, layer, i) == VC_STRONG ? 255 : 0;
    }
    return VICINAL_OK;
}

static vicinal_status classify(vicinal_context *context, const vc_grid *grid,
                               const vc_target *classes) {
    vc_grid slow = *grid;
    slow.cpu_cost = grid->reference_cost;
    slow.targets[0] = *classes;
    return vc_grid_tiles(context, &slow, TILE, TILE, (size_t)room_for(grid->plan) * sizeof(double),
                         classify_tile, classes);
}

vicinal_status vc_canny_reference(vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    VC_TRY(classify(context, grid, &grid->targets[0]));
    int64_t *stack = vc_allocate(context, (size_t)(box->rows * box->cols) * sizeof *stack);
    vicinal_status status = stack ? VICINAL_OK : VICINAL_ERROR_MEMORY;
    for (int64_t layer = 0; layer < box->layers && status == VICINAL_OK; layer++) {
        status = vc_follow_chains(context, &grid->targets[0], layer, false, stack);
    }
    vc_release(context, stack);
    return status;
}

/* Whether a pixel of a patch has neighbors in the image beyond it. */
static bool is_on_rim(const vc_box *whole, const vc_box *patch, const vc_box *cell) {
    return (cell->row == patch->row && cell->row > 0) ||
           (cell->col == patch->col && cell->col > 0) ||
           (cell->row + 1 == patch->row + patch->rows && cell->row + 1 < whole->rows) ||
           (cell->col + 1 == patch->col + patch->cols && cell->col + 1 < whole->cols);
}

/* Checks the result within one patch. A weak pixel on the patch's rim may be joined to a strong one
 * outside, so there the result is taken on trust. */
static vicinal_status check_patch(vicinal_context *context, const vc_grid *grid,
                                  const vc_box *patch) {
    const vc_target *target = &grid->targets[0];
    uint8_t classes[TILE * TILE] = {0};
    const vc_target expected = {{(char *)classes, 0, patch->cols, 1}, *patch, VICINAL_UINT8};
    VC_TRY(classify(context, grid, &expected));
    for (int64_t i = 0; i < patch->rows * patch->cols; i++) {
        const vc_box cell = vc_box_piece(patch, 1, 1, 1, i);
        if (*class_of(&expected, 0, i) == VC_WEAK && is_on_rim(&target->box, patch, &cell) &&
            *vc_target_at(target, cell.layer, cell.row, cell.col)) {
            classes[i] = VC_STRONG;
        }
    }
    VC_TRY(vc_follow_chains(context, &expected, 0, false, (int64_t *)context->scratch.data));
    for (int64_t i = 0; i < patch->rows * patch->cols; i++) {
        const vc_box cell = vc_box_piece(patch, 1, 1, 1, i);
        VC_TRY(vc_verify_cell(context, target, &cell, &classes[i]));
        context->report.verified++;
    }
    return VICINAL_OK;
}

/* Checks patches from the first corner to the last. Their size is odd, so that their sides do not
 * coincide with those of the tuned paths' tiles. */
vicinal_status vc_canny_verify(vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    const int64_t side = TILE - 3;
    const int64_t patches = vc_box_pieces(box, 1, side, side);
    const int64_t affordable = (int64_t)(VERIFY_NANOSECONDS / grid->reference_cost) / side / side;
    const int64_t count = vc_min(patches, vc_clamp(affordable, 2, MOST_PATCHES));
    for (int64_t i = 0; i < count; i++) {
        const vc_box patch =
            vc_box_piece(box, 1, side, side, i * (patches - 1) / vc_max(count - 1, 1));
        VC_TRY(check_patch(context, grid, &patch));
    }
    return VICINAL_OK;
}
