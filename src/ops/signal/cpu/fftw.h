/* FFTW, loaded when it is first needed. A context keeps the plans of the last few lengths. */
#ifndef VC_OPS_SIGNAL_CPU_FFTW_H
#define VC_OPS_SIGNAL_CPU_FFTW_H

#include "engine/context.h"

/* A transform from real to complex, or back. Any thread may run one, on arrays aligned to 64
 * bytes. */
typedef struct vc_fftw_step {
    void (*run)(void *plan, void *from, void *to);
    void *plan;
} vc_fftw_step;

typedef struct vc_fftw {
    vc_fftw_step forward, backward; /* the second overwrites its input */
} vc_fftw;

/* False when the machine has no FFTW, VICINAL_FFTW is 0, it is withheld, or the length is too great
 * for it. */
bool vc_has_fftw(const vicinal_context *context, int64_t length, bool is_single);

/* Makes a context act as if the machine had no FFTW, so that the selftest reaches the plain FFT.
 * Only the first call on a context can fail. */
vicinal_status vc_withhold_fftw(vicinal_context *context, bool is_withheld);

/* FFTW ends the process when it cannot get memory, so this fails unless there is enough to plan,
 * and for `threads` threads to run the plans at once. */
vicinal_status vc_fftw_plans(vicinal_context *context, int64_t length, bool is_single,
                             int64_t threads, vc_fftw *plans);

#endif
