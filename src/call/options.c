#include "call/options.h"

#include "base/number.h"
#include "base/solid.h"
#include "base/spelling.h"
#include "meaning/names.h"

#include <stdio.h>
#include <vicinal/classes.h>

#define FLAG_SIZE 64
#define MOST_OPTIONS 64 /* in a table */

static bool is_given(const vicinal_option *value) {
    return value->text || value->number.kind || value->items || value->array;
}

/* A name for the parsers of values, which pass it to a format as text. */
static const char *mark(const char *name, char text[FLAG_SIZE]) {
    snprintf(text, FLAG_SIZE, VC_OPTION_MARK "%s", name);
    return text;
}

const char *vc_spell_value(const vicinal_option *value, char text[VC_SPELLED_SIZE]) {
    if (value->text) {
        snprintf(text, VC_SPELLED_SIZE, "'%s'", value->text);
    } else if (value->number.kind) {
        vc_spell_number(value->number, text, VC_SPELLED_SIZE);
    } else if (value->items) {
        snprintf(text, VC_SPELLED_SIZE, "a list of %zu", value->item_count);
    } else {
        snprintf(text, VC_SPELLED_SIZE, "%s", value->array ? "an array" : "nothing");
    }
    return text;
}

/* Text is the right type for any option, and so can only have a wrong value. */
static vicinal_status refuse(vicinal_context *context, const char *name, const char *wanted,
                             const vicinal_option *value) {
    char text[VC_SPELLED_SIZE];
    return VC_FAIL(context, value->text ? VICINAL_ERROR_ARGUMENT : VICINAL_ERROR_TYPE,
                   "--%s must be %s, not %s", name, wanted, vc_spell_value(value, text));
}

vicinal_status vc_take_cell(vicinal_context *context, const char *name, const vicinal_option *value,
                            vicinal_number *cell) {
    char flag[FLAG_SIZE];
    *cell = value->number;
    return value->text  ? vicinal_parse_number(context, mark(name, flag), value->text, cell)
           : cell->kind ? VICINAL_OK
                        : refuse(context, name, "a number", value);
}

vicinal_status vc_take_real(vicinal_context *context, const char *name, const vicinal_option *value,
                            double *real) {
    vicinal_number number;
    VC_TRY(vc_take_cell(context, name, value, &number));
    *real = vc_number_value(number);
    return VICINAL_OK;
}

/* False unless it is a whole number, as it was written. */
static bool take_whole(vicinal_context *context, const vicinal_option *value,
                       vicinal_number *whole) {
    return vc_take_cell(context, "", value, whole) == VICINAL_OK &&
           whole->kind != VICINAL_NUMBER_REAL;
}

static bool fits_int64(vicinal_number whole) {
    return whole.kind == VICINAL_NUMBER_INTEGER || whole.as.integer >= 0;
}

static vicinal_status take_integer(vicinal_context *context, const vicinal_option_info *row,
                                   const vicinal_option *value, int64_t *field) {
    const int64_t most = row->most ? row->most : INT64_MAX;
    vicinal_number whole;
    char text[VC_SPELLED_SIZE];
    if (!take_whole(context, value, &whole) || !fits_int64(whole)) {
        return refuse(context, row->name, "a whole number", value);
    }
    *field = whole.as.integer;
    if (*field < row->least || *field > most) {
        return VC_BAD_ARGUMENT(
            context, "--%s must be at %s %lld, not %s", row->name, *field > most ? "most" : "least",
            (long long)(*field > most ? most : row->least), vc_spell_value(value, text));
    }
    return VICINAL_OK;
}

static vicinal_status take_seed(vicinal_context *context, const char *name,
                                const vicinal_option *value, uint64_t *field) {
    vicinal_number whole;
    char text[VC_SPELLED_SIZE];
    if (!take_whole(context, value, &whole) ||
        (whole.kind == VICINAL_NUMBER_INTEGER && whole.as.integer < 0)) {
        return VC_BAD_ARGUMENT(context, "--%s must be a whole number from 0 to 2^64 - 1, not %s",
                               name, vc_spell_value(value, text));
    }
    *field = whole.as.unsigned_integer;
    return VICINAL_OK;
}

static vicinal_status take_real(vicinal_context *context, const vicinal_option_info *row,
                                const vicinal_option *value, double *field) {
    VC_TRY(vc_take_real(context, row->name, value, field));
    if (isnan(*field) && !(row->flags & VICINAL_OPTION_MAY_BE_NAN)) {
        return VC_BAD_ARGUMENT(context, "--%s must be a number, not NaN", row->name);
    }
    return *field == 0 && (row->flags & VICINAL_OPTION_NONZERO)
               ? VC_BAD_ARGUMENT(context, "--%s must be positive, not 0", row->name)
               : VICINAL_OK;
}

