/* Potts coarsening on the CPU, which makes several sub-steps in one pass over memory (temporal
 * blocking). A slab is a row of a plane or a layer of a volume, and the lattice is cut into strips
 * of slabs. Within a strip, each sub-step follows one slab behind the one before it, and stays one
 * slab farther from the strip's ends. A second phase fills in the wedges that this leaves between
 * strips. So every attempt sees the same labels as when the sub-steps run one after another. */
#include "ops/grains/cpu/cpu.h"
#include "ops/grains/energies.h"

#define MOST_DEPTH 32
#define CACHE_BYTES ((int64_t)4 << 20)
#define STRIPS_FOR_A_THREAD 4

typedef struct potts_pass {
    vicinal_context *context;
    vc_lattice lattice;
    const vc_potts *potts;
    const vc_energies *energies; /* or NULL */
    vc_row_coarsener *coarsen_row;
    int axis; /* across the slabs */
    int64_t strips;
    int depth;
    vc_substep substeps[MOST_DEPTH];
} potts_pass;

static size_t scratch_bytes(const potts_pass *p) {
    return p->energies && p->energies->orientations ? sizeof(vc_pair_cache) : 0;
}

static vc_potts_model begin_task(const potts_pass *p, vc_worker *worker) {
    return (vc_potts_model){p->potts, p->energies,
                            scratch_bytes(p) ? memset(worker->scratch, 0, scratch_bytes(p)) : NULL};
}

/* Returns whether any row used vectors. */
static bool coarsen_slab(const potts_pass *p, const vc_potts_model *model, int s, int64_t slab) {
    const vc_lattice *l = &p->lattice;
    const vc_substep *substep = &p->substeps[s];
    if (slab % 2 != substep->parity[p->axis] || !vc_may_change_along(l, p->axis, (int32_t)slab)) {
        return false;
    }
    if (!l->is_volume) {
        return p->coarsen_row(l, model, substep, 0, (int32_t)slab);
    }
    bool has_vectors = false;
    for (int32_t y = substep->parity[VC_Y]; y < l->sides[VC_Y]; y += 2) {
        if (vc_may_change_along(l, VC_Y, y)) {
            has_vectors |= p->coarsen_row(l, model, substep, (int32_t)slab, y);
        }
    }
    return has_vectors;
}

static void note_methods(const potts_pass *p, bool has_vectors) {
    vc_note_method(p->context, p->energies ? "potts_energy_rows" : "potts_rows");
    if (has_vectors) {
        vc_note_method(p->context, p->energies ? "potts_energy_vectors" : "potts_vectors");
    }
}

static int64_t strip_start(const potts_pass *p, int64_t strip) {
    return strip * p->lattice.sides[p->axis] / p->strips;
}

static void run_strip(const void *argument, int64_t strip, vc_worker *worker) {
    const potts_pass *p = argument;
    const int64_t first = strip_start(p, strip);
    const int64_t end = strip_start(p, strip + 1);
    const vc_potts_model model = begin_task(p, worker);
    bool has_vectors = false;
    for (int64_t lead = first + 1; lead < end - 1 && (lead % 16 || !vc_worker_cancelled(worker));
         lead++) {
        for (int s = 0; s < p->depth && lead - s > first + s; s++) {
            has_vectors |= coarsen_slab(p, &model, s, lead - s);
        }
    }
    note_methods(p, has_vectors);
}

/* Fills in the wedge around a strip's start. The slabs after the start go before those that precede
 * it, because where the lattice wraps, that is raster order. */
static void run_wedge(const void *argument, int64_t strip, vc_worker *worker) {
    const potts_pass *p = argument;
    const int64_t first = strip_start(p, strip);
    const int64_t end = strip_start(p, strip ? strip : p->strips);
    const vc_potts_model model = begin_task(p, worker);
    bool has_vectors = false;
    for (int s = 0; s < p->depth && !vc_worker_cancelled(worker); s++) {
        for (int64_t slab = first; slab <= first + s; slab++) {
            has_vectors |= coarsen_slab(p, &model, s, slab);
        }
        for (int64_t slab = vc_max(end - 1 - s, 1); slab < end; slab++) {
            has_vectors |= coarsen_slab(p, &model, s, slab);
        }
    }
    note_methods(p, has_vectors);
}

static vicinal_status run_passes(vicinal_context *context, const vc_grid *grid, const vc_lattice *l,
                                 const vc_energies *e) {
    const vc_grains_plan *plan = grid->plan;
    const int64_t substeps = plan->count * vc_substeps_in_sweep(&plan->potts);
    potts_pass p = {.context = context,
                    .lattice = *l,
                    .potts = &plan->potts,
                    .energies = e,
                    .coarsen_row = e ? VC_AT_LEVEL(vc_coarsen_row_by_energies, context->isa)
                                     : VC_AT_LEVEL(vc_coarsen_row, context->isa),
                    .axis = l->is_volume ? VC_Z : VC_Y};
    const int64_t slabs = l->sides[p.axis];
    const int64_t slab_bytes = 4 * vc_lattice_cells(l) / slabs;
    vc_grid one_pass = *grid;
    one_pass.cpu_cost = fmin(grid->cpu_cost, MOST_DEPTH / 8.0);
    const int threads = vc_grid_threads(context, &one_pass);
    /* A strip holds two wedges' halves, with two slabs to keep the wedges apart. */
    p.strips = vc_clamp(slabs / 8, 1, threads > 1 ? (int64_t)threads * STRIPS_FOR_A_THREAD : 1);
    const int64_t depth =
        vc_clamp(vc_min(slabs / p.strips / 2 - 1, CACHE_BYTES / slab_bytes), 1, MOST_DEPTH);
    for (int64_t done = 0; done < substeps; done += p.depth) {
        p.depth = (int)vc_min(depth, substeps - done);
        for (int s = 0; s < p.depth; s++) {
            p.substeps[s] = vc_substep_at(p.potts, done + s);
        }
        context->part = (vc_part){(double)done / (double)substeps, 0};
        VC_TRY(vc_parallel(context, threads, p.strips, scratch_bytes(&p), run_strip, &p));
        VC_TRY(vc_parallel(context, threads, p.strips, scratch_bytes(&p), run_wedge, &p));
    }
    return VICINAL_OK;
}

vicinal_status vc_coarsen_cpu(vicinal_context *context, const vc_grid *grid) {
    return vc_coarsen_on_host(context, grid, run_passes);
}
