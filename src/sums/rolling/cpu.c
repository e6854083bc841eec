/* Sizes the tiles of rolling sums, and runs them. */
#include "sums/rolling/taps.h"

#include "sums/squares/tiles.h"
#include "sums/transform/transform.h"

#include <limits.h>

#define ROW_BYTES 4096 /* of digits, so that the rows of a small window stay in the L1 cache */
#define LEAST_ROW_BYTES 1024 /* of input, which is read badly in shorter pieces */
#define BATCH_ROWS 16
#define FEW_PAIRS 24 /* up to these, one row rolls at a time */
#define RECTANGLE_PAIRS 2
#define LEAST_RECTANGLE_COLS 1024 /* its taps read only two rows */
#define ALIGNED_PAIRS 200         /* up to these, aligned taps beat those of half the size */
#define SAMPLES 1024
#define NARROW_BITS 26 /* more where few cells enter the window in a step */
#define USUAL_BYTES ((size_t)96 << 20)

static const vc_focal_plan *plan_of(const vc_grid *grid) { return grid->plan; }

/* The greatest magnitude of a digit; 0 for floats. */
static int64_t largest_digit(const vc_grid *grid) {
    const vicinal_type type = grid->source.type;
    return plan_of(grid)->spec.has_classes ? 1
           : vc_type_is_float(type)        ? 0
                                           : (int64_t)vc_type_max(type) + vc_type_is_signed(type);
}

static void lay_out(const vc_grid *grid, vc_rolling *s) {
    const int64_t cols = vc_round_up(s->cols, VC_ROLLED_COLS);
    s->width = vc_round_up(cols + 2 * grid->reach_cols, 64);
    s->slots = 2 * grid->reach_rows + 1 + s->batch;
    s->bytes = 0;
    for (int i = 0; i < VC_PLANES; i++) {
        vc_rolled_plane *p = &s->planes[i];
        const int64_t part = VC_CACHE_LINE + s->width * p->digit;
        p->running = p->running < 0 ? -1 : p->keeps_digits * part;
        p->steps = p->steps ? p->running + part : 0;
        p->pitch = vc_odd_pitch(part * (p->keeps_digits + (p->running >= 0) + (p->steps > 0)));
        p->ring = vc_take_room(&s->bytes, (s->slots + 1) * p->pitch);
        p->changes = vc_take_room(&s->bytes, s->batch * vc_odd_pitch(cols * p->sum));
        p->sums = vc_take_room(&s->bytes, s->batch * vc_odd_pitch(cols * p->sum));
    }
    s->raw = vc_take_room(&s->bytes, vc_row_buffer_size(s->width));
    s->codes = vc_take_room(&s->bytes, s->width);
    s->notes = vc_take_room(&s->bytes, s->slots * (int64_t)sizeof(vc_row_note));
    s->wide_sums = vc_take_room(&s->bytes, 4 * cols);
    s->counts = vc_take_room(&s->bytes, 4 * cols);
    s->values = vc_take_room(&s->bytes, 8 * cols);
    s->results = vc_take_room(&s->bytes, 8 * cols);
}

/* Tiles are tall and wide beside the window, as long as the threads finish together. */
static void size_tiles(const vc_grid *grid, int threads, vc_rolling *s) {
    const vc_box *box = &grid->targets->box;
    const bool is_batched = plan_of(grid)->footprint.pair_count > FEW_PAIRS;
    const int64_t least = plan_of(grid)->footprint.pair_count <= RECTANGLE_PAIRS
                              ? LEAST_RECTANGLE_COLS
                              : LEAST_ROW_BYTES / vc_type_size(grid->source.type);
    const int64_t cols = vc_max(vc_max(ROW_BYTES / (1 + is_batched) / s->planes->digit, least),
                                3 * grid->reach_cols);
    const int64_t across = vc_ceil_div(box->cols, cols);
    int64_t down = vc_ceil_div(box->rows, vc_max(128, 24 * grid->reach_rows));
    while (box->layers * across * down < 8 * threads && box->layers * across * down % threads &&
           down < box->rows) {
        down++;
    }
    s->cols = vc_min(vc_round_up(vc_ceil_div(box->cols, across), VC_ROLLED_COLS), box->cols);
    s->rows = vc_ceil_div(box->rows, down);
    s->batch = is_batched ? vc_min(BATCH_ROWS, s->rows) : 1;
}

