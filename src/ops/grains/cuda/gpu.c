/* The labels on the GPU, and the operations that need little more: nuclei, coarsening, statistics.
 * All of a lattice must fit on the device. Host arrays stream in before the work and out after it.
 */
#include "ops/grains/cuda/gpu.h"

#include "engine/view.h"
#include "ops/objects/job.h"

vicinal_status vc_gpu_labels_open(vc_gpu *gpu, const vc_grid *grid, size_t extra, size_t cleared,
                                  vc_gpu_labels *labels) {
    vc_lattice *l = &labels->lattice;
    *l = ((const vc_grains_plan *)grid->plan)->lattice;
    const int32_t place = grid->target_count ? grid->target_place : grid->source_place;
    l->labels = place == VICINAL_HOST ? NULL : vc_labels_in_place(grid, place);
    size_t bytes = 0;
    vc_take_room(&bytes, 2 * 64); /* keeps what follows on whole cache lines */
    const size_t extra_at = vc_take_room(&bytes, vc_round_up((int64_t)extra, 128));
    const size_t labels_at = vc_take_room(&bytes, l->labels ? 0 : 4 * vc_lattice_cells(l));
    char *memory = NULL;
    const vicinal_status status = vc_gpu_scratch(gpu, bytes, &memory);
    if (status == VICINAL_ERROR_MEMORY) {
        return VC_FAIL(vc_gpu_context(gpu), status,
                       "out of memory on the GPU: these grains need %.0f MB there at once",
                       ceil((double)bytes / 1e6));
    }
    VC_TRY(status);
    l->labels = l->labels ? l->labels : (uint32_t *)(memory + labels_at);
    labels->tally = (vc_grain_tally *)memory;
    labels->extra = memory + extra_at;
    return vc_gpu_fill(gpu, memory, 0, extra_at + cleared);
}

_Static_assert(sizeof(vc_grain_tally) <= 2 * 64, "the tally has outgrown its room");

static vicinal_status copy_piece(vc_gpu *gpu, const vc_grid *piece) {
    vc_label_copy copy = *(const vc_label_copy *)piece->plan;
    copy.source = piece->source;
    copy.target = piece->targets[0];
    copy.first_layer = piece->first_layer;
    return vc_copy_labels(gpu, &copy);
}

static vicinal_status run_stage(vc_gpu *gpu, vc_grid *stage, const vc_label_copy *copy,
                                double progress) {
    static const vc_grid_paths copying = {.cuda = copy_piece};
    stage->paths = &copying;
    stage->plan = copy;
    vc_gpu_context(gpu)->part = (vc_part){progress, 0};
    return vc_gpu_stream(gpu, stage);
}

static vc_cells cells_of(const vc_lattice *l) {
    return vc_dense_cells(l->labels, l->sides[VC_Y], 4 * (int64_t)l->sides[VC_X], 4);
}

vicinal_status vc_gpu_labels_load(vc_gpu *gpu, const vc_grid *grid, vc_gpu_labels *labels,
                                  const vc_label_bits *bits) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_grains_plan *plan = grid->plan;
    const vicinal_type type = grid->source.type;
    const vc_label_copy copy = {.lattice = labels->lattice,
                                .tally = labels->tally,
                                .bits = bits ? *bits : (vc_label_bits){0},
                                .reading = plan->reading,
                                .inspects = vc_may_relabel(&plan->reading) || plan->refuses_zero,
                                .counts_room = plan->keeps_missing && plan->growth.nucleates};
    vc_grid stage = *grid;
    stage.targets[0].cells = cells_of(&labels->lattice);
    stage.target_count = 1;
    stage.target_place = VC_NOT_COPIED;
    if (bits || copy.inspects || grid->source.cells.data != (char *)labels->lattice.labels) {
        VC_TRY(run_stage(gpu, &stage, &copy, 0));
    }
    vc_grain_tally tally = {.found = VC_FOUND_MISSING | VC_FOUND_ZERO};
    if (vc_type_is_float(type) || vc_type_is_signed(type) || type == VICINAL_UINT64 ||
        vc_may_refuse_cells(plan) || (plan->keeps_missing && grid->source_place == VICINAL_HOST)) {
        VC_TRY(vc_gpu_read(gpu, &tally, labels->tally, sizeof tally));
    }
    /* A plain copy does not look for zeros. */
    const uint32_t found = copy.inspects ? (uint32_t)tally.found : VC_FOUND_ZERO;
    return tally.refused ? vc_refuse_label(context, grid, (int64_t)~tally.refused)
                         : vc_settle_labels(context, plan, found, &labels->lattice);
}

