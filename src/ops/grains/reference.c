/* Growth and coarsening, straight from their definitions. */
#include "ops/grains/energies.h"

#include <stdatomic.h>
#include <vicinal/system.h>

#define TASK_CELLS 16384

static const int ring[8][2] = {{-1, -1}, {-1, 0}, {-1, 1}, {0, 1},
                               {1, 1},   {1, 0},  {1, -1}, {0, -1}};

/* A cell's neighbor in a direction, or NULL if there is none. An inert cell counts as none: it
 * offers no label, and is as unlike one grain as another. */
static const uint32_t *neighbor(const vc_lattice *l, vc_site s, int direction) {
    const int cube = direction + (direction >= 13);
    const int32_t z = vc_wrap(l, VC_Z, s.z + (l->is_volume ? cube / 9 - 1 : 0));
    const int32_t y =
        vc_wrap(l, VC_Y, s.y + (l->is_volume ? cube / 3 % 3 - 1 : ring[direction][0]));
    const int32_t x = vc_wrap(l, VC_X, s.x + (l->is_volume ? cube % 3 - 1 : ring[direction][1]));
    const bool exists = z != VC_OUTSIDE && y != VC_OUTSIDE && x != VC_OUTSIDE;
    return exists && !vc_is_inert(l, *vc_label_at(l, z, y, x)) ? vc_label_at(l, z, y, x) : NULL;
}

static int neighbors_labeled(const vc_lattice *l, vc_site s, uint32_t directions, uint32_t label) {
    int count = 0;
    for (int d = 0; d < vc_directions(l->is_volume); d++) {
        const uint32_t *other = directions >> d & 1 ? neighbor(l, s, d) : NULL;
        count += other && *other == label;
    }
    return count;
}

/* The label that an empty cell takes from its neighbors in these directions, or 0 if none of them
 * is filled. */
static uint32_t grown_label(const vc_lattice *l, bool by_majority, vc_site s, uint32_t directions) {
    uint32_t chosen = 0;
    int most = 0;
    for (int d = 0; d < vc_directions(l->is_volume); d++) {
        const uint32_t *other = directions >> d & 1 ? neighbor(l, s, d) : NULL;
        const int votes = !other || !*other ? 0
                          : by_majority     ? neighbors_labeled(l, s, directions, *other)
                                            : 1;
        if (other && votes > most) {
            chosen = *other;
            most = votes;
        }
    }
    return chosen;
}

typedef struct sweep {
    const vc_growth *growth;
    vc_lattice before;
    uint32_t *after;
    uint64_t corners;
    atomic_bool *can_fill;
} sweep;

static void grow_cells(const void *argument, int64_t task, vc_worker *worker) {
    (void)worker;
    const sweep *w = argument;
    const vc_lattice *l = &w->before;
    bool can_fill = false;
    for (int64_t i = task * TASK_CELLS; i < vc_min((task + 1) * TASK_CELLS, vc_lattice_cells(l));
         i++) {
        if (l->labels[i]) {
            continue;
        }
        const vc_site s = vc_site_of(l, i);
        if (vc_may_change(l, s)) {
            w->after[i] = grown_label(l, w->growth->by_majority, s,
                                      vc_counting_directions(w->growth, l->is_volume, w->corners,
                                                             vc_row_number(l, s.z, s.y), s.x));
            can_fill = can_fill || w->growth->nucleates ||
                       grown_label(l, false, s, vc_possible_directions(w->growth, l->is_volume));
        }
    }
    if (can_fill) {
        *w->can_fill = true;
    }
}

static vicinal_status give_births(vicinal_context *context, const vc_growth *growth, uint64_t step,
                                  vc_host_labels *state) {
    const vc_lattice *l = &state->lattice;
    for (int64_t block = 0; block < vc_birth_blocks(l); block++) {
        vc_births births = vc_births_in(l, vc_step_key(growth->seed, VC_FOR_BIRTHS, step), block);
        while (vc_next_birth(growth, &births)) {
            if (l->labels[births.cell] || !vc_may_change(l, vc_site_of(l, births.cell))) {
                continue;
            }
            if (state->largest == vc_last_label(l)) {
                return vc_refuse_births(context, l);
            }
            l->labels[births.cell] = ++state->largest;
        }
    }
    return VICINAL_OK;
}

