/* Filling an operation's struct from options, by its table. */
#ifndef VC_CALL_OPTIONS_H
#define VC_CALL_OPTIONS_H

#include "call/operation.h"
#include "engine/text.h"

/* A row of a table, which goes on with further fields of vicinal_option_info. The field has the
 * type that belongs to the row: int32_t for a switch, an enum for a choice, int64_t, uint64_t,
 * double, vicinal_number, vicinal_amount, vicinal_type, a string, or for ANY a pointer to the
 * option. That stays NULL unless the option is given. */
#define VC_OPTION(takes, options, field, keyword, value_name, words)                               \
    .name = (keyword), .type = VICINAL_TAKES_##takes, .value = (value_name), .help = (words),      \
    .offset = offsetof(options, field)

/* The options that the call takes itself, for all operations on grids. */
#define VC_NO_FIELD SIZE_MAX
#define VC_NODATA_OPTION                                                                           \
    {                                                                                              \
        .name = "nodata", .type = VICINAL_TAKES_ANY, .value = "V", .offset = VC_NO_FIELD,          \
        .help = "a further NoData of the input; none clears what the file states"                  \
    }
#define VC_LAYER_NODATA_OPTION                                                                     \
    {                                                                                              \
        .name = "layer_nodata", .type = VICINAL_TAKES_ANY, .flags = VICINAL_OPTION_REPEATS,        \
        .value = "NAME=V", .offset = VC_NO_FIELD,                                                  \
        .help = "as --nodata, for that --layer; may be repeated"                                   \
    }

#define VC_CHANNEL_OPTION                                                                          \
    {                                                                                              \
        .name = "channel_axis", .type = VICINAL_TAKES_ANY, .value = "A", .offset = VC_NO_FIELD,    \
        .help = "the axis of an array that holds colors, such as -1; none for a batch"             \
    }

/* For a field that starts as −1, and goes to vc_plan_wrapping. */
#define VC_WRAP_OPTION(options, field)                                                             \
    {                                                                                              \
        VC_OPTION(SWITCH, options, field, "wrap_x", NULL,                                          \
                  "join the east and west edges (default for a raster that spans 360°)"),          \
            .flags = VICINAL_OPTION_NEGATABLE                                                      \
    }

/* Sets the defaults, and then the request's options. */
vicinal_status vc_take_call_options(vc_call *call);

/* Whether the request has this option, even if with its default value. */
bool vc_is_given(const vc_call *call, const char *name);

/* What the options say of an input's NoData. */
vicinal_status vc_take_nodata(vc_call *call, int input, vc_given_nodata *given);

/* Gives the first input's axis of channels its role, or refuses an input that may have one unsaid
 * and is not declared a volume. */
vicinal_status vc_take_channel_axis(vc_call *call);

/* For options of the type ANY. `name` is the option that an error blames. */

typedef struct vc_list {
    const vicinal_option *items;
    size_t count;
} vc_list;

/* A list as it is, a text cut at any of `separators`, or any other value as the one item. */
vicinal_status vc_take_list(vc_call *call, const vicinal_option *value, const char *separators,
                            vc_list *list);

/* The same for exactly `count` items, parted by commas. `form` describes them in a message. */
vicinal_status vc_take_tuple(vc_call *call, const vicinal_option *value, size_t count,
                             const char *form, vc_list *list);

/* The values of a repeating option by their names: its items, or each text NAME=VALUE. */
vicinal_status vc_take_named(vc_call *call, const char *name, const char *form, vc_list *list);

vicinal_status vc_take_cell(vicinal_context *context, const char *name, const vicinal_option *value,
                            vicinal_number *cell);
vicinal_status vc_take_real(vicinal_context *context, const char *name, const vicinal_option *value,
                            double *real);

/* A number, or a distance with its unit, which becomes meters. */
vicinal_status vc_take_length(vicinal_context *context, const char *name,
                              const vicinal_option *value, double *length, bool *is_ground);

/* Two or three sides: as in 3x5, as a list, or as one number for all. */
vicinal_status vc_take_sides(vc_call *call, const vicinal_option *value, size_t count,
                             int64_t *sides);

/* Numbers and ranges, which the first input's valid cells must be able to hold. It leaves both
 * as they are if `value` is NULL. */
vicinal_status vc_take_classes(vc_call *call, const vicinal_option *value,
                               const vicinal_number **classes, size_t *count);

/* A value as the caller wrote it, for a message. */
#define VC_SPELLED_SIZE 96
const char *vc_spell_value(const vicinal_option *value, char text[VC_SPELLED_SIZE]);

#endif
