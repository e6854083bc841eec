/* The CPU's kernels for signals in float64. */
#include <stdint.h>

typedef double real;
typedef uint64_t real_bits;
#include "ops/signal/cpu/center_rows.h"
#include "ops/signal/cpu/fft_rows.h"
#include "ops/signal/cpu/fir_rows.h"

const vc_signal_kernels VC_THIS_LEVEL(vc_signal_doubles) = {find_centers,
                                                            {fir_tile, fft_tile, given_tile}};
