#include "meaning/conversion.h"

#include "base/number.h"
#include "base/rows.h"
#include "engine/selftest.h"
#include "meaning/missing.h"

#define TILE_COLS 8192
#define TILE_CELLS (1 << 17)

static void reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker) {
    (void)worker;
    vc_convert_cell(grid->plan, &grid->source, grid->targets, layer, y, x);
}

static vicinal_status on_cpu(vicinal_context *context, const vc_grid *grid) {
    const int64_t cols = vc_min(grid->targets[0].box.cols, TILE_COLS);
    return vc_grid_tiles(context, grid, TILE_CELLS / cols, cols,
                         (size_t)(8 * cols + vc_row_buffer_size(cols)),
                         VC_AT_LEVEL(vc_convert_tile, context->isa), grid->plan);
}

static const vc_grid_paths paths = {
    .reference = reference, .cpu = on_cpu, .cuda = VC_IF_CUDA(vc_convert_cuda)};

vicinal_status vc_run_aside(vicinal_context *context, const vc_grid *grid) {
    const vicinal_report report = context->report;
    const vc_device device = context->device;
    const vc_part part = context->part;
    const bool verify = context->verify;
    context->device = grid->source_place == VICINAL_HOST ? VC_DEVICE_CPU : VC_DEVICE_AUTO;
    context->part = (vc_part){part.start, 0};
    context->verify = false;
    const vicinal_status status =
        grid->target_count ? vc_grid_run(context, grid) : grid->paths->cpu(context, grid);
    context->report = report;
    context->device = device;
    context->part = part;
    context->verify = verify;
    return status;
}

/* `out` is NULL for a conversion that only looks for a missing cell. */
static vicinal_status open_grid(vicinal_context *context, const vc_conversion *conversion,
                                const vicinal_view *cells, vicinal_number nodata,
                                const vicinal_view *out, vc_grid *grid) {
    VC_TRY(vc_grid_open(context, grid, cells, NULL, &out, out != NULL));
    vc_source_set_nodata(&grid->source, nodata);
    grid->plan = conversion;
    grid->paths = &paths;
    grid->cpu_cost = 0.1 * vc_type_size(cells->type);
    grid->reference_cost = 20;
    return VICINAL_OK;
}

static vc_conversion conversion_of(const vc_settled_input *input) {
    vc_conversion conversion = {.kind = input->is_scaled ? VC_TO_SCALED : VC_TO_ONE_NODATA,
                                .holes = input->holes,
                                .scale = input->grid.scale,
                                .offset = input->grid.offset};
    if (!vc_number_bits(input->nodata, input->type, &conversion.mark)) {
        conversion.mark = vc_type_is_float(input->type) ? vc_value_bits(NAN, input->type) : 0;
    }
    return conversion;
}

vicinal_status vc_convert_input(vicinal_context *context, const vc_settled_input *input,
                                const vicinal_view *cells, const vicinal_view *out) {
    const vc_conversion conversion = conversion_of(input);
    vc_grid grid;
    VC_TRY(open_grid(context, &conversion, cells, input->grid.nodata, out, &grid));
    return vc_run_aside(context, &grid);
}

vicinal_status vc_mask_missing(vicinal_context *context, const vicinal_view *cells,
                               vicinal_number nodata, const vicinal_view *mask) {
    const vc_conversion conversion = {.kind = VC_TO_MASK};
    vc_grid grid;
    VC_TRY(open_grid(context, &conversion, cells, nodata, mask, &grid));
    return vc_run_aside(context, &grid);
}

vicinal_status vc_find_missing(vicinal_context *context, const vicinal_view *cells,
                               vicinal_number nodata, bool *found) {
    uint32_t flag = 0;
    const vc_conversion conversion = {.kind = VC_TO_MASK, .found = &flag};
    vc_grid grid;
    VC_TRY(open_grid(context, &conversion, cells, nodata, NULL, &grid));
    grid.targets[0].box =
        (vc_box){0, cells->first_row, cells->first_col, cells->layers, cells->rows, cells->cols};
    VC_TRY(cells->layers && cells->rows && cells->cols ? vc_run_aside(context, &grid) : VICINAL_OK);
    *found = flag;
    return VICINAL_OK;
}

static vc_conversion_kind kind_of(const vc_trial *trial) {
    return (vc_conversion_kind)(trial->seed % 3);
}

static void prepare(vc_trial *trial) {
    trial->output_types[0] = vc_converted_type(kind_of(trial), trial->input.type);
    trial->output_count = 1;
    trial->reference_cost = 1;
}

static vicinal_status run(vicinal_context *context, const vc_trial *trial,
                          const vicinal_view *outputs) {
    const double typical = round(trial->typical);
    vc_settled_input input = {.grid = {.type = trial->input.type, .nodata = trial->nodata}};
    if (trial->seed / 3 % 2) {
        input.grid.more_nodata[0] = vicinal_real(typical + 1);
        input.grid.valid_min = vicinal_real(typical - fabs(typical) / 2);
    }
    VC_TRY(vc_begin_call(context));
    VC_TRY(
        vc_settle_input(context, (vc_given_nodata){vicinal_real(typical), false}, false, &input));
    vc_conversion conversion = conversion_of(&input);
    vc_grid grid;
    conversion.kind = kind_of(trial);
    conversion.scale = 2.75e-5;
    conversion.offset = -0.2;
    VC_TRY(open_grid(context, &conversion, &trial->input, input.grid.nodata, outputs, &grid));
    return vc_grid_run(context, &grid);
}

const vc_selftest vc_conversion_selftest = {.name = "conversion", .prepare = prepare, .run = run};
