/* The CPU's kernel for edges in float32. */
typedef float real;
#include "ops/edges/cpu/real_rows.h"

void VC_THIS_LEVEL(vc_edges_of_floats)(const vc_edge_tile *tile) { edges_of_reals(tile); }
