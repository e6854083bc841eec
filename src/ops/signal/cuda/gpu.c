/* The passes of the signal operations on a GPU, and the batches of the FFT form. */
#include "ops/signal/cuda/gpu.h"

#include "engine/parts.h"
#include "ops/signal/cuda/gpu_fft.h"
#include "ops/signal/plan.h"

/* The bytes of lines in a batch, for each multiprocessor. More gains little, and takes scratch. */
#define BATCH_BYTES (192 << 10)

/* The plan of a pass's grid. */
typedef struct signal_pass {
    vc_signal_spec spec;
    void *peak;
} signal_pass;

/* Scratch is laid out twice: first with a NULL start to measure it, and then to hand it out. */
typedef struct pool {
    char *start;
    size_t used;
} pool;

static void *take(pool *p, int64_t bytes) {
    void *part = p->start ? p->start + p->used : NULL;
    p->used += (size_t)vc_round_up(bytes, 256);
    return part;
}

typedef struct piece_work {
    vc_signal_job job;
    int64_t lines; /* of all layers */
    vc_cufft plan;
    vc_fft_batch batch;
    double *partial;
    void *work;
} piece_work;

static void hand_out(piece_work *w, pool *p) {
    vc_signal_spec *spec = &w->job.spec;
    const int64_t size = spec->is_single ? 4 : 8;
    if (vc_is_centered(spec)) {
        spec->centers = take(p, w->lines * 2 * size);
        w->partial = take(p, w->lines * vc_ceil_div(spec->length, VC_MEAN_BLOCK) * 2 * 8);
    }
    if (spec->form == VC_BY_FFT) {
        const bool is_real = !w->plan.is_complex;
        const int64_t samples = w->plan.lines * spec->points * size;
        const int64_t spectra =
            is_real ? w->plan.lines * (spec->points / 2 + 1) * 2 * size : 2 * samples;
        w->batch.count = w->plan.lines;
        w->batch.parts = is_real ? 1 : 2;
        w->batch.re = take(p, samples * w->batch.parts);
        w->batch.im = take(p, is_real ? samples : 0);
        w->batch.spectrum = take(p, spectra);
        w->batch.turned = is_real && spec->has_passband ? take(p, spectra) : w->batch.spectrum;
        w->work = take(p, (int64_t)w->plan.work_bytes);
    }
}

/* The address of the batch's lines in the source, if cuFFT can read them there; otherwise NULL. */
static void *lines_in_place(const piece_work *w, const vc_fft_batch *batch) {
    const vc_signal_job *job = &w->job;
    const vc_cells *cells = &job->source.cells;
    const int64_t line_bytes = job->spec.length * vc_type_size(job->source.type);
    if (!vc_type_is_float(job->source.type) || job->spec.along_rows || job->spec.centers ||
        job->spec.has_holes || w->plan.is_complex ||
        cells->col_stride != vc_type_size(job->source.type) ||
        (job->lines.lines > 1 && cells->row_stride != line_bytes) ||
        (job->target.box.layers > 1 && cells->layer_stride != line_bytes * job->lines.lines)) {
        return NULL;
    }
    char *first =
        cells->data + (job->lines.first_line - job->source.y.first + batch->first) * line_bytes;
    return (uintptr_t)first % 16 == 0 ? first : NULL;
}

static vicinal_status transform_batch(vc_gpu *gpu, const piece_work *w, int64_t first) {
    vc_fft_batch batch = w->batch;
    batch.first = first;
    void *in_place = lines_in_place(w, &batch);
    vc_note_method(vc_gpu_context(gpu), w->plan.is_complex ? "signal_cufft_complex"
                                        : in_place         ? "signal_cufft_in_place"
                                                           : "signal_cufft");
    VC_TRY(in_place ? VICINAL_OK : vc_load_batch(gpu, &w->job, &batch));
    VC_TRY(vc_cufft_run(gpu, &w->plan, false, in_place ? in_place : batch.re, batch.spectrum,
                        w->work));
    VC_TRY(vc_turn_batch(gpu, &w->job, &batch));
    if (w->plan.is_complex) {
        VC_TRY(vc_cufft_run(gpu, &w->plan, true, batch.spectrum, batch.spectrum, w->work));
        batch.re = w->job.spec.has_passband ? batch.spectrum : batch.re;
        batch.im = (char *)batch.spectrum + (w->job.spec.is_single ? 4 : 8);
        return vc_finish_batch(gpu, &w->job, &batch);
    }
    VC_TRY(vc_cufft_run(gpu, &w->plan, true, batch.turned, batch.im, w->work));
    if (w->job.spec.has_passband) {
        VC_TRY(vc_cufft_run(gpu, &w->plan, true, batch.spectrum, batch.re, w->work));
    } else if (in_place) {
        batch.re = in_place;
    }
    return vc_finish_batch(gpu, &w->job, &batch);
}

