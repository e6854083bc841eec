/* The steps of tracing on the CPU; see walk.h. The threads share the words and the stretches. The
 * nodes are few, so one thread ranks them. */
#include "ops/contours/cpu/cpu_trace.h"

#include "base/rows.h"
#include "ops/contours/stages.h"

#define WORD_NANOSECONDS 4.0
#define NODE_NANOSECONDS 100.0
#define POLLED_NODES (1 << 16)

static vicinal_status for_words(vicinal_context *context, vc_cpu_trace *t, vc_task *task,
                                vc_part part) {
    const int64_t scratch = vc_max(VC_PACKED_COLS + vc_row_buffer_size(VC_PACKED_COLS),
                                   VC_TASK_WORDS * sizeof(uint16_t));
    context->part = part;
    return vc_parallel(context, vc_threads_for(context, WORD_NANOSECONDS * (double)t->sheet.words),
                       vc_ceil_div(t->sheet.words, VC_TASK_WORDS), (size_t)scratch, task, t);
}

static vicinal_status for_nodes(vicinal_context *context, vc_cpu_trace *t, vc_task *task,
                                vc_part part) {
    context->part = part;
    return vc_parallel(context, vc_threads_for(context, NODE_NANOSECONDS * (double)t->nodes),
                       vc_ceil_div(t->nodes, VC_TASK_NODES), 0, task, t);
}

static vicinal_status make_sheet(vicinal_context *context, vc_cpu_trace *t) {
    const vc_tracing *plan = t->grid->plan;
    vc_sheet *s = &t->sheet;
    *s = vc_plan_sheet(&t->grid->targets[0].box, plan);
    const int64_t margin = vc_sheet_margin(s);
    size_t bytes = 0;
    char *memory = NULL;
    vc_take_room(&bytes, 8 * (s->words + 2 * margin));
    const size_t marks = vc_take_room(&bytes, 8 * s->words);
    const size_t firsts = vc_take_room(&bytes, 4 * s->words);
    const size_t joins = vc_take_room(&bytes, plan->on_cells ? 16 * s->words : 0);
    const size_t moves = vc_take_room(&bytes, VC_MOVES * sizeof *s->moves);
    const size_t tasks = vc_take_room(&bytes, 8 * vc_ceil_div(s->words, VC_TASK_WORDS));
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_SELECTION_STORE, bytes, &memory));
    s->cells = (uint64_t *)memory + margin;
    s->marks = (uint64_t *)(memory + marks);
    s->firsts = (uint32_t *)(memory + firsts);
    t->task_nodes = (int64_t *)(memory + tasks);
    vc_plan_moves(s, plan->on_cells, (struct vc_move *)(memory + moves));
    memset(s->cells - margin, 0, 8 * (size_t)margin);
    memset(s->cells + s->words, 0, 8 * (size_t)margin);
    if (plan->on_cells) {
        s->joins = memset(memory + joins, 0, 8 * (size_t)s->words);
        t->new_joins = s->joins + s->words;
    }
    return for_words(context, t, VC_AT_LEVEL(vc_pack_cells, context->isa), (vc_part){0, 0.2});
}

static vicinal_status make_nodes(vicinal_context *context, vc_cpu_trace *t) {
    VC_TRY(for_words(context, t, VC_AT_LEVEL(vc_mark_nodes, context->isa), (vc_part){0.2, 0.05}));
    for (int64_t task = 0; task < vc_ceil_div(t->sheet.words, VC_TASK_WORDS); task++) {
        const int64_t first = t->nodes;
        t->nodes += t->task_nodes[task];
        t->task_nodes[task] = first;
    }
    if (t->nodes >= VC_NO_NODE) {
        return vc_refuse_intricate(context);
    }
    size_t bytes = 0;
    char *memory = NULL;
    vc_take_room(&bytes, t->nodes * (int64_t)sizeof *t->cracks);
    const size_t stretches = vc_take_room(&bytes, t->nodes * (int64_t)sizeof *t->stretches);
    const size_t places = vc_take_room(&bytes, t->nodes * (int64_t)sizeof *t->places);
    const size_t numbers = vc_take_room(&bytes, t->nodes * (int64_t)sizeof *t->numbers);
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_WORK_STORE, bytes, &memory));
    t->cracks = (vc_crack *)memory;
    t->stretches = (vc_stretch_ahead *)(memory + stretches);
    t->places = (vc_node_place *)(memory + places);
    t->numbers = (uint32_t *)(memory + numbers);
    return for_words(context, t, VC_AT_LEVEL(vc_number_nodes, context->isa), (vc_part){0.25, 0.05});
}

