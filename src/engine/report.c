/* What a call tells its caller: an error, warnings, and the methods that ran. */
#include "base/spelling.h"
#include "engine/context.h"

#include <stdio.h>

void vc_set_error(vicinal_context *context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vc_format_message(context->error, sizeof context->error, format, arguments);
    va_end(arguments);
    vc_respell(context->error, sizeof context->error, context->spells_flags);
}

void vc_warn(vicinal_context *context, const char *format, ...) {
    vicinal_report *report = &context->report;
    if (report->warning_count == VC_MOST_WARNINGS) {
        return;
    }
    char *text = context->warning_texts[report->warning_count];
    va_list arguments;
    va_start(arguments, format);
    vc_format_message(text, VC_MESSAGE_SIZE, format, arguments);
    va_end(arguments);
    vc_respell(text, VC_MESSAGE_SIZE, context->spells_flags);
    for (int64_t i = 0; i < report->warning_count; i++) {
        if (strcmp(context->warnings[i], text) == 0) {
            return;
        }
    }
    context->warnings[report->warning_count++] = text;
    report->warnings = context->warnings;
    report->warning = context->warnings[0];
}

void vc_note_method(vicinal_context *context, const char *name) {
    for (int i = 0; i < VC_MOST_METHODS; i++) {
        const char *found = __atomic_load_n(&context->methods[i], __ATOMIC_RELAXED);
        if (!found && __atomic_compare_exchange_n(&context->methods[i], &found, name, false,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            return;
        }
        if (found == name || strcmp(found, name) == 0) {
            return;
        }
    }
}

/* Threads note methods in any order, so the names are sorted. */
static void join_methods(vicinal_context *context) {
    const char *last = "";
    size_t used = 0;
    for (int n = 0; n < VC_MOST_METHODS && context->methods[n]; n++) {
        const char *next = NULL;
        for (int i = 0; i < VC_MOST_METHODS && context->methods[i]; i++) {
            const char *name = context->methods[i];
            next = strcmp(name, last) > 0 && (!next || strcmp(name, next) < 0) ? name : next;
        }
        if (!next) {
            break;
        }
        snprintf(context->kernel + used, sizeof context->kernel - used, "%s%s", n ? "+" : "", next);
        used += strlen(context->kernel + used);
        last = next;
    }
}

const vicinal_report *vicinal_context_report(const vicinal_context *context) {
    vicinal_context *own = (vicinal_context *)context;
    if (own->methods[1]) {
        join_methods(own);
        own->report.kernel = own->kernel;
    } else if (own->methods[0]) {
        own->report.kernel = own->methods[0];
    }
    return &own->report;
}

const char *vicinal_context_error(const vicinal_context *context) {
    return context ? context->error : "context is NULL";
}

void vicinal_context_spell_flags(vicinal_context *context, bool as_flags) {
    context->spells_flags = as_flags;
}

void vicinal_context_set_error(vicinal_context *context, const char *message) {
    snprintf(context->error, sizeof context->error, "%s", message);
}
