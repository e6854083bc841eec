#include "signal/fourier.h"

static vc_complex times(vc_complex a, vc_complex b) {
    return (vc_complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* Leaves the bins in bit-reversed order, which `backward` undoes. turns[half + k] belongs to the
 * pair k of a group of 2·half points. */
static void forward(const vc_fourier *f, vc_complex *x) {
    for (int64_t half = f->points / 2; half > 0; half /= 2) {
        for (vc_complex *group = x; group < x + f->points; group += 2 * half) {
            for (int64_t k = 0; k < half; k++) {
                const vc_complex a = group[k];
                const vc_complex b = group[half + k];
                group[k] = (vc_complex){a.re + b.re, a.im + b.im};
                group[half + k] = times((vc_complex){a.re - b.re, a.im - b.im}, f->turns[half + k]);
            }
        }
    }
}

static void backward(const vc_fourier *f, vc_complex *x) {
    for (int64_t half = 1; half < f->points; half *= 2) {
        for (vc_complex *group = x; group < x + f->points; group += 2 * half) {
            for (int64_t k = 0; k < half; k++) {
                const vc_complex turn = {f->turns[half + k].re, -f->turns[half + k].im};
                const vc_complex a = group[k];
                const vc_complex b = times(group[half + k], turn);
                group[k] = (vc_complex){a.re + b.re, a.im + b.im};
                group[half + k] = (vc_complex){a.re - b.re, a.im - b.im};
            }
        }
    }
}

/* e^(πi·a·b/n), with the angle reduced in integers to at most a quarter turn. */
static vc_complex half_turns(int64_t a, int64_t b, int64_t n) {
    const int64_t rest = (int64_t)(__extension__(__int128) a * b % (2 * n));
    const int64_t halves = (2 * rest + n) / (2 * n);
    const int64_t small = rest - halves * n;
    const vc_complex turn = vc_turn(fabs((double)small) / (double)(2 * n));
    const double sign = halves % 2 ? -1 : 1;
    return (vc_complex){sign * turn.re, sign * copysign(turn.im, (double)small)};
}

/* The sum over the kept bins k of their weight times e^(2πi·jk/n): a geometric series. */
static vc_complex kernel_at(const vc_signal_rule *rule, int64_t j) {
    const int64_t n = rule->length;
    const int64_t bins = vc_max(rule->last_bin - rule->first_bin + 1, 0);
    const double size = j ? half_turns(j, bins, n).im / half_turns(j, 1, n).im : (double)bins;
    vc_complex sum =
        times(half_turns(j, rule->first_bin + rule->last_bin, n), (vc_complex){2 * size, 0});
    sum.re -= vc_bin_weight(rule, 0);
    sum.re -= n % 2 ? 0 : vc_bin_weight(rule, n / 2) * (j % 2 ? -1 : 1);
    return sum;
}

vicinal_status vc_fourier_create(vicinal_context *context, const vc_signal_rule *rule,
                                 vc_fourier *f) {
    const int64_t n = rule->length;
    f->length = n;
    f->points = n & (n - 1) ? (int64_t)2 << vc_bit_length((uint64_t)n) : n;
    f->turns = vc_allocate(context, 2 * (size_t)f->points * sizeof *f->turns);
    if (!f->turns) {
        return VICINAL_ERROR_MEMORY;
    }
    f->kernel = memset(f->turns + f->points, 0, (size_t)f->points * sizeof *f->turns);
    for (int64_t half = 1; half < f->points; half *= 2) {
        for (int64_t k = 0; k < half; k++) {
            f->turns[half + k] = vc_turn(-(double)k / (double)(2 * half));
        }
    }
    const double scale = 1 / ((double)n * (double)f->points);
    for (int64_t j = 0; j < n; j++) {
        const vc_complex sum = kernel_at(rule, j);
        f->kernel[j] = f->kernel[f->points - n + j] =
            (vc_complex){sum.re * scale, rule->sign * sum.im * scale};
    }
    forward(f, f->kernel);
    return VICINAL_OK;
}

void vc_fourier_release(vicinal_context *context, vc_fourier *fourier) {
    vc_release(context, fourier->turns);
}

void vc_fourier_apply(const vc_fourier *f, vc_complex *line) {
    memset(line + f->length, 0, (size_t)(f->points - f->length) * sizeof *line);
    forward(f, line);
    for (int64_t k = 0; k < f->points; k++) {
        line[k] = times(line[k], f->kernel[k]);
    }
    backward(f, line);
}
