/* What the selftests of the families of statistics share. */
#ifndef VC_OPS_FOCAL_SELFTEST_H
#define VC_OPS_FOCAL_SELFTEST_H

#include "sums/selftest.h"
#include <vicinal/focal.h>

/* What differs between the families' selftests. */
typedef struct vc_focal_variant {
    int count;
    vicinal_stat stats[6];
    void (*draw_window)(vc_random *random, vc_drawn_window *drawn); /* or NULL for vc_draw_window */
    const vc_fixed_case *fixed_cases; /* one for each of the family's methods */
} vc_focal_variant;

void vc_prepare_focal(vc_trial *trial);
vicinal_status vc_try_focal(vicinal_context *context, const vc_trial *trial,
                            const vicinal_view *outputs);

#endif
