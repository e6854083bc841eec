/* The definition of the signal operations in float32. */
typedef float real;
#include "ops/signal/definition.h"

const vc_signal_definition vc_single_definition = {begin, result};
