/* Makes the grid and the spec of a call, from views whose lines may run along any axis. */
#include "ops/signal/plan.h"

#include "base/number.h"
#include "engine/view.h"

#include <stdlib.h>

/* With fewer lines side by side, working across them would leave most lanes idle. */
#define LEAST_LINES_ACROSS 8
/* With a longer filter, lines are gathered one by one. That costs little compared with filtering
 * them, and saves much scratch. */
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

/* Orders the axes so that the grid's rows are dense in memory, whether they run along the lines or
 * across them. Returns whether they run across. */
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

/* The least length that is at least twice this one and that FFT libraries are quick at: a multiple
 * of 4 with no prime factor above 7. */
static int64_t padded_length(int64_t length) {
    int64_t best = 4 * vc_clamp(length, 1, INT64_MAX / 64); /* a power of two lies below it */
    for (int64_t sevens = 4; sevens < best; sevens *= 7) {
        for (int64_t fives = sevens; fives < best; fives *= 5) {
            for (int64_t threes = fives; threes < best; threes *= 3) {
                int64_t points = threes;
                while (points < 2 * length && points < best) {
                    points *= 2;
                }
                best = vc_min(best, points);
            }
        }
    }
    return best;
}

static void set_form(vc_signal_spec *spec, const vicinal_hilbert_options *o,
                     const vc_frequency_band *band, vicinal_type type, const char *weights) {
    const bool is_given = spec->form == VC_GIVEN || vc_type_is_complex(type);
    spec->form = is_given ? VC_GIVEN : o->taps ? VC_BY_FIR : VC_BY_FFT;
    spec->is_single = vicinal_envelope_type(type) == VICINAL_FLOAT32;
    spec->has_passband = band->kind != VC_ALL_FREQUENCIES;
    spec->sign = vc_imaginary_sign(o, band);
    if (spec->form == VC_BY_FIR) {
        spec->reach = (int)(o->taps / 2);
        spec->sines = weights;
        spec->cosines = weights + (spec->reach + 1) * (int64_t)(spec->is_single ? 4 : 8);
        spec->skipped = o->border == VICINAL_BORDER_SKIP ? spec->reach : 0;
    } else if (spec->form == VC_BY_FFT) {
        const bool pads = vc_is_centered(spec) && o->border != VICINAL_BORDER_WRAP;
        spec->points = pads ? padded_length(spec->length) : spec->length;
        const double points = (double)spec->points;
        spec->first_bin = vc_max((int64_t)((band->low - band->low_skirt) * points), 0);
        spec->last_bin =
            vc_min((int64_t)ceil((band->high + band->high_skirt) * points), spec->points / 2);
    }
}

static vicinal_status check_given(vicinal_context *context, const vc_signal_spec *spec,
                                  vicinal_type type, const vicinal_hilbert_options *o) {
    const bool is_complex = vc_type_is_complex(type);
    if (is_complex && vc_has_complex_results(spec)) {
        return VC_FAIL(context, VICINAL_ERROR_TYPE,
                       "the input must be real, not complex; envelope and bmode take IQ");
    }
    if (!isnan(o->band_low) && (is_complex || spec->form == VC_GIVEN)) {
        return VC_BAD_ARGUMENT(context, "band does not apply to %s, and needs no transform",
                               is_complex ? "complex input, which is taken as IQ"
                                          : "an input that is an envelope");
    }
    if (o->conjugate && !vc_has_complex_results(spec)) {
        return VC_BAD_ARGUMENT(context, "conjugate does not change a magnitude: leave it out");
    }
    return VICINAL_OK;
}

vicinal_status vc_take_holes(vicinal_context *context, vc_grid *grid, const vicinal_view *input,
                             const vicinal_view *output, const vicinal_view *mask,
                             vicinal_number nodata) {
    grid->source.type = vc_part_type(input->type);
    vc_source_set_nodata(&grid->source, nodata);
    grid->source.type = input->type;
    if (!mask) {
        return VICINAL_OK;
    }
    vc_grid masked;
    VC_TRY(vc_grid_open(context, &masked, input, mask, NULL, 0));
    grid->source.mask = masked.source.mask;
    return vc_views_may_overlap(mask, output)
               ? VC_BAD_ARGUMENT(context, "out must not share memory with the mask")
               : VICINAL_OK;
}

vicinal_status vc_signal_open(vicinal_context *context, vc_grid *grid, vc_signal_spec *spec,
                              const vicinal_view *input, const vicinal_view *output,
                              const vicinal_hilbert_options *options, const vc_frequency_band *band,
                              const void *weights) {
    VC_TRY(vc_view_check(context, "input", input));
    VC_TRY(vc_view_check(context, "out", output));
    VC_TRY(check_given(context, spec, input->type, options));
    if (options->axis == VICINAL_ALONG_LAYERS && (input->whole_rows || output->whole_rows)) {
        return VC_BAD_ARGUMENT(context, "along layers, views cannot be regions of rows");
    }
    vicinal_axis order[3];
    const bool down = spec->along_rows = choose_order(input, output, options, order);
    const vicinal_view from = reordered(input, order);
    const vicinal_view to = reordered(output, order);
    const int64_t rows = from.whole_rows ? from.whole_rows : from.rows;
    const int64_t cols = from.whole_cols ? from.whole_cols : from.cols;
    spec->length = down ? rows : cols;
    spec->decimation = vc_clamp(spec->decimation, 1, vc_max(spec->length, 1));
    const int64_t results = vc_ceil_div(spec->length, spec->decimation);
    VC_TRY(vc_grid_open_shaped(context, grid, &from, &to, down ? results : rows,
                               down ? cols : results));
    VC_TRY(vc_grid_check_type(context, grid,
                              vc_has_complex_results(spec)  ? vicinal_hilbert_type(input->type)
                              : spec->result == VC_ENVELOPE ? vicinal_envelope_type(input->type)
                                                            : VICINAL_UINT8));
    const vicinal_view mask = options->mask ? reordered(options->mask, order) : from;
    VC_TRY(vc_take_holes(context, grid, &from, &to, options->mask ? &mask : NULL, options->nodata));
    spec->has_holes = grid->source.mask.data || grid->source.nodata_mask;
    set_form(spec, options, band, input->type, weights);

    const bool needs_lines = spec->form == VC_BY_FFT || vc_is_centered(spec);
    const bool has_zeros = spec->form != VC_BY_FIR || options->border == VICINAL_BORDER_SKIP;
    (down ? &grid->source.y : &grid->source.x)->border =
        has_zeros ? VICINAL_BORDER_CONSTANT : options->border;
    *(down ? &grid->reach_rows : &grid->reach_cols) = needs_lines ? spec->length : spec->reach;
    *(down ? &grid->step_rows : &grid->step_cols) = spec->decimation;
    const double transform = spec->form == VC_BY_FFT
                                 ? (spec->points > spec->length ? 5 : 2.5)
                                 : 0.5 + spec->reach * (spec->has_passband ? 0.07 : 0.025);
    grid->cpu_cost = transform * (spec->is_single ? 1 : 2) * (double)spec->decimation;
    grid->reference_cost = 200 + 10.0 * spec->reach;
    grid->paths = &paths;
    grid->plan = spec;
    return VICINAL_OK;
}
