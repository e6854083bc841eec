/* The size of the first input's cells: as options give it, or else as the grid states it. */
#ifndef VC_CALL_SPACING_H
#define VC_CALL_SPACING_H
#include "call/options.h"

typedef struct vc_spacing_options {
    const vicinal_option *cell_size, *latitude;
    int32_t takes_map; /* the option `distance` */
} vc_spacing_options;

/* Rows for a struct with such a field. */
/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof takes none */
#define VC_SPACING_OPTIONS(options, field, value_name, words)                                      \
    {VC_OPTION(CHOICE, options, field.takes_map, "distance", "D",                                  \
               "ground (default), or map to take the coordinates' meters as they are"),            \
     .choices = "ground map"},                                                                     \
        {VC_OPTION(ANY, options, field.cell_size, "cell_size", value_name, words)}, {              \
        VC_OPTION(ANY, options, field.latitude, "latitude", "DEGREES",                             \
                  "of the first row's centers; --cell-size is then in degrees")                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* What --cell-size and --latitude say. */
typedef struct vc_given_spacing {
    bool is_given, has_unit, has_each_latitude;
    vicinal_spacing cells;
} vc_given_spacing;

/* --cell-size may have three lengths if the call is on a volume. */
vicinal_status vc_take_spacing(vc_call *call, const vc_spacing_options *options,
                               vc_given_spacing *given);

/* Finds the cells on the ground, or refuses. `need` names what needs them, in messages. */
vicinal_status vc_find_spacing(vc_call *call, const char *need, bool takes_map,
                               vicinal_spacing *cells);

#endif
