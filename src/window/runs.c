/* A window's rows as runs of offsets.
 *
 * Along a row of any window but an array, whether an offset is held can change at a few columns
 * only. Cutting the row there and asking the definition once for each piece takes the same time for
 * any width. */
#include "base/cell.h"
#include "window/window.h"

#include <stdlib.h>

#define LONGEST_LOOK 512
#define MOST_RUNS 3
#define MOST_CUTS (2 * MOST_RUNS + 2)

/* Columns in ascending order. A piece runs from one of them up to, but not including, the next. */
typedef struct cut_list {
    int count;
    int64_t at[MOST_CUTS];
} cut_list;

static cut_list cuts_around(int64_t first, int64_t last) {
    return (cut_list){2, {first, last + 1}};
}

static void cut(cut_list *cuts, int64_t column) {
    if (column <= cuts->at[0] || column >= cuts->at[cuts->count - 1]) {
        return;
    }
    int i = cuts->count++;
    for (; cuts->at[i - 1] > column; i--) {
        cuts->at[i] = cuts->at[i - 1];
    }
    cuts->at[i] = column;
}

static void cut_at_side(const vc_window *window, int side, int64_t dy, cut_list *cuts) {
    int64_t low = cuts->at[0];
    int64_t high = cuts->at[cuts->count - 1] - 1;
    const bool at_low = vc_wedge_side(window, side, dy, low);
    if (at_low == vc_wedge_side(window, side, dy, high)) {
        return;
    }
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        *(vc_wedge_side(window, side, dy, middle) == at_low ? &low : &high) = middle;
    }
    cut(cuts, high);
}

static cut_list row_cuts(const vc_window *window, int64_t dy) {
    const vicinal_window *shape = &window->shape;
    if (shape->shape == VICINAL_WINDOW_RECTANGLE || shape->shape == VICINAL_WINDOW_GAUSSIAN) {
        return cuts_around(-window->reach_cols, window->reach_cols);
    }
    const int64_t half = vc_circle_extent(shape, window->outer, false, dy);
    cut_list cuts = cuts_around(-half, half);
    if (shape->shape == VICINAL_WINDOW_ANNULUS) {
        const int64_t hole = vc_circle_extent(shape, shape->inner_radius, false, dy);
        cut(&cuts, -hole);
        cut(&cuts, hole + 1);
    }
    for (int side = 0; shape->shape == VICINAL_WINDOW_WEDGE && side < VC_WEDGE_SIDES; side++) {
        cut_at_side(window, side, dy, &cuts);
    }
    return cuts;
}

/* Joins the pieces that are held into runs. */
typedef struct joiner {
    vc_run_visitor *visit;
    void *state;
    int64_t dy, first;
    bool is_open;
} joiner;

static void begin_piece(joiner *join, int64_t column, bool is_held) {
    if (is_held && !join->is_open) {
        join->first = column;
    } else if (!is_held && join->is_open) {
        join->visit(join->state, join->dy, join->first, column - 1);
    }
    join->is_open = is_held;
}

typedef struct run_list {
    int count;
    int64_t first[MOST_RUNS], last[MOST_RUNS];
} run_list;

static void keep_run(void *state, int64_t dy, int64_t first, int64_t last) {
    (void)dy;
    run_list *runs = state;
    runs->first[runs->count] = first;
    runs->last[runs->count++] = last;
}

static run_list whole_runs(const vc_window *window, int64_t dy) {
    run_list runs = {0};
    joiner join = {keep_run, &runs, dy, 0, false};
    const cut_list cuts = row_cuts(window, dy);
    for (int i = 0; i < cuts.count; i++) {
        begin_piece(&join, cuts.at[i],
                    i + 1 < cuts.count && vc_window_holds(window, dy, cuts.at[i]));
    }
    return runs;
}

