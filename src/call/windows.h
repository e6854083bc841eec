/* The options that choose windows, and laying those on the input's ground. */
#ifndef VC_CALL_WINDOWS_H
#define VC_CALL_WINDOWS_H

#include "call/spacing.h"

#include <vicinal/window.h>

#define VC_SHAPE_OPTION_COUNT 8

typedef struct vc_window_options {
    const vicinal_option *shapes[VC_SHAPE_OPTION_COUNT]; /* one of them must be given */
    vc_spacing_options spacing;
    int32_t wrap_x;      /* −1 unless it is given */
    int32_t is_volume;   /* any window has three dimensions */
    int32_t is_unplaced; /* a ground distance counts as one cell, so that it can be checked */
} vc_window_options;

/* Rows for a struct with the field `windows`. `list` is VICINAL_OPTION_LIST, or 0. */
#define VC_WINDOW_OPTIONS(options, list)                                                           \
    {VC_OPTION(ANY, options, windows.shapes[0], "radius", (list) ? "R[,R...]" : "R",               \
               "a circle: in cells, or on the ground as 500m, 2km or 300ft"),                      \
     .flags = (list)},                                                                             \
        {VC_OPTION(ANY, options, windows.shapes[1], "annulus", "INNER,OUTER",                      \
                   "a ring, without its inner circle")},                                           \
        {VC_OPTION(ANY, options, windows.shapes[2], "wedge", "R,START,END",                        \
                   "a part of a circle, in degrees counterclockwise from east")},                  \
        {VC_OPTION(ANY, options, windows.shapes[3], "size", "[LAYERSx]ROWSxCOLS",                  \
                   "a rectangle or a box with odd sides")},                                        \
        {VC_OPTION(ANY, options, windows.shapes[7], "ball", (list) ? "R[,R...]" : "R",             \
                   "a ball in a volume: in cells, or as 2um or 1.5mm"),                            \
         .flags = (list)},                                                                         \
        {VC_OPTION(ANY, options, windows.shapes[4], "window", "FILE",                              \
                   "a grid of 0 and 1 or of weights, or an ArcGIS kernel file")},                  \
        {VC_OPTION(SWITCH, options, windows.is_volume, "volume", NULL,                             \
                   "give any window a third dimension, through the layers, pages or bands")},      \
        VC_SPACING_OPTIONS(options, windows.spacing, "[D,]H[,W]",                                  \
                           "a cell's sides, in the units of a bare radius, or in meters")
#define VC_WEIGHT_OPTIONS(options)                                                                 \
    {VC_OPTION(ANY, options, windows.shapes[5], "gaussian", "SIGMA[,...]",                         \
               "weights that fall as a bell, to 4 sigma; 1x2x2 has a sigma for each axis"),        \
     .flags = VICINAL_OPTION_LIST},                                                                \
    {                                                                                              \
        VC_OPTION(ANY, options, windows.shapes[6], "exponential", "S[,...]",                       \
                  "weights of exp(-distance/S), to 8 S"),                                          \
            .flags = VICINAL_OPTION_LIST                                                           \
    }
#define VC_AREA_OPTION(options, field)                                                             \
    {                                                                                              \
        VC_OPTION(CHOICE, options, field, "weight", "W",                                           \
                  "area (default) weights cells that differ in area by that; cells does not"),     \
            .choices = "area cells"                                                                \
    }

typedef struct vc_windows {
    const char *name; /* of the option that was given */
    vc_list lengths;  /* one for each window of a list; else none */
    vicinal_window *windows;
    int count;
    bool wraps_x;
    bool is_ground; /* the last length has a unit */
} vc_windows;

/* Makes at most `most` windows, for the first input if there is one. */
vicinal_status vc_take_windows(vc_call *call, const vc_window_options *options, int most,
                               vc_windows *made);

/* Makes the call one on a volume, or refuses an input that has no third axis. */
vicinal_status vc_declare_volume(vc_call *call);

/* Sets the halo along the layers, if the call is on a volume. */
void vc_plan_layers(vc_call *call, int64_t reach, vicinal_border border);

static inline vc_layer_region vc_layers_of(const vc_views *views) {
    return (vc_layer_region){views->input_layer, views->output_layer, views->whole_layers};
}

/* Gives a plan that is being described their halo, under this border. */
vicinal_status vc_plan_windows(vc_call *call, const vc_windows *made, vicinal_border border);

#endif
