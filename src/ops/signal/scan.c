/* The entry point of scan conversion, and the picture's extent. */
#include "ops/signal/scan.h"

#include "base/float_mode.h"
#include "engine/view.h"
#include "ops/signal/cpu/scan_map.h"
#include "ops/signal/plan.h"

#define USUAL_SIDE 1024
#define MOST_SIDE 1000000

static const vicinal_probe defaults = {.size = sizeof defaults, .fill = NAN};

void vicinal_probe_defaults(vicinal_probe *probe, size_t size) {
    vc_give_options(probe, size, &defaults, sizeof defaults);
}

/* Checks a probe, and puts it over the defaults. */
static vicinal_status take_probe(vicinal_context *context, const vicinal_probe *given,
                                 vicinal_probe *p) {
    *p = defaults;
    VC_TRY(vc_take_options(context, "probe", p, sizeof *p, given));
    const char *const names[] = {"sample_spacing", "line_spacing", "angle", "radius", "pixel"};
    const double values[] = {p->sample_spacing, p->line_spacing, p->angle, p->radius, p->pixel};
    for (int i = 0; i < VC_COUNT(names); i++) {
        if (!(values[i] >= 0 && values[i] < INFINITY) || (i == 0 && values[i] == 0)) {
            return VC_BAD_ARGUMENT(context, "%s must be a positive number, not %g", names[i],
                                   values[i]);
        }
    }
    if ((p->line_spacing > 0) == (p->angle > 0) || (p->line_spacing > 0 && p->radius > 0)) {
        return VC_BAD_ARGUMENT(context,
                               "give either line_spacing for a linear probe, or angle (and "
                               "perhaps radius) for a sector");
    }
    if (p->angle > 360) {
        return VC_BAD_ARGUMENT(context, "angle must be at most 360 degrees, not %g", p->angle);
    }
    if ((unsigned)p->axis > VICINAL_ALONG_ROWS) {
        return VC_BAD_ARGUMENT(context, "axis must be one of the last two");
    }
    return VICINAL_OK;
}

/* `shape` holds the input's rows and columns, and gets the picture's. */
static vicinal_status measure(vicinal_context *context, vicinal_probe p, vc_scan *scan,
                              vc_box *shape) {
    const bool down = p.axis == VICINAL_ALONG_ROWS;
    *scan = (vc_scan){.is_sector = p.angle > 0,
                      .along_rows = down,
                      .lines = down ? shape->cols : shape->rows,
                      .samples = down ? shape->rows : shape->cols,
                      .radius = p.radius / p.sample_spacing,
                      .fill = p.fill};
    if (scan->lines < 1 + scan->is_sector || scan->samples < 1) {
        return VC_BAD_ARGUMENT(context,
                               "the input has too few lines (%lld) or samples (%lld) for a scan",
                               (long long)scan->lines, (long long)scan->samples);
    }
    const double gaps = (double)(scan->lines - 1);
    const double bottom = scan->radius + (double)(scan->samples - 1);
    double width = gaps * p.line_spacing / p.sample_spacing;
    double finest = 1;
    if (scan->is_sector) {
        const vc_complex side = vc_turn(p.angle / 720);
        width = 2 * bottom * (side.re > 0 ? side.im : 1);
        scan->top = side.re * (side.re > 0 ? scan->radius : bottom);
        scan->line_rate = gaps / (p.angle * (VC_PI / 180));
    } else {
        scan->line_rate = p.sample_spacing / p.line_spacing;
        finest = fmin(1 / scan->line_rate, 1);
    }
    const double height = bottom - scan->top;
    scan->pixel = p.pixel > 0 ? p.pixel / p.sample_spacing
                              : fmax(finest, fmax(width, height) / (USUAL_SIDE - 1));
    if (!(fmax(width, height) / scan->pixel < MOST_SIDE)) {
        return VC_BAD_ARGUMENT(context, "pixel is too small: a side may have %d pixels", MOST_SIDE);
    }
    shape->rows = (int64_t)(height / scan->pixel + 1e-9) + 1;
    shape->cols = (int64_t)(width / scan->pixel + 1e-9) + 1;
    scan->left = -(double)(shape->cols - 1) / 2 * scan->pixel;
    return VICINAL_OK;
}