static vicinal_status plan_batches(vc_gpu *gpu, piece_work *w) {
    const vc_signal_spec *spec = &w->job.spec;
    const int64_t cap = (int64_t)vc_gpu_context(gpu)->gpu_cap.memory;
    const int64_t wanted = vc_gpu_limits(gpu)->multiprocessors * (int64_t)BATCH_BYTES;
    const int64_t bytes = cap ? vc_min(wanted, cap / 64) : wanted;
    const int64_t most = vc_max(bytes / (spec->points * (spec->is_single ? 4 : 8)), 1);
    const int64_t even = vc_ceil_div(w->lines, vc_ceil_div(w->lines, most));
    const int64_t lines = even < w->lines && even > 32 ? vc_round_up(even, 32) : even;
    return vc_cufft_plan(gpu, spec->points, vc_min(lines, w->lines), spec->is_single, &w->plan);
}

static vicinal_status run_part(void *state, const vc_grid *piece) {
    vc_gpu *gpu = state;
    vicinal_context *context = vc_gpu_context(gpu);
    const signal_pass *p = piece->plan;
    const vc_box *box = &piece->targets[0].box;
    const vc_part whole = context->part;
    piece_work w = {
        .job = {piece->source, piece->targets[0], p->spec, vc_lines_of(&p->spec, box), p->peak}};
    pool scratch = {NULL, 0};
    w.lines = box->layers * w.job.lines.lines;
    VC_TRY(p->spec.form == VC_BY_FFT ? plan_batches(gpu, &w) : VICINAL_OK);
    hand_out(&w, &scratch);
    VC_TRY(vc_gpu_scratch(gpu, scratch.used, &scratch.start));
    scratch.used = 0;
    hand_out(&w, &scratch);
    context->part.share = 0;
    VC_TRY(vc_is_centered(&p->spec) ? vc_find_centers(gpu, &w.job, w.partial) : VICINAL_OK);
    context->part = whole;
    if (p->spec.form != VC_BY_FFT) {
        return vc_filter_lines(gpu, &w.job);
    }
    /* The last batch overlaps the one before, so that cuFFT reads no line that is left over. */
    for (int64_t first = 0; first < w.lines; first += w.plan.lines) {
        context->part = (vc_part){vc_subpart(whole, first, w.lines).start, 0};
        VC_TRY(transform_batch(gpu, &w, vc_min(first, w.lines - w.plan.lines)));
    }
    return VICINAL_OK;
}

static vicinal_status run_piece(vc_gpu *gpu, const vc_grid *piece) {
    return vc_grid_in_parts(vc_gpu_context(gpu), piece, run_part, gpu);
}

static vicinal_status place_tables(vc_gpu *gpu, vc_signal_spec *spec) {
    const size_t size = spec->is_single ? 4 : 8;
    const size_t weights = spec->sines ? ((size_t)spec->reach + 1) * size : 0;
    const size_t results = (size_t)vc_ceil_div(spec->length, spec->decimation);
    const size_t bins = spec->bin_gains ? (size_t)(spec->last_bin - spec->first_bin + 1) : 0;
    vc_gpu_table tables[] = {{spec->sines, weights, NULL},
                             {spec->cosines, weights, NULL},
                             {spec->phases, spec->phases ? 2 * results * size : 0, NULL},
                             {spec->gains, spec->gains ? results * size : 0, NULL},
                             {spec->bin_gains, bins * size, NULL}};
    VC_TRY(vc_gpu_tables(gpu, tables, VC_COUNT(tables)));
    spec->sines = tables[0].device;
    spec->cosines = tables[1].device;
    spec->phases = tables[2].device;
    spec->gains = tables[3].device;
    spec->bin_gains = tables[4].device;
    return VICINAL_OK;
}

static vicinal_status read_peak(vc_gpu *gpu, const signal_pass *p) {
    const vicinal_type type = p->spec.is_single ? VICINAL_FLOAT32 : VICINAL_FLOAT64;
    char cell[sizeof(double)];
    VC_TRY(vc_gpu_read(gpu, cell, p->peak, sizeof cell));
    *p->spec.found_peak = vc_bits_value(vc_read_bits(cell, vc_type_size(type)), type);
    return VICINAL_OK;
}

/* B-mode's peak stays on the device between its two passes, so the host does not wait for it. */
vicinal_status vc_signal_cuda(vc_gpu *gpu, const vc_grid *grid) {
    static const vc_grid_paths piecewise = {.cuda = run_piece};
    vicinal_context *context = vc_gpu_context(gpu);
    signal_pass p = {*(const vc_signal_spec *)grid->plan, NULL};
    vc_grid each = *grid;
    each.paths = &piecewise;
    each.plan = &p;
    VC_TRY(place_tables(gpu, &p.spec));
    if (p.spec.result == VC_LEVELS && isnan(p.spec.reference)) {
        const vc_part whole = context->part;
        VC_TRY(vc_gpu_word(gpu, &p.peak));
        p.spec.result = VC_PEAK;
        each.target_place = VC_NOT_COPIED;
        context->part = vc_subpart(whole, 0, 2);
        VC_TRY(vc_gpu_stream(gpu, &each));
        if (p.spec.found_peak) {
            return read_peak(gpu, &p);
        }
        p.spec.result = VC_LEVELS;
        each.target_place = grid->target_place;
        context->part = vc_subpart(whole, 1, 2);
    }
    return vc_gpu_stream(gpu, &each);
}
