/* What the selftests of the habitat model and of the focal statistics share. */
#ifndef VC_SUMS_SELFTEST_H
#define VC_SUMS_SELFTEST_H

#include "engine/selftest.h"
#include <vicinal/focal.h>

#define VC_DRAWN_SIDE 25
#define VC_STRIPES_SIDE 41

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

typedef enum vc_fixed_window {
    VC_CIRCLE_2, /* circles of these radii */
    VC_CIRCLE_4,
    VC_CIRCLE_12,
    VC_SQUARE_3,
    VC_SQUARE_15,
    VC_ANNULUS,      /* which is no circle and no rectangle */
    VC_WIDE_ANNULUS, /* which is too large to sort */
    VC_STRIPES,      /* slanted, so that its outline is long enough for a transform */
    VC_GAUSSIAN,
    VC_GAUSSIAN_ON_GLOBE,
    VC_EXPONENTIAL
} vc_fixed_window;

/* A call that is known to reach a method, for when no seeded case has. It takes the place of the
 * trial's input and options. Each cell is a random integer of `bits` bits, times a random power of
 * two from 2^exponent to 2^(exponent + spread). A list of these ends with a NULL `method`. */
typedef struct vc_fixed_case {
    const char *method;
    vc_fixed_window window;
    vicinal_type type;
    int bits, exponent, spread;
    bool has_classes;  /* the call then lists the classes 0 and 1 */
    vicinal_stat stat; /* this and `fill` are for the focal statistics */
    bool fill;
    double threshold; /* for the habitat model; with 0, the test chooses one */
} vc_fixed_case;

/* The case for the method that the trial seeks, or NULL if it seeks none of the list's. */
const vc_fixed_case *vc_find_fixed_case(const vc_trial *trial, const vc_fixed_case *list);

/* Does the work of a selftest's `prepare` for a fixed case. */
void vc_prepare_fixed_case(vc_trial *trial, const vc_fixed_case *fixed, vicinal_type output);

/* The arguments of a fixed case's call. */
typedef struct vc_fixed_call {
    vicinal_view input;
    vicinal_window window;
    vicinal_number classes[2];
    uint8_t cells[VC_STRIPES_SIDE * VC_STRIPES_SIDE];
} vc_fixed_call;

/* Makes the same arguments for every path. On success, release the input's data afterwards. */
vicinal_status vc_create_fixed_call(vicinal_context *context, const vc_trial *trial,
                                    const vc_fixed_case *fixed, vc_fixed_call *call);

#endif
