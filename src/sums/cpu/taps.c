/* Turns a footprint's runs into taps, the reads from the CPU's tables, and decides which of the
 * narrow methods pay. */
#include "sums/cpu/cpu.h"

#include "base/os.h"

#include <stdlib.h>

/* Adds a run's taps to one set. `lists` is NULL when only counting. */
static void add_taps(vc_corner_pair pair, int set, int64_t part_pitch, vc_taps *const *lists,
                     int64_t counts[2]) {
    const int last_part = set == VC_ALL_TAPS    ? VC_RUNNING_SUMS
                          : set == VC_CELL_TAPS ? VC_SINGLES
                                                : VC_DOUBLES;
    const int leaves = pair.plus < pair.minus;
    const int64_t start = vc_min(pair.plus, pair.minus);
    const int parts = last_part == VC_RUNNING_SUMS ? VC_TABLE_PARTS : 2;
    for (int64_t end = vc_max(pair.plus, pair.minus); end > start;) {
        const int64_t part = vc_min(end - start - 1, last_part);
        const int64_t origin = ((int64_t)pair.row * parts + part) * part_pitch;
        const bool belongs =
            last_part != VC_DOUBLES || (part == VC_DOUBLES) == (set == VC_DOUBLE_TAPS);
        for (int side = 0; belongs && side <= (part == VC_RUNNING_SUMS); side++) {
            if (lists) {
                lists[leaves ^ side]->offsets[counts[leaves ^ side]] =
                    origin + (side ? start : end);
            }
            counts[leaves ^ side]++;
        }
        end = part == VC_RUNNING_SUMS ? start : end - part - 1;
    }
}

/* Two long runs with a short gap between them take a tap less as one run minus the gap. */
static void add_row_taps(const vc_footprint *footprint, int32_t row, int set, int64_t part_pitch,
                         vc_taps *const *lists, int64_t counts[2]) {
    const vc_corner_pair *end = footprint->pairs + vc_first_pair(footprint, row + 1);
    for (const vc_corner_pair *pair = footprint->pairs + vc_first_pair(footprint, row); pair < end;
         pair++) {
        const vc_corner_pair *next = pair + 1 < end ? pair + 1 : pair;
        const vc_corner_pair outer = {row, next->plus, pair->minus};
        const vc_corner_pair inner = {row, pair->plus, next->minus};
        const bool joins = set == VC_ALL_TAPS &&
                           vc_min(vc_run_length(*pair), vc_run_length(*next)) > 2 &&
                           vc_min(vc_run_length(outer), vc_run_length(inner)) <= 2;
        add_taps(joins ? outer : *pair, set, part_pitch, lists, counts);
        if (joins) {
            add_taps(inner, set, part_pitch, lists, counts);
            pair++;
        }
    }
}

static int64_t count_taps(const vc_footprint *footprint, int set) {
    int64_t counts[2] = {0, 0};
    for (int32_t i = 0; i < footprint->pair_count; i++) {
        add_taps(footprint->pairs[i], set, 0, NULL, counts);
    }
    return counts[0] + counts[1];
}

static void list_taps(const vc_footprint *footprint, int set, vc_tile_layout *layout) {
    vc_taps *const lists[2] = {&layout->taps[set].added, &layout->taps[set].subtracted};
    int64_t counts[2] = {0, 0};
    for (int32_t row = 0; row <= 2 * footprint->reach_rows + 2; row++) {
        lists[0]->first[row] = counts[0];
        lists[1]->first[row] = counts[1];
        add_row_taps(footprint, row, set, layout->part_pitch, lists, counts);
    }
}

/* Bytes are read at twice the rate of 16-bit words, but take more taps and a start of their own. */
static bool bytes_pay(const vc_grid *grid, const vc_tile_layout *layout) {
    const vc_focal_plan *plan = grid->plan;
    const vc_footprint *footprint = &plan->footprint;
    return plan->spec.is_habitat && !plan->spec.has_classes && grid->source.type == VICINAL_UINT8 &&
           footprint->turnover <= INT16_MAX / UINT8_MAX && footprint->cells <= 1 << 15 &&
           layout->rows > 2 * (int64_t)footprint->reach_rows &&
           (layout->rows + 2 * (int64_t)footprint->reach_rows + 2) * 2 * layout->part_pitch <=
               layout->table_bytes &&
           count_taps(footprint, VC_CELL_TAPS) < 2 * count_taps(footprint, VC_ALL_TAPS) + 20;
}

/* Coarse sums halve the cost of each tap, at a price for each cell and for each near miss. Their
 * carries take the place of a plane of sums. */
static uint32_t coarse_limit(const vc_focal_plan *plan, const vc_tile_layout *layout) {
    const vc_footprint *footprint = &plan->footprint;
    const int64_t limit =
        INT16_MAX / vc_max(footprint->turnover, 2 * (int64_t)footprint->reach_cols + 1);
    const bool pays =
        plan->spec.is_habitat && !plan->spec.has_classes && limit >= 128 &&
        limit * footprint->cells >= UINT16_MAX && count_taps(footprint, VC_ALL_TAPS) >= 24 &&
        (layout->rows + 2 * (int64_t)footprint->reach_rows + 1) * layout->part_pitch <=
            2 * layout->rows * layout->sums_pitch;
    return pays ? (uint32_t)limit : 0;
}

vicinal_status vc_create_taps(vicinal_context *context, const vc_grid *grid, vc_tile_layout *layout,
                              void **room) {
    const vc_footprint *footprint = &((const vc_focal_plan *)grid->plan)->footprint;
    if (layout->transform.rows) {
        *room = vc_allocate(context, vc_transform_bytes(&layout->transform));
        if (*room) {
            vc_prefer_huge_pages(*room, vc_transform_bytes(&layout->transform));
        }
        return *room ? vc_prepare_transform(context, footprint, *room, &layout->transform)
                     : VICINAL_ERROR_MEMORY;
    }
    layout->sums_bytes = bytes_pay(grid, layout);
    layout->coarse_limit = coarse_limit(grid->plan, layout);
    const int sets = layout->sums_bytes || layout->coarse_limit ? VC_TAP_SETS : 1;
    const int64_t rows = 2 * (int64_t)footprint->reach_rows + 3;
    const int64_t list = rows + vc_max(footprint->pair_count, sets > 1 ? footprint->turnover : 0);
    int64_t *memory = *room = vc_allocate(context, (size_t)(2 * list * sets) * sizeof *memory);
    for (int set = 0; memory && set < sets; set++) {
        int64_t *at = memory + 2 * list * set;
        layout->taps[set] = (vc_tap_set){{at + rows, at}, {at + list + rows, at + list}};
        list_taps(footprint, set, layout);
    }
    return memory ? VICINAL_OK : VICINAL_ERROR_MEMORY;
}
