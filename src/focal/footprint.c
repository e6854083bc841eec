#include "focal/footprint.h"

/* Counts and the digits of exact sums rely on this bound. */
#define MAX_CELLS INT32_MAX
#define MAX_SPANS (INT32_MAX / 4)

/* The offsets to keep. */
typedef struct bounds {
    int64_t rows, left, right;
    int64_t period; /* 0 unless the window is wider than the grid that it wraps around */
} bounds;

static int64_t useful_reach(const vc_axis *axis, int64_t reach) {
    const bool ends = axis->border == VICINAL_BORDER_SHRINK || axis->border == VICINAL_BORDER_SKIP;
    return ends ? vc_clamp(axis->whole - 1, 0, reach) : reach;
}

static bounds find_bounds(const vc_window *window, const vc_source *source, bool wrap_x) {
    const int64_t cols = useful_reach(&source->x, window->reach_cols);
    bounds keep = {useful_reach(&source->y, window->reach_rows), -cols, cols, 0};
    if (wrap_x && source->x.whole < 2 * cols + 1) {
        keep.period = vc_max(source->x.whole, 1);
        keep.left = -((keep.period - 1) / 2);
        keep.right = keep.period / 2;
    }
    return keep;
}

typedef struct span_list {
    vc_span *spans; /* NULL when only counting */
    int64_t count, cells;
} span_list;

static void add_span(span_list *list, int64_t dy, int64_t first, int64_t last) {
    if (list->spans) {
        list->spans[list->count] = (vc_span){(int32_t)dy, (int32_t)first, (int32_t)last};
    }
    list->count++;
    list->cells += last - first + 1;
}

static void list_spans(const vc_window *window, const bounds *keep, span_list *list) {
    for (int64_t dy = -keep->rows; dy <= keep->rows; dy++) {
        if (window->shape.shape != VICINAL_WINDOW_FOOTPRINT) {
            const int64_t half = vc_window_half_width(window, dy);
            add_span(list, dy, vc_max(-half, keep->left), vc_min(half, keep->right));
            continue;
        }
        int64_t first = keep->left;
        for (int64_t dx = keep->left; dx <= keep->right + 1; dx++) {
            const bool holds = dx <= keep->right &&
                               (keep->period ? vc_window_holds_wrapped(window, dy, dx, keep->period)
                                             : vc_window_holds(window, dy, dx));
            if (!holds) {
                if (dx > first) {
                    add_span(list, dy, first, dx - 1);
                }
                first = dx + 1;
            }
        }
    }
}

/* The spans of one row. */
typedef struct span_row {
    const vc_span *begin, *end;
} span_row;

static int32_t table_column(const vc_span *span, bool at_end, int32_t reach_cols) {
    return reach_cols + (at_end ? span->last + 1 : span->first);
}

/* Lists the table columns at which spans of `row` start (or end) and no span of `other` does. */
static void list_corners(span_row row, span_row other, bool at_end, int32_t reach_cols,
                         vc_corner_pair *pairs, bool as_plus, int32_t *count) {
    for (; row.begin < row.end; row.begin++) {
        const int32_t column = table_column(row.begin, at_end, reach_cols);
        while (other.begin < other.end && table_column(other.begin, at_end, reach_cols) < column) {
            other.begin++;
        }
        if (other.begin == other.end || table_column(other.begin, at_end, reach_cols) != column) {
            *(as_plus ? &pairs[*count].plus : &pairs[*count].minus) = column;
            ++*count;
        }
    }
}

/* Each table row lies between two rows of the window: it closes the spans above, and opens those
 * below. Ends that the two rows share cancel, and as many plus corners remain as minus corners. */
static void list_pairs(vc_footprint *footprint) {
    const vc_span *const last = footprint->spans + footprint->span_count;
    const int32_t reach = footprint->reach_cols;
    vc_corner_pair *pairs = footprint->pairs;
    span_row below = {footprint->spans, footprint->spans};
    int32_t pluses = 0;
    int32_t minuses = 0;
    for (int32_t row = 0; row <= 2 * footprint->reach_rows + 1; row++) {
        const span_row above = below;
        below.begin = below.end;
        while (below.end < last && below.end->dy == row - footprint->reach_rows) {
            below.end++;
        }
        footprint->first_pair[row] = pluses;
        list_corners(above, below, true, reach, pairs, true, &pluses);
        list_corners(below, above, false, reach, pairs, true, &pluses);
        list_corners(above, below, false, reach, pairs, false, &minuses);
        list_corners(below, above, true, reach, pairs, false, &minuses);
        for (int32_t i = footprint->first_pair[row]; i < pluses; i++) {
            pairs[i].row = row;
        }
    }
    footprint->first_pair[2 * footprint->reach_rows + 2] = pluses;
    footprint->pair_count = pluses;
}

vicinal_status vc_footprint_build(vicinal_context *context, const vc_window *window,
                                  const vc_source *source, bool wrap_x, vc_footprint *footprint) {
    const bounds keep = find_bounds(window, source, wrap_x);
    span_list list = {0};
    list_spans(window, &keep, &list);
    if (list.cells > MAX_CELLS || list.count > MAX_SPANS) {
        return VC_BAD_ARGUMENT(context, "window holds %lld cells; the limit is %d",
                               (long long)list.cells, MAX_CELLS);
    }
    const size_t span_bytes = (size_t)list.count * sizeof(vc_span);
    const size_t pair_bytes = (size_t)list.count * 2 * sizeof(vc_corner_pair);
    char *memory = vc_allocate(context, span_bytes + pair_bytes +
                                            (size_t)(2 * keep.rows + 3) * sizeof(int32_t));
    if (!memory) {
        return VICINAL_ERROR_MEMORY;
    }
    *footprint = (vc_footprint){.reach_rows = (int32_t)keep.rows,
                                .reach_cols = (int32_t)keep.right,
                                .span_count = (int32_t)list.count,
                                .cells = (uint32_t)list.cells,
                                .holds_center = vc_window_holds(window, 0, 0),
                                .spans = (vc_span *)memory,
                                .pairs = (vc_corner_pair *)(memory + span_bytes),
                                .first_pair = (int32_t *)(memory + span_bytes + pair_bytes)};
    list = (span_list){footprint->spans, 0, 0};
    list_spans(window, &keep, &list);
    list_pairs(footprint);
    return VICINAL_OK;
}

void vc_footprint_release(vicinal_context *context, vc_footprint *footprint) {
    vc_release(context, footprint->spans);
    *footprint = (vc_footprint){0};
}
