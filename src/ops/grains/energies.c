/* Turning the caller's orientations and stored energies into tables, and refusing labels that they
 * do not serve. An entry is judged only if its label occurs. */
#include "ops/grains/energies.h"

#include "base/atomic.h"

#define LENGTH_TOLERANCE 2e-3 /* which quaternions with three decimals meet */
#define MOST_STORED 1e9
#define MOST_DRAWN (1 << 26) /* unless the grid has more cells */
#define TASK_CELLS (1 << 19)
#define TASK_ENTRIES (1 << 14)

vicinal_status vc_check_energy_options(vicinal_context *context,
                                       const vicinal_coarsen_options *options) {
    if ((unsigned)options->symmetry > VICINAL_SYMMETRY_NONE) {
        return VC_BAD_ARGUMENT(context, "symmetry has the unknown value %d", options->symmetry);
    }
    if (options->orientations && options->random_orientations) {
        return VC_BAD_ARGUMENT(context, "give orientations or random_orientations, not both");
    }
    return (options->orientation_count && !options->orientations) ||
                   (options->stored_energy_count && !options->stored_energy)
               ? VC_BAD_ARGUMENT(context, "orientations or stored_energy has a count, but is NULL")
               : VICINAL_OK;
}

static double length_of(const double q[4]) {
    return sqrt((q[0] * q[0] + q[1] * q[1]) + (q[2] * q[2] + q[3] * q[3]));
}

vc_quaternion vc_take_quaternion(const double q[4]) {
    const double length = length_of(q);
    const double scale = fabs(length - 1) <= LENGTH_TOLERANCE ? 1 / length : NAN;
    return (vc_quaternion){(float)(q[0] * scale), (float)(q[1] * scale), (float)(q[2] * scale),
                           (float)(q[3] * scale)};
}

static vicinal_status check_count(vicinal_context *context, const char *name, size_t count,
                                  uint32_t largest) {
    return largest < count ? VICINAL_OK
                           : VC_BAD_ARGUMENT(context,
                                             "--%s has no entry for the label %u: it has %llu, and "
                                             "the first is for the label 0",
                                             name, largest, (unsigned long long)count);
}

static vicinal_status check_counts(vicinal_context *context, const vc_grains_plan *plan,
                                   uint32_t largest) {
    const vicinal_coarsen_options *o = plan->energy_options;
    if (o->random_orientations && largest > vc_max(MOST_DRAWN, vc_lattice_cells(&plan->lattice))) {
        return VC_BAD_ARGUMENT(context,
                               "the label %u is too large for random orientations: number the "
                               "grains from 1, as label does",
                               largest);
    }
    VC_TRY(o->orientations ? check_count(context, "orientations", o->orientation_count, largest)
                           : VICINAL_OK);
    return o->stored_energy ? check_count(context, "stored-energy", o->stored_energy_count, largest)
                            : VICINAL_OK;
}

/* Runs tasks that take one core `nanoseconds` in all, and leaves the call's progress at 0. */
static vicinal_status prepare(vicinal_context *context, double nanoseconds, int64_t count,
                              vc_task *task, const void *argument) {
    const vc_part part = context->part;
    context->part = (vc_part){0, 0};
    const vicinal_status status =
        vc_parallel(context, vc_threads_for(context, nanoseconds), count, 0, task, argument);
    context->part = part;
    return status;
}

typedef struct table_filling {
    const vicinal_coarsen_options *options;
    const vc_energy_tables *tables;
    vc_quaternion *orientations;
    int64_t *stored;
    vc_counter *has_faults;
} table_filling;

static void fill_entries(const void *argument, int64_t task, vc_worker *worker) {
    (void)worker;
    const table_filling *f = argument;
    const vicinal_coarsen_options *o = f->options;
    const int64_t end = vc_min((task + 1) * TASK_ENTRIES, (int64_t)f->tables->count);
    bool has_faults = false;
    for (int64_t i = task * TASK_ENTRIES; i < end; i++) {
        if (o->orientations) {
            f->orientations[i] = vc_take_quaternion(o->orientations + 4 * i);
        } else if (o->random_orientations) {
            double drawn[4];
            vicinal_random_orientation(o->seed, (uint32_t)i, drawn);
            f->orientations[i] = vc_take_quaternion(drawn);
        }
        if (o->stored_energy) {
            f->stored[i] = fabs(o->stored_energy[i]) <= MOST_STORED
                               ? (int64_t)rint(o->stored_energy[i] * VC_ENERGY_UNIT)
                               : VC_FAULTY_ENERGY;
        }
        has_faults |= vc_is_faulty(&f->tables->energies, (uint32_t)i);
    }
    vc_atomic_or(f->has_faults, has_faults);
}

