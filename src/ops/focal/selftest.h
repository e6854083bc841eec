/* What the selftests of the families of statistics share. */
#ifndef VC_OPS_FOCAL_SELFTEST_H
#define VC_OPS_FOCAL_SELFTEST_H

#include "engine/selftest.h"
#include <vicinal/focal.h>

#define VC_DRAWN_SIDE 25

typedef struct vc_drawn_window {
    vicinal_window window;
    uint8_t cells[VC_DRAWN_SIDE * VC_DRAWN_SIDE];
    double weights[VC_DRAWN_SIDE * VC_DRAWN_SIDE];
    double area;
    char words[64];
} vc_drawn_window;

/* A test's variant. */
typedef struct vc_focal_variant {
    int count;
    vicinal_stat stats[6];
    void (*draw_window)(vc_random *random, vc_drawn_window *drawn); /* or NULL for footprints */
} vc_focal_variant;

void vc_prepare_focal(vc_trial *trial);
vicinal_status vc_try_focal(vicinal_context *context, const vc_trial *trial,
                            const vicinal_view *outputs);

#endif
