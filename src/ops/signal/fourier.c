/* A radix-2 FFT in float64, and the convolution kernel that gives the analytic signal. */
#include "ops/signal/fourier.h"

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

/* The kernel at j is the sum over the n bins k of their weight times e^(2πi·jk/n). Without a
 * passband that is a geometric series. */
static void sum_series(const vc_signal_spec *spec, vc_complex *kernel) {
    const int64_t n = spec->points;
    const int64_t bins = n / 2 + 1;
    for (int64_t j = 0; j < n; j++) {
        const double size = j ? half_turns(j, bins, n).im / half_turns(j, 1, n).im : (double)bins;
        const vc_complex sum = times(half_turns(j, n / 2, n), (vc_complex){2 * size, 0});
        const double ends = 1 + (n % 2 ? 0 : j % 2 ? -1 : 1);
        kernel[j] = (vc_complex){sum.re - ends, spec->sign * sum.im};
    }
}

/* With a passband the kernel is found by Bluestein's method: 2jk = j² + k² − (j − k)² makes the sum
 * a convolution. */
static vicinal_status sum_passband(vicinal_context *context, const vc_signal_spec *spec,
                                   const vc_fourier *f) {
    const int64_t n = spec->points;
    vc_complex *chirp = vc_allocate(context, (size_t)f->points * sizeof *chirp);
    if (!chirp) {
        return VICINAL_ERROR_MEMORY;
    }
    memset(chirp, 0, (size_t)f->points * sizeof *chirp);
    for (int64_t k = 0; k < n; k++) {
        const vc_complex turn = half_turns(k, k, n);
        chirp[k] = chirp[(f->points - k) % f->points] = (vc_complex){turn.re, -turn.im};
        f->kernel[k] = times(turn, (vc_complex){vc_bin_weight(spec, k) / (double)f->points, 0});
    }
    forward(f, chirp);
    vc_fourier_apply(&(vc_fourier){f->points, f->turns, chirp}, f->kernel, n);
    for (int64_t j = 0; j < f->points; j++) {
        f->kernel[j] = j < n ? times(f->kernel[j], half_turns(j, j, n)) : (vc_complex){0, 0};
    }
    vc_release(context, chirp);
    return VICINAL_OK;
}

/* If a line's length is a power of two, the convolution has that length too, and the kernel's
 * spectrum is just the bins' weights. */
static void place_weights(const vc_signal_spec *spec, const vc_fourier *f) {
    for (int64_t k = 0; k < f->points; k++) {
        int64_t reversed = 0;
        for (int64_t bit = 1; bit < f->points; bit *= 2) {
            reversed = 2 * reversed + ((k & bit) != 0);
        }
        f->kernel[reversed].re = vc_bin_weight(spec, k) / (double)f->points;
    }
}

vicinal_status vc_fourier_create(vicinal_context *context, const vc_signal_spec *spec,
                                 vc_fourier *f) {
    const int64_t n = spec->points;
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
    if (f->points == n) {
        place_weights(spec, f);
        return VICINAL_OK;
    }
    if (!spec->has_passband) {
        sum_series(spec, f->kernel);
    } else if (sum_passband(context, spec, f) != VICINAL_OK) {
        vc_fourier_release(context, f);
        return VICINAL_ERROR_MEMORY;
    }
    const double scale = 1 / ((double)n * (double)f->points);
    for (int64_t j = 0; j < n; j++) {
        f->kernel[j] = f->kernel[f->points - n + j] = times(f->kernel[j], (vc_complex){scale, 0});
    }
    forward(f, f->kernel);
    return VICINAL_OK;
}

void vc_fourier_release(vicinal_context *context, vc_fourier *fourier) {
    vc_release(context, fourier->turns);
    fourier->turns = NULL;
}

void vc_fourier_apply(const vc_fourier *f, vc_complex *line, int64_t length) {
    memset(line + length, 0, (size_t)(f->points - length) * sizeof *line);
    forward(f, line);
    for (int64_t k = 0; k < f->points; k++) {
        line[k] = times(line[k], f->kernel[k]);
    }
    backward(f, line);
}
