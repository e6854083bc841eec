/* Tracing from its definition. Pixels are followed as by Suzuki and Abe (1985): a raster scan
 * starts a border where it meets one that is not yet marked, and knows its parent from the last
 * border that it met. Cell edges are followed around components that a flood fill has labeled.
 * It all runs twice: to count, and to write. */
#include "engine/reallocate.h"
#include "ops/contours/stages.h"
#include "ops/contours/trace.h"

/* Clockwise from east. */
static const int step_x[8] = {1, 1, 0, -1, -1, -1, 0, 1};
static const int step_y[8] = {0, 1, 1, 1, 0, -1, -1, -1};
enum { EAST = 0, SOUTH = 2, WEST = 4, NORTH = 6 };

typedef struct border {
    int64_t parent; /* or −1 */
    int64_t listed; /* its number in the result, or −1 */
    bool is_hole;
} border;

/* A list that grows. */
typedef struct list {
    void *items;
    int64_t count, room;
} list;

typedef struct tracer {
    vicinal_context *context;
    const vc_tracing *plan;
    int64_t layer, rows, cols, pitch;
    int64_t *cells;  /* with a frame of zeros */
    int64_t *owners; /* for cells: 1 more than the border on each one's left edge, or 0 */
    list borders, points, stack;
    vicinal_contours to; /* with no arrays at first */
} tracer;

static vicinal_status append(tracer *t, list *l, const void *item, size_t size) {
    if (l->count == l->room) {
        l->room = 2 * l->room + 256;
        void *grown =
            vc_reallocate(t->context, l->items, (size_t)l->count * size, (size_t)l->room * size);
        if (!grown) {
            return VICINAL_ERROR_MEMORY;
        }
        l->items = grown;
    }
    memcpy((char *)l->items + (size_t)l->count++ * size, item, size);
    return VICINAL_OK;
}

static int64_t beside(const tracer *t, int64_t at, int direction) {
    return at + step_y[direction % 8] * t->pitch + step_x[direction % 8];
}

static vicinal_status add_point(tracer *t, int64_t at) {
    return append(t, &t->points, &at, sizeof at);
}

/* Ends a border whose points have been added. `met` is the last one that the scan met, or −1. */
static vicinal_status end_border(tracer *t, bool is_hole, int64_t met) {
    const border *borders = t->borders.items;
    const int64_t *points = t->points.items;
    const int64_t count = t->points.count;
    vicinal_contours *to = &t->to;
    border added = {met < 0 || borders[met].is_hole != is_hole ? met : borders[met].parent, -1,
                    is_hole};
    t->points.count = 0;
    if (count > INT32_MAX) {
        return vc_refuse_intricate(t->context);
    }
    if (t->plan->mode != VICINAL_MODE_EXTERNAL || added.parent < 0) {
        vc_contour made = {to->count, to->length, 0};
        for (int64_t i = 0; i < count; i++) {
            if (!t->plan->is_simple || count == 1 ||
                points[i] - points[(i + count - 1) % count] !=
                    points[(i + 1) % count] - points[i]) {
                vc_write_traced(to, made.begin + made.count++, (int32_t)(points[i] % t->pitch - 1),
                                (int32_t)(points[i] / t->pitch - 1), (int32_t)i);
            }
        }
        for (int32_t i = 0; i < made.count; i++) {
            vc_write_links(to, made, i);
        }
        added.listed = to->count++;
        to->length += made.count;
        vc_write_offset(to, to->offsets, to->count, to->length);
        vc_write_offset(to, to->counts, added.listed, made.count);
        if (to->parent) {
            const bool nests = t->plan->mode == VICINAL_MODE_TREE && added.parent >= 0;
            to->parent[added.listed] = nests ? borders[added.parent].listed : -1;
        }
        vc_describe_traced(to, &t->plan->objects, added.listed, t->layer, points[0] / t->pitch - 1,
                           points[0] % t->pitch - 1);
    }
    return append(t, &t->borders, &added, sizeof added);
}

/* Marks a border's pixels with its number plus 2; negative if background lies to their right. */
static vicinal_status follow_pixels(tracer *t, int64_t start, int back) {
    const int64_t mark = t->borders.count + 2;
    int turns = 0;
    while (turns < 8 && !t->cells[beside(t, start, back + turns)]) {
        turns++;
    }
    if (turns == 8) {
        t->cells[start] = -mark;
        return add_point(t, start);
    }
    back = (back + turns) % 8;
    const int64_t last = beside(t, start, back);
    for (int64_t at = start;;) {
        bool passes_east = false;
        int ahead = (back + 7) % 8;
        for (; !t->cells[beside(t, at, ahead)]; ahead = (ahead + 7) % 8) {
            passes_east |= ahead == EAST;
        }
        t->cells[at] = passes_east ? -mark : t->cells[at] == 1 ? mark : t->cells[at];
        VC_TRY(add_point(t, at));
        if (at == last && beside(t, at, ahead) == start) {
            return VICINAL_OK;
        }
        at = beside(t, at, ahead);
        back = (ahead + 4) % 8;
    }
}

