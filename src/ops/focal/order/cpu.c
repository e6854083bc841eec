/* The CPU path of the order statistics. Its tiles are small enough that their values span a short
 * range and their ranks stay in the cache, and large enough that the halo is not most of the
 * work. */
#include "ops/focal/order/cpu.h"

#include "base/rows.h"
#include "ops/focal/order/squares.h"
#include "sums/squares/tiles.h"

#define MOST_PIVOT_REACH 63 /* the difference of two places then fits a signed byte */
#define FEW_VALUES 24
#define SAMPLES 1024

static void lay_out(const vc_grid *grid, int64_t rows, int64_t cols, vc_order_setup *s) {
    s->rows = rows;
    s->cols = cols;
    s->pitch = vc_round_up(cols, 2) + 2 * grid->reach_cols;
    s->result_pitch = vc_round_up(cols, VC_RIBBON_BYTES);
    const int64_t cells = (rows + 2 * grid->reach_rows) * s->pitch + 2 * VC_RIBBON_BYTES;
    const int64_t tally = vc_has_wide_tallies(&((const vc_focal_plan *)grid->plan)->spec) ? 4 : 2;
    s->bytes = 0;
    s->raw = vc_take_room(&s->bytes, vc_row_buffer_size(s->pitch));
    s->keys = vc_take_room(&s->bytes, 8 * cells);
    s->spare = vc_take_room(&s->bytes, 8 * vc_max(cells, 2 * s->result_pitch));
    s->entries = vc_take_room(
        &s->bytes, 8 * vc_max(cells, (VC_MOST_COMMON + VC_MOST_OWN + 2) * VC_RIBBON_BYTES / 2));
    s->valid = vc_take_room(&s->bytes, cells);
    s->ids = vc_take_room(&s->bytes, 4 * cells);
    s->table =
        vc_take_room(&s->bytes, vc_max(4 * vc_max(VC_TABLE_FOR_A_CELL * cells, VC_LEAST_TABLE),
                                       s->has_histograms * (s->pitch + 1) * VC_MOST_BINS));
    s->results = vc_take_room(&s->bytes, VC_RESULT_TALLIES * tally * rows * s->result_pitch);
    s->row = vc_take_room(&s->bytes, 28 * s->result_pitch);
}

static void list_exchanges(vc_network *network, int items) {
    network->items = items;
#define LIST(i, j)                                                                                 \
    (network->exchanges[network->count][0] = (uint8_t)(i),                                         \
     network->exchanges[network->count++][1] = (uint8_t)(j))
    VC_SORTING_NETWORK(items, LIST);
#undef LIST
}

/* The least square of a distance outside the window, if it is a disc; else 0. */
static int32_t disc_limit(const vc_footprint *f) {
    int32_t most = 0;
    uint32_t cells = 0;
    for (int32_t i = 0; i < f->span_count; i++) {
        const vc_span span = f->spans[i];
        most = (int32_t)vc_max(most, span.dy * span.dy +
                                         vc_max(span.first * span.first, span.last * span.last));
    }
    for (int32_t dy = -(int32_t)sqrt(most); dy * dy <= most; dy++) {
        cells += 2 * (uint32_t)sqrt(most - dy * dy) + 1;
    }
    return cells == f->cells ? most + 1 : 0;
}

/* Whether a sample of the cells has so few values that planes will serve most tiles. */
static bool seem_few(const vc_source *source, int64_t layer) {
    const int64_t count = source->y.length * source->x.length;
    uint64_t seen[FEW_VALUES + 1];
    int found = 0;
    for (int64_t i = 0; i < count && found <= FEW_VALUES; i += count / SAMPLES | 1) {
        int at = 0;
        seen[found] = vc_read_bits(
            vc_cell_at(&source->cells, layer, i / source->x.length, i % source->x.length),
            vc_type_size(source->type));
        while (seen[at] != seen[found]) {
            at++;
        }
        found += at == found;
    }
    return found <= FEW_VALUES;
}

