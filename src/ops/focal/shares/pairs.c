/* The footprints of a window's pairs of neighboring cells. The pairs across are each span but its
 * last cell, and the pairs down are what two neighboring rows have in common. */
#include "ops/focal/shares/shares.h"

/* The spans of one row. */
typedef struct span_row {
    const vc_span *begin, *end;
} span_row;

/* Gives the spans of row dy, which begin at `from` unless the row is empty. */
static span_row row_from(const vc_footprint *footprint, const vc_span *from, int64_t dy) {
    span_row row = {from, from};
    while (row.end < footprint->spans + footprint->span_count && row.end->dy == dy) {
        row.end++;
    }
    return row;
}

static void add_span(vc_footprint *footprint, int32_t dy, int64_t first, int64_t last) {
    if (first <= last) {
        footprint->spans[footprint->span_count++] = (vc_span){dy, (int32_t)first, (int32_t)last};
        footprint->cells += (uint32_t)(last - first + 1);
    }
}

/* `period` is 0 unless the window closes. */
static void add_across(vc_footprint *pairs, span_row row, int64_t period) {
    for (const vc_span *span = row.begin; span < row.end; span++) {
        const bool closes = period && span->last + 1 - row.begin->first == period;
        add_span(pairs, span->dy, span->first, (int64_t)span->last - !closes);
    }
}

static void add_down(vc_footprint *pairs, span_row above, span_row below) {
    const vc_span *a = above.begin;
    const vc_span *b = below.begin;
    while (a < above.end && b < below.end) {
        add_span(pairs, a->dy, vc_max(a->first, b->first), vc_min(a->last, b->last));
        if (a->last < b->last) {
            a++;
        } else {
            b++;
        }
    }
}

/* Adds the runs that `row` has and `other` lacks, as corners in a row of the table. */
static void add_corners(vc_footprint *footprint, int32_t table_row, span_row row, span_row other,
                        bool enters) {
    for (const vc_span *span = row.begin; span < row.end; span++) {
        for (vc_span run = *span; run.first <= span->last;) {
            while (other.begin < other.end && other.begin->last < run.first) {
                other.begin++;
            }
            const bool is_cut = other.begin < other.end && other.begin->first <= span->last;
            run.last = is_cut ? other.begin->first - 1 : span->last;
            if (run.first <= run.last) {
                const vc_corner_pair ends = vc_span_ends(footprint, run);
                footprint->pairs[footprint->pair_count++] =
                    enters ? (vc_corner_pair){table_row, ends.plus, ends.minus}
                           : (vc_corner_pair){table_row, ends.minus, ends.plus};
                footprint->turnover += enters ? (uint32_t)(ends.plus - ends.minus) : 0;
            }
            run.first = (is_cut ? other.begin->last : span->last) + 1;
        }
    }
}

static void find_corners(vc_footprint *footprint) {
    span_row above = {footprint->spans, footprint->spans};
    for (int32_t row = 0; row <= 2 * footprint->reach_rows + 1; row++) {
        const span_row below = row_from(footprint, above.end, row - footprint->reach_rows);
        footprint->first_pair[row] = footprint->pair_count;
        add_corners(footprint, row, above, below, true);
        add_corners(footprint, row, below, above, false);
        above = below;
    }
    footprint->first_pair[2 * footprint->reach_rows + 2] = footprint->pair_count;
}

/* Allocates an empty footprint with the window's reach. The spans come first in its memory, as
 * vc_footprint_release expects. */
static vicinal_status reserve(vicinal_context *context, const vc_footprint *window, int64_t spans,
                              vc_footprint *footprint) {
    size_t bytes = 0;
    vc_take_room(&bytes, spans * (int64_t)sizeof(vc_span));
    const size_t pairs = vc_take_room(&bytes, 4 * spans * (int64_t)sizeof(vc_corner_pair));
    const size_t firsts = vc_take_room(&bytes, (2 * (int64_t)window->reach_rows + 3) * 4);
    char *memory = vc_allocate(context, bytes);
    if (!memory) {
        return VICINAL_ERROR_MEMORY;
    }
    *footprint = (vc_footprint){.reach_rows = window->reach_rows,
                                .reach_cols = window->reach_cols,
                                .spans = (vc_span *)memory,
                                .pairs = (vc_corner_pair *)(memory + pairs),
                                .first_pair = (int32_t *)(memory + firsts)};
    return VICINAL_OK;
}

vicinal_status vc_pair_footprints(vicinal_context *context, const vc_grid *grid,
                                  vc_footprint footprints[VC_PAIR_KINDS]) {
    const vc_footprint *window = &((const vc_focal_plan *)grid->plan)->footprint;
    for (int kind = 0; kind < VC_PAIR_KINDS; kind++) {
        VC_TRY(
            reserve(context, window, (1 + kind) * (int64_t)window->span_count, &footprints[kind]));
    }
    span_row row = row_from(window, window->spans, -window->reach_rows);
    for (int64_t dy = -window->reach_rows; dy <= window->reach_rows; dy++) {
        const span_row below = row_from(window, row.end, dy + 1);
        add_across(&footprints[VC_PAIRS_ACROSS], row,
                   vc_window_closes(grid) ? grid->source.x.whole : 0);
        add_down(&footprints[VC_PAIRS_DOWN], row, below);
        row = below;
    }
    for (int kind = 0; kind < VC_PAIR_KINDS; kind++) {
        find_corners(&footprints[kind]);
    }
    return VICINAL_OK;
}
