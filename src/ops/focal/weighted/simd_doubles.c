/* Weighted sums in double precision. */
#include <stdint.h>

typedef double real;
typedef uint64_t real_bits;
#define FMA fma
#define WEIGH_TILE VC_THIS_LEVEL(vc_weigh_doubles)
#include "ops/focal/weighted/tile_rows.h"