static vicinal_status take_switch(vicinal_context *context, const char *name,
                                  const vicinal_option *value, int32_t *field) {
    const char *text = value->text;
    *field = text ? !*text || strcmp(text, "true") == 0 : vc_number_value(value->number) != 0;
    return value->number.kind || (text && (*field || strcmp(text, "false") == 0))
               ? VICINAL_OK
               : refuse(context, name, "true or false", value);
}

static vicinal_status take_text(vicinal_context *context, const vicinal_option_info *row,
                                const vicinal_option *value, void *field) {
    char flag[FLAG_SIZE];
    if (row->type == VICINAL_TAKES_AMOUNT && value->number.kind) {
        *(vicinal_amount *)field = vicinal_absolute(vc_number_value(value->number));
        return VICINAL_OK;
    }
    if (!value->text) {
        return refuse(context, row->name,
                      row->type == VICINAL_TAKES_AMOUNT ? "a number or a percentage" : "text",
                      value);
    }
    switch (row->type) {
    case VICINAL_TAKES_AMOUNT:
        return vicinal_parse_amount(context, mark(row->name, flag), value->text, field);
    case VICINAL_TAKES_CHOICE:
        return vc_parse_choice(context, row->name, row->choices, value->text, field);
    case VICINAL_TAKES_TYPE:
        return vicinal_parse_type(context, value->text, field);
    default:
        *(const char **)field = value->text;
        return VICINAL_OK;
    }
}

static vicinal_status take_value(vicinal_context *context, const vicinal_option_info *row,
                                 const vicinal_option *value, void *field) {
    switch (row->type) {
    case VICINAL_TAKES_SWITCH:
        return take_switch(context, row->name, value, field);
    case VICINAL_TAKES_INTEGER:
        return take_integer(context, row, value, field);
    case VICINAL_TAKES_SEED:
        return take_seed(context, row->name, value, field);
    case VICINAL_TAKES_REAL:
        return take_real(context, row, value, field);
    case VICINAL_TAKES_CELL:
        return vc_take_cell(context, row->name, value, field);
    case VICINAL_TAKES_ANY:
        *(const vicinal_option **)field = value;
        return VICINAL_OK;
    default:
        return take_text(context, row, value, field);
    }
}

/* Bindings pass the table's own strings, in its order, so the search goes on from the last row. */
static int find_row(const vicinal_option_info *rows, const char *name, int last) {
    for (int i = last; rows[i].name; i++) {
        if (rows[i].name == name) {
            return i;
        }
    }
    for (int i = 0; name && rows[i].name; i++) {
        if (strcmp(rows[i].name, name) == 0) {
            return i;
        }
    }
    return -1;
}

bool vc_is_given(const vc_call *call, const char *name) {
    const int row = find_row(call->operation->options, name, 0);
    return row >= 0 && (call->given >> row & 1);
}

vicinal_status vc_take_call_options(vc_call *call) {
    vicinal_context *context = call->context;
    const vc_operation *operation = call->operation;
    const vicinal_option_info *rows = operation->options;
    uint64_t seen = 0;
    memset(call->options, 0, operation->options_size);
    if (operation->set_defaults) {
        operation->set_defaults(call->options);
    }
    int row = 0;
    for (size_t i = 0; i < call->request.option_count; i++) {
        const vicinal_option *value = &call->request.options[i];
        if ((row = find_row(rows, value->name, row)) < 0) {
            return VC_BAD_ARGUMENT(context, "%s has no option '%s'", operation->about.name,
                                   value->name ? value->name : "");
        }
        if (!is_given(value)) {
            continue;
        }
        if ((seen >> row & 1) && !(rows[row].flags & VICINAL_OPTION_REPEATS)) {
            return VC_BAD_ARGUMENT(context, "--%s is given twice", value->name);
        }
        seen |= 1ULL << row;
        if (rows[row].offset != VC_NO_FIELD) {
            VC_TRY(
                take_value(context, &rows[row], value, (char *)call->options + rows[row].offset));
        }
    }
    call->given = seen;
    for (row = 0; row < MOST_OPTIONS && rows[row].name; row++) {
        if ((rows[row].flags & VICINAL_OPTION_REQUIRED) && !(seen >> row & 1)) {
            return VC_FAIL(context, VICINAL_ERROR_TYPE, "--%s is missing", rows[row].name);
        }
    }
    return VICINAL_OK;
}

