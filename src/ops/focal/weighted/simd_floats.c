/* Weighted sums in single precision. */
#include <stdint.h>

typedef float real;
typedef uint32_t real_bits;
#define FMA fmaf
#define WEIGH_TILE VC_THIS_LEVEL(vc_weigh_floats)
#include "ops/focal/weighted/tile_rows.h"
