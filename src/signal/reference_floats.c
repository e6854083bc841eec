typedef float real;
#include "signal/definition.h"

const vc_signal_definition vc_single_definition = {begin, result};
