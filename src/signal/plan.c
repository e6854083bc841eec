/* From views with samples along any axis to a grid. */
#include "signal/plan.h"

#include "core/view.h"

#include <stdlib.h>

/* With fewer lines side by side, working across them would leave most lanes idle. */
#define LEAST_LINES_ACROSS 8
/* With a longer filter, gathering a line costs little beside it, and saves much scratch. */
#define MOST_TAPS_ACROSS 1025

static const vc_grid_paths paths = {.cpu = vc_signal_cpu,
                                    .cuda = VC_IF_CUDA(vc_signal_cuda),
                                    .whole_reference = vc_signal_reference,
                                    .whole_verify = vc_signal_verify};

vicinal_type vicinal_envelope_type(vicinal_type input) {
    return vc_type_fits_float(vc_part_type(input)) ? VICINAL_FLOAT32 : VICINAL_FLOAT64;
}

vicinal_type vicinal_hilbert_type(vicinal_type input) {
    return vicinal_envelope_type(input) == VICINAL_FLOAT32 ? VICINAL_COMPLEX64 : VICINAL_COMPLEX128;
}

/* `order` lists the view's axes that become its cols, rows and layers. */
static vicinal_view reordered(const vicinal_view *view, const vicinal_axis order[3]) {
    const int64_t axes[3][4] = {{view->cols, view->col_stride, view->first_col, view->whole_cols},
                                {view->rows, view->row_stride, view->first_row, view->whole_rows},
                                {view->layers, view->layer_stride, 0, 0}};
    const int64_t *x = axes[order[0]];
    const int64_t *y = axes[order[1]];
    const int64_t *z = axes[order[2]];
    return (vicinal_view){view->data, view->type, view->place, z[0], y[0], x[0], z[1],
                          y[1],       x[1],       y[2],        x[2], y[3], x[3], view->flags};
}

/* The grid's rows should be dense in memory, whether they run along the lines or across them. */
static bool choose_order(const vicinal_view *input, const vicinal_view *output,
                         const vicinal_hilbert_options *options, vicinal_axis order[3]) {
    const vicinal_axis axis = options->axis;
    const int64_t lengths[3] = {input->cols, input->rows, input->layers};
    const int64_t strides[3] = {llabs(input->col_stride), llabs(input->row_stride),
                                llabs(input->layer_stride)};
    vicinal_axis inner = axis == VICINAL_ALONG_COLS ? VICINAL_ALONG_ROWS : VICINAL_ALONG_COLS;
    vicinal_axis outer = (vicinal_axis)(3 - axis - inner);
    const bool has_regions =
        input->whole_rows || input->whole_cols || output->whole_rows || output->whole_cols;
    if (!has_regions && lengths[outer] > 1 &&
        (lengths[inner] == 1 || strides[outer] < strides[inner])) {
        const vicinal_axis other = inner;
        inner = outer;
        outer = other;
    }
    const bool is_across = lengths[inner] >= LEAST_LINES_ACROSS &&
                           options->taps <= MOST_TAPS_ACROSS && strides[inner] > 0 &&
                           strides[inner] < strides[axis];
    order[0] = is_across ? inner : axis;
    order[1] = is_across ? axis : inner;
    order[2] = outer;
    return is_across;
}

static void set_form(vc_signal_rule *rule, const vicinal_hilbert_options *o, vicinal_type type,
                     const char *weights) {
    rule->form = vc_type_is_complex(type) ? VC_GIVEN : o->taps ? VC_BY_FIR : VC_BY_FFT;
    rule->is_single = vicinal_envelope_type(type) == VICINAL_FLOAT32;
    rule->has_band = !isnan(o->band_low);
    rule->sign = o->conjugate ? -1 : 1;
    rule->last_bin = rule->length / 2;
    if (rule->form == VC_BY_FIR) {
        rule->reach = (int)(o->taps / 2);
        rule->sines = weights;
        rule->cosines = weights + (rule->reach + 1) * (int64_t)(rule->is_single ? 4 : 8);
        rule->skipped = o->border == VICINAL_BORDER_SKIP ? rule->reach : 0;
    } else if (rule->has_band) { /* a bin on the band's edge is kept, however that was rounded */
        const double bins = (double)rule->length / o->fs;
        rule->first_bin = (int64_t)ceil(o->band_low * bins * (1 - 0x1p-50));
        rule->last_bin = vc_min((int64_t)(o->band_high * bins * (1 + 0x1p-50)), rule->last_bin);
    }
}

vicinal_status vc_signal_open(vicinal_context *context, vc_grid *grid, vc_signal_rule *rule,
                              const vicinal_view *input, const vicinal_view *output,
                              const vicinal_hilbert_options *options, const void *weights) {
    VC_TRY(vc_view_check(context, "input", input));
    VC_TRY(vc_view_check(context, "out", output));
    if (vc_type_is_complex(input->type) && vc_has_complex_results(rule)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE,
                       "the input must be real, not complex; envelope and bmode take IQ");
    }
    if (vc_type_is_complex(input->type) && !isnan(options->band_low)) {
        return VC_BAD_ARGUMENT(context,
                               "band does not apply to complex input, which is taken as IQ");
    }
    if (options->axis == VICINAL_ALONG_LAYERS && (input->whole_rows || output->whole_rows)) {
        return VC_BAD_ARGUMENT(context, "along layers, views cannot be regions of rows");
    }
    vicinal_axis order[3];
    const bool down = rule->along_rows = choose_order(input, output, options, order);
    const vicinal_view from = reordered(input, order);
    const vicinal_view to = reordered(output, order);
    const int64_t rows = from.whole_rows ? from.whole_rows : from.rows;
    const int64_t cols = from.whole_cols ? from.whole_cols : from.cols;
    rule->length = down ? rows : cols;
    rule->decimation = vc_clamp(rule->decimation, 1, vc_max(rule->length, 1));
    const int64_t results = vc_ceil_div(rule->length, rule->decimation);
    VC_TRY(vc_grid_open_shaped(context, grid, &from, &to, down ? results : rows,
                               down ? cols : results));
    VC_TRY(vc_grid_check_type(context, grid,
                              vc_has_complex_results(rule)  ? vicinal_hilbert_type(input->type)
                              : rule->result == VC_ENVELOPE ? vicinal_envelope_type(input->type)
                                                            : VICINAL_UINT8));
    set_form(rule, options, input->type, weights);

    const bool needs_lines = rule->form == VC_BY_FFT || vc_is_centered(rule);
    const bool has_zeros = rule->form != VC_BY_FIR || options->border == VICINAL_BORDER_SKIP;
    (down ? &grid->source.y : &grid->source.x)->border =
        has_zeros ? VICINAL_BORDER_CONSTANT : options->border;
    *(down ? &grid->reach_rows : &grid->reach_cols) = needs_lines ? rule->length : rule->reach;
    *(down ? &grid->step_rows : &grid->step_cols) = rule->decimation;
    const double transform =
        rule->form == VC_BY_FFT ? 2.5 : 0.5 + rule->reach * (rule->has_band ? 0.07 : 0.025);
    grid->cpu_cost = transform * (rule->is_single ? 1 : 2) * (double)rule->decimation;
    grid->reference_cost = 200 + 10.0 * rule->reach;
    grid->paths = &paths;
    grid->plan = rule;
    return VICINAL_OK;
}