static vicinal_status scan_pixels(tracer *t, int64_t row) {
    int64_t met = -1;
    for (int64_t at = row; at < row + t->cols; at++) {
        const bool starts_outer = t->cells[at] == 1 && !t->cells[at - 1];
        if (starts_outer || (t->cells[at] >= 1 && !t->cells[at + 1])) {
            met = t->cells[at] > 1 ? t->cells[at] - 2 : met;
            VC_TRY(follow_pixels(t, at, starts_outer ? WEST : EAST));
            VC_TRY(end_border(t, !starts_outer, met));
        }
        if (t->cells[at] != 0 && t->cells[at] != 1) {
            met = (t->cells[at] < 0 ? -t->cells[at] : t->cells[at]) - 2;
        }
    }
    return VICINAL_OK;
}

/* Gives each component a label of its own above 1. */
static vicinal_status label_cells(tracer *t) {
    for (int64_t seed = 0; seed < (t->rows + 2) * t->pitch; seed++) {
        VC_TRY(t->cells[seed] == 1 ? append(t, &t->stack, &seed, sizeof seed) : VICINAL_OK);
        while (t->stack.count > 0) {
            const int64_t at = ((const int64_t *)t->stack.items)[--t->stack.count];
            t->cells[at] = seed + 2;
            for (int direction = 0; direction < 8; direction += 2) {
                const int64_t next = beside(t, at, direction);
                if (t->cells[next] == 1) {
                    t->cells[next] = seed + 2;
                    VC_TRY(append(t, &t->stack, &next, sizeof next));
                }
            }
        }
    }
    return VICINAL_OK;
}

/* Follows a border from corner to corner, with one component on its left, and turns right wherever
 * it can. A corner has the index of the cell below and to the right of it. */
static vicinal_status follow_edges(tracer *t, int64_t start, bool is_hole) {
    const int64_t around[4] = {-t->pitch, 0, -1, -t->pitch - 1}; /* clockwise from northeast */
    const int64_t label = t->cells[start - is_hole];
    int heading = is_hole ? EAST : SOUTH;
    int64_t at = start;
    do {
        const int64_t next = beside(t, at, heading);
        if (heading == SOUTH || heading == NORTH) {
            t->owners[vc_min(at, next)] = t->borders.count + 1;
        }
        VC_TRY(add_point(t, at));
        at = next;
        const bool turns_right = t->cells[at + around[(heading / 2 + 1) % 4]] == label;
        const bool goes_on = t->cells[at + around[heading / 2]] == label;
        heading = (heading + (turns_right ? 2 : goes_on ? 0 : 6)) % 8;
    } while (at != start);
    return VICINAL_OK;
}

static vicinal_status scan_edges(tracer *t, int64_t row) {
    int64_t met = -1;
    for (int64_t at = row; at <= row + t->cols; at++) {
        if (t->cells[at] != t->cells[at - 1] && !t->owners[at]) {
            VC_TRY(follow_edges(t, at, !t->cells[at]));
            VC_TRY(end_border(t, !t->cells[at], met));
        }
        met = t->owners[at] ? t->owners[at] - 1 : met;
    }
    return VICINAL_OK;
}

static vicinal_status trace_layer(tracer *t, const vc_source *source) {
    const bool on_cells = t->plan->on_cells;
    memset(t->cells, 0, (size_t)((1 + on_cells) * (t->rows + 2) * t->pitch) * sizeof *t->cells);
    for (int64_t y = 0; y < t->rows; y++) {
        for (int64_t x = 0; x < t->cols; x++) {
            uint64_t bits = 0;
            t->cells[(y + 1) * t->pitch + x + 1] =
                vc_source_read(source, source->type, t->layer, y, x, &bits) &&
                vc_is_foreground(bits, source->type, t->plan->foreground);
        }
        VC_TRY(vc_poll(t->context, 0));
    }
    t->borders.count = 0;
    VC_TRY(on_cells ? label_cells(t) : VICINAL_OK);
    for (int64_t y = 0; y < t->rows; y++) {
        VC_TRY((on_cells ? scan_edges : scan_pixels)(t, (y + 1) * t->pitch + 1));
        VC_TRY(vc_poll(t->context, (double)y / (double)t->rows));
    }
    return VICINAL_OK;
}

static vicinal_status trace_twice(tracer *t, const vc_grid *grid) {
    const int64_t layers = grid->targets[0].box.layers;
    const vc_part whole = t->context->part;
    for (int pass = 0; pass < 2; pass++) {
        VC_TRY(pass ? vc_claim_traced(grid, t->to.count, t->to.length, &t->to) : VICINAL_OK);
        t->to.count = t->to.length = 0;
        vc_write_offset(&t->to, t->to.offsets, 0, 0);
        for (t->layer = 0; t->layer < layers; t->layer++) {
            t->context->part = vc_subpart(whole, pass * layers + t->layer, 2 * layers);
            VC_TRY(trace_layer(t, &grid->source));
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_trace_reference(vicinal_context *context, const vc_grid *grid) {
    const vc_box *box = &grid->targets[0].box;
    tracer t = {.context = context, .plan = grid->plan, .rows = box->rows, .cols = box->cols};
    t.pitch = box->cols + 3; /* so that no two steps are the same distance */
    const int64_t cells = (t.rows + 2) * t.pitch;
    t.cells = vc_allocate(context, (size_t)((1 + t.plan->on_cells) * cells) * sizeof *t.cells);
    if (!t.cells) {
        return VICINAL_ERROR_MEMORY;
    }
    t.owners = t.cells + cells;
    const vicinal_status status = trace_twice(&t, grid);
    void *const held[] = {t.cells, t.borders.items, t.points.items, t.stack.items};
    for (int i = 0; i < VC_COUNT(held); i++) {
        vc_release(context, held[i]);
    }
    return status;
}
