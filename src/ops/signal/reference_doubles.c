/* The definition of the signal operations in float64. */
typedef double real;
#include "ops/signal/definition.h"

const vc_signal_definition vc_double_definition = {begin, result};
