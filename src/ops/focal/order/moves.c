/* Lists a window's cells as offsets in a tile: all of them, those that enter and leave when it
 * moves, and those that a quad's windows share. */
#include "ops/focal/order/order.h"

/* The first of a context's stores, which no other part of a focal call uses. */
#define MOVES_STORE 0

static int32_t *list_run(int32_t *list, int64_t first, int64_t end) {
    for (int64_t offset = first; offset < end; offset++) {
        *list++ = (int32_t)offset;
    }
    return list;
}

vicinal_status vc_list_moves(vicinal_context *context, const vc_grid *grid, int64_t rows,
                             int64_t pitch, size_t tile_bytes, vc_moves *moves) {
    const vc_focal_plan *plan = grid->plan;
    const vc_footprint *f = &plan->footprint;
    if (rows * pitch > 1 << 30) {
        return VC_BAD_ARGUMENT(
            context,
            "window is too large for this statistic: the limit is about 30000 cells a side");
    }
    const bool has_entropy = plan->spec.stat == VICINAL_STAT_SHANNON;
    size_t bytes = 0;
    char *memory = NULL;
    moves->list_bytes =
        (f->cells + 2 * ((size_t)f->turnover + (size_t)f->span_count)) * sizeof(int32_t);
    moves->entropy_bytes = has_entropy ? (f->cells + (size_t)1) * sizeof(int64_t) : 0;
    vc_take_room(&bytes, (int64_t)moves->list_bytes);
    const size_t entropy_at = vc_take_room(&bytes, (int64_t)moves->entropy_bytes);
    VC_TRY(vc_window_afford(context, bytes + tile_bytes));
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, MOVES_STORE, bytes, &memory));

    int32_t *cells = (int32_t *)memory;
    int32_t *down[2] = {cells + f->cells, cells + f->cells + f->turnover};
    int32_t *right[2] = {down[1] + f->turnover, down[1] + f->turnover + f->span_count};
    int64_t *entropy = (int64_t *)(memory + entropy_at);
    moves->cells = cells;
    moves->down = (vc_move_lists){(int32_t)f->turnover, down[0], down[1]};
    moves->right = (vc_move_lists){f->span_count, right[0], right[1]};
    moves->entropy = entropy;
    for (int32_t i = 0; i < f->span_count; i++) {
        const vc_corner_pair ends = vc_span_ends(f, f->spans[i]);
        const int64_t row = (ends.row - 1) * pitch;
        cells = list_run(cells, row + ends.minus, row + ends.plus);
        right[0][i] = (int32_t)(row + ends.plus - 1);
        right[1][i] = (int32_t)(row + ends.minus - 1);
    }
    for (int32_t i = 0; i < f->pair_count; i++) {
        const vc_corner_pair pair = f->pairs[i];
        const int64_t row = (pair.row - 1) * pitch;
        const bool leaves = pair.plus < pair.minus;
        down[leaves] = list_run(down[leaves], row + vc_min(pair.plus, pair.minus),
                                row + vc_max(pair.plus, pair.minus));
    }
    for (uint32_t n = 0; has_entropy && n <= f->cells; n++) {
        entropy[n] = vc_entropy_term(n, f->cells);
    }
    return VICINAL_OK;
}

/* A binary search, for `cells` in ascending order. */
static bool holds(const int32_t *cells, uint32_t count, int32_t offset) {
    for (; count > 1; count -= count / 2) {
        cells += cells[count / 2] <= offset ? count / 2 : 0;
    }
    return *cells == offset;
}

bool vc_list_quads(const int32_t *cells, uint32_t count, int32_t pitch, vc_quads *q) {
    const int32_t shifts[4] = {0, 1, pitch, pitch + 1};
    for (int w = 0; w < 4; w++) {
        q->own_count = q->common_count = 0;
        for (uint32_t i = 0; i < count; i++) {
            const int32_t offset = cells[i] + shifts[w];
            int windows = 0;
            for (int k = 0; k < 4; k++) {
                windows += holds(cells, count, offset - shifts[k]);
            }
            if (windows == 4 ? q->common_count == VC_MOST_COMMON : q->own_count == VC_MOST_OWN) {
                return false;
            }
            *(windows == 4 ? &q->common[q->common_count++] : &q->own[w][q->own_count++]) = offset;
        }
    }
    return true;
}