static char *copy_text(vc_call *call, const char *text) {
    char *copy = vc_call_allocate(call, strlen(text) + 1, 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

vicinal_status vc_take_list(vc_call *call, const vicinal_option *value, const char *separators,
                            vc_list *list) {
    if (!value->text) {
        *list = value->items ? (vc_list){value->items, value->item_count} : (vc_list){value, 1};
        return VICINAL_OK;
    }
    size_t count = 1;
    for (const char *at = value->text; *at; at++) {
        count += strchr(separators, *at) != NULL;
    }
    vicinal_option *items = vc_call_allocate(call, count, sizeof *items);
    char *rest = items ? copy_text(call, value->text) : NULL;
    for (size_t i = 0; rest && i < count; i++) {
        items[i].text = rest += strspn(rest, " ");
        rest += strcspn(rest, separators);
        *rest++ = '\0';
        if (!*items[i].text) {
            return VC_BAD_ARGUMENT(call->context, "--%s has an empty item: '%s'", value->name,
                                   value->text);
        }
    }
    *list = (vc_list){items, count};
    return rest ? VICINAL_OK : VICINAL_ERROR_MEMORY;
}

vicinal_status vc_take_length(vicinal_context *context, const char *name,
                              const vicinal_option *value, double *length, bool *is_ground) {
    char flag[FLAG_SIZE];
    *is_ground = false;
    if (!value->text) {
        return vc_take_real(context, name, value, length);
    }
    return vicinal_parse_length(context, mark(name, flag), value->text, length, is_ground);
}

vicinal_status vc_take_tuple(vc_call *call, const vicinal_option *value, size_t count,
                             const char *form, vc_list *list) {
    char text[VC_SPELLED_SIZE];
    VC_TRY(vc_take_list(call, value, ",", list));
    return list->count == count ? VICINAL_OK
                                : VC_BAD_ARGUMENT(call->context, "--%s must be %s, not %s",
                                                  value->name, form, vc_spell_value(value, text));
}

static vicinal_status split_named(vc_call *call, const vicinal_option *value, const char *form,
                                  vicinal_option *item) {
    const size_t length = value->text ? strcspn(value->text, "=") : 0;
    if (!value->text || !value->text[length] || !value->text[length + 1]) {
        return refuse(call->context, value->name, form, value);
    }
    char *name = copy_text(call, value->text);
    if (name) {
        name[length] = '\0';
        *item = (vicinal_option){.name = name, .text = name + length + 1};
    }
    return name ? VICINAL_OK : VICINAL_ERROR_MEMORY;
}

vicinal_status vc_take_named(vc_call *call, const char *name, const char *form, vc_list *list) {
    vicinal_option *items = NULL;
    *list = (vc_list){0};
    for (int fills = 0; fills < 2; fills++) {
        size_t count = 0;
        for (size_t i = 0; i < call->request.option_count; i++) {
            const vicinal_option *value = &call->request.options[i];
            if (strcmp(value->name, name) != 0 || !is_given(value)) {
                continue;
            }
            if (fills && value->items) {
                memcpy(items + count, value->items, value->item_count * sizeof *items);
            } else if (fills) {
                VC_TRY(split_named(call, value, form, &items[count]));
            }
            count += value->items ? value->item_count : 1;
        }
        if (count == 0) {
            return VICINAL_OK;
        }
        if (!fills && !(items = vc_call_allocate(call, count, sizeof *items))) {
            return VICINAL_ERROR_MEMORY;
        }
        *list = (vc_list){items, count};
    }
    for (size_t i = 0; i < list->count; i++) {
        VC_TRY(items[i].name ? VICINAL_OK : refuse(call->context, name, form, &items[i]));
    }
    return VICINAL_OK;
}

static bool is_none(const char *text) {
    return text &&
           (strcmp(text, "none") == 0 || strcmp(text, "None") == 0 || strcmp(text, "NONE") == 0);
}

static bool names_input(const vc_call *call, const char *name, int input) {
    const char *own = call->request.inputs[input].name;
    return own && strcmp(own, name) == 0;
}

static vicinal_status find_layer_nodata(vc_call *call, int input, const vicinal_option **value) {
    vc_list list;
    VC_TRY(vc_take_named(call, "layer_nodata", "NAME=V", &list));
    for (size_t i = 0; i < list.count; i++) {
        const char *name = list.items[i].name;
        bool is_known = false;
        for (int n = 0; n < call->input_count; n++) {
            is_known |= names_input(call, name, n);
        }
        if (!is_known) {
            return VC_BAD_ARGUMENT(call->context,
                                   "--layer-nodata names '%s', which is not an input", name);
        }
        if (names_input(call, name, input) && *value) {
            return VC_BAD_ARGUMENT(call->context, "--layer-nodata gives %s twice", name);
        }
        *value = names_input(call, name, input) ? &list.items[i] : *value;
    }
    return VICINAL_OK;
}

static const vicinal_option *find_given(const vc_call *call, const char *name) {
    for (size_t i = 0; i < call->request.option_count; i++) {
        const vicinal_option *option = &call->request.options[i];
        if (is_given(option) && strcmp(option->name, name) == 0) {
            return option;
        }
    }
    return NULL;
}

vicinal_status vc_take_channel_axis(vc_call *call) {
    vc_settled_input *input = call->inputs;
    const vicinal_option *value = find_given(call, "channel_axis");
    const vicinal_option *volume = find_given(call, "volume");
    vicinal_number axis;
    int32_t is_volume = false;
    VC_TRY(volume ? take_switch(call->context, "volume", volume, &is_volume) : VICINAL_OK);
    for (size_t i = 0; !is_volume && i < call->request.option_count; i++) {
        is_volume = vc_is_solid(&call->request.options[i]);
    }
    if (!value && !is_volume && !call->request.inputs->grid->roles &&
        vc_may_hold_colors(&input->grid)) {
        return VC_BAD_ARGUMENT(call->context,
                               "the last axis of %s has a length of %lld: pass --channel-axis=-1 "
                               "if it holds the channels of an image, or --channel-axis=None if it "
                               "is a batch of narrow grids",
                               vc_label(&input->grid),
                               (long long)vc_whole(&input->grid, (int)input->grid.axis_count - 1));
    }
    if (!value || is_none(value->text)) {
        return VICINAL_OK;
    }
    return take_whole(call->context, value, &axis) && fits_int64(axis)
               ? vc_set_channel_axis(call->context, &input->grid, input->roles, axis.as.integer)
               : refuse(call->context, value->name, "an integer or none", value);
}

vicinal_status vc_take_nodata(vc_call *call, int input, vc_given_nodata *given) {
    const vicinal_option *value =
        input < 2 ? find_given(call, input ? "values_nodata" : "nodata") : NULL;
    VC_TRY(find_layer_nodata(call, input, &value));
    *given = (vc_given_nodata){.clears = value && is_none(value->text)};
    return !value || given->clears || !is_given(value) ||
                   vc_take_cell(call->context, "", value, &given->added) == VICINAL_OK
               ? VICINAL_OK
               : refuse(call->context, "nodata", "a number or none", value);
}

vicinal_status vc_take_sides(vc_call *call, const vicinal_option *value, size_t count,
                             int64_t *sides) {
    vc_list list;
    VC_TRY(vc_take_list(call, value, "xX,", &list));
    if (list.count != count && (list.count != 1 || value->items)) {
        char text[VC_SPELLED_SIZE];
        return VC_BAD_ARGUMENT(
            call->context, "--%s must be one number, or %srows and columns, not %s", value->name,
            count == 3 ? "layers, " : "", vc_spell_value(value, text));
    }
    for (size_t i = 0; i < count; i++) {
        vicinal_number whole = {0};
        const vicinal_option *item = &list.items[i % list.count];
        const bool is_whole = take_whole(call->context, item, &whole) && fits_int64(whole);
        const bool is_huge =
            !is_whole && vc_number_value(whole) >= 0x1p63; /* it meets the limit later */
        if (!is_whole && !is_huge) {
            return refuse(call->context, value->name,
                          "whole numbers of rows and columns, such as 3x5",
                          value->text ? value : item);
        }
        sides[i] = is_huge ? INT64_MAX : whole.as.integer;
    }
    return VICINAL_OK;
}

/* Counts the classes of a list, and writes those for which there is room. */
static vicinal_status list_classes(vicinal_context *context, vc_list list, vicinal_number *classes,
                                   size_t room, size_t *count) {
    char flag[FLAG_SIZE];
    *count = 0;
    for (size_t i = 0; i < list.count; i++) {
        const vicinal_option *item = &list.items[i];
        vicinal_number *next = room ? classes + *count : NULL;
        size_t more = 1;
        if (item->text) {
            VC_TRY(vicinal_parse_classes(context, mark("classes", flag), item->text, next,
                                         room ? room - *count : 0, &more));
        } else if (!item->number.kind) {
            return refuse(context, "classes", "numbers", item);
        } else if (next) {
            *next = item->number;
        }
        *count += more;
    }
    return VICINAL_OK;
}

vicinal_status vc_take_classes(vc_call *call, const vicinal_option *value,
                               const vicinal_number **classes, size_t *count) {
    if (!value) {
        return VICINAL_OK;
    }
    const vc_list list =
        value->items ? (vc_list){value->items, value->item_count} : (vc_list){value, 1};
    const vc_settled_input *input = call->inputs;
    VC_TRY(list_classes(call->context, list, NULL, 0, count));
    vicinal_number *listed = vc_call_allocate(call, *count + 1, sizeof *listed);
    if (!listed) {
        return VICINAL_ERROR_MEMORY;
    }
    *classes = listed;
    VC_TRY(list_classes(call->context, list, listed, *count, count));
    return input->replaced.kind && !input->is_scaled
               ? vicinal_check_classes(call->context, listed, *count, input->type, input->replaced)
               : VICINAL_OK;
}
