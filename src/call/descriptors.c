/* What callers can learn of the operations. */
#include "base/spelling.h"
#include "call/options.h"

#include <stdio.h>

const vicinal_port vc_grid_in = {.name = "input", .kind = VICINAL_KIND_GRID};
const vicinal_port vc_grid_out = {.name = "result", .kind = VICINAL_KIND_GRID};

const vicinal_operation *vicinal_operation_at(int index) {
    for (int i = 0; vc_operations[i]; i++) {
        if (i == index) {
            return &vc_operations[i]->about;
        }
    }
    return NULL;
}

const vicinal_operation *vicinal_find_operation(const char *name) {
    for (int i = 0; name && vc_operations[i]; i++) {
        const char *own = vc_operations[i]->about.name;
        if (own == name || (*own == *name && strcmp(own, name) == 0)) {
            return &vc_operations[i]->about;
        }
    }
    return NULL;
}

const vicinal_option_info *vicinal_option_at(const vicinal_operation *operation, int index) {
    const vicinal_option_info *rows = operation ? ((const vc_operation *)operation)->options : NULL;
    for (int i = 0; rows && rows[i].name; i++) {
        if (i == index) {
            return &rows[i];
        }
    }
    return NULL;
}

/* Structs hold a value that the option cannot be given where it has no default. */
static bool spell_default(const vicinal_option_info *row, const void *field, char *text,
                          size_t size) {
    switch (row->type) {
    case VICINAL_TAKES_SWITCH:
        snprintf(text, size, "%s", *(const int32_t *)field ? "true" : "false");
        return *(const int32_t *)field >= 0;
    case VICINAL_TAKES_INTEGER:
    case VICINAL_TAKES_SEED:
        snprintf(text, size, "%lld", (long long)*(const int64_t *)field);
        return *(const int64_t *)field >= row->least && *(const int64_t *)field < INT64_MAX;
    case VICINAL_TAKES_REAL:
    case VICINAL_TAKES_AMOUNT: {
        const double value = *(const double *)field;
        vc_spell_number(vicinal_real(value), text, size);
        return isfinite(value) && !(value == 0 && (row->flags & VICINAL_OPTION_NONZERO));
    }
    case VICINAL_TAKES_TYPE: {
        const char *name = vicinal_type_name(*(const vicinal_type *)field);
        snprintf(text, size, "%s", name ? name : "");
        return name;
    }
    case VICINAL_TAKES_CHOICE:
        return vc_name_choice(row->choices, *(const int *)field, text, size);
    default:
        return false;
    }
}

bool vicinal_option_default(const vicinal_operation *operation, int index, char *text,
                            size_t size) {
    const vicinal_option_info *row = vicinal_option_at(operation, index);
    if (!row || row->offset == VC_NO_FIELD || (row->flags & VICINAL_OPTION_REQUIRED)) {
        return false;
    }
    _Alignas(16) char options[VC_MOST_OPTION_BYTES] = {0};
    if (((const vc_operation *)operation)->set_defaults) {
        ((const vc_operation *)operation)->set_defaults(options);
    }
    return spell_default(row, options + row->offset, text, size);
}

void vicinal_merge_states(const vicinal_operation *operation, vicinal_state *state,
                          const vicinal_state *other) {
    void (*const merge)(void *, const void *) = ((const vc_operation *)operation)->merge;
    state->is_settled |= other->is_settled;
    state->lacks_nodata |= other->lacks_nodata;
    if (merge) {
        merge(state->carried, other->carried);
    }
    for (int i = 0; !merge && i < VC_COUNT(state->carried); i++) {
        state->carried[i] |= other->carried[i];
    }
}

void vicinal_end_survey(vicinal_state *state) {
    state->passes++;
    state->is_settled = 0;
}
