/* The CPU's kernel for edges in float64. */
typedef double real;
#include "ops/edges/cpu/real_rows.h"

void VC_THIS_LEVEL(vc_edges_of_doubles)(const vc_edge_tile *tile) { edges_of_reals(tile); }
