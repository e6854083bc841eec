/* Weighted sums in single precision. */
typedef float real;
#define WEIGH_TILE VC_THIS_LEVEL(vc_weigh_floats)
#include "ops/focal/weighted/tile_rows.h"