vicinal_status vc_gpu_labels_store(vc_gpu *gpu, const vc_grid *grid, const vc_gpu_labels *labels) {
    const vc_label_copy copy = {.lattice = labels->lattice, .tally = labels->tally};
    vc_grid stage = *grid;
    if (grid->targets[0].cells.data == (char *)labels->lattice.labels) {
        return VICINAL_OK;
    }
    stage.source.cells = cells_of(&labels->lattice);
    stage.source.type = VICINAL_UINT32;
    stage.source.swapped = false;
    stage.source.mask.data = NULL;
    stage.source_place = VC_NOT_COPIED;
    return run_stage(gpu, &stage, &copy, 1);
}

vicinal_status vc_nucleate_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const vc_grains_plan *plan = grid->plan;
    vc_gpu_labels labels;
    vc_note_method(vc_gpu_context(gpu), "nucleate");
    VC_TRY(vc_gpu_labels_open(gpu, grid, 0, 0, &labels));
    VC_TRY(
        vc_gpu_fill(gpu, labels.lattice.labels, 0, 4 * (size_t)vc_lattice_cells(&labels.lattice)));
    VC_TRY(vc_place_nuclei(gpu, &labels.lattice, plan->count, plan->growth.seed));
    return vc_gpu_labels_store(gpu, grid, &labels);
}

static vicinal_status search_labels(vc_gpu *gpu, const vc_lattice *l, const vc_energies *e,
                                    vc_counter *found) {
    void *word = NULL;
    VC_TRY(vc_gpu_word(gpu, &word));
    VC_TRY(vc_search_labels(gpu, l, e, word));
    return vc_gpu_read(gpu, found, word, sizeof *found);
}

static vicinal_status send_energies(vc_gpu *gpu, const vc_energy_tables *made, vc_energies *e) {
    *e = made->energies;
    vc_gpu_table tables[] = {
        {e->orientations, e->orientations ? made->count * sizeof *e->orientations : 0, NULL},
        {e->stored, e->stored ? made->count * sizeof *e->stored : 0, NULL}};
    VC_TRY(vc_gpu_tables(gpu, tables, VC_COUNT(tables)));
    e->orientations = tables[0].device;
    e->stored = tables[1].device;
    return VICINAL_OK;
}

/* Puts the tables on the device. It leaves *e as it is if the lattice has no grain. */
static vicinal_status open_energies(vc_gpu *gpu, const vc_grains_plan *plan, const vc_lattice *l,
                                    vc_energies *e) {
    vicinal_context *context = vc_gpu_context(gpu);
    vc_energy_tables made = {0};
    vc_counter found = 0;
    VC_TRY(search_labels(gpu, l, NULL, &found));
    if (!found) {
        return VICINAL_OK;
    }
    vicinal_status status = vc_make_energies(context, plan, (uint32_t)(found - 1), &made);
    status = status == VICINAL_OK ? send_energies(gpu, &made, e) : status;
    vc_release(context, made.memory);
    if (status != VICINAL_OK || !made.has_faults) {
        return status;
    }
    VC_TRY(search_labels(gpu, l, e, &found));
    return found ? vc_refuse_entry(context, plan, (uint32_t)(found - 1)) : VICINAL_OK;
}

vicinal_status vc_coarsen_cuda(vc_gpu *gpu, const vc_grid *grid) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_grains_plan *plan = grid->plan;
    const int64_t substeps = plan->count * vc_substeps_in_sweep(&plan->potts);
    const size_t bytes = vc_restless_bytes(&plan->lattice);
    vc_gpu_labels labels;
    VC_TRY(vc_gpu_labels_open(gpu, grid, bytes, 0, &labels));
    VC_TRY(vc_gpu_labels_load(gpu, grid, &labels, NULL));
    vc_energies energies = {0};
    VC_TRY(plan->energy_options ? open_energies(gpu, plan, &labels.lattice, &energies)
                                : VICINAL_OK);
    const vc_energies *e = energies.orientations || energies.stored ? &energies : NULL;
    VC_TRY(vc_gpu_fill(gpu, labels.extra, UINT8_MAX, bytes));
    for (int64_t i = 0; i < substeps; i++) {
        const vc_substep substep = vc_substep_at(&plan->potts, i);
        context->part = (vc_part){(double)i / (double)substeps, 0};
        VC_TRY(vc_launch_substep(gpu, &labels.lattice, &plan->potts, e, &substep,
                                 (uint32_t *)labels.extra));
    }
    return vc_gpu_labels_store(gpu, grid, &labels);
}

vicinal_status vc_stats_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const vc_object_job job = {vc_gpu_context(gpu), .side = VC_ON_GPU, .gpu = gpu,
                               .place = vc_gpu_place(gpu)};
    vc_gpu_labels labels;
    VC_TRY(vc_gpu_labels_open(gpu, grid, 0, 0, &labels));
    VC_TRY(vc_gpu_labels_load(gpu, grid, &labels, NULL));
    return vc_measure_grains(&job, grid, &labels.lattice);
}
