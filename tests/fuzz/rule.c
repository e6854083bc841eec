/* The reading of a rule and of a compiler's log. Nothing is compiled. */
#include "fuzz.h"

#include "ops/apply/source.h"

/* The log follows the rule, after a zero byte. */
void fuzz_rule(const fuzz_case *given) {
    vicinal_context *context = given->context;
    const size_t length = strlen(given->bytes);
    char *source = strdup(given->bytes);
    vc_rule_text text;
    vc_rule_check_name(context, "parameter", source);
    if (vc_rule_read(context, source, (vc_text_kind)(given->size % 3), &text) == VICINAL_OK) {
        const char *log = given->bytes + length + (length < given->size);
        FUZZ_REQUIRE(strlen(text.body.data) == text.body.size);
        FUZZ_REQUIRE(vc_rule_diagnose(context, &text, "cc", log) != VICINAL_OK);
    }
    const char *message = vicinal_context_error(context);
    FUZZ_REQUIRE(*message && !strchr(message, '\n'));
    vc_builder_release(&text.body);
    free(source);
}