/* Follows each cycle of nodes. A node that no earlier cycle has reached is the least of its own,
 * and so starts a contour. */
static vicinal_status rank_nodes(vicinal_context *context, vc_cpu_trace *t, vc_part part) {
    VC_TRY(for_nodes(context, t, VC_AT_LEVEL(vc_count_stretches, context->isa), part));
    int64_t reached = 0;
    t->count = 0;
    for (uint32_t start = 0; start < t->nodes; start++) {
        if (t->places[start].start != VC_NO_NODE) {
            continue;
        }
        vc_node_place place = {start, 0, 0};
        uint32_t node = start;
        do {
            const vc_stretch_ahead stretch = t->stretches[node];
            t->places[node] = place;
            place.points += stretch.points;
            place.kept += stretch.kept;
            node = stretch.next;
            VC_TRY(place.points > INT32_MAX        ? vc_refuse_intricate(context)
                   : ++reached % POLLED_NODES == 0 ? vc_poll(context, 1)
                                                   : VICINAL_OK);
        } while (node != start);
        t->places[start] = place;
        t->numbers[start] = (uint32_t)t->count++;
    }
    return VICINAL_OK;
}

static vicinal_status join_saddles(vicinal_context *context, vc_cpu_trace *t) {
    VC_TRY(for_words(context, t, VC_AT_LEVEL(vc_join_saddles, context->isa), (vc_part){0.55, 0}));
    for (int64_t task = 0; task < vc_ceil_div(t->sheet.words, VC_TASK_WORDS); task++) {
        if (t->task_nodes[task]) {
            t->sheet.joins = t->new_joins;
            return rank_nodes(context, t, (vc_part){0.55, 0.1});
        }
    }
    return VICINAL_OK;
}

/* A contour's neighbor to the left starts before it, so its parent is known by then. */
static vicinal_status list_contours(vicinal_context *context, vc_cpu_trace *t, int64_t *count) {
    const bool lists_all = ((const vc_tracing *)t->grid->plan)->mode != VICINAL_MODE_EXTERNAL;
    char *memory = NULL;
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_MORE_WORK_STORE,
                            (size_t)(t->count + 1) * (sizeof *t->contours + sizeof *t->offsets),
                            &memory));
    t->contours = (vc_traced *)memory;
    t->offsets = (int64_t *)(t->contours + t->count);
    t->offsets[0] = 0;
    VC_TRY(
        for_nodes(context, t, VC_AT_LEVEL(vc_find_neighbors, context->isa), (vc_part){0.65, 0.05}));
    for (vc_traced *c = t->contours; c < t->contours + t->count; c++) {
        const vc_traced *met = c->parent < 0 ? NULL : &t->contours[c->parent];
        if (met && vc_starts_hole(&t->sheet, t->cracks[met->start]) ==
                       vc_starts_hole(&t->sheet, t->cracks[c->start])) {
            c->parent = met->parent;
        }
        if (lists_all || c->parent < 0) {
            c->listed = (*count)++;
            t->offsets[*count] = t->offsets[c->listed] + vc_contour_length(t->places[c->start]);
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_trace_cpu(vicinal_context *context, const vc_grid *grid) {
    vc_cpu_trace t = {.grid = grid};
    int64_t count = 0;
    VC_TRY(make_sheet(context, &t));
    VC_TRY(make_nodes(context, &t));
    VC_TRY(rank_nodes(context, &t, (vc_part){0.3, 0.25}));
    VC_TRY(t.sheet.joins ? join_saddles(context, &t) : VICINAL_OK);
    VC_TRY(list_contours(context, &t, &count));
    VC_TRY(vc_claim_traced(grid, count, t.offsets[count], &t.to));
    for (const vc_traced *c = t.contours; c < t.contours + t.count; c++) {
        if (c->listed >= 0 && t.to.parent) {
            t.to.parent[c->listed] = c->parent;
        }
        if (c->listed >= 0) {
            vc_describe_start(&t.sheet, &t.to, &((const vc_tracing *)grid->plan)->objects,
                              c->listed, t.cracks[c->start]);
        }
    }
    VC_TRY(
        for_nodes(context, &t, VC_AT_LEVEL(vc_write_stretches, context->isa), (vc_part){0.7, 0.3}));
    context->part = (vc_part){1, 0};
    return vc_finish_on_host(context, t.offsets, &t.to);
}
