/* What the selftests of the habitat model and of the focal statistics share. */
#ifndef VC_SUMS_SELFTEST_H
#define VC_SUMS_SELFTEST_H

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

/* Draws a circle, an annulus, a wedge, a rectangle or a footprint at random. */
void vc_draw_window(vc_random *random, vc_drawn_window *drawn);

/* Drops the classes that a call would refuse, and gives how many are left. If none is, it lists 0,
 * which is no trial's NoData. */
size_t vc_keep_valid_classes(const vc_trial *trial, vicinal_number *classes, size_t count);

#endif
