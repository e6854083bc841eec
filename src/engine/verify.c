/* Running the reference, and spot checks of a finished call against it. */
#include "base/random.h"
#include "engine/grid.h"

#include <stdio.h>

#define TASK_NANOSECONDS 1e6
#define MOST_SAMPLES 4096
#define LEAST_SAMPLES 16
/* A region gets one sample for this many cells, so that many small regions cost what a large one
 * does. */
#define REGION_CELLS 256
#define SAMPLE_NANOSECONDS 1e8 /* the reference's time to spend on one call */

static void reference_tile(const vc_grid *grid, const void *setup, const vc_box *tile,
                           vc_worker *worker) {
    (void)setup;
    for (int64_t x = tile->col; x < tile->col + tile->cols; x++) {
        grid->paths->reference(grid, tile->layer, tile->row, x, worker);
    }
}

vicinal_status vc_grid_reference(vicinal_context *context, const vc_grid *grid) {
    if (!grid->paths->reference) {
        return grid->paths->whole_reference(context, grid);
    }
    vc_grid slow = *grid;
    slow.cpu_cost = grid->reference_cost;
    const int64_t cols = (int64_t)fmax(1, TASK_NANOSECONDS / grid->reference_cost);
    return vc_grid_tiles(context, &slow, 1, cols, grid->reference_scratch, reference_tile, NULL);
}

bool vc_cells_agree(const char *a, const char *b, vicinal_type type) {
    const vicinal_type part = vc_part_type(type);
    const int size = vc_type_size(part);
    bool agree = true;
    for (int at = 0; at < vc_type_size(type); at += size) {
        const uint64_t a_bits = vc_read_bits(a + at, size);
        const uint64_t b_bits = vc_read_bits(b + at, size);
        agree &=
            a_bits == b_bits || (vc_bits_are_nan(a_bits, part) && vc_bits_are_nan(b_bits, part));
    }
    return agree;
}

double vc_cell_value(const void *cell, vicinal_type type) {
    const int size = vc_type_size(vc_part_type(type));
    return vc_bits_value(vc_read_bits((const char *)cell + vc_type_size(type) - size, size),
                         vc_part_type(type));
}

static vicinal_status compare_cell(vicinal_context *context, const vc_target *target,
                                   const vc_box *cell, const void *expected, bool names_layer) {
    const vicinal_type type = target->type;
    const char *found = vc_target_at(target, cell->layer, cell->row, cell->col);
    if (vc_cells_agree(found, expected, type)) {
        return VICINAL_OK;
    }
    char layer[32] = "";
    if (names_layer) {
        snprintf(layer, sizeof layer, "layer %lld, ", (long long)cell->layer);
    }
    return VC_FAIL(
        context, VICINAL_ERROR_MISMATCH,
        "verify failed at %srow %lld, column %lld: %s on %s gave %.17g, the reference %.17g", layer,
        (long long)cell->row, (long long)cell->col, vicinal_context_report(context)->kernel,
        context->report.device, vc_cell_value(found, type), vc_cell_value(expected, type));
}

vicinal_status vc_verify_cell(vicinal_context *context, const vc_target *target, const vc_box *cell,
                              const void *expected) {
    return compare_cell(context, target, cell, expected, false);
}

static vicinal_status check_cell(vicinal_context *context, const vc_grid *grid,
                                 const vc_box *cell) {
    uint64_t expected[VC_MAX_OUTPUTS] = {0};
    vc_grid one = *grid;
    for (int i = 0; i < grid->target_count; i++) {
        one.targets[i].cells.data = (char *)&expected[i];
        one.targets[i].box = *cell;
    }
    VC_TRY(vc_grid_reference(context, &one));
    for (int i = 0; i < grid->target_count; i++) {
        VC_TRY(
            compare_cell(context, &grid->targets[i], cell, &expected[i], vc_grid_is_volume(grid)));
    }
    context->report.verified++;
    return VICINAL_OK;
}

/* Takes four corners of a batch or all eight of a volume, and one cell at random from each of many
 * equal stretches of the box. */
vicinal_status vc_grid_verify(vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    const int64_t cells = vc_box_pieces(box, 1, 1, 1);
    const int64_t area = box->rows * box->cols;
    const int64_t corners[8] = {
        0,        box->cols - 1, cells - box->cols,           cells - 1, area - box->cols,
        area - 1, cells - area,  cells - area + box->cols - 1};
    const int corner_count = vc_grid_is_volume(grid) ? 8 : 4;
    const bool is_region = box->layers < grid->z.whole || box->rows < grid->source.y.whole ||
                           box->cols < grid->source.x.whole;
    const int64_t affordable = vc_min((int64_t)(SAMPLE_NANOSECONDS / grid->reference_cost),
                                      is_region ? cells / REGION_CELLS : cells);
    const int64_t stretch = vc_ceil_div(cells, vc_clamp(affordable, LEAST_SAMPLES, MOST_SAMPLES));
    for (int i = 0; i < corner_count && stretch > 1; i++) {
        const vc_box cell = vc_box_piece(box, 1, 1, 1, corners[i]);
        VC_TRY(check_cell(context, grid, &cell));
    }
    vc_random random = {(uint64_t)(box->layer + box->row)};
    for (int64_t start = 0; start < cells; start += stretch) {
        const int64_t index = vc_random_between(&random, start, vc_min(start + stretch, cells) - 1);
        const vc_box cell = vc_box_piece(box, 1, 1, 1, index);
        VC_TRY(check_cell(context, grid, &cell));
    }
    return VICINAL_OK;
}
