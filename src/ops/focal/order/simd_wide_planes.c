#include <stdint.h>

typedef uint32_t tally;
#include "ops/focal/order/planes.h"

bool VC_THIS_LEVEL(vc_count_wide_planes)(vc_order_tile *t) { return count_by_planes(t); }
