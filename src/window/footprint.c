/* Builds a window's footprint: lists its spans, and finds its corners from the differences between
 * neighboring rows. */
#include "window/footprint.h"

#include "window/budget.h"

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

static void add_span(void *state, int64_t dy, int64_t first, int64_t last) {
    span_list *list = state;
    if (list->spans) {
        list->spans[list->count] = (vc_span){(int32_t)dy, (int32_t)first, (int32_t)last};
    }
    list->count++;
    list->cells += last - first + 1;
}

static void list_spans(const vc_window *window, const bounds *keep, span_list *list) {
    for (int64_t dy = -keep->rows; dy <= keep->rows; dy++) {
        vc_window_runs(window, dy, keep->left, keep->right, keep->period, add_span, list);
    }
}

/* False as soon as there are too many. */
static bool count_spans(const vc_window *window, const bounds *keep, span_list *list) {
    for (int64_t dy = 0; dy >= -keep->rows; dy = vc_next_row_outward(dy)) {
        vc_window_runs(window, dy, keep->left, keep->right, keep->period, add_span, list);
        if (list->cells > MAX_CELLS || list->count > MAX_SPANS) {
            return false;
        }
    }
    return true;
}

/* The spans of one row, and how many of their starts and ends have been passed. */
typedef struct row_walk {
    const vc_span *spans;
    int64_t count, passed;
} row_walk;

static int32_t next_edge(const vc_footprint *footprint, const row_walk *walk) {
    if (walk->passed == 2 * walk->count) {
        return INT32_MAX;
    }
    const vc_corner_pair ends = vc_span_ends(footprint, walk->spans[walk->passed / 2]);
    return walk->passed % 2 ? ends.plus : ends.minus;
}

/* Lists the runs that only one of two neighboring rows of the window holds. */
static void list_differences(vc_footprint *footprint, int32_t row, row_walk above, row_walk below) {
    int64_t level = 0;
    int32_t start = 0;
    while (above.passed + below.passed < 2 * (above.count + below.count)) {
        const int32_t column =
            (int32_t)vc_min(next_edge(footprint, &above), next_edge(footprint, &below));
        above.passed += next_edge(footprint, &above) == column;
        below.passed += next_edge(footprint, &below) == column;
        const int64_t next_level = above.passed % 2 - below.passed % 2;
        if (next_level == level) {
            continue;
        }
        if (level != 0) {
            footprint->pairs[footprint->pair_count++] = level > 0
                                                            ? (vc_corner_pair){row, column, start}
                                                            : (vc_corner_pair){row, start, column};
            footprint->turnover += level > 0 ? (uint32_t)(column - start) : 0;
        }
        level = next_level;
        start = column;
    }
}

/* Each table row lies between two rows of the window. */
static void list_pairs(vc_footprint *footprint) {
    const vc_span *const end = footprint->spans + footprint->span_count;
    row_walk below = {footprint->spans, 0, 0};
    for (int32_t row = 0; row <= 2 * footprint->reach_rows + 1; row++) {
        const row_walk above = below;
        below = (row_walk){above.spans + above.count, 0, 0};
        while (below.spans + below.count < end &&
               below.spans[below.count].dy == row - footprint->reach_rows) {
            below.count++;
        }
        footprint->first_pair[row] = footprint->pair_count;
        list_differences(footprint, row, above, below);
    }
    footprint->first_pair[2 * footprint->reach_rows + 2] = footprint->pair_count;
}

vicinal_status vc_footprint_build(vicinal_context *context, const vc_window *window,
                                  const vc_source *source, bool wrap_x, vc_footprint *footprint) {
    const bounds keep = find_bounds(window, source, wrap_x);
    span_list list = {0};
    if (!count_spans(window, &keep, &list)) {
        return VC_BAD_ARGUMENT(context, "window holds too many cells; the limit is %d", MAX_CELLS);
    }
    const size_t span_bytes = (size_t)list.count * sizeof(vc_span);
    const size_t pair_bytes = (size_t)list.count * 2 * sizeof(vc_corner_pair);
    const size_t bytes = span_bytes + pair_bytes + (size_t)(2 * keep.rows + 3) * sizeof(int32_t);
    /* The tuned paths make tables of their own from it, which take up to three times as much. */
    VC_TRY(vc_window_afford(context, 4 * bytes));
    char *memory = vc_allocate(context, bytes);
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