/* Whether a sample of the floats are short whole numbers in some unit. The limbs read those at half
 * the size, which pays once there are more than a few taps. */
static bool seem_narrow(const vc_source *source, int64_t layer, uint32_t turnover) {
    const int64_t count = source->y.length * source->x.length;
    int top = 0;
    int bottom = INT_MAX;
    for (int64_t i = 0; i < count; i += count / SAMPLES | 1) {
        const uint64_t raw = vc_read_bits(
            vc_cell_at(&source->cells, layer, i / source->x.length, i % source->x.length), 4);
        const uint64_t bits = source->swapped ? vc_swap_bytes(raw, 4) : raw;
        const int exponent = (int)(bits >> 23 & UINT8_MAX);
        if (exponent > 0 && exponent < UINT8_MAX &&
            !vc_bits_are_nodata(bits, 4, source->nodata_mask, source->nodata_bits)) {
            top = (int)vc_max(top, exponent + 24);
            bottom = (int)vc_min(bottom, exponent + vc_lowest_bit(bits | 1 << 23));
        }
    }
    return top - bottom <= vc_max(NARROW_BITS, 33 - vc_bit_length(turnover | 8));
}

/* Results that are rounded would be transformed in small pieces. */
static bool is_slower_than_transform(const vicinal_context *context, const vc_grid *grid,
                                     const vc_rolling *s) {
    const vc_focal_plan *plan = plan_of(grid);
    const double passes =
        ((s->is_float ? 4 : 1) + plan->spec.needs_count) * (plan->spec.rounds ? 3 : 1);
    vc_transform t = {0};
    return vc_choose_transform(context, grid, passes, 40, &t) <
           vc_tap_cost(&plan->footprint, s->planes->digit);
}

static bool set_up(const vicinal_context *context, const vc_grid *grid, vc_rolling *s) {
    const vc_focal_spec *spec = &plan_of(grid)->spec;
    const vc_footprint *footprint = &plan_of(grid)->footprint;
    const vicinal_type type = grid->source.type;
    const int threads = vc_grid_threads(context, grid);
    *s = (vc_rolling){.is_float = !spec->has_classes && type == VICINAL_FLOAT32,
                      .is_signed = !spec->has_classes && vc_type_is_signed(type)};
    if (spec->stat == VICINAL_STAT_COUNT || spec->stat == VICINAL_STAT_EDGE_DENSITY ||
        footprint->cells == 0 || footprint->cells > 1 << 23 ||
        !(spec->has_classes || vc_type_size(type) <= 2 ||
          (s->is_float && grid->targets->type == type))) {
        return false;
    }
    const bool can_align = context->isa == VC_ISA_AVX512;
    if (s->is_float && footprint->pair_count > (can_align ? ALIGNED_PAIRS : RECTANGLE_PAIRS) &&
        seem_narrow(&grid->source, grid->targets->box.layer, footprint->turnover)) {
        return false;
    }
    /* Most of each row of sums would lie beyond so narrow a grid. */
    if (s->is_float && !spec->needs_count && footprint->pair_count > FEW_PAIRS &&
        grid->source.x.whole <= VC_ROLLED_COLS / 2) {
        return false;
    }
    vc_choose_lanes(footprint, largest_digit(grid), s->is_signed, spec->is_habitat,
                    &s->planes[VC_VALUES]);
    vc_choose_lanes(footprint, 1, false, true, &s->planes[VC_VALIDITY]);
    if (is_slower_than_transform(context, grid, s)) {
        return false;
    }
    s->planes->aligns = can_align && s->planes->digit >= 4;
    size_tiles(grid, threads, s);
    const size_t budget = context->memory ? context->memory / (size_t)threads : USUAL_BYTES;
    for (lay_out(grid, s); s->bytes > budget && s->cols > 2 * VC_ROLLED_COLS; lay_out(grid, s)) {
        s->cols = vc_round_up(s->cols / 2, VC_ROLLED_COLS);
    }
    return s->bytes <= budget;
}