static void fold_runs(const run_list *runs, int64_t left, int64_t period, joiner *join) {
    cut_list cuts = cuts_around(left, left + period - 1);
    for (int r = 0; r < runs->count; r++) {
        cut(&cuts, left + vc_modulo(runs->first[r] - left, period));
        cut(&cuts, left + vc_modulo(runs->last[r] + 1 - left, period));
    }
    for (int i = 0; i < cuts.count; i++) {
        bool is_held = false;
        for (int r = 0; r < runs->count && i + 1 < cuts.count; r++) {
            is_held |=
                runs->first[r] + vc_modulo(cuts.at[i] - runs->first[r], period) <= runs->last[r];
        }
        begin_piece(join, cuts.at[i], is_held);
    }
}

/* How many of an array's cells from `first` on, up to `most`, are sure to be all held or all not.
 */
static int64_t alike_length(const vicinal_window *shape, int64_t first, int64_t most) {
    if (shape->shape == VICINAL_WINDOW_WEIGHTS) {
        const double *weights = shape->weights + first;
        int64_t length = 1;
        for (const bool is_zero = *weights == 0;
             length < most && (weights[length] == 0) == is_zero;) {
            length++;
        }
        return length;
    }
    while (most > 1 &&
           memcmp(shape->cells + first, shape->cells + first + 1, (size_t)most - 1) != 0) {
        most /= 2;
    }
    return most;
}

/* How many columns of an array, from dx on, are sure to be held if dx is and else not. */
static int64_t steady_length(const vc_window *window, int64_t dy, int64_t dx, int64_t period) {
    const int64_t reach = window->reach_cols;
    if (llabs(dy) > window->reach_rows) {
        return 1;
    }
    const int64_t middle = (dy + window->reach_rows) * window->shape.cols + reach;
    int64_t length = LONGEST_LOOK;
    int64_t at = period ? vc_modulo(dx + reach, period) - reach : dx;
    for (; at >= -reach && at <= reach; at += period ? period : 2 * reach + 1) {
        length = alike_length(&window->shape, middle + at, vc_min(length, reach + 1 - at));
    }
    /* After that many steps, one more turn of the column enters the array. */
    return period        ? vc_min(length, period - vc_modulo(dx + reach, period))
           : dx < -reach ? 1
                         : length;
}

void vc_window_runs(const vc_window *window, int64_t dy, int64_t left, int64_t right,
                    int64_t period, vc_run_visitor *visit, void *state) {
    const vicinal_window_shape shape = window->shape.shape;
    joiner join = {visit, state, dy, 0, false};
    if (shape == VICINAL_WINDOW_RECTANGLE && !period && llabs(dy) <= window->reach_rows &&
        left <= 0 && right >= 0) {
        visit(state, dy, vc_max(left, -window->reach_cols), vc_min(right, window->reach_cols));
        return;
    }
    if (shape == VICINAL_WINDOW_FOOTPRINT || shape == VICINAL_WINDOW_WEIGHTS) {
        for (int64_t dx = left; dx <= right; dx += steady_length(window, dy, dx, period)) {
            begin_piece(&join, dx,
                        period ? vc_window_holds_wrapped(window, dy, dx, period)
                               : vc_window_holds(window, dy, dx));
        }
        begin_piece(&join, right + 1, false);
        return;
    }
    const run_list runs = whole_runs(window, dy);
    if (period) {
        fold_runs(&runs, left, period, &join);
        return;
    }
    for (int r = 0; r < runs.count; r++) {
        if (runs.first[r] <= right && runs.last[r] >= left) {
            visit(state, dy, vc_max(runs.first[r], left), vc_min(runs.last[r], right));
        }
    }
}

static void count_run(void *state, int64_t dy, int64_t first, int64_t last) {
    (void)dy;
    *(int64_t *)state += last - first + 1;
}

int64_t vc_window_cells(const vc_window *window, int64_t period) {
    if (window->is_volume) {
        return vc_volume_cells(window);
    }
    const int64_t reach = window->reach_cols;
    const bool folds = period > 0 && period < 2 * reach + 1;
    int64_t cells = 0;
    for (int64_t dy = -window->reach_rows; dy <= window->reach_rows; dy++) {
        vc_window_runs(window, dy, -reach, folds ? period - reach - 1 : reach, folds ? period : 0,
                       count_run, &cells);
    }
    return cells;
}
