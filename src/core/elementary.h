/* Elementary functions made of IEEE arithmetic alone, because libms differ in their last bits. */
#ifndef VC_CORE_ELEMENTARY_H
#define VC_CORE_ELEMENTARY_H

#include "core/portable.h"

/* ln 2 in two parts. The first has 32 bits, so that its multiples are exact. */
#define VC_LN2_HIGH 0x1.62e42feep-1
#define VC_LN2_LOW 0x1.a39ef35793c76p-33

/* e^x to within 2 ulp, for x ≤ 700; 0 below −700. */
VC_INLINE double vc_exp(double x) {
    if (x < -700) {
        return 0;
    }
    const double doublings = floor(x / VC_LN2_HIGH + 0.5);
    const double rest = x - doublings * VC_LN2_HIGH - doublings * VC_LN2_LOW;
    double sum = 1;
    for (int n = 14; n > 0; n--) {
        sum = 1 + sum * rest / n;
    }
    return sum * vc_power_of_two((int)doublings);
}

#endif