bool vc_can_roll(const vicinal_context *context, const vc_grid *grid) {
    vc_rolling setup;
    return set_up(context, grid, &setup);
}

/* The lists and the leftovers lie in one store. */
static vicinal_status make_lists(vicinal_context *context, const vc_grid *grid, vc_rolling *s) {
    const vc_footprint *footprint = &plan_of(grid)->footprint;
    const int64_t largest[VC_PLANES] = {largest_digit(grid), 1};
    /* Each tile leaves one box at most. Tiles of channels and of small squares are cut otherwise,
     * but not below these sizes. */
    const int64_t tiles = s->is_float
                              ? vc_box_pieces(&grid->targets->box, 1, vc_min(s->rows, 16),
                                              vc_has_square_means(grid) ? 64 : VC_ROLLED_COLS)
                              : 0;
    size_t starts[VC_PLANES][2];
    size_t bytes = 0;
    char *memory = NULL;
    vc_take_room(&bytes, tiles * (int64_t)sizeof(vc_box));
    for (int i = 0; i < VC_PLANES; i++) {
        const int64_t taps =
            vc_list_taps(footprint, largest[i], i == VC_VALUES && s->is_signed, &s->planes[i]);
        starts[i][0] = vc_take_room(&bytes, taps * (int64_t)sizeof(int64_t));
        starts[i][1] =
            vc_take_room(&bytes, s->planes[i].set_count * (int64_t)sizeof(vc_aligned_taps));
    }
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, 0, bytes, &memory));
    s->leftovers->boxes = (vc_box *)memory;
    for (int i = 0; i < VC_PLANES; i++) {
        s->planes[i].taps = (int64_t *)(memory + starts[i][0]);
        s->planes[i].sets = (vc_aligned_taps *)(memory + starts[i][1]);
        vc_list_taps(footprint, largest[i], i == VC_VALUES && s->is_signed, &s->planes[i]);
    }
    return VICINAL_OK;
}

static vicinal_status run_leftovers(vicinal_context *context, const vc_grid *grid,
                                    const vc_leftovers *left, vc_host_work *general) {
    int64_t cells = 0;
    for (int64_t i = 0; i < left->count; i++) {
        cells += left->boxes[i].rows * left->boxes[i].cols;
    }
    context->part = (vc_part){context->part.start + context->part.share, 0};
    if (2 * cells > vc_box_pieces(&grid->targets->box, 1, 1, 1)) {
        return general(context, grid);
    }
    for (int64_t i = 0; i < left->count; i++) {
        const vc_grid part = vc_grid_part(grid, &left->boxes[i]);
        VC_TRY(general(context, &part));
    }
    return VICINAL_OK;
}

vicinal_status vc_roll_or_run(vicinal_context *context, const vc_grid *grid,
                              vc_host_work *general) {
    vc_rolling setup;
    vc_leftovers leftovers = {0};
    if (!set_up(context, grid, &setup)) {
        return general(context, grid);
    }
    setup.context = context;
    setup.leftovers = &leftovers;
    VC_TRY(make_lists(context, grid, &setup));
    VC_TRY(vc_has_square_means(grid)
               ? vc_run_squares(context, grid, VC_AT_LEVEL(vc_square_means, context->isa),
                                setup.bytes, &setup)
               : vc_grid_tiles_by_rows(context, grid, setup.rows, setup.cols, setup.bytes,
                                       VC_AT_LEVEL(vc_roll_tile, context->isa), &setup));
    const vc_part part = context->part;
    const vicinal_status status = run_leftovers(context, grid, &leftovers, general);
    context->part = part;
    return status;
}
