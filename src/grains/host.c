/* The working copy of the labels on the host: the caller's own array where that is dense. */
#include "core/atomic.h"
#include "core/platform.h"
#include "core/rows.h"
#include "grains/front.h"
#include "grains/plan.h"

#include <vicinal/system.h>

#define TASK_CELLS (1 << 19)
#define STRETCH 4096 /* a multiple of VC_TILE */

typedef struct copying {
    const vc_grid *grid;
    vc_lattice lattice;
    vc_label_loader *load; /* NULL to start empty */
    uint32_t *bits;
    int64_t rows; /* of a task */
    vc_counter *largest;
    vc_counter *refused; /* the complement of the first cell that is no label, or 0 */
} copying;

static void load_row(const copying *c, int64_t row, char *buffer, uint32_t *largest) {
    const vc_lattice *l = &c->lattice;
    const vc_source *source = &c->grid->source;
    const int64_t size = vc_type_size(source->type);
    vc_site s = vc_site_of(l, row * l->sides[VC_X]);
    for (; s.x < l->sides[VC_X]; s.x += STRETCH) {
        const int64_t count = vc_min(STRETCH, l->sides[VC_X] - s.x);
        const char *cells = vc_source_row(source, s.z, s.y, s.x, count, buffer).cells;
        uint32_t *labels = vc_label_at(l, s.z, s.y, s.x);
        uint32_t *bits = c->bits ? c->bits + vc_word_of(l, s.z, s.y, s.x / VC_TILE) : NULL;
        const bool are_labels = c->load(cells, source->type, count, labels, largest, bits, VC_TILE);
        for (int64_t i = 0; !are_labels && i < count; i++) {
            if (!vc_take_label(vc_read_bits(cells + i * size, (int)size), source->type,
                               labels + i)) {
                vc_atomic_raise(c->refused, ~(vc_counter)(labels + i - l->labels));
            }
        }
    }
}

static void load_rows(const void *argument, int64_t task, vc_worker *worker) {
    const copying *c = argument;
    const int64_t cols = c->lattice.sides[VC_X];
    const int64_t first = task * c->rows;
    const int64_t rows = vc_min(c->rows, vc_lattice_rows(&c->lattice) - first);
    uint32_t largest = 0;
    if (!c->load) {
        memset(c->lattice.labels + first * cols, 0, (size_t)(rows * cols) * sizeof(uint32_t));
    }
    for (int64_t row = first; c->load && row < first + rows; row++) {
        load_row(c, row, worker->scratch, &largest);
    }
    vc_atomic_raise(c->largest, largest);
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
                              uint32_t *bits, vc_host_labels *labels) {
    *labels = (vc_host_labels){((const vc_grains_plan *)grid->plan)->lattice, NULL, 0};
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
    vc_counter refused = 0;
    copying c = {
        grid,    *l, start == VC_START_EMPTY ? NULL : VC_AT_LEVEL(vc_load_labels, context->isa),
        NULL,    0,  &largest,
        &refused};
    c.bits = bits;
    VC_TRY(copy_rows(context, &c, load_rows));
    labels->largest = (uint32_t)largest;
    return refused ? vc_refuse_label(context, grid, (int64_t)~refused) : VICINAL_OK;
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
