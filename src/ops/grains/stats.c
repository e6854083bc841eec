/* The entry point of grain statistics, which are some of the measures of objects. */
#include "base/float_mode.h"
#include "engine/view.h"
#include "ops/grains/plan.h"
#include "ops/objects/measure/measure.h"

/* The caller's table and its arrays lie together in the context's buffer `planes`. */
static size_t table_bytes(int64_t count) {
    return sizeof(vicinal_grain_table) +
           (size_t)count * (2 * sizeof(int64_t) + 3 * sizeof(double) + sizeof(uint32_t));
}

/* Grain 0 comes first, although it was measured under another label. */
static vicinal_status make_table(vicinal_context *context, const vc_grains_plan *plan,
                                 const vc_tabulation *t) {
    VC_TRY(vc_buffer_reserve(context, &context->planes, table_bytes(t->count)));
    vicinal_grain_table *table = (vicinal_grain_table *)context->planes.data;
    int64_t *sizes = (int64_t *)(table + 1);
    int64_t *neighbors = sizes + t->count;
    double *centroids = (double *)(neighbors + t->count);
    uint32_t *labels = (uint32_t *)(centroids + 3 * t->count);
    *table = (vicinal_grain_table){t->count, labels, sizes, centroids, neighbors};
    int64_t zero = -1;
    for (int64_t i = 0; i < t->count; i++) {
        zero = t->rows[i].label == plan->reading.zero_as ? i : zero;
    }
    for (int64_t i = 0; i < t->count; i++) {
        const int64_t at = i == zero ? 0 : i + (i < zero);
        labels[at] = i == zero ? 0 : t->rows[i].label;
        sizes[at] = t->rows[i].cells;
        neighbors[at] = t->rows[i].neighbors;
        memcpy(centroids + 3 * at, t->rows[i].centroid, sizeof t->rows->centroid);
    }
    return VICINAL_OK;
}

vicinal_status vc_measure_grains(const vc_object_job *job, const vc_grid *grid,
                                 const vc_lattice *l) {
    const vc_grains_plan *plan = grid->plan;
    vc_tabulation t = {job->context, .form.axes = 3,
                       .spacing = {.depth = 1, .height = 1, .width = 1}};
    vc_census census = {
        .field.source = {vc_dense_cells(l->labels, l->sides[VC_Y], 4 * (int64_t)l->sides[VC_X], 4),
                         .nodata_bits = 1, .type = VICINAL_UINT32}};
    vc_field *f = &census.field;
    vc_axis *const axes[3] = {&f->z, &f->source.y, &f->source.x};
    for (int axis = 0; axis < 3; axis++) {
        t.sides[axis] = f->sides[axis] = l->sides[axis];
        t.wraps[axis] = census.wraps[axis] = l->wraps[axis];
        t.form.order[plan->given_axes[axis]] = axis;
        *axes[axis] = (vc_axis){0, l->sides[axis], l->sides[axis],
                                l->wraps[axis] ? VICINAL_BORDER_WRAP : VICINAL_BORDER_SHRINK};
    }
    vicinal_status status = vc_measure_field(job, census, &t);
    status = status == VICINAL_OK ? make_table(job->context, plan, &t) : status;
    vc_release(job->context, t.rows);
    return status;
}

static vicinal_status stats_on_host(vicinal_context *context, const vc_grid *grid,
                                    vc_object_side side) {
    const vc_object_job job = {context, .side = side};
    vc_host_labels state;
    vicinal_status status = vc_labels_open(context, grid, VC_START_FROM_INPUT, NULL, &state);
    status = status == VICINAL_OK ? vc_measure_grains(&job, grid, &state.lattice) : status;
    return vc_labels_close(context, grid, &state, status);
}

static vicinal_status stats_on_cpu(vicinal_context *context, const vc_grid *grid) {
    return stats_on_host(context, grid, VC_ON_CPU);
}

static vicinal_status stats_reference(vicinal_context *context, const vc_grid *grid) {
    return stats_on_host(context, grid, VC_ON_REFERENCE);
}

static vicinal_status verify_table(vicinal_context *context, const vc_grid *grid) {
    const vc_buffer found = context->planes;
    const int64_t count = ((const vicinal_grain_table *)found.data)->count;
    const size_t head = table_bytes(0);
    context->planes = (vc_buffer){0};
    vicinal_status status = stats_reference(context, grid);
    if (status == VICINAL_OK &&
        (((const vicinal_grain_table *)context->planes.data)->count != count ||
         memcmp(found.data + head, context->planes.data + head, table_bytes(count) - head) != 0)) {
        status = VC_FAIL(context, VICINAL_ERROR_MISMATCH,
                         "verify failed: the grain statistics on %s differ from the reference's",
                         context->report.device);
    }
    vc_release(context, context->planes.allocation);
    context->planes = found;
    context->report.verified = vc_lattice_cells(&((const vc_grains_plan *)grid->plan)->lattice);
    return status;
}

vicinal_status vicinal_grain_stats(vicinal_context *context, const vicinal_view *labels,
                                   vicinal_boundary boundary, const vicinal_grain_table **table) {
    return vicinal_grain_stats_with(context, labels, boundary, NULL, table);
}

vicinal_status vicinal_grain_stats_with(vicinal_context *context, const vicinal_view *labels,
                                        vicinal_boundary boundary,
                                        const vicinal_grain_options *options,
                                        const vicinal_grain_table **table) {
    VC_USE_DEFAULT_FLOAT_MODE;
    static const vicinal_grain_table none = {0};
    static const vc_grid_paths paths = {.cpu = stats_on_cpu,
                                        .cuda = VC_IF_CUDA(vc_stats_cuda),
                                        .whole_reference = stats_reference,
                                        .whole_verify = verify_table};
    vicinal_grain_options chosen;
    vc_grains_plan plan = {0};
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    if (!table) {
        return VC_BAD_ARGUMENT(context, "table is NULL");
    }
    *table = &none;
    VC_TRY(vc_take_grain_options(context, &chosen, options));
    VC_TRY(vc_grains_open(context, &grid, &plan, labels, chosen.mask, NULL, boundary));
    VC_TRY(vc_begin_reading(context, &grid.source, chosen.nodata, chosen.zero, &plan.reading));
    /* The census takes 0 for no grain, so grain 0 goes by another label until the table is made. */
    plan.reading.zero_as = chosen.zero == VICINAL_ZERO_GRAIN ? plan.reading.marker : 0;
    const double longest = (double)vc_max(vc_max(labels->layers, labels->rows), labels->cols);
    if (longest * (double)labels->layers * (double)labels->rows * (double)labels->cols > 0x1p62) {
        return VC_BAD_ARGUMENT(context, VC_TOO_MANY_CELLS);
    }
    grid.cpu_cost = 1;
    grid.paths = &paths;
    VC_TRY(vc_grid_run(context, &grid));
    if (labels->layers && labels->rows && labels->cols) {
        *table = (const vicinal_grain_table *)context->planes.data;
    }
    return VICINAL_OK;
}