/* Pivots need small tiles, whose halos would slow the planes of a large window. */
static void choose_pivots(const vc_grid *grid, vc_order_setup *s) {
    const vc_footprint *f = &((const vc_focal_plan *)grid->plan)->footprint;
    const int64_t reach = vc_max(grid->reach_rows, grid->reach_cols);
    const bool is_rectangle = f->cells == (2 * grid->reach_rows + 1) * (2 * grid->reach_cols + 1);
    if (reach <= MOST_PIVOT_REACH && f->cells > VC_ALWAYS_SORTED &&
        (reach <= MOST_PIVOT_REACH / 2 || is_rectangle ||
         !seem_few(&grid->source, grid->targets->box.layer))) {
        s->has_histograms = is_rectangle;
        s->disc_limit = is_rectangle ? 0 : disc_limit(f);
        s->has_pivots = is_rectangle || s->disc_limit;
    }
}

static vicinal_status run_tiles(vicinal_context *context, const vc_grid *grid) {
    const vc_focal_plan *plan = grid->plan;
    const vc_box *box = &grid->targets[0].box;
    const int threads = vc_grid_threads(context, grid);
    const bool is_quantile = vc_is_quantile(plan->spec.stat);
    const uint32_t most_sorted =
        vc_type_size(grid->source.type) == 8 ? VC_ALWAYS_SORTED : VC_MOST_COMMON + VC_MOST_OWN;
    const bool sorts = is_quantile && plan->spec.cells > 1 && plan->spec.cells <= most_sorted;
    vc_order_setup setup = {.context = context};
    if (is_quantile) {
        choose_pivots(grid, &setup);
    }
    /* Floats are usually all different, so their quantiles use small tiles, which have few
     * ranks. */
    const int64_t least =
        is_quantile && !sorts && !setup.has_pivots && vc_type_is_float(grid->source.type) ? 48
                                                                                          : 128;
    const int64_t most = setup.has_pivots ? least : 512; /* a place is a byte */
    int64_t rows = vc_min(vc_clamp(4 * grid->reach_rows, least, most), box->rows);
    int64_t cols = vc_clamp(4 * grid->reach_cols, least, most);
    cols = vc_min(sorts                    ? VC_RIBBON_BYTES
                  : cols > VC_RIBBON_BYTES ? cols / VC_RIBBON_BYTES * VC_RIBBON_BYTES
                                           : cols,
                  box->cols);
    for (;; *(rows >= cols ? &rows : &cols) /= 2) {
        lay_out(grid, rows, cols, &setup);
        const bool is_too_large =
            context->memory && setup.bytes * (size_t)threads > context->memory;
        if ((!is_too_large && vc_box_pieces(box, 1, rows, cols) >= threads) ||
            vc_max(rows, cols) <= 32) {
            break;
        }
    }
    VC_TRY(vc_list_moves(context, grid, rows + 2 * grid->reach_rows, setup.pitch, setup.bytes,
                         &setup.moves));
    setup.may_sort = sorts && vc_list_quads(setup.moves.cells, plan->spec.cells,
                                            (int32_t)setup.pitch, &setup.quads);
    if (setup.may_sort) {
        list_exchanges(&setup.networks[0], setup.quads.common_count);
        list_exchanges(&setup.networks[1], setup.quads.own_count);
    }
    return vc_grid_tiles_by_rows(context, grid, rows, cols, setup.bytes,
                                 VC_AT_LEVEL(vc_order_tile_run, context->isa), &setup);
}

vicinal_status vc_order_cpu(vicinal_context *context, const vc_grid *grid) {
    if (!vc_has_square_medians(grid)) {
        return run_tiles(context, grid);
    }
    vc_note_method(context, "square_medians");
    return vc_run_squares(context, grid, VC_AT_LEVEL(vc_square_medians, context->isa), 0, NULL);
}
