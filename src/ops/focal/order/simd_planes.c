/* The method of planes.h with 16-bit counts. */
#include <stdint.h>

typedef uint16_t tally;
#include "ops/focal/order/planes.h"

bool VC_THIS_LEVEL(vc_count_planes)(vc_order_tile *t) { return count_by_planes(t); }
