/* The labels on the GPU, and the operations that need little more: nuclei, coarsening, statistics.
 * All of a lattice must fit on the device. Host arrays stream in before the work and out after it.
 */
#include "grains/gpu.h"

#include "core/view.h"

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
    labels->tally = (vc_tally *)memory;
    labels->extra = memory + extra_at;
    return vc_gpu_fill(gpu, memory, 0, extra_at + cleared);
}

_Static_assert(sizeof(vc_tally) <= 2 * 64, "the tally has outgrown its room");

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

static vc_plane plane_of(const vc_lattice *l) {
    return vc_dense_plane(l->labels, l->sides[VC_Y], 4 * (int64_t)l->sides[VC_X], 4);
}

vicinal_status vc_gpu_labels_load(vc_gpu *gpu, const vc_grid *grid, const vc_gpu_labels *labels,
                                  uint32_t *bits) {
    vc_label_copy copy = {.lattice = labels->lattice, .tally = labels->tally};
    vc_grid stage = *grid;
    vc_counter refused = 0;
    copy.bits = bits;
    if (!bits && grid->source.cells.data == (char *)labels->lattice.labels) {
        return VICINAL_OK;
    }
    stage.targets[0].cells = plane_of(&labels->lattice);
    stage.target_count = 1;
    stage.target_place = VC_NOT_COPIED;
    VC_TRY(run_stage(gpu, &stage, &copy, 0));
    if (vc_type_is_float(grid->source.type) || vc_type_is_signed(grid->source.type) ||
        grid->source.type == VICINAL_UINT64) {
        VC_TRY(vc_gpu_read(gpu, &refused, &labels->tally->refused, sizeof refused));
    }
    return refused ? vc_refuse_label(vc_gpu_context(gpu), grid, (int64_t)~refused) : VICINAL_OK;
}

vicinal_status vc_gpu_labels_store(vc_gpu *gpu, const vc_grid *grid, const vc_gpu_labels *labels) {
    const vc_label_copy copy = {.lattice = labels->lattice, .tally = labels->tally};
    vc_grid stage = *grid;
    if (grid->targets[0].cells.data == (char *)labels->lattice.labels) {
        return VICINAL_OK;
    }
    stage.source.cells = plane_of(&labels->lattice);
    stage.source.type = VICINAL_UINT32;
    stage.source.swapped = false;
    stage.source_place = VC_NOT_COPIED;
    return run_stage(gpu, &stage, &copy, 1);
}

vicinal_status vc_nucleate_cuda(vc_gpu *gpu, const vc_grid *grid) {
    const vc_grains_plan *plan = grid->plan;
    vc_gpu_labels labels;
    vc_gpu_context(gpu)->report.kernel = "nucleate";
    VC_TRY(vc_gpu_labels_open(gpu, grid, 0, 0, &labels));
    VC_TRY(
        vc_gpu_fill(gpu, labels.lattice.labels, 0, 4 * (size_t)vc_lattice_cells(&labels.lattice)));
    VC_TRY(vc_place_nuclei(gpu, &labels.lattice, plan->count, plan->growth.seed));
    return vc_gpu_labels_store(gpu, grid, &labels);
}

vicinal_status vc_coarsen_cuda(vc_gpu *gpu, const vc_grid *grid) {
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_grains_plan *plan = grid->plan;
    const int64_t substeps = plan->count * vc_substeps_in_sweep(&plan->potts);
    const size_t bytes = vc_restless_bytes(&plan->lattice);
    vc_gpu_labels labels;
    context->report.kernel = "potts_restless";
    VC_TRY(vc_gpu_labels_open(gpu, grid, bytes, 0, &labels));
    VC_TRY(vc_gpu_labels_load(gpu, grid, &labels, NULL));
    VC_TRY(vc_gpu_fill(gpu, labels.extra, UINT8_MAX, bytes));
    for (int64_t i = 0; i < substeps; i++) {
        const vc_substep substep = vc_substep_at(&plan->potts, i);
        context->part = (vc_part){(double)i / (double)substeps, 0};
        VC_TRY(vc_launch_substep(gpu, &labels.lattice, &plan->potts, &substep,
                                 (uint32_t *)labels.extra));
    }
    return vc_gpu_labels_store(gpu, grid, &labels);
}

static vicinal_status fetch_table(vc_gpu *gpu, const vc_grid *grid, vc_survey *s) {
    vicinal_context *context = vc_gpu_context(gpu);
    const size_t bytes = sizeof *s->records << s->record_bits;
    s->unwraps = true;
    VC_TRY(vc_needs_unwrapping(&s->lattice) ? vc_launch_survey(gpu, s) : VICINAL_OK);
    vc_record *records = vc_allocate(context, bytes);
    vicinal_status status =
        records ? vc_gpu_read(gpu, records, s->records, bytes) : VICINAL_ERROR_MEMORY;
    status = status == VICINAL_OK
                 ? vc_make_table(context, grid, records, (int64_t)1 << s->record_bits)
                 : status;
    vc_release(context, records);
    return status;
}

vicinal_status vc_stats_cuda(vc_gpu *gpu, const vc_grid *grid) {
    vc_survey s = vc_begin_survey(&((const vc_grains_plan *)grid->plan)->lattice);
    vc_gpu_context(gpu)->report.kernel = "grain_survey";
    for (vc_counter full = 1; full; vc_enlarge_survey(&s, full)) {
        vc_gpu_labels labels;
        VC_TRY(vc_gpu_labels_open(gpu, grid, vc_survey_bytes(&s), vc_survey_bytes(&s), &labels));
        VC_TRY(vc_gpu_labels_load(gpu, grid, &labels, NULL));
        s.lattice = labels.lattice;
        vc_place_survey(&s, labels.extra);
        VC_TRY(vc_launch_survey(gpu, &s));
        VC_TRY(vc_gpu_read(gpu, &full, s.full, sizeof full));
    }
    return fetch_table(gpu, grid, &s);
}