vicinal_status vicinal_scan_shape(vicinal_context *context, const vicinal_probe *probe,
                                  int64_t input_rows, int64_t input_cols, int64_t *rows,
                                  int64_t *cols, double *pixel) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_probe p;
    vc_scan scan;
    vc_box shape = {.rows = input_rows, .cols = input_cols};
    VC_TRY(vc_begin_call(context));
    VC_TRY(take_probe(context, probe, &p));
    VC_TRY(measure(context, p, &scan, &shape));
    if (!rows || !cols) {
        return VC_BAD_ARGUMENT(context, "rows or cols is NULL");
    }
    *rows = shape.rows;
    *cols = shape.cols;
    if (pixel) {
        *pixel = scan.pixel * p.sample_spacing;
    }
    return VICINAL_OK;
}

vicinal_status vicinal_scan_origin(vicinal_context *context, const vicinal_probe *probe,
                                   int64_t input_rows, int64_t input_cols, double *depth,
                                   double *lateral) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_probe p;
    vc_scan scan;
    vc_box shape = {.rows = input_rows, .cols = input_cols};
    VC_TRY(vc_begin_call(context));
    VC_TRY(take_probe(context, probe, &p));
    VC_TRY(measure(context, p, &scan, &shape));
    if (!depth || !lateral) {
        return VC_BAD_ARGUMENT(context, "depth or lateral is NULL");
    }
    *depth = scan.top * p.sample_spacing;
    *lateral = scan.left * p.sample_spacing;
    return VICINAL_OK;
}

static void reference(const vc_grid *grid, int64_t layer, int64_t y, int64_t x, vc_worker *worker) {
    (void)worker;
    vc_scan_pixel(grid->plan, &grid->source, grid->targets, grid->source.type, false, layer, y, x);
}

static const vc_grid_paths paths = {
    .reference = reference, .cpu = vc_scan_cpu, .cuda = VC_IF_CUDA(vc_scan_cuda)};

vicinal_status vicinal_scan_convert(vicinal_context *context, const vicinal_view *input,
                                    const vicinal_view *output, const vicinal_probe *probe) {
    VC_USE_DEFAULT_FLOAT_MODE;
    vicinal_probe p;
    vc_scan scan;
    vc_grid grid;
    VC_TRY(vc_begin_call(context));
    VC_TRY(vc_view_check(context, "input", input));
    if (input->type != VICINAL_UINT8 && !vc_type_is_float(input->type)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE,
                       "the input must be uint8, float32 or float64, not %s",
                       vicinal_type_name(input->type));
    }
    VC_TRY(take_probe(context, probe, &p));
    if (input->type == VICINAL_UINT8) {
        p.fill = isnan(p.fill) ? 0 : p.fill;
        if (p.fill < 0 || p.fill > UINT8_MAX || p.fill != floor(p.fill)) {
            return VC_BAD_ARGUMENT(
                context, "fill must be a whole number from 0 to 255 for uint8, not %g", p.fill);
        }
    }
    vc_box shape = {.rows = input->rows, .cols = input->cols};
    VC_TRY(measure(context, p, &scan, &shape));
    VC_TRY(vc_grid_open_shaped(context, &grid, input, output, shape.rows, shape.cols));
    VC_TRY(vc_grid_check_type(context, &grid, input->type));
    VC_TRY(vc_take_holes(context, &grid, input, output, p.mask, p.nodata));
    grid.step_rows = grid.step_cols = 0;
    grid.reach_rows = grid.source.y.whole;
    grid.reach_cols = grid.source.x.whole;
    grid.cpu_cost = 8 + (double)(scan.lines * scan.samples) / (double)(shape.rows * shape.cols);
    grid.reference_cost = 60 + 4 * vc_scan_reads(&scan);
    grid.paths = &paths;
    grid.plan = &scan;
    return vc_grid_run(context, &grid);
}
