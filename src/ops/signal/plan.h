/* What the entry points of the signal operations share, and the paths that they lead to. A grid's
 * plan is a vc_signal_spec. */
#ifndef VC_OPS_SIGNAL_PLAN_H
#define VC_OPS_SIGNAL_PLAN_H

#include "engine/grid.h"
#include "ops/signal/arithmetic.h"
#include "ops/signal/frequency_band.h"
#include <vicinal/signal.h>

/* Checks options, and puts them over the defaults. */
vicinal_status vc_take_transform(vicinal_context *context, const vicinal_hilbert_options *given,
                                 vicinal_hilbert_options *options);

#define VC_GAIN_TOLERANCE 0.01

/* Computes the FIR filter's weights: `reach` + 1 sines, and then as many cosines. It refuses taps
 * that are too few for the passband. */
vicinal_status vc_design_filter(vicinal_context *context, const vicinal_hilbert_options *options,
                                const vc_frequency_band *band, vicinal_type type, void *weights);

/* Finds the frequencies between which the filter's gain is within `tolerance` of 1, as
 * vicinal_hilbert_passband does. */
vicinal_status vc_find_passband(vicinal_context *context, const vicinal_hilbert_options *options,
                                const vc_frequency_band *band, double tolerance, double edges[2]);

VC_INLINE size_t vc_filter_bytes(const vicinal_hilbert_options *options) {
    return (size_t)(options->taps + 1) * sizeof(double);
}

/* Sets a grid's NoData, and its mask, which may be NULL. */
vicinal_status vc_take_holes(vicinal_context *context, vc_grid *grid, const vicinal_view *input,
                             const vicinal_view *output, const vicinal_view *mask,
                             vicinal_number nodata);

/* Fills a grid and its spec. The spec's `result` and `decimation` must be set, and so must its
 * `form` if the input is an envelope. `weights` is where vc_design_filter puts them. The caller
 * sets the gains of a passband's bins. */
vicinal_status vc_signal_open(vicinal_context *context, vc_grid *grid, vc_signal_spec *spec,
                              const vicinal_view *input, const vicinal_view *output,
                              const vicinal_hilbert_options *options, const vc_frequency_band *band,
                              const void *weights);

vc_host_work vc_signal_reference, vc_signal_verify, vc_signal_cpu;
VC_EXTERN vicinal_status vc_signal_cuda(struct vc_gpu *gpu, const vc_grid *grid);

/* Tells RF from an envelope by the samples' signs, as vicinal_bmode_survey does. */
vicinal_bmode_input vc_survey_signs(const vc_grid *grid);

/* After a call of the FIR form, reports a warning if it has lost much of the input's energy. */
vicinal_status vc_warn_of_loss(vicinal_context *context, const vc_grid *grid,
                               const vicinal_hilbert_options *options,
                               const vc_frequency_band *band);

/* The CPU path, for checks that must not appear among the call's methods. If `peak` is not NULL, it
 * finds only the largest envelope, which is B-mode's default reference. */
vicinal_status vc_signal_cpu_unreported(vicinal_context *context, const vc_grid *grid,
                                        double *peak);

#endif
