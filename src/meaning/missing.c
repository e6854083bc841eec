#include "meaning/missing.h"

#include "base/number.h"
#include "base/rows.h"
#include "engine/selftest.h"
#include "meaning/conversion.h"

#define TILE_COLS 8192
#define TILE_CELLS (1 << 17)

static const vicinal_number none = {VICINAL_NUMBER_NONE, {0}};

vicinal_status vc_settle_input(vicinal_context *context, vc_given_nodata given, bool zero_is_empty,
                               vc_settled_input *input) {
    vicinal_grid *grid = &input->grid;
    if (given.clears) {
        grid->nodata = none;
        grid->mask = NULL;
    }
    uint64_t stated = 0;
    uint64_t added = 0;
    const bool is_stated = vc_number_bits(grid->nodata, grid->type, &stated);
    const bool is_added = vc_number_bits(given.added, grid->type, &added);
    const bool differ = is_stated && is_added && stated != added;
    if (given.added.kind && (!is_stated || (differ && zero_is_empty && stated == 0))) {
        grid->nodata = given.added;
    }
    input->replaced =
        differ && !(zero_is_empty && (stated == 0 || added == 0)) ? given.added : none;
    input->is_scaled = grid->scale != 0 && (grid->scale != 1 || grid->offset != 0);
    input->type = input->is_scaled ? VICINAL_FLOAT64 : grid->type;
    input->nodata = input->is_scaled ? none : grid->nodata;
    if (vc_type_is_complex(grid->type) && vc_needs_converting(input)) {
        return VC_BAD_ARGUMENT(context, "complex samples take one NoData, and no scale");
    }
    return VICINAL_OK;
}

bool vc_states_missing(const vc_settled_input *input) {
    uint64_t bits = 0;
    return input->grid.mask || vc_number_bits(input->nodata, input->type, &bits);
}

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

/* `out` is NULL for a conversion that only looks for a missing cell. */
static vicinal_status convert(vicinal_context *context, vc_conversion conversion,
                              const vicinal_view *cells, const vicinal_number nodata[2],
                              const vicinal_view *out) {
    vc_grid grid;
    VC_TRY(vc_grid_open(context, &grid, cells, NULL, &out, out != NULL));
    vc_source_set_nodata(&grid.source, nodata[1]);
    conversion.second_mask = grid.source.nodata_mask;
    conversion.second_bits = grid.source.nodata_bits;
    vc_source_set_nodata(&grid.source, nodata[0]);
    grid.plan = &conversion;
    grid.paths = &paths;
    grid.cpu_cost = 0.1 * vc_type_size(cells->type);
    grid.reference_cost = 20;
    if (out) {
        return vc_grid_run(context, &grid);
    }
    grid.targets[0].box =
        (vc_box){0, cells->first_row, cells->first_col, cells->layers, cells->rows, cells->cols};
    return cells->layers && cells->rows && cells->cols ? on_cpu(context, &grid) : VICINAL_OK;
}

/* As a step around an operation, it works where the cells lie, and stays out of the report. */
static vicinal_status convert_aside(vicinal_context *context, vc_conversion conversion,
                                    const vicinal_view *cells, const vicinal_number nodata[2],
                                    const vicinal_view *out) {
    const vicinal_report report = context->report;
    const vc_device device = context->device;
    const vc_part part = context->part;
    const bool verify = context->verify;
    context->device = cells->place == VICINAL_HOST ? VC_DEVICE_CPU : VC_DEVICE_AUTO;
    context->part = (vc_part){part.start, 0};
    context->verify = false;
    const vicinal_status status = convert(context, conversion, cells, nodata, out);
    context->report = report;
    context->device = device;
    context->part = part;
    context->verify = verify;
    return status;
}

vicinal_status vc_convert_input(vicinal_context *context, const vc_settled_input *input,
                                const vicinal_view *cells, const vicinal_view *out) {
    const vc_conversion conversion = {.kind = input->is_scaled ? VC_TO_SCALED : VC_TO_ONE_NODATA,
                                      .scale = input->grid.scale,
                                      .offset = input->grid.offset};
    return convert_aside(context, conversion, cells,
                         (const vicinal_number[]){input->grid.nodata, input->replaced}, out);
}

vicinal_status vc_mask_missing(vicinal_context *context, const vicinal_view *cells,
                               vicinal_number nodata, const vicinal_view *mask) {
    return convert_aside(context, (vc_conversion){.kind = VC_TO_MASK}, cells,
                         (const vicinal_number[]){nodata, none}, mask);
}

vicinal_status vc_find_missing(vicinal_context *context, const vicinal_view *cells,
                               vicinal_number nodata, bool *found) {
    uint32_t flag = 0;
    const vicinal_status status =
        convert_aside(context, (vc_conversion){.kind = VC_TO_MASK, .found = &flag}, cells,
                      (const vicinal_number[]){nodata, none}, NULL);
    *found = flag;
    return status;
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
    const vc_conversion conversion = {.kind = kind_of(trial), .scale = 2.75e-5, .offset = -0.2};
    VC_TRY(vc_begin_call(context));
    return convert(context, conversion, &trial->input,
                   (const vicinal_number[]){trial->nodata, vicinal_real(round(trial->typical))},
                   outputs);
}

const vc_selftest vc_conversion_selftest = {.name = "conversion", .prepare = prepare, .run = run};
