#include "ops/objects/label/cpu.h"

#define NANOSECONDS 0.6 /* for a cell */
#define LEAST_STRIP_CELLS (1 << 18)
#define MOST_STRIP_CELLS (1 << 30) /* so that its runs have numbers of 32 bits */
#define STRIPS_A_THREAD 4

static vicinal_status lay_out(vicinal_context *context, int threads, vc_labeling *l,
                              int64_t *count) {
    const int64_t rows = vc_field_rows(&l->field);
    const int64_t cols = l->field.sides[VC_X];
    const int64_t wanted = vc_ceil_div(rows, (int64_t)STRIPS_A_THREAD * threads);
    l->strip_rows = vc_clamp(wanted, vc_ceil_div(LEAST_STRIP_CELLS, cols), MOST_STRIP_CELLS / cols);
    l->bitmaps.words = vc_ceil_div(cols, 64);
    *count = vc_ceil_div(rows, l->strip_rows);
    size_t bytes = 0;
    vc_take_room(&bytes, 16 * rows * l->bitmaps.words);
    const size_t row_runs = vc_take_room(&bytes, 8 * (rows + 1));
    const size_t strips = vc_take_room(&bytes, *count * (int64_t)sizeof *l->strips);
    char *memory = NULL;
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_BITMAP_STORE, bytes, &memory));
    l->bitmaps.members = (uint64_t *)memory;
    l->bitmaps.starts = l->bitmaps.members + rows * l->bitmaps.words;
    l->row_runs = (int64_t *)(memory + row_runs);
    l->strips = (vc_label_strip *)(memory + strips);
    for (int64_t i = 0; i < *count; i++) {
        l->strips[i] = (vc_label_strip){.first = i * l->strip_rows,
                                        .end = vc_min((i + 1) * l->strip_rows, rows)};
    }
    return VICINAL_OK;
}

/* A mask's members all have one value, and then none need be compared. */
static vicinal_status count_runs(vicinal_context *context, vc_labeling *l, int64_t strip_count) {
    const vc_label_strip *seen = NULL;
    bool differ = false;
    for (const vc_label_strip *s = l->strips; s < l->strips + strip_count; s++) {
        differ |= s->values > 1 || (s->values && seen && seen->key != s->key);
        seen = s->values ? s : seen;
    }
    l->field.members.by_value = differ;
    int64_t runs = 0;
    for (int64_t row = 0; row < vc_field_rows(&l->field); row++) {
        const int64_t own = l->row_runs[row];
        l->row_runs[row] = runs;
        runs += own;
    }
    l->row_runs[vc_field_rows(&l->field)] = runs;
    return vc_store_reserve(context, VICINAL_HOST, VC_RUN_STORE, 4 * (size_t)runs,
                            (char **)&l->runs);
}

static vicinal_status count_pieces(vicinal_context *context, vc_labeling *l, int64_t strip_count,
                                   int64_t *count) {
    for (vc_label_strip *s = l->strips; s < l->strips + strip_count; s++) {
        s->first_piece = (uint32_t)*count;
        *count += s->pieces;
    }
    VC_TRY(*count < UINT32_MAX ? VICINAL_OK : vc_refuse_count(context));
    VC_TRY(vc_store_reserve(context, VICINAL_HOST, VC_NUMBER_STORE, 4 * (size_t)*count,
                            (char **)&l->pieces));
    for (int64_t i = 0; i < *count; i++) {
        l->pieces[i] = (uint32_t)i;
    }
    return VICINAL_OK;
}

vicinal_status vc_label_cpu(const vc_object_job *job, const vc_target *target, uint32_t *count) {
    vicinal_context *context = job->context;
    const vc_isa isa = context->isa;
    const vc_part all = context->part;
    const size_t scratch = sizeof(vc_label_scratch);
    const int threads = vc_threads_for(context, NANOSECONDS * (double)vc_field_cells(&job->field));
    vc_labeling l = {.field = job->field, .target = *target};
    int64_t strips = 0;
    int64_t pieces = 0;
    vc_note_method(context, "label_runs");
    VC_TRY(lay_out(context, threads, &l, &strips));
    context->part = vc_subpart(all, 0, 4);
    VC_TRY(vc_parallel(context, threads, strips, scratch, VC_AT_LEVEL(vc_mark_runs, isa), &l));
    VC_TRY(count_runs(context, &l, strips));
    context->part = vc_subpart(all, 1, 4);
    VC_TRY(vc_parallel(context, threads, strips, scratch, VC_AT_LEVEL(vc_unite_runs, isa), &l));
    VC_TRY(count_pieces(context, &l, strips, &pieces));
    context->part = vc_subpart(all, 2, 4);
    VC_TRY(vc_parallel(context, 1, 1, scratch, VC_AT_LEVEL(vc_unite_pieces, isa), &l));
    const uint32_t objects = vc_number_sets(l.pieces, pieces, 1) - 1;
    if (count) {
        *count = objects;
    }
    context->part = vc_subpart(all, 3, 4);
    return vc_parallel(context, threads, strips, scratch, VC_AT_LEVEL(vc_paint_runs, isa), &l);
}
