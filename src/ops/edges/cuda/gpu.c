/* The GPU path of the edge operations: it chooses the kernels, and runs Canny's stages. Canny's bit
 * planes stay on the device while an image on the host streams through. */
#include "ops/edges/cuda/gpu.h"

#include "ops/edges/plan.h"

#define SMOOTH_BYTES ((int64_t)256 << 20)
#define GROUP_BYTES ((int64_t)256 << 20) /* for the layers that are worked on together */

static vc_edge_job job_of(const vc_grid *grid, const vc_edge_spec *spec) {
    return (vc_edge_job){grid->source, {grid->targets[0], grid->targets[1]}, *spec, {0}};
}

vicinal_status vc_sobel_cuda(vc_gpu *gpu, const vc_grid *grid) {
    vc_edge_job job = job_of(grid, grid->plan);
    /* The floating-point kernel is quicker at gathering bytes that are not adjacent. */
    job.spec.on_bytes &= job.source.cells.col_stride == 1;
    return job.spec.on_bytes ? vc_sobel_of_bytes(gpu, &job) : vc_edges_of_reals(gpu, &job);
}

/* The plan of a stage's grid. */
typedef struct stages {
    vc_edge_spec spec;
    vc_bit_planes planes;
    vc_box smoothed; /* the shape of what is smoothed at once */
    char *scratch;   /* for smoothing, and then for linking */
    int64_t plane_bytes, bytes;
} stages;

static stages measure(const vc_grid *grid, int64_t room, bool links) {
    const vc_edge_spec *spec = grid->plan;
    const vc_box *box = &grid->targets[0].box;
    const vc_edge_job job = job_of(grid, spec);
    const int64_t most = vc_min(room / 4, SMOOTH_BYTES);
    stages s = {*spec, {NULL, NULL, *box, vc_ceil_div(box->cols, 32)}, *box, NULL, 0, 0};
    vc_box *part = &s.smoothed;
    while (spec->radius && vc_smooth_bytes(&job, part) > most &&
           (part->layers > 1 || part->rows > 32 || part->cols > 128)) {
        if (part->layers > 1) {
            part->layers /= 2;
        } else if (part->rows > 32 &&
                   (part->rows > 16 * (int64_t)spec->radius || part->cols <= 128)) {
            part->rows = vc_round_up(part->rows / 2, 32);
        } else {
            part->cols = vc_round_up(part->cols / 2, 128);
        }
    }
    s.plane_bytes = vc_round_up(box->layers * box->rows * s.planes.pitch * 4, 256);
    s.bytes = 2 * s.plane_bytes + vc_max(spec->radius ? vc_smooth_bytes(&job, part) : 0,
                                         links ? vc_link_bytes(&s.planes) : 0);
    return s;
}

static vicinal_status reserve(vc_gpu *gpu, stages *s) {
    char *memory = NULL;
    VC_TRY(vc_gpu_scratch(gpu, (size_t)s->bytes, &memory));
    s->planes.weak = (uint32_t *)memory;
    s->planes.strong = (uint32_t *)(memory + s->plane_bytes);
    s->scratch = memory + 2 * s->plane_bytes;
    return VICINAL_OK;
}

static vc_edge_job stage_job(const vc_grid *piece) {
    const stages *s = piece->plan;
    vc_edge_job job = job_of(piece, &s->spec);
    job.planes = s->planes;
    job.planes.box.layer = -piece->first_layer;
    return job;
}

static vicinal_status find_ridges(vc_gpu *gpu, const vc_grid *piece) {
    const stages *s = piece->plan;
    const vc_edge_job job = stage_job(piece);
    if (!s->spec.radius) {
        return s->spec.on_bytes ? vc_ridges_of_bytes(gpu, &job) : vc_edges_of_reals(gpu, &job);
    }
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part whole = context->part;
    const vc_box *box = &piece->targets[0].box;
    const vc_box *shape = &s->smoothed;
    const int64_t count = vc_box_pieces(box, shape->layers, shape->rows, shape->cols);
    for (int64_t i = 0; i < count; i++) {
        vc_edge_job part = job;
        part.targets[0].box = vc_box_piece(box, shape->layers, shape->rows, shape->cols, i);
        context->part = (vc_part){vc_subpart(whole, i, count).start, 0};
        VC_TRY(vc_smooth(gpu, &part, s->scratch));
        VC_TRY(vc_edges_of_reals(gpu, &part));
    }
    return VICINAL_OK;
}

