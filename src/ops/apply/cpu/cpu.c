/* Chooses the size of the CPU's tiles, and the steps of a pass. A tile takes several steps
 * ("fused") while it lies in the cache. */
#include "ops/apply/cpu/cpu.h"

#define FUSED_REACH 20 /* radius times steps, for one pass */
#define FUSED_BYTES (640 << 10)
#define FUSED_ROW_BYTES 4096
#define SINGLE_BYTES (512 << 10)
#define SINGLE_ROW_BYTES 16384
#define VOLUME_REACH 10
#define SHARED_CACHE_BYTES (16 << 20) /* for the rings of all threads */
#define LEAST_RING_BYTES (2 << 20)    /* of one thread */
#define SINGLE_LAYER_BYTES (96 << 10)
#define LEAST_COLS 64
#define TILES_FOR_A_THREAD 4

static int64_t rows_radius(const vc_grid *grid) {
    const vc_axis *y = &grid->source.y;
    const bool repeats = y->border != VICINAL_BORDER_CONSTANT && y->border != VICINAL_BORDER_SKIP;
    return y->whole == 1 && repeats ? 0 : ((const vc_rule_plan *)grid->plan)->radius_rows;
}

/* Lays out a thread's scratch. An updated source's copy also holds the state between steps, which
 * moves up by the radius plus one row at each step, so it has spare rows above it. */
static void lay_out(const vc_grid *grid, vc_rule_tiling *tiling) {
    const vc_rule_plan *plan = grid->plan;
    const int64_t rows = tiling->rows + 2 * plan->steps * tiling->radius_rows;
    const int64_t cols = tiling->cols + 2 * plan->steps * plan->radius_cols;
    tiling->bytes = 0;
    for (int n = 0; n <= grid->other_count; n++) {
        tiling->pitches[n] = vc_odd_pitch(cols * vc_rule_source_size(grid, n));
        tiling->sheet_bytes[n] = vc_odd_pitch(rows * tiling->pitches[n]);
        const bool moves_up = !plan->is_volume && (plan->is_updated >> n & 1);
        const int64_t spare =
            moves_up ? (plan->steps - 1) * (tiling->radius_rows + 1) * tiling->pitches[n] : 0;
        const int64_t sheets = plan->is_volume ? vc_rule_rings(plan, n) * tiling->ring + 1 : 1;
        tiling->copies[n] =
            (size_t)spare + vc_take_room(&tiling->bytes, spare + sheets * tiling->sheet_bytes[n] +
                                                             VC_RULE_ALIGNMENT);
    }
    for (int f = 0; f < plan->field_count; f++) {
        tiling->result_rows[f] =
            vc_take_room(&tiling->bytes, tiling->cols * vc_type_size(plan->fields[f].target.type));
    }
    tiling->offsets =
        vc_take_room(&tiling->bytes, (grid->other_count + 1) * (2 * plan->radius_layers + 1) *
                                         (int64_t)sizeof(int64_t));
}

static int64_t even_share(int64_t length, int64_t most, int64_t multiple) {
    const int64_t share = vc_ceil_div(length, vc_ceil_div(length, vc_max(most, 1)));
    return vc_min(vc_round_up(share, multiple), length);
}

/* The bytes of all sources in one layer of a tile. The rings of a volume are read as quickly from
 * the shared cache as from the core's own, so they are large, for the sake of small halos. */
static int64_t layer_bytes(const vc_rule_plan *plan, const vc_rule_tiling *tiling, int threads) {
    const int64_t rings = vc_max(SHARED_CACHE_BYTES / vc_max(threads, 2), LEAST_RING_BYTES);
    if (plan->steps == 1) {
        return plan->is_volume ? vc_min(SINGLE_LAYER_BYTES, rings / tiling->ring) : SINGLE_BYTES;
    }
    return plan->radius_layers ? rings / (2 * tiling->ring) : FUSED_BYTES;
}