static vicinal_status grow(vicinal_context *context, const vc_grains_plan *plan,
                           vc_host_labels *state) {
    const vc_growth *growth = &plan->growth;
    const int64_t cells = vc_lattice_cells(&state->lattice);
    VC_TRY(vc_buffer_reserve(context, &context->planes, (size_t)cells * sizeof(uint32_t)));
    state->largest = 0;
    for (int64_t i = 0; i < cells; i++) {
        const uint32_t label = state->lattice.labels[i];
        if (label > state->largest && !vc_is_inert(&state->lattice, label)) {
            state->largest = label;
        }
    }
    for (int64_t i = 0; i < plan->count; i++) {
        const uint64_t step = growth->first_step + (uint64_t)i;
        atomic_bool can_fill = false;
        sweep w = {growth, state->lattice, state->lattice.labels,
                   vc_step_key(growth->seed, VC_FOR_CORNERS, step), &can_fill};
        w.before.labels = memcpy(context->planes.data, w.after, (size_t)cells * sizeof(uint32_t));
        context->part = vc_subpart((vc_part){0, 1}, i, plan->count);
        VC_TRY(vc_parallel(context, vicinal_threads(context), vc_ceil_div(cells, TASK_CELLS), 0,
                           grow_cells, &w));
        if (!can_fill) {
            break;
        }
        VC_TRY(growth->nucleates ? give_births(context, growth, step, state) : VICINAL_OK);
        if (plan->taken) {
            *plan->taken = i + 1;
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_grow_reference(vicinal_context *context, const vc_grid *grid) {
    vc_host_labels state;
    const vicinal_status status = vc_labels_open(context, grid, VC_START_FROM_INPUT, NULL, &state);
    return vc_labels_close(context, grid, &state,
                           status == VICINAL_OK ? grow(context, grid->plan, &state) : status);
}

/* The energy that a cell would have with this label. */
static int64_t energy_with(const vc_lattice *l, const vc_energies *e, vc_site s, uint32_t label) {
    int64_t energy = e->stored ? e->stored[label] : 0;
    for (int d = 0; d < vc_directions(l->is_volume); d++) {
        const uint32_t *other = neighbor(l, s, d);
        energy += other && *other != label ? vc_boundary_energy(e, label, *other) : 0;
    }
    return energy;
}

/* Without `e`, a cell's energy is the number of its neighbors with another label. */
static void attempt_flip(const vc_lattice *l, const vc_potts *potts, const vc_energies *e,
                         uint64_t key, vc_site s) {
    const vc_attempt attempt = vc_attempt_at(l, l->is_volume, key, s);
    const uint32_t *proposed = neighbor(l, s, attempt.direction);
    uint32_t *cell = vc_label_at(l, s.z, s.y, s.x);
    if (!proposed || *proposed == *cell || !vc_may_change(l, s) || vc_is_inert(l, *cell)) {
        return;
    }
    if (e) {
        const int64_t rise = energy_with(l, e, s, *proposed) - energy_with(l, e, s, *cell);
        *cell = vc_accepts_rise(e, rise, attempt.luck) ? *proposed : *cell;
    } else {
        const int rise = neighbors_labeled(l, s, UINT32_MAX, *cell) -
                         neighbors_labeled(l, s, UINT32_MAX, *proposed);
        *cell = rise <= 0 || attempt.luck < potts->chances[rise] ? *proposed : *cell;
    }
}

static vicinal_status coarsen(vicinal_context *context, const vc_grid *grid, const vc_lattice *l,
                              const vc_energies *e) {
    const vc_grains_plan *plan = grid->plan;
    const int64_t substeps = plan->count * vc_substeps_in_sweep(&plan->potts);
    for (int64_t i = 0; i < substeps; i++) {
        const vc_substep substep = vc_substep_at(&plan->potts, i);
        for (int32_t z = substep.parity[VC_Z]; z < l->sides[VC_Z]; z += 2) {
            for (int32_t y = substep.parity[VC_Y]; y < l->sides[VC_Y]; y += 2) {
                for (int32_t x = substep.parity[VC_X]; x < l->sides[VC_X]; x += 2) {
                    attempt_flip(l, &plan->potts, e, substep.key, (vc_site){z, y, x});
                }
                VC_TRY(vc_poll(context, (double)i / (double)substeps));
            }
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_coarsen_reference(vicinal_context *context, const vc_grid *grid) {
    return vc_coarsen_on_host(context, grid, coarsen);
}