static vicinal_status draw_edges(vc_gpu *gpu, const vc_grid *piece) {
    const vc_edge_job job = stage_job(piece);
    return vc_draw_ridges(gpu, &job, false);
}

static vicinal_status run_stages(vc_gpu *gpu, const vc_grid *grid, int64_t room) {
    static const vc_grid_paths finding = {.cuda = find_ridges};
    static const vc_grid_paths drawing = {.cuda = draw_edges};
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part whole = context->part;
    stages s = measure(grid, room, true);
    VC_TRY(reserve(gpu, &s));

    vc_grid stage = *grid;
    stage.first_layer = 0;
    stage.plan = &s;
    stage.paths = &finding;
    stage.target_place = VC_NOT_COPIED;
    context->part = vc_subpart(whole, 0, 2);
    VC_TRY(vc_gpu_stream(gpu, &stage));

    context->part = (vc_part){whole.start + whole.share / 2, 0};
    VC_TRY(vc_link_ridges(gpu, &s.planes, s.scratch));

    stage.paths = &drawing;
    stage.source_place = VC_NOT_COPIED;
    stage.target_place = grid->target_place;
    context->part = vc_subpart(whole, 1, 2);
    return vc_gpu_stream(gpu, &stage);
}

static vicinal_status classify_piece(vc_gpu *gpu, const vc_grid *piece) {
    size_t room = 0;
    VC_TRY(vc_gpu_scratch_budget(gpu, &room));
    stages s = measure(piece, (int64_t)room, false);
    VC_TRY(reserve(gpu, &s));
    vc_grid stage = *piece;
    stage.first_layer = 0;
    stage.plan = &s;
    VC_TRY(find_ridges(gpu, &stage));
    const vc_edge_job job = stage_job(&stage);
    return vc_draw_ridges(gpu, &job, true);
}

/* If the device cannot hold an image's bit planes and union-find nodes, it only classifies the
 * pixels, and the CPU runs hysteresis. */
static vicinal_status link_on_host(vc_gpu *gpu, const vc_grid *grid) {
    static const vc_grid_paths classifying = {.cuda = classify_piece};
    vicinal_context *context = vc_gpu_context(gpu);
    const vc_part whole = context->part;
    vc_grid stage = *grid;
    stage.paths = &classifying;
    context->part = vc_subpart(whole, 0, 2);
    VC_TRY(vc_gpu_stream(gpu, &stage));
    context->part = vc_subpart(whole, 1, 2);
    VC_TRY(vc_canny_link_classes(context, grid));
    vc_note_method(context, "edge_classes");
    return VICINAL_OK;
}

vicinal_status vc_canny_cuda(vc_gpu *gpu, const vc_grid *given) {
    vicinal_context *context = vc_gpu_context(gpu);
    vc_edge_spec spec = *(const vc_edge_spec *)given->plan;
    vc_grid grid = *given;
    grid.plan = &spec;
    size_t room = 0; /* the scratch budget, which limits what is smoothed at once */
    if (spec.radius) {
        VC_TRY(vc_gpu_scratch_budget(gpu, &room));
        const size_t size = (size_t)vc_type_size(vc_edge_arithmetic(grid.source.type));
        vc_gpu_table weights = {spec.weights, ((size_t)spec.radius + 1) * size, NULL};
        VC_TRY(vc_gpu_tables(gpu, &weights, 1));
        spec.weights = weights.device;
    }
    const int64_t layers = grid.targets[0].box.layers;
    int64_t group = 2 * layers;
    bool fits = false;
    while (!fits && group > 1) {
        group = vc_ceil_div(group, 2);
        const vc_grid some = vc_grid_layers(&grid, 0, group);
        const int64_t bytes = measure(&some, (int64_t)room, true).bytes;
        if (bytes <= (group > 1 ? GROUP_BYTES : VC_MOST_LINK_BYTES)) {
            VC_TRY(vc_gpu_can_hold(gpu, (size_t)bytes, &fits));
        }
    }
    if (!fits && grid.target_place == VICINAL_HOST) {
        return link_on_host(gpu, &grid);
    }
    const vc_part whole = context->part;
    for (int64_t first = 0; first < layers; first += group) {
        const vc_grid some = vc_grid_layers(&grid, first, vc_min(group, layers - first));
        context->part = vc_subpart(whole, first / group, vc_ceil_div(layers, group));
        VC_TRY(run_stages(gpu, &some, (int64_t)room));
    }
    return VICINAL_OK;
}
