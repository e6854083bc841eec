#include "ops/contours/regions.h"

#include "engine/cuda/gpu.h"
#include "engine/view.h"
#include "ops/objects/label/runs.h"
#include "sums/classes.h"

#include <vicinal/classes.h>

#define MARGIN 16 /* labels before the frame, so that rows start on cache lines */

_Static_assert(VC_EXPECTED_STORE < (int)VC_PARTS_STORE, "verifying needs its stores");

vicinal_status vc_list_members(vicinal_context *context, vicinal_type type,
                               const vicinal_number *classes, size_t class_count,
                               vicinal_number nodata, vicinal_number other, vc_members *members) {
    const bool are_listed = classes || class_count;
    const size_t count = are_listed ? class_count : 1;
    *members = (vc_members){.are_listed = are_listed};
    VC_TRY(are_listed ? vicinal_check_classes(context, classes, count, type, nodata) : VICINAL_OK);
    vc_class_range *ranges = vc_allocate(context, 2 * count * sizeof *ranges);
    members->ranges = ranges;
    members->range_count =
        ranges ? vc_list_ranges(are_listed ? classes : &other, count, type, ranges) : 0;
    return ranges ? VICINAL_OK : VICINAL_ERROR_MEMORY;
}

/* The frame's right side is also the left side of the next line. */
static vicinal_status clear_frame(const vc_engine *engine, const vc_regions *r, const vc_box *box) {
    uint32_t *const first = r->labels - r->pitch - MARGIN;
    const int64_t lines = box->layers * r->layer_lines;
#ifdef VC_HAVE_CUDA
    if (engine->gpu) {
        return vc_gpu_fill(engine->gpu, first, 0, 4 * (size_t)(MARGIN + (lines + 1) * r->pitch));
    }
#endif
    (void)engine;
    memset(first, 0, 4 * (size_t)(MARGIN + r->pitch));
    for (int64_t line = 0; line < lines; line++) {
        const int64_t cols = line % r->layer_lines == box->rows ? 0 : box->cols;
        memset(r->labels + line * r->pitch + cols, 0, 4 * (size_t)(r->pitch - cols));
    }
    return VICINAL_OK;
}

static vicinal_status label_layers(vc_object_job *job, const vc_box *box, uint32_t *bases,
                                   vc_regions *r) {
    static vc_labeler *const labelers[] = {vc_label_reference, vc_label_cpu,
                                           VC_IF_CUDA(vc_label_cuda)};
    const vc_part all = job->context->part;
    for (int64_t layer = 0; layer < box->layers; layer++) {
        const vc_target target = {
            vc_dense_cells((char *)(r->labels + layer * r->layer_lines * r->pitch), box->rows,
                           4 * r->pitch, 4),
            {0, 0, 0, 1, box->rows, box->cols},
            VICINAL_UINT32};
        uint32_t count = 0;
        job->context->part = vc_subpart(all, layer, box->layers);
        job->field.firsts[VC_Z] = (int32_t)layer;
        VC_TRY(labelers[job->side](job, &target, &count));
        VC_TRY(count < UINT32_MAX - r->count ? VICINAL_OK : vc_refuse_count(job->context));
        bases[layer] = r->count;
        r->count += count;
    }
    return VICINAL_OK;
}

vicinal_status vc_find_regions(const vc_engine *engine, const vc_source *source, const vc_box *box,
                               vc_members members, int ways, int store, vc_regions *r) {
    vicinal_context *context = engine->context;
    const int64_t lines = box->layers * (box->rows + 1);
    if (lines > INT32_MAX || vc_max(box->rows, box->cols) > VC_MOST_OBJECT_SIDE) {
        return VC_BAD_ARGUMENT(context, "image is too large: the limits are 2^29 rows and columns, "
                                        "and 2^31 rows in all layers");
    }
    vc_object_job job = {context,
                         .side = engine->gpu            ? VC_ON_GPU
                                 : engine->is_reference ? VC_ON_REFERENCE
                                                        : VC_ON_CPU,
                         .gpu = engine->gpu, .place = engine->place,
                         .field = {*source,
                                   {0, box->layers, box->layers, VICINAL_BORDER_SHRINK},
                                   members,
                                   .sides = {1, (int32_t)box->rows, (int32_t)box->cols},
                                   .rank = ways / 4}};
    /* An odd number of cache lines spreads a column over the cache's sets. */
    const int64_t pitch =
        box->cols < 4 * MARGIN ? box->cols + 2 : vc_round_up(box->cols + 2, MARGIN) | MARGIN;
    size_t bytes = 0;
    char *memory = NULL;
    vc_take_room(&bytes, 4 * (MARGIN + (lines + 1) * pitch + 64));
    const size_t placed = vc_take_room(&bytes, 4 * box->layers);
    VC_TRY(vc_store_reserve(context, engine->place, store, bytes, &memory));
    *r = (vc_regions){(uint32_t *)memory + MARGIN + pitch, pitch,
                      (const uint32_t *)(memory + placed), (uint32_t)box->rows + 1, 0};
    VC_TRY(clear_frame(engine, r, box));
    VC_TRY(vc_send_table(&job, VC_RANGE_STORE, members.ranges,
                         (size_t)members.range_count * sizeof *members.ranges,
                         (const void **)&job.field.members.ranges));
    uint32_t *bases = vc_allocate(context, 4 * (size_t)box->layers);
    vicinal_status status = bases ? label_layers(&job, box, bases, r) : VICINAL_ERROR_MEMORY;
    if (status == VICINAL_OK) {
        status = vc_copy_bytes(context, engine->place, memory + placed, VICINAL_HOST, bases,
                               4 * (size_t)box->layers);
    }
    vc_release(context, bases);
    return status;
}

vc_source vc_regions_image(const vc_regions *r, const vc_box *box, int frame) {
    const int64_t rows = box->rows + 2 * (int64_t)frame;
    const int64_t cols = box->cols + 2 * (int64_t)frame;
    return (vc_source){vc_dense_cells((char *)(r->labels - frame * (r->pitch + 1)), r->layer_lines,
                                      4 * r->pitch, 4),
                       .y = {0, rows, rows, VICINAL_BORDER_SHRINK},
                       .x = {0, cols, cols, VICINAL_BORDER_SHRINK}, .nodata_bits = 1,
                       .type = VICINAL_UINT32};
}
