/* A true Hilbert transform keeps a signal's energy, so what the filter's imaginary part lacks is
 * the energy outside its passband. Some stretches of the input tell. */
#include "cli/passband.h"

#include "core/cell.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_LINES 32
#define MOST_SAMPLES 16384
#define TOLERANCE 0.01
#define MUCH 0.1
#define MUCH_FOR_A_BAND 0.9 /* which is there to remove something */

static void load_stretch(const vicinal_view *lines, int64_t index, int64_t first, int64_t count,
                         bool removes_means, double *samples) {
    const char *line = (const char *)lines->data + index / lines->cols * lines->layer_stride +
                       index % lines->cols * lines->col_stride;
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        const double value =
            io_value_at(line + (first + i) * lines->row_stride, 0, lines->type, lines->flags);
        samples[i] = isfinite(value) ? value : 0;
        sum += samples[i];
    }
    for (int64_t i = 0; removes_means && i < count; i++) {
        samples[i] -= sum / (double)count;
    }
}

static vicinal_status measure(vicinal_context *context, const vicinal_view *lines,
                              const vicinal_hilbert_options *options, bool removes_means,
                              double *samples, cli_passband *found) {
    const int64_t count = vc_min(lines->rows, MOST_SAMPLES);
    const int64_t all = lines->layers * lines->cols;
    const int64_t stretches = vc_min(all * vc_ceil_div(lines->rows, count), MOST_LINES);
    const vicinal_view input = vicinal_host_view(samples, VICINAL_FLOAT64, 1, count);
    const vicinal_view output = vicinal_host_view(samples + count, VICINAL_COMPLEX128, 1, count);
    for (int64_t s = 0; s < stretches; s++) {
        load_stretch(lines, s * all / stretches,
                     s * (lines->rows - count) / vc_max(stretches - 1, 1), count, removes_means,
                     samples);
        const vicinal_status status = vicinal_hilbert(context, &input, &output, options);
        if (status != VICINAL_OK) {
            return status;
        }
        for (int64_t i = 0; i < count; i++) {
            found->input += samples[i] * samples[i];
            found->imaginary += samples[count + 2 * i + 1] * samples[count + 2 * i + 1];
        }
    }
    return VICINAL_OK;
}

static void warn(cli_run *run, const vicinal_hilbert_options *o, double lost, double low,
                 double high) {
    char range[100] = "";
    snprintf(range, isnan(low) ? 0 : sizeof range, " (%.3g to %.3g%s)", low, high,
             o->fs > 0 ? "" : " fs");
    cli_remark(run, true,
               "%.0f%% of the input's energy lies outside the passband of %lld taps%s: %s",
               100 * lost, (long long)o->taps, range,
               isnan(o->band_low) ? "remove it with --band LOW,HIGH and --fs, use more --taps, or "
                                    "leave --taps out for the FFT form"
                                  : "check --band and --fs, or use more --taps");
}

static int64_t count_holes(const vicinal_view *lines) {
    const int size = vc_type_size(lines->type);
    const int64_t count =
        vc_type_is_float(lines->type) ? lines->layers * lines->rows * lines->cols : 0;
    int64_t holes = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = vc_read_bits((const char *)lines->data + i * size, size);
        holes += vc_bits_are_nan(lines->flags ? vc_swap_bytes(bits, size) : bits, lines->type);
    }
    return holes;
}

static void check_fft(cli_run *run, const vicinal_hilbert_options *o, int64_t length,
                      int64_t holes) {
    if (holes) {
        cli_remark(
            run, true,
            "missing samples (%lld) spoil their whole lines; with --taps, only their neighbors",
            (long long)holes);
    }
    if ((o->band_high - o->band_low) * (double)length < o->fs) {
        cli_remark(
            run, true,
            "--band is narrower than these lines can resolve (%.3g): is it in the unit of --fs?",
            o->fs / (double)length);
    }
}

bool cli_survey_lines(cli_run *run, const vicinal_view *lines, vicinal_hilbert_options options,
                      bool removes_means, cli_passband *found) {
    if (!options.taps) {
        found->holes += count_holes(lines);
        return true;
    }
    double *samples = cli_allocate(run, MOST_SAMPLES, 3 * sizeof *samples);
    options.axis = VICINAL_ALONG_COLS;
    options.border = VICINAL_BORDER_WRAP;
    vicinal_context_set_verify(run->context, false);
    const bool ok = samples && cli_check(run, measure(run->context, lines, &options, removes_means,
                                                      samples, found));
    vicinal_context_set_verify(run->context, cli_value(run, "verify") != NULL);
    free(samples);
    return ok;
}

bool cli_warn_of_loss(cli_run *run, const vicinal_hilbert_options *options, int64_t length,
                      const cli_passband *found) {
    if (!options->taps) {
        check_fft(run, options, length, found->holes);
        return true;
    }
    double low = 0;
    double high = 0;
    const bool ok =
        cli_check(run, vicinal_hilbert_passband(run->context, options, TOLERANCE, &low, &high));
    const double lost = 1 - found->imaginary / found->input;
    if (ok && lost > (isnan(options->band_low) ? MUCH : MUCH_FOR_A_BAND)) {
        warn(run, options, lost, low, high);
    }
    return ok;
}
