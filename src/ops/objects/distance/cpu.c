#include "ops/objects/distance/cpu.h"

#define TASK_CELLS (1 << 16)

static vicinal_status run(const vc_object_job *job, double nanoseconds, int64_t tasks,
                          int64_t scratch, vc_task *task, const vc_distance_work *w) {
    const int threads =
        vc_threads_for(job->context, nanoseconds * (double)vc_field_cells(&job->field));
    return vc_parallel(job->context, threads, tasks, (size_t)scratch, task, w);
}

vicinal_status vc_find_bands(const vc_object_job *job, const vc_distances *d, vc_bands *bands) {
    vicinal_context *context = job->context;
    const vc_field *f = &d->field;
    char *memory = NULL;
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_BITMAP_STORE, vc_band_bytes(d), &memory));
    const vc_distance_work w = {context, *d, .bands = *bands = vc_place_bands(d, memory)};
    const int64_t down = d->axis == VC_Z ? (int64_t)bands->count * f->sides[VC_Y]
                                         : vc_ceil_div(f->sides[VC_Y], VC_BAND);
    VC_TRY(run(job, 0.2, down * vc_marked_panels(f), 9 * VC_MARKED_LINES,
               VC_AT_LEVEL(vc_mark_bands, context->isa), &w));
    return run(job, 0.05, vc_ceil_div(d->lines, VC_MARKED_LINES), 0,
               VC_AT_LEVEL(vc_carry_bands, context->isa), &w);
}

vicinal_status vc_distances_cpu(const vc_object_job *job, const vc_distances *d) {
    vicinal_context *context = job->context;
    const vc_isa isa = context->isa;
    const vc_box *box = &d->targets->box;
    const int64_t rows = d->field.sides[VC_Y];
    const int64_t cols = d->field.sides[VC_X];
    const vc_part all = context->part;
    vc_distance_work w = {context, *d, .rows = vc_ceil_div(TASK_CELLS, cols)};
    context->part = (vc_part){all.start, 0};
    VC_TRY(vc_find_bands(job, d, &w.bands));
    context->part = all;
    if (d->is_on_globe) {
        vc_note_method(context, "distance_meridians");
        return run(job, 50, vc_ceil_div(box->cols, VC_GLOBE_TASK_COLS),
                   8 * vc_term_level(rows, 3) + 4 * rows, VC_AT_LEVEL(vc_globe_distances, isa), &w);
    }
    const double most = d->most / (d->unit * d->squares[VC_X]) * (double)d->weights[VC_X];
    w.most = (int64_t)fmin(most * 1.001 + 1, 0x1p62);
    return d->axis == VC_Y
               ? run(job, 3, vc_ceil_div(box->rows, w.rows), vc_line_bytes(cols),
                     VC_AT_LEVEL(vc_plane_distances, isa), &w)
               : run(job, 8, box->layers,
                     vc_line_bytes(vc_max(rows, cols)) + 8 * rows * vc_offset_pitch(cols),
                     VC_AT_LEVEL(vc_layer_distances, isa), &w);
}