static vicinal_status take_pass(vicinal_context *context, const vc_grid *grid, vc_host_rule *rule) {
    const vc_rule_plan *plan = grid->plan;
    const vc_box *box = &grid->targets[0].box;
    const bool fuses = plan->steps > 1;
    const int64_t cell_bytes = vc_rule_source_bytes(grid);
    vc_rule_tiling tiling = {.context = context,
                             .rule = rule,
                             .radius_rows = rows_radius(grid),
                             .layers = plan->is_volume ? box->layers : 1,
                             .ring = (plan->steps + 1) * plan->radius_layers + 1};
    const int64_t least_layers = vc_max(8 * plan->steps * plan->radius_layers, 1);
    const int64_t least_rows = vc_max((fuses ? 4 * plan->steps : 2) * tiling.radius_rows, 1);
    const int64_t row_bytes = fuses ? FUSED_ROW_BYTES : SINGLE_ROW_BYTES;
    const int64_t cols = vc_max(row_bytes / cell_bytes, 4 * plan->steps * plan->radius_cols);
    tiling.cols = even_share(box->cols, cols, LEAST_COLS);
    const int threads = vc_grid_threads(context, grid);
    const int64_t rows = layer_bytes(plan, &tiling, threads) / (tiling.cols * cell_bytes);
    tiling.rows = even_share(box->rows, vc_max(rows, least_rows), 1);

    const int64_t wanted = threads > 1 ? threads * (fuses ? 1 : TILES_FOR_A_THREAD) : 1;
    for (;;) {
        lay_out(grid, &tiling);
        const bool is_large = context->memory && tiling.bytes * (size_t)threads > context->memory;
        const int64_t count = vc_box_pieces(box, tiling.layers, tiling.rows, tiling.cols);
        const bool are_few = count < wanted;
        const bool is_uneven =
            threads > 1 && count % threads && count < (int64_t)threads * TILES_FOR_A_THREAD;
        if ((are_few || is_uneven) && tiling.layers >= 2 * least_layers) {
            tiling.layers = vc_ceil_div(tiling.layers, 2);
        } else if ((is_large || are_few) &&
                   tiling.rows > (fuses || is_large ? least_rows / 2 + 1 : 1)) {
            tiling.rows = vc_ceil_div(tiling.rows, 2);
        } else if ((is_large || are_few) &&
                   tiling.cols > vc_max(LEAST_COLS, plan->radius_cols) * 2) {
            tiling.cols = vc_round_up(tiling.cols / 2, LEAST_COLS);
        } else {
            break;
        }
    }
    return vc_grid_deep_tiles(context, grid, tiling.layers, tiling.rows, tiling.cols, tiling.bytes,
                              plan->is_volume ? vc_rule_volume_tile : vc_rule_tile, &tiling);
}

/* A rule that loops over a wide window is not bound by memory, so fusing its steps gains nothing.
 * Fewer steps are also fused on a small grid that wraps, where the halo would outweigh the grid. */
static int64_t most_steps(const vc_grid *grid) {
    const vc_rule_plan *plan = grid->plan;
    const vc_source *source = &grid->source;
    const int64_t radius = vc_max(vc_rule_radius(plan), 1);
    int64_t reach = plan->text->has_loops && radius > 2 ? 0
                    : plan->radius_layers               ? VOLUME_REACH
                                                        : FUSED_REACH;
    if (source->x.border == VICINAL_BORDER_WRAP) {
        reach = vc_min(reach, source->x.whole / 4);
        reach = rows_radius(grid) ? vc_min(reach, source->y.whole / 4) : reach;
        reach = plan->radius_layers && grid->z.border == VICINAL_BORDER_WRAP
                    ? vc_min(reach, grid->z.whole / 4)
                    : reach;
    }
    return vc_max(reach / radius, 1);
}

vicinal_status vc_rule_cpu(vicinal_context *context, const vc_grid *grid) {
    return vc_host_march(context, grid, VC_FRAME_ROWS, most_steps(grid), take_pass);
}
