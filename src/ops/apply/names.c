/* Checking the names that a call gives to a rule. */
#include "ops/apply/plan.h"

/* An input takes up to three names. */
#define MOST_NAMES (3 * VICINAL_RULE_MAX_INPUTS + VICINAL_RULE_MAX_PARAMS + VICINAL_RULE_MAX_ARRAYS)

typedef struct name_list {
    vicinal_context *context;
    bool is_volume;
    int count;
    char texts[MOST_NAMES][VC_RULE_NAME_SIZE + sizeof "_valid"];
} name_list;

static vicinal_status add(name_list *list, const char *before, const char *name,
                          const char *after) {
    char *text = list->texts[list->count];
    memcpy(text, before, strlen(before) + 1);
    memcpy(text + strlen(text), name, strlen(name) + 1);
    memcpy(text + strlen(text), after, strlen(after) + 1);
    for (int i = 0; i < list->count; i++) {
        if (strcmp(text, list->texts[i]) == 0) {
            return VC_BAD_ARGUMENT(list->context, "the name '%s' is taken twice", text);
        }
    }
    list->count++;
    return VICINAL_OK;
}

static vicinal_status add_given(name_list *list, const char *what, const char *name) {
    VC_TRY(vc_rule_check_name(list->context, what, name));
    return list->is_volume && strcmp(name, "layer") == 0
               ? VC_BAD_ARGUMENT(list->context, "the %s name 'layer' is reserved in a volume", what)
               : add(list, "", name, "");
}

vicinal_status vc_rule_check_names(vicinal_context *context, const vc_rule_plan *plan) {
    name_list list;
    list.context = context;
    list.is_volume = plan->is_volume;
    list.count = 0;
    for (int n = plan->names[0] ? 0 : 1; n < plan->inputs; n++) {
        VC_TRY(add_given(&list, "input", plan->names[n]));
        VC_TRY(add(&list, "", plan->names[n], "_valid"));
        const bool is_assigned = plan->text->kind == VC_TEXT_ASSIGNS && (plan->is_updated >> n & 1);
        VC_TRY(is_assigned ? add(&list, "next_", plan->names[n], "") : VICINAL_OK);
    }
    for (int i = 0; i < plan->param_count; i++) {
        VC_TRY(add_given(&list, "parameter", plan->params[i].name));
    }
    for (int i = 0; i < plan->array_count; i++) {
        VC_TRY(add_given(&list, "parameter", plan->arrays[i].name));
    }
    return VICINAL_OK;
}

vicinal_status vc_rule_find_update(vicinal_context *context, const char *const *inputs, int count,
                                   const char *name, uint32_t *taken, int *input) {
    int n = 0;
    while (n < count && !(name && inputs[n] && strcmp(inputs[n], name) == 0)) {
        n++;
    }
    if (n == count) {
        return VC_BAD_ARGUMENT(context,
                               "--updates lists '%.80s', which is not the name of an input",
                               name ? name : "");
    }
    if (*taken >> n & 1) {
        return VC_BAD_ARGUMENT(context, "--updates lists '%.80s' twice", name);
    }
    *taken |= 1U << n;
    *input = n;
    return VICINAL_OK;
}
