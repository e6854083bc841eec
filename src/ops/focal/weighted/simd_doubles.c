/* Weighted sums in double precision. */
typedef double real;
#define WEIGH_TILE VC_THIS_LEVEL(vc_weigh_doubles)
#include "ops/focal/weighted/tile_rows.h"
