/* The method of planes.h with 32-bit counts, for windows too large for 16 bits. */
#include <stdint.h>

typedef uint32_t tally;
#include "ops/focal/order/planes.h"

bool VC_THIS_LEVEL(vc_count_wide_planes)(vc_order_tile *t) { return count_by_planes(t); }
