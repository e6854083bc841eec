/* The walks of tracing on the CPU. Each step of a walk depends on the one before, so two walks are
 * interleaved. The code is scalar, but gains from each SIMD level's bit instructions. */
#include "ops/contours/cpu/cpu_trace.h"

#define LINE_WORDS (VC_CACHE_LINE / 8)
#define MOST_FETCHED_WORDS (1 << 16)

static uint32_t task_end(const vc_cpu_trace *t, int64_t index) {
    return (uint32_t)vc_min((index + 1) * VC_TASK_NODES, t->nodes);
}

/* A walk up or down meets a new cache line at each step, and would wait for each in turn. So the
 * part of a plane that a task's walks can reach is first read in order, unless its nodes are
 * sparse. Prefetch instructions gain only half as much. */
VC_INLINE void fetch_tiles(const vc_cpu_trace *t, int64_t index, const volatile uint64_t *plane) {
    const int64_t pitch = t->sheet.pitch;
    const int64_t first = t->cracks[index * VC_TASK_NODES] >> 7;
    const int64_t last = t->cracks[task_end(t, index) - 1] >> 7;
    const int64_t strip = VC_NODE_ROWS * pitch;
    const int64_t begin = vc_max(first - pitch, 0) / strip * strip + first % pitch;
    const int64_t end = vc_min(last / strip * strip + strip + pitch, t->sheet.words);
    const int64_t width = vc_min(last - first + 1, pitch);
    if ((end - begin) / pitch * width > MOST_FETCHED_WORDS) {
        return;
    }
    for (int64_t row = begin; row < end; row += pitch) {
        for (int64_t word = row; word < vc_min(row + width, end); word += LINE_WORDS) {
            (void)plane[word];
        }
    }
}

VC_INLINE void count_stretches(const vc_cpu_trace *t, int64_t index, bool may_join) {
    const uint32_t end = task_end(t, index);
    uint32_t node = (uint32_t)index * VC_TASK_NODES;
    vc_sheet s = t->sheet;
    s.joins = may_join ? s.joins : NULL;
    memset(t->places + node, UINT8_MAX, (end - node) * sizeof *t->places); /* VC_NO_NODE */
    vc_counting a = vc_begin_counting(&s, vc_resume_at(&s, t->cracks[node]), node);
    bool is_busy = true;
    while (++node < end) {
        vc_counting b = vc_begin_counting(&s, vc_resume_at(&s, t->cracks[node]), node);
        if (!is_busy) {
            a = b;
            is_busy = true;
            continue;
        }
        unsigned ended = 0;
        while (!ended) {
            ended = vc_count_step(&s, &a) | vc_count_step(&s, &b) << 1;
        }
        t->stretches[a.counts >> 32] = vc_counted(&s, &a);
        t->stretches[b.counts >> 32] = vc_counted(&s, &b);
        a = ended & 1 ? b : a;
        is_busy = ended != 3;
    }
    while (is_busy && !vc_count_step(&s, &a)) {
    }
    t->stretches[a.counts >> 32] = vc_counted(&s, &a);
}

void VC_THIS_LEVEL(vc_count_stretches)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_cpu_trace *t = argument;
    fetch_tiles(t, index, t->sheet.cells);
    fetch_tiles(t, index, t->sheet.marks);
    if (t->sheet.joins) {
        count_stretches(t, index, true);
    } else {
        count_stretches(t, index, false);
    }
}

/* Sets each contour's `parent` to the contour on its left, from which list_contours finds the true
 * parent. */
void VC_THIS_LEVEL(vc_find_neighbors)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_cpu_trace *t = argument;
    const vc_sheet s = t->sheet;
    const bool nests = ((const vc_tracing *)t->grid->plan)->mode != VICINAL_MODE_LIST;
    if (nests) {
        fetch_tiles(t, index, s.cells);
        fetch_tiles(t, index, s.marks);
    }
    for (uint32_t node = (uint32_t)index * VC_TASK_NODES; node < task_end(t, index); node++) {
        if (t->places[node].start == node) {
            const uint32_t met = nests ? vc_node_to_left(&s, t->cracks[node]) : VC_NO_NODE;
            t->contours[t->numbers[node]] = (vc_traced){
                node, met == VC_NO_NODE ? -1 : (int64_t)t->numbers[t->places[met].start], -1};
        }
    }
}

typedef struct writing {
    const struct vc_move *moves;
    int64_t corner, pair; /* its position, and its x and y */
    int64_t at;
    int32_t left, index;
} writing;

VC_INLINE writing begin_writing(const vc_cpu_trace *t, const vc_sheet *s, uint32_t node) {
    const vc_node_place place = t->places[node];
    const int64_t listed = t->contours[t->numbers[place.start]].listed;
    if (listed < 0) {
        return (writing){0};
    }
    const vc_writer w =
        vc_begin_writing(s, &t->to, t->cracks, node, t->stretches[node], place, t->offsets[listed]);
    return (writing){
        vc_moves_for(s, w.walker), w.walker.at, w.corner.y * 0x100000000 + w.corner.x, w.at,
        (int32_t)(w.end - w.at),   w.index};
}

/* Takes a step without a branch: each point is written, and then overwritten unless it is kept. */
VC_INLINE writing write_step(const vicinal_contours *to, writing w, const struct vc_move *move,
                             bool is_usual) {
    const int64_t point = w.pair + move->to_point;
    if (is_usual) {
        vc_write_bits((vc_pixel *)to->x + w.at, sizeof point, (uint64_t)point);
        to->index[w.at] = w.index;
    } else {
        vc_write_traced(to, w.at, (int32_t)point, (int32_t)(point >> 32), w.index);
    }
    return (writing){move->next,         w.corner + move->stride, w.pair + move->step,
                     w.at + move->keeps, w.left - move->keeps,    w.index + move->emits};
}

VC_INLINE void write_stretches(const vc_cpu_trace *t, int64_t index, bool may_join, bool is_usual) {
    const vicinal_contours to = t->to;
    const uint32_t end = task_end(t, index);
    vc_sheet s = t->sheet;
    s.joins = may_join ? s.joins : NULL;
    writing a = {0};
    for (uint32_t node = (uint32_t)index * VC_TASK_NODES; node < end; node++) {
        writing b = begin_writing(t, &s, node);
        while ((a.left > 0) & (b.left > 0)) {
            const struct vc_move *moves[2] = {vc_move_at(&s, a.moves, a.corner),
                                              vc_move_at(&s, b.moves, b.corner)};
            a = write_step(&to, a, moves[0], is_usual);
            b = write_step(&to, b, moves[1], is_usual);
        }
        a = a.left > 0 ? a : b;
    }
    while (a.left > 0) {
        a = write_step(&to, a, vc_move_at(&s, a.moves, a.corner), is_usual);
    }
}

void VC_THIS_LEVEL(vc_write_stretches)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_cpu_trace *t = argument;
    fetch_tiles(t, index, t->sheet.cells);
    if (!t->to.x || t->to.y || !t->to.index) {
        write_stretches(t, index, true, false);
    } else if (t->sheet.joins) {
        write_stretches(t, index, true, true);
    } else {
        write_stretches(t, index, false, true);
    }
}