vicinal_status vc_make_energies(vicinal_context *context, const vc_grains_plan *plan,
                                uint32_t largest, vc_energy_tables *tables) {
    const vicinal_coarsen_options *o = plan->energy_options;
    const bool is_oriented = o->orientations || o->random_orientations;
    VC_TRY(check_counts(context, plan, largest));
    tables->count = (size_t)largest + 1;
    const size_t stored_at = is_oriented ? tables->count * sizeof(vc_quaternion) : 0;
    char *memory = tables->memory =
        vc_allocate(context, stored_at + (o->stored_energy ? tables->count * sizeof(int64_t) : 0));
    if (!memory) {
        return VICINAL_ERROR_MEMORY;
    }
    vc_quaternion *orientations = is_oriented ? (vc_quaternion *)memory : NULL;
    int64_t *stored = o->stored_energy ? (int64_t *)(memory + stored_at) : NULL;
    const double halvings = o->kT > 0 ? 1 / (VC_LN2_HIGH * VC_ENERGY_UNIT * o->kT) : INFINITY;
    tables->energies = (vc_energies){orientations, stored, o->symmetry, (float)halvings, o->kT};
    vc_counter has_faults = 0;
    const table_filling filling = {o, tables, orientations, stored, &has_faults};
    VC_TRY(prepare(context, (double)tables->count * (o->random_orientations ? 100 : 10),
                   vc_ceil_div((int64_t)tables->count, TASK_ENTRIES), fill_entries, &filling));
    tables->has_faults = has_faults;
    return VICINAL_OK;
}

vicinal_status vc_refuse_entry(vicinal_context *context, const vc_grains_plan *plan,
                               uint32_t label) {
    const vicinal_coarsen_options *o = plan->energy_options;
    const double *q = o->orientations ? o->orientations + 4 * (size_t)label : NULL;
    if (!q || !isnan(vc_take_quaternion(q).w)) {
        return VC_BAD_ARGUMENT(context,
                               "--stored-energy is %g for the label %u, but must be finite, and at "
                               "most 1e9 in magnitude",
                               o->stored_energy[label], label);
    }
    return isfinite(length_of(q))
               ? VC_BAD_ARGUMENT(context,
                                 "--orientations must be unit quaternions, but that of the label "
                                 "%u has a length of %g",
                                 label, length_of(q))
               : VC_BAD_ARGUMENT(context,
                                 "--orientations must be finite, but that of the label %u is (%g, "
                                 "%g, %g, %g)",
                                 label, q[0], q[1], q[2], q[3]);
}

typedef struct label_search {
    const vc_lattice *lattice;
    const vc_energies *energies; /* or NULL */
    vc_counter *found;
} label_search;

static void search_cells(const void *argument, int64_t task, vc_worker *worker) {
    (void)worker;
    const label_search *s = argument;
    const vc_lattice l = *s->lattice;
    const int64_t end = vc_min((task + 1) * TASK_CELLS, vc_lattice_cells(&l));
    vc_counter found = 0;
    for (int64_t i = task * TASK_CELLS; i < end; i++) {
        if (l.labels[i] >= found) {
            found = vc_max((int64_t)found, (int64_t)vc_rank_label(&l, s->energies, l.labels[i]));
        }
    }
    vc_atomic_raise(s->found, found);
}

static vicinal_status search(vicinal_context *context, const vc_lattice *l, const vc_energies *e,
                             vc_counter *found) {
    const label_search s = {l, e, found};
    const int64_t cells = vc_lattice_cells(l);
    *found = 0;
    return prepare(context, (double)cells, vc_ceil_div(cells, TASK_CELLS), search_cells, &s);
}

/* Makes no tables if the plan has no energies, or the lattice no grain. */
static vicinal_status open_energies(vicinal_context *context, const vc_grains_plan *plan,
                                    const vc_lattice *l, vc_energy_tables *tables) {
    vc_counter found = 0;
    VC_TRY(plan->energy_options ? search(context, l, NULL, &found) : VICINAL_OK);
    if (!found) {
        return VICINAL_OK;
    }
    VC_TRY(vc_make_energies(context, plan, (uint32_t)(found - 1), tables));
    if (!tables->has_faults) {
        return VICINAL_OK;
    }
    VC_TRY(search(context, l, &tables->energies, &found));
    return found ? vc_refuse_entry(context, plan, (uint32_t)(found - 1)) : VICINAL_OK;
}

vicinal_status vc_coarsen_on_host(vicinal_context *context, const vc_grid *grid,
                                  vc_host_sweeps *sweeps) {
    vc_host_labels state;
    vc_energy_tables tables = {0};
    vicinal_status status = vc_labels_open(context, grid, VC_START_FROM_INPUT, NULL, &state);
    if (status == VICINAL_OK) {
        status = open_energies(context, grid->plan, &state.lattice, &tables);
    }
    if (status == VICINAL_OK) {
        status = sweeps(context, grid, &state.lattice, tables.memory ? &tables.energies : NULL);
    }
    vc_release(context, tables.memory);
    return vc_labels_close(context, grid, &state, status);
}
