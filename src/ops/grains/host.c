/* The working copy of the labels on the host: the caller's own array where that is dense. */
#include "base/atomic.h"
#include "base/os.h"
#include "ops/grains/front.h"
#include "ops/grains/plan.h"

#include <vicinal/system.h>

#define TASK_CELLS (1 << 19)
#define STRETCH 4096 /* a multiple of VC_TILE */

typedef struct copying {
    const vc_grid *grid;
    vc_lattice lattice;
    vc_label_loader *load; /* NULL to start empty */
    vc_label_bits bits;
    int64_t rows; /* of a task */
    vc_counter *largest, *found;
    /* The bitwise complement of the index of the first cell that holds no label, or 0 if all do. */
    vc_counter *refused;
} copying;

/* The first cell of a row that is neither a label nor missing. There must be one. */
static int64_t find_refused(const vc_loading *loading, const vc_row *row) {
    const vicinal_type type = loading->source->type;
    const int size = vc_type_size(type);
    uint32_t label = 0;
    int64_t i = 0;
    while (vc_read_label(loading->reading, loading->source, type,
                         vc_read_bits(row->cells + i * size, size), row->mask && row->mask[i],
                         &label) != VC_FOUND_NO_LABEL) {
        i++;
    }
    return i;
}

/* A task stops at its first refused cell. */
static void load_row(const copying *c, int64_t row, char *buffer, vc_loading *loading) {
    const vc_lattice *l = &c->lattice;
    vc_site s = vc_site_of(l, row * l->sides[VC_X]);
    for (; s.x < l->sides[VC_X] && !(loading->found & VC_FOUND_NO_LABEL); s.x += STRETCH) {
        const int64_t count = vc_min(STRETCH, l->sides[VC_X] - s.x);
        const int64_t word = vc_word_of(l, s.z, s.y, s.x / VC_TILE);
        const vc_row cells = vc_source_row(loading->source, s.z, s.y, s.x, count, buffer);
        loading->filled = c->bits.filled ? c->bits.filled + word : NULL;
        loading->missing = c->bits.missing ? c->bits.missing + word : NULL;
        c->load(loading, &cells, vc_label_at(l, s.z, s.y, s.x));
        if (loading->found & VC_FOUND_NO_LABEL) {
            vc_atomic_raise(c->refused, ~(vc_counter)(row * l->sides[VC_X] + s.x +
                                                      find_refused(loading, &cells)));
        }
    }
}

static void load_rows(const void *argument, int64_t task, vc_worker *worker) {
    const copying *c = argument;
    const int64_t cols = c->lattice.sides[VC_X];
    const int64_t first = task * c->rows;
    const int64_t rows = vc_min(c->rows, vc_lattice_rows(&c->lattice) - first);
    vc_loading loading = {.source = &c->grid->source,
                          .reading = &((const vc_grains_plan *)c->grid->plan)->reading,
                          .stride = VC_TILE};
    if (!c->load) {
        memset(c->lattice.labels + first * cols, 0, (size_t)(rows * cols) * sizeof(uint32_t));
    }
    for (int64_t row = first; c->load && row < first + rows; row++) {
        load_row(c, row, worker->scratch, &loading);
    }
    vc_atomic_raise(c->largest, loading.largest);
    vc_atomic_or(c->found, loading.found);
}

static void store_rows(const void *argument, int64_t task, vc_worker *worker) {
    (void)worker;
    const copying *c = argument;
    const vc_lattice *l = &c->lattice;
    const int64_t cols = l->sides[VC_X];
    for (int64_t row = task * c->rows; row < vc_min((task + 1) * c->rows, vc_lattice_rows(l));
         row++) {
        vc_target_commit(&c->grid->targets[0], row / l->sides[VC_Y], row % l->sides[VC_Y], 0,
                         l->labels + row * cols, cols);
    }
}

static vicinal_status copy_rows(vicinal_context *context, copying *c, vc_task *task) {
    const vc_part part = context->part;
    c->rows = vc_round_up(vc_ceil_div(TASK_CELLS, c->lattice.sides[VC_X]), VC_TILE);
    context->part = (vc_part){task == load_rows ? 0 : 1, 0};
    const vicinal_status status = vc_parallel(context, vicinal_threads(context),
                                              vc_ceil_div(vc_lattice_rows(&c->lattice), c->rows),
                                              (size_t)vc_row_buffer_size(STRETCH), task, c);
    context->part = part;
    return status;
}

vicinal_status vc_labels_open(vicinal_context *context, const vc_grid *grid, vc_label_start start,
                              const vc_label_bits *bits, vc_host_labels *labels) {
    const vc_grains_plan *plan = grid->plan;
    *labels = (vc_host_labels){plan->lattice, NULL, 0};
    vc_lattice *l = &labels->lattice;
    l->labels = vc_labels_in_place(grid, VICINAL_HOST);
    if (l->labels && grid->target_count == 0) {
        return VICINAL_OK;
    }
    if (!l->labels) {
        const size_t bytes = (size_t)vc_lattice_cells(l) * sizeof(uint32_t);
        if (!(l->labels = labels->memory = vc_allocate(context, bytes))) {
            return VICINAL_ERROR_MEMORY;
        }
        vc_prefer_huge_pages(l->labels, bytes);
    }
    vc_counter largest = 0;
    vc_counter found = 0;
    vc_counter refused = 0;
    copying c = {.grid = grid,
                 .lattice = *l,
                 .load = start == VC_START_EMPTY ? NULL : VC_AT_LEVEL(vc_load_labels, context->isa),
                 .bits = bits ? *bits : (vc_label_bits){0},
                 .largest = &largest,
                 .found = &found,
                 .refused = &refused};
    VC_TRY(copy_rows(context, &c, load_rows));
    labels->largest = (uint32_t)largest;
    return refused ? vc_refuse_label(context, grid, (int64_t)~refused)
                   : vc_settle_labels(context, plan, (uint32_t)found, l);
}

vicinal_status vc_labels_close(vicinal_context *context, const vc_grid *grid,
                               vc_host_labels *labels, vicinal_status status) {
    copying c = {.grid = grid, .lattice = labels->lattice};
    if (status == VICINAL_OK && labels->memory && grid->target_count > 0) {
        status = copy_rows(context, &c, store_rows);
    }
    vc_release(context, labels->memory);
    return status;
}
