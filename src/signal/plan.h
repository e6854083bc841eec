/* What the entry points of the signal operations share, and the paths that they lead to. A grid's
 * plan is a vc_signal_rule. */
#ifndef VC_SIGNAL_PLAN_H
#define VC_SIGNAL_PLAN_H

#include "core/grid.h"
#include "signal/rule.h"
#include <vicinal/signal.h>

/* Checks options, and puts them over the defaults. */
vicinal_status vc_take_transform(vicinal_context *context, const vicinal_hilbert_options *given,
                                 vicinal_hilbert_options *options);

/* The FIR filter's weights: `reach` + 1 sines, and then as many cosines. */
void vc_design_filter(const vicinal_hilbert_options *options, vicinal_type type, void *weights);

VC_INLINE size_t vc_filter_bytes(const vicinal_hilbert_options *options) {
    return (size_t)(options->taps + 1) * sizeof(double);
}

/* Fills a grid and its rule, whose result and decimation are set. `weights` are as above. */
vicinal_status vc_signal_open(vicinal_context *context, vc_grid *grid, vc_signal_rule *rule,
                              const vicinal_view *input, const vicinal_view *output,
                              const vicinal_hilbert_options *options, const void *weights);

vc_host_work vc_signal_reference, vc_signal_verify, vc_signal_cpu;
VC_EXTERN vicinal_status vc_signal_cuda(struct vc_gpu *gpu, const vc_grid *grid);

/* B-mode's default reference. */
vicinal_status vc_signal_cpu_peak(vicinal_context *context, const vc_grid *grid, double *peak);

#endif
