/* The definition of a line's results, in the type `real`, which the including file defines. */
#include "ops/signal/reference.h"

#include "ops/signal/real.h"

static real sample(const vc_reference_line *l, int64_t i) {
    const char *cell = vc_sample_at(l->spec, l->source, l->layer, l->line, i);
    if (cell && vc_is_hole(l->spec, l->source, l->layer, l->line, i)) {
        return NAN;
    }
    return cell ? (sample_value(cell, l->source->type, l->source->swapped) - (real)l->origin) -
                      (real)l->mean
                : 0;
}

static double mean_of(const vc_reference_line *l) {
    double total = 0;
    double count = 0;
    for (int64_t block = 0; block < l->spec->length; block += VC_MEAN_BLOCK) {
        double ways[VC_MEAN_WAYS] = {0};
        for (int64_t i = block; i < vc_min(block + VC_MEAN_BLOCK, l->spec->length); i++) {
            const real value = sample(l, i);
            ways[i % VC_MEAN_WAYS] += is_finite(value) ? value : 0;
            count += is_finite(value);
        }
        for (int way = 1; way < VC_MEAN_WAYS; way++) {
            ways[0] += ways[way];
        }
        total += ways[0];
    }
    return total / fmax(count, 1);
}

static void begin(vc_reference_line *l) {
    l->origin = l->mean = l->largest = 0;
    if (vc_is_centered(l->spec)) {
        l->origin = origin_of(l->spec, l->source, l->layer, l->line);
        l->mean = mean_of(l);
    }
    if (l->spec->form == VC_BY_FFT) {
        for (int64_t i = 0; i < l->spec->length; i++) {
            const double value = sample(l, i);
            l->analytic[i] = (vc_complex){value, 0};
            l->largest = fabs(value) > l->largest || isnan(value) ? fabs(value) : l->largest;
        }
        vc_fourier_apply(l->fourier, l->analytic, l->spec->length);
    }
}

static void analytic_at(const vc_reference_line *l, int64_t i, real z[2]) {
    const vc_signal_spec *spec = l->spec;
    const real *sines = spec->sines;
    const real *cosines = spec->cosines;
    z[0] = z[1] = 0;
    if (spec->form == VC_GIVEN && (!vc_type_is_complex(l->source->type) ||
                                   vc_is_hole(spec, l->source, l->layer, l->line, i))) {
        z[0] = sample(l, i);
    } else if (spec->form == VC_GIVEN) {
        memcpy(z, vc_sample_at(spec, l->source, l->layer, l->line, i), 2 * sizeof(real));
    } else if (spec->form == VC_BY_FFT) {
        z[0] = spec->has_passband ? (real)l->analytic[i].re : sample(l, i);
        z[1] = (real)l->analytic[i].im;
    } else if (i >= spec->skipped && i < spec->length - spec->skipped) {
        for (int j = spec->reach; j > 0; j--) {
            if (spec->has_passband || j % 2) {
                z[0] = fused(cosines[j], sample(l, i - j) + sample(l, i + j), z[0]);
                z[1] = fused(sines[j], sample(l, i - j) - sample(l, i + j), z[1]);
            }
        }
        z[0] = spec->has_passband ? fused(cosines[0], sample(l, i), z[0]) : sample(l, i);
    }
}

static double result(const vc_reference_line *l, int64_t n, double error, void *cell) {
    const vc_signal_spec *spec = l->spec;
    real z[2];
    analytic_at(l, n * spec->decimation, z);
    const real gain = spec->gains ? ((const real *)spec->gains)[n] : 1;
    const real envelope = (magnitude_of(z[0], z[1]) + (real)error) * gain;
    if (spec->result == VC_IQ) {
        rotate(z[0], z[1], (const real *)spec->phases + 2 * n, z);
    }
    if (vc_has_complex_results(spec)) {
        memcpy(cell, z, sizeof z);
    } else if (spec->result == VC_ENVELOPE) {
        memcpy(cell, &envelope, sizeof envelope);
    } else if (spec->result == VC_LEVELS) {
        *(uint8_t *)cell = level_of(envelope, (real)spec->reference, (real)spec->slope);
    }
    return envelope;
}
